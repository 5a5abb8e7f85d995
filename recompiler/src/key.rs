//! The answers that a translation used: while they hold, its output is still right.

use heaviside_ir::{ComponentType, Format, HandleLocation, InputTopology, Stage, Tessellation};

use crate::attribute::{self, WordSet};
use crate::texture::{TextureQuestion, TextureTraits, TextureView, snorm_as_integers};
use crate::{
    AttributeType, Comparison, DescriptorTable, DrawParameters, FeedbackBuffer, Guest, ProgramKind,
};

/// Declares each question once: its arguments, its answer, and how a guest gives it.
macro_rules! questions {
    ($guest:ident; $($(#[$doc:meta])* $fact:ident = $ask:ident($($arg:ident: $arg_type:ty),*) -> $answer:ty { $body:expr })*) => {
        /// One question, its arguments first, with the guest's answer last.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Fact {
            $($(#[$doc])* $fact($($arg_type,)* $answer),)*
            /// What transform feedback records.
            TransformFeedback(Vec<FeedbackBuffer>),
        }

        impl Fact {
            /// Whether the guest gives the same answer now.
            pub fn holds<G: Guest + ?Sized>(&self, $guest: &G) -> bool {
                match self {
                    $(Self::$fact($($arg,)* answer) => {
                        $(let $arg = *$arg;)*
                        PartialEq::eq(&$body, answer)
                    })*
                    Self::TransformFeedback(answer) => $guest.state().transform_feedback == *answer,
                }
            }
        }

        impl Recorder<'_> {$(
            $(#[$doc])*
            pub(crate) fn $ask(&mut self, $($arg: $arg_type),*) -> $answer {
                let $guest = self.guest;
                let answer: $answer = $body;
                self.record(Fact::$fact($($arg,)* answer));
                answer
            }
        )*}
    };
}

questions! { guest;
    /// Where a program lies, which only absolute jumps depend on.
    ProgramAddress = program_address(program: ProgramKind) -> Option<u32> { guest.program_address(program) }
    /// A constant buffer word.
    Constant = constant(stage: Stage, bank: u8, offset: u32) -> Option<u32> { guest.constant(stage, bank, offset) }
    /// What one kind of access needs to know of a texture.
    TextureTraits = texture_traits(stage: Stage, handle: HandleLocation, question: TextureQuestion) -> TextureTraits {
        question.answer(guest.texture(stage, &handle))
    }
    /// The same of one texture of an array or a pool, if the access may be meant for it.
    TextureIfMeant = texture_if_meant(stage: Stage, handle: HandleLocation, question: TextureQuestion) -> Option<TextureTraits> {
        question.answer_if_meant(guest.texture(stage, &handle))
    }
    /// Whether one texture of an array or a pool needs no other code than an unbound one.
    TextureIsUsual = texture_is_usual(stage: Stage, handle: HandleLocation, question: TextureQuestion) -> bool {
        question.answer_if_meant(guest.texture(stage, &handle)).is_none_or(|traits| traits == question.usual())
    }
    /// The type of a texture's texels, if it can be bound through a view.
    TextureTypeIn = texture_type_in(stage: Stage, handle: HandleLocation, view: TextureView) -> Option<ComponentType> {
        guest.texture(stage, &handle).filter(|&texture| view.shows(texture)).map(|texture| texture.format.component_type())
    }
    /// The integer format with the same bits, if a texture's is signed and normalised.
    SnormAsIntegers = snorm_as_integers(stage: Stage, handle: HandleLocation) -> Option<Format> {
        guest.texture(stage, &handle).and_then(|texture| snorm_as_integers(texture.format))
    }
    /// The exact format of a texture or an image.
    TextureFormat = texture_format(stage: Stage, handle: HandleLocation) -> Option<Format> {
        guest.texture(stage, &handle).map(|texture| texture.format)
    }
    /// The bank of texture handles.
    TextureHandleBank = texture_handle_bank() -> u8 { guest.state().texture_handle_bank }
    /// Whether a constant buffer is the bank of literals.
    IsLiteralBank = is_literal_bank(bank: u8) -> bool { guest.state().literal_bank == Some(bank) }
    /// Where draw parameters are kept.
    DrawParameters = draw_parameters() -> Option<DrawParameters> { guest.state().draw_parameters }
    /// Whether a draw parameter is kept in a constant buffer between two offsets, both included.
    HasDrawParameter = has_draw_parameter(bank: u8, first: u16, last: u16) -> bool {
        guest.state().draw_parameters.is_some_and(|places| {
            [places.base_vertex, places.base_instance, places.draw_index]
                .iter()
                .any(|place| place.bank == bank && (first..=last).contains(&place.offset))
        })
    }
    /// Where a stage's storage descriptors are kept.
    StorageDescriptors = storage_descriptors(stage: Stage) -> Option<DescriptorTable> {
        guest.state().storage_descriptors[stage as usize]
    }
    /// The generic address of shared memory.
    SharedWindow = shared_window() -> Option<u32> { guest.state().shared_window }
    /// The generic address of local memory.
    LocalWindow = local_window() -> Option<u32> { guest.state().local_window }
    /// The bytes bound to a constant buffer.
    BankSize = bank_size(stage: Stage, bank: u8) -> Option<u32> {
        guest.state().bank_sizes[stage as usize].as_ref().and_then(|sizes| sizes.get(usize::from(bank)).copied())
    }
    /// A bit for each constant buffer that is bound.
    BoundBanks = bound_banks(stage: Stage) -> Option<u32> {
        guest.state().bank_sizes[stage as usize]
            .as_ref()
            .map(|sizes| sizes.iter().rev().fold(0, |mask, &size| mask << 1 | u32::from(size != 0)))
    }
    /// The size of the texture pool.
    TexturePoolSize = texture_pool_size() -> u32 { guest.state().texture_pool_size }
    /// The size of the sampler pool.
    SamplerPoolSize = sampler_pool_size() -> u32 { guest.state().sampler_pool_size }
    /// The size of a workgroup.
    WorkgroupSize = workgroup_size() -> [u32; 3] { guest.state().workgroup_size }
    /// The size of shared memory.
    SharedMemorySize = shared_memory_size() -> u32 { guest.state().shared_memory_size }
    /// The size of a compute thread's local memory.
    LocalMemorySize = local_memory_size() -> u32 { guest.state().local_memory_size }
    /// The type of a vertex attribute.
    AttributeType = attribute_type(location: u8) -> AttributeType {
        guest.state().attribute_types[usize::from(location % 32)]
    }
    /// The type in which a vertex attribute arrives, unless it is disabled.
    AttributeComponents = attribute_components(location: u8) -> Option<ComponentType> {
        guest.state().attribute_types[usize::from(location % 32)].component_type()
    }
    /// The input primitive.
    InputTopology = input_topology() -> InputTopology { guest.state().input_topology }
    /// Whether no later stage makes vertices. Only a stage that is translated alone asks.
    FeedsRasterizer = feeds_rasterizer(stage: Stage) -> bool {
        [Stage::TessEval, Stage::Geometry].iter().all(|&later| later <= stage || guest.program_address(later.into()).is_none())
    }
    /// Whether the stage before writes an attribute word. Only a stage that is translated alone asks.
    IsProvided = is_provided(stage: Stage, word: u16) -> bool { attribute::is_provided(guest, stage, word.into()) }
    /// The tessellator's mode.
    Tessellation = tessellation() -> Tessellation { guest.state().tessellation }
    /// What a passthrough geometry program skips.
    PassthroughSkipMask = passthrough_skip_mask() -> [u32; 8] { guest.state().passthrough_skip_mask }
    /// The enabled clip distances.
    ClipDistances = clip_distances() -> Option<u8> { guest.state().clip_distances }
    /// Those of `among` that are enabled as clip distances, in a program that writes `written`.
    EnabledDistances = enabled_distances(written: u8, among: u8) -> u8 {
        guest.state().clip_distances.unwrap_or(written) & among
    }
    /// The range of clip-space depth.
    DepthFromMinusOne = depth_from_minus_one() -> bool { guest.state().depth_from_minus_one }
    /// Whether the viewport transform is off.
    ViewportTransformOff = viewport_transform_off() -> bool { guest.state().viewport_transform_off }
    /// Whether the point size is fixed.
    FixedPointSize = fixed_point_size() -> bool { guest.state().fixed_point_size }
    /// Whether Y is negated.
    YNegate = y_negate() -> bool { guest.state().y_negate }
    /// Whether resolutions may be scaled.
    ResolutionScaling = resolution_scaling() -> bool { guest.state().resolution_scaling }
    /// The type of a colour target.
    TargetType = target_type(target: u8) -> Option<ComponentType> {
        guest.state().target_types[usize::from(target % 8)]
    }
    /// The type of a colour target, which is taken to be floats if none is bound.
    OutputType = output_type(target: u8) -> ComponentType {
        guest.state().target_types[usize::from(target % 8)].unwrap_or(ComponentType::Float)
    }
    /// Whether a colour target is in BGRA order.
    TargetIsBgra = target_is_bgra(target: u8) -> bool { guest.state().bgra_targets >> (target % 8) & 1 == 1 }
    /// Whether tests run early.
    EarlyFragmentTests = early_fragment_tests() -> bool { guest.state().early_fragment_tests }
    /// The alpha test, if a fragment can fail it.
    AlphaTest = alpha_test() -> Option<Comparison> { guest.state().alpha_test.filter(|&test| test != Comparison::Always) }
    /// Whether blending has two sources.
    DualSourceBlending = dual_source_blending() -> bool { guest.state().dual_source_blending }
    /// Whether coverage is dithered.
    AlphaToCoverageDither = alpha_to_coverage_dither() -> bool { guest.state().alpha_to_coverage_dither }
    /// Whether the primitives are points. Only a last vertex stage that gives no size asks.
    DrawsPoints = draws_points() -> bool { guest.state().input_topology == InputTopology::Points }
    /// Those of some distances that cull.
    CullDistances = cull_distances(among: u8) -> u8 { guest.state().cull_distances & among }
    /// Whether primitives that face away take the back colours.
    TwoSidedColor = two_sided_color() -> bool { guest.state().two_sided_color }
    /// Whether colours are flat.
    FlatShading = flat_shading() -> bool { guest.state().flat_shading }
    /// The bits of a support value for which the layout has no place, or the field that lacks it.
    DrawConstant = draw_constant(value: heaviside_ir::SupportValue) -> Result<u32, &'static str> {
        guest.state().draw_constants.bits(value)
    }
    /// Whether there is a control stage. Only an evaluation stage for Vulkan asks.
    HasControlStage = has_control_stage() -> bool { guest.program_address(ProgramKind::TessControl).is_some() }
    /// A bit for each attribute word that the stage before writes. Only a passthrough program that is translated alone asks.
    WrittenBefore = written_before(stage: Stage) -> Option<[u32; 8]> {
        attribute::written_before(guest, stage).map(WordSet::to_mask)
    }
    /// A bit for each distance that the fragment program reads. Only a stage that is translated alone asks.
    DistancesRead = distances_read() -> u8 { attribute::distances_read(guest) }
}

impl Fact {
    /// The texture that it is about, if any.
    pub fn texture(&self) -> Option<(Stage, HandleLocation)> {
        match *self {
            Self::TextureTraits(stage, handle, ..)
            | Self::TextureIfMeant(stage, handle, ..)
            | Self::TextureIsUsual(stage, handle, ..)
            | Self::TextureTypeIn(stage, handle, ..)
            | Self::SnormAsIntegers(stage, handle, _)
            | Self::TextureFormat(stage, handle, _) => Some((stage, handle)),
            _ => None,
        }
    }
}

bitflags::bitflags! {
    /// What may have changed in a guest since a key last held for it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Changes: u32 {
        /// Its [`PipelineState`](crate::PipelineState).
        const STATE = 1;
        /// A texture handle, or a descriptor in one of the pools.
        const TEXTURES = 2;
        /// A word of the [literal bank](crate::PipelineState::literal_bank).
        const LITERALS = 4;
        /// Which programs are bound. Every answer is then asked for again.
        const PROGRAMS = 8;
        /// The base of the code region, so that an address may now hold another program.
        const CODE_REGION = 16;
    }
}

