//! Turns a handle into the textures that an access may reach.

use heaviside_ir::{ConstantAddress, Dimension, Feature, HandleLocation, Op, Source, Value};

use super::candidates::CANDIDATE_LIMIT;
use super::declare::Target;
use super::trace::{ArrayIndex, Origin, SAMPLER_SHIFT, Trace};
use crate::TextureShape;
use crate::lift::{Lifted, Lifter};

/// How an instruction names its texture or image.
#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    /// By the index of a word in the bank of handles.
    Bound(u16),
    /// By a value.
    Bindless(Value),
}

/// The textures that a handle may name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Choice {
    One(Target),
    /// This selector picks one of the state's candidates. Any other value picks the last.
    Switch(Value),
}

/// What an access asks of a texture that it may reach only by a guess.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wanted {
    /// `None` for a query, which takes any.
    pub(super) dimension: Option<Dimension>,
    pub(super) is_image: bool,
}

impl Wanted {
    pub(super) fn texture(dimension: Dimension) -> Self {
        Self { dimension: Some(dimension), is_image: false }
    }

    fn accepts(self, shape: TextureShape) -> bool {
        // An image reaches a cube as an array of faces.
        let coordinates = |dimension: Dimension| match dimension {
            Dimension::Cube | Dimension::CubeArray if self.is_image => 2,
            Dimension::Cube | Dimension::CubeArray => 4,
            Dimension::Buffer if self.is_image => 0,
            _ => dimension.coordinates(),
        };
        self.dimension.is_none_or(|wanted| coordinates(wanted) == coordinates(shape.dimension))
    }
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn resolve(&mut self, handle: Handle, wanted: Wanted) -> Lifted<Choice> {
        match handle {
            Handle::Bound(word) => {
                let address = ConstantAddress { bank: self.handle_bank(), offset: word << 2 };
                Ok(Choice::One(self.single(HandleLocation::at(address))))
            }
            Handle::Bindless(value) => {
                let mut trace = std::mem::take(&mut self.scratch.texture.trace);
                self.trace_handle(value, &mut trace);
                let choice = self.resolve_traced(value, &trace, wanted);
                self.scratch.texture.trace = trace;
                choice
            }
        }
    }

    /// The result of `access` on the chosen texture; [`Value::NONE`] if it has none.
    #[inline]
    pub(super) fn access_chosen(
        &mut self,
        choice: Choice,
        mut access: impl FnMut(&mut Self, &Target) -> Lifted<Value>,
    ) -> Lifted<Value> {
        match choice {
            Choice::One(target) => access(self, &target),
            Choice::Switch(selector) => self.switch_over_candidates(selector, &mut access),
        }
    }

    pub(super) fn handle_bank(&mut self) -> u8 {
        *self.scratch.texture.handle_bank.get_or_insert_with(|| self.guest.texture_handle_bank())
    }

    fn shape_at(&mut self, location: HandleLocation) -> Option<TextureShape> {
        let shape = self.scratch.texture.shapes.entry(location);
        *shape.or_insert_with(|| self.guest.texture_shape(self.stage, location))
    }

    pub(super) fn holds_fitting(&mut self, location: HandleLocation, wanted: Wanted) -> bool {
        self.shape_at(location).is_some_and(|shape| wanted.accepts(shape))
    }

    pub(super) fn single(&mut self, location: HandleLocation) -> Target {
        Target {
            source: Source::Handle { location, stride: 0 },
            count: 1,
            element: Value::NONE,
            sampler_element: Value::NONE,
            example: Some(location),
            shape: self.shape_at(location),
        }
    }

