//! Compute and graphics pipelines.

use ash::vk;
use heaviside::OutputTopology;
use heaviside_dumps::case::Topology;

use super::resources::{Resources, image_format};
use super::{Result, Scope, formats};
use crate::job::{Draw, Module};

fn stage(scope: &Scope, module: &Module) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
    let words = ash::util::read_spv(&mut std::io::Cursor::new(&module.code))
        .map_err(|error| crate::DriverError::Refused(error.to_string()))?;
    let create = vk::ShaderModuleCreateInfo::default().code(&words);
    // SAFETY: Vulkan demands valid SPIR-V, which is what a replay puts to the test. The layers check
    // it when they are on, and a worker process contains the damage when they are not.
    let handle = unsafe {
        scope.own(
            scope.device.create_shader_module(&create, None),
            ash::Device::destroy_shader_module,
        )
    }?;
    scope.vulkan.instance.messages.check()?;
    Ok(vk::PipelineShaderStageCreateInfo::default()
        .stage(formats::stage(module.stage))
        .module(handle)
        .name(c"main"))
}

type Created = std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

fn own(scope: &Scope, created: Created) -> Result<vk::Pipeline> {
    let created = created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
    // SAFETY: both callers pass a pipeline that they have just created on this device.
    unsafe { scope.own(created, ash::Device::destroy_pipeline) }
}

pub(super) fn compute(
    scope: &Scope,
    module: &Module,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    let mut stage = stage(scope, module)?;
    if let Some(size) = module.subgroup_size {
        required.required_subgroup_size = size;
        stage = stage
            .flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS)
            .push_next(&mut required);
    }
    let create = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: the module and the layout are this scope's.
    own(scope, unsafe {
        scope.device.create_compute_pipelines(Default::default(), &[create], None)
    })
}

pub(super) fn graphics(
    resources: &Resources,
    modules: &[Module],
    draw: &Draw,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let scope = resources.scope;
    let capabilities = &scope.vulkan.capabilities;
    let stages = modules.iter().map(|module| stage(scope, module)).collect::<Result<Vec<_>>>()?;

    let (bindings, attributes) = vertex_input(draw);
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(formats::topology(draw.topology))
        .primitive_restart_enable(draw.indices.is_some_and(|indices| indices.restarts));
    let corner = if draw.upper_left_domain {
        vk::TessellationDomainOrigin::UPPER_LEFT
    } else {
        vk::TessellationDomainOrigin::LOWER_LEFT
    };
    let mut origin =
        vk::PipelineTessellationDomainOriginStateCreateInfo::default().domain_origin(corner);
    let tessellation = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(draw.patch_size)
        .push_next(&mut origin);

    let usable =
        if capabilities.core.multi_viewport == vk::TRUE { draw.viewports.len() } else { 1 };
    let viewports: Vec<_> = (draw.viewports[..usable].iter())
        .map(|&[x, y, width, height]| vk::Viewport {
            x,
            y,
            width,
            height,
            min_depth: 0.0,
            max_depth: 1.0,
        })
        .collect();
    let scissors = vec![area(draw); usable];
    let mut from_minus_one =
        vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
    let mut viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    if draw.depth_from_minus_one {
        viewport = viewport.push_next(&mut from_minus_one);
    }

    // The guest's lines are OpenGL's. Its counter-clockwise has y up, where Vulkan's has y down.
    let mut bresenham = vk::PipelineRasterizationLineStateCreateInfoEXT::default()
        .line_rasterization_mode(vk::LineRasterizationModeEXT::BRESENHAM);
    let mut rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .front_face(vk::FrontFace::CLOCKWISE)
        .line_width(1.0);
    let thin_lines = draw.rasterized == OutputTopology::LineStrip && draw.samples == 1;
    if thin_lines && capabilities.lines.bresenham_lines == vk::TRUE {
        rasterization = rasterization.push_next(&mut bresenham);
    }
    let mut last_provokes = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
        .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
    if draw.last_vertex_provokes {
        if capabilities.provoking.provoking_vertex_last == vk::FALSE {
            return Err(crate::DriverError::Unsupported("VK_EXT_provoking_vertex".into()));
        }
        rasterization = rasterization.push_next(&mut last_provokes);
    }
    let sample_mask = [draw.sample_mask];
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(draw.samples))
        .sample_mask(&sample_mask);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(draw.depth.is_some())
        .depth_write_enable(draw.depth.is_some())
        .depth_compare_op(vk::CompareOp::LESS);
    let blends = blends(draw);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);

    let format = |image: usize| image_format(&resources.job.images[image]);
    let colors: Vec<_> = draw.colors.iter().map(|color| format(color.image)).collect();
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&colors)
        .depth_attachment_format(draw.depth.map(format).unwrap_or_default());
    let mut create = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering);
    if draw.topology == Topology::Patches {
        create = create.tessellation_state(&tessellation);
    }
    // SAFETY: the modules and the layout are this scope's, and the states outlive the call.
    own(scope, unsafe {
        scope.device.create_graphics_pipelines(Default::default(), &[create], None)
    })
}

pub(super) fn area(draw: &Draw) -> vk::Rect2D {
    vk::Extent2D { width: draw.size[0], height: draw.size[1] }.into()
}

/// Each attribute has a binding of its own, numbered in order.
fn vertex_input(
    draw: &Draw,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let describe = |(attribute, binding): (&crate::job::Attribute, u32)| {
        let input_rate = if attribute.per_instance {
            vk::VertexInputRate::INSTANCE
        } else {
            vk::VertexInputRate::VERTEX
        };
        let (location, format) = (attribute.location, formats::attribute_format(attribute));
        (
            vk::VertexInputBindingDescription { binding, stride: attribute.stride, input_rate },
            vk::VertexInputAttributeDescription { location, binding, format, offset: 0 },
        )
    };
    draw.attributes.iter().zip(0..).map(describe).unzip()
}

fn blends(draw: &Draw) -> Vec<vk::PipelineColorBlendAttachmentState> {
    let mut state = vk::PipelineColorBlendAttachmentState::default();
    if let Some(blend) = draw.blend {
        let [source, destination] = [blend.source, blend.destination].map(formats::blend_factor);
        state = state
            .blend_enable(true)
            .src_color_blend_factor(source)
            .src_alpha_blend_factor(source)
            .dst_color_blend_factor(destination)
            .dst_alpha_blend_factor(destination);
    }
    let masks = draw.colors.iter().map(|color| vk::ColorComponentFlags::from_raw(color.mask));
    masks.map(|mask| state.color_write_mask(mask)).collect()
}
