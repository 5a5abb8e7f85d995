//! A draw that asks only about what has changed gets the variant of one that asks about everything.

use std::cell::Cell;
use std::sync::Arc;

use heaviside::{Changes, Fact, Key, Profile, Source, Stage};
use heaviside_cache::{Cache, OnMiss, Options, Request, Tracker, Variant};
use heaviside_registers::{Engine, Graphics, Memory, Primitive, Span};

use crate::machine::Machine;
use crate::{boot, translate};

#[test]
fn a_load_reads_just_the_registers_that_it_lists() {
    let mut random = fastrand::Rng::with_seed(1);
    let load = |registers: &[u32]| {
        let mut engine = Engine::default();
        let outcome =
            engine.load_graphics(Graphics::new(registers).unwrap(), Primitive::Points, false);
        outcome.map(|()| engine)
    };
    let (listed, others): (Vec<_>, Vec<_>) = (0..0xe00).partition(|&it| Graphics::is_loaded(it));
    let mut loaded = 0;
    for _ in 0..200 {
        let mut registers = vec![0; 0xe00];
        listed.iter().for_each(|&index| registers[index] = random.u32(..0x120));
        registers[0x1314 / 4] %= 8;
        let before = load(&registers);
        others.iter().for_each(|&index| registers[index] = random.u32(..));
        assert!(load(&registers) == before);
        loaded += usize::from(before.is_ok());
    }
    assert!(loaded > 100 && listed.len() < 300);
}

struct Emulator {
    machine: Machine,
    engine: Engine,
    cache: Cache,
    tracker: Tracker,
}

impl Emulator {
    fn new() -> Self {
        let (_, machine, engine) = boot("game/pbr_shadowed");
        let cache = Cache::new(Options::new(Profile::vulkan_full()));
        Self { machine, engine, cache, tracker: Tracker::new(Request::default()) }
    }

    /// Gives the variant, which must be the right one, and the number of reads of memory.
    #[track_caller]
    fn draw(&mut self, written: Changes) -> (Arc<Variant>, usize) {
        let (machine, reads) = (&self.machine, Cell::new(0));
        machine.load(&mut self.engine);
        let changes = self.engine.take_changes() | written;
        let guest = self.engine.guest(|address, buffer: &mut [u8]| {
            reads.set(reads.get() + 1);
            machine.read(address, buffer)
        });
        let variant =
            self.cache.track(&mut self.tracker, &guest, changes, OnMiss::Translate).unwrap();
        let reads = reads.get();
        assert!(variant.shaders() == translate(&guest, self.cache.profile()).as_deref());
        (Arc::clone(variant), reads)
    }
}

#[test]
fn only_what_has_changed_is_read_again() {
    let mut emulator = Emulator::new();
    let (first, _) = emulator.draw(Changes::empty());
    assert_eq!(emulator.draw(Changes::empty()).1, 0);
    assert_eq!(emulator.draw(Changes::STATE).1, 0);
    let textures = first.key().facts().iter().filter_map(Fact::texture).count();
    assert_eq!(emulator.draw(Changes::TEXTURES).1, 3 * textures);

    let bindings = &first.shaders().unwrap().last().unwrap().resources.bindings;
    let location = bindings.iter().find_map(|binding| match binding.source {
        Source::Handle { location, .. } if !binding.flags.shadow => Some(location),
        _ => None,
    });
    let handle =
        emulator.engine.guest(&emulator.machine).handle(Stage::Fragment, &location.unwrap(), 0);
    let header = emulator.engine.pools().textures.entry(handle.unwrap().texture).unwrap();
    let unsigned_bytes: u32 = 0o4444 << 7 | 0x08;
    emulator.machine.write(header, &unsigned_bytes.to_le_bytes());
    assert_ne!(emulator.draw(Changes::TEXTURES).0.hash(), first.hash());
}

