//! Atomic operations: the host's own, or else a compare-and-swap loop, or else a lock.

use heaviside_ir::{Builder, Feature, Inst, Op, Source, Space, Stage, Type, Value};

use super::{
    Access, Action, Location, Memory, Offset, Words, declare_buffer, first_words, host_operation,
    next_wide, next_word,
};

impl Memory<'_> {
    /// Makes an atomic access, and gives the old value.
    #[inline(never)]
    pub(super) fn update(&mut self, at: Location, access: Access, data: Words) -> Words {
        if access.bytes == 8 {
            let [low, high] = self.update_wide(at, access.action, data);
            return [low, high, Value::NONE, Value::NONE];
        }
        first_words(1, |_| match self.native_type(at, access.action) {
            Some(ty) => {
                let index = self.word_index(at, 1);
                self.native(at, access.action, ty, index, [data[0], data[1]])
            }
            None => self.update_word(at, |b, old| next_word(b, access.action, old, data[0])),
        })
    }

    /// The type in which the host has an operation on one word.
    fn native_type(&mut self, at: Location, action: Action) -> Option<Type> {
        if action != Action::AddFloat {
            return (action == Action::CompareSwap || host_operation(action).is_some())
                .then_some(Type::U32);
        }
        let is_native = self.has_typed_views(at)
            && self.program.prefer(self.storage.features.float_atomics, Feature::FloatAtomics)
            && !self.storage.exact_floats;
        is_native.then_some(Type::F32)
    }

    fn native(
        &mut self,
        at: Location,
        action: Action,
        ty: Type,
        index: Value,
        [operand, replacement]: [Value; 2],
    ) -> Value {
        let inst = match host_operation(action) {
            Some(operation) => Inst::new(Op::Atomic, ty, [index, operand]).with_atomic(operation),
            None => Inst::new(Op::CompareSwap, ty, [index, replacement, operand]),
        };
        self.operate(at, inst)
    }

    /// Replaces a word by a function of itself, atomically, and gives the old one.
    pub(super) fn update_word(
        &mut self,
        at: Location,
        next: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let index = self.word_index(at, 1);
        let guess = self.load(at, Type::U32, index);
        // The guess that held is the old value. Unlike the swap's result, it outlasts the
        // iterations of other lanes on every driver.
        let [_, old] = self.retry([guess; 2], |memory, [guess, _]| {
            let new = next(memory.b, guess);
            let old = memory.native(at, Action::CompareSwap, Type::U32, index, [guess, new]);
            ([old, guess], memory.b.ieq(old, guess))
        });
        old
    }

    /// Repeats an attempt until it says that it has succeeded.
    fn retry<const N: usize>(
        &mut self,
        initial: [Value; N],
        attempt: impl FnOnce(&mut Memory<'_>, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let Self { b, program, storage, recent } = self;
        b.repeat(initial, |b, state| {
            let (state, mut is_done) = attempt(&mut Memory { b, program, storage, recent }, state);
            if program.stage == Stage::Fragment {
                // A helper's atomics do nothing, so it would never succeed.
                let is_helper = b.push(Inst::new(Op::IsHelper, Type::Bool, []));
                is_done = b.or(is_done, is_helper);
            }
            (state, is_done)
        })
    }

    fn update_wide(&mut self, at: Location, action: Action, data: Words) -> [Value; 2] {
        let features = &self.storage.features;
        let has_atomics = features.int64 && features.int64_atomics;
        if !(self.has_typed_views(at) && self.program.prefer(has_atomics, Feature::Int64Atomics)) {
            return self.update_locked(at, action, data);
        }
        let index = self.element_index(at, 8);
        let operand = self.b.pack64(Type::U64, [data[0], data[1]]);
        let replacement = data[2].present().map(|low| self.b.pack64(Type::U64, [low, data[3]]));
        let old =
            self.native(at, action, Type::U64, index, [operand, replacement.unwrap_or_default()]);
        self.b.unpack64(old)
    }

    /// The winner works and unlocks inside the loop, in the iteration in which it won, and every
    /// lane runs the unlocking. So no lane waits for one that its own subgroup holds back.
    ///
    /// The steps are atomics, each of which needs the result of the one before. Fences would order
    /// them too, but some drivers take a fence for a barrier, which diverged lanes must not meet.
    fn update_locked(&mut self, at: Location, action: Action, data: Words) -> [Value; 2] {
        let lock = match self.program[at.buffer].space {
            Space::Shared => declare_buffer(self.program, Space::Shared, Source::Lock, 4),
            _ => declare_buffer(self.program, Space::Storage, Source::Lock, 0),
        };
        let lock = Location::new(lock, Offset::ZERO);
        let apply = |memory: &mut Memory<'_>, at, action, index, operand| {
            memory.native(at, action, Type::U32, index, [operand, Value::NONE])
        };
        let held = self.b.constant(1);
        let low_index = self.word_index(at, 2);
        let indices = [low_index, self.next_index(at, low_index)];
        self.retry([Builder::ZERO; 2], |memory, _| {
            let was_held = apply(memory, lock, Action::Or, Builder::ZERO, held);
            let has_won = memory.b.ieq(was_held, Builder::ZERO);
            let [low, high, receipt, _] = memory.or_zeros(has_won, |memory| {
                let old = indices.map(|index| apply(memory, at, Action::Or, index, Builder::ZERO));
                let new = next_wide(memory.b, action, old, data);
                let [first, second] = [0, 1]
                    .map(|word| apply(memory, at, Action::Exchange, indices[word], new[word]));
                [old[0], old[1], memory.b.bit_or(first, second), Value::NONE]
            });
            // The receipt only reaches bits of the lock that are never set.
            let receipt = memory.b.shl_imm(receipt, 1);
            let kept = memory.b.bit_or(receipt, was_held);
            apply(memory, lock, Action::And, Builder::ZERO, kept);
            ([low, high], has_won)
        })
    }

    /// The index operand of the high word of a pair.
    fn next_index(&mut self, at: Location, low_index: Value) -> Value {
        let step = match at.high {
            Value::NONE => self.b.constant(1),
            _ => self.b.constant_of(Type::U64, 4),
        };
        self.b.iadd(low_index, step)
    }
}
