//! Moves the coordinates of a lookup: by an offset that the host cannot take, and by `nudge_gathers`.

use std::ops::RangeInclusive;

use heaviside_ir::{Builder, Feature, Function, Inst, Op, Profile, Texture, Type, Value};

use crate::texture::{ABSENT, Accessor, Level, Lookup, Triple, loose_op};

/// The constant offsets that every host takes.
const PORTABLE_OFFSETS: RangeInclusive<i32> = -8..=7;

/// What `nudge_gathers` adds to the coordinates, in texels: half of the finest step of filtering.
const GATHER_NUDGE: f32 = 1.0 / 512.0;

pub(super) fn needs_nudge(inst: &Inst, texture: &Texture, profile: &Profile) -> bool {
    inst.op == Op::Gather
        && profile.workarounds.nudge_gathers
        && texture.dimension.coordinates() == 2
}

pub(super) fn nudge(texture: &mut Accessor<'_>, lookup: &mut Lookup) {
    let nudge = texture.b.float(GATHER_NUDGE);
    move_by_texels(texture, lookup, [nudge; 3], Builder::ZERO);
}

/// Whether an access has an offset that the host cannot take. None takes a run-time one on a sample.
pub(super) fn lacks_offset(inst: &Inst, function: &Function, profile: &Profile) -> bool {
    let Some(offset) = function.texture_operands(inst).offset.present() else { return false };
    let axes = match &function[offset] {
        vector if vector.op == Op::Vector => function.list(vector),
        _ => std::slice::from_ref(&offset),
    };
    let mut constants = axes.iter().map(|&axis| function.constant(axis));
    if constants.clone().any(|texels| texels.is_none()) {
        return inst.op != Op::Gather || !profile.features.dynamic_gather_offsets;
    }
    constants.any(|texels| texels.is_some_and(|it| !PORTABLE_OFFSETS.contains(&it.cast_signed())))
}

/// Moves the coordinates in place of the offset.
pub(super) fn apply(texture: &mut Accessor<'_>, op: Op, lookup: &mut Lookup, level: Level) {
    let mut texels = std::mem::replace(&mut lookup.offset, ABSENT);
    let axes = &mut texels[..lookup.dimension.coordinates()];
    if op == Op::Gather && axes.iter().any(|&axis| texture.b.as_constant(axis).is_none()) {
        texture.program.fall_back(Feature::DynamicGatherOffsets);
    }
    let level = nearest_level(texture, lookup, level);
    for offset in axes {
        *offset = texture.b.convert(Op::SignedToFloat, Type::F32, *offset);
    }
    move_by_texels(texture, lookup, texels, level);
}

fn nearest_level(texture: &mut Accessor<'_>, lookup: &Lookup, level: Level) -> Value {
    if level == Level::ZERO {
        return Builder::ZERO;
    }
    texture.approximate("a run-time offset counts texels of the nearest level, also between two");
    let level = texture.level_number(lookup, level);
    let level = loose_op(texture.b, Op::FMax, [level, Builder::ZERO]);
    let level = loose_op(texture.b, Op::RoundEven, [level]);
    let level = texture.b.convert(Op::FloatToUnsigned, Type::U32, level);
    let levels = texture.levels();
    let last = texture.b.iadd_imm(levels, u32::MAX);
    texture.b.umin(level, last)
}

fn move_by_texels(texture: &mut Accessor<'_>, lookup: &mut Lookup, texels: Triple, level: Value) {
    let size = texture.float_size(level);
    for axis in 0..lookup.dimension.coordinates() {
        let step = loose_op(texture.b, Op::FDiv, [texels[axis], size[axis]]);
        lookup.coordinates[axis] = loose_op(texture.b, Op::FAdd, [lookup.coordinates[axis], step]);
    }
}
