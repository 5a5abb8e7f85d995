//! Each flag of a profile, flipped alone, changes some output and no result.

use std::sync::LazyLock;

use heaviside::{
    AttributeType, Bindings, Code, Compiler, Dimension, ErrorKind, Feature, FeedbackBuffer, Flag,
    Format, Profile, Stage, Workaround,
};
use heaviside_dumps::Case;
use heaviside_dumps::case::{Need, Texture, Topology};
use heaviside_replay::Linking;
use heaviside_tests::{
    Dispatch, Draw, Host, Run, corpus, corpus_case, judge, run_trials, trial, validate,
};

/// The most cases of the corpus on which a flag is tried, unless `HEAVISIDE_EVERY_CASE` is set.
const CASES_FOR_A_FLAG: usize = 3;

/// A case, and the profile in which flags are flipped for it.
struct Sample {
    name: String,
    case: Case,
    base: Profile,
    code: Vec<Code>,
}

fn translate(case: &Case, profile: &Profile) -> Result<Vec<heaviside::Shader>, heaviside::Error> {
    let mut compiler = Compiler::new().without_verification();
    Ok(compiler.translate(case, profile, &mut Bindings::default())?.shaders)
}

impl Sample {
    fn new(name: &str, case: Case, base: Profile) -> Self {
        let base = base.with_exact_floats(case.description().needs.contains(&Need::ExactFloats));
        let shaders = translate(&case, &base).unwrap_or_else(|error| panic!("{name}: {error}"));
        let code = shaders.into_iter().map(|shader| shader.code).collect();
        Self { name: name.into(), case, base, code }
    }

    /// Whether the flag matters here. If it does, the flipped profile must refuse the case by the
    /// flag's name, or give the same result.
    fn tries(&self, flag: Flag) -> Result<bool, String> {
        let mut flipped = self.base;
        flipped[flag] ^= true;
        let verdict = match translate(&self.case, &flipped) {
            Ok(shaders) if shaders.iter().map(|it| &it.code).eq(&self.code) => return Ok(false),
            // Debian 12's validator is older than this feature.
            Ok(_) if flipped.features.maximal_reconvergence => self.keeps_result(&flipped),
            Ok(shaders) => validate(&shaders, &flipped).and_then(|()| self.keeps_result(&flipped)),
            Err(error) if matches!(error.kind, ErrorKind::MissingFeature(it) if flag == it) => {
                Ok(())
            }
            Err(error) => Err(error.to_string()),
        };
        verdict.map(|()| true).map_err(|error| format!("{}: {error}", self.name))
    }

    fn keeps_result(&self, flipped: &Profile) -> Result<(), String> {
        if !self.case.description().expect.is_empty() {
            return judge(&self.case, flipped);
        }
        Host::installed().try_for_each(|host| {
            let run = |profile| Run::new(&self.case, profile, host, Linking::Together);
            let (before, after) = (run(&self.base)?.outputs, run(flipped)?.outputs);
            if before == after { Ok(()) } else { Err(format!("{before:?} became {after:?}")) }
        })
    }
}

fn tries_every_case() -> bool {
    std::env::var_os("HEAVISIDE_EVERY_CASE").is_some()
}

static CORPUS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let mut names = corpus();
    let is_small = |name: &String| !name.contains("random") && !name.starts_with("scale");
    names.retain(|name| tries_every_case() || is_small(name));
    // A fixed order in which the suites are mixed.
    fastrand::Rng::with_seed(0).shuffle(&mut names);
    names.iter().map(|name| Sample::new(name, corpus_case(name), Profile::vulkan_full())).collect()
});