/// The answers that a translation used. With the programs' code, the profile and the incoming
/// bindings, they decide its output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    /// In the order of their groups.
    facts: Vec<Fact>,
    /// Where each group but the first starts.
    starts: [u32; 3],
}

/// What a fact is about, so that a check can pass over those that cannot have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    State,
    /// A jump table outside the literal bank, for which no guest is expected to watch.
    Unwatched,
    Textures,
    Literals,
}

impl Key {
    /// Whether the guest gives all the same answers now. Allocates nothing.
    pub fn holds<G: Guest + ?Sized>(&self, guest: &G) -> bool {
        all_hold(&self.facts, guest)
    }

    /// As [`Key::holds`], for a key that held before these changes. It asks only what they can alter.
    #[inline]
    pub fn holds_after<G: Guest + ?Sized>(&self, changes: Changes, guest: &G) -> bool {
        if changes.intersects(Changes::PROGRAMS | Changes::CODE_REGION) {
            return self.holds(guest);
        }
        let [unwatched, textures, literals] = self.starts.map(|start| start as usize);
        let holds =
            |change, group| !changes.contains(change) || all_hold(&self.facts[group], guest);
        holds(Changes::STATE, 0..unwatched)
            && (unwatched == textures || all_hold(&self.facts[unwatched..textures], guest))
            && holds(Changes::TEXTURES, textures..literals)
            && holds(Changes::LITERALS, literals..self.facts.len())
    }

