//! What particular hosts lack: phones, Macs, and drivers with odd limits.

#[macro_use(test)]
extern crate heaviside_tests;

use std::fs;
use std::process::Command;

use heaviside::{
    BindingScheme, Bindings, BuiltIn, Code, Compiler, Dimension, ErrorKind, Feature, Format,
    Profile, Shader, Stage, TessellationPrimitive,
};
use heaviside_dumps::case::Texture;
use heaviside_tests::{Draw, Host, corpus, corpus_case, judge, main, needs_drivers};
use rspirv::spirv::Decoration;

fn translate(case: &str, profile: &Profile) -> Result<Vec<Shader>, ErrorKind> {
    let translation =
        Compiler::new().translate(&corpus_case(case), profile, &mut Bindings::default());
    translation.map(|it| it.shaders).map_err(|error| error.kind)
}

fn game() -> impl Iterator<Item = String> {
    corpus().into_iter().filter(|name| name.starts_with("game/"))
}

fn decorations(shader: &Shader, wanted: Decoration) -> usize {
    let Code::Spirv(words) = &shader.code else { panic!("not SPIR-V") };
    let annotations = rspirv::dr::load_words(words).unwrap().annotations;
    annotations.iter().filter(|inst| inst.operands.contains(&wanted.into())).count()
}

#[test]
fn phones_and_macs_refuse_no_case_of_game() {
    for preset in ["adreno", "mali", "moltenvk"] {
        let profile = Profile::named(preset).unwrap();
        let refusal = |case| Some((translate(&case as &String, &profile).err()?, case));
        assert_eq!(Vec::from_iter(game().filter_map(refusal)), [], "{preset}");
    }
}

fn metal(shader: &Shader) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, shader.code.as_bytes()).unwrap();
    let mut command = Command::new("spirv-cross");
    command.args(["--msl", "--msl-version", "20300"]).arg(file.path());
    let output = command.output().expect("`scripts/test` installs spirv-cross");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn metal_optimises_every_fragment_shader_of_game() {
    needs_drivers();
    let moltenvk = Profile::named("moltenvk").unwrap();
    for case in game() {
        for shader in translate(&case, &moltenvk).unwrap() {
            let metal = metal(&shader);
            let table = &shader.resources;
            assert!(table.stage != Stage::Fragment || !metal.contains("optnone"), "{case}");
            // SPIRV-Cross makes up a position for a stage that has none.
            let has_position = table.built_ins.contains(&BuiltIn::Position);
            assert!(!has_position || !metal.contains("[[position]]"), "{case} is not invariant");
        }
    }
    let precise = translate("game/pbr_basic", &moltenvk.with_contract_arithmetic(false)).unwrap();
    assert!(metal(&precise[1]).contains("optnone"));
}

#[test]
fn contraction_leaves_positions_alone() {
    let vertex = ".stage vertex; .output position; .output generic0.x
        MOV R4, c[0x3][0x0]; FMUL R0, R4, c[0x3][0x4]; FADD R0, R0, c[0x3][0x8];
        FMUL R5, R0, c[0x3][0xc]; FADD R5, R5, R4; FMUL R5, R5, R5;
        AST a[0x70], R0; AST a[0x80], R5; EXIT";
    let fragment = ".stage fragment; .input generic0.x; .color 0 r
        IPA.PASS R0, a[0x80], RZ; FMUL R0, R0, R0; EXIT";
    let draw = Draw::new().stage(Stage::Vertex, vertex).stage(Stage::Fragment, fragment);
    let precise = |profile| {
        let shaders = draw.translate(&profile).unwrap();
        assert_eq!(decorations(&shaders[0], Decoration::Invariant), 1);
        Vec::from_iter(shaders.iter().map(|it| decorations(it, Decoration::NoContraction)))
    };
    let contracting = Profile::vulkan_full().with_contract_arithmetic(true);
    assert_eq!(precise(Profile::vulkan_full())[0], 5);
    assert_eq!(precise(contracting), [2, 0]);
    let exact = Profile::vulkan_full().with_exact_floats(true);
    assert_eq!(precise(exact.with_contract_arithmetic(true)), precise(exact));
    judge(&corpus_case("game/pbr_basic"), &contracting).unwrap();
}

