//! The corpus gets the numbers that each renderer gives, which are written out again here.

use std::collections::HashSet;

use heaviside_tests::{corpus, corpus_case};

use super::*;

/// Calls a test with the tables of each case that is not refused for the layout's sake.
fn for_each_case(profile: Profile, only: &str, mut test: impl FnMut(&str, &[ResourceTable])) {
    let mut compiler = Compiler::new().without_verification();
    // The suites of generated arithmetic and of long programs bind nothing new.
    let is_telling = |name: &String| !name.contains("random") && !name.starts_with("scale/");
    for name in corpus().into_iter().filter(is_telling).filter(|name| name.starts_with(only)) {
        match compiler.translate(&corpus_case(&name), &profile, &mut Bindings::default()) {
            Ok(it) => test(&name, &Vec::from_iter(it.shaders.into_iter().map(|it| it.resources))),
            Err(error) => assert!(
                matches!(error.kind, ErrorKind::NotInLayout(_)) && !name.starts_with("game/"),
                "{name}: {error}"
            ),
        }
    }
}

fn is_the_guests(binding: &Binding) -> bool {
    match binding.source {
        Source::Bank(_) => binding.kind == BindingKind::UniformBuffer,
        source => {
            matches!(source, Source::Descriptor(_) | Source::Pointer(_) | Source::Handle { .. })
        }
    }
}

#[test]
fn yuzu_counts_through_the_stages_and_binds_only_the_guests_resources() {
    let mut kinds = HashSet::new();
    let profile = yuzu(Profile::vulkan_full().with_bindings(BindingScheme::Fixed));
    for_each_case(profile, "", |name, tables| {
        assert!(tables.iter().all(|it| it.support.is_none()), "{name}");
        assert!(tables.iter().all(|it| it.bindings.is_sorted_by_key(|it| it.kind)), "{name}");
        for (binding, number) in tables.iter().flat_map(|table| &table.bindings).zip(0..) {
            assert_eq!((binding.set, binding.binding), (0, number), "{name}");
            assert!(is_the_guests(binding) && binding.format != Some(Format::R32Sint), "{name}");
            kinds.insert(binding.kind);
        }
    });
    assert_eq!(kinds, BindingKind::ALL[..6].iter().copied().collect());
}

#[test]
fn ryujinx_has_a_range_for_each_kind_and_stage() {
    use BindingKind::*;
    let order =
        [Stage::Vertex, Stage::Fragment, Stage::Geometry, Stage::TessControl, Stage::TessEval];
    let mut kinds = HashSet::new();
    for_each_case(ryujinx(Profile::vulkan_full()), "", |name, tables| {
        let mut taken = HashSet::new();
        for table in tables {
            let stage = order.iter().position(|&it| it == table.stage).unwrap_or(0) as u32;
            for binding in &table.bindings {
                let (set, first, count) = match (binding.source, binding.kind) {
                    (Source::Support, _) => (0, 0, 1),
                    (Source::Bank(bank), UniformBuffer) => (0, 1 + 18 * stage + u32::from(bank), 1),
                    (_, StorageBuffer) if is_the_guests(binding) => (1, 16 * stage, 16),
                    (_, Texture) if binding.count == 1 => (2, 128 * stage, 64),
                    (_, TextureBuffer) if binding.count == 1 => (2, 128 * stage + 64, 64),
                    (_, Image) if binding.count == 1 => (3, 32 * stage, 16),
                    (_, ImageBuffer) if binding.count == 1 => (3, 32 * stage + 16, 16),
                    (_, Image | ImageBuffer) => (3, 160, 80),
                    (_, Texture | TextureBuffer | SeparateTexture | Sampler) => (2, 640, 320),
                    _ => panic!("{name}: Ryujinx cannot bind {}", binding.name),
                };
                let is_inside = (first..first + count).contains(&binding.binding);
                assert!(binding.set == set && is_inside, "{name}: {binding:?}");
                let is_new = taken.insert((set, binding.binding));
                assert!(is_new || binding.source == Source::Support, "{name}: {binding:?}");
                kinds.insert(binding.kind);
            }
        }
    });
    assert_eq!(kinds, BindingKind::ALL.into());
}

#[test]
fn opengl_has_four_counters_and_ryujinx_keeps_the_first_uniform_buffer() {
    for (profile, first) in [(yuzu(Profile::opengl()), 0), (ryujinx(Profile::opengl()), 1)] {
        for_each_case(profile, "game/", |name, tables| {
            let bindings = tables.iter().flat_map(|table| &table.bindings);
            let banks = bindings.filter(|it| matches!(it.source, Source::Bank(_)));
            assert!(banks.zip(first..).all(|(bank, number)| bank.binding == number), "{name}");
        });
    }
}
