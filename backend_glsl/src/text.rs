//! The output buffer. Nothing here goes through `core::fmt`, which would cost more than all the rest.

use std::ops::Range;

/// At most `N` bytes of text, padded so that appending them is a copy of fixed size.
#[derive(Clone, Copy, Debug)]
pub struct Word<const N: usize> {
    bytes: [u8; N],
    length: u8,
}

impl<const N: usize> Default for Word<N> {
    fn default() -> Self {
        Self { bytes: [0; N], length: 0 }
    }
}

impl<const N: usize> Word<N> {
    #[inline]
    pub const fn new(text: &[u8]) -> Self {
        let mut bytes = [0; N];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text);
        Self { bytes, length: text.len() as u8 }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// A word for each text.
    pub const fn each<const COUNT: usize>(texts: [&str; COUNT]) -> [Self; COUNT] {
        let (mut words, mut index) = ([Self::new(b""); COUNT], 0);
        while index < COUNT {
            words[index] = Self::new(texts[index].as_bytes());
            index += 1;
        }
        words
    }

    /// The name of a vector, followed by a dot and the letter of a component.
    #[inline]
    pub fn with_component(mut self, letter: u8) -> Self {
        self.bytes[self.length.into()..][..2].copy_from_slice(&[b'.', letter]);
        self.length += 2;
        self
    }

    /// For a word that is a letter and a number: gives it with another letter, and counts up.
    #[inline]
    pub fn take_name(&mut self, letter: u8) -> Self {
        let mut name = *self;
        name.bytes[0] = letter;
        let mut position = usize::from(self.length) - 1;
        while self.bytes[position] == b'9' {
            self.bytes[position] = b'0';
            position -= 1;
        }
        if position == 0 {
            self.bytes[usize::from(self.length)] = b'0';
            self.length += 1;
            position = 1;
        }
        self.bytes[position] += 1;
        name
    }
}

/// ASCII text that can only grow. Its spare room is initialised, so a padded word is stored whole, and only
/// the length tells how much of it counts.
#[derive(Debug, Default)]
pub struct Text {
    room: Vec<u8>,
    length: u32,
}

impl Text {
    /// Empties it, and makes room for about so many instructions of the IR.
    pub fn start(&mut self, instructions: usize) {
        self.length = 0;
        self.room.reserve((8 * instructions).saturating_sub(self.room.len()));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length as usize
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.prefix(bytes, bytes.len())
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.bytes(&[byte])
    }

    /// Appends the first `length` of `bytes`.
    #[inline(always)]
    pub fn prefix(&mut self, bytes: &[u8], length: usize) -> &mut Self {
        let start = self.len();
        match self.room.get_mut(start..start + bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.grow_by(bytes),
        }
        self.length = (start + length) as u32;
        self
    }

    #[cold]
    #[inline(never)]
    fn grow_by(&mut self, bytes: &[u8]) {
        self.room.truncate(self.len());
        self.room.extend_from_slice(bytes);
        self.room.resize(self.room.capacity(), 0);
    }

    #[inline(always)]
    pub fn word<const N: usize>(&mut self, word: &Word<N>) -> &mut Self {
        self.prefix(&word.bytes, word.length.into())
    }

    #[inline]
    pub fn decimal(&mut self, number: impl Into<u64>) -> &mut Self {
        match number.into() {
            digit @ ..10 => self.byte(b'0' + digit as u8),
            pair @ ..100 => self.bytes(&[b'0' + pair as u8 / 10, b'0' + pair as u8 % 10]),
            number => self.long_decimal(number),
        }
    }

    #[inline(never)]
    fn long_decimal(&mut self, number: u64) -> &mut Self {
        self.push(itoa::Buffer::new().format(number))
    }

    /// `0x` and at least `digits` digits.
    pub fn hexadecimal(&mut self, number: u64, digits: u32) -> &mut Self {
        self.push("0x");
        let count = (u64::BITS - number.leading_zeros()).div_ceil(4).max(digits) as usize;
        let (mut spelled, mut rest) = ([0; 16], number);
        for digit in spelled[..count].iter_mut().rev() {
            *digit = b"0123456789abcdef"[rest as usize & 15];
            rest >>= 4;
        }
        self.prefix(&spelled, count)
    }

    /// A dot and the letter that selects a component of a vector.
    #[inline]
    pub fn component_of(&mut self, component: impl Into<u32>) -> &mut Self {
        self.bytes(&[b'.', b"xyzw"[component.into() as usize & 3]])
    }

    /// The text from `start` on.
    pub fn since(&self, start: usize) -> &[u8] {
        &self.room[start..self.len()]
    }

    /// The parts of the text, in the order given.
    pub fn assemble<const N: usize>(&self, parts: [Range<usize>; N]) -> String {
        let text = simdutf8::basic::from_utf8(self.since(0)).expect("the text is ASCII");
        parts.map(|part| &text[part]).concat()
    }
}
