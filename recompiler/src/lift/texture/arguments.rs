//! How texture instructions lay their arguments and results out in registers.

use heaviside_ir::{Builder, Dimension, Inst, Op, Type, Value};
use heaviside_isa::{self as isa, Predicate, Register, TextureDimension};

use super::resolve::Handle;
use crate::ErrorKind;
use crate::dimension::texture_dimension;
use crate::lift::{Lifted, Lifter};
use crate::texture::{ABSENT, Lookup, Triple};

/// An instruction's arguments in order: some from `a` on, and the rest from `b` on.
pub(super) struct Arguments {
    next: Register,
    left_in_a: usize,
    b: Register,
}

impl Arguments {
    pub(super) fn new(a: Register, in_a: usize, b: Register) -> Self {
        Self { next: a, left_in_a: in_a, b }
    }

    /// Those of a short form, which has up to four: the larger half is in `a`.
    pub(super) fn short(a: Register, b: Register, count: usize) -> Self {
        Self::new(a, count.div_ceil(2), b)
    }
}

/// The place and the width of each axis in a word of packed offsets.
#[derive(Clone, Copy)]
pub(super) struct OffsetLayout {
    pub(super) start: u32,
    pub(super) step: u32,
    pub(super) width: u32,
}

impl OffsetLayout {
    pub(super) const SAMPLE: Self = Self { start: 0, step: 4, width: 4 };
    pub(super) const GATHER: Self = Self { start: 0, step: 8, width: 6 };
}

pub(super) fn dimension_of(dimension: TextureDimension) -> Lifted<Dimension> {
    texture_dimension(dimension).ok_or(ErrorKind::Invalid("there are no arrays of 3D textures"))
}

/// The number of coordinates, with the layer.
pub(super) fn position_count(dimension: Dimension) -> usize {
    dimension.coordinates() + usize::from(dimension.is_array())
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn argument(&self, arguments: &mut Arguments) -> Value {
        let register = arguments.next;
        arguments.left_in_a = arguments.left_in_a.wrapping_sub(1);
        arguments.next = if arguments.left_in_a == 0 { arguments.b } else { register.offset(1) };
        self.register(register)
    }

    #[inline]
    pub(super) fn argument_if(&self, is_present: bool, arguments: &mut Arguments) -> Value {
        if is_present { self.argument(arguments) } else { Value::NONE }
    }

    #[inline]
    pub(super) fn coordinate_arguments(
        &self,
        dimension: Dimension,
        arguments: &mut Arguments,
    ) -> Triple {
        let count = dimension.coordinates();
        [
            self.argument(arguments),
            self.argument_if(count > 1, arguments),
            self.argument_if(count > 2, arguments),
        ]
    }

    #[inline]
    pub(super) fn handle_argument(&self, handle: isa::Handle, arguments: &mut Arguments) -> Handle {
        match handle {
            isa::Handle::Bound(word) => Handle::Bound(word),
            isa::Handle::Bindless(_) => Handle::Bindless(self.argument(arguments)),
        }
    }

    /// Reads the layer, the coordinates and the handle, with which most instructions start.
    #[inline]
    pub(super) fn lookup_arguments(
        &self,
        handle: isa::Handle,
        dimension: Dimension,
        has_layer: bool,
        arguments: &mut Arguments,
    ) -> (Handle, Lookup) {
        let layer = self.argument_if(has_layer, arguments);
        let coordinates = self.coordinate_arguments(dimension, arguments);
        let lookup = Lookup { layer, coordinates, ..Lookup::new(dimension) };
        (self.handle_argument(handle, arguments), lookup)
    }

    /// The offset along each axis, or none if the word is absent.
    pub(super) fn unpack_offset(
        &mut self,
        word: Value,
        dimension: Dimension,
        layout: OffsetLayout,
    ) -> Triple {
        let mut offset = ABSENT;
        if word != Value::NONE {
            for (axis, texels) in (0..).zip(&mut offset[..dimension.coordinates()]) {
                *texels = self.offset_field(word, layout.start + axis * layout.step, layout.width);
            }
        }
        offset
    }

    /// A component of a texel. A depth comparison gives one float, which stands for red, green and blue.
    #[inline]
    fn texel_component(&mut self, texel: Value, component: u32) -> Value {
        let Inst { op, ty, .. } = self.b.inst(texel);
        match ty.components() {
            1 if component == 3 => self.b.float(1.0),
            1 => texel,
            _ if op == Op::Vector => self.b.extract(texel, component as usize),
            // The texel is new, so no equal extraction exists.
            _ => self.b.push(
                Inst::new(Op::Extract, ty.component(), [texel]).with_component(component as u8),
            ),
        }
    }

    /// The components that `mask` names, packed together, and their number.
    #[inline]
    pub(super) fn masked(&mut self, texel: Value, mask: u8) -> ([Value; 4], usize) {
        let (mut components, mut count, mut rest) = ([Builder::ZERO; 4], 0, mask & 0xf);
        while rest != 0 {
            components[count] = self.texel_component(texel, rest.trailing_zeros());
            (count, rest) = (count + 1, rest & (rest - 1));
        }
        (components, count)
    }

    pub(super) fn set_texel(&mut self, dest: Register, mask: u8, texel: Value) {
        self.set_components([0, 1, 2, 3].map(|position| dest.offset(position)), mask, texel);
    }

    /// Writes two components to the first destination and the rest to the second.
    #[inline]
    pub(super) fn set_short_texel(
        &mut self,
        [first, second]: [Register; 2],
        mask: u8,
        is_half: bool,
        texel: Value,
    ) {
        if !is_half {
            return self.set_components(
                [first, first.offset(1), second, second.offset(1)],
                mask,
                texel,
            );
        }
        let (components, count) = self.masked(texel, mask);
        for (dest, pair) in
            [first, second].into_iter().zip(components.as_chunks().0).take(count.div_ceil(2))
        {
            let packed = self.pack_pair(*pair, self.b.ty(texel).is_float());
            self.set_register(dest, packed);
        }
    }

    fn set_components(&mut self, dests: [Register; 4], mut mask: u8, texel: Value) {
        for dest in dests {
            if mask == 0 {
                break;
            }
            let component = self.texel_component(texel, mask.trailing_zeros());
            self.set_register(dest, component);
            mask &= mask - 1;
        }
    }

    /// Two components as halves, or as 16-bit integers if the texture holds integers.
    fn pack_pair(&mut self, [low, high]: [Value; 2], is_float: bool) -> Value {
        if is_float {
            return self.b.pure(Inst::new(Op::PackFloatsAsHalves, Type::U32, [low, high]));
        }
        let sixteen = self.b.constant(16);
        self.b.insert_field(low, high, sixteen, sixteen)
    }

    /// Clears the predicate that tells of a texel which is not mapped.
    #[inline]
    pub(super) fn set_resident(&mut self, predicate: Predicate) {
        if predicate != Predicate::TRUE {
            self.approximate("every texel of a sparse texture is taken to be mapped");
            self.set_predicate(predicate, Builder::FALSE);
        }
    }
}
