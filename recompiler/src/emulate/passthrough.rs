//! Leaves the copying of a primitive to a host that has NVIDIA's passthrough geometry stage.
//!
//! Such a stage hands its inputs on at their own locations, and its code only routes the primitive.
//! So each input that is copied takes the location of its output, in the stage before too.

use heaviside_ir::{
    Behaviour, Direction, Inst, Op, Program, Rate, Semantic, Value, Variable, VariableId,
};

use super::fold::{has_shape_of_a_copy, outputs_of};
use super::present::is_per_primitive;

/// No stage has more variables than 32 locations each way and a few built-ins.
const VARIABLES: usize = u128::BITS as usize;

/// For each output that is a copy, by its id, the input.
type Sources = [Option<VariableId>; VARIABLES];

/// Makes `geometry` a passthrough stage if all that it emits are copies, and says whether it did.
/// It then needs cleaning up.
pub(crate) fn pass_through(previous: &mut Program, geometry: &mut Program, locations: u32) -> bool {
    let Some(sources) = find_sources(geometry) else { return false };
    let Some(moved) = relocate(geometry, &sources, locations) else { return false };
    let is_read = |output: &Variable| {
        geometry.used_variables().any(|(_, input)| {
            input.direction == Direction::Input && input.semantic == output.semantic
        })
    };
    // An output that is only read back would keep a location that may now be taken.
    if !outputs_of(previous).all(is_read) {
        return false;
    }
    for output in previous.variables.iter_mut().filter(|it| it.direction == Direction::Output) {
        let mut inputs =
            geometry.used_variables().filter(|(_, it)| it.direction == Direction::Input);
        if let Some((id, _)) = inputs.find(|(_, input)| input.semantic == output.semantic) {
            let Variable { semantic, component_type, interpolation, .. } = moved[usize::from(id.0)];
            *output = Variable { semantic, component_type, interpolation, ..*output };
        }
    }
    let count = geometry.variables.len();
    geometry.variables.copy_from_slice(&moved[..count]);

    let (mut emitted, vertices) = (0, geometry.modes.input_topology.vertices());
    for inst in &mut geometry.main.insts {
        let is_kept = match inst.op {
            Op::StoreOutput => {
                sources[usize::from(inst.place().variable.0)].is_none() && emitted == 0
            }
            op => !matches!(op, Op::EmitVertex | Op::EndPrimitive),
        };
        emitted = (emitted + u32::from(inst.op == Op::EmitVertex)) % vertices;
        if !is_kept {
            *inst = Inst::NOP;
        }
    }
    geometry.modes.passes_through = true;
    true
}

/// Gives nothing unless every way through the program ends with straight code that emits each
/// vertex in turn, having copied each output whole from one and the same input.
fn find_sources(geometry: &Program) -> Option<Sources> {
    let is_plain = |it: &Variable| it.capture.is_none() && it.stream == 0;
    (has_shape_of_a_copy(geometry) && geometry.variables.len() <= VARIABLES).then_some(())?;
    geometry.variables.iter().all(is_plain).then_some(())?;
    let outputs = geometry.used_variables().filter(|(_, it)| it.direction == Direction::Output);
    let to_copy =
        outputs.filter(|(_, it)| !is_per_primitive(it)).fold(0u128, |set, (id, _)| set | 1 << id.0);
    let (vertices, main) = (geometry.modes.input_topology.vertices(), &geometry.main);
    let (mut sources, mut emitted, mut copied) = ([None; VARIABLES], 0, 0u128);
    let mut routing = [None; VARIABLES];
    for inst in &main.insts {
        let is_allowed = match inst.op {
            Op::StoreOutput if to_copy >> inst.place().variable.0 & 1 == 1 => {
                let (output, input) =
                    (inst.place().variable.0, copied_input(geometry, inst, emitted)?);
                copied |= 1 << output;
                *sources[usize::from(output)].get_or_insert(input) == input
            }
            // Whichever vertex provokes, the route must be the one that the first had.
            Op::StoreOutput => {
                let route = &mut routing[usize::from(inst.place().variable.0)];
                route.replace(inst.operand(2)) == *route || emitted == 0
            }
            Op::EmitVertex => {
                emitted += 1;
                std::mem::take(&mut copied) == to_copy && emitted <= vertices && inst.stream() == 0
            }
            Op::EndPrimitive => emitted % vertices == 0,
            Op::Return => std::mem::take(&mut emitted) == vertices,
            Op::LoadOutput => false,
            op if matches!(op.behaviour(), Behaviour::Structure | Behaviour::Terminator) => {
                routing.fill(None);
                emitted == 0 && copied == 0
            }
            _ => true,
        };
        is_allowed.then_some(())?;
    }
    Some(sources)
}

/// The input of which a store copies all, from this vertex.
fn copied_input(geometry: &Program, store: &Inst, vertex: u32) -> Option<VariableId> {
    let main = &geometry.main;
    let mut whole = store.operand(2);
    if main[whole].op == Op::Vector {
        let components = main.list(&main[whole]);
        whole = main[components[0]].operand(0);
        let is_part = |(position, &component): (u8, &Value)| {
            let inst = main[component];
            inst.op == Op::Extract && (inst.operand(0), inst.component()) == (whole, position)
        };
        (0..).zip(components).all(is_part).then_some(())?;
    }
    let load = Some(&main[whole]).filter(|load| load.op == Op::LoadInput)?;
    let [input, output] = [load, store].map(|access| &geometry[access.place().variable]);
    let is_alike = match (input.semantic, output.semantic) {
        (Semantic::Location { .. }, Semantic::Location { .. }) => {
            input.components == output.components
        }
        (from, to) => from == to,
    };
    let is_whole =
        |access: &Inst| access.place().component.is_none() && access.operand(1) == Value::NONE;
    let is_own = input.rate == Rate::Vertex && main.constant(load.operand(0)) == Some(vertex);
    (is_alike && is_own && is_whole(load) && is_whole(store)).then_some(load.place().variable)
}

/// The variables as a passthrough stage has them, unless one input feeds two outputs or the
/// locations run out.
fn relocate(
    geometry: &Program,
    sources: &Sources,
    locations: u32,
) -> Option<[Variable; VARIABLES]> {
    let mut moved = [*geometry.variables.first()?; VARIABLES];
    moved[..geometry.variables.len()].copy_from_slice(&geometry.variables);
    let (mut taken, mut copied) = (0u64, 0u128);
    for (output, source) in sources.iter().enumerate().filter_map(|(id, it)| Some((id, (*it)?))) {
        let Variable { semantic, component_type, interpolation, .. } = moved[output];
        (copied >> source.0 & 1 == 0).then_some(())?;
        copied |= 1 << source.0;
        let input = &mut moved[usize::from(source.0)];
        *input = Variable { semantic, component_type, interpolation, required: true, ..*input };
        moved[output].required = false;
        if let Semantic::Location { location, .. } = semantic {
            taken |= 1 << location;
        }
    }
    for (id, input) in geometry.used_variables().filter(|(id, _)| copied >> id.0 & 1 == 0) {
        if let (Direction::Input, Semantic::Location { .. }) = (input.direction, input.semantic) {
            let location = Some(taken.trailing_ones()).filter(|&free| free < locations)?;
            input.elements.is_none().then_some(())?;
            taken |= 1 << location;
            moved[usize::from(id.0)].semantic =
                Semantic::Location { location: location as u8, component: 0 };
        }
    }
    Some(moved)
}
