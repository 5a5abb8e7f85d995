//! A run of instructions, as words.

use spirv::Op as Spv;

/// The name of a SPIR-V type, value or block.
pub(crate) type Id = u32;

/// No id: an optional operand that is left out, or something not declared yet.
pub(crate) const ABSENT: Id = 0;

/// The most words that one instruction can have.
const MAX_WORDS: usize = u16::MAX as usize;

/// One of the sections into which SPIR-V sorts a module's instructions.
#[derive(Debug, Default)]
pub(crate) struct Section {
    pub words: Vec<u32>,
    /// Whether some instruction had more than [`MAX_WORDS`].
    pub overflowed: bool,
}

impl Section {
    pub fn clear(&mut self) {
        self.words.clear();
        self.overflowed = false;
    }

    /// Whether so many words can be written without growing.
    #[inline(always)]
    pub fn has_room(&self, words: usize) -> bool {
        words <= self.words.capacity() - self.words.len()
    }

    /// Writes an instruction of a fixed length.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, op: Spv, operands: [u32; N]) {
        self.write_parts(op, [], operands);
    }

    /// Writes two runs of operands as one instruction, with one check of the capacity.
    #[inline(always)]
    pub fn write_parts<const M: usize, const N: usize>(
        &mut self,
        op: Spv,
        first: [u32; M],
        second: [u32; N],
    ) {
        let length = 1 + M + N;
        // Word by word: a copied array would be put together in wider registers first.
        self.words.extend((0..length).map(|position| match position {
            0 => (length as u32) << 16 | op as u32,
            _ if position <= M => first[position - 1],
            _ => second[position - 1 - M],
        }));
    }

    /// Writes an instruction whose operands `fill` appends.
    #[inline]
    pub fn write_with(&mut self, op: Spv, fill: impl FnOnce(&mut Vec<u32>)) {
        let start = self.words.len();
        self.words.push(op as u32);
        fill(&mut self.words);
        let length = self.words.len() - start;
        self.overflowed |= length > MAX_WORDS;
        self.words[start] |= (length as u32) << 16;
    }

    /// Writes an instruction that has a literal string among its operands.
    pub fn write_text(&mut self, op: Spv, before: &[u32], text: impl AsRef<[u8]>, after: &[u32]) {
        self.write_with(op, |words| {
            words.extend_from_slice(before);
            let (whole, rest) = text.as_ref().as_chunks();
            words.extend(whole.iter().copied().map(u32::from_le_bytes));
            words.push(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
            words.extend_from_slice(after);
        });
    }
}
