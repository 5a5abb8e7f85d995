//! The state that no case of the corpus has, and the places where a mapping by hand goes wrong.

use heaviside::*;
use heaviside_dumps::case::Texture;
use heaviside_registers::{
    Compute, Convention, Engine, Error, Graphics, Primitive, SamplerDescriptor, Span,
    TextureHeader, decode,
};

use crate::machine::texture_header;
use crate::{boot, corpus_folder, translate};

fn registers(values: &[(usize, u32)]) -> [u32; Graphics::WORDS] {
    let mut registers = [0; _];
    values.iter().for_each(|&(method, value)| registers[method / 4] = value);
    registers
}

fn state_of(values: &[(usize, u32)], primitive: Primitive) -> Result<PipelineState, Error> {
    Graphics::new(&registers(values))?.state(primitive)
}

fn state(values: &[(usize, u32)]) -> PipelineState {
    state_of(values, Primitive::Triangles).unwrap()
}

#[test]
fn the_tessellator_has_the_mode_for_which_a_real_compiler_set_its_register() {
    let mut windings = Vec::new();
    for suite in ["game", "stages"].map(|suite| corpus_folder().join(suite)) {
        for folder in suite.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let Ok(file) = std::fs::read(folder.join("tess_eval.dksh")) else { continue };
            let word = |at: usize| u32::from_le_bytes(file[at..][..4].try_into().unwrap());
            let register = word(word(0x10) as usize + 0x18);
            let wanted = heaviside_dumps::Case::load(&folder).unwrap().state().tessellation;
            let found =
                state_of(&[(0x0320, register), (0x20c0, 0x31)], Primitive::Patches).unwrap();
            assert_eq!(found.tessellation, wanted, "{}", folder.display());
            windings.push(wanted.clockwise);
        }
    }
    assert!(windings.contains(&true) && windings.contains(&false));
}

#[test]
fn the_size_of_points_is_fixed_only_where_the_register_says_so() {
    let is_fixed = |values: &[_], primitive| state_of(values, primitive).unwrap().fixed_point_size;
    assert!(!is_fixed(&[(0x1910, 1)], Primitive::Points));
    assert!(is_fixed(&[], Primitive::Points));
    assert!(!is_fixed(&[], Primitive::Triangles));
    assert!(is_fixed(&[(0x0db0, 0x1b00)], Primitive::Triangles));
}

#[test]
fn fixed_function_state_is_decoded() {
    let distances = state(&[(0x1510, 0b1011), (0x1940, 0x1110)]);
    assert_eq!((distances.clip_distances, distances.cull_distances), (Some(1), 0b1010));
    assert!(state(&[(0x1688, 1)]).two_sided_color && state(&[(0x13ac, 1)]).y_negate);
    assert!(!state(&[(0x13ac, 0x10)]).y_negate);
    assert_eq!(
        [0, 1, 2, 0x1d00, 0x1d01].map(|it| state(&[(0x12d4, it)]).flat_shading),
        [false, true, false, true, false]
    );
    for (number, test) in
        [(5, Some(Comparison::Greater)), (0x204, Some(Comparison::Greater)), (8, None)]
    {
        assert_eq!(state(&[(0x12ec, 1), (0x1314, number)]).alpha_test, test);
    }
    assert!(state(&[(0x153c, 1), (0x12e0, 1)]).alpha_to_coverage_dither);
    assert!(!state(&[(0x153c, 1)]).alpha_to_coverage_dither);
    assert!(state(&[(0x1360, 1), (0x1358, 0x12)]).dual_source_blending);
    assert!(state(&[(0x1360, 1), (0x12e4, 1), (0x1e0c, 0xc901)]).dual_source_blending);
    assert!(!state(&[(0x1360, 1), (0x12e4, 1), (0x1348, 0xc901)]).dual_source_blending);
    assert!(!state(&[(0x1348, 0xc901)]).dual_source_blending);

    let targets = state(&[(0x121c, 0o30 << 4 | 2), (0x0850, 0xc2), (0x08d0, 0xcf), (0x0890, 0xc1)]);
    assert_eq!(targets.target_types[..3], [None, Some(ComponentType::Float), None]);
    assert_eq!(targets.bgra_targets, 2);

    let second = [
        (0x0744, 1),
        (0x03a0, 1),
        (0x0710, 2),
        (0x0714, 5),
        (0x0718, 24),
        (0x2880, 0x2322_2120),
        (0x2884, 0x1c),
    ];
    let recorded =
        FeedbackBuffer { stream: 2, stride: 24, attributes: vec![0x20, 0x21, 0x22, 0x23, 0x1c] };
    assert_eq!(state(&second).transform_feedback, [FeedbackBuffer::default(), recorded]);
}

#[test]
fn each_driver_is_told_from_its_bank_of_handles() {
    let places = |bank, is_indirect| {
        let mut engine = Engine::default();
        let registers = registers(&[(0x2608, bank)]);
        engine
            .load_graphics(Graphics::new(&registers).unwrap(), Primitive::Lines, is_indirect)
            .unwrap();
        let state = engine.state();
        (
            state.literal_bank,
            state.draw_parameters.map(|it| (it.draw_index.bank, it.draw_index.offset)),
        )
    };
    assert_eq!(places(2, false), (Some(1), None));
    assert_eq!(places(2, true), (Some(1), Some((0, 0x648))));
    assert_eq!(places(0, true), (Some(1), Some((0, 8))));
    assert_eq!(places(15, true), (None, Some((15, 0x1a8))));
    assert_eq!(places(9, true), (None, None));
    assert_eq!(Convention::of_handle_bank(7), Some(&Convention::MESA));
}

