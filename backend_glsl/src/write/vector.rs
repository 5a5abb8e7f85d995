//! Vectors: constructors and swizzles.

use heaviside_ir::{Inst, Op, Space, Value};

use super::Writer;
use super::bundle::is_splat;
use crate::forms::Precedence;
use crate::types::{Scalar, Ty};

impl Writer<'_> {
    /// Writes a constructor, or a swizzle if that is enough.
    pub(super) fn vector(&mut self, inst: &Inst, ty: Ty) {
        self.vector_of(self.function.list(inst), ty);
    }

    /// The same for components that no instruction lists.
    pub(super) fn vector_of(&mut self, components: &[Value], ty: Ty) {
        let swizzle = self.swizzle_of(components, ty.scalar());
        if usize::from(swizzle.length) == components.len() {
            return self.swizzle(components[0], swizzle, ty.scalar());
        }
        self.text.word(ty.name()).byte(b'(');
        self.components(
            if is_splat(components) { &components[..1] } else { components },
            ty.scalar(),
        );
        self.text.byte(b')');
    }

    /// Writes the arguments of a constructor, with neighbours from one vector as a swizzle.
    pub(super) fn components(&mut self, components: &[Value], scalar: Scalar) {
        let mut position = 0;
        while position < components.len() {
            // A constructor converts between the two kinds of integer.
            let first = components[position];
            let sign = (scalar != Scalar::Float).then(|| self.plan.sign(first));
            let scalar = match sign.flatten() {
                Some(true) if scalar == Scalar::Uint => Scalar::Int,
                Some(false) if scalar == Scalar::Int => Scalar::Uint,
                _ => scalar,
            };
            let swizzle = self.swizzle_of(&components[position..], scalar);
            self.separator(position);
            self.swizzle(first, swizzle, scalar);
            position += usize::from(swizzle.length).max(1);
        }
    }

    /// Writes the first component, and the letters of the others after its own.
    #[inline(always)]
    fn swizzle(&mut self, first: Value, swizzle: Swizzle, scalar: Scalar) {
        self.value(first, Ty::new(scalar, 1), Precedence::Conditional);
        if swizzle.is_whole {
            self.text.truncate(self.text.len() - ".x".len());
        } else if swizzle.length > 1 {
            self.text
                .prefix(&(swizzle.letters >> 8).to_le_bytes(), usize::from(swizzle.length) - 1);
        }
    }

    /// Those of the first components that come from one vector.
    #[inline(never)]
    fn swizzle_of(&self, components: &[Value], scalar: Scalar) -> Swizzle {
        let Some(first) = self.lane(components[0], scalar) else { return Swizzle::default() };
        let letter = |index: u8| u32::from(b"xyzw"[usize::from(index & 3)]);
        let (mut letters, mut length) = (letter(first.index), 1);
        for &component in &components[1..components.len().min(4)] {
            let index = if component == components[0] {
                first.index
            } else {
                match self.lane(component, scalar) {
                    Some(lane) if lane.vector == first.vector => lane.index,
                    _ => break,
                }
            };
            letters |= letter(index) << (8 * length);
            length += 1;
        }
        let in_order = u32::from_le_bytes(*b"xyzw") & u32::MAX >> (32 - 8 * length);
        Swizzle { letters, length, is_whole: length == first.of && letters == in_order }
    }

    /// What a value is a component of, if its text as that type ends with the component's letter.
    #[inline(always)]
    fn lane(&self, value: Value, scalar: Scalar) -> Option<Lane> {
        let entry = &self.plan[value];
        if entry.is_lane() && scalar == Scalar::Float {
            let lanes = self.plan.bundle(value).lanes();
            return Some(Lane {
                vector: (Op::Vector, 0, [lanes[0].0, 0]),
                index: lanes.iter().position(|&lane| lane == value)? as u8,
                of: lanes.len() as u8,
            });
        }
        let inst = &self.function[value];
        let is_plain = || !entry.has_variable() && entry.ty.scalar() == scalar;
        match inst.op {
            Op::Extract if is_plain() => Some(Lane {
                vector: (Op::Extract, 0, [inst.operand(0).0, 0]),
                index: inst.component(),
                of: self.plan[inst.operand(0)].ty.components(),
            }),
            Op::LoadInput if is_plain() => {
                let place = inst.place();
                let of = self.program[place.variable].components;
                let vector =
                    (Op::LoadInput, place.variable.0, [inst.operand(0).0, inst.operand(1).0]);
                Some(Lane { vector, index: place.component.filter(|_| of > 1)?, of })
            }
            Op::Uniform
                if scalar != Scalar::Int && self.program[inst.buffer()].space == Space::Uniform =>
            {
                let vector = (Op::Uniform, inst.buffer().0, [inst.uniform_offset() / 16, 0]);
                Some(Lane { vector, index: (inst.uniform_offset() / 4 % 4) as u8, of: 4 })
            }
            _ => None,
        }
    }
}

/// A component of a vector.
struct Lane {
    /// The same for all components of one vector: what gives it, a resource and operands.
    vector: (Op, u16, [u32; 2]),
    index: u8,
    of: u8,
}

/// Components of one vector; none if the first is no component.
#[derive(Clone, Copy, Default)]
struct Swizzle {
    /// The first is the lowest byte.
    letters: u32,
    length: u8,
    /// Whether they are all of it, in order.
    is_whole: bool,
}
