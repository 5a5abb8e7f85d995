//! What a draw draws.

use heaviside::{InputTopology, Topology};

use crate::Error;

/// The primitive of a draw. Each has the number that the `BEGIN` method gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::FromRepr)]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Primitive {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    Quads,
    QuadStrip,
    Polygon,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

impl Primitive {
    /// The primitive of that number.
    pub fn decode(number: u32) -> Result<Self, Error> {
        Self::from_repr(number as usize).ok_or(Error::Invalid { field: "topology", number })
    }

    /// The same from `SET_PRIMITIVE_TOPOLOGY`, which has other numbers for some.
    pub(crate) fn of_separate_state(number: u32) -> Result<Self, Error> {
        Ok(match number {
            1 | 0x1001 => Self::Points,
            2 | 0x1002 | 0x100f | 0x1018 | 0x101b => Self::Lines,
            0x1010 | 0x1011 => Self::LineStrip,
            0x1003 | 0x1012 | 0x101a => Self::Triangles,
            0x1013 | 0x1014 => Self::TriangleStrip,
            0x1015..=0x1017 => Self::TriangleFan,
            _ => Self::decode(number)?,
        })
    }

    /// The host's topology, or `None` if the host needs indices to draw it.
    pub const fn topology(self) -> Option<Topology> {
        Some(match self {
            Self::Points => Topology::Points,
            Self::Lines => Topology::Lines,
            Self::LineStrip => Topology::LineStrip,
            Self::Triangles => Topology::Triangles,
            Self::TriangleStrip => Topology::TriangleStrip,
            Self::TriangleFan => Topology::TriangleFan,
            Self::LinesAdjacency => Topology::LinesAdjacency,
            Self::LineStripAdjacency => Topology::LineStripAdjacency,
            Self::TrianglesAdjacency => Topology::TrianglesAdjacency,
            Self::TriangleStripAdjacency => Topology::TriangleStripAdjacency,
            Self::Patches => Topology::Patches,
            Self::LineLoop | Self::Quads | Self::QuadStrip | Self::Polygon => return None,
        })
    }

    /// What a geometry stage receives. Patches leave that to the tessellator.
    pub const fn input_topology(self) -> Option<InputTopology> {
        match (self, self.topology()) {
            (_, Some(topology)) => topology.primitive(),
            (Self::LineLoop, None) => Some(InputTopology::Lines),
            (_, None) => Some(InputTopology::Triangles),
        }
    }
}
