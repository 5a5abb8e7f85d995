//! GLSL's built-in functions.

use super::Sign::{self, Either, Signed, Unsigned};

macro_rules! functions {
    ($($is_lanewise:literal {
        $($function:ident $name:literal $(($($takes:ident),*))? $(-> $gives:ident)?;)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function { $($($function,)*)* }

        impl Function {
            pub(crate) const NAMES: &[&str] = &[$($($name,)*)*];

            pub(crate) fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub(crate) fn is_lanewise(self) -> bool {
                match self { $($(Self::$function => $is_lanewise,)*)* }
            }

            /// How it reads an operand, if that is an integer. `Either` stands for the result's sign.
            pub(crate) fn takes(self, position: usize) -> Sign {
                let signs: &[Sign] = match self { $($(Self::$function => &[$($($takes),*)?],)*)* };
                signs.get(position).copied().unwrap_or(Either)
            }

            /// The sign of an integer result. `Either` stands for that of the first operand.
            pub(crate) fn gives(self) -> Sign {
                match self { $($(Self::$function => [$($gives,)? Either][0],)*)* }
            }
        }
    };
}

functions! {
    true {
        Abs "abs" -> Signed;
        Min "min";
        Max "max";
        Clamp "clamp";
        SMin "min" -> Signed;
        SMax "max" -> Signed;
        SClamp "clamp" -> Signed;
        UMin "min" -> Unsigned;
        UMax "max" -> Unsigned;
        UClamp "clamp" -> Unsigned;
        RoundEven "roundEven";
        Floor "floor";
        Ceil "ceil";
        Trunc "trunc";
        Fract "fract";
        Mod "mod";
        Mix "mix";
        Smoothstep "smoothstep";
        Sqrt "sqrt";
        InverseSqrt "inversesqrt";
        Exp2 "exp2";
        Log2 "log2";
        Exp "exp";
        Log "log";
        Pow "pow";
        Sin "sin";
        Cos "cos";
        Fma "fma";
        IsNan "isnan";
        BitReverse "bitfieldReverse";
        BitCount "bitCount" (Unsigned) -> Signed;
        UHighestBit "findMSB" (Unsigned) -> Signed;
        SHighestBit "findMSB" (Signed) -> Signed;
        LowestBit "findLSB" (Unsigned) -> Signed;
        DerivativeX "dFdxFine";
        DerivativeY "dFdyFine";
    }
    false {
        Dot "dot";
        Cross "cross";
        Length "length";
        Distance "distance";
        Normalize "normalize";
        Reflect "reflect";
        Transpose "transpose";
        UField "bitfieldExtract" (Unsigned, Signed, Signed) -> Unsigned;
        SField "bitfieldExtract" (Signed, Signed, Signed) -> Signed;
        InsertField "bitfieldInsert" (Either, Either, Signed, Signed);
        UMulHigh "umulHigh" -> Unsigned;
        SMulHigh "imulHigh" -> Signed;
        PackHalves "packHalf2x16" -> Unsigned;
        UnpackHalves "unpackHalf2x16" (Unsigned);
        PackDouble "packDouble2x32" (Unsigned);
        UnpackDouble "unpackDouble2x32" -> Unsigned;
        PackLong "packUint2x32" -> Unsigned;
        UnpackLong "unpackUint2x32" -> Unsigned;
        ArrayLength "length" -> Signed;
        AtCentroid "interpolateAtCentroid";
        AtSample "interpolateAtSample" (Either, Signed);
        AtOffset "interpolateAtOffset";
        Texture "texture";
        TextureOffset "textureOffset";
        TextureLod "textureLod";
        TextureLodOffset "textureLodOffset";
        TextureGrad "textureGrad";
        TextureGradOffset "textureGradOffset";
        Gather "textureGather";
        GatherOffset "textureGatherOffset" (Either, Either, Signed, Signed);
        Fetch "texelFetch" (Either, Signed, Signed);
        FetchOffset "texelFetchOffset" (Either, Signed, Signed);
        QueryLod "textureQueryLod";
        TextureSize "textureSize" (Either, Signed) -> Signed;
        TextureLevels "textureQueryLevels" -> Signed;
        TextureSamples "textureSamples" -> Signed;
        ImageSize "imageSize" -> Signed;
        ImageSamples "imageSamples" -> Signed;
        ImageLoad "imageLoad" (Either, Signed, Signed);
        ImageStore "imageStore" (Either, Signed);
        ImageAtomicAdd "imageAtomicAdd" (Either, Signed);
        ImageAtomicMin "imageAtomicMin" (Either, Signed);
        ImageAtomicMax "imageAtomicMax" (Either, Signed);
        ImageAtomicAnd "imageAtomicAnd" (Either, Signed);
        ImageAtomicOr "imageAtomicOr" (Either, Signed);
        ImageAtomicXor "imageAtomicXor" (Either, Signed);
        ImageAtomicExchange "imageAtomicExchange" (Either, Signed);
        ImageCompareSwap "imageAtomicCompSwap" (Either, Signed);
        AtomicAdd "atomicAdd";
        AtomicMin "atomicMin";
        AtomicMax "atomicMax";
        AtomicAnd "atomicAnd";
        AtomicOr "atomicOr";
        AtomicXor "atomicXor";
        AtomicExchange "atomicExchange";
        CompareSwap "atomicCompSwap";
        Ballot "ballotARB" -> Unsigned;
        ReadLane "readInvocationARB" (Either, Unsigned);
        Clock "clock2x32ARB" -> Unsigned;
        Barrier "barrier";
        GroupFence "groupMemoryBarrier";
        DeviceFence "memoryBarrier";
        EmitVertex "EmitVertex";
        EndPrimitive "EndPrimitive";
        EmitStreamVertex "EmitStreamVertex";
        EndStreamPrimitive "EndStreamPrimitive";
        BeginInterlock "beginInvocationInterlockARB";
        EndInterlock "endInvocationInterlockARB";
    }
}

impl Function {
    /// The operands that may be scalars beside a vector, if all of them are.
    pub(crate) fn scalar_operands(self) -> std::ops::Range<usize> {
        use Function::*;
        match self {
            Min | Max | SMin | SMax | UMin | UMax | Mod => 1..2,
            Clamp | SClamp | UClamp => 1..3,
            Mix => 2..3,
            Smoothstep => 0..2,
            _ => 0..0,
        }
    }

    /// The extension that it needs.
    pub(crate) fn extension(self) -> Option<&'static str> {
        Some(match self {
            Self::Ballot | Self::ReadLane => "GL_ARB_shader_ballot",
            Self::Clock => "GL_ARB_shader_clock",
            Self::BeginInterlock => "GL_ARB_fragment_shader_interlock",
            _ => return None,
        })
    }
}
