//! A zero that a driver takes for a word which differs between lanes.

use heaviside_ir::{Builder, BuiltIn, Direction, Inst, Op, Place, Program, Stage, Value, Variable};

/// The instruction that reads one word of an input which differs between lanes.
#[derive(Clone, Copy)]
pub(in crate::lower) struct HiddenZero(Inst);

impl HiddenZero {
    pub(in crate::lower) fn declare(program: &mut Program) -> Self {
        let built_in = match program.stage {
            Stage::Vertex => BuiltIn::VertexIndex,
            Stage::TessControl => BuiltIn::InvocationId,
            Stage::TessEval => BuiltIn::TessCoord,
            Stage::Geometry => BuiltIn::PrimitiveId,
            Stage::Fragment => BuiltIn::FragCoord,
            Stage::Compute => BuiltIn::LocalInvocationIndex,
        };
        let input = Variable::built_in(Direction::Input, built_in);
        let component = (input.components > 1).then_some(0);
        let place = Place { variable: program.declare(input), component };
        Self(Inst::new(Op::LoadInput, input.ty().component(), []).with_place(place))
    }

    /// The product of two neighbouring numbers is even, which NVIDIA's compiler does not know.
    pub(in crate::lower) fn compute(self, b: &mut Builder) -> Value {
        let word = b.number(self.0);
        let next = b.iadd_imm(word, 1);
        let even = b.imul(word, next);
        b.bit_and_imm(even, 1)
    }
}
