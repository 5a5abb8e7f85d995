//! Textures, images and samplers.

use half::f16;
use heaviside::{Binding, BindingKind, Comparison, ComponentType, Dimension, Encoding, Format};
use heaviside_dumps::case::{self, Filter, MipFilter, Output, Sampler};

use super::{Planner, Result, require};
use crate::Layout;
use crate::job::{Element, Image, Range, Readback, View};

/// The longest side of an image that the guest allows.
const MAX_SIDE: u32 = 16384;
/// A number of samples that every device has.
const COMMON_SAMPLES: u32 = 4;

/// The host resource behind an entry of the texture pool.
#[derive(Clone, Copy)]
pub(super) enum Texture {
    Texels(Range, Format),
    Image(usize),
}

/// What a binding demands of a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Need {
    dimension: Dimension,
    component_type: ComponentType,
    format: Option<Format>,
    storage: bool,
    shadow: bool,
    multisample: bool,
}

impl Need {
    fn of(binding: &Binding) -> Self {
        Self {
            dimension: binding.dimension.unwrap_or(Dimension::D2),
            component_type: binding.return_type.unwrap_or(ComponentType::Float),
            format: binding.format,
            storage: matches!(binding.kind, BindingKind::Image | BindingKind::ImageBuffer),
            shadow: binding.flags.shadow,
            multisample: binding.flags.multisample,
        }
    }

    /// The format as which texels of this one are seen, if they can be.
    fn view_format(&self, own: Format) -> Option<Format> {
        let view = self.format.unwrap_or(own);
        let fits =
            if own == Format::D32Float { view == own && !self.storage } else { !self.shadow };
        (fits && view.bytes() == own.bytes() && view.component_type() == self.component_type)
            .then_some(view)
    }

    fn takes_shape_of(&self, image: &Image) -> bool {
        use Dimension::*;
        let shaped = match self.dimension {
            D1 | D1Array => matches!(image.dimension, D1 | D1Array),
            D2 | D2Array => matches!(image.dimension, D2 | D2Array | Cube | CubeArray),
            Cube | CubeArray => matches!(image.dimension, Cube | CubeArray),
            D3 | Buffer => image.dimension == self.dimension,
        };
        shaped && self.multisample == (image.samples > 1)
    }

    fn dummy_format(&self) -> Format {
        self.format.unwrap_or(match self.component_type {
            _ if self.shadow => Format::D32Float,
            ComponentType::Float => Format::Rgba8Unorm,
            ComponentType::Uint => Format::Rgba8Uint,
            ComponentType::Sint => Format::Rgba8Sint,
        })
    }
}

/// The first component of a texel that holds floats.
fn red(format: Format, texel: &[u8]) -> f32 {
    let width = format.bits()[0];
    let word = texel.iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let (largest, at_top) = (u32::MAX >> (32 - width), word << (32 - width));
    match format.encoding() {
        Encoding::Unorm => (word & largest) as f32 / largest as f32,
        Encoding::Snorm => {
            ((at_top.cast_signed() >> (32 - width)) as f32 / (largest / 2) as f32).max(-1.0)
        }
        _ if width == 32 => f32::from_bits(word),
        _ if width == 16 => f16::from_bits(word as u16).to_f32(),
        // The top bits of a half, without its sign.
        _ => f16::from_bits((at_top >> 17) as u16).to_f32(),
    }
}

fn is_possible(image: &Image) -> bool {
    use Dimension::*;
    let Image { dimension, size: [width, height, depth], levels, samples, .. } = *image;
    let shaped = match dimension {
        D1 | Buffer => height == 1 && depth == 1,
        D1Array => height == 1,
        D2 => depth == 1,
        D2Array | D3 => true,
        Cube => width == height && depth == 6,
        CubeArray => width == height && depth % 6 == 0,
    };
    let longest = width.max(height).max(if dimension == D3 { depth } else { 1 });
    let sampled =
        matches!((samples, dimension, levels), (1, ..) | (2 | 4 | 8 | 16, D2 | D2Array, 1));
    let sized = image.size.iter().all(|side| (1..=MAX_SIDE).contains(side));
    shaped && sampled && sized && (1..=longest.ilog2() + 1).contains(&levels)
}

