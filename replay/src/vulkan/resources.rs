//! A job's buffers, images, views and samplers.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::Range;

use ash::vk;
use heaviside::{BindingKind, Dimension, Format};
use heaviside_dumps::case::{Filter, MipFilter, Sampler, Wrap};

use super::{Result, Scope, formats};
use crate::job::{self, Element, Readback, View, Work};
use crate::{DriverError, Job};

/// Every image stays in this layout, which allows every use.
pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A buffer that the host can see, for as long as its scope lasts.
#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub handle: vk::Buffer,
    mapping: *mut u8,
    size: usize,
    scope: PhantomData<&'a ()>,
}

impl<'a> Buffer<'a> {
    fn new(scope: &'a Scope, size: usize, data: &[u8]) -> Result<Self> {
        type Usage = vk::BufferUsageFlags;
        let features = &scope.vulkan.info.profile.features;
        let mut usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::INDIRECT_BUFFER;
        let mut flags = vk::MemoryAllocateFlags::empty();
        if features.device_addresses {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
            flags |= vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        if features.transform_feedback {
            usage |=
                Usage::TRANSFORM_FEEDBACK_BUFFER_EXT | Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT;
        }
        let create = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = scope.device;
        // SAFETY: the buffer and its memory are new, and the mapping has at least `size` bytes.
        let buffer = unsafe {
            let handle =
                scope.own(device.create_buffer(&create, None), ash::Device::destroy_buffer)?;
            let memory =
                scope.allocate(device.get_buffer_memory_requirements(handle), visible, flags)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let mapping =
                device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapping.write_bytes(0, size);
            Self { handle, mapping, size, scope: PhantomData }
        };
        buffer.write(0, data);
        Ok(buffer)
    }

    fn write(&self, offset: usize, data: &[u8]) {
        // SAFETY: the mapping lasts as long as the scope, none of whose work is running.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.mapping, self.size) };
        bytes[offset..][..data.len()].copy_from_slice(data);
    }

    pub fn read(&self, range: Range<usize>) -> Vec<u8> {
        // SAFETY: the mapping lasts as long as the scope, which waits for the work that it submits.
        let bytes = unsafe { std::slice::from_raw_parts(self.mapping, self.size) };
        bytes[range].to_vec()
    }
}

pub(super) struct Resources<'a> {
    pub scope: &'a Scope<'a>,
    pub job: &'a Job,
    pub buffers: Vec<Buffer<'a>>,
    pub images: Vec<vk::Image>,
    views: HashMap<(View, vk::ImageUsageFlags), vk::ImageView>,
    samplers: HashMap<Sampler, vk::Sampler>,
}

impl<'a> Resources<'a> {
    /// Creates the buffers and images, and records the commands that fill the images.
    pub fn create(scope: &'a Scope<'a>, job: &'a Job) -> Result<Self> {
        let buffers = job.buffers.iter().map(|buffer| Buffer::new(scope, buffer.size, &[]));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let images = job.images.iter().zip(image_usages(job));
        let images = images.map(|(image, usage)| create_image(scope, image, usage));
        let images = images.collect::<Result<_>>()?;
        scope.barrier();
        Ok(Self { scope, job, buffers, images, views: HashMap::new(), samplers: HashMap::new() })
    }

    /// Gives the buffers the job's data, which a run may have changed.
    pub fn fill_buffers(&self) -> Result<()> {
        let Self { scope, job, buffers, .. } = self;
        for (buffer, described) in buffers.iter().zip(&job.buffers) {
            buffer.write(0, &described.data);
            for (offset, range) in &described.addresses {
                if !scope.vulkan.info.profile.features.device_addresses {
                    return Err(DriverError::Unsupported("device addresses".into()));
                }
                let target =
                    vk::BufferDeviceAddressInfo::default().buffer(buffers[range.buffer].handle);
                // SAFETY: with the feature, every buffer is created and bound for it.
                let address = unsafe { scope.device.get_buffer_device_address(&target) };
                buffer.write(*offset, &(address + range.offset as u64).to_le_bytes());
            }
        }
        Ok(())
    }

    pub fn view(&mut self, view: View, usage: vk::ImageUsageFlags) -> Result<vk::ImageView> {
        if let Some(&known) = self.views.get(&(view, usage)) {
            return Ok(known);
        }
        let layers = self.job.images[view.image].view_layers(view.dimension);
        let created = self.view_of_layers(view, usage, 0..layers)?;
        self.views.insert((view, usage), created);
        Ok(created)
    }

