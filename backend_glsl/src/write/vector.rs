//! Vectors: constructors and swizzles.

use heaviside_ir::{BufferId, Inst, Op, Space, Value, VariableId};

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

    /// Writes several components of one vector, or else `first` alone.
    #[inline(always)]
    fn swizzle(&mut self, first: Value, swizzle: Swizzle, scalar: Scalar) {
        if swizzle.length <= 1 {
            return self.value(first, Ty::new(scalar, 1), Precedence::Conditional);
        }
        self.vector_holding(first, scalar);
        if !swizzle.is_whole {
            self.text.byte(b'.').prefix(&swizzle.letters.to_le_bytes(), swizzle.length.into());
        }
    }

    /// Writes the vector in which [`Self::lane`] found a value.
    fn vector_holding(&mut self, lane: Value, scalar: Scalar) {
        let inst = &self.function[lane];
        match inst.op {
            Op::Extract => self.whole_value(inst.operand(0)),
            Op::LoadInput => self.variable(inst),
            Op::Uniform if scalar == Scalar::Float => self.uniform_element::<true>(inst),
            Op::Uniform => self.uniform_element::<false>(inst),
            _ => _ = self.text.word(self.plan.bundle_name(lane)),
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

    /// What a value is a component of, if that vector can be written with such scalars.
    #[inline(always)]
    fn lane(&self, value: Value, scalar: Scalar) -> Option<Lane> {
        let entry = &self.plan[value];
        if entry.is_lane() && scalar == Scalar::Float {
            let lanes = self.plan.bundle(value).lanes();
            return Some(Lane {
                vector: Source::Bundle(lanes[0]),
                index: lanes.iter().position(|&lane| lane == value)? as u8,
                of: lanes.len() as u8,
            });
        }
        let inst = &self.function[value];
        let is_plain = || !entry.has_variable() && entry.ty.scalar() == scalar;
        match inst.op {
            Op::Extract if is_plain() => Some(Lane {
                vector: Source::Value(inst.operand(0)),
                index: inst.component(),
                of: self.plan[inst.operand(0)].ty.components(),
            }),
            Op::LoadInput if is_plain() => {
                let place = inst.place();
                let of = self.program[place.variable].components;
                let vector = Source::Input(place.variable, [inst.operand(0), inst.operand(1)]);
                Some(Lane { vector, index: place.component.filter(|_| of > 1)?, of })
            }
            Op::Uniform
                if scalar != Scalar::Int && self.program[inst.buffer()].space == Space::Uniform =>
            {
                let word = inst.uniform_offset() / 4;
                let vector = Source::Row(inst.buffer(), word / 4);
                Some(Lane { vector, index: (word % 4) as u8, of: 4 })
            }
            _ => None,
        }
    }
}

/// A vector that the text can name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Value(Value),
    /// The bundle with this first lane.
    Bundle(Value),
    /// An input, with the vertex and the element.
    Input(VariableId, [Value; 2]),
    /// A row of a uniform buffer.
    Row(BufferId, u32),
}

/// A component of a vector.
struct Lane {
    vector: Source,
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
