//! The registers of the 3D engine.

use heaviside::{
    AttributeType, FeedbackBuffer, FloatBits, InputTopology, PipelineState, ProgramKind,
};

use crate::method::*;
use crate::words::{Registers, bits};
use crate::{Error, Pools, Primitive, RasterValues, decode};

/// The registers of the 3D engine, `MAXWELL_B`, as an array in which a method's number is the index.
#[derive(Clone, Copy, Debug)]
pub struct Graphics<'a>(pub(crate) Registers<'a, { Graphics::WORDS }>);

impl<'a> Graphics<'a> {
    /// How far the array must reach.
    pub const WORDS: usize = 0xa80;

    /// Takes an array of at least [`Graphics::WORDS`].
    #[inline]
    pub fn new(words: &'a [u32]) -> Result<Self, Error> {
        Registers::new(words).map(Self)
    }

    /// Whether [`Engine::load_graphics`](crate::Engine::load_graphics) reads the register at an
    /// index. It is meant for filling an emulator's table of dirty flags.
    pub fn is_loaded(index: usize) -> bool {
        LOADED.iter().any(|&[first, count, stride]| {
            index
                .checked_sub(first / 4)
                .is_some_and(|past| past % (stride / 4) == 0 && past / (stride / 4) < count)
        })
    }

    /// The primitive of the last `BEGIN`, or the one that overrides it.
    pub fn primitive(self) -> Result<Primitive, Error> {
        let number = |method| bits(self.0.word(method), 0, 16);
        if self.0.is_on(PRIMITIVE_TOPOLOGY_CONTROL) && number(PRIMITIVE_TOPOLOGY) != 0 {
            Primitive::of_separate_state(number(PRIMITIVE_TOPOLOGY))
        } else {
            Primitive::decode(number(BEGIN))
        }
    }

    /// The address from which programs' addresses count.
    pub fn code_region(self) -> u64 {
        self.0.address(PROGRAM_REGION)
    }

    /// Where a program starts in the code region, if it is enabled. The vertex program always is.
    pub fn program_address(self, program: ProgramKind) -> Option<u32> {
        let slot = 64 * program as usize;
        let is_enabled = match program {
            ProgramKind::Compute => false,
            ProgramKind::Vertex => true,
            _ => self.0.is_on(PIPELINE_SHADER + slot),
        };
        is_enabled.then(|| self.0.word(PIPELINE_PROGRAM + slot))
    }

    /// The pools of textures and samplers.
    pub fn pools(self) -> Pools {
        self.0.pools(self.0.is_on(SAMPLER_BINDING))
    }

    /// The values for the support block.
    pub fn raster_values(self) -> RasterValues {
        let registers = self.0;
        RasterValues {
            render_area: [0, 4].map(|axis| (registers.word(SURFACE_CLIP + axis) >> 16) as f32),
            alpha_reference: registers.float(ALPHA_REF),
            point_size: registers.float(POINT_SIZE),
            sample_count: decode::sample_count(registers.word(ANTI_ALIAS)),
            tessellation_levels: std::array::from_fn(|level| {
                registers.float(TESSELLATION_LOD + 4 * level)
            }),
        }
    }

    /// All of a draw's state that the registers hold. That leaves out the sizes of the constant
    /// buffers, resolution scaling and the driver's [`Convention`](crate::Convention).
    pub fn state(self, primitive: Primitive) -> Result<PipelineState, Error> {
        let mut state = PipelineState::default();
        let pools = self.pools();
        state.texture_handle_bank = bits(self.0.word(BINDLESS_TEXTURE), 0, 5) as u8;
        state.texture_pool_size = pools.textures.entries;
        state.sampler_pool_size = pools.samplers.entries;
        state.local_window = self.0.window(SHADER_LOCAL_MEMORY_WINDOW);
        self.decode_primitives(primitive, &mut state)?;
        self.decode_vertices(&mut state);
        self.decode_fragments(&mut state)?;
        let (raster, constants) = (self.raster_values(), &mut state.draw_constants);
        constants.alpha_reference = Some(FloatBits(raster.alpha_reference));
        constants.point_size = Some(FloatBits(raster.point_size));
        constants.render_area = Some(raster.render_area.map(FloatBits));
        constants.tessellation_levels = Some(raster.tessellation_levels.map(FloatBits));
        constants.sample_count = Some(raster.sample_count);
        Ok(state)
    }