    pub fn view_of_layers(
        &self,
        view: View,
        usage: vk::ImageUsageFlags,
        layers: Range<u32>,
    ) -> Result<vk::ImageView> {
        let image = &self.job.images[view.image];
        let mut only = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let create = vk::ImageViewCreateInfo::default()
            .image(self.images[view.image])
            .view_type(formats::view_type(view.dimension))
            .format(if image.bgra { image_format(image) } else { formats::format(view.format) })
            .subresource_range(
                whole(image).base_array_layer(layers.start).layer_count(layers.len() as u32),
            )
            .push_next(&mut only);
        let Scope { device, .. } = self.scope;
        // SAFETY: a job has only views that suit their images.
        unsafe {
            self.scope.own(device.create_image_view(&create, None), ash::Device::destroy_image_view)
        }
    }

    pub fn texels(&self, range: job::Range, format: Format) -> Result<vk::BufferView> {
        let create = vk::BufferViewCreateInfo::default()
            .buffer(self.buffers[range.buffer].handle)
            .format(formats::format(format))
            .offset(range.offset as u64)
            .range(range.size as u64);
        let Scope { device, .. } = self.scope;
        // SAFETY: a job's ranges lie inside their buffers.
        unsafe {
            self.scope
                .own(device.create_buffer_view(&create, None), ash::Device::destroy_buffer_view)
        }
    }

    pub fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        if let Some(&known) = self.samplers.get(&sampler) {
            return Ok(known);
        }
        let filter = match sampler.filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let (mip, max_lod) = match sampler.mip {
            // The specification's recipe for a sampler without levels.
            MipFilter::None => (vk::SamplerMipmapMode::NEAREST, 0.25),
            MipFilter::Nearest => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
            MipFilter::Linear => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
        };
        let wrap = match sampler.wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        };
        let create = vk::SamplerCreateInfo::default()
            .min_filter(filter)
            .mag_filter(filter)
            .mipmap_mode(mip)
            .max_lod(max_lod)
            .address_mode_u(wrap)
            .address_mode_v(wrap)
            .address_mode_w(wrap)
            .compare_enable(sampler.compare.is_some())
            .compare_op(sampler.compare.map(formats::comparison).unwrap_or_default());
        let Scope { device, .. } = self.scope;
        // SAFETY: the description needs no optional feature.
        let created = unsafe {
            self.scope.own(device.create_sampler(&create, None), ash::Device::destroy_sampler)
        }?;
        self.samplers.insert(sampler, created);
        Ok(created)
    }

    /// Records the copies of images to buffers, and says where each result will be.
    pub fn record_readback(&self) -> Result<Vec<(Buffer<'a>, Range<usize>)>> {
        let Scope { device, commands, .. } = *self.scope;
        let place = |result: &Readback| match *result {
            Readback::Buffer(job::Range { buffer, offset, size }) => {
                Ok((self.buffers[buffer], offset..offset + size))
            }
            Readback::Image(index) => {
                let image = &self.job.images[index];
                let buffer = Buffer::new(self.scope, image.base_bytes(), &[])?;
                let base = &level_copies(image)[..1];
                // SAFETY: the buffer has room for the level.
                unsafe {
                    device.cmd_copy_image_to_buffer(
                        commands,
                        self.images[index],
                        LAYOUT,
                        buffer.handle,
                        base,
                    );
                }
                Ok((buffer, 0..buffer.size))
            }
        };
        let places = self.job.results.iter().map(place).collect();
        self.scope.barrier();
        places
    }
}

/// The usage that the views of a kind of binding have.
pub(super) fn view_usage(kind: BindingKind) -> vk::ImageUsageFlags {
    match kind {
        BindingKind::Image => vk::ImageUsageFlags::STORAGE,
        _ => vk::ImageUsageFlags::SAMPLED,
    }
}

pub(super) fn attachment_usage(image: &job::Image) -> vk::ImageUsageFlags {
    if image.is_depth() {
        vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT
    } else {
        vk::ImageUsageFlags::COLOR_ATTACHMENT
    }
}

