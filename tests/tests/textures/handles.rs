//! Where handles come from.

use heaviside::{
    BindingKind, Compiler, Dimension, ErrorKind, Feature, Format, Profile, Source, Stage,
};
use heaviside_dumps::case::{Sampler, Texture, Wrap};
use heaviside_tests::{Dispatch, Host, corpus_case, judge};

use crate::{
    Numbered, assert_floats, assert_reds, assert_words, floats, glsl, handle, last_shader, shade,
};

/// Samples the handle in R4 past the right edge, where the wrap mode shows, into R0.
const SAMPLE: &str = "MOV32I R2, 1.125; MOV R3, RZ; TEX.B.LZ R0, R2, R4, 0x0, 2D, 0x1;";

/// Textures 1 to 3 hold 10000, 20000 and 30000 plus the column. Sampler 2 clamps, and reads column
/// 3; the others repeat, and read column 0.
fn scene<const N: usize>(body: &str, rows: &[[u32; N]]) -> Dispatch {
    let scene = Dispatch::lanes(body, rows, 1)
        .sampler(2, Sampler { wrap: Wrap::Clamp, ..Sampler::default() });
    let row = Numbered::new(Dimension::D2, [4, 1, 1], 1);
    (1..4).fold(scene, |scene, slot| row.from(10000.0 * slot as f32).bind(scene, slot))
}

/// Checks the result on every driver, so that it is checked with and without descriptor indexing.
#[track_caller]
fn assert_on_every_host(dispatch: &Dispatch, expected: &[f32]) {
    assert_floats(dispatch, expected);
    for host in Host::installed() {
        assert_eq!(floats(&dispatch.run_on(host, &Profile::vulkan_full()).memory(0)), expected);
    }
}

fn textures(dispatch: &Dispatch, profile: &Profile) -> Vec<heaviside::Binding> {
    let bindings = last_shader(dispatch, profile).resources.bindings;
    bindings.into_iter().filter(|binding| binding.kind >= BindingKind::Texture).collect()
}

/// Pools that no switch can cover, so that only tracing finds the textures.
fn with_large_pools(dispatch: Dispatch) -> Dispatch {
    dispatch.state(|state| (state.texture_pool_size, state.sampler_pool_size) = (1000, 100))
}

#[test]
fn a_handle_joined_from_two_words_is_one_binding() {
    let joins = [
        "MOV R4, c[0x4][0x0]; LOP.OR R4, R4, c[0x5][0x0];",
        "MOV R4, c[0x4][0x4]; LOP32I.AND R4, R4, 0xfffff; MOV R5, c[0x5][0x4];
         LOP32I.AND R5, R5, 0xfff00000; LOP.OR R4, R5, R4;",
        "MOV R5, c[0x5][0x8]; SHL R5, R5, 0x14; LOP.OR R4, R5, c[0x4][0x0];",
        "MOV R5, c[0x5][0x8]; ISCADD R4, R5, c[0x4][0x0], 0x14;",
        "MOV R5, c[0x5][0x8]; MOV R4, c[0x4][0x4]; BFI R4, R5, 0xc14, R4;",
        "MOV R4, c[0x4][0x4]; MOV R5, c[0x5][0x4]; MOV32I R6, 0xfffff; LOP3.LUT R4, R4, R5, R6, 0xe4;",
    ];
    for join in joins {
        let dispatch = scene(&format!("{join} {SAMPLE}"), &[[0]])
            .constants(4, 0, &[3, 1 << 20 | 3])
            .constants(5, 0, &[2 << 20, 2 << 20 | 1, 2]);
        let [binding] = &textures(&dispatch, &Profile::vulkan_full())[..] else { panic!("{join}") };
        let Source::Handle { location, .. } = binding.source else { panic!("{join}") };
        assert_eq!(location.second.map(|part| part.address.bank), Some(5), "{join}");
        assert_eq!(floats(&dispatch.run(&Profile::vulkan_minimal())), [30003.0], "{join}");
    }
}

