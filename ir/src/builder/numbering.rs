//! Value numbering.
//!
//! Most instructions are new, and a hash table is a slow way to learn that. So each instruction has
//! one *slot* in an array, where it is kept if the slot is free; only those that find theirs taken go
//! to the table. A slot is free again when its holder's scope closes. Whatever was turned away
//! meanwhile was made within that scope, so a free slot proves that the instruction is new.
//!
//! Word constants, uniform words and the other instructions each have an array of their own. The first
//! saves about 4% of a translation, and the other two together 3.5%.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Builder, Scope};
use crate::{BufferId, Inst, Op, Type, Value};

const CONSTANT_SLOTS: usize = 256;
/// The buffers, and the words of each, whose [`Op::Uniform`] has a slot to itself.
const NEAR: (usize, usize) = (8, 512);
/// How many neighbouring slots the users of one value are spread over.
const SPREAD: u32 = 16;
const SLOTS_FOR_EACH_VALUE: usize = 4;
const SLOTS_AT_ONCE: usize = 128;

/// A pure instruction that later ones may reuse while its scope is open.
#[derive(Clone, Copy, Debug)]
struct Numbered {
    value: Value,
    scope: Scope,
}

impl Numbered {
    const FREE: Self = Self { value: Value::NONE, scope: Scope::NOWHERE };
}

#[derive(Debug)]
pub(super) struct Numbering {
    table: HashTable<Numbered>,
    /// For each value, slots for the instructions whose latest operand it is.
    users: Vec<Numbered>,
    /// Word constants with their bits. A free slot holds zero.
    constants: [(u32, Value); CONSTANT_SLOTS],
    near_words: Vec<[Numbered; NEAR.1]>,
}

impl Default for Numbering {
    fn default() -> Self {
        Self {
            table: HashTable::new(),
            users: Vec::new(),
            constants: [(0, Builder::ZERO); _],
            near_words: Vec::new(),
        }
    }
}

impl Numbering {
    /// Makes way for another function. The slots that have a scope are free already.
    pub(super) fn clear(&mut self) {
        self.table.clear();
        self.constants.fill((0, Builder::ZERO));
        *self.constant_slot(u32::MAX) = (u32::MAX, Builder::ONES);
    }

    pub(super) fn reserve(&mut self, values: usize) {
        self.users.reserve((SLOTS_FOR_EACH_VALUE * values).saturating_sub(self.users.len()));
    }

    #[inline(always)]
    fn constant_slot(&mut self, bits: u32) -> &mut (u32, Value) {
        &mut self.constants
            [(bits.wrapping_mul(0x9e37_79b1) >> (32 - CONSTANT_SLOTS.ilog2())) as usize]
    }
}

impl Builder {
    /// The value of a pure instruction with inline operands: reused if possible, but not simplified.
    pub fn number(&mut self, inst: Inst) -> Value {
        if inst.op == Op::Uniform {
            return self.uniform(inst.buffer(), inst.uniform_offset());
        }
        self.number_by_operands(inst)
    }

    /// As [`Builder::number`], for an instruction that has no immediate.
    #[inline(always)]
    pub(super) fn number_by_operands(&mut self, inst: Inst) -> Value {
        let [a, b, c] = inst.args;
        debug_assert!(a.max(b).max(c) < self.next_value().0);
        let mix = a ^ b ^ c ^ u32::from(inst.aux) ^ inst.op as u32;
        let slot = SLOTS_FOR_EACH_VALUE * a.max(b).max(c) as usize + (mix % SPREAD) as usize;
        let fresh = Numbered { value: self.next_value(), scope: self.scopes.current() };
        match self.numbering.users.get_mut(slot) {
            Some(holder) if !self.scopes.is_open(holder.scope) => {
                *holder = fresh;
                self.push(inst)
            }
            _ => self.number_beside(inst, slot),
        }
    }

    /// Numbers an instruction whose slot is taken, or not there yet.
    #[inline(never)]
    fn number_beside(&mut self, inst: Inst, slot: usize) -> Value {
        match self.numbering.users.get(slot) {
            Some(holder) if key_of(&self.function[holder.value]) == key_of(&inst) => holder.value,
            Some(_) => self.number_in_table(inst, self.scopes.current()),
            None => {
                self.numbering.users.resize(slot + SLOTS_AT_ONCE, Numbered::FREE);
                self.number(inst)
            }
        }
    }

    /// As [`Builder::number`], for an instruction that belongs to no scope.
    pub(super) fn number_everywhere(&mut self, inst: Inst) -> Value {
        self.number_in_table(inst, self.scopes.outermost())
    }

