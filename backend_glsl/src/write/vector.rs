//! Vectors: constructors and swizzles.

use heaviside_ir::{BufferId, Inst, Op, Place, Space, Type, Value};

use super::Writer;
use super::bundle::is_splat;
use crate::types::{Scalar, Ty};

impl Writer<'_> {
    /// Writes a constructor, or a swizzle if that is enough.
    pub(super) fn vector(&mut self, inst: &Inst, ty: Ty) {
        self.vector_of(self.function.list(inst), ty);
    }

    /// The same for components that no instruction lists.
    pub(super) fn vector_of(&mut self, components: &[Value], ty: Ty) {
        if self.swizzle_length(components, ty.scalar()) == components.len() {
            return self.swizzle(components, ty.scalar());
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
        let is_plain = !entry.has_variable() && entry.ty.scalar() == scalar;
        match inst.op {
            _ if entry.is_lane() && scalar == Scalar::Float => {
                let lanes = self.plan.bundle(value).lanes();
                Some(Lane {
                    vector: Inst::new(Op::Vector, Type::F32, [lanes[0]]),
                    index: lanes.iter().position(|&lane| lane == value)? as u8,
                    of: lanes.len() as u8,
                })
            }
            Op::Extract if is_plain => Some(Lane {
                vector: inst.with_aux(0),
                index: inst.aux as u8,
                of: self.plan[inst.operand(0)].ty.components(),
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
