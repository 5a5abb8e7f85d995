//! Value numbering: a hash table, and two small arrays for what most instructions ask it.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Builder;
use crate::{BufferId, Inst, Op, Type, Value};

const RECENT_CONSTANTS: usize = 128;
/// The buffers, and the words of each, whose [`Op::Uniform`] needs no hashing.
const NEAR: (usize, usize) = (8, 512);

/// A pure instruction that later ones may reuse while its scope is open.
#[derive(Clone, Copy, Debug, Default)]
struct Numbered {
    value: Value,
    scope: u32,
}

#[derive(Debug, Default)]
pub(super) struct Numbering {
    table: HashTable<Numbered>,
    recent: RecentConstants,
    /// The words near the start of the first buffers, which are not in the table.
    near_words: Vec<Numbered>,
    /// The positions in `near_words` that are set.
    near_words_set: Vec<u16>,
}

/// Word constants with their bits, at a place that the bits decide.
#[derive(Debug)]
struct RecentConstants([(u32, Value); RECENT_CONSTANTS]);

impl Default for RecentConstants {
    fn default() -> Self {
        Self([(0, Builder::ZERO); _])
    }
}

impl RecentConstants {
    #[inline(always)]
    fn place(&mut self, bits: u32) -> &mut (u32, Value) {
        &mut self.0[(bits.wrapping_mul(0x9e37_79b1) >> (32 - RECENT_CONSTANTS.ilog2())) as usize]
    }
}

impl Numbering {
    pub(super) fn clear(&mut self) {
        self.table.clear();
        self.recent = RecentConstants::default();
        for position in self.near_words_set.drain(..) {
            self.near_words[usize::from(position)] = Numbered::default();
        }
        self.near_words.resize(NEAR.0 * NEAR.1, Numbered::default());
    }
}

impl Builder {
    /// The value of a pure instruction with inline operands: reused if possible, but not simplified.
    pub fn number(&mut self, inst: Inst) -> Value {
        self.number_in(inst, self.scope)
    }

    /// As [`Builder::number`], for an instruction that belongs to no scope.
    pub(super) fn number_everywhere(&mut self, inst: Inst) -> Value {
        self.number_in(inst, 0)
    }

    #[inline(always)]
    pub(super) fn number_in(&mut self, inst: Inst, scope: u32) -> Value {
        let insts = &mut self.function.insts;
        let fresh = Numbered { value: Value(insts.len() as u32), scope };
        let key = key_of(&inst);
        let is_same = |known: &Numbered| key_of(&insts[known.value.index()]) == key;
        let rehash = |known: &Numbered| hash(key_of(&insts[known.value.index()]));
        match self.numbering.table.entry(hash(key), is_same, rehash) {
            Entry::Occupied(known) if self.open_scopes[known.get().scope as usize] => {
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
        match *self.numbering.recent.place(bits) {
            (known, value) if known == bits => value,
            _ => self.rare_constant(bits),
        }
    }

    fn rare_constant(&mut self, bits: u32) -> Value {
        let value = match bits {
            0 => Self::ZERO,
            u32::MAX => Self::ONES,
            _ => self.number_in(Inst::new(Op::Const, Type::U32, []).with_immediate(bits), 0),
        };
        *self.numbering.recent.place(bits) = (bits, value);
        value
    }

    /// [`Op::Uniform`]: the word at a fixed byte offset, which is a multiple of four.
    #[inline(always)]
    pub fn uniform(&mut self, buffer: BufferId, offset: u32) -> Value {
        let inst = Inst::new(Op::Uniform, Type::U32, []).with_aux(buffer.0).with_immediate(offset);
        let word = offset as usize / 4;
        let position = usize::from(buffer.0) * NEAR.1 + word;
        match self.numbering.near_words.get_mut(position).filter(|_| word < NEAR.1) {
            Some(known) if known.value != Value::NONE && self.open_scopes[known.scope as usize] => {
                known.value
            }
            Some(vacant) => {
                let value = Value(self.function.insts.len() as u32);
                *vacant = Numbered { value, scope: self.scope };
                self.numbering.near_words_set.push(position as u16);
                self.push(inst)
            }
            None => self.number(inst),
        }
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
