//! Fixed-function state that hosts lack, or that they apply in another way, as code.
//!
//! These passes run before the first cleanup, on either side of linking. Each asks for its state only
//! when the answer matters, and with the usual answer it has nothing to do.

mod alpha;
mod colors;
mod distances;
mod fragment_position;
mod targets;
mod vertex;
mod viewports;

use heaviside_ir::{Builder, Inst, Op, Place, Program, Stage, Value, VariableId};

use crate::ErrorKind;
use crate::attribute::{self, Word, WordSet, word_of};
use crate::link::Neighbours;
use crate::lower::Context;

/// Whether a pass has changed the code.
type Changed = Result<bool, ErrorKind>;

/// A pass on the guest's attributes, which is told the words that the program reads.
pub(crate) type InputPass =
    fn(&mut Context<'_>, &Neighbours<'_>, &WordSet, &mut Program) -> Changed;
/// A pass on the variables of a linked program.
pub(crate) type OutputPass = fn(&mut Context<'_>, &Neighbours<'_>, &mut Program) -> Changed;

/// What alters a fragment stage's inputs, before linking.
pub(crate) const FRAGMENT_INPUTS: &[(&str, InputPass)] = &[
    ("fragment-position", fragment_position::run),
    ("two-sided-color", colors::select_side),
    ("clip-by-discard", distances::clip_by_discard),
];

/// What follows linking in a stage that may feed the rasteriser.
pub(crate) const VERTEX_OUTPUTS: &[(&str, OutputPass)] = &[
    ("position", vertex::adjust_position),
    ("point-size", vertex::adjust_point_size),
    ("distances", distances::sort),
    // It may leave vertices out, so the passes that act on each vertex come first.
    ("viewports", viewports::run),
];

/// What follows linking in a fragment stage.
pub(crate) const FRAGMENT_OUTPUTS: &[(&str, OutputPass)] = &[
    ("flat-shading", colors::shade_flat),
    ("alpha-test", alpha::run),
    ("second-source", targets::zero_second_source),
    ("bgra", targets::swap_red_and_blue),
];

/// The passes that follow linking in a stage.
pub(crate) fn after_link(neighbours: &Neighbours<'_>) -> &'static [(&'static str, OutputPass)] {
    match neighbours.stage {
        Stage::Fragment => FRAGMENT_OUTPUTS,
        _ if neighbours.may_feed_rasterizer() => VERTEX_OUTPUTS,
        _ => &[],
    }
}

/// Whether an operation completes a vertex of the stage.
fn ends_vertex(stage: Stage, op: Op) -> bool {
    op == if stage == Stage::Geometry { Op::EmitVertex } else { Op::Return }
}

/// The value that an instruction stores to a variable, if it is such a store.
fn stored_to(variable: VariableId, inst: &Inst) -> Option<Value> {
    (inst.op == Op::StoreOutput && inst.place().variable == variable).then(|| inst.operand(2))
}

/// Stores a whole output, or a whole element of one.
fn store(b: &mut Builder, program: &Program, variable: VariableId, element: Value, value: Value) {
    let store = Inst::new(Op::StoreOutput, program[variable].ty(), [Value::NONE, element, value]);
    b.push(store.with_place(Place::whole(variable)));
}

/// The vector that an access to attributes gives, with `alter` applied to each word that is read.
fn alter_words(
    b: &mut Builder,
    access: Inst,
    read: &WordSet,
    mut alter: impl FnMut(&mut Builder, Word, Value) -> Value,
) -> Value {
    let vector = b.number(access);
    let words: [Value; 4] = std::array::from_fn(|component| {
        let word = word_of(&access) + component;
        if !read.contains(word) {
            return Builder::ZERO;
        }
        let value = attribute::component(b, vector, word);
        alter(b, word, value)
    });
    b.vector(&words)
}
