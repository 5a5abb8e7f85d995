//! Turns a handle into the textures that an access may reach, and declares them.

use heaviside_ir::{
    ComponentType, ConstantAddress, Dimension, HandleLocation, Op, Source, Texture, TextureId,
    TextureKind, TextureOperands, Type, Value,
};

use super::trace::{ArrayIndex, Origin, SAMPLER_SHIFT, Trace};
use crate::lift::{Lifted, Lifter};
use crate::{ErrorKind, TextureShape};

/// The most textures, images and samplers that one stage may name.
const TEXTURE_LIMIT: usize = 1024;
/// The most arms of a switch over textures.
const CANDIDATE_LIMIT: u32 = 32;
/// The most bytes of a bank that are searched for handles.
const SEARCHED_BYTES: u32 = 0x800;

/// How an instruction names its texture or image.
#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    /// By the index of a word in the bank of handles.
    Bound(u16),
    /// By a value.
    Bindless(Value),
}

/// A texture, an array's element or an entry of the pool.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    source: Source,
    count: u32,
    element: Value,
    sampler_element: Value,
    /// The handle that stands for it in questions to the guest.
    pub(super) example: Option<HandleLocation>,
    pub(super) shape: Option<TextureShape>,
}

impl Target {
    pub(super) fn component_type(&self) -> ComponentType {
        self.shape.map_or(ComponentType::Float, |shape| shape.component_type)
    }

    /// Its declaration as a texture, for the caller to adjust.
    pub(super) fn texture(&self, dimension: Dimension) -> Texture {
        Texture {
            component_type: self.component_type(),
            count: self.count,
            ..Texture::new(TextureKind::Combined, self.source, dimension)
        }
    }

    /// The handle's place, unless it is picked at run time.
    pub(super) fn fixed_location(&self) -> Option<HandleLocation> {
        self.example.filter(|_| self.source != Source::TexturePool && self.count == 1)
    }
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
            Dimension::Cube | Dimension::CubeArray => {
                if self.is_image {
                    2
                } else {
                    4
                }
            }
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

    fn switch_over_candidates(
        &mut self,
        selector: Value,
        access: &mut dyn FnMut(&mut Self, &Target) -> Lifted<Value>,
    ) -> Lifted<Value> {
        let count = self.scratch.texture.candidates.len();
        let marker = self.b.begin_switch(selector);
        self.scratch.texture.results.clear();
        for position in 0..count {
            let (label, location) = self.scratch.texture.candidates[position];
            self.b.begin_case((position + 1 < count).then_some(label));
            let target = self.single(location);
            let result = access(self, &target)?;
            self.scratch.texture.results.extend(result.present());
        }
        self.b.end_switch();
        let results = &self.scratch.texture.results;
        Ok(results.first().map_or(Value::NONE, |&first| {
            self.b.phi(marker, self.b.ty(first), results.iter().copied())
        }))
    }

    fn handle_bank(&mut self) -> u8 {
        *self.scratch.texture.handle_bank.get_or_insert_with(|| self.guest.texture_handle_bank())
    }

    fn shape_at(&mut self, location: HandleLocation) -> Option<TextureShape> {
        let shapes = &mut self.scratch.texture.shapes;
        if let Some(&(_, shape)) = shapes.iter().find(|(known, _)| *known == location) {
            return shape;
        }
        let shape = self.guest.texture_shape(self.stage, location);
        if shapes.len() < TEXTURE_LIMIT {
            shapes.push((location, shape));
        }
        shape
    }

    fn holds_fitting(&mut self, location: HandleLocation, wanted: Wanted) -> bool {
        self.shape_at(location).is_some_and(|shape| wanted.accepts(shape))
    }

