//! Follows a handle back to the constant buffer words and the constants that it is made of.

use heaviside_ir::{
    Builder, ConstantAddress, Function, HandleLocation, HandlePart, Op, Program, Source, Value,
};

use super::SAMPLER_SHIFT;
use crate::memory::{BANK_BYTES, Offset};

/// The most values that one search looks at, which keeps its cost constant.
const SEARCH_LIMIT: usize = 48;
/// The most masks and shifts that a word is followed through.
const STEP_LIMIT: usize = 8;

/// One place that a handle may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// Of the handle, or of an array's first element.
    pub(crate) location: HandleLocation,
    pub(crate) array: Option<ArrayIndex>,
}

/// The run-time part of the address of an array's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ArrayIndex {
    /// The distance from the first element.
    pub(crate) bytes: Value,
    /// The base-two logarithm of the bytes from one element to the next.
    pub(crate) stride_shift: u32,
    /// The most elements that the index can reach.
    pub(crate) reach: u32,
}

impl ArrayIndex {
    pub(crate) fn source(self, first: HandleLocation) -> Source {
        Source::Handle { location: first, stride: 1 << self.stride_shift }
    }
}

/// A word that was loaded from a place known only at run time.
#[derive(Clone, Copy, Debug)]
struct IndexedWord {
    value: Value,
    bank: u8,
    offset: Offset,
}

/// The words that `LDC` has given from run-time offsets, any of which may be a handle.
#[derive(Debug, Default)]
pub(crate) struct IndexedWords {
    /// In the order of their values.
    words: Vec<IndexedWord>,
}

impl IndexedWords {
    pub(crate) fn clear(&mut self) {
        self.words.clear();
    }

    #[inline]
    pub(crate) fn note(&mut self, words: &[Value], bank: u8, offset: Offset) {
        for (word, &value) in (0..).zip(words) {
            let offset =
                Offset { displacement: offset.displacement.wrapping_add(4 * word), ..offset };
            // An earlier value is a repeated load, and is already there.
            if self.words.last().is_none_or(|last| last.value < value) {
                self.words.push(IndexedWord { value, bank, offset });
            }
        }
    }
}

/// What is known of where a handle comes from.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) origins: Vec<Origin>,
    /// Whether it can come from nowhere else.
    pub(crate) is_complete: bool,
    /// Whether it passed a phi, a select or a shuffle, which an array's index does not follow.
    pub(crate) is_merged: bool,
    /// The values that the searches in progress have found.
    found: Vec<Value>,
}

/// Traces the handles of one function.
pub(crate) struct Tracer<'a> {
    function: &'a Function,
    program: &'a Program,
    /// What the lifter knows besides, while it is building the function.
    lifting: Option<(&'a Builder, &'a IndexedWords)>,
}

impl<'a> Tracer<'a> {
    /// For the code lifted so far. It sees arrays, but not what an open loop will do to a handle.
    pub(crate) fn while_lifting(
        b: &'a Builder,
        program: &'a Program,
        words: &'a IndexedWords,
    ) -> Self {
        Self { function: b.function(), program, lifting: Some((b, words)) }
    }

    /// For a finished program. It sees round loops, but no arrays.
    pub(crate) fn of(program: &'a Program) -> Self {
        Self { function: &program.main, program, lifting: None }
    }

