//! The operations that are one instruction with the same operands, which most of any program is.

use heaviside_ir::{FloatMode, Inst, Op, Read, Value};
use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv};

use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::module::Module;
use crate::section::{ABSENT, Id};
use crate::values::{Values, View};

/// The one instruction that spells an operation, with the same operands.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    None,
    /// A form that serves this purpose alone.
    Own(Form),
    Core(Spv),
    Extended(Glsl),
}

pub(crate) const fn spelling(op: Op) -> Spelling {
    use Spelling::{Core, Extended, Own};
    match op {
        // Constants are declared when they are read, and phis with their marker.
        Op::Nop | Op::Const | Op::Undef | Op::Parameter | Op::Phi => Own(Form::Nothing),
        Op::Extract => Own(Form::Extract),
        Op::Not => Core(Spv::LogicalNot),
        Op::And => Core(Spv::LogicalAnd),
        Op::Or => Core(Spv::LogicalOr),
        Op::Xor => Core(Spv::LogicalNotEqual),
        Op::IAdd => Core(Spv::IAdd),
        Op::ISub => Core(Spv::ISub),
        Op::IMul => Core(Spv::IMul),
        Op::UDiv => Core(Spv::UDiv),
        Op::URem => Core(Spv::UMod),
        Op::INeg => Core(Spv::SNegate),
        Op::SAbs => Extended(Glsl::SAbs),
        Op::UMin => Extended(Glsl::UMin),
        Op::UMax => Extended(Glsl::UMax),
        Op::SMin => Extended(Glsl::SMin),
        Op::SMax => Extended(Glsl::SMax),
        Op::BitNot => Core(Spv::Not),
        Op::BitAnd => Core(Spv::BitwiseAnd),
        Op::BitOr => Core(Spv::BitwiseOr),
        Op::BitXor => Core(Spv::BitwiseXor),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::UShr => Core(Spv::ShiftRightLogical),
        Op::SShr => Core(Spv::ShiftRightArithmetic),
        Op::UField => Core(Spv::BitFieldUExtract),
        Op::SField => Core(Spv::BitFieldSExtract),
        Op::BitReverse => Core(Spv::BitReverse),
        Op::BitCount => Core(Spv::BitCount),
        Op::UHighestBit => Extended(Glsl::FindUMsb),
        Op::SHighestBit => Extended(Glsl::FindSMsb),
        Op::LowestBit => Extended(Glsl::FindILsb),
        Op::IEq => Core(Spv::IEqual),
        Op::INe => Core(Spv::INotEqual),
        Op::ULt => Core(Spv::ULessThan),
        Op::ULe => Core(Spv::ULessThanEqual),
        Op::SLt => Core(Spv::SLessThan),
        Op::SLe => Core(Spv::SLessThanEqual),
        Op::FAdd => Core(Spv::FAdd),
        Op::FSub => Core(Spv::FSub),
        Op::FMul => Core(Spv::FMul),
        Op::Fma => Extended(Glsl::Fma),
        Op::FDiv => Core(Spv::FDiv),
        Op::FNeg => Core(Spv::FNegate),
        Op::FAbs => Extended(Glsl::FAbs),
        Op::FMin => Extended(Glsl::NMin),
        Op::FMax => Extended(Glsl::NMax),
        Op::RoundEven => Extended(Glsl::RoundEven),
        Op::Floor => Extended(Glsl::Floor),
        Op::Ceil => Extended(Glsl::Ceil),
        Op::Trunc => Extended(Glsl::Trunc),
        Op::Fract => Extended(Glsl::Fract),
        Op::Sqrt => Extended(Glsl::Sqrt),
        Op::InverseSqrt => Extended(Glsl::InverseSqrt),
        Op::Exp2 => Extended(Glsl::Exp2),
        Op::Log2 => Extended(Glsl::Log2),
        Op::Sin => Extended(Glsl::Sin),
        Op::Cos => Extended(Glsl::Cos),
        Op::IsNan => Core(Spv::IsNan),
        Op::FConvert => Core(Spv::FConvert),
        Op::UConvert => Core(Spv::UConvert),
        Op::FloatToUnsigned => Core(Spv::ConvertFToU),
        Op::FloatToSigned => Core(Spv::ConvertFToS),
        Op::UnsignedToFloat => Core(Spv::ConvertUToF),
        Op::SignedToFloat => Core(Spv::ConvertSToF),
        _ => Spelling::None,
    }
}

/// The instruction's kind and its number of operands, so that one jump finds the code for both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// The operation has no recipe.
    None,
    /// It needs no code where it stands.
    Nothing,
    Extract,
    Core1,
    Core2,
    Core3,
    Extended1,
    Extended2,
    Extended3,
}

