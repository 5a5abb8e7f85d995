//! The shader program header, which comes before the code of every graphics stage.
//!
//! The layout is that of NVIDIA's open-gpu-doc, `Shader-Program-Header`.

use std::ops::Range;

/// A graphics stage. Compute programs have no header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Vertex.
    Vertex = 1,
    /// Tessellation control.
    TessellationControl = 2,
    /// Tessellation evaluation.
    TessellationEvaluation = 3,
    /// Geometry.
    Geometry = 4,
    /// Fragment, which NVIDIA calls pixel.
    Fragment = 5,
}

/// What a geometry program emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputTopology {
    /// Points.
    Points = 1,
    /// Line strips.
    LineStrip = 6,
    /// Triangle strips.
    TriangleStrip = 7,
}

/// How a fragment program's input varies over a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// Not at all.
    Flat = 1,
    /// Linearly in eye space.
    Perspective = 2,
    /// Linearly on the screen.
    Linear = 3,
}

/// The 0x50 bytes that describe a graphics program. Attributes are addressed in bytes.
///
/// A setter keeps only the bits that its field has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramHeader {
    bytes: [u8; Self::SIZE],
}

/// A run of bits: its first, and its length.
pub(crate) type Place = (u32, u32);

const KIND: Place = (0, 5);
const VERSION: Place = (5, 5);
const STAGE: Place = (10, 4);
const TOPOLOGY: Place = (0x0c * 8 + 24, 4);
const INPUT_MAP: u32 = 0x14 * 8;
const OUTPUT_MAP: u32 = 0x32 * 8;
const COLOR_MASKS: u32 = 0x48 * 8;

/// The input map of a fragment program, in order: ranges of attributes, and the bits of each.
const FRAGMENT_INPUTS: [(Range<u32>, u32); 4] =
    [(0..0x80, 1), (0x80..0x2a0, 2), (0x2c0..0x300, 1), (0x300..0x3a0, 2)];

