//! The memory that a dispatch works on.

use heaviside_ir::BufferId;

/// A device address holds the number of its allocation above this many bits of offset.
const OFFSET_BITS: u32 = 40;

/// Some bytes of one allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    allocation: usize,
    start: usize,
    size: usize,
}

impl Range {
    /// The `size` bytes from `offset` on, or as many of them as the range has.
    pub fn part(self, offset: usize, size: usize) -> Self {
        let offset = offset.min(self.size);
        Self { start: self.start + offset, size: size.min(self.size - offset), ..self }
    }

    /// The address at which [`Space::Device`](heaviside_ir::Space::Device) has its first byte.
    pub fn device_address(self) -> u64 {
        (self.allocation as u64 + 1) << OFFSET_BITS | self.start as u64
    }
}

/// Allocations, and the bindings and guest addresses through which a program reaches them.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    allocations: Vec<Vec<u8>>,
    bindings: Vec<Option<Range>>,
    /// Sorted by guest address.
    mappings: Vec<(u64, Range)>,
}

impl Memory {
    /// Makes an allocation of these bytes.
    pub fn add(&mut self, bytes: Vec<u8>) -> Range {
        let range = Range { allocation: self.allocations.len(), start: 0, size: bytes.len() };
        self.allocations.push(bytes);
        range
    }

    /// Binds a range to a uniform buffer, a storage buffer or push constants. Past its range, or
    /// without one, a buffer reads zeros and drops writes.
    pub fn bind(&mut self, buffer: BufferId, range: Range) {
        let index = usize::from(buffer.0);
        self.bindings.resize(self.bindings.len().max(index + 1), None);
        self.bindings[index] = Some(range);
    }

    /// Puts a range at a guest address, for the accesses that no pass has placed yet.
    pub fn map(&mut self, guest_address: u64, range: Range) {
        self.mappings.insert(self.mappings_up_to(guest_address), (guest_address, range));
    }

    /// The contents of a range of this memory.
    pub fn bytes(&self, range: Range) -> &[u8] {
        &self.allocations[range.allocation][range.start..][..range.size]
    }

    /// The same, to be changed.
    pub fn bytes_mut(&mut self, range: Range) -> &mut [u8] {
        &mut self.allocations[range.allocation][range.start..][..range.size]
    }

    /// The bytes that are bound to a buffer.
    pub(crate) fn bound(&mut self, buffer: BufferId) -> &mut [u8] {
        let range = self.bindings.get(usize::from(buffer.0)).copied().flatten();
        range.map_or(&mut [], |range| self.bytes_mut(range))
    }

    /// The bytes from a guest address to the end of its mapping.
    pub(crate) fn at_guest_address(&mut self, address: u64) -> Option<&mut [u8]> {
        let &(start, range) = self.mappings[..self.mappings_up_to(address)].last()?;
        self.bytes_mut(range).get_mut(usize::try_from(address - start).ok()?..)
    }

    /// The bytes from a device address to the end of its allocation.
    pub(crate) fn at_device_address(&mut self, address: u64) -> Option<&mut [u8]> {
        let allocation = ((address >> OFFSET_BITS) as usize).checked_sub(1)?;
        let offset = usize::try_from(address % (1 << OFFSET_BITS)).ok()?;
        self.allocations.get_mut(allocation)?.get_mut(offset..)
    }

    fn mappings_up_to(&self, address: u64) -> usize {
        self.mappings.partition_point(|&(start, _)| start <= address)
    }
}
