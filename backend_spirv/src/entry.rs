//! The entry point and its execution modes.

use heaviside_ir::{
    Api, BuiltIn, Denormals, FloatControls, InputTopology, Op, OutputTopology, Program, Semantic,
    Stage, TessellationPrimitive, TessellationSpacing,
};
use spirv::{Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv};

use crate::capabilities::Extension;
use crate::emitter::Emitter;
use crate::module::MAIN;

/// Whether a geometry stage uses any stream but the first.
pub(crate) fn has_streams(program: &Program) -> bool {
    let mut insts = program.main.insts.iter();
    program.stage == Stage::Geometry
        && (program.used_variables().any(|(_, variable)| variable.stream != 0)
            || insts.any(|inst| {
                matches!(inst.op, Op::EmitVertex | Op::EndPrimitive) && inst.stream() != 0
            }))
}

impl Emitter<'_> {
    pub fn entry_point(&mut self) {
        let (model, capability) = match self.program.stage {
            Stage::Vertex => (ExecutionModel::Vertex, Capability::Shader),
            Stage::TessControl => (ExecutionModel::TessellationControl, Capability::Tessellation),
            Stage::TessEval => (ExecutionModel::TessellationEvaluation, Capability::Tessellation),
            Stage::Geometry => (ExecutionModel::Geometry, Capability::Geometry),
            Stage::Fragment => (ExecutionModel::Fragment, Capability::Shader),
            Stage::Compute => (ExecutionModel::GLCompute, Capability::Shader),
        };
        self.module.require(capability);
        let module = &mut *self.module;
        module.entry.write_text(Spv::EntryPoint, &[model as u32, MAIN], "main", &module.interface);

        let modes = &self.program.modes;
        match self.program.stage {
            Stage::Vertex => {}
            Stage::TessControl => self.mode(Mode::OutputVertices, [modes.output_vertices.max(1)]),
            Stage::TessEval => self.tessellation_modes(),
            Stage::Geometry => self.geometry_modes(),
            Stage::Fragment => self.fragment_modes(),
            Stage::Compute => self.mode(Mode::LocalSize, modes.workgroup_size.map(|n| n.max(1))),
        }
        if self.module.requirements.has(Capability::TransformFeedback) {
            self.mode(Mode::Xfb, []);
        }
        if modes.reconverges {
            self.module.requirements.add_extension(Extension::MAXIMAL_RECONVERGENCE);
            self.mode(Mode::MaximallyReconvergesKHR, []);
        }
        for (width, controls) in [(16, modes.float16), (32, modes.float32), (64, modes.float64)] {
            self.float_controls(width, controls);
        }
    }

    fn mode<const N: usize>(&mut self, mode: Mode, values: [u32; N]) {
        self.module.entry.write_parts(Spv::ExecutionMode, [MAIN, mode as u32], values);
    }

    fn tessellation_modes(&mut self) {
        let tessellation = self.program.modes.tessellation;
        let primitive = match tessellation.primitive {
            TessellationPrimitive::Isolines => Mode::Isolines,
            TessellationPrimitive::Triangles => Mode::Triangles,
            TessellationPrimitive::Quads => Mode::Quads,
        };
        let spacing = match tessellation.spacing {
            TessellationSpacing::Equal => Mode::SpacingEqual,
            TessellationSpacing::FractionalOdd => Mode::SpacingFractionalOdd,
            TessellationSpacing::FractionalEven => Mode::SpacingFractionalEven,
        };
        let winding =
            if tessellation.clockwise { Mode::VertexOrderCw } else { Mode::VertexOrderCcw };
        for mode in [primitive, spacing, winding] {
            self.mode(mode, []);
        }
        if tessellation.point_mode {
            self.mode(Mode::PointMode, []);
        }
    }

    fn geometry_modes(&mut self) {
        let modes = &self.program.modes;
        let input = match modes.input_topology {
            InputTopology::Points => Mode::InputPoints,
            InputTopology::Lines => Mode::InputLines,
            InputTopology::LinesAdjacency => Mode::InputLinesAdjacency,
            InputTopology::Triangles => Mode::Triangles,
            InputTopology::TrianglesAdjacency => Mode::InputTrianglesAdjacency,
        };
        let output = match modes.output_topology {
            OutputTopology::Points => Mode::OutputPoints,
            OutputTopology::LineStrip => Mode::OutputLineStrip,
            OutputTopology::TriangleStrip => Mode::OutputTriangleStrip,
        };
        self.mode(input, []);
        self.mode(output, []);
        self.mode(Mode::Invocations, [modes.invocations.max(1)]);
        self.mode(Mode::OutputVertices, [modes.output_vertices.max(1)]);
        if self.has_streams {
            self.module.require(Capability::GeometryStreams);
        }
    }

    fn fragment_modes(&mut self) {
        // Each makes `FragCoord.y` count from the edge where the normalised y is -1.
        let origin = match self.profile.api {
            Api::Vulkan => Mode::OriginUpperLeft,
            Api::OpenGl => Mode::OriginLowerLeft,
        };
        self.mode(origin, []);
        if self.program.modes.early_fragment_tests {
            self.mode(Mode::EarlyFragmentTests, []);
        }
        let depth = Semantic::BuiltIn(BuiltIn::FragDepth);
        if self.program.used_variables().any(|(_, variable)| variable.semantic == depth) {
            self.mode(Mode::DepthReplacing, []);
        }
        if self.module.requirements.has(Capability::FragmentShaderPixelInterlockEXT) {
            self.mode(Mode::PixelInterlockOrderedEXT, []);
        }
    }

    fn float_controls(&mut self, width: u32, controls: FloatControls) {
        let mut ask = |capability, mode| {
            self.module.require(capability);
            self.mode(mode, [width]);
        };
        match controls.denormals {
            Denormals::Unspecified => {}
            Denormals::Flush => ask(Capability::DenormFlushToZero, Mode::DenormFlushToZero),
            Denormals::Preserve => ask(Capability::DenormPreserve, Mode::DenormPreserve),
        }
        if controls.preserve_specials {
            ask(Capability::SignedZeroInfNanPreserve, Mode::SignedZeroInfNanPreserve);
        }
        if controls.round_to_nearest {
            ask(Capability::RoundingModeRTE, Mode::RoundingModeRTE);
        }
    }
}
