//! What the descriptor decides, and the forms of sample that hosts lack.

use heaviside::{BindingKind, Comparison, Dimension, Fact, Format, Profile, Stage};
use heaviside_dumps::case::{MipFilter, Sampler, Texture};
use heaviside_tests::{Dispatch, Draw, bits, for_each_profile};

use crate::{
    Numbered, assert_floats, assert_only_code_changes, assert_reds, assert_words, centre, glsl,
    last_shader, shade,
};

/// Coordinates in R4 and R5 that step by two texels of [`Numbered::square`], and so pick level 1.
const ACROSS: &str = "FMUL R4, R4, 0.25; FMUL R5, R5, 0.25;";

#[test]
fn a_predicated_sample_keeps_its_derivatives() {
    let body = format!(
        "F2I.U32.F32.TRUNC R6, R4; F2I.U32.F32.TRUNC R7, R5; LOP.OR R6, R6, R7; LOP.AND R6, R6, 0x1;
        ISETP.EQ.AND P0, PT, R6, RZ, PT; {ACROSS} MOV32I R0, -1.0;
        @P0 TEXS RZ, R0, R4, R5, 0x1, 2D, R;"
    );
    let draw = Numbered::square().bind(shade(&body), 1);
    assert_reds(&draw, |x, y| if (x | y) % 2 == 0 { (1000 + 10 * y + x) as f32 } else { -1.0 });
    assert!(!glsl(&draw).contains("if ("));
}

#[test]
fn the_descriptor_tells_a_buffer_from_a_row_and_enters_the_key() {
    let body = "TLDS.LZ RZ, R0, R0, RZ, 0x1, 1D, R; TXQ R1, RZ, TEX_HEADER_DIMENSION, 0x1, 0xf;";
    let with = |dimension| {
        Dispatch::lanes(body, &[[2]], 5).texture(
            1,
            Texture::new(dimension, Format::R32Sint, [3, 1, 1]),
            &[5, 6, -7],
        )
    };
    for (dimension, kind) in
        [(Dimension::Buffer, BindingKind::TextureBuffer), (Dimension::D1, BindingKind::Texture)]
    {
        assert_words(&with(dimension), &[-7i32 as u32, 3, 0, 0, 1]);
        assert_eq!(
            last_shader(&with(dimension), &Profile::vulkan_full())
                .resources
                .bindings
                .last()
                .unwrap()
                .kind,
            kind
        );
    }
    let buffer = with(Dimension::Buffer).case();
    let key = heaviside::Compiler::new()
        .translate(&buffer, &Profile::vulkan_full(), &mut Default::default())
        .unwrap()
        .key;
    assert!(key.holds(&buffer) && !key.holds(&with(Dimension::D1).case()));
    assert!(!key.facts().iter().any(|fact| matches!(fact, Fact::TextureFormat(..))));
}

#[test]
fn unnormalised_coordinates_count_texels() {
    let mut numbered = Numbered::new(Dimension::D2, [8, 4, 1], 1);
    numbered.texture.unnormalized = true;
    let body = "TLD4S.R R4, R2, R0, R1, 0x1; TEXS.LZ RZ, R0, R0, R1, 0x1, 2D, R; MOV R1, R5;";
    assert_floats(
        &numbered.bind(Dispatch::lanes(body, &[bits([5.25, 2.75])], 2), 1),
        &[25.0, 24.0],
    );
}

#[test]
fn a_multisample_fetch_takes_the_sample_last() {
    let texture =
        Texture { samples: 4, ..Texture::new(Dimension::D2, Format::R32Float, [2, 1, 1]) };
    let body =
        "TLDS.LZ.MS RZ, R0, R0, R2, 0x1, 2D, R; TXQ R1, RZ, TEX_HEADER_TEXTURE_TYPE, 0x1, 0x4;
        TXQ R2, RZ, TEX_HEADER_DIMENSION, 0x1, 0x1;";
    let samples = [0f32, 1.0, 10.0, 11.0, 20.0, 21.0, 30.0, 31.0];
    let dispatch = Dispatch::lanes(body, &[[1, 0, 2], [0, 0, 3]], 3).texture(1, texture, &samples);
    assert_words(&dispatch, &[21f32.to_bits(), 4, 2, 30f32.to_bits(), 4, 2]);
}

#[test]
fn a_clamped_fetch_reads_the_edge() {
    let dispatch =
        Dispatch::lanes("TLD.LL.CL R0, R0, R2, 0x1, 2D, 0x1;", &[[9, u32::MAX, 1], [2, 4, 1]], 1);
    assert_floats(&Numbered::square().bind(dispatch, 1), &[1003.0, 1032.0]);
}

#[test]
fn levels_are_fixed_point_with_the_computed_one_first() {
    let query = |scale: f32, register| {
        let body = format!(
            "FMUL R4, R4, {scale:?}; FMUL R5, R5, {scale:?}; TMML.LOD R2, R4, 0x1, 2D, 0x3; I2F.F32.S16 R0, {register};"
        );
        Numbered::square().bind(shade(&body), 1)
    };
    assert_reds(&query(4.0, "R2"), |_, _| 5.0 * 256.0);
    assert_reds(&query(4.0, "R3"), |_, _| 3.0 * 256.0);
    assert_reds(&query(0.03125, "R2"), |_, _| -2.0 * 256.0);
}

