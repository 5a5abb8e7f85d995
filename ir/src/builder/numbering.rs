//! Value numbering.
//!
//! A hash table finds an earlier instruction that is equal to a new one. Word constants first look
//! in a small array, which saves about 4% of a translation.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Builder, Scope};
use crate::{BufferId, Inst, Op, Type, Value};

const CONSTANT_SLOTS: usize = 256;

/// A pure instruction that later ones may reuse while its scope is open.
#[derive(Clone, Copy, Debug)]
struct Numbered {
    value: Value,
    scope: Scope,
}

#[derive(Debug)]
pub(super) struct Numbering {
    table: HashTable<Numbered>,
    /// Word constants with their bits. A free slot holds zero.
    constants: [(u32, Value); CONSTANT_SLOTS],
}

impl Default for Numbering {
    fn default() -> Self {
        Self { table: HashTable::new(), constants: [(0, Builder::ZERO); _] }
    }
}

impl Numbering {
    /// Makes way for another function.
    pub(super) fn clear(&mut self) {
        self.table.clear();
        self.constants.fill((0, Builder::ZERO));
        *self.constant_slot(u32::MAX) = (u32::MAX, Builder::ONES);
    }

    #[inline(always)]
    fn constant_slot(&mut self, bits: u32) -> &mut (u32, Value) {
        &mut self.constants
            [(bits.wrapping_mul(0x9e37_79b1) >> (32 - CONSTANT_SLOTS.ilog2())) as usize]
    }
}

impl Builder {
    /// The value of a pure instruction with inline operands: reused if possible, but not simplified.
    #[inline]
    pub fn number(&mut self, inst: Inst) -> Value {
        self.number_in_table(inst, self.scopes.current())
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
    #[inline]
    pub fn uniform(&mut self, buffer: BufferId, offset: u32) -> Value {
        self.number(
            Inst::new(Op::Uniform, Type::U32, []).with_buffer(buffer).with_immediate(offset),
        )
    }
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