impl Planner<'_> {
    pub fn add_image(&mut self, image: Image) -> Result<usize> {
        require(is_possible(&image), || {
            let Image { dimension, size, levels, samples, .. } = &image;
            format!(
                "no {dimension:?} image has size {size:?}, {levels} levels and {samples} samples"
            )
        })?;
        self.reserve(image.bytes() as u64)?;
        self.job.images.push(image);
        Ok(self.job.images.len() - 1)
    }

    pub fn add_textures(&mut self) -> Result<()> {
        for described in &self.case.description().textures {
            let case::Texture { index, dimension, format, size, levels, samples, .. } = *described;
            let data = self.case.blob(described.data);
            let require_bytes = |bytes: u64| {
                let complaint = || format!("texture {index} has {} bytes, not {bytes}", data.len());
                require(bytes != 0 && data.len() as u64 == bytes, complaint)
            };
            let (texture, source) = if dimension == Dimension::Buffer {
                require_bytes(u64::from(size[0]) * u64::from(format.bytes()))?;
                let range = self.add_buffer(data.len() as u64, data.to_vec())?;
                (Texture::Texels(range, format), Some(Readback::Buffer(range)))
            } else {
                let image = self.add_image(Image {
                    levels,
                    samples,
                    ..Image::new(dimension, format, size)
                })?;
                require_bytes(self.job.images[image].bytes() as u64)?;
                if samples == 1 {
                    self.job.images[image].data = data.to_vec();
                } else {
                    self.fill_samples(image, data)?;
                }
                (Texture::Image(image), (samples == 1).then_some(Readback::Image(image)))
            };
            let is_new = self.textures.insert(index, texture).is_none();
            require(is_new, || format!("two textures have index {index}"))?;
            if let Some(source) = source {
                let layout = Layout { format, bgra: false, size: size.map(|side| side.max(1)) };
                self.read_back(Output::Texture(index), Some(layout), source);
            }
        }
        Ok(())
    }

    /// What a handle puts in a binding. Arrays and pools hold null handles and textures of other
    /// types, which the program never reads but the host still checks, so those get a dummy.
    pub fn texture_element(&mut self, binding: &Binding, handle: u32) -> Result<Element> {
        let mut sampler = self.case.sampler_of(handle).copied().unwrap_or_default();
        if binding.kind == BindingKind::Sampler {
            return Ok(Element::Sampler(sampler));
        }
        let need = Need::of(binding);
        let entry = self.case.texture_of(handle).map(|texture| self.textures[&texture.index]);
        let entry = match entry {
            Some(Texture::Image(image)) if need.shadow => {
                Some(Texture::Image(self.as_depths(image)?))
            }
            _ => entry,
        };
        let element = match entry.and_then(|texture| self.view(texture, need)) {
            Some(element) => element,
            None => self.dummy(need)?,
        };
        let (Element::View(view), BindingKind::Texture) = (element, binding.kind) else {
            return Ok(element);
        };
        // The guest's hardware ignores what does not apply; hosts leave it undefined.
        sampler.compare = need.shadow.then(|| sampler.compare.unwrap_or(Comparison::Never));
        if need.component_type != ComponentType::Float {
            sampler.filter = Filter::Nearest;
            if sampler.mip == MipFilter::Linear {
                sampler.mip = MipFilter::Nearest;
            }
        }
        Ok(Element::Combined(view, Sampler { index: 0, ..sampler }))
    }

    /// The guest compares against the red of a colour texture, but hosts only against depths.
    fn as_depths(&mut self, index: usize) -> Result<usize> {
        let image = &self.job.images[index];
        let is_colour = !image.is_depth() && image.format.component_type() == ComponentType::Float;
        if !is_colour || image.samples > 1 {
            return Ok(index);
        }
        if let Some(&copy) = self.depth_copies.get(&index) {
            return Ok(copy);
        }
        let texels = image.data.chunks(image.format.bytes() as usize);
        let data = texels.flat_map(|texel| red(image.format, texel).to_le_bytes()).collect();
        let copy = self.add_image(Image { format: Format::D32Float, data, ..*image })?;
        self.depth_copies.insert(index, copy);
        Ok(copy)
    }

    fn view(&self, texture: Texture, need: Need) -> Option<Element> {
        match texture {
            Texture::Texels(range, format) => {
                let format = need.view_format(format)?;
                (need.dimension == Dimension::Buffer).then_some(Element::Texels(range, format))
            }
            Texture::Image(image) => {
                let format = need.view_format(self.job.images[image].format)?;
                let view = View { image, dimension: need.dimension, format };
                need.takes_shape_of(&self.job.images[image]).then_some(Element::View(view))
            }
        }
    }

    fn dummy(&mut self, need: Need) -> Result<Element> {
        if let Some(&known) = self.dummies.get(&need) {
            return Ok(known);
        }
        let (dimension, format) = (need.dimension, need.dummy_format());
        let element = if dimension == Dimension::Buffer {
            Element::Texels(self.add_buffer(format.bytes().into(), Vec::new())?, format)
        } else {
            let layers =
                if matches!(dimension, Dimension::Cube | Dimension::CubeArray) { 6 } else { 1 };
            let samples = if need.multisample { COMMON_SAMPLES } else { 1 };
            let image =
                self.add_image(Image { samples, ..Image::new(dimension, format, [1, 1, layers]) })?;
            Element::View(View { image, dimension, format })
        };
        self.dummies.insert(need, element);
        Ok(element)
    }
}
