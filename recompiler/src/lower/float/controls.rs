//! Chooses the host's float controls, which hold for a whole entry point.

use heaviside_ir::{Denormals, FloatControls, FloatMode, Op, Profile, Program, Type};

use super::format::Format;
use super::{ARITHMETIC, CONVERSIONS};
use crate::ErrorKind;
use crate::lower::Context;

/// The operations of instructions that have `.FTZ`, besides [`ARITHMETIC`].
const MAY_FLUSH: &[Op] = {
    use Op::*;
    &[FMin, FMax, FCompare, Floor, Ceil, RoundEven, Trunc, FConvert]
};
/// The operations of `MUFU`, which always flushes.
const FUNCTIONS: &[Op] = {
    use Op::*;
    &[FDiv, Sqrt, InverseSqrt, Exp2, Log2, Sin, Cos]
};

fn any_flushes(program: &Program, ops: &[Op]) -> bool {
    program.usage.ops.float_modes(ops).contains(FloatMode::FLUSH)
}

pub(super) fn flushes_anything(program: &Program) -> bool {
    [ARITHMETIC, MAY_FLUSH, FUNCTIONS].iter().any(|ops| any_flushes(program, ops))
}

/// Chooses the control for denormal floats, and says whether the host will then flush them.
pub(super) fn choose_denormals(program: &mut Program, profile: &Profile) -> bool {
    let features = &profile.features;
    // `MUFU` alone is no reason to give up the denormals that all of a program's arithmetic keeps.
    let keeps_in_arithmetic =
        features.preserve_float32_denormals && program.usage.ops.contains_any(ARITHMETIC);
    let flushes = any_flushes(program, ARITHMETIC)
        || any_flushes(program, MAY_FLUSH)
        || any_flushes(program, FUNCTIONS) && !keeps_in_arithmetic;
    // Exact floats flush for themselves: the control would let a host read denormal operands.
    let denormals = match flushes && !profile.exact_floats {
        true if features.flush_float32_denormals => Denormals::Flush,
        false if features.preserve_float32_denormals => Denormals::Preserve,
        _ => Denormals::Unspecified,
    };
    program.modes.float32.denormals = denormals;
    denormals == Denormals::Flush
        || denormals == Denormals::Unspecified && features.flushes_by_default
}

/// Sets the other controls of each width that the program still computes in. The code stays as it is.
pub(crate) fn choose_controls(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let Profile { features, exact_floats, .. } = context.profile;
    let (ops, types) = (&program.usage.ops, program.usage.types);
    // Hosts round the sums and products of floats and doubles to the nearest unasked. Some allow
    // only one rounding for all widths.
    let wants_rounding =
        *exact_floats || types.contains(Type::F16) || ops.contains_any(CONVERSIONS);
    let shared = FloatControls {
        denormals: Denormals::Unspecified,
        preserve_specials: features.preserve_float_specials,
        round_to_nearest: features.round_to_nearest && wants_rounding,
    };
    let keeping_denormals = |format: Format| match format.denormal_control(features) {
        (true, _) => FloatControls { denormals: Denormals::Preserve, ..shared },
        (false, _) => shared,
    };
    program.modes.float32 = match types.contains(Type::F32) || ops.contains(Op::FCompare) {
        true => FloatControls { denormals: program.modes.float32.denormals, ..shared },
        false => FloatControls::default(),
    };
    if types.contains(Type::F16) {
        program.modes.float16 = keeping_denormals(Format::Half);
    }
    if types.contains(Type::F64) {
        program.modes.float64 = keeping_denormals(Format::Double);
    }
    Ok(false)
}

/// Whether a comparison must tell denormals from zero, and the host has not been told to keep them.
pub(super) fn may_lose_compared_denormals(program: &Program) -> bool {
    program.usage.ops.float_modes(&[Op::FCompare]).contains(FloatMode::KEEP_DENORMALS)
        && program.modes.float32.denormals != Denormals::Preserve
}
