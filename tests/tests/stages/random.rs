//! Generated pipelines, whose headers, code and state need not agree with each other.

use fastrand::Rng;
use heaviside::{
    Comparison, ErrorKind, FeedbackBuffer, InputTopology, ProgramKind, Shader, Variable,
};
use heaviside_tests::{reference_profiles, validate};

use super::*;

const PIPELINES: u64 = 400;
/// Validating takes a process for each stage, so only one pipeline in this many gets it.
const VALIDATED_EVERY: u64 = 10;

/// Mostly an attribute that programs use, but sometimes any.
fn address(rng: &mut Rng) -> u32 {
    4 * match rng.u8(..8) {
        0..4 => rng.u32(0x18..0x2c),
        4..6 => rng.u32(0xa0..0xc8),
        6 => 0xe8,
        _ => rng.u32(..0xf0),
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn instruction(rng: &mut Rng, stage: Stage) -> String {
    let [a, b, c] = [(); 3].map(|()| rng.u8(..8));
    let (address, size) = (address(rng), pick(rng, &["", "", ".64", ".128"]));
    let output = pick(rng, &["", "", ".O"]);
    let site = pick(rng, &["", ".CENTROID", ".OFFSET"]);
    let mode = pick(rng, &["", ".PASS", ".CONSTANT", ".SC"]);
    match (rng.u8(..12), stage) {
        (0, _) => format!("S2R R{a}, SR{}", rng.u8(0x10..0x14)),
        (1, _) => format!("ISETP.LT.AND P0, PT, R{a}, c[2][0], PT"),
        (2, _) => "@P0 EXIT".into(),
        (3, _) => "@P0 BRA start".into(),
        (4, Stage::Fragment) => format!("IPA.IDX{mode}{site} R{a}, a[R{b}], R{c}, R{a}, PT"),
        (5, Stage::Fragment) => "@P0 KIL".into(),
        (6, Stage::Fragment) => {
            format!("PIXLD{} R{a}, [R{b}]", pick(rng, &["", ".COVMASK", ".OFFSET"]))
        }
        (_, Stage::Fragment) => format!("IPA{mode}{site} R{a}, a[{address:#x}], R{b}, R{c}"),
        (4, Stage::TessControl | Stage::TessEval) => {
            format!("ALD.P R{a}, a[R{b}+{:#x}]", address % 0x40)
        }
        (5, Stage::TessControl) => format!("AST.P{size} a[R{a}+{:#x}], R{b}", address % 0x40),
        (4 | 5, Stage::Geometry) => format!("OUT.EMIT R{a}, R{a}, R{b}"),
        (6, _) => format!("ALD.PHYS R{a}, a[R{b}], R{c}; AST.PHYS a[R{c}], R{a}"),
        (7 | 8, _) => format!("ALD{output}{size} R{a}, a[{address:#x}], R{b}"),
        _ => format!("{} AST{size} a[{address:#x}], R{a}", pick(rng, &["", "", "@P0"])),
    }
}

fn program(rng: &mut Rng, stage: Stage) -> String {
    let mut lines = vec![format!(".stage {stage}")];
    for _ in 0..rng.u8(..24) {
        let [input, output] = [(); 2].map(|()| address(rng));
        if stage != Stage::Fragment {
            lines.push(format!(".input {input:#x}; .output {output:#x}"));
        } else if !(0x2a0..0x2c0).contains(&input) && input < 0x3a0 {
            lines.push(format!(
                ".input {input:#x} {}",
                pick(rng, &["flat", "linear", "perspective"])
            ));
        }
    }
    lines.push(match stage {
        Stage::TessControl => {
            format!(".threads_per_primitive 3; .patch_attributes {}", rng.u8(..24))
        }
        Stage::Geometry if rng.u8(..3) == 0 => ".passthrough".into(),
        Stage::Geometry => ".topology points; .max_output_vertices 4; .read_back_end 0xff".into(),
        Stage::Fragment => format!(".color 0; .color {}; .writes_depth", rng.u8(..8)),
        _ => ".read_back_end 0xff".into(),
    });
    lines.push("start: MOV R1, c[2][4]".into());
    lines.extend((0..rng.u8(..16)).map(|_| instruction(rng, stage)));
    lines.push("EXIT".into());
    lines.join("\n")
}

fn pipeline(rng: &mut Rng) -> Draw {
    let mut kinds = vec![ProgramKind::Vertex, ProgramKind::Fragment];
    for optional in [
        &[ProgramKind::VertexA][..],
        &[ProgramKind::TessControl, ProgramKind::TessEval],
        &[ProgramKind::Geometry],
    ] {
        kinds.extend(if rng.u8(..3) == 0 { optional } else { &[] });
    }
    let draw = kinds
        .into_iter()
        .fold(Draw::new(), |draw, kind| draw.stage(kind, &program(rng, kind.stage())));
    let seed = rng.u64(..);
    draw.state(move |state| {
        let rng = &mut Rng::with_seed(seed);
        let switches = [
            &mut state.depth_from_minus_one,
            &mut state.viewport_transform_off,
            &mut state.fixed_point_size,
            &mut state.y_negate,
            &mut state.resolution_scaling,
            &mut state.dual_source_blending,
            &mut state.alpha_to_coverage_dither,
        ];
        switches.into_iter().for_each(|switch| *switch = rng.bool());
        state.attribute_types = Default::default();
        state.alpha_test = pick(rng, &[None, Some(Comparison::Never), Some(Comparison::Less)]);
        state.clip_distances = rng.bool().then(|| rng.u8(..));
        state.input_topology =
            pick(rng, &[InputTopology::Points, InputTopology::TrianglesAdjacency]);
        let attributes = (0..6).map(|_| (address(rng) / 4) as u8).collect();
        let recorded = FeedbackBuffer { stream: rng.u8(..2), stride: 24, attributes };
        state.transform_feedback.extend((rng.u8(..4) == 0).then_some(recorded));
    })
}

/// Whether every input with a location has an output just like it in the stage before.
fn interfaces_match(shaders: &[Shader]) -> bool {
    shaders.windows(2).all(|pair| {
        pair[1].resources.inputs.iter().all(|input| {
            let shape =
                |it: &Variable| (it.semantic, it.components, it.component_type, it.attributes);
            pair[0].resources.outputs.iter().any(|output| shape(output) == shape(input))
        })
    })
}

#[test]
fn any_pipeline_gives_stages_that_fit_or_an_error_that_names_its_cause() {
    let profiles: Vec<_> = reference_profiles().map(|(_, profile)| profile).collect();
    let mut translated = 0;
    for seed in 0..PIPELINES {
        let rng = &mut Rng::with_seed(seed);
        let mut profile = pick(rng, &profiles);
        profile.features.clip_distances = rng.u8(..4) != 0;
        profile.workarounds.zero_unwritten_outputs = rng.bool();
        let draw = if rng.u8(..3) == 0 { pipeline(rng).separate_stages() } else { pipeline(rng) };
        match draw.translate(&profile) {
            Err(error) => {
                assert!(!matches!(error.kind, ErrorKind::Internal(_)), "seed {seed}: {error}")
            }
            Ok(shaders) => {
                translated += 1;
                assert!(interfaces_match(&shaders), "seed {seed}");
                if seed % VALIDATED_EVERY == 0 {
                    validate(&shaders, &profile)
                        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                }
            }
        }
    }
    assert!(translated > PIPELINES / 2, "only {translated} pipelines were translated");
}
