//! A search of many buffers, spelled once as functions.
//!
//! One function finds the buffer that holds an address. For each kind of load, store and atomic,
//! another switches on that choice. An access is then two calls, however many buffers there are.

use std::fmt::Write;
use std::iter::once;

use heaviside_ir::{BufferId, Builder, Function, Inst, Op, Program, Type, Value};

use super::pointer::{Global, LONG_SEARCH, LastSteps};
use crate::memory::{Access, Location, Offset, Wide, Words, result_of_chosen};

/// The buffers that are searched, and the helper that does so.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) buffers: &'a [BufferId],
    finder: u16,
}

impl<'a> Search<'a> {
    /// Adds the function that takes an address, and gives the position of the first buffer that
    /// holds it, or all ones, and the bytes from the start of that buffer's binding.
    pub(super) fn new(
        global: &mut Global<'_>,
        buffers: &'a [BufferId],
        function: &mut Function,
    ) -> Self {
        function.name.replace_range(.., "find_buffer");
        let [low, high, ..] = begin(global.memory.b, function, [Type::U32; 2], Type::U32x2);
        let mut found = [Builder::ONES, Builder::ZERO];
        for (position, &buffer) in buffers.iter().enumerate().rev() {
            let (is_inside, at) = (global.holds(buffer, [low, high]), global.locate(buffer, low));
            let b = &mut *global.memory.b;
            let here = [b.constant(position as u32), at.bound_offset(b).sum(b)];
            found = [0, 1].map(|word| b.select(is_inside, here[word], found[word]));
        }
        let found = global.memory.b.vector(&found);
        *global.last = LastSteps::default();
        Self { buffers, finder: finish(global.memory.b, global.memory.program, function, found) }
    }

    /// Makes an access in the buffer that holds the address. In none, it reads zeros.
    pub(super) fn access(
        self,
        global: &mut Global<'_>,
        address: Wide,
        access: Access,
        data: Words,
    ) -> Words {
        self.buffers.iter().for_each(|&buffer| global.note_caching(buffer, access.caching));
        let b = &mut *global.memory.b;
        let call = b.with_list(Op::Call, Type::U32x2, address).with_callee(self.finder);
        let found = b.push(call);
        let [choice, offset] = [0, 1].map(|word| b.extract(found, word));
        let mut at = Location::new(self.buffers[0], Offset::new(b, offset, 0));
        at.choice = choice;
        global.memory.access(at, access, data)
    }

    /// Adds the function that does an operation on the buffer that its first parameter names.
    pub(super) fn add_operation(
        self,
        b: &mut Builder,
        program: &mut Program,
        operation: Inst,
        function: &mut Function,
    ) {
        function.name.clear();
        // A string takes any text.
        _ = write!(function.name, "{:?}_{:?}_in_buffer", operation.op, operation.ty);
        function.name.make_ascii_lowercase();
        let (result, count) = (result_of_chosen(&operation), operation.op.inline_operands());
        let operands = [Type::U32, operation.ty, operation.ty].into_iter().take(count);
        let [choice, operands @ ..] = begin(b, function, once(Type::U32).chain(operands), result);
        let mut inst = operation;
        (0..count).for_each(|position| inst.set_operand(position, operands[position]));

        let zeros = match result.components() {
            1 => b.constant_of(result, 0),
            words => b.vector(&[Builder::ZERO; 4][..words]),
        };
        let arms = &mut [zeros; LONG_SEARCH + 1][..=self.buffers.len()];
        for (position, arm) in (0..).zip(&mut arms[..self.buffers.len()]) {
            *arm = b.constant(position);
        }
        let marker = b.begin_switch(choice);
        for (arm, &buffer) in arms.iter_mut().zip(self.buffers) {
            b.begin_case([*arm]);
            *arm = b.push(inst.with_buffer(buffer));
        }
        b.begin_case([]);
        b.end_switch();
        let value =
            if inst.op == Op::Store { zeros } else { b.phi(marker, result, arms.iter().copied()) };
        finish(b, program, function, value);
    }
}

/// Starts a helper, and gives its parameters.
fn begin(
    b: &mut Builder,
    function: &mut Function,
    parameters: impl IntoIterator<Item = Type>,
    result: Type,
) -> [Value; 4] {
    function.parameters.clear();
    function.parameters.extend(parameters);
    function.result = result;
    b.start(true);
    std::array::from_fn(|at| {
        function.parameters.get(at).map_or(Value::NONE, |&ty| b.parameter(at as u32, ty))
    })
}

/// Adds the helper to the program, and gives its number.
fn finish(b: &mut Builder, program: &mut Program, function: &mut Function, result: Value) -> u16 {
    b.terminate(Op::Return, result);
    b.finish(function);
    let number = program.add_helper(function);
    // The builder gets its own buffers back, which have grown to hold whole programs.
    b.finish(function);
    number
}
