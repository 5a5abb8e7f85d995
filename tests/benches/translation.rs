//! Times whole translations, and each of their phases.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput};
use heaviside::{Bindings, Compiler, Feature, Phase, Profile, ProgramKind};
use heaviside_dumps::Case;
use heaviside_isa::{Instruction, is_scheduling_word};
use heaviside_tests::{Shape, corpus, corpus_case, reference_profiles};

fn suite(name: &str) -> Vec<Case> {
    let names = corpus().into_iter().filter(|case| case.starts_with(&format!("{name}/")));
    names.map(|name| corpus_case(&name)).collect()
}

/// The profile, with what some cases are refused without.
fn with_stages(profile: Profile) -> Profile {
    profile.with(Feature::Tessellation).with(Feature::Geometry).with(Feature::VertexStores)
}

/// The encoding of every instruction of the cases.
fn instructions(cases: &[Case]) -> Vec<u64> {
    let mut compiler = Compiler::new();
    let mut words = Vec::new();
    for (case, kind) in cases.iter().flat_map(|case| ProgramKind::ALL.map(|kind| (case, kind))) {
        let Some(bytes) = case.code(kind) else { continue };
        let length = compiler.identify(case, kind).unwrap().range.len();
        let code = (0..).step_by(8).zip(bytes[kind.header_bytes() as usize..length].as_chunks().0);
        let code = code.filter(|&(address, _)| !is_scheduling_word(address));
        words.extend(code.map(|(_, &word)| u64::from_le_bytes(word)));
    }
    words
}

/// The time that translating the cases spends in one phase.
fn time_phase(
    compiler: &mut Compiler,
    cases: &[Case],
    profile: &Profile,
    phase: Phase,
) -> Duration {
    let (mut total, started) = (Duration::ZERO, Cell::new(None));
    let spent = Cell::from_mut(&mut total);
    let observe = |next: Option<Phase>| {
        let start = started.replace((next == Some(phase)).then(Instant::now));
        spent.set(spent.get() + start.map_or(Duration::ZERO, |start| start.elapsed()));
    };
    for case in cases {
        let bindings = &mut Bindings::default();
        black_box(compiler.translate_observed(case, profile, bindings, &observe).unwrap());
    }
    total
}

fn phases(criterion: &mut Criterion) {
    let (cases, mut compiler) = (suite("game"), Compiler::new());
    let words = instructions(&cases);
    let mut group = criterion.benchmark_group("phase");
    group.throughput(Throughput::Elements(words.len() as u64));
    // A translation decodes as it lifts, and only the fields that it needs.
    group.bench_function("decode", |bencher| {
        bencher.iter(|| {
            for &word in &words {
                black_box(Instruction::decode(word).and_then(|it| it.operation()));
            }
        });
    });
    for (name, phase, profile) in [
        ("flow", Phase::Flow, Profile::vulkan_full()),
        ("structure", Phase::Structure, Profile::vulkan_full()),
        ("lift", Phase::Lift, Profile::vulkan_full()),
        ("cleanup", Phase::Cleanup, Profile::vulkan_full()),
        ("lower", Phase::Lower, Profile::vulkan_full()),
        ("lower-minimal", Phase::Lower, with_stages(Profile::vulkan_minimal())),
        ("bind", Phase::Bind, Profile::vulkan_full()),
        ("spirv", Phase::Emit, Profile::vulkan_full()),
        ("glsl", Phase::Emit, Profile::opengl()),
    ] {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|rounds| {
                (0..rounds).map(|_| time_phase(&mut compiler, &cases, &profile, phase)).sum()
            });
        });
    }
}

/// Times the translation of some cases, with a warm compiler unless the group is `cold`.
fn whole(criterion: &mut Criterion, group: &str, id: BenchmarkId, cases: &[Case], to: &Profile) {
    let (mut compiler, is_cold) = (Compiler::new(), group == "cold");
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(instructions(cases).len() as u64));
    group.bench_function(id, |bencher| {
        bencher.iter(|| {
            for case in cases {
                if is_cold {
                    compiler = Compiler::new();
                }
                black_box(compiler.translate(case, to, &mut Bindings::default()).unwrap());
            }
        });
    });
}

fn suites(criterion: &mut Criterion) {
    let names = corpus();
    let mut names: Vec<_> = names.iter().filter_map(|name| Some(name.split_once('/')?.0)).collect();
    names.dedup();
    for name in names {
        let cases = suite(name);
        for (profile_name, profile) in reference_profiles() {
            let profile = with_stages(profile);
            whole(criterion, "suite", BenchmarkId::new(name, profile_name), &cases, &profile);
        }
    }
    let id = BenchmarkId::new("game", "vulkan");
    whole(criterion, "cold", id, &suite("game"), &Profile::vulkan_full());
}

fn shapes(criterion: &mut Criterion) {
    for shape in Shape::ALL {
        for size in [10_000, 100_000] {
            let id = BenchmarkId::new(shape.name, size);
            whole(criterion, "shape", id, &[shape.case(size)], &Profile::vulkan_full());
        }
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    phases(&mut criterion);
    suites(&mut criterion);
    shapes(&mut criterion);
    criterion.final_summary();
}
