//! Atomic operations on global and shared memory.

use super::common::*;

const ATOMIC_OFFSET: Field = bits(28, 20).signed();
const ATOMIC_WIDE: Field = bit(48);
const SPARSE_ADDRESS: Field = A.except(Register::ZERO.0);
const GLOBAL_TYPE: Field = bits(49, 3).through(GLOBAL_TYPES);
const GLOBAL_TYPES: &[u8] = variants!(AtomicType: U32 S32 U64 F32 F16x2 S64);
const SWAP_TYPES: &[u8] = variants!(AtomicType: U32 U64);

// A compare-and-swap names one register: 0, it and the next are the two values; 1, the new value is
// zero; 2, the expected one is.
const ONLY: Field = B.except(Register::ZERO.0);
const SECOND: Field = ONLY.plus(1);
const WIDE_SECOND: Field = ONLY.plus(2);
const GLOBAL_SWAP_VALUES: Field = bits(50, 2);
const GLOBAL_SWAP_WIDE: Field = bit(49);
const GLOBAL_SWAP_TYPE: Field = GLOBAL_SWAP_WIDE.through(SWAP_TYPES);
const GLOBAL_PAIR: Rule = Is(GLOBAL_SWAP_WIDE.and(GLOBAL_SWAP_VALUES), 0);
const GLOBAL_WIDE_PAIR: Rule = Is(GLOBAL_SWAP_WIDE.and(GLOBAL_SWAP_VALUES), 1);
const SHARED_SWAP_VALUES: Field = bits(28, 2);
const SHARED_SWAP_WIDE: Field = bit(52);
const SHARED_SWAP_TYPE: Field = SHARED_SWAP_WIDE.through(SWAP_TYPES);
const SHARED_PAIR: Rule = Is(SHARED_SWAP_WIDE.and(SHARED_SWAP_VALUES), 0);
const SHARED_WIDE_PAIR: Rule = Is(SHARED_SWAP_WIDE.and(SHARED_SWAP_VALUES), 1);
/// The bit that tells `.CAS` from `.CAST`; `ATOM` has the encodings where `SPIN` is set too.
const SHARED_SWAP: Field = bit(54);
const SPIN: Field = bit(53);
const STORE: Field = SPIN.plus(AtomicOperation::CompareStore as u8);

instructions! {
    /// An atomic operation at a generic address, which gives the old value.
    Atom "ATOM{wide_address:.E}<{operation=.CAS}.CAS{data_type:(.32)||.64};{operation}{data_type}> <{sparse=1}{dest_predicate}, ;{sparse=0}>{dest}, [{address+offset}], {b}<{operation=.CAS}, {c};>" [NO_REUSE] {
        dest: Register = DEST,
        /// It is set if the memory is not mapped.
        dest_predicate: Predicate = PT,
        /// Whether the form has `dest_predicate`.
        sparse: bool = ABSENT,
        address: Register = A,
        offset: i32 = ATOMIC_OFFSET,
        wide_address: bool = ATOMIC_WIDE,
        /// The value combined with memory, or compared with it.
        b: Register = B,
        /// The value that a compare-and-swap stores.
        c: Register = RZ,
        operation: AtomicOperation = SWAP,
        data_type: AtomicType = GLOBAL_SWAP_TYPE,
    } forms {
        0xed00 { operation: bits(52, 4), data_type: GLOBAL_TYPE },
        0xeef0 [GLOBAL_PAIR] { c: SECOND },
        0xeef0 [GLOBAL_WIDE_PAIR] { c: WIDE_SECOND },
        0xeef0 [Is(GLOBAL_SWAP_VALUES, 1)],
        0xeef0 [Is(GLOBAL_SWAP_VALUES, 2)] { b: RZ, c: ONLY },
        0xee60 {
            dest_predicate: GLOBAL_SPARSE_DEST, sparse: ALWAYS, address: SPARSE_ADDRESS, offset: ABSENT,
            operation: bits(44, 4), data_type: GLOBAL_TYPE
        },
        0xee70 [GLOBAL_PAIR] {
            dest_predicate: GLOBAL_SPARSE_DEST, sparse: ALWAYS, address: SPARSE_ADDRESS, offset: ABSENT,
            c: SECOND
        },
        0xee70 [GLOBAL_WIDE_PAIR] {
            dest_predicate: GLOBAL_SPARSE_DEST, sparse: ALWAYS, address: SPARSE_ADDRESS, offset: ABSENT,
            c: WIDE_SECOND
        },
        0xee70 [Is(GLOBAL_SWAP_VALUES, 1)] {
            dest_predicate: GLOBAL_SPARSE_DEST, sparse: ALWAYS, address: SPARSE_ADDRESS, offset: ABSENT
        },
        0xee70 [Is(GLOBAL_SWAP_VALUES, 2)] {
            dest_predicate: GLOBAL_SPARSE_DEST, sparse: ALWAYS, address: SPARSE_ADDRESS, offset: ABSENT,
            b: RZ, c: ONLY
        },
    } => writes(|op, writes| writes.spanning(op.data_type.registers()))

    /// An atomic operation in shared memory.
    Atoms "ATOMS{operation}<{operation=.CAS,.CAST,.CAST.SPIN}{data_type:(.32)||.64} {dest}, [{address+offset}], {b}, {c};{data_type} {dest}, [{address+offset}], {b}>" [NO_REUSE] {
        dest: Register = DEST,
        address: Register = A,
        offset: i32 = scaled(2, 30, 22).signed(),
        /// The value combined with memory, or compared with it.
        b: Register = B,
        /// The value that a compare-and-swap stores.
        c: Register = RZ,
        operation: AtomicOperation = SWAP,
        data_type: AtomicType = SHARED_SWAP_TYPE,
    } forms {
        0xec00 {
            operation: bits(52, 4).through(UP_TO_EXCHANGE),
            data_type: bits(28, 2).through(variants!(AtomicType: U32 S32 U64 S64))
        },
        0xee00 [Is(SHARED_SWAP, 1), SHARED_PAIR] { c: SECOND },
        0xee00 [Is(SHARED_SWAP, 1), SHARED_WIDE_PAIR] { c: WIDE_SECOND },
        0xee00 [Is(SHARED_SWAP, 1), Is(SHARED_SWAP_VALUES, 1)],
        0xee00 [Is(SHARED_SWAP, 1), Is(SHARED_SWAP_VALUES, 2)] { b: RZ, c: ONLY },
        0xee00 [SHARED_PAIR] { operation: STORE, c: SECOND },
        0xee00 [SHARED_WIDE_PAIR] { operation: STORE, c: WIDE_SECOND },
        0xee00 [Is(SHARED_SWAP_VALUES, 1)] { operation: STORE },
        0xee00 [Is(SHARED_SWAP_VALUES, 2)] { operation: STORE, b: RZ, c: ONLY },
    } => writes(|op, writes| writes.spanning(op.data_type.registers()))

    /// An atomic operation at a generic address, which gives nothing.
    Red "RED{wide_address:.E}{operation}{data_type} [{address+offset}], {data}" {
        data: Register = DEST,
        address: Register = A,
        offset: i32 = ATOMIC_OFFSET,
        wide_address: bool = ATOMIC_WIDE,
        operation: AtomicOperation = bits(23, 3),
        data_type: AtomicType = bits(20, 3).through(GLOBAL_TYPES),
    } forms {
        0xebf8,
    }
}
