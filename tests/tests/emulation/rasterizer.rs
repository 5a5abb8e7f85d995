//! What emulated primitives look like: their order, winding, flat values, layers and viewports.

use heaviside::{Format, Stage, Topology};
use heaviside_dumps::case::{Blend, BlendFactor};

use super::*;

const SIDE: u32 = 16;

/// Takes its position from an attribute, and gives its number.
const PLACES: &str = "
    .stage vertex; .input generic0.xy, vertex_id; .output position, point_size, generic0.x
    ALD.64 R0, a[0x80]; MOV R2, RZ; MOV32I R3, 1.0; AST.128 a[0x70], R0; AST a[0x6c], R3;
    ALD R4, a[0x2fc]; AST a[0x80], R4; EXIT;";

/// Half covers the pixel with the flat number, whether it faces the front, and the primitive's number.
const SHOWS: &str = "
    .stage fragment; .input generic0.x flat; .input primitive_id; .multiple_render_targets; .color 0
    IPA.CONSTANT R0, a[0x80], RZ; I2F.F32.U32 R0, R0; IPA.CONSTANT R1, a[0x3fc], RZ; I2F.F32.S32 R1, R1;
    IPA.CONSTANT R2, a[0x60], RZ; I2F.F32.U32 R2, R2; MOV32I R3, 0.5; EXIT;";

/// For each point, emits from none to seven vertices of a zigzag, cutting the strip after the
/// fourth. `routing` may store R6, which the point's number decides.
fn zigzag(topology: &str, routing: &str) -> String {
    format!(
        ".stage geometry; .topology {topology}; .max_output_vertices 6; .threads_per_primitive 2
        .input position, generic0.x, primitive_id; .output position, point_size, primitive_id, generic0.x
        ISBERD R11, [RZ]; ALD.128 R0, a[0x70], R11; ALD R4, a[0x80], R11; ALD R5, a[0x60], R11;
        S2R R7, SR_INVOCATION_ID; IADD R9, R4, R7; LOP.AND R9, R9, 0x7; BFE.U32 R6, R4, 0x103;
        MOV R10, RZ; MOV32I R13, 0.375;
        again: ISETP.GE.AND P0, PT, R10, R9, PT; @P0 EXIT;
            AST.128 a[0x70], R0, R12; AST a[0x6c], R3, R12; ISCADD R14, R4, R10, 0x3; AST a[0x80], R14, R12; AST a[0x60], R5, R12;
            {routing}; OUT.EMIT R12, R12, RZ; ISETP.EQ.AND P1, PT, R10, 0x3, PT; @P1 OUT.CUT R12, R12, RZ;
            FADD R0, R0, 0.25; FADD R1, R1, R13; FADD R13, -R13, -RZ; IADD R10, R10, 0x1; BRA again;"
    )
}

fn scattered(topology: Topology, last_provokes: bool) -> Draw {
    let mut random = fastrand::Rng::with_seed(2);
    // Off the pixels' centres and corners, where drivers may break ties as they like.
    let mut coordinate = || (random.i32(-7..6) as f32 + 0.3) / 8.0;
    let places = Vec::from_iter((0..24).map(|_| [coordinate(), coordinate()]));
    let blend =
        Blend { source: BlendFactor::SourceAlpha, destination: BlendFactor::OneMinusSourceAlpha };
    Draw::new()
        .stage(Stage::Vertex, PLACES)
        .stage(Stage::Fragment, SHOWS)
        .attribute(0, Format::Rg32Float, &places)
        .vertices(topology, 24)
        .size(SIDE, SIDE)
        .draw(|draw| {
            (draw.blend, draw.instance_count) = (Some(blend), 2);
            draw.last_vertex_provokes = last_provokes;
        })
}

#[track_caller]
fn assert_looks_native(draw: &Draw, profiles: impl IntoIterator<Item = Profile>) {
    let want = run_native(draw).color(0);
    assert!(want.iter().filter(|pixel| pixel[3] > 0.0).count() > 8, "too little was drawn");
    for profile in profiles {
        let got = run_emulated(draw, &profile).color(0);
        let differing = got.iter().zip(&want).position(|(got, want)| got != want);
        assert_eq!(differing.map(|at| (at, got[at], want[at])), None);
    }
}

#[test]
fn emitted_strips_blend_in_the_guests_order() {
    for topology in ["points", "line_strip", "triangle_strip"] {
        for last_provokes in [false, true] {
            let draw = scattered(Topology::Points, last_provokes);
            assert_looks_native(
                &draw.stage(Stage::Geometry, &zigzag(topology, "")),
                emulating_profiles(),
            );
        }
    }
}

#[test]
fn a_recorded_draw_looks_as_it_would_unrecorded() {
    for topology in
        [Topology::Points, Topology::LineStrip, Topology::TriangleStrip, Topology::TriangleFan]
    {
        for last_provokes in [false, true] {
            let draw = recording(scattered(topology, last_provokes), 0, &[0x20], 64);
            assert_looks_native(&draw, emulating_profiles());
        }
    }
}

#[test]
fn primitives_reach_their_layers() {
    let program = zigzag("triangle_strip", ".output layer; AST a[0x64], R6, R12");
    let draw = scattered(Topology::Points, false).stage(Stage::Geometry, &program);
    assert_looks_native(&draw.draw(|draw| draw.size[2] = 3), emulating_profiles());
}

#[test]
fn primitives_reach_their_viewports() {
    let program = zigzag("triangle_strip", ".output viewport_index; AST a[0x68], R6, R12");
    let draw = scattered(Topology::Points, false).stage(Stage::Geometry, &program);
    let halves = vec![[0.0, 0.0, 16.0, 16.0], [16.0, 0.0, 16.0, 16.0]];
    assert_looks_native(
        &draw.size(2 * SIDE, SIDE).draw(|draw| draw.viewports = halves),
        emulating_profiles(),
    );
}

#[test]
fn a_host_with_no_stage_that_numbers_primitives_still_gives_their_numbers() {
    let profile = without_stages(Profile::vulkan_minimal()).without(Feature::Tessellation);
    assert_looks_native(&scattered(Topology::TriangleStrip, false), [profile]);
}