#[test]
fn a_handle_passes_through_selects_and_phis() {
    let body = "ISETP.EQ.AND P0, PT, R0, RZ, PT; ISETP.EQ.AND P1, PT, R0, 0x1, PT;
        MOV R4, c[0x4][0x0];
        @!P0 MOV R4, c[0x4][0x4];
        SSY join; @!P1 SYNC; MEMBAR.CTA; MOV R4, c[0x4][0x8]; SYNC; join:";
    let dispatch = scene(&format!("{body} {SAMPLE}"), &[[0], [1], [2]]).constants(
        4,
        0,
        &[1, 2, 3].map(handle),
    );
    assert_floats(&dispatch, &[10000.0, 30000.0, 20003.0]);
    assert_eq!(textures(&dispatch, &Profile::vulkan_full()).len(), 3);
}

#[test]
fn a_chosen_texture_is_joined_with_a_fixed_sampler() {
    let body = "ISETP.EQ.AND P0, PT, R0, RZ, PT; MOV R4, c[0x4][0x0];
        SEL R4, R4, c[0x4][0x4], P0; LOP.OR R4, R4, c[0x4][0x8];";
    let dispatch =
        scene(&format!("{body} {SAMPLE}"), &[[0], [1]]).constants(4, 0, &[1, 3, 2 << 20]);
    assert_floats(&dispatch, &[10003.0, 30003.0]);
}

#[test]
fn a_shuffled_handle_is_the_other_lanes() {
    let body = "ISETP.EQ.AND P0, PT, R0, RZ, PT; MOV R4, c[0x4][0x0];
        SEL R4, R4, c[0x4][0x4], P0; SHFL.BFLY PT, R4, R4, 0x1, 0x1f;";
    let dispatch =
        scene(&format!("{body} {SAMPLE}"), &[[0], [1]]).constants(4, 0, &[1, 3].map(handle));
    assert_floats(&dispatch, &[30000.0, 10000.0]);
}

#[test]
fn an_array_has_the_stride_of_its_index_and_the_length_of_its_bank() {
    let mut handles = [0; 2 * 40];
    (handles[0], handles[2], handles[2 * 39]) = (handle(3), handle(2), handle(1));
    let body = format!("SHL R0, R0, 0x3; LDC R4, c[0x4][R0+0x20]; {SAMPLE}");
    let dispatch = scene(&body, &[[39], [0], [1]]).constants(4, 0x20, &handles);
    assert_on_every_host(&dispatch, &[10000.0, 30000.0, 20003.0]);

    let [array] = &textures(&dispatch, &Profile::vulkan_full())[..] else {
        panic!("not one array")
    };
    assert!(matches!(array.source, Source::Handle { stride: 8, .. }));
    assert_eq!(array.count, 40);
    let switched = last_shader(&dispatch, &Profile::vulkan_minimal()).resources;
    assert_eq!(switched.approximations, []);
}

#[test]
fn an_array_of_textures_is_joined_with_a_fixed_sampler() {
    let body =
        format!("SHL R0, R0, 0x3; LDC.64 R4, c[0x4][R0+0x8]; LOP.OR R4, R4, c[0x4][0x0]; {SAMPLE}");
    let dispatch = scene(&body, &[[1], [0]]).constants(4, 0, &[2 << 20, 0, 3, 0, 1, 0]);
    assert_on_every_host(&dispatch, &[10003.0, 30003.0]);
}

#[test]
fn a_handle_from_memory_takes_the_general_path() {
    let dispatch =
        scene(&format!("MOV R4, R0; {SAMPLE}"), &[[handle(3)], [handle(2)], [handle(1)]]);
    assert_on_every_host(&dispatch, &[30000.0, 20003.0, 10000.0]);

    let sources: Vec<_> =
        textures(&dispatch, &Profile::vulkan_full()).iter().map(|it| it.source).collect();
    assert_eq!(sources, [Source::TexturePool, Source::SamplerPool]);
    let switched = last_shader(&dispatch, &Profile::vulkan_minimal()).resources;
    assert_eq!(switched.approximations, []);
}

