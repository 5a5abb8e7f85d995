//! Operations that need only their operands. [`Inst::evaluate`] does those that constant folding shares.

use heaviside_ir::{Inst, NoResult, Op, Read, Type};

use crate::float::FloatUnit;
use crate::subgroup::Operands;
use crate::{Bits, Fault, junk, vector, word};

/// The result of an instruction whose first operand has the type `from`.
pub(crate) fn compute(
    floats: &FloatUnit,
    inst: &Inst,
    from: Type,
    operands: &Operands,
) -> Result<Bits, Fault> {
    let &[a, b, c, d, ..] = operands;
    let convert = |from, to, bits: Bits| {
        scalar(floats, &Inst::new(Op::FConvert, to, []), from, [bits as u64, 0, 0, 0])
    };
    Ok(match inst.op {
        Op::Select => [c, b][a as usize],
        Op::Vector => vector([a, b, c, d].map(|bits| bits as u32)),
        Op::Extract => word(a, inst.component().into()).into(),
        Op::ExtractDynamic if b < from.components() as Bits => word(a, b as usize).into(),
        Op::ExtractDynamic => junk(inst.ty),
        Op::Unpack64 => a,
        Op::PackFloatsAsHalves => {
            convert(Type::F32, Type::F16, a)? | convert(Type::F32, Type::F16, b)? << 16
        }
        Op::UnpackHalvesAsFloats => {
            convert(Type::F16, Type::F32, a & 0xffff)?
                | convert(Type::F16, Type::F32, a >> 16)? << 32
        }
        _ if inst.ty.components() == 1 => {
            scalar(floats, inst, from, [a as u64, b as u64, c as u64, d as u64])?
        }
        _ => {
            let each = Inst { ty: inst.ty.component(), ..*inst };
            (0..inst.ty.components()).try_fold(0, |results, at| {
                let words = [a, b, c, d].map(|bits| word(bits, at).into());
                Ok(results | scalar(floats, &each, from.component(), words)? << (32 * at))
            })?
        }
    })
}

pub(crate) fn scalar(
    floats: &FloatUnit,
    inst: &Inst,
    from: Type,
    operands: [u64; 4],
) -> Result<Bits, Fault> {
    let is_on_floats = match inst.op {
        Op::PackHalves => false,
        Op::UnsignedToFloat | Op::SignedToFloat => true,
        op => op.inline_reads()[0] == Read::Float,
    };
    let result = match is_on_floats {
        true => floats.compute(inst, from, operands)?,
        false => inst.evaluate(from, operands),
    };
    match result {
        Ok(bits) => Ok(bits.into()),
        Err(NoResult::Unspecified) => Ok(junk(inst.ty)),
        Err(NoResult::NotExact) => Err(Fault::Unsupported(inst.op)),
    }
}
