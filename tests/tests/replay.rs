//! The runners themselves: what a case can ask for beyond the corpus, and what they refuse.

#[macro_use(test)]
extern crate heaviside_tests;

use std::process::Command;
use std::time::Duration;

use heaviside::{
    Api, Code, Comparison, Compiler, Dimension, FeedbackBuffer, Format, Profile, Stage,
};
use heaviside_dumps::Case;
use heaviside_dumps::case::{self, Blend, BlendFactor, Output, Texture, Topology};
use heaviside_replay::{
    Driver, DriverError, DriverOptions, Error, Linking, Outputs, Setup, Worker, check,
};
use heaviside_tests::{Dispatch, Draw, Host, Run, corpus_case, for_each_profile, main};

/// Draws the colour in `c[2][0]`.
const FLAT: &str = ".stage fragment; .color 0 rgba
    MOV R0, c[2][0]; MOV R1, c[2][4]; MOV R2, c[2][8]; MOV R3, c[2][12]; EXIT";

/// Takes the position from attribute 0, and hands on attribute 1.
const FORWARD: &str = ".stage vertex; .input generic0, generic1; .output position, generic0
    ALD.128 R0, a[0x80]; AST.128 a[0x70], R0; ALD.128 R0, a[0x90]; AST.128 a[0x80], R0; EXIT";

/// Draws generic attribute 0 of the provoking vertex.
const SHOW: &str = ".stage fragment; .input generic0 flat; .color 0 rgba
    IPA.CONSTANT R0, a[0x80], RZ; IPA.CONSTANT R1, a[0x84], RZ
    IPA.CONSTANT R2, a[0x88], RZ; IPA.CONSTANT R3, a[0x8c], RZ; EXIT";

const COVER: [[f32; 4]; 3] = [[-1.0, -1.0, 0.5, 1.0], [3.0, -1.0, 0.5, 1.0], [-1.0, 3.0, 0.5, 1.0]];

fn flat(color: [f32; 4]) -> Draw {
    Draw::new().size(1, 1).stage(Stage::Fragment, FLAT).constants(2, 0, &color)
}

fn forwarded(positions: &[[f32; 4]]) -> Draw {
    let draw = Draw::new().size(1, 1).stage(Stage::Vertex, FORWARD).stage(Stage::Fragment, SHOW);
    draw.attribute(0, Format::Rgba32Float, positions)
}

#[test]
fn lanes_come_back_in_order() {
    let sums = Dispatch::lanes("IADD R0, R0, R1", &[[1, 2], [u32::MAX, 5]], 2);
    for_each_profile(|profile| assert_eq!(sums.run(profile), [3, 2, 4, 5]));
}

#[test]
fn the_default_vertex_stage_spans_the_target() {
    let fragment = ".stage fragment; .input generic0.xy linear; .color 0 rg
        IPA.PASS R0, a[0x80], RZ; IPA.PASS R1, a[0x84], RZ; EXIT";
    let draw =
        Draw::new().size(2, 2).targets(&[Format::Rg32Float]).stage(Stage::Fragment, fragment);
    for_each_profile(|profile| {
        let pixels: Vec<[f32; 2]> = draw.run(profile).read(Output::Color(0));
        assert_eq!(pixels, [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]]);
    });
}

#[test]
fn separate_stages_draw_the_same() {
    let case = corpus_case("stages/all_five");
    for_each_profile(|profile| {
        let run = Run::new(&case, profile, Host::System, Linking::Separate).unwrap();
        assert_eq!(check(&case, &run.outputs), []);
    });
}

#[test]
fn a_draw_starts_at_its_first_vertex_and_instance() {
    let positions = [&[[0.0; 4]; 2][..], &COVER].concat();
    let draw = forwarded(&positions).attribute(1, Format::R32Float, &[1.0f32, 2.0]).draw(|draw| {
        (draw.first_vertex, draw.first_instance, draw.attributes[1].per_instance) = (2, 1, true);
    });
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0), [[2.0, 0.0, 0.0, 1.0]]));
}

#[test]
fn scaled_attributes_arrive_as_floats() {
    let draw = forwarded(&COVER).attribute(1, Format::Rgba8Sint, &[[-3i8, 0, 7, 127]; 3]);
    let draw = draw.draw(|draw| draw.attributes[1].scaled = true);
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0), [[-3.0, 0.0, 7.0, 127.0]]));
}

#[test]
fn bgra_targets_hold_blue_first() {
    let draw =
        flat([1.0, 0.2, 0.0, 0.4]).targets(&[Format::Rgba8Unorm]).state(|it| it.bgra_targets = 1);
    for_each_profile(|profile| {
        assert_eq!(draw.run(profile).read::<u8>(Output::Color(0)), [0, 51, 255, 102])
    });
}

