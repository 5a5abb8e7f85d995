//! The declarations of inputs and outputs.

use heaviside_ir::{
    Api, BuiltIn, Capture, ComponentType, Direction, Interpolation, Rate, Semantic, Stage, Variable,
};

use super::Declarer;
use crate::EmitError;
use crate::extensions::{Extension, has_khr_subgroups};
use crate::symbols::VariableSymbol;

/// The members of `gl_PerVertex`.
const PER_VERTEX: [(BuiltIn, &str); 4] = [
    (BuiltIn::Position, "vec4 gl_Position"),
    (BuiltIn::PointSize, "float gl_PointSize"),
    (BuiltIn::ClipDistance, "float gl_ClipDistance"),
    (BuiltIn::CullDistance, "float gl_CullDistance"),
];

/// The clip distances that every host has.
const CLIP_DISTANCES: u8 = 8;

impl Declarer<'_> {
    pub(super) fn interface(&mut self) -> Result<(), EmitError> {
        let (stage, passes_through) = (self.program.stage, self.program.modes.passes_through);
        let mut per_vertex = [[None; PER_VERTEX.len()]; 2];
        let mut position = None;
        for direction in [Direction::Input, Direction::Output] {
            let variables = self.program.used_variables();
            for (id, variable) in variables.filter(|(_, variable)| variable.direction == direction)
            {
                let symbol = self.symbols.variables[usize::from(id.0)];
                let Semantic::BuiltIn(built_in) = variable.semantic else {
                    self.located(variable, &symbol);
                    continue;
                };
                self.require_for_built_in(built_in, direction);
                if let Some(member) = PER_VERTEX.iter().position(|&(member, _)| member == built_in)
                {
                    per_vertex[direction as usize][member] = Some(variable);
                }
                if (built_in, direction) == (BuiltIn::Position, Direction::Output) {
                    position = Some(symbol);
                }
            }
        }
        let [inputs, outputs] = per_vertex;
        if let (Stage::Fragment, [_, _, Some(distances), _]) = (stage, inputs) {
            let count = distances.elements.unwrap_or(CLIP_DISTANCES);
            self.text.push("in float gl_ClipDistance[").decimal(count).push("];\n");
        }
        if matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry) {
            let qualifiers = if passes_through { "layout(passthrough) in" } else { "in" };
            self.per_vertex(inputs, qualifiers, " gl_in[];\n")?;
        }
        if stage == Stage::TessControl {
            self.per_vertex(outputs, "out", " gl_out[];\n")?;
        } else if stage < Stage::Fragment && !passes_through {
            self.per_vertex(outputs, "out", ";\n")?;
            if let Some(position) = position {
                self.text.push("invariant gl_Position;\n");
                self.text.push(if position.precise { "precise gl_Position;\n" } else { "" });
            }
        }
        Ok(())
    }

    fn layout(&mut self, variable: &Variable) {
        self.text.push("layout(location = ");
        match variable.semantic {
            Semantic::Location { location, component: 0 } => self.text.decimal(location),
            Semantic::Location { location, component } => {
                self.text.decimal(location).push(", component = ").decimal(component)
            }
            _ => self.text.push("0, index = 1"),
        };
        if self.program.modes.passes_through && variable.rate == Rate::Vertex {
            self.text.push(", passthrough");
        }
        if variable.stream != 0 {
            self.text.push(", stream = ").decimal(variable.stream);
        }
        if let Some(capture) = variable.capture {
            self.text.push(", ");
            self.feedback_buffer(capture);
            self.text.push(", xfb_offset = ").decimal(capture.offset);
        }
        self.text.push(") ");
    }

    fn located(&mut self, variable: &Variable, symbol: &VariableSymbol) {
        if !self.program.shares_location(variable) {
            self.layout(variable);
        }
        if symbol.precise {
            self.text.push("precise ");
        }
        if (self.program.stage, variable.direction) == (Stage::Fragment, Direction::Input) {
            self.text.push(match (variable.component_type, variable.interpolation) {
                (ComponentType::Float, Interpolation::Perspective) => "",
                (ComponentType::Float, Interpolation::Linear) => "noperspective ",
                _ => "flat ",
            });
        }
        if variable.rate == Rate::Patch {
            self.text.push("patch ");
        }
        match variable.direction {
            Direction::Input => self.text.push("in "),
            Direction::Output => self.text.push("out "),
        };
        self.text.word(symbol.ty.name()).byte(b' ').word(&symbol.name);
        if variable.rate == Rate::Vertex {
            self.text.push("[]");
        }
        if let Some(elements) = variable.elements {
            self.text.byte(b'[').decimal(elements).byte(b']');
        }
        self.text.push(";\n");
    }

    fn feedback_buffer(&mut self, capture: Capture) {
        self.text.push("xfb_buffer = ").decimal(capture.buffer);
        self.text.push(", xfb_stride = ").decimal(capture.stride);
    }

    /// Redeclares `gl_PerVertex`, as a separable program must. OpenGL wants it alike in neighbouring
    /// stages, so there it is always whole; Vulkan would clip by every distance that is declared.
    /// Cull distances need the room of clip distances, but only the last stage has any.
    fn per_vertex(
        &mut self,
        members: [Option<&Variable>; PER_VERTEX.len()],
        direction: &str,
        instance: &str,
    ) -> Result<(), EmitError> {
        let [.., culls] = members;
        let is_whole = self.profile.api == Api::OpenGl && culls.is_none();
        if !is_whole && members.iter().all(Option::is_none) {
            return Ok(());
        }
        let mut captures = members.iter().flatten().filter_map(|member| member.capture);
        if let Some(first) = captures.next() {
            if captures.any(|capture| capture.buffer != first.buffer) {
                return Err(EmitError::Inexpressible(
                    "built-in outputs fed back to several buffers",
                ));
            }
            self.text.push("layout(");
            self.feedback_buffer(first);
            self.text.push(") ");
        }
        self.text.push(direction).push(" gl_PerVertex { ");
        for (member, (built_in, declaration)) in members.into_iter().zip(PER_VERTEX) {
            if member.is_none() && (!is_whole || built_in == BuiltIn::CullDistance) {
                continue;
            }
            if let Some(capture) = member.and_then(|member| member.capture) {
                self.text.push("layout(xfb_offset = ").decimal(capture.offset).push(") ");
            }
            self.text.push(declaration);
            if matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance) {
                let exact = member.filter(|member| !is_whole || member.capture.is_some());
                let count = exact.and_then(|member| member.elements).unwrap_or(CLIP_DISTANCES);
                self.text.byte(b'[').decimal(count).byte(b']');
            }
            self.text.push("; ");
        }
        self.text.byte(b'}').push(instance);
        Ok(())
    }

    fn require_for_built_in(&mut self, built_in: BuiltIn, direction: Direction) {
        use BuiltIn::*;
        let is_early_output =
            direction == Direction::Output && self.program.stage != Stage::Geometry;
        self.symbols.extensions.require(match built_in {
            BaseVertex | BaseInstance | DrawIndex => Extension::DrawParameters,
            Layer | ViewportIndex if is_early_output => Extension::VertexLayer,
            ViewportMask => Extension::ViewportMask,
            SubgroupLocalInvocationId | SubgroupSize if !has_khr_subgroups(self.profile) => {
                Extension::ArbBallot
            }
            SubgroupLocalInvocationId | SubgroupSize | SubgroupId => Extension::SubgroupBasic,
            _ => return,
        });
    }
}
