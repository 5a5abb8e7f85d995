//! Bit fields, bit counts and byte permutations.

use heaviside_ir::{Builder, Inst, Op, Type, Value};
use heaviside_isa::{PermuteMode, op};

use crate::lift::Lifter;

impl Lifter<'_> {
    pub(in crate::lift) fn bfe(&mut self, op: op::Bfe) {
        let (mut word, control) = (self.register(op.a), self.source(op.b));
        if op.reverse {
            word = self.b.bit_reverse(word);
        }
        // A signed field past the end is the sign bit.
        let (offset, count) = self.clipped_field(control, if op.signed { 31 } else { 32 });
        let field = match (self.b.as_constant(offset), self.b.as_constant(count)) {
            (_, Some(0)) => Builder::ZERO,
            (Some(offset), Some(count)) => self.b.field(word, offset, count, op.signed),
            _ => self.b.pure(Inst::new(
                if op.signed { Op::SField } else { Op::UField },
                Type::U32,
                [word, offset, count],
            )),
        };
        self.set_integer(op.dest, field, op.set_cc);
    }

    pub(in crate::lift) fn bfi(&mut self, op: op::Bfi) {
        let (control, base) = (self.source(op.b), self.source(op.c));
        let (offset, count) = self.clipped_field(control, 32);
        let result = self.b.insert_field(base, self.register(op.a), offset, count);
        self.set_integer(op.dest, result, op.set_cc);
    }

    /// The offset and the count that a control word's bytes give, kept within the word.
    fn clipped_field(&mut self, control: Value, last_offset: u32) -> (Value, Value) {
        let [offset, count] = [0, 8].map(|byte| self.b.field(control, byte, 8, false));
        let (offset, width) = (self.b.umin_imm(offset, last_offset), self.b.constant(32));
        let room = self.b.isub(width, offset);
        (offset, self.b.umin(count, room))
    }

    pub(in crate::lift) fn flo(&mut self, op: op::Flo) {
        let word = self.source(op.a);
        let word = self.complement_if(word, op.invert_a);
        let reversed = self
            .b
            .as_binary(word, Op::BitReverse)
            .filter(|_| op.from_top && !op.signed && self.b.optimizes());
        let result = if let Some((word, _)) = reversed {
            self.b.lowest_bit(word)
        } else {
            let position =
                if op.signed { self.b.shighest_bit(word) } else { self.b.uhighest_bit(word) };
            let is_kept =
                if op.from_top { self.b.ieq(position, Builder::ONES) } else { Builder::TRUE };
            let from_top = self.b.bit_xor_imm(position, 31);
            self.b.select(is_kept, position, from_top)
        };
        self.set_integer(op.dest, result, op.set_cc);
    }

    pub(in crate::lift) fn popc(&mut self, op: op::Popc) {
        let word = self.source(op.a);
        let word = self.complement_if(word, op.invert_a);
        let count = self.b.bit_count(word);
        self.set_register(op.dest, count);
    }

    pub(in crate::lift) fn prmt(&mut self, op: op::Prmt) {
        let (words, control) = ([self.register(op.a), self.source(op.c)], self.source(op.b));
        let result = match (selectors(op.mode), self.b.as_constant(control)) {
            (None, _) => self.permute_bytes(words, control),
            (Some(selectors), Some(control)) => {
                self.permute_fixed_bytes(words, selectors[control as usize % 4])
            }
            (Some(selectors), None) => {
                let [first, second, third, fourth] =
                    selectors.map(|selector| self.permute_fixed_bytes(words, selector));
                let (is_odd, is_upper) = (self.b.has_bits(control, 1), self.b.has_bits(control, 2));
                let (lower, upper) =
                    (self.b.select(is_odd, second, first), self.b.select(is_odd, fourth, third));
                self.b.select(is_upper, upper, lower)
            }
        };
        self.set_register(op.dest, result);
    }

    /// Each nibble of the selector picks one of the eight bytes, or with its top bit that byte's sign.
    fn permute_bytes(&mut self, words: [Value; 2], selector: Value) -> Value {
        if let Some(selector) = self.b.as_constant(selector) {
            return self.permute_fixed_bytes(words, selector);
        }
        (0..4).fold(Builder::ZERO, |result, byte| {
            let [is_upper, is_sign] =
                [4, 8].map(|bit| self.b.has_bits(selector, bit << (4 * byte)));
            let (word, index) = (
                self.b.select(is_upper, words[1], words[0]),
                self.b.field(selector, 4 * byte, 2, false),
            );
            let (offset, width) = (self.b.shl_imm(index, 3), self.b.constant(8));
            let picked = self.b.pure(Inst::new(Op::SField, Type::U32, [word, offset, width]));
            let sign = self.b.sshr_imm(picked, 7);
            let picked = self.b.select(is_sign, sign, picked);
            // NVIDIA's compilers can get a chain of four inserted bytes wrong.
            let picked = self.b.bit_and_imm(picked, 0xff);
            let placed = self.b.shl_imm(picked, 8 * byte);
            self.b.bit_or(result, placed)
        })
    }

    /// Moves each run of neighbouring bytes as one field.
    fn permute_fixed_bytes(&mut self, words: [Value; 2], selector: u32) -> Value {
        let picks = [0, 1, 2, 3].map(|byte| selector >> (4 * byte) & 15);
        let (mut result, mut place) = (Builder::ZERO, 0);
        for run in picks.chunk_by(|&a, &b| if a < 8 { b == a + 1 && b % 4 != 0 } else { b == a }) {
            let (word, offset, width) =
                (words[run[0] as usize / 4 % 2], 8 * (run[0] % 4), 8 * run.len() as u32);
            let bits = if run[0] < 8 {
                self.b.ushr_imm(word, offset)
            } else {
                self.b.field(word, offset + 7, 1, true)
            };
            let [offset, count] = [place, width].map(|bits| self.b.constant(bits));
            result =
                if place == 0 { bits } else { self.b.insert_field(result, bits, offset, count) };
            place += width;
        }
        result
    }
}

/// The selectors that a mode has for each value of its control's low two bits.
fn selectors(mode: PermuteMode) -> Option<[u32; 4]> {
    Some(match mode {
        PermuteMode::Index => return None,
        PermuteMode::Forward4 => [0x3210, 0x4321, 0x5432, 0x6543],
        PermuteMode::Backward4 => [0x5670, 0x6701, 0x7012, 0x0123],
        PermuteMode::Replicate8 => [0x0000, 0x1111, 0x2222, 0x3333],
        PermuteMode::EdgeClampLeft => [0x3210, 0x3211, 0x3222, 0x3333],
        PermuteMode::EdgeClampRight => [0x0000, 0x1110, 0x2210, 0x3210],
        PermuteMode::Replicate16 => [0x1010, 0x3232, 0x1010, 0x3232],
    })
}
