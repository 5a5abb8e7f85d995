//! Declares textures and images, each of them once.

use heaviside_ir::{Program, Source, Texture, TextureId};

use crate::ErrorKind;

/// The most textures, images and samplers that one stage may name.
const TEXTURE_LIMIT: usize = 1024;

pub(crate) const NO_IMAGE_FORMAT: ErrorKind =
    ErrorKind::Invalid("no image has three 32-bit components");

/// An index of a program's textures.
#[derive(Debug, Default)]
pub(crate) struct Declarations {
    /// Sorted by [`sort_key`].
    by_handle: Vec<(u32, TextureId)>,
}

/// What equal sources have in common, as a number to sort them by.
fn sort_key(source: Source) -> u32 {
    let Source::Handle { location, .. } = source else { return u32::MAX };
    u32::from(location.first.address.bank) << 16 | u32::from(location.first.address.offset)
}

impl Declarations {
    /// Starts over, with the textures that a program already has.
    pub(crate) fn reset(&mut self, textures: &[Texture]) {
        self.by_handle.clear();
        let keys = textures.iter().map(|texture| sort_key(texture.source));
        self.by_handle.extend(keys.zip((0..).map(TextureId)));
        self.by_handle.sort_unstable_by_key(|&(key, id)| (key, id.0));
    }

    /// The declarations that may have this source, oldest first.
    pub(crate) fn near(&self, source: Source) -> impl Iterator<Item = TextureId> + Clone {
        let key = sort_key(source);
        let later = &self.by_handle[self.by_handle.partition_point(|&(known, _)| known < key)..];
        later.iter().take_while(move |&&(known, _)| known == key).map(|&(_, id)| id)
    }

    /// The id of a texture or an image. One that differs only in its qualifiers is shared, and gains them.
    pub(crate) fn declare(
        &mut self,
        program: &mut Program,
        mut texture: Texture,
    ) -> Result<TextureId, ErrorKind> {
        if !texture.rescalable {
            self.forbid_scaling(program, texture.source);
        }
        for id in self.near(texture.source) {
            let known = &mut program[id];
            if known.source != texture.source {
                continue;
            }
            texture.rescalable &= known.rescalable;
            let Texture { coherent, volatile, .. } = texture;
            if texture == (Texture { coherent, volatile, ..*known }) {
                known.coherent |= coherent;
                known.volatile |= volatile;
                return Ok(id);
            }
        }
        if program.textures.len() == TEXTURE_LIMIT {
            let limit = TEXTURE_LIMIT as u64;
            return Err(ErrorKind::Limit { what: "textures and images", limit });
        }
        let (key, id) = (sort_key(texture.source), TextureId(program.textures.len() as u16));
        let place = self.by_handle.partition_point(|&(known, _)| known <= key);
        self.by_handle.insert(place, (key, id));
        program.textures.push(texture);
        Ok(id)
    }

    /// Says that every declaration of a texture needs it at the guest's size.
    pub(crate) fn forbid_scaling(&self, program: &mut Program, source: Source) {
        for id in self.near(source) {
            let texture = &mut program[id];
            texture.rescalable &= texture.source != source;
        }
    }
}
