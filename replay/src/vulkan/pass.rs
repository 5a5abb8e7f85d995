//! The commands of a dispatch or a draw.

use ash::{ext::transform_feedback, vk};

use super::resources::{LAYOUT, Resources, attachment_usage, level_copies};
use super::{Result, Scope, descriptors, pipeline};
use crate::DriverError;
use crate::job::{Draw, Feedback, FeedbackBuffer, Indices, Pass, Range, View, Work};

pub(super) fn record(resources: &mut Resources, pass: &Pass) -> Result<()> {
    let scope = resources.scope;
    let Scope { device, commands, .. } = *scope;
    match &pass.work {
        &Work::Dispatch([x, y, z]) => {
            bind_compute(resources, pass)?;
            // SAFETY: a compute pipeline is bound, with everything in its layout.
            unsafe { device.cmd_dispatch(commands, x, y, z) };
        }
        Work::DispatchIndirect(arguments) => {
            bind_compute(resources, pass)?;
            let (buffer, offset) = place(resources, arguments);
            // SAFETY: as above, and an earlier pass has written counts that every device takes.
            unsafe { device.cmd_dispatch_indirect(commands, buffer, offset) };
        }
        Work::Draw(draw) => {
            let point = vk::PipelineBindPoint::GRAPHICS;
            let layout = descriptors::bind(resources, &pass.modules, point)?;
            let pipeline = pipeline::graphics(resources, &pass.modules, draw, layout)?;
            // SAFETY: the pipeline is this scope's.
            unsafe { device.cmd_bind_pipeline(commands, point, pipeline) };
            render(resources, draw)?;
            scope.barrier();
            resolve(resources, draw);
        }
    }
    scope.barrier();
    Ok(())
}

fn bind_compute(resources: &mut Resources, pass: &Pass) -> Result<()> {
    let (scope, point) = (resources.scope, vk::PipelineBindPoint::COMPUTE);
    let layout = descriptors::bind(resources, &pass.modules, point)?;
    let pipeline = pipeline::compute(scope, &pass.modules[0], layout)?;
    // SAFETY: the pipeline is this scope's.
    unsafe { scope.device.cmd_bind_pipeline(scope.commands, point, pipeline) };
    Ok(())
}

fn place(resources: &Resources, range: &Range) -> (vk::Buffer, vk::DeviceSize) {
    (resources.buffers[range.buffer].handle, range.offset as u64)
}

/// The layers of the targets that are attached.
fn layers(draw: &Draw) -> std::ops::Range<u32> {
    draw.layer.map_or(0..draw.size[2], |layer| layer..layer + 1)
}

fn attachment(
    resources: &Resources,
    draw: &Draw,
    index: usize,
) -> Result<vk::RenderingAttachmentInfo<'static>> {
    let image = &resources.job.images[index];
    let view = View { image: index, dimension: image.dimension, format: image.format };
    Ok(vk::RenderingAttachmentInfo::default()
        .image_view(resources.view_of_layers(view, attachment_usage(image), layers(draw))?)
        .image_layout(LAYOUT)
        .load_op(vk::AttachmentLoadOp::LOAD)
        .store_op(vk::AttachmentStoreOp::STORE))
}

fn render(resources: &Resources, draw: &Draw) -> Result<()> {
    let Scope { device, commands, .. } = *resources.scope;
    let colors = draw.colors.iter().map(|color| attachment(resources, draw, color.image));
    let colors = colors.collect::<Result<Vec<_>>>()?;
    let depth = draw.depth.map(|image| attachment(resources, draw, image)).transpose()?;
    let mut rendering = vk::RenderingInfo::default()
        .render_area(pipeline::area(draw))
        .layer_count(layers(draw).len() as u32)
        .color_attachments(&colors);
    if let Some(depth) = &depth {
        rendering = rendering.depth_attachment(depth);
    }
    // SAFETY: the bound pipeline was made for these attachments and attributes.
    unsafe {
        for (attribute, binding) in draw.attributes.iter().zip(0..) {
            let buffer = resources.buffers[attribute.buffer].handle;
            device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[0]);
        }
        device.cmd_begin_rendering(commands, &rendering);
    }
    match &draw.feedback {
        Some(feedback) => submit_recorded(resources, draw, feedback)?,
        None => submit(resources, draw),
    }
    // SAFETY: rendering has begun.
    unsafe { device.cmd_end_rendering(commands) };
    Ok(())
}

