//! Expressions. The recursion here is as deep as the plan lets operations nest, and no deeper.

use heaviside_ir::{Inst, Op, Value};

use super::Writer;
use crate::forms::{Form, Kind, Precedence, Syntax};
use crate::literal::is_negative;
use crate::text::Word;
use crate::types::{Scalar, Ty};

/// An operand of a binary operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Value(Value),
    /// The bits of a constant that is subtracted where its negation was added.
    Bits(u32),
}

/// A binary operation as it is best spelled.
#[derive(Clone, Copy)]
pub struct Binary {
    pub left: Value,
    pub operator: &'static Word<4>,
    pub right: Term,
}

impl Writer<'_> {
    /// Writes a value as `ty`, in parentheses if it binds less tightly than `context`.
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value, ty: Ty, context: Precedence) {
        let entry = &self.plan[value];
        match (entry.has_variable(), entry.ty == ty) {
            (true, true) => _ = self.text.word(&entry.name),
            (false, true) => self.operation(value, ty, context),
            (_, false) => self.cast(value, ty, context),
        }
    }

    /// Writes a value where a comma or a bracket delimits it.
    #[inline(never)]
    pub(super) fn argument(&mut self, value: Value, ty: Ty) {
        self.value(value, ty, Precedence::Conditional);
    }

    /// Writes an operand of that kind, where the result's type does not matter.
    #[inline(always)]
    pub(super) fn argument_as(&mut self, value: Value, kind: Kind) {
        let actual = self.plan[value].ty;
        self.argument(value, kind.resolve(actual, actual));
    }

    /// Writes a value as another type than its own. Constants and uniforms can be spelled as either.
    #[inline(never)]
    fn cast(&mut self, value: Value, ty: Ty, context: Precedence) {
        let inst = &self.function[value];
        match inst.op {
            Op::Const | Op::Undef | Op::Nop => self.constant(inst, ty, context),
            Op::Uniform if ty == Ty::FLOAT => self.uniform::<true>(inst),
            _ => self.explicit_cast(value, ty, self.plan[value].has_variable()),
        }
    }

    #[inline(never)]
    fn explicit_cast(&mut self, value: Value, ty: Ty, of_variable: bool) {
        let (entry, inst) = (self.plan[value], &self.function[value]);
        if of_variable {
            self.open_cast(entry.ty, ty);
            self.text.word(&self.plan[value].name);
        } else if inst.op == Op::Vector {
            return self.vector(inst, ty);
        } else {
            self.open_cast(entry.natural, ty);
            self.operation(value, entry.natural, Precedence::Conditional);
        }
        self.text.byte(b')');
    }

    pub(super) fn open_cast(&mut self, from: Ty, to: Ty) {
        match (from.scalar(), to.scalar()) {
            (Scalar::Float, Scalar::Uint) => self.text.push("floatBitsToUint("),
            (Scalar::Float, Scalar::Int) => self.text.push("floatBitsToInt("),
            (Scalar::Uint, Scalar::Float) => self.text.push("uintBitsToFloat("),
            (Scalar::Int, Scalar::Float) => self.text.push("intBitsToFloat("),
            _ => self.text.word(to.name()).byte(b'('),
        };
    }

    /// Writes the operation that defines a value, for its variable, which has type `ty`.
    #[inline(always)]
    pub(super) fn definition(&mut self, value: Value, ty: Ty) {
        let natural = self.plan[value].natural;
        if natural == ty || (natural.scalar(), ty.scalar()) == (Scalar::Int, Scalar::Uint) {
            self.operation(value, natural, Precedence::Conditional);
        } else {
            self.explicit_cast(value, ty, false);
        }
    }

    /// The type as which to write a value where GLSL itself converts an `int` to `ty`.
    #[inline]
    pub(super) fn before_conversion(&self, value: Value, ty: Ty) -> Ty {
        let converts = ty.is(Scalar::Uint) && self.plan.sign(value) == Some(true);
        if converts { ty.signed() } else { ty }
    }

    /// Writes ` = ` and the value.
    pub(super) fn assigned(&mut self, value: Value, ty: Ty) {
        self.text.push(" = ");
        self.argument(value, self.before_conversion(value, ty));
    }

    #[inline(always)]
    pub(super) fn enclosed(&mut self, is_enclosed: bool, write: impl FnOnce(&mut Self)) {
        if is_enclosed {
            self.text.byte(b'(');
        }
        write(self);
        if is_enclosed {
            self.text.byte(b')');
        }
    }

    /// Picks the function that writes an operation. Those are kept apart, so this needs no frame.
    #[inline(never)]
    fn operation(&mut self, value: Value, ty: Ty, context: Precedence) {
        let inst = &self.function[value];
        // The commonest rows of the table of forms get code of their own, with no choices left in it.
        macro_rules! choose {
            ($($common:ident)|* => from_table, $($others:tt)*) => {
                match inst.op {
                    $(Op::$common => self.common::<{ Op::$common as usize }>(inst, ty, context),)*
                    $($others)*
                }
            };
        }
        choose! {
            FAdd | FSub | FMul | Fma | FNeg | IAdd | ISub | BitAnd | BitOr | BitXor | Shl | UShr | SShr => from_table,
            Op::Extract => self.extract(inst),
            Op::LoadInput | Op::LoadOutput => self.place(inst),
            Op::Uniform => self.uniform::<false>(inst),
            Op::Load => self.load(inst, ty),
            Op::Select if inst.ty.is_words() => self.mix(inst, ty),
            Op::Not | Op::Xor | Op::FCompare => self.test(value, false, context),
            Op::IEq | Op::INe | Op::ULt | Op::ULe | Op::SLt | Op::SLe => self.test(value, false, context),
            Op::Const | Op::Undef | Op::Nop => self.constant(inst, ty, context),
            op if matches!(Form::of(op).syntax, Syntax::Special) => self.special(inst, ty, context),
            _ => self.uncommon(inst, ty, context),
        }
    }

    #[inline(never)]
    fn common<const OP: usize>(&mut self, inst: &Inst, ty: Ty, context: Precedence) {
        self.by_form(Op::ALL[OP], inst, ty, context);
    }

    #[inline(never)]
    fn uncommon(&mut self, inst: &Inst, ty: Ty, context: Precedence) {
        self.by_form(inst.op, inst, ty, context);
    }

    #[inline(always)]
    fn by_form(&mut self, op: Op, inst: &Inst, ty: Ty, context: Precedence) {
        let Syntax::Infix(operator, precedence) = &Form::of(op).syntax else {
            return self.prefix(op, inst, ty, context);
        };
        let binary = self.binary(op, inst, operator);
        let types = self.operand_types(op, &binary, ty);
        if *precedence < context {
            self.text.byte(b'(');
        }
        self.value(binary.left, types[0], *precedence);
        self.text.word(binary.operator);
        self.term(binary.right, types[1], precedence.tighter());
        if *precedence < context {
            self.text.byte(b')');
        }
    }

    #[inline(never)]
    fn constant(&mut self, inst: &Inst, ty: Ty, context: Precedence) {
        let bits = inst.bits();
        if context == Precedence::Postfix {
            self.tight_literal(bits, ty);
        } else {
            self.literals.write(bits, ty, &mut self.text);
        }
    }

    /// Writes a literal that no operator can split.
    #[cold]
    #[inline(never)]
    fn tight_literal(&mut self, bits: u64, ty: Ty) {
        self.enclosed(is_negative(bits, ty), |writer| _ = writer.text.literal(bits, ty));
    }

    #[inline(never)]
    fn extract(&mut self, inst: &Inst) {
        self.whole_value(inst.operand(0));
        self.text.component_of(inst.component());
    }

    /// Writes a vector as its own type, ready for a swizzle or an index.
    #[inline]
    pub(super) fn whole_value(&mut self, vector: Value) {
        self.value(vector, self.plan[vector].ty, Precedence::Postfix);
    }

    /// Writes an operation that comes before its operands: a sign, a function or a constructor.
    #[inline(always)]
    fn prefix(&mut self, op: Op, inst: &Inst, ty: Ty, context: Precedence) {
        let form = Form::of(op);
        let (inner, parentheses) = match &form.syntax {
            &Syntax::Prefix(operator) if context <= Precedence::Unary => {
                self.text.byte(operator);
                (Precedence::Postfix, 0)
            }
            &Syntax::Prefix(operator) => {
                self.text.bytes(&[b'(', operator]);
                (Precedence::Postfix, 1)
            }
            Syntax::Call(opening, parentheses) => {
                self.text.word(opening);
                (Precedence::Conditional, *parentheses)
            }
            _ => {
                self.text.word(ty.name()).byte(b'(');
                (Precedence::Conditional, 1)
            }
        };
        for position in 0..op.inline_operands().min(3) {
            self.separator(position);
            let (operand, kind) = (inst.operand(position), form.takes[position]);
            let wanted = if form.is_uniform { ty } else { kind.resolve(self.plan[operand].ty, ty) };
            self.value(operand, wanted, inner);
        }
        self.text.prefix(b"))", parentheses.into());
    }

    #[inline(always)]
    pub(super) fn binary(&self, op: Op, inst: &Inst, operator: &'static Word<4>) -> Binary {
        static MINUS: Word<4> = Word::new(b" - ");
        if matches!(op, Op::FAdd | Op::IAdd)
            && let Some((left, right)) = self.as_subtraction(inst, op == Op::FAdd)
        {
            return Binary { left, operator: &MINUS, right };
        }
        Binary { left: inst.operand(0), operator, right: Term::Value(inst.operand(1)) }
    }

    /// The operands of a subtraction that gives the same bits, if an addend is visibly negative.
    #[inline(always)]
    fn as_subtraction(&self, addition: &Inst, is_float: bool) -> Option<(Value, Term)> {
        let (left, right) = (addition.operand(0), addition.operand(1));
        if let Some(word) = self.function.constant(right).filter(|_| addition.ty.is_words()) {
            let (ty, negation) =
                if is_float { (Ty::FLOAT, word ^ 1 << 31) } else { (Ty::INT, word.wrapping_neg()) };
            if is_negative(word.into(), ty) {
                return Some((left, Term::Bits(negation)));
            }
        }
        let negated = |value: Value| {
            let inst = is_float.then(|| &self.function[value])?;
            let is_sign = inst.op == Op::FNeg && !self.plan[value].has_variable();
            is_sign.then(|| Term::Value(inst.operand(0)))
        };
        negated(right).map(|term| (left, term)).or_else(|| negated(left).map(|term| (right, term)))
    }

    /// The types as which to write the operands of a binary operation that gives `ty`. Drivers
    /// differ on whether bitwise operators convert, so only arithmetic relies on it.
    #[inline(always)]
    pub(super) fn operand_types(&self, op: Op, binary: &Binary, ty: Ty) -> [Ty; 2] {
        match binary.right {
            Term::Value(right) if matches!(op, Op::IAdd | Op::ISub | Op::IMul) => {
                let types =
                    [self.before_conversion(binary.left, ty), self.before_conversion(right, ty)];
                if types[0] == ty || types[1] == ty { types } else { [ty; 2] }
            }
            Term::Value(count) if matches!(op, Op::Shl | Op::UShr | Op::SShr) => {
                [ty, Kind::Integer.resolve(self.plan[count].ty, ty)]
            }
            _ => [ty; 2],
        }
    }

    #[inline(always)]
    pub(super) fn term(&mut self, term: Term, ty: Ty, context: Precedence) {
        match term {
            Term::Value(value) => self.value(value, ty, context),
            Term::Bits(bits) => self.literals.write(bits.into(), ty, &mut self.text),
        }
    }
}
