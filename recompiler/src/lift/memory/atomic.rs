//! `ATOM`, `ATOMS` and `RED`.

use heaviside_ir::Builder;
use heaviside_isa::op::{Atom, Atoms, Red};
use heaviside_isa::{AtomicOperation, AtomicType, Register};

use super::spaces::{Address, GuestSpace};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::memory::{Access, Action, Caching, first_words};

impl Lifter<'_> {
    pub(in crate::lift) fn atom(&mut self, op: Atom) -> Lifted {
        let address =
            Address::new(GuestSpace::Global, op.address, op.offset).wide_if(op.wide_address);
        self.report_mapped(op.dest_predicate);
        self.update_memory(op.dest, address, op.operation, op.data_type, [op.b, op.c])
    }

    pub(in crate::lift) fn atoms(&mut self, op: Atoms) -> Lifted {
        let address = Address::new(GuestSpace::Shared, op.address, op.offset);
        self.update_memory(op.dest, address, op.operation, op.data_type, [op.b, op.c])
    }

    pub(in crate::lift) fn red(&mut self, op: Red) -> Lifted {
        let address =
            Address::new(GuestSpace::Global, op.address, op.offset).wide_if(op.wide_address);
        self.update_memory(
            Register::ZERO,
            address,
            op.operation,
            op.data_type,
            [op.data, Register::ZERO],
        )
    }

    fn update_memory(
        &mut self,
        dest: Register,
        address: Address,
        operation: AtomicOperation,
        data_type: AtomicType,
        operands: [Register; 2],
    ) -> Lifted {
        let (action, count) = (action(operation, data_type)?, usize::from(data_type.registers()));
        let caching = if action == Action::Load { Caching::Coherent } else { Caching::Any };
        let access = Access { action, bytes: 4 * count as u32, caching };
        let data = first_words(access.operand_words(), |word| {
            self.register(operands[word / count].offset((word % count) as u8))
        });
        let mut old = self.access_memory(address, access, data)?;
        if matches!(operation, AtomicOperation::CompareStore | AtomicOperation::CompareStoreSpin) {
            let has_stored = (0..count).fold(Builder::TRUE, |all, word| {
                let is_equal = self.b.ieq(old[word], data[word]);
                self.b.and(all, is_equal)
            });
            old[..2].copy_from_slice(&[self.b.bits_if(has_stored, 1), Builder::ZERO]);
        }
        self.set_registers(dest, &old[..count]);
        Ok(())
    }
}

/// What the hardware does for an operation on a type. With some it only gives the old value.
pub(in crate::lift) fn action(operation: AtomicOperation, data_type: AtomicType) -> Lifted<Action> {
    use AtomicOperation::*;
    use AtomicType::*;
    Ok(match (operation, data_type) {
        (SafeAdd, _) => {
            return Err(ErrorKind::Refused(
                "SAFEADD serves the driver's queues, and is not documented",
            ));
        }
        (CompareSwap | CompareStore | CompareStoreSpin, _) => Action::CompareSwap,
        (Add, U32 | S32 | U64) => Action::Add,
        (Add, F32) => Action::AddFloat,
        (Add, F16x2) => Action::AddHalves,
        (Min, U32 | U64) => Action::UnsignedMin,
        (Min, S32 | S64) => Action::SignedMin,
        (Min, F16x2) => Action::MinHalves,
        (Max, U32 | U64) => Action::UnsignedMax,
        (Max, S32 | S64) => Action::SignedMax,
        (Max, F16x2) => Action::MaxHalves,
        (Increment, U32) => Action::Increment,
        (Decrement, U32) => Action::Decrement,
        (And, U32 | S32 | U64) => Action::And,
        (Or, U32 | S32 | U64) => Action::Or,
        (Xor, U32 | S32 | U64) => Action::Xor,
        (Exchange, U32 | S32 | U64) => Action::Exchange,
        _ => Action::Load,
    })
}
