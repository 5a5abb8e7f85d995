//! The operations that are one instruction with the same operands, which most of any program is.

use heaviside_ir::{Op, Read};
use spirv::{GlslStd450Op as Glsl, Op as Spv};

use crate::values::View;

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
        Op::Select => Own(Form::Select),
        Op::Extract => Own(Form::Extract),
        Op::Uniform => Own(Form::Uniform),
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
    /// Of scalars.
    Select,
    Extract,
    Uniform,
    /// The arithmetic that a driver could contract, which is half of a game's code.
    Contractible2,
    Fma,
    Core1,
    Core2,
    Core3,
    Extended1,
    Extended2,
    Extended3,
}

/// How to write an operation.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub form: Form,
    pub core: Spv,
    pub extended: u8,
    /// How every operand is read.
    pub view: View,
}

pub(crate) static RECIPES: [Recipe; Op::ALL.len()] = {
    let none = Recipe { form: Form::None, core: Spv::Nop, extended: 0, view: View::Integer };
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
        match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => recipe.form = Form::Contractible2,
            Op::Fma => recipe.form = Form::Fma,
            _ => {}
        }
        index += 1;
    }
    recipes
};
