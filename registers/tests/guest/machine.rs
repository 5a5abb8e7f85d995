//! A case, as the registers and the memory that a driver would leave for it.
//!
//! The offsets and numbers are written out from NVIDIA's headers, and share nothing with the crate.

use heaviside::{
    AttributeType, ComponentType, Dimension, Encoding, Format, Guest, PipelineState, ProgramKind,
    Stage, Topology, copy_code,
};
use heaviside_dumps::Case;
use heaviside_dumps::case::{Draw, Texture};
use heaviside_registers::{Compute, Engine, Graphics, Memory, Span};

/// Each region of memory has an address range of this size to itself.
const REGION_BITS: u32 = 24;
/// The address of region 0, which needs both halves of an address register.
const BASE: u64 = 0x5_0000_0000;

pub struct Machine {
    pub registers: Vec<u32>,
    pub launch: Option<[u32; 64]>,
    pub banks: Vec<(Stage, u8, Span)>,
    regions: Vec<Vec<u8>>,
}

impl Memory for &Machine {
    #[inline]
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let region = self.regions.get((address.wrapping_sub(BASE) >> REGION_BITS) as usize);
        region.map_or(0, |bytes| copy_code(bytes, address as u32 % (1 << REGION_BITS), buffer))
    }
}

impl Machine {
    /// The first program lies `shift` bytes after its address in the case, and the others follow it.
    pub fn new(case: &Case, shift: u32) -> Self {
        let registers = vec![0; 0xe00];
        let mut machine = Self { registers, launch: None, banks: Vec::new(), regions: Vec::new() };
        machine.set_programs(case, shift);
        for (stage, bank) in Stage::ALL.into_iter().flat_map(|it| (0..18).map(move |n| (it, n))) {
            if !case.bank(stage, bank).is_empty() {
                let span = machine.map(case.bank(stage, bank));
                machine.banks.push((stage, bank, span));
            }
        }
        machine.set_pools(case);
        machine.set(0x2608, case.state().texture_handle_bank);
        machine.set(0x077c, case.state().local_window.unwrap_or(0));
        match &case.description().draw {
            Some(draw) => {
                machine.set_vertex_state(case.state());
                machine.set_fragment_state(case.state(), draw);
                machine.set_draw(case, draw);
            }
            None => machine.set_launch(case),
        }
        machine
    }

    /// Does what an emulator does before a draw or a dispatch.
    pub fn load(&self, engine: &mut Engine) {
        if let Some(launch) = &self.launch {
            return engine.load_compute(Compute::new(&self.registers, launch).unwrap());
        }
        self.banks.iter().for_each(|&(stage, bank, span)| engine.bind_bank(stage, bank, span));
        engine.load_graphics(self.graphics(), self.graphics().primitive().unwrap(), false).unwrap();
    }