    fn single(&mut self, location: HandleLocation) -> Target {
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
                None => self.program.fall_back("descriptor_indexing"),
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

    /// Numbers the candidates, and finds the one whose handle equals the value.
    fn choose_by_handle(&mut self, handle: Value) -> Choice {
        let mut selector = Value::NONE;
        for position in (0..self.scratch.texture.candidates.len()).rev() {
            let label = self.b.constant(position as u32);
            self.scratch.texture.candidates[position].0 = label;
            if selector == Value::NONE {
                selector = label;
                continue;
            }
            let HandleLocation { first, second } = self.scratch.texture.candidates[position].1;
            let mut candidate = heaviside_ir::Builder::ZERO;
            for part in std::iter::once(first).chain(second) {
                let word = self.constant_word(part.address);
                let shifted = self.b.shl_imm(word, part.shift.into());
                let bits = self.b.bit_and_imm(shifted, part.mask);
                candidate = self.b.bit_or(bits, candidate);
            }
            let matches = self.b.ieq(handle, candidate);
            selector = self.b.select(matches, label, selector);
        }
        self.switch_on(selector)
    }

    fn switch_on(&mut self, selector: Value) -> Choice {
        match self.scratch.texture.candidates[..] {
            [(_, only)] => Choice::One(self.single(only)),
            _ => Choice::Switch(selector),
        }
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
            self.program.fall_back("descriptor_indexing");
            self.add_elements(location, index, wanted);
            return self.switch_on(element);
        }
        let count = self.array_length(location, index);
        if count == 1 {
            return Choice::One(self.single(location));
        }
        let example = (0..count.min(CANDIDATE_LIMIT))
            .map(|element| element_at(location, index, element))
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
    fn array_length(&mut self, location: HandleLocation, index: ArrayIndex) -> u32 {
        let ConstantAddress { bank, offset } = location.first.address;
        let size = self.guest.bank_size(self.stage, bank);
        if size.is_none() && index.reach > CANDIDATE_LIMIT {
            self.approximate("an array of handles in a bank of unknown size is taken to have 32");
        }
        let stride = 1 << index.stride_shift;
        let bytes = size.unwrap_or(u32::from(offset) + CANDIDATE_LIMIT * stride).min(1 << 16);
        bytes.saturating_sub(offset.into()).div_ceil(stride).clamp(1, index.reach)
    }

    /// Makes candidates of the elements that hold a fitting texture, or of all if none is known to.
    fn add_elements(&mut self, location: HandleLocation, index: ArrayIndex, wanted: Wanted) {
        let count = self.array_length(location, index);
        let known = self.scratch.texture.candidates.len();
        for must_fit in [true, false] {
            for element in 0..count.min(SEARCHED_BYTES / 4) {
let location = element_at(location, index, element);
                if !must_fit || self.holds_fitting(location, wanted) {
                    if !self.has_room(wanted) {
                        return;
                    }
                    self.add_candidate(element, location);
                }
            }
            if self.scratch.texture.candidates.len() > known {
                break;
            }
        }
        if count > SEARCHED_BYTES / 4 {
            self.approximate(TOO_MANY_CANDIDATES);
        }
    }

    /// Makes candidates of the fitting textures in the bank of handles.
    fn add_bound_textures(&mut self, wanted: Wanted) -> Lifted {
        self.approximate(
            "a handle that cannot be traced is taken to equal one in a constant buffer",
        );
        let bank = self.handle_bank();
        let bytes = self.guest.bank_size(self.stage, bank).unwrap_or(u32::MAX).min(SEARCHED_BYTES);
        for offset in (0..bytes as u16).step_by(4) {
            let location = HandleLocation::at(ConstantAddress { bank, offset });
            if self.holds_fitting(location, wanted) {
                if !self.has_room(wanted) {
                    break;
                }
                self.add_candidate(0, location);
            }
        }
        match (
            self.scratch.texture.candidates.is_empty(),
            self.profile.features.descriptor_indexing,
        ) {
            (true, true) => Err(ErrorKind::MissingState("texture_pool_size")),
            (true, false) => Err(ErrorKind::MissingFeature("descriptor_indexing")),
            (false, _) => Ok(()),
        }
    }

    /// Whether a switch may have another arm, while leaving a quarter of the host's bindings to other accesses.
    fn has_room(&mut self, wanted: Wanted) -> bool {
        let limits = &self.profile.limits;
        let limit = if wanted.is_image { limits.images } else { limits.textures };
        let room = (limit - limit / 4).clamp(1, CANDIDATE_LIMIT);
        let has_room = self.scratch.texture.candidates.len() < room as usize;
        if !has_room {
            self.approximate(TOO_MANY_CANDIDATES);
        }
        has_room
    }

    fn add_candidate(&mut self, label: u32, location: HandleLocation) {
        let candidates = &mut self.scratch.texture.candidates;
        if candidates.iter().all(|&(_, known)| known != location) {
            candidates.push((self.b.constant(label), location));
        }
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

    /// The id of a texture or an image. One that differs only in its qualifiers is shared, and gains them.
    pub(super) fn declare_texture(&mut self, mut texture: Texture) -> Lifted<TextureId> {
        if texture.source == Source::TexturePool && texture.kind == TextureKind::Combined {
            let samplers = Texture::new(TextureKind::Sampler, Source::SamplerPool, Dimension::D2);
            let count = self.guest.sampler_pool_size();
            texture.kind =
                TextureKind::Separate(self.declare_texture(Texture { count, ..samplers })?);
        }
        let textures = &mut self.program.textures;
        for (id, known) in
            (0..).zip(textures.iter_mut()).filter(|(_, known)| known.source == texture.source)
        {
            texture.rescalable &= known.rescalable;
            let Texture { coherent, volatile, rescalable, .. } = texture;
            if texture == (Texture { coherent, volatile, rescalable, ..*known }) {
                known.coherent |= coherent;
                known.volatile |= volatile;
                return Ok(TextureId(id));
            }
        }
        if textures.len() == TEXTURE_LIMIT {
            return Err(ErrorKind::Limit {
                what: "textures and images",
                limit: TEXTURE_LIMIT as u64,
            });
        }
        textures.push(texture);
        Ok(TextureId(textures.len() as u16 - 1))
    }

    /// Adds an operation on a declared texture.
    #[inline]
    pub(super) fn texture_op(
        &mut self,
        op: Op,
        ty: Type,
        view: View<'_>,
        operands: TextureOperands,
    ) -> Value {
        self.texture_op_with(op, ty, view, operands, 0)
    }

    pub(super) fn texture_op_with(
        &mut self,
        op: Op,
        ty: Type,
        View { target, id }: View<'_>,
        operands: TextureOperands,
        immediate: u32,
    ) -> Value {
        let Target { element, sampler_element, .. } = *target;
        let list = TextureOperands { element, sampler_element, ..operands }.to_list();
        let inst = self.b.with_list(op, ty, list);
        self.b.push(inst.with_aux(id.0).with_immediate(immediate))
    }

    /// Declares a target in one way.
    #[inline]
    pub(super) fn view<'t>(&mut self, target: &'t Target, texture: Texture) -> Lifted<View<'t>> {
        Ok(View { target, id: self.declare_texture(texture)? })
    }
}

/// A target, with the declaration through which it is accessed.
#[derive(Clone, Copy, Debug)]
pub(super) struct View<'t> {
    pub(super) target: &'t Target,
    pub(super) id: TextureId,
}

/// The handle of an element that lies inside the bank.
fn element_at(mut location: HandleLocation, index: ArrayIndex, element: u32) -> HandleLocation {
    location.first.address.offset += (element << index.stride_shift) as u16;
    location
}

const TOO_MANY_CANDIDATES: &str =
    "a handle may name more textures than a switch can hold, and the last stands for the rest";
