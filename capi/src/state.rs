//! The pipeline state, as C describes it.

use crate::boundary::{Growable, slice};
use crate::enums::Mirrored;
use crate::error::Error;

/// A place in one of a stage's constant buffers.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ConstantAddress {
    /// The hardware slot, 0 to 17.
    pub bank: u8,
    /// Bytes from its start.
    pub offset: u16,
}

impl From<heaviside::ConstantAddress> for ConstantAddress {
    fn from(heaviside::ConstantAddress { bank, offset }: heaviside::ConstantAddress) -> Self {
        Self { bank, offset }
    }
}

impl From<ConstantAddress> for heaviside::ConstantAddress {
    fn from(ConstantAddress { bank, offset }: ConstantAddress) -> Self {
        Self { bank, offset }
    }
}

/// The state that each stage has for itself.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct StageState {
    /// Where the driver keeps its 16-byte storage descriptors. On a host without device addresses,
    /// an address that cannot be traced is searched for in those ranges.
    pub storage_descriptors: ConstantAddress,
    /// How many there are, or 0 if that is not known.
    pub storage_descriptor_count: u16,
    /// Whether `bank_sizes` is known.
    pub has_bank_sizes: bool,
    /// The bytes bound to each constant buffer, 0 for one that is unbound.
    pub bank_sizes: [u32; 18],
}

/// What transform feedback records in one buffer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FeedbackBuffer {
    /// The geometry stream recorded.
    pub stream: u8,
    /// Bytes from one vertex to the next.
    pub stride: u16,
    /// For each word of a vertex, the attribute address divided by 4. Address 0 skips the word.
    pub attributes: *const u8,
    /// The number of words.
    pub attribute_count: usize,
}

/// The state of a draw or a dispatch. Only the parts that a translation reads enter its key.
#[repr(C)]
pub struct PipelineState {
    /// The size of this struct.
    pub size: usize,
    /// The constant buffer that holds the handles of bound textures: 2 with NVN, 0 with deko3d.
    pub texture_handle_bank: u8,
    /// Whether there is a `literal_bank`.
    pub has_literal_bank: bool,
    /// The constant buffer whose contents ship with the code, and so may be folded: 1 with both.
    pub literal_bank: u8,
    /// Whether the next three must come from the host, as in an indirect draw.
    pub has_draw_parameters: bool,
    /// Where the driver keeps the base vertex.
    pub base_vertex: ConstantAddress,
    /// Where the driver keeps the base instance.
    pub base_instance: ConstantAddress,
    /// Where the driver keeps the index of the draw.
    pub draw_index: ConstantAddress,
    /// By `HvStage`.
    pub stages: [StageState; 6],
    /// Whether there is a `shared_window`.
    pub has_shared_window: bool,
    /// Whether there is a `local_window`.
    pub has_local_window: bool,
    /// The generic address at which shared memory appears.
    pub shared_window: u32,
    /// The generic address at which local memory appears.
    pub local_window: u32,
    /// The number of entries of the texture pool, or 0 if not known.
    pub texture_pool_size: u32,
    /// The number of entries of the sampler pool, or 0 if not known.
    pub sampler_pool_size: u32,
    /// Compute: the size of a workgroup.
    pub workgroup_size: [u32; 3],
    /// Compute: the bytes of shared memory.
    pub shared_memory_size: u32,
    /// Compute: the bytes of local memory for each thread.
    pub local_memory_size: u32,
    /// The `HvAttributeType` of each vertex attribute.
    pub attribute_types: [u32; 32],
    /// The `HvInputTopology` that reaches the geometry stage, or the rasteriser if there is none.
    pub input_topology: u32,
    /// An `HvTessellationPrimitive`.
    pub tessellation_primitive: u32,
    /// An `HvTessellationSpacing`.
    pub tessellation_spacing: u32,
    /// The tessellator's winding, with OpenGL's lower-left domain origin.
    pub tessellation_clockwise: bool,
    /// Whether the tessellator emits points.
    pub tessellation_point_mode: bool,
    /// A bit for each attribute word that a passthrough geometry program does not forward.
    pub passthrough_skip_mask: [u32; 8],
    /// What transform feedback records in each buffer.
    pub transform_feedback: *const FeedbackBuffer,
    /// The number of those buffers; 0 when it is off.
    pub transform_feedback_count: usize,
    /// Whether `clip_distances` is known. If not, those that the program writes are enabled.
    pub has_clip_distances: bool,
    /// A bit for each enabled clip distance.
    pub clip_distances: u8,
    /// Whether clip-space depth runs from minus w, not from zero.
    pub depth_from_minus_one: bool,
    /// Whether positions are already in pixels, the viewport transform being off.
    pub viewport_transform_off: bool,
    /// Whether the point size comes from the state and not from the program.
    pub fixed_point_size: bool,
    /// Whether Y is negated.
    pub y_negate: bool,
    /// Whether targets and textures may be bound at another resolution than the guest's.
    pub resolution_scaling: bool,
    /// A bit for each colour target that is bound.
    pub bound_targets: u8,
    /// The `HvComponentType` of each bound colour target.
    pub target_types: [u32; 8],
    /// A bit for each colour target whose channels lie in BGRA order.
    pub bgra_targets: u8,
    /// Whether depth and stencil tests run before the fragment program.
    pub early_fragment_tests: bool,
    /// Whether the second colour output is a blend source.
    pub dual_source_blending: bool,
    /// Whether alpha becomes coverage through a dither pattern.
    pub alpha_to_coverage_dither: bool,
    /// Whether the alpha test is on.
    pub has_alpha_test: bool,
    /// Its `HvComparison`.
    pub alpha_test: u32,
    /// Never read: it was padding, which an earlier program may have left unset.
    pub reserved: u32,
    /// A bit for each distance that is enabled and culls, whatever `clip_distances` says of it.
    pub cull_distances: u8,
    /// Whether a primitive that faces away takes the back colours in place of the front ones.
    pub two_sided_color: bool,
    /// Whether the shade model is flat.
    pub flat_shading: bool,
    /// Whether the eight fields below are known. Only a layout that has no place for one reads it.
    pub has_constants: bool,
    /// The reference of the alpha test.
    pub alpha_reference: f32,
    /// The state's point size.
    pub point_size: f32,
    /// The guest's width and height of the render area.
    pub render_area: [f32; 2],
    /// The host size of the render targets, divided by the guest's.
    pub render_scale: f32,
    /// The same of every texture that is scaled.
    pub texture_scale: f32,
    /// The four outer and two inner levels of tessellation without a control stage.
    pub tessellation_levels: [f32; 6],
    /// The first instance of the draw.
    pub first_instance: u32,
    /// The samples in each pixel of the render targets.
    pub sample_count: u32,
}

