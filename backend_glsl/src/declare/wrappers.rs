//! The `wrap_builtins` workaround: functions of our own in place of the commonest built-ins.
//!
//! NVIDIA's compiler takes longer to choose among a built-in's overloads than to inline a function,
//! and makes a branch of a scalar `mix`.

use heaviside_ir::{Op, Type};

use super::Declarer;
use crate::types::{Scalar, Ty};

impl Declarer<'_> {
    pub(super) fn wrappers(&mut self) {
        let usage = &self.program.usage;
        if usage.ops.contains(Op::Select) {
            for scalar in [Scalar::Float, Scalar::Int, Scalar::Uint] {
                self.pick(scalar);
            }
        }
        if !usage.ops.contains(Op::Fma) {
            return;
        }
        for width in 2..=4 {
            if self.symbols.wrapped_widths >> width & 1 == 1 {
                self.fused_multiply_add(Ty::new(Scalar::Float, width));
            }
        }
        for ty in [Type::F32, Type::F16, Type::F64] {
            if ty == Type::F32 || usage.types.contains(ty) {
                self.fused_multiply_add(Ty::of(ty));
            }
        }
        self.text.push("#define fma fma1\n");
    }

    fn pick(&mut self, scalar: Scalar) {
        let (one, pair) = (Ty::new(scalar, 1).name(), Ty::new(scalar, 2).name());
        self.text.word(one).push(" pick(").word(one).push(" a, ").word(one).push(" b, bool c) { ");
        self.text
            .push("return mix(")
            .word(pair)
            .push("(a), ")
            .word(pair)
            .push("(b), bvec2(c)).x; }\n");
    }

    /// The `precise` of a caller does not reach into a function, so this has its own.
    fn fused_multiply_add(&mut self, ty: Ty) {
        let name = ty.name();
        self.text.word(name).push(" fma").decimal(ty.components()).byte(b'(');
        self.text.word(name).push(" a, ").word(name).push(" b, ").word(name).push(" c) { precise ");
        self.text.word(name).push(" r = fma(a, b, c); return r; }\n");
    }
}
