//! `version-1.hvcache` was written by the first release, and must never be written again.

use heaviside::*;
use heaviside_cache::Capture;
use heaviside_cache::file::{Attachment, Entry};

use crate::*;

/// A guest with every field of the first release's state away from its default.
fn full_guest() -> Snapshot {
    let at = |offset| ConstantAddress { bank: 0, offset };
    let mut guest = textured(Format::Rgb10a2Uint);
    let stage = guest.stages.entry(Stage::Geometry).or_default();
    stage.constants.insert(at(8), 0xdead_beef);
    let second = Some(HandlePart { address: at(12), shift: 20, mask: 0xfff0_0000 });
    let texture = TextureInfo::new(Dimension::CubeArray, Format::D32Float);
    let texture = texture.with_unnormalized(true).with_multisample(true);
    stage.textures.insert(HandleLocation { second, ..HANDLE }, texture);

    let state = &mut guest.state;
    (state.texture_handle_bank, state.literal_bank) = (2, Some(1));
    state.draw_parameters =
        Some(DrawParameters { base_vertex: at(16), base_instance: at(20), draw_index: at(24) });
    state.storage_descriptors[1] = Some(DescriptorTable { first: at(0x110), count: 16 });
    (state.shared_window, state.local_window) = (Some(1 << 24), Some(2 << 24));
    state.bank_sizes[4] = Some([256; 18]);
    (state.texture_pool_size, state.sampler_pool_size) = (100, 10);
    (state.shared_memory_size, state.local_memory_size) = (1024, 64);
    state.attribute_types[3] = AttributeType::SignedScaled;
    state.input_topology = InputTopology::LinesAdjacency;
    state.tessellation.primitive = TessellationPrimitive::Quads;
    state.tessellation.spacing = TessellationSpacing::FractionalOdd;
    (state.tessellation.clockwise, state.tessellation.point_mode) = (true, true);
    state.passthrough_skip_mask[2] = 0xf0;
    state.transform_feedback =
        vec![FeedbackBuffer { stream: 1, stride: 8, attributes: vec![28, 0] }];
    (state.clip_distances, state.alpha_test) = (Some(3), Some(Comparison::GreaterEqual));
    (state.target_types[7], state.bgra_targets) = (Some(ComponentType::Sint), 0x80);
    (state.depth_from_minus_one, state.viewport_transform_off) = (true, true);
    (state.fixed_point_size, state.y_negate, state.resolution_scaling) = (true, true, true);
    (state.early_fragment_tests, state.dual_source_blending) = (true, true);
    state.alpha_to_coverage_dither = true;
    guest
}

fn untextured() -> Snapshot {
    let mut snapshot = textured(Format::R8Unorm);
    snapshot.stages.clear();
    snapshot
}

fn copy_of_version_1() -> (PathBuf, TempDir) {
    let (path, folder) = new_path();
    std::fs::write(&path, include_bytes!("version-1.hvcache")).unwrap();
    (path, folder)
}

#[test]
fn a_version_1_file_reads_as_it_was_written() {
    let (path, _folder) = copy_of_version_1();
    let entries: Vec<Entry> = Reader::open(&path).unwrap().entries().map(Result::unwrap).collect();
    let mut alone = Request { stage: Some(Stage::Compute), ..Request::default() };
    (alone.bindings.unified.binding, alone.bindings.push_constant_offset) = (5, 16);
    assert_eq!(entries[0].capture, Capture::of_snapshot(full_guest(), alone));
    let [Attachment::Key(key), Attachment::Note(note), Attachment::Report(profile)] =
        &entries[0].attachments[..]
    else {
        panic!("{:?}", entries[0].attachments)
    };
    assert_eq!((key, &note[..], profile.api), (&crate::key(9), "a note", Api::OpenGl));
}

#[test]
fn a_version_1_file_warms_up_and_grows() {
    let ((path, _folder), cache) = (copy_of_version_1(), new_cache());
    assert_eq!(warm(&cache, Reader::open(&path).unwrap()).1, []);
    let translations = cache.statistics().translations;
    for guest in [textured(Format::R32Uint), untextured(), numbered(1)] {
        assert_right(&draw(&cache, &guest), &guest, cache.profile());
    }
    assert_eq!(cache.statistics().translations, translations);
    write_numbered(&path, 2..3);
    assert_eq!(Reader::open(&path).unwrap().entries().flatten().count(), 5);
}