    pub(crate) fn trace(&self, handle: Value, trace: &mut Trace) {
        trace.origins.clear();
        trace.found.clear();
        (trace.is_complete, trace.is_merged) = (true, false);
        let wholes = self.find_sources(handle, trace);
        for position in wholes.clone() {
            let whole = trace.found[position];
            match self.as_halves(whole) {
                Some(halves) => self.trace_halves(halves, trace),
                None => trace.add(self.as_origin(Bits::all(whole))),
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
            let one = self.as_origin(Bits { word: trace.found[one], ..first });
            for other in seconds.clone() {
                let other = self.as_origin(Bits { word: trace.found[other], ..second });
                trace.add(one.zip(other).and_then(|(one, other)| join(one, other)));
            }
        }
    }

    /// Appends to `trace.found` the values that reach one through phis, selects and shuffles.
    fn find_sources(&self, value: Value, trace: &mut Trace) -> std::ops::Range<usize> {
        let function = self.function;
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
        let inst = self.function[value];
        // A write under the condition that holds here hides what the register had before.
        let truth = |condition| self.lifting.and_then(|(b, _)| b.known_truth(condition));
        let arms = |condition, first: usize| match truth(condition) {
            Some(holds) => first + usize::from(!holds)..first + usize::from(!holds) + 1,
            None => first..first + 2,
        };
        match inst.op {
            Op::Phi => match self.function[inst.opening_marker()] {
                marker if marker.op == Op::If && inst.list().len() == 2 => {
                    Some(arms(marker.operand(0), 0))
                }
                _ => Some(0..usize::MAX),
            },
            Op::Select if self.as_indexed_word(value).is_none() => Some(arms(inst.operand(0), 1)),
            Op::WarpShuffle | Op::QuadShuffle => Some(0..1),
            _ => None,
        }
    }

    /// Whether a value is a phi of a loop that is still being lifted.
    fn awaits_back_edges(&self, value: Value) -> bool {
        let inst = self.function[value];
        inst.op == Op::Phi && {
            let marker = self.function[inst.opening_marker()];
            marker.op == Op::Loop && marker.end_marker() == Value::NONE
        }
    }

    /// The two words that a handle joins.
    fn as_halves(&self, handle: Value) -> Option<[Bits; 2]> {
        let inst = self.function[handle];
        match inst.op {
            Op::BitOr | Op::IAdd => {
                let halves = [0, 1].map(|position| Bits::all(inst.operand(position)));
                // Adding a sampler's index in its place carries nothing.
                let is_sampler = |half: &Bits| {
                    let bits = self.function.constant(half.word).unwrap_or(self.peel(*half).mask);
                    bits.trailing_zeros() >= SAMPLER_SHIFT
                };
                (inst.op == Op::BitOr || halves.iter().any(is_sampler)).then_some(halves)
            }
            Op::InsertField => {
                let &[base, insert, offset, count] = self.function.list(&inst) else {
                    return None;
                };
                let shift = self.function.constant(offset).filter(|&offset| offset < 32)?;
                let mask = u32::MAX
                    .checked_shr(32u32.checked_sub(self.function.constant(count)?)?)?
                    << shift;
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
            if let Some((word, mask)) = self.as_binary_with_constant(bits.word, Op::BitAnd) {
                bits = Bits { word, mask: bits.mask & mask << bits.shift, ..bits };
            } else if let Some((word, count)) = self.as_binary_with_constant(bits.word, Op::Shl)
                && let shift @ ..32 = bits.shift.saturating_add(count)
            {
                bits = Bits { word, shift, mask: bits.mask & u32::MAX << shift };
            } else {
                break;
            }
        }
        bits
    }

    fn as_binary_with_constant(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let inst = Some(&self.function[value]).filter(|inst| inst.op == op)?;
        Some((inst.operand(0), self.function.constant(inst.operand(1))?))
    }

    /// The origin of bits that come from one word.
    fn as_origin(&self, bits: Bits) -> Option<Origin> {
        let Bits { word, shift, mask } = self.peel(bits);
        if let Some(word) = self.function.constant(word).or((mask == 0).then_some(0)) {
            return constant_origin(word << shift & mask);
        }
        let (address, array) = match self.program.constant_address(&self.function[word]) {
            Some(address) => (address, None),
            None => self.as_array_element(word).map(|(address, index)| (address, Some(index)))?,
        };
        let first = HandlePart { address, shift: shift as u8, mask };
        Some(Origin { location: HandleLocation { first, second: None }, array })
    }

    fn as_indexed_word(&self, value: Value) -> Option<IndexedWord> {
        let known = &self.lifting?.1.words;
        known.binary_search_by_key(&value, |word| word.value).ok().map(|position| known[position])
    }

    /// Splits the address of a loaded word into an array's start and a multiple of its stride.
    fn as_array_element(&self, value: Value) -> Option<(ConstantAddress, ArrayIndex)> {
        let IndexedWord { bank, offset: Offset { base, displacement }, .. } =
            self.as_indexed_word(value)?;
        let (b, _) = self.lifting?;
        // A load from a bank that is out of reach gives zeros, and declares nothing.
        self.program.buffers.iter().find(|buffer| buffer.source == Source::Bank(bank))?;
        let stride_shift = match self.as_binary_with_constant(base, Op::Shl) {
            Some((_, count)) => count,
            None => b.low_zero_bits(base),
        };
        let stride_shift = stride_shift.clamp(2, 15);
        let reach = (b.upper_bound(base).min(BANK_BYTES - 1) >> stride_shift) + 1;
        let offset = u16::try_from(displacement & !3).ok()?;
        Some((ConstantAddress { bank, offset }, ArrayIndex { bytes: base, stride_shift, reach }))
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

fn constant_origin(handle: u32) -> Option<Origin> {
    let texture = u16::try_from(handle % (1 << SAMPLER_SHIFT)).ok()?;
    let location = HandleLocation::constant(texture, (handle >> SAMPLER_SHIFT) as u16);
    Some(Origin { location, array: None })
}

/// The origin of two that are ORed, if they make at most two parts. Only one may be an array. That
/// one comes first, and a constant comes last.
fn join(one: Origin, other: Origin) -> Option<Origin> {
    let constant = |Origin { location, .. }: Origin| {
        location.first.as_constant().map(|_| location.resolve(0, |_, _| 0))
    };
    let order = |origin @ Origin { location: HandleLocation { first, .. }, array }| {
        (array.is_none(), constant(origin).is_some(), first.mask.trailing_zeros(), first.address)
    };
    let (first, second) = if order(one) <= order(other) { (one, other) } else { (other, one) };
    let part = match (constant(first), constant(second)) {
        (Some(first), Some(second)) => return constant_origin(first | second),
        (_, Some(0)) => return Some(first),
        (_, Some(bits)) => HandlePart::constant(bits)?,
        _ => second.location.first,
    };
    let location = HandleLocation { second: Some(part), ..first.location };
    second.array.is_none().then_some(Origin { location, ..first })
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
