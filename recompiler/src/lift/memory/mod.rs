//! Constant, global, shared, local and generic memory.

pub(super) mod atomic;
mod constant;
mod spaces;

use heaviside_ir::{Builder, Inst, MemoryScope, Op, Stage, Type, Value};
use heaviside_isa::op::{Cctl, Ld, Ldg, Ldl, Lds, Membar, St, Stg, Stl, Sts};
use heaviside_isa::{
    AccessSize, Cache, CacheOperation, FenceScope, LoadCache, Predicate, Register, StoreCache,
};

use self::spaces::{Address, Array, GuestSpace};
use super::{Lifted, Lifter};
use crate::memory::{Access, Action, Caching, Last, Memory, NO_WORDS, Recent, first_words};

/// What is known of the memory that the program has used so far.
#[derive(Debug, Default)]
pub(super) struct State {
    shared: Option<Array>,
    local: Option<Array>,
    /// The row of a bank that was loaded last, which the loads of its other words share.
    last_row: Last<constant::Row, Value>,
    recent: Recent,
}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_memory(&mut self) {
        self.scratch.memory = State::default();
    }

    fn memory(&mut self) -> Memory<'_> {
        Memory::for_arrays(self.b, self.program, &mut self.scratch.memory.recent)
    }

    pub(super) fn ld(&mut self, op: Ld) -> Lifted {
        // Its predicate only repeats what the address says.
        let address =
            Address::new(GuestSpace::Generic, op.address, op.offset).wide_if(op.wide_address);
        self.load_memory(op.dest, address, op.size, op.cache)
    }

    pub(super) fn ldg(&mut self, op: Ldg) -> Lifted {
        let address =
            Address::new(GuestSpace::Global, op.address, op.offset).wide_if(op.wide_address);
        self.report_mapped(op.dest_predicate);
        self.load_memory(op.dest, address, op.size, op.cache)
    }

    pub(super) fn lds(&mut self, op: Lds) -> Lifted {
        self.load_memory(
            op.dest,
            Address::new(GuestSpace::Shared, op.address, op.offset),
            op.size,
            LoadCache::All,
        )
    }

    pub(super) fn ldl(&mut self, op: Ldl) -> Lifted {
        self.load_memory(
            op.dest,
            Address::new(GuestSpace::Local, op.address, op.offset),
            op.size,
            op.cache,
        )
    }

    pub(super) fn st(&mut self, op: St) -> Lifted {
        let address =
            Address::new(GuestSpace::Generic, op.address, op.offset).wide_if(op.wide_address);
        self.store_memory(address, op.data, op.size, op.cache)
    }

    pub(super) fn stg(&mut self, op: Stg) -> Lifted {
        let address =
            Address::new(GuestSpace::Global, op.address, op.offset).wide_if(op.wide_address);
        self.store_memory(address, op.data, op.size, op.cache)
    }

    pub(super) fn sts(&mut self, op: Sts) -> Lifted {
        let address = Address::new(GuestSpace::Shared, op.address, op.offset);
        self.store_memory(address, op.data, op.size, StoreCache::WriteBack)
    }

    pub(super) fn stl(&mut self, op: Stl) -> Lifted {
        self.store_memory(
            Address::new(GuestSpace::Local, op.address, op.offset),
            op.data,
            op.size,
            op.cache,
        )
    }

    fn load_memory(
        &mut self,
        dest: Register,
        address: Address,
        size: AccessSize,
        cache: LoadCache,
    ) -> Lifted {
        let action = if size.is_signed() { Action::LoadSigned } else { Action::Load };
        let caching = match cache {
            LoadCache::Global => Caching::Coherent,
            LoadCache::Volatile => Caching::Volatile,
            LoadCache::All | LoadCache::Invariant | LoadCache::LastUse => Caching::Any,
        };
        let access = Access { action, bytes: size.bytes().into(), caching };
        let words = self.access_memory(address, access, NO_WORDS)?;
        self.set_registers(dest, &words[..access.words()]);
        Ok(())
    }

    fn store_memory(
        &mut self,
        address: Address,
        data: Register,
        size: AccessSize,
        cache: StoreCache,
    ) -> Lifted {
        let caching = match cache {
            StoreCache::Global => Caching::Coherent,
            StoreCache::WriteThrough => Caching::Volatile,
            StoreCache::WriteBack | StoreCache::Streaming => Caching::Any,
        };
        let access = Access { action: Action::Store, bytes: size.bytes().into(), caching };
        let data = first_words(access.words(), |word| self.register(data.offset(word as u8)));
        self.access_memory(address, access, data).map(drop)
    }

    /// Clears the predicate by which an access tells that it met a hole in sparse memory.
    fn report_mapped(&mut self, is_unmapped: Predicate) {
        if is_unmapped != Predicate::TRUE {
            self.approximate("sparse memory is reported as mapped");
            self.set_predicate(is_unmapped, Builder::FALSE);
        }
    }

    pub(super) fn membar(&mut self, op: Membar) {
        let is_local = op.scope == FenceScope::Workgroup && self.stage == Stage::Compute;
        let scope = if is_local { MemoryScope::Workgroup } else { MemoryScope::Device };
        // NVIDIA's compiler puts one after each barrier, which on a host orders as much.
        if !is_local || self.b.function().insts.last().is_none_or(|last| last.op != Op::Barrier) {
            self.fence(scope);
        }
    }

    /// Only invalidation can change what a program sees: it must then read what others wrote.
    pub(super) fn cctl(&mut self, op: Cctl) {
        let invalidates =
            matches!(op.operation, CacheOperation::Invalidate | CacheOperation::InvalidateAll);
        if invalidates && op.cache == Cache::Data {
            let address =
                Address::new(GuestSpace::Generic, op.address, op.offset).wide_if(op.wide_address);
            let access =
                Access { action: Action::Invalidate, bytes: 4, caching: Caching::Coherent };
            access.defer(self.b, self.address_words(address), op.offset, NO_WORDS);
        }
    }

    /// Drops the texture cache, so that later fetches see earlier writes.
    pub(super) fn cctlt(&mut self) {
        self.fence(MemoryScope::Device);
    }

    fn fence(&mut self, scope: MemoryScope) {
        self.b.push(Inst::new(Op::Fence, Type::Void, []).with_memory_scope(scope));
    }
}
