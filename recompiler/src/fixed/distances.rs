//! The guest has eight distances, and state says of each whether it clips, culls or does neither.

use heaviside_ir::{
    Builder, BuiltIn, Direction, Feature, Program, Relations, Value, Variable, VariableId,
};

use super::{Changed, ends_vertex, store, stored_to};
use crate::ErrorKind;
use crate::attribute::{self, Word, WordSet, listed_outputs, words};
use crate::link::Neighbours;
use crate::lower::Context;

/// The distances that every host has, of both kinds together.
const HOST_DISTANCES: u32 = 8;

fn members(set: u8) -> impl Iterator<Item = u32> {
    (0..u8::BITS).filter(move |distance| set >> distance & 1 == 1)
}

/// The length of an array that holds each distance at its own index.
fn span(set: u8) -> u32 {
    u8::BITS - set.leading_zeros()
}

/// Stands in for `clip_distances` in a linked fragment stage.
pub(super) fn clip_by_discard(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    _: &WordSet,
    program: &mut Program,
) -> Changed {
    if context.profile.features.clip_distances || neighbours.previous.is_none() {
        return Ok(false);
    }
    let clipping = match neighbours.provided().clip_distances() {
        0 => 0,
        provided => {
            context.guest.enabled_distances(provided, provided)
                & !context.guest.cull_distances(provided)
        }
    };
    if clipping == 0 {
        return Ok(false);
    }
    program.fall_back(Feature::ClipDistances);
    let b = context.begin_rewrite(program);
    let is_clipped = members(clipping).fold(Builder::FALSE, |is_clipped, distance| {
        let distance = attribute::load(b, words::CLIP_DISTANCES + distance as Word, Value::NONE);
        let is_outside = b.fcompare(Relations::LESS, distance, Builder::ZERO);
        b.or(is_clipped, is_outside)
    });
    b.demote_if(is_clipped);
    context.finish_rewrite(program, |_, _, _| Ok(None))
}

/// What becomes of the distances: a bit for each.
#[derive(Clone, Copy)]
struct Uses {
    /// Those that the host clips by, each at its own index.
    clips: u8,
    /// Those that the host culls by, packed from index 0.
    culls: u8,
    /// Those that must cull through a clip distance. They are among `clips`.
    imitated: u8,
    /// Those of the host's clip distances that clip nothing, and must be zero.
    zeros: u8,
}

/// Gives the host each distance in the array for its use. Linking has made clip distances of all.
pub(super) fn sort(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    let given = program.find_built_in(Direction::Output, BuiltIn::ClipDistance);
    if given.is_none() && !context.profile.workarounds.zero_unwritten_outputs {
        return Ok(false);
    }
    let is_written = |&distance: &u32| {
        let stores = program
            .main
            .insts
            .iter()
            .filter(|inst| given.is_some_and(|it| stored_to(it, inst).is_some()));
        stores.map(|store| program.main.constant(store.operand(1))).any(|it| it == Some(distance))
    };
    let written = match given {
        None => 0,
        // A passthrough program forwards more than it lists.
        Some(_) if neighbours.header.passthrough() => {
            members(u8::MAX).filter(is_written).fold(0, |set, it| set | 1 << it)
        }
        Some(_) => listed_outputs(program.stage, &neighbours.header).clip_distances(),
    };
    let uses = choose_uses(context, neighbours, program, written)?;
    if (uses.clips, uses.imitated, uses.zeros) == (written, 0, 0) {
        return Ok(false);
    }
    let clips = declare_array(program, BuiltIn::ClipDistance, span(uses.clips | uses.zeros));
    let culls = declare_array(program, BuiltIn::CullDistance, uses.culls.count_ones());
    context.rewrite(program, |b, program, inst| {
        if ends_vertex(program.stage, inst.op) {
            for distance in members(uses.zeros) {
                let element = b.constant(distance);
                store(b, program, clips, element, Builder::ZERO);
            }
        }
        let Some(value) = stored_to(clips, &inst) else { return Ok(None) };
        let element = inst.operand(1);
        let bit = 1 << b.as_constant(element).unwrap_or(0);
        if uses.culls & bit != 0 {
            let element = b.constant((uses.culls & (bit - 1)).count_ones());
            store(b, program, culls, element, value);
        } else if uses.clips & bit != 0 {
            let value = if uses.imitated & bit != 0 { as_clip_distance(b, value) } else { value };
            store(b, program, clips, element, value);
        }
        Ok(Some(Value::NONE))
    })
}

fn choose_uses(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
    written: u8,
) -> Result<Uses, ErrorKind> {
    let (guest, features) = (&mut context.guest, &context.profile.features);
    let zeroes_unwritten = context.profile.workarounds.zero_unwritten_outputs;
    let among = if zeroes_unwritten { u8::MAX } else { written };
    let (mut enabled, mut culls) = (guest.enabled_distances(written, among), 0);
    if written != 0 {
        culls = guest.cull_distances(written);
    }
    if (enabled, culls) != (written, 0) && !neighbours.feeds_rasterizer(guest) {
        (enabled, culls) = (written, 0);
    }
    let mut clips = enabled & written & !culls;
    let unwritten = enabled & !written;
    if !features.clip_distances {
        return match (clips, culls) {
            // A linked fragment stage has asked for them as varyings, and discards by them.
            (1.., _) if neighbours.next.is_none() => {
                Err(ErrorKind::MissingFeature(Feature::ClipDistances))
            }
            (_, 1..) if !features.cull_distances => {
                Err(ErrorKind::MissingFeature(Feature::CullDistances))
            }
            _ => Ok(Uses { clips: 0, culls, imitated: 0, zeros: 0 }),
        };
    }
    let mut imitated = 0;
    let has_room = span(clips | unwritten) + culls.count_ones() <= HOST_DISTANCES;
    if culls != 0 && !(program.prefer(features.cull_distances, Feature::CullDistances) && has_room)
    {
        program.approximate(
            0,
            "a cull distance clips a sliver off the vertices at which it is negative",
        );
        imitated = std::mem::take(&mut culls);
        clips |= imitated;
    }
    // Vulkan clips by every element of the array.
    let elements = !u8::MAX.unbounded_shl(span(clips | unwritten));
    Ok(Uses { clips, culls, imitated, zeros: elements & !clips })
}

/// Declares an output array of this length. An empty one is never stored to, and so is left out.
fn declare_array(program: &mut Program, built_in: BuiltIn, length: u32) -> VariableId {
    let array = program.declare(Variable::built_in(Direction::Output, built_in));
    program[array].elements = Some(length.max(1) as u8);
    array
}

/// A clip distance that removes a primitive if a cull distance is negative at all its vertices, and
/// next to nothing otherwise: it is barely negative there, and huge at any other vertex.
fn as_clip_distance(b: &mut Builder, cull_distance: Value) -> Value {
    const HUGE: f32 = (1u64 << 40) as f32;
    let is_outside = b.fcompare(Relations::LESS, cull_distance, Builder::ZERO);
    let (outside, inside) = (b.float(-HUGE.recip()), b.float(HUGE));
    b.select(is_outside, outside, inside)
}
