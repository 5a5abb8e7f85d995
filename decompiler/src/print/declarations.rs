//! Writes all that stands before the routines.

use std::fmt::Write;

use heaviside::{InputTopology, OutputTopology, Stage, TessellationPrimitive, TessellationSpacing};

use super::Printer;
use super::expression::Site;
use super::signs::Subject;
use super::spelling::type_name;
use crate::tree::{Function, Global, Role, Sign};

const NOTICE: &str = "\
// Decompiled by Heaviside. Float arithmetic may be regrouped, and there are no guards for what GLSL
// leaves undefined, such as an index or a conversion that is out of range.
";

/// The functions that GLSL has only with `out` parameters.
const WRAPPERS: [(Function, &str); 2] = [
    (
        Function::UMulHigh,
        "\nuint umulHigh(uint a, uint b) {\n    uint high, low;\n    umulExtended(a, b, high, low);\n    return high;\n}\n",
    ),
    (
        Function::SMulHigh,
        "\nint imulHigh(int a, int b) {\n    int high, low;\n    imulExtended(a, b, high, low);\n    return high;\n}\n",
    ),
];

/// How many constants of a table share a line.
const TABLE_WORDS: usize = 8;

impl Printer<'_> {
    pub(super) fn declarations(&mut self) {
        let shader = self.shader;
        self.push("#version 450\n");
        let mut extensions = shader.extensions.clone();
        extensions.extend(self.used_functions.iter().filter_map(|it| it.extension()));
        extensions.extend(self.has_longs.then_some("GL_ARB_gpu_shader_int64"));
        extensions.sort_unstable();
        extensions.dedup();
        extensions.iter().for_each(|it| _ = writeln!(self.text, "#extension {it} : require"));
        self.push(NOTICE);
        shader.remarks.iter().for_each(|it| _ = writeln!(self.text, "// {it}"));
        self.push("\n");
        self.stage_layout();

        let is_used =
            |(number, global): &(usize, &Global)| self.used_globals[*number] || global.is_required;
        let globals: Vec<_> = shader.globals.iter().enumerate().filter(is_used).collect();
        for (number, block) in shader.blocks.iter().enumerate() {
            let is_member = |it: &&(usize, &Global)| matches!(it.1.role, Role::Member { block, .. } | Role::Words { block } if block == number);
            if !globals.iter().any(|it| is_member(&it)) {
                continue;
            }
            block.remark.iter().for_each(|it| _ = writeln!(self.text, "// {it}"));
            _ = write!(self.text, "{} {} {{", block.qualifiers, block.name);
            for &(number, global) in globals.iter().filter(is_member) {
                if let Role::Member { offset, is_row_major, .. } = global.role {
                    let order = if is_row_major { ", row_major" } else { "" };
                    _ = write!(self.text, "\n    layout(offset = {offset}{order})");
                }
                self.push(" ");
                self.declaration(number, global);
                self.push(";");
            }
            self.push(if self.text.ends_with("[];") { " }" } else { "\n}" });
            block.instance.iter().for_each(|it| self.text.extend([" ", it]));
            self.push(";\n");
        }
        for &(number, global) in &globals {
            global.remark.iter().for_each(|it| _ = writeln!(self.text, "// {it}"));
            match &global.role {
                Role::Qualified(qualifiers) => self.text.extend([qualifiers, " "]),
                Role::Array { is_shared } => self.push(if *is_shared { "shared " } else { "" }),
                Role::Table(_) => self.push("const "),
                Role::BuiltIn | Role::Member { .. } | Role::Words { .. } => continue,
            }
            let sign = self.declaration(number, global);
            if let Role::Table(values) = &global.role {
                self.push(" = {");
                let per_line = TABLE_WORDS / global.ty.width();
                for (position, &value) in values.iter().enumerate() {
                    self.push(if position > 0 { "," } else { "" });
                    self.push(if values.len() > per_line && position % per_line == 0 {
                        "\n    "
                    } else {
                        " "
                    });
                    self.expression(value, Site::signed(sign));
                }
                self.push(if values.len() > per_line { "\n}" } else { " }" });
            }
            self.push(";\n");
        }
        shader.redeclarations.iter().for_each(|it| _ = writeln!(self.text, "{it}"));
        self.text.extend(
            WRAPPERS.iter().filter(|it| self.used_functions.contains(&it.0)).map(|it| it.1),
        );
    }

    /// Writes a global's type, name and length, and gives its sign.
    fn declaration(&mut self, number: usize, global: &Global) -> Sign {
        let sign = if global.sign == Sign::Either {
            self.signs.of(Subject::Global(number as u32))
        } else {
            global.sign
        };
        match &global.opaque_type {
            Some(name) => self.push(name),
            None => type_name(&mut self.text, global.ty, sign),
        }
        self.text.extend([" ", global.name.rsplit('.').next().unwrap_or_default()]);
        match global.length {
            Some(0) => self.push("[]"),
            Some(length) => _ = write!(self.text, "[{length}]"),
            None => {}
        }
        sign
    }

    fn stage_layout(&mut self) {
        let (modes, text) = (&self.shader.modes, &mut self.text);
        _ = match self.shader.stage {
            Stage::Vertex => Ok(()),
            Stage::TessControl => {
                writeln!(text, "layout(vertices = {}) out;", modes.output_vertices)
            }
            Stage::TessEval => {
                let primitive = match modes.tessellation.primitive {
                    TessellationPrimitive::Isolines => "isolines",
                    TessellationPrimitive::Triangles => "triangles",
                    TessellationPrimitive::Quads => "quads",
                };
                let spacing = match modes.tessellation.spacing {
                    TessellationSpacing::Equal => "equal",
                    TessellationSpacing::FractionalOdd => "fractional_odd",
                    TessellationSpacing::FractionalEven => "fractional_even",
                };
                let winding = if modes.tessellation.clockwise { "cw" } else { "ccw" };
                let points = if modes.tessellation.point_mode { ", point_mode" } else { "" };
                writeln!(text, "layout({primitive}, {spacing}_spacing, {winding}{points}) in;")
            }
            Stage::Geometry => {
                let input = match modes.input_topology {
                    InputTopology::Points => "points",
                    InputTopology::Lines => "lines",
                    InputTopology::LinesAdjacency => "lines_adjacency",
                    InputTopology::Triangles => "triangles",
                    InputTopology::TrianglesAdjacency => "triangles_adjacency",
                };
                let output = match modes.output_topology {
                    OutputTopology::Points => "points",
                    OutputTopology::LineStrip => "line_strip",
                    OutputTopology::TriangleStrip => "triangle_strip",
                };
                let (invocations, vertices) = (modes.invocations.max(1), modes.output_vertices);
                writeln!(
                    text,
                    "layout({input}, invocations = {invocations}) in;\nlayout({output}, max_vertices = {vertices}) out;"
                )
            }
            Stage::Fragment => {
                let is_ordered = self.used_functions.contains(&Function::BeginInterlock);
                let layouts = [
                    (modes.early_fragment_tests, "early_fragment_tests"),
                    (is_ordered, "pixel_interlock_ordered"),
                ];
                layouts
                    .iter()
                    .filter(|it| it.0)
                    .try_for_each(|it| writeln!(text, "layout({}) in;", it.1))
            }
            Stage::Compute => {
                let [x, y, z] = modes.workgroup_size.map(|size| size.max(1));
                writeln!(
                    text,
                    "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"
                )
            }
        };
    }
}