#[test]
fn every_format_and_shape_survives_its_header() {
    use Dimension::*;
    let shapes = [D1, D1Array, D2, D2Array, D3, Cube, CubeArray, Buffer].into_iter().cycle();
    for (&format, dimension) in Format::ALL.iter().zip(shapes) {
        let header = TextureHeader(texture_header(&Texture::new(dimension, format, [1; 3])));
        assert_eq!(header.info(None), Some(TextureInfo::new(dimension, format)));
    }
    assert_eq!(TextureHeader([0; 8]).info(None), None);
}

#[test]
fn the_swizzle_chooses_between_depth_and_stencil() {
    // Z24S8, as deko3d describes it: the stencil is red, and the depth green.
    let format = |source: u32| decode::texture_format(source << 19 | 0o2224 << 7 | 0x29).unwrap();
    assert_eq!(
        [2, 3].map(|it| format(it).component_type()),
        [ComponentType::Uint, ComponentType::Float]
    );
}

#[test]
fn a_sampler_can_make_coordinates_count_texels() {
    let header =
        TextureHeader(texture_header(&Texture::new(Dimension::D2, Format::R8Unorm, [1; 3])));
    let sampler = SamplerDescriptor([0b0111 << 9, 1 << 25, 0, 0, 0, 0, 0, 0]);
    assert!(header.info(Some(&sampler)).unwrap().unnormalized);
    assert_eq!(sampler.comparison(), Some(Comparison::LessEqual));
}

#[test]
fn a_fetch_that_names_a_sample_gets_one_where_their_number_is_unknown() {
    let is_multisample = |fetch: &str, texture| {
        let text =
            format!(".stage fragment\n.color 0 rgba\n{fetch} R0, R4, R6, 0x0, 2D, 0xf; EXIT;");
        let code = heaviside_isa::assemble(&text).unwrap().to_bytes();
        let mut guest = Snapshot::default();
        guest.programs.insert(ProgramKind::Fragment, ProgramSnapshot { address: 0, code });
        let location = HandleLocation::at(ConstantAddress { bank: 0, offset: 0 });
        guest.stages.entry(Stage::Fragment).or_default().textures.insert(location, texture);
        translate(&guest, &Profile::vulkan()).unwrap()[0].resources.bindings[0].flags.multisample
    };
    let single = TextureInfo::new(Dimension::D2, Format::Rgba8Unorm);
    assert!(!is_multisample("TLD.LZ.MS", single));
    assert!(is_multisample("TLD.LZ.MS", single.with_unknown_samples()));
    assert!(!is_multisample("TLD.LL", single.with_unknown_samples()));
}

#[test]
fn an_indexed_indirect_draw_is_described() {
    let (_, mut machine, _) = boot("game/showcase");
    machine.set_address(0x17c8, 0x1_0000_0106);
    machine.set_address(0x17d0, 0x1_0000_010b);
    let overridden = [(0x1948, 1), (0x1970, 0x1014)];
    let indices =
        [(0x17d8, 1), (0x17dc, 7), (0x17e0, 3), (0x1434, u32::MAX), (0x1644, 1), (0x1648, 0xffff)];
    overridden.into_iter().chain(indices).for_each(|(method, value)| machine.set(method, value));
    let mut call = machine.graphics().draw_call(true, 2).unwrap();
    call.indirect = Some(0x2044);
    let found = machine.graphics().emulated_draw(&call, 64).unwrap();
    assert_eq!(
        (found.draw.topology, found.draw.counts.arguments(true)),
        (Topology::TriangleStrip, [3, 2, 7, u32::MAX, 0])
    );
    assert_eq!(
        found.draw.indices,
        Some(Indices { size: IndexSize::U16, offset: 6, restart: Some(0xffff) })
    );
    assert_eq!(found.indices, Span { address: 0x1_0000_0100, bytes: 12 });
    assert_eq!(
        (found.draw.indirect_offset, found.indirect_arguments),
        (Some(4), Span { address: 0x2040, bytes: 24 })
    );
    call.primitive = Primitive::Quads;
    assert_eq!(machine.graphics().emulated_draw(&call, 64), Err(Error::NeedsIndices));
}

#[test]
fn bad_registers_are_refused_by_name_and_change_nothing() {
    let message = |values: &[_], primitive| state_of(values, primitive).unwrap_err().to_string();
    assert_eq!(
        message(&[(0x20c0, 1), (0x0320, 3)], Primitive::Patches),
        "3 is not a tessellation domain"
    );
    assert_eq!(state_of(&[], Primitive::Patches), Err(Error::UntessellatedPatches));
    assert_eq!(
        Graphics::new(&[0; 9]).err(),
        Some(Error::TooFewRegisters { given: 9, needed: 0xa80 })
    );
    assert!(Compute::new(&[0; 9], &[0; 64]).is_err());

    let (_, _, mut engine) = boot("game/showcase");
    let (before, bad) = (engine.clone(), registers(&[(0x12ec, 1), (0x1314, 9)]));
    assert!(engine.load_graphics(Graphics::new(&bad).unwrap(), Primitive::Points, false).is_err());
    assert_eq!(engine, before);
}