#[test]
fn the_second_source_weighs_the_first() {
    let moves: String = (0..8).map(|n| format!("MOV R{n}, c[2][{}];", 4 * n)).collect();
    let fragment = format!(
        ".stage fragment; .multiple_render_targets; .color 0 rgba; .color 1 rgba; {moves} EXIT"
    );
    let blend = Blend { source: BlendFactor::SecondColor, destination: BlendFactor::One };
    let draw =
        flat([1.0, 1.0, 0.4, 1.0]).stage(Stage::Fragment, &fragment).targets(&[Format::Rgba8Unorm]);
    let draw = draw.constants(2, 16, &[0.2f32, 0.0, 1.0, 0.4]);
    let draw = draw.draw(|draw| (draw.blend, draw.instance_count) = (Some(blend), 2));
    for_each_profile(|profile| {
        assert_eq!(draw.run(profile).read::<u8>(Output::Color(0)), [102, 0, 204, 204])
    });
}

#[test]
fn the_alpha_reference_reaches_the_support_block() {
    for (reference, drawn) in [(0.25, 0.5), (0.75, 0.0)] {
        let draw = flat([0.5; 4]).state(|state| state.alpha_test = Some(Comparison::Greater));
        let draw = draw.draw(|draw| draw.alpha_reference = reference);
        for_each_profile(|profile| assert_eq!(draw.run(profile).color(0), [[drawn; 4]]));
    }
}

#[test]
fn depth_may_start_at_minus_one() {
    let draw =
        forwarded(&COVER.map(|[x, y, _, w]| [x, y, -0.5, w])).draw(|draw| draw.depth_target = true);
    let draw = draw.state(|state| state.depth_from_minus_one = true);
    for_each_profile(|profile| {
        let mut profile = *profile;
        for has_control in [false, true] {
            profile.features.depth_clip_control = has_control;
            assert_eq!(draw.run(&profile).read::<f32>(Output::Depth), [0.25]);
        }
    });
}

#[test]
fn transform_feedback_is_read_back() {
    let draw = forwarded(&COVER).attribute(1, Format::R32Float, &[7.0f32, 8.0, 9.0]);
    let draw = draw.draw(|draw| draw.feedback_sizes = vec![24]).state(|state| {
        let attributes = vec![0x80 / 4, 0x74 / 4];
        state.transform_feedback = vec![FeedbackBuffer { stream: 0, stride: 8, attributes }];
    });
    for profile in [Profile::vulkan_full(), Profile::opengl(), Profile::opengl_spirv()] {
        let recorded: Vec<f32> = draw.run(&profile).read(Output::Feedback(0));
        assert_eq!(recorded, [7.0, -1.0, 8.0, -1.0, 9.0, 3.0], "{:?}", profile.language);
    }
}

#[test]
fn samples_are_averaged() {
    let left_half = [[0.0, -9.0, 0.5, 1.0], [0.0, 9.0, 0.5, 1.0], [-9.0, 0.0, 0.5, 1.0]];
    let draw = forwarded(&left_half).attribute(1, Format::Rgba32Float, &[[8.0f32; 4]; 3]);
    let draw = draw.draw(|draw| draw.samples = 4);
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0), [[4.0; 4]]));
}

#[test]
fn multisample_textures_hold_each_sample() {
    let texture = Texture { samples: 4, ..Texture::new(Dimension::D2, Format::R32Uint, [2, 2, 1]) };
    let places = [[0, 0, 0], [1, 0, 1], [0, 1, 2], [1, 1, 3]];
    let fetch = Dispatch::lanes("TLD.LZ.MS R0, R0, R2, 0x1, 2D, 0x1", &places, 1);
    let fetch = fetch.texture(1, texture, &Vec::from_iter(100u32..116));
    for_each_profile(|profile| assert_eq!(fetch.run(profile), [100, 105, 110, 115]));
}

#[test]
fn descriptors_may_overlap_and_may_be_junk() {
    let copy = "MOV R0, c[0][0x160]; MOV R1, c[0][0x164]; LDG.E R4, [R0]
        MOV R0, c[0][0x170]; MOV R1, c[0][0x174]; LDG.E R5, [R0]
        MOV R0, c[0][0x140]; MOV R1, c[0][0x144]; STG.E.64 [R0], R4; EXIT";
    let descriptors = [Dispatch::address(0) + 32, 4, 0xdead_0000_0000, 64];
    let dispatch =
        Dispatch::new(copy).buffer(0, &Vec::from_iter(1u32..13)).constants(0, 0x160, &descriptors);
    for_each_profile(|profile| assert_eq!(dispatch.run(profile)[..3], [9, 0, 3]));
}

fn run_on(driver: &mut dyn Driver, case: &Case) -> Result<Outputs, Error> {
    let wanted = driver.info().profile;
    let setup = Setup::new(case, &wanted, driver.info(), Linking::Together);
    setup.run(&setup.translate(&mut Compiler::new())?, driver)
}

