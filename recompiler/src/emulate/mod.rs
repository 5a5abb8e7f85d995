//! Geometry programs and transform feedback, on a host that lacks them.
//!
//! The vertex and geometry stages are translated as if the host had both. They then become compute
//! programs that leave their outputs in a scratch buffer, and generated programs around them find
//! the primitives, record them and draw them: see [`Step`]. What only the draw knows, such as its
//! indices and the formats of its attributes, they read from a [`GuestDraw`](crate::GuestDraw).

mod assemble;
mod attributes;
mod code;
mod feedback;
mod fold;
mod geometry;
mod interface;
mod passthrough;
mod present;
mod primitives;
mod scratch;
mod topology;
mod vertex;

use heaviside_ir::{
    Builder, Emulation, Feature, InputTopology, Inst, Modes, OutputTopology, Profile, Program,
    Rewriter, ScratchSize, Semantic, Stage, Step, SupportValue, Value, Variable, Work,
};

use self::code::{Code, WORKGROUP};
use self::geometry::{Emitted, Geometry};
use self::interface::Interface;
pub(crate) use self::passthrough::pass_through;
use self::scratch::header;
use self::vertex::Vertex;
use crate::{ErrorKind, limits};

/// What these passes stand in for.
const EMULATED: [Feature; 3] =
    [Feature::Geometry, Feature::TransformFeedback, Feature::GeometryStreams];

/// The most threads of a step that is one workgroup. More would only add rounds to its scans.
const SCAN_THREADS: u32 = 1024;

/// The profile for which to translate stages that may then be emulated.
pub(crate) fn assumed_profile(profile: &Profile) -> Profile {
    let mut assumed = EMULATED.into_iter().fold(*profile, Profile::with);
    if !profile.features.geometry {
        (assumed.limits.geometry_vertices, assumed.limits.geometry_words) = (u32::MAX, u32::MAX);
    }
    assumed
}

/// The first feature that the last stage before the rasteriser uses, that the host lacks, and that
/// can be emulated.
pub(crate) fn missing_feature(last: &Program, profile: &Profile) -> Option<Feature> {
    let used = heaviside_ir::features_used(last, profile);
    EMULATED.into_iter().find(|&feature| used[feature] && !profile.features[feature])
}

/// The programs of an emulated draw, and the buffers that making them reuses.
#[derive(Debug, Default)]
pub(crate) struct Emulator {
    builder: Builder,
    rewriter: Rewriter,
    folder: fold::Folder,
    vertex: Interface,
    geometry: Interface,
    /// The program of each step that runs no guest code, by [`Emulator::slot`].
    generated: [Program; 4],
}

/// The steps of one draw, in order, and then nothing.
pub(crate) type Steps = [Option<Emulation>; 6];

/// The guest's programs. The first two become compute programs.
pub(crate) struct Stages<'a> {
    pub(crate) vertex: &'a mut Program,
    pub(crate) geometry: Option<&'a mut Program>,
    pub(crate) fragment: Option<&'a Program>,
    pub(crate) input: InputTopology,
}

impl Emulator {
    fn slot(step: Step) -> usize {
        match step {
            Step::Assemble => 0,
            Step::CountFeedback => 1,
            Step::RecordFeedback => 2,
            _ => 3,
        }
    }

    /// The program of a step that runs no guest code.
    pub(crate) fn program(&mut self, step: Step) -> &mut Program {
        &mut self.generated[Self::slot(step)]
    }

    /// Folds a geometry program that only passes its primitive through into the stage before, if
    /// that is exact, and says whether it did.
    pub(crate) fn fold(
        &mut self,
        previous: &mut Program,
        geometry: &Program,
        profile: &Profile,
    ) -> Result<bool, ErrorKind> {
        self.folder.run((&mut self.builder, &mut self.rewriter), previous, geometry, profile)
    }

