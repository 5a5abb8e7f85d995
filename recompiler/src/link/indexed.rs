//! Accesses whose address is known only at run time.
//!
//! Each becomes a comparison with every word that it can name, as drivers do for an indexed varying,
//! so that it cannot reach outside them. Any other address reads as zero, and a store to it is dropped.
//! A program with many such loads copies its inputs to an array instead.

use heaviside_ir::{
    Buffer, BufferId, Builder, Inst, Op, Program, Source, Space, Stage, Type, Value,
};

use super::{Linked, Neighbours, Scratch};
use crate::attribute::{self, Address, COMPARISONS, Reach, Word, WordSet, words};
use crate::lower::Context;

/// How much of the patch an indexed load can reach in a stage that is not linked, whose header
/// does not say how much there is.
const LONE_PATCH_END: Word = words::PATCH + 64;

/// An array in private memory is slow on most hosts, so it must save more comparisons than this.
const ARRAY_THRESHOLD: usize = 1024;

pub(super) fn expand(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    scratch: &Scratch,
    program: &mut Program,
) -> Linked {
    let storable = scratch.outputs.listed & scratch.outputs.carried;
    let mut loadable = scratch.inputs.listed;
    if neighbours.stage == Stage::Fragment {
        loadable = neighbours.header.inputs().map(|address| address as Word / 4).collect();
    }
    let is_patch_unknown = neighbours.previous.is_none();
    if is_patch_unknown {
        loadable = loadable - WordSet::range(LONE_PATCH_END..words::END);
    }
    let b = context.begin_rewrite(program);
    let array = InputArray::if_worthwhile(b, program, loadable);
    let mut comparisons = 0;
    context.finish_rewrite(program, |b, program, inst| {
        let candidates = match inst.op {
            Op::LoadAttributeAt => loadable,
            Op::ReadBackAttribute | Op::StoreAttribute
                if inst.attribute_address() != Value::NONE =>
            {
                storable
            }
            _ => return Ok(None),
        };
        if let Some(array) = array.as_ref().filter(|_| InputArray::serves(&inst)) {
            return Ok(Some(array.load(b, inst.attribute_address())));
        }
        let reach = Reach::of(&inst);
        if inst.op == Op::LoadAttributeAt && reach.is_patch() && is_patch_unknown {
            program.approximate(
                b.address(),
                "an indexed load reaches only 256 bytes of the patch, as the stage is not linked",
            );
        }
        let candidates = candidates & reach.words();
        comparisons += candidates.iter().count();
        COMPARISONS.check(comparisons)?;
        let address = Address::new(b, inst.attribute_address(), 0, reach.is_patch());
        Ok(Some(compare_with_each(b, inst, address, candidates)))
    })?;
    Ok(())
}

fn compare_with_each(
    b: &mut Builder,
    access: Inst,
    address: Address,
    candidates: WordSet,
) -> Value {
    if access.op == Op::StoreAttribute {
        for word in candidates.iter() {
            let is_named = address.names(b, word);
            b.if_then(is_named, |b| attribute::store(b, word, access.operand(1)));
        }
        return Value::NONE;
    }
    let read =
        if access.op == Op::LoadAttributeAt { attribute::load } else { attribute::read_back };
    candidates.iter().fold(Builder::ZERO, |chosen, word| {
        let (is_named, value) = (address.names(b, word), read(b, word, access.operand(0)));
        b.select(is_named, value, chosen)
    })
}

/// A copy of the input words from `first` on, with a zero after the last for every other address.
struct InputArray {
    buffer: BufferId,
    first: Word,
    length: u32,
}

impl InputArray {
    /// Whether an access loads from the one vertex that the stage sees.
    fn serves(inst: &Inst) -> bool {
        inst.op == Op::LoadAttributeAt
            && inst.operand(0) == Value::NONE
            && !Reach::of(inst).is_patch()
    }

    /// Fills the array at the entry, unless comparisons are cheaper.
    fn if_worthwhile(b: &mut Builder, program: &mut Program, loadable: WordSet) -> Option<Self> {
        let (mut held, mut comparisons) = (WordSet::EMPTY, 0);
        for load in program.main.insts.iter().filter(|inst| Self::serves(inst)) {
            let named = Reach::of(load).words() & loadable;
            held |= named;
            comparisons += named.iter().count();
        }
        let first = held.iter().next().filter(|_| comparisons > ARRAY_THRESHOLD)?;
        let length = (held.iter().last()? + 1 - first) as u32;
        let buffer =
            program.add_buffer(Buffer::new(Space::Private, Source::Internal, 4 * (length + 1)));
        for (index, word) in (0..=length).zip(first..) {
            let value = if held.contains(word) {
                attribute::load(b, word, Value::NONE)
            } else {
                Builder::ZERO
            };
            let store = Inst::new(Op::Store, Type::U32, [b.constant(index), value]);
            b.push(store.with_buffer(buffer));
        }
        Some(Self { buffer, first, length })
    }

    fn load(&self, b: &mut Builder, address: Value) -> Value {
        let word = b.ushr_imm(address, 2);
        let index = b.iadd_imm(word, (self.first as u32).wrapping_neg());
        let index = b.umin_imm(index, self.length);
        b.push(Inst::new(Op::Load, Type::U32, [index]).with_buffer(self.buffer))
    }
}
