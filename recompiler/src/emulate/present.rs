//! The vertex stage that hands the finished primitives to the rasteriser.
//!
//! It is drawn as a list, with room for the most primitives of every invocation, and with the
//! guest's instances. A primitive that was not emitted is put where clipping removes it.

use heaviside_ir::{
    Api, Builder, BuiltIn, Direction, Inst, Op, OutputTopology, Place, Profile, Program, Semantic,
    SupportValue, Value, Variable, VariableId,
};

use super::Pipeline;
use super::code::Code;
use super::primitives::Corner;
use crate::draw::word;
use crate::memory::first_words;

/// No point with a negative w lies in the view volume, whatever the state of depth clipping.
const NOWHERE: [f32; 4] = [2.0, 2.0, 2.0, -1.0];

/// The support value that stands in for an output on a host whose vertex stage cannot have it:
/// the draw is repeated for each of its values.
pub(super) fn repeated_for(output: &Variable, profile: &Profile) -> Option<SupportValue> {
    match output.semantic {
        _ if profile.features.vertex_layer_and_viewport => None,
        Semantic::BuiltIn(BuiltIn::Layer) => Some(SupportValue::DrawnLayer),
        Semantic::BuiltIn(BuiltIn::ViewportIndex) => Some(SupportValue::DrawnViewport),
        _ => None,
    }
}

pub(super) fn build(
    code: &mut Code<'_>,
    pipeline: &Pipeline<'_>,
    fragment: Option<&Program>,
    profile: &Profile,
) {
    let instance = match profile.api {
        Api::Vulkan => BuiltIn::InstanceIndex,
        Api::OpenGl => BuiltIn::InstanceId,
    };
    let [vertex, instance] =
        [BuiltIn::VertexIndex, instance].map(|input| code.program.load_built_in(code.b, input));
    let [corners, most] =
        [pipeline.corners(), pipeline.most_primitives().max(1)].map(|count| code.b.constant(count));
    let [slot, position] = code.divide(vertex, corners);
    let [in_instance, number] = code.divide(slot, most);
    let threads = pipeline.threads_of_instance(code);
    let thread = code.multiply_add(instance, threads, in_instance);

    if pipeline.output() == OutputTopology::Points {
        // A vertex stage must give points the size that they have by default after any other.
        let (size, one) = (declare_built_in(code, BuiltIn::PointSize), code.b.float(1.0));
        store(code, size, Value::NONE, &[one]);
    }
    let count = pipeline.count(code, thread, 0);
    let exists = code.b.ult(number, count);
    hide_unless(code, exists);

    let primitive = pipeline.primitive(code, (thread, 0), number);
    let last_provokes = code.is_set(word::LAST_PROVOKES);
    let provoking = code.b.bits_if(last_provokes, pipeline.corners() - 1);
    let [own, provoking] = [position, provoking].map(|position| primitive.corner(code, position));
    for (output, first) in pipeline.last().outputs() {
        if let Some(drawn) = repeated_for(output, profile) {
            let (wanted, drawn) =
                (provoking.load(code, first), code.program.load_support(code.b, drawn));
            let is_drawn = code.b.ieq(wanted, drawn);
            hide_unless(code, is_drawn);
        }
    }
    for (output, first) in pipeline.last().outputs() {
        if repeated_for(output, profile).is_none() && is_rasterized(output, fragment) {
            copy(code, output, first, if is_per_primitive(output) { provoking } else { own });
        }
    }
}

/// Hosts want the same value of these from every vertex of a primitive.
pub(super) fn is_per_primitive(output: &Variable) -> bool {
    use BuiltIn::{Layer, ViewportIndex, ViewportMask};
    matches!(output.semantic, Semantic::BuiltIn(Layer | ViewportIndex | ViewportMask))
}

/// Whether an output is more than a copy for transform feedback.
fn is_rasterized(output: &Variable, fragment: Option<&Program>) -> bool {
    let mut inputs = fragment.into_iter().flat_map(Program::used_variables);
    let is_connected = |(_, input): (_, &Variable)| {
        input.direction == Direction::Input && input.semantic == output.semantic
    };
    output.capture.is_none()
        || matches!(output.semantic, Semantic::BuiltIn(_))
        || inputs.any(is_connected)
}

fn declare_built_in(code: &mut Code<'_>, built_in: BuiltIn) -> VariableId {
    code.program.declare(Variable::built_in(Direction::Output, built_in))
}

fn hide_unless(code: &mut Code<'_>, is_drawn: Value) {
    let is_hidden = code.b.not(is_drawn);
    if is_hidden == Builder::FALSE {
        return;
    }
    code.when(is_hidden, |code| {
        let nowhere = NOWHERE.map(|coordinate| code.b.float(coordinate));
        let position = declare_built_in(code, BuiltIn::Position);
        store(code, position, Value::NONE, &nowhere);
        code.b.terminate(Op::Return, Value::NONE);
    });
}

fn copy(code: &mut Code<'_>, output: &Variable, first: u32, corner: Corner) {
    let id = code.program.declare(Variable { capture: None, stream: 0, ..*output });
    let components = usize::from(output.components);
    for number in 0..u32::from(output.elements.unwrap_or(1)) {
        let first = first + number * u32::from(output.components);
        let words = first_words(components, |at| corner.load(code, first + at as u32));
        let element = output.elements.map_or(Value::NONE, |_| code.b.constant(number));
        store(code, id, element, &words[..components]);
    }
}

pub(super) fn store(code: &mut Code<'_>, output: VariableId, element: Value, words: &[Value]) {
    let (ty, whole) = (code.program[output].ty(), code.b.vector(words));
    let store = Inst::new(Op::StoreOutput, ty, [Value::NONE, element, whole]);
    code.b.push(store.with_place(Place::whole(output)));
}