    fn decode_primitives(
        self,
        primitive: Primitive,
        state: &mut PipelineState,
    ) -> Result<(), Error> {
        const POINT_MODE: u32 = 0x1b00;
        let registers = self.0;
        state.input_topology = if self.program_address(ProgramKind::TessEval).is_some() {
            state.tessellation = decode::tessellation(registers.word(TESSELLATION_PARAMETERS))?;
            decode::tessellated_topology(state.tessellation)
        } else {
            primitive.input_topology().ok_or(Error::UntessellatedPatches)?
        };
        // Where no point can be drawn, the size would only make a variant.
        let may_draw_points = state.input_topology == InputTopology::Points
            || self.program_address(ProgramKind::Geometry).is_some()
            || [0, 4].iter().any(|side| registers.word(POLYGON_MODE + side) == POINT_MODE);
        state.fixed_point_size = may_draw_points && !registers.is_on(ATTRIBUTE_POINT_SIZE);
        state.passthrough_skip_mask = std::array::from_fn(|part| {
            registers.word(POST_VTG_SHADER_ATTRIBUTE_SKIP_MASK + 4 * part)
        });
        if registers.is_on(STREAM_OUTPUT) {
            let buffers =
                (0..4).rfind(|&buffer| self.records_to(buffer)).map_or(0, |last| last + 1);
            state.transform_feedback = (0..buffers).map(|it| self.feedback_buffer(it)).collect();
        }
        Ok(())
    }

    pub(crate) fn records_to(self, buffer: usize) -> bool {
        self.0.is_on(STREAM_OUT_BUFFER_ENABLE + 32 * buffer)
    }

    fn feedback_buffer(self, buffer: usize) -> FeedbackBuffer {
        if !self.records_to(buffer) {
            return FeedbackBuffer::default();
        }
        let control = |method| self.0.word(method + 16 * buffer);
        let layout: [_; 32] = std::array::from_fn(|word| {
            self.0.word(STREAM_OUT_LAYOUT_SELECT + 128 * buffer + 4 * word).to_le_bytes()
        });
        decode::feedback_buffer(
            control(STREAM_OUT_CONTROL_STREAM),
            control(STREAM_OUT_CONTROL_STRIDE),
            bits(control(STREAM_OUT_CONTROL_COMPONENT_COUNT), 0, 8),
            layout.as_flattened(),
        )
    }

    /// The register of an attribute, if it is fetched from a buffer.
    pub(crate) fn active_attribute(self, location: usize) -> Option<u32> {
        Some(self.0.word(VERTEX_ATTRIBUTE + 4 * location)).filter(|&word| bits(word, 6, 1) == 0)
    }

    fn decode_vertices(self, state: &mut PipelineState) {
        let registers = self.0;
        state.attribute_types = std::array::from_fn(|location| {
            let word = self.active_attribute(location);
            word.map_or(AttributeType::Disabled, |word| decode::attribute_type(bits(word, 27, 3)))
        });
        let (enabled, uses) =
            (registers.word(USER_CLIP_ENABLE) as u8, registers.word(USER_CLIP_OP));
        let culling = (0..8).fold(0, |set, distance| set | bits(uses, 4 * distance, 1) << distance);
        state.cull_distances = enabled & culling as u8;
        state.clip_distances = Some(enabled & !state.cull_distances);
        state.depth_from_minus_one = !registers.is_on(VIEWPORT_Z_CLIP);
        state.viewport_transform_off = !registers.is_on(VIEWPORT_SCALE_OFFSET);
        state.y_negate = registers.is_on(WINDOW_ORIGIN);
    }

    fn decode_fragments(self, state: &mut PipelineState) -> Result<(), Error> {
        const FLAT_MODES: [u32; 2] = [1, 0x1d00];
        const DITHER_2X2: u32 = 1;
        let registers = self.0;
        let selection = registers.word(CT_SELECT);
        for output in 0..bits(selection, 0, 4).min(8) {
            let target = bits(selection, 4 + 3 * output, 3) as usize;
            let format = registers.word(COLOR_TARGET_FORMAT + 64 * target) as u8;
            state.target_types[output as usize] = decode::target_type(format);
            state.bgra_targets |= u8::from(decode::is_bgra_target(format)) << output;
        }
        if registers.is_on(ALPHA_TEST) {
            state.alpha_test = decode::alpha_test(registers.word(ALPHA_FUNC))?;
        }
        let (color, alpha) = (BLEND_PER_TARGET_COLOR_COEFFS, BLEND_PER_TARGET_ALPHA_COEFFS);
        let factors = match registers.is_on(BLEND_STATE_PER_TARGET) {
            true => [color, color + 4, alpha, alpha + 4],
            false => [
                BLEND_COLOR_COEFFS,
                BLEND_COLOR_COEFFS + 4,
                BLEND_ALPHA_COEFFS,
                BLEND_ALPHA_COEFFS + 8,
            ],
        };
        state.dual_source_blending = registers.is_on(BLEND)
            && factors.iter().any(|&factor| decode::uses_second_source(registers.word(factor)));
        state.alpha_to_coverage_dither = registers.is_on(ANTI_ALIAS_ALPHA_CONTROL)
            && bits(registers.word(ALPHA_TO_COVERAGE_DITHER_CONTROL), 0, 4) == DITHER_2X2;
        state.early_fragment_tests = registers.is_on(API_MANDATED_EARLY_Z);
        state.two_sided_color = registers.is_on(TWO_SIDED_LIGHT);
        state.flat_shading = FLAT_MODES.contains(&registers.word(SHADE_MODE));
        Ok(())
    }
}
