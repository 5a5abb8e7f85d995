//! What a renderer cannot bind takes another path, or is refused by name.

use heaviside_tests::{corpus_case, judge};

use super::*;

/// Asserts that a guest is refused for the lack of one supply, and translated once it is there.
#[track_caller]
fn assert_needs(guest: &dyn Guest, profile: Profile, supply: Supply) {
    let translate = |is_supplied| {
        let mut layout = Layout::yuzu();
        layout.supplies = Supplies::ALL;
        layout.supplies[supply] = is_supplied;
        let profile = profile.with_layout(Some(layout));
        Compiler::new().translate(guest, &profile, &mut Bindings::default())
    };
    assert_eq!(
        translate(false).err().map(|it| it.kind),
        Some(ErrorKind::NotInLayout(supply.key()))
    );
    translate(true).unwrap();
}

#[test]
fn our_own_buffers_are_refused_by_name() {
    let full = Profile::vulkan_full();
    let wide = Dispatch::lanes("ATOM.E.MAX.U64 R0, [R250], R0;", &[[1, 2]], 2);
    assert_needs(&wide.case(), full.without(Feature::Int64Atomics), Supply::Lock);

    let untraced = Dispatch::new("S2R R0, SR_TID.X; MOV R1, R0; STG.E [R0], R0; EXIT;");
    let untraced = untraced.state(|state| state.storage_descriptors = [None; _]);
    assert_needs(&untraced.case(), full, Supply::MemoryMap);

    let mut small = full;
    (small.limits.uniform_buffers, small.limits.shared_memory_bytes) = (1, 16);
    let banks = Dispatch::lanes("MOV R0, c[3][0]; IADD R0, R0, c[4][0];", &[[0]], 1);
    assert_needs(&banks.case(), small, Supply::BanksAsStorage);
    let shared = Dispatch::lanes("STS [R0], R0; BAR.SYNC 0x0; LDS R0, [R1];", &[[0, 4]], 1);
    assert_needs(&shared.shared_memory(1024).case(), small, Supply::WorkgroupScratch);

    let recorded = corpus_case("idioms/feedback_beside_fragment_reader");
    assert_needs(&recorded, full.without(Feature::TransformFeedback), Supply::EmulatedDraws);
}

#[test]
fn without_a_memory_map_an_address_is_looked_for_in_the_bound_buffers() {
    let address = Dispatch::address(2) + 4;
    let dispatch =
        Dispatch::lanes("LDG.E R0, [R0];", &[[address as u32, (address >> 32) as u32]], 1);
    assert_eq!(dispatch.buffer(2, &[5_u32, 6]).run(&ryujinx(Profile::vulkan_full())), [6]);
}

#[test]
fn a_signed_minimum_needs_a_signed_view_only_in_glsl() {
    let body =
        "SUATOM.D.2D.MIN.S32.IGN R1, [RZ], R0, 0x1; SUATOM.D.2D.MAX.S32.IGN R0, [RZ], R0, 0x1;";
    let image = Texture::new(Dimension::D2, Format::R32Sint, [1, 1, 1]);
    let dispatch = Dispatch::lanes(body, &[[-3_i32 as u32]], 2).texture(1, image, &[5]);
    assert_eq!(dispatch.run(&yuzu(Profile::vulkan_full())), [-3_i32 as u32, 5]);
    assert_needs(&dispatch.case(), Profile::opengl(), Supply::R32SintViews);
}

#[test]
fn handles_that_a_renderer_cannot_follow_are_refused_by_name() {
    let (texture, texels) = square(1.0, 0.0);
    let sampling = |handle: &str| {
        let body = format!("{handle}; TEX.B.LZ R0, R2, R4, 0x0, 2D, 0x1;");
        Dispatch::lanes(&body, &[[0; 4]], 1).texture(1, texture, &texels)
    };
    let full = Profile::vulkan_full();
    assert_needs(&sampling("MOV R4, 0x1").case(), full, Supply::ConstantTextures);
    let with_sampler = sampling("MOV R4, c[0][4]; LOP32I.OR R4, R4, 0x100000");
    assert_needs(&with_sampler.case(), full, Supply::ConstantSamplers);
    let any = sampling("MOV R4, R0")
        .state(|it| (it.texture_pool_size, it.sampler_pool_size) = (4096, 4096));
    assert_needs(&any.case(), full, Supply::Pools);

    let stored =
        Dispatch::lanes("SUST.P.2D.IGN [RZ], R0, 0x1;", &[[0]], 1).texture(1, texture, &texels);
    assert_needs(
        &stored.state(|it| it.resolution_scaling = true).case(),
        full,
        Supply::UnscaledTextures,
    );
}

#[test]
fn cases_with_every_kind_of_binding_are_right() {
    let mut compiler = Compiler::new().without_verification();
    for profile in
        [yuzu(Profile::vulkan_full()), ryujinx(Profile::vulkan_full()), ryujinx(Profile::opengl())]
    {
        // The first case that has each kind, alone or as an array, and each stage.
        let mut seen = std::collections::HashSet::new();
        let suites = ["game/", "images/", "textures/"];
        for name in heaviside_tests::corpus()
            .iter()
            .filter(|name| suites.iter().any(|it| name.starts_with(it)))
        {
            let case = corpus_case(name);
            let Ok(translation) = compiler.translate(&case, &profile, &mut Bindings::default())
            else {
                continue;
            };
            let known = seen.len();
            let tables = translation.shaders.iter().map(|shader| &shader.resources);
            let kinds = |table: &'_ ResourceTable| {
                let stage = |kind| (kind == BindingKind::UniformBuffer).then_some(table.stage);
                Vec::from_iter(
                    table.bindings.iter().map(|it| (it.kind, it.count > 1, stage(it.kind))),
                )
            };
            seen.extend(tables.flat_map(kinds));
            if seen.len() > known {
                judge(&case, &profile).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
        assert!(seen.len() >= 10, "{seen:?}");
    }
}
