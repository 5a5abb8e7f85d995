//! Multiplications, and the recovery of whole ones from `XMAD`'s 16-bit steps.

use heaviside_ir::{Builder, Inst, Op, Type, Value};
use heaviside_isa::{DotProduct, Extract, XmadMode, op};

use super::add::Sum;
use crate::lift::Lifter;

/// An `XMAD` that may be a step of a 32-bit multiplication.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    result: Value,
    a: Value,
    b: Value,
    /// For `a.low * b.low + addend`. It is absent for the cross term, `a.low * b.high` merged with `b.low`.
    addend: Value,
}

/// The latest steps of the current block. Compilers keep the steps of one product close together.
#[derive(Debug, Default)]
pub(in crate::lift) struct PartialProducts {
    steps: [Step; 16],
    count: usize,
}

impl PartialProducts {
    pub(in crate::lift) fn clear(&mut self) {
        self.count = 0;
    }

    fn push(&mut self, step: Step) {
        self.steps[self.count % self.steps.len()] = step;
        self.count += 1;
    }

    fn find(&self, result: Value, accepts: impl Fn(&Step) -> bool) -> Option<Step> {
        let steps = (self.count.saturating_sub(self.steps.len())..self.count)
            .rev()
            .map(|at| self.steps[at % self.steps.len()]);
        steps.into_iter().find(|step| step.result == result && accepts(step))
    }

    /// The addend of `value`, if it is the product of the low halves of these two plus one.
    fn addend_of(&self, value: Value, a: Value, b: Value) -> Option<Value> {
        let is_low_product = |step: &Step| {
            step.addend != Value::NONE && [(a, b), (b, a)].contains(&(step.a, step.b))
        };
        self.find(value, is_low_product).map(|step| step.addend)
    }
}

