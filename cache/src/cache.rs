//! The cache in memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};

use heaviside::{Compiler, Guest, Profile, ProgramIdentity, ProgramKind};

use crate::programs::{Programs, Reading};
use crate::queue::Job;
use crate::request::PipelineId;
use crate::store::Usage;
use crate::translator::Translator;
use crate::{Capture, Pipeline, Priority, Request, Variant};

/// How a [`Cache`] is set up.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The host that every variant is for.
    pub profile: Profile,
    /// The bytes that variants may take, the embedder's values aside. Past it, those that have
    /// gone without a hit are evicted. Between misses, compilers keep their buffers only up to a
    /// further eighth of it. It starts at 1 GiB.
    pub memory_limit: usize,
    /// The threads that serve [`Cache::get_or_queue`]. It starts at 1.
    pub workers: usize,
}

impl Options {
    /// The usual options for a host.
    pub fn new(profile: Profile) -> Self {
        Self { profile, memory_limit: 1 << 30, workers: 1 }
    }
}

/// What a look-up does about a miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnMiss {
    /// Translates it on this thread.
    Translate,
    /// Leaves it to a worker, as [`Cache::get_or_queue`] does.
    Queue(Priority),
    /// Nothing.
    Nothing,
}

/// What a [`Cache`] holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The variants in memory.
    pub variants: usize,
    /// The memory that they take.
    pub bytes: usize,
    /// The translations so far, failed ones included.
    pub translations: u64,
    /// The variants evicted so far.
    pub evictions: u64,
}

/// Finished shaders, by guest programs and state. Any number of threads may share it.
///
/// Each variant has room for a `V` of the embedder's. A guest is called only on the thread that
/// passes it in, before that call returns, and must not call the cache in turn.
pub struct Cache<V = ()> {
    programs: Programs,
    pub(crate) translator: Arc<Translator<V>>,
    workers: Vec<JoinHandle<()>>,
}

impl<V: Send + Sync + 'static> Cache<V> {
    /// An empty cache, with as many of its workers as the system will start.
    pub fn new(options: Options) -> Self {
        let translator = Arc::new(Translator::new(options.profile, options.memory_limit));
        let start_worker = |_| {
            let translator = Arc::clone(&translator);
            let serve = move || {
                translator.queue.work(|id, capture| {
                    translator.with_compiler(|compiler| translator.serve(compiler, id, capture));
                });
            };
            thread::Builder::new().name("heaviside-work".into()).spawn(serve).ok()
        };
        let workers = (0..options.workers).map_while(start_worker).collect();
        Self { programs: Programs::default(), translator, workers }
    }
}

impl<V> Cache<V> {
    /// Finds out which programs the guest has bound. Code is read only at an address that is new
    /// or has been [invalidated](Cache::invalidate).
    #[inline]
    pub fn identify<G: Guest>(&self, guest: &G, request: Request) -> Pipeline {
        let generation = self.programs.generation();
        let id =
            request.id(guest, |program, address| self.program_at(guest, program, address).hash);
        Pipeline { id, generation, request }
    }

    /// The hash of one of the guest's programs, and the addresses to watch for writes.
    pub fn program<G: Guest>(&self, guest: &G, program: ProgramKind) -> Option<ProgramIdentity> {
        Some(self.program_at(guest, program, guest.program_address(program)?))
    }

    /// Forgets the programs that overlap a range of the code region, to which the guest has
    /// written. Their variants stay, in case the same code comes back.
    pub fn invalidate(&self, written: Range<u32>) {
        self.programs.invalidate(written);
    }

    /// The variant for the guest's present state, if there is one. It allocates nothing and waits
    /// for nothing, unless a program has to be identified again.
    #[inline]
    pub fn get<G: Guest>(&self, pipeline: &Pipeline, guest: &G) -> Option<Arc<Variant<V>>> {
        self.translator.store.find(self.current_id(pipeline, guest), guest)
    }

    /// The variant for the guest's present state. A miss is translated on this thread.
    #[inline]
    pub fn get_or_translate<G: Guest>(&self, pipeline: &Pipeline, guest: &G) -> Arc<Variant<V>> {
        self.get(pipeline, guest).unwrap_or_else(|| self.translate(&pipeline.request, guest))
    }

