//! The draw that the passes of an emulated geometry stage or transform feedback are told of.

use heaviside::{
    DrawBuffer, DrawCounts, Encoding, FeedbackRange, GuestDraw, IndexSize, Indices, VertexAttribute,
};

use crate::method::*;
use crate::words::{bits, pick};
use crate::{Error, Graphics, Primitive, Span, decode};

/// The arguments of a draw. An emulator that runs the guest's macros itself has them outside the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawCall {
    /// What it draws.
    pub primitive: Primitive,
    /// Whether it uses the index buffer.
    pub is_indexed: bool,
    /// How much it draws; in an indirect draw, the most that you expect.
    pub counts: DrawCounts,
    /// The address of its arguments, if it is indirect.
    pub indirect: Option<u64>,
    /// Its number in a multi-draw.
    pub draw_index: u32,
}

impl DrawCall {
    /// A single, direct draw.
    pub fn new(primitive: Primitive, is_indexed: bool, counts: DrawCounts) -> Self {
        Self { primitive, is_indexed, counts, indirect: None, draw_index: 0 }
    }
}

/// A draw's description, and the guest memory to bind with it. Each span is ready for the host's
/// alignment, and is empty where the draw has no such buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmulatedDraw {
    /// What the passes are told.
    pub draw: GuestDraw,
    /// The index buffer.
    pub indices: Span,
    /// The arguments of an indirect draw.
    pub indirect_arguments: Span,
    /// The buffer of each attribute.
    pub attributes: [Span; 32],
    /// The transform feedback buffers.
    pub feedback: [Span; 4],
    /// What each feedback counter starts from, when the guest begins feedback.
    pub feedback_starts: [u32; 4],
}

impl EmulatedDraw {
    /// The memory of one of its buffers, or `None` for one that is the renderer's own.
    pub fn span(&self, buffer: DrawBuffer) -> Option<Span> {
        match buffer {
            DrawBuffer::Indices => Some(self.indices),
            DrawBuffer::IndirectArguments => Some(self.indirect_arguments),
            DrawBuffer::Attribute(location) => self.attributes.get(usize::from(location)).copied(),
            DrawBuffer::Feedback(number) => self.feedback.get(usize::from(number)).copied(),
            _ => None,
        }
    }
}

