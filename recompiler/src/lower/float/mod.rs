//! Makes float operations keep their guarantees on a host, as `docs/floats.md` lays them down.
//!
//! Each operation stays the host's where that is good enough. Otherwise halves are computed as floats
//! where that is, and everything else with integers.

mod bits;
mod controls;
pub(crate) mod flush;
mod format;
mod halves;
mod held;
pub(crate) mod negation;
mod number;
mod routine;
mod software;

use heaviside_ir::{
    Builder, Feature, FloatMode, Inst, Op, Profile, Program, Read, Rounding, Type, Usage, Value,
};

use self::bits::Bits;
pub(crate) use self::controls::choose_controls;
use self::format::Format;
pub(crate) use self::routine::Library;
use super::Context;
use crate::ErrorKind;
use crate::wide::Wide;

const ARITHMETIC: &[Op] = &[Op::FAdd, Op::FSub, Op::FMul, Op::Fma];
/// The conversions that round.
const CONVERSIONS: &[Op] = &[Op::FConvert, Op::UnsignedToFloat, Op::SignedToFloat];

/// The roundings to an integer that `avoid_double_rounding` is about.
const ROUNDINGS: &[Op] = &[Op::RoundEven, Op::Trunc];

/// The pass.
pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let profile = context.profile;
    let compares_bits = controls::may_lose_compared_denormals(program);
    if !compares_bits && !has_work(program, profile) {
        return Ok(false);
    }
    let mut routines = context.routines.take().unwrap_or_default();
    let library = &mut *routines;
    library.begin_program();
    let result = context.rewrite(program, |b, program, inst| {
        let lower = || Lowering { b, program, profile, compares_bits, library }.lower(inst);
        Ok(involves_floats(&inst).then(lower).flatten())
    });
    *context.routines = Some(routines);
    result
}

fn has_work(Program { usage, main, .. }: &Program, profile: &Profile) -> bool {
    let Usage { ops, types, .. } = usage;
    let Profile { features, workarounds, .. } = profile;
    let modes = ops.float_modes(ARITHMETIC) | ops.float_modes(CONVERSIONS);
    let has_doubles = types.contains(Type::F64);
    let has_round_trip = || main.insts.iter().any(|inst| halves::round_trip(main, inst).is_some());
    let narrows_loosely = || {
        ops.contains_any(CONVERSIONS)
            && (has_doubles || !features.round_to_nearest || has_round_trip())
    };
    profile.exact_floats
        || modes.rounding() != Rounding::Nearest
        || types.contains(Type::F16) && (!features.float16 || narrows_loosely())
        || has_doubles && !features.float64
        || types.contains(Type::U64) && !features.int64
        || workarounds.avoid_double_rounding && has_doubles && ops.contains_any(ROUNDINGS)
}

/// Whether an instruction computes with floats, or handles a type that only floats bring.
#[inline]
fn involves_floats(inst: &Inst) -> bool {
    match inst.op {
        Op::Select => !inst.ty.is_words() && inst.ty != Type::Bool,
        Op::Unpack64 | Op::UnsignedToFloat | Op::SignedToFloat => true,
        op => op.inline_reads()[0] == Read::Float,
    }
}

/// What the replacement of one instruction works with.
struct Lowering<'a> {
    b: &'a mut Builder,
    program: &'a mut Program,
    profile: &'a Profile,
    /// Whether the host may flush the denormals that a comparison must keep.
    compares_bits: bool,
    library: &'a mut Library,
}

