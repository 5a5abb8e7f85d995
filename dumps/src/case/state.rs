//! The pipeline state that a case's description implies.

use heaviside::{AttributeType, ComponentType, FloatBits, PipelineState, ProgramKind, Stage};
use heaviside_registers::decode::tessellated_topology;

use super::{BlendFactor, Case, Draw};
use crate::driver::kernel_descriptors;
use crate::{Driver, Error, Result};

impl Case {
    pub(super) fn derive_state(&self) -> Result<PipelineState> {
        let description = &self.description;
        let compute = self.programs[ProgramKind::Compute as usize].as_ref();
        let mut state = match compute.and_then(|program| program.parameter_bytes) {
            Some(parameter_bytes) => {
                let mut state = Driver::Cuda.state();
                state.storage_descriptors = [Some(kernel_descriptors(parameter_bytes)); _];
                state.shared_window = Some(self.word(Stage::Compute, 0, 0));
                state.local_window = Some(self.word(Stage::Compute, 0, 4));
                state
            }
            None => Driver::Deko3d.state(),
        };
        state.texture_handle_bank = description.texture_handle_buffer;
        state.bank_sizes = self.banks.map(|banks| Some(banks.map(|blob| blob.1)));
        state.texture_pool_size = pool_size(description.textures.iter().map(|it| it.index));
        state.sampler_pool_size = pool_size(description.samplers.iter().map(|it| it.index));
        for stage in &description.stages {
            state.early_fragment_tests |= stage.early_fragment_tests;
            if stage.stage == ProgramKind::Compute {
                state.workgroup_size = stage.workgroup_size;
                state.shared_memory_size = stage.shared_memory_size;
                state.local_memory_size = stage.local_memory_size;
            }
        }
        if let Some(draw) = &description.draw {
            apply_draw(draw, &mut state)?;
        }
        state.resolution_scaling |= description.textures.iter().any(|it| it.scale != 1.0);
        let mut scales = description.textures.iter().map(|it| it.scale).filter(|&it| it != 1.0);
        let scale = scales.next().unwrap_or(1.0);
        state.draw_constants.texture_scale =
            scales.all(|it| it == scale).then_some(FloatBits(scale));
        description.state.apply(&mut state)?;
        Ok(state)
    }
}

fn pool_size(indices: impl Iterator<Item = u32>) -> u32 {
    indices.max().map_or(0, |last| last.saturating_add(1))
}

fn apply_draw(draw: &Draw, state: &mut PipelineState) -> Result<()> {
    if draw.color_targets.len() > state.target_types.len() || draw.clip_distances > 8 {
        return Err(Error::malformed("a draw has at most 8 colour targets and 8 clip distances"));
    }
    for (target, format) in state.target_types.iter_mut().zip(&draw.color_targets) {
        *target = Some(format.component_type());
    }
    state.clip_distances = Some(((1_u16 << draw.clip_distances) - 1) as u8);
    state.resolution_scaling = draw.scale != 1.0;
    state.dual_source_blending = (draw.blend)
        .is_some_and(|blend| blend.source.max(blend.destination) >= BlendFactor::SecondColor);

    state.attribute_types.fill(AttributeType::Disabled);
    for attribute in &draw.attributes {
        let slot = state.attribute_types.get_mut(usize::from(attribute.location));
        *slot.ok_or_else(|| Error::malformed("attribute locations run from 0 to 31"))? =
            match attribute.format.component_type() {
                ComponentType::Float => AttributeType::Float,
                ComponentType::Uint if attribute.scaled => AttributeType::UnsignedScaled,
                ComponentType::Sint if attribute.scaled => AttributeType::SignedScaled,
                ComponentType::Uint => AttributeType::Uint,
                ComponentType::Sint => AttributeType::Sint,
            };
    }

    let constants = &mut state.draw_constants;
    constants.alpha_reference = Some(FloatBits(draw.alpha_reference));
    constants.point_size = Some(FloatBits(draw.point_size));
    constants.render_area = Some(draw.render_area().map(FloatBits));
    constants.render_scale = Some(FloatBits(draw.scale));
    constants.tessellation_levels =
        Some(draw.tessellation_levels.unwrap_or([1.0; 6]).map(FloatBits));
    constants.base_instance = Some(draw.first_instance);
    constants.sample_count = Some(draw.samples);

    state.tessellation = draw.tessellation.unwrap_or_default();
    state.input_topology =
        draw.topology.primitive().unwrap_or_else(|| tessellated_topology(state.tessellation));
    Ok(())
}
