//! A cache file that was written on one profile serves the others.

#[macro_use(test)]
extern crate heaviside_tests;

use heaviside::{Compiler, Profile};
use heaviside_cache::file::{PipelineKey, Reader};
use heaviside_cache::{Cache, Options, Request};
use heaviside_dumps::Case;
use heaviside_tests::{corpus, corpus_case, for_each_profile, main};

/// The suites whose translations ask the guest for more than code.
const SUITES: [&str; 6] = ["buffers/", "flow/", "game/", "images/", "stages/", "textures/"];

#[test]
fn a_file_from_vulkan_has_every_draw_of_every_profile() {
    let names = corpus().into_iter().filter(|name| SUITES.iter().any(|it| name.starts_with(it)));
    let cases: Vec<_> = names.map(|name| (corpus_case(&name), name)).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("corpus.hvcache");
    let identify = |cache: &Cache, case: &Case| {
        // Every case loads its programs at the same addresses.
        cache.invalidate(0..u32::MAX);
        cache.identify(case, Request::default())
    };

    let first = Cache::new(Options::new(Profile::vulkan_full()));
    first.record_to(&path).unwrap();
    for (case, name) in &cases {
        let pipeline = identify(&first, case);
        first.get_or_translate(&pipeline, case);
        // Some cases share a variant here but not on other profiles. A key records each one's state.
        first.record_key(&pipeline, case, PipelineKey { api: None, bytes: name.clone().into() });
    }
    first.flush().unwrap();

    for_each_profile(|profile| {
        let (cache, mut compiler) = (Cache::new(Options::new(*profile)), Compiler::new());
        let progress = cache.warm_up(Reader::open(&path).unwrap(), drop).run();
        assert_eq!(progress.warmed, progress.total);
        for (case, name) in &cases {
            let variant = cache.get(&identify(&cache, case), case).expect(name);
            let direct = Request::default().translate(&mut compiler, case, profile);
            assert!(variant.shaders() == direct.as_ref().map(|it| &it.0.shaders[..]), "{name}");
        }
    });
}
