//! Atomic operations on images.

use heaviside_ir::{Builder, ComponentType, Format, Inst, Op, Stage, TextureOperands, Type, Value};
use heaviside_isa::{AtomicOperation, AtomicType, Register, op};

use super::declare::{Target, View};
use super::image::Surface;
use crate::ErrorKind;
use crate::lift::memory::atomic::action;
use crate::lift::{Lifted, Lifter};
use crate::memory::{Action, Words, host_operation, next_wide, next_word};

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
        self.access_surface(&surface, |lifter, target| {
            let is_signed = target.component_type() == ComponentType::Sint;
            let ty = match (ty, is_signed) {
                (AtomicType::Surface32, true) => AtomicType::S32,
                (AtomicType::Surface32, false) => AtomicType::U32,
                (AtomicType::Surface64, true) => AtomicType::S64,
                (AtomicType::Surface64, false) => AtomicType::U64,
                _ => ty,
            };
            lifter.update_texel(
                &surface,
                target,
                action(operation, ty)?,
                4 * u32::from(ty.registers()),
                data,
            )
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
        Ok(match (action, host_operation(action)) {
            (Action::Load, _) if bytes == 8 => self.load_texel(view, address),
            (Action::Load, _) => self.load_word(view, address),
            _ if bytes == 8 => self.update_wide_texel(view, address, action, data),
            (Action::CompareSwap, _) => self.swap_texel(view, address, data[0], data[1]),
            (Action::AddFloat, _) | (_, None) => {
                self.update_by_swapping(view, address, action, data[0])
            }
            (_, Some(atomic)) => {
                let operands = TextureOperands { reference_or_value: data[0], ..address };
                self.texture_op_with(Op::ImageAtomic, Type::U32, view, operands, atomic as u32)
            }
        })
    }

    fn load_word(&mut self, view: View<'_>, address: TextureOperands) -> Value {
        let texel = self.load_texel(view, address);
        self.b.extract(texel, 0)
    }

    fn swap_texel(
        &mut self,
        view: View<'_>,
        address: TextureOperands,
        expected: Value,
        new: Value,
    ) -> Value {
        let operands =
            TextureOperands { reference_or_value: new, dx_or_comparator: expected, ..address };
        self.texture_op(Op::ImageCompareSwap, Type::U32, view, operands)
    }

    /// Swaps the new value in until no other lane has come between.
    fn update_by_swapping(
        &mut self,
        view: View<'_>,
        address: TextureOperands,
        action: Action,
        operand: Value,
    ) -> Value {
        let guess = self.load_word(view, address);
        let marker = self.b.begin_loop([]);
        let expected = self.b.phi(marker, Type::U32, [guess]);
        let new = next_word(self.b, action, expected, operand);
        let found = self.swap_texel(view, address, expected, new);
        let mut is_done = self.b.ieq(found, expected);
        if self.stage == Stage::Fragment {
            // The atomics of a helper lane have no effect and give any value.
            let is_helper = self.b.push(Inst::new(Op::IsHelper, Type::Bool, []));
            is_done = self.b.or(is_done, is_helper);
        }
        self.b.break_if(is_done);
        self.b.end_loop();
        self.b.set_phi_operands(expected, [guess, found]);
        self.b.phi(marker, Type::U32, [found])
    }

    /// No profile has 64-bit image atomics, so the texel is loaded and stored.
    fn update_wide_texel(
        &mut self,
        view: View<'_>,
        address: TextureOperands,
        action: Action,
        data: Words,
    ) -> Value {
        self.approximate("a 64-bit atomic operation on an image is a load and a store");
        let texel = self.load_texel(view, address);
        let old = [0, 1].map(|word| self.b.extract(texel, word));
        let [low, high] = next_wide(self.b, action, old, data);
        self.store_texel(view, address, [low, high, Builder::ZERO, Builder::ZERO]);
        texel
    }
}
