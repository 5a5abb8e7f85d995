//! The numbers of built-in variables, and the capabilities that they need.

use heaviside_ir::{Api, BuiltIn, Stage};
use spirv::Capability;

use crate::emitter::Emitter;

impl Emitter<'_> {
    /// SPIR-V's name for a built-in. This asks for the capability that it needs in this stage.
    pub fn built_in(&mut self, built_in: BuiltIn) -> spirv::BuiltIn {
        if let Some(capability) = self.built_in_capability(built_in) {
            self.module.require(capability);
        }
        macro_rules! same_names {
            ($($name:ident)*) => {
                match built_in {
                    BuiltIn::VertexIndex if self.profile.api == Api::OpenGl => {
                        spirv::BuiltIn::VertexId
                    }
                    BuiltIn::ViewportMask => spirv::BuiltIn::ViewportMaskNV,
                    $(BuiltIn::$name => spirv::BuiltIn::$name,)*
                }
            };
        }
        same_names! {
            Position PointSize ClipDistance CullDistance Layer ViewportIndex PrimitiveId VertexIndex InstanceIndex
            InstanceId BaseVertex BaseInstance DrawIndex InvocationId PatchVertices TessLevelOuter
            TessLevelInner TessCoord FragCoord PointCoord FrontFacing SampleId SamplePosition
            SampleMask FragDepth HelperInvocation LocalInvocationId LocalInvocationIndex WorkgroupId
            NumWorkgroups SubgroupLocalInvocationId SubgroupSize SubgroupId
        }
    }

    fn built_in_capability(&self, built_in: BuiltIn) -> Option<Capability> {
        use BuiltIn::*;
        use Stage::{Fragment, Geometry, TessControl, TessEval, Vertex};
        let (minor, features) = (self.profile.spirv_minor_version, &self.profile.features);
        Some(match (built_in, self.program.stage) {
            (ClipDistance, _) => Capability::ClipDistance,
            (CullDistance, _) => Capability::CullDistance,
            (PointSize, TessControl | TessEval) => Capability::TessellationPointSize,
            (PointSize, Geometry) => Capability::GeometryPointSize,
            (Layer | PrimitiveId, Fragment) if features.geometry => Capability::Geometry,
            (PrimitiveId, Fragment) => Capability::Tessellation,
            (ViewportIndex, Geometry | Fragment) => Capability::MultiViewport,
            (Layer, Vertex | TessEval | Fragment) if minor >= 5 => Capability::ShaderLayer,
            (ViewportIndex, _) if minor >= 5 => Capability::ShaderViewportIndex,
            (Layer | ViewportIndex, Vertex | TessEval | Fragment) => {
                Capability::ShaderViewportIndexLayerEXT
            }
            (ViewportMask, _) => Capability::ShaderViewportMaskNV,
            (BaseVertex | BaseInstance | DrawIndex, _) => Capability::DrawParameters,
            (SampleId | SamplePosition, _) => Capability::SampleRateShading,
            (SubgroupLocalInvocationId | SubgroupSize, _) if !self.has_core_subgroups() => {
                Capability::SubgroupBallotKHR
            }
            (SubgroupLocalInvocationId | SubgroupSize | SubgroupId, _) => {
                Capability::GroupNonUniform
            }
            _ => return None,
        })
    }
}