    /// The variant for the guest's present state, if there is one. A miss is captured and left to
    /// a worker, so ask again at a later draw; to wait, call [`Cache::get_or_translate`].
    ///
    /// It is translated on this thread if there are no workers, or if a worker has found that it
    /// needs more of the guest than a capture holds.
    #[inline]
    pub fn get_or_queue<G: Guest>(
        &self,
        pipeline: &Pipeline,
        guest: &G,
        priority: Priority,
    ) -> Option<Arc<Variant<V>>> {
        let id = self.current_id(pipeline, guest);
        let found = self.translator.store.find(id, guest);
        found.or_else(|| self.queue(id, &pipeline.request, guest, priority))
    }

    /// One of the three look-ups above, chosen at run time.
    #[inline]
    pub fn look_up<G: Guest>(
        &self,
        pipeline: &Pipeline,
        guest: &G,
        on_miss: OnMiss,
    ) -> Option<Arc<Variant<V>>> {
        match on_miss {
            OnMiss::Translate => Some(self.get_or_translate(pipeline, guest)),
            OnMiss::Queue(priority) => self.get_or_queue(pipeline, guest, priority),
            OnMiss::Nothing => self.get(pipeline, guest),
        }
    }

    /// Waits until the workers have nothing left to do.
    pub fn wait_until_idle(&self) {
        self.translator.queue.wait_until_idle();
    }

    /// The host that every variant is for.
    pub fn profile(&self) -> &Profile {
        &self.translator.profile
    }

    /// What it holds and has done.
    pub fn statistics(&self) -> Statistics {
        let Usage { variants, bytes, evictions } = self.translator.store.usage();
        let translations = self.translator.translations.load(Relaxed);
        Statistics { variants, bytes, translations, evictions }
    }

    /// Whether no program has been forgotten since the pipeline was identified.
    #[inline]
    pub(crate) fn is_current(&self, pipeline: &Pipeline) -> bool {
        pipeline.generation == self.programs.generation()
    }

    #[inline]
    fn current_id<G: Guest>(&self, pipeline: &Pipeline, guest: &G) -> PipelineId {
        if self.is_current(pipeline) {
            pipeline.id
        } else {
            self.identify(guest, pipeline.request).id
        }
    }

    #[inline]
    fn program_at<G: Guest>(&self, guest: &G, kind: ProgramKind, address: u32) -> ProgramIdentity {
        let scan = |compiler: &mut _| {
            self.programs.scan(compiler, &self.programs.begin_reading(guest), (address, kind))
        };
        let known = self.programs.get(guest, (address, kind));
        known.unwrap_or_else(|| self.translator.with_compiler(scan))
    }

    /// Reads the programs again, so that a write which went unreported files no variant under the
    /// hash of other code.
    fn fresh_id(
        &self,
        compiler: &mut Compiler,
        request: &Request,
        reading: &Reading<'_>,
    ) -> PipelineId {
        let scan = |kind, address| self.programs.scan(compiler, reading, (address, kind)).hash;
        request.id(&reading.guest, scan)
    }

    #[cold]
    fn translate(&self, request: &Request, guest: &dyn Guest) -> Arc<Variant<V>> {
        let reading = self.programs.begin_reading(guest);
        self.translator.with_compiler(|compiler| {
            let id = self.fresh_id(compiler, request, &reading);
            self.translator.of_guest(compiler, (id, request), &reading.guest)
        })
    }

    #[cold]
    fn queue(
        &self,
        id: PipelineId,
        request: &Request,
        guest: &dyn Guest,
        priority: Priority,
    ) -> Option<Arc<Variant<V>>> {
        let queue = &self.translator.queue;
        if self.workers.is_empty() || queue.take_back(id) {
            return Some(self.translate(request, guest));
        }
        if !queue.join(id, guest, priority) {
            let reading = self.programs.begin_reading(guest);
            let job = self.translator.with_compiler(|compiler| Job {
                id: self.fresh_id(compiler, request, &reading),
                capture: Capture::new(compiler, &reading.guest, *request),
                asked: compiler.last_key(),
            });
            queue.push(job, priority);
        }
        None
    }
}

/// Abandons the queued misses, and writes out what has been recorded.
impl<V> Drop for Cache<V> {
    fn drop(&mut self) {
        self.translator.queue.close();
        for worker in self.workers.drain(..) {
            let _ = worker.join();
        }
    }
}
