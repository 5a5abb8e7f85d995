//! Float operations, with the rounding, flushing and NaN of the guest or of a host.

use heaviside_ir::{Denormals, FloatMode, Inst, Modes, NoResult, Op, Rounding, Type};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Fault, Machine, Rules};

/// Evaluates the body with `$format` as the software float of a type.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        match $ty {
            Type::F16 => {
                type $format = Half;
                $body
            }
            Type::F64 => {
                type $format = Double;
                $body
            }
            _ => {
                type $format = Single;
                $body
            }
        }
    };
}

#[derive(Clone, Copy)]
pub(crate) struct FloatUnit {
    machine: Machine,
    modes: Modes,
}

impl FloatUnit {
    pub fn new(machine: &Machine, modes: &Modes) -> Self {
        Self { machine: *machine, modes: *modes }
    }

    /// As [`Inst::evaluate`], for an operation that reads or makes floats.
    pub fn compute(
        &self,
        inst: &Inst,
        from: Type,
        mut operands: [u64; 4],
    ) -> Result<Result<u64, NoResult>, Fault> {
        use Op::*;
        let round = match inst.float_mode().rounding() {
            Rounding::Nearest => Round::NearestTiesToEven,
            _ if self.machine.rules == Rules::Host => return Err(Fault::NotLowered(inst.op)),
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::Zero => Round::TowardZero,
        };
        let to = inst.ty;
        if !matches!(inst.op, UnsignedToFloat | SignedToFloat) && self.flushes(inst, from) {
            operands = operands.map(|bits| flush(from, bits));
        }
        let [a, b, c, _] = operands;
        let number = |bits| from.float_value(bits);
        let result = match inst.op {
            Fma if !self.machine.fuses_multiply_add => {
                let product = arithmetic(FMul, to, round, [a, b, 0]);
                arithmetic(FAdd, to, round, [self.finish(inst, product), c, 0])
            }
            FAdd | FSub | FMul | Fma | FDiv => arithmetic(inst.op, to, round, [a, b, c]),
            UnsignedToFloat => from_integer(to, round, a.into()),
            SignedToFloat => from_integer(to, round, from.signed_value(a).into()),
            FloatToUnsigned | FloatToSigned => return Ok(to_integer(inst, number(a))),
            op => match in_doubles(op, number(a), number(b)) {
                Some(result) => narrow(to, round, result),
                None => return Ok(inst.evaluate(from, operands)),
            },
        };
        Ok(Ok(self.finish(inst, result)))
    }

    /// Whether an instruction counts denormals of this type as zero.
    fn flushes(&self, inst: &Inst, ty: Type) -> bool {
        let controls = match (self.machine.rules, ty) {
            (Rules::Guest, _) => {
                return inst.float_mode().contains(FloatMode::FLUSH)
                    && (inst.op != Op::FConvert || ty.is_words());
            }
            (Rules::Host, Type::F16) => self.modes.float16,
            (Rules::Host, Type::F64) => self.modes.float64,
            (Rules::Host, _) => self.modes.float32,
        };
        controls.denormals == Denormals::Flush
    }

    /// Flushes a rounded result, or makes it the machine's own NaN.
    fn finish(&self, inst: &Inst, bits: u64) -> u64 {
        if !inst.ty.float_value(bits).is_nan() {
            return if self.flushes(inst, inst.ty) { flush(inst.ty, bits) } else { bits };
        }
        match (self.machine.rules, inst.ty) {
            (Rules::Guest, Type::F16) => 0x7fff,
            (Rules::Guest, Type::F64) => 0xfff8 << 48,
            (Rules::Guest, _) => 0x7fff_ffff,
            (Rules::Host, ty) => in_format!(ty, F => F::NAN.to_bits() as u64),
        }
    }
}

/// A zero of the same sign in place of a denormal.
fn flush(ty: Type, bits: u64) -> u64 {
    let (sign, fraction_bits) = in_format!(ty, F => (1 << (F::BITS - 1), F::PRECISION - 1));
    if (bits & !sign) >> fraction_bits == 0 { bits & sign } else { bits }
}

/// An operation of IEEE 754, rounded once.
fn arithmetic(op: Op, ty: Type, round: Round, operands: [u64; 3]) -> u64 {
    in_format!(ty, F => {
        let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
        let result = match op {
            Op::FAdd => a.add_r(b, round),
            Op::FSub => a.sub_r(b, round),
            Op::FMul => a.mul_r(b, round),
            Op::FDiv => a.div_r(b, round),
            _ => a.mul_add_r(b, c, round),
        };
        result.value.to_bits() as u64
    })
}

/// The result of an operation that doubles compute exactly, or as well as any host does.
fn in_doubles(op: Op, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Op::FConvert => a,
        Op::FMin | Op::FMax if a.is_nan() => b,
        Op::FMin | Op::FMax if b.is_nan() => a,
        // This order puts minus zero before zero.
        Op::FMin => std::cmp::min_by(a, b, f64::total_cmp),
        Op::FMax => std::cmp::max_by(a, b, f64::total_cmp),
        Op::Saturate if a > 0.0 => a.min(1.0),
        Op::Saturate => 0.0,
        Op::RoundEven => a.round_ties_even(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Sqrt => a.sqrt(),
        Op::InverseSqrt => a.sqrt().recip(),
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        _ => return None,
    })
}

fn narrow(to: Type, round: Round, number: f64) -> u64 {
    let double = Double::from_bits(number.to_bits().into());
    in_format!(to, F => {
        FloatConvert::<F>::convert_r(double, round, &mut false).value.to_bits() as u64
    })
}

fn from_integer(to: Type, round: Round, integer: i128) -> u64 {
    in_format!(to, F => F::from_i128_r(integer, round).value.to_bits() as u64)
}

fn to_integer(inst: &Inst, number: f64) -> Result<u64, NoResult> {
    let count = 1i128 << (8 * inst.ty.bytes());
    let range = if inst.op == Op::FloatToSigned { -count / 2..count / 2 } else { 0..count };
    let integer = number as i128;
    if number.is_nan() || !range.contains(&integer) {
        return Err(NoResult::Unspecified);
    }
    Ok(integer.rem_euclid(count) as u64)
}