    #[inline(never)]
    fn number_in_table(&mut self, inst: Inst, scope: Scope) -> Value {
        let insts = &mut self.function.insts;
        let fresh = Numbered { value: Value(insts.len() as u32), scope };
        let key = key_of(&inst);
        let is_same = |known: &Numbered| key_of(&insts[known.value.index()]) == key;
        let rehash = |known: &Numbered| hash(key_of(&insts[known.value.index()]));
        match self.numbering.table.entry(hash(key), is_same, rehash) {
            Entry::Occupied(known) if self.scopes.is_open(known.get().scope) => {
                return known.get().value;
            }
            Entry::Occupied(mut stale) => *stale.get_mut() = fresh,
            Entry::Vacant(vacant) => drop(vacant.insert(fresh)),
        }
        insts.push(inst);
        fresh.value
    }

    /// A word constant.
    #[inline]
    pub fn constant(&mut self, bits: u32) -> Value {
        match *self.numbering.constant_slot(bits) {
            (known, value) if known == bits => value,
            _ => self.rare_constant(bits),
        }
    }

    fn rare_constant(&mut self, bits: u32) -> Value {
        let inst = Inst::constant(Type::U32, bits.into());
        let value = self.next_value();
        match self.numbering.constant_slot(bits) {
            _ if bits == 0 => Self::ZERO,
            slot @ (0, _) => {
                *slot = (bits, value);
                self.push(inst)
            }
            _ => self.number_everywhere(inst),
        }
    }

    /// [`Op::Uniform`]: the word at a fixed byte offset, which is a multiple of four.
    #[inline(always)]
    pub fn uniform(&mut self, buffer: BufferId, offset: u32) -> Value {
        let fresh = Numbered { value: self.next_value(), scope: self.scopes.current() };
        let words = self.numbering.near_words.get_mut(usize::from(buffer.0));
        match words.and_then(|words| words.get_mut(offset as usize / 4)) {
            Some(known) if self.scopes.is_open(known.scope) => known.value,
            Some(free) => {
                *free = fresh;
                self.push(uniform_word(buffer, offset))
            }
            None => self.far_uniform(buffer, offset),
        }
    }

    #[cold]
    fn far_uniform(&mut self, buffer: BufferId, offset: u32) -> Value {
        if self.numbering.near_words.is_empty() {
            self.numbering.near_words.resize(NEAR.0, [Numbered::FREE; _]);
            return self.uniform(buffer, offset);
        }
        self.number_in_table(uniform_word(buffer, offset), self.scopes.current())
    }
}

#[inline(always)]
fn uniform_word(buffer: BufferId, offset: u32) -> Inst {
    Inst::new(Op::Uniform, Type::U32, []).with_buffer(buffer).with_immediate(offset)
}

#[inline]
fn key_of(inst: &Inst) -> [u64; 2] {
    let head = inst.op as u64 | (inst.ty as u64) << 8 | u64::from(inst.aux) << 16;
    [head | u64::from(inst.args[0]) << 32, u64::from(inst.args[1]) | u64::from(inst.args[2]) << 32]
}

/// A folded multiplication, which spreads both halves over the bits that the table looks at.
#[inline]
fn hash([low, high]: [u64; 2]) -> u64 {
    let product =
        u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x1319_8a2e_0370_7344);
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Function;

    /// The model is a list of what was made in each open scope.
    #[test]
    fn an_instruction_is_reused_exactly_when_its_like_is_visible() {
        let (mut builder, mut random) = (Builder::default(), fastrand::Rng::with_seed(1));
        for _ in 0..20 {
            builder.start(true);
            let mut visible = vec![vec![Builder::ZERO, Builder::ONES]];
            for _ in 0..600 {
                match random.u8(..20) {
                    0 => {
                        builder.begin_if(Builder::TRUE);
                        visible.push(Vec::new());
                    }
                    1 if visible.len() > 1 => {
                        builder.end_if();
                        visible.pop();
                    }
                    _ => add_and_check(&mut builder, &mut visible, &mut random),
                }
            }
            (1..visible.len()).for_each(|_| builder.end_if());
            builder.finish(&mut Function::default());
        }
    }

    fn add_and_check(
        builder: &mut Builder,
        visible: &mut [Vec<Value>],
        random: &mut fastrand::Rng,
    ) {
        let values = visible.concat();
        let operands = [(); 2].map(|()| values[random.usize(..values.len().min(12))]);
        let next = builder.next_value();
        let (value, scope) = match random.u8(..4) {
            0 => (builder.constant(random.u32(..400) << 7), 0),
            1 => (
                builder.uniform(BufferId(random.u16(..2)), 4 * random.u32(..24)),
                visible.len() - 1,
            ),
            op => {
                let inst =
                    Inst::new([Op::IAdd, Op::ISub][usize::from(op) - 2], Type::U32, operands);
                let value = builder.number(inst);
                assert_eq!(builder.inst(value), inst);
                (value, visible.len() - 1)
            }
        };
        let like = values.iter().find(|&&known| builder.inst(known) == builder.inst(value));
        assert_eq!(value, like.copied().unwrap_or(next));
        if like.is_none() {
            visible[scope].push(value);
        }
    }
}
