//! Loads and stores of every width, in the elements that the host has.

use heaviside_ir::{Feature, Inst, Op, Space, Type, Value};

use super::{
    Access, Action, Location, Memory, NO_WORDS, Words, first_bit, first_words, narrow_part,
};

impl Memory<'_> {
    /// Makes an access, and gives the words that it read.
    #[inline(never)]
    pub(crate) fn access(&mut self, at: Location, access: Access, data: Words) -> Words {
        match self.program[at.buffer].space {
            Space::Storage if self.storage.checks_bounds => self.access_checked(at, access, data),
            Space::Shared if !access.is_load() => self.write_shared(at, access, data),
            _ => self.access_unchecked(at, access, data),
        }
    }

    #[cold]
    fn access_checked(&mut self, at: Location, access: Access, data: Words) -> Words {
        let first = self.word_index(at, access.words());
        let last = self.b.iadd_imm(first, access.words() as u32 - 1);
        let length = self.storage_words(at);
        let is_inside = self.b.ult(last, length);
        self.or_zeros(is_inside, |memory| memory.access_unchecked(at, access, data))
    }

    /// Drops a write past the end. Shared memory has no spare words to take it, as a private array
    /// has: a program may use all that the host allows.
    fn write_shared(&mut self, at: Location, access: Access, data: Words) -> Words {
        let last = self.program[at.buffer].bytes / 4 - access.words() as u32;
        let (index, at) = (self.array_index(at, 4), Location { is_inside: true, ..at });
        if self.b.upper_bound(index) <= last {
            return self.access_unchecked(at, access, data);
        }
        let is_inside = self.b.ule_imm(index, last);
        self.or_zeros(is_inside, |memory| memory.access_unchecked(at, access, data))
    }

    #[inline(always)]
    fn access_unchecked(&mut self, at: Location, access: Access, data: Words) -> Words {
        match access.action {
            Action::Load | Action::LoadSigned if access.bytes < 4 => {
                first_words(1, |_| self.load_narrow(at, access))
            }
            Action::Load | Action::LoadSigned => self.load_words(at, access.words()),
            Action::Store if access.bytes < 4 => {
                self.store_narrow(at, access.bytes, data[0]);
                NO_WORDS
            }
            Action::Store => {
                self.store_words(at, &data[..access.words()]);
                NO_WORDS
            }
            _ => self.update(at, access, data),
        }
    }

    /// Whether the memory can be seen as other elements than integer words.
    #[inline(never)]
    pub(super) fn has_typed_views(&mut self, at: Location) -> bool {
        match self.program[at.buffer].space {
            Space::Storage => self
                .program
                .prefer(self.storage.features.descriptor_aliasing, Feature::DescriptorAliasing),
            space => space == Space::Device,
        }
    }

    fn narrow_view(&mut self, at: Location, bytes: u32) -> Option<Type> {
        let features = &self.storage.features;
        let (ty, is_present, key) = if bytes == 1 {
            (Type::U8, features.int8, Feature::Int8)
        } else {
            (Type::U16, features.int16, Feature::Int16)
        };
        // A host may have narrow elements in buffers only, and not as a helper's parameters.
        (at.choice == Value::NONE
            && self.has_typed_views(at)
            && self.program.prefer(is_present, key))
        .then_some(ty)
    }

    /// The index operand for an element of a typed view.
    #[inline(always)]
    pub(super) fn element_index(&mut self, at: Location, bytes: u32) -> Value {
        if at.high == Value::NONE {
            return self.array_index(at, bytes);
        }
        let low = at.offset.sum(self.b);
        let low = self.b.bit_and_imm(low, bytes.wrapping_neg());
        self.b.pack64(Type::U64, [low, at.high])
    }

    /// The index of the element that holds a place.
    #[inline(always)]
    fn array_index(&mut self, at: Location, bytes: u32) -> Value {
        let (offset, elements) = at.offset.split(bytes);
        let (b, key) = (&mut *self.b, (offset, at.remainder, bytes));
        let first = self.recent.index.get(b, key).unwrap_or_else(|| {
            let first = Location { offset, ..at }.index(b, bytes);
            self.recent.index.set(b, key, first)
        });
        self.nth(first, elements)
    }

    /// The index operand for the first of `count` words. All of them lie inside a shared or private array.
    #[inline(always)]
    pub(super) fn word_index(&mut self, at: Location, count: usize) -> Value {
        let (buffer, count) = (self.program[at.buffer], count as u32);
        let words = buffer.bytes / 4;
        match buffer.space {
            Space::Shared if at.is_inside => self.array_index(at, 4),
            Space::Shared if words.is_power_of_two() => {
                let index = at.offset.wrapping_index(self.b, 4);
                self.b.bit_and_imm(index, words - count)
            }
            Space::Shared | Space::Private => {
                let index = self.array_index(at, 4);
                self.b.umin_imm(index, words - count)
            }
            _ => self.element_index(at, 4),
        }
    }

    /// The length of the storage buffer that holds a place.
    pub(crate) fn storage_words(&mut self, at: Location) -> Value {
        self.operate(at, Inst::new(Op::BufferWords, Type::U32, []))
    }

    pub(super) fn load(&mut self, at: Location, ty: Type, index: Value) -> Value {
        self.operate(at, Inst::new(Op::Load, ty, [index]))
    }

    fn store(&mut self, at: Location, index: Value, value: Value) {
        let ty = self.b.ty(value).as_integer();
        self.operate(at, Inst::new(Op::Store, ty, [index, value]));
    }

    #[inline(always)]
    pub(super) fn load_words(&mut self, at: Location, count: usize) -> Words {
        if count > 1 && self.has_typed_views(at) {
            let index = self.element_index(at, 4 * count as u32);
            let vector = self.load(at, Type::words(count), index);
            return first_words(count, |word| self.b.extract(vector, word));
        }
        let first = self.word_index(at, count);
        first_words(count, |word| {
            let index = self.nth(first, word as u32);
            self.load(at, Type::U32, index)
        })
    }

    #[inline(always)]
    pub(super) fn store_words(&mut self, at: Location, words: &[Value]) {
        if words.len() > 1 && self.has_typed_views(at) {
            let index = self.element_index(at, 4 * words.len() as u32);
            let vector = self.b.vector(words);
            return self.store(at, index, vector);
        }
        let first = self.word_index(at, words.len());
        for (position, &word) in (0..).zip(words) {
            let index = self.nth(first, position);
            self.store(at, index, word);
        }
    }

    #[inline(always)]
    fn nth(&mut self, first: Value, position: u32) -> Value {
        if position == 0 { first } else { self.b.iadd_imm(first, position) }
    }

    #[inline(never)]
    fn load_narrow(&mut self, at: Location, access: Access) -> Value {
        let signed = access.action == Action::LoadSigned;
        let Some(ty) = self.narrow_view(at, access.bytes) else {
            let word = self.load_words(at, 1)[0];
            let offset = at.bound_offset(self.b);
            return narrow_part(self.b, word, offset, access.bytes, signed);
        };
        let index = self.element_index(at, access.bytes);
        let narrow = self.load(at, ty, index);
        let word = self.b.convert(Op::UConvert, Type::U32, narrow);
        if signed { self.b.field(word, 0, 8 * access.bytes, true) } else { word }
    }

    #[inline(never)]
    fn store_narrow(&mut self, at: Location, bytes: u32, value: Value) {
        if let Some(ty) = self.narrow_view(at, bytes) {
            let index = self.element_index(at, bytes);
            let narrow = self.b.convert(Op::UConvert, ty, value);
            return self.store(at, index, narrow);
        }
        let offset = at.bound_offset(self.b);
        let (first_bit, bits) = (first_bit(self.b, offset, bytes), self.b.constant(8 * bytes));
        if self.program[at.buffer].space == Space::Private {
            let old = self.load_words(at, 1)[0];
            let new = self.b.insert_field(old, value, first_bit, bits);
            return self.store_words(at, &[new]);
        }
        // Other lanes own the rest of the word. An AND and an OR would mix two stores to one byte.
        self.update_word(at, |b, old| b.insert_field(old, value, first_bit, bits));
    }
}
