//! Geometry programs that only pass their primitive through.

use heaviside::{Stage, Topology};

use super::*;

/// Covers the target, and gives its coordinates and `layer`, which sets R10 from the vertex's number
/// in R4 or its instance's in R5.
fn vertex(layer: &str) -> String {
    format!(
        ".stage vertex; .input vertex_id, instance_id; .output position, generic0.xy, generic1.x
        ALD R4, a[0x2fc]; ALD R5, a[0x2f8]; SHL R8, R4, 0x1; LOP.AND R8, R8, 0x2; LOP.AND R9, R4, 0x2;
        I2F.F32.U32 R8, R8; I2F.F32.U32 R9, R9; MOV32I R3, 1.0; MOV32I R2, 0.5;
        FFMA R0, R8, 2, -R3; FFMA R1, R9, 2, -R3; {layer};
        AST.128 a[0x70], R0; AST.64 a[0x80], R8; AST a[0x90], R10; EXIT;"
    )
}

const FROM_INSTANCE: &str = "IADD R10, R5, c[2][0]";

/// Copies the vertices in this order, after `change` to the coordinates in R4 and R5, and takes the
/// layer from vertex 0, as Unreal Engine's volume passes do.
fn geometry(order: [u32; 3], change: [&str; 3]) -> String {
    let copy = |(vertex, change): (u32, &str)| {
        format!(
            "MOV32I R11, {vertex}; ISBERD R11, [R11]; ALD.128 R0, a[0x70], R11; ALD.64 R4, a[0x80], R11; {change};
            AST.128 a[0x70], R0, R12; AST.64 a[0x88], R4, R12; AST a[0x64], R6, R12; OUT.EMIT R12, R12, RZ;"
        )
    };
    let copies = String::from_iter(order.into_iter().zip(change).map(copy));
    format!(
        ".stage geometry; .topology triangle_strip; .max_output_vertices 3
        .input position, generic0.xy, generic1.x; .output position, layer, generic0.zw
        ISBERD R11, [RZ]; ALD R6, a[0x90], R11; {copies} OUT.CUT R12, R12, RZ; EXIT;"
    )
}

const SHOWS: &str = "
    .stage fragment; .input generic0.zw, layer; .multiple_render_targets; .color 0
    IPA.PASS R7, a[0x7c], RZ; MUFU.RCP R7, R7; IPA R0, a[0x88], R7; IPA R1, a[0x8c], R7;
    IPA.CONSTANT R2, a[0x64], RZ; I2F.F32.U32 R2, R2; MOV32I R3, 1.0; EXIT;";

fn volume(vertex: &str, geometry: &str) -> Draw {
    let draw = Draw::new().stage(Stage::Vertex, vertex).stage(Stage::Geometry, geometry);
    let draw = draw.stage(Stage::Fragment, SHOWS).constants(2, 0, &[1, 0x4000_0000]);
    draw.vertices(Topology::Triangles, 3).draw(|draw| (draw.size[2], draw.instance_count) = (4, 2))
}

/// Whether the geometry program was folded. Either way the picture must be that of the unfolded one.
#[track_caller]
fn folds(draw: &Draw) -> bool {
    let want = run_native(draw).color(0);
    assert!(want.iter().any(|pixel| pixel[3] == 1.0), "nothing was drawn");
    let [with, without] = [Profile::vulkan_full(), emulating_profiles()[0]].map(|profile| {
        let run = draw.run(&profile);
        assert_eq!(run.color(0), want);
        Vec::from_iter(run.shaders.iter().map(|it| it.resources.name())) == ["vertex", "fragment"]
    });
    assert_eq!(with, without);
    with
}

#[test]
fn a_layer_that_the_instance_decides_is_set_by_the_vertex_stage() {
    assert!(folds(&volume(&vertex(FROM_INSTANCE), &geometry([0, 1, 2], [""; 3]))));
}

