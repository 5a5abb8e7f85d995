//! Which vertices make which primitives, in which order, as transform feedback shows it.

use heaviside::{Format, IndexSize, Stage, Topology};
use heaviside_replay::{Linking, Setup};
use heaviside_tests::Host;

use super::*;

const TOPOLOGIES: [Topology; 10] = {
    use Topology::*;
    [
        Points,
        Lines,
        LineStrip,
        LinesAdjacency,
        LineStripAdjacency,
        Triangles,
        TriangleStrip,
        TriangleFan,
        TrianglesAdjacency,
        TriangleStripAdjacency,
    ]
};

/// Gives the vertex's number, its instance's, and an attribute of each.
const NUMBERS: &str = "
    .stage vertex; .input generic0.x, generic1.x, vertex_id, instance_id; .output position, point_size, generic0
    ALD R0, a[0x2fc]; ALD R1, a[0x2f8]; ALD R2, a[0x80]; ALD R3, a[0x90]; AST.128 a[0x80], R0;
    AST.128 a[0x70], RZ; AST a[0x6c], RZ; EXIT;";
const GENERIC0: [u8; 4] = [0x20, 0x21, 0x22, 0x23];

/// Each of two invocations emits a point for every vertex, with the primitive's and its own number.
const LISTS_VERTICES: &str = "
    .stage geometry; .topology points; .max_output_vertices 6; .threads_per_primitive 2
    .input generic0, primitive_id; .output position, point_size, generic0, generic1.xy
    S2R R8, SR_INVOCATION_INFO; BFE.U32 R9, R8, 0x810; MOV R10, RZ; S2R R5, SR_INVOCATION_ID;
    again: ISBERD R11, [R10]; ALD.128 R0, a[0x80], R11; ALD R4, a[0x60], R11;
        AST.128 a[0x80], R0, R12; AST.64 a[0x90], R4, R12; AST.128 a[0x70], RZ, R12; AST a[0x6c], RZ, R12; OUT.EMIT R12, R12, RZ;
        IADD R10, R10, 0x1; ISETP.LT.AND P0, PT, R10, R9, PT; @P0 BRA again;
    EXIT;";

fn numbered(topology: Topology, count: u32) -> Draw {
    let values = |scale| Vec::from_iter((0..4096u32).map(|number| number * scale + 1));
    Draw::new()
        .stage(Stage::Vertex, NUMBERS)
        .attribute(0, Format::R32Uint, &values(3))
        .attribute(1, Format::R32Uint, &values(7))
        .draw(|draw| draw.attributes[1].per_instance = true)
        .vertices(topology, count)
}

/// A draw with any kind of indices, counts and provoking vertex.
fn random_draw(topology: Topology, random: &mut fastrand::Rng) -> Draw {
    let (first, count) =
        (random.u32(..5), random.choice([7, 30, 90, 2500]).unwrap() + random.u32(..6));
    let draw = numbered(topology, count).draw(|draw| {
        (draw.first_vertex, draw.first_instance) = (first, random.u32(..4));
        draw.instance_count = if count > 100 { 1 } else { random.u32(1..4) };
        (draw.indirect, draw.last_vertex_provokes) = (random.bool(), random.bool());
    });
    let Some(size) = random
        .choice([None, Some(IndexSize::U8), Some(IndexSize::U16), Some(IndexSize::U32)])
        .unwrap()
    else {
        return draw;
    };
    let all_ones = u32::MAX >> (32 - 8 * size as u32);
    let restart = random.choice([None, Some(all_ones), Some(all_ones), Some(77)]).unwrap();
    let rarity = random.choice([4, 12, 400]).unwrap();
    let indices = (0..first + count)
        .map(|_| restart.filter(|_| random.u32(..rarity) == 0).unwrap_or(random.u32(5..200)));
    let indices = Vec::from_iter(indices);
    draw.indices(size, &indices, restart, random.i32(-5..9))
}

