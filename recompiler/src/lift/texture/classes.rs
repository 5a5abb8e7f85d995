//! Sorts the textures of an array or a pool into classes, each of which an access treats in one way.
//!
//! An array of floats and integers, for example, is declared twice, and the index picks the
//! declaration as well as the element.

use std::ops::Range;

use hashbrown::HashMap;
use heaviside_ir::{Source, Value};

use super::resolve::{Choice, Target};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::texture::{SEARCHED_HANDLES, TextureQuestion, TextureTraits, element_of};

/// The most searches through an array or a pool that one stage may need.
const SEARCH_LIMIT: usize = 256;

/// An array or the pool, its length, and what is asked of each texture.
type Search = (Source, u32, TextureQuestion);

/// What the searches so far have found.
#[derive(Debug, Default)]
pub(super) struct Classes {
    /// Whether all the textures give the usual answer.
    is_usual: HashMap<Search, bool>,
    /// Where the results lie in `members`.
    searches: HashMap<Search, Range<usize>>,
    /// The elements that an access may be meant for.
    members: Vec<(u32, TextureTraits)>,
}

impl Classes {
    pub(super) fn clear(&mut self) {
        self.is_usual.clear();
        self.searches.clear();
        self.members.clear();
    }

    /// The element at one of the positions that [`Lifter::members`] gives.
    pub(super) fn element(&self, position: usize) -> u32 {
        self.members[position].0
    }

    fn check_limit(&self) -> Lifted {
        if self.is_usual.len().max(self.searches.len()) < SEARCH_LIMIT {
            return Ok(());
        }
        Err(ErrorKind::Limit { what: "arrays of textures", limit: SEARCH_LIMIT as u64 })
    }
}

impl Lifter<'_> {
    /// Makes a copy of `all` for each class among its `count` textures, of which `index` picks one.
    pub(super) fn choose_by_class(
        &mut self,
        all: Target,
        count: u32,
        index: Value,
        question: TextureQuestion,
    ) -> Lifted<Choice> {
        if self.is_usual(all.source, count, question)? {
            return Ok(Choice::One(all));
        }
        let members = self.members(all.source, count, question)?;
        let state = &mut self.scratch.texture;
        let members = &state.classes.members[members];
        let Some(&(_, first)) = members.first() else { return Ok(Choice::One(all)) };
        state.arms.clear();
        state.labels.clear();
        for &(element, traits) in members.iter().filter(|&&(_, traits)| traits != first) {
            let arm = state.arms.iter().position(|arm| arm.traits == traits).unwrap_or_else(|| {
                state.arms.push(Target { traits, ..all });
                state.arms.len() - 1
            });
            state.labels.push((self.b.constant(element), arm));
        }
        let first = Target { traits: first, ..all };
        state.arms.push(first);
        Ok(if state.labels.is_empty() { Choice::One(first) } else { Choice::Switch(index) })
    }

    /// Asking this first keeps it out of the key which elements of an ordinary array are bound.
    fn is_usual(&mut self, source: Source, count: u32, question: TextureQuestion) -> Lifted<bool> {
        let classes = &mut self.scratch.texture.classes;
        if let Some(&known) = classes.is_usual.get(&(source, count, question)) {
            return Ok(known);
        }
        classes.check_limit()?;
        let is_usual = (0..count.min(SEARCHED_HANDLES)).all(|element| {
            self.guest.texture_is_usual(self.stage, element_of(source, element), question)
        });
        classes.is_usual.insert((source, count, question), is_usual);
        Ok(is_usual)
    }

    /// The positions of the elements that an access may be meant for.
    pub(super) fn members(
        &mut self,
        source: Source,
        count: u32,
        question: TextureQuestion,
    ) -> Lifted<Range<usize>> {
        let classes = &mut self.scratch.texture.classes;
        if let Some(known) = classes.searches.get(&(source, count, question)) {
            return Ok(known.clone());
        }
        classes.check_limit()?;
        let start = classes.members.len();
        classes.members.extend((0..count.min(SEARCHED_HANDLES)).filter_map(|element| {
            let handle = element_of(source, element);
            Some((element, self.guest.texture_if_meant(self.stage, handle, question)?))
        }));
        classes.searches.insert((source, count, question), start..classes.members.len());
        Ok(start..classes.members.len())
    }
}
