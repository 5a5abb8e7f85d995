//! The cache in memory.

mod common;

use std::cell::Cell;
use std::sync::{Arc, Barrier};

use common::*;
use heaviside::{
    Bindings, ConstantAddress, ErrorKind, Format, Guest, HandleLocation, PipelineState, Profile,
    ProgramKind, Snapshot, Stage, TextureInfo, copy_code,
};
use heaviside_cache::{Cache, Options, Priority, Request};

/// A guest that cannot leave its thread, and whose texture is found through a handle's value.
struct Live {
    programs: Snapshot,
    handle: u32,
    code_reads: Cell<u32>,
}

impl Live {
    fn new(programs: Snapshot) -> Self {
        Self { programs, handle: 0, code_reads: Cell::new(0) }
    }
}

impl Guest for Live {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.programs.program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.code_reads.update(|count| count + 1);
        // Guest memory goes on after the program.
        buffer.fill(self.handle as u8);
        copy_code(&self.programs.programs[&program].code, offset, buffer);
        buffer.len()
    }

    fn constant(&self, _: Stage, _: u8, _: u32) -> Option<u32> {
        Some(self.handle)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        let formats = [Format::Rgba8Unorm, Format::Rgba16Float, Format::R32Float];
        let format = formats[self.handle as usize % formats.len()];
        let mut texture = self.programs.texture(stage, handle)?;
        texture.format = format;
        Some(texture)
    }

    fn state(&self) -> &PipelineState {
        &self.programs.state
    }
}

fn graphics(fragment_color: &str) -> Snapshot {
    let mut guest = Snapshot::default();
    let vertex = ".stage vertex\n.output position\nMOV R0, c[0x2][0x0]; AST a[0x70], R0; EXIT;";
    load(&mut guest, ProgramKind::Vertex, 0x30, vertex);
    let fragment = format!(".stage fragment\n.color 0 r\nMOV R0, {fragment_color}; EXIT;");
    load(&mut guest, ProgramKind::Fragment, 0x1030, &fragment);
    guest.state.target_types[0] = Some(Default::default());
    guest
}

#[test]
fn a_thousand_textures_of_one_type_make_one_variant() {
    let (cache, mut guest) = (new_cache(), Live::new(textured(Format::Rgba8Unorm)));
    for handle in 0..1000 {
        guest.handle = handle;
        guest.programs.state.texture_pool_size = handle;
        assert!(draw(&cache, &guest).shaders().is_ok());
    }
    assert_eq!(cache.statistics().translations, 1);

    let integer = textured(Format::R32Uint);
    assert_right(&draw(&cache, &integer), &integer, cache.profile());
    assert_eq!(cache.statistics().variants, 2);
}

#[test]
fn a_hit_reads_no_code_and_allocates_nothing() {
    let (cache, guest) = (new_cache(), Live::new(textured(Format::Rgba8Unorm)));
    let first = draw(&cache, &guest);
    let reads = guest.code_reads.get();
    let allocations = allocation_counter::measure(|| {
        let pipeline = cache.identify(&guest, Request::default());
        assert!(Arc::ptr_eq(&cache.get_or_translate(&pipeline, &guest), &first));
        assert!(cache.get_or_queue(&pipeline, &guest, Priority::Urgent).is_some());
    });
    assert_eq!((allocations.count_total, guest.code_reads.get()), (0, reads));
}

#[test]
fn the_same_code_at_another_address_is_a_hit() {
    let (cache, guest) = (new_cache(), compute(0x4000, "MOV32I R0, 0x7;"));
    assert!(Arc::ptr_eq(&draw(&cache, &numbered(7)), &draw(&cache, &guest)));
    let [here, there] = [numbered(7), guest].map(|it| cache.program(&it, ProgramKind::Compute));
    let [here, there] = [here.unwrap(), there.unwrap()];
    assert_eq!((here.hash, here.range.start, there.range.start), (there.hash, 0x700, 0x4000));
}

