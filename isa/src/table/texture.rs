//! Texture instructions.
//!
//! `a` and `b` each start a vector of arguments. Results fill consecutive registers, one for each
//! bit of `mask`. The short forms, which end in `S`, write two to `dest` and the rest to `dest2`.
//! A `dest_predicate` is set where a sparse texture is not mapped.

use super::common::*;

const SPARSE_DEST: Field = bits(51, 3);
const DIMENSION: Field = bits(28, 3);
const MASK: Field = bits(31, 4);
const NO_DIVERGENCE: Field = bit(35);
const NO_DEPENDENCY: Field = bit(49);
const DEPTH_COMPARE: Field = bit(50);
const FETCH_OFFSET: Field = bit(35);

const DEST_2: Field = bits(28, 8);
const SHORT_HALF: Field = bit(59).inverted();
const SHORT_MODE: Field = bits(53, 4);
const SHORT_MASK: Field = bits(50, 3).written(Notation::Channels);
/// Without a second destination the mask names one or two components.
const NARROW: Rule = Is(DEST_2, Register::ZERO.0 as u64);
const NARROW_MASK: Field =
    SHORT_MASK.through(&[0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b1001, 0b1010, 0b1100]);
const WIDE_MASK: Field = SHORT_MASK.through(&[0b0111, 0b1011, 0b1101, 0b1110, 0b1111]);

#[inline]
fn components(mask: u8, writes: Writes) -> Writes {
    writes.spanning(mask.count_ones() as u8)
}

#[inline]
fn short_components(mask: u8, half: bool, writes: Writes) -> Writes {
    let (count, per_register) = (mask.count_ones() as u8, 1 + u8::from(half));
    writes
        .spanning(count.min(2).div_ceil(per_register))
        .run(1, count.saturating_sub(2).div_ceil(per_register))
}

