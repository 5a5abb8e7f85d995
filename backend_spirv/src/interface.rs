//! Inputs and outputs: their declarations, and the accesses to them.

use heaviside_ir::{
    BuiltIn, ComponentType, Direction, Inst, Interpolation, Op, Place, Program, Rate, Semantic,
    Stage, Type, Value, Variable, VariableId, refill,
};
use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::section::{ABSENT, Id};
use crate::values::View;

/// The length of a tessellation stage's input arrays: the most control points that a patch can have.
const MAX_PATCH_VERTICES: u32 = 32;

/// What stands for an input or an output.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DeclaredVariable {
    variable: Id,
    /// The constant that picks it from its block, if it is in one.
    member: Id,
    /// Its row in [`Values`](crate::values::Values).
    row: usize,
}

fn storage_class(direction: Direction) -> StorageClass {
    match direction {
        Direction::Input => StorageClass::Input,
        Direction::Output => StorageClass::Output,
    }
}

/// Some drivers find the built-ins of each vertex only in a block like `gl_PerVertex`. Vulkan's
/// validation layers take such a block for location 0 if it is passed through.
fn is_in_block(program: &Program, variable: &Variable) -> bool {
    let is_built_in = matches!(variable.semantic, Semantic::BuiltIn(_));
    variable.rate == Rate::Vertex && is_built_in && !program.modes.passes_through
}

