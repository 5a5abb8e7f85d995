//! The numbers and names that the allocator gives, and the resource table that lists them.

use heaviside::Bindings;
use heaviside_ir::*;

fn at(bank: u8, offset: u16) -> ConstantAddress {
    ConstantAddress { bank, offset }
}

fn texture(kind: TextureKind, offset: u16, dimension: Dimension) -> Texture {
    let location = HandleLocation::at(at(2, offset));
    Texture::new(kind, Source::Handle { location, stride: 8 }, dimension)
}

fn bank(bank: u8) -> Buffer {
    Buffer::new(Space::Uniform, Source::Bank(bank), 1 << 16)
}

/// A program that uses all of these resources, and the first five words of each buffer.
fn program(stage: Stage, buffers: &[Buffer], textures: &[Texture]) -> Program {
    let access = Access { used: true, read: true, written: false };
    let buffer_usage = BufferUsage { access, fixed_bytes: 20, ..Default::default() };
    let mut program = Program { stage, ..Program::default() };
    program.buffers.extend(buffers);
    program.textures.extend(textures);
    program.usage.buffers.resize(buffers.len(), buffer_usage);
    program.usage.textures.resize(textures.len(), TextureUsage { access, ..Default::default() });
    program
}

/// One of each kind, out of order, the textures being an array of two and a single one.
fn busy(stage: Stage) -> Program {
    use {Dimension::*, TextureKind::*};
    let storage = self::Buffer::new(Space::Storage, Source::Descriptor(at(0, 0x510)), 0);
    let textures = [
        texture(Image, 0x120, D2),
        texture(Combined, 0x40, D2),
        Texture { count: 2, ..texture(Combined, 0x20, Cube) },
        texture(Image, 0x128, Buffer),
        texture(Combined, 0x48, Buffer),
    ];
    program(stage, &[storage, bank(5), bank(3)], &textures)
}

fn table(mut program: Program, bindings: &mut Bindings, profile: &Profile) -> ResourceTable {
    bindings.assign(&mut program, profile).unwrap();
    ResourceTable::new(&program, profile)
}

fn slots(table: &ResourceTable) -> Vec<(u32, u32)> {
    table.bindings.iter().map(|binding| (binding.set, binding.binding)).collect()
}

fn names(table: &ResourceTable) -> Vec<&str> {
    table.bindings.iter().map(|binding| &*binding.name).collect()
}

/// The table of the last stage of a five-stage pipeline.
fn fifth_stage(profile: &Profile) -> ResourceTable {
    let mut bindings = Bindings::default();
    let tables = Stage::ALL[..5].iter().map(|&stage| table(busy(stage), &mut bindings, profile));
    tables.collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn unified_numbers_follow_kinds_then_guest_slots() {
    let table = fifth_stage(&Profile::vulkan_full());
    assert_eq!(slots(&table), (32..40).map(|binding| (0, binding)).collect::<Vec<_>>());
    let expected = "fs_c3 fs_c5 fs_buf_c0_510 fs_tex_c2_48 fs_img_c2_128 fs_tex_c2_20 fs_tex_c2_40 fs_img_c2_120";
    assert_eq!(names(&table).join(" "), expected);
    assert_eq!(table.bindings[0].bytes_used, Some(32));
    assert_eq!(table.bindings[2].bytes_used, None);
    assert_eq!(table.bindings[5].count, 2);
}

#[test]
fn split_numbers_give_opengl_arrays_a_unit_for_each_element() {
    let expected = [8, 9, 4, 16, 8, 17, 19, 9].map(|binding| (0, binding));
    assert_eq!(slots(&fifth_stage(&Profile::opengl())), expected);
}

#[test]
fn split_numbers_on_vulkan_have_a_set_for_each_kind() {
    let profile = Profile::vulkan_full().with_bindings(BindingScheme::Split);
    let expected = [(0, 8), (0, 9), (1, 4), (2, 12), (3, 8), (2, 13), (2, 14), (3, 9)];
    assert_eq!(slots(&fifth_stage(&profile)), expected);
}

#[test]
fn fixed_numbers_are_the_stage_times_the_limit_plus_the_slot() {
    let mut profile = Profile::vulkan_minimal().with_bindings(BindingScheme::Fixed);
    let expected = [(0, 48), (0, 49), (1, 64), (2, 128), (3, 32), (2, 129), (2, 130), (3, 33)];
    assert_eq!(slots(&fifth_stage(&profile)), expected);

    profile.limits.uniform_buffers = 18;
    profile.features.push_constants = false;
    let support = Buffer::new(Space::Uniform, Source::Support, 0);
    let program = program(Stage::TessControl, &[support, bank(17), bank(0), bank(1)], &[]);
    let table = table(program, &mut Bindings::default(), &profile);
    assert_eq!(slots(&table), [(0, 18), (0, 19), (0, 35), (0, 20)]);
}

#[test]
fn support_blocks_fill_the_push_constants_and_then_become_buffers() {
    let mut bindings = Bindings { push_constant_offset: 80, ..Bindings::default() };
    let support = Buffer::new(Space::Uniform, Source::Support, 0);
    let tables = [Stage::Vertex, Stage::Geometry, Stage::Fragment].map(|stage| {
        table(program(stage, &[support], &[]), &mut bindings, &Profile::vulkan_full())
    });
    let offsets =
        tables.each_ref().map(|table| table.support.as_ref().unwrap().push_constant_offset);
    assert_eq!(offsets, [Some(80), Some(100), None]);
    assert!(tables[0].bindings.is_empty() && tables[0].features.push_constants);
    assert_eq!(names(&tables[2]), ["fs_support"]);
}

#[test]
fn views_of_one_handle_have_different_names() {
    let views = [Dimension::D2, Dimension::Cube, Dimension::Buffer]
        .map(|dimension| texture(TextureKind::Combined, 0x20, dimension));
    let program = program(Stage::Compute, &[], &views);
    let table = table(program, &mut Bindings::default(), &Profile::opengl());
    assert_eq!(names(&table), ["cs_tex_c2_20", "cs_tex_c2_20_1", "cs_tex_c2_20_2"]);
}

#[test]
fn a_refusal_names_the_limit_and_draws_nothing() {
    let mut profile = Profile::opengl();
    profile.limits.textures = 3;
    let mut bindings = Bindings::default();
    let error = bindings.assign(&mut busy(Stage::Vertex), &profile).unwrap_err();
    assert_eq!(error, LimitError { what: "textures", limit: 3 });
    assert_eq!(bindings, Bindings::default());
}

#[test]
fn masks_hold_only_what_is_written() {
    let mut program = Program { stage: Stage::Fragment, ..Program::default() };
    program.variables.push(Variable::at_location(Direction::Output, 2, ComponentType::Float, 4));
    program.variables.push(Variable::built_in(Direction::Output, BuiltIn::ClipDistance));
    let (none, five) = (Value::NONE, Value(1));
    let store = |element, place: Place| {
        Inst::new(Op::StoreOutput, Type::F32, [none, element, five]).with_place(place)
    };
    program.main.insts.extend([
        Inst::new(Op::Const, Type::U32, []).with_immediate(5),
        store(none, Place { variable: VariableId(0), component: Some(1) }),
        store(five, Place::whole(VariableId(1))),
        Inst::new(Op::Return, Type::Void, [none]),
    ]);
    Cleanup::default().run(&mut program, true);
    let table = table(program, &mut Bindings::default(), &Profile::vulkan_full());
    assert_eq!((table.color_mask, table.clip_distance_mask), (0x200, 1 << 5));
    assert!(table.features.clip_distances && !table.features.float64);
}
