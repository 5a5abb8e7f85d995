//! Each support value reaches its shader, from the renderer's block or from the state.

use super::*;

/// Leaves the corners of a triangle over the whole target in R0-R3.
const COVER: &str = "
    ALD R4, a[0x2fc]; SHL R8, R4, 0x1; LOP.AND R8, R8, 0x2; LOP.AND R9, R4, 0x2;
    I2F.F32.U32 R8, R8; I2F.F32.U32 R9, R9; MOV32I R3, 1.0; MOV32I R2, 0.5;
    FFMA R0, R8, 2, -R3; FFMA R1, R9, 2, -R3;";
const SHOWS_POSITION: &str =
    ".input position; IPA.PASS R0, a[0x70], RZ; IPA.PASS R1, a[0x74], RZ; MOV R3, R0";
const SHOWS_GENERIC: &str =
    ".input generic0.xy flat; IPA.CONSTANT R0, a[0x80], RZ; IPA.CONSTANT R1, a[0x84], RZ";

/// A draw of 8 by 4 pixels. The vertex program's `body` may change the position in R0-R3.
fn draw(body: &str, fragment: &str) -> Draw {
    let vertex =
        format!(".stage vertex; .output position; {COVER} {body}; AST.128 a[0x70], R0; EXIT;");
    let fragment = format!(".stage fragment; .color 0; {fragment}; EXIT;");
    Draw::new().size(8, 4).stage(Stage::Vertex, &vertex).stage(Stage::Fragment, &fragment)
}

/// A renderer that has a place for every value but the scales of textures.
fn generous() -> Layout {
    let text = r#"{"block": {
        "buffer": {"set": 0, "binding": 2}, "bytes": 80, "tessellation_levels": 4,
        "render_scale": {"offset": 28}, "render_width": {"offset": 32}, "render_height": {"offset": 36},
        "flip_height": {"offset": 40}, "alpha_reference": {"offset": 44}, "point_size": {"offset": 48, "numerator": 4},
        "base_instance": 52, "sample_count": 56, "drawn_layer": 60, "drawn_viewport": 64
    }, "supplies": {"emulated_draws": true}}"#;
    serde_json::from_str(text).unwrap()
}

/// Asserts that a draw reads some values, and gives the same picture under each layout as under none.
#[track_caller]
fn assert_same_on(profiles: &[Profile], layouts: &[Layout], draw: &Draw, values: &[SupportValue]) {
    for profile in profiles {
        let plain = draw.run(profile);
        let blocks = plain.shaders.iter().filter_map(|shader| shader.resources.support.as_ref());
        let read = Vec::from_iter(blocks.flat_map(|block| &block.values));
        assert!(values.iter().all(|value| read.contains(&value)), "it reads only {read:?}");
        let wanted = plain.color(0);
        assert!(wanted.iter().any(|&pixel| pixel != [0.0; 4]), "nothing was drawn");
        for &layout in layouts {
            assert_eq!(draw.run(&profile.with_layout(Some(layout))).color(0), wanted, "{layout:?}");
        }
    }
}

#[track_caller]
fn assert_same(draw: &Draw, values: &[SupportValue]) {
    let layouts = [Layout::yuzu(), Layout::ryujinx(), generous()];
    assert_same_on(&[Profile::vulkan_full(), Profile::opengl()], &layouts, draw, values);
}

#[test]
fn the_render_area_and_its_scale() {
    use SupportValue::*;
    let in_pixels = || {
        let draw = draw("FFMA R0, R8, 8, R3; FFMA R1, R9, 8, R3", SHOWS_POSITION);
        draw.state(|state| (state.viewport_transform_off, state.y_negate) = (true, true))
    };
    assert_same(&in_pixels(), &[RenderWidth, RenderHeight]);
    assert_same(
        &in_pixels().draw(|draw| draw.scale = 2.0),
        &[RenderWidth, RenderHeight, RenderScale],
    );
}

fn alpha_tested(reference: f32) -> Draw {
    let draw = draw("", SHOWS_POSITION).draw(|draw| draw.alpha_reference = reference);
    draw.state(|state| state.alpha_test = Some(Comparison::Less))
}

