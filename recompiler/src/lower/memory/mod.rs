//! Spells guest memory accesses in terms of what the host has.

mod banks;
mod coherence;
mod global;
mod limits;
mod pointer;
mod search;
mod spills;
mod stores;
mod trace;

use heaviside_ir::{BufferId, Function, Profile, Program, Space, Var};
use heaviside_profile::Supply;

pub(super) use self::banks::{load_rows, trust_robustness};
pub(super) use self::coherence::order_memory;
pub(super) use self::global::resolve_global;
pub(super) use self::limits::fit_buffers;
pub(super) use self::spills::promote_spills;
pub(super) use self::stores::exchange_before_atomics;
use crate::memory::Recent;

/// The buffers that the passes on memory reuse from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    tracer: trace::Tracer,
    searched: Vec<BufferId>,
    recent: Recent,
    /// Boxed, so that taking the scratch allocates nothing.
    helper: Option<Box<Function>>,
    open_loops: Vec<usize>,
    variables: Vec<Var>,
}

/// The most storage buffers that a program gets, however many the host has: each access looks through them.
fn storage_limit(profile: &Profile) -> u32 {
    let numbers = profile.binding_ranges().map_or(u16::MAX, |ranges| ranges.storage_buffer.count);
    profile.limits.storage_buffers.min(numbers.min(256).into())
}

/// How many more storage buffers the program may declare.
fn storage_room(program: &Program, profile: &Profile) -> usize {
    let declared = program.buffers.iter().filter(|buffer| buffer.space == Space::Storage).count();
    (storage_limit(profile) as usize).saturating_sub(declared)
}

fn has_device_addresses(profile: &Profile) -> bool {
    profile.features.device_addresses
        && profile.features.int64
        && profile.supplies(Supply::MemoryMap)
}
