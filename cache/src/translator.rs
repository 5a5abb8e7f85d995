//! The way of a miss, which callers, workers and warm-up share.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heaviside::{Compiler, Guest, Key, Profile};
use parking_lot::Mutex;

use crate::queue::Queue;
use crate::request::PipelineId;
use crate::store::Store;
use crate::{Capture, Request, Variant};

/// Enough that two threads with different pipelines seldom wait for each other.
const TURNS: usize = 1024;

pub(crate) struct Translator<V> {
    pub(crate) profile: Profile,
    pub(crate) store: Store<V>,
    pub(crate) queue: Queue,
    pub(crate) translations: AtomicU64,
    #[cfg(feature = "disk")]
    pub(crate) recorder: arc_swap::ArcSwapOption<crate::recording::Recorder>,
    idle_compilers: Mutex<Vec<Box<Compiler>>>,
    /// The most bytes that they may keep between them.
    idle_limit: usize,
    /// Which variant a guest needs is known only afterwards, so translations of a pipeline take turns.
    turns: Box<[Mutex<()>]>,
}

impl<V> Translator<V> {
    pub(crate) fn new(profile: Profile, memory_limit: usize) -> Self {
        Self {
            profile,
            store: Store::new(memory_limit),
            queue: Queue::default(),
            translations: AtomicU64::new(0),
            #[cfg(feature = "disk")]
            recorder: Default::default(),
            idle_compilers: Mutex::default(),
            idle_limit: memory_limit / 8,
            turns: std::iter::repeat_with(Mutex::default).take(TURNS).collect(),
        }
    }

    pub(crate) fn with_compiler<T>(&self, work: impl FnOnce(&mut Compiler) -> T) -> T {
        let idle = self.idle_compilers.lock().pop();
        let mut compiler = idle.unwrap_or_default();
        let result = work(&mut compiler);
        let mut idle = self.idle_compilers.lock();
        // A compiler's buffers stay as large as its largest program has made them.
        let bytes: usize = idle.iter().chain([&compiler]).map(|it| it.retained_bytes()).sum();
        if bytes <= self.idle_limit {
            idle.push(compiler);
        }
        result
    }

    /// Translates, unless another thread has done so by the time that it is this one's turn.
    /// A new variant is kept only if `admit` agrees.
    fn find_or_translate<E>(
        &self,
        compiler: &mut Compiler,
        (id, request): (PipelineId, &Request),
        guest: &dyn Guest,
        admit: impl FnOnce(&mut Compiler, &Key) -> Result<(), E>,
    ) -> Result<Arc<Variant<V>>, E> {
        let turn = self.turns[id.0 as usize % TURNS].lock();
        if let Some(variant) = self.store.find(id, guest) {
            return Ok(variant);
        }
        self.translations.fetch_add(1, Relaxed);
        let variant = Arc::new(Variant::translate(compiler, guest, &self.profile, request));
        admit(compiler, variant.key())?;
        let evicted = self.store.insert(id, Arc::clone(&variant));
        drop((turn, evicted));
        Ok(variant)
    }

    /// The variant for a guest that is at hand.
    pub(crate) fn of_guest(
        &self,
        compiler: &mut Compiler,
        (id, request): (PipelineId, &Request),
        guest: &dyn Guest,
    ) -> Arc<Variant<V>> {
        let Ok(variant) =
            self.find_or_translate(compiler, (id, request), guest, |compiler, key| {
                self.record(|| Capture::of_translation(compiler, guest, *request, key));
                Ok::<_, Infallible>(())
            });
        variant
    }

    /// The variant for a captured guest, unless the capture lacks an answer.
    pub(crate) fn of_capture(
        &self,
        compiler: &mut Compiler,
        (id, capture): (PipelineId, &Capture),
        when_new: impl FnOnce(),
    ) -> Option<Arc<Variant<V>>> {
        let admit = |_: &mut _, key: &Key| capture.answers(key).then(when_new).ok_or(());
        self.find_or_translate(compiler, (id, &capture.request), &capture.snapshot, admit).ok()
    }

    pub(crate) fn serve(&self, compiler: &mut Compiler, id: PipelineId, capture: &Capture) {
        if self.of_capture(compiler, (id, capture), || self.record(|| capture.clone())).is_none() {
            self.queue.hand_back(id);
        }
    }

    #[cfg(not(feature = "disk"))]
    fn record(&self, _: impl FnOnce() -> Capture) {}

    #[cfg(feature = "disk")]
    fn record(&self, capture: impl FnOnce() -> Capture) {
        if let Some(recorder) = &*self.recorder.load() {
            recorder.add(capture().into());
        }
    }
}
