//! Builds a pipeline from each folder's `vertex.spv` and `fragment.spv`, and prints the folder, the
//! modules' bytes and the machine instructions that the first Vulkan device makes of them.
//!
//! The layout comes from the modules, not from resource tables, so that any compiler's will do.
#![allow(unsafe_code, reason = "Vulkan's functions are foreign")]
#![allow(clippy::print_stdout, reason = "the figures are the result")]

use std::collections::{BTreeMap, HashMap};
use std::{env, error::Error, fs::File, path::Path};

use ash::{khr::pipeline_executable_properties as executables, vk};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Decoration, Op, StorageClass};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STAGES: [(&str, vk::ShaderStageFlags); 2] = [
    ("vertex.spv", vk::ShaderStageFlags::VERTEX),
    ("fragment.spv", vk::ShaderStageFlags::FRAGMENT),
];

/// What the modules need of a pipeline, by binding in set 0 and by location.
#[derive(Default)]
struct Interface {
    descriptors: BTreeMap<u32, vk::DescriptorType>,
    attributes: BTreeMap<u32, vk::Format>,
    targets: BTreeMap<u32, vk::Format>,
}

impl Interface {
    fn add(&mut self, words: &[u32], stage: vk::ShaderStageFlags) -> Result<()> {
        let module = rspirv::dr::load_words(words).map_err(|error| error.to_string())?;
        let globals: HashMap<_, _> =
            module.types_global_values.iter().map(|inst| (inst.result_id, inst)).collect();
        let is_buffer_block = |ty: &Instruction| {
            let mark = [IdRef(ty.result_id.unwrap_or(0)), Decoration::BufferBlock.into()];
            module.annotations.iter().any(|annotation| annotation.operands == mark)
        };
        for annotation in &module.annotations {
            let [IdRef(id), Operand::Decoration(kind), LiteralBit32(number)] =
                annotation.operands[..]
            else {
                continue;
            };
            if !matches!(kind, Decoration::Binding | Decoration::Location) {
                continue;
            }
            let variable = globals[&Some(id)];
            // The pointer's type, its pointee, and so on down to a scalar.
            let inner = |ty: &&Instruction| {
                globals.get(&Some(ty.operands.iter().find_map(Operand::id_ref_any)?)).copied()
            };
            let types: Vec<_> =
                std::iter::successors(Some(globals[&variable.result_type]), inner).collect();
            let format = match types[types.len() - 1].operands[..] {
                [_, LiteralBit32(0)] => vk::Format::R32G32B32A32_UINT,
                [_, LiteralBit32(1)] => vk::Format::R32G32B32A32_SINT,
                _ => vk::Format::R32G32B32A32_SFLOAT,
            };
            let is_vertex = stage == vk::ShaderStageFlags::VERTEX;
            let descriptor =
                match (variable.operands[0].unwrap_storage_class(), types[1].class.opcode) {
                    (StorageClass::Uniform, Op::TypeStruct) if is_buffer_block(types[1]) => {
                        vk::DescriptorType::STORAGE_BUFFER
                    }
                    (StorageClass::Uniform, Op::TypeStruct) => vk::DescriptorType::UNIFORM_BUFFER,
                    (StorageClass::StorageBuffer, Op::TypeStruct) => {
                        vk::DescriptorType::STORAGE_BUFFER
                    }
                    (_, Op::TypeSampledImage) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
                    _ if kind == Decoration::Binding => {
                        return Err(
                            format!("binding {number} is neither a buffer nor a texture").into()
                        );
                    }
                    (class, _) => {
                        match (class, is_vertex) {
                            (StorageClass::Input, true) => self.attributes.insert(number, format),
                            (StorageClass::Output, false) => self.targets.insert(number, format),
                            _ => None,
                        };
                        continue;
                    }
                };
            if self.descriptors.insert(number, descriptor).is_some_and(|known| known != descriptor)
            {
                return Err(format!("binding {number} has two kinds").into());
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    // SAFETY: the loader has no preconditions, and every structure outlives the call that reads it.
    // Nothing is destroyed before the process ends.
    let (_loader, instance, device) = unsafe {
        let loader = ash::Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let create = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = loader.create_instance(&create, None)?;
        let physical = *instance.enumerate_physical_devices()?.first().ok_or("no Vulkan device")?;
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut capture = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
        let mut features =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v13).push_next(&mut capture);
        instance.get_physical_device_features2(physical, &mut features);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [executables::NAME.as_ptr()];
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        let device = instance.create_device(physical, &create, None)?;
        (loader, instance, device)
    };
    let statistics = executables::Device::new(&instance, &device);
    for folder in env::args().skip(1) {
        let (pipeline, bytes) =
            build(&device, folder.as_ref()).map_err(|error| format!("{folder}: {error}"))?;
        println!("{folder},{bytes},{}", instructions(&statistics, pipeline)?);
    }
    Ok(())
}

/// The pipeline of a folder, and the size of its modules.
fn build(device: &ash::Device, folder: &Path) -> Result<(vk::Pipeline, usize)> {
    let (mut interface, mut stages, mut bytes) = (Interface::default(), Vec::new(), 0);
    for (name, stage) in STAGES {
        let words = ash::util::read_spv(&mut File::open(folder.join(name))?)?;
        interface.add(&words, stage)?;
        bytes += size_of_val(&words[..]);
        let create = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the caller gives the output of a compiler, which is valid SPIR-V.
        let module = unsafe { device.create_shader_module(&create, None) }?;
        stages.push(
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"),
        );
    }
    let stage_flags = vk::ShaderStageFlags::ALL;
    let bindings: Vec<_> = (interface.descriptors.iter())
        .map(|(&binding, &descriptor_type)| vk::DescriptorSetLayoutBinding {
            binding,
            descriptor_type,
            descriptor_count: 1,
            stage_flags,
            ..Default::default()
        })
        .collect();
    // SAFETY: the bindings and the range outlive the calls.
    let layout = unsafe {
        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sets = [device.create_descriptor_set_layout(&set, None)?];
        let pushed = [vk::PushConstantRange { stage_flags, offset: 0, size: 128 }];
        let create = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&pushed);
        device.create_pipeline_layout(&create, None)?
    };

    let buffers = [vk::VertexInputBindingDescription::default().stride(512)];
    let attributes: Vec<_> = (interface.attributes.iter())
        .map(|(&location, &format)| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format,
            offset: 16 * location,
        })
        .collect();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let target_count = interface.targets.last_key_value().map_or(0, |(last, _)| last + 1);
    let formats: Vec<_> = (0..target_count)
        .map(|at| interface.targets.get(&at).copied().unwrap_or_default())
        .collect();
    let written = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let written = vec![written; formats.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
    let mut rendering =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
    let create = vk::GraphicsPipelineCreateInfo::default()
        .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .dynamic_state(&dynamic)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: the modules and the layout are this device's, and the states outlive the call.
    let created = unsafe { device.create_graphics_pipelines(Default::default(), &[create], None) };
    Ok((created.map_err(|(_, error)| error)?[0], bytes))
}

/// The machine instructions of all the pipeline's stages.
fn instructions(api: &executables::Device, pipeline: vk::Pipeline) -> Result<u64> {
    let mut total = 0;
    // SAFETY: the pipeline is this device's and captures statistics, and Mesa gives this one as a `u64`.
    unsafe {
        let stages = api.get_pipeline_executable_properties(
            &vk::PipelineInfoKHR::default().pipeline(pipeline),
        )?;
        for index in 0..stages.len() as u32 {
            let stage =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            let all = api.get_pipeline_executable_statistics(&stage)?;
            let found = all.iter().find(|it| it.name_as_c_str() == Ok(c"Instructions"));
            total += found.ok_or("the driver does not count instructions")?.value.u64;
        }
    }
    Ok(total)
}
