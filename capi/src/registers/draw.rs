//! The draw that emulated passes are told of, from the registers.

use heaviside::{DrawCounts, Profile};
use heaviside_registers::{Graphics, Primitive};

use super::Span;
use crate::boundary::{Growable, read, required, slice, write};
use crate::error::{Error, guard};
use crate::pass::GuestDraw;

/// The arguments of a draw.
#[repr(C)]
pub struct DrawCall {
    /// The size of this struct.
    pub size: usize,
    /// The number that `BEGIN` takes.
    pub primitive: u32,
    /// Whether it uses the index buffer.
    pub is_indexed: bool,
    /// Whether the GPU reads the counts from `indirect_address`.
    pub is_indirect: bool,
    /// The number of vertices or of indices; in an indirect draw, the most that you expect.
    pub vertices: u32,
    /// The number of instances; in an indirect draw, the most that you expect.
    pub instances: u32,
    /// The first vertex, or the first index.
    pub first: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    /// The first instance.
    pub first_instance: u32,
    /// The draw's number in a multi-draw.
    pub draw_index: u32,
    /// Where an indirect draw's arguments are.
    pub indirect_address: u64,
}

/// The guest memory to bind with an emulated draw. Each span is ready for the host's alignment, and
/// is empty where the draw has no such buffer.
#[repr(C)]
pub struct DrawSpans {
    /// The size of this struct.
    pub size: usize,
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

// SAFETY: integers and flags, after the size.
unsafe impl Growable for DrawCall {}
// SAFETY: as above.
unsafe impl Growable for DrawSpans {}

/// Describes a draw whose translation has more than one pass, from the `count` registers of the 3D engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_decode_draw(
    registers: *const u32,
    count: usize,
    call: *const DrawCall,
    profile: Option<&Profile>,
    draw: *mut GuestDraw,
    spans: *mut DrawSpans,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules, and the caller passes that many words.
    guard(|| unsafe {
        let given @ DrawCall { vertices, instances, first, base_vertex, first_instance, .. } =
            read(call)?;
        let counts = DrawCounts { vertices, instances, first, base_vertex, first_instance };
        let primitive = Primitive::decode(given.primitive)?;
        let mut call = heaviside_registers::DrawCall::new(primitive, given.is_indexed, counts);
        call.indirect = given.is_indirect.then_some(given.indirect_address);
        call.draw_index = given.draw_index;
        let registers = Graphics::new(slice(registers, count)?)?;
        let found = registers.emulated_draw(&call, required(profile)?.limits.storage_alignment)?;
        write(draw, (&found.draw).into())?;
        let found = DrawSpans {
            size: size_of::<DrawSpans>(),
            indices: found.indices.into(),
            indirect_arguments: found.indirect_arguments.into(),
            attributes: found.attributes.map(Into::into),
            feedback: found.feedback.map(Into::into),
            feedback_starts: found.feedback_starts,
        };
        write(spans, found)
    })
}
