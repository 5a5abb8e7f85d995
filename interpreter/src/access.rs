//! Loads, stores and atomics, on the host's buffers and at the guest's addresses.

use heaviside_ir::{Atomic, FloatMode, GuestAccess, GuestAction, Inst, Op, Space, Type};

use crate::arithmetic::scalar;
use crate::float::FloatUnit;
use crate::subgroup::Operands;
use crate::workgroup::Workgroup;
use crate::{Bits, Fault, vector};

impl Workgroup<'_> {
    pub fn access_buffer(
        &mut self,
        thread: u32,
        inst: &Inst,
        &[index, value, comparator, ..]: &Operands,
    ) -> Result<Bits, Fault> {
        let (buffer, floats, size) = (inst.buffer(), self.floats, inst.ty.bytes() as usize);
        let space = self.program[buffer].space;
        let bytes = match space {
            Space::Device => self.memory.at_device_address(index as u64).unwrap_or_default(),
            Space::Shared => &mut self.arrays[usize::from(buffer.0)],
            Space::Private => self.private(buffer.0.into(), thread),
            _ => self.memory.bound(buffer),
        };
        let offset = match (inst.op, space) {
            (Op::BufferWords, _) => return Ok(bytes.len() as Bits / 4),
            (Op::Uniform, _) => inst.uniform_offset() as usize,
            (_, Space::Device) => 0,
            _ => (index as usize).saturating_mul(size),
        };
        let Some(element) = bytes.get_mut(offset..offset.saturating_add(size)) else {
            // Hosts bound only the accesses to buffers that have descriptors.
            let is_bounded = matches!(space, Space::Uniform | Space::Storage);
            return if is_bounded { Ok(0) } else { Err(Fault::OutOfBounds) };
        };
        let old = read(element);
        let new = match inst.op {
            Op::Store => value,
            Op::CompareSwap if old == comparator => value,
            Op::Atomic => apply(&floats, inst.atomic(), inst.ty, old, value)?,
            _ => return Ok(old),
        };
        write(element, new);
        Ok(old)
    }

    /// An access that names no memory reads zeros and drops writes, as it does once it is lowered.
    pub fn access_guest(&mut self, inst: &Inst, operands: &Operands) -> Result<Bits, Fault> {
        let access = GuestAccess::deferred(inst).ok_or(Fault::Unsupported(inst.op))?;
        let [low, high, data @ ..] = *operands;
        let displacement = i64::from(inst.immediate() as i32);
        let address = ((low | high << 32) as u64).wrapping_add_signed(displacement);
        let bytes = self.memory.at_guest_address(address - address % u64::from(access.bytes));
        let Some(element) = bytes.and_then(|bytes| bytes.get_mut(..access.bytes as usize)) else {
            return Ok(0);
        };
        act(&self.floats, access.action, element, vector(data.map(|word| word as u32)))
    }
}

/// Does to some bytes what a guest instruction does, and gives what it reads.
fn act(
    floats: &FloatUnit,
    action: GuestAction,
    element: &mut [u8],
    data: Bits,
) -> Result<Bits, Fault> {
    let (old, width) = (read(element), 8 * element.len() as u32);
    let ty = if width == 64 { Type::U64 } else { Type::U32 };
    let atomic = |atomic| apply(floats, atomic, ty, old, data);
    let on_halves = |op| {
        let half = |at: u32| {
            binary(floats, &Inst::new(op, Type::F16, []), [old, data].map(|it| it >> at & 0xffff))
        };
        Ok(half(0)? | half(16)? << 16)
    };
    let new = match action {
        GuestAction::Load | GuestAction::Invalidate => return Ok(old),
        GuestAction::LoadSigned => {
            return Ok(((old as i32) << (32 - width) >> (32 - width)).cast_unsigned().into());
        }
        GuestAction::Store | GuestAction::Exchange => data,
        GuestAction::Add => atomic(Atomic::IAdd)?,
        GuestAction::UnsignedMin => atomic(Atomic::UMin)?,
        GuestAction::UnsignedMax => atomic(Atomic::UMax)?,
        GuestAction::SignedMin => atomic(Atomic::SMin)?,
        GuestAction::SignedMax => atomic(Atomic::SMax)?,
        GuestAction::And => atomic(Atomic::BitAnd)?,
        GuestAction::Or => atomic(Atomic::BitOr)?,
        GuestAction::Xor => atomic(Atomic::BitXor)?,
        GuestAction::CompareSwap if old == data % (1 << width) => data >> width,
        GuestAction::CompareSwap => old,
        GuestAction::Increment if old < data => old + 1,
        GuestAction::Increment => 0,
        GuestAction::Decrement if old == 0 || old > data => data,
        GuestAction::Decrement => old - 1,
        GuestAction::AddFloat => {
            let sum = Inst::new(Op::FAdd, Type::F32, []).with_float_mode(FloatMode::FLUSH);
            binary(floats, &sum, [old, data])?
        }
        GuestAction::AddHalves => on_halves(Op::FAdd)?,
        GuestAction::MinHalves => on_halves(Op::FMin)?,
        GuestAction::MaxHalves => on_halves(Op::FMax)?,
    };
    write(element, new);
    Ok(old)
}

/// What an atomic operation leaves in memory.
fn apply(
    floats: &FloatUnit,
    atomic: Atomic,
    ty: Type,
    old: Bits,
    value: Bits,
) -> Result<Bits, Fault> {
    let op = match atomic {
        Atomic::Exchange => return Ok(value),
        Atomic::IAdd => Op::IAdd,
        Atomic::UMin => Op::UMin,
        Atomic::UMax => Op::UMax,
        Atomic::SMin => Op::SMin,
        Atomic::SMax => Op::SMax,
        Atomic::BitAnd => Op::BitAnd,
        Atomic::BitOr => Op::BitOr,
        Atomic::BitXor => Op::BitXor,
        Atomic::FAdd => Op::FAdd,
    };
    binary(floats, &Inst::new(op, ty, []), [old, value])
}

fn binary(floats: &FloatUnit, inst: &Inst, [a, b]: [Bits; 2]) -> Result<Bits, Fault> {
    scalar(floats, inst, inst.ty, [a as u64, b as u64, 0, 0])
}

fn read(element: &[u8]) -> Bits {
    element.iter().rfold(0, |bits, &byte| bits << 8 | Bits::from(byte))
}

fn write(element: &mut [u8], bits: Bits) {
    element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
}
