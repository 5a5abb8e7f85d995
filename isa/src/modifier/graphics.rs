//! Modifiers of texture, surface and attribute instructions.

modifiers! {
    /// The shape that a texture instruction addresses. Buffers count as `D1`.
    TextureDimension {
        D1 = 0 "1D",
        Array1D = 1 "ARRAY_1D",
        D2 = 2 "2D",
        Array2D = 3 "ARRAY_2D",
        D3 = 4 "3D",
        Array3D = 5 "ARRAY_3D",
        Cube = 6 "CUBE",
        ArrayCube = 7 "ARRAY_CUBE",
    }

    /// Where the level of detail comes from.
    LodMode {
        /// From derivatives.
        Auto = 0 "",
        Zero = 1 ".LZ",
        /// From derivatives, plus an operand.
        Bias = 2 ".LB",
        /// From an operand.
        Level = 3 ".LL",
        /// As `Bias`, with the operand averaged over the quad.
        BiasAveraged = 6 ".LBA",
        /// As `Level`, with the operand averaged over the quad.
        LevelAveraged = 7 ".LLA",
    }

    /// The texel offsets of a gather.
    GatherOffsets {
        None = 0 "",
        /// One for the whole footprint.
        Single = 1 ".AOFFI",
        /// One for each of the four texels.
        PerTexel = 2 ".PTP",
    }

    /// What `TXQ` asks.
    TextureQuery {
        Dimension = 1 "TEX_HEADER_DIMENSION",
        TextureType = 2 "TEX_HEADER_TEXTURE_TYPE",
        SamplePosition = 5 "TEX_HEADER_SAMPLER_POS",
        Filter = 16 "TEX_SAMPLER_FILTER",
        Lod = 18 "TEX_SAMPLER_LOD",
        Wrap = 20 "TEX_SAMPLER_WRAP",
        BorderColor = 22 "TEX_SAMPLER_BORDER_COLOR",
    }

    /// The shape that a surface instruction addresses.
    SurfaceDimension {
        D1 = 0 ".1D",
        Buffer = 1 ".1D_BUFFER",
        Array1D = 2 ".1D_ARRAY",
        D2 = 3 ".2D",
        Array2D = 4 ".2D_ARRAY",
        D3 = 5 ".3D",
    }

    /// What an access outside a surface does.
    SurfaceClamp {
        Ignore = 0 ".IGN",
        Nearest = 1 "(.NEAR)",
        Trap = 2 ".TRAP",
    }

    /// What `IPA` does with the interpolated value.
    InterpolationMode {
        Pass = 0 ".PASS",
        /// It is multiplied by `multiplier`.
        Multiply = 1 "(.MUL)",
        /// The provoking vertex's value is used.
        Constant = 2 ".CONSTANT",
        /// `Constant` or `Multiply`, as the shade model says.
        StateControlled = 3 ".SC",
    }

    /// Where in the pixel `IPA` interpolates.
    SampleLocation {
        Center = 0 "(.CENTER)",
        Centroid = 1 ".CENTROID",
        Offset = 2 ".OFFSET",
    }

    /// What `PIXLD` reads.
    PixelQuery {
        SampleCount = 0 "(.MSCOUNT)",
        CoverageMask = 1 ".COVMASK",
        Covered = 2 ".COVERED",
        SampleOffset = 3 ".OFFSET",
        CentroidOffset = 4 ".CENTROID_OFFSET",
        SampleIndex = 5 ".MY_INDEX",
    }

    /// The region of the inter-stage buffer that `ISBERD` reads.
    StageBufferRegion {
        Map = 0 "(.MAP)",
        Patch = 1 ".PATCH",
        Primitive = 2 ".PRIM",
        Attribute = 3 ".ATTR",
    }

    /// What `OUT` does.
    OutputMode {
        Emit = 1 ".EMIT",
        Cut = 2 ".CUT",
        EmitThenCut = 3 ".EMIT_THEN_CUT",
    }
}

impl TextureDimension {
    /// Whether a layer comes before the coordinates.
    #[inline]
    pub const fn is_array(self) -> bool {
        self as u8 & 1 != 0
    }

    /// The number of coordinates, without the layer.
    #[inline]
    pub const fn coordinates(self) -> u8 {
        match self {
            Self::D1 | Self::Array1D => 1,
            Self::D2 | Self::Array2D => 2,
            Self::D3 | Self::Array3D | Self::Cube | Self::ArrayCube => 3,
        }
    }
}