#[test]
fn run_time_offsets_count_texels_of_the_level() {
    let body =
        "TEX.LZ.AOFFI R4, R0, R3, 0x1, 2D, 0x1; TEX.LL.AOFFI R1, R0, R2, 0x1, 2D, 0x1; MOV R0, R4;";
    let rows = [
        [centre(2, 8), centre(5, 8), 1f32.to_bits(), 0xe1],
        [centre(7, 8), centre(0, 8), 9f32.to_bits(), 0x3f],
    ];
    assert_floats(
        &Numbered::square().bind(Dispatch::lanes(body, &rows, 2), 1),
        &[33.0, 1002.0, 36.0, 3000.0],
    );

    let body = format!("{ACROSS} MOV R6, c[0x4][0x0]; TEX.AOFFI R0, R4, R6, 0x1, 2D, 0x1;");
    let draw = Numbered::square().bind(shade(&body), 1).constants(4, 0, &[0x21]);
    assert_reds(&draw, |x, y| (1000 + 10 * ((y + 2) % 4) + (x + 1) % 4) as f32);
}

/// Gathers around the corner between texels 1 and 2 of both axes. R2 and R3 are the row's.
fn gather(instruction: &str, row: [u32; 2]) -> Dispatch {
    let corner = 0.25f32.to_bits();
    Numbered::square().bind(Dispatch::lanes(instruction, &[[corner, corner, row[0], row[1]]], 4), 1)
}

#[test]
fn gather_offsets_may_be_run_time_values_on_any_host() {
    let dispatch = gather("TLD4.R.AOFFI R0, R0, R2, 0x1, 2D, 0xf;", [0x3f03, 0]);
    let expected = bits([14.0, 15.0, 5.0, 4.0]);
    assert_only_code_changes(&dispatch, &expected, |profile| {
        profile.features.dynamic_gather_offsets = false
    });
    assert_floats(
        &gather("TLD4.R.PTP R0, R0, R2, 0x1, 2D, 0xf;", [0x0201_003f, 0x0504_3f00]),
        &[10.0, 32.0, 1.0, 65.0],
    );
}

#[test]
fn a_constant_gather_offset_may_exceed_what_hosts_promise() {
    let dispatch = gather("MOV32I R2, 0x2113; TLD4.R.AOFFI R0, R0, R2, 0x1, 2D, 0xf;", [0; 2]);
    assert_floats(&dispatch, &[34.0, 35.0, 25.0, 24.0]);
    assert!(!glsl(&dispatch).contains("textureGatherOffset"));
}

#[test]
fn nudging_a_gather_leaves_its_texels() {
    let dispatch = gather("TLD4.R R0, R0, 0x1, 2D, 0xf;", [0; 2]);
    let expected = bits([21.0, 22.0, 12.0, 11.0]);
    assert_only_code_changes(&dispatch, &expected, |profile| {
        profile.workarounds.nudge_gathers = true
    });
}

#[test]
fn snorm_buffers_are_read_as_integers_where_the_host_has_none() {
    let texture = Texture::new(Dimension::Buffer, Format::Rg8Snorm, [2, 1, 1]);
    let dispatch = Dispatch::lanes("TLD.LZ R0, R0, 0x1, 1D, 0xf;", &[[1]], 4).texture(
        1,
        texture,
        &[0i8, 0, -128, 127],
    );
    let expected = bits([-1.0, 1.0, 0.0, 1.0]);
    assert_only_code_changes(&dispatch, &expected, |profile| {
        profile.features.snorm_texel_buffers = false
    });
    assert_words(&dispatch, &expected);
}

/// Depths of 0.75 in level 1, and of 0.25 in the others.
fn with_depths<W: heaviside_tests::Work>(
    scene: heaviside_tests::Scene<W>,
    dimension: Dimension,
    layers: u32,
) -> heaviside_tests::Scene<W> {
    let level =
        |(side, depth): (u32, f32)| std::iter::repeat_n(depth, (side * side * layers) as usize);
    let depths: Vec<_> = [(8, 0.25), (4, 0.75), (2, 0.25)].into_iter().flat_map(level).collect();
    let texture =
        Texture { levels: 3, ..Texture::new(dimension, Format::D32Float, [8, 8, layers]) };
    let sampler =
        Sampler { mip: MipFilter::Nearest, compare: Some(Comparison::Less), ..Sampler::default() };
    scene.sampler(1, sampler).texture(1, texture, &depths)
}

