//! The variants in memory. Readers take no lock; writers evict by the clock algorithm.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::fast::RandomState;
use heaviside::Guest;
use parking_lot::Mutex;

use crate::Variant;
use crate::request::PipelineId;

/// Bounds the time of a look-up, which tries each variant of a pipeline in turn.
const MOST_VARIANTS: usize = 1024;

/// A variant with its place on the clock.
type Resident<V> = (u64, Arc<Variant<V>>);

pub(crate) struct Store<V> {
    /// The map frees what it drops at its leisure. The lists do not, so an eviction releases the
    /// embedder's value at once.
    pipelines: papaya::HashMap<PipelineId, ArcSwap<Vec<Resident<V>>>, RandomState>,
    /// Held by whoever changes `pipelines`.
    clock: Mutex<Clock<V>>,
    memory_limit: usize,
}

struct Clock<V> {
    residents: BTreeMap<u64, (PipelineId, Arc<Variant<V>>)>,
    next_place: u64,
    hand: u64,
    usage: Usage,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) variants: usize,
    pub(crate) bytes: usize,
    pub(crate) evictions: u64,
}

impl<V> Store<V> {
    pub(crate) fn new(memory_limit: usize) -> Self {
        let clock =
            Clock { residents: BTreeMap::new(), next_place: 0, hand: 0, usage: Usage::default() };
        Self { pipelines: papaya::HashMap::default(), clock: Mutex::new(clock), memory_limit }
    }

    #[inline]
    pub(crate) fn find<G: Guest + ?Sized>(
        &self,
        id: PipelineId,
        guest: &G,
    ) -> Option<Arc<Variant<V>>> {
        let variants = self.pipelines.pin().get(&id)?.load();
        let (_, variant) = variants.iter().find(|(_, variant)| variant.key().holds(guest))?;
        variant.mark_used();
        Some(Arc::clone(variant))
    }

    /// Adds a variant, which stays even if it is over the limit by itself. Gives those that make
    /// room for it: dropping them runs the embedder's code, so the caller does that under no lock.
    #[must_use]
    pub(crate) fn insert(&self, id: PipelineId, variant: Arc<Variant<V>>) -> Vec<Arc<Variant<V>>> {
        let clock = &mut *self.clock.lock();
        let mut evicted = Vec::new();
        clock.usage.bytes += variant.bytes();
        while clock.usage.bytes > self.memory_limit
            && let Some(place) = clock.next_victim()
        {
            evicted.extend(self.evict(clock, place));
        }

        let pipelines = self.pipelines.pin();
        let list = pipelines.get_or_insert_with(id, ArcSwap::default);
        if let siblings = list.load()
            && siblings.len() >= MOST_VARIANTS
        {
            let unused = siblings.iter().find(|(_, sibling)| !sibling.take_used());
            evicted.extend(self.evict(clock, unused.unwrap_or(&siblings[0]).0));
        }
        let resident = (clock.next_place, Arc::clone(&variant));
        list.store(Arc::new(list.load().iter().cloned().chain([resident]).collect()));
        clock.residents.insert(clock.next_place, (id, variant));
        clock.next_place += 1;
        evicted
    }

    pub(crate) fn usage(&self) -> Usage {
        let clock = self.clock.lock();
        Usage { variants: clock.residents.len(), ..clock.usage }
    }

    fn evict(&self, clock: &mut Clock<V>, place: u64) -> Option<Arc<Variant<V>>> {
        let (id, variant) = clock.residents.remove(&place)?;
        clock.usage.bytes -= variant.bytes();
        clock.usage.evictions += 1;
        let pipelines = self.pipelines.pin();
        let list = pipelines.get(&id)?;
        list.store(Arc::new(list.load().iter().filter(|it| it.0 != place).cloned().collect()));
        if list.load().is_empty() {
            pipelines.remove(&id);
        }
        Some(variant)
    }
}

impl<V> Clock<V> {
    /// The next variant that has had no hit since the hand last passed it.
    fn next_victim(&mut self) -> Option<u64> {
        let mut turn = self.residents.range(self.hand..).chain(self.residents.range(..self.hand));
        let first = turn.clone().next();
        let (&place, _) = turn.find(|(_, (_, variant))| !variant.take_used()).or(first)?;
        self.hand = place;
        Some(place)
    }
}