    /// Makes the steps that stand in for `missing`. Their programs need cleaning up.
    pub(crate) fn run(
        &mut self,
        Stages { vertex, geometry, fragment, input }: Stages<'_>,
        missing: Feature,
        profile: &Profile,
    ) -> Result<Steps, ErrorKind> {
        let Self { builder, rewriter, .. } = self;
        self.vertex.describe(vertex);
        let emitted = geometry.as_deref().map(|program| {
            self.geometry.describe(program);
            Emitted::new(&self.geometry, program.modes)
        });
        let pipeline = &Pipeline { input, vertex: &self.vertex, geometry: emitted };
        let mut needed = pipeline.steps(profile);
        let steps: Steps = std::array::from_fn(|_| needed.next());

        vertex.fall_back(missing);
        become_compute(vertex);
        convert((builder, rewriter), vertex, profile, |code| Vertex::begin(code, pipeline.vertex))?;
        if let Some((program, emitted)) = geometry.zip(emitted) {
            become_compute(program);
            let begin = |code: &mut Code<'_>| Geometry::begin(code, pipeline, emitted);
            convert((builder, rewriter), program, profile, begin)?;
        }
        for emulation in steps.iter().flatten().filter(|it| it.step.guest_stage().is_none()) {
            let program = &mut self.generated[Self::slot(emulation.step)];
            pipeline.generate(emulation, (builder, program), fragment, profile);
        }
        Ok(steps)
    }
}

/// What every step needs to know of the guest's stages.
struct Pipeline<'a> {
    input: InputTopology,
    vertex: &'a Interface,
    geometry: Option<Emitted<'a>>,
}

impl Pipeline<'_> {
    /// The outputs that reach the rasteriser and transform feedback.
    fn last(&self) -> &Interface {
        self.geometry.map_or(self.vertex, |emitted| emitted.interface)
    }

    fn output(&self) -> OutputTopology {
        self.geometry.map_or(self.input.output(), |emitted| emitted.modes.output_topology)
    }

    /// The vertices of a finished primitive.
    fn corners(&self) -> u32 {
        self.output().vertices()
    }

    /// The invocations for each primitive of the draw.
    fn invocations(&self) -> u32 {
        self.geometry.map_or(1, |emitted| emitted.modes.invocations)
    }

    /// The most primitives that one invocation gives to a stream.
    fn most_primitives(&self) -> u32 {
        self.geometry.map_or(1, |emitted| emitted.most_primitives())
    }

    /// The scratch words for each vertex. At least one, so that the buffer's size bounds the vertices.
    fn vertex_words(&self) -> u32 {
        self.vertex.words.max(1)
    }

    /// The scratch words for each primitive of the draw.
    fn primitive_words(&self) -> u32 {
        self.geometry.map_or(0, |emitted| emitted.words() * self.invocations())
    }

    fn steps(&self, profile: &Profile) -> impl Iterator<Item = Emulation> + use<> {
        let (emits, records) = (self.geometry.is_some(), self.recorded_streams().next().is_some());
        let dispatch = |word| Work::Dispatch { arguments: 4 * word };
        let repeats = |drawn| {
            let mut outputs = self.last().outputs();
            outputs.any(|(output, _)| present::repeated_for(output, profile) == Some(drawn))
        };
        let draw = Work::Draw {
            arguments: 4 * header::DRAW,
            primitive: self.output(),
            for_each_layer: repeats(SupportValue::DrawnLayer),
            for_each_viewport: repeats(SupportValue::DrawnViewport),
        };
        let [vertex_bytes, primitive_bytes] =
            [self.vertex_words(), self.primitive_words()].map(|words| 4 * words);
        let scratch = ScratchSize { vertex_bytes, primitive_bytes };
        [
            (true, Step::Assemble, Work::OneWorkgroup),
            (true, Step::RunVertex, dispatch(header::VERTEX_DISPATCH)),
            (emits, Step::RunGeometry, dispatch(header::INVOCATION_DISPATCH)),
            (emits && records, Step::CountFeedback, Work::OneWorkgroup),
            (records, Step::RecordFeedback, dispatch(header::INVOCATION_DISPATCH)),
            (true, Step::Present, draw),
        ]
        .into_iter()
        .filter_map(move |(is_needed, step, work)| {
            is_needed.then_some(Emulation { step, work, scratch })
        })
    }

    fn generate(
        &self,
        emulation: &Emulation,
        (b, program): (&mut Builder, &mut Program),
        fragment: Option<&Program>,
        profile: &Profile,
    ) {
        program.reset(if emulation.step == Step::Present { Stage::Vertex } else { Stage::Compute });
        program.modes.workgroup_size = match emulation.work {
            Work::OneWorkgroup => {
                [1 << profile.limits.workgroup_threads.clamp(1, SCAN_THREADS).ilog2(), 1, 1]
            }
            Work::Dispatch { .. } => [WORKGROUP, 1, 1],
            _ => [0; 3],
        };
        b.start_for(&mut program.main, profile.optimize);
        let code = &mut Code { b, program };
        match (emulation.step, self.geometry) {
            (Step::Assemble, _) => assemble::build(code, self),
            (Step::CountFeedback, Some(emitted)) => feedback::build_count(code, self, emitted),
            (Step::RecordFeedback, _) => feedback::build_record(code, self),
            _ => present::build(code, self, fragment, profile),
        }
        if matches!(emulation.work, Work::Draw { for_each_viewport: true, .. }) {
            program.approximate(0, "primitives are drawn viewport by viewport, which changes their order where viewports overlap");
        }
        b.finish(&mut program.main);
    }
}