#[test]
fn arithmetic_and_fixed_state_that_treat_each_vertex_alike_fold_too() {
    let draw = volume(&vertex(FROM_INSTANCE), &geometry([0, 1, 2], ["FADD R4, R4, R5"; 3]));
    assert!(folds(&draw));
    let in_pixels = "FMUL R0, R8, 4; FMUL R1, R9, 4; MOV R10, R5";
    let draw = volume(&vertex(in_pixels), &geometry([0, 1, 2], [""; 3]));
    assert!(folds(&draw.state(|state| state.viewport_transform_off = true)));
}

#[test]
fn a_passthrough_program_folds() {
    let program = "
        .stage geometry; .passthrough; .input position, generic1.x; .output layer
        ISBERD R0, [RZ]; ALD R0, a[0x90], R0; AST a[0x64], R0; EXIT;";
    assert!(folds(&volume(&vertex(FROM_INSTANCE), program)));
}

#[test]
fn what_would_not_be_exact_is_not_folded() {
    let plain = geometry([0, 1, 2], [""; 3]);
    let in_a_branch = "ISETP.EQ.AND P0, PT, R4, RZ, PT; MOV R10, RZ; @P0 MOV32I R10, 0x2";
    for layer in ["IADD R10, R4, 0x1", in_a_branch] {
        assert!(!folds(&volume(&vertex(layer), &plain)), "{layer}");
    }
    for program in [
        geometry([0, 2, 1], [""; 3]),
        geometry([0, 1, 2], ["", "", "FADD R4, R4, R5"]),
        geometry([0, 1, 2], ["FMUL R4, R4, c[2][4]"; 3]),
    ] {
        assert!(!folds(&volume(&vertex(FROM_INSTANCE), &program)), "{program}");
    }
}

/// Drops the primitive into layer 3 unless its second vertex lies to the right of its first.
const CULLS: &str = "
    .stage geometry; .passthrough; .input position, generic1.x; .output layer
    ISBERD R0, [RZ]; MOV32I R1, 0x1; ISBERD R1, [R1]; ALD R2, a[0x70], R0; ALD R3, a[0x70], R1;
    FSETP.LT.AND P0, PT, R2, R3, PT; @P0 BRA kept; MOV32I R4, 0x3; AST a[0x64], R4; EXIT;
    kept: ALD R4, a[0x90], R1; AST a[0x64], R4; EXIT;";

/// No software driver has the extension, so there only the validators see this code.
#[test]
fn a_program_that_cannot_be_folded_uses_the_hosts_passthrough_stage() {
    let shows = "
        .stage fragment; .input generic0.xy; .multiple_render_targets; .color 0
        IPA.PASS R7, a[0x7c], RZ; MUFU.RCP R7, R7; IPA R0, a[0x80], R7; IPA R1, a[0x84], R7;
        MOV R2, RZ; MOV32I R3, 1.0; EXIT;";
    let draw = volume(&vertex(FROM_INSTANCE), CULLS).stage(Stage::Fragment, shows);
    let want = run_native(&draw).color(0);
    let nvidia = Profile::named("nvidia").unwrap();
    assert_eq!(draw.run(&nvidia).color(0), want);
    for profile in [nvidia, nvidia.with_language(heaviside::Language::Glsl)] {
        let shaders = draw.translate(&profile).unwrap();
        heaviside_tests::validate(&shaders, &profile).unwrap();
        let [vertex, geometry, fragment] = [0, 1, 2].map(|at| &shaders[at].resources);
        assert!(geometry.features.geometry_passthrough && geometry.outputs.is_empty());
        for input in &fragment.inputs {
            let is_alike = |it: &heaviside::Variable| {
                (it.semantic, it.attributes) == (input.semantic, input.attributes)
            };
            assert!(vertex.outputs.iter().any(is_alike) && geometry.inputs.iter().any(is_alike));
        }
    }
    let reorders =
        volume(&vertex(FROM_INSTANCE), &geometry([0, 2, 1], [""; 3])).stage(Stage::Fragment, shows);
    let shaders = reorders.translate(&nvidia).unwrap();
    assert!(!shaders[1].resources.features.geometry_passthrough);
}
