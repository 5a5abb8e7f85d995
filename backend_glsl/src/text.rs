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

/// Growing ASCII text.
#[derive(Debug, Default)]
pub struct Text(Vec<u8>);

impl Text {
    /// Empties it, and makes room for about so many instructions of the IR.
    pub fn start(&mut self, instructions: usize) {
        self.0.clear();
        self.0.reserve(8 * instructions);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    /// Appends the first `length` of `bytes`.
    #[inline(always)]
    pub fn prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize) -> &mut Self {
        let end = self.0.len() + length;
        self.0.extend_from_slice(bytes);
        self.0.truncate(end);
        self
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
        &self.0[start..]
    }

    /// The parts of the text, in the order given.
    pub fn assemble<const N: usize>(&self, parts: [Range<usize>; N]) -> String {
        let text = simdutf8::basic::from_utf8(&self.0).expect("the text is ASCII");
        parts.map(|part| &text[part]).concat()
    }
}
