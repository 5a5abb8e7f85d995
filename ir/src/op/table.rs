//! The operations of the IR: one table gives each its operands and its behaviour.

use super::{Behaviour, Layout, Read, Shape, Signature, shape};

macro_rules! operations {
    (@reads ($($read:ident),*)) => { &[$(Read::$read),*] };
    (@reads [$($read:ident),*]) => { &[$(Read::$read),*] };
    (@reads $group:ident) => { $group };
    (@layout ($($read:ident),*)) => { Layout::Inline };
    (@layout [$($read:ident),*]) => { Layout::List };
    (@layout $group:ident) => { Layout::TextureList };
    ($($behaviour:ident { $($(#[$doc:meta])* $name:ident $reads:tt;)* })*) => {
        /// An operation.
        ///
        /// Operands stand first in [`Inst::args`](crate::Inst::args), and immediates after them.
        /// An operation with a list keeps its start and length there, and one immediate.
        /// An optional operand is [`Value::NONE`](crate::Value::NONE) when absent.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op { $($($(#[$doc])* $name,)*)* }

        impl Op {
            /// Every operation, in the order of its discriminant.
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }

        pub(super) static SIGNATURES: [Signature; Op::ALL.len()] =
            [$($(Signature { name: stringify!($name), reads: operations!(@reads $reads) },)*)*];
        pub(super) const SHAPES: &[Shape; Op::ALL.len()] = &[$($(
            shape(Behaviour::$behaviour, operations!(@reads $reads), operations!(@layout $reads)),
        )*)*];
    };
}

/// The order of [`TextureOperands`](crate::TextureOperands), with float coordinates.
const SAMPLING: &[Read] = {
    use Read::*;
    &[Int, Int, Float, Float, Float, Signed, Float, Float]
};
/// The same order with integer coordinates; `value` and `comparator` follow the texel type.
const ADDRESSING: &[Read] = {
    use Read::*;
    &[Int, Int, Signed, Signed, Same, Signed, Same, Any]
};

operations! {
    Constant {
        /// Nothing: a removed instruction, or an absent operand.
        Nop();
        /// Immediates: the low and the high 32 bits. A word constant serves as either word type.
        Const();
        /// A value that no right program observes.
        Undef();
        /// A function's parameter. Immediate: its position.
        Parameter();
    }
    Pure {
        /// The second operand if the first is true, else the third.
        Select(Bool, Same, Same);
        /// A vector of two to four words.
        Vector[Component];
        /// Component `aux` of a vector.
        Extract(Any);
        /// The component of a vector that a run-time index in range picks.
        ExtractDynamic(Any, Int);
        /// A `U64` or `F64` from its low and high words.
        Pack64(Int, Int);
        /// The two words of a `U64` or `F64`, low first, as a `U32x2`.
        Unpack64(Any);
        /// A word from the bits of two `F16`, low first.
        PackHalves(Float, Float);
        /// Half `aux` of a word as an `F16`.
        UnpackHalf(Int);
        /// Two `F32` narrowed to halves and packed. Exact only for values that a half can hold.
        PackFloatsAsHalves(Float, Float);
        /// The halves of a word, widened to an `F32x2`.
        UnpackHalvesAsFloats(Int);

        /// Boolean negation.
        Not(Bool);
        /// Boolean conjunction.
        And(Bool, Bool);
        /// Boolean disjunction.
        Or(Bool, Bool);
        /// Boolean inequality.
        Xor(Bool, Bool);

        /// Wrapping addition.
        IAdd(Int, Int);
        /// Wrapping subtraction.
        ISub(Int, Int);
        /// Wrapping multiplication.
        IMul(Int, Int);
        /// The high word of an unsigned product.
        UMulHigh(Int, Int);
        /// The high word of a signed product.
        SMulHigh(Signed, Signed);
        /// Unsigned quotient; the divisor is never zero.
        UDiv(Int, Int);
        /// Unsigned remainder; the divisor is never zero.
        URem(Int, Int);
        /// Wrapping negation.
        INeg(Int);
        /// Wrapping absolute value.
        SAbs(Signed);
        /// Unsigned minimum.
        UMin(Int, Int);
        /// Unsigned maximum.
        UMax(Int, Int);
        /// Signed minimum.
        SMin(Signed, Signed);
        /// Signed maximum.
        SMax(Signed, Signed);
        /// Bitwise complement.
        BitNot(Int);
        /// Bitwise conjunction.
        BitAnd(Int, Int);
        /// Bitwise disjunction.
        BitOr(Int, Int);
        /// Bitwise exclusive or.
        BitXor(Int, Int);
        /// Left shift. For every shift, a count of the width or more gives an unspecified value.
        Shl(Int, Int);
        /// Logical right shift.
        UShr(Int, Int);
        /// Arithmetic right shift.
        SShr(Signed, Int);
        /// Value, offset, count: a zero-extended field. For every field, offset + count is at most 32.
        UField(Int, Int, Int);
        /// Value, offset, count: a sign-extended field.
        SField(Signed, Int, Int);
        /// Base, insert, offset, count: the base with a field replaced.
        InsertField[Int];
        /// The word's bits in reverse order.
        BitReverse(Int);
        /// The number of set bits.
        BitCount(Int);
        /// The position of the highest set bit, or all ones.
        UHighestBit(Int);
        /// The position of the highest bit that differs from the sign, or all ones.
        SHighestBit(Signed);
        /// The position of the lowest set bit, or all ones.
        LowestBit(Int);
        /// Integer equality.
        IEq(Int, Int);
        /// Integer inequality.
        INe(Int, Int);
        /// Unsigned less than.
        ULt(Int, Int);
        /// Unsigned less than or equal.
        ULe(Int, Int);
        /// Signed less than.
        SLt(Signed, Signed);
        /// Signed less than or equal.
        SLe(Signed, Signed);

        /// Addition. For this and every float operation, `aux` is a [`FloatMode`](crate::FloatMode).
        FAdd(Float, Float);
        /// Subtraction.
        FSub(Float, Float);
        /// Multiplication.
        FMul(Float, Float);
        /// `a * b + c`, rounded once where the host does so.
        Fma(Float, Float, Float);
        /// Division, as accurate as the host's.
        FDiv(Float, Float);
        /// Negation.
        FNeg(Float);
        /// Absolute value.
        FAbs(Float);
        /// Minimum, preferring the operand that is not NaN.
        FMin(Float, Float);
        /// Maximum, preferring the operand that is not NaN.
        FMax(Float, Float);
        /// Clamps to 0..=1; NaN gives 0.
        Saturate(Float);
        /// Rounds to an integer, ties to even.
        RoundEven(Float);
        /// Rounds down to an integer.
        Floor(Float);
        /// Rounds up to an integer.
        Ceil(Float);
        /// Rounds towards zero to an integer.
        Trunc(Float);
        /// Square root.
        Sqrt(Float);
        /// Reciprocal square root.
        InverseSqrt(Float);
        /// Two to the power.
        Exp2(Float);
        /// Base-two logarithm.
        Log2(Float);
        /// Sine of radians.
        Sin(Float);
        /// Cosine of radians.
        Cos(Float);
        /// A comparison. `aux` holds the [`Relations`](crate::Relations) that make it true.
        FCompare(Float, Float);
        /// Whether the value is NaN.
        IsNan(Float);

        /// Between float widths.
        FConvert(Float);
        /// Between integer widths, extending with zeros.
        UConvert(Int);
        /// Truncates to an unsigned integer; unspecified when out of range or NaN.
        FloatToUnsigned(Float);
        /// Truncates to a signed integer; unspecified when out of range or NaN.
        FloatToSigned(Float);
        /// From an unsigned integer.
        UnsignedToFloat(Int);
        /// From a signed integer.
        SignedToFloat(Signed);

        /// One word of read-only buffer `aux`. Immediate: its offset in bytes.
        Uniform();
        /// Vertex, element: reads the input [`Place`](crate::Place) `aux`. Both are optional.
        LoadInput(Int, Int);
        /// Vertex, which is optional: the guest's input attribute at word `aux`, or the vector from there on. Linked.
        LoadAttribute(Int);
        /// The caller's lane in its 32-lane warp. Lowered before a back end sees it.
        WarpLane();
    }
    Reads {
        /// The element of buffer `aux` at an index, the buffer being an array of the result type.
        /// In [`Space::Device`](crate::Space::Device) the index is a `U64` address.
        Load(Int);
        /// Low word, high word: reads guest memory at that address plus the immediate. Lowered;
        /// `aux` describes the [`GuestAccess`](crate::GuestAccess).
        GlobalLoad[Int];
        /// The length in words of storage buffer `aux`.
        BufferWords();
        /// Vertex, address in bytes: the guest's input attribute word there. It is among the words that
        /// `aux` and the immediate describe, or reads as zero. Linked.
        LoadAttributeAt(Int, Int);
        /// Sample number, `F32x2` offset: as [`Op::LoadAttribute`], at the one given or else at the centroid. Linked.
        InterpolateAttribute(Signed, Float);
        /// Vertex, address: the guest's output attribute word `aux` or, with an address, as [`Op::LoadAttributeAt`]. Linked.
        ReadBackAttribute(Int, Int);
        /// Vertex, element: reads the output [`Place`](crate::Place) `aux`. Both are optional.
        LoadOutput(Int, Int);
        /// Element: interpolates input `aux` at the centroid.
        InterpolateAtCentroid(Int);
        /// Element, sample number: interpolates input `aux` at a sample.
        InterpolateAtSample(Int, Signed);
        /// Element, `F32x2` offset in pixels: interpolates input `aux` there.
        InterpolateAtOffset(Int, Float);
        /// Samples texture `aux` at `level`. With a `reference` the result is one float, else four components.
        SampleLod SAMPLING;
        /// Samples texture `aux` with the gradients `dx` and `dy`.
        SampleGrad SAMPLING;
        /// Four texels of texture `aux`. Immediate: the component. `offset` need not be constant.
        Gather SAMPLING;
        /// One texel of texture `aux`; `level` is the sample number of a multisample texture.
        Fetch ADDRESSING;
        /// One texel of image `aux`.
        ImageLoad ADDRESSING;
        /// The size of texture or image `aux` at `level`, a word for each dimension and one for layers.
        TextureSize ADDRESSING;
        /// The number of levels of texture `aux`.
        TextureLevels ADDRESSING;
        /// The number of samples of texture `aux`.
        TextureSamples ADDRESSING;
        /// Whether the lane only feeds derivatives, now: [`Op::Demote`] changes it. Lowered.
        IsHelper();
        /// The host's subgroup clock as a `U32x2`.
        Clock();
        /// Calls function `aux` of [`Program::helpers`](crate::Program::helpers), which has no effects.
        Call[Any];
    }
    Convergent {
        /// Samples texture `aux` at the implicit level; `level` is an optional bias.
        Sample SAMPLING;
        /// The `F32x2` of the level accessed and the level computed for texture `aux`.
        TextureLod SAMPLING;
        /// The fine derivative along x.
        DerivativeX(Float);
        /// The fine derivative along y.
        DerivativeY(Float);
        /// A bit for each active lane of the 32-lane warp whose operand is true. Lowered.
        WarpBallot(Bool);
        /// Value, lane below 32: the value in that lane of the warp. Lowered.
        WarpShuffle(Same, Int);
        /// Value, lane below 4: the value in that lane of the quad. Lowered.
        QuadShuffle(Same, Int);
        /// The host subgroup's ballot as a `U32x4`.
        SubgroupBallot(Bool);
        /// Value, invocation: the value in that invocation of the host's subgroup.
        SubgroupShuffle(Same, Int);
        /// The value in lane `aux` of the host's quad.
        SubgroupQuadBroadcast(Same);
        /// The value in the lane of the host's quad that differs from the caller's in the bits of `aux`, from 1 to 3.
        SubgroupQuadSwap(Same);
    }
    Structure {
        /// One operand for each edge that reaches the marker above it, in the order of the stream.
        /// The first edge of a loop's header is its entry. Immediate: the marker that opens the construct.
        Phi[Same];
        /// Opens two arms. Immediates: the [`Op::Else`] and the [`Op::EndIf`].
        If(Bool);
        /// Always present, even before an empty arm.
        Else();
        /// Immediate: the [`Op::If`]. An edge comes from each arm that no terminator ends.
        EndIf();
        /// Opens a body that a terminator ends. Immediate: the [`Op::EndLoop`].
        Loop();
        /// Immediate: the [`Op::Loop`]. An edge comes from each [`Op::Break`].
        EndLoop();
        /// Opens cases, which never fall into each other. Immediate: the [`Op::EndSwitch`].
        Switch(Int);
        /// Opens an arm for the listed constants. The last arm, and only it, lists none and is the default.
        Case[Int];
        /// Immediate: the [`Op::Switch`]. An edge comes from each arm that no terminator ends.
        EndSwitch();
    }
    Effect {
        /// Index, value: writes an element of buffer `aux`. For every store, the type is that of the value written.
        Store(Int, Same);
        /// Index, value: changes an element of buffer `aux` and gives the old one. Immediate: the [`Atomic`](crate::Atomic).
        Atomic(Int, Same);
        /// Index, value, comparator: replaces an element of buffer `aux` if it equals the comparator, and gives the old one.
        CompareSwap(Int, Same, Same);
        /// As [`Op::Call`], for a function that writes buffers.
        Perform[Any];
        /// As [`Op::GlobalLoad`], for a store or an atomic operation, whose words follow the address. Lowered.
        GlobalUpdate[Int];
        /// Address, value: writes the word that [`Op::ReadBackAttribute`] reads. The address is optional. Linked.
        StoreAttribute(Int, Same);
        /// Vertex, element, value: writes the output [`Place`](crate::Place) `aux`. The first two are optional.
        StoreOutput(Int, Int, Same);
        /// Writes the four components of `value` to image `aux`.
        ImageStore ADDRESSING;
        /// As [`Op::Atomic`], on image `aux`.
        ImageAtomic ADDRESSING;
        /// As [`Op::CompareSwap`], on image `aux`.
        ImageCompareSwap ADDRESSING;
        /// Any other atomic operation on a texel of image `aux`, of one word or two. Immediate: the
        /// [`GuestAction`](crate::GuestAction). Lowered.
        ImageUpdate ADDRESSING;
        /// Waits for the workgroup or the patch, and orders its memory accesses.
        Barrier();
        /// Waits for the active lanes of the host's subgroup.
        SubgroupBarrier();
        /// Orders memory accesses for the [`MemoryScope`](crate::MemoryScope) `aux`.
        Fence();
        /// Discards the fragment, but keeps the lane running for derivatives.
        Demote();
        /// Emits a vertex to stream `aux`.
        EmitVertex();
        /// Ends the primitive of stream `aux`.
        EndPrimitive();
        /// Enters the pixel-ordered critical section.
        BeginInterlock();
        /// Leaves the pixel-ordered critical section.
        EndInterlock();
    }
    Terminator {
        /// Leaves the innermost loop. No switch lies between the two.
        Break();
        /// Starts the innermost loop's next iteration.
        Continue();
        /// Leaves the function, with a value if it has a result.
        Return(Same);
        /// Discards the fragment and stops the lane.
        Kill();
        /// Follows a construct that no edge leaves.
        Unreachable();
    }
}
