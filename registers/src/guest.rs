//! An engine and the GPU's memory: the guest of one draw or dispatch.

use heaviside::{
    ConstantAddress, Guest, HandleLocation, PipelineState, ProgramKind, Source, Stage, TextureInfo,
};

use crate::{Engine, Handle, Memory, Pool, SamplerDescriptor, Span, TextureHeader};

/// A [`Guest`] that answers from an [`Engine`] and the GPU's memory. It also finds what to bind.
#[derive(Clone, Copy, Debug)]
pub struct RegisterGuest<'a, M> {
    pub(crate) engine: &'a Engine,
    memory: M,
}

impl Engine {
    /// The guest as it is now. Making one costs nothing.
    #[inline]
    pub fn guest<M: Memory>(&self, memory: M) -> RegisterGuest<'_, M> {
        RegisterGuest { engine: self, memory }
    }
}

impl<M: Memory> RegisterGuest<'_, M> {
    /// The memory to bind for a constant buffer, a storage descriptor or a pointer, and `None` for
    /// any other source. A storage range starts early enough for the host's `storage_alignment`.
    /// Where the span is empty or not mapped, any buffer will do.
    pub fn buffer(&self, stage: Stage, source: Source, storage_alignment: u32) -> Option<Span> {
        let (place, bytes) = match source {
            Source::Bank(bank) => return Some(self.engine.bank(stage, bank)),
            Source::Descriptor(place) => (place, self.word_after(stage, place, 8).into()),
            Source::Pointer(place) => (place, Span::TO_THE_END),
            _ => return None,
        };
        Some(Span { address: self.pointer(stage, place), bytes }.aligned(storage_alignment).0)
    }

    /// The pools' entries that a handle names. For an element of an array, `displacement` is its
    /// index times the array's stride. `None` if the handle's memory is not mapped.
    #[inline]
    pub fn handle(&self, stage: Stage, at: &HandleLocation, displacement: u32) -> Option<Handle> {
        let mut is_mapped = true;
        let word = at.resolve(displacement, |bank, offset| {
            let word = self.constant(stage, bank, offset);
            is_mapped &= word.is_some();
            word.unwrap_or(0)
        });
        is_mapped.then(|| self.engine.pools.handle(word))
    }

    /// An entry of the texture pool, if it has one there.
    #[inline]
    pub fn texture_header(&self, index: u32) -> Option<TextureHeader> {
        self.descriptor(self.engine.pools.textures, index).map(TextureHeader)
    }

    /// An entry of the sampler pool, if it has one there.
    #[inline]
    pub fn sampler(&self, index: u32) -> Option<SamplerDescriptor> {
        self.descriptor(self.engine.pools.samplers, index).map(SamplerDescriptor)
    }

    /// The 64-bit address at a place in a constant buffer.
    pub(crate) fn pointer(&self, stage: Stage, place: ConstantAddress) -> u64 {
        let [low, high] = [0, 4].map(|past| u64::from(self.word_after(stage, place, past)));
        high << 32 | low
    }

    fn word_after(&self, stage: Stage, place: ConstantAddress, past: u32) -> u32 {
        self.constant(stage, place.bank, u32::from(place.offset) + past).unwrap_or(0)
    }

    #[inline]
    fn descriptor(&self, pool: Pool, index: u32) -> Option<[u32; 8]> {
        self.words(pool.entry(index)?)
    }

    #[inline]
    fn words<const N: usize>(&self, address: u64) -> Option<[u32; N]> {
        let mut words = [[0; 4]; N];
        let is_whole = self.memory.read(address, words.as_flattened_mut()) >= 4 * N;
        is_whole.then(|| words.map(u32::from_le_bytes))
    }

    fn code_address(&self, program: ProgramKind, offset: u32) -> Option<u64> {
        Some(
            self.engine.code_region + u64::from(self.program_address(program)?) + u64::from(offset),
        )
    }
}

impl<M: Memory> Guest for RegisterGuest<'_, M> {
    #[inline]
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.engine.programs[program as usize]
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.code_address(program, offset).map_or(0, |at| self.memory.read(at, buffer))
    }

    fn read_ahead(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.code_address(program, offset).map_or(0, |at| self.memory.read_ahead(at, buffer))
    }

    #[inline]
    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        let (Span { address, bytes }, offset) = (self.engine.bank(stage, bank), offset.into());
        if bytes <= offset {
            // That is what the GPU reads past the end of a constant buffer.
            return Some(0);
        }
        self.words(address.wrapping_add(offset)).map(|[word]| word)
    }

    #[inline]
    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        let Handle { texture, sampler } = self.handle(stage, handle, 0)?;
        self.texture_header(texture)?.info(self.sampler(sampler).as_ref())
    }

    #[inline]
    fn state(&self) -> &PipelineState {
        &self.engine.state
    }
}
