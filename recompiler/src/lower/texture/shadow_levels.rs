//! GLSL 4.50 lacks several ways to give the level of a depth comparison on an array or a cube.

use heaviside_ir::{
    Builder, Dimension, Function, Inst, Language, Op, Profile, Relations, Stage, Texture, Value,
};

use crate::texture::{Accessor, Level, Lookup, Triple, implicit_gradients, loose_op, major_axis};

/// Whether some samples of a texture would lack their form.
pub(super) fn concerns(texture: &Texture, profile: &Profile) -> bool {
    texture.shadow
        && profile.language == Language::Glsl
        && matches!(texture.dimension, Dimension::D2Array | Dimension::Cube | Dimension::CubeArray)
}

/// Whether this access to such a texture does.
pub(super) fn lacks_level(inst: &Inst, function: &Function, texture: &Texture) -> bool {
    match inst.op {
        Op::Sample => {
            function.texture_operands(inst).level != Value::NONE
                && texture.dimension != Dimension::Cube
        }
        Op::SampleLod => true,
        Op::SampleGrad => texture.dimension == Dimension::CubeArray,
        _ => false,
    }
}

/// A form of the level that GLSL has.
pub(super) fn respell(texture: &mut Accessor<'_>, lookup: &Lookup, level: Level) -> Level {
    match level {
        _ if lookup.dimension == Dimension::CubeArray => {
            if level != Level::ZERO || texture.program.stage == Stage::Fragment {
                texture.approximate("GLSL compares a cube array only at the implicit level");
            }
            Level::Implicit(Value::NONE)
        }
        Level::Implicit(bias) => implicit_gradients(texture.b, lookup, bias),
        Level::ZERO => Level::Gradients([[Builder::ZERO; 3]; 2]),
        Level::Explicit(level) => Level::Gradients(gradients_of_level(texture, lookup, level)),
        Level::Gradients(_) => level,
    }
}

/// Gradients that span a square of the level's texel size.
fn gradients_of_level(texture: &mut Accessor<'_>, lookup: &Lookup, level: Value) -> [Triple; 2] {
    let density = texture.texels_per_unit(lookup);
    let b = &mut *texture.b;
    let texels = loose_op(b, Op::Exp2, [level]);
    let [u, v] = [0, 1].map(|axis| loose_op(b, Op::FDiv, [texels, density[axis]]));
    let zero = Builder::ZERO;
    if lookup.dimension != Dimension::Cube {
        return [[u, zero, zero], [zero, v, zero]];
    }
    // Both must lie in the face: along the two axes that are not the major one.
    let major = major_axis(b, lookup.coordinates);
    let [x, _, z] = lookup.coordinates.map(|coordinate| b.fabs(coordinate));
    let [is_x, is_z] = [x, z].map(|length| b.fcompare(Relations::EQUAL, length, major));
    let either = b.or(is_x, is_z);
    let not_z = b.not(is_z);
    let is_x = b.and(is_x, not_z);
    [
        [b.select(is_x, zero, u), zero, b.select(is_x, u, zero)],
        [zero, b.select(either, u, zero), b.select(either, zero, u)],
    ]
}