#[test]
fn a_store_in_a_vertex_stage_is_refused_by_name_where_the_host_has_none() {
    let draw = |access: &str| {
        let vertex = format!(
            ".stage vertex; .output position
            MOV R2, c[0x0][0x110]; MOV R3, c[0x0][0x114]; MOV R0, RZ; {access}; AST a[0x70], R0; EXIT"
        );
        Draw::new().stage(Stage::Vertex, &vertex).buffer(0, &[0u32; 4])
    };
    let refusal = |access, profile| draw(access).translate(&profile).err().map(|error| error.kind);
    let without = Profile::vulkan_full().without(Feature::VertexStores);
    for write in ["STG.E [R2], R0", "ATOM.E.ADD R0, [R2], R3"] {
        assert_eq!(refusal(write, without), Some(ErrorKind::MissingFeature(Feature::VertexStores)));
        assert_eq!(refusal(write, Profile::vulkan_full()), None);
    }
    assert_eq!(refusal("LDG.E R0, [R2]", without), None);
}

#[test]
fn a_quad_that_indexes_two_textures_finds_their_levels_from_gradients() {
    // Even and odd columns take different textures. A pixel is two texels wide, which is level 1.
    for (bias, level) in [(0.0, 1.0), (1.0, 2.0)] {
        let fragment = format!(
            ".stage fragment; .input position.xy; .color 0 rgba
            IPA.PASS R2, a[0x70], RZ; F2I.U32.F32.TRUNC R4, R2; LOP.AND R4, R4, 0x1; SHL R4, R4, 0x2;
            LDC R4, c[0x4][R4]; FMUL R2, R2, 0.25; MOV R3, RZ; MOV32I R5, {bias:?};
            TEX.B.LB R0, R2, R4, 0x0, 2D, 0x1; EXIT"
        );
        let texture =
            Texture { levels: 3, ..Texture::new(Dimension::D2, Format::R32Float, [8, 8, 1]) };
        let texels =
            |base: f32| [vec![base; 64], vec![base + 1.0; 16], vec![base + 2.0; 4]].concat();
        let draw = Draw::new()
            .stage(Stage::Fragment, &fragment)
            .texture(1, texture, &texels(10.0))
            .texture(2, texture, &texels(20.0))
            .constants(4, 0, &[1u32 << 20 | 1, 2 << 20 | 2]);
        let without = Profile::vulkan_full().without(Feature::QuadDivergentLod);
        assert_eq!(
            draw.translate(&without).unwrap()[1].resources.fallbacks,
            [Feature::QuadDivergentLod]
        );
        assert!(draw.translate(&Profile::vulkan_full()).unwrap()[1].resources.fallbacks.is_empty());
        for host in Host::installed()
            .filter(|host| host.device(without.api).profile.features.descriptor_indexing)
        {
            let reds =
                Vec::from_iter(draw.run_on(host, &without).color(0).iter().map(|pixel| pixel[0]));
            assert_eq!(reds, [10.0 + level, 20.0 + level].repeat(8));
        }
    }
}

#[test]
fn isolines_are_refused_by_name_where_the_host_has_none() {
    let evaluation = ".stage tess_eval; .output position; AST a[0x70], RZ; EXIT";
    let without = Profile::vulkan_full().without(Feature::TessellationLinesAndPoints);
    let refusal = |primitive, point_mode| {
        let draw =
            Draw::new().stage(Stage::TessEval, evaluation).separate_stages().state(move |state| {
                (state.tessellation.primitive, state.tessellation.point_mode) =
                    (primitive, point_mode);
            });
        draw.translate(&without).err().map(|error| error.kind)
    };
    let by_name = Some(ErrorKind::MissingFeature(Feature::TessellationLinesAndPoints));
    assert_eq!(refusal(TessellationPrimitive::Isolines, false), by_name);
    assert_eq!(refusal(TessellationPrimitive::Quads, true), by_name);
    assert_eq!(refusal(TessellationPrimitive::Quads, false), None);
}

#[test]
fn a_fragment_stage_may_have_fewer_inputs_than_the_others() {
    let mut profile = Profile::vulkan_full();
    profile.limits.fragment_inputs = 1;
    let limit = ErrorKind::Limit { what: "varyings", limit: 1 };
    assert_eq!(translate("game/pbr_basic", &profile).err(), Some(limit));
}

#[test]
fn fixed_bindings_stay_small_on_a_host_that_reports_no_limits() {
    let mut profile = Profile::named("amd").unwrap().with_bindings(BindingScheme::Fixed);
    let limits = &mut profile.limits;
    [limits.uniform_buffers, limits.storage_buffers, limits.textures, limits.images] =
        [u32::MAX; 4];
    let shaders = translate("game/pbr_basic", &profile).unwrap();
    for binding in &shaders[1].resources.bindings {
        assert_eq!(binding.binding / 4096, Stage::Fragment as u32);
    }
}
