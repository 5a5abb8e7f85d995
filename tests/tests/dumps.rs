//! The emulators' sample files: all translate to valid code, and their pipelines run right.

#[macro_use(test)]
extern crate heaviside_tests;

use std::path::{Path, PathBuf};

use heaviside::{Compiler, Profile};
use heaviside_dumps::{Dump, Options, read};
use heaviside_replay::{Linking, Setup, check};
use heaviside_tests::{Host, corpus_case, main, validate};

const YUZU: [&str; 9] = [
    "smoke/compute_collatz",
    "smoke/textured_triangle",
    "game/pbr_basic",
    "stages/all_five",
    "game/pbr_shadowed",
    "textures/query_size_plain",
    "images/2d_load_store",
    "images/size_plain",
    "cuda/shared_words",
];

const EDEN: [&str; 5] = [YUZU[0], YUZU[1], YUZU[2], YUZU[3], YUZU[5]];

const RYUJINX: [&str; 12] = [
    "smoke/compute_collatz",
    "smoke/textured_triangle",
    "game/pbr_basic",
    "stages/all_five",
    "game/light_culling",
    "game/pbr_shadowed",
    "textures/query_size_arrays",
    "images/2d_atomic",
    "textures/bindless_sample",
    "stages/attribute_signed",
    "stages/targets_mixed_types",
    "stages/tess_quads_fractional_odd",
];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("dumps").join(name)
}

fn dumps(path: &Path) -> Vec<Dump> {
    let mut dumps = Vec::new();
    read(path, &Options::default(), &mut |record| dumps.push(record.dump.unwrap())).unwrap();
    dumps
}

/// Runs each pipeline of a cache, translated from the file alone, with the data of its case.
fn assert_runs_right(file: &str, cases: &[&str], profile: Profile) {
    let (dumps, device) = (dumps(&sample(file)), Host::System.device(profile.api));
    assert_eq!(dumps.len(), cases.len());
    let mut compiler = Compiler::new();
    for (dump, name) in dumps.iter().zip(cases) {
        let case = corpus_case(name);
        let setup = Setup::new(&case, &profile, &device, Linking::Together);
        let shaders = dump.translate(&mut compiler, &setup.profile).unwrap();
        assert_eq!(validate(&shaders, &setup.profile), Ok(()), "{name}");
        let outputs = Host::System.with(profile.api, |worker| setup.run(&shaders, worker));
        assert_eq!(check(&case, &outputs.expect(name)), [], "{name}");
    }
}

#[test]
fn yuzu_pipelines_run_right() {
    assert_runs_right("yuzu/vulkan.bin", &YUZU, Profile::vulkan_full());
    assert_runs_right("yuzu/opengl.bin", &YUZU, Profile::opengl());
}

#[test]
fn eden_pipelines_run_right() {
    assert_runs_right("yuzu/eden/vulkan.bin", &EDEN, Profile::vulkan_full());
    assert_runs_right("yuzu/eden/opengl.bin", &EDEN, Profile::opengl());
}

#[test]
fn ryujinx_pipelines_run_right() {
    assert_runs_right("ryujinx/cache/shared.toc", &RYUJINX, Profile::vulkan_full());
}

#[test]
fn lone_programs_translate_to_valid_code() {
    let mut compiler = Compiler::new();
    for folder in ["yuzu/shaders", "ryujinx/Full"] {
        for path in sample(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let [dump] = &dumps(&path)[..] else { panic!("{path:?} is not one program") };
            for profile in [Profile::vulkan_full(), Profile::opengl()] {
                let shaders = dump.translate(&mut compiler, &profile).unwrap();
                assert_eq!(validate(&shaders, &profile), Ok(()), "{path:?}");
            }
        }
    }
}
