//! Translating a whole cache file.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use heaviside::Compiler;
use parking_lot::Mutex;

use crate::file::{Attachment, Damage, Entry, Packed, PipelineKey, Reader};
use crate::programs::Scanned;
use crate::translator::Translator;
use crate::{Cache, Request, Variant};

/// A pipeline that a warm-up has put in the cache.
#[derive(Debug)]
#[non_exhaustive]
pub struct Warmed<V = ()> {
    /// What was asked for when it was recorded.
    pub request: Request,
    /// Its translation, which may be a failure. Several pipelines of a file may share one.
    pub variant: Arc<Variant<V>>,
    /// The embedder's keys, for every API.
    pub keys: Vec<PipelineKey>,
}

/// How far a warm-up has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The pipelines in the file.
    pub total: u64,
    /// Those that have been handed over.
    pub warmed: u64,
    /// Those that lack an answer which this profile needs. They are left for a draw to translate.
    pub passed_over: u64,
    /// The damaged parts of the file.
    pub damaged: u64,
}

type Item<V> = Result<Warmed<V>, Damage>;
type Callback<'a, V> = Box<dyn FnMut(Item<V>) + Send + 'a>;

/// A warm-up, which threads share by reference. It begins when one calls [`WarmUp::run`] or
/// [`WarmUp::work`].
pub struct WarmUp<'a, V = ()> {
    translator: Arc<Translator<V>>,
    /// The file, and the number of the next batch.
    source: Mutex<(Reader, u64)>,
    delivery: Mutex<Delivery<'a, V>>,
    is_cancelled: AtomicBool,
    total: u64,
    warmed: AtomicU64,
    passed_over: AtomicU64,
    damaged: AtomicU64,
}

struct Delivery<'a, V> {
    callback: Callback<'a, V>,
    next_batch: u64,
    /// The batches that were finished before their turn.
    early: BTreeMap<u64, Vec<Item<V>>>,
}

impl<V> Cache<V> {
    /// Prepares to translate all of a file. `callback` gets each pipeline, or the damage in its
    /// place, in the order of first use: one at a time, on the threads that do the work.
    ///
    /// ```
    /// use heaviside::Profile;
    /// use heaviside_cache::{Cache, Options, file::Reader};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("game.hvcache");
    ///
    /// let cache: Cache = Cache::new(Options::new(Profile::opengl()));
    /// cache.record_to(&path)?;
    /// let warm_up = cache.warm_up(Reader::open(&path)?, |pipeline| match pipeline {
    ///     Ok(pipeline) => println!("{} host pipelines to make", pipeline.keys.len()),
    ///     Err(damage) => eprintln!("{damage}"),
    /// });
    /// let progress = warm_up.run();
    /// assert_eq!(progress.warmed, progress.total);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn warm_up<'a>(
        &self,
        file: Reader,
        callback: impl FnMut(Result<Warmed<V>, Damage>) + Send + 'a,
    ) -> WarmUp<'a, V> {
        let callback = Box::new(callback);
        WarmUp {
            translator: Arc::clone(&self.translator),
            total: file.pipelines(),
            source: Mutex::new((file, 0)),
            delivery: Mutex::new(Delivery { callback, next_batch: 0, early: BTreeMap::new() }),
            is_cancelled: AtomicBool::new(false),
            warmed: AtomicU64::new(0),
            passed_over: AtomicU64::new(0),
            damaged: AtomicU64::new(0),
        }
    }
}

impl<V: Send + Sync> WarmUp<'_, V> {
    /// Works on all cores, this thread among them, until it is done or cancelled.
    pub fn run(&self) -> Progress {
        thread::scope(|scope| {
            for _ in 1..thread::available_parallelism().map_or(1, NonZero::get) {
                // A thread that does not start leaves its share to the others.
                let builder = thread::Builder::new().name("heaviside-warm".into());
                let _ = builder.spawn_scoped(scope, || self.work());
            }
            self.work();
        });
        self.progress()
    }

    /// Lends this thread until nothing is left to take. The warm-up is done when every call has returned.
    pub fn work(&self) {
        self.translator.with_compiler(|compiler| {
            while let Some((number, batch)) = self.next_batch() {
                let wanted = batch.into_iter().take_while(|_| !self.is_cancelled.load(Relaxed));
                let items = wanted.filter_map(|packed| {
                    let translator = &self.translator;
                    translator.queue.help(|id, capture| translator.serve(compiler, id, capture));
                    let entry = packed.and_then(Packed::unpack);
                    entry.map(|entry| self.translate(compiler, entry)).transpose()
                });
                self.deliver(number, items.collect());
            }
        });
    }

    /// Stops it, from any thread. A callback that is under way is the last.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// How far it has come, from any thread.
    pub fn progress(&self) -> Progress {
        let [warmed, passed_over, damaged] =
            [&self.warmed, &self.passed_over, &self.damaged].map(|count| count.load(Relaxed));
        Progress { total: self.total.max(warmed + passed_over), warmed, passed_over, damaged }
    }

    fn next_batch(&self) -> Option<(u64, Vec<Result<Packed, Damage>>)> {
        if self.is_cancelled.load(Relaxed) {
            return None;
        }
        let (file, number) = &mut *self.source.lock();
        let batch = file.next_batch()?;
        *number += 1;
        Some((*number - 1, batch))
    }

    fn translate(&self, compiler: &mut Compiler, entry: Entry) -> Option<Warmed<V>> {
        let Entry { capture, attachments } = entry;
        let (request, guest) = (capture.request, &capture.snapshot);
        let id = request.id(guest, |kind, _| Scanned::new(compiler, guest, kind).identity.hash);
        let Some(variant) = self.translator.of_capture(compiler, (id, &capture), || ()) else {
            self.passed_over.fetch_add(1, Relaxed);
            return None;
        };
        let keys = attachments.into_iter().filter_map(Attachment::into_key).collect();
        Some(Warmed { request, variant, keys })
    }

    fn deliver(&self, number: u64, items: Vec<Item<V>>) {
        let delivery = &mut *self.delivery.lock();
        delivery.early.insert(number, items);
        while let Some(items) = delivery.early.remove(&delivery.next_batch) {
            delivery.next_batch += 1;
            for item in items.into_iter().take_while(|_| !self.is_cancelled.load(Relaxed)) {
                if item.is_ok() { &self.warmed } else { &self.damaged }.fetch_add(1, Relaxed);
                (delivery.callback)(item);
            }
        }
    }
}
