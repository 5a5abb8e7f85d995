//! A warm translation allocates only its result, and a cold one no more than its size calls for.

use allocation_counter::measure;
use heaviside::{Bindings, Compiler, Profile, Stage, Translation};
use heaviside_dumps::Case;
use heaviside_replay::Linking;
use heaviside_tests::{
    Shape, corpus, corpus_case, for_each_profile, granting, reference_profiles, validate,
};

/// The stages hand their buffers round, so each buffer takes this long to meet the largest.
const WARM_UP: usize = Stage::ALL.len();

fn translate(compiler: &mut Compiler, case: &Case, profile: &Profile) -> Translation {
    compiler.translate(case, profile, &mut Bindings::default()).unwrap()
}

/// How many of a warm translation's allocations are not part of its result.
fn stray_allocations(compiler: &mut Compiler, case: &Case, profile: &Profile) -> u64 {
    let mut count = || {
        let mut result = None;
        let made = measure(|| result = Some(translate(compiler, case, profile))).count_total;
        made - measure(|| drop(result)).count_current.unsigned_abs()
    };
    (0..WARM_UP).map(|_| count()).find(|&strays| strays == 0).unwrap_or_else(count)
}

fn assert_no_strays(cases: impl Iterator<Item = (String, Case)>) {
    let mut compiler = Compiler::new().without_verification();
    let mut faults = Vec::new();
    for (name, case) in cases {
        // These two have the workarounds that are passes of their own.
        let nvidia = ["nvidia", "nvidia-opengl"].map(|name| (name, Profile::named(name).unwrap()));
        for (profile_name, profile) in reference_profiles().chain(nvidia) {
            let profile = granting(&case, &profile, Linking::Together);
            match stray_allocations(&mut compiler, &case, &profile) {
                0 => {}
                strays => faults.push(format!("{profile_name}/{name}: {strays}")),
            }
        }
    }
    assert!(faults.is_empty(), "allocations beside the result:\n{}", faults.join("\n"));
}

#[test]
fn the_corpus_allocates_only_its_results() {
    // The `scale` suite has nothing new, and would take most of the time.
    let names = corpus().into_iter().filter(|name| !name.starts_with("scale/"));
    assert_no_strays(names.map(|name| (name.clone(), corpus_case(&name))));
}

#[test]
fn what_a_compiler_keeps_does_not_show_in_its_output() {
    let mut used = Compiler::new().without_verification();
    for name in corpus().into_iter().filter(|name| name.starts_with("cuda/")) {
        let case = corpus_case(&name);
        for (profile_name, profile) in reference_profiles() {
            let [warm, cold] = [&mut used, &mut Compiler::new().without_verification()]
                .map(|compiler| translate(compiler, &case, &profile));
            assert!(warm == cold, "{profile_name}/{name}");
        }
    }
}

#[test]
fn generated_shapes_allocate_only_their_results() {
    assert_no_strays(Shape::ALL.into_iter().map(|shape| (shape.name.into(), shape.case(1000))));
}

#[test]
fn generated_shapes_are_valid() {
    for shape in Shape::ALL {
        let case = shape.case(500);
        for_each_profile(|profile| {
            let shaders = translate(&mut Compiler::new(), &case, profile).shaders;
            validate(&shaders, profile).unwrap_or_else(|error| panic!("{}: {error}", shape.name));
        });
    }
}

#[test]
fn peak_memory_grows_with_the_program() {
    for shape in Shape::ALL {
        // Buffers grow by doubling, so the sizes are a power of two apart.
        let cases = [1000, 8000].map(|instructions| shape.case(instructions));
        for profile in [Profile::vulkan_full(), Profile::opengl()] {
            let profile = profile.with_limits(Profile::vulkan_full().limits);
            let [small, large] = cases.each_ref().map(|case| {
                let compiler = &mut Compiler::new().without_verification();
                measure(|| drop(translate(compiler, case, &profile))).bytes_max
            });
            assert!(large < 10 * small, "{}: {small} bytes, then {large}", shape.name);
        }
    }
}
