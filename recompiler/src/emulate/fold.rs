//! Folds a geometry program that only passes its primitive through into the stage before.
//!
//! That is exact when every vertex that it emits is the same function of the vertex that came in,
//! and when the layer and the viewport depend only on values that the whole instance shares. The
//! second holds for Unreal Engine's volume passes, which take the layer from the instance.

use heaviside_ir::{
    Behaviour, Builder, BuiltIn, Direction, Inst, Op, OutputTopology, Profile, Program, Rate,
    Rewriter, Semantic, Source, Space, Type, Value, Var, Variable, VariableId, refill,
};

use super::code::Code;
use super::interface::{Interface, words_of};
use super::present::{is_per_primitive, repeated_for, store};
use super::{Conversion, convert};
use crate::ErrorKind;
use crate::memory::{NO_WORDS, Words, first_words};

/// The reusable buffers of folding.
#[derive(Debug, Default)]
pub(super) struct Folder {
    before: Interface,
    after: Interface,
    /// For each word that the stage before writes, whether the whole instance has the same.
    is_shared: Vec<bool>,
    /// For each value of the stage before, the same.
    shared_values: Vec<bool>,
    evaluation: Evaluation,
    first_vertex: Vec<Value>,
}

/// The geometry program's values and outputs, in terms of one incoming vertex. One that depends
/// on anything else is absent.
#[derive(Debug, Default)]
struct Evaluation {
    values: Vec<Words>,
    outputs: Vec<Value>,
}

/// A geometry program that may be folded, and how it is connected.
#[derive(Clone, Copy)]
struct Passage<'a> {
    geometry: &'a Program,
    before: &'a Interface,
    after: &'a Interface,
    is_shared: &'a [bool],
}

impl Folder {
    /// Folds `geometry` into `previous` if that is exact, and says whether it did.
    pub(super) fn run(
        &mut self,
        (b, rewriter): (&mut Builder, &mut Rewriter),
        previous: &mut Program,
        geometry: &Program,
        profile: &Profile,
    ) -> Result<bool, ErrorKind> {
        let outputs = || outputs_of(geometry);
        if !copies_one_primitive(geometry)
            || outputs().any(|it| repeated_for(it, profile).is_some())
        {
            return Ok(false);
        }
        self.before.describe(previous);
        self.after.describe(geometry);
        if self.find_shared_outputs(previous).is_none() {
            return Ok(false);
        }
        let Self { before, after, is_shared, evaluation, first_vertex, .. } = self;
        let passage = Passage { geometry, before, after, is_shared };
        b.start(profile.optimize);
        if passage.check(b, evaluation, first_vertex).is_none() {
            return Ok(false);
        }

        for output in previous.variables.iter_mut().filter(|it| it.direction == Direction::Output) {
            output.required = false;
        }
        let first_output = previous.variables.len() as u16;
        previous.variables.extend(outputs());
        previous.approximations.extend_from_slice(&geometry.approximations);
        geometry.fallbacks.iter().for_each(|&cause| previous.fall_back(cause));
        let folded = Folded { passage, evaluation, first_output };
        convert((b, rewriter), previous, profile, |_| folded)?;
        Ok(true)
    }

