//! The bindings, the state and the call of a dispatch or a draw.

use std::collections::BTreeMap;

use gl::types::{GLenum, GLint, GLsizei, GLuint};
use heaviside::{BindingKind, ComponentType, Encoding};
use heaviside_dumps::case::Topology;

use super::program::Linked;
use super::{Objects, Result, formats};
use crate::DriverError;
use crate::job::{Attribute, Draw, Element, Feedback, Pass, Range, Work};

/// Binds everything that a pass needs, and sets its state.
pub(super) fn prepare(objects: &mut Objects, pass: &Pass, linked: Linked) -> Result<()> {
    linked.make_current();
    for descriptor in pass.modules.iter().flat_map(|module| &module.descriptors) {
        for (&element, unit) in descriptor.elements.iter().zip(descriptor.slot.binding..) {
            bind(objects, descriptor.kind, unit, element)?;
        }
    }
    if let Work::Draw(draw) = &pass.work {
        bind_attributes(objects, &draw.attributes);
        bind_targets(objects, draw)?;
        set_state(draw);
    }
    Ok(())
}

/// Runs the pass that was prepared last.
pub(super) fn run(objects: &mut Objects, pass: &Pass) {
    match &pass.work {
        // SAFETY: the context is current.
        &Work::Dispatch([x, y, z]) => unsafe { gl::DispatchCompute(x, y, z) },
        // SAFETY: as above, and an earlier pass has written counts that every device takes.
        Work::DispatchIndirect(arguments) => unsafe {
            gl::BindBuffer(gl::DISPATCH_INDIRECT_BUFFER, objects.buffers[arguments.buffer]);
            gl::DispatchComputeIndirect(arguments.offset as isize);
        },
        Work::Draw(draw) => {
            match &draw.feedback {
                Some(feedback) => submit_recorded(objects, draw, feedback),
                None => submit(objects, draw),
            }
            resolve(objects, draw);
        }
    }
    // SAFETY: the context is current.
    unsafe { gl::MemoryBarrier(gl::ALL_BARRIER_BITS) };
}

fn bind_range(objects: &Objects, target: GLenum, unit: GLuint, range: Range) {
    let buffer = objects.buffers[range.buffer];
    // SAFETY: the context is current.
    unsafe {
        gl::BindBufferRange(target, unit, buffer, range.offset as isize, range.size as isize)
    };
}

fn bind(objects: &mut Objects, kind: BindingKind, unit: GLuint, element: Element) -> Result<()> {
    let (texture, format, sampler) = match (kind, element) {
        (_, Element::Buffer(range)) => {
            let is_uniform = kind == BindingKind::UniformBuffer;
            let target = if is_uniform { gl::UNIFORM_BUFFER } else { gl::SHADER_STORAGE_BUFFER };
            bind_range(objects, target, unit, range);
            return Ok(());
        }
        (_, Element::Texels(range, format)) => (objects.texels(range, format), format, 0),
        (_, Element::Combined(view, sampler)) => {
            (objects.view(view), view.format, objects.sampler(sampler))
        }
        (BindingKind::Image, Element::View(view)) => (objects.view(view), view.format, 0),
        _ => return Err(DriverError::Unsupported("separate samplers".into())),
    };
    // SAFETY: the context is current.
    unsafe {
        if matches!(kind, BindingKind::Image | BindingKind::ImageBuffer) {
            let format = formats::internal_format(format);
            gl::BindImageTexture(unit, texture, 0, gl::TRUE, 0, gl::READ_WRITE, format);
        } else {
            gl::BindTextureUnit(unit, texture);
            gl::BindSampler(unit, sampler);
        }
    }
    Ok(())
}

fn bind_attributes(objects: &mut Objects, attributes: &[Attribute]) {
    let array = objects.object(gl::CreateVertexArrays, gl::DeleteVertexArrays);
    // SAFETY: the context is current.
    unsafe { gl::BindVertexArray(array) };
    for (attribute, binding) in attributes.iter().zip(0..) {
        let &Attribute { location, buffer, stride, format, scaled, per_instance } = attribute;
        let (components, kind) = (format.components() as GLint, formats::data_type(format));
        let normalized = matches!(format.encoding(), Encoding::Unorm | Encoding::Snorm);
        // SAFETY: the context is current.
        unsafe {
            gl::EnableVertexAttribArray(location);
            if scaled || format.component_type() == ComponentType::Float {
                gl::VertexAttribFormat(location, components, kind, normalized.into(), 0);
            } else {
                gl::VertexAttribIFormat(location, components, kind, 0);
            }
            gl::VertexAttribBinding(location, binding);
            gl::BindVertexBuffer(binding, objects.buffers[buffer], 0, stride as GLsizei);
            gl::VertexBindingDivisor(binding, per_instance.into());
        }
    }
}