#[test]
fn the_alpha_reference_and_the_point_size() {
    let point = draw("MOV R0, RZ; MOV R1, RZ", SHOWS_POSITION).vertices(Topology::Points, 1);
    assert_same(&point.draw(|draw| draw.point_size = 2.0), &[SupportValue::PointSize]);
    assert_same(&alpha_tested(3.0), &[SupportValue::AlphaReference]);
}

#[test]
fn only_a_value_that_is_built_in_enters_the_key() {
    let [mut case, other] = [3.0, 4.0].map(|reference| alpha_tested(reference).case());
    let translate = |case: &dyn Guest, layout| {
        let profile = Profile::vulkan().with_layout(layout);
        Compiler::new().translate(case, &profile, &mut Bindings::default())
    };
    for (layout, holds) in [(None, true), (Some(generous()), true), (Some(Layout::yuzu()), false)] {
        assert_eq!(translate(&case, layout).unwrap().key.holds(&other), holds);
    }
    case.state_mut().draw_constants.alpha_reference = None;
    let error = translate(&case, Some(Layout::yuzu())).unwrap_err();
    assert_eq!(error.kind, ErrorKind::MissingState("draw_constants.alpha_reference"));
}

#[test]
fn the_first_instance_and_the_sample_count() {
    let body = ".output generic0.xy; ALD R5, a[0x2f8]; I2F.F32.U32 R5, R5; AST a[0x80], R5";
    let counts = format!("{SHOWS_GENERIC}; PIXLD R2, [RZ]; I2F.F32.U32 R2, R2");
    let draw = draw(body, &counts).draw(|draw| (draw.first_instance, draw.instance_count) = (3, 2));
    assert_same_on(
        &[Profile::vulkan_full().without(Feature::DrawParameters)],
        &[Layout::yuzu(), Layout::ryujinx(), generous()],
        &draw.draw(|draw| draw.samples = 4),
        &[SupportValue::BaseInstance, SupportValue::SampleCount],
    );
}

/// One quad over the target, which hands two of its levels on.
fn tessellated(fragment: &str, clockwise: bool) -> Draw {
    let evaluation = "
        .stage tess_eval; .output position, generic0.xy
        ALD.O.64 R0, a[0x2f0], RZ; MOV32I R3, 1.0; FFMA R0, R0, 2, -R3; FFMA R1, R1, 2, -R3; AST.128 a[0x70], R0;
        ALD.P R4, a[0x4]; ALD.P R5, a[0x14]; AST.64 a[0x80], R4; EXIT;";
    let mode = Tessellation {
        primitive: TessellationPrimitive::Quads,
        clockwise,
        ..Tessellation::default()
    };
    (draw("", fragment).stage(Stage::TessEval, evaluation))
        .vertices(Topology::Patches, 3)
        .draw(|draw| (draw.patch_size, draw.tessellation) = (3, Some(mode)))
        .draw(|draw| draw.tessellation_levels = Some([1.0, 4.0, 1.0, 1.0, 2.0, 5.0]))
}

#[test]
fn tessellated_triangles_face_the_same_way_whatever_the_domains_origin() {
    let shows_face = "IPA.CONSTANT R0, a[0x3fc], RZ; I2F.F32.S32 R0, R0; MOV32I R1, 1.0";
    let draws = [false, true].map(|clockwise| tessellated(shows_face, clockwise));
    let vulkan = Profile::vulkan_full();
    assert_ne!(draws[0].run(&vulkan).color(0), draws[1].run(&vulkan).color(0));
    for draw in &draws {
        assert_same_on(
            &[vulkan, Profile::opengl()],
            &[Layout::yuzu(), Layout::ryujinx()],
            draw,
            &[],
        );
    }
}

#[test]
fn the_levels_of_tessellation() {
    let draw = tessellated(SHOWS_GENERIC, false);
    let layouts = [Layout::yuzu(), Layout::ryujinx(), generous()];
    assert_same_on(
        &[Profile::vulkan_full()],
        &layouts,
        &draw,
        &[SupportValue::TessellationLevel(5)],
    );
}

