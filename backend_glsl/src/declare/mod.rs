//! Everything that precedes the functions.

mod interface;
mod resources;
mod wrappers;

use heaviside_ir::{
    Api, Denormals, Direction, FloatControls, InputTopology, Op, OutputTopology, Profile, Program,
    Stage, TessellationPrimitive, TessellationSpacing, Type,
};

use crate::EmitError;
use crate::extensions::Extension;
use crate::symbols::Symbols;
use crate::text::Text;

/// The most vertices that every host lets a patch have.
const PATCH_VERTICES: u32 = 32;

/// The guest's compiler has already unrolled the loops where that pays, and NVIDIA's takes minutes
/// to look for more in a deep nest. Other compilers pass over a pragma that they do not know.
const NO_UNROLLING: &str = "#pragma optionNV(unroll none)\n";

/// GLSL gives a product's high word only through an `out` parameter, which no expression can hold.
/// Its `findMSB` of a `uint` is an `int`, on which drivers disagree.
const HELPERS: [(Op, &str); 3] = [
    (Op::UHighestBit, "uint find_msb(uint a) { return uint(findMSB(a)); }\n"),
    (
        Op::UMulHigh,
        "uint umul_high(uint a, uint b) { uint h, l; umulExtended(a, b, h, l); return h; }\n",
    ),
    (
        Op::SMulHigh,
        "int imul_high(int a, int b) { int h, l; imulExtended(a, b, h, l); return h; }\n",
    ),
];

struct Declarer<'a> {
    program: &'a Program,
    profile: &'a Profile,
    text: &'a mut Text,
    symbols: &'a mut Symbols,
}

/// Appends the declarations of a program whose functions have been written.
pub fn write(
    program: &Program,
    profile: &Profile,
    text: &mut Text,
    symbols: &mut Symbols,
) -> Result<(), EmitError> {
    let mut declarer = Declarer { program, profile, text, symbols };
    declarer.require_for_code();
    if profile.api == Api::OpenGl && program.usage.ops.contains(Op::Loop) {
        declarer.text.push(NO_UNROLLING);
    }
    declarer.stage_layout();
    declarer.float_controls()?;
    declarer.resources()?;
    declarer.interface()?;
    if profile.workarounds.wrap_multiply_adds && program.usage.ops.contains(Op::Fma) {
        declarer.wrappers();
    }
    for (op, function) in HELPERS {
        if program.usage.ops.contains(op) {
            text.push(function);
        }
    }
    Ok(())
}

/// The length of the stage's arrays that have an element for each vertex.
pub fn vertices(program: &Program, direction: Direction) -> u32 {
    match (program.stage, direction) {
        (Stage::Geometry, _) => program.modes.input_topology.vertices(),
        (_, Direction::Output) => program.modes.output_vertices,
        (_, Direction::Input) => PATCH_VERTICES,
    }
}

impl Declarer<'_> {
    fn require_if(&mut self, is_needed: bool, extension: Extension) {
        if is_needed {
            self.symbols.extensions.require(extension);
        }
    }

    fn require_for_code(&mut self) {
        let usage = &self.program.usage;
        self.require_if(usage.types.contains(Type::U8), Extension::Int8);
        self.require_if(usage.types.contains(Type::U16), Extension::Int16);
        self.require_if(usage.types.contains(Type::U64), Extension::Int64);
        self.require_if(usage.types.contains(Type::F16), Extension::Float16);
        self.require_if(usage.ops.contains(Op::Clock), Extension::Clock);
        self.require_if(usage.ops.contains(Op::SubgroupShuffle), Extension::SubgroupShuffle);
        self.require_if(usage.ops.contains(Op::BeginInterlock), Extension::Interlock);
    }

    fn stage_layout(&mut self) {
        let (modes, text) = (&self.program.modes, &mut *self.text);
        match self.program.stage {
            Stage::Vertex => {}
            Stage::TessControl => {
                text.push("layout(vertices = ").decimal(modes.output_vertices).push(") out;\n");
            }
            Stage::TessEval => {
                text.push(match modes.tessellation.primitive {
                    TessellationPrimitive::Isolines => "layout(isolines",
                    TessellationPrimitive::Triangles => "layout(triangles",
                    TessellationPrimitive::Quads => "layout(quads",
                });
                text.push(match modes.tessellation.spacing {
                    TessellationSpacing::Equal => ", equal_spacing",
                    TessellationSpacing::FractionalOdd => ", fractional_odd_spacing",
                    TessellationSpacing::FractionalEven => ", fractional_even_spacing",
                });
                text.push(if modes.tessellation.clockwise { ", cw" } else { ", ccw" });
                text.push(if modes.tessellation.point_mode {
                    ", point_mode) in;\n"
                } else {
                    ") in;\n"
                });
            }
            Stage::Geometry => {
                text.push(match modes.input_topology {
                    InputTopology::Points => "layout(points",
                    InputTopology::Lines => "layout(lines",
                    InputTopology::LinesAdjacency => "layout(lines_adjacency",
                    InputTopology::Triangles => "layout(triangles",
                    InputTopology::TrianglesAdjacency => "layout(triangles_adjacency",
                });
                if modes.passes_through {
                    text.push(") in;\n");
                    return self.symbols.extensions.require(Extension::Passthrough);
                }
                text.push(", invocations = ").decimal(modes.invocations.max(1)).push(") in;\n");
                text.push(match modes.output_topology {
                    OutputTopology::Points => "layout(points",
                    OutputTopology::LineStrip => "layout(line_strip",
                    OutputTopology::TriangleStrip => "layout(triangle_strip",
                });
                text.push(", max_vertices = ").decimal(modes.output_vertices).push(") out;\n");
            }
            Stage::Fragment => {
                if modes.early_fragment_tests {
                    text.push("layout(early_fragment_tests) in;\n");
                }
                if self.program.usage.ops.contains(Op::BeginInterlock) {
                    text.push("layout(pixel_interlock_ordered) in;\n");
                }
            }
            Stage::Compute => {
                let [x, y, z] = modes.workgroup_size.map(|size| size.max(1));
                text.push("layout(local_size_x = ").decimal(x).push(", local_size_y = ").decimal(y);
                text.push(", local_size_z = ").decimal(z).push(") in;\n");
            }
        }
    }

    /// GLSL has no words for float controls, but Vulkan's lets SPIR-V's through by number.
    fn float_controls(&mut self) -> Result<(), EmitError> {
        const MODE_TO_CAPABILITY: u32 = 5;
        let modes = &self.program.modes;
        for (controls, width) in [(modes.float16, 16u32), (modes.float32, 32), (modes.float64, 64)]
        {
            if controls == FloatControls::default() {
                continue;
            }
            if self.profile.api != Api::Vulkan {
                return Err(EmitError::Inexpressible("float controls on OpenGL"));
            }
            self.symbols.extensions.require(Extension::SpirvIntrinsics);
            let execution_modes = [
                (controls.denormals == Denormals::Preserve, 4459),
                (controls.denormals == Denormals::Flush, 4460),
                (controls.preserve_specials, 4461),
                (controls.round_to_nearest, 4462),
            ];
            for (_, mode) in execution_modes.into_iter().filter(|&(is_wanted, _)| is_wanted) {
                self.text.push("spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], ");
                self.text.push("capabilities = [").decimal(mode + MODE_TO_CAPABILITY).push("], ");
                self.text.decimal(mode).push(", ").decimal(width).push(");\n");
            }
        }
        Ok(())
    }
}
