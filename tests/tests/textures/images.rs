//! Formatted and raw accesses to images, and their atomics.

use heaviside::{BindingKind, Dimension, ErrorKind, Feature, Format, Profile};
use heaviside_dumps::case::{Output, Texture};
use heaviside_tests::{Dispatch, Host, bits, for_each_profile};

use crate::{Numbered, assert_floats, assert_only_code_changes, assert_words, handle, last_shader};

fn row(format: Format, width: u32) -> Texture {
    Texture::new(Dimension::D2, format, [width, 1, 1])
}

#[track_caller]
fn assert_image(dispatch: &Dispatch, expected: &[u32]) {
    for_each_profile(|profile| {
        assert_eq!(
            dispatch.run_on(Host::System, profile).read::<u32>(Output::Texture(1)),
            expected
        );
    });
}

#[test]
fn a_formatted_load_declares_the_format_only_where_the_host_needs_it() {
    let dispatch = Dispatch::lanes("SULD.P.2D.GA.IGN R0, [R0], 0x1;", &[[1, 0]], 2);
    let dispatch = dispatch.texture(1, row(Format::Rgba8Unorm, 2), &[0u32, 0x00ff_ff00]);
    let format =
        |profile| last_shader(&dispatch, &profile).resources.bindings.pop().unwrap().format;
    assert_eq!(
        (format(Profile::vulkan_full()), format(Profile::vulkan_minimal())),
        (None, Some(Format::Rgba8Unorm))
    );
    assert_only_code_changes(&dispatch, &bits([1.0, 0.0]), |profile| {
        profile.features.typeless_image_loads = false
    });
    assert_floats(&dispatch, &[1.0, 0.0]);

    let unknown = Dispatch::lanes("SULD.P.2D.R.IGN R0, [R0], 0x1;", &[[0, 0]], 1);
    assert_eq!(
        unknown.translate(&Profile::opengl()).unwrap_err().kind,
        ErrorKind::MissingFeature(Feature::TypelessImageLoads)
    );
}

#[test]
fn a_formatted_store_works_without_typeless_stores() {
    let body = "SUST.P.2D.CG.RG.IGN [RZ], R0, 0x1; MEMBAR.GL; SULD.D.2D.CG.IGN R0, [RZ], 0x1;";
    let dispatch = Dispatch::lanes(body, &[[-2i32 as u32, 3]], 1).texture(
        1,
        row(Format::Rg16Sint, 1),
        &[0u32],
    );
    assert_only_code_changes(&dispatch, &[0x0003_fffe], |profile| {
        profile.features.typeless_image_stores = false
    });
}

#[test]
fn raw_accesses_move_bits_whatever_the_format() {
    let body = "SULD.D.2D.S8.IGN R2, [R0], 0x2; SULD.D.2D.U16.IGN R3, [R0], 0x3; SUST.D.2D.64.IGN [R0], R2, 0x1;";
    let dispatch = Dispatch::lanes(body, &[[1, 0]], 1)
        .texture(1, row(Format::Rgba16Float, 2), &[0u32; 4])
        .texture(2, row(Format::R8Unorm, 4), &[1u8, 0x80, 3, 4])
        .texture(3, row(Format::Rg8Snorm, 2), &[0u16, 0x8180]);
    assert_image(&dispatch, &[0, 0, 0xffff_ff80, 0x8180]);
}

#[test]
fn byte_addresses_reach_parts_of_texels_and_runs_of_them() {
    let words = [0x0302_0100u32, 0x0706_0504, 0x0b0a_0908, 0x0f0e_0d0c];
    let load = "MOV R4, 0x6; MOV R5, RZ; SULD.D.BA.2D.U16.IGN R0, [R4], 0x1; MOV R4, 0x8; SULD.D.BA.2D.64.IGN R2, [R4], 0x1;";
    let store = "MOV R4, 0x4; MOV R5, RZ; SUST.D.BA.2D.IGN [R4], R0, 0x1;";
    for format in [Format::R8Uint, Format::Rgba8Unorm, Format::Rgba32Float] {
        let image = row(format, 16 / format.bytes());
        assert_words(
            &Dispatch::lanes(load, &[[0]], 4).texture(1, image, &words),
            &[0x0706, 0, words[2], words[3]],
        );
        let stored = Dispatch::lanes(store, &[[0x4433_2211]], 1).texture(1, image, &words);
        assert_image(&stored, &[words[0], 0x4433_2211, words[2], words[3]]);
    }
}