#[test]
fn the_layer_and_the_viewport_of_a_repeated_draw() {
    let body = ".output layer, viewport_index; MOV R5, 0x1; AST a[0x64], R5; AST a[0x68], R5";
    let draw = draw(body, SHOWS_POSITION).draw(|draw| {
        (draw.size[2], draw.viewports) = (2, vec![[0.0, 0.0, 8.0, 4.0], [0.0, 0.0, 4.0, 2.0]])
    });
    let values = [SupportValue::DrawnLayer, SupportValue::DrawnViewport];
    let host =
        Profile::vulkan_full().without(Feature::Geometry).without(Feature::VertexLayerAndViewport);
    assert_same_on(&[host], &[generous()], &draw, &values);
}

/// Fetches the first texel of each of some slots, into R10 and up.
fn fetches(slots: [u32; 2]) -> String {
    let fetch = |(slot, to)| format!("TLDS.LZ RZ, R{to}, RZ, RZ, {slot:#x}, 2D, R;");
    String::from_iter(slots.into_iter().zip(10..).map(fetch))
}

#[test]
fn each_stage_finds_the_scales_of_its_own_textures() {
    let scaled = |body: &str| {
        let vertex =
            format!(".output generic0.xy; {} AST.64 a[0x80], R10; {body}", fetches([1, 2]));
        let fragment = format!("{SHOWS_GENERIC}; {} MOV R2, R10; MOV R3, R11", fetches([3, 4]));
        (1..).zip([1.0, 2.0, 2.0, 1.0]).fold(draw(&vertex, &fragment), |draw, (slot, scale)| {
            let (texture, texels) = square(scale, 10.0 * slot as f32);
            draw.texture(slot, texture, &texels)
        })
    };
    // yuzu keeps the render area where it keeps the first textures' bits.
    let in_pixels =
        scaled("FMUL R0, R8, 8; FMUL R1, R9, 8").state(|it| it.viewport_transform_off = true);
    let vulkan = Profile::vulkan_full();
    for draw in [scaled(""), scaled("").separate_stages(), in_pixels] {
        for profile in [yuzu(vulkan), ryujinx(vulkan), ryujinx(Profile::opengl())] {
            assert_eq!(draw.run(&profile).color(0)[0], [10.0, 23.0, 33.0, 40.0]);
        }
    }
    let refusal = scaled("").translate(&yuzu(Profile::opengl())).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::NotInLayout("texture_scales"));
}

#[test]
fn images_have_scales_of_their_own_and_ranges_their_remainders() {
    let body = "TLDS.LZ RZ, R2, R0, R1, 0x1, 2D, R; SULD.P.2D.R.IGN R3, [R0], 0x2; SULD.P.2D.R.IGN R0, [R0], 0x3;";
    let dispatch = (1..).zip([1.0, 1.0, 2.0]).fold(
        Dispatch::lanes(body, &[[0, 0]], 4),
        |it, (slot, scale)| {
            let (texture, texels) = square(scale, 10.0 * slot as f32);
            it.texture(slot, texture, &texels)
        },
    );
    // The buffers of a scene start 0x30 bytes past a multiple of this host's alignment.
    let host = Profile::vulkan_minimal();
    for profile in [yuzu(host), ryujinx(host)] {
        assert_eq!(dispatch.run(&profile), heaviside_tests::bits([33.0, 0.0, 10.0, 20.0]));
    }
}

/// The test's renderer follows the same data as the compiler, so it would not notice a wrong offset.
#[test]
fn the_blocks_are_those_of_the_renderers() {
    let word = |offset, numerator| Some(BlockWord { offset, numerator });
    let block = Layout::yuzu().block.unwrap();
    // Four words of textures' bits, two of images', and then the inverse of the scale.
    assert_eq!(block.render_scale, word(4 * (4 + 2), Some(1)));
    let block = Layout::ryujinx().block.unwrap();
    // Rows of 16 bytes: the alpha test, 8 targets, 2 of the viewport, a count, 73 scales, 2 of feedback.
    assert_eq!(
        (block.render_height, block.flip_height),
        (word(16 * 9 + 4, Some(2)), word(16 * 10 + 4, None))
    );
    assert_eq!((block.render_scale, block.bytes), (word(16 * 12, None), 16 * (12 + 73 + 2)));
}
