//! The host passes of a translation, and the guest's draw that emulated ones are told of.

use heaviside::{HostPass, Shader, Translation};

use crate::boundary::{Growable, give, read, required, write};
use crate::enums::{Barrier, Mirrored, OutputTopology};
use crate::error::{Error, guard};
use crate::variant::Variant;

/// The 32-bit words of a draw's description.
pub const DRAW_DESCRIPTION_WORDS: usize = 280;

/// The command that runs a pass.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkKind {
    /// The guest's own draw or dispatch.
    Guest,
    /// A dispatch of one workgroup.
    OneWorkgroup,
    /// An indirect dispatch.
    Dispatch,
    /// An indirect draw with no indices, no attributes and no transform feedback. The rest of its
    /// state is the guest's.
    Draw,
}

/// How the scratch buffer of an emulated draw grows with the draw.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ScratchSize {
    /// The bytes for each vertex or index of each instance.
    pub vertex_bytes: u32,
    /// The bytes for each primitive of each instance.
    pub primitive_bytes: u32,
}

/// One host pipeline, and the command that runs it.
#[repr(C)]
pub struct Pass {
    /// The size of this struct.
    pub size: usize,
    /// The index of its first shader.
    pub first_shader: usize,
    /// The number of its shaders.
    pub shader_count: usize,
    /// The command.
    pub work: WorkKind,
    /// What comes before the command.
    pub barrier: Barrier,
    /// The byte offset of an indirect command's arguments in the scratch buffer.
    pub arguments: u32,
    /// What an indirect draw draws, as a list and not as a strip.
    pub primitive: OutputTopology,
    /// Whether that draw must be made once for each layer of the targets, with that layer alone attached.
    pub for_each_layer: bool,
    /// Whether it must be made once for each viewport in use, with that one as viewport 0.
    pub for_each_viewport: bool,
    /// For `hv_guest_draw_scratch_bytes`; the same in every pass of an emulated draw.
    pub scratch: ScratchSize,
}

// SAFETY: after the size, it has integers, flags and enumerations that start at zero.
unsafe impl Growable for Pass {}

impl Pass {
    fn find(shaders: &[Shader], index: usize) -> Result<Self, Error> {
        let found = HostPass::all(shaders).nth(index);
        let found = found.ok_or_else(|| Error::argument(format!("no pass {index}")))?;
        let scratch = found.scratch.unwrap_or_default();
        let pass = Self {
            size: size_of::<Self>(),
            first_shader: HostPass::all(shaders).take(index).map(|it| it.shaders.len()).sum(),
            shader_count: found.shaders.len(),
            work: WorkKind::Guest,
            barrier: found.barrier.into(),
            arguments: 0,
            primitive: OutputTopology::Points,
            for_each_layer: false,
            for_each_viewport: false,
            scratch: ScratchSize {
                vertex_bytes: scratch.vertex_bytes,
                primitive_bytes: scratch.primitive_bytes,
            },
        };
        Ok(match found.work {
            heaviside::Work::Guest => pass,
            heaviside::Work::OneWorkgroup => Self { work: WorkKind::OneWorkgroup, ..pass },
            heaviside::Work::Dispatch { arguments } => {
                Self { work: WorkKind::Dispatch, arguments, ..pass }
            }
            heaviside::Work::Draw { arguments, primitive, for_each_layer, for_each_viewport } => {
                let (work, primitive) = (WorkKind::Draw, primitive.into());
                Self { work, arguments, primitive, for_each_layer, for_each_viewport, ..pass }
            }
        })
    }
}

/// The number of its passes: one, unless a geometry stage or transform feedback is emulated.
#[unsafe(no_mangle)]
pub extern "C" fn hv_translation_pass_count(translation: Option<&Translation>) -> usize {
    translation.map_or(0, |translation| translation.passes().count())
}

/// Describes one of its passes, which run in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_translation_pass(
    translation: Option<&Translation>,
    index: usize,
    pass: *mut Pass,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { write(pass, Pass::find(&required(translation)?.shaders, index)?) })
}

/// As `hv_translation_pass_count`. A failed translation has none.
#[unsafe(no_mangle)]
pub extern "C" fn hv_variant_pass_count(variant: Option<&Variant>) -> usize {
    variant.map_or(0, |variant| variant.passes().count())
}

/// As `hv_translation_pass`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_variant_pass(
    variant: Option<&Variant>,
    index: usize,
    pass: *mut Pass,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { write(pass, Pass::find(required(variant)?.shaders()?, index)?) })
}

/// Where a vertex attribute lies in its buffer, and its format.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct VertexAttribute {
    /// Bytes from the start of the bound range to element 0. As on the host, no component may lie
    /// across two 32-bit words.
    pub offset: u32,
    /// Bytes from one element to the next.
    pub stride: u32,
    /// How many instances share an element, or 0 if it advances with the vertex.
    pub divisor: u32,
    /// The width of each component, lowest bits first; 0 for one that is absent.
    pub bits: [u8; 4],
    /// An `HvEncoding`. A scaled format is unsigned or signed integers.
    pub encoding: u32,
    /// Whether the first and the third component change places.
    pub is_bgra: bool,
}