#[test]
fn shadow_arrays_and_cubes_take_a_level() {
    let rows = |position: [f32; 3]| {
        [0.0, 1.0, 2.0].map(|level| bits([position[0], position[1], position[2], 0.0, level, 0.5]))
    };
    let array =
        Dispatch::lanes("TEX.LL.DC R0, R0, R4, 0x1, ARRAY_2D, 0x1;", &rows([0.0, 0.3, 0.6]), 1);
    assert_floats(&with_depths(array, Dimension::D2Array, 2), &[0.0, 1.0, 0.0]);
    for direction in [[3.0, 0.5, -1.0], [0.1, -0.5, 0.2], [1.0, 1.0, -2.0]] {
        let cube = Dispatch::lanes("TEX.LL.DC R0, R0, R4, 0x1, CUBE, 0x1;", &rows(direction), 1);
        assert_floats(&with_depths(cube, Dimension::Cube, 6), &[0.0, 1.0, 0.0]);
    }
}

#[test]
fn shadow_arrays_take_a_bias() {
    let body = "MOV R0, RZ; FMUL R1, R4, 0.125; FMUL R2, R5, 0.125; MOV32I R6, 1.0; MOV32I R7, 0.5;
        TEX.LB.DC R0, R0, R6, 0x1, ARRAY_2D, 0x1;";
    assert_reds(&with_depths(shade(body), Dimension::D2Array, 2), |_, _| 1.0);
}

#[test]
fn a_level_clamp_raises_the_level() {
    let body =
        "MOV32I R0, 0x2000000; FMUL R1, R4, 0.25; FMUL R2, R5, 0.25; TEX.LC R0, R0, 0x1, 2D, 0x1;";
    assert_reds(&Numbered::square().bind(shade(body), 1), |x, y| {
        (2000 + 10 * (y / 2) + x / 2) as f32
    });

    let body = "MOV32I R2, 0x20000000; MOV32I R4, 0.125; MOV R5, RZ; MOV R6, RZ; MOV32I R7, 0.125;
        TXD.LC R0, R0, R4, 0x1, 2D, 0x1;";
    assert_floats(
        &Numbered::square().bind(Dispatch::lanes(body, &[[centre(1, 2); 2]], 1), 1),
        &[2011.0],
    );
}

#[test]
fn the_implicit_level_outside_a_fragment_program_is_the_first() {
    let body = "TEXS RZ, R4, R0, R1, 0x1, 2D, R; TEX.LB R1, R0, R2, 0x1, 2D, 0x1; MOV R0, R4;";
    let dispatch = Dispatch::lanes(body, &[[centre(3, 8), centre(6, 8), 2f32.to_bits()]], 2);
    assert_floats(&Numbered::square().bind(dispatch, 1), &[63.0, 63.0]);
}

#[test]
fn each_texture_has_its_own_scale() {
    let mut doubled = Numbered::new(Dimension::D2, [8, 4, 1], 1);
    doubled.texture.scale = 2.0;
    let body = "TLDS.LZ RZ, R4, R0, R1, 0x1, 2D, R; TLDS.LZ RZ, R5, R0, R1, 0x2, 2D, R;
        SULD.P.2D.R.IGN R6, [R0], 0x1;
        TXQ R0, RZ, TEX_HEADER_DIMENSION, 0x1, 0x3; TXQ R2, RZ, TEX_HEADER_DIMENSION, 0x2, 0x3;";
    let dispatch = Numbered::square().bind(doubled.bind(Dispatch::lanes(body, &[[3, 1]], 7), 1), 2);
    let [scaled, plain] = bits([37.0, 13.0]);
    assert_words(&dispatch, &[4, 2, 8, 8, scaled, plain, scaled]);
}

#[test]
fn a_texture_can_be_rescaled_unless_the_program_would_notice() {
    let body = "TEXS RZ, R0, R4, R5, 0x1, 2D, R; TLDS.LZ RZ, R1, RZ, RZ, 0x2, 2D, R;
        TEXS RZ, R2, R4, R5, 0x3, 2D, R; SUST.P.2D.IGN [RZ], R0, 0x3;";
    let rescalable = |scales: bool| {
        let draw: Draw = (1..4).fold(shade(body), |draw, slot| Numbered::square().bind(draw, slot));
        let table = last_shader(
            &draw.state(move |state| state.resolution_scaling = scales),
            &Profile::vulkan_full(),
        )
        .resources;
        assert_eq!(table.stage, Stage::Fragment);
        table
            .bindings
            .iter()
            .filter(|it| it.dimension.is_some())
            .map(|it| it.flags.rescalable)
            .collect::<Vec<_>>()
    };
    assert_eq!(rescalable(true), [true, true, false, false]);
    assert_eq!(rescalable(false), [true, false, false, false]);
}

#[test]
fn a_query_shares_the_binding_of_a_comparison() {
    let body = "MOV32I R2, 0.5; TEXS.LZ.DC RZ, R0, R0, R2, 0x1, 2D, R; TXQ R1, RZ, TEX_HEADER_DIMENSION, 0x1, 0x8;";
    let dispatch = with_depths(Dispatch::lanes(body, &[[0, 0]], 2), Dimension::D2, 1);
    for_each_profile(|profile| {
        assert_eq!(dispatch.run(profile), [0, 3]);
        let bindings = last_shader(&dispatch, profile).resources.bindings;
        assert_eq!(bindings.iter().filter(|it| it.kind == BindingKind::Texture).count(), 1);
    });
}
