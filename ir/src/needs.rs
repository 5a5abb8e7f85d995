//! The host features that a finished program uses.

use crate::{
    BuiltIn, Denormals, Direction, Features, Inst, Op, Profile, Program, Semantic, Source, Space,
    Stage, TextureKind, TextureOperands, Type, Value,
};

impl Features {
    /// What the host must have enabled to run the program as the profile's back end spells it.
    pub fn used_by(program: &Program, profile: &Profile) -> Self {
        let mut features = Self::default();
        features.note_code(program);
        features.note_float_controls(program);
        features.note_resources(program, profile);
        features.note_interface(program, profile);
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

    fn note_code(&mut self, program: &Program) {
        let (ops, types) = (&program.usage.ops, program.usage.types);
        self.int8 = types.contains(Type::U8);
        self.int16 = types.contains(Type::U16);
        self.int64 = types.contains(Type::U64);
        self.float16 = types.contains(Type::F16);
        self.float64 = types.contains(Type::F64);
        self.demote = ops.contains(Op::Demote);
        self.interlock = ops.contains(Op::BeginInterlock);
        self.clock = ops.contains(Op::Clock);
        self.subgroup_ballot = ops.contains(Op::SubgroupBallot);
        self.subgroup_shuffle = ops.contains(Op::SubgroupShuffle);
        self.subgroup_quad = ops.contains(Op::SubgroupQuadBroadcast);
        self.subgroup_size_control = program.modes.subgroup_size.is_some();
        self.geometry = program.stage == Stage::Geometry;
        self.tessellation = matches!(program.stage, Stage::TessControl | Stage::TessEval);
        let may_have_typed_atomics = ops.contains_any(&[Op::Atomic, Op::CompareSwap])
            && (types.contains(Type::U64) || types.contains(Type::F32));
        if may_have_typed_atomics || ops.contains_any(&[Op::Gather, Op::EmitVertex]) {
            program.main.insts.iter().for_each(|inst| self.note_instruction(program, inst));
        }
    }

    #[inline]
    fn note_instruction(&mut self, program: &Program, inst: &Inst) {
        match inst.op {
            Op::Atomic | Op::CompareSwap => {
                self.int64_atomics |= inst.ty == Type::U64;
                self.float_atomics |= inst.ty == Type::F32;
            }
            Op::Gather => {
                let main = &program.main;
                let is_constant = |value: Value| main[value].op == Op::Const;
                let offset = TextureOperands::from_list(main.list(inst)).offset;
                self.dynamic_gather_offsets |= match main[offset].op {
                    Op::Nop | Op::Const => false,
                    Op::Vector => !main.operands(&main[offset]).all(is_constant),
                    _ => true,
                };
            }
            Op::EmitVertex | Op::EndPrimitive => self.geometry_streams |= inst.aux != 0,
            _ => {}
        }
    }

    fn note_float_controls(&mut self, program: &Program) {
        let modes = &program.modes;
        self.flush_float32_denormals = modes.float32.denormals == Denormals::Flush;
        self.preserve_float16_denormals = modes.float16.denormals == Denormals::Preserve;
        self.preserve_float32_denormals = modes.float32.denormals == Denormals::Preserve;
        self.preserve_float64_denormals = modes.float64.denormals == Denormals::Preserve;
        for controls in [modes.float16, modes.float32, modes.float64] {
            self.preserve_float_specials |= controls.preserve_specials;
            self.round_to_nearest |= controls.round_to_nearest;
        }
    }

    fn note_resources(&mut self, program: &Program, profile: &Profile) {
        for (id, buffer) in program.used_buffers() {
            self.robust_uniform_buffers |= profile.features.robust_uniform_buffers
                && matches!(buffer.source, Source::Bank(_))
                && program.usage.buffers[usize::from(id.0)].is_indexed();
            match buffer.space {
                Space::Uniform | Space::Storage => {
                    self.descriptor_aliasing = profile.features.descriptor_aliasing;
                }
                Space::PushConstants(_) => self.push_constants = true,
                Space::Device => self.device_addresses = true,
                Space::Shared | Space::Private => {}
            }
        }
        for (id, texture) in program.used_textures() {
            self.descriptor_indexing |= texture.count > 1 && profile.features.descriptor_indexing;
            if texture.kind == TextureKind::Image && texture.format.is_none() {
                let access = program.usage.textures[usize::from(id.0)].access;
                self.typeless_image_loads |= access.read;
                self.typeless_image_stores |= access.written;
            }
        }
    }

    fn note_interface(&mut self, program: &Program, profile: &Profile) {
        for (_, variable) in program.used_variables() {
            self.transform_feedback |= variable.capture.is_some();
            self.geometry_streams |= variable.stream != 0;
            let Semantic::BuiltIn(built_in) = variable.semantic else { continue };
            match built_in {
                BuiltIn::ClipDistance => self.clip_distances = true,
                BuiltIn::ViewportMask => self.viewport_mask = true,
                BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => {
                    self.draw_parameters = true;
                }
                // A fragment stage has these two only on a host that has some stage to set them.
                BuiltIn::PrimitiveId | BuiltIn::Layer if program.stage == Stage::Fragment => {
                    *match built_in {
                        _ if profile.features.geometry => &mut self.geometry,
                        BuiltIn::Layer => &mut self.vertex_layer_and_viewport,
                        _ => &mut self.tessellation,
                    } = true;
                }
                BuiltIn::Layer | BuiltIn::ViewportIndex => {
                    self.vertex_layer_and_viewport |=
                        variable.direction == Direction::Output && program.stage != Stage::Geometry;
                }
                _ => {}
            }
        }
    }
}