#[test]
fn a_failure_is_remembered() {
    let mut cut_off = numbered(1);
    cut_off.programs.values_mut().for_each(|program| program.code.truncate(16));
    let mut stateless = numbered(2);
    stateless.state.workgroup_size = [0; 3];
    let cache = new_cache();
    for guest in [&cut_off, &stateless, &Snapshot::default()].repeat(3) {
        let variant = draw(&cache, guest);
        assert!(variant.shaders().is_err());
        assert_right(&variant, guest, cache.profile());
    }
    assert_eq!(cache.statistics().translations, 3);
    assert_eq!(draw(&cache, &cut_off).shaders().unwrap_err().kind, ErrorKind::OutsideCode);

    assert!(draw(&cache, &numbered(2)).shaders().is_ok());
    cache.invalidate(0x100..0x200);
    assert!(draw(&cache, &numbered(1)).shaders().is_ok());
}

#[test]
fn a_write_to_code_retires_even_a_pipeline_that_is_held() {
    let (cache, old, new) = (new_cache(), numbered(1), compute(0x100, "MOV32I R0, 0x2;"));
    let pipeline = cache.identify(&old, Request::default());
    cache.get_or_translate(&pipeline, &old);
    let range = cache.program(&old, ProgramKind::Compute).unwrap().range;
    for beside in [0..range.start, range.end..u32::MAX, 0x108..0x108] {
        cache.invalidate(beside);
        assert!(cache.get(&pipeline, &new).is_some());
    }
    cache.invalidate(range.end - 1..range.end);
    assert!(cache.get(&pipeline, &new).is_none());
    assert_right(&cache.get_or_translate(&pipeline, &new), &new, cache.profile());

    cache.invalidate(0..u32::MAX);
    assert_right(&cache.get(&pipeline, &old).unwrap(), &old, cache.profile());
}

#[test]
fn an_unreported_write_does_not_spoil_the_variants_of_the_old_code() {
    let (cache, mut old, mut new) = (new_cache(), numbered(1), compute(0x100, "MOV32I R0, 0x2;"));
    draw(&cache, &old);
    (old.state.workgroup_size, new.state.workgroup_size) = ([2, 1, 1], [2, 1, 1]);
    draw(&cache, &new);
    cache.invalidate(0..u32::MAX);
    assert_right(&draw(&cache, &old), &old, cache.profile());
}

