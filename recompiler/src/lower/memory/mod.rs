//! Spells guest memory accesses in terms of what the host has.
//!
//! The lifter does so at once where it can see the memory that an address names. Other global
//! addresses wait for [`resolve_global`], which traces them through the finished function.

mod atomic;
mod coherence;
mod global;
mod limits;
mod location;
mod pointer;
mod provenance;
mod recent;
mod spills;
mod trace;
mod transfer;

use heaviside_ir::{Buffer, BufferId, Builder, Profile, Program, Source, Space, Value, Var};

pub(crate) use self::coherence::order_memory;
pub(crate) use self::global::resolve_global;
pub(crate) use self::limits::fit_buffers;
pub(crate) use self::location::Location;
pub(crate) use self::provenance::evident_pointer;
pub(crate) use self::recent::Recent;
pub(crate) use self::spills::promote_spills;
use crate::memory::Words;

/// The buffers that the passes on memory reuse from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    tracer: trace::Tracer,
    searched: Vec<BufferId>,
    open_loops: Vec<usize>,
    variables: Vec<Var>,
}

/// Adds memory accesses to a program.
pub(crate) struct Memory<'a> {
    pub(crate) b: &'a mut Builder,
    pub(crate) program: &'a mut Program,
    pub(crate) profile: &'a Profile,
    pub(crate) recent: &'a mut Recent,
}

impl Memory<'_> {
    /// The words that `body` gives where `condition` holds, and zeros elsewhere.
    pub(crate) fn or_zeros(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Words,
    ) -> Words {
        self.either(condition, body, |_| [Builder::ZERO; 4])
    }

    /// The words that one of two arms gives; the first decides how many there are.
    pub(crate) fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Words,
        otherwise: impl FnOnce(&mut Self) -> Words,
    ) -> Words {
        let marker = self.b.begin_if(condition);
        let mut words = then(self);
        self.b.begin_else();
        let others = otherwise(self);
        self.b.end_if();
        for (word, other) in words.iter_mut().zip(others).filter(|(word, _)| **word != Value::NONE)
        {
            *word = self.b.phi(marker, self.b.ty(*word), [*word, other]);
        }
        words
    }
}

#[inline(always)]
fn find_buffer(program: &Program, space: Space, source: Source) -> Option<BufferId> {
    let is_wanted = |buffer: &Buffer| buffer.space == space && buffer.source == source;
    program.buffers.iter().position(is_wanted).map(|index| BufferId(index as u16))
}

/// The buffer of a space and a source, which is declared if it is new.
#[inline(always)]
fn declare_buffer(program: &mut Program, space: Space, source: Source, bytes: u32) -> BufferId {
    find_buffer(program, space, source)
        .unwrap_or_else(|| program.add_buffer(Buffer::new(space, source, bytes)))
}

/// The most storage buffers that a program gets, however many the host has: each access looks through them.
fn storage_limit(profile: &Profile) -> u32 {
    profile.limits.storage_buffers.min(256)
}

/// How many more storage buffers the program may declare.
fn storage_room(program: &Program, profile: &Profile) -> usize {
    let declared = program.buffers.iter().filter(|buffer| buffer.space == Space::Storage).count();
    (storage_limit(profile) as usize).saturating_sub(declared)
}

fn has_device_addresses(profile: &Profile) -> bool {
    profile.features.device_addresses && profile.features.int64
}