#[test]
fn the_pools_reach_a_pair_that_no_constant_buffer_holds() {
    let dispatch = scene(&format!("MOV R4, R0; {SAMPLE}"), &[[2 << 20 | 1], [1 << 20 | 2]]);
    assert_on_every_host(&dispatch, &[10003.0, 20000.0]);
    assert_eq!(textures(&dispatch, &Profile::vulkan_full())[0].count, 4);
}

#[test]
fn a_handle_that_a_loop_changes_is_not_taken_for_its_first_value() {
    let body = format!(
        "MOV R4, c[0x0][0x4]; MOV R6, RZ; MOV R7, RZ;
        again: {SAMPLE} FADD R6, R6, R0; MOV R4, c[0x0][0xc]; IADD R7, R7, 0x1;
        ISETP.LT.AND P0, PT, R7, 0x3, PT; @P0 BRA again; MOV R0, R6;"
    );
    assert_on_every_host(&with_large_pools(scene(&body, &[[0]])), &[70000.0]);
}

#[test]
fn a_handle_with_nothing_to_match_is_an_error() {
    let dispatch = Dispatch::lanes(&format!("MOV R4, R0; {SAMPLE}"), &[[0]], 1);
    let cause = |profile| dispatch.translate(&profile).unwrap_err().kind;
    assert_eq!(cause(Profile::vulkan_full()), ErrorKind::MissingState("texture_pool_size"));
    assert_eq!(cause(Profile::opengl()), ErrorKind::MissingFeature(Feature::DescriptorIndexing));
}

#[test]
fn a_handle_from_memory_is_not_taken_for_one_that_is_bound() {
    let dispatch = with_large_pools(scene(&format!("MOV R4, R0; {SAMPLE}"), &[[2 << 20 | 1]]));
    let error = dispatch.translate(&Profile::opengl()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::MissingFeature(Feature::DescriptorIndexing));
    assert!(error.site.unwrap().instruction.starts_with("TEX"));
}

#[test]
fn a_case_that_needs_indexing_is_right_with_it_and_may_be_refused_without() {
    let mut case = corpus_case("retail/texture_and_sampler_arrays");
    case.state_mut().sampler_pool_size = 40;
    assert!(Compiler::new().translate(&case, &Profile::opengl(), &mut Default::default()).is_err());
    assert_eq!(judge(&case, &Profile::opengl()), Ok(()));
    assert_eq!(judge(&case, &Profile::vulkan_full()), Ok(()));
}

#[test]
fn either_half_of_a_handle_may_be_a_constant_or_a_literal() {
    let joins = [
        "MOV R4, c[0x4][0x0]; LOP32I.OR R4, R4, 0x200000;",
        "MOV R4, c[0x4][0x0]; IADD32I R4, R4, 0x200000;",
        "MOV R4, c[0x4][0x4]; LOP.OR R4, R4, 0x3;",
        "MOV R4, c[0x4][0x0]; MOV R5, 0x2; BFI R4, R5, 0xc14, R4;",
        "MOV R4, c[0x4][0x0]; LOP.OR R4, R4, c[0x5][0x0];",
        "MOV32I R4, 0x200003;",
        "ISETP.EQ.AND P0, PT, R0, RZ, PT; MOV32I R4, 0x100000; @P0 MOV32I R4, 0x200000;
         LOP.OR R4, R4, c[0x4][0x0];",
        "SHL R0, R0, 0x3; LDC R4, c[0x4][R0]; LOP32I.OR R4, R4, 0x200000;",
    ];
    for join in joins {
        let dispatch = with_large_pools(scene(&format!("{join} {SAMPLE}"), &[[0]]))
            .constants(4, 0, &[3, 2 << 20, 1])
            .constants(5, 0, &[2 << 20])
            .state(|state| state.literal_bank = Some(5));
        assert_eq!(floats(&dispatch.run(&Profile::opengl())), [30003.0], "{join}");
    }
}