#[test]
fn programs_that_differ_only_where_another_jump_table_leads_are_told_apart() {
    let program = |address, last: u32, target: u32| {
        let body = format!(
            "S2R R1, SR_TID.X; IMNMX.U32 R1, R1, 0x0, PT; SHL R1, R1, 0x2; LDC R1, c[0x1][R1];
            BRX R1 -0x38; EXIT; MOV32I R0, {last:#x};"
        );
        let mut guest = compute(address, &body);
        let constants = &mut guest.stages.entry(Stage::Compute).or_default().constants;
        constants.insert(ConstantAddress { bank: 1, offset: 0 }, target);
        guest
    };
    let (cache, short, long) = (new_cache(), 0x38, 0x48);
    for (address, last) in [(0, 1), (0x1000, 2)] {
        let pipeline = cache.identify(&program(address, last, short), Request::default());
        for guest in [short, long].map(|target| program(address, last, target)) {
            let variant = cache.get_or_translate(&pipeline, &guest);
            assert!(variant.shaders().is_ok(), "{:?}", variant.shaders());
            assert_right(&variant, &guest, cache.profile());
        }
    }
    assert_eq!(cache.statistics().translations, 3);
}

#[test]
fn a_stage_alone_serves_other_neighbours_and_follows_its_bindings() {
    let (cache, guest) = (new_cache(), graphics("c[0x3][0x0]"));
    let stage = |guest: &Snapshot, stage, bindings| {
        let pipeline = cache.identify(guest, Request { stage: Some(stage), bindings });
        cache.get_or_translate(&pipeline, guest)
    };
    let vertex = stage(&guest, Stage::Vertex, Bindings::default());
    let numbers = [Bindings::default(), vertex.next_bindings()].map(|bindings| {
        stage(&guest, Stage::Fragment, bindings).shaders().unwrap()[0].resources.bindings[0].binding
    });
    assert_eq!(numbers, [0, 1]);
    assert_eq!(draw(&cache, &guest).shaders().unwrap().len(), 2);

    cache.invalidate(0x1000..0x2000);
    assert!(Arc::ptr_eq(&stage(&graphics("RZ"), Stage::Vertex, Bindings::default()), &vertex));
    assert_eq!(cache.statistics().translations, 4);
}

#[test]
fn the_hash_follows_the_output() {
    let hash = |number| draw(&new_cache(), &numbered(number)).hash();
    assert_eq!(hash(1), hash(1));
    assert_ne!(hash(1), hash(2));
}

#[test]
fn eviction_bounds_memory_spares_what_is_drawn_and_releases_values() {
    let mut options = Options::new(Profile::vulkan());
    options.memory_limit = 16 << 10;
    let (cache, value) = (Cache::new(options), Arc::new(()));
    for number in 0..100 {
        for guest in [numbered(0), numbered(number)] {
            draw(&cache, &guest).value().get_or_init(|| Arc::clone(&value));
        }
        let statistics = cache.statistics();
        assert!(statistics.bytes <= options.memory_limit);
        assert_eq!(Arc::strong_count(&value) - 1, statistics.variants);
    }
    let statistics = cache.statistics();
    assert!(statistics.evictions > 50);
    assert_eq!(statistics.translations, 100);
    drop(cache);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn one_pipeline_has_a_bounded_number_of_variants() {
    let (cache, mut guest) = (new_cache(), compute(0, ""));
    for size in 0..1100 {
        guest.state.workgroup_size = [1 + size % 50, 1 + size / 50, 1];
        draw(&cache, &guest);
    }
    assert_eq!((cache.statistics().variants, cache.statistics().evictions), (1024, 76));
}

#[test]
fn a_worker_translates_the_guest_as_it_was() {
    let (cache, mut guest) = (new_cache(), Live::new(textured(Format::Rgba8Unorm)));
    let pipeline = cache.identify(&guest, Request::default());
    for size in [1, 2] {
        guest.programs.state.workgroup_size = [size, 1, 1];
        assert!(cache.get_or_queue(&pipeline, &guest, Priority::Background).is_none());
        (0..50).for_each(|_| drop(cache.get_or_queue(&pipeline, &guest, Priority::Urgent)));
    }
    cache.wait_until_idle();
    for size in [1, 2] {
        guest.programs.state.workgroup_size = [size, 1, 1];
        assert_right(&cache.get(&pipeline, &guest).unwrap(), &guest, cache.profile());
    }
    assert_eq!(cache.statistics().translations, 2);
}

#[test]
fn a_worker_serves_a_guest_that_does_not_know_its_texture() {
    let (cache, mut guest) = (new_cache(), textured(Format::R32Uint));
    guest.stages.clear();
    let pipeline = cache.identify(&guest, Request::default());
    assert!(cache.get_or_queue(&pipeline, &guest, Priority::Urgent).is_none());
    cache.wait_until_idle();
    assert_right(&cache.get(&pipeline, &guest).unwrap(), &guest, cache.profile());
    assert!(cache.get(&pipeline, &textured(Format::R32Uint)).is_none());
}

#[test]
fn without_workers_a_queued_miss_is_translated_at_once() {
    let mut options = Options::new(Profile::opengl());
    options.workers = 0;
    let (cache, guest) = (Cache::<()>::new(options), numbered(1));
    let pipeline = cache.identify(&guest, Request::default());
    let variant = cache.get_or_queue(&pipeline, &guest, Priority::Urgent).unwrap();
    assert_right(&variant, &guest, &Profile::opengl());
}

/// Sixteen threads draw 48 variants of 12 programs, by both kinds of miss, while code is invalidated.
fn race(options: Options) -> Cache {
    let guest = |index: u32| {
        let mut guest = numbered(index / 4);
        guest.state.workgroup_size[0] += index % 4;
        let right = draw(&new_cache(), &guest);
        (guest, right)
    };
    let guests: Vec<_> = (0..48).map(guest).collect();
    let (cache, start) = (Cache::new(options), Barrier::new(16));
    let run = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        start.wait();
        for step in 0..200 {
            let (guest, right) = &guests[if step < 48 { step } else { random.usize(..48) }];
            let pipeline = cache.identify(guest, Request::default());
            if random.u8(..16) == 0 {
                cache.invalidate(0..random.u32(..0x1000));
            }
            let queued =
                random.bool().then(|| cache.get_or_queue(&pipeline, guest, Priority::Urgent));
            let variant =
                queued.flatten().unwrap_or_else(|| cache.get_or_translate(&pipeline, guest));
            assert_eq!(variant.shaders(), right.shaders());
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|seed| drop(scope.spawn(move || run(seed)))));
    cache.wait_until_idle();
    cache
}

#[test]
fn racing_threads_translate_each_variant_once() {
    assert_eq!(race(Options::new(Profile::vulkan())).statistics().translations, 48);
}

#[test]
fn racing_threads_get_the_right_variant_during_eviction() {
    let mut options = Options::new(Profile::vulkan());
    (options.memory_limit, options.workers) = (32 << 10, 3);
    assert!(race(options).statistics().evictions > 0);
}

/// A guest that turns from one snapshot into another at one of its calls.
struct Changing<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    calls_left: Cell<i32>,
    /// The cache that is told of a write, if the change is one.
    told: Option<&'a Cache>,
}

