//! From 64-bit guest addresses to the host's memory: a known binding, a search of several, or
//! the map of device addresses.

use heaviside_ir::{
    BufferId, Builder, ConstantAddress, Inst, Limit, Op, Profile, Source, Space, SupportValue,
    Type, Value,
};

use super::{has_device_addresses, storage_room};
use crate::DescriptorTable;
use crate::memory::{
    Access, BANK_BYTES, Caching, Last, Location, Memory, Offset, Storage, Wide, Words, add_wide,
    declare_buffer, find_buffer, first_words, is_less_wide, subtract_wide,
};

/// What the addresses in the guest's descriptors are multiples of.
const GUEST_ALIGNMENT: u32 = 16;
/// How many additions deep a base is looked for in an address.
const SUM_DEPTH: u32 = 4;
/// The most buffers that one access tests, which bounds the growth of the code.
pub(super) const LONG_SEARCH: usize = 64;
/// The words of an entry of [`Source::MemoryMap`].
const MAP_ENTRY_WORDS: u32 = 8;

/// The steps of the last access, which its neighbours mostly share.
#[derive(Debug, Default)]
pub(super) struct LastSteps {
    remainder: Last<BufferId, Value>,
    /// By a buffer and the low word of an address.
    location: Last<(BufferId, Value), Location>,
}

/// Adds global accesses to a function.
pub(super) struct Global<'a> {
    pub(super) memory: Memory<'a>,
    pub(super) profile: &'a Profile,
    pub(super) last: &'a mut LastSteps,
}

/// What a host's storage buffers can do.
pub(super) fn storage_of(profile: &Profile) -> Storage {
    Storage {
        features: profile.features,
        exact_floats: profile.exact_floats,
        checks_bounds: profile.workarounds.check_storage_bounds,
    }
}

