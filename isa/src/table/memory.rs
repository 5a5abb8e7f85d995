//! Loads, stores, fences and cache control.
//!
//! With `RZ` for its address, an instruction's offset is the address, and unsigned.

use super::common::*;

const OFFSET: Field = bits(20, 24).signed();
const SIZE: Field = bits(48, 3);
const PLAIN_SIZE: Field = SIZE.through(UP_TO_128_BITS);
const GLOBAL_WIDE: Field = bit(45);
const GLOBAL_CACHE: Field = bits(46, 2);
const LOCAL_CACHE: Field = bits(44, 2);

const GENERIC_OFFSET: Field = bits(20, 32).signed();
const GENERIC_WIDE: Field = bit(52);
const GENERIC_SIZE: Field = bits(53, 3);
const GENERIC_CACHE: Field = bits(56, 2);
const GENERIC_PREDICATE: Field = bits(58, 3);

const CACHE_OPERATION: Field = bits(0, 4);
const INVALIDATE_ALL: Rule = Is(CACHE_OPERATION, CacheOperation::InvalidateAll as u64);
const NO_ADDRESS: Rule = Is(A, Register::ZERO.0 as u64);
const CACHE_OFFSET: Field = scaled(2, 22, 30).signed();
const LOCAL_CACHE_OFFSET: Field = scaled(2, 22, 22).signed();
const TEXTURE_CACHE_OPERATION: Field = bits(0, 2);

