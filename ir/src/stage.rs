//! The pipeline stages and the fixed state that each one declares.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A stage of a pipeline.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Stage {
    #[default]
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    /// Every stage, in pipeline order.
    pub const ALL: [Self; 6] = {
        use Stage::*;
        [Vertex, TessControl, TessEval, Geometry, Fragment, Compute]
    };

    /// The name in file names and messages.
    pub const fn name(self) -> &'static str {
        ["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"][self as usize]
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The primitive that a geometry stage receives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum InputTopology {
    Points,
    Lines,
    LinesAdjacency,
    #[default]
    Triangles,
    TrianglesAdjacency,
}

impl InputTopology {
    /// The number of vertices of one primitive.
    pub const fn vertices(self) -> u32 {
        [1, 2, 4, 3, 6][self as usize]
    }

    /// The vertices that are the primitive's own, and not only adjacent to it.
    pub const fn own_vertices(self) -> &'static [u32] {
        match self {
            Self::Points => &[0],
            Self::Lines => &[0, 1],
            Self::LinesAdjacency => &[1, 2],
            Self::Triangles => &[0, 1, 2],
            Self::TrianglesAdjacency => &[0, 2, 4],
        }
    }

    /// What those vertices make.
    pub const fn output(self) -> OutputTopology {
        match self {
            Self::Points => OutputTopology::Points,
            Self::Lines | Self::LinesAdjacency => OutputTopology::LineStrip,
            Self::Triangles | Self::TrianglesAdjacency => OutputTopology::TriangleStrip,
        }
    }
}

/// The primitive that a geometry stage emits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum OutputTopology {
    Points,
    LineStrip,
    #[default]
    TriangleStrip,
}

impl OutputTopology {
    /// The number of vertices of one primitive.
    pub const fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::LineStrip => 2,
            Self::TriangleStrip => 3,
        }
    }
}

/// The domain that the tessellator divides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum TessellationPrimitive {
    Isolines,
    #[default]
    Triangles,
    Quads,
}

/// How the tessellator spaces the vertices of an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum TessellationSpacing {
    #[default]
    Equal,
    FractionalOdd,
    FractionalEven,
}

/// The tessellator's mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tessellation {
    /// The domain.
    pub primitive: TessellationPrimitive,
    /// The spacing.
    pub spacing: TessellationSpacing,
    /// The winding, with OpenGL's lower-left domain origin, which a Vulkan pipeline must select.
    pub clockwise: bool,
    /// Whether it emits points.
    pub point_mode: bool,
}

/// What the host does with denormal results of one float width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Denormals {
    /// Whatever it likes.
    #[default]
    Unspecified,
    /// Flushes them to zero.
    Flush,
    /// Keeps them.
    Preserve,
}

/// The float controls that a program asks of the host for one width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FloatControls {
    /// What happens to denormals.
    pub denormals: Denormals,
    /// Whether signed zeros, infinities and NaN must survive optimisation.
    pub preserve_specials: bool,
    /// Whether results must round to the nearest, ties to even.
    pub round_to_nearest: bool,
}

/// The fixed state that a program declares. Fields of other stages keep their defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Modes {
    /// Compute: the size of a workgroup.
    pub workgroup_size: [u32; 3],
    /// Tessellation control: the control points written. Geometry: the most vertices emitted.
    pub output_vertices: u32,
    /// Tessellation evaluation: the tessellator's mode.
    pub tessellation: Tessellation,
    /// Geometry: the primitive received.
    pub input_topology: InputTopology,
    /// Geometry: the primitive emitted.
    pub output_topology: OutputTopology,
    /// Geometry: the invocations for each primitive.
    pub invocations: u32,
    /// Geometry: whether the host copies the primitive, with each input at its own location, and
    /// the code only routes it.
    pub passes_through: bool,
    /// Fragment: whether depth and stencil tests run first.
    pub early_fragment_tests: bool,
    /// The subgroup size that the pipeline must be created with, in full subgroups.
    pub subgroup_size: Option<u32>,
    /// Whether it asks for maximal reconvergence.
    pub reconverges: bool,
    /// The controls for halves.
    pub float16: FloatControls,
    /// The controls for floats.
    pub float32: FloatControls,
    /// The controls for doubles.
    pub float64: FloatControls,
}
