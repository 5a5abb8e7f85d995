//! Follows a handle back to the constant buffer words that it is made of.

use heaviside_ir::{Behaviour, Builder, ConstantAddress, HandleLocation, HandlePart, Op, Value};

use crate::lift::Lifter;
use crate::memory::{BANK_BYTES, Offset};

/// The most values that one search looks at, which keeps its cost constant.
const SEARCH_LIMIT: usize = 48;
/// The most masks and shifts that a word is followed through.
const STEP_LIMIT: usize = 8;
/// The position of the sampler's index in a handle.
pub(super) const SAMPLER_SHIFT: u32 = 20;

/// One place that a handle may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    /// Of the handle, or of an array's first element.
    pub(super) location: HandleLocation,
    pub(super) array: Option<ArrayIndex>,
}

/// The run-time part of the address of an array's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ArrayIndex {
    /// The distance from the first element.
    pub(super) bytes: Value,
    /// The base-two logarithm of the bytes from one element to the next.
    pub(super) stride_shift: u32,
    /// The most elements that the index can reach.
    pub(super) reach: u32,
}

impl ArrayIndex {
    /// The handle of an element that lies inside the bank.
    pub(super) fn element_at(self, mut array: HandleLocation, element: u32) -> HandleLocation {
        array.first.address.offset += (element << self.stride_shift) as u16;
        array
    }
}

/// A word that was loaded from a place known only at run time.
#[derive(Clone, Copy, Debug)]
pub(super) struct IndexedWord {
    value: Value,
    bank: u8,
    offset: Offset,
}

/// What is known of where a handle comes from.
#[derive(Debug, Default)]
pub(super) struct Trace {
    pub(super) origins: Vec<Origin>,
    /// Whether it can come from nowhere else.
    pub(super) is_complete: bool,
    /// Whether it passed a phi, a select or a shuffle, which an array's index does not follow.
    pub(super) is_merged: bool,
    /// The values that the searches in progress have found.
    found: Vec<Value>,
}