#[test]
fn the_textures_of_an_array_or_a_pool_keep_their_own_types_and_shapes() {
    let fetch = "MOV R2, RZ; MOV R3, RZ; TLD.B.LZ R0, R2, R4, 0x0, 2D, 0x1;";
    let handles = [5, 1, 6].map(handle);
    let ways = [("SHL R0, R0, 0x2; LDC R4, c[0x4][R0];", [0, 1, 2]), ("MOV R4, R0;", handles)];
    for (pick, rows) in ways {
        let dispatch = scene(&format!("{pick} {fetch}"), &rows.map(|row| [row]))
            .texture(5, Texture::new(Dimension::D2, Format::R32Sint, [1; 3]), &[-7])
            .texture(6, Texture::new(Dimension::D1, Format::R32Uint, [1; 3]), &[9])
            .constants(4, 0, &handles);
        let expected = [-7i32 as u32, 10000f32.to_bits(), 9];
        assert_words(&dispatch, &expected);
        for host in Host::installed() {
            assert_eq!(dispatch.run_on(host, &Profile::vulkan_full()).memory(0), expected);
        }
    }
}

#[test]
fn an_array_longer_than_the_hosts_limit_becomes_a_switch() {
    let body = format!("SHL R0, R0, 0x2; LDC R4, c[0x4][R0]; {SAMPLE}");
    let dispatch =
        scene(&body, &[[0]]).constants(4, 0, &[handle(3)]).constants(4, 396, &[handle(1)]);
    let mut profile = Profile::vulkan_full();
    for (limit, counts) in [(100, &[100][..]), (99, &[1, 1])] {
        profile.limits.textures = limit;
        assert_eq!(Vec::from_iter(textures(&dispatch, &profile).iter().map(|it| it.count)), counts);
    }
}

#[test]
fn lanes_of_one_quad_that_pick_different_textures_keep_their_level() {
    // Each pixel spans two texels of the first level, and so one of the second.
    let picks = |index: &str| {
        let body = format!(
            "{index} LOP.AND R6, R6, 0x1; SHL R6, R6, 0x2; LDC R6, c[0x0][R6+0x4];
            FMUL R4, R4, 0.25; FMUL R5, R5, 0.25; TEX.B R0, R4, R6, 0x0, 2D, 0x1;"
        );
        Numbered::square().from(0.5).bind(Numbered::square().bind(shade(&body), 1), 2)
    };
    let by_column = picks("F2I.U32.F32.TRUNC R6, R4;");
    assert_reds(&by_column, |x, y| (1000 + 10 * y + x) as f32 + 0.5 * (x % 2) as f32);
    assert_eq!(by_column.run(&Profile::opengl()).table(Stage::Fragment).approximations, []);
    assert!(!glsl(&picks("MOV R6, c[0x0][0x0];")).contains("textureGrad"));
}

#[test]
fn a_handle_set_under_the_samples_own_predicate_hides_the_registers_past() {
    // The fetch keeps the first run a branch, whose phi also has the junk that R6 held.
    let with_predicate = |test: &str| {
        let body = format!(
            "{test} MOV R6, R5; MOV32I R0, -1.0; FMUL R4, R4, 0.125; FMUL R5, R5, 0.125;
            @P0 MOV R6, c[0x0][0x4]; @P0 TLDS.LZ RZ, R1, RZ, RZ, 0x1, 2D, R;
            @P0 TEX.B R0, R4, R6, 0x0, 2D, 0x1; @P0 FADD R0, R0, R1;"
        );
        Numbered::square().bind(shade(&body), 1)
    };
    let by_column = with_predicate("FSETP.LT.AND P0, PT, R4, 1.0, PT;");
    assert_reds(&by_column, |x, y| if x == 0 { 10.0 * y as f32 } else { -1.0 });
    let table = last_shader(&by_column, &Profile::opengl()).resources;
    assert_eq!((table.approximations.len(), table.bindings.len()), (0, 1));

    let uniform = glsl(&with_predicate("ISETP.NE.AND P0, PT, RZ, c[0x0][0x4], PT;"));
    assert_eq!(uniform.matches("if (").count(), 1, "{uniform}");
    assert!(uniform.find("texture(") < uniform.find("\t}"), "{uniform}");
}