/// A sample for a flag that needs another profile than `vulkan-full`, or a program that the corpus lacks.
fn special_sample(flag: Flag) -> Option<Sample> {
    let full = Profile::vulkan_full();
    let glsl = Profile::opengl();
    let of_corpus = |name, base| Sample::new(name, corpus_case(name), base);
    let drawn = |draw: Draw| Sample::new("a draw", draw.case(), full);
    let loading = |body, dimension, format| {
        let texture = Texture::new(dimension, format, [1; 3]);
        let dispatch = Dispatch::lanes(body, &[[0]], 4).texture(1, texture, &[127i8, -128, 0, 127]);
        Sample::new("a dispatch", dispatch.case(), full)
    };
    Some(match flag {
        Flag::Workaround(Workaround::BundleOperations | Workaround::WrapMultiplyAdds) => {
            of_corpus("game/pbr_basic", glsl)
        }
        Flag::Workaround(Workaround::RejoinAfterLoops) => {
            let mut base = glsl.with(Feature::SubgroupBallot).with(Feature::SubgroupShuffle);
            base.limits.min_subgroup_size = 32;
            of_corpus("warp/vote_loop", base)
        }
        Flag::Workaround(Workaround::AvoidDynamicVectorIndex) => {
            of_corpus("cuda/constant_indexed", full.without(Feature::DescriptorAliasing))
        }
        Flag::Workaround(Workaround::FlushExtremesAndRoundings) => {
            let dispatch = Dispatch::lanes("FMNMX.FTZ R0, R0, R1, PT", &[[1f32, 2.0].map(f32::to_bits)], 1);
            Sample::new("a minimum", dispatch.case(), full.with(Feature::FlushesByDefault))
        }
        Flag::Workaround(Workaround::AvoidLoopBooleans) => {
            let body = "ISETP.LT.AND P0, PT, R0, 0x3, PT
                top: @P0 IMAD R1, R1, R0, R0; ISETP.GT.XOR P0, PT, R1, 0x9, P0
                IADD R0, R0, -0x1; ISETP.GT.AND P1, PT, R0, RZ, PT; @P1 BRA top";
            Sample::new("a loop", Dispatch::lanes(body, &[[2, 1], [7, 4]], 2).case(), full)
        }
        Flag::Workaround(Workaround::AvoidUniformLoopValues) => {
            of_corpus("cuda/histogram", full)
        }
        Flag::Workaround(Workaround::VaryDeepConditions) => {
            let squarings = "IMUL R1, R1, R1; IADD R1, R1, 0x3;".repeat(21);
            let body = format!(
                "MOV R1, c[2][0]; {squarings} ISETP.EQ.AND P0, PT, R1, RZ, PT; @P0 EXIT; MOV R0, R1"
            );
            Sample::new("a deep condition", Dispatch::lanes(&body, &[[0]], 1).case(), full)
        }
        // A program that compares two vertices cannot be folded into the stage before it.
        Flag::Feature(Feature::GeometryPassthrough) => drawn(with_vertex("NOP").stage(
            Stage::Geometry,
            ".stage geometry; .passthrough; .input position; .output layer
             ISBERD R0, [RZ]; MOV32I R1, 0x1; ISBERD R1, [R1]; ALD R2, a[0x70], R0; ALD R3, a[0x70], R1
             FSETP.LT.AND P0, PT, R2, R3, PT; SEL R4, RZ, 0x1, P0; AST a[0x64], R4; EXIT",
        )),
        Flag::Feature(Feature::PushConstants) => {
            of_corpus("smoke/compute_collatz", Profile::vulkan_minimal())
        }
        Flag::Feature(Feature::TypelessImageLoads) => {
            loading("SULD.P.2D.RGBA.IGN R0, [RZ], 0x1", Dimension::D2, Format::Rgba8Uint)
        }
        Flag::Feature(Feature::SnormTexelBuffers) => {
            loading("TLD.LZ R0, R0, 0x1, 1D, 0xf", Dimension::Buffer, Format::Rgba8Snorm)
        }
        Flag::Feature(Feature::BgraTargets) => drawn(
            shaded("MOV32I R0, 1.0").targets(&[Format::Rgba8Unorm]).state(|it| it.bgra_targets = 1),
        ),
        Flag::Feature(Feature::DepthClipControl) => drawn(
            with_vertex("MOV32I R2, -0.5; AST.128 a[0x70], R0").state(|it| it.depth_from_minus_one = true),
        ),
        Flag::Feature(Feature::CullDistances) => drawn(
            with_vertex(".output clip_distance0; MOV32I R8, -1.0; AST a[0x2c0], R8")
                .state(|state| state.cull_distances = 1),
        ),
        Flag::Feature(Feature::ViewportMask) => {
            drawn(with_vertex(".output viewport_mask; MOV32I R8, 0x1; AST a[0x3a0], R8"))
        }
        Flag::Feature(Feature::ScaledVertexFormats) => drawn(
            with_vertex(".input generic1.x; ALD R8, a[0x90]; AST a[0x80], R8")
                .attribute(1, Format::Rgba8Uint, &[[255u8, 2, 3, 4]; 3])
                .state(|state| state.attribute_types[1] = AttributeType::UnsignedScaled),
        ),
        Flag::Feature(Feature::SubgroupsInVertexStages) => drawn(with_vertex(
            "ISETP.LT.AND P0, PT, R4, 0x3, PT; VOTE.ALL RZ, P0, P0; SEL R8, RZ, 0x1, !P0; \
             I2F.F32.U32 R8, R8; AST a[0x80], R8",
        )),
        Flag::Feature(Feature::SubgroupsInFragment | Feature::SubgroupQuad) => drawn(shaded(
            ".input position.x; IPA.PASS R1, a[0x70], RZ; SHFL.IDX PT, R0, R1, 0x1, 0x1c03",
        )),
        Flag::Feature(Feature::QuadDivergentLod) => drawn(sampling_by_column()),
        Flag::Feature(Feature::Interlock) => {
            let program = include_str!("stages/interlock.s");
            drawn(Draw::new().stage(Stage::Fragment, program).buffer(0, &[0u32; 16]).targets(&[]))
        }
        Flag::Feature(Feature::GeometryStreams) => drawn(recording_second_stream()),
        _ => return None,
    })
}

