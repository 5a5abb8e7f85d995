//! Modifiers of loads, stores and atomics.

modifiers! {
    /// The width of an access, and how a narrow load is extended.
    AccessSize {
        U8 = 0 ".U8",
        S8 = 1 ".S8",
        U16 = 2 ".U16",
        S16 = 3 ".S16",
        B32 = 4 "(.32)",
        B64 = 5 ".64",
        B128 = 6 ".128",
        /// 128 bits, with a hint that lanes share addresses.
        Uniform128 = 7 ".U.128",
    }

    /// How a load uses the caches.
    LoadCache {
        All = 0 "(.CA)",
        /// Only the level that all multiprocessors share.
        Global = 1 ".CG",
        /// The data does not change while the program runs.
        Invariant = 2 ".CI",
        Volatile = 3 ".CV",
        /// The line will not be read again.
        LastUse = 4 ".LU",
    }

    /// How a store uses the caches.
    StoreCache {
        WriteBack = 0 "(.WB)",
        /// Only the level that all multiprocessors share.
        Global = 1 ".CG",
        Streaming = 2 ".CS",
        WriteThrough = 3 ".WT",
    }

    /// How `LDC` splits its index between the bank and the offset.
    ConstantAddressing {
        /// The index adds to the offset.
        Offset = 0 "(.IA)",
        /// What the sum of index and offset carries past 16 bits adds to the bank.
        Linear = 1 ".IL",
        /// The high half of the index adds to the bank, and the low half to the offset.
        Segmented = 2 ".IS",
        /// As `Segmented`, and banks past 13 read zero.
        SegmentedLimited = 3 ".ISL",
    }

    /// What an atomic does to memory.
    AtomicOperation {
        Add = 0 ".ADD",
        Min = 1 ".MIN",
        Max = 2 ".MAX",
        /// Counts up, and wraps to zero past the operand.
        Increment = 3 ".INC",
        /// Counts down, and wraps to the operand.
        Decrement = 4 ".DEC",
        And = 5 ".AND",
        Or = 6 ".OR",
        Xor = 7 ".XOR",
        Exchange = 8 ".EXCH",
        SafeAdd = 10 ".SAFEADD",
        /// Gives the old value.
        CompareSwap = 16 ".CAS",
        /// Gives 1 if it stored, and otherwise 0.
        CompareStore = 17 ".CAST",
        /// As `CompareStore`, but may fail where lanes collide.
        CompareStoreSpin = 18 ".CAST.SPIN",
    }

    /// The type that an atomic works on.
    AtomicType {
        U32 = 0 "(.U32)",
        S32 = 1 ".S32",
        U64 = 2 ".U64",
        F32 = 3 ".F32.FTZ.RN",
        F16x2 = 4 ".F16x2.FTZ.RN",
        S64 = 5 ".S64",
        /// 32 bits, signed if the surface's format is.
        Surface32 = 6 ".SD32",
        /// 64 bits, signed if the surface's format is.
        Surface64 = 7 ".SD64",
    }

    /// Who sees the order that `MEMBAR` sets.
    FenceScope {
        Workgroup = 0 ".CTA",
        Device = 1 ".GL",
        System = 2 ".SYS",
        VirtualChannel = 3 ".VC",
    }

    /// The cache that `CCTL` addresses.
    Cache {
        Data = 0 "(.D)",
        Uniform = 1 ".U",
        Constant = 2 ".C",
        Instruction = 3 ".I",
        CallStack = 4 ".CRS",
    }

    /// What `CCTL` and `CCTLL` do to a cache.
    CacheOperation {
        Query = 0 ".QRY1",
        Prefetch1 = 1 ".PF1",
        Prefetch1Point5 = 2 ".PF1.5",
        Prefetch2 = 3 ".PF2",
        WriteBack = 4 ".WB",
        Invalidate = 5 ".IV",
        InvalidateAll = 6 ".IVALL",
        Reset = 7 ".RS",
        ResetLargeBlock = 9 ".RSLB",
    }
}

impl AccessSize {
    /// The bytes accessed.
    #[inline]
    pub const fn bytes(self) -> u8 {
        match self {
            Self::U8 | Self::S8 => 1,
            Self::U16 | Self::S16 => 2,
            Self::B32 => 4,
            Self::B64 => 8,
            Self::B128 | Self::Uniform128 => 16,
        }
    }

    /// The registers that hold the data.
    #[inline]
    pub const fn registers(self) -> u8 {
        self.bytes().div_ceil(4)
    }

    /// Whether a load is sign-extended.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16)
    }
}

impl AtomicType {
    /// The registers that hold one value.
    #[inline]
    pub const fn registers(self) -> u8 {
        if matches!(self, Self::U64 | Self::S64 | Self::Surface64) { 2 } else { 1 }
    }
}