fn for_random_draws(check: impl Fn(Draw, Topology, &Profile)) {
    let (mut random, profiles) = (fastrand::Rng::with_seed(1), emulating_profiles());
    for topology in TOPOLOGIES {
        for profile in profiles.iter().cycle().take(6) {
            check(random_draw(topology, &mut random), topology, profile);
        }
    }
}

/// Hosts may start a triangle of a strip or a fan at any of its vertices, keeping their order.
#[track_caller]
fn assert_same_primitives(
    got: &[u32],
    want: &[u32],
    topology: Topology,
    (corners, words): (usize, usize),
) {
    assert_eq!(got.len(), want.len(), "{topology:?}");
    let may_turn = !topology.is_list() && topology.primitive().unwrap().own_vertices().len() == 3;
    for (got, want) in got.chunks(corners * words).zip(want.chunks(corners * words)) {
        let turned =
            |turns: usize| got.iter().cycle().skip(turns * corners / 3 * words).take(got.len());
        let is_same = (0..if may_turn { 3 } else { 1 }).any(|turns| turned(turns).eq(want));
        assert!(is_same, "{topology:?}: {got:?} is not {want:?}");
    }
}

#[test]
fn a_geometry_program_sees_the_primitives_that_the_driver_gives_it() {
    for_random_draws(|draw, topology, profile| {
        let words = [&GENERIC0[..], &[0x24, 0x25]].concat();
        let draw = recording(draw.stage(Stage::Geometry, LISTS_VERTICES), 0, &words, 1 << 20);
        let corners = topology.primitive().unwrap().vertices() as usize;
        let [got, want] =
            [run_emulated(&draw, profile), run_native(&draw)].map(|run| recorded(&run, 0));
        assert_same_primitives(&got, &want, topology, (corners, words.len()));
    });
}

#[test]
fn feedback_records_the_primitives_that_the_driver_records() {
    for_random_draws(|draw, topology, profile| {
        let draw = recording(draw, 0, &GENERIC0, 1 << 20);
        let corners = topology.primitive().unwrap().own_vertices().len();
        let [got, want] =
            [run_emulated(&draw, profile), run_native(&draw)].map(|run| recorded(&run, 0));
        assert_same_primitives(&got, &want, topology, (corners, GENERIC0.len()));
    });
}

#[test]
fn the_provoking_vertex_keeps_its_place_in_strips_and_fans() {
    for (topology, last_provokes, vertices) in [
        (Topology::TriangleStrip, false, [0, 1, 2, 1, 3, 2]),
        (Topology::TriangleStrip, true, [0, 1, 2, 2, 1, 3]),
        (Topology::TriangleFan, false, [1, 2, 0, 2, 3, 0]),
        (Topology::TriangleFan, true, [0, 1, 2, 0, 2, 3]),
    ] {
        let draw = numbered(topology, 4).draw(|draw| draw.last_vertex_provokes = last_provokes);
        let run = run_emulated(&recording(draw, 0, &[0x20], 64), &emulating_profiles()[0]);
        assert_eq!(recorded(&run, 0), vertices);
    }
}

#[test]
fn feedback_resumes_at_its_counters_and_stops_when_any_buffer_is_full() {
    let draw =
        recording(recording(numbered(Topology::Triangles, 12), 0, &[0x20], 400), 0, &[0x22, 0], 76);
    let draw = draw.draw(|draw| draw.feedback_counters = [12, 24, 0, 0]);
    let runs = emulating_profiles().map(|profile| run_emulated(&draw, &profile));
    for run in runs.iter().chain([&run_native(&draw), &draw.run(&Profile::opengl())]) {
        assert_eq!(counters(run), [36, 72, 0, 0]);
        assert_eq!(recorded(run, 0), [0, 0, 0, 0, 1, 2, 3, 4, 5]);
        assert_eq!(recorded(run, 1)[6..], [1, 0, 4, 0, 7, 0, 10, 0, 13, 0, 16, 0]);
    }
}

