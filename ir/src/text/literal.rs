//! Constants, undefined values and parameters, which are written where they are used.

use super::{type_name, type_named};
use crate::{Inst, Op, Type};

/// Decimal for a small number, else hexadecimal.
pub(super) fn print_number(number: u64) -> String {
    if number < 256 { number.to_string() } else { format!("{number:#x}") }
}

pub(super) fn parse_number<T: TryFrom<u64>>(text: &str) -> Option<T> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    T::try_from(number.ok()?).ok()
}

/// The text of an instruction that belongs to no scope, for a reader that takes it as `read_as`.
pub(super) fn print(inst: &Inst, read_as: Type) -> String {
    let bits = u64::from(inst.args[1]) << 32 | u64::from(inst.args[0]);
    let (single, double) = (f32::from_bits(inst.args[0]), f64::from_bits(bits));
    let text = match (inst.op, read_as) {
        (Op::Parameter, _) => return format!("${}", inst.immediate()),
        (Op::Undef, _) => "undef".to_owned(),
        _ if inst.ty == Type::Bool => return (bits != 0).to_string(),
        (_, Type::F32) if inst.ty.is_words() && (single.is_normal() || single == 0.0) => {
            format!("{single:?}")
        }
        _ if inst.ty == Type::F64 && double.is_finite() => format!("{double:?}"),
        _ => print_number(bits),
    };
    match inst.ty.as_integer() {
        Type::U32 => text,
        ty => format!("{text}:{}", type_name(ty)),
    }
}

/// The instruction that a literal stands for, in a function with these parameters.
pub(super) fn parse(token: &str, parameters: &[Type]) -> Option<Inst> {
    if let Some(position) = token.strip_prefix('$') {
        let position: u32 = parse_number(position)?;
        let ty = *parameters.get(position as usize)?;
        return Some(Inst::new(Op::Parameter, ty, []).with_immediate(position));
    }
    let (text, ty) = match token.split_once(':') {
        Some((text, ty)) => (text, type_named(ty)?.as_integer()),
        None => (token, Type::U32),
    };
    let is_float = !text.starts_with("0x") && text.contains(['.', 'e']);
    let (ty, bits) = match (text, ty) {
        ("undef", _) => return Some(Inst::new(Op::Undef, ty, [])),
        ("false", _) => (Type::Bool, 0),
        ("true", _) => (Type::Bool, 1),
        (_, Type::U32) if is_float => (ty, text.parse::<f32>().ok()?.to_bits().into()),
        (_, Type::F64) if is_float => (ty, text.parse::<f64>().ok()?.to_bits()),
        (_, Type::U32) if text.starts_with('-') => {
            (ty, text.parse::<i32>().ok()?.cast_unsigned().into())
        }
        _ => (ty, parse_number::<u64>(text)?),
    };
    let fits = ty == Type::Bool || bits.unbounded_shr(8 * ty.bytes()) == 0;
    fits.then_some(Inst { op: Op::Const, ty, aux: 0, args: [bits as u32, (bits >> 32) as u32, 0] })
}
