//! The GPU's own encodings of state, which several formats store as they are.

use heaviside::{InputTopology, Tessellation, TessellationPrimitive};

/// The primitive that the tessellator emits.
pub(crate) fn tessellated_topology(mode: Tessellation) -> InputTopology {
    match mode.primitive {
        _ if mode.point_mode => InputTopology::Points,
        TessellationPrimitive::Isolines => InputTopology::Lines,
        TessellationPrimitive::Triangles | TessellationPrimitive::Quads => InputTopology::Triangles,
    }
}
