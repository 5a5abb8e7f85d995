//! Descriptors that say something else than their instructions, and what of them enters the key.

use heaviside::{Comparison, Compiler, Dimension, Format, Profile, Translation};
use heaviside_dumps::case::{Sampler, Texture};
use heaviside_tests::{Dispatch, bits};

use crate::{Numbered, assert_floats, assert_words, centre, last_shader};

#[test]
fn a_coordinate_that_the_instruction_lacks_is_zero() {
    let body = "TLD.LZ R4, R0, RZ, 0x1, 1D, 0x1; TEX.LZ R5, R1, RZ, 0x1, 1D, 0x1;
        SULD.P.1D.R.IGN R2, [R0], 0x1; MOV R0, R4; MOV R1, R5;";
    for (dimension, depth) in [(Dimension::D2, 1), (Dimension::D3, 2)] {
        let dispatch = Dispatch::lanes(body, &[[3, centre(2, 4)]], 3);
        assert_floats(
            &Numbered::new(dimension, [4, 2, depth], 1).bind(dispatch, 1),
            &[3.0, 2.0, 3.0],
        );
    }
}

#[test]
fn a_coordinate_that_the_texture_lacks_is_ignored_and_the_layer_stays() {
    let body = "TLD.LZ R0, R0, RZ, 0x1, ARRAY_2D, 0x1; TEX.LZ R1, R4, RZ, 0x1, ARRAY_2D, 0x1;";
    let dispatch = Dispatch::lanes(body, &[[1, 3, 0, 0, 2, centre(1, 4), centre(0, 1)]], 2);
    let rows = Numbered::new(Dimension::D1Array, [4, 1, 3], 1);
    assert_floats(&rows.bind(dispatch, 1), &[103.0, 201.0]);
}

#[test]
fn an_axis_or_a_level_that_a_texture_lacks_has_no_size() {
    let sizes = [
        (Dimension::D1, [8, 1, 1], [4, 0, 0]),
        (Dimension::D1Array, [8, 1, 3], [4, 3, 0]),
        (Dimension::Cube, [8, 8, 6], [4, 4, 0]),
        (Dimension::D3, [8, 4, 2], [4, 2, 1]),
    ];
    for (dimension, size, [width, height, depth]) in sizes {
        let query = Dispatch::lanes("TXQ R0, R0, TEX_HEADER_DIMENSION, 0x1, 0xf;", &[[1], [2]], 4);
        let dispatch = Numbered::new(dimension, size, 2).bind(query, 1);
        assert_words(&dispatch, &[width, height, depth, 2, 0, 0, 0, 2]);
    }
}

#[test]
fn a_comparison_reads_the_red_of_a_colour_texture() {
    let body = "MOV R2, R0; MOV R0, RZ; MOV R1, RZ; TEXS.LZ.DC RZ, R0, R0, R2, 0x1, 2D, R;";
    let halves: [(Format, &[u8]); 4] = [
        (Format::R16Unorm, &[0, 0x80]),
        (Format::Rgba8Snorm, &[0x40, 0x7f, 0x7f, 0x7f]),
        (Format::R16Float, &[0, 0x38]),
        (Format::Rg11b10Float, &[0x80, 0x03, 0, 0]),
    ];
    for (format, texel) in halves {
        let dispatch = Dispatch::lanes(body, &[bits([0.49]), bits([0.51])], 1)
            .sampler(1, Sampler { compare: Some(Comparison::Less), ..Sampler::default() })
            .texture(1, Texture::new(Dimension::D2, format, [1; 3]), texel);
        assert_floats(&dispatch, &[1.0, 0.0]);
    }
}

/// A program with a texture in slot 1, or with none. It is only translated.
fn with(instruction: &str, texture: Option<Texture>) -> Dispatch {
    let dispatch = Dispatch::lanes(instruction, &[[0; 4]], 4);
    let dispatch = dispatch.constants(0, 4, &[crate::handle(1)]);
    texture.into_iter().fold(dispatch, |dispatch, texture| dispatch.texture(1, texture, &[0u32]))
}

#[test]
fn a_fetch_of_a_sample_never_loses_its_number_in_silence() {
    let table = |texture| {
        let dispatch = with("TLDS.LZ.MS RZ, R0, R0, R2, 0x1, 2D, R;", texture);
        last_shader(&dispatch, &Profile::opengl()).resources
    };
    assert!(table(None).bindings.iter().any(|binding| binding.flags.multisample));
    let single = table(Some(Texture::new(Dimension::D2, Format::R32Float, [1; 3])));
    assert!(single.approximations[0].description.contains("names a sample"));
}

#[test]
fn the_key_holds_exactly_when_the_shader_stays_the_same() {
    use Dimension::*;
    let mut textures = vec![None];
    for dimension in [D1, D1Array, D2, D2Array, D3, Cube, Buffer] {
        for format in [Format::Rgba8Unorm, Format::R16Float, Format::R32Uint] {
            textures.push(Some(Texture::new(dimension, format, [1; 3])));
        }
        let plain = Texture::new(dimension, Format::R32Float, [1; 3]);
        textures.push(Some(Texture { unnormalized: true, ..plain }));
    }
    textures.push(Some(Texture { samples: 4, ..Texture::new(D2, Format::R32Float, [1; 3]) }));
    let instructions = [
        "TEX.LZ R0, R0, RZ, 0x1, 2D, 0xf;",
        "TEX.LZ R0, R0, RZ, 0x1, CUBE, 0xf;",
        "TEX.LZ.DC R0, R0, R2, 0x1, 2D, 0x1;",
        "TLD4S.R R0, R2, R0, R1, 0x1;",
        "TLD.LZ R0, R0, RZ, 0x1, 2D, 0xf;",
        "TXQ R0, R0, TEX_HEADER_DIMENSION, 0x1, 0xf;",
        "SULD.D.2D.IGN R0, [R0], 0x1;",
        "SURED.P.2D.ADD.IGN [R0], R2, 0x1;",
    ];
    let mut compiler = Compiler::new();
    for instruction in instructions {
        let cases = Vec::from_iter(textures.iter().map(|&it| with(instruction, it).case()));
        let translations = Vec::<Translation>::from_iter(cases.iter().map(|case| {
            compiler.translate(case, &Profile::opengl(), &mut Default::default()).unwrap()
        }));
        for (first, before) in translations.iter().zip(&textures) {
            for ((second, case), after) in translations.iter().zip(&cases).zip(&textures) {
                let is_same = first.shaders == second.shaders;
                assert_eq!(first.key.holds(case), is_same, "{instruction}: {before:?}, {after:?}");
            }
        }
    }
}