macro_rules! fields {
    ($($(#[$meta:meta])* $get:ident, $set:ident: $type:ident = $place:expr;)*) => {
        impl ProgramHeader {
            $(
                $(#[$meta])*
                #[inline]
                pub fn $get(&self) -> $type {
                    fields!(@from $type self.get($place))
                }

                #[doc = concat!("Sets [`", stringify!($get), "`](Self::", stringify!($get), ").")]
                pub fn $set(&mut self, value: $type) {
                    self.set($place, value.into());
                }
            )*

            const FIELDS: &[(&str, Place)] = &[$((stringify!($get), $place)),*];
        }
    };
    (@from bool $value:expr) => { $value != 0 };
    (@from u32 $value:expr) => { $value };
}

fields! {
    /// Whether each colour target has its own output; otherwise all receive the first.
    multiple_render_targets, set_multiple_render_targets: bool = (14, 1);
    /// Whether the program may discard pixels.
    kills_pixels, set_kills_pixels: bool = (15, 1);
    /// Whether the program writes global memory.
    stores_globally, set_stores_globally: bool = (16, 1);
    /// The version of the instruction set.
    sass_version, set_sass_version: u32 = (17, 4);
    /// Whether a geometry program passes its primitive on, and only sets the layer or viewport.
    passthrough, set_passthrough: bool = (24, 1);
    /// Whether the program loads or stores.
    loads_or_stores, set_loads_or_stores: bool = (26, 1);
    /// Whether the program uses doubles.
    uses_doubles, set_uses_doubles: bool = (27, 1);
    /// A bit for each stream that transform feedback may take.
    stream_mask, set_stream_mask: u32 = (28, 4);
    /// The bytes of local memory at low addresses, for each thread.
    local_memory_low, set_local_memory_low: u32 = (0x04 * 8, 24);
    /// The number of 32-bit attributes that belong to a patch.
    patch_attributes, set_patch_attributes: u32 = (0x04 * 8 + 24, 8);
    /// The bytes of local memory at high addresses, for each thread.
    local_memory_high, set_local_memory_high: u32 = (0x08 * 8, 24);
    /// The vertices of an output patch, or the invocations of a geometry program.
    threads_per_primitive, set_threads_per_primitive: u32 = (0x08 * 8 + 24, 8);
    /// The bytes of the call and reconvergence stack.
    call_stack_size, set_call_stack_size: u32 = (0x0c * 8, 24);
    /// The most vertices that a geometry program emits.
    max_output_vertices, set_max_output_vertices: u32 = (0x10 * 8, 12);
    /// The first output that the program reads back, as its address over four.
    read_back_start, set_read_back_start: u32 = (0x10 * 8 + 12, 8);
    /// The last output that the program reads back, as its address over four.
    read_back_end, set_read_back_end: u32 = (0x10 * 8 + 24, 8);
    /// Whether a fragment program gives a sample mask.
    writes_sample_mask, set_writes_sample_mask: bool = (0x4c * 8, 1);
    /// Whether a fragment program gives a depth.
    writes_depth, set_writes_depth: bool = (0x4c * 8 + 1, 1);
}

impl ProgramHeader {
    /// The bytes in a header.
    pub const SIZE: usize = 0x50;
    /// The address past the last attribute that the maps describe.
    pub const ATTRIBUTE_END: u32 = 0x3c0;
    /// The number of colour targets.
    pub const COLOR_TARGETS: u32 = 8;

    /// The header of a program that uses nothing.
    pub fn new(stage: Stage) -> Self {
        let mut header = Self { bytes: [0; Self::SIZE] };
        header.set(KIND, if stage == Stage::Fragment { 2 } else { 1 });
        header.set(VERSION, 3);
        header.set(STAGE, stage as u32);
        header
    }

    /// Takes any bytes as a header; [`is_plausible`](Self::is_plausible) tells whether they are one.
    #[inline]
    pub const fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        Self { bytes: *bytes }
    }

    /// The header as it comes before the code.
    #[inline]
    pub const fn to_bytes(&self) -> [u8; Self::SIZE] {
        self.bytes
    }

    /// Whether the type, version and stage are valid and agree.
    pub fn is_plausible(&self) -> bool {
        self.stage().map(Self::new).is_some_and(|blank| {
            [KIND, VERSION].iter().all(|&place| self.get(place) == blank.get(place))
        })
    }

    /// The stage, if the header names one.
    #[inline]
    pub fn stage(&self) -> Option<Stage> {
        use Stage::*;
        [Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment]
            .into_iter()
            .find(|&stage| stage as u32 == self.get(STAGE))
    }

    /// The bytes of local memory for each thread, low and high together.
    #[inline]
    pub fn local_memory_size(&self) -> u32 {
        self.local_memory_low() + self.local_memory_high()
    }

    /// What a geometry program emits.
    pub fn output_topology(&self) -> Option<OutputTopology> {
        use OutputTopology::*;
        [Points, LineStrip, TriangleStrip]
            .into_iter()
            .find(|&topology| topology as u32 == self.get(TOPOLOGY))
    }

    /// Sets [`output_topology`](Self::output_topology).
    pub fn set_output_topology(&mut self, topology: OutputTopology) {
        self.set(TOPOLOGY, topology as u32);
    }

    /// Whether the program reads the attribute at `address`.
    #[inline]
    pub fn reads_attribute(&self, address: u32) -> bool {
        self.input_place(address).is_some_and(|place| self.get(place) != 0)
    }

    /// Whether the program writes the attribute at `address`. A fragment program writes none.
    #[inline]
    pub fn writes_attribute(&self, address: u32) -> bool {
        self.output_place(address).is_some_and(|place| self.get(place) != 0)
    }

    /// How a fragment program's input varies; `None` for one that it does not read, and for system values.
    #[inline]
    pub fn interpolation(&self, address: u32) -> Option<Interpolation> {
        let mode = self.get(self.input_place(address).filter(|&(_, width)| width == 2)?);
        [Interpolation::Flat, Interpolation::Perspective, Interpolation::Linear]
            .into_iter()
            .find(|&known| known as u32 == mode)
    }

    /// A bit for each attribute word that a program reads, unless it is a fragment program.
    #[inline]
    pub fn input_map(&self) -> &[u8] {
        &self.bytes[INPUT_MAP as usize / 8..OUTPUT_MAP as usize / 8]
    }

    /// A bit for each attribute word that a program writes, unless it is a fragment program.
    #[inline]
    pub fn output_map(&self) -> &[u8] {
        &self.bytes[OUTPUT_MAP as usize / 8..]
    }

    /// The addresses of the attributes that the program reads.
    pub fn inputs(&self) -> impl Iterator<Item = u32> {
        (0..Self::ATTRIBUTE_END).step_by(4).filter(|&address| self.reads_attribute(address))
    }

    /// The addresses of the attributes that the program writes.
    pub fn outputs(&self) -> impl Iterator<Item = u32> {
        (0..Self::ATTRIBUTE_END).step_by(4).filter(|&address| self.writes_attribute(address))
    }

    /// Marks an input, and tells whether the stage's map has a place for it. `interpolation` counts
    /// only where [`interpolation`](Self::interpolation) would give one.
    pub fn add_input(&mut self, address: u32, interpolation: Interpolation) -> bool {
        let place = self.input_place(address);
        place
            .inspect(|&place| self.set(place, if place.1 == 1 { 1 } else { interpolation as u32 }))
            .is_some()
    }

    /// Marks an output, and tells whether the stage's map has a place for it.
    pub fn add_output(&mut self, address: u32) -> bool {
        self.output_place(address).inspect(|&place| self.set(place, 1)).is_some()
    }

    /// The components, red in bit 0, that a fragment program gives for a colour target.
    #[inline]
    pub fn color_mask(&self, target: u32) -> u8 {
        self.color_place(target).map_or(0, |place| self.get(place) as u8)
    }

    /// Sets [`color_mask`](Self::color_mask), and tells whether the stage has such a target.
    pub fn set_color_mask(&mut self, target: u32, mask: u8) -> bool {
        self.color_place(target).inspect(|&place| self.set(place, mask.into())).is_some()
    }

    /// The names and places of the plain fields that this stage has.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, Place)> + use<> {
        let is_fragment = self.is_fragment();
        Self::FIELDS
            .iter()
            .copied()
            .filter(move |&(_, (first, _))| is_fragment || first < INPUT_MAP)
    }

    #[inline]
    fn is_fragment(&self) -> bool {
        self.get(STAGE) == Stage::Fragment as u32
    }

    #[inline]
    fn input_place(&self, address: u32) -> Option<Place> {
        if !self.is_fragment() {
            return (address < Self::ATTRIBUTE_END).then_some((INPUT_MAP + address / 4, 1));
        }
        let mut start = INPUT_MAP;
        for (range, width) in FRAGMENT_INPUTS {
            if range.contains(&address) {
                return Some((start + (address - range.start) / 4 * width, width));
            }
            start += (range.end - range.start) / 4 * width;
        }
        None
    }

    #[inline]
    fn output_place(&self, address: u32) -> Option<Place> {
        (!self.is_fragment() && address < Self::ATTRIBUTE_END)
            .then_some((OUTPUT_MAP + address / 4, 1))
    }

    #[inline]
    fn color_place(&self, target: u32) -> Option<Place> {
        (self.is_fragment() && target < Self::COLOR_TARGETS).then(|| (COLOR_MASKS + 4 * target, 4))
    }

    /// No field crosses a 32-bit word.
    #[inline]
    pub(crate) fn get(&self, (first, width): Place) -> u32 {
        let word = u32::from_le_bytes(self.bytes.as_chunks().0[first as usize / 32]);
        word >> (first % 32) & u32::MAX >> (32 - width)
    }

    pub(crate) fn set(&mut self, (first, width): Place, value: u32) {
        let word = &mut self.bytes.as_chunks_mut().0[first as usize / 32];
        let mask = u32::MAX >> (32 - width) << (first % 32);
        *word = (u32::from_le_bytes(*word) & !mask | value << (first % 32) & mask).to_le_bytes();
    }
}
