//! Handles as values, and choosing among those that an access may be given.

use heaviside_ir::{BufferId, Builder, HandleLocation, Op, Program, Source, Value};

/// The position of the sampler's index in a handle.
pub(crate) const SAMPLER_SHIFT: u32 = 20;

/// The most handles of an array or a pool that the guest is asked about. Each answer is checked
/// again at every draw.
pub(crate) const SEARCHED_HANDLES: u32 = 512;

/// The most arms of a switch over textures, unless the guest has bound more to one array.
pub(crate) const MOST_ARMS: u32 = 32;

/// The most values, and the most at once, that a test of uniformity looks at.
const UNIFORM_VALUES: usize = 48;
const UNIFORM_WIDTH: usize = 8;

pub(crate) fn texture_index(b: &mut Builder, handle: Value) -> Value {
    b.field(handle, 0, SAMPLER_SHIFT, false)
}

/// The handle of an entry of the pool, or of an array's element that lies inside the bank.
pub(crate) fn element_of(source: Source, element: u32) -> HandleLocation {
    match source {
        Source::Handle { mut location, stride } => {
            location.first.address.offset += element as u16 * stride;
            location
        }
        _ => HandleLocation::constant(element as u16, 0),
    }
}

/// The position of the first candidate that a handle equals, given that it equals one.
pub(crate) fn position_among(
    b: &mut Builder,
    program: &Program,
    handle: Value,
    candidates: impl DoubleEndedIterator<Item = HandleLocation> + ExactSizeIterator,
) -> Value {
    let mut position = Value::NONE;
    for (number, candidate) in candidates.enumerate().rev() {
        let number = b.constant(number as u32);
        position = match position {
            Value::NONE => number,
            later => {
                let candidate = load_handle(b, program, candidate);
                let matches = b.ieq(handle, candidate);
                b.select(matches, number, later)
            }
        };
    }
    position
}

/// The value of a traced handle.
fn load_handle(b: &mut Builder, program: &Program, location: HandleLocation) -> Value {
    let parts = std::iter::once(location.first).chain(location.second);
    parts.fold(Builder::ZERO, |handle, part| {
        let bits = match part.as_constant() {
            Some(bits) => b.constant(bits),
            None => {
                let bank = Source::Bank(part.address.bank);
                let buffer = program.buffers.iter().position(|buffer| buffer.source == bank);
                let buffer = buffer.expect("a handle is traced to loads of declared banks");
                let word = b.uniform(BufferId(buffer as u16), part.address.offset.into());
                let shifted = b.shl_imm(word, part.shift.into());
                b.bit_and_imm(shifted, part.mask)
            }
        };
        b.bit_or(bits, handle)
    })
}

/// Whether a value is plainly the same in every lane.
pub(crate) fn is_uniform(b: &Builder, value: Value) -> bool {
    let mut pending = [value; UNIFORM_WIDTH];
    let mut count = 1;
    for _ in 0..UNIFORM_VALUES {
        if count == 0 {
            return true;
        }
        count -= 1;
        let inst = b.inst(pending[count]);
        let is_plain = match inst.op {
            Op::LoadInput | Op::LoadAttribute | Op::WarpLane => false,
            op => op.behaviour().is_pure() && !op.has_list(),
        };
        if !is_plain || count + inst.op.inline_operands() > UNIFORM_WIDTH {
            return false;
        }
        for operand in b.function().operands(&inst) {
            pending[count] = operand;
            count += 1;
        }
    }
    false
}