fn image_usages(job: &Job) -> Vec<vk::ImageUsageFlags> {
    let transfers = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let mut usages = vec![transfers; job.images.len()];
    for pass in &job.passes {
        for descriptor in pass.modules.iter().flat_map(|module| &module.descriptors) {
            for element in &descriptor.elements {
                if let Element::View(view) | Element::Combined(view, _) = element {
                    usages[view.image] |= view_usage(descriptor.kind);
                }
            }
        }
        if let Work::Draw(draw) = &pass.work {
            let colors = draw.colors.iter().flat_map(|color| [Some(color.image), color.resolve]);
            for image in colors.chain([draw.depth]).flatten() {
                usages[image] |= attachment_usage(&job.images[image]);
            }
        }
    }
    usages
}

pub(super) fn image_format(image: &job::Image) -> vk::Format {
    if image.bgra { vk::Format::B8G8R8A8_UNORM } else { formats::format(image.format) }
}

fn aspect(image: &job::Image) -> vk::ImageAspectFlags {
    if image.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn whole(image: &job::Image) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect(image))
        .level_count(image.levels)
        .layer_count(image.layers())
}

pub(super) fn level_copies(image: &job::Image) -> Vec<vk::BufferImageCopy> {
    let copy = |job::Level { level, size: [width, height, depth], bytes }| {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(aspect(image))
            .mip_level(level)
            .layer_count(image.layers());
        vk::BufferImageCopy::default()
            .buffer_offset(bytes.start as u64)
            .image_subresource(layers)
            .image_extent(vk::Extent3D { width, height, depth: depth / image.layers() })
    };
    image.levels().map(copy).collect()
}

fn create_image(
    scope: &Scope,
    image: &job::Image,
    usage: vk::ImageUsageFlags,
) -> Result<vk::Image> {
    let Scope { vulkan, device, commands, .. } = *scope;
    let mut flags = vk::ImageCreateFlags::empty();
    if !image.is_depth() {
        flags |= vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
    }
    let kind = match image.dimension {
        Dimension::D1 | Dimension::D1Array | Dimension::Buffer => vk::ImageType::TYPE_1D,
        Dimension::D2 | Dimension::D2Array => vk::ImageType::TYPE_2D,
        Dimension::Cube | Dimension::CubeArray => {
            flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
            vk::ImageType::TYPE_2D
        }
        Dimension::D3 => vk::ImageType::TYPE_3D,
    };
    let copies = level_copies(image);
    let create = vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(kind)
        .format(image_format(image))
        .extent(copies[0].image_extent)
        .mip_levels(image.levels)
        .array_layers(image.layers())
        .samples(vk::SampleCountFlags::from_raw(image.samples))
        .usage(usage);
    // SAFETY: the device is one of this instance's.
    let limits = unsafe {
        let api = &vulkan.instance.api;
        api.get_physical_device_image_format_properties(
            vulkan.physical,
            create.format,
            kind,
            create.tiling,
            usage,
            flags,
        )
    };
    let fits = limits.is_ok_and(|limits| {
        let (has, wanted) = (limits.max_extent, create.extent);
        limits.sample_counts.contains(create.samples)
            && create.array_layers <= limits.max_array_layers
            && wanted.width <= has.width
            && wanted.height <= has.height
            && wanted.depth <= has.depth
    });
    if !fits {
        let job::Image { format, size, samples, .. } = image;
        let what =
            format!("{format:?} images of {size:?} texels and {samples} samples for {usage:?}");
        return Err(DriverError::Unsupported(what));
    }
    // SAFETY: the device supports the image, and a job's data has exactly the bytes of its levels.
    unsafe {
        let handle = scope.own(device.create_image(&create, None), ash::Device::destroy_image)?;
        let needs = device.get_image_memory_requirements(handle);
        let memory = scope.allocate(needs, Default::default(), Default::default())?;
        device.bind_image_memory(handle, memory, 0)?;
        let transition = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(LAYOUT)
            .image(handle)
            .subresource_range(whole(image));
        scope.pipeline_barrier(&[], &[transition]);
        if !image.data.is_empty() {
            let staging = Buffer::new(scope, image.data.len(), &image.data)?;
            device.cmd_copy_buffer_to_image(commands, staging.handle, handle, LAYOUT, &copies);
        } else if image.is_depth() {
            let far = vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };
            device.cmd_clear_depth_stencil_image(commands, handle, LAYOUT, &far, &[whole(image)]);
        } else {
            let zero = vk::ClearColorValue::default();
            device.cmd_clear_color_image(commands, handle, LAYOUT, &zero, &[whole(image)]);
        }
        Ok(handle)
    }
}
