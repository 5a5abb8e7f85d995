//! The first step, one workgroup: it reads the draw's counts, finds the primitives of a draw with
//! restart, divides the scratch buffer, and writes the arguments of the commands that follow.

use heaviside_ir::{Builder, DrawBuffer, InputTopology, Value};

use super::code::Code;
use super::scratch::header;
use super::topology::InStrip;
use super::{Pipeline, feedback};
use crate::draw::{RESTART_WORDS, SCRATCH_HEADER_WORDS, word};

pub(super) fn build(code: &mut Code<'_>, pipeline: &Pipeline<'_>) {
    let [vertices, instances, first, fourth, fifth] = arguments(code);
    let is_indexed = code.is_set(word::INDEX_BYTES);
    let base_vertex = code.b.select(is_indexed, fourth, first);
    let first_instance = code.b.select(is_indexed, fifth, fourth);

    // Sizes are compared by dividing the room, as a product of the guest's counts could wrap.
    let (length, header_words) = (code.length(DrawBuffer::Scratch), SCRATCH_HEADER_WORDS);
    let header_words = code.b.constant(header_words);
    let room = code.excess(length, header_words);
    let restarts = code.is_set(word::RESTARTS);
    let table_words = code.b.bits_if(restarts, RESTART_WORDS);
    let words_of_vertex = code.b.iadd_imm(table_words, pipeline.vertex_words());
    let most_vertices = code.b.udiv(room, words_of_vertex);
    let vertices_fit = code.b.ule(vertices, most_vertices);
    let vertices = code.b.select(vertices_fit, vertices, Builder::ZERO);

    let scanned = code.b.select(restarts, vertices, Builder::ZERO);
    let listed = list_primitives(code, pipeline.input, first, scanned);
    let in_one_strip = primitives_in(code, pipeline.input, vertices);
    let primitives = code.b.select(restarts, listed, in_one_strip);

    code.once(|code| {
        let vertex_outputs = code.multiply_add(vertices, table_words, header_words);
        let room = code.excess(length, vertex_outputs);
        let vertex_words = code.b.imul_imm(vertices, pipeline.vertex_words());
        let most_instances = instances_in(code, room, vertex_words, primitives, pipeline);
        let most_instances = code.b.select(vertices_fit, most_instances, Builder::ZERO);
        let drawn = code.b.umin(instances, most_instances);
        let lost = code.b.isub(instances, drawn);
        let geometry_outputs = code.multiply_add(vertex_words, drawn, vertex_outputs);
        for (word, value) in [
            (header::LOST_INSTANCES, lost),
            (header::VERTICES, vertices),
            (header::PRIMITIVES, primitives),
            (header::INSTANCES, drawn),
            (header::FIRST, first),
            (header::BASE_VERTEX, base_vertex),
            (header::FIRST_INSTANCE, first_instance),
            (header::VERTEX_OUTPUTS, vertex_outputs),
            (header::GEOMETRY_OUTPUTS, geometry_outputs),
        ] {
            code.set_header(word, &[value]);
        }
        write_commands(code, pipeline, [vertices, primitives, drawn]);
        if pipeline.geometry.is_none() {
            let all_primitives = code.b.imul(primitives, drawn);
            feedback::reserve(code, pipeline, 0, all_primitives);
        }
    });
}

/// The five arguments of the draw, from its description or from its indirect buffer.
fn arguments(code: &mut Code<'_>) -> [Value; 5] {
    let described = std::array::from_fn(|at| code.described(word::ARGUMENTS + at));
    let is_indirect = code.is_set(word::IS_INDIRECT);
    let from_buffer = |code: &mut Code<'_>| {
        let offset = code.described(word::INDIRECT_OFFSET);
        let first = code.b.ushr_imm(offset, 2);
        std::array::from_fn(|at| {
            let index = code.b.iadd_imm(first, at as u32);
            code.load_or_zero(DrawBuffer::IndirectArguments, index)
        })
    };
    code.either(is_indirect, from_buffer, described)
}

/// The primitives of a strip or a list with so many vertices.
fn primitives_in(code: &mut Code<'_>, topology: InputTopology, vertices: Value) -> Value {
    let (step, first) = (step(code), code.b.constant(topology.vertices()));
    let raised = code.b.iadd(vertices, step);
    let spread = code.excess(raised, first);
    code.b.udiv(spread, step)
}

fn step(code: &mut Code<'_>) -> Value {
    let step = code.described(word::STEP);
    code.b.umax_imm(step, 1)
}

