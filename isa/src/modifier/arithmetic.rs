//! Modifiers of float, integer and video instructions.

modifiers! {
    /// How an inexact result is rounded.
    Rounding {
        /// Ties go to even.
        Nearest = 0 "(.RN)",
        Down = 1 ".RM",
        Up = 2 ".RP",
        Zero = 3 ".RZ",
    }

    /// How `F2F` rounds: to the destination's precision or, between equal types, to an integer.
    ConversionRounding {
        /// Between equal types nothing is rounded.
        Nearest = 0 "(.RN)",
        Down = 1 ".RM",
        Up = 2 ".RP",
        Zero = 3 ".RZ",
        /// To the nearest integer, ties to even.
        Round = 4 ".ROUND",
        Floor = 5 ".FLOOR",
        Ceil = 6 ".CEIL",
        Truncate = 7 ".TRUNC",
        /// The value passes unchanged.
        Pass = 8 ".PASS",
    }

    /// What a multiplication does with denormals and zeros.
    Flush {
        /// Denormals are kept.
        None = 0 "",
        /// Denormal inputs and results become zero.
        Ftz = 1 ".FTZ",
        /// As `Ftz`, and zero times anything is +0.
        Fmz = 2 ".FMZ",
    }

    /// The power of two by which `FMUL` scales.
    Scale {
        None = 0 "",
        Divide2 = 1 ".D2",
        Divide4 = 2 ".D4",
        Divide8 = 3 ".D8",
        Multiply8 = 4 ".M8",
        Multiply4 = 5 ".M4",
        Multiply2 = 6 ".M2",
    }

    /// A comparison of floats. Bits 0 to 3 accept less, equal, greater and unordered.
    FloatComparison {
        False = 0 ".F",
        Less = 1 ".LT",
        Equal = 2 ".EQ",
        LessEqual = 3 ".LE",
        Greater = 4 ".GT",
        NotEqual = 5 ".NE",
        GreaterEqual = 6 ".GE",
        Ordered = 7 ".NUM",
        Unordered = 8 ".NAN",
        LessUnordered = 9 ".LTU",
        EqualUnordered = 10 ".EQU",
        LessEqualUnordered = 11 ".LEU",
        GreaterUnordered = 12 ".GTU",
        NotEqualUnordered = 13 ".NEU",
        GreaterEqualUnordered = 14 ".GEU",
        True = 15 ".T",
    }

    /// A comparison of integers. Bits 0 to 2 accept less, equal and greater.
    IntegerComparison {
        False = 0 ".F",
        Less = 1 ".LT",
        Equal = 2 ".EQ",
        LessEqual = 3 ".LE",
        Greater = 4 ".GT",
        NotEqual = 5 ".NE",
        GreaterEqual = 6 ".GE",
        True = 7 ".T",
    }

    /// How two truth values are combined.
    BooleanOperation {
        And = 0 ".AND",
        Or = 1 ".OR",
        Xor = 2 ".XOR",
    }

    /// The function that `MUFU` approximates.
    MufuFunction {
        Cos = 0 ".COS",
        Sin = 1 ".SIN",
        Exp2 = 2 ".EX2",
        Log2 = 3 ".LG2",
        Reciprocal = 4 ".RCP",
        ReciprocalSqrt = 5 ".RSQ",
        /// From the high word of a double to the high word of its reciprocal.
        Reciprocal64High = 6 ".RCP64H",
        /// From the high word of a double to the high word of its reciprocal square root.
        ReciprocalSqrt64High = 7 ".RSQ64H",
        Sqrt = 8 ".SQRT",
    }

    /// The function that `RRO` prepares an operand for.
    RangeReduction {
        SinCos = 0 ".SINCOS",
        Exp2 = 1 ".EX2",
    }

    /// The type on one side of a conversion.
    FloatType {
        F16 = 1 ".F16",
        F32 = 2 ".F32",
        F64 = 3 ".F64",
    }

    /// The type on one side of a conversion, or of a video operand.
    IntegerType {
        U8 = 0 ".U8",
        U16 = 1 ".U16",
        U32 = 2 ".U32",
        U64 = 3 ".U64",
        S8 = 4 ".S8",
        S16 = 5 ".S16",
        S32 = 6 ".S32",
        S64 = 7 ".S64",
    }

    /// Where a narrow operand starts in its word.
    Part {
        Low = 0 "(.B0)",
        Byte1 = 1 ".B1",
        Byte2 = 2 ".B2",
        Byte3 = 3 ".B3",
        HighHalf = 4 ".H1",
    }

    /// The two values that a packed-half instruction takes from an operand, the high lane first.
    HalfSwizzle {
        H1H0 = 0 "(.H1_H0)",
        /// The operand is one 32-bit float, used in both lanes.
        F32 = 1 ".F32",
        H0H0 = 2 ".H0_H0",
        H1H1 = 3 ".H1_H1",
    }

    /// What a packed-half instruction writes.
    HalfOutput {
        Packed = 0 "(.F16_V2)",
        /// The low lane, as a 32-bit float.
        F32 = 1 ".F32",
        /// The low lane; the destination keeps its high half.
        MergeLow = 2 ".MRG_H0",
        /// The high lane; the destination keeps its low half.
        MergeHigh = 3 ".MRG_H1",
    }

    /// The part of a register that `IADD3` adds, zero-extended.
    AddendPart {
        Whole = 0 "",
        LowHalf = 1 ".H0",
        HighHalf = 2 ".H1",
    }

    /// How `IADD3` shifts the sum of its first two operands: by 16 bits, if at all.
    SumShift {
        None = 0 "",
        Right = 1 ".RS",
        Left = 2 ".LS",
    }

    /// Which word of a multi-word value an instruction handles.
    Extension {
        None = 0 "",
        Low = 1 ".XLO",
        Middle = 2 ".XMED",
        High = 3 ".XHI",
    }

    /// What `XMAD` adds to its product.
    XmadMode {
        /// `c`.
        Whole = 0 "",
        /// The low half of `c`.
        LowHalf = 1 ".CLO",
        /// The high half of `c`.
        HighHalf = 2 ".CHI",
        /// `c`, less 65536 for each negative factor unless a factor is zero.
        SignFixup = 3 ".CSFU",
        /// `c` plus the whole of `b` shifted left by 16.
        ShiftedB = 4 ".CBCC",
    }

    /// The bits that `IMADSP` takes from an operand, and how it extends them.
    Extract {
        U32 = 0 ".U32",
        S32 = 1 ".S32",
        U24 = 2 ".U24",
        S24 = 3 ".S24",
        U16Low = 4 ".U16H0",
        S16Low = 5 ".S16H0",
        U16High = 6 ".U16H1",
        S16High = 7 ".S16H1",
    }

    /// The shape of `IDP`'s dot product.
    DotProduct {
        /// Four bytes of `a` with four of `b`.
        Bytes = 0 ".4A",
        /// Two halves of `a` with the low two bytes of `b`.
        LowPair = 1 ".2A.LO",
        /// Two halves of `a` with the high two bytes of `b`.
        HighPair = 3 ".2A.HI",
    }

    /// A bitwise operation.
    LogicOperation {
        And = 0 ".AND",
        Or = 1 ".OR",
        Xor = 2 ".XOR",
        PassB = 3 ".PASS_B",
    }

    /// What a bitwise instruction writes to its predicate.
    ResultTest {
        False = 0 "",
        True = 1 ".T",
        Zero = 2 ".Z",
        NonZero = 3 ".NZ",
    }

    /// The largest shift of `SHF`, and the bits that it shifts in.
    FunnelType {
        U32 = 0 "(.U32)",
        U64 = 2 ".U64",
        S64 = 3 ".S64",
    }

    /// How `PRMT` reads its selector.
    PermuteMode {
        /// A nibble for each byte.
        Index = 0 "(.IDX)",
        Forward4 = 1 ".F4E",
        Backward4 = 2 ".B4E",
        Replicate8 = 3 ".RC8",
        EdgeClampLeft = 4 ".ECL",
        EdgeClampRight = 5 ".ECR",
        Replicate16 = 6 ".RC16",
    }

    /// How a video instruction combines its result with `c`.
    VideoMerge {
        /// It replaces the high half of `c`.
        HighHalf = 0 ".MRG_16H",
        /// It replaces the low half of `c`.
        LowHalf = 1 ".MRG_16L",
        /// It replaces byte 0 of `c`.
        Byte0 = 2 ".MRG_8B0",
        /// It replaces byte 2 of `c`.
        Byte2 = 3 ".MRG_8B2",
        Accumulate = 4 ".ACC",
        Min = 5 ".MIN",
        Max = 6 ".MAX",
        /// `c` is not used.
        Pass = 7 "(.PASS)",
    }

    /// How far `VMAD` shifts its result to the right.
    VideoShift {
        None = 0 "",
        Right7 = 1 ".SHR_7",
        Right15 = 2 ".SHR_15",
    }

    /// The bytes of `b:a` that `VABSDIFF4` takes for `a`, from the highest lane to the lowest.
    BytesA {
        B0000 = 0 ".0000",
        B1111 = 1 ".1111",
        B2222 = 2 ".2222",
        B3333 = 3 ".3333",
        B3210 = 4 "(.3210)",
        B4321 = 5 ".4321",
        B5432 = 6 ".5432",
        B6543 = 7 ".6543",
        B3201 = 8 ".3201",
        B3012 = 9 ".3012",
        B0213 = 10 ".0213",
        B3120 = 11 ".3120",
        B1230 = 12 ".1230",
        B2310 = 13 ".2310",
    }

    /// The bytes of `b:a` that `VABSDIFF4` takes for `b`, from the highest lane to the lowest.
    BytesB {
        B4444 = 0 ".4444",
        B5555 = 1 ".5555",
        B6666 = 2 ".6666",
        B7777 = 3 ".7777",
        B7654 = 4 "(.7654)",
        B6543 = 5 ".6543",
        B5432 = 6 ".5432",
        B4321 = 7 ".4321",
        B4567 = 8 ".4567",
        B6745 = 9 ".6745",
        B5476 = 10 ".5476",
    }
}

impl FloatType {
    /// The width of a value.
    #[inline]
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }
}

impl IntegerType {
    /// The width of a value.
    #[inline]
    pub const fn bits(self) -> u32 {
        8 << (self as u32 & 3)
    }

    /// Whether values are sign-extended.
    #[inline]
    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::S8 as u8
    }
}

impl Part {
    /// The number of the operand's lowest bit.
    #[inline]
    pub const fn bit_offset(self) -> u32 {
        match self {
            Self::HighHalf => 16,
            byte => 8 * byte as u32,
        }
    }
}

impl BytesA {
    /// A nibble for each lane, as `PRMT` takes them.
    pub const fn selector(self) -> u16 {
        [
            0, 0x1111, 0x2222, 0x3333, 0x3210, 0x4321, 0x5432, 0x6543, 0x3201, 0x3012, 0x0213,
            0x3120, 0x1230, 0x2310,
        ][self as usize]
    }
}

impl BytesB {
    /// A nibble for each lane, as `PRMT` takes them.
    pub const fn selector(self) -> u16 {
        [0x4444, 0x5555, 0x6666, 0x7777, 0x7654, 0x6543, 0x5432, 0x4321, 0x4567, 0x6745, 0x5476]
            [self as usize]
    }
}
