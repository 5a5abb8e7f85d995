//! Prints the GPU time of emulated geometry stages and transform feedback, beside the host's own.
//! docs/passes.md has the figures.
#![allow(clippy::print_stdout, reason = "the figures are the result")]

use std::num::NonZero;

use heaviside::{Api, Feature, FeedbackBuffer, Format, IndexSize, Profile, Stage, Topology};
use heaviside_replay::{DEVICE_VARIABLE, Driver, DriverOptions, Linking, Setup, open};
use heaviside_tests::Draw;

const RUNS: NonZero<u32> = NonZero::new(30).unwrap();
const SIDE: u32 = 1024;
const LAYERS: u32 = 4;

const VERTEX: &str = "
    .stage vertex; .input generic0, generic1, instance_id; .output position, point_size, generic0, generic1.x
    ALD.128 R0, a[0x80]; ALD.128 R4, a[0x90]; ALD R8, a[0x2f8];
    AST.128 a[0x70], R0; AST a[0x6c], R3; AST.128 a[0x80], R4; AST a[0x90], R8; EXIT;";

const FRAGMENT: &str = "
    .stage fragment; .input generic0; .color 0; IPA.PASS R7, a[0x7c], RZ; MUFU.RCP R7, R7;
    IPA R0, a[0x80], R7; IPA R1, a[0x84], R7; IPA R2, a[0x88], R7; IPA R3, a[0x8c], R7; EXIT;";

/// Makes a square, four pixels wide, of each point.
const BILLBOARDS: &str = "
    .stage geometry; .topology triangle_strip; .max_output_vertices 4; .input position, generic0; .output position, generic0
    ISBERD R11, [RZ]; ALD.128 R0, a[0x70], R11; ALD.128 R4, a[0x80], R11;
    AST.128 a[0x70], R0; AST.128 a[0x80], R4; OUT.EMIT R12, R12, RZ; FADD R0, R0, 0.0078125;
    AST.128 a[0x70], R0; AST.128 a[0x80], R4; OUT.EMIT R12, R12, RZ; FADD R0, R0, -0.0078125; FADD R1, R1, 0.0078125;
    AST.128 a[0x70], R0; AST.128 a[0x80], R4; OUT.EMIT R12, R12, RZ; FADD R0, R0, 0.0078125;
    AST.128 a[0x70], R0; AST.128 a[0x80], R4; OUT.EMIT R12, R12, RZ; EXIT;";

/// Sends each triangle to every layer, as a cube map's shadow pass does.
const TO_EVERY_LAYER: &str = "
    .stage geometry; .topology triangle_strip; .max_output_vertices 3; .threads_per_primitive 4
    .input position, generic0; .output position, layer, generic0
    S2R R8, SR_INVOCATION_ID; MOV R10, RZ;
    again: ISBERD R11, [R10]; ALD.128 R0, a[0x70], R11; ALD.128 R4, a[0x80], R11;
        AST.128 a[0x70], R0; AST.128 a[0x80], R4; AST a[0x64], R8; OUT.EMIT R12, R12, RZ;
        IADD R10, R10, 0x1; ISETP.LT.AND P0, PT, R10, 0x3, PT; @P0 BRA again;
    EXIT;";

/// Sends each triangle to its instance's layer.
const TO_ONE_LAYER: &str = "
    .stage geometry; .passthrough; .input generic1.x; .output layer
    ISBERD R0, [RZ]; ALD R0, a[0x90], R0; AST a[0x64], R0; EXIT;";