// SAFETY: numbers, flags and raw pointers, after the size.
unsafe impl Growable for PipelineState {}

impl PipelineState {
    /// Checks every number, and copies what the pointers lead to.
    pub(crate) unsafe fn to_rust(&self) -> Result<heaviside::PipelineState, Error> {
        let mut attribute_types = [Default::default(); _];
        for (slot, &number) in attribute_types.iter_mut().zip(&self.attribute_types) {
            *slot = Mirrored::from_c(number)?;
        }
        let mut target_types = [None; _];
        for (target, slot) in target_types.iter_mut().enumerate() {
            let is_bound = self.bound_targets >> target & 1 == 1;
            *slot = is_bound.then(|| Mirrored::from_c(self.target_types[target])).transpose()?;
        }
        // SAFETY: the caller passes arrays of the lengths that it states.
        let transform_feedback = unsafe {
            let copy = |&FeedbackBuffer { stream, stride, attributes, attribute_count }| {
                let attributes = slice(attributes, attribute_count)?.to_vec();
                Ok(heaviside::FeedbackBuffer { stream, stride, attributes })
            };
            let buffers = slice(self.transform_feedback, self.transform_feedback_count)?;
            buffers.iter().map(copy).collect::<Result<_, Error>>()?
        };
        let mut state = heaviside::PipelineState::default();
        state.texture_handle_bank = self.texture_handle_bank;
        state.literal_bank = self.has_literal_bank.then_some(self.literal_bank);
        state.draw_parameters = self.has_draw_parameters.then(|| heaviside::DrawParameters {
            base_vertex: self.base_vertex.into(),
            base_instance: self.base_instance.into(),
            draw_index: self.draw_index.into(),
        });
        state.storage_descriptors = self.stages.map(|stage| {
            let (first, count) = (stage.storage_descriptors.into(), stage.storage_descriptor_count);
            (count != 0).then_some(heaviside::DescriptorTable { first, count })
        });
        state.shared_window = self.has_shared_window.then_some(self.shared_window);
        state.local_window = self.has_local_window.then_some(self.local_window);
        state.bank_sizes =
            self.stages.map(|stage| stage.has_bank_sizes.then_some(stage.bank_sizes));
        state.texture_pool_size = self.texture_pool_size;
        state.sampler_pool_size = self.sampler_pool_size;
        state.workgroup_size = self.workgroup_size;
        state.shared_memory_size = self.shared_memory_size;
        state.local_memory_size = self.local_memory_size;
        state.attribute_types = attribute_types;
        state.input_topology = Mirrored::from_c(self.input_topology)?;
        state.tessellation = heaviside::Tessellation {
            primitive: Mirrored::from_c(self.tessellation_primitive)?,
            spacing: Mirrored::from_c(self.tessellation_spacing)?,
            clockwise: self.tessellation_clockwise,
            point_mode: self.tessellation_point_mode,
        };
        state.passthrough_skip_mask = self.passthrough_skip_mask;
        state.transform_feedback = transform_feedback;
        state.clip_distances = self.has_clip_distances.then_some(self.clip_distances);
        state.depth_from_minus_one = self.depth_from_minus_one;
        state.viewport_transform_off = self.viewport_transform_off;
        state.fixed_point_size = self.fixed_point_size;
        state.y_negate = self.y_negate;
        state.resolution_scaling = self.resolution_scaling;
        state.target_types = target_types;
        state.bgra_targets = self.bgra_targets;
        state.early_fragment_tests = self.early_fragment_tests;
        state.alpha_test =
            self.has_alpha_test.then(|| Mirrored::from_c(self.alpha_test)).transpose()?;
        state.dual_source_blending = self.dual_source_blending;
        state.alpha_to_coverage_dither = self.alpha_to_coverage_dither;
        state.cull_distances = self.cull_distances;
        state.two_sided_color = self.two_sided_color;
        state.flat_shading = self.flat_shading;
        if self.has_constants {
            use heaviside::FloatBits;
            let constants = &mut state.draw_constants;
            constants.alpha_reference = Some(FloatBits(self.alpha_reference));
            constants.point_size = Some(FloatBits(self.point_size));
            constants.render_area = Some(self.render_area.map(FloatBits));
            constants.render_scale = Some(FloatBits(self.render_scale));
            constants.texture_scale = Some(FloatBits(self.texture_scale));
            constants.tessellation_levels = Some(self.tessellation_levels.map(FloatBits));
            constants.base_instance = Some(self.first_instance);
            constants.sample_count = Some(self.sample_count);
        }
        Ok(state)
    }
}