fn bind_targets(objects: &mut Objects, draw: &Draw) -> Result<()> {
    let framebuffer = objects.object(gl::CreateFramebuffers, gl::DeleteFramebuffers);
    let attachments: Vec<_> = (gl::COLOR_ATTACHMENT0..).take(draw.colors.len()).collect();
    let [width, height, layers] = draw.size;
    let without_targets = [
        (gl::FRAMEBUFFER_DEFAULT_WIDTH, width),
        (gl::FRAMEBUFFER_DEFAULT_HEIGHT, height),
        (gl::FRAMEBUFFER_DEFAULT_LAYERS, layers),
        (gl::FRAMEBUFFER_DEFAULT_SAMPLES, if draw.samples > 1 { draw.samples } else { 0 }),
    ];
    let attach = |attachment, image: usize| {
        let texture = objects.images[image];
        // SAFETY: the context is current.
        unsafe {
            match draw.layer.filter(|_| layers > 1) {
                Some(layer) => gl::FramebufferTextureLayer(
                    gl::FRAMEBUFFER,
                    attachment,
                    texture,
                    0,
                    layer as GLint,
                ),
                None => gl::FramebufferTexture(gl::FRAMEBUFFER, attachment, texture, 0),
            }
        }
    };
    // SAFETY: the context is current, and the count is the array's.
    let status = unsafe {
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        for (parameter, value) in without_targets {
            gl::FramebufferParameteri(gl::FRAMEBUFFER, parameter, value as GLint);
        }
        for ((color, &attachment), index) in draw.colors.iter().zip(&attachments).zip(0..) {
            attach(attachment, color.image);
            let [red, green, blue, alpha] = [0, 1, 2, 3].map(|bit| (color.mask >> bit & 1) as u8);
            gl::ColorMaski(index, red, green, blue, alpha);
        }
        if let Some(depth) = draw.depth {
            attach(gl::DEPTH_ATTACHMENT, depth);
        }
        gl::DrawBuffers(attachments.len() as GLsizei, attachments.as_ptr());
        gl::CheckFramebufferStatus(gl::FRAMEBUFFER)
    };
    if status != gl::FRAMEBUFFER_COMPLETE {
        return Err(DriverError::Unsupported(format!("these targets (status {status:#06x})")));
    }
    Ok(())
}

/// Sets all state that any draw changes, since the context outlives the job.
fn set_state(draw: &Draw) {
    let clip_distances =
        (0..8).map(|bit| (gl::CLIP_DISTANCE0 + bit, draw.clip_distances >> bit & 1 != 0));
    let switches = [
        (gl::DITHER, false),
        (gl::PROGRAM_POINT_SIZE, true),
        (gl::SAMPLE_MASK, true),
        (gl::DEPTH_TEST, draw.depth.is_some()),
        (gl::BLEND, draw.blend.is_some()),
        (gl::PRIMITIVE_RESTART_FIXED_INDEX, draw.indices.is_some_and(|indices| indices.restarts)),
    ];
    let provoking = match draw.last_vertex_provokes {
        true => gl::LAST_VERTEX_CONVENTION,
        false => gl::FIRST_VERTEX_CONVENTION,
    };
    let depths = if draw.depth_from_minus_one { gl::NEGATIVE_ONE_TO_ONE } else { gl::ZERO_TO_ONE };
    let [source, destination] = draw.blend.map_or([gl::ONE, gl::ZERO], |blend| {
        [blend.source, blend.destination].map(formats::blend_factor)
    });
    // SAFETY: the context is current, and the count is the array's.
    unsafe {
        for (switch, on) in clip_distances.chain(switches) {
            if on { gl::Enable(switch) } else { gl::Disable(switch) }
        }
        gl::ClipControl(gl::LOWER_LEFT, depths);
        gl::ViewportArrayv(0, draw.viewports.len() as GLsizei, draw.viewports.as_ptr().cast());
        gl::ProvokingVertex(provoking);
        gl::PointParameteri(gl::POINT_SPRITE_COORD_ORIGIN, gl::LOWER_LEFT as GLint);
        gl::SampleMaski(0, draw.sample_mask);
        gl::BlendFunc(source, destination);
        if draw.topology == Topology::Patches {
            gl::PatchParameteri(gl::PATCH_VERTICES, draw.patch_size as GLint);
            let (outer, inner) = draw.tessellation_levels.split_at(4);
            gl::PatchParameterfv(gl::PATCH_DEFAULT_OUTER_LEVEL, outer.as_ptr());
            gl::PatchParameterfv(gl::PATCH_DEFAULT_INNER_LEVEL, inner.as_ptr());
        }
    }
}

