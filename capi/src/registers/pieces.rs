//! Single decoders, for an embedder that fills an `HvPipelineState` from a digest of its own.

use heaviside_registers::{Convention, SamplerDescriptor, TextureHeader, decode};

use crate::boundary::{give, read, write};
use crate::enums::Mirrored;
use crate::error::{Error, guard};
use crate::guest::TextureInfo;
use crate::state::PipelineState;

/// Changes some fields of the caller's state.
unsafe fn edit(
    state: *mut PipelineState,
    change: impl FnOnce(&mut PipelineState) -> Result<(), Error>,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe {
        let mut copy = read(state)?;
        change(&mut copy)?;
        write(state, copy)
    })
}

/// Sets the literal bank, the storage descriptors and the draw parameters, as an `HvConvention` has
/// them. One that is to be detected is told from the state's `texture_handle_bank`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_state_set_convention(
    state: *mut PipelineState,
    convention: u32,
    is_indirect: bool,
) -> Option<Box<Error>> {
    let change = |state: &mut PipelineState| {
        let mut set = heaviside::PipelineState::default();
        let detected = Convention::of_handle_bank(state.texture_handle_bank);
        if let Some(convention) = Option::<&Convention>::from_c(convention)?.or(detected) {
            convention.apply(is_indirect, &mut set);
        }
        state.has_literal_bank = set.literal_bank.is_some();
        state.literal_bank = set.literal_bank.unwrap_or(0);
        state.has_draw_parameters = set.draw_parameters.is_some();
        if let Some(places) = set.draw_parameters {
            state.base_vertex = places.base_vertex.into();
            state.base_instance = places.base_instance.into();
            state.draw_index = places.draw_index.into();
        }
        for (stage, table) in state.stages.iter_mut().zip(set.storage_descriptors) {
            stage.storage_descriptors = table.map(|it| it.first.into()).unwrap_or_default();
            stage.storage_descriptor_count = table.map_or(0, |it| it.count);
        }
        Ok(())
    };
    // SAFETY: the pointer follows the header's rules.
    unsafe { edit(state, change) }
}

/// Sets the tessellator's mode, and the `input_topology` that it emits, from the register
/// `SET_TESSELLATION_PARAMETERS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_state_set_tessellation(
    state: *mut PipelineState,
    parameters: u32,
) -> Option<Box<Error>> {
    let change = |state: &mut PipelineState| {
        let mode = decode::tessellation(parameters)?;
        state.tessellation_primitive = crate::TessellationPrimitive::from(mode.primitive) as u32;
        state.tessellation_spacing = crate::TessellationSpacing::from(mode.spacing) as u32;
        (state.tessellation_clockwise, state.tessellation_point_mode) =
            (mode.clockwise, mode.point_mode);
        state.input_topology =
            crate::InputTopology::from(decode::tessellated_topology(mode)) as u32;
        Ok(())
    };
    // SAFETY: the pointer follows the header's rules.
    unsafe { edit(state, change) }
}

/// Sets whether a colour target is bound, its type and its order, from `SET_COLOR_TARGET_FORMAT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_state_set_target(
    state: *mut PipelineState,
    target: usize,
    format: u8,
) -> Option<Box<Error>> {
    let change = |state: &mut PipelineState| {
        let slot = state.target_types.get_mut(target);
        let slot = slot.ok_or_else(|| Error::argument(format!("no target {target}")))?;
        let component_type = decode::target_type(format);
        *slot = component_type.map_or(0, |it| crate::ComponentType::from(it) as u32);
        let put =
            |set: &mut u8, is_in: bool| *set = *set & !(1 << target) | u8::from(is_in) << target;
        put(&mut state.bound_targets, component_type.is_some());
        put(&mut state.bgra_targets, decode::is_bgra_target(format));
        Ok(())
    };
    // SAFETY: the pointer follows the header's rules.
    unsafe { edit(state, change) }
}

/// Describes the texture of a header and a sampler, each of eight words. The sampler may be null.
/// Gives false if the header describes no texture. The callback `texture` may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_decode_texture(
    header: *const u32,
    sampler: *const u32,
    texture: *mut TextureInfo,
) -> bool {
    // SAFETY: the pointers follow the header's rules, and each descriptor has eight words.
    unsafe {
        let [header, sampler] = [header, sampler].map(|it| it.cast::<[u32; 8]>().as_ref().copied());
        let sampler = sampler.map(SamplerDescriptor);
        let info = header.and_then(|header| TextureHeader(header).info(sampler.as_ref()));
        info.is_some_and(|info| give(texture, info.into()).is_ok())
    }
}