    /// The answers, grouped by what they are about.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }
}

fn all_hold<G: Guest + ?Sized>(facts: &[Fact], guest: &G) -> bool {
    facts.iter().all(|fact| fact.holds(guest))
}

impl From<&[Fact]> for Key {
    fn from(asked: &[Fact]) -> Self {
        let literal_bank = asked.iter().find_map(|fact| match *fact {
            Fact::IsLiteralBank(bank, true) => Some(bank),
            _ => None,
        });
        let group_of = |fact: &Fact| match *fact {
            Fact::Constant(_, bank, ..) if Some(bank) == literal_bank => Group::Literals,
            Fact::Constant(..) => Group::Unwatched,
            _ if fact.texture().is_some() => Group::Textures,
            _ => Group::State,
        };
        let (mut facts, mut end) = (asked.to_vec(), 0);
        // The state comes first, as it has the most facts, which the later rounds then pass over.
        let starts = [Group::State, Group::Unwatched, Group::Textures].map(|group| {
            let start = end;
            for position in start..facts.len() {
                if group_of(&facts[position]) == group {
                    facts.swap(end, position);
                    end += 1;
                }
            }
            end as u32
        });
        Self { facts, starts }
    }
}

/// The facts that a translation has asked for so far. It is reusable.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    facts: Vec<Fact>,
    /// Where the fact on transform feedback is, which alone owns memory.
    feedback_position: Option<usize>,
    /// That memory, between translations.
    spare_feedback: Vec<FeedbackBuffer>,
}

