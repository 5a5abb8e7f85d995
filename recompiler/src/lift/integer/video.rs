//! Video instructions: exact arithmetic on bytes, halves or words, then a clamp and a merge.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{
    IntegerComparison, IntegerType, Part, Register, Source, VideoMerge, VideoShift, op,
};

use super::exact::Exact;
use crate::lift::Lifter;

/// What happens to the exact result.
#[derive(Clone, Copy)]
struct Output {
    dest: Register,
    c: Register,
    signed: bool,
    saturate: bool,
    merge: VideoMerge,
    set_cc: bool,
}

/// The two operands of any video instruction.
macro_rules! operands {
    ($lifter:ident, $op:ident) => {
        (
            $lifter.video_operand(Source::Register($op.a), $op.type_a, $op.select_a),
            $lifter.video_operand($op.b, $op.type_b, $op.select_b),
        )
    };
}

/// The output of an instruction that has all of its fields.
macro_rules! output {
    ($op:ident) => {
        Output {
            dest: $op.dest,
            c: $op.c,
            signed: $op.signed_dest,
            saturate: $op.saturate,
            merge: $op.merge,
            set_cc: $op.set_cc,
        }
    };
}

impl Lifter<'_> {
    fn video_operand(&mut self, source: Source, ty: IntegerType, part: Part) -> Exact {
        let word = self.integer_part(source, ty, part);
        Exact::extend(self.b, word, ty.is_signed())
    }

    fn set_video_result(&mut self, result: Exact, output: Output) {
        let c = Exact::extend(self.b, self.register(output.c), output.signed);
        let (offset, bits) = match output.merge {
            VideoMerge::HighHalf => (16, 16),
            VideoMerge::LowHalf => (0, 16),
            VideoMerge::Byte0 => (0, 8),
            VideoMerge::Byte2 => (16, 8),
            _ => (0, 32),
        };
        let result =
            if output.saturate { result.saturate(self.b, bits, output.signed) } else { result };
        let word = match output.merge {
            VideoMerge::Pass => result.low(),
            VideoMerge::Accumulate => self.b.iadd(result.low(), c.low()),
            VideoMerge::Min | VideoMerge::Max => {
                // The second operation sees only the low word of the first.
                let first = Exact::extend(self.b, result.low(), output.signed);
                first.extreme(self.b, c, output.merge == VideoMerge::Max).low()
            }
            _ => {
                let [offset, bits] = [offset, bits].map(|number| self.b.constant(number));
                self.b.insert_field(c.low(), result.low(), offset, bits)
            }
        };
        self.set_integer(output.dest, word, output.set_cc);
    }

    fn signed_sum(&mut self, terms: [(Exact, bool); 2], plus_one: bool) -> Exact {
        let start = Exact::constant(self.b, plus_one.into());
        terms.into_iter().fold(start, |sum, (term, negate)| {
            if negate { sum.subtract(self.b, term) } else { sum.add(self.b, term) }
        })
    }

    pub(in crate::lift) fn vadd(&mut self, op: op::Vadd) {
        let (a, b) = operands!(self, op);
        let sum = self.signed_sum([(a, op.negate_a), (b, op.negate_b)], op.plus_one);
        self.set_video_result(sum, output!(op));
    }

    pub(in crate::lift) fn vabsdiff(&mut self, op: op::Vabsdiff) {
        let (a, b) = operands!(self, op);
        let distance = a.distance(self.b, b);
        self.set_video_result(distance, output!(op));
    }

    pub(in crate::lift) fn vmnmx(&mut self, op: op::Vmnmx) {
        let (a, b) = operands!(self, op);
        let extreme = a.extreme(self.b, b, op.maximum);
        self.set_video_result(extreme, output!(op));
    }

    pub(in crate::lift) fn vmad(&mut self, op: op::Vmad) {
        let (a, b) = operands!(self, op);
        let signed = op.type_a.is_signed() || op.type_b.is_signed() || op.negate_a || op.negate_c;
        let (product, c) =
            (a.multiply(self.b, b), Exact::extend(self.b, self.register(op.c), signed));
        let shift = match op.shift {
            VideoShift::None => 0,
            VideoShift::Right7 => 7,
            VideoShift::Right15 => 15,
        };
        let result = self
            .signed_sum([(product, op.negate_a), (c, op.negate_c)], op.plus_one)
            .shift_right(self.b, shift);
        let op::Vmad { dest, c, saturate, set_cc, .. } = op;
        self.set_video_result(
            result,
            Output { dest, c, signed, saturate, merge: VideoMerge::Pass, set_cc },
        );
    }

    /// A shift count, as the part below 32 and whether it is a whole word.
    fn video_shift(&mut self, count: Exact, wrap: bool) -> (Value, Value) {
        let is_partial = if wrap { Builder::TRUE } else { self.b.ult_imm(count.low(), 32) };
        (self.b.bit_and_imm(count.low(), 31), self.b.not(is_partial))
    }

    pub(in crate::lift) fn vshl(&mut self, op: op::Vshl) {
        let (a, count) = operands!(self, op);
        let ((count, is_whole), one) = (self.video_shift(count, op.wrap), self.b.constant(1));
        let factor = Exact([self.b.shl(one, count), Builder::ZERO, Builder::ZERO]);
        let partly = a.multiply(self.b, factor);
        let shifted =
            Exact::select(self.b, is_whole, Exact([Builder::ZERO, a.0[0], a.0[1]]), partly);
        self.set_video_result(shifted, output!(op));
    }

    pub(in crate::lift) fn vshr(&mut self, op: op::Vshr) {
        let (Exact([word, sign, _]), count) = operands!(self, op);
        let (count, is_whole) = self.video_shift(count, op.wrap);
        let partly =
            if op.type_a.is_signed() { self.b.sshr(word, count) } else { self.b.ushr(word, count) };
        let shifted = Exact([self.b.select(is_whole, sign, partly), sign, sign]);
        self.set_video_result(shifted, output!(op));
    }

    fn compare_exactly(&mut self, comparison: IntegerComparison, a: Exact, b: Exact) -> Value {
        let Exact([low, _, sign]) = a.subtract(self.b, b);
        // The operands have 33 bits, so a difference of 2^32 shows only in the middle word.
        let middle = self.b.bit_xor(a.0[1], b.0[1]);
        let bits = self.b.bit_or(low, middle);
        let differs = self.b.ine(bits, Builder::ZERO);
        let magnitude = self.b.bits_if(differs, 1);
        let order = self.b.bit_or(sign, magnitude);
        self.compare_integers(comparison, true, order, Builder::ZERO)
    }

    pub(in crate::lift) fn vset(&mut self, op: op::Vset) {
        let (a, b) = operands!(self, op);
        let holds = self.compare_exactly(op.comparison, a, b);
        let result = Exact([self.b.bits_if(holds, 1), Builder::ZERO, Builder::ZERO]);
        let op::Vset { dest, c, merge, set_cc, .. } = op;
        self.set_video_result(
            result,
            Output { dest, c, signed: op.type_a.is_signed(), saturate: false, merge, set_cc },
        );
    }

    pub(in crate::lift) fn vsetp(&mut self, op: op::Vsetp) {
        let (a, b) = operands!(self, op);
        let holds = self.compare_exactly(op.comparison, a, b);
        self.set_test_predicates(
            [op.dest_predicate, op.dest_predicate2],
            holds,
            (op.combine, op.predicate),
        );
    }

    pub(in crate::lift) fn vabsdiff4(&mut self, op: op::Vabsdiff4) {
        let (second, select_b) = match op.b {
            Source::Immediate(byte) => (self.b.constant((byte & 0xff) * 0x0101_0101), 0x7654),
            source => (self.source(source), op.select_b.selector()),
        };
        let words = [self.register(op.a), second];
        let mut result = self.register(op.c);
        for lane in (0..4).filter(|lane| op.mask >> lane & 1 == 1) {
            let [a, b] = [(op.select_a.selector(), op.signed_a), (select_b, op.signed_b)].map(
                |(selector, signed)| {
                    let byte = u32::from(selector >> (4 * lane) & 7);
                    self.b.field(words[byte as usize / 4], 8 * (byte % 4), 8, signed)
                },
            );
            let difference = self.b.isub(a, b);
            let mut distance = self.b.sabs(difference);
            if op.saturate {
                distance = self.b.umin_imm(distance, if op.signed_dest { 0x7f } else { 0xff });
            }
            let [offset, bits] = [8 * lane, 8].map(|number| self.b.constant(number));
            result = if op.accumulate {
                self.b.iadd(result, distance)
            } else {
                self.b.insert_field(result, distance, offset, bits)
            };
        }
        self.set_integer(op.dest, result, op.set_cc);
    }
}
