//! Expressions. The recursion here is as deep as the plan lets operations nest, and no deeper.

use heaviside_ir::{BufferId, Inst, Op, Place, Space, Type, Value};

use super::Writer;
use crate::extensions::{Extension, has_khr_subgroups};
use crate::forms::{Form, Kind, Precedence, Syntax};
use crate::literal::is_negative;
use crate::text::Word;
use crate::types::{Scalar, Ty};

/// A binary operation as it is best spelled.
#[derive(Clone, Copy)]
pub struct Binary {
    pub operator: Word<4>,
    pub left: Value,
    pub right: Right,
}

/// The right operand of a [`Binary`].
#[derive(Clone, Copy)]
pub enum Right {
    Value(Value),
    /// The bits of a constant that is subtracted where its negation was added.
    Bits(u64),
}

impl Writer<'_> {
    /// Writes a value as `ty`, in parentheses if it binds less tightly than `context`.
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value, ty: Ty, context: Precedence) {
        let entry = &self.plan[value];
        if entry.has_variable() && entry.ty == ty {
            self.text.word(&self.plan.variable(value).name);
        } else {
            self.compound_value(value, ty, context);
        }
    }

    /// Writes a value where a comma or a bracket delimits it.
    #[inline]
    pub(super) fn argument(&mut self, value: Value, ty: Ty) {
        self.value(value, ty, Precedence::Conditional);
    }

    /// The type as which to write a value where GLSL itself converts an `int` to `ty`.
    #[inline]
    pub(super) fn before_conversion(&self, value: Value, ty: Ty) -> Ty {
        let is_signed =
            ty.scalar == Scalar::Uint && self.plan.sign(self.function, value) == Some(true);
        if is_signed { ty.signed() } else { ty }
    }

    /// Writes ` = ` and the value.
    pub(super) fn assigned(&mut self, value: Value, ty: Ty) {
        self.text.push(" = ");
        self.argument(value, self.before_conversion(value, ty));
    }

    /// The types as which to write the operands of a binary operation that gives `ty`. Drivers
    /// differ on whether bitwise operators convert, so only arithmetic relies on it.
    #[inline(always)]
    pub(super) fn operand_types(&self, op: Op, binary: &Binary, ty: Ty) -> [Ty; 2] {
        match binary.right {
            Right::Value(right) if matches!(op, Op::IAdd | Op::ISub | Op::IMul) => {
                let types = [binary.left, right].map(|value| self.before_conversion(value, ty));
                if types.contains(&ty) { types } else { [ty; 2] }
            }
            Right::Value(count) if matches!(op, Op::Shl | Op::UShr | Op::SShr) => {
                [ty, Kind::Integer.resolve(self.plan[count].ty, ty)]
            }
            _ => [ty; 2],
        }
    }

    /// Writes an operand of that kind, where the result's type does not matter.
    pub(super) fn argument_as(&mut self, value: Value, kind: Kind) {
        let actual = self.plan[value].ty;
        self.argument(value, kind.resolve(actual, actual));
    }

    fn compound_value(&mut self, value: Value, ty: Ty, context: Precedence) {
        let inst = &self.function[value];
        match inst.op {
            Op::Const | Op::Undef | Op::Nop => {
                let bits = constant_bits(inst);
                let is_enclosed = context == Precedence::Postfix && is_negative(bits, ty);
                self.enclosed(is_enclosed, |writer| _ = writer.text.literal(bits, ty));
            }
            Op::Uniform if ty.scalar != Scalar::Int => self.uniform(inst, ty == Ty::FLOAT),
            _ if self.plan[value].has_variable() => {
                self.open_cast(self.plan[value].ty, ty);
                self.text.word(&self.plan.variable(value).name).byte(b')');
            }
            _ => self.definition(value, ty, context),
        }
    }

    /// Writes the operation that defines a value, even if a variable is to hold it.
    #[inline(always)]
    pub(super) fn definition(&mut self, value: Value, ty: Ty, context: Precedence) {
        let inst = &self.function[value];
        let natural = self.plan[value].natural;
        if natural == ty {
            self.operation(value, inst, ty, context);
        } else if inst.op == Op::Vector {
            self.vector(inst, ty);
        } else {
            self.open_cast(natural, ty);
            self.operation(value, inst, natural, Precedence::Conditional);
            self.text.byte(b')');
        }
    }

    pub(super) fn open_cast(&mut self, from: Ty, to: Ty) {
        match (from.scalar, to.scalar) {
            (Scalar::Float, Scalar::Uint) => self.text.push("floatBitsToUint("),
            (Scalar::Float, Scalar::Int) => self.text.push("floatBitsToInt("),
            (Scalar::Uint, Scalar::Float) => self.text.push("uintBitsToFloat("),
            (Scalar::Int, Scalar::Float) => self.text.push("intBitsToFloat("),
            _ => self.text.word(to.name()).byte(b'('),
        };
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

    #[inline(always)]
    fn operand(&mut self, value: Value, kind: Kind, result: Ty, context: Precedence) {
        self.value(value, kind.resolve(self.plan[value].ty, result), context);
    }

    fn operation(&mut self, value: Value, inst: &Inst, ty: Ty, context: Precedence) {
        let form = Form::of(inst.op);
        match &form.syntax {
            &Syntax::Infix(operator, precedence) => {
                let binary = self.binary(inst, ty, operator);
                let types = self.operand_types(inst.op, &binary, ty);
                self.enclosed(precedence < context, |writer| {
                    writer.value(binary.left, types[0], precedence);
                    writer.text.word(&binary.operator);
                    writer.right_operand(binary.right, types[1], precedence.tighter());
                });
            }
            Syntax::Call(opening, parentheses) => {
                self.text.word(opening);
                for (position, &kind) in
                    form.takes.iter().enumerate().take(inst.op.inline_operands())
                {
                    self.separator(position);
                    self.operand(inst.operand(position), kind, ty, Precedence::Conditional);
                }
                self.text.prefix(b"))", usize::from(*parentheses));
            }
            &Syntax::Prefix(operator) => self.enclosed(context > Precedence::Unary, |writer| {
                writer.text.byte(operator);
                writer.operand(inst.operand(0), form.takes[0], ty, Precedence::Postfix);
            }),
            Syntax::Convert => {
                self.text.word(ty.name()).byte(b'(');
                self.argument_as(inst.operand(0), form.takes[0]);
                self.text.byte(b')');
            }
            Syntax::Special => match inst.op {
                Op::LoadInput | Op::LoadOutput => self.place(inst),
                Op::Extract => {
                    let vector = inst.operand(0);
                    self.value(vector, self.plan[vector].ty, Precedence::Postfix);
                    self.text.byte(b'.').component(inst.aux);
                }
                _ => self.special(value, inst, ty, context),
            },
        }
    }

    /// Turns the addition of something negative into a subtraction, which gives the same bits.
    #[inline(always)]
    pub(super) fn binary(&self, inst: &Inst, ty: Ty, operator: Word<4>) -> Binary {
        let (left, right) = (inst.operand(0), inst.operand(1));
        let minus = |left, right| Binary { operator: Word::new(b" - "), left, right };
        if matches!(inst.op, Op::FAdd | Op::IAdd) {
            let negated = |value: Value| {
                let inst = &self.function[value];
                let is_nested = inst.op == Op::FNeg && !self.plan[value].has_variable();
                (is_nested && ty.scalar == Scalar::Float).then(|| Right::Value(inst.operand(0)))
            };
            let addend = &self.function[right];
            if addend.op == Op::Const && ty.is_words() {
                let word = addend.args[0];
                if ty.scalar == Scalar::Float && is_negative(word.into(), Ty::FLOAT) {
                    return minus(left, Right::Bits((word ^ 1 << 31).into()));
                } else if ty.scalar != Scalar::Float && is_negative(word.into(), Ty::INT) {
                    return minus(left, Right::Bits(word.wrapping_neg().into()));
                }
            }
            if let Some(subtrahend) = negated(right) {
                return minus(left, subtrahend);
            } else if let Some(subtrahend) = negated(left) {
                return minus(right, subtrahend);
            }
        }
        Binary { operator, left, right: Right::Value(right) }
    }

    #[inline(always)]
    pub(super) fn right_operand(&mut self, right: Right, ty: Ty, context: Precedence) {
        match right {
            Right::Value(value) => self.value(value, ty, context),
            Right::Bits(bits) => _ = self.text.literal(bits, ty),
        }
    }

    #[inline(never)]
    fn special(&mut self, value: Value, inst: &Inst, ty: Ty, context: Precedence) {
        let first = inst.operand(0);
        match inst.op {
            Op::Parameter => _ = self.text.byte(b'p').decimal(inst.immediate()),
            Op::Uniform => self.uniform(inst, false),
            Op::Load => self.load(inst, ty),
            Op::Vector => self.vector(inst, ty),
            Op::Select => self.enclosed(context > Precedence::Conditional, |writer| {
                writer.select(inst, ty);
            }),
            Op::Saturate => {
                self.text.push("clamp(");
                self.argument(first, ty);
                let is_half = ty.scalar == Scalar::Half;
                self.text.push(if is_half {
                    ", float16_t(0.0), float16_t(1.0))"
                } else {
                    ", 0.0, 1.0)"
                });
            }
            Op::Not | Op::Xor | Op::FCompare => self.test(value, false, context),
            Op::IEq | Op::INe | Op::ULt | Op::ULe | Op::SLt | Op::SLe => {
                self.test(value, false, context)
            }
            Op::ExtractDynamic => {
                self.value(first, self.plan[first].ty, Precedence::Postfix);
                self.index(inst.operand(1), self.plan[first].ty.components.into());
            }
            Op::InsertField => {
                let operands = self.function.list(inst);
                self.call(
                    "bitfieldInsert(",
                    operands.iter().copied().zip([ty, ty, Ty::INT, Ty::INT]),
                );
            }
            Op::Call => {
                self.helper_name(inst.aux.into());
                let types = self.program.helpers[usize::from(inst.aux)].parameters.iter();
                let arguments = self.function.list(inst).iter().copied();
                self.call("(", arguments.zip(types.map(|&ty| Ty::of(ty))));
            }
            Op::Pack64 => {
                let opening = if inst.ty == Type::F64 { "packDouble2x32" } else { "packUint2x32" };
                self.text.push(opening);
                self.call("(uvec2(", [(first, Ty::UINT), (inst.operand(1), Ty::UINT)]);
                self.text.byte(b')');
            }
            Op::Unpack64 => {
                let whole = self.plan[first].ty.unsigned();
                let is_double = whole.scalar == Scalar::Double;
                self.call(
                    if is_double { "unpackDouble2x32(" } else { "unpackUint2x32(" },
                    [(first, whole)],
                );
            }
            Op::UnpackHalf => {
                self.call("unpackFloat16x2(", [(first, Ty::UINT)]);
                self.text.byte(b'.').component(inst.aux);
            }
            Op::BufferWords => self.buffer_length(inst),
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                self.interpolation(inst);
            }
            Op::CompareSwap | Op::Atomic | Op::ImageCompareSwap | Op::ImageAtomic => {
                self.atomic(inst)
            }
            op if op.is_texture_access() => self.texture_access(inst),
            _ => self.lane_operation(inst, ty),
        }
    }

    /// Writes `opening`, the arguments and a closing parenthesis.
    pub(super) fn call(&mut self, opening: &str, arguments: impl IntoIterator<Item = (Value, Ty)>) {
        self.text.push(opening);
        for (position, (value, ty)) in arguments.into_iter().enumerate() {
            self.separator(position);
            self.argument(value, ty);
        }
        self.text.byte(b')');
    }

    fn lane_operation(&mut self, inst: &Inst, ty: Ty) {
        use Extension::*;
        let (extension, opening) = match (inst.op, has_khr_subgroups(self.profile)) {
            (Op::SubgroupBallot, true) => (SubgroupBallot, "subgroupBallot("),
            (Op::SubgroupAll, true) => (SubgroupVote, "subgroupAll("),
            (Op::SubgroupAny, true) => (SubgroupVote, "subgroupAny("),
            (Op::SubgroupAll, false) => (ArbVote, "allInvocationsARB("),
            (Op::SubgroupAny, false) => (ArbVote, "anyInvocationARB("),
            (Op::SubgroupBallot, false) => {
                self.require(Int64);
                self.require(ArbBallot);
                self.call("uvec4(unpackUint2x32(ballotARB(", [(inst.operand(0), Ty::BOOL)]);
                self.text.push("), 0u, 0u)");
                return;
            }
            (Op::SubgroupQuadBroadcast, _) => {
                self.require(SubgroupQuad);
                self.text.push("subgroupQuadBroadcast(");
                self.argument(inst.operand(0), ty);
                self.text.push(", ").decimal(inst.aux).push("u)");
                return;
            }
            (Op::IsHelper, _) => {
                self.require(Demote);
                self.text.push("helperInvocationEXT()");
                return;
            }
            (op, _) => return self.refuse(op.signature().name),
        };
        self.require(extension);
        self.call(opening, [(inst.operand(0), Ty::BOOL)]);
    }

    /// Writes a constructor, or a swizzle if that is enough.
    fn vector(&mut self, inst: &Inst, ty: Ty) {
        let components = self.function.list(inst);
        if self.swizzle_length(components, ty.scalar) == components.len() {
            return self.swizzle(components, ty.scalar);
        }
        self.text.word(ty.name()).byte(b'(');
        let is_splat = components.iter().all(|&component| component == components[0]);
        self.components(if is_splat { &components[..1] } else { components }, ty.scalar);
        self.text.byte(b')');
    }

    /// Writes the arguments of a constructor, with neighbours from one vector as a swizzle.
    pub(super) fn components(&mut self, components: &[Value], scalar: Scalar) {
        let mut position = 0;
        while position < components.len() {
            // A constructor converts between the two kinds of integer.
            let scalar = match self.plan.sign(self.function, components[position]) {
                Some(true) if scalar == Scalar::Uint => Scalar::Int,
                Some(false) if scalar == Scalar::Int => Scalar::Uint,
                _ => scalar,
            };
            let length = self.swizzle_length(&components[position..], scalar).max(1);
            self.separator(position);
            self.swizzle(&components[position..][..length], scalar);
            position += length;
        }
    }

    /// Writes the first component, and the letters of the others after its own.
    fn swizzle(&mut self, components: &[Value], scalar: Scalar) {
        self.argument(components[0], Ty::new(scalar, 1));
        let mut is_in_order = true;
        for (position, &component) in components.iter().enumerate() {
            let Some(lane) = self.lane(component, scalar) else { return };
            is_in_order &=
                usize::from(lane.index) == position && usize::from(lane.of) == components.len();
            if position != 0 {
                self.text.component(lane.index);
            }
        }
        if is_in_order {
            self.text.truncate(self.text.len() - components.len() - 1);
        }
    }

    /// How many of the first components come from one vector.
    fn swizzle_length(&self, components: &[Value], scalar: Scalar) -> usize {
        let Some(first) = self.lane(components[0], scalar) else { return 0 };
        let is_alike = |&&value: &&Value| {
            self.lane(value, scalar).is_some_and(|lane| lane.vector == first.vector)
        };
        1 + components[1..].iter().take_while(is_alike).count()
    }

    /// What a value is a component of, if its text as that type ends with the component's letter.
    fn lane(&self, value: Value, scalar: Scalar) -> Option<Lane> {
        let (entry, inst) = (&self.plan[value], &self.function[value]);
        let is_plain = !entry.has_variable() && entry.ty.scalar == scalar;
        match inst.op {
            Op::Extract if is_plain => Some(Lane {
                vector: inst.with_aux(0),
                index: inst.aux as u8,
                of: self.plan[inst.operand(0)].ty.components,
            }),
            Op::LoadInput if is_plain => {
                let place = Place::from_aux(inst.aux);
                let of = self.program[place.variable].components;
                let vector = inst.with_aux(place.variable.0);
                Some(Lane { vector, index: place.component.filter(|_| of > 1)?, of })
            }
            Op::Uniform
                if scalar != Scalar::Int
                    && self.program[BufferId(inst.aux)].space == Space::Uniform =>
            {
                let vector = Inst { ty: Type::U32, ..inst.with_immediate(inst.immediate() / 16) };
                Some(Lane { vector, index: (inst.immediate() / 4 % 4) as u8, of: 4 })
            }
            _ => None,
        }
    }
}

/// A component of a vector.
struct Lane {
    /// The same for all components of one vector.
    vector: Inst,
    index: u8,
    of: u8,
}

/// The bits of a constant; zero for an undefined value.
#[inline]
pub fn constant_bits(inst: &Inst) -> u64 {
    u64::from(inst.args[0]) | u64::from(inst.args[1]) << 32
}