/// A square grid of vertices over the target.
fn grid(side: u32) -> Draw {
    let coordinate = |step| 2.0 * step as f32 / side as f32 - 1.0;
    let place = |vertex| [coordinate(vertex % side), coordinate(vertex / side), 0.5, 1.0];
    let colors = Vec::from_iter((0..side * side).map(u32::to_le_bytes));
    let draw = Draw::new().stage(Stage::Vertex, VERTEX).stage(Stage::Fragment, FRAGMENT);
    draw.attribute(0, Format::Rgba32Float, &Vec::from_iter((0..side * side).map(place)))
        .attribute(1, Format::Rgba8Unorm, &colors)
        .targets(&[Format::Rgba8Unorm])
        .size(SIDE, SIDE)
        .vertices(Topology::Points, side * side)
}

fn mesh(side: u32, topology: Topology) -> Draw {
    let row = |y: u32| match topology {
        Topology::Triangles => {
            let square = |x| [0, 1, side, side, 1, side + 1].map(|corner| y * side + x + corner);
            Vec::from_iter((0..side - 1).flat_map(square))
        }
        _ => Vec::from_iter(
            (0..side).flat_map(|x| [y * side + x, (y + 1) * side + x]).chain([u32::MAX]),
        ),
    };
    let indices = Vec::from_iter((0..side - 1).flat_map(row));
    let restart = (topology != Topology::Triangles).then_some(u32::MAX);
    grid(side)
        .indices(IndexSize::U32, &indices, restart, 0)
        .vertices(topology, indices.len() as u32)
}

fn recorded(draw: Draw, vertices: u32) -> Draw {
    let buffer = FeedbackBuffer { stream: 0, stride: 32, attributes: (0x1c..0x24).collect() };
    let draw = draw.draw(|draw| draw.feedback_sizes = vec![32 * vertices]);
    draw.state(move |state| state.transform_feedback = vec![buffer.clone()])
}

fn draws(side: u32) -> [(&'static str, Draw); 6] {
    let layered =
        |draw: Draw, program| draw.stage(Stage::Geometry, program).draw(|it| it.size[2] = LAYERS);
    let billboards = || grid(side).stage(Stage::Geometry, BILLBOARDS);
    let instanced = mesh(side, Topology::Triangles).draw(|draw| draw.instance_count = LAYERS);
    [
        ("billboards from points", billboards()),
        (
            "indexed triangles to four layers",
            layered(mesh(side, Topology::Triangles), TO_EVERY_LAYER),
        ),
        (
            "strips with restart to four layers",
            layered(mesh(side, Topology::TriangleStrip), TO_EVERY_LAYER),
        ),
        ("a layer for each instance, which is folded", layered(instanced, TO_ONE_LAYER)),
        ("feedback of points", recorded(grid(side), side * side)),
        ("feedback of billboards", recorded(billboards(), 6 * side * side)),
    ]
}

fn microseconds(draw: &Draw, profile: Profile, driver: &mut dyn Driver) -> f64 {
    let case = draw.case();
    let setup = Setup::as_given(&case, profile, Linking::Together);
    let shaders = setup.translate(&mut Default::default()).unwrap();
    setup.time(&shaders, driver, RUNS).unwrap().gpu.as_secs_f64() * 1e6
}

fn main() {
    let options = DriverOptions { device: std::env::var(DEVICE_VARIABLE).ok(), validate: false };
    let mut driver = open(Api::Vulkan, &options).unwrap();
    println!("{}, {}", driver.info().name, driver.info().driver);
    let device = driver.info().profile;
    // Without these two, no geometry program is folded away or left to the passthrough stage.
    let native =
        device.without(Feature::VertexLayerAndViewport).without(Feature::GeometryPassthrough);
    let lacking = [Feature::Geometry, Feature::GeometryStreams, Feature::TransformFeedback];
    let emulating = lacking.into_iter().fold(device, Profile::without);
    println!("draw,vertices,native µs,emulated µs,ratio");
    for side in [32, 256] {
        for (name, draw) in draws(side) {
            let [own, emulated] =
                [native, emulating].map(|profile| microseconds(&draw, profile, &mut *driver));
            println!("{name},{},{own:.1},{emulated:.1},{:.2}", side * side, emulated / own);
        }
    }
}
