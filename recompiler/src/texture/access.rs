//! Adds operations on a declared texture.

use heaviside_ir::{
    Builder, Dimension, FloatMode, Inst, Op, Program, Texture, TextureId, TextureKind,
    TextureOperands, Type, Value,
};

use super::{Level, Lookup, Triple};

/// A declaration, and the element of it that an access reaches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) id: TextureId,
    pub(crate) element: Value,
    pub(crate) sampler_element: Value,
}

impl View {
    /// A declaration that is no array.
    pub(crate) fn whole(id: TextureId) -> Self {
        Self { id, element: Value::NONE, sampler_element: Value::NONE }
    }

    /// The one that an instruction accesses.
    pub(crate) fn of(b: &Builder, inst: &Inst) -> Self {
        let TextureOperands { element, sampler_element, .. } = b.function().texture_operands(inst);
        Self { id: inst.texture(), element, sampler_element }
    }
}

/// A float operation that the guest did not write, which the host may round as it likes.
pub(crate) fn loose_op<const N: usize>(b: &mut Builder, op: Op, operands: [Value; N]) -> Value {
    b.float_op(op, FloatMode::empty(), operands)
}

/// Builds the accesses to one view.
pub(crate) struct Accessor<'a> {
    pub(crate) b: &'a mut Builder,
    pub(crate) program: &'a mut Program,
    pub(crate) view: View,
}

impl<'a> Accessor<'a> {
    /// For the view that an instruction accesses.
    pub(crate) fn of(b: &'a mut Builder, program: &'a mut Program, inst: &Inst) -> Self {
        Self { view: View::of(b, inst), b, program }
    }

    #[inline]
    pub(crate) fn texture(&self) -> &Texture {
        &self.program[self.view.id]
    }

    /// Reports that the instruction at hand may not do exactly what it does on the guest.
    pub(crate) fn approximate(&mut self, description: &'static str) {
        self.program.approximate(self.b.address(), description);
    }

    #[inline]
    pub(crate) fn op(&mut self, op: Op, ty: Type, operands: TextureOperands) -> Value {
        self.add(Inst::new(op, ty, []), operands)
    }

    /// An operation on four components of the texture's type.
    #[inline]
    pub(crate) fn texel_op(&mut self, op: Op, operands: TextureOperands) -> Value {
        self.op(op, self.texture().component_type.ir_type(4), operands)
    }

    /// Adds `inst` with these operands. The absent ones at the end are left out, so no sweep reads them.
    #[inline]
    pub(crate) fn add(&mut self, inst: Inst, operands: TextureOperands) -> Value {
        let View { id, element, sampler_element } = self.view;
        let list = TextureOperands { element, sampler_element, ..operands }.to_list();
        let count =
            list.iter().rposition(|&operand| operand != Value::NONE).map_or(0, |last| last + 1);
        let listed = self.b.with_list(inst.op, inst.ty, list[..count].iter().copied());
        self.b.push(listed.with_texture(id).with_immediate(inst.immediate()))
    }

    /// Four components, or one with a depth reference.
    #[inline]
    pub(crate) fn sample(&mut self, lookup: &Lookup, level: &Level) -> Value {
        let mut operands = self.filter_operands(lookup);
        let op = match *level {
            Level::Implicit(bias) => {
                operands.level = bias;
                Op::Sample
            }
            Level::Explicit(level) => {
                operands.level = level;
                Op::SampleLod
            }
            Level::Gradients(gradients) => {
                let count = lookup.dimension.coordinates();
                [operands.dx_or_comparator, operands.dy] =
                    gradients.map(|gradient| self.b.vector(&gradient[..count]));
                Op::SampleGrad
            }
        };
        let ty = match lookup.reference {
            Value::NONE => self.texture().component_type.ir_type(4),
            _ => Type::F32,
        };
        self.op(op, ty, operands)
    }

    /// One component of the four texels that a filter would blend.
    pub(crate) fn gather(&mut self, lookup: &Lookup, component: u32) -> Value {
        let operands = self.filter_operands(lookup);
        let ty = self.texture().component_type.ir_type(4);
        self.add(Inst::new(Op::Gather, ty, []).with_immediate(component), operands)
    }

    #[inline]
    fn filter_operands(&mut self, lookup: &Lookup) -> TextureOperands {
        let offset = match lookup.has_offset() {
            true => self.b.vector(&lookup.offset[..lookup.dimension.coordinates()]),
            false => Value::NONE,
        };
        let (position, count) = lookup.position();
        TextureOperands {
            coordinates: self.b.vector(&position[..count]),
            offset,
            reference_or_value: lookup.reference,
            ..Default::default()
        }
    }

    pub(crate) fn load_texel(&mut self, address: TextureOperands) -> Value {
        self.texel_op(Op::ImageLoad, address)
    }

    pub(crate) fn store_texel(&mut self, address: TextureOperands, data: [Value; 4]) {
        let reference_or_value = self.b.vector(&data);
        self.texel_op(Op::ImageStore, TextureOperands { reference_or_value, ..address });
    }

    /// Replaces a texel of one word if it is the expected one, and gives the old one.
    pub(crate) fn swap_texel(
        &mut self,
        address: TextureOperands,
        expected: Value,
        new: Value,
    ) -> Value {
        let operands =
            TextureOperands { reference_or_value: new, dx_or_comparator: expected, ..address };
        self.op(Op::ImageCompareSwap, Type::U32, operands)
    }

    pub(crate) fn has_levels(&self) -> bool {
        let Texture { kind, dimension, multisample, .. } = *self.texture();
        kind != TextureKind::Image && dimension != Dimension::Buffer && !multisample
    }

    pub(crate) fn levels(&mut self) -> Value {
        match self.has_levels() {
            true => self.op(Op::TextureLevels, Type::U32, TextureOperands::default()),
            false => self.b.constant(1),
        }
    }

    /// The host's size along each axis, then the number of layers, then zeros.
    pub(crate) fn size(&mut self, level: Value) -> Triple {
        let level = if self.has_levels() { level } else { Value::NONE };
        let count = self.texture().dimension.size_components();
        let operands = TextureOperands { level, ..Default::default() };
        let size = self.op(Op::TextureSize, Type::words(count), operands);
        std::array::from_fn(
            |axis| if axis < count { self.b.extract(size, axis) } else { Builder::ZERO },
        )
    }

    pub(crate) fn float_size(&mut self, level: Value) -> Triple {
        self.size(level).map(|texels| self.b.convert(Op::UnsignedToFloat, Type::F32, texels))
    }
}
