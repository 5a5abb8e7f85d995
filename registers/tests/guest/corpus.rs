//! Every case of the corpus is the same guest when it is given as registers and memory.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use heaviside::{
    Compiler, DrawBuffer, DrawValues, Guest, Profile, ProgramKind, Source, Stage, VertexAttribute,
};
use heaviside_cache::{Cache, Options, Request};
use heaviside_dumps::Case;
use heaviside_registers::{Convention, Engine, HostValues, Memory, Span};

use crate::machine::Machine;
use crate::{corpus_folder, translate};

fn folders(parent: &Path) -> Vec<PathBuf> {
    let paths = parent.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = paths.filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// Calls a test with each case of some suites, or of all, and an engine that has loaded it.
fn for_each_case(only: &[&str], mut test: impl FnMut(&str, &Case, &Machine, &Engine)) {
    let mut suites = folders(&corpus_folder());
    suites.retain(|suite| only.is_empty() || only.iter().any(|name| suite.ends_with(name)));
    assert!(!suites.is_empty());
    for folder in suites.iter().flat_map(|suite| folders(suite)) {
        let case = Case::load(&folder).unwrap();
        let (machine, mut engine, state) =
            (Machine::new(&case, 0), Engine::default(), case.state());
        // A kernel, or a case that is written by hand, may have a layout that no driver has.
        let detected = Convention::of_handle_bank(state.texture_handle_bank).unwrap();
        let mut convention = *detected;
        convention.literal_bank = state.literal_bank;
        convention.storage_descriptors = state.storage_descriptors.map(Option::unwrap);
        engine.convention = (convention != *detected).then_some(convention);
        engine.resolution_scaling = state.resolution_scaling;
        machine.load(&mut engine);
        test(&folder.display().to_string(), &case, &machine, &engine);
    }
}

#[test]
fn the_shaders_equal_the_cases() {
    // Each profile asks other questions, and the first two take turns to keep the test short.
    let mut profiles = [Profile::vulkan_full(), Profile::opengl()].into_iter().cycle();
    for_each_case(&[], |name, case, machine, engine| {
        let for_draws = case.description().draw.as_ref().map(|_| Profile::vulkan_minimal());
        for profile in profiles.next().into_iter().chain(for_draws) {
            assert!(
                translate(&engine.guest(machine), &profile) == translate(case, &profile),
                "{name}"
            );
        }
    });
}

#[test]
fn the_shaders_equal_the_cases_where_a_layout_builds_values_in() {
    let profile = Profile::opengl().with_layout(Some(heaviside::Layout::yuzu()));
    let mut built_in = 0;
    for_each_case(&["idioms"], |name, case, machine, engine| {
        let translate = |guest: &dyn Guest| {
            heaviside::Compiler::new().translate(guest, &profile, &mut Default::default())
        };
        let Ok(wanted) = translate(case) else { return };
        let is_constant = |fact: &_| matches!(fact, heaviside::Fact::DrawConstant(..));
        built_in += wanted.key.facts().iter().filter(|&fact| is_constant(fact)).count();
        assert!(translate(&engine.guest(machine)).unwrap().shaders == wanted.shaders, "{name}");
    });
    assert!(built_in > 0);
}

fn contents(machine: &Machine, span: Span, offset: u32, length: usize) -> Vec<u8> {
    assert!(span.address.is_multiple_of(256) && span.bytes.is_multiple_of(4));
    assert!(u64::from(offset) + length as u64 <= span.bytes);
    let mut bytes = vec![0; length];
    machine.read(span.address + u64::from(offset), &mut bytes);
    bytes
}

#[test]
fn the_draw_and_its_support_values_equal_the_cases() {
    for_each_case(&[], |name, case, machine, engine| {
        let Some(wanted) = &case.description().draw else { return };
        let registers = machine.graphics();
        let call = registers.draw_call(wanted.indices.is_some(), wanted.instance_count).unwrap();
        let found = registers.emulated_draw(&call, 256).unwrap();
        let draw = &found.draw;
        assert_eq!((draw.topology, draw.counts), (wanted.topology, wanted.counts()), "{name}");
        assert_eq!(draw.attributes.iter().flatten().count(), wanted.attributes.len(), "{name}");
        for wanted in &wanted.attributes {
            let attribute = draw.attributes[usize::from(wanted.location)].unwrap();
            let (offset, divisor) = (attribute.offset, wanted.per_instance.into());
            assert_eq!(
                attribute,
                VertexAttribute { offset, divisor, ..VertexAttribute::new(wanted.format) }
            );
            let (span, data) =
                (found.span(DrawBuffer::Attribute(wanted.location)), case.blob(wanted.data));
            assert!(contents(machine, span.unwrap(), offset, data.len()) == data, "{name}");
        }
        let sizes = draw.feedback.map(|range| range.bytes);
        assert_eq!(sizes[..wanted.feedback_sizes.len()], wanted.feedback_sizes, "{name}");

        let guest = engine.guest(machine);
        let values = guest.support_values(Stage::Vertex, HostValues::new(&Profile::vulkan(), 0));
        assert_eq!(values.render_area(), [0, 1].map(|axis| wanted.size[axis] as f32));
        assert_eq!(
            (values.alpha_reference(), values.point_size()),
            (wanted.alpha_reference, wanted.point_size)
        );
        assert_eq!(values.sample_count(), wanted.samples);
        let levels = [0, 1, 2, 3, 4, 5].map(|level| values.tessellation_level(level));
        assert_eq!(levels, wanted.tessellation_levels.unwrap_or([1.0; 6]));
    });
}

#[test]
fn storage_ranges_and_their_remainders_lead_to_the_guests_addresses() {
    // Far more than any host's, so that the cases' buffers have remainders.
    const ALIGNMENT: u32 = 1 << 30;
    let profile = Profile::opengl();
    let mut host = HostValues::new(&profile, 0);
    host.storage_alignment = ALIGNMENT;
    let mut remainders = 0;
    for_each_case(&["buffers"], |name, case, machine, engine| {
        let guest = engine.guest(machine);
        for resources in translate(&guest, &profile).iter().flatten().map(|it| &it.resources) {
            let stage = resources.guest_stage();
            let values = guest.support_values(stage, host);
            for source in resources.bindings.iter().map(|binding| binding.source) {
                let Source::Descriptor(at) = source else { continue };
                let [low, high, size] = [0, 4, 8]
                    .map(|past| u64::from(case.word(stage, at.bank, u32::from(at.offset) + past)));
                let span = guest.buffer(stage, source, ALIGNMENT).unwrap();
                let remainder = u64::from(values.storage_remainder(at));
                assert_eq!(
                    (span.address % u64::from(ALIGNMENT), span.address + remainder),
                    (0, high << 32 | low),
                    "{name}"
                );
                assert!(
                    size == 0 || span.bytes == (size + remainder).next_multiple_of(4),
                    "{name}"
                );
                remainders += remainder;
            }
        }
    });
    assert!(remainders > 0);
}

/// Memory that gives nothing in advance, and notes how far the code region is read.
struct Exact<'a>(&'a Machine, &'a Cell<u64>);

impl Memory for Exact<'_> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        if let Some(offset) = address.checked_sub(self.0.graphics().code_region())
            && offset < 1 << 24
        {
            self.1.set(self.1.get().max(offset + buffer.len() as u64));
        }
        self.0.read(address, buffer)
    }

    fn read_ahead(&self, _: u64, _: &mut [u8]) -> usize {
        0
    }
}

#[test]
fn a_guest_that_does_not_read_ahead_is_asked_for_nothing_past_a_program() {
    let profile = Profile::vulkan_full();
    for_each_case(&["game", "flow"], |name, case, machine, engine| {
        let end = Cell::new(0);
        let guest = engine.guest(Exact(machine, &end));
        let mut last_end = 0;
        for program in ProgramKind::ALL.into_iter().filter(|&it| case.code(it).is_some()) {
            let identity = Compiler::new().identify(&guest, program).unwrap();
            assert_eq!(
                identity.hash,
                Compiler::new().identify(case, program).unwrap().hash,
                "{name}"
            );
            last_end = identity.range.end.into();
            assert_eq!(end.take(), last_end, "{name}");
        }
        let cache: Cache = Cache::new(Options::new(profile));
        let variant = cache.get_or_translate(&cache.identify(&guest, Request::default()), &guest);
        assert!(variant.shaders() == translate(case, &profile).as_deref(), "{name}");
        assert_eq!(end.get(), last_end, "{name}");
    });
}