fn submit(objects: &Objects, draw: &Draw) {
    let Draw { vertices, instances, .. } = draw;
    let [count, instance_count] = [vertices, instances].map(|range| range.len() as GLsizei);
    let mode = formats::topology(draw.topology);
    // OpenGL takes an offset into a bound buffer as a pointer.
    let offset = std::ptr::without_provenance;
    // SAFETY: the context is current, and a job's buffers hold every index and element that it draws.
    unsafe {
        if let Some(indices) = draw.indices {
            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, objects.buffers[indices.buffer]);
        }
        if let Some(arguments) = draw.indirect {
            gl::BindBuffer(gl::DRAW_INDIRECT_BUFFER, objects.buffers[arguments.buffer]);
        }
        match (draw.indices, draw.indirect) {
            (None, None) => {
                let first = vertices.start as GLint;
                gl::DrawArraysInstancedBaseInstance(
                    mode,
                    first,
                    count,
                    instance_count,
                    instances.start,
                );
            }
            (Some(indices), None) => gl::DrawElementsInstancedBaseVertexBaseInstance(
                mode,
                count,
                gl::UNSIGNED_INT,
                offset(4 * vertices.start as usize),
                instance_count,
                indices.base_vertex,
                instances.start,
            ),
            (None, Some(arguments)) => gl::DrawArraysIndirect(mode, offset(arguments.offset)),
            (Some(_), Some(arguments)) => {
                gl::DrawElementsIndirect(mode, gl::UNSIGNED_INT, offset(arguments.offset));
            }
        }
    }
}

/// OpenGL has no counters that a program can see. So each buffer is bound from where its counter
/// stands, and the counter is moved by what a query says.
fn submit_recorded(objects: &mut Objects, draw: &Draw, feedback: &Feedback) {
    const WRITTEN: GLenum = gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN;
    let mut queries = BTreeMap::new();
    for (buffer, unit) in feedback.buffers.iter().zip(0..) {
        let (Range { offset, size, .. }, recorded) = (buffer.range, buffer.recorded as usize);
        let rest = Range { offset: offset + recorded, size: size - recorded, ..buffer.range };
        bind_range(objects, gl::TRANSFORM_FEEDBACK_BUFFER, unit, rest);
        queries
            .entry(buffer.stream)
            .or_insert_with(|| objects.object(gl::GenQueries, gl::DeleteQueries));
    }
    // SAFETY: the context is current, and each transfer is of one word.
    unsafe {
        queries.iter().for_each(|(&stream, &query)| gl::BeginQueryIndexed(WRITTEN, stream, query));
        gl::BeginTransformFeedback(formats::feedback_mode(draw.rasterized));
        submit(objects, draw);
        gl::EndTransformFeedback();
        queries.keys().for_each(|&stream| gl::EndQueryIndexed(WRITTEN, stream));
        for (buffer, offset) in feedback.buffers.iter().zip((feedback.counters.offset..).step_by(4))
        {
            let mut primitives = 0;
            gl::GetQueryObjectuiv(queries[&buffer.stream], gl::QUERY_RESULT, &mut primitives);
            let recorded = buffer.recorded + primitives * buffer.primitive_bytes;
            gl::ClearNamedBufferSubData(
                objects.buffers[feedback.counters.buffer],
                gl::R32UI,
                offset as isize,
                4,
                gl::RED_INTEGER,
                gl::UNSIGNED_INT,
                (&raw const recorded).cast(),
            );
        }
    }
}

fn resolve(objects: &mut Objects, draw: &Draw) {
    let [width, height, layers] = draw.size.map(|length| length as GLint);
    for color in &draw.colors {
        let Some(resolved) = color.resolve else { continue };
        let [source, target] =
            [(); 2].map(|()| objects.object(gl::CreateFramebuffers, gl::DeleteFramebuffers));
        for layer in 0..layers {
            // SAFETY: the context is current.
            unsafe {
                for (framebuffer, image) in [(source, color.image), (target, resolved)] {
                    let (attachment, texture) = (gl::COLOR_ATTACHMENT0, objects.images[image]);
                    if layers == 1 {
                        gl::NamedFramebufferTexture(framebuffer, attachment, texture, 0);
                    } else {
                        gl::NamedFramebufferTextureLayer(
                            framebuffer,
                            attachment,
                            texture,
                            0,
                            layer,
                        );
                    }
                }
                let (mask, filter) = (gl::COLOR_BUFFER_BIT, gl::NEAREST);
                gl::BlitNamedFramebuffer(
                    source, target, 0, 0, width, height, 0, 0, width, height, mask, filter,
                );
            }
        }
    }
}