/// Emits as many points as the low two bits of its vertex's number, to the stream of the next bit,
/// and then one to stream 3.
const SORTS_INTO_STREAMS: &str = "
    .stage geometry; .topology points; .max_output_vertices 4; .input generic0.x; .output position, point_size, generic0.xy
    ISBERD R11, [RZ]; ALD R0, a[0x80], R11; LOP.AND R1, R0, 0x3; BFE.U32 R2, R0, 0x102;
    again: ISETP.EQ.AND P0, PT, R1, RZ, PT; @P0 BRA done;
        AST.64 a[0x80], R0, R12; AST.128 a[0x70], RZ, R12; AST a[0x6c], RZ, R12; OUT.EMIT R12, R12, R2; IADD R1, R1, -0x1; BRA again;
    done: AST.64 a[0x80], R0, R12; OUT.EMIT R12, R12, 0x3; EXIT;";

#[test]
fn each_stream_is_recorded_in_order_until_its_own_buffer_is_full() {
    const POINTS: u32 = 3000;
    let draw = numbered(Topology::Points, POINTS).stage(Stage::Geometry, SORTS_INTO_STREAMS);
    let sizes = [(0, 1 << 16), (1, 8 * 1001), (3, 1 << 16)];
    let draw = sizes
        .into_iter()
        .fold(draw, |draw, (stream, bytes)| recording(draw, stream, &[0x20, 0x21], bytes));
    let of_stream = |stream| {
        let vertices = (0..POINTS).filter(move |vertex| vertex >> 2 & 1 == stream);
        vertices.flat_map(|vertex| (1..=vertex & 3).rev().flat_map(move |left| [vertex, left]))
    };
    let only_streams = Profile::vulkan_full().without(Feature::GeometryStreams);
    let runs =
        [only_streams].into_iter().chain(emulating_profiles()).map(|it| run_emulated(&draw, &it));
    for run in runs.chain([run_native(&draw)]) {
        assert_eq!(recorded(&run, 0), Vec::from_iter(of_stream(0)));
        assert_eq!(recorded(&run, 1), Vec::from_iter(of_stream(1).take(2 * 1001)));
        assert_eq!(recorded(&run, 2), Vec::from_iter((0..POINTS).flat_map(|vertex| [vertex, 0])));
    }
}

#[test]
fn a_draw_too_short_for_a_primitive_records_nothing() {
    for (vertices, instances) in [(0, 1), (2, 5), (3, 0)] {
        let draw = numbered(Topology::TriangleStrip, vertices)
            .draw(|draw| draw.instance_count = instances);
        let draw = recording(draw.stage(Stage::Geometry, LISTS_VERTICES), 0, &GENERIC0, 1024);
        assert_eq!(recorded(&run_emulated(&draw, &emulating_profiles()[0]), 0), [0; 0]);
    }
}

#[test]
fn a_scratch_buffer_that_is_too_small_loses_whole_instances() {
    let draw = numbered(Topology::Points, 64)
        .draw(|draw| (draw.instance_count, draw.indirect) = (4, true));
    let case = recording(draw, 0, &[0x21], 4096).case();
    let profile = Host::System.device(heaviside::Api::Vulkan).narrow(&emulating_profiles()[0]);
    let setup = Setup { case: &case, profile, linking: Linking::Together };
    let mut shaders = setup.translate(&mut Default::default()).unwrap();
    let size = &mut shaders[0].resources.emulation.as_mut().unwrap().scratch;
    size.vertex_bytes = size.vertex_bytes * 2 / 3;
    let outputs = Host::System.with(profile.api, |worker| setup.run(&shaders, worker)).unwrap();
    let run = Run { profile, shaders, outputs };
    assert_eq!(recorded(&run, 0), [[0; 64], [1; 64]].concat());
}
