//! Declares textures and images, and adds operations on them.

use heaviside_ir::{
    ComponentType, Dimension, HandleLocation, Inst, Op, Source, Texture, TextureId, TextureKind,
    TextureOperands, Type, Value,
};

use crate::lift::{Lifted, Lifter};
use crate::{ErrorKind, TextureShape};

/// The most textures, images and samplers that one stage may name.
const TEXTURE_LIMIT: usize = 1024;

/// A texture, an array's element or an entry of the pool.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub(super) source: Source,
    pub(super) count: u32,
    pub(super) element: Value,
    pub(super) sampler_element: Value,
    /// The handle that stands for it in questions to the guest.
    pub(super) example: Option<HandleLocation>,
    pub(super) shape: Option<TextureShape>,
}

impl Target {
    pub(super) fn component_type(&self) -> ComponentType {
        self.shape.map_or(ComponentType::Float, |shape| shape.component_type)
    }

    pub(super) fn is_unnormalised(&self) -> bool {
        self.shape.is_some_and(|shape| shape.unnormalized)
    }

    /// Its place in an array of textures, and in one of samplers.
    pub(super) fn elements(&self) -> [Value; 2] {
        [self.element, self.sampler_element]
    }

    /// Its declaration as a texture, for the caller to adjust.
    pub(super) fn texture(&self, dimension: Dimension) -> Texture {
        Texture {
            component_type: self.component_type(),
            count: self.count,
            ..Texture::new(TextureKind::Combined, self.source, dimension)
        }
    }

    /// The handle's place, unless it is picked at run time.
    pub(super) fn fixed_location(&self) -> Option<HandleLocation> {
        self.example.filter(|_| self.source != Source::TexturePool && self.count == 1)
    }
}

/// A target, with the declaration through which it is accessed.
#[derive(Clone, Copy, Debug)]
pub(super) struct View<'t> {
    pub(super) target: &'t Target,
    pub(super) id: TextureId,
}

/// What equal sources have in common, as a number to sort them by.
fn handle_key(source: Source) -> u32 {
    let Source::Handle { location, .. } = source else { return u32::MAX };
    u32::from(location.first.address.bank) << 16 | u32::from(location.first.address.offset)
}

impl Lifter<'_> {
    /// Declares a target in one way.
    #[inline]
    pub(super) fn view<'t>(&mut self, target: &'t Target, texture: Texture) -> Lifted<View<'t>> {
        Ok(View { target, id: self.declare_texture(texture)? })
    }

    /// The id of a texture or an image. One that differs only in its qualifiers is shared, and gains them.
    fn declare_texture(&mut self, mut texture: Texture) -> Lifted<TextureId> {
        if texture.source == Source::TexturePool && texture.kind == TextureKind::Combined {
            let samplers = Texture::new(TextureKind::Sampler, Source::SamplerPool, Dimension::D2);
            let count = self.guest.sampler_pool_size();
            texture.kind =
                TextureKind::Separate(self.declare_texture(Texture { count, ..samplers })?);
        }
        let textures = &mut self.program.textures;
        let (by_handle, handle) = (&mut self.scratch.texture.by_handle, handle_key(texture.source));
        let first = by_handle.partition_point(|&(known, _)| known < handle);
        let alike = by_handle[first..].iter().take_while(|&&(known, _)| known == handle).count();
        for &(_, id) in &by_handle[first..first + alike] {
            let known = &mut textures[usize::from(id)];
            if known.source != texture.source {
                continue;
            }
            texture.rescalable &= known.rescalable;
            let Texture { coherent, volatile, rescalable, .. } = texture;
            if texture == (Texture { coherent, volatile, rescalable, ..*known }) {
                known.coherent |= coherent;
                known.volatile |= volatile;
                return Ok(TextureId(id));
            }
        }
        if textures.len() == TEXTURE_LIMIT {
            return Err(ErrorKind::Limit {
                what: "textures and images",
                limit: TEXTURE_LIMIT as u64,
            });
        }
        by_handle.insert(first + alike, (handle, textures.len() as u16));
        textures.push(texture);
        Ok(TextureId(textures.len() as u16 - 1))
    }

    /// Adds an operation on a declared texture.
    #[inline]
    pub(super) fn texture_op(
        &mut self,
        op: Op,
        ty: Type,
        view: View<'_>,
        operands: TextureOperands,
    ) -> Value {
        self.texture_op_with(op, ty, view, operands, 0)
    }

    pub(super) fn texture_op_with(
        &mut self,
        op: Op,
        ty: Type,
        View { target, id }: View<'_>,
        operands: TextureOperands,
        immediate: u32,
    ) -> Value {
        let inst = Inst::new(op, ty, []).with_aux(id.0).with_immediate(immediate);
        self.add_access(inst, target.elements(), operands)
    }

    /// Adds `inst` with its operands. The absent ones at the end are left out, so no sweep reads them.
    #[inline]
    pub(super) fn add_access(
        &mut self,
        inst: Inst,
        [element, sampler_element]: [Value; 2],
        operands: TextureOperands,
    ) -> Value {
        let list = TextureOperands { element, sampler_element, ..operands }.to_list();
        let count =
            list.iter().rposition(|&operand| operand != Value::NONE).map_or(0, |last| last + 1);
        let listed = self.b.with_list(inst.op, inst.ty, list[..count].iter().copied());
        self.b.push(listed.with_aux(inst.aux).with_immediate(inst.immediate()))
    }
}