impl Lifter<'_> {
    pub(super) fn trace_handle(&self, handle: Value, trace: &mut Trace) {
        trace.origins.clear();
        trace.found.clear();
        (trace.is_complete, trace.is_merged) = (true, false);
        let wholes = self.find_sources(handle, trace);
        for position in wholes.clone() {
            let whole = trace.found[position];
            match self.as_halves(whole) {
                Some(halves) => self.trace_halves(halves, trace),
                None => trace.add(self.as_part(Bits::all(whole)).map(|(first, array)| Origin {
                    location: HandleLocation { first, second: None },
                    array,
                })),
            }
            trace.found.truncate(wholes.end);
        }
    }

    /// Pairs everything that one half may be with everything that the other may be.
    fn trace_halves(&self, halves: [Bits; 2], trace: &mut Trace) {
        let [first, second] = halves.map(|half| self.peel(half));
        let firsts = self.find_sources(first.word, trace);
        let seconds = self.find_sources(second.word, trace);
        for one in firsts {
            let one = self.as_part(Bits { word: trace.found[one], ..first });
            for other in seconds.clone() {
                let other = self.as_part(Bits { word: trace.found[other], ..second });
                trace.add(one.zip(other).and_then(|(one, other)| join(one, other)));
            }
        }
    }

    /// Appends to `trace.found` the values that reach one through phis, selects and shuffles.
    fn find_sources(&self, value: Value, trace: &mut Trace) -> std::ops::Range<usize> {
        let function = self.b.function();
        let start = trace.found.len();
        trace.found.push(value);
        let mut next = start;
        while let Some(&value) = trace.found.get(next) {
            next += 1;
            let Some(inputs) = self.merged_inputs(value) else { continue };
            trace.is_merged = true;
            trace.is_complete &= !self.awaits_back_edges(value);
            for input in function.operands(&function[value]).take(inputs.end).skip(inputs.start) {
                if trace.found.len() - start == SEARCH_LIMIT {
                    trace.is_complete = false;
                    break;
                }
                if input != Builder::UNSET && !trace.found[start..].contains(&input) {
                    trace.found.push(input);
                }
            }
        }
        let mut end = start;
        for position in start..trace.found.len() {
            if self.merged_inputs(trace.found[position]).is_none() {
                trace.found.swap(end, position);
                end += 1;
            }
        }
        trace.found.truncate(end);
        start..end
    }

    /// The positions of the operands of which a value is always one.
    fn merged_inputs(&self, value: Value) -> Option<std::ops::Range<usize>> {
        let inst = self.b.inst(value);
        // A write under the condition that holds here hides what the register had before.
        let arms = |condition, first: usize| match self.b.known_truth(condition) {
            Some(holds) => first + usize::from(!holds)..first + usize::from(!holds) + 1,
            None => first..first + 2,
        };
        match inst.op {
            Op::Phi => match self.b.as_binary(Value(inst.immediate()), Op::If) {
                Some((condition, _)) if inst.list().len() == 2 => Some(arms(condition, 0)),
                _ => Some(0..usize::MAX),
            },
            Op::Select if self.as_indexed_word(value).is_none() => Some(arms(inst.operand(0), 1)),
            Op::WarpShuffle | Op::QuadShuffle => Some(0..1),
            _ => None,
        }
    }

    /// Whether a value is a phi of a loop that is still being lifted.
    fn awaits_back_edges(&self, value: Value) -> bool {
        let inst = self.b.inst(value);
        inst.op == Op::Phi && {
            let marker = self.b.inst(Value(inst.immediate()));
            marker.op == Op::Loop && marker.immediate() == 0
        }
    }

    /// The two words that a handle joins.
    fn as_halves(&self, handle: Value) -> Option<[Bits; 2]> {
        let inst = self.b.inst(handle);
        match inst.op {
            Op::BitOr | Op::IAdd => {
                let halves = [0, 1].map(|position| Bits::all(inst.operand(position)));
                // Adding a sampler's index in its place carries nothing.
                let is_sampler =
                    |half: &Bits| self.peel(*half).mask.trailing_zeros() >= SAMPLER_SHIFT;
                (inst.op == Op::BitOr || halves.iter().any(is_sampler)).then_some(halves)
            }
            Op::InsertField => {
                let &[base, insert, offset, count] = self.b.function().list(&inst) else {
                    return None;
                };
                let shift = self.b.as_constant(offset).filter(|&offset| offset < 32)?;
                let mask =
                    u32::MAX.checked_shr(32u32.checked_sub(self.b.as_constant(count)?)?)? << shift;
                Some([
                    Bits { word: base, shift: 0, mask: !mask },
                    Bits { word: insert, shift, mask },
                ])
            }
            _ => None,
        }
    }

    /// Moves constant masks and left shifts from the word into the description.
    fn peel(&self, mut bits: Bits) -> Bits {
        for _ in 0..STEP_LIMIT {
            if let Some((word, mask)) = self.b.as_binary_with_constant(bits.word, Op::BitAnd) {
                bits = Bits { word, mask: bits.mask & mask << bits.shift, ..bits };
            } else if let Some((word, count)) = self.b.as_binary_with_constant(bits.word, Op::Shl)
                && let shift @ ..32 = bits.shift.saturating_add(count)
            {
                bits = Bits { word, shift, mask: bits.mask & u32::MAX << shift };
            } else {
                break;
            }
        }
        bits
    }

    fn as_part(&self, bits: Bits) -> Option<(HandlePart, Option<ArrayIndex>)> {
        let Bits { word, shift, mask } = self.peel(bits);
        let (address, array) = match self.as_constant_word(word) {
            Some(address) => (address, None),
            None => self.as_array_element(word).map(|(address, index)| (address, Some(index)))?,
        };
        Some((HandlePart { address, shift: shift as u8, mask }, array))
    }

    /// Notes the words that an `LDC` with a run-time offset gives, as any may be a handle.
    #[inline]
    pub(in crate::lift) fn note_indexed_words(
        &mut self,
        words: &[Value],
        bank: u8,
        offset: Offset,
    ) {
        let known = &mut self.scratch.texture.indexed_words;
        for (word, &value) in (0..).zip(words) {
            let displacement = offset.displacement.wrapping_add(4 * word);
            // An earlier value is a repeated load, and is already there.
            if known.last().is_none_or(|last| last.value < value) {
                known.push(IndexedWord { value, bank, offset: Offset { displacement, ..offset } });
            }
        }
    }

    fn as_indexed_word(&self, value: Value) -> Option<IndexedWord> {
        let known = &self.scratch.texture.indexed_words;
        known.binary_search_by_key(&value, |word| word.value).ok().map(|position| known[position])
    }

    /// Splits the address of a loaded word into an array's start and a multiple of its stride.
    fn as_array_element(&self, value: Value) -> Option<(ConstantAddress, ArrayIndex)> {
        let IndexedWord { bank, offset: Offset { base, displacement }, .. } =
            self.as_indexed_word(value)?;
        let stride_shift = match self.b.as_binary_with_constant(base, Op::Shl) {
            Some((_, count)) => count,
            None => self.b.low_zero_bits(base),
        };
        let stride_shift = stride_shift.clamp(2, 15);
        let reach = (self.b.upper_bound(base).min(BANK_BYTES - 1) >> stride_shift) + 1;
        let offset = u16::try_from(displacement & !3).ok()?;
        Some((ConstantAddress { bank, offset }, ArrayIndex { bytes: base, stride_shift, reach }))
    }

    /// Whether a value is plainly the same in every lane.
    pub(super) fn is_uniform(&self, value: Value) -> bool {
        let mut pending = [value; STEP_LIMIT];
        let mut count = 1;
        for _ in 0..SEARCH_LIMIT {
            if count == 0 {
                return true;
            }
            count -= 1;
            let inst = self.b.inst(pending[count]);
            let is_plain = match inst.op {
                Op::LoadInput | Op::WarpLane => false,
                op => op.behaviour() <= Behaviour::Pure && !op.has_list(),
            };
            if !is_plain || count + inst.op.inline_operands() > STEP_LIMIT {
                return false;
            }
            for operand in self.b.function().operands(&inst) {
                pending[count] = operand;
                count += 1;
            }
        }
        false
    }
}

/// `(word << shift) & mask`.
#[derive(Clone, Copy, Debug)]
struct Bits {
    word: Value,
    shift: u32,
    mask: u32,
}

impl Bits {
    fn all(word: Value) -> Self {
        Self { word, shift: 0, mask: u32::MAX }
    }
}

/// The origin of two parts that are ORed. Only one may be an array, and that one comes first.
fn join(
    one: (HandlePart, Option<ArrayIndex>),
    other: (HandlePart, Option<ArrayIndex>),
) -> Option<Origin> {
    let order = |(part, array): (HandlePart, Option<ArrayIndex>)| {
        (array.is_none(), part.mask.trailing_zeros(), part.address)
    };
    let ((first, array), (second, second_array)) =
        if order(one) <= order(other) { (one, other) } else { (other, one) };
    second_array
        .is_none()
        .then_some(Origin { location: HandleLocation { first, second: Some(second) }, array })
}

impl Trace {
    fn add(&mut self, origin: Option<Origin>) {
        match origin {
            Some(origin) if self.origins.contains(&origin) => {}
            Some(origin) if self.origins.len() < SEARCH_LIMIT => self.origins.push(origin),
            _ => self.is_complete = false,
        }
    }
}
