//! `LDC`: constant buffer loads with a run-time offset, and perhaps a run-time bank.

use heaviside_ir::{BufferId, Builder, ConstantAddress, Op, Type, Value};
use heaviside_isa::ConstantAddressing;
use heaviside_isa::op::Ldc;

use crate::lift::Lifter;
use crate::memory::{BANK_BYTES, BANKS, Offset, Words, bank, first_words, narrow_part};

/// The bytes of the four-word rows of which every host can make a uniform buffer.
const ROW_BYTES: u32 = 16;
/// The banks that `LDC.ISL` reaches.
const LIMITED_BANKS: u8 = 14;

/// A bank: a number of them past the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Bank {
    first: u8,
    distance: Value,
    /// It reads zeros from this one on.
    end: u8,
}

/// A row of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Row {
    bank: Bank,
    start: Offset,
}

impl Lifter<'_> {
    pub(in crate::lift) fn ldc(&mut self, op: Ldc) {
        let (bytes, index) = (u32::from(op.size.bytes()), self.register(op.index));
        let (bank, offset) = self.constant_place(op, index);
        let mut words = match (bank.distance, offset.as_constant()) {
            (Builder::ZERO, Some(offset)) if bank.first < bank.end => {
                self.fixed_words(bank.first, offset, bytes)
            }
            _ => self.indexed_words(bank, offset, bytes.max(4)),
        };
        if bytes < 4 {
            words[0] = narrow_part(self.b, words[0], offset, bytes, op.size.is_signed());
        } else if bank.distance == Builder::ZERO && offset.as_constant().is_none() {
            self.note_indexed_words(&words[..bytes as usize / 4], bank.first, offset);
        }
        self.last_constant_load = (words[0], index);
        self.set_registers(op.dest, &words[..op.size.registers().into()]);
    }

    fn constant_place(&mut self, op: Ldc, index: Value) -> (Bank, Offset) {
        let displacement = if op.index.is_zero() { op.offset & 0xffff } else { op.offset };
        let (distance, base, displacement) = match op.mode {
            ConstantAddressing::Offset => (Builder::ZERO, index, displacement),
            ConstantAddressing::Linear => {
                let sum = self.b.iadd_imm(index, displacement as u32);
                (self.b.ushr_imm(sum, 16), self.b.bit_and_imm(sum, 0xffff), 0)
            }
            ConstantAddressing::Segmented | ConstantAddressing::SegmentedLimited => {
                let [low, high] = self.halves_of_index(index);
                (high, low, displacement)
            }
        };
        let end = match op.mode {
            ConstantAddressing::Offset => u8::MAX,
            ConstantAddressing::SegmentedLimited => LIMITED_BANKS,
            _ => BANKS,
        };
        let bank = match self.b.as_constant(distance) {
            Some(known) => Bank {
                first: op.bank + known.min(BANKS.into()) as u8,
                distance: Builder::ZERO,
                end,
            },
            None => Bank { first: op.bank, distance, end },
        };
        (bank, Offset::new(self.b, base, displacement))
    }

    /// The halves of an index, from before they were joined where that shows the offset's alignment.
    fn halves_of_index(&mut self, index: Value) -> [Value; 2] {
        let inst = self.b.inst(index);
        if inst.op == Op::InsertField
            && let [low, high, offset, count] = *self.b.function().list(&inst)
            && [offset, count].map(|value| self.b.as_constant(value)) == [Some(16); 2]
        {
            return [low, high].map(|half| self.b.bit_and_imm(half, 0xffff));
        }
        [self.b.bit_and_imm(index, 0xffff), self.b.ushr_imm(index, 16)]
    }

    fn fixed_words(&mut self, bank: u8, offset: u32, bytes: u32) -> Words {
        let first = u16::try_from(offset & bytes.wrapping_neg()).ok();
        first_words(bytes.div_ceil(4) as usize, |word| match first {
            Some(first) => {
                self.constant_word(ConstantAddress { bank, offset: first + 4 * word as u16 })
            }
            None => Builder::ZERO,
        })
    }

    fn indexed_words(&mut self, bank: Bank, offset: Offset, bytes: u32) -> Words {
        let count = bytes as usize / 4;
        if let Some(row) = self.aligned_row(bank, offset) {
            let first = (offset.displacement as u32 & (ROW_BYTES - bytes)) as usize / 4;
            first_words(count, |word| self.b.extract(row, first + word))
        } else {
            let element = self.element(bank, offset, Type::words(count));
            first_words(count, |word| self.b.extract(element, word))
        }
    }

    /// The row that holds an offset, if the offset's place in it is a constant.
    fn aligned_row(&mut self, bank: Bank, offset: Offset) -> Option<Value> {
        let start = Offset { displacement: offset.displacement & -(ROW_BYTES as i32), ..offset };
        let row = Row { bank, start };
        self.scratch.memory.last_row.get(self.b, row).or_else(|| {
            offset.has_fixed_place_within(self.b, ROW_BYTES).then(|| {
                let words = self.element(bank, start, Type::U32x4);
                self.scratch.memory.last_row.set(self.b, row, words)
            })
        })
    }

    /// An element of a bank, or zeros past its end.
    fn element(&mut self, bank: Bank, offset: Offset, ty: Type) -> Value {
        let index = offset.index(self.b, ty.bytes());
        if bank.distance == Builder::ZERO && bank.first < bank.end {
            let buffer = self.indexed_bank(bank.first);
            bank::guarded(self.b, index, ty, |b, index| bank::element(b, buffer, ty, index))
        } else {
            self.chosen_bank_element(bank, ty, index)
        }
    }

    /// The buffer of a bank, of which an index may now reach any byte.
    fn indexed_bank(&mut self, number: u8) -> BufferId {
        let buffer = self.bank(number);
        self.program[buffer].bytes = BANK_BYTES;
        buffer
    }

    /// Switches over the banks that are bound and in reach. The others read zeros.
    fn chosen_bank_element(&mut self, bank: Bank, ty: Type, index: Value) -> Value {
        let bound = self.guest.bound_banks(self.stage).unwrap_or(u32::MAX);
        let reach = self.b.upper_bound(bank.distance);
        let banks = (bank.first..bank.end)
            .filter(|&number| bound >> number & 1 == 1 && u32::from(number - bank.first) <= reach);
        let mut arms = [Value::NONE; BANKS as usize + 1];
        let mut count = 0;
        for number in banks.clone() {
            arms[count] = self.b.constant((number - bank.first).into());
            count += 1;
        }
        let mut buffers = [BufferId(0); BANKS as usize];
        for (buffer, number) in buffers.iter_mut().zip(banks) {
            *buffer = self.indexed_bank(number);
        }
        bank::guarded(self.b, index, ty, |b, index| {
            let marker = b.begin_switch(bank.distance);
            for (arm, buffer) in arms[..count].iter_mut().zip(buffers) {
                b.begin_case([*arm]);
                *arm = bank::element(b, buffer, ty, index);
            }
            b.begin_case([]);
            arms[count] = bank::zeros(b, ty);
            b.end_switch();
            b.phi(marker, ty, arms[..=count].iter().copied())
        })
    }
}
