//! A job's buffers, textures and samplers, and the deletion of every object that it needed.

use std::collections::HashMap;

use gl::types::{GLint, GLsizei, GLuint};
use heaviside::{Dimension, Format};
use heaviside_dumps::case::{Filter, MipFilter, Sampler, Wrap};

use super::{Context, Result, formats};
use crate::job::{Buffer, Image, Level, Range, Readback, View};
use crate::{DriverError, Job};

/// The shape of OpenGL's functions that create objects.
type Create = unsafe fn(GLsizei, *mut GLuint);
/// The shape of those that delete them.
type Delete = unsafe fn(GLsizei, *const GLuint);

pub(super) struct Objects<'a> {
    pub context: &'a Context,
    pub job: &'a Job,
    pub buffers: Vec<GLuint>,
    pub images: Vec<GLuint>,
    views: HashMap<View, GLuint>,
    samplers: HashMap<Sampler, GLuint>,
    cleanups: Vec<Box<dyn FnOnce()>>,
}

impl<'a> Objects<'a> {
    pub fn create(context: &'a Context, job: &'a Job) -> Result<Self> {
        let (buffers, images, views, samplers, cleanups) = Default::default();
        let mut objects = Self { context, job, buffers, images, views, samplers, cleanups };
        // SAFETY: the context is current.
        unsafe {
            gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
            gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
        }
        job.buffers.iter().try_for_each(|buffer| objects.add_buffer(buffer))?;
        job.images.iter().for_each(|image| objects.add_image(image));
        context.check()?;
        Ok(objects)
    }

    /// Runs `cleanup` when the job ends.
    pub fn defer(&mut self, cleanup: impl FnOnce() + 'static) {
        self.cleanups.push(Box::new(cleanup));
    }

    /// A new object that lasts until the job ends.
    pub fn object(&mut self, create: Create, delete: Delete) -> GLuint {
        let mut name = 0;
        // SAFETY: the context is current, and there is room for one name.
        unsafe { create(1, &mut name) };
        // SAFETY: the context is still current when the job ends.
        self.defer(move || unsafe { delete(1, &name) });
        name
    }

    fn texture(&mut self, dimension: Dimension, samples: u32) -> GLuint {
        let mut name = 0;
        // SAFETY: as in `object`.
        unsafe { gl::CreateTextures(formats::target(dimension, samples), 1, &mut name) };
        // SAFETY: as in `object`.
        self.defer(move || unsafe { gl::DeleteTextures(1, &name) });
        name
    }

    fn add_buffer(&mut self, buffer: &Buffer) -> Result<()> {
        if !buffer.addresses.is_empty() {
            return Err(DriverError::Unsupported("device addresses".into()));
        }
        let mut data = vec![0; buffer.size];
        data[..buffer.data.len()].copy_from_slice(&buffer.data);
        let name = self.object(gl::CreateBuffers, gl::DeleteBuffers);
        // SAFETY: the size is the data's.
        unsafe { gl::NamedBufferStorage(name, data.len() as isize, data.as_ptr().cast(), 0) };
        self.buffers.push(name);
        Ok(())
    }

    fn add_image(&mut self, image: &Image) {
        let name = self.texture(image.dimension, image.samples);
        self.images.push(name);
        let internal = formats::internal_format(image.format);
        let (channels, kind) = (formats::channels(image.format), formats::data_type(image.format));
        let (levels, samples) = (image.levels as GLsizei, image.samples as GLsizei);
        // The layers of a one-dimensional array are its rows.
        let extent = |[width, height, depth]: [u32; 3]| {
            let rows = if image.dimension == Dimension::D1Array { depth } else { height };
            [width, rows, depth].map(|length| length as GLsizei)
        };
        let [width, height, depth] = extent(image.size);
        // SAFETY: each transfer reads exactly the bytes of its level, or one texel to clear with.
        unsafe {
            match image.dimension {
                Dimension::D2 if samples > 1 => {
                    gl::TextureStorage2DMultisample(
                        name,
                        samples,
                        internal,
                        width,
                        height,
                        gl::TRUE,
                    );
                }
                _ if samples > 1 => {
                    gl::TextureStorage3DMultisample(
                        name,
                        samples,
                        internal,
                        width,
                        height,
                        depth,
                        gl::TRUE,
                    );
                }
                Dimension::D1 => gl::TextureStorage1D(name, levels, internal, width),
                Dimension::D1Array | Dimension::D2 | Dimension::Cube => {
                    gl::TextureStorage2D(name, levels, internal, width, height);
                }
                _ => gl::TextureStorage3D(name, levels, internal, width, height, depth),
            }
            for Level { level, size, bytes } in image.levels() {
                let (level, [width, height, depth]) = (level as GLint, extent(size));
                let Some(data) = image.data.get(bytes).map(|data| data.as_ptr().cast()) else {
                    let texel = [if image.is_depth() { 1.0f32 } else { 0.0 }; 4];
                    gl::ClearTexImage(name, level, channels, kind, texel.as_ptr().cast());
                    continue;
                };
                match image.dimension {
                    Dimension::D1 => {
                        gl::TextureSubImage1D(name, level, 0, width, channels, kind, data)
                    }
                    Dimension::D1Array | Dimension::D2 => {
                        gl::TextureSubImage2D(
                            name, level, 0, 0, width, height, channels, kind, data,
                        );
                    }
                    _ => gl::TextureSubImage3D(
                        name, level, 0, 0, 0, width, height, depth, channels, kind, data,
                    ),
                }
            }
        }
        self.complete(name, image);
    }

