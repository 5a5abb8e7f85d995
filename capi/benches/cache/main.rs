//! The cache's times on the game cases of the corpus, through Rust and through the C interface.
//!
//! Each figure but the warm-up's is the mean for one pipeline, over all of them in turn.
#![allow(missing_docs, reason = "Criterion's macros make undocumented functions")]
#![allow(unsafe_code, reason = "it calls the C interface")]

#[path = "../call.rs"]
mod call;
mod guest;

use std::ffi::{CStr, CString};
use std::hint::black_box;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use call::call;
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use guest::Emulated;
use heaviside::{Compiler, Profile};
use heaviside_cache::file::{Attachment, Entry, PipelineKey, Reader, Writer};
use heaviside_cache::{Cache, Capture, Options, Pipeline, Request};
use heaviside_capi as c;
use heaviside_dumps::Case;

const WARM_UP_PROGRAMS: usize = 20_000;

/// The calls that are timed.
trait Interface {
    const NAME: &str;
    type Guest<'a>;
    type Pipeline;

    fn new() -> Self;
    fn guest(emulated: &Emulated) -> Self::Guest<'_>;
    fn identify(&self, guest: &Self::Guest<'_>) -> Self::Pipeline;
    fn get(&self, pipeline: &Self::Pipeline, guest: &Self::Guest<'_>);
    fn invalidate(&self);
    /// Gives the number of variants afterwards.
    fn warm_up(&self, path: &CStr) -> usize;
}

impl Interface for Cache {
    const NAME: &str = "rust";
    type Guest<'a> = &'a Emulated;
    type Pipeline = Pipeline;

    fn new() -> Self {
        Self::new(Options::new(Profile::vulkan_full()))
    }

    fn guest(emulated: &Emulated) -> &Emulated {
        emulated
    }

    fn identify(&self, guest: &&Emulated) -> Pipeline {
        self.identify(*guest, Request::default())
    }

    fn get(&self, pipeline: &Pipeline, guest: &&Emulated) {
        black_box(self.get_or_translate(pipeline, *guest));
    }

    fn invalidate(&self) {
        self.invalidate(0..u32::MAX);
    }

    fn warm_up(&self, path: &CStr) -> usize {
        self.warm_up(Reader::open(path.to_str().unwrap()).unwrap(), drop).run();
        self.statistics().variants
    }
}

impl Interface for Box<c::Cache> {
    const NAME: &str = "c";
    type Guest<'a> = Box<c::Guest>;
    type Pipeline = std::mem::MaybeUninit<c::Pipeline>;

    fn new() -> Self {
        let mut cache = None;
        call!(hv_cache_new(Some(&Profile::vulkan_full()), null(), &mut cache));
        cache.unwrap()
    }

    fn guest(emulated: &Emulated) -> Box<c::Guest> {
        emulated.to_c()
    }

    fn identify(&self, guest: &Box<c::Guest>) -> Self::Pipeline {
        let mut pipeline = Self::Pipeline::uninit();
        let error =
            call!(hv_cache_identify(Some(self), Some(guest), null(), pipeline.as_mut_ptr()));
        assert!(error.is_none());
        pipeline
    }

    fn get(&self, pipeline: &Self::Pipeline, guest: &Box<c::Guest>) {
        let (mut variant, on_miss) = (null(), c::OnMiss::Translate as u32);
        call!(hv_cache_get(
            Some(self),
            pipeline.as_ptr().as_ref(),
            Some(guest),
            on_miss,
            &mut variant
        ));
        assert!(!variant.is_null());
        call!(hv_variant_release(variant));
    }

    fn invalidate(&self) {
        call!(hv_cache_invalidate(Some(self), 0, u32::MAX));
    }

    fn warm_up(&self, path: &CStr) -> usize {
        let mut warm_up = None;
        call!(hv_warm_up_new(Some(self), path.as_ptr(), None, null_mut(), &mut warm_up));
        call!(hv_warm_up_run(warm_up.as_deref()));
        self.statistics().variants
    }
}

fn game_cases() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus/game");
    let mut folders: Vec<_> = folder.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    folders.sort();
    folders.iter().map(|folder| Case::load(folder).unwrap()).collect()
}

/// Fills a file with copies of the cases. Each program differs in a scheduling word, which makes it
/// a program of its own. Gives the number of pipelines.
fn write_large_file(cases: &[Case], path: &Path) -> usize {
    let capture = |case| Capture::new(&mut Compiler::new(), case, Request::default());
    let captures: Vec<_> = cases.iter().map(|case: &Case| capture(case)).collect();
    let (mut entries, mut programs) = (Vec::new(), 0);
    for mut capture in captures.into_iter().cycle() {
        for (kind, program) in &mut capture.snapshot.programs {
            program.code[kind.header_bytes() as usize..][..8]
                .copy_from_slice(&(programs as u64).to_le_bytes());
            programs += 1;
        }
        let key = Attachment::Key(PipelineKey { api: None, bytes: vec![1; 256] });
        entries.push(Entry { capture, attachments: vec![key] });
        if programs >= WARM_UP_PROGRAMS {
            break;
        }
    }
    Writer::open(path).unwrap().add(&entries).unwrap();
    entries.len()
}

/// Times `work` on each pipeline, after `prepare` has run once, untimed.
fn mean_time<S>(
    rounds: u64,
    pipelines: usize,
    mut prepare: impl FnMut() -> S,
    work: impl Fn(&S, usize),
) -> Duration {
    let round = |_| {
        let prepared = prepare();
        let start = Instant::now();
        (0..pipelines).for_each(|index| work(&prepared, index));
        start.elapsed()
    };
    (0..rounds).map(round).sum::<Duration>() / pipelines as u32
}

fn time<I: Interface>(criterion: &mut Criterion, cases: &[Case]) {
    let emulated: Vec<_> =
        cases.iter().zip(0..).map(|(case, it)| Emulated::new(case, it << 20)).collect();
    let (guests, count) = (Vec::from_iter(emulated.iter().map(I::guest)), cases.len());
    let cache = I::new();
    let identify = |cache: &I, index: usize| drop(black_box(cache.identify(&guests[index])));
    let draw = |cache: &I, index: usize| cache.get(&cache.identify(&guests[index]), &guests[index]);
    let mut group = criterion.benchmark_group(I::NAME);
    let mut bench = |name: &str, rounds: &mut dyn FnMut(u64) -> Duration| {
        group.bench_function(name, |bencher| bencher.iter_custom(&mut *rounds));
    };

    (0..count).for_each(|index| draw(&cache, index));
    let pipelines: Vec<_> = guests.iter().map(|guest| cache.identify(guest)).collect();
    let hit = |(): &(), index: usize| cache.get(&pipelines[index], &guests[index]);
    bench("hit", &mut |rounds| mean_time(rounds, count, || (), hit));
    bench("identify known", &mut |rounds| {
        mean_time(rounds, count, || (), |(), it| identify(&cache, it))
    });
    bench("identify new", &mut |rounds| {
        mean_time(rounds, count, || cache.invalidate(), |(), it| identify(&cache, it))
    });
    bench("miss", &mut |rounds| mean_time(rounds, count, I::new, draw));

    let mut file = None;
    group.sampling_mode(SamplingMode::Flat).sample_size(10).bench_function("warm-up", |bencher| {
        let (path, pipelines) = file.get_or_insert_with(|| {
            let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
            let pipelines = write_large_file(cases, &path);
            (path, pipelines)
        });
        let path = CString::new(path.to_str().unwrap()).unwrap();
        let warm_up = |cache: &I, _| assert_eq!(cache.warm_up(&path), *pipelines);
        bencher.iter_custom(|rounds| mean_time(rounds, 1, I::new, warm_up));
    });
}

fn benches(criterion: &mut Criterion) {
    let cases = game_cases();
    time::<Cache>(criterion, &cases);
    time::<Box<c::Cache>>(criterion, &cases);
}

criterion_group!(group, benches);
criterion_main!(group);