fn submit(resources: &Resources, draw: &Draw) {
    let Scope { device, commands, .. } = *resources.scope;
    let Draw { vertices, instances, .. } = draw;
    let [count, instance_count] = [vertices, instances].map(|range| range.len() as u32);
    // SAFETY: a job's buffers hold every index and every element that it draws.
    unsafe {
        if let Some(indices) = draw.indices {
            let buffer = resources.buffers[indices.buffer].handle;
            device.cmd_bind_index_buffer(commands, buffer, 0, vk::IndexType::UINT32);
        }
        match (draw.indices, draw.indirect.map(|arguments| place(resources, &arguments))) {
            (None, None) => {
                device.cmd_draw(commands, count, instance_count, vertices.start, instances.start);
            }
            (Some(Indices { base_vertex, .. }), None) => {
                let [first, first_instance] = [vertices.start, instances.start];
                device.cmd_draw_indexed(
                    commands,
                    count,
                    instance_count,
                    first,
                    base_vertex,
                    first_instance,
                );
            }
            (None, Some((buffer, offset))) => {
                device.cmd_draw_indirect(commands, buffer, offset, 1, 0)
            }
            (Some(_), Some((buffer, offset))) => {
                device.cmd_draw_indexed_indirect(commands, buffer, offset, 1, 0);
            }
        }
    }
}

fn submit_recorded(resources: &Resources, draw: &Draw, feedback: &Feedback) -> Result<()> {
    let Scope { vulkan, device, commands, .. } = *resources.scope;
    if !vulkan.info.profile.features.transform_feedback {
        return Err(DriverError::Unsupported("transform feedback".into()));
    }
    let extension = transform_feedback::Device::new(&vulkan.instance.api, device);
    let (extension, count) = (extension.fp(), feedback.buffers.len() as u32);
    let (counter_buffer, first_counter) = place(resources, &feedback.counters);
    let counters = [counter_buffer; 4];
    let offsets = [0, 4, 8, 12].map(|offset| first_counter + offset);
    // SAFETY: a job has at most four feedback buffers, and a counter for each.
    unsafe {
        for (FeedbackBuffer { range, .. }, binding) in feedback.buffers.iter().zip(0..) {
            let ((buffer, offset), size) = (place(resources, range), range.size as u64);
            let bind = extension.cmd_bind_transform_feedback_buffers_ext;
            bind(commands, binding, 1, &buffer, &offset, &size);
        }
        let (counters, offsets) = (counters.as_ptr(), offsets.as_ptr());
        (extension.cmd_begin_transform_feedback_ext)(commands, 0, count, counters, offsets);
        submit(resources, draw);
        (extension.cmd_end_transform_feedback_ext)(commands, 0, count, counters, offsets);
    }
    Ok(())
}

fn resolve(resources: &Resources, draw: &Draw) {
    let Scope { device, commands, .. } = *resources.scope;
    for color in &draw.colors {
        let Some(resolved) = color.resolve else { continue };
        let base = level_copies(&resources.job.images[resolved])[0];
        let region = vk::ImageResolve::default()
            .src_subresource(base.image_subresource)
            .dst_subresource(base.image_subresource)
            .extent(base.image_extent);
        let [source, target] = [color.image, resolved].map(|image| resources.images[image]);
        // SAFETY: the two images differ only in their number of samples.
        unsafe { device.cmd_resolve_image(commands, source, LAYOUT, target, LAYOUT, &[region]) };
    }
}