/// Fills the table of primitives from `count` indices, and gives their number.
///
/// Each thread has a share of the indices. It first learns where the strip starts that reaches
/// into its share, then how many primitives end in earlier shares, and then lists its own.
fn list_primitives(
    code: &mut Code<'_>,
    topology: InputTopology,
    first: Value,
    count: Value,
) -> Value {
    let restarts_at = |code: &mut Code<'_>, position| {
        let position = code.b.iadd(first, position);
        let index = code.index_at(position);
        code.is_restart(index)
    };
    // The start of the strip after a position, and the primitives of that strip up to there.
    let advance = |code: &mut Code<'_>, position, start| {
        let (restarts, next) = (restarts_at(code, position), code.b.iadd_imm(position, 1));
        let start = code.b.select(restarts, next, start);
        let vertices = code.b.isub(next, start);
        (start, primitives_in(code, topology, vertices))
    };
    // Whether a position ends a primitive: its strip has more with it than without.
    let ends_one = |code: &mut Code<'_>, before, after| code.b.ult(before, after);

    let share = code.own_share(count);
    let [last_start] =
        code.fold(share, [Builder::ZERO], |code, at, [start]| [advance(code, at, start).0]);
    let [start, _] = code.scan(last_start, Builder::umax);
    let carried_vertices = code.b.isub(share[0], start);
    let carried = primitives_in(code, topology, carried_vertices);

    let initial = [start, carried, Builder::ZERO];
    let [.., own] = code.fold(share, initial, |code, at, [start, before, found]| {
        let (start, after) = advance(code, at, start);
        let ends = ends_one(code, before, after);
        let one = code.b.bits_if(ends, 1);
        [start, after, code.b.iadd(found, one)]
    });
    let [earlier, all] = code.scan(own, Builder::iadd);

    code.fold(share, [start, carried, earlier], |code, at, [start, before, primitive]| {
        let (start, after) = advance(code, at, start);
        let ends = ends_one(code, before, after);
        code.when(ends, |code| {
            let mut is_last = Builder::FALSE;
            // Only this strip's last primitive differs from its others. A further one takes two indices.
            if topology == InputTopology::TrianglesAdjacency {
                for ahead in [1, 2].map(|distance| code.b.iadd_imm(at, distance)) {
                    let (is_past, restarts) = (code.b.ule(count, ahead), restarts_at(code, ahead));
                    let is_missing = code.b.or(is_past, restarts);
                    is_last = code.b.or(is_last, is_missing);
                }
            }
            code.list_primitive(primitive, InStrip { start, number: before, is_last });
        });
        let one = code.b.bits_if(ends, 1);
        [start, after, code.b.iadd(primitive, one)]
    });
    all
}

/// How many instances fit in `room` words. The vertices of one are known to.
fn instances_in(
    code: &mut Code<'_>,
    room: Value,
    vertex_words: Value,
    primitives: Value,
    pipeline: &Pipeline<'_>,
) -> Value {
    let left = code.excess(room, vertex_words);
    let most_primitives = code.b.udiv_imm(left, pipeline.primitive_words().max(1));
    let needs_nothing = Builder::boolean(pipeline.primitive_words() == 0);
    let has_room = code.b.ule(primitives, most_primitives);
    let primitives_fit = code.b.or(needs_nothing, has_room);
    let primitive_words = code.b.constant(pipeline.primitive_words());
    let words = code.multiply_add(primitives, primitive_words, vertex_words);
    let divisor = code.b.umax_imm(words, 1);
    let instances = code.b.udiv(room, divisor);
    let is_empty = code.b.ieq(words, Builder::ZERO);
    let instances = code.b.select(is_empty, Builder::ONES, instances);
    code.b.select(primitives_fit, instances, Builder::ZERO)
}

fn write_commands(
    code: &mut Code<'_>,
    pipeline: &Pipeline<'_>,
    [vertices, primitives, instances]: [Value; 3],
) {
    let invocations = code.b.imul_imm(primitives, pipeline.invocations());
    for (command, threads) in
        [(header::VERTEX_DISPATCH, vertices), (header::INVOCATION_DISPATCH, invocations)]
    {
        let threads = code.b.imul(threads, instances);
        let workgroups = code.workgroups_for(threads);
        code.set_header(command, &workgroups);
    }
    let presented = code.b.imul_imm(invocations, pipeline.most_primitives() * pipeline.corners());
    code.set_header(header::DRAW, &[presented, instances, Builder::ZERO, Builder::ZERO]);
}
