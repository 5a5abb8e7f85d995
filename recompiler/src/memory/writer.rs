//! The state with which accesses are added to a function.

use std::iter::once;

use heaviside_ir::{
    Behaviour, Buffer, BufferId, Builder, Features, Inst, Op, Program, Source, Space, Type, Value,
};

use super::{Last, Location, Offset, Words};

/// What accesses to bound buffers may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Storage {
    pub(crate) features: Features,
    /// Whether an atomic addition must flush denormals, which the host's need not.
    pub(crate) exact_floats: bool,
    pub(crate) checks_bounds: bool,
}

impl Storage {
    const WORDS_ONLY: Self =
        Self { features: Features::NONE, exact_floats: false, checks_bounds: false };
}

/// What [`Memory`] remembers while it adds to one function.
#[derive(Debug, Default)]
pub(crate) struct Recent {
    /// By an offset, a remainder and the size of an element. Neighbouring accesses mostly share it.
    pub(super) index: Last<(Offset, Value, u32), Value>,
    /// The instructions, less their operands, that have been called for on a [`Location::choice`].
    /// The caller adds a helper for each, in this order, which takes the choice and then the operands.
    pub(crate) chosen_operations: Vec<Inst>,
}

impl Recent {
    pub(crate) fn clear(&mut self) {
        self.index = Last::default();
        self.chosen_operations.clear();
    }
}

/// What the helper for one of [`Recent::chosen_operations`] gives. That of a store gives zero.
pub(crate) fn result_of_chosen(operation: &Inst) -> Type {
    if operation.op == Op::Store { Type::U32 } else { operation.ty }
}

/// Adds memory accesses to a program.
pub(crate) struct Memory<'a> {
    pub(crate) b: &'a mut Builder,
    pub(crate) program: &'a mut Program,
    pub(crate) storage: &'a Storage,
    pub(crate) recent: &'a mut Recent,
}

impl<'a> Memory<'a> {
    /// For accesses to shared and private arrays, which are the same on every host.
    pub(crate) fn for_arrays(
        b: &'a mut Builder,
        program: &'a mut Program,
        recent: &'a mut Recent,
    ) -> Self {
        Self { b, program, storage: &Storage::WORDS_ONLY, recent }
    }

    /// Adds an instruction on the buffer of a place: a load, a store, an atomic or a query of the size.
    pub(super) fn operate(&mut self, at: Location, inst: Inst) -> Value {
        match at.choice.present() {
            Some(choice) => self.operate_on_choice(choice, inst),
            None if inst.op == Op::BufferWords => self.b.number(inst.with_buffer(at.buffer)),
            None => self.b.push(inst.with_buffer(at.buffer)),
        }
    }

    #[cold]
    fn operate_on_choice(&mut self, choice: Value, inst: Inst) -> Value {
        let mut shape = inst;
        (0..inst.op.inline_operands())
            .for_each(|position| shape.set_operand(position, Value::NONE));
        let known = &mut self.recent.chosen_operations;
        let position = known.iter().position(|&it| it == shape).unwrap_or_else(|| {
            known.push(shape);
            known.len() - 1
        });
        let op = if inst.op.behaviour() == Behaviour::Effect { Op::Perform } else { Op::Call };
        let operands = (0..inst.op.inline_operands()).map(|position| inst.operand(position));
        let call = self.b.with_list(op, result_of_chosen(&inst), once(choice).chain(operands));
        self.b.push(call.with_callee((self.program.helpers.len() + position) as u16))
    }

    /// The words that `body` gives where `condition` holds, and zeros elsewhere.
    pub(crate) fn or_zeros(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Words,
    ) -> Words {
        self.either(condition, body, |_| [Builder::ZERO; 4])
    }

    /// The words that one of two arms gives; the first decides how many there are.
    pub(crate) fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Words,
        otherwise: impl FnOnce(&mut Self) -> Words,
    ) -> Words {
        let marker = self.b.begin_if(condition);
        let mut words = then(self);
        self.b.begin_else();
        let others = otherwise(self);
        self.b.end_if();
        for (word, other) in words.iter_mut().zip(others).filter(|(word, _)| **word != Value::NONE)
        {
            *word = self.b.phi(marker, self.b.ty(*word), [*word, other]);
        }
        words
    }
}

pub(crate) fn find_buffer(program: &Program, space: Space, source: Source) -> Option<BufferId> {
    let is_wanted = |buffer: &Buffer| buffer.space == space && buffer.source == source;
    program.buffers.iter().position(is_wanted).map(|index| BufferId(index as u16))
}

/// The buffer of a space and a source, which is declared if it is new.
pub(crate) fn declare_buffer(
    program: &mut Program,
    space: Space,
    source: Source,
    bytes: u32,
) -> BufferId {
    find_buffer(program, space, source)
        .unwrap_or_else(|| program.add_buffer(Buffer::new(space, source, bytes)))
}