impl Graphics<'_> {
    /// The draw that the registers hold. The hardware draws one instance at a time, so the emulator
    /// says how many it has gathered.
    pub fn draw_call(self, is_indexed: bool, instances: u32) -> Result<DrawCall, Error> {
        let word = |method| self.0.word(method);
        let (first, vertices, base_vertex) = match is_indexed {
            true => (INDEX_BUFFER_FIRST, DRAW_INDEX_BUFFER, word(GLOBAL_BASE_VERTEX_INDEX)),
            false => (VERTEX_ARRAY_START, DRAW_VERTEX_ARRAY, 0),
        };
        let counts = DrawCounts {
            vertices: word(vertices),
            instances,
            first: word(first),
            base_vertex: base_vertex.cast_signed(),
            first_instance: word(GLOBAL_BASE_INSTANCE_INDEX),
        };
        Ok(DrawCall::new(self.primitive()?, is_indexed, counts))
    }

    /// Describes a draw whose translation has more than one pass.
    pub fn emulated_draw(
        self,
        call: &DrawCall,
        storage_alignment: u32,
    ) -> Result<EmulatedDraw, Error> {
        const ARGUMENT_BYTES: u64 = 20;
        let registers = self.0;
        let mut draw =
            GuestDraw::new(call.primitive.topology().ok_or(Error::NeedsIndices)?, call.counts);
        let mut out = EmulatedDraw::default();
        let place = |span: Span, bound: &mut Span| {
            let (aligned, offset) = span.aligned(storage_alignment);
            *bound = aligned;
            offset
        };
        draw.last_vertex_provokes = registers.is_on(PROVOKING_VERTEX);
        draw.draw_index = call.draw_index;
        draw.indirect_offset = call.indirect.map(|address| {
            place(Span { address, bytes: ARGUMENT_BYTES }, &mut out.indirect_arguments)
        });
        if call.is_indexed {
            use IndexSize::*;
            let [first, last] =
                [INDEX_BUFFER_ADDRESS, INDEX_BUFFER_LIMIT].map(|it| registers.address(it));
            let size = bits(registers.word(INDEX_BUFFER_INDEX_SIZE), 0, 2);
            draw.indices = Some(Indices {
                size: pick(&[U8, U16, U32], size, "size of an index")?,
                offset: place(Span::through(first, last), &mut out.indices),
                restart: registers
                    .is_on(DA_PRIMITIVE_RESTART)
                    .then(|| registers.word(DA_PRIMITIVE_RESTART_INDEX)),
            });
        }
        for location in 0..draw.attributes.len() {
            draw.attributes[location] = self.attribute(location)?.map(|(attribute, stream)| {
                let offset = attribute.offset + place(stream, &mut out.attributes[location]);
                VertexAttribute { offset, ..attribute }
            });
        }
        for buffer in (0..4).filter(|&it| registers.is_on(STREAM_OUTPUT) && self.records_to(it)) {
            let address = registers.address(STREAM_OUT_BUFFER_ADDRESS + 32 * buffer);
            let bytes = registers.word(STREAM_OUT_BUFFER_SIZE + 32 * buffer);
            let offset = place(Span { address, bytes: bytes.into() }, &mut out.feedback[buffer]);
            draw.feedback[buffer] = FeedbackRange { offset, bytes };
            out.feedback_starts[buffer] =
                registers.word(STREAM_OUT_BUFFER_LOAD_WRITE_POINTER + 32 * buffer);
        }
        Ok(EmulatedDraw { draw, ..out })
    }

    /// An attribute that is fetched from a stream, and that stream's memory.
    fn attribute(self, location: usize) -> Result<Option<(VertexAttribute, Span)>, Error> {
        use Encoding::*;
        let Some(word) = self.active_attribute(location) else { return Ok(None) };
        let (registers, stream) = (self.0, bits(word, 0, 5) as usize);
        let format = registers.word(VERTEX_STREAM_FORMAT + 16 * stream);
        // A register that was never written has no widths.
        if bits(format, 12, 1) == 0 || word == 0 {
            return Ok(None);
        }
        let is_instanced = registers.is_on(VERTEX_STREAM_INSTANCE + 4 * stream);
        let divisor = is_instanced.then(|| registers.word(VERTEX_STREAM_FREQUENCY + 16 * stream));
        let attribute = VertexAttribute {
            offset: bits(word, 7, 14),
            // With a divisor of zero, all instances share the first element.
            stride: if divisor == Some(0) { 0 } else { bits(format, 0, 12) },
            divisor: divisor.unwrap_or(0),
            bits: attribute_widths(bits(word, 21, 6))?.map(|width| width as u8),
            encoding: [Float, Snorm, Unorm, Sint, Uint, Uint, Sint, Float]
                [bits(word, 27, 3) as usize],
            is_bgra: bits(word, 31, 1) == 1,
        };
        let first = registers.address(VERTEX_STREAM_LOCATION + 16 * stream);
        let last = registers.address(VERTEX_STREAM_LIMIT + 8 * stream);
        Ok(Some((attribute, Span::through(first, last))))
    }
}

fn attribute_widths(number: u32) -> Result<[u32; 4], Error> {
    Ok(match number {
        0x05 => [16, 16, 16, 0],
        0x0a | 0x2f => [8; 4],
        0x0f => [16, 16, 0, 0],
        0x12 => [32, 0, 0, 0],
        0x13 | 0x33 => [8, 8, 8, 0],
        0x30 => [10, 10, 10, 2],
        0x31 => [11, 11, 10, 0],
        0x32 => [8, 8, 0, 0],
        0x34 => [8, 0, 0, 0],
        _ => decode::component_widths(number)
            .ok_or(Error::Invalid { field: "vertex format", number })?,
    })
}
