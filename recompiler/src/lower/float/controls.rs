//! Chooses the host's float controls, which hold for a whole entry point.

use heaviside_ir::{Denormals, FloatControls, FloatMode, Op, Profile, Program, Stage, Type};

use super::format::Format;
use super::{ARITHMETIC, CONVERSIONS};
use crate::ErrorKind;
use crate::lower::Context;

/// Sets the controls of each width that the program still computes in. The code stays as it is.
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
    if types.contains(Type::F32) || ops.contains(Op::FCompare) {
        // Exact floats flush for themselves: the control lets a host read denormal operands.
        program.modes.float32 =
            if *exact_floats || compares_denormals(program) || !mostly_flushes(program) {
                keeping_denormals(Format::Single)
            } else if features.flush_float32_denormals {
                FloatControls { denormals: Denormals::Flush, ..shared }
            } else {
                shared
            };
    }
    if types.contains(Type::F16) {
        program.modes.float16 = keeping_denormals(Format::Half);
    }
    if types.contains(Type::F64) {
        program.modes.float64 = keeping_denormals(Format::Double);
    }
    Ok(false)
}

/// Whether a comparison of the host's must tell denormals from zero.
pub(super) fn compares_denormals(program: &Program) -> bool {
    program.usage.ops.float_modes(&[Op::FCompare]).contains(FloatMode::KEEP_DENORMALS)
}

/// Whether most of the guest's float arithmetic flushes. Only compute programs mix the two kinds,
/// so the others need no count.
pub(super) fn mostly_flushes(program: &Program) -> bool {
    let ops = &program.usage.ops;
    let modes = ops.float_modes(ARITHMETIC) | ops.float_modes(&[Op::FMin, Op::FMax, Op::FCompare]);
    if !modes.contains(FloatMode::FLUSH) || program.stage != Stage::Compute {
        return modes.contains(FloatMode::FLUSH);
    }
    let votes = program.main.insts.iter().filter(|inst| inst.ty == Type::F32);
    let votes = votes.filter(|inst| ARITHMETIC.contains(&inst.op));
    votes.map(|inst| if inst.float_mode().contains(FloatMode::FLUSH) { 1 } else { -1 }).sum::<i32>()
        >= 0
}
