//! Checks the types and the ids of one instruction, whose operands are known to exist.

use super::{Problem, ensure};
use crate::subject::Subject;
use crate::{
    Atomic, Behaviour, Direction, Function, Inst, MemoryScope, Op, Place, Program, Rate, Read,
    Space, TextureKind, Type, Value,
};

const WRONG_RESULT: Problem = "the result has the wrong type";
const MISMATCH: Problem = "the operands' types do not fit the operation";

pub(super) struct Checker<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    /// How many helpers the function may call.
    pub callable: usize,
}

/// Whether a value of one type can stand for the other.
fn agree(one: Type, other: Type) -> bool {
    one.as_integer() == other.as_integer()
}

fn is_integer(ty: Type) -> bool {
    ty.bytes() != 0 && !ty.is_float()
}

fn has_effect(inst: &Inst) -> bool {
    inst.op.behaviour() == Behaviour::Effect
}

/// Whether the operand at `position` may be absent.
fn is_optional(op: Op, position: usize) -> bool {
    match op {
        Op::LoadInput | Op::LoadOutput | Op::StoreOutput => position < 2,
        Op::LoadAttribute | Op::InterpolateAttribute | Op::ReadBackAttribute => true,
        Op::LoadAttributeAt | Op::StoreAttribute => position == 0,
        Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
            position == 0
        }
        _ => op == Op::Return || op.is_texture_access(),
    }
}