impl Global<'_> {
    /// Declares that an access to a buffer must go past the host's caches as far as on the guest.
    pub(super) fn note_caching(&mut self, buffer: BufferId, caching: Caching) {
        let buffer = &mut self.memory.program[buffer];
        buffer.coherent |= caching != Caching::Any;
        buffer.volatile |= caching == Caching::Volatile;
    }

    /// Makes an access at a place in a storage buffer.
    pub(super) fn access(&mut self, at: Location, access: Access, data: Words) -> Words {
        self.note_caching(at.buffer, access.caching);
        self.memory.access(at, access, data)
    }

    /// The storage buffer for the address that a constant buffer holds at `pointer`. `None` if
    /// the host has no binding left, or device addresses serve better because the pointer has no size.
    pub(super) fn bind(
        &mut self,
        pointer: ConstantAddress,
        table: Option<DescriptorTable>,
    ) -> Option<BufferId> {
        // Drivers keep all their descriptors in one bank; the others are the application's.
        let is_bare = table.is_some_and(|table| table.first.bank != pointer.bank);
        let source = if is_bare { Source::Pointer(pointer) } else { Source::Descriptor(pointer) };
        find_buffer(self.memory.program, Space::Storage, source).or_else(|| {
            // The map needs a binding of its own.
            let has_map = has_device_addresses(self.profile);
            let has_room = storage_room(self.memory.program, self.profile) > usize::from(has_map);
            (has_room && !(has_map && is_bare))
                .then(|| declare_buffer(self.memory.program, Space::Storage, source, 0))
        })
    }

    /// Where an address lies that is known to be in a buffer from [`Global::bind`].
    pub(super) fn locate(&mut self, buffer: BufferId, low: Value) -> Location {
        if let Some(known) = self.last.location.get(self.memory.b, (buffer, low)) {
            return known;
        }
        let (pointer, _) = self.pointer_of(buffer);
        let offset = self.without_term(low, pointer, SUM_DEPTH).unwrap_or_else(|| {
            let base = self.descriptor_word(pointer, 0);
            self.memory.b.isub(low, base)
        });
        let offset = Offset::new(self.memory.b, offset, 0);
        let mut at = Location::new(buffer, offset);
        at.remainder = self.remainder(buffer);
        self.last.location.set(self.memory.b, (buffer, low), at)
    }

    /// Where the guest keeps a buffer's address, and whether a size follows.
    fn pointer_of(&self, buffer: BufferId) -> (ConstantAddress, bool) {
        match self.memory.program[buffer].source {
            Source::Descriptor(pointer) => (pointer, true),
            Source::Pointer(pointer) => (pointer, false),
            _ => unreachable!("only bound guest memory is located"),
        }
    }

    fn descriptor_word(&mut self, pointer: ConstantAddress, word: u32) -> Value {
        let bank =
            declare_buffer(self.memory.program, Space::Uniform, Source::Bank(pointer.bank), 0);
        let offset = (u32::from(pointer.offset) + 4 * word) % BANK_BYTES;
        self.memory.b.uniform(bank, offset)
    }

    /// A sum without one of its terms, if the constant buffer word at `term` is among them.
    fn without_term(&mut self, sum: Value, term: ConstantAddress, depth: u32) -> Option<Value> {
        let inst = self.memory.b.inst(sum);
        if self.memory.program.constant_address(&inst) == Some(term) {
            return Some(Builder::ZERO);
        }
        if depth == 0 || !matches!(inst.op, Op::IAdd | Op::ISub) {
            return None;
        }
        let (first, second) = (inst.operand(0), inst.operand(1));
        if inst.op == Op::IAdd
            && let Some(rest) = self.without_term(second, term, depth - 1)
        {
            return Some(self.memory.b.iadd(first, rest));
        }
        let rest = self.without_term(first, term, depth - 1)?;
        Some(self.memory.b.pure(Inst::new(inst.op, Type::U32, [rest, second])))
    }

    /// The bytes from the start of a buffer's binding to its guest address; absent if there are never any.
    fn remainder(&mut self, buffer: BufferId) -> Value {
        if let Some(known) = self.last.remainder.get(self.memory.b, buffer) {
            return known;
        }
        let (pointer, has_size) = self.pointer_of(buffer);
        let is_aligned = self.memory.program.prefer(
            self.profile.limits.storage_alignment <= GUEST_ALIGNMENT,
            Limit::StorageAlignment,
        );
        if is_aligned && has_size {
            return Value::NONE;
        }
        let bytes = if self.profile.renderer_block().is_some() {
            // Such a renderer rounds the address down, and does not say by how much.
            let address = self.descriptor_word(pointer, 0);
            self.memory
                .b
                .bit_and_imm(address, self.profile.limits.storage_alignment.saturating_sub(1))
        } else {
            self.memory.program.load_support(self.memory.b, SupportValue::StorageRemainder(pointer))
        };
        self.last.remainder.set(self.memory.b, buffer, bytes)
    }

    /// Makes an access in the first of the buffers that holds the address. If `is_complete`,
    /// one of them does; otherwise an address in none reads zeros.
    pub(super) fn access_by_search(
        &mut self,
        buffers: &[BufferId],
        is_complete: bool,
        address: Wide,
        access: Access,
        data: Words,
    ) -> Words {
        let tested = &buffers[..buffers.len() - usize::from(is_complete)];
        let mut numbers = [Value::NONE; LONG_SEARCH];
        let mut selector = Builder::ONES;
        for (position, &buffer) in tested.iter().enumerate().rev() {
            numbers[position] = self.memory.b.constant(position as u32);
            let is_inside = self.holds(buffer, address);
            selector = self.memory.b.select(is_inside, numbers[position], selector);
        }
        let marker = self.memory.b.begin_switch(selector);
        let mut arms = [[Builder::ZERO; 4]; LONG_SEARCH + 1];
        for (position, arm) in arms.iter_mut().enumerate().take(tested.len() + 1) {
            self.memory.b.begin_case(numbers[..tested.len()].get(position).copied());
            if let Some(&buffer) = buffers.get(position) {
                let at = self.locate(buffer, address[0]);
                *arm = self.access(at, access, data);
            }
        }
        self.memory.b.end_switch();
        first_words(access.result_words(), |word| {
            self.memory.b.phi(marker, Type::U32, arms[..=tested.len()].iter().map(|arm| arm[word]))
        })
    }

    /// Whether an address lies in the guest's range for a buffer.
    pub(super) fn holds(&mut self, buffer: BufferId, address: Wide) -> Value {
        let (pointer, has_size) = self.pointer_of(buffer);
        let [low, high] = [0, 1].map(|word| self.descriptor_word(pointer, word));
        let size =
            if has_size { self.descriptor_word(pointer, 2) } else { self.bound_bytes(buffer) };
        let b = &mut *self.memory.b;
        // What a borrow leaves of the address's high word is the same for every buffer.
        let (borrows, lessened) = (b.ult(address[0], low), b.iadd_imm(address[1], u32::MAX));
        let (rest, offset) = (b.select(borrows, lessened, address[1]), b.isub(address[0], low));
        let (is_near, is_below_end) = (b.ieq(rest, high), b.ult(offset, size));
        b.and(is_near, is_below_end)
    }

    /// The bytes that are bound from a buffer's guest address on.
    fn bound_bytes(&mut self, buffer: BufferId) -> Value {
        let words = self.memory.storage_words(Location::new(buffer, Offset::ZERO));
        let bytes = self.memory.b.shl_imm(words, 2);
        self.remainder(buffer)
            .present()
            .map_or(bytes, |remainder| self.memory.b.isub(bytes, remainder))
    }

    /// Makes an access at the device address that the memory map gives. Unmapped memory reads zeros.
    pub(super) fn access_by_map(&mut self, address: Wide, access: Access, data: Words) -> Words {
        let map = declare_buffer(self.memory.program, Space::Storage, Source::MemoryMap, 0);
        let field = |b: &mut Builder, entry: Value, field: u32| {
            let first = b.imul_imm(entry, MAP_ENTRY_WORDS);
            [0, 1].map(|word| {
                let index = b.iadd_imm(first, 2 * field + word);
                b.push(Inst::new(Op::Load, Type::U32, [index]).with_buffer(map))
            })
        };
        let words = self.memory.storage_words(Location::new(map, Offset::ZERO));
        let entries = self.memory.b.udiv_imm(words, MAP_ENTRY_WORDS);
        let [entry, _] = self.memory.b.repeat([Builder::ZERO, entries], |b, [first, count]| {
            let half = b.ushr_imm(count, 1);
            let middle = b.iadd(first, half);
            let start = field(b, middle, 0);
            let is_before = is_less_wide(b, address, start, false);
            let (first, count) = (b.select(is_before, first, middle), b.isub(count, half));
            ([first, count], b.ule_imm(count, 1))
        });
        let [start, size, device] = [0, 1, 2].map(|position| field(self.memory.b, entry, position));
        let offset = subtract_wide(self.memory.b, address, start);
        let is_mapped = is_less_wide(self.memory.b, offset, size, false);
        let buffer = declare_buffer(self.memory.program, Space::Device, Source::Internal, 0);
        self.note_caching(buffer, access.caching);
        self.memory.or_zeros(is_mapped, |memory| {
            let [low, high] = add_wide(memory.b, device, offset);
            let mut at = Location::new(buffer, Offset::new(memory.b, low, 0));
            at.high = high;
            memory.access(at, access, data)
        })
    }
}