impl Emitter<'_> {
    pub fn declare_variables(&mut self) {
        let program = self.program;
        refill(&mut self.declared.variables, program.variables.len(), DeclaredVariable::default());
        let first_row = self.values.grow(program.variables.len());
        let mut has_block = [false; 2];
        for (id, variable) in program.used_variables() {
            if is_in_block(program, variable) {
                has_block[variable.direction as usize] = true;
                continue;
            }
            let index = usize::from(id.0);
            let variable = self.declare_variable(variable);
            self.declared.variables[index] =
                DeclaredVariable { variable, member: ABSENT, row: first_row + index };
        }
        for (direction, name) in [(Direction::Input, "gl_in"), (Direction::Output, "gl_out")] {
            if has_block[direction as usize] {
                self.declare_vertex_block(direction, name);
            }
        }
    }

    /// The type of one vertex's copy.
    fn variable_type(&mut self, variable: &Variable) -> Id {
        let element = self.place_type(variable, variable.components.into());
        variable.elements.map_or(element, |length| self.module.array(element, length.into()))
    }

    #[inline]
    fn place_type(&mut self, variable: &Variable, components: usize) -> Id {
        match variable.ty() {
            Type::Bool => self.module.ty(Type::Bool),
            _ => self.module.host_type(variable.component_type, components),
        }
    }

    fn vertex_count(&self, direction: Direction) -> u32 {
        match (direction, self.program.stage) {
            (Direction::Output, _) => self.program.modes.output_vertices,
            (Direction::Input, Stage::Geometry) => self.program.modes.input_topology.vertices(),
            (Direction::Input, _) => MAX_PATCH_VERTICES,
        }
    }

    fn declare_variable(&mut self, variable: &Variable) -> Id {
        let mut ty = self.variable_type(variable);
        if variable.rate == Rate::Vertex {
            ty = self.module.array(ty, self.vertex_count(variable.direction));
        }
        let id = self.module.variable(storage_class(variable.direction), ty);
        match variable.semantic {
            Semantic::Location { location, component } => {
                self.module.decorate(id, Decoration::Location, [location.into()]);
                if component != 0 {
                    self.module.decorate(id, Decoration::Component, [component.into()]);
                }
            }
            Semantic::SecondBlendSource => {
                self.module.decorate(id, Decoration::Location, [0]);
                self.module.decorate(id, Decoration::Index, [1]);
            }
            Semantic::BuiltIn(built_in) => {
                let number = self.built_in(built_in) as u32;
                self.module.decorate(id, Decoration::BuiltIn, [number]);
            }
        }
        if variable.rate == Rate::Patch {
            self.module.decorate(id, Decoration::Patch, []);
        }
        match variable.direction {
            Direction::Output => self.qualify_output(id, variable),
            Direction::Input if self.program.stage == Stage::Fragment => {
                self.qualify_fragment_input(id, variable);
            }
            Direction::Input
                if variable.rate == Rate::Vertex && self.program.modes.passes_through =>
            {
                self.module.require(Capability::GeometryShaderPassthroughNV);
                self.module.decorate(id, Decoration::PassthroughNV, []);
            }
            Direction::Input => {}
        }
        if self.has_names() {
            self.module.name(id, variable.name().as_bytes());
        }
        id
    }

    fn qualify_output(&mut self, id: Id, variable: &Variable) {
        if variable.semantic == Semantic::BuiltIn(BuiltIn::Position) {
            self.module.decorate(id, Decoration::Invariant, []);
        }
        if self.has_streams {
            self.module.decorate(id, Decoration::Stream, [variable.stream.into()]);
        }
        if let Some(capture) = variable.capture {
            self.module.require(Capability::TransformFeedback);
            self.module.decorate(id, Decoration::XfbBuffer, [capture.buffer.into()]);
            self.module.decorate(id, Decoration::XfbStride, [capture.stride.into()]);
            self.module.decorate(id, Decoration::Offset, [capture.offset.into()]);
        }
    }

    fn qualify_fragment_input(&mut self, id: Id, variable: &Variable) {
        let decoration = match (variable.semantic, variable.interpolation) {
            _ if variable.ty() == Type::Bool => return,
            _ if variable.component_type != ComponentType::Float => Decoration::Flat,
            (Semantic::BuiltIn(_), _) | (_, Interpolation::Perspective) => return,
            (_, Interpolation::Linear) => Decoration::NoPerspective,
            (_, Interpolation::Flat) => Decoration::Flat,
        };
        self.module.decorate(id, decoration, []);
    }

    fn declare_vertex_block(&mut self, direction: Direction, name: &str) {
        let program = self.program;
        let members = || {
            program.used_variables().filter(|(_, variable)| {
                is_in_block(program, variable) && variable.direction == direction
            })
        };
        let block = self.module.id();
        self.declared.operands.clear();
        for (member, (_, variable)) in (0..).zip(members()) {
            let ty = self.variable_type(variable);
            self.declared.operands.push(ty);
            if let Semantic::BuiltIn(built_in) = variable.semantic {
                let number = self.built_in(built_in) as u32;
                self.module.decorate_member(block, member, Decoration::BuiltIn, number);
            }
        }
        self.module.globals.write_with(Spv::TypeStruct, |words| {
            words.push(block);
            words.extend_from_slice(&self.declared.operands);
        });
        self.module.decorate(block, Decoration::Block, []);
        let array = self.module.array(block, self.vertex_count(direction));
        let variable = self.module.variable(storage_class(direction), array);
        if self.has_names() {
            self.module.name(block, "gl_PerVertex");
            self.module.name(variable, name);
        }
        for (member, (id, _)) in (0..).zip(members()) {
            let declared = &mut self.declared.variables[usize::from(id.0)];
            (declared.variable, declared.member) = (variable, self.module.uint(member));
        }
    }

    /// A pointer to a place, the type that it points to, and the number of components there.
    #[inline]
    fn place(&mut self, place: Place, vertex: Value, element: Value) -> (Id, Id, usize) {
        let variable = &self.program[place.variable];
        let declared = self.declared.variables[usize::from(place.variable.0)];
        let component = place.component.filter(|_| variable.components > 1);
        let count = if component.is_some() { 1 } else { variable.components.into() };
        let ty = self.place_type(variable, count);
        let vertex = self.optional(vertex, View::Integer);
        let element = self.optional(element, View::Integer);
        let component = component.map_or(ABSENT, |component| self.module.uint(component.into()));
        if vertex | element | component == ABSENT {
            return (declared.variable, ty, count);
        }
        let pointer = self.module.pointer(storage_class(variable.direction), ty);
        let pointer = if vertex | element == ABSENT {
            self.module.compute(Spv::AccessChain, pointer, [declared.variable, component])
        } else {
            let chain = [declared.variable, vertex, declared.member, element, component];
            self.module.compute_present(Spv::AccessChain, pointer, &chain)
        };
        (pointer, ty, count)
    }

    pub fn load_variable(&mut self, value: Value, inst: &Inst) {
        let place = inst.place();
        let variable = &self.program[place.variable];
        let (vertex, element) = (inst.operand(0), inst.operand(1));
        let is_plain_input = inst.op == Op::LoadInput && vertex.0 | element.0 == 0;
        let (id, count) = match place.component {
            Some(component) if is_plain_input && variable.components > 1 => {
                let vector = self.whole_input(place.variable);
                let ty = self.module.host_type(variable.component_type, 1);
                (self.module.compute(Spv::CompositeExtract, ty, [vector, component.into()]), 1)
            }
            _ => {
                let (pointer, ty, count) = self.place(place, vertex, element);
                (self.module.compute(Spv::Load, ty, [pointer]), count)
            }
        };
        match variable.ty() {
            Type::Bool => self.values.define(value, Type::Bool, id),
            _ => self.define_from_host(value, variable.component_type, count, id),
        }
    }

    /// The load that an input's components share.
    #[inline]
    fn whole_input(&mut self, id: VariableId) -> Id {
        let DeclaredVariable { variable, row, .. } = self.declared.variables[usize::from(id.0)];
        match self.values.get(row, View::Integer) {
            ABSENT => {
                let Variable { component_type, components, .. } = self.program[id];
                let ty = self.module.host_type(component_type, components.into());
                let vector = self.module.compute(Spv::Load, ty, [variable]);
                self.values.remember(row, View::Integer, vector)
            }
            vector => vector,
        }
    }

    pub fn store_output(&mut self, inst: &Inst) {
        let place = inst.place();
        let stored =
            self.read_for_host(inst.operand(2), self.program[place.variable].component_type);
        let (pointer, ..) = self.place(place, inst.operand(0), inst.operand(1));
        self.module.code.write(Spv::Store, [pointer, stored]);
    }

    pub fn interpolate(&mut self, value: Value, inst: &Inst) {
        self.module.require(Capability::InterpolationFunction);
        let (pointer, _, count) = self.place(inst.place(), Value::NONE, inst.operand(0));
        let ty = Type::words(count).as_float();
        let id = match inst.op {
            Op::InterpolateAtCentroid => {
                self.compute_extended(Glsl::InterpolateAtCentroid as u32, ty, [pointer])
            }
            Op::InterpolateAtSample => {
                let sample = self.integer(inst.operand(1));
                self.compute_extended(Glsl::InterpolateAtSample as u32, ty, [pointer, sample])
            }
            _ => {
                let offset = self.float(inst.operand(1));
                self.compute_extended(Glsl::InterpolateAtOffset as u32, ty, [pointer, offset])
            }
        };
        self.values.define(value, ty, id);
    }
}