instructions! {
    /// Loads from a generic address: global memory, or the shared or local window.
    Ld "LD{wide_address:.E}{cache}{size} {dest}, [{address+offset}](, {predicate})" {
        dest: Register = DEST,
        address: Register = A,
        offset: i32 = GENERIC_OFFSET,
        wide_address: bool = GENERIC_WIDE,
        size: AccessSize = GENERIC_SIZE,
        cache: LoadCache = GENERIC_CACHE,
        /// It is false where the address lies in the shared window.
        predicate: Predicate = GENERIC_PREDICATE,
    } forms {
        0x8000,
    } => writes(|op, writes| writes.spanning(op.size.registers()))

    /// Stores to a generic address.
    St "ST{wide_address:.E}{cache}{size} [{address+offset}], {data}(, {predicate})" {
        data: Register = DEST,
        address: Register = A,
        offset: i32 = GENERIC_OFFSET,
        wide_address: bool = GENERIC_WIDE,
        size: AccessSize = GENERIC_SIZE.through(UP_TO_128_BITS),
        cache: StoreCache = GENERIC_CACHE,
        /// It is false where the address lies in the shared window.
        predicate: Predicate = GENERIC_PREDICATE,
    } forms {
        0xa000,
    }

    /// Loads from global memory.
    Ldg "LDG{wide_address:.E}{cache}{size} {dest}, [{address+offset}]" {
        dest: Register = DEST,
        /// It is set if the memory is not mapped.
        dest_predicate: Predicate = PT,
        address: Register = A,
        offset: i32 = OFFSET,
        wide_address: bool = GLOBAL_WIDE,
        size: AccessSize = SIZE,
        cache: LoadCache = GLOBAL_CACHE,
    } forms {
        0xeed0,
        0xeec8 "LDG{wide_address:.E}{cache}{size} {dest_predicate}, {dest}, [{address+offset}]" {
            dest_predicate: GLOBAL_SPARSE_DEST, offset: bits(20, 20).signed()
        },
    } => writes(|op, writes| writes.spanning(op.size.registers()))

    /// Stores to global memory.
    Stg "STG{wide_address:.E}{cache}{size} [{address+offset}], {data}" {
        data: Register = DEST,
        address: Register = A,
        offset: i32 = OFFSET,
        wide_address: bool = GLOBAL_WIDE,
        size: AccessSize = PLAIN_SIZE,
        cache: StoreCache = GLOBAL_CACHE,
    } forms {
        0xeed8,
    }

    /// Loads from the thread's local memory.
    Ldl "LDL{cache}{size} {dest}, [{address+offset}]" {
        dest: Register = DEST,
        address: Register = A,
        offset: i32 = OFFSET,
        size: AccessSize = PLAIN_SIZE,
        cache: LoadCache = LOCAL_CACHE.through(variants!(LoadCache: All LastUse Invariant Volatile)),
    } forms {
        0xef40,
    } => writes(|op, writes| writes.spanning(op.size.registers()))

    /// Stores to the thread's local memory.
    Stl "STL{cache}{size} [{address+offset}], {data}" {
        data: Register = DEST,
        address: Register = A,
        offset: i32 = OFFSET,
        size: AccessSize = PLAIN_SIZE,
        cache: StoreCache = LOCAL_CACHE,
    } forms {
        0xef50,
    }

    /// Loads from the workgroup's shared memory.
    Lds "LDS<{uniform=1}{size=.32}.U.32;{uniform:.U}{size}> {dest}, [{address+offset}]" {
        dest: Register = DEST,
        address: Register = A,
        offset: i32 = OFFSET,
        size: AccessSize = PLAIN_SIZE,
        uniform: bool = bit(44),
    } forms {
        0xef48,
    } => writes(|op, writes| writes.spanning(op.size.registers()))

    /// Stores to the workgroup's shared memory.
    Sts "STS{size} [{address+offset}], {data}" {
        data: Register = DEST,
        address: Register = A,
        offset: i32 = OFFSET,
        size: AccessSize = PLAIN_SIZE,
    } forms {
        0xef58,
    }

    /// Loads from a constant buffer.
    Ldc "LDC{size}{mode} {dest}, c[{bank}][<{index=RZ}{offset};{index+offset}>]" {
        dest: Register = DEST,
        /// The buffer.
        bank: u8 = INDEXED_BANK,
        /// Added to the offset, and to the bank as `mode` says.
        index: Register = A,
        offset: i32 = INDEXED_OFFSET.signed(),
        size: AccessSize = SIZE.through(variants!(AccessSize: U8 S8 U16 S16 B32 B64)),
        mode: ConstantAddressing = bits(44, 2),
    } forms {
        0xef90,
    } => writes(|op, writes| writes.spanning(op.size.registers()))

    /// Orders the thread's memory accesses.
    Membar "MEMBAR{scope}{invalidate:|.IVALLD|.IVALLT|.IVALLTD}" {
        /// Who sees the order.
        scope: FenceScope = bits(8, 2),
        /// Bit 0 invalidates the data cache, and bit 1 the texture cache.
        invalidate: u8 = bits(0, 2),
    } forms {
        0xef98,
    }

    /// Controls a cache, at a generic address.
    Cctl "CCTL{wide_address:.E}{cache}{operation}<{operation=.IVALL}{address=RZ}{offset=0}; [{address+offset}]>" {
        address: Register = A,
        offset: i32 = CACHE_OFFSET,
        wide_address: bool = GENERIC_WIDE,
        cache: Cache = bits(4, 3),
        operation: CacheOperation = CACHE_OPERATION,
    } forms {
        0xef60 [INVALIDATE_ALL, NO_ADDRESS, Is(CACHE_OFFSET, 0)],
        0xef60 { operation: CACHE_OPERATION.except(CacheOperation::InvalidateAll as u8) },
    }

    /// Controls the cache of local memory.
    Cctll "CCTLL{operation}<{operation=.IVALL}{address=RZ}{offset=0}; [{address+offset}]>" [Is(bits(4, 2), 0)] {
        address: Register = A,
        offset: i32 = LOCAL_CACHE_OFFSET,
        operation: CacheOperation = CACHE_OPERATION,
    } forms {
        0xef80 [INVALIDATE_ALL, NO_ADDRESS, Is(LOCAL_CACHE_OFFSET, 0)],
        0xef80 {
            operation: CACHE_OPERATION.through(variants!(CacheOperation:
                _ Prefetch1 Prefetch1Point5 Prefetch2 WriteBack Invalidate _ Reset _ ResetLargeBlock
            ))
        },
    }

    /// Invalidates the texture cache, or its copy of one texture's header.
    Cctlt "CCTLT<{all=1}.IVALL;{all=0}.IVTH {handle}>" {
        /// Invalidates everything.
        all: bool = ABSENT,
        handle: Handle = BOUND_HANDLE,
    } forms {
        0xebf0 [Is(TEXTURE_CACHE_OPERATION, 0), Is(BOUND_HANDLE, 0)] { all: ALWAYS },
        0xebf0 [Is(TEXTURE_CACHE_OPERATION, 1)],
        0xebe8 [Is(TEXTURE_CACHE_OPERATION, 1)] { handle: C },
    }
}
