//! The inputs and outputs of graphics stages. Attributes are addressed in bytes.

use super::common::*;

const COUNT: Field = bits(47, 2).plus(1);
const PATCH: Field = bit(31);
const FROM_OUTPUT: Field = bit(32);
const OFFSET: Field = bits(20, 11).signed();
const ADDRESS: Field = bits(20, 10);
const DIRECT: Rule = Is(A, Register::ZERO.0 as u64);
const INDEXED: Field = bit(38);

instructions! {
    /// Loads attributes.
    Ald "ALD{from_output:.O}{patch:.P}{physical:.PHYS}{count:|(.32)|.64|.96|.128} {dest}, a[{index+offset}](, {vertex})" {
        dest: Register = DEST,
        /// Added to `offset`.
        index: Register = A,
        offset: i32 = OFFSET,
        /// The handle of the vertex, in stages that see several.
        vertex: Register = C,
        count: u8 = COUNT,
        from_output: bool = FROM_OUTPUT,
        patch: bool = PATCH,
        physical: bool = ABSENT,
    } forms {
        0xefd8 [DIRECT] { offset: ADDRESS },
        0xefd8 [Is(PATCH, 1)],
        0xefd8 [Is(OFFSET, 0)] { physical: ALWAYS },
    } => writes(|op, writes| writes.spanning(op.count))

    /// Stores attributes.
    Ast "AST{patch:.P}{physical:.PHYS}{count:|(.32)|.64|.96|.128} a[{index+offset}], {data}(, {vertex})" {
        data: Register = DEST,
        /// Added to `offset`.
        index: Register = A,
        offset: i32 = OFFSET,
        /// In the geometry stage, the handle that `OUT` gave.
        vertex: Register = C,
        count: u8 = COUNT,
        patch: bool = PATCH,
        physical: bool = ABSENT,
    } forms {
        0xeff0 [DIRECT] { offset: ADDRESS },
        0xeff0 [Is(PATCH, 1)],
        0xeff0 [Is(OFFSET, 0)] { physical: ALWAYS },
    }

    /// Turns an attribute's address into the physical one that indexed accesses take.
    Al2p "AL2P{from_output:.O}{count:|(.32)|.64|.96|.128} ({dest_predicate}, ){dest}(, {index})(, {offset})" {
        dest: Register = DEST,
        dest_predicate: Predicate = bits(44, 3),
        /// Added to `offset`.
        index: Register = A,
        offset: i32 = OFFSET,
        count: u8 = COUNT,
        from_output: bool = FROM_OUTPUT,
    } forms {
        0xefa0 [DIRECT] { offset: ADDRESS },
        0xefa0,
    }

    /// Interpolates an attribute.
    Ipa "IPA{indexed:.IDX}{mode}{location}{saturate:.SAT} {dest}, a[<{indexed=0}{offset};{indexed=1}{index}>], {multiplier}(, {sample_offset})<{indexed=0}(, {predicate});, {predicate}>" {
        dest: Register = DEST,
        /// Holds the address if `indexed` is set, and is otherwise `RZ`.
        index: Register = A,
        offset: i32 = bits(28, 10),
        /// Whether the address is in `index`.
        indexed: bool = INDEXED,
        /// What [`InterpolationMode::Multiply`] multiplies by: usually w.
        multiplier: Register = B,
        /// For [`SampleLocation::Offset`]: x and y as two 4.12 fixed-point halves.
        sample_offset: Register = C,
        /// Where it is false, nothing is multiplied.
        predicate: Predicate = bits(47, 4),
        mode: InterpolationMode = bits(54, 2),
        /// Where in the pixel.
        location: SampleLocation = bits(52, 2),
        saturate: bool = bit(51),
    } forms {
        0xe000 [Is(INDEXED, 0), DIRECT],
        0xe000 [Is(INDEXED, 1)] { offset: ABSENT },
    }

    /// Reads the buffer between stages; in practice, the handle of a primitive's vertex.
    Isberd "ISBERD{from_output:.O}{region}{skew:.SKEW}{size:(.U8)||.U16||.32} {dest}, [{address}]" {
        dest: Register = DEST,
        address: Register = A,
        from_output: bool = FROM_OUTPUT,
        /// The part of the buffer.
        region: StageBufferRegion = bits(33, 2),
        /// Applies the hardware's skew to the address.
        skew: bool = bit(31),
        size: AccessSize = bits(47, 2).through(variants!(AccessSize: U8 U16 B32)),
    } forms {
        0xefd0,
    }

    /// Asks about the pixel's samples.
    Pixld "PIXLD{query} {dest}(, {dest_predicate}), [{index+offset}]" {
        dest: Register = DEST,
        dest_predicate: Predicate = QUERY_DEST,
        /// What is asked.
        query: PixelQuery = bits(31, 3),
        /// With `offset`, the sample that is asked about.
        index: Register = A,
        offset: i32 = B.signed(),
    } forms {
        0xefe8,
    }

    /// Emits a vertex or ends a strip, on the stream `b`. It turns the output handle `a` into the next.
    Out "OUT{mode} {dest}, {a}, {b}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        mode: OutputMode = bits(39, 2),
    } forms {
        0xfbe0,
        0xebe0 { b: CONSTANT },
        0xf6e0 { b: INTEGER },
    }
}
