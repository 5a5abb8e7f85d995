//! The variant of the last draw, which serves the next unless something that it rests on has changed.

use std::sync::{Arc, Weak};

use heaviside::{Changes, Guest};

use crate::translator::Translator;
use crate::{Cache, OnMiss, Pipeline, Request, Variant};

/// What [`Cache::track`] remembers from one draw to the next. Keep one for each guest and request.
pub struct Tracker<V = ()> {
    request: Request,
    /// The cache that the rest came from. While this is held, no other can have its address.
    cache: Weak<Translator<V>>,
    pipeline: Option<Pipeline>,
    variant: Option<Arc<Variant<V>>>,
}

impl<V> Tracker<V> {
    /// A tracker that has seen no draw yet.
    pub fn new(request: Request) -> Self {
        Self { request, cache: Weak::new(), pipeline: None, variant: None }
    }

    /// The programs of the last draw.
    pub fn pipeline(&self) -> Option<&Pipeline> {
        self.pipeline.as_ref()
    }
}

impl<V> Cache<V> {
    /// The variant for a draw, given all that may have changed since the last call with this
    /// tracker. It identifies the programs when it must, and asks the guest only about what changed.
    /// Writes to code are not among the changes: report them to [`Cache::invalidate`].
    #[inline]
    pub fn track<'a, G: Guest>(
        &self,
        tracker: &'a mut Tracker<V>,
        guest: &G,
        changes: Changes,
        on_miss: OnMiss,
    ) -> Option<&'a Arc<Variant<V>>> {
        let has_same_programs = !changes.intersects(Changes::PROGRAMS | Changes::CODE_REGION)
            && tracker.cache.as_ptr() == Arc::as_ptr(&self.translator)
            && tracker.pipeline.as_ref().is_some_and(|pipeline| self.is_current(pipeline));
        match &tracker.variant {
            Some(last) if has_same_programs && last.key().holds_after(changes, guest) => {
                last.mark_used();
            }
            _ => {
                // If the guest panics, the changes are lost, so nothing may be left to trust.
                tracker.variant = None;
                let known = tracker.pipeline.take().filter(|_| has_same_programs);
                let pipeline = known.unwrap_or_else(|| self.identify_for(tracker, guest, changes));
                tracker.variant = self.look_up(&pipeline, guest, on_miss);
                tracker.pipeline = Some(pipeline);
            }
        }
        tracker.variant.as_ref()
    }

    fn identify_for<G: Guest>(
        &self,
        tracker: &mut Tracker<V>,
        guest: &G,
        changes: Changes,
    ) -> Pipeline {
        if changes.contains(Changes::CODE_REGION) {
            self.invalidate(0..u32::MAX);
        }
        if tracker.cache.as_ptr() != Arc::as_ptr(&self.translator) {
            tracker.cache = Arc::downgrade(&self.translator);
        }
        self.identify(guest, tracker.request)
    }
}