#[test]
fn impossible_cases_never_reach_the_driver() {
    let changed = |change: fn(&mut case::Draw)| flat([0.0; 4]).draw(change);
    let cube = Texture::new(Dimension::Cube, Format::R32Uint, [1, 2, 6]);
    let square = Texture::new(Dimension::D2, Format::R32Uint, [2, 2, 1]);
    let cases = [
        (changed(|draw| draw.size = [0, 1, 1]), "its targets are empty"),
        (changed(|draw| draw.size = [16384, 16384, 1]), "more than 1024 MiB"),
        (changed(|draw| draw.first_vertex = u32::MAX), "it draws too much"),
        (changed(|draw| draw.topology = Topology::Patches), "patches and a tess_eval stage"),
        (changed(|draw| draw.samples = 3), "no power of two"),
        (changed(|draw| draw.feedback_sizes = vec![4]), "feedback buffers needs a size"),
        (forwarded(&COVER[..2]), "attribute 0 has 32 bytes, and the draw reads 48"),
        (flat([0.0; 4]).texture(0, cube, &[0; 12]), "no Cube image has size [1, 2, 6]"),
        (flat([0.0; 4]).texture(5, square, &[0; 3]), "texture 5 has 12 bytes, not 16"),
        (flat([0.0; 4]).texture(0, Texture { levels: 3, ..square }, &[0; 6]), "3 levels"),
    ];
    for (draw, cause) in cases {
        let error =
            Host::System.with(Api::Vulkan, |worker| run_on(worker, &draw.case())).unwrap_err();
        assert!(matches!(&error, Error::Invalid(text) if text.contains(cause)), "{error}");
    }
}

#[test]
fn a_table_that_misses_a_binding_fails_validation() {
    let (case, profile) = (flat([1.0; 4]).case(), Profile::vulkan_full());
    let setup = Setup::new(&case, &profile, &Host::System.device(profile.api), Linking::Together);
    let mut shaders = setup.translate(&mut Compiler::new()).unwrap();
    shaders[1].resources.bindings.clear();
    let error = Host::System.with(profile.api, |worker| setup.run(&shaders, worker)).unwrap_err();
    assert!(matches!(error, Error::Driver(DriverError::Validation(_))), "{error}");
}

#[test]
fn a_compile_error_comes_with_the_drivers_log() {
    let (case, profile) = (flat([1.0; 4]).case(), Profile::opengl());
    let setup = Setup::new(&case, &profile, &Host::System.device(profile.api), Linking::Together);
    let mut shaders = setup.translate(&mut Compiler::new()).unwrap();
    shaders[1].code = Code::Glsl("#version 450\nvoid main() { undeclared = 1; }".into());
    let error = Host::System.with(profile.api, |worker| setup.run(&shaders, worker)).unwrap_err();
    assert!(
        error.to_string().contains("fragment: ") && error.to_string().contains("undeclared"),
        "{error}"
    );
    assert!(heaviside_tests::validate(&shaders, &profile).unwrap_err().contains("undeclared"));
}

#[cfg(unix)]
#[test]
fn a_crash_costs_one_job() {
    let (options, timeout) = (DriverOptions::default(), Duration::from_secs(60));
    let mut worker = Worker::start(Host::worker_command(), Api::Vulkan, &options, timeout).unwrap();
    let case = corpus_case("smoke/compute_collatz");
    let abort = format!("kill -ABRT {}", worker.process_id().unwrap());
    assert!(Command::new("sh").args(["-c", &abort]).status().unwrap().success());
    let error = run_on(&mut worker, &case).unwrap_err();
    assert!(
        matches!(&error, Error::Driver(DriverError::Crashed(how)) if how.contains("SIGABRT")),
        "{error}"
    );
    assert_eq!(check(&case, &run_on(&mut worker, &case).unwrap()), []);
}

#[test]
fn an_unknown_device_is_refused_with_the_names_of_the_others() {
    let options = DriverOptions { device: Some("no such device".into()), validate: false };
    for api in [Api::Vulkan, Api::OpenGl] {
        let error =
            Worker::start(Host::worker_command(), api, &options, Duration::MAX).unwrap_err();
        assert!(error.to_string().contains(&Host::System.device(api).name), "{error}");
    }
}

#[test]
fn a_case_can_be_timed_on_both_apis() {
    let case = heaviside_tests::corpus_case("game/compute_blur");
    for wanted in [Profile::vulkan(), Profile::opengl()] {
        let setup = Setup::new(&case, &wanted, &Host::System.device(wanted.api), Linking::Together);
        let shaders = setup.translate(&mut Default::default()).unwrap();
        Host::System.with(wanted.api, |worker| {
            let times = setup.time(&shaders, worker, 2.try_into().unwrap()).unwrap();
            assert!(!times.compile.is_zero() && times.gpu < std::time::Duration::MAX, "{times:?}");
            assert_eq!(heaviside_replay::check(&case, &setup.run(&shaders, worker).unwrap()), []);
        });
    }
}
