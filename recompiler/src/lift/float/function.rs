//! The transcendental unit.

use heaviside_ir::{Builder, FloatMode, Op, Type, Value};
use heaviside_isa::{MufuFunction, op};

use crate::lift::Lifter;

impl Lifter<'_> {
    /// The host reduces the range itself, and reducing twice would give wrong angles.
    pub(in crate::lift) fn rro(&mut self, op: op::Rro) {
        let value = self.float(op.a, op.abs_a, op.negate_a);
        self.set_register(op.dest, value);
    }

    pub(in crate::lift) fn mufu(&mut self, op: op::Mufu) {
        let operand = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let function = match op.function {
            MufuFunction::Cos => Op::Cos,
            MufuFunction::Sin => Op::Sin,
            MufuFunction::Exp2 => Op::Exp2,
            MufuFunction::Log2 => Op::Log2,
            MufuFunction::Sqrt => Op::Sqrt,
            MufuFunction::Reciprocal | MufuFunction::Reciprocal64High => Op::FDiv,
            MufuFunction::ReciprocalSqrt | MufuFunction::ReciprocalSqrt64High => Op::InverseSqrt,
        };
        let result = if matches!(
            op.function,
            MufuFunction::Reciprocal64High | MufuFunction::ReciprocalSqrt64High
        ) {
            let double = self.b.pack64(Type::F64, [Builder::ZERO, operand]);
            let result = self.apply_function(function, double, 1f64.to_bits());
            self.b.unpack64(result)[1]
        } else {
            self.apply_function(function, operand, 1f32.to_bits().into())
        };
        self.set_float(op.dest, result, op.saturate, false);
    }

    #[inline]
    fn apply_function(&mut self, function: Op, operand: Value, one: u64) -> Value {
        if function != Op::FDiv {
            return self.b.float_op(function, FloatMode::FLUSH, [operand]);
        }
        let one = self.b.constant_of(self.b.ty(operand), one);
        self.b.float_op(Op::FDiv, FloatMode::FLUSH, [one, operand])
    }
}
