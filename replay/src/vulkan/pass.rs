//! The commands of a dispatch or a draw.

use ash::{ext::transform_feedback, vk};

use super::resources::{LAYOUT, Resources, attachment_usage, level_copies};
use super::{Result, Scope, descriptors, pipeline};
use crate::DriverError;
use crate::job::{Draw, Pass, View, Work};

pub(super) fn record(resources: &mut Resources, pass: &Pass) -> Result<()> {
    let scope = resources.scope;
    let Scope { device, commands, .. } = *scope;
    match &pass.work {
        &Work::Dispatch([x, y, z]) => {
            let point = vk::PipelineBindPoint::COMPUTE;
            let layout = descriptors::bind(resources, &pass.modules, point)?;
            let pipeline = pipeline::compute(scope, &pass.modules[0], layout)?;
            // SAFETY: everything in the pipeline's layout is bound.
            unsafe {
                device.cmd_bind_pipeline(commands, point, pipeline);
                device.cmd_dispatch(commands, x, y, z);
            }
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

fn attachment(
    resources: &mut Resources,
    index: usize,
) -> Result<vk::RenderingAttachmentInfo<'static>> {
    let image = &resources.job.images[index];
    let view = View { image: index, dimension: image.dimension, format: image.format };
    Ok(vk::RenderingAttachmentInfo::default()
        .image_view(resources.view(view, attachment_usage(image))?)
        .image_layout(LAYOUT)
        .load_op(vk::AttachmentLoadOp::LOAD)
        .store_op(vk::AttachmentStoreOp::STORE))
}

fn render(resources: &mut Resources, draw: &Draw) -> Result<()> {
    let Scope { vulkan, device, commands, .. } = *resources.scope;
    let colors = draw.colors.iter().map(|color| attachment(resources, color.image));
    let colors = colors.collect::<Result<Vec<_>>>()?;
    let depth = draw.depth.map(|image| attachment(resources, image)).transpose()?;
    let mut rendering = vk::RenderingInfo::default()
        .render_area(pipeline::area(draw))
        .layer_count(draw.size[2])
        .color_attachments(&colors);
    if let Some(depth) = &depth {
        rendering = rendering.depth_attachment(depth);
    }
    let feedback = match (draw.feedback.is_empty(), vulkan.info.profile.features.transform_feedback)
    {
        (true, _) => None,
        (false, true) => Some(transform_feedback::Device::new(&vulkan.instance.api, device)),
        (false, false) => return Err(DriverError::Unsupported("transform feedback".into())),
    };
    let feedback = feedback.as_ref().map(transform_feedback::Device::fp);
    let Draw { vertices, instances, .. } = draw;
    // SAFETY: the bound pipeline was made for these attachments and attributes, and a job's vertex
    // buffers hold every element that it draws. The feedback commands take null for no counters.
    unsafe {
        for (attribute, binding) in draw.attributes.iter().zip(0..) {
            let buffer = resources.buffers[attribute.buffer].handle;
            device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[0]);
        }
        device.cmd_begin_rendering(commands, &rendering);
        if let Some(feedback) = feedback {
            for (range, binding) in draw.feedback.iter().zip(0..) {
                let buffer = resources.buffers[range.buffer].handle;
                let (offset, size) = (range.offset as u64, range.size as u64);
                (feedback.cmd_bind_transform_feedback_buffers_ext)(
                    commands, binding, 1, &buffer, &offset, &size,
                );
            }
            (feedback.cmd_begin_transform_feedback_ext)(
                commands,
                0,
                0,
                std::ptr::null(),
                std::ptr::null(),
            );
        }
        device.cmd_draw(
            commands,
            vertices.len() as u32,
            instances.len() as u32,
            vertices.start,
            instances.start,
        );
        if let Some(feedback) = feedback {
            (feedback.cmd_end_transform_feedback_ext)(
                commands,
                0,
                0,
                std::ptr::null(),
                std::ptr::null(),
            );
        }
        device.cmd_end_rendering(commands);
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