/// How to write an operation.
#[derive(Clone, Copy)]
struct Recipe {
    form: Form,
    core: Spv,
    extended: u8,
    /// How every operand is read.
    view: View,
    /// The bit of `aux` that forbids contraction, if the operation could be contracted.
    precise: u8,
}

static RECIPES: [Recipe; Op::ALL.len()] = {
    let none =
        Recipe { form: Form::None, core: Spv::Nop, extended: 0, view: View::Integer, precise: 0 };
    let mut recipes = [none; _];
    let mut index = 0;
    while index < recipes.len() {
        let (op, recipe) = (Op::ALL[index], &mut recipes[index]);
        match spelling(op) {
            Spelling::None => {}
            Spelling::Own(form) => recipe.form = form,
            Spelling::Core(core) => {
                recipe.form = [Form::Core1, Form::Core2, Form::Core3][op.inline_operands() - 1];
                recipe.core = core;
            }
            Spelling::Extended(extended) => {
                let forms = [Form::Extended1, Form::Extended2, Form::Extended3];
                recipe.form = forms[op.inline_operands() - 1];
                recipe.extended = extended as u8;
            }
        }
        if matches!(op.inline_reads()[0], Read::Float) {
            recipe.view = View::Float;
        }
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FDiv) {
            recipe.precise = FloatMode::PRECISE.bits() as u8;
        }
        index += 1;
    }
    recipes
};

/// Writes instructions from `start` on, and gives the position of the first that it cannot: one
/// with no recipe, or one that has to be [prepared](Emitter::prepare).
///
/// This is the hot loop. It leaves everything rare to its caller, so that its state stays in registers.
#[inline(never)]
pub(crate) fn write_run(
    module: &mut Module,
    values: &mut Values,
    insts: &[Inst],
    start: usize,
) -> usize {
    for (position, inst) in (start..).zip(&insts[start..]) {
        let recipe = &RECIPES[inst.op as usize];
        let written = match recipe.form {
            Form::Nothing => continue,
            Form::None => None,
            Form::Extract => write_extract(module, values, inst),
            Form::Core1 => write::<1, false>(module, values, inst, recipe),
            Form::Core2 => write::<2, false>(module, values, inst, recipe),
            Form::Core3 => write::<3, false>(module, values, inst, recipe),
            Form::Extended1 => write::<1, true>(module, values, inst, recipe),
            Form::Extended2 => write::<2, true>(module, values, inst, recipe),
            Form::Extended3 => write::<3, true>(module, values, inst, recipe),
        };
        let Some(id) = written else { return position };
        values.define(Value(position as u32), inst.ty, id);
        if inst.aux as u8 & recipe.precise != 0 {
            // A decoration group would be smaller, but crashes some validation layers.
            module.decorate(id, Decoration::NoContraction, []);
        }
    }
    insts.len()
}

/// The ids of the result's type and of the operands, if all exist.
#[inline(always)]
fn ready<const N: usize>(
    module: &Module,
    values: &Values,
    inst: &Inst,
    view: View,
) -> Option<(Id, [Id; N])> {
    let present = |id| (id != ABSENT).then_some(id);
    let mut operands = [ABSENT; N];
    for (id, &operand) in operands.iter_mut().zip(&inst.args) {
        *id = present(values.get(operand as usize, view))?;
    }
    Some((present(module.declared_type(inst.ty))?, operands))
}

#[inline(always)]
fn write<const N: usize, const IS_EXTENDED: bool>(
    module: &mut Module,
    values: &Values,
    inst: &Inst,
    recipe: &Recipe,
) -> Option<Id> {
    let (ty, operands) = ready::<N>(module, values, inst, recipe.view)?;
    Some(if IS_EXTENDED {
        module.compute_extended(recipe.extended.into(), ty, operands)
    } else {
        module.compute(recipe.core, ty, operands)
    })
}

#[inline(always)]
fn write_extract(module: &mut Module, values: &Values, inst: &Inst) -> Option<Id> {
    let (ty, [vector]) = ready(module, values, inst, View::of(inst.ty))?;
    Some(module.compute(Spv::CompositeExtract, ty, [vector, inst.aux.into()]))
}

impl Emitter<'_> {
    /// Makes the type, constants and casts without which [`write_run`] stopped at an instruction.
    #[inline]
    pub fn prepare(&mut self, inst: &Inst) -> Result<(), Refusal> {
        let recipe = &RECIPES[inst.op as usize];
        let view = match recipe.form {
            Form::None => return Err("it must be lowered first"),
            Form::Extract => View::of(inst.ty),
            _ => recipe.view,
        };
        for &operand in &inst.args[..inst.op.inline_operands()] {
            self.view(Value(operand), view);
        }
        self.module.ty(inst.ty);
        Ok(())
    }
}