/// One draw of the guest. None of it makes a variant.
#[repr(C)]
pub struct GuestDraw {
    /// The size of this struct.
    pub size: usize,
    /// An `HvTopology`, which must agree with the state's `input_topology`.
    pub topology: u32,
    /// Whether flat values come from a primitive's last vertex, and not from its first.
    pub last_vertex_provokes: bool,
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
    /// Whether the GPU reads the counts from a buffer.
    pub is_indirect: bool,
    /// Bytes from the start of the range bound for that buffer to the arguments.
    pub indirect_offset: u32,
    /// The bytes of an index: 1, 2 or 4, or 0 in a draw without indices.
    pub index_bytes: u32,
    /// Bytes from the start of the bound range to index 0.
    pub index_offset: u32,
    /// Whether `restart_index` ends a strip and starts another.
    pub restarts: bool,
    /// That index.
    pub restart_index: u32,
    /// The attribute at each location; all zeros where there is none.
    pub attributes: [VertexAttribute; 32],
    /// For each transform feedback buffer, bytes from the start of its bound range to its own.
    pub feedback_offsets: [u32; 4],
    /// The size of each in bytes.
    pub feedback_bytes: [u32; 4],
}

// SAFETY: integers and flags, after the size.
unsafe impl Growable for GuestDraw {}

impl From<&heaviside::GuestDraw> for GuestDraw {
    fn from(draw: &heaviside::GuestDraw) -> Self {
        let heaviside::DrawCounts { vertices, instances, first, base_vertex, first_instance } =
            draw.counts;
        let restart = draw.indices.and_then(|indices| indices.restart);
        let attribute = |attribute| {
            let heaviside::VertexAttribute { offset, stride, divisor, bits, encoding, is_bgra } =
                attribute;
            let encoding = crate::Encoding::from(encoding) as u32;
            VertexAttribute { offset, stride, divisor, bits, encoding, is_bgra }
        };
        Self {
            size: size_of::<Self>(),
            topology: crate::Topology::from(draw.topology) as u32,
            last_vertex_provokes: draw.last_vertex_provokes,
            vertices,
            instances,
            first,
            base_vertex,
            first_instance,
            draw_index: draw.draw_index,
            is_indirect: draw.indirect_offset.is_some(),
            indirect_offset: draw.indirect_offset.unwrap_or(0),
            index_bytes: draw.indices.map_or(0, |indices| indices.size as u32),
            index_offset: draw.indices.map_or(0, |indices| indices.offset),
            restarts: restart.is_some(),
            restart_index: restart.unwrap_or(0),
            attributes: draw.attributes.map(|it| it.map(attribute).unwrap_or_default()),
            feedback_offsets: draw.feedback.map(|range| range.offset),
            feedback_bytes: draw.feedback.map(|range| range.bytes),
        }
    }
}

impl GuestDraw {
    fn to_rust(&self) -> Result<heaviside::GuestDraw, Error> {
        use heaviside::{DrawCounts, FeedbackRange, IndexSize, Indices};
        let &Self { vertices, instances, first, base_vertex, first_instance, .. } = self;
        let counts = DrawCounts { vertices, instances, first, base_vertex, first_instance };
        let mut draw = heaviside::GuestDraw::new(Mirrored::from_c(self.topology)?, counts);
        (draw.last_vertex_provokes, draw.draw_index) = (self.last_vertex_provokes, self.draw_index);
        draw.indirect_offset = self.is_indirect.then_some(self.indirect_offset);
        let size = match self.index_bytes {
            0 => None,
            1 => Some(IndexSize::U8),
            2 => Some(IndexSize::U16),
            4 => Some(IndexSize::U32),
            _ => return Err(Error::argument("an index has 1, 2 or 4 bytes")),
        };
        let restart = self.restarts.then_some(self.restart_index);
        draw.indices = size.map(|size| Indices { size, offset: self.index_offset, restart });
        for (slot, attribute) in draw.attributes.iter_mut().zip(self.attributes) {
            let VertexAttribute { offset, stride, divisor, bits, encoding, is_bgra } = attribute;
            let encoding = Mirrored::from_c(encoding)?;
            *slot = Some(heaviside::VertexAttribute {
                offset,
                stride,
                divisor,
                bits,
                encoding,
                is_bgra,
            });
        }
        draw.feedback = std::array::from_fn(|buffer| FeedbackRange {
            offset: self.feedback_offsets[buffer],
            bytes: self.feedback_bytes[buffer],
        });
        Ok(draw)
    }
}

/// Fills `words`, which has room for `HvDRAW_DESCRIPTION_WORDS`, with the contents of the buffer
/// whose source is `HV_SOURCE_KIND_DRAW_DESCRIPTION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_draw_describe(
    draw: *const GuestDraw,
    words: *mut u32,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules, and the caller has room for that many words.
    guard(|| unsafe {
        give(words.cast::<[u32; DRAW_DESCRIPTION_WORDS]>(), read(draw)?.to_rust()?.description())
    })
}

/// The bytes of scratch buffer that a draw needs. Instances for which a smaller buffer has no room
/// are not drawn, and its first word then says how many those were.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_draw_scratch_bytes(
    draw: *const GuestDraw,
    scratch: ScratchSize,
    bytes: *mut u64,
) -> Option<Box<Error>> {
    let ScratchSize { vertex_bytes, primitive_bytes } = scratch;
    let size = heaviside::ScratchSize { vertex_bytes, primitive_bytes };
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe { give(bytes, read(draw)?.to_rust()?.scratch_bytes(size)) })
}
