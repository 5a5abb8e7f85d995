//! The guest's attributes, in terms that the lifter and the passes after it share.

mod header;
mod plane;
mod reach;
pub(crate) mod words;

use heaviside_ir::{Builder, Inst, Op, Type, Value};

pub(crate) use self::header::{
    distances_read, is_provided, listed_distances, listed_interpolation, listed_outputs,
    written_before,
};
pub(crate) use self::plane::Plane;
pub(crate) use self::reach::{Address, COMPARISONS, Reach};
pub(crate) use self::words::{Word, WordSet};

/// The most vertices that a patch has.
pub(crate) const PATCH_VERTICES: u32 = 32;
/// The streams that a geometry stage can emit to.
pub(crate) const STREAMS: u8 = 4;

/// The word that an access to attributes names; the first, if it names several.
#[inline]
pub(crate) fn word_of(access: &Inst) -> Word {
    access.attribute().into()
}

/// An [`Op::LoadAttribute`] or [`Op::InterpolateAttribute`] of the vector that holds a word.
#[inline]
pub(crate) fn vector_access<const N: usize>(op: Op, word: Word, operands: [Value; N]) -> Inst {
    let vector = words::vector_of(word);
    Inst::new(op, Type::words(vector.len()).as_float(), operands)
        .with_attribute(vector.start as u16)
}

/// Picks a word out of the result of a [`vector_access`].
#[inline]
pub(crate) fn component(b: &mut Builder, vector: Value, word: Word) -> Value {
    b.extract(vector, word - words::vector_of(word).start)
}

/// Reads a word that comes in. `vertex` is absent where the stage sees only one.
pub(crate) fn load(b: &mut Builder, word: Word, vertex: Value) -> Value {
    let vector = b.number(vector_access(Op::LoadAttribute, word, [vertex]));
    component(b, vector, word)
}

/// Reads back a word that the stage has stored.
pub(crate) fn read_back(b: &mut Builder, word: Word, vertex: Value) -> Value {
    b.push(Inst::new(Op::ReadBackAttribute, Type::F32, [vertex]).with_attribute(word as u16))
}

/// Stores a word.
#[inline]
pub(crate) fn store(b: &mut Builder, word: Word, value: Value) {
    let store = Inst::new(Op::StoreAttribute, Type::F32, [Value::NONE, value]);
    b.push(store.with_attribute(word as u16));
}
