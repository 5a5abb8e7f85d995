//! Profiles and guest state from bytes. Zeros give ordinary values, and each field can take any.

use std::array;

use arbitrary::Unstructured;
use heaviside::{
    Api, AttributeType, BindingScheme, Comparison, ComponentType, ConstantAddress, DescriptorTable,
    DrawParameters, FeedbackBuffer, Flag, InputTopology, Language, PipelineState, Preset, Profile,
    Tessellation, TessellationPrimitive, TessellationSpacing,
};

/// Bytes that are used up as choices are made; zeros follow them.
pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn any<T: arbitrary::Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    /// True one time in eight.
    fn rarely(&mut self) -> bool {
        self.any::<u8>() >= 224
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.any::<u8>()) % options.len()]
    }

    /// Mostly `usual`, and otherwise a power of two or its neighbour.
    fn number(&mut self, usual: u32) -> u32 {
        if !self.rarely() {
            return usual;
        }
        let choice = u32::from(self.any::<u8>());
        1u32.unbounded_shl(choice % 33).wrapping_add(choice / 33 % 3).wrapping_sub(1)
    }

    fn address(&mut self, offset: u32) -> ConstantAddress {
        ConstantAddress { bank: self.number(0) as u8, offset: self.number(offset) as u16 }
    }

    /// A built-in profile, perhaps with other features, and perhaps with impossible limits.
    pub fn profile(&mut self) -> Profile {
        let mut profile = (self.pick(Preset::ALL).profile)();
        (profile.exact_floats, profile.debug_names) = (self.rarely(), self.rarely());
        profile.optimize = !self.rarely();
        if self.any() {
            let odds = self.any::<u8>() / 2;
            Flag::all().for_each(|flag| profile[flag] ^= self.any::<u8>() > !odds);
        }
        if self.rarely() {
            use BindingScheme::*;
            profile.api = self.pick(&[Api::Vulkan, Api::OpenGl]);
            profile.language = self.pick(&[Language::Spirv, Language::Glsl]);
            profile.spirv_minor_version = self.pick(&[0, 1, 2, 3, 4, 5, 6, 7, u8::MAX]);
            profile.bindings = self.pick(&[Unified, Split, Fixed]);
        }
        if self.rarely() {
            for (limit, usual) in profile.limits.iter() {
                profile.limits[limit] = self.number(usual);
            }
        }
        profile
    }

    fn feedback_buffer(&mut self) -> FeedbackBuffer {
        let first = self.number(0x1c) as u8;
        let words = self.number(8) as u8;
        FeedbackBuffer {
            stream: self.number(0) as u8,
            stride: self.number(4 * u32::from(words)) as u16,
            attributes: (0..words)
                .map(|word| first.wrapping_add(word) ^ self.number(0) as u8)
                .collect(),
        }
    }

    pub fn state(&mut self) -> PipelineState {
        use AttributeType::*;
        use InputTopology::*;
        use TessellationSpacing::{Equal, FractionalEven, FractionalOdd};
        let attributes: [_; 4] = array::from_fn(|_| {
            self.pick(&[Float, Uint, Sint, UnsignedScaled, SignedScaled, Disabled])
        });
        let targets = [ComponentType::Float, ComponentType::Uint, ComponentType::Sint].map(Some);
        let primitives = {
            use TessellationPrimitive::*;
            [Triangles, Quads, Isolines]
        };
        let descriptors =
            DescriptorTable { first: self.address(0x10), count: self.number(4) as u16 };
        let bank_sizes: [_; 3] = array::from_fn(|_| self.number(0x100));
        let feedback_buffers = if self.rarely() { self.any::<u8>() % 6 } else { 0 };
        let mut state = PipelineState::default();
        state.texture_handle_bank = self.number(0) as u8;
        state.literal_bank = (!self.rarely()).then(|| self.number(1) as u8);
        state.draw_parameters = self.rarely().then(|| DrawParameters {
            base_vertex: self.address(0),
            base_instance: self.address(4),
            draw_index: self.address(8),
        });
        state.storage_descriptors = [(!self.rarely()).then_some(descriptors); 6];
        state.shared_window = self.any::<bool>().then(|| self.number(0x100_0000));
        state.local_window = self.any::<bool>().then(|| self.number(0x300_0000));
        state.bank_sizes =
            [(!self.rarely()).then(|| array::from_fn(|bank| bank_sizes[bank % 3])); 6];
        state.texture_pool_size = self.number(4);
        state.sampler_pool_size = self.number(2);
        state.workgroup_size = [self.number(64), self.number(1), self.number(1)];
        state.shared_memory_size = self.number(0x400);
        state.local_memory_size = self.number(0x40);
        state.attribute_types = array::from_fn(|index| attributes[index % 4]);
        state.input_topology =
            self.pick(&[Triangles, Points, Lines, LinesAdjacency, TrianglesAdjacency]);
        state.tessellation = Tessellation {
            primitive: self.pick(&primitives),
            spacing: self.pick(&[Equal, FractionalOdd, FractionalEven]),
            clockwise: self.any(),
            point_mode: self.any(),
        };
        state.passthrough_skip_mask = [self.number(0); 8];
        state.clip_distances = self.any();
        state.depth_from_minus_one = self.any();
        state.viewport_transform_off = self.rarely();
        state.fixed_point_size = self.rarely();
        state.y_negate = self.any();
        state.resolution_scaling = self.rarely();
        state.target_types =
            array::from_fn(|_| self.pick(&[targets[0], targets[1], targets[2], None]));
        state.bgra_targets = self.any();
        state.early_fragment_tests = self.rarely();
        state.alpha_test = self.rarely().then(|| {
            use Comparison::*;
            self.pick(&[Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always])
        });
        state.dual_source_blending = self.rarely();
        state.alpha_to_coverage_dither = self.rarely();
        state.cull_distances = u8::from(self.rarely());
        state.two_sided_color = self.rarely();
        state.flat_shading = self.rarely();
        state.transform_feedback = (0..feedback_buffers).map(|_| self.feedback_buffer()).collect();
        state
    }
}