impl Lowering<'_> {
    /// The value of an instruction that the host cannot run as it is.
    #[inline(never)]
    fn lower(&mut self, inst: Inst) -> Option<Value> {
        use Op::*;
        match inst.op {
            Select => self.select(inst),
            Unpack64 if self.lacks(self.b.ty(inst.operand(0))) => {
                let words = self.b.unpack64(inst.operand(0));
                Some(self.b.vector(&words))
            }
            PackHalves if self.lacks(Type::F16) || self.profile.exact_floats => {
                Some(self.pack_halves([inst.operand(0), inst.operand(1)]))
            }
            UnsignedToFloat | SignedToFloat => self.convert_integer(inst),
            FDiv | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos => {
                let is_guests = inst.float_mode().contains(FloatMode::FLUSH);
                (self.profile.exact_floats && is_guests).then(|| self.guarded(inst, Format::Single))
            }
            FAdd | FSub | FMul | Fma | FNeg | FAbs | FMin | FMax | Saturate | RoundEven | Floor
            | Ceil | Trunc | FCompare | IsNan | FConvert | FloatToUnsigned | FloatToSigned => {
                self.compute(inst, Format::of(self.b.ty(inst.operand(0)))?)
            }
            _ => None,
        }
    }

    fn bits(&mut self, format: Format, value: Value) -> Bits {
        held::bits(self.b, format, value, self.profile.features.float16)
    }

    fn lacks(&mut self, ty: Type) -> bool {
        let features = &self.profile.features;
        match ty {
            Type::F16 => !self.program.prefer(features.float16, Feature::Float16),
            Type::F64 => !self.program.prefer(features.float64, Feature::Float64),
            Type::U64 => !self.program.prefer(features.int64, Feature::Int64),
            _ => false,
        }
    }

    fn rounds_to_nearest(&mut self) -> bool {
        self.program.prefer(self.profile.features.round_to_nearest, Feature::RoundToNearest)
    }

    fn select(&mut self, inst: Inst) -> Option<Value> {
        let format = Format::of(inst.ty).filter(|_| self.lacks(inst.ty))?;
        if format == Format::Half && !self.profile.exact_floats {
            return Some(self.with_floats(inst));
        }
        let [then, otherwise] = [1, 2].map(|arm| self.bits(format, inst.operand(arm)).words);
        let chosen = Wide::select(self.b, inst.operand(0), then, otherwise);
        Some(held::value(self.b, inst.ty, chosen))
    }

    fn convert_integer(&mut self, inst: Inst) -> Option<Value> {
        let (from, to) = (self.b.ty(inst.operand(0)), Format::of(inst.ty)?);
        let is_exact = self.profile.exact_floats;
        if inst.float_mode().rounding() != Rounding::Nearest
            || self.lacks(from)
            || (to == Format::Double || is_exact) && self.lacks(inst.ty)
            || is_exact && !self.rounds_to_nearest()
        {
            return Some(self.integer_in_software(inst));
        }
        // An integer that a float must round is beyond every half, so nothing is rounded twice.
        (to == Format::Half && (self.lacks(inst.ty) || !self.rounds_to_nearest()))
            .then(|| self.with_floats(inst))
    }

    /// An operation on floats, the first of which has the format `from`.
    fn compute(&mut self, inst: Inst, from: Format) -> Option<Value> {
        let involves = |ty| [from.ty(), inst.ty].contains(&ty);
        if inst.float_mode().rounding() != Rounding::Nearest
            || [Type::F64, Type::U64].into_iter().any(|ty| involves(ty) && self.lacks(ty))
            || self.profile.workarounds.avoid_double_rounding
                && from == Format::Double
                && ROUNDINGS.contains(&inst.op)
            // Hosts go by way of a float, and round twice.
            || involves(Type::F64) && involves(Type::F16)
        {
            return Some(self.in_software(inst, from));
        }
        if self.profile.exact_floats {
            return self.compute_exactly(inst, from);
        }
        if self.compares_bits && inst.float_mode().contains(FloatMode::KEEP_DENORMALS) {
            self.program.fall_back(from.denormal_control(&self.profile.features).1);
            return Some(self.in_software(inst, from));
        }
        // A narrowing that a fallback has made is exact already.
        if self.profile.features.float16
            && self.profile.features.round_to_nearest
            && let Some(float) = halves::round_trip(self.b.function(), &inst)
        {
            return Some(halves::round_to_half(self.b, float));
        }
        let narrows = inst.op == Op::FConvert && inst.ty == Type::F16;
        (involves(Type::F16) && self.lacks(Type::F16) || narrows && !self.rounds_to_nearest())
            .then(|| self.with_floats(inst))
    }

    fn compute_exactly(&mut self, inst: Inst, format: Format) -> Option<Value> {
        let (features, mode) = (&self.profile.features, inst.float_mode());
        if matches!(inst.op, Op::FloatToUnsigned | Op::FloatToSigned) {
            return None;
        }
        if self.lacks(format.ty()) || !ARITHMETIC.contains(&inst.op) {
            return Some(self.in_software(inst, format));
        }
        // What is not precise only stands in for fixed functions, such as interpolation.
        if !mode.contains(FloatMode::PRECISE) {
            return None;
        }
        let (keeps_denormals, denormals_key) = format.denormal_control(features);
        // Drivers drop an added zero and fold a product with one, whatever the controls say.
        let is_zero = |at| {
            matches!(self.b.inst(inst.operand(at)), Inst { op: Op::Const, args: [0, 0, _], .. })
        };
        let may_be_folded = is_zero(0) || inst.op != Op::FSub && (is_zero(1) || is_zero(2));
        let is_reliable = !may_be_folded
            && self
                .program
                .prefer(features.preserve_float_specials, Feature::PreserveFloatSpecials)
            && self.rounds_to_nearest()
            && (mode.contains(FloatMode::FLUSH)
                || self.program.prefer(keeps_denormals, denormals_key))
            && (inst.op != Op::Fma
                || self.program.prefer(features.fused_multiply_add, Feature::FusedMultiplyAdd));
        Some(if is_reliable { self.guarded(inst, format) } else { self.in_software(inst, format) })
    }

    /// The host's operation, with the guest's flushing and its NaN.
    fn guarded(&mut self, mut inst: Inst, format: Format) -> Value {
        let flushes = inst.float_mode().contains(FloatMode::FLUSH);
        for position in (0..inst.op.inline_operands()).filter(|_| flushes) {
            let flushed = self.bits(format, inst.operand(position)).flush_if(self.b, true);
            inst.set_operand(position, held::value(self.b, format.ty(), flushed.words));
        }
        let result = self.b.push(inst);
        let result = self.bits(format, result).flush_if(self.b, flushes).canonical(self.b);
        held::value(self.b, format.ty(), result.words)
    }
}