instructions! {
    /// Samples a texture.
    Tex "TEX{handle:.B}{lod}{lod_clamp:.LC}{has_offset:.AOFFI}{depth_compare:.DC}{no_divergence:.NDV}{no_dependency:.NODEP}{.T|.P} ({dest_predicate}, ){dest}, {a}, ({b}, ){handle:slot}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest_predicate: Predicate = SPARSE_DEST,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = DIMENSION,
        mask: u8 = MASK,
        lod: LodMode = bits(55, 3),
        lod_clamp: bool = bit(58),
        has_offset: bool = bit(54),
        depth_compare: bool = DEPTH_COMPARE,
        no_divergence: bool = NO_DIVERGENCE,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xc000,
        0xde80 { handle: B, lod: bits(37, 3), lod_clamp: bit(40), has_offset: bit(36) },
    } => writes(|op, writes| components(op.mask, writes))

    /// Samples a texture, with at most four arguments.
    Texs "TEXS{half:.F16}{lod}{depth_compare:.DC}{no_dependency:.NODEP}{.T|.P} {dest2}, {dest}, {a}, ({b}, ){handle}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest2: Register = DEST_2,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = SHORT_MODE.through(variants!(TextureDimension:
            D1 D2 D2 D2 D2 D2 D2 Array2D Array2D Array2D D3 D3 Cube Cube
        )),
        lod: LodMode = SHORT_MODE.through(variants!(LodMode:
            Zero Auto Zero Level Auto Level Zero Auto Zero Zero Auto Zero Auto Level
        )),
        depth_compare: bool = SHORT_MODE.through(&[0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0]),
        mask: u8 = WIDE_MASK,
        half: bool = SHORT_HALF,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xd000 [NARROW] { mask: NARROW_MASK },
        0xd000,
    } => writes(|op, writes| short_components(op.mask, op.half, writes))

    /// Fetches a texel.
    Tld "TLD{handle:.B}{lod}{has_offset:.AOFFI}{multisample:.MS}{clamp_to_edge:.CL}{no_dependency:.NODEP}{.T|.P} ({dest_predicate}, ){dest}, {a}, ({b}, ){handle:slot}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest_predicate: Predicate = SPARSE_DEST,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = DIMENSION,
        mask: u8 = MASK,
        lod: LodMode = bit(55).through(variants!(LodMode: Zero Level)),
        has_offset: bool = FETCH_OFFSET,
        multisample: bool = bit(50),
        /// Clamps the coordinates to the texture (`.CL`).
        clamp_to_edge: bool = bit(54),
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xdc00,
        0xdd00 { handle: B },
    } => writes(|op, writes| components(op.mask, writes))

    /// Fetches a texel, with at most four arguments.
    Tlds "TLDS{half:.F16}{lod}{has_offset:.AOFFI}{multisample:.MS}{no_dependency:.NODEP}{.T|.P} {dest2}, {dest}, {a}, ({b}, ){handle}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest2: Register = DEST_2,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = SHORT_MODE.through(variants!(TextureDimension:
            D1 D1 D2 _ D2 D2 D2 D3 Array2D _ _ _ D2
        )),
        lod: LodMode = SHORT_MODE.through(variants!(LodMode:
            Zero Level Zero _ Zero Level Zero Zero Zero _ _ _ Level
        )),
        has_offset: bool = SHORT_MODE.through(&[0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1]),
        multisample: bool = SHORT_MODE.through(&[0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        mask: u8 = WIDE_MASK,
        half: bool = SHORT_HALF,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xd200 [NARROW] { mask: NARROW_MASK },
        0xd200,
    } => writes(|op, writes| short_components(op.mask, op.half, writes))

    /// Gathers one channel of four texels.
    Tld4 "TLD4{component:.R|.G|.B|.A}{handle:.B}{offsets}{depth_compare:.DC}{no_divergence:.NDV}{no_dependency:.NODEP}{.T|.P} ({dest_predicate}, ){dest}, {a}, ({b}, ){handle:slot}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest_predicate: Predicate = SPARSE_DEST,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = DIMENSION,
        mask: u8 = MASK,
        component: u8 = bits(56, 2),
        /// The texel offsets among the arguments.
        offsets: GatherOffsets = bits(54, 2),
        depth_compare: bool = DEPTH_COMPARE,
        no_divergence: bool = NO_DIVERGENCE,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xc800,
        0xdec0 [Is(bit(40), 0)] { handle: B, component: bits(38, 2), offsets: bits(36, 2) },
    } => writes(|op, writes| components(op.mask, writes))

    /// Gathers one channel of four texels of a 2D texture.
    Tld4s "TLD4S{half:.F16}{component:.R|.G|.B|.A}{has_offset:.AOFFI}{depth_compare:.DC}{no_dependency:.NODEP}{.T|.P} {dest2}, {dest}, {a}, {b}, {handle}" [NO_REUSE] {
        dest: Register = DEST,
        dest2: Register = DEST_2,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        component: u8 = bits(52, 2),
        has_offset: bool = bit(51),
        depth_compare: bool = DEPTH_COMPARE,
        half: bool = bit(55),
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xdf00,
    } => writes(|op, writes| short_components(0b1111, op.half, writes))

    /// Samples a texture, with the derivatives in `b`.
    Txd "TXD{handle:.B}{lod_clamp:.LC}{has_offset:.AOFFI}{no_dependency:.NODEP}{.T|.P} ({dest_predicate}, ){dest}, {a}, {b}, {handle:slot}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        dest_predicate: Predicate = SPARSE_DEST,
        a: Register = A,
        b: Register = B,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = DIMENSION,
        mask: u8 = MASK,
        lod_clamp: bool = bit(50),
        has_offset: bool = FETCH_OFFSET,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xde00,
        0xde40 { handle: A },
    } => writes(|op, writes| components(op.mask, writes))

    /// Gives the level of detail that sampling would use.
    Tmml "TMML{handle:.B}.LOD{no_divergence:.NDV}{no_dependency:.NODEP}{.T|.P} {dest}, {a}, ({b}, ){handle:slot}, {dimension}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Register = RZ,
        handle: Handle = BOUND_HANDLE,
        dimension: TextureDimension = DIMENSION,
        mask: u8 = MASK,
        no_divergence: bool = NO_DIVERGENCE,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xdf58,
        0xdf60 { b: B, handle: B },
    } => writes(|op, writes| components(op.mask, writes))

    /// Asks about a texture or its sampler.
    Txq "TXQ{handle:.B}{no_dependency:.NODEP}{.T|.P} {dest}, {a}, {query}, {handle:slot}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        handle: Handle = BOUND_HANDLE,
        /// What is asked.
        query: TextureQuery = bits(22, 6),
        mask: u8 = MASK,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xdf48,
        0xdf50 { handle: A },
    } => writes(|op, writes| components(op.mask, writes))

    /// Samples with virtual coverage antialiasing.
    Txa "TXA{no_divergence:.NDV}{no_dependency:.NODEP}{.T|.P} {dest}, {a}, {handle}, {mask}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        handle: Handle = BOUND_HANDLE,
        mask: u8 = MASK,
        no_divergence: bool = NO_DIVERGENCE,
        no_dependency: bool = NO_DEPENDENCY,
    } forms {
        0xdf40,
    } => writes(|op, writes| components(op.mask, writes))

    /// Sets the texture phase, a scheduling hint.
    Stp "STP{wait:.WAIT}{.T|.P} {phase}" [Unguarded] {
        /// The phase.
        phase: u8 = B,
        /// Waits for the phase before.
        wait: bool = bit(31),
    } forms {
        0xeea0,
    }
}
