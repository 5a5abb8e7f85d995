//! A switch over the textures that a handle may name, for hosts and handles that allow no better.

use heaviside_ir::{Builder, ConstantAddress, Feature, HandleLocation, Value};

use super::declare::Target;
use super::resolve::{Choice, Wanted};
use super::trace::ArrayIndex;
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// The most arms of a switch over textures.
pub(super) const CANDIDATE_LIMIT: u32 = 32;

/// The most bytes of a bank that are searched for handles.
const SEARCHED_BYTES: u32 = 0x800;

const TOO_MANY_CANDIDATES: &str =
    "a handle may name more textures than a switch can hold, and the last stands for the rest";

impl Lifter<'_> {
    pub(super) fn switch_over_candidates(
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

    /// Numbers the candidates, and finds the one whose handle equals the value.
    pub(super) fn choose_by_handle(&mut self, handle: Value) -> Choice {
        let mut selector = Value::NONE;
        for position in (0..self.scratch.texture.candidates.len()).rev() {
            let label = self.b.constant(position as u32);
            self.scratch.texture.candidates[position].0 = label;
            if selector == Value::NONE {
                selector = label;
                continue;
            }
            let HandleLocation { first, second } = self.scratch.texture.candidates[position].1;
            let mut candidate = Builder::ZERO;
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

    pub(super) fn switch_on(&mut self, selector: Value) -> Choice {
        match self.scratch.texture.candidates[..] {
            [(_, only)] => Choice::One(self.single(only)),
            _ => Choice::Switch(selector),
        }
    }

    /// Makes candidates of the elements that hold a fitting texture, or of all if none is known to.
    pub(super) fn add_elements(
        &mut self,
        location: HandleLocation,
        index: ArrayIndex,
        wanted: Wanted,
    ) {
        let count = self.array_length(location, index);
        let known = self.scratch.texture.candidates.len();
        for must_fit in [true, false] {
            for element in 0..count.min(SEARCHED_BYTES / 4) {
                let location = index.element_at(location, element);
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
    pub(super) fn add_bound_textures(&mut self, wanted: Wanted) -> Lifted {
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
            (true, false) => Err(ErrorKind::MissingFeature(Feature::DescriptorIndexing)),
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

    pub(super) fn add_candidate(&mut self, label: u32, location: HandleLocation) {
        let candidates = &mut self.scratch.texture.candidates;
        if candidates.iter().all(|&(_, known)| known != location) {
            candidates.push((self.b.constant(label), location));
        }
    }
}
