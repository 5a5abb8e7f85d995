//! Surface (image) loads, stores and atomics.
//!
//! A `dest_predicate` is set where a sparse surface is not mapped.

use super::common::*;

const DIMENSION: Field = bits(33, 3);
const CLAMP: Field = bits(49, 2);
const CACHE: Field = bits(24, 2);
const MASK: Field = bits(20, 4).through(SOME_COMPONENTS).written(Notation::Channels);
const SIZE: Field = bits(20, 3).through(UP_TO_128_BITS);
const WORD: Field = fixed(AccessSize::B32 as u8);
const BYTE_ADDRESSED: Field = bit(23);
const SPARSE_DEST: Field = bits(30, 3).inverted();

const REDUCTION_TYPE: Field = bits(20, 3);
const ATOMIC_BYTE_ADDRESSED: Field = bit(28);
const ATOMIC_TYPE: Field = bits(36, 3);
/// In the forms whose bound handle takes the place of [`ATOMIC_TYPE`].
const UPPER_TYPE: Field = bits(51, 3);
const ATOMIC_OPERATION: Field = bits(29, 4);

instructions! {
    /// Loads the components in `mask` of a formatted texel, or `size` raw bytes.
    Suld "SULD<{formatted=1}.P{dimension}{cache}<{mask=15};.{mask}>;{formatted=0}.D{byte_addressed:.BA}{dimension}{cache}{size}>{clamp} ({dest_predicate}, ){dest}, [{coordinates}], {handle}" {
        dest: Register = DEST,
        dest_predicate: Predicate = SPARSE_DEST,
        coordinates: Register = A,
        handle: Handle = C,
        dimension: SurfaceDimension = DIMENSION,
        formatted: bool = ABSENT,
        mask: u8 = ABSENT,
        size: AccessSize = SIZE,
        byte_addressed: bool = BYTE_ADDRESSED,
        cache: LoadCache = CACHE,
        clamp: SurfaceClamp = CLAMP,
    } forms {
        0xeb00 { formatted: ALWAYS, mask: MASK, size: WORD, byte_addressed: ABSENT },
        0xeb08 { handle: BOUND_HANDLE, formatted: ALWAYS, mask: MASK, size: WORD, byte_addressed: ABSENT },
        0xeb10,
        0xeb18 { handle: BOUND_HANDLE },
    } => writes(|op, writes| writes.spanning(op.size.registers().max(op.mask.count_ones() as u8)))

    /// Stores the components in `mask` of a formatted texel, or `size` raw bytes.
    Sust "SUST<{formatted=1}.P{dimension}{cache}<{mask=15};.{mask}>;{formatted=0}.D{byte_addressed:.BA}{dimension}{cache}{size}>{clamp} [{coordinates}], {data}, {handle}" {
        data: Register = DEST,
        coordinates: Register = A,
        handle: Handle = C,
        dimension: SurfaceDimension = DIMENSION,
        formatted: bool = ABSENT,
        mask: u8 = ABSENT,
        size: AccessSize = SIZE,
        byte_addressed: bool = BYTE_ADDRESSED,
        cache: StoreCache = CACHE,
        clamp: SurfaceClamp = CLAMP,
    } forms {
        0xeb20 { formatted: ALWAYS, mask: MASK, size: WORD, byte_addressed: ABSENT },
        0xeb28 { handle: BOUND_HANDLE, formatted: ALWAYS, mask: MASK, size: WORD, byte_addressed: ABSENT },
        0xeb30,
        0xeb38 { handle: BOUND_HANDLE },
    }

    /// An atomic operation on a texel, which gives the old value.
    Suatom "SUATOM{formatted:.D|.P}{byte_addressed:.BA}{dimension}{operation}{data_type}{clamp} <{sparse=1}{dest_predicate}, ;{sparse=0}({dest_predicate}, )>{dest}, [{coordinates}], {data}, {handle}" {
        dest: Register = DEST,
        dest_predicate: Predicate = PT,
        /// Whether the form exists only to have `dest_predicate`.
        sparse: bool = ABSENT,
        coordinates: Register = A,
        /// A compare-and-swap has the expected value here, and the new one after it.
        data: Register = B,
        handle: Handle = C,
        dimension: SurfaceDimension = DIMENSION,
        formatted: bool = ABSENT,
        byte_addressed: bool = ATOMIC_BYTE_ADDRESSED,
        operation: AtomicOperation = ATOMIC_OPERATION.through(UP_TO_EXCHANGE),
        data_type: AtomicType = ATOMIC_TYPE,
        clamp: SurfaceClamp = CLAMP,
    } forms {
        0xeb80 { dest_predicate: UPPER_TYPE.inverted(), sparse: ALWAYS },
        0xea00 { handle: BOUND_HANDLE, data_type: UPPER_TYPE },
        0xea70,
        0xea60 { formatted: ALWAYS, byte_addressed: ABSENT, data_type: ABSENT },
        0xea68 { handle: BOUND_HANDLE, formatted: ALWAYS, byte_addressed: ABSENT, data_type: ABSENT },
        0xea80 { dest_predicate: SPARSE_DEST, handle: BOUND_HANDLE, operation: SWAP, data_type: UPPER_TYPE },
        0xead0 { dest_predicate: SPARSE_DEST, operation: SWAP },
        0xeac0 [Is(ATOMIC_OPERATION, 0)] { formatted: ALWAYS, byte_addressed: ABSENT, operation: SWAP, data_type: ABSENT },
        0xeac8 [Is(ATOMIC_OPERATION, 0)] {
            handle: BOUND_HANDLE, formatted: ALWAYS, byte_addressed: ABSENT, operation: SWAP, data_type: ABSENT
        },
    } => writes(|op, writes| writes.spanning(op.data_type.registers()))

    /// An atomic operation on a texel, which gives nothing.
    Sured "SURED{formatted:.D|.P}{byte_addressed:.BA}{dimension}{operation}{data_type}{clamp} [{coordinates}], {data}, {handle}" {
        data: Register = DEST,
        coordinates: Register = A,
        handle: Handle = C,
        dimension: SurfaceDimension = DIMENSION,
        formatted: bool = ABSENT,
        byte_addressed: bool = BYTE_ADDRESSED,
        operation: AtomicOperation = bits(24, 3),
        data_type: AtomicType = REDUCTION_TYPE,
        clamp: SurfaceClamp = CLAMP,
    } forms {
        0xeb40 { formatted: ALWAYS, byte_addressed: ABSENT, data_type: ABSENT },
        0xeb48 { handle: BOUND_HANDLE, formatted: ALWAYS, byte_addressed: ABSENT, data_type: ABSENT },
        0xeb50,
        0xeb58 { handle: BOUND_HANDLE },
    }
}
