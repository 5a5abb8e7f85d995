//! What texture and image instructions show.

use heaviside::Dimension;
use heaviside::instructions::{image_dimension, texture_dimension};
use heaviside_isa::{Handle, LodMode, Operation, TextureDimension, TextureQuery};

use super::{Evidence, Origin, TextureUse};

impl Evidence {
    pub(super) fn observe_texture(&mut self, operation: Operation) -> Option<Origin> {
        use Operation::*;
        let sampled =
            |dimension| TextureUse { dimension: Some(shape(dimension)), ..TextureUse::default() };
        let fetched = |dimension, lod, is_multisample| TextureUse {
            is_multisample,
            is_like_buffer: dimension == TextureDimension::D1 && lod == LodMode::Zero,
            ..sampled(dimension)
        };
        let image = |dimension| TextureUse {
            dimension: Some(image_dimension(dimension)),
            is_image: true,
            ..TextureUse::default()
        };
        let (handle, new) = match operation {
            Tex(it) => (it.handle, sampled(it.dimension)),
            Texs(it) => (it.handle, sampled(it.dimension)),
            Tld4(it) => (it.handle, sampled(it.dimension)),
            Tld4s(it) => (it.handle, sampled(TextureDimension::D2)),
            Txd(it) => (it.handle, sampled(it.dimension)),
            Tmml(it) => (it.handle, sampled(it.dimension)),
            Tld(it) => (it.handle, fetched(it.dimension, it.lod, it.multisample)),
            Tlds(it) => (it.handle, fetched(it.dimension, it.lod, it.multisample)),
            Txq(it) => {
                let size_mask = if it.query == TextureQuery::Dimension { it.mask } else { 0 };
                (it.handle, TextureUse { size_mask, ..TextureUse::default() })
            }
            Suld(it) => (it.handle, image(it.dimension)),
            Sust(it) => (it.handle, image(it.dimension)),
            Suatom(it) => (it.handle, image(it.dimension)),
            Sured(it) => (it.handle, image(it.dimension)),
            _ => return None,
        };
        let Handle::Bound(word) = handle else {
            self.has_bindless_textures = true;
            return None;
        };
        let known = self.textures.entry(word).or_default();
        known.size_mask |= new.size_mask;
        known.is_image |= new.is_image;
        known.is_multisample |= new.is_multisample;
        if new.dimension.is_some() {
            known.is_like_buffer =
                new.is_like_buffer && (known.is_like_buffer || known.dimension.is_none());
            known.dimension = new.dimension;
        }
        (!matches!(operation, Txq(_) | Tmml(_))).then_some(Origin::Texel(word))
    }
}

/// Translation refuses an array of 3D textures, whatever is inferred for it.
fn shape(dimension: TextureDimension) -> Dimension {
    texture_dimension(dimension).unwrap_or(Dimension::D3)
}
