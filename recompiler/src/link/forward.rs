//! Attributes that the guest's hardware passes on, and that a host needs a stage to copy.
//!
//! A passthrough geometry program only sets the layer or the viewport of its primitive. The same with
//! no code is generated where only a geometry stage can set those. And where the guest tessellates
//! without a control stage, Vulkan gets one that copies the patch.

use heaviside_ir::{
    Api, Builder, BuiltIn, Direction, Inst, Op, Profile, Program, Stage, SupportValue, Type, Value,
};
use heaviside_isa::{self as isa, ProgramHeader};

use super::{Linker, Neighbours, Scratch};
use crate::attribute::{self, PATCH_VERTICES, Word, WordSet, listed_outputs, word_of, words};
use crate::key::Recorder;
use crate::lower::{Context, splice};

/// A generated control stage always gives 32 vertices, so that the size of the guest's patch makes no
/// variant. It tells the true number in this word.
const VERTEX_COUNT: Word = words::PATCH_STORAGE;

/// The stage that must be generated after the last one that makes vertices, if any.
pub(crate) fn stage_to_generate_after(
    last: Stage,
    header: &ProgramHeader,
    is_linked: bool,
    profile: &Profile,
    guest: &mut Recorder<'_>,
) -> Option<Stage> {
    let (features, writes) =
        (&profile.features, |word: Word| header.writes_attribute(4 * word as u32));
    let cannot_route = !features.vertex_layer_and_viewport
        && [words::LAYER, words::VIEWPORT_INDEX, words::VIEWPORT_MASK].into_iter().any(writes);
    let can_be_emulated = is_linked && last == Stage::Vertex;
    let can_multiply = !features.viewport_mask
        && (features.geometry || can_be_emulated)
        && writes(words::VIEWPORT_MASK);
    let is_needed = matches!(last, Stage::Vertex | Stage::TessEval)
        && (cannot_route || can_multiply)
        && (is_linked || guest.feeds_rasterizer(last));
    is_needed.then_some(Stage::Geometry)
}

/// The stage that must be generated before an evaluation stage, if any.
pub(crate) fn stage_to_generate_before(
    profile: &Profile,
    guest: &mut Recorder<'_>,
) -> Option<Stage> {
    (profile.api == Api::Vulkan && !guest.has_control_stage()).then_some(Stage::TessControl)
}

/// The header of a generated geometry stage, or of the control stage for an evaluation program.
pub(crate) fn generated_header(evaluation: Option<&ProgramHeader>) -> ProgramHeader {
    let Some(evaluation) = evaluation else {
        let mut header = ProgramHeader::new(isa::Stage::Geometry);
        header.set_passthrough(true);
        return header;
    };
    let mut header = ProgramHeader::new(isa::Stage::TessellationControl);
    header.set_threads_per_primitive(PATCH_VERTICES);
    header.set_patch_attributes((VERTEX_COUNT + 1 - words::PATCH) as u32);
    for address in evaluation.inputs() {
        header.add_input(address, isa::Interpolation::Perspective);
        header.add_output(address);
    }
    header
}

impl Linker<'_> {
    /// The words that a passthrough program forwards. Other stages have none.
    pub(super) fn forwarded_words(&mut self) -> WordSet {
        if !self.neighbours.is_passthrough() {
            return WordSet::EMPTY;
        }
        let mut forwarded = match &self.neighbours.previous {
            Some(previous) => listed_outputs(previous.stage, &previous.header),
            None => {
                let written = self.guest.written_before(self.stage).map(WordSet::from_mask);
                // The layer and the viewport pass only between linked stages.
                let passing =
                    WordSet::OUTPUTS & WordSet::range(words::POINT_SIZE..words::VIEWPORT_MASK);
                written.unwrap_or(self.scratch.inputs.listed) & passing
            }
        };
        forwarded |= WordSet::range(words::POSITION..words::GENERICS);
        if !self.neighbours.is_generated {
            forwarded = forwarded - WordSet::from_mask(self.guest.passthrough_skip_mask());
        }
        forwarded.insert(words::PRIMITIVE_ID);
        forwarded
    }
}

/// Adds the accesses that stand for the hardware's copying, and says whether there are any.
pub(super) fn run(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    scratch: &mut Scratch,
    program: &mut Program,
) -> bool {
    match neighbours.stage {
        Stage::Geometry if neighbours.is_passthrough() => pass_primitive(context, scratch, program),
        Stage::TessControl if neighbours.is_generated => pass_patch(context, scratch, program),
        Stage::TessEval if neighbours.previous.is_some_and(|previous| previous.is_generated) => {
            ask_for_vertex_count(program);
        }
        _ => return false,
    }
    true
}

/// Emits the primitive that came in at each exit, with the words stored there in place of its own.
fn pass_primitive(context: &mut Context<'_>, scratch: &mut Scratch, program: &mut Program) {
    let Scratch { survey, inputs, outputs, .. } = scratch;
    inputs.listed |= outputs.carried & outputs.forwarded;
    let vertices = program.modes.input_topology.own_vertices();
    let exits = survey.runs.iter().filter(|run| run.end == Some(Op::Return));
    let exits = exits.map(|run| (run.stores.clone(), run.stores.clone()));
    splice(context, program, program.main.insts.len() as u32, exits, |copy, stores| {
        let mut own = WordSet::EMPTY;
        for store in stores.map(|at| &copy.old[Value(at)]) {
            own.insert(word_of(store));
            outputs.values[word_of(store)] = copy.rewriter.get(store.operand(1));
        }
        for &vertex in vertices {
            for word in (outputs.carried - own).iter() {
                // The mask belongs to the whole primitive.
                let from = if word == words::VIEWPORT_MASK { vertices[0] } else { vertex };
                outputs.values[word] = if outputs.forwarded.contains(word) {
                    let from = copy.b.constant(from);
                    attribute::load(copy.b, word, from)
                } else {
                    copy.b.constant(words::default_bits(word))
                };
            }
            outputs
                .carried
                .iter()
                .for_each(|word| attribute::store(copy.b, word, outputs.values[word]));
            copy.b.push(Inst::new(Op::EmitVertex, Type::Void, []));
        }
    });
}

/// Makes the body of a generated control stage. Invocations past the patch repeat its last vertex.
fn pass_patch(context: &mut Context<'_>, scratch: &mut Scratch, program: &mut Program) {
    let outputs = &mut scratch.outputs;
    let b: &mut Builder = context.begin_rewrite(program);
    let count = program.load_built_in(b, BuiltIn::PatchVertices);
    let (id, last) = (program.load_built_in(b, BuiltIn::InvocationId), b.iadd_imm(count, u32::MAX));
    let vertex = b.umin(id, last);
    for word in outputs.carried.iter() {
        outputs.values[word] = match word {
            ..words::PATCH => attribute::load(b, word, vertex),
            words::PATCH..VERTEX_COUNT => program
                .load_support(b, SupportValue::TessellationLevel((word - words::PATCH) as u8)),
            _ => count,
        };
    }
    outputs.carried.iter().for_each(|word| attribute::store(b, word, outputs.values[word]));
    b.finish(&mut program.main);
}

/// Takes the size of the patch from the generated control stage, in place of the host's.
fn ask_for_vertex_count(program: &mut Program) {
    let Some(count) = program.find_built_in(Direction::Input, BuiltIn::PatchVertices) else {
        return;
    };
    for inst in &mut program.main.insts {
        if inst.op == Op::LoadInput && inst.place().variable == count {
            *inst = Inst::new(Op::LoadAttribute, Type::U32, []).with_attribute(VERTEX_COUNT as u16);
        }
    }
}
