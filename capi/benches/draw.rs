//! The time from a draw to its variant, through the guest of registers, in Rust and in C.
//!
//! The pipelines are the draws of the game cases. Each keeps its fragment program, and gets a vertex
//! program with 50 literals, as NVIDIA's compiler would give it. A figure is the mean over all of them.
#![allow(missing_docs, reason = "Criterion's macros make undocumented functions")]
#![allow(unsafe_code, reason = "it calls the C interface")]

mod call;
#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../registers/tests/guest/machine.rs"]
mod machine;

use std::ffi::c_void;
use std::hint::black_box;
use std::path::Path;
use std::ptr::null;

use call::call;
use criterion::{Criterion, criterion_group, criterion_main};
use heaviside::{Changes, Fact, Profile, ProgramKind, Stage};
use heaviside_cache::{Cache, OnMiss, Options, Request, Tracker};
use heaviside_capi as c;
use heaviside_dumps::Case;
use heaviside_registers::{Engine, Memory, Primitive};
use machine::Machine;

const LITERALS: u32 = 50;

/// What the emulator reports, and whether it has the registers decoded again.
const DRAWS: [(&str, Changes, bool); 5] = [
    ("nothing changed", Changes::empty(), false),
    ("textures changed", Changes::TEXTURES, false),
    ("literals changed", Changes::LITERALS, false),
    ("registers loaded", Changes::STATE, true),
    ("programs changed", Changes::PROGRAMS, true),
];

fn machines() -> Vec<Machine> {
    let sums = (0..LITERALS).map(|it| format!("FFMA R0, R0, c[0x1][{:#x}], R0;\n", 4 * it));
    let sums = String::from_iter(sums);
    let text = format!(
        ".stage vertex\n.output position\nMOV R0, c[0x3][0x0];\n{sums}AST a[0x70], R0; EXIT;"
    );
    let vertex = heaviside_isa::assemble(&text).unwrap().to_bytes();
    let literals = Vec::from_iter((0..LITERALS).flat_map(|it| (it as f32 + 0.5).to_le_bytes()));

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus/game");
    let mut folders: Vec<_> = folder.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    folders.sort();
    let cases = folders.iter().map(|folder| Case::load(folder).unwrap());
    let draws = cases.filter(|case| case.code(ProgramKind::Fragment).is_some());
    let with_literals = |(case, number): (Case, u32)| {
        let mut machine = Machine::new(&case, number << 16);
        let (code, literals) = (machine.map(&vertex), machine.map(&literals));
        machine.set(0x2044, (code.address - machine.graphics().code_region()) as u32);
        [0x2080, 0x20c0, 0x2100].into_iter().for_each(|stage| machine.set(stage, false));
        machine.set(0x1618, Primitive::Triangles as u32);
        machine.banks.push((Stage::Vertex, 1, literals));
        machine
    };
    draws.zip(0..).map(with_literals).collect()
}

struct InRust<'a>(&'a Machine, Engine, Tracker);

impl InRust<'_> {
    #[inline(never)]
    fn draw(&mut self, cache: &Cache, written: Changes, loads: bool) -> &heaviside_cache::Variant {
        let Self(machine, engine, tracker) = self;
        if loads {
            engine.load_graphics(machine.graphics(), Primitive::Triangles, false).unwrap();
        }
        let changes = engine.take_changes() | written;
        cache.track(tracker, &engine.guest(*machine), changes, OnMiss::Translate).unwrap()
    }
}

struct InC<'a>(&'a Machine, Box<c::Guest>, Box<c::Tracker>);

unsafe extern "C" fn read(
    user: *mut c_void,
    address: u64,
    buffer: *mut u8,
    length: usize,
) -> usize {
    // SAFETY: `user` is the machine, and the library passes a buffer of that length.
    unsafe {
        (&*user.cast::<Machine>()).read(address, std::slice::from_raw_parts_mut(buffer, length))
    }
}

impl<'a> InC<'a> {
    fn new(machine: &'a Machine) -> Self {
        let options = c::RegisterOptions {
            size: size_of::<c::RegisterOptions>(),
            user: std::ptr::from_ref(machine).cast_mut().cast(),
            read: Some(read),
            read_ahead: None,
            convention: c::Convention::Detect as u32,
            resolution_scaling: false,
            texture_scale: 0.0,
        };
        let (mut guest, mut tracker) = (None, None);
        call!(hv_guest_of_registers(&options, &mut guest));
        call!(hv_tracker_new(null(), &mut tracker));
        for &(stage, bank, span) in &machine.banks {
            call!(hv_guest_bind_bank(
                guest.as_deref_mut(),
                stage as u32,
                bank,
                span.address,
                span.bytes
            ));
        }
        Self(machine, guest.unwrap(), tracker.unwrap())
    }

    #[inline(never)]
    fn draw(&mut self, cache: &c::Cache, written: Changes, loads: bool) {
        let Self(Machine { registers, .. }, guest, tracker) = self;
        if loads {
            let (start, count, primitive) =
                (registers.as_ptr(), registers.len(), Primitive::Triangles as u32);
            assert!(
                call!(hv_guest_load_graphics(Some(guest), start, count, primitive, false))
                    .is_none()
            );
        }
        let changes = call!(hv_guest_take_changes(Some(guest))) | written.bits();
        let (mut variant, on_miss) = (null(), c::OnMiss::Translate as u32);
        call!(hv_cache_track(
            Some(cache),
            Some(tracker),
            Some(guest),
            changes,
            on_miss,
            &mut variant
        ));
        assert!(!variant.is_null());
    }
}

fn time<D>(
    criterion: &mut Criterion,
    name: &str,
    draws: &mut [D],
    draw: impl Fn(&mut D, Changes, bool),
) {
    // The first round brings a new code region, which makes the cache forget the programs.
    for _ in 0..2 {
        draws.iter_mut().for_each(|it| draw(it, Changes::empty(), true));
    }
    let mut group = criterion.benchmark_group(name);
    for (what, written, loads) in DRAWS {
        let mut turns = (0..draws.len()).cycle();
        group.bench_function(what, |bencher| {
            bencher.iter(|| draw(&mut draws[turns.next().unwrap()], black_box(written), loads));
        });
    }
}

fn benches(criterion: &mut Criterion) {
    let (machines, options) = (machines(), Options::new(Profile::vulkan_full()));
    let cache = Cache::new(options);
    let in_rust = |machine| {
        let mut draw = InRust(machine, Engine::default(), Tracker::new(Request::default()));
        machine.load(&mut draw.1);
        let variant = draw.draw(&cache, Changes::empty(), false);
        let literals =
            variant.key().facts().iter().filter(|fact| matches!(fact, Fact::Constant(..)));
        assert!(variant.shaders().is_ok() && literals.count() >= LITERALS as usize);
        draw
    };
    let draws = &mut Vec::from_iter(machines.iter().map(in_rust));
    time(criterion, "rust", draws, |it, written, loads| {
        _ = black_box(it.draw(&cache, written, loads))
    });

    let (cache, draws) =
        (c::Cache::new(options), &mut Vec::from_iter(machines.iter().map(InC::new)));
    time(criterion, "c", draws, |it, written, loads| it.draw(&cache, written, loads));
}

criterion_group!(group, benches);
criterion_main!(group);