impl Checker<'_> {
    pub fn check(&self, inst: &Inst) -> Result<(), Problem> {
        let is_helper = self.callable < self.program.helpers.len();
        let writes_buffer = matches!(inst.op, Op::Store | Op::Atomic | Op::CompareSwap);
        ensure(
            !is_helper || writes_buffer || !has_effect(inst),
            "a helper has no effects but on buffers",
        )?;
        for (position, operand) in self.function.operands(inst).enumerate() {
            if operand == Value::NONE {
                ensure(is_optional(inst.op, position), "an operand is missing")?;
                continue;
            }
            let ty = self.function[operand].ty;
            let is_readable = match inst.op.read(position) {
                Read::Int | Read::Signed => is_integer(ty.as_integer()),
                Read::Float => ty.as_float().is_float(),
                Read::Bool => ty == Type::Bool,
                Read::Same => agree(ty, inst.ty),
                Read::Component => agree(ty, inst.ty.component()),
                Read::Any => true,
            };
            ensure(is_readable, "an operand has a type that the operation cannot read")?;
        }
        if matches!(inst.op, Op::Atomic | Op::ImageAtomic) {
            ensure((inst.immediate() as usize) < Atomic::ALL.len(), "there is no such atomic")?;
        }
        match inst.op.subject() {
            Subject::Buffer => self.buffer_access(inst),
            Subject::Place => self.variable_access(inst),
            Subject::Texture => self.texture_access(inst),
            Subject::Attribute => ensure(inst.ty.is_words(), WRONG_RESULT),
            Subject::Helper => self.call(inst),
            Subject::FloatFlags | Subject::Number => self.computation(inst),
        }
    }

    fn computation(&self, inst: &Inst) -> Result<(), Problem> {
        use Op::*;
        let function = self.function;
        let first = function.operands(inst).next().map_or(Type::Void, |first| function[first].ty);
        let all_are = |ty| function.operands(inst).all(|operand| agree(function[operand].ty, ty));
        let (ty, is_vector) = (inst.ty, first.components() > 1);
        let is_wide = |ty| matches!(ty, Type::U64 | Type::F64);
        let (operands_fit, result_fits) = match inst.op {
            Const => (true, ty != Type::Void && ty.components() == 1),
            Parameter => (true, function.parameters.get(inst.immediate() as usize) == Some(&ty)),
            Vector => (inst.list().len() == ty.components(), ty.components() > 1),
            Extract => {
                (is_vector && usize::from(inst.aux) < first.components(), agree(ty, Type::U32))
            }
            ExtractDynamic => (is_vector, agree(ty, Type::U32)),
            Pack64 => (all_are(Type::U32), is_wide(ty)),
            Unpack64 => (is_wide(first), agree(ty, Type::U32x2)),
            PackHalves => (all_are(Type::F16), agree(ty, Type::U32)),
            UnpackHalf => (all_are(Type::U32) && inst.aux < 2, ty == Type::F16),
            PackFloatsAsHalves => (all_are(Type::F32), agree(ty, Type::U32)),
            UnpackHalvesAsFloats => (all_are(Type::U32), agree(ty, Type::F32x2)),
            Not | And | Or | Xor | IsHelper => (true, ty == Type::Bool),
            IAdd | ISub | IMul | UDiv | URem | INeg | SAbs | UMin | UMax | SMin | SMax | BitNot
            | BitAnd | BitOr | BitXor => (all_are(ty), is_integer(ty)),
            Shl | UShr | SShr => (agree(first, ty), is_integer(ty)),
            InsertField => (all_are(Type::U32) && inst.list().len() == 4, ty == Type::U32),
            UMulHigh | SMulHigh | UField | SField | BitReverse | BitCount | UHighestBit
            | SHighestBit | LowestBit => (all_are(Type::U32), ty == Type::U32),
            IEq | INe | ULt | ULe | SLt | SLe | FCompare | IsNan => {
                (all_are(first) && !is_vector, ty == Type::Bool)
            }
            FAdd | FSub | FMul | Fma | FDiv | FNeg | FAbs | FMin | FMax | Saturate | RoundEven
            | Floor | Ceil | Trunc | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos | DerivativeX
            | DerivativeY => (all_are(ty), ty.is_float()),
            FConvert => (!agree(first, ty), ty.is_float()),
            UConvert => (!agree(first, ty), is_integer(ty)),
            FloatToUnsigned | FloatToSigned => (true, is_integer(ty)),
            UnsignedToFloat | SignedToFloat => (true, ty.is_float()),
            SubgroupBallot => (true, ty == Type::U32x4),
            Clock => (true, ty == Type::U32x2),
            Switch => (all_are(Type::U32), true),
            Return => (agree(first, function.result), true),
            Fence => (usize::from(inst.aux) < MemoryScope::ALL.len(), true),
            Undef | Select | Phi => (true, ty != Type::Void),
            _ => (true, true),
        };
        ensure(operands_fit, MISMATCH)?;
        ensure(result_fits, WRONG_RESULT)
    }

    fn buffer_access(&self, inst: &Inst) -> Result<(), Problem> {
        let buffer = self.program.buffers.get(usize::from(inst.buffer().0));
        let space = buffer.ok_or("there is no such buffer")?.space;
        if matches!(inst.op, Op::Uniform | Op::BufferWords) {
            ensure(inst.immediate().is_multiple_of(4), "a word's offset is a multiple of 4")?;
            return ensure(agree(inst.ty, Type::U32), WRONG_RESULT);
        }
        let index = if space == Space::Device { Type::U64 } else { Type::U32 };
        ensure(agree(self.function[inst.operand(0)].ty, index), MISMATCH)?;
        ensure(inst.ty.bytes() != 0, WRONG_RESULT)?;
        let is_read_only = matches!(space, Space::Uniform | Space::PushConstants(_));
        ensure(inst.op == Op::Load || !is_read_only, "the buffer is read-only")
    }

    fn variable_access(&self, inst: &Inst) -> Result<(), Problem> {
        let Place { variable, component } = inst.place();
        let variable = self.program.variables.get(usize::from(variable.0));
        let variable = variable.ok_or("there is no such variable")?;
        let (direction, vertex, element) = match inst.op {
            Op::LoadInput => (Direction::Input, inst.operand(0), inst.operand(1)),
            Op::LoadOutput | Op::StoreOutput => {
                (Direction::Output, inst.operand(0), inst.operand(1))
            }
            _ => (Direction::Input, Value::NONE, inst.operand(0)),
        };
        ensure(variable.direction == direction, "the variable has the other direction")?;
        let is_indexed = [vertex, element].map(|index| index != Value::NONE);
        let needs_index = [variable.rate == Rate::Vertex, variable.elements.is_some()];
        ensure(is_indexed == needs_index, "the indices do not fit the variable")?;
        ensure(component.unwrap_or(0) < variable.components, "there is no such component")?;
        let ty = if component.is_some() { variable.ty().component() } else { variable.ty() };
        ensure(agree(inst.ty, ty), "the type is not the variable's")
    }

    fn texture_access(&self, inst: &Inst) -> Result<(), Problem> {
        use Op::*;
        let texture = self.program.textures.get(usize::from(inst.texture().0));
        let texture = texture.ok_or("there is no such texture")?;
        let is_of_image = matches!(
            inst.op,
            ImageLoad | ImageStore | ImageAtomic | ImageCompareSwap | ImageUpdate
        );
        let is_query = matches!(inst.op, TextureSize | TextureLevels | TextureSamples);
        let kind_fits = match texture.kind {
            TextureKind::Sampler => false,
            TextureKind::Image => is_of_image || is_query,
            TextureKind::Combined | TextureKind::Separate(_) => !is_of_image,
        };
        ensure(kind_fits, "the operation does not work on this kind of texture")?;

        let operands = self.function.texture_operands(inst);
        let required = [
            (texture.count > 1, operands.element),
            (!is_query, operands.coordinates),
            (inst.op.behaviour() == Behaviour::Effect, operands.reference_or_value),
            (matches!(inst.op, SampleGrad | ImageCompareSwap), operands.dx_or_comparator),
            (inst.op == SampleGrad, operands.dy),
        ];
        let is_complete =
            required.iter().all(|&(needed, operand)| !needed || operand != Value::NONE);
        ensure(is_complete, "an operand is missing")?;
        let components = match inst.op {
            Sample | SampleLod | SampleGrad if operands.reference_or_value != Value::NONE => 1,
            TextureLevels | TextureSamples | ImageAtomic | ImageCompareSwap => 1,
            ImageUpdate => inst.ty.components().min(2),
            TextureLod => 2,
            TextureSize => texture.dimension.size_components(),
            _ => 4,
        };
        ensure(agree(inst.ty, Type::words(components)), WRONG_RESULT)
    }

    fn call(&self, inst: &Inst) -> Result<(), Problem> {
        let callee = self.program.helpers[..self.callable].get(inst.callee());
        let callee = callee.ok_or("a function calls only the helpers before it")?;
        let is_pure = || !callee.insts.iter().any(has_effect);
        ensure(
            inst.op == Op::Perform || is_pure(),
            "a helper with effects is performed, not called",
        )?;
        let arguments =
            self.function.list(inst).iter().map(|&it| self.function[it].ty.as_integer());
        ensure(arguments.eq(callee.parameters.iter().map(|ty| ty.as_integer())), MISMATCH)?;
        ensure(agree(inst.ty, callee.result), WRONG_RESULT)
    }
}
