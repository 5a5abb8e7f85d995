//! Where the arguments and the results of texture instructions lie.

use heaviside::{Comparison, Dimension, Format, Profile};
use heaviside_dumps::case::{MipFilter, Sampler, Texture};
use heaviside_tests::{Dispatch, bits};

use crate::{Numbered, assert_floats, assert_words, centre, glsl, handle, last_shader};

/// One texel whose components are 1, 2, 3 and 4.
fn one_texel(body: &str, results: usize) -> Dispatch {
    let texture = Texture::new(Dimension::D2, Format::Rgba32Float, [1; 3]);
    Dispatch::lanes(body, &[[0]], results).texture(1, texture, &[1f32, 2.0, 3.0, 4.0])
}

#[test]
fn short_forms_fill_two_pairs_of_registers() {
    let body = "TEXS.LZ R0, R2, RZ, RZ, 0x1, 2D, RGBA; TLDS.LZ R4, R6, RZ, RZ, 0x1, 2D, RBA;
        TEXS.LZ RZ, R8, RZ, RZ, 0x1, 2D, GA; TLDS.LZ RZ, R10, RZ, RZ, 0x1, 2D, B;";
    assert_floats(
        &one_texel(body, 12),
        &[3.0, 4.0, 1.0, 2.0, 4.0, 0.0, 1.0, 3.0, 2.0, 4.0, 3.0, 0.0],
    );
}

#[test]
fn half_forms_pack_two_components_to_a_register() {
    let body =
        "TEXS.F16.LZ R1, R0, RZ, RZ, 0x1, 2D, RGBA; TLDS.F16.LZ R3, R2, RZ, RZ, 0x1, 2D, GBA;
        TLD4S.F16.G R5, R4, RZ, RZ, 0x1;";
    let expected = [0x4000_3c00, 0x4400_4200, 0x4200_4000, 0x4400, 0x4000_4000, 0x4000_4000];
    assert_words(&one_texel(body, 6), &expected);
}

#[test]
fn a_sparse_predicate_says_mapped_and_is_reported() {
    let body =
        "ISETP.EQ.AND P0, PT, RZ, RZ, PT; TEX.LZ P0, R0, RZ, 0x1, 2D, 0x2; SEL R1, RZ, 0x7, P0;";
    let dispatch = one_texel(body, 2);
    assert_words(&dispatch, &[2f32.to_bits(), 7]);
    assert!(
        last_shader(&dispatch, &Profile::vulkan_full()).resources.approximations[0]
            .description
            .contains("sparse")
    );
}

#[test]
fn the_layer_comes_first_and_has_sixteen_bits() {
    let body = "TEXS.LZ RZ, R4, R0, R2, 0x1, ARRAY_2D, R;
        MOV R6, 0x3; MOV R7, 0x1; TLDS.LZ RZ, R1, R0, R6, 0x1, ARRAY_2D, R; MOV R0, R4;";
    let dispatch = Dispatch::lanes(body, &[[0x7_0002, centre(1, 4), centre(2, 4)]], 2);
    assert_floats(
        &Numbered::new(Dimension::D2Array, [4, 4, 3], 1).bind(dispatch, 1),
        &[221.0, 213.0],
    );
}

#[test]
fn the_handle_the_level_the_offset_and_the_reference_follow_in_that_order() {
    let mut depths = [0.25f32; 2 * (16 + 4)];
    // Column 1 of row 0 of layer 1 of level 1.
    depths[2 * 16 + 4 + 1] = 0.75;
    let texture =
        Texture { levels: 2, ..Texture::new(Dimension::D2Array, Format::D32Float, [4, 4, 2]) };
    let sampler =
        Sampler { mip: MipFilter::Nearest, compare: Some(Comparison::Less), ..Sampler::default() };
    let body = "MOV R4, c[0x0][0x4]; MOV32I R5, 1.0; MOV32I R6, 0xf1; MOV32I R7, 0.5;
        TEX.B.LL.AOFFI.DC R0, R0, R4, 0x0, ARRAY_2D, 0x1;";
    let rows = [
        [1, centre(0, 2), centre(1, 2)],
        [0, centre(0, 2), centre(1, 2)],
        [1, centre(1, 2), centre(1, 2)],
    ];
    let dispatch = Dispatch::lanes(body, &rows, 1).sampler(1, sampler).texture(1, texture, &depths);
    assert_floats(&dispatch, &[1.0, 0.0, 0.0]);
}

#[test]
fn gradients_share_a_word_between_layer_and_offset() {
    let body = "MOV R7, 0x21; BFI R3, R7, 0xc10, R3; MOV R0, c[0x0][0x4];
        MOV32I R4, 0.25; MOV R5, RZ; MOV R6, RZ; MOV32I R7, 0.25;
        TXD.B.AOFFI R0, R0, R4, 0x0, ARRAY_2D, 0x1;";
    let dispatch = Dispatch::lanes(body, &[[handle(1), centre(0, 4), centre(1, 4), 1]], 1);
    let dispatch = Numbered::new(Dimension::D2Array, [8, 8, 2], 2).bind(dispatch, 1);
    assert_floats(&dispatch, &[1131.0]);
    assert!(glsl(&dispatch).contains("textureGradOffset"));
}

#[test]
fn the_guests_preparation_of_a_cube_array_is_undone() {
    let body = "F2I.FTZ.U16.F32 R0, R0; FMNMX.FTZ R4, |R1|, |R2|, !PT; FMNMX.FTZ R4, |R3|, R4, !PT;
        MUFU.RCP R4, R4; FMUL.FTZ R1, R1, R4; FMUL.FTZ R2, R4, R2; FMUL.FTZ R3, R3, R4;
        TEX.LZ R0, R0, 0x1, ARRAY_CUBE, 0x1;";
    let rows =
        [bits([0.5, 3.0, 1.0, 1.0]), bits([1.5, 1.0, -5.0, 2.0]), bits([-4.0, 0.5, 0.25, -2.0])];
    let dispatch =
        Numbered::new(Dimension::CubeArray, [1, 1, 18], 1).bind(Dispatch::lanes(body, &rows, 1), 1);
    assert_floats(&dispatch, &[0.0, 1500.0, 500.0]);
    let code = glsl(&dispatch);
    assert!(!code.contains("abs(") && !code.contains("65535"), "{code}");
}

#[test]
fn a_layer_that_went_through_a_float_goes_straight_to_the_host_unless_it_may_wrap() {
    let layers = Numbered::new(Dimension::D2Array, [1, 1, 3], 1);
    let with = |mask: &str| {
        let body = format!(
            "LOP32I.AND R0, R0, {mask}; I2F.F32.S32 R0, R0; F2I.U32.F32 R0, R0;
            TEX.LZ R0, R0, RZ, 0x1, ARRAY_2D, 0x1;"
        );
        layers.bind(Dispatch::lanes(&body, &[[0x1_0001, 0, 0], [7, 0, 0]], 1), 1)
    };
    assert_floats(&with("0xff"), &[100.0, 200.0]);
    assert_floats(&with("0x1ffff"), &[100.0, 200.0]);
    let code = glsl(&with("0xff"));
    assert!(!code.contains("roundEven") && !code.contains("65535"), "{code}");
}