impl Changing<'_> {
    fn now(&self) -> &Snapshot {
        let left = self.calls_left.replace(self.calls_left.get() - 1);
        if let (0, Some(cache)) = (left, self.told) {
            cache.invalidate(0..u32::MAX);
        }
        if left > 0 { self.before } else { self.after }
    }
}

impl Guest for Changing<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.now().program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.now().read_code(program, offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        self.now().constant(stage, bank, offset)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        self.now().texture(stage, handle)
    }

    fn state(&self) -> &PipelineState {
        self.now().state()
    }
}

#[test]
fn a_guest_that_changes_at_any_call_of_a_miss_spoils_no_variant() {
    let (before, rewritten) = (graphics("c[0x3][0x0]"), graphics("c[0x3][0x4]"));
    let (mut unbound, mut rebound) = (before.clone(), rewritten.clone());
    unbound.programs.remove(&ProgramKind::Fragment);
    rebound.programs.get_mut(&ProgramKind::Fragment).unwrap().address = 0x2030;
    let changes = [(&rewritten, true), (&unbound, false), (&rebound, false)];
    for ((after, is_write), is_queued) in changes.iter().flat_map(|&it| [(it, false), (it, true)]) {
        for calls in 0.. {
            let cache = new_cache();
            let told = is_write.then_some(&cache);
            let guest = Changing { before: &before, after, calls_left: Cell::new(calls), told };
            let pipeline = cache.identify(&guest, Request::default());
            if is_queued {
                cache.get_or_queue(&pipeline, &guest, Priority::Urgent);
                cache.wait_until_idle();
            } else {
                cache.get_or_translate(&pipeline, &guest);
            }
            if guest.calls_left.get() >= 0 {
                break;
            }
            assert_right(&draw(&cache, after), after, cache.profile());
            told.inspect(|cache| cache.invalidate(0..u32::MAX));
            assert_right(&draw(&cache, &before), &before, cache.profile());
        }
    }
}

#[test]
fn a_compiler_that_has_grown_past_the_limit_is_not_kept() {
    let mut options = Options::new(Profile::vulkan());
    (options.memory_limit, options.workers) = (1 << 20, 0);
    let calls = (0..12).map(|at| format!("f{at}: CAL f{0}; CAL f{0}; RET;", at + 1));
    let tree =
        format!("CAL f0; BRA end; {} f12: MUFU.SIN R0, R0; RET; end:", String::from_iter(calls));
    for body in ["S2R R0, SR_TID.X; MUFU.SIN R0, R0;".repeat(20_000), tree] {
        let (cache, guest) = (Cache::<()>::new(options), compute(0, &body));
        let memory =
            allocation_counter::measure(|| assert!(draw(&cache, &guest).shaders().is_ok()));
        let kept = memory.bytes_current as usize - cache.statistics().bytes;
        assert!(kept < options.memory_limit / 4, "{kept} of {}", memory.bytes_max);
    }
}
