//! Transform feedback by stores: primitives go to their buffers in the guest's order, until the
//! first one for which some buffer of its stream has no room.

use heaviside_ir::{Builder, Capture, DrawBuffer, Value};

use super::Pipeline;
use super::code::Code;
use super::geometry::{Emitted, STREAMS, list};
use super::interface::words_of;
use super::scratch::header;
use crate::draw::word;

const BUFFERS: u8 = 4;

impl Pipeline<'_> {
    /// Each recorded output of a stream, with its words among those of a vertex.
    fn captures(&self, stream: u8) -> impl Iterator<Item = (Capture, std::ops::Range<u32>)> {
        let outputs = self.last().outputs().filter(move |(output, _)| output.stream == stream);
        outputs
            .filter_map(|(output, first)| Some((output.capture?, first..first + words_of(output))))
    }

    pub(super) fn recorded_streams(&self) -> impl Iterator<Item = u8> {
        (0..STREAMS).filter(|&stream| self.captures(stream).next().is_some())
    }

    /// Each buffer that records a stream, with the bytes of one primitive there.
    fn buffers(&self, stream: u8) -> impl Iterator<Item = (u8, u32)> {
        (0..BUFFERS).filter_map(move |buffer| {
            let (capture, _) = self.captures(stream).find(|(it, _)| it.buffer == buffer)?;
            Some((buffer, u32::from(capture.stride) * self.corners()))
        })
    }
}

/// Takes room for as many of a stream's primitives as fit, and moves its buffers' counters past
/// them. One thread does this, before any records.
pub(super) fn reserve(code: &mut Code<'_>, pipeline: &Pipeline<'_>, stream: u8, primitives: Value) {
    let (mut room, mut counters) = (primitives, [Value::NONE; BUFFERS as usize]);
    for (buffer, primitive_bytes) in pipeline.buffers(stream) {
        let index = code.b.constant(buffer.into());
        let recorded = code.load(DrawBuffer::FeedbackCounters, index);
        let [offset, bytes] = [word::FEEDBACK_OFFSETS, word::FEEDBACK_BYTES]
            .map(|first| code.described(first + usize::from(buffer)));
        let free = code.excess(bytes, recorded);
        let fitting = code.b.udiv_imm(free, primitive_bytes);
        room = code.b.umin(room, fitting);
        let start = code.b.iadd(offset, recorded);
        let start = code.b.ushr_imm(start, 2);
        code.set_header(header::FEEDBACK_STARTS + u32::from(buffer), &[start]);
        counters[usize::from(buffer)] = recorded;
    }
    for (buffer, primitive_bytes) in pipeline.buffers(stream) {
        let [index, bytes] = [buffer.into(), primitive_bytes].map(|word| code.b.constant(word));
        let recorded = code.multiply_add(room, bytes, counters[usize::from(buffer)]);
        code.store(DrawBuffer::FeedbackCounters, index, recorded);
    }
    code.set_header(header::FEEDBACK_ROOM + u32::from(stream), &[room]);
}

/// The step, of one workgroup, that tells each invocation how many primitives came before its own.
pub(super) fn build_count(code: &mut Code<'_>, pipeline: &Pipeline<'_>, emitted: Emitted<'_>) {
    let threads = pipeline.threads(code);
    let (region, share) = (emitted.region(code, threads), code.own_share(threads));
    for stream in pipeline.recorded_streams() {
        let [count, earlier] =
            [list::COUNT, list::EARLIER].map(|word| code.b.constant(emitted.list(stream) + word));
        let add = |code: &mut Code<'_>, thread, sum| {
            let primitives = region.load(code, thread, count);
            [code.b.iadd(sum, primitives)]
        };
        let [own] = code.fold(share, [Builder::ZERO], |code, thread, [sum]| add(code, thread, sum));
        let [before, all] = code.scan(own, Builder::iadd);
        code.fold(share, [before], |code, thread, [sum]| {
            region.store(code, thread, earlier, sum);
            add(code, thread, sum)
        });
        code.once(|code| reserve(code, pipeline, stream, all));
    }
}

/// The step that writes the buffers, with a thread for each invocation.
pub(super) fn build_record(code: &mut Code<'_>, pipeline: &Pipeline<'_>) {
    let threads = pipeline.threads(code);
    let thread = code.own_item(threads);
    for stream in pipeline.recorded_streams() {
        let earlier = pipeline.earlier(code, thread, stream);
        let room = code.header(header::FEEDBACK_ROOM + u32::from(stream));
        let (left, count) = (code.excess(room, earlier), pipeline.count(code, thread, stream));
        let recorded = code.b.umin(count, left);
        code.fold([Builder::ZERO, recorded], [], |code, number, []| {
            let in_buffer = code.b.iadd(earlier, number);
            record(code, pipeline, (thread, stream), number, in_buffer);
            []
        });
    }
}

/// Writes an invocation's primitive `number`, which is the draw's primitive `in_buffer`.
fn record(
    code: &mut Code<'_>,
    pipeline: &Pipeline<'_>,
    (thread, stream): (Value, u8),
    number: Value,
    in_buffer: Value,
) {
    let primitive = pipeline.primitive(code, (thread, stream), number);
    let mut starts = [Value::NONE; BUFFERS as usize];
    for (buffer, primitive_bytes) in pipeline.buffers(stream) {
        let first = code.header(header::FEEDBACK_STARTS + u32::from(buffer));
        let words = code.b.constant(primitive_bytes / 4);
        starts[usize::from(buffer)] = code.multiply_add(in_buffer, words, first);
    }
    for position in 0..pipeline.corners() {
        let constant = code.b.constant(position);
        let corner = primitive.corner(code, constant);
        for (Capture { buffer, stride, offset }, words) in pipeline.captures(stream) {
            let first = (position * u32::from(stride) + u32::from(offset)) / 4;
            for (place, word) in (first..).zip(words) {
                let value = corner.load(code, word);
                let index = code.b.iadd_imm(starts[usize::from(buffer)], place);
                code.store(DrawBuffer::Feedback(buffer), index, value);
            }
        }
    }
}
