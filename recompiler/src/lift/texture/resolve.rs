//! Turns a handle into the textures that an access may reach.

use heaviside_ir::{ConstantAddress, HandleLocation, Op, Source, Texture, TextureKind, Value};

use crate::lift::{Lifted, Lifter};
use crate::texture::{
    ArrayIndex, MOST_ARMS, Origin, SEARCHED_HANDLES, TextureQuestion, TextureTraits, Trace, Tracer,
    View, element_of, position_among, texture_index,
};

/// The length of an array that neither its index nor its bank's size bounds.
const ASSUMED_LENGTH: u32 = 32;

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
    pub(super) source: Source,
    pub(super) count: u32,
    /// The index into an array. For the pool, the whole handle.
    pub(super) element: Value,
    pub(super) traits: TextureTraits,
}

impl Target {
    /// Its declaration as a texture, for the caller to adjust.
    #[inline]
    pub(super) fn texture(&self) -> Texture {
        let TextureTraits { dimension, component_type, multisample, .. } = self.traits;
        let plain = Texture::new(TextureKind::Combined, self.source, dimension);
        Texture { component_type, multisample, count: self.count, ..plain }
    }
}

/// The textures that a handle may name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Choice {
    One(Target),
    /// This selector picks one of the state's arms. A value that has no label picks the last.
    Switch(Value),
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn resolve(&mut self, handle: Handle, question: TextureQuestion) -> Lifted<Choice> {
        match handle {
            Handle::Bound(word) => {
                let location = self.bound_location(word);
                Ok(Choice::One(self.single(location, question)))
            }
            Handle::Bindless(value) => self
                .with_trace(value, |lifter, trace| lifter.resolve_traced(value, trace, question)),
        }
    }

    /// What [`Lifter::resolve`] makes of a handle that has one origin, before the guest is asked.
    pub(super) fn likely_source(&mut self, handle: Handle) -> Source {
        match handle {
            Handle::Bound(word) => {
                Source::Handle { location: self.bound_location(word), stride: 0 }
            }
            Handle::Bindless(value) => self.with_trace(value, |_, trace| match trace.origins[..] {
                [Origin { location, array }, ..] if trace.is_complete => {
                    array.map_or(Source::Handle { location, stride: 0 }, |it| it.source(location))
                }
                _ => Source::TexturePool,
            }),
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
            Choice::Switch(selector) => self.switch_over_arms(selector, &mut access),
        }
    }

    /// Declares a target in one way.
    #[inline]
    pub(super) fn view(&mut self, target: &Target, texture: Texture) -> Lifted<View> {
        let id = self.scratch.texture.declarations.declare(self.program, texture)?;
        Ok(View { element: target.element, ..View::whole(id) })
    }

    fn switch_over_arms(
        &mut self,
        selector: Value,
        access: &mut dyn FnMut(&mut Self, &Target) -> Lifted<Value>,
    ) -> Lifted<Value> {
        let count = self.scratch.texture.arms.len();
        let marker = self.b.begin_switch(selector);
        self.scratch.texture.results.clear();
        for position in 0..count {
            let labels = self.scratch.texture.labels.iter();
            let own = labels.filter(|&&(_, arm)| arm == position && arm + 1 < count);
            self.b.begin_case(own.map(|&(label, _)| label));
            let target = self.scratch.texture.arms[position];
            let result = access(self, &target)?;
            self.scratch.texture.results.extend(result.present());
        }
        self.b.end_switch();
        let results = &self.scratch.texture.results;
        Ok(results.first().map_or(Value::NONE, |&first| {
            self.b.phi(marker, self.b.ty(first), results.iter().copied())
        }))
    }

    fn bound_location(&mut self, word: u16) -> HandleLocation {
        let bank = &mut self.scratch.texture.handle_bank;
        let bank = *bank.get_or_insert_with(|| self.guest.texture_handle_bank());
        HandleLocation::at(ConstantAddress { bank, offset: word << 2 })
    }

    fn with_trace<T>(&mut self, handle: Value, then: impl FnOnce(&mut Self, &Trace) -> T) -> T {
        let state = &mut self.scratch.texture;
        let mut trace = std::mem::take(&mut state.trace);
        Tracer::while_lifting(self.b, self.program, &state.indexed_words).trace(handle, &mut trace);
        let result = then(self, &trace);
        self.scratch.texture.trace = trace;
        result
    }

    fn single(&mut self, location: HandleLocation, question: TextureQuestion) -> Target {
        let answer = self.scratch.texture.answers.entry((location, question));
        let traits =
            *answer.or_insert_with(|| self.guest.texture_traits(self.stage, location, question));
        let source = Source::Handle { location, stride: 0 };
        Target { source, count: 1, element: Value::NONE, traits }
    }

    fn resolve_traced(
        &mut self,
        handle: Value,
        trace: &Trace,
        question: TextureQuestion,
    ) -> Lifted<Choice> {
        if trace.is_complete {
            if let [Origin { location, array: Some(index) }] = trace.origins[..]
                && !trace.is_merged
            {
                return self.resolve_array(location, index, question);
            }
            if self.list_origins(&trace.origins, question)? {
                return Ok(self.choose_by_handle(handle));
            }
        }
        self.resolve_in_pool(handle, trace.origins.first().map(|it| it.location), question)
    }

    /// Makes an arm of each texture that the origins name, and says whether a switch can hold them.
    fn list_origins(&mut self, origins: &[Origin], question: TextureQuestion) -> Lifted<bool> {
        self.scratch.texture.arms.clear();
        for &Origin { location, array } in origins {
            let Some(index) = array else {
                let target = self.single(location, question);
                self.scratch.texture.arms.push(target);
                continue;
            };
            let (source, count) = (index.source(location), self.array_length(location, index));
            let members = self.members(source, count, question)?;
            if members.is_empty() || members.len() > MOST_ARMS as usize || count > SEARCHED_HANDLES
            {
                return Ok(false);
            }
            for position in members {
                let element = self.scratch.texture.classes.element(position);
                let target = self.single(element_of(source, element), question);
                self.scratch.texture.arms.push(target);
            }
        }
        Ok((1..=MOST_ARMS as usize).contains(&self.scratch.texture.arms.len()))
    }

    /// Finds the arm whose handle equals the value.
    fn choose_by_handle(&mut self, handle: Value) -> Choice {
        let state = &mut self.scratch.texture;
        if let [only] = state.arms[..] {
            return Choice::One(only);
        }
        state.labels.clear();
        state.labels.extend((0..state.arms.len()).map(|arm| (self.b.constant(arm as u32), arm)));
        let candidates = state.arms.iter().map(|arm| element_of(arm.source, 0));
        Choice::Switch(position_among(self.b, self.program, handle, candidates))
    }

    fn resolve_array(
        &mut self,
        location: HandleLocation,
        index: ArrayIndex,
        question: TextureQuestion,
    ) -> Lifted<Choice> {
        let count = self.array_length(location, index);
        if count == 1 {
            return Ok(Choice::One(self.single(location, question)));
        }
        if count > SEARCHED_HANDLES {
            self.approximate("past the 512th, an array's textures are taken to be like its first");
        }
        let element = match self.b.as_binary_with_constant(index.bytes, Op::Shl) {
            Some((element, count)) if count == index.stride_shift => element,
            _ => self.b.ushr_imm(index.bytes, index.stride_shift),
        };
        let element = self.b.umin_imm(element, count - 1);
        let array =
            Target { source: index.source(location), count, element, traits: question.usual() };
        self.choose_by_class(array, count, element, question)
    }

    /// The number of elements from an array's start to the end of its bank.
    fn array_length(&mut self, location: HandleLocation, index: ArrayIndex) -> u32 {
        let ConstantAddress { bank, offset } = location.first.address;
        let size = self.guest.bank_size(self.stage, bank);
        if size.is_none() && index.reach > ASSUMED_LENGTH {
            self.approximate("an array of handles in a bank of unknown size is taken to have 32");
        }
        let stride = 1 << index.stride_shift;
        let bytes = size.unwrap_or(u32::from(offset) + ASSUMED_LENGTH * stride).min(1 << 16);
        bytes.saturating_sub(offset.into()).div_ceil(stride).clamp(1, index.reach)
    }

    /// A handle that may name any texture. The guest is asked about all of a small pool. In a large
    /// one, the type is that of `example`, which is one of the handle's origins.
    fn resolve_in_pool(
        &mut self,
        handle: Value,
        example: Option<HandleLocation>,
        question: TextureQuestion,
    ) -> Lifted<Choice> {
        let mut pool = Target {
            source: Source::TexturePool,
            count: 1,
            element: handle,
            traits: question.usual(),
        };
        if let size @ 1..=SEARCHED_HANDLES = self.guest.texture_pool_size() {
            let index = texture_index(self.b, handle);
            return self.choose_by_class(pool, size, index, question);
        }
        if let Some(example) = example {
            pool.traits =
                TextureTraits { unnormalized: false, ..self.single(example, question).traits };
        }
        Ok(Choice::One(pool))
    }
}
