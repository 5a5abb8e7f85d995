//! Lists the single textures that an access to an array or to the pool may reach.

use std::ops::Range;

use heaviside_ir::{
    ComponentType, Format, HandleLocation, Op, Profile, Program, Source, Texture, TextureId,
    TextureKind,
};

use crate::ErrorKind;
use crate::key::Recorder;
use crate::texture::{
    Declarations, MOST_ARMS, SAMPLER_SHIFT, SEARCHED_HANDLES, TextureQuestion, TextureUse,
    TextureView, Trace, element_of,
};

/// One arm of a switch over textures.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    /// The value of the selector that picks it.
    pub(super) label: u32,
    pub(super) id: TextureId,
}

/// Where the arms of one switch lie among all the candidates.
pub(super) type Arms = Range<usize>;

pub(super) struct Lister<'a> {
    pub(super) program: &'a mut Program,
    pub(super) profile: &'a Profile,
    pub(super) guest: Recorder<'a>,
    pub(super) declarations: &'a mut Declarations,
    pub(super) candidates: &'a mut Vec<Candidate>,
}

pub(super) fn uses_sampler(op: Op) -> bool {
    matches!(op, Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Gather | Op::TextureLod)
}

/// The most descriptors of a declaration's kind that a stage may have.
pub(super) fn binding_limit(texture: &Texture, profile: &Profile) -> u32 {
    if texture.kind == TextureKind::Image { profile.limits.images } else { profile.limits.textures }
}

/// Whether a declaration has the component type of the guest's format, and not one that its accesses chose.
fn has_own_type(texture: &Texture) -> bool {
    !texture.shadow && texture.format.is_none()
}

impl Lister<'_> {
    /// The elements of an array that hold a texture of its shape and type, labelled by their
    /// index. If the guest describes none, they are the first few.
    pub(super) fn elements(&mut self, array: Texture, address: u32) -> Result<Arms, ErrorKind> {
        let start = self.candidates.len();
        for element in 0..array.count.min(SEARCHED_HANDLES) {
            let location = element_of(array.source, element);
            if self.fits(&array, location) {
                self.add(element, location, array)?;
            }
        }
        let mut reached = SEARCHED_HANDLES;
        if self.candidates.len() == start {
            reached = self.room(&array);
            for element in 0..array.count.min(reached) {
                self.add(element, element_of(array.source, element), array)?;
            }
        }
        if array.count > reached {
            let description = "an array has more elements than a switch can hold, and the last stands for the rest";
            self.program.approximate(address, description);
        }
        Ok(start..self.candidates.len())
    }

    /// The origins of a handle, labelled by their position, if it is known to have no others.
    pub(super) fn origins(
        &mut self,
        pool: Texture,
        trace: &Trace,
        op: Op,
    ) -> Result<Option<Arms>, ErrorKind> {
        let locations = trace.origins.iter().map(|origin| origin.location);
        if !trace.is_complete
            || !(1..=self.room(&pool) as usize).contains(&trace.origins.len())
            || !locations.clone().all(|it| self.is_as_lifted(&pool, it, op))
        {
            return Ok(None);
        }
        let start = self.candidates.len();
        for (position, location) in (0..).zip(locations) {
            let own = self.type_of(&pool, location).filter(|_| has_own_type(&pool));
            let component_type = own.unwrap_or(pool.component_type);
            self.add(position, location, Texture { component_type, ..pool })?;
        }
        Ok(Some(start..self.candidates.len()))
    }

    /// Every fitting texture of the pool with each of so many samplers, labelled by their handles,
    /// if a switch can hold them all.
    pub(super) fn pairs(
        &mut self,
        pool: Texture,
        samplers: u32,
    ) -> Result<Option<Arms>, ErrorKind> {
        let size = self.guest.texture_pool_size();
        let room = self.room(&pool);
        if size > SEARCHED_HANDLES || !(1..=room).contains(&samplers) {
            return Ok(None);
        }
        let (mut textures, mut count) = ([0; MOST_ARMS as usize], 0);
        for index in 0..size {
            if self.fits(&pool, element_of(pool.source, index)) {
                if (count as u32 + 1) * samplers > room {
                    return Ok(None);
                }
                textures[count] = index;
                count += 1;
            }
        }
        let start = self.candidates.len();
        for &texture in &textures[..count] {
            for sampler in 0..samplers {
                let location = HandleLocation::constant(texture as u16, sampler as u16);
                self.add(sampler << SAMPLER_SHIFT | texture, location, pool)?;
            }
        }
        Ok((count > 0).then_some(start..self.candidates.len()))
    }

    /// Whether the code that the lifter made for an access to the pool is right for this texture.
    /// It has seen all of a small pool, and gave each class its own code.
    fn is_as_lifted(&mut self, pool: &Texture, location: HandleLocation, op: Op) -> bool {
        if (1..=SEARCHED_HANDLES).contains(&self.guest.texture_pool_size()) {
            return true;
        }
        if let Some(view) = pool.format {
            // The size and the sign of a texel may each have shaped a raw access.
            let class = |it: Format| (it.bytes(), it.component_type() == ComponentType::Sint);
            let own = self.guest.texture_format(self.program.stage, location);
            if own.is_some_and(|own| class(own) != class(view)) {
                return false;
            }
        }
        let usage = match op {
            _ if pool.kind == TextureKind::Image => TextureUse::Image,
            Op::Fetch => TextureUse::Fetch { names_sample: pool.multisample },
            _ if uses_sampler(op) => TextureUse::Filter { gathers: false, compares: pool.shadow },
            _ => TextureUse::Query { multisample: pool.multisample },
        };
        let question = TextureQuestion { usage, dimension: pool.dimension };
        let traits = self.guest.texture_traits(self.program.stage, location, question);
        !traits.unnormalized
            && (traits.dimension, traits.multisample) == (pool.dimension, pool.multisample)
    }

    /// The type of a texture, if it can be bound with the shape of a declaration.
    fn type_of(&mut self, texture: &Texture, location: HandleLocation) -> Option<ComponentType> {
        self.guest.texture_type_in(self.program.stage, location, TextureView::of(texture))
    }

    fn fits(&mut self, texture: &Texture, location: HandleLocation) -> bool {
        self.type_of(texture, location)
            .is_some_and(|own| own == texture.component_type || !has_own_type(texture))
    }

    /// The most arms that leave a quarter of the host's bindings to other accesses.
    fn room(&self, texture: &Texture) -> u32 {
        let limit = binding_limit(texture, self.profile);
        (limit - limit / 4).clamp(1, MOST_ARMS)
    }

    fn add(
        &mut self,
        label: u32,
        location: HandleLocation,
        like: Texture,
    ) -> Result<(), ErrorKind> {
        let single = Texture { source: Source::Handle { location, stride: 0 }, count: 1, ..like };
        let id = self.declarations.declare(self.program, single)?;
        self.candidates.push(Candidate { label, id });
        Ok(())
    }
}