    /// An integer texture is incomplete with the default filters, even as an image with no sampler.
    fn complete(&self, texture: GLuint, image: &Image) {
        if image.samples == 1 {
            // SAFETY: the context is current.
            unsafe {
                gl::TextureParameteri(
                    texture,
                    gl::TEXTURE_MIN_FILTER,
                    gl::NEAREST_MIPMAP_NEAREST as GLint,
                );
                gl::TextureParameteri(texture, gl::TEXTURE_MAG_FILTER, gl::NEAREST as GLint);
            }
        }
    }

    pub fn view(&mut self, view: View) -> GLuint {
        let (image, original) = (&self.job.images[view.image], self.images[view.image]);
        if (view.dimension, view.format) == (image.dimension, image.format) {
            return original;
        }
        if let Some(&known) = self.views.get(&view) {
            return known;
        }
        let name = self.object(gl::GenTextures, gl::DeleteTextures);
        let target = formats::target(view.dimension, image.samples);
        let (format, layers) =
            (formats::internal_format(view.format), image.view_layers(view.dimension));
        // SAFETY: the context is current.
        unsafe { gl::TextureView(name, target, original, format, 0, image.levels, 0, layers) };
        self.complete(name, image);
        self.views.insert(view, name);
        name
    }

    pub fn texels(&mut self, range: Range, format: Format) -> GLuint {
        let name = self.texture(Dimension::Buffer, 1);
        let (format, buffer) = (formats::internal_format(format), self.buffers[range.buffer]);
        // SAFETY: the context is current.
        unsafe {
            gl::TextureBufferRange(name, format, buffer, range.offset as isize, range.size as isize)
        };
        name
    }

    pub fn sampler(&mut self, sampler: Sampler) -> GLuint {
        if let Some(&known) = self.samplers.get(&sampler) {
            return known;
        }
        let [plain, nearest_level, between_levels] = match sampler.filter {
            Filter::Nearest => [gl::NEAREST, gl::NEAREST_MIPMAP_NEAREST, gl::NEAREST_MIPMAP_LINEAR],
            Filter::Linear => [gl::LINEAR, gl::LINEAR_MIPMAP_NEAREST, gl::LINEAR_MIPMAP_LINEAR],
        };
        let minify = match sampler.mip {
            MipFilter::None => plain,
            MipFilter::Nearest => nearest_level,
            MipFilter::Linear => between_levels,
        };
        let wrap = match sampler.wrap {
            Wrap::Repeat => gl::REPEAT,
            Wrap::Mirror => gl::MIRRORED_REPEAT,
            Wrap::Clamp => gl::CLAMP_TO_EDGE,
        };
        let compare = sampler.compare.map(formats::comparison);
        let parameters = [
            (gl::TEXTURE_MIN_FILTER, minify),
            (gl::TEXTURE_MAG_FILTER, plain),
            (gl::TEXTURE_WRAP_S, wrap),
            (gl::TEXTURE_WRAP_T, wrap),
            (gl::TEXTURE_WRAP_R, wrap),
            (gl::TEXTURE_COMPARE_MODE, compare.map_or(gl::NONE, |_| gl::COMPARE_REF_TO_TEXTURE)),
            (gl::TEXTURE_COMPARE_FUNC, compare.unwrap_or(gl::NEVER)),
        ];
        let name = self.object(gl::CreateSamplers, gl::DeleteSamplers);
        for (parameter, value) in parameters {
            // SAFETY: the context is current.
            unsafe { gl::SamplerParameteri(name, parameter, value as GLint) };
        }
        self.samplers.insert(sampler, name);
        name
    }

    pub fn read(&self, result: Readback) -> Vec<u8> {
        match result {
            Readback::Buffer(Range { buffer, offset, size }) => {
                let mut data = vec![0; size];
                let (name, target) = (self.buffers[buffer], data.as_mut_ptr().cast());
                // SAFETY: the size is the target's.
                unsafe { gl::GetNamedBufferSubData(name, offset as isize, size as isize, target) };
                data
            }
            Readback::Image(index) => {
                let image = &self.job.images[index];
                let mut data = vec![0; image.base_bytes()];
                let (channels, kind) =
                    (formats::channels(image.format), formats::data_type(image.format));
                let (size, target) = (data.len() as GLsizei, data.as_mut_ptr().cast());
                // SAFETY: the size is the target's.
                unsafe { gl::GetTextureImage(self.images[index], 0, channels, kind, size, target) };
                data
            }
        }
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.cleanups.drain(..).rev().for_each(|cleanup| cleanup());
    }
}