impl Lifter<'_> {
    pub(in crate::lift) fn imul(&mut self, op: op::Imul) {
        let (a, b) = (self.register(op.a), self.source(op.b));
        let product = if op.high {
            self.high_product((a, op.signed_a), (b, op.signed_b))
        } else {
            self.b.imul(a, b)
        };
        self.set_integer(op.dest, product, op.set_cc);
    }

    pub(in crate::lift) fn imad(&mut self, op: op::Imad) {
        let op::Imad { plus_one, extended, saturate, set_cc, .. } = op;
        let (a, b, c) = (self.register(op.a), self.source(op.b), self.source(op.c));
        let mut product = (self.b.imul(a, b), op.negate_a);
        if op.high {
            let low = product.0;
            product.0 = self.high_product((a, op.signed_a), (b, op.signed_b));
            if op.negate_a && !extended {
                // Negating all 64 bits borrows from the high word unless the low one is zero.
                let borrows = self.b.ine(low, Builder::ZERO);
                let borrow = self.b.bits_if(borrows, 1);
                product.0 = self.b.iadd(product.0, borrow);
            }
        }
        let sum = self.add(product, (c, op.negate_c), Sum { plus_one, extended, saturate, set_cc });
        self.set_register(op.dest, sum);
    }

    /// The high word of a product whose factors are each signed or not.
    fn high_product(&mut self, a: (Value, bool), b: (Value, bool)) -> Value {
        match (a, b) {
            ((a, false), (b, false)) => self.b.umul_high(a, b),
            ((a, true), (b, true)) => self.b.smul_high(a, b),
            ((signed, true), (unsigned, false)) | ((unsigned, false), (signed, true)) => {
                let (high, sign) =
                    (self.b.umul_high(signed, unsigned), self.b.sshr_imm(signed, 31));
                let excess = self.b.bit_and(sign, unsigned);
                self.b.isub(high, excess)
            }
        }
    }

    pub(in crate::lift) fn imadsp(&mut self, op: op::Imadsp) {
        let words = [
            (self.register(op.a), op.type_a),
            (self.source(op.b), op.type_b),
            (self.source(op.c), op.type_c),
        ];
        let [a, b, c] = words.map(|(word, part)| {
            let (offset, count, signed) = match part {
                Extract::U32 | Extract::S32 => (0, 32, false),
                Extract::U24 | Extract::S24 => (0, 24, part == Extract::S24),
                Extract::U16Low | Extract::S16Low => (0, 16, part == Extract::S16Low),
                Extract::U16High | Extract::S16High => (16, 16, part == Extract::S16High),
            };
            self.b.field(word, offset, count, signed)
        });
        let product = self.b.imul(a, b);
        let sum =
            self.add((product, false), (c, false), Sum { set_cc: op.set_cc, ..Sum::default() });
        self.set_register(op.dest, sum);
    }

    pub(in crate::lift) fn idp(&mut self, op: op::Idp) {
        let (a, b, mut sum) = (self.register(op.a), self.source(op.b), self.register(op.c));
        let (width, first_byte) = match op.mode {
            DotProduct::Bytes => (8, 0),
            DotProduct::LowPair => (16, 0),
            DotProduct::HighPair => (16, 2),
        };
        for term in 0..32 / width {
            let a = self.b.field(a, term * width, width, op.signed_a);
            let b = self.b.field(b, 8 * (first_byte + term), 8, op.signed_b);
            let product = self.b.imul(a, b);
            sum = self.b.iadd(sum, product);
        }
        self.set_register(op.dest, sum);
    }

    pub(in crate::lift) fn xmad(&mut self, op: op::Xmad) {
        let (a, b, c) = (self.register(op.a), self.source(op.b), self.source(op.c));
        let is_plain =
            self.b.optimizes() && !(op.signed_a || op.signed_b || op.extended || op.set_cc);
        if is_plain && let Some([a, b, addend]) = self.whole_product(op, [a, b, c]) {
            let product = self.b.imul(a, b);
            let sum = self.b.iadd(product, addend);
            return self.set_register(op.dest, sum);
        }
        let is_step = is_plain && !op.high_a && !op.shift_product && op.mode == XmadMode::Whole;
        let result = match (op.high_b, op.merge_b) {
            (false, false) if is_step => self.step(a, b, c),
            (true, true) if is_step && c == Builder::ZERO => self.step(a, b, Value::NONE),
            _ => self.half_product(op, [a, b, c]),
        };
        self.set_register(op.dest, result);
    }

    /// Lifts a likely step. Most end up dead, so they skip the builder's simplifications.
    fn step(&mut self, a: Value, b: Value, addend: Value) -> Value {
        let half_a = self.unsimplified(Op::BitAnd, a, 0xffff);
        let half_b = match addend {
            Value::NONE => self.unsimplified(Op::UShr, b, 16),
            _ => self.unsimplified(Op::BitAnd, b, 0xffff),
        };
        let product = match (self.b.as_constant(half_a), self.b.as_constant(half_b)) {
            (Some(factor), _) => self.unsimplified(Op::IMul, half_b, factor),
            _ => self.b.push(Inst::new(Op::IMul, Type::U32, [half_a, half_b])),
        };
        let result = match addend {
            Value::NONE => {
                let width = self.b.constant(16);
                self.b.insert_field(product, b, width, width)
            }
            Builder::ZERO => product,
            _ if self.b.as_constant(product).is_some() => self.b.iadd(addend, product),
            _ => self.b.push(Inst::new(Op::IAdd, Type::U32, [product, addend])),
        };
        self.partial_products.push(Step { result, a, b, addend });
        result
    }

    /// An operation on a word and a constant, which is folded if it can be, and otherwise added as it is.
    #[inline]
    fn unsimplified(&mut self, op: Op, word: Value, bits: u32) -> Value {
        if let Some(folded) =
            self.b.as_constant(word).and_then(|first| op.evaluate([first, bits, 0]))
        {
            return self.b.constant(folded);
        }
        let constant = self.b.constant(bits);
        self.b.push(Inst::new(op, Type::U32, [word, constant]))
    }

    /// The factors and the addend of the multiplication that this instruction completes, if it does.
    fn whole_product(&mut self, op: op::Xmad, [a, b, c]: [Value; 3]) -> Option<[Value; 3]> {
        if !op.shift_product || op.merge_b {
            return None;
        }
        match (op.mode, op.high_a, op.high_b) {
            (XmadMode::ShiftedB, true, true) => {
                let cross = self
                    .partial_products
                    .find(b, |step| step.addend == Value::NONE && step.a == a)?;
                Some([a, cross.b, self.partial_products.addend_of(c, a, cross.b)?])
            }
            (XmadMode::Whole, true, false) | (XmadMode::Whole, false, true) => {
                let addend = self.partial_products.addend_of(c, a, b)?;
                let (whole, half) = if op.high_a { (a, b) } else { (b, a) };
                Some([whole, self.b.bit_and_imm(half, 0xffff), addend])
            }
            _ => None,
        }
    }

    fn half_product(&mut self, op: op::Xmad, [a, b, c]: [Value; 3]) -> Value {
        let half_a = self.b.field(a, 16 * u32::from(op.high_a), 16, op.signed_a);
        let half_b = self.b.field(b, 16 * u32::from(op.high_b), 16, op.signed_b);
        let mut product = self.b.imul(half_a, half_b);
        if op.shift_product {
            product = self.b.shl_imm(product, 16);
        }
        let addend = match op.mode {
            XmadMode::Whole => c,
            XmadMode::LowHalf => self.b.bit_and_imm(c, 0xffff),
            XmadMode::HighHalf => self.b.ushr_imm(c, 16),
            XmadMode::ShiftedB => {
                let shifted = self.b.shl_imm(b, 16);
                self.b.iadd(c, shifted)
            }
            // One borrow for each cross product that is negative.
            XmadMode::SignFixup => {
                [(half_a, b), (half_b, a)].into_iter().fold(c, |addend, (half, other)| {
                    let (is_negative, has_low_half) =
                        (self.b.slt(half, Builder::ZERO), self.b.has_bits(other, 0xffff));
                    let borrows = self.b.and(is_negative, has_low_half);
                    let borrow = self.b.bits_if(borrows, 1 << 16);
                    self.b.isub(addend, borrow)
                })
            }
        };
        let sum = self.add(
            (product, false),
            (addend, false),
            Sum { extended: op.extended, set_cc: op.set_cc, ..Sum::default() },
        );
        if !op.merge_b {
            return sum;
        }
        let half = self.b.constant(16);
        self.b.insert_field(sum, b, half, half)
    }
}
