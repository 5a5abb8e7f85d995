//! The host features that a finished program uses.

use crate::{
    BuiltIn, Denormals, Direction, Features, Inst, Op, Profile, Program, Semantic, Source, Space,
    Stage, Tessellation, TessellationPrimitive, TextureKind, Type, Value,
};

/// What the host must have enabled to run the program as the profile's back end spells it.
pub fn features_used(program: &Program, profile: &Profile) -> Features {
    let mut features = Features::default();
    note_code(&mut features, program);
    note_float_controls(&mut features, program);
    note_resources(&mut features, program, profile);
    note_interface(&mut features, program, profile);
    let uses_subgroups =
        features.subgroup_ballot || features.subgroup_shuffle || features.subgroup_quad;
    features.maximal_reconvergence = program.modes.reconverges;
    match program.stage {
        Stage::Fragment => features.subgroups_in_fragment = uses_subgroups,
        Stage::Compute => {}
        _ => features.subgroups_in_vertex_stages = uses_subgroups,
    }
    features
}

fn note_code(features: &mut Features, program: &Program) {
    let (ops, types) = (&program.usage.ops, program.usage.types);
    features.int8 = types.contains(Type::U8);
    features.int16 = types.contains(Type::U16);
    features.int64 = types.contains(Type::U64);
    features.float16 = types.contains(Type::F16);
    features.float64 = types.contains(Type::F64);
    features.demote = ops.contains(Op::Demote);
    features.interlock = ops.contains(Op::BeginInterlock);
    features.interpolation_functions = ops.contains_any(&[
        Op::InterpolateAtCentroid,
        Op::InterpolateAtSample,
        Op::InterpolateAtOffset,
    ]);
    features.clock = ops.contains(Op::Clock);
    features.subgroup_ballot = ops.contains(Op::SubgroupBallot);
    features.subgroup_shuffle = ops.contains(Op::SubgroupShuffle);
    features.subgroup_quad = ops.contains_any(&[Op::SubgroupQuadBroadcast, Op::SubgroupQuadSwap]);
    features.subgroup_size_control = program.modes.subgroup_size.is_some();
    features.geometry_passthrough = program.modes.passes_through;
    features.geometry = program.stage == Stage::Geometry;
    features.tessellation = matches!(program.stage, Stage::TessControl | Stage::TessEval);
    let Tessellation { primitive, point_mode, .. } = program.modes.tessellation;
    features.tessellation_lines_and_points = program.stage == Stage::TessEval
        && (point_mode || primitive == TessellationPrimitive::Isolines);
    let may_have_typed_atomics = ops.contains_any(&[Op::Atomic, Op::CompareSwap])
        && (types.contains(Type::U64) || types.contains(Type::F32));
    if may_have_typed_atomics || ops.contains_any(&[Op::Gather, Op::EmitVertex]) {
        let functions = program.helpers.iter().chain([&program.main]);
        functions
            .flat_map(|function| &function.insts)
            .for_each(|inst| note_instruction(features, program, inst));
    }
}

#[inline]
fn note_instruction(features: &mut Features, program: &Program, inst: &Inst) {
    match inst.op {
        Op::Atomic | Op::CompareSwap => {
            features.int64_atomics |= inst.ty == Type::U64;
            features.float_atomics |= inst.ty == Type::F32;
        }
        Op::Gather => {
            let main = &program.main;
            let is_constant = |value: Value| main[value].op == Op::Const;
            let offset = main.texture_operands(inst).offset;
            features.dynamic_gather_offsets |= match main[offset].op {
                Op::Nop | Op::Const => false,
                Op::Vector => !main.operands(&main[offset]).all(is_constant),
                _ => true,
            };
        }
        Op::EmitVertex | Op::EndPrimitive => features.geometry_streams |= inst.stream() != 0,
        _ => {}
    }
}

fn note_float_controls(features: &mut Features, program: &Program) {
    let modes = &program.modes;
    features.flush_float32_denormals = modes.float32.denormals == Denormals::Flush;
    features.preserve_float16_denormals = modes.float16.denormals == Denormals::Preserve;
    features.preserve_float32_denormals = modes.float32.denormals == Denormals::Preserve;
    features.preserve_float64_denormals = modes.float64.denormals == Denormals::Preserve;
    for controls in [modes.float16, modes.float32, modes.float64] {
        features.preserve_float_specials |= controls.preserve_specials;
        features.round_to_nearest |= controls.round_to_nearest;
    }
}

fn note_resources(features: &mut Features, program: &Program, profile: &Profile) {
    features.vertex_stores = program.stage < Stage::Fragment
        && (program.writes_global_memory()
            || program.usage.textures.iter().any(|usage| usage.access.written));
    for (id, buffer) in program.used_buffers() {
        features.robust_uniform_buffers |= profile.features.robust_uniform_buffers
            && matches!(buffer.source, Source::Bank(_))
            && program.usage.buffers[usize::from(id.0)].is_indexed();
        match buffer.space {
            Space::Uniform | Space::Storage => {
                features.descriptor_aliasing = profile.features.descriptor_aliasing;
            }
            Space::PushConstants(_) => features.push_constants = true,
            Space::Device => features.device_addresses = true,
            Space::Shared | Space::Private => {}
        }
    }
    for (id, texture) in program.used_textures() {
        features.descriptor_indexing |= texture.count > 1 && profile.features.descriptor_indexing;
        if texture.kind == TextureKind::Image && texture.format.is_none() {
            let access = program.usage.textures[usize::from(id.0)].access;
            features.typeless_image_loads |= access.read;
            features.typeless_image_stores |= access.written;
        }
    }
}

fn note_interface(features: &mut Features, program: &Program, profile: &Profile) {
    for (_, variable) in program.used_variables() {
        features.transform_feedback |= variable.capture.is_some();
        features.geometry_streams |= variable.stream != 0;
        let Semantic::BuiltIn(built_in) = variable.semantic else { continue };
        match built_in {
            BuiltIn::ClipDistance => features.clip_distances = true,
            BuiltIn::CullDistance => features.cull_distances = true,
            BuiltIn::ViewportMask => features.viewport_mask = true,
            BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => {
                features.draw_parameters = true;
            }
            // A fragment stage has these two only on a host that has some stage to set them.
            BuiltIn::PrimitiveId | BuiltIn::Layer if program.stage == Stage::Fragment => {
                *match built_in {
                    _ if profile.features.geometry => &mut features.geometry,
                    BuiltIn::Layer => &mut features.vertex_layer_and_viewport,
                    _ => &mut features.tessellation,
                } = true;
            }
            BuiltIn::Layer | BuiltIn::ViewportIndex => {
                features.vertex_layer_and_viewport |=
                    variable.direction == Direction::Output && program.stage != Stage::Geometry;
            }
            _ => {}
        }
    }
}