/// A draw whose colour is R0 to R3 after the body.
fn shaded(body: &str) -> Draw {
    Draw::new().stage(Stage::Fragment, &format!(".stage fragment; .color 0 rgba; {body}; EXIT"))
}

/// A draw that shows attribute 0x80, and whose vertex program ends with the body. R0 to R3 hold
/// the position there, and R4 the vertex's number.
fn with_vertex(body: &str) -> Draw {
    let program = include_str!("../src/full_screen.s").replace("EXIT;", &format!("{body}; EXIT"));
    shaded(".input generic0.x flat; IPA.CONSTANT R0, a[0x80], RZ; MOV32I R3, 1.0")
        .stage(Stage::Vertex, &program)
}

/// Neighbouring pixels sample different textures.
fn sampling_by_column() -> Draw {
    let draw = shaded(
        ".input position.x; IPA.PASS R4, a[0x70], RZ; F2I.U32.F32.TRUNC R6, R4; LOP.AND R6, R6, 0x1
         SHL R6, R6, 0x2; LDC R6, c[0][R6+0x4]; MOV R5, R4; TEX.B R0, R4, R6, 0x0, 2D, 0x1",
    );
    let texture = Texture::new(Dimension::D2, Format::R32Float, [1; 3]);
    draw.texture(1, texture, &[0.25f32]).texture(2, texture, &[0.75f32])
}

fn recording_second_stream() -> Draw {
    let program = ".stage geometry; .topology points; .max_output_vertices 1
        .output point_size, generic0.x; MOV32I R5, 1.0; AST a[0x6c], R5; AST a[0x80], R5; OUT.EMIT R8, RZ, 0x1; EXIT";
    let buffer = FeedbackBuffer { stream: 1, stride: 4, attributes: vec![0x20] };
    let draw = shaded("NOP").stage(Stage::Geometry, program).vertices(Topology::Points, 1);
    draw.draw(|draw| draw.feedback_sizes = vec![4])
        .state(move |state| state.transform_feedback = vec![buffer.clone()])
}

fn try_flag(flag: Flag) -> Result<(), String> {
    // Without a driver, end before the corpus is translated.
    Host::System.device(Profile::vulkan_full().api);
    let special = special_sample(flag);
    let corpus = if special.is_none() || tries_every_case() { &CORPUS[..] } else { &[] };
    let mut affected = 0;
    for sample in special.iter().chain(corpus) {
        affected += usize::from(sample.tries(flag)?);
        if affected == CASES_FOR_A_FLAG && !tries_every_case() {
            break;
        }
    }
    if affected == 0 {
        Err("it changes no output; give it a special sample".into())
    } else {
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    run_trials(Flag::all().map(|flag| trial(flag.to_string(), move || try_flag(flag))))
}