#[test]
fn the_engine_reports_what_registers_and_bindings_change() {
    let mut emulator = Emulator::new();
    let mut hashes = vec![emulator.draw(Changes::empty()).0.hash()];
    let mut is_new = |emulator: &mut Emulator| {
        let hash = emulator.draw(Changes::empty()).0.hash();
        assert!(!hashes.contains(&hash));
        hashes.push(hash);
    };
    emulator.machine.set(0x192c, false);
    is_new(&mut emulator);
    // A pool in which every texture holds integers.
    let header = [0o4444 << 7 | 0x08, 0, 3 << 21, 0, 1 << 23, 1 << 31, 0, 0].map(u32::to_le_bytes);
    let pool = emulator.machine.map(&header.as_flattened().repeat(64));
    emulator.machine.set_address(0x1574, pool.address);
    is_new(&mut emulator);
    emulator.machine.set(0x2140, false);
    is_new(&mut emulator);
    // Another code region, with another program at the same address.
    let code =
        heaviside_isa::assemble(".stage vertex\n.output position\nEXIT;").unwrap().to_bytes();
    let region = emulator.machine.map(&code);
    let start = u64::from(emulator.machine.registers[0x2044 / 4]);
    emulator.machine.set_address(0x1608, region.address - start);
    is_new(&mut emulator);
}

#[test]
fn literals_are_read_again_when_they_are_written_or_rebound() {
    let mut emulator = Emulator::new();
    let text = ".stage vertex\n.output position\nMOV R0, c[0x1][0x0]; AST a[0x70], R0; EXIT;";
    let region = emulator.machine.map(&heaviside_isa::assemble(text).unwrap().to_bytes());
    emulator.machine.set_address(0x1608, region.address);
    [0x2044, 0x2140].into_iter().for_each(|method| emulator.machine.set(method, 0_u32));
    let [one, two] = [1.0, 2.0].map(|it: f32| emulator.machine.map(&it.to_le_bytes()));
    emulator.machine.banks = vec![(Stage::Vertex, 1, one)];
    let first = emulator.draw(Changes::empty()).0.hash();
    emulator.machine.banks = vec![(Stage::Vertex, 1, two)];
    assert_ne!(emulator.draw(Changes::empty()).0.hash(), first);
    assert_eq!(emulator.draw(Changes::TEXTURES).1, 0);
    emulator.machine.write(two.address, &1_f32.to_le_bytes());
    assert_eq!(emulator.draw(Changes::LITERALS).0.hash(), first);

    // A write to the code reaches the tracker through the cache.
    let code = heaviside_isa::assemble(&text.replace("0x70", "0x74")).unwrap().to_bytes();
    emulator.machine.write(region.address, &code);
    emulator.cache.invalidate(0..code.len() as u32);
    assert_ne!(emulator.draw(Changes::empty()).0.hash(), first);
}

#[test]
fn a_tracker_gives_no_variant_of_another_cache() {
    let mut emulator = Emulator::new();
    let first = emulator.draw(Changes::empty()).0.hash();
    emulator.cache = Cache::new(Options::new(Profile::opengl()));
    assert_ne!(emulator.draw(Changes::empty()).0.hash(), first);
}

#[test]
fn a_jump_table_outside_the_literal_bank_is_checked_at_every_draw() {
    let key = |literal_bank| {
        let table = Fact::Constant(Stage::Vertex, 4, 0, Some(1));
        Key::from(&[table, Fact::IsLiteralBank(literal_bank, true)][..])
    };
    // This guest gives zero for the word.
    let (_, machine, mut engine) = boot("game/pbr_basic");
    engine.bind_bank(Stage::Vertex, 4, Span::default());
    let guest = engine.guest(&machine);
    assert!(!key(1).holds_after(Changes::empty(), &guest));
    assert!(key(4).holds_after(Changes::TEXTURES, &guest));
    assert!(!key(4).holds_after(Changes::LITERALS, &guest));
}