    fn resolve_traced(&mut self, handle: Value, trace: &Trace, wanted: Wanted) -> Lifted<Choice> {
        self.scratch.texture.candidates.clear();
        let is_listed = trace.is_complete
            && trace.origins.len() <= CANDIDATE_LIMIT as usize
            && trace.origins.iter().all(|origin| origin.array.is_none());
        match trace.origins[..] {
            [Origin { location, array: None }] if trace.is_complete => {
                return Ok(Choice::One(self.single(location)));
            }
            [Origin { location, array: Some(index) }] if trace.is_complete && !trace.is_merged => {
                return Ok(self.resolve_array(location, index, wanted));
            }
            [_, ..] if is_listed => {}
            _ => match self.pool_entry(handle, trace, wanted) {
                Some(target) => return Ok(Choice::One(target)),
                None => self.program.fall_back(Feature::DescriptorIndexing),
            },
        }
        for origin in &trace.origins {
            match origin.array {
                Some(index) => self.add_elements(origin.location, index, wanted),
                None => self.add_candidate(0, origin.location),
            }
        }
        if !trace.is_complete || trace.origins.is_empty() {
            self.add_bound_textures(wanted)?;
        }
        Ok(self.choose_by_handle(handle))
    }

    fn resolve_array(
        &mut self,
        location: HandleLocation,
        index: ArrayIndex,
        wanted: Wanted,
    ) -> Choice {
        let element = match self.b.as_binary_with_constant(index.bytes, Op::Shl) {
            Some((element, count)) if count == index.stride_shift => element,
            _ => self.b.ushr_imm(index.bytes, index.stride_shift),
        };
        if !self.profile.features.descriptor_indexing {
            self.program.fall_back(Feature::DescriptorIndexing);
            self.add_elements(location, index, wanted);
            return self.switch_on(element);
        }
        let count = self.array_length(location, index);
        if count == 1 {
            return Choice::One(self.single(location));
        }
        let example = (0..count.min(CANDIDATE_LIMIT))
            .map(|element| index.element_at(location, element))
            .find(|&element| self.holds_fitting(element, wanted));
        let example = self.single(example.unwrap_or(location));
        Choice::One(Target {
            source: Source::Handle { location, stride: 1 << index.stride_shift },
            count,
            element: self.b.umin_imm(element, count - 1),
            ..example
        })
    }

    /// The number of elements from an array's start to the end of its bank.
    pub(super) fn array_length(&mut self, location: HandleLocation, index: ArrayIndex) -> u32 {
        let ConstantAddress { bank, offset } = location.first.address;
        let size = self.guest.bank_size(self.stage, bank);
        if size.is_none() && index.reach > CANDIDATE_LIMIT {
            self.approximate("an array of handles in a bank of unknown size is taken to have 32");
        }
        let stride = 1 << index.stride_shift;
        let bytes = size.unwrap_or(u32::from(offset) + CANDIDATE_LIMIT * stride).min(1 << 16);
        bytes.saturating_sub(offset.into()).div_ceil(stride).clamp(1, index.reach)
    }

    /// The entries of the guest's pools that a handle names, if the host can index them.
    fn pool_entry(&mut self, handle: Value, trace: &Trace, wanted: Wanted) -> Option<Target> {
        if !self.profile.features.descriptor_indexing {
            return None;
        }
        let count = self.guest.texture_pool_size();
        let samplers = if wanted.is_image { 1 } else { self.guest.sampler_pool_size() };
        if count == 0 || samplers == 0 {
            return None;
        }
        let indices =
            [self.b.field(handle, 0, SAMPLER_SHIFT, false), self.b.ushr_imm(handle, SAMPLER_SHIFT)];
        let [element, sampler_element] =
            [(indices[0], count), (indices[1], samplers)].map(|(index, count)| {
                if count > 1 { self.b.umin_imm(index, count - 1) } else { Value::NONE }
            });
        let example = trace.origins.first().map(|origin| origin.location);
        let shape = example.and_then(|location| self.shape_at(location));
        if shape.is_none() && !wanted.is_image {
            self.approximate("a texture whose handle cannot be traced is taken to hold floats");
        }
        Some(Target {
            source: Source::TexturePool,
            count,
            element,
            sampler_element,
            example,
            shape,
        })
    }
}