#[test]
fn the_default_clamp_reads_the_nearest_texel() {
    let dispatch = Dispatch::lanes("SULD.P.2D.R R0, [R0], 0x1;", &[[9, 2], [u32::MAX, 100]], 1);
    assert_floats(&Numbered::square().bind(dispatch, 1), &[27.0, 70.0]);
}

/// Eight lanes, numbered in R2, update the one texel of an image.
fn updated(instruction: &str, format: Format, texel: &[u32]) -> Dispatch {
    let rows: Vec<_> = (0..8).map(|lane| [0, 0, lane]).collect();
    Dispatch::lanes(instruction, &rows, 1).texture(1, row(format, 1), texel)
}

#[test]
fn atomics_that_hosts_lack_lose_no_update() {
    assert_image(
        &updated("MOV R2, 0x4; SURED.D.2D.INC.IGN [R0], R2, 0x1;", Format::R32Uint, &[0]),
        &[3],
    );
    assert_image(
        &updated("MOV R2, 0x4; SUATOM.D.2D.DEC.IGN R0, [R0], R2, 0x1;", Format::R32Uint, &[0]),
        &[2],
    );
    let add = "I2F.F32.U32 R2, R2; SURED.D.2D.ADD.F32.FTZ.RN.IGN [R0], R2, 0x1;";
    assert_image(&updated(add, Format::R32Float, &bits([0.5])), &bits([28.5]));
}

#[test]
fn the_format_gives_a_formatted_atomic_its_sign() {
    let minimum = "IADD R2, R2, -0x3; SURED.P.2D.MIN.IGN [R0], R2, 0x1;";
    assert_image(&updated(minimum, Format::R32Sint, &[9]), &[-3i32 as u32]);
    assert_image(&updated(minimum, Format::R32Uint, &[9]), &[0]);
}

#[test]
fn a_wide_atomic_carries_and_is_reported() {
    let dispatch = Dispatch::lanes("SUATOM.D.2D.ADD.U64.IGN R0, [RZ], R0, 0x1;", &[[2, 1]], 2);
    let dispatch = dispatch.texture(1, row(Format::Rg32Uint, 1), &[u32::MAX, 5]);
    assert_words(&dispatch, &[u32::MAX, 5]);
    assert_image(&dispatch, &[1, 7]);
    assert_eq!(last_shader(&dispatch, &Profile::vulkan_full()).resources.approximations.len(), 1);
}

#[test]
fn cache_modifiers_become_qualifiers() {
    let body = "SULD.D.2D.IGN R0, [RZ], 0x1; SULD.D.2D.CV.IGN R1, [RZ], 0x2; SUST.D.2D.CG.IGN [RZ], R0, 0x3;";
    let bindings =
        last_shader(&Dispatch::lanes(body, &[[0]], 2), &Profile::vulkan_full()).resources.bindings;
    let images = bindings.iter().filter(|binding| binding.kind == BindingKind::Image);
    let flags: Vec<_> = images
        .map(|it| [it.flags.read, it.flags.written, it.flags.coherent, it.flags.volatile])
        .collect();
    assert_eq!(
        flags,
        [[true, false, false, false], [true, false, true, true], [false, true, true, false]]
    );
}

#[test]
fn each_lane_reaches_its_own_image_by_an_array_or_by_its_handle() {
    for pick in ["SHL R0, R0, 0x2; LDC R4, c[0x0][R0+0x4];", "MOV R4, R1;"] {
        let body = format!("{pick} SUATOM.D.2D.ADD.IGN R0, [RZ], R2, R4;");
        let rows = [[1, handle(2), 5], [0, handle(1), 7]];
        let image = row(Format::R32Uint, 1);
        let dispatch =
            Dispatch::lanes(&body, &rows, 1).texture(1, image, &[10]).texture(2, image, &[20]);
        for host in Host::installed() {
            let run = dispatch.run_on(host, &Profile::vulkan_full());
            assert_eq!(run.memory(0), [20, 10]);
            assert_eq!([1, 2].map(|slot| run.read::<u32>(Output::Texture(slot))), [[17], [25]]);
        }
    }
}
