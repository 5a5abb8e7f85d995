//! Guest memory and constant buffers.

use heaviside::{Binding, ConstantAddress, Stage};
use heaviside_dumps::case::Output;

use super::{Planner, Result};
use crate::job::{Buffer, Range, Readback};

/// No host wants a range aligned to more than this. Host buffers start and end at multiples of it,
/// as an emulator's pages do, so that a guest address and its host address have the same low bits.
const PAGE: usize = 256;
/// The most that a guest's constant buffer can hold.
const BANK_BYTES: u32 = 1 << 16;
/// The widest element that a shader loads.
const VECTOR_BYTES: usize = 16;

/// A region of guest memory, and the host bytes that stand for it.
#[derive(Clone, Copy)]
pub(super) struct Region {
    address: u64,
    range: Range,
}

impl Planner<'_> {
    /// A new buffer: the data, and then zeros.
    pub fn add_buffer(&mut self, size: u64, data: Vec<u8>) -> Result<Range> {
        self.reserve(size)?;
        let (buffer, size) = (self.job.buffers.len(), size as usize);
        let pages = size.max(1).next_multiple_of(PAGE);
        self.job.buffers.push(Buffer { size: pages, data, addresses: Vec::new() });
        Ok(Range { buffer, offset: 0, size })
    }

    /// A new buffer of whole vectors, at least one.
    pub fn add_padded(&mut self, data: &[u8]) -> Result<Range> {
        self.add_buffer(data.len().max(1).next_multiple_of(VECTOR_BYTES) as u64, data.to_vec())
    }

    pub fn add_memory(&mut self) -> Result<()> {
        for (memory, number) in self.case.description().memory.iter().zip(0..) {
            let (contents, offset) = (self.case.blob(memory.data), memory.address as usize % PAGE);
            let data = [&[0; PAGE][..offset], contents].concat();
            let range = Range { offset, size: contents.len(), ..self.add_padded(&data)? };
            self.regions.push(Region { address: memory.address, range });
            self.read_back(Output::Memory(number), None, Readback::Buffer(range));
        }
        self.regions.sort_by_key(|region| region.address);
        Ok(())
    }

    /// As much of a constant buffer as the table says is used, and no more, so that a table that
    /// says too little gives a wrong result.
    pub fn bank(&mut self, stage: Stage, bank: u8, binding: &Binding) -> Result<Range> {
        let size = binding.bytes_used.unwrap_or(BANK_BYTES).max(1) as usize;
        let contents = self.case.bank(stage, bank);
        let data = contents[..size.min(contents.len())].to_vec();
        self.add_buffer(size.next_multiple_of(VECTOR_BYTES) as u64, data)
    }

    /// The host bytes from the address in a constant buffer to the end of its region.
    fn resolve(&self, stage: Stage, place: ConstantAddress) -> Option<Range> {
        let word =
            |offset| u64::from(self.case.word(stage, place.bank, u32::from(place.offset) + offset));
        let address = word(0) | word(4) << 32;
        let before = self.regions.partition_point(|region| region.address <= address);
        let Region { address: start, range } = self.regions[..before].last()?;
        let skipped =
            usize::try_from(address - start).ok().filter(|&skipped| skipped < range.size)?;
        Some(Range { offset: range.offset + skipped, size: range.size - skipped, ..*range })
    }

    /// How far before that address the range bound for it starts.
    pub fn remainder(&self, stage: Stage, place: ConstantAddress) -> usize {
        let alignment = (self.profile.limits.storage_alignment as usize).clamp(VECTOR_BYTES, PAGE);
        self.resolve(stage, place).map_or(0, |range| range.offset % alignment)
    }

    /// The range to bind for a storage descriptor, or for a bare pointer, which has no size.
    pub fn storage(
        &mut self,
        stage: Stage,
        place: ConstantAddress,
        has_size: bool,
    ) -> Result<Range> {
        let Some(Range { buffer, offset, mut size }) = self.resolve(stage, place) else {
            return self.add_padded(&[]);
        };
        let stated = self.case.word(stage, place.bank, u32::from(place.offset) + 8) as usize;
        // A size of zero is what follows a pointer that is no descriptor.
        if has_size && stated != 0 {
            size = size.min(stated);
        }
        let remainder = self.remainder(stage, place);
        Ok(Range {
            buffer,
            offset: offset - remainder,
            size: (size + remainder).next_multiple_of(4),
        })
    }

    /// See [`Source::MemoryMap`](heaviside::Source::MemoryMap).
    pub fn memory_map(&mut self) -> Result<Range> {
        const ENTRY: usize = size_of::<[u64; 4]>();
        let entries =
            self.regions.iter().map(|region| [region.address, region.range.size as u64, 0, 0]);
        let data = entries.flatten().flat_map(u64::to_le_bytes).collect();
        let map = self.add_buffer((self.regions.len().max(1) * ENTRY) as u64, data)?;
        let device_addresses = (2 * size_of::<u64>()..).step_by(ENTRY);
        let ranges = self.regions.iter().map(|region| region.range);
        self.job.buffers[map.buffer].addresses = device_addresses.zip(ranges).collect();
        Ok(map)
    }
}
