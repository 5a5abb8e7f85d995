//! The set and the number of each binding.

use heaviside_ir::{
    Api, BindingKind, BindingScheme, Bound, BufferId, Feature, LimitError, Profile, Program,
    Resource, Slot, Source, Space,
};
use heaviside_profile::{BindingRanges, BlockBuffer};

use crate::Bindings;
use crate::bind::{BANKS, bank};

/// As [`Bindings::assign`], for a profile with a layout. Vulkan leaves the counters of textures and
/// images idle, so they carry from stage to stage what a layout counts through the pipeline: its
/// arrays if it has ranges, and otherwise its bits of scales.
pub(super) fn assign(
    program: &mut Program,
    profile: &Profile,
    bindings: &mut Bindings,
) -> Result<(), LimitError> {
    let is_opengl = profile.api == Api::OpenGl;
    let mut counted = profile.with_bindings(if is_opengl {
        BindingScheme::Split
    } else {
        BindingScheme::Unified
    });
    let block = profile.renderer_block();
    let support = block.and(support_buffer(program));
    let place = block.and_then(|block| block.buffer);
    if let Some(id) = support {
        // The allocator then neither moves the renderer's block nor gives it a number.
        program[id].space = Space::PushConstants(0);
        counted = counted.without(Feature::PushConstants);
    }
    if let Some(ranges) = profile.binding_ranges() {
        Bindings::default().assign(program, &counted)?;
        number_in_ranges(program, ranges, bindings)?;
    } else {
        let counter = if is_opengl { &mut bindings.uniform_buffers } else { &mut bindings.unified };
        if let Some(place) = place.filter(|it| is_opengl || u32::from(it.set) == counter.set) {
            counter.binding = counter.binding.max(u32::from(place.binding) + 1);
        }
        bindings.assign(program, &counted)?;
        if !is_opengl {
            let count = |kind| program.bound.iter().filter(|it| it.kind() == kind).count() as u32;
            let Bindings { textures, images, .. } = bindings;
            textures.binding = textures.binding.saturating_add(count(BindingKind::Texture));
            images.binding = images.binding.saturating_add(count(BindingKind::Image));
        }
    }
    support.zip(place).map_or(Ok(()), |(id, place)| bind_block(program, profile, id, place))
}

/// The support buffer, if the code reads it.
pub(super) fn support_buffer(program: &Program) -> Option<BufferId> {
    program.used_buffers().find(|(_, buffer)| buffer.source == Source::Support).map(|(id, _)| id)
}

fn bind_block(
    program: &mut Program,
    profile: &Profile,
    id: BufferId,
    BlockBuffer { set, binding }: BlockBuffer,
) -> Result<(), LimitError> {
    let set = if profile.api == Api::OpenGl { 0 } else { set.into() };
    (program[id].space, program[id].slot) = (Space::Uniform, Slot { set, binding: binding.into() });
    let bound = Bound::new(BindingKind::UniformBuffer, Source::Support, id.0);
    let banks = program.bound.partition_point(|&other| other < bound);
    program.bound.insert(banks, bound);
    LimitError::check(banks as u64 + 1, profile.limits.uniform_buffers, "uniform buffers")
}

fn number_in_ranges(
    program: &mut Program,
    ranges: &BindingRanges,
    bindings: &mut Bindings,
) -> Result<(), LimitError> {
    use BindingKind::*;
    let position = ranges.positions.get(program.stage as usize).copied().unwrap_or(0);
    let keeps_banks = u32::from(ranges.uniform_buffer.count) >= BANKS;
    let banks = program.bound.iter().filter_map(|&bound| bank(bound).filter(|_| keeps_banks));
    let banks = banks.fold(0_u32, |mask, bank| mask | 1 << bank);
    let mut taken = [0_u32; BindingKind::ALL.len()];
    for at in 0..program.bound.len() {
        let bound = program.bound[at];
        let (slot, is_array) = match bound.resource() {
            Resource::Buffer(id) => (&mut program[id].slot, false),
            Resource::Texture(id) => {
                let texture = &mut program[id];
                (&mut texture.slot, texture.count > 1)
            }
        };
        let own = &mut taken[bound.kind() as usize];
        let (range, position, next, what) = match (bound.kind(), is_array) {
            (UniformBuffer, _) => {
                (ranges.uniform_buffer, position, own, "uniform buffers for the layout")
            }
            (StorageBuffer, _) => {
                (ranges.storage_buffer, position, own, "storage buffers for the layout")
            }
            (Texture, false) => (ranges.texture, position, own, "textures for the layout"),
            (TextureBuffer, false) => {
                (ranges.texture_buffer, position, own, "texture buffers for the layout")
            }
            (Image, false) => (ranges.image, position, own, "images for the layout"),
            (ImageBuffer, false) => {
                (ranges.image_buffer, position, own, "image buffers for the layout")
            }
            (Image | ImageBuffer, true) => {
                (ranges.image_array, 0, &mut bindings.images.binding, "image arrays for the layout")
            }
            _ => (
                ranges.texture_array,
                0,
                &mut bindings.textures.binding,
                "texture arrays for the layout",
            ),
        };
        let index = bank(bound).filter(|_| keeps_banks).unwrap_or_else(|| {
            if bound.kind() == UniformBuffer {
                *next += banks.unbounded_shr(*next).trailing_ones();
            }
            std::mem::replace(next, next.saturating_add(1))
        });
        LimitError::check(u64::from(index) + 1, range.count.into(), what)?;
        *slot = Slot { set: range.set.into(), binding: range.start(position) + index };
    }
    Ok(())
}