    /// Gives nothing if the outputs cannot be held in variables: one is stored in a loop, or at an
    /// element that is not known.
    fn find_shared_outputs(&mut self, program: &Program) -> Option<()> {
        let (main, shared) = (&program.main, &mut self.shared_values);
        refill(&mut self.is_shared, self.before.words as usize, true);
        refill(shared, main.insts.len(), true);
        let (mut depth, mut loops, mut may_have_returned) = (0, 0, false);
        for (inst, value) in main.insts.iter().zip((0..).map(Value)) {
            let can_be_shared = match inst.op {
                Op::LoadInput => is_of_instance(&program[inst.place().variable]),
                Op::Load => program[inst.buffer()].space == Space::Uniform,
                Op::WarpLane => false,
                op => matches!(op.behaviour(), Behaviour::Constant | Behaviour::Pure),
            };
            shared[value.index()] =
                can_be_shared && main.operands(inst).all(|it| shared[it.index()]);
            match inst.op {
                Op::If | Op::Switch => depth += 1,
                Op::EndIf | Op::EndSwitch => depth -= 1,
                Op::Loop => (depth, loops) = (depth + 1, loops + 1),
                Op::EndLoop => (depth, loops) = (depth - 1, loops - 1),
                Op::Return => may_have_returned = true,
                Op::LoadOutput => drop(first_word(program, &self.before, inst)?),
                Op::StoreOutput if loops > 0 => return None,
                Op::StoreOutput => {
                    let (first, whole) =
                        (first_word(program, &self.before, inst)?, inst.operand(2));
                    for component in 0..inst.ty.components() {
                        let word = match main[whole].op {
                            Op::Vector => main.list(&main[whole])[component],
                            _ => whole,
                        };
                        let is_always_stored = depth == 0 && !may_have_returned;
                        self.is_shared[first + component] &=
                            is_always_stored && shared[word.index()];
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}

pub(super) fn outputs_of(program: &Program) -> impl Iterator<Item = &Variable> {
    let variables = program.used_variables().map(|(_, variable)| variable);
    variables.filter(|variable| variable.direction == Direction::Output)
}

fn is_of_instance(input: &Variable) -> bool {
    use BuiltIn::*;
    matches!(
        input.semantic,
        Semantic::BuiltIn(InstanceIndex | InstanceId | BaseVertex | BaseInstance | DrawIndex)
    )
}

/// Whether the program is straight code that has no effect but to emit one primitive like the one
/// that it receives.
fn copies_one_primitive(geometry: &Program) -> bool {
    let (vertices, mut emitted) = (geometry.modes.input_topology.vertices(), 0);
    let is_harmless = |inst: &Inst| match inst.op {
        Op::EmitVertex => {
            emitted += 1;
            inst.stream() == 0
        }
        Op::EndPrimitive => emitted % vertices == 0,
        op => matches!(op, Op::StoreOutput | Op::Return) || op.behaviour().is_pure(),
    };
    has_shape_of_a_copy(geometry)
        && geometry.main.insts.iter().all(is_harmless)
        && emitted == vertices
}

/// Whether the program runs once, and may emit one primitive like the one that it receives.
pub(super) fn has_shape_of_a_copy(geometry: &Program) -> bool {
    let (modes, vertices) = (&geometry.modes, geometry.modes.input_topology.vertices());
    // After any other stage, a point without a size has none, and not the default.
    let has_size =
        || outputs_of(geometry).any(|it| it.semantic == Semantic::BuiltIn(BuiltIn::PointSize));
    modes.invocations == 1
        && modes.output_vertices >= vertices
        && modes.input_topology.own_vertices().len() == vertices as usize
        && modes.input_topology.output() == modes.output_topology
        && (modes.output_topology != OutputTopology::Points || has_size())
}

/// The first word that an access reaches among the outputs that `interface` has, if it is known.
fn first_word(program: &Program, interface: &Interface, access: &Inst) -> Option<usize> {
    word_at(
        &program[access.place().variable],
        interface,
        access,
        program.main.constant(access.operand(1)),
    )
}

fn word_at(
    variable: &Variable,
    interface: &Interface,
    access: &Inst,
    element: Option<u32>,
) -> Option<usize> {
    let element =
        variable.elements.map_or(Some(0), |count| element.filter(|&it| it < count.into()))?;
    let within =
        element * u32::from(variable.components) + u32::from(access.place().component.unwrap_or(0));
    Some((interface.first_word(variable).ok()? + within) as usize)
}

impl Passage<'_> {
    /// Evaluates each vertex on unknown inputs. The builder numbers values, so two vertices are
    /// the same function of their inputs if they get the same values.
    fn check(
        &self,
        b: &mut Builder,
        evaluation: &mut Evaluation,
        first: &mut Vec<Value>,
    ) -> Option<()> {
        let mut evaluate = |emitted, own, evaluation: &mut Evaluation| {
            let unknown = |b: &mut Builder, leaf| {
                let number = match leaf {
                    Leaf::Input(word) => 2 * word,
                    Leaf::Support(word) => 2 * word + 1,
                };
                b.parameter(number as u32, Type::U32)
            };
            self.evaluate(b, evaluation, (emitted, own), unknown)
        };
        evaluate(0, Some(0), evaluation)?;
        first.clone_from(&evaluation.outputs);
        for vertex in 1..self.geometry.modes.input_topology.vertices() {
            evaluate(vertex, Some(vertex), evaluation)?;
            (evaluation.outputs == *first).then_some(())?;
        }
        evaluate(0, None, evaluation)?;
        let mut routing = self.after.outputs().filter(|(output, _)| is_per_primitive(output));
        let is_routed_alike =
            routing.all(|(_, word)| evaluation.outputs[word as usize] != Value::NONE);
        (is_routed_alike && !first.contains(&Value::NONE)).then_some(())
    }

    /// Fills `evaluation` with the outputs of the vertex `emitted`, where only the incoming vertex
    /// `own` can be read, and what all share.
    fn evaluate(
        &self,
        b: &mut Builder,
        Evaluation { values, outputs }: &mut Evaluation,
        (mut emitted, own): (u32, Option<u32>),
        mut leaf: impl FnMut(&mut Builder, Leaf) -> Value,
    ) -> Option<()> {
        let Self { geometry, before, after, is_shared } = *self;
        let main = &geometry.main;
        refill(outputs, after.words as usize, Builder::ZERO);
        refill(values, main.insts.len(), NO_WORDS);
        for (inst, words) in main.insts.iter().zip(values.iter_mut()) {
            if inst.op == Op::Const {
                words[0] = b.add(*inst);
            }
        }
        for (index, inst) in main.insts.iter().enumerate() {
            let count = inst.ty.components();
            let scalar = |value: Value| values[value.index()][0];
            let only = |value| first_words(1, |_| value);
            values[index] = match inst.op {
                Op::EmitVertex if emitted == 0 => break,
                Op::EmitVertex => {
                    emitted -= 1;
                    continue;
                }
                Op::StoreOutput => {
                    let first = first_word(geometry, after, inst)?;
                    outputs[first..][..count]
                        .copy_from_slice(&values[inst.operand(2).index()][..count]);
                    continue;
                }
                Op::LoadInput if geometry[inst.place().variable].rate == Rate::Vertex => {
                    let first = first_word(geometry, before, inst)?;
                    let is_own = own.is_some() && main.constant(inst.operand(0)) == own;
                    first_words(count, |component| match first + component {
                        word if is_own || is_shared[word] => leaf(b, Leaf::Input(word)),
                        _ => Value::NONE,
                    })
                }
                Op::Uniform if geometry[inst.buffer()].source == Source::Support => {
                    only(leaf(b, Leaf::Support(inst.uniform_offset() as usize / 4)))
                }
                Op::Vector => first_words(count, |at| scalar(main.list(inst)[at])),
                Op::Extract => only(values[inst.operand(0).index()][usize::from(inst.component())]),
                Op::LoadInput | Op::Uniform | Op::WarpLane => continue,
                op if op.behaviour() == Behaviour::Pure && !op.has_list() && count == 1 => {
                    let is_known =
                        |it: Value| main[it].ty.components() == 1 && scalar(it) != Value::NONE;
                    if !main.operands(inst).all(is_known) {
                        continue;
                    }
                    let mut copy = *inst;
                    for (position, operand) in main.operands(inst).enumerate() {
                        copy.set_operand(position, scalar(operand));
                    }
                    only(b.number(copy))
                }
                _ => continue,
            };
        }
        Some(())
    }
}

/// What a geometry program's outputs are computed from.
#[derive(Clone, Copy)]
enum Leaf {
    /// A word of the outputs of the stage before.
    Input(usize),
    /// A word of the geometry program's support block.
    Support(usize),
}

/// The stage before, holding its outputs in variables, and running the geometry program as it returns.
struct Folded<'a> {
    passage: Passage<'a>,
    evaluation: &'a mut Evaluation,
    /// The id there of the geometry program's first output.
    first_output: u16,
}

fn held(b: &Builder, word: usize) -> Value {
    b.get(Var(word as u32)).present().unwrap_or(Builder::ZERO)
}

impl Folded<'_> {
    fn emit(&mut self, code: &mut Code<'_>) -> Option<()> {
        let Passage { geometry, after, .. } = self.passage;
        let leaf = |b: &mut Builder, leaf| match leaf {
            Leaf::Input(word) => held(b, word),
            Leaf::Support(word) => code.program.load_support(b, geometry.support[word]),
        };
        self.passage.evaluate(code.b, self.evaluation, (0, Some(0)), leaf)?;
        for ((output, first), id) in after.outputs().zip(self.first_output..) {
            let words = &self.evaluation.outputs[first as usize..][..words_of(output) as usize];
            for (words, number) in words.chunks(output.components.into()).zip(0..) {
                let element = output.elements.map_or(Value::NONE, |_| code.b.constant(number));
                store(code, VariableId(id), element, words);
            }
        }
        Some(())
    }

    fn access(&self, code: &mut Code<'_>, inst: &Inst) -> Option<Value> {
        let (before, count) = (self.passage.before, inst.ty.components());
        let element = code.b.as_constant(inst.operand(1));
        let first = word_at(before.variable(inst.place().variable), before, inst, element)?;
        if inst.op == Op::LoadOutput {
            let words = first_words(count, |component| held(code.b, first + component));
            return Some(code.b.vector(&words[..count]));
        }
        for component in 0..count {
            let word = code.b.extract(inst.operand(2), component);
            code.b.set(Var((first + component) as u32), word);
        }
        Some(Value::NONE)
    }
}

impl Conversion for Folded<'_> {
    fn replace(&mut self, code: &mut Code<'_>, inst: &Inst) -> Result<Option<Value>, ErrorKind> {
        let replacement = match inst.op {
            Op::LoadOutput | Op::StoreOutput => self.access(code, inst).map(Some),
            Op::Return => self.emit(code).map(|()| None),
            _ => Some(None),
        };
        replacement.ok_or_else(|| ErrorKind::internal("a fold that was checked has failed"))
    }
}