impl Answers {
    pub(crate) fn as_slice(&self) -> &[Fact] {
        &self.facts
    }

    pub(crate) fn clear(&mut self) {
        if let Some(position) = self.feedback_position.take()
            && let Fact::TransformFeedback(buffers) = self.facts.swap_remove(position)
            && !buffers.is_empty()
        {
            self.spare_feedback = buffers;
        }
        self.facts.clear();
    }

    fn record_feedback(&mut self, buffers: &[FeedbackBuffer]) {
        let mut copy = Vec::new();
        if !buffers.is_empty() {
            copy = std::mem::take(&mut self.spare_feedback);
            buffers.clone_into(&mut copy);
        }
        self.feedback_position = Some(self.facts.len());
        self.facts.push(Fact::TransformFeedback(copy));
    }
}

/// The only way by which a translation asks about guest state, so that no answer misses the key.
pub(crate) struct Recorder<'a> {
    guest: &'a dyn Guest,
    answers: &'a mut Answers,
}

impl<'a> Recorder<'a> {
    /// How far back a repeated question is recognised. A repeat is harmless, and a full search
    /// would make a large jump table quadratic.
    const WINDOW: usize = 48;

    pub(crate) fn new(guest: &'a dyn Guest, answers: &'a mut Answers) -> Self {
        Self { guest, answers }
    }

    pub(crate) fn reborrow(&mut self) -> Recorder<'_> {
        Recorder { guest: self.guest, answers: self.answers }
    }

    /// What transform feedback records.
    pub(crate) fn transform_feedback(&mut self) -> &'a [FeedbackBuffer] {
        let buffers = &self.guest.state().transform_feedback;
        if self.answers.feedback_position.is_none() {
            self.answers.record_feedback(buffers);
        }
        buffers
    }

    /// Whether the pipeline has the program. The set of programs is part of a pipeline's identity.
    pub(crate) fn has_program(&self, program: ProgramKind) -> bool {
        self.guest.program_address(program).is_some()
    }

    /// See [`Guest::read_code`]. Code is part of a program's identity.
    pub(crate) fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.guest.read_code(program, offset, buffer).min(buffer.len())
    }

    /// See [`Guest::read_ahead`].
    pub(crate) fn read_ahead(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.guest.read_ahead(program, offset, buffer).min(buffer.len())
    }

    #[inline(always)]
    fn record(&mut self, fact: Fact) {
        let kind = std::mem::discriminant(&fact);
        let facts = &mut self.answers.facts;
        let recent = &facts[facts.len().saturating_sub(Self::WINDOW)..];
        if !recent.iter().any(|known| std::mem::discriminant(known) == kind && *known == fact) {
            facts.push(fact);
        }
    }
}
