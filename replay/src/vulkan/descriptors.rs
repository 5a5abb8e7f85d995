//! The pipeline layout of a pass, and the descriptor sets and push constants that fill it.

use ash::vk;

use super::resources::{LAYOUT, Resources, view_usage};
use super::{Result, Scope, formats};
use crate::job::{Descriptor, Element, Module};

/// Creates the layout, and records the commands that bind everything in it.
pub(super) fn bind(
    resources: &mut Resources,
    modules: &[Module],
    point: vk::PipelineBindPoint,
) -> Result<vk::PipelineLayout> {
    let scope = resources.scope;
    let Scope { device, commands, .. } = *scope;
    let set_layouts = set_layouts(scope, modules)?;
    let pushed = || {
        modules.iter().filter_map(|module| {
            let (offset, words) = module.push_constants.as_ref()?;
            let bytes: &[u8] = bytemuck::cast_slice(words);
            let stage_flags = formats::stage(module.stage);
            Some((
                vk::PushConstantRange { stage_flags, offset: *offset, size: bytes.len() as u32 },
                bytes,
            ))
        })
    };
    let ranges: Vec<_> = pushed().map(|(range, _)| range).collect();
    let create = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&set_layouts)
        .push_constant_ranges(&ranges);
    // SAFETY: the set layouts are this scope's.
    let layout = unsafe {
        scope
            .own(device.create_pipeline_layout(&create, None), ash::Device::destroy_pipeline_layout)
    }?;
    for (range, bytes) in pushed() {
        // The stages that read a renderer's block share its range.
        let sharers = ranges.iter().filter(|other| other.offset == range.offset);
        let stages = sharers.fold(range.stage_flags, |all, other| all | other.stage_flags);
        // SAFETY: the layout has this range for these stages.
        unsafe { device.cmd_push_constants(commands, layout, stages, range.offset, bytes) };
    }
    if !set_layouts.is_empty() {
        let sets = allocate_sets(scope, modules, &set_layouts)?;
        for descriptor in descriptors(modules) {
            write(resources, sets[descriptor.slot.set as usize], descriptor)?;
        }
        // SAFETY: the sets were made from the layout's own set layouts, and are fully written.
        unsafe { device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]) };
    }
    Ok(layout)
}

fn descriptors(modules: &[Module]) -> impl Iterator<Item = &Descriptor> {
    modules.iter().flat_map(|module| &module.descriptors)
}

fn set_layouts(scope: &Scope, modules: &[Module]) -> Result<Vec<vk::DescriptorSetLayout>> {
    let count = descriptors(modules).map(|descriptor| descriptor.slot.set + 1).max().unwrap_or(0);
    let mut sets = vec![Vec::<vk::DescriptorSetLayoutBinding>::new(); count as usize];
    for module in modules {
        for Descriptor { kind, slot, elements } in &module.descriptors {
            let set = &mut sets[slot.set as usize];
            // The stages that read a renderer's block share its binding.
            if let Some(shared) = set.iter_mut().find(|known| known.binding == slot.binding) {
                shared.stage_flags |= formats::stage(module.stage);
                continue;
            }
            set.push(
                vk::DescriptorSetLayoutBinding::default()
                    .binding(slot.binding)
                    .descriptor_type(formats::descriptor_type(*kind))
                    .descriptor_count(elements.len() as u32)
                    .stage_flags(formats::stage(module.stage)),
            );
        }
    }
    let create = |bindings: &Vec<_>| {
        let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        // SAFETY: the bindings outlive the call.
        unsafe {
            let created = scope.device.create_descriptor_set_layout(&create, None);
            scope.own(created, ash::Device::destroy_descriptor_set_layout)
        }
    };
    sets.iter().map(create).collect()
}

fn allocate_sets(
    scope: &Scope,
    modules: &[Module],
    layouts: &[vk::DescriptorSetLayout],
) -> Result<Vec<vk::DescriptorSet>> {
    let size = |descriptor: &Descriptor| vk::DescriptorPoolSize {
        ty: formats::descriptor_type(descriptor.kind),
        descriptor_count: descriptor.elements.len() as u32,
    };
    let sizes: Vec<_> = descriptors(modules).map(size).collect();
    let create =
        vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
    // SAFETY: the pool is new, and has room for every descriptor of the layouts.
    unsafe {
        let pool = scope.device.create_descriptor_pool(&create, None);
        let pool = scope.own(pool, ash::Device::destroy_descriptor_pool)?;
        let allocate =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        Ok(scope.device.allocate_descriptor_sets(&allocate)?)
    }
}

fn write(resources: &mut Resources, set: vk::DescriptorSet, descriptor: &Descriptor) -> Result<()> {
    let (mut buffers, mut texels, mut images) = (Vec::new(), Vec::new(), Vec::new());
    let usage = view_usage(descriptor.kind);
    let image = vk::DescriptorImageInfo::default().image_layout(LAYOUT);
    for element in &descriptor.elements {
        match *element {
            Element::Buffer(range) => buffers.push(vk::DescriptorBufferInfo {
                buffer: resources.buffers[range.buffer].handle,
                offset: range.offset as u64,
                range: range.size as u64,
            }),
            Element::Texels(range, format) => texels.push(resources.texels(range, format)?),
            Element::Combined(view, sampler) => images.push(
                image.image_view(resources.view(view, usage)?).sampler(resources.sampler(sampler)?),
            ),
            Element::View(view) => images.push(image.image_view(resources.view(view, usage)?)),
            Element::Sampler(sampler) => images.push(image.sampler(resources.sampler(sampler)?)),
        }
    }
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(descriptor.slot.binding)
        .descriptor_type(formats::descriptor_type(descriptor.kind))
        .buffer_info(&buffers)
        .texel_buffer_view(&texels)
        .image_info(&images)
        .descriptor_count(descriptor.elements.len() as u32);
    // SAFETY: all elements are of the descriptor's kind, so the array that it selects is full.
    unsafe { resources.scope.device.update_descriptor_sets(&[write], &[]) };
    Ok(())
}