    pub fn graphics(&self) -> Graphics<'_> {
        Graphics::new(&self.registers).unwrap()
    }

    pub fn set(&mut self, method: usize, value: impl Into<u32>) {
        self.registers[method / 4] = value.into();
    }

    pub fn set_address(&mut self, method: usize, address: u64) {
        self.set(method, (address >> 32) as u32);
        self.set(method + 4, address as u32);
    }

    pub fn map(&mut self, bytes: &[u8]) -> Span {
        let address = BASE + ((self.regions.len() as u64) << REGION_BITS);
        self.regions.push(bytes.to_vec());
        Span { address, bytes: bytes.len() as u64 }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        let region = &mut self.regions[((address - BASE) >> REGION_BITS) as usize];
        region[address as usize % (1 << REGION_BITS)..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Maps a buffer at an address that hosts cannot bind.
    fn map_unaligned(&mut self, bytes: &[u8]) -> Span {
        let span = self.map(&[&[0; 20], bytes].concat());
        Span { address: span.address + 20, bytes: bytes.len() as u64 }
    }

    fn set_buffer(&mut self, start: usize, limit: usize, bytes: &[u8]) {
        let span = self.map_unaligned(bytes);
        self.set_address(start, span.address);
        self.set_address(limit, span.address + span.bytes - 1);
    }

    fn set_programs(&mut self, case: &Case, shift: u32) {
        let mut region = Vec::new();
        for (slot, kind) in ProgramKind::ALL.into_iter().enumerate() {
            let Some((address, code)) = case.program_address(kind).zip(case.code(kind)) else {
                continue;
            };
            let address = address + shift.max(region.len().next_multiple_of(0x100) as u32);
            region.resize(address as usize, 0);
            region.extend(code);
            self.set(0x2000 + 64 * slot, (slot as u32) << 4 | 1);
            self.set(0x2004 + 64 * slot, address);
        }
        let region = self.map(&region);
        self.set_address(0x1608, region.address);
    }

    fn set_pools(&mut self, case: &Case) {
        let state = case.state();
        let header = |index| case.texture_of(index).map_or([0; 8], texture_header);
        let headers = (0..state.texture_pool_size).flat_map(header).flat_map(u32::to_le_bytes);
        let samplers = vec![0; 32 * state.sampler_pool_size as usize];
        for (method, pool) in [(0x1574, headers.collect()), (0x155c, samplers)] {
            if !pool.is_empty() {
                let span = self.map(&pool);
                self.set_address(method, span.address);
                self.set(method + 8, span.bytes as u32 / 32 - 1);
            }
        }
    }

    fn set_launch(&mut self, case: &Case) {
        let (state, mut launch) = (case.state(), [0; 64]);
        let [x, y, z] = state.workgroup_size;
        let groups = case.description().dispatch.map_or([1; 3], |it| it.groups);
        launch[8] = self.registers[0x2004 / 4 + 16 * ProgramKind::Compute as usize];
        (launch[12], launch[13]) = (groups[0], groups[2] << 16 | groups[1]);
        (launch[17], launch[18], launch[19]) = (state.shared_memory_size, x << 16, z << 16 | y);
        launch[45] = state.local_memory_size;
        for &(_, bank, Span { address, bytes }) in &self.banks {
            launch[20] |= 1 << bank;
            launch[29 + 2 * usize::from(bank)] = address as u32;
            launch[30 + 2 * usize::from(bank)] = (bytes as u32) << 15 | (address >> 32) as u32;
        }
        self.set(0x0214, state.shared_window.unwrap_or(0));
        self.launch = Some(launch);
    }

    fn set_vertex_state(&mut self, state: &PipelineState) {
        let mode = state.tessellation;
        // As Mesa sets it: bit 9 connects triangles, and bit 8 connects lines or is OpenGL's `cw`.
        let output = match (mode.point_mode, mode.primitive as u32) {
            (true, _) => 0,
            (_, 0) => 0x100,
            _ => 0x200 | u32::from(mode.clockwise) << 8,
        };
        self.set(0x0320, output | (mode.spacing as u32) << 4 | mode.primitive as u32);
        self.set(0x0744, !state.transform_feedback.is_empty());
        for (number, buffer) in state.transform_feedback.iter().enumerate() {
            self.set(0x0380 + 32 * number, true);
            self.set(0x0700 + 16 * number, buffer.stream);
            self.set(0x0704 + 16 * number, buffer.attributes.len() as u32);
            self.set(0x0708 + 16 * number, buffer.stride);
            for (place, &word) in buffer.attributes.iter().enumerate() {
                self.registers[0xa00 + 32 * number + place / 4] |=
                    u32::from(word) << (place % 4 * 8);
            }
        }
        self.registers[0x1240 / 4..][..8].copy_from_slice(&state.passthrough_skip_mask);
        self.set(0x1510, state.clip_distances.unwrap_or(0) | state.cull_distances);
        let culls =
            |distance: u32| (u32::from(state.cull_distances) >> distance & 1) << (4 * distance);
        self.set(0x1940, (0..8).map(culls).sum::<u32>());
        self.set(0x0d7c, !state.depth_from_minus_one);
        self.set(0x192c, !state.viewport_transform_off);
        self.set(0x1910, !state.fixed_point_size);
        self.set(0x13ac, state.y_negate);
    }

    fn set_fragment_state(&mut self, state: &PipelineState, draw: &Draw) {
        // The outputs go to the targets in reverse order.
        self.set(0x121c, 0o01234567 << 4 | draw.color_targets.len() as u32);
        for (output, format) in draw.color_targets.iter().enumerate() {
            let number: u32 = match format.component_type() {
                _ if state.bgra_targets >> output & 1 == 1 => 0xcf,
                ComponentType::Float => 0xc0,
                ComponentType::Sint => 0xc1,
                ComponentType::Uint => 0xc2,
            };
            self.set(0x0810 + 64 * (7 - output), number);
        }
        self.set(0x0210, state.early_fragment_tests);
        self.set(0x12ec, state.alpha_test.is_some());
        self.set(0x1314, state.alpha_test.map_or(0x207, |test| 0x200 + test as u32));
        self.set(0x1360, draw.blend.is_some());
        self.set(0x1348, if state.dual_source_blending { 0xc901_u32 } else { 0x4000 });
        self.set(0x153c, state.alpha_to_coverage_dither);
        self.set(0x12e0, true);
        self.set(0x1688, state.two_sided_color);
        self.set(0x12d4, 0x1d01 - u32::from(state.flat_shading));
        self.set(0x1310, draw.alpha_reference.to_bits());
        self.set(0x1518, draw.point_size.to_bits());
        self.set(0x15d0, draw.samples.ilog2());
        self.set(0x0ff4, draw.size[0] << 16);
        self.set(0x0ff8, draw.size[1] << 16);
        let levels = draw.tessellation_levels.unwrap_or([1.0; 6]).map(f32::to_bits);
        self.registers[0x0324 / 4..][..6].copy_from_slice(&levels);
    }

    fn set_draw(&mut self, case: &Case, draw: &Draw) {
        use Topology::*;
        let number: u32 = match draw.topology {
            Points => 0,
            Lines => 1,
            LineStrip => 3,
            Triangles => 4,
            TriangleStrip => 5,
            TriangleFan => 6,
            LinesAdjacency => 0xa,
            LineStripAdjacency => 0xb,
            TrianglesAdjacency => 0xc,
            TriangleStripAdjacency => 0xd,
            Patches => 0xe,
        };
        self.set(0x1618, number);
        self.set(0x1684, draw.last_vertex_provokes);
        self.set(0x1438, draw.first_instance);
        let first = if draw.indices.is_some() { 0x17dc } else { 0x0d74 };
        self.set(first, draw.first_vertex);
        self.set(first + 4, draw.vertex_count);
        if let Some(indices) = draw.indices {
            self.set_buffer(0x17c8, 0x17d0, case.blob(indices.data));
            self.set(0x17d8, (indices.size as u32).ilog2());
            self.set(0x1434, indices.base_vertex as u32);
            self.set(0x1644, indices.restart.is_some());
            self.set(0x1648, indices.restart.unwrap_or(0));
        }
        self.registers[0x1160 / 4..][..32].fill(1 << 6);
        for (stream, attribute) in draw.attributes.iter().enumerate() {
            let (location, format) = (usize::from(attribute.location), attribute.format);
            let data_type = match case.state().attribute_types[location] {
                AttributeType::UnsignedScaled => 5,
                AttributeType::SignedScaled => 6,
                _ => data_type(format),
            };
            self.set(
                0x1160 + 4 * location,
                data_type << 27 | sizes(format).1 << 21 | stream as u32,
            );
            self.set(0x1c00 + 16 * stream, 1 << 12 | format.bytes());
            self.set(0x1880 + 4 * stream, attribute.per_instance);
            self.set(0x1c0c + 16 * stream, 1_u32);
            self.set_buffer(0x1c04 + 16 * stream, 0x1f00 + 8 * stream, case.blob(attribute.data));
        }
        for (number, &bytes) in draw.feedback_sizes.iter().enumerate() {
            let span = self.map_unaligned(&vec![0; bytes as usize]);
            self.set_address(0x0384 + 32 * number, span.address);
            self.set(0x038c + 32 * number, bytes);
            self.set(0x0390 + 32 * number, draw.feedback_counters[number]);
        }
    }
}

/// The number of a format's component sizes in a texture header, and in a vertex attribute.
fn sizes(format: Format) -> (u32, u32) {
    match format.bits() {
        _ if format == Format::D32Float => (0x2f, 0x12),
        [32, 32, 32, 32] => (0x01, 0x01),
        [32, 32, 32, 0] => (0x02, 0x02),
        [16, 16, 16, 16] => (0x03, 0x03),
        [32, 32, 0, 0] => (0x04, 0x04),
        [8, 8, 8, 8] => (0x08, 0x0a),
        [10, 10, 10, 2] => (0x09, 0x30),
        [16, 16, 0, 0] => (0x0c, 0x0f),
        [32, 0, 0, 0] => (0x0f, 0x12),
        [8, 8, 0, 0] => (0x18, 0x18),
        [16, 0, 0, 0] => (0x1b, 0x1b),
        [8, 0, 0, 0] => (0x1d, 0x1d),
        [11, 11, 10, 0] => (0x21, 0x31),
        other => panic!("the GPU has no format of {other:?} bits"),
    }
}

fn data_type(format: Format) -> u32 {
    match format.encoding() {
        Encoding::Snorm => 1,
        Encoding::Unorm => 2,
        Encoding::Sint => 3,
        Encoding::Uint => 4,
        Encoding::Float => 7,
    }
}

pub fn texture_header(texture: &Texture) -> [u32; 8] {
    use Dimension::*;
    let shapes = [
        (D1, 0),
        (D2, 1),
        (D3, 2),
        (Cube, 3),
        (D1Array, 4),
        (D2Array, 5),
        (Buffer, 6),
        (CubeArray, 8),
    ];
    let (_, shape) = shapes.into_iter().find(|it| it.0 == texture.dimension).unwrap();
    let identity_swizzle = 0o5432 << 19;
    let mut words = [0; 8];
    words[0] =
        identity_swizzle | (data_type(texture.format) * 0o1111) << 7 | sizes(texture.format).0;
    words[4] = shape << 23;
    if texture.dimension != Buffer {
        words[2] = 3 << 21;
        words[5] = u32::from(!texture.unnormalized) << 31;
        words[7] = texture.samples.ilog2() << 8;
    }
    words
}