/// Spells the accesses of a guest program to its inputs and outputs in another way.
trait Conversion {
    /// As the argument of [`Rewriter::replace_in`].
    fn replace(&mut self, code: &mut Code<'_>, inst: &Inst) -> Result<Option<Value>, ErrorKind>;
}

/// Rewrites a program. `begin` adds the code that comes before the program's own.
fn convert<C: Conversion>(
    (b, rewriter): (&mut Builder, &mut Rewriter),
    program: &mut Program,
    profile: &Profile,
    begin: impl FnOnce(&mut Code<'_>) -> C,
) -> Result<(), ErrorKind> {
    b.set_exact_floats(profile.exact_floats);
    rewriter.start(b, &program.main, profile.optimize);
    let mut main = program.main.take_body();
    let mut conversion = begin(&mut Code { b, program });
    let result = rewriter.replace_in(b, &main, 0..main.insts.len() as u32, |b, inst| {
        limits::check_growth(b)?;
        conversion.replace(&mut Code { b, program }, &inst)
    });
    if result.is_ok() {
        b.finish(&mut main);
    }
    program.main.swap_body(&mut main);
    result
}

fn become_compute(program: &mut Program) {
    let Modes { reconverges, float16, float32, float64, .. } = program.modes;
    program.modes = Modes::default();
    let modes = &mut program.modes;
    (modes.float16, modes.float32, modes.float64) = (float16, float32, float64);
    (modes.reconverges, modes.workgroup_size) = (reconverges, [WORKGROUP, 1, 1]);
    program.stage = Stage::Compute;
    program.variables.clear();
}

/// Reads an input that a compute stage has too, such as the lane's place in its subgroup.
fn keep_built_in(code: &mut Code<'_>, input: &Variable) -> Result<Value, ErrorKind> {
    use heaviside_ir::BuiltIn::{SubgroupLocalInvocationId, SubgroupSize};
    match input.semantic {
        Semantic::BuiltIn(built_in @ (SubgroupLocalInvocationId | SubgroupSize)) => {
            Ok(code.program.load_built_in(code.b, built_in))
        }
        semantic => Err(ErrorKind::internal(format_args!("{semantic:?} cannot be emulated"))),
    }
}
