//! Atomic operations on images.

use heaviside_ir::{ComponentType, Format, Inst, Op, TextureOperands, Type, Value};
use heaviside_isa::{AtomicOperation, AtomicType, Register, op};

use super::image::Surface;
use super::resolve::Target;
use crate::ErrorKind;
use crate::lift::memory::atomic::action;
use crate::lift::{Lifted, Lifter};
use crate::memory::{Action, Words, host_operation};

impl Lifter<'_> {
    pub(in crate::lift) fn suatom(&mut self, op: op::Suatom) -> Lifted {
        let mut surface = self.surface(op.handle, op.dimension, op.coordinates, op.clamp);
        surface.counts_bytes = op.byte_addressed;
        let ty = if op.formatted { AtomicType::Surface32 } else { op.data_type };
        let old = self.update_surface(surface, op.operation, ty, op.data)?;
        self.set_texel(op.dest, (1 << ty.registers()) - 1, old);
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn sured(&mut self, op: op::Sured) -> Lifted {
        let mut surface = self.surface(op.handle, op.dimension, op.coordinates, op.clamp);
        surface.counts_bytes = op.byte_addressed;
        let ty = if op.formatted { AtomicType::Surface32 } else { op.data_type };
        self.update_surface(surface, op.operation, ty, op.data).map(drop)
    }

    fn update_surface(
        &mut self,
        mut surface: Surface,
        operation: AtomicOperation,
        ty: AtomicType,
        data: Register,
    ) -> Lifted<Value> {
        (surface.coherent, surface.is_written) = (true, true);
        let data = self.registers(data);
        // These types take their sign from the image's format.
        let (unsigned, signed) = match ty {
            AtomicType::Surface32 => (AtomicType::U32, AtomicType::S32),
            AtomicType::Surface64 => (AtomicType::U64, AtomicType::S64),
            _ => (ty, ty),
        };
        let bytes = 4 * unsigned.registers();
        let (unsigned, signed) = (action(operation, unsigned)?, action(operation, signed)?);
        let usage = surface.raw_use(bytes, signed != unsigned);
        self.access_surface(&surface, usage, |lifter, target| {
            let is_signed = target.traits.component_type == ComponentType::Sint;
            let action = if is_signed { signed } else { unsigned };
            lifter.update_texel(&surface, target, action, bytes.into(), data)
        })
    }

    fn update_texel(
        &mut self,
        surface: &Surface,
        target: &Target,
        action: Action,
        bytes: u32,
        data: Words,
    ) -> Lifted<Value> {
        let (texel_bytes, column) = self.raw_texels(surface, target, bytes);
        if texel_bytes != bytes {
            return Err(ErrorKind::Invalid("an atomic operation must cover one texel"));
        }
        let format = match action {
            _ if bytes == 8 => Format::Rg32Uint,
            // GLSL takes the sign of a comparison from the image's type.
            Action::SignedMin | Action::SignedMax => Format::R32Sint,
            _ => Format::R32Uint,
        };
        let view = self.view(target, surface.image(target, Some(format)))?;
        let address = self.texel_address(surface, view, column);
        let words = bytes as usize / 4;
        let mut operands =
            TextureOperands { reference_or_value: self.b.vector(&data[..words]), ..address };
        if action == Action::CompareSwap {
            operands.dx_or_comparator = operands.reference_or_value;
            operands.reference_or_value = self.b.vector(&data[words..2 * words]);
        }
        let mut image = self.accessor(view);
        let inst = match (action, host_operation(action).filter(|_| action != Action::AddFloat)) {
            (Action::Load, _) => return Ok(image.load_texel(address)),
            (Action::CompareSwap, _) if words == 1 => {
                Inst::new(Op::ImageCompareSwap, Type::U32, [])
            }
            (_, Some(atomic)) if words == 1 => {
                Inst::new(Op::ImageAtomic, Type::U32, []).with_atomic(atomic)
            }
            _ => Inst::new(Op::ImageUpdate, Type::words(words), []).with_immediate(action as u32),
        };
        Ok(image.add(inst, operands))
    }
}
