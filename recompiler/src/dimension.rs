//! The dimensions that instructions name, as the IR has them.

use heaviside_ir::Dimension;
use heaviside_isa::{SurfaceDimension, TextureDimension};

/// The dimension that a texture instruction names. An array of 3D textures has none.
#[inline]
pub fn texture_dimension(dimension: TextureDimension) -> Option<Dimension> {
    Some(match dimension {
        TextureDimension::D1 => Dimension::D1,
        TextureDimension::Array1D => Dimension::D1Array,
        TextureDimension::D2 => Dimension::D2,
        TextureDimension::Array2D => Dimension::D2Array,
        TextureDimension::D3 => Dimension::D3,
        TextureDimension::Cube => Dimension::Cube,
        TextureDimension::ArrayCube => Dimension::CubeArray,
        TextureDimension::Array3D => return None,
    })
}

/// The dimension that an image instruction names.
#[inline]
pub fn image_dimension(dimension: SurfaceDimension) -> Dimension {
    match dimension {
        SurfaceDimension::D1 => Dimension::D1,
        SurfaceDimension::Buffer => Dimension::Buffer,
        SurfaceDimension::Array1D => Dimension::D1Array,
        SurfaceDimension::D2 => Dimension::D2,
        SurfaceDimension::Array2D => Dimension::D2Array,
        SurfaceDimension::D3 => Dimension::D3,
    }
}
