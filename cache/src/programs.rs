//! Which program lies at which guest address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use foldhash::fast::RandomState;
use heaviside::{Compiler, Guest, Key, ProgramIdentity, ProgramKind};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use crate::frozen::Frozen;

/// Past this many addresses, all are forgotten. Those in use cost one scan to find again.
const MOST_ADDRESSES: usize = 1 << 17;

type Place = (u32, ProgramKind);

/// A program's identity, and the jump tables that decided its extent.
pub(crate) struct Scanned {
    pub(crate) identity: ProgramIdentity,
    key: Key,
}

impl Scanned {
    /// A program that cannot be followed to its end is known by its bytes up to the fault, so that
    /// its failure is remembered like any other.
    pub(crate) fn new(compiler: &mut Compiler, guest: &dyn Guest, program: ProgramKind) -> Self {
        let identity = compiler.identify(guest, program);
        let key = compiler.last_key();
        let identity = identity.unwrap_or_else(|_| {
            let reached = compiler.snapshot(guest).programs.remove(&program).unwrap_or_default();
            // The fault may be the lack of the next byte.
            let end = reached.address.saturating_add(reached.code.len() as u32 + 1);
            ProgramIdentity { range: reached.address..end, hash: xxh3_128(&reached.code) }
        });
        Self { identity, key }
    }
}

#[derive(Default)]
pub(crate) struct Programs {
    known: papaya::HashMap<Place, Scanned, RandomState>,
    /// Held by whoever changes `known`.
    extents: Mutex<Extents>,
    generation: AtomicU64,
}

#[derive(Default)]
struct Extents {
    ends: BTreeMap<Place, u32>,
    longest: u32,
    /// How many writes the guest has made. A scan that one overlaps in time may have seen old code.
    writes: u64,
}

/// The guest at one moment, from which programs are identified.
pub(crate) struct Reading<'a> {
    pub(crate) guest: Frozen<'a>,
    /// How many writes the guest had made before.
    writes: u64,
}

impl Programs {
    /// A number that changes whenever a known program is forgotten.
    #[inline]
    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    #[inline]
    pub(crate) fn get<G: Guest + ?Sized>(
        &self,
        guest: &G,
        place: Place,
    ) -> Option<ProgramIdentity> {
        let known = self.known.pin();
        known.get(&place).filter(|it| it.key.holds(guest)).map(|it| it.identity.clone())
    }

    pub(crate) fn begin_reading<'a>(&self, guest: &'a dyn Guest) -> Reading<'a> {
        let writes = self.extents.lock().writes;
        Reading { guest: Frozen::new(guest), writes }
    }

    /// Reads a program, and remembers it in place of any other at its address.
    pub(crate) fn scan(
        &self,
        compiler: &mut Compiler,
        Reading { guest, writes }: &Reading<'_>,
        place @ (address, program): Place,
    ) -> ProgramIdentity {
        let scanned = Scanned::new(compiler, guest, program);
        let identity = scanned.identity.clone();
        let (mut extents, known) = (self.extents.lock(), self.known.pin());
        let is_in_place =
            guest.program_address(program) == Some(address) && guest.was_read_in_place(program);
        if extents.writes != *writes || !is_in_place {
            // Nothing would retire a `Pipeline` that rests on a program which is not remembered.
            self.generation.fetch_add(1, SeqCst);
            return identity;
        }
        let is_full = extents.ends.len() >= MOST_ADDRESSES;
        if is_full {
            extents.ends.clear();
            known.clear();
        }
        extents.longest = extents.longest.max(identity.range.len() as u32);
        extents.ends.insert(place, identity.range.end);
        if known.insert(place, scanned).is_some_and(|old| old.identity != identity) || is_full {
            self.generation.fetch_add(1, SeqCst);
        }
        identity
    }

    pub(crate) fn invalidate(&self, written: Range<u32>) {
        if written.is_empty() {
            return;
        }
        let mut extents = self.extents.lock();
        extents.writes += 1;
        let first = written.start.saturating_sub(extents.longest);
        let near = (first, ProgramKind::ALL[0])..(written.end, ProgramKind::ALL[0]);
        for (place, _) in extents.ends.extract_if(near, |_, end| *end > written.start) {
            self.known.pin().remove(&place);
            self.generation.fetch_add(1, SeqCst);
        }
    }
}
