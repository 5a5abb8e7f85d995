//! The GPU's memory, and ranges of it.

/// Reads the GPU's virtual memory. Any function with the signature of [`Memory::read`] is one.
pub trait Memory {
    /// Copies bytes from an address, and says how many: fewer only where the mapping ends.
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize;

    /// The same for code that is asked for in advance, and may lie past a program's end. It may
    /// copy fewer bytes, or none: see [`Guest::read_ahead`](heaviside::Guest::read_ahead).
    fn read_ahead(&self, address: u64, buffer: &mut [u8]) -> usize {
        self.read(address, buffer)
    }
}

impl<F: Fn(u64, &mut [u8]) -> usize> Memory for F {
    #[inline]
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        self(address, buffer)
    }
}

/// A range of the GPU's virtual memory. The default is empty, which is how nothing is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// Its first address.
    pub address: u64,
    /// Its size, or [`Span::TO_THE_END`].
    pub bytes: u64,
}

impl Span {
    /// The size of a range that runs to the end of its mapping.
    pub const TO_THE_END: u64 = u64::MAX;

    /// From one address to another, both included.
    pub(crate) fn through(first: u64, last: u64) -> Self {
        Self { address: first, bytes: (last + 1).saturating_sub(first) }
    }

    /// The storage range that a host with this alignment can bind, and the bytes that it adds in front.
    pub(crate) fn aligned(self, alignment: u32) -> (Self, u32) {
        // Shaders count on the alignment of a vector, whatever the host allows.
        let remainder = self.address % u64::from(alignment.max(16));
        let bytes = match self.bytes {
            0 => 0,
            bytes => bytes
                .checked_add(remainder)
                .and_then(|it| it.checked_next_multiple_of(4))
                .unwrap_or(Self::TO_THE_END),
        };
        (Self { address: self.address - remainder, bytes }, remainder as u32)
    }
}
