//! The caches of yuzu's descendants, made from the records that yuzu and Eden wrote.

mod common;

use common::*;
use heaviside::Api;

/// A record's programs, each as it is stored, and its key.
type Record = (Vec<Vec<u8>>, Vec<u8>);

fn split(path: &str, key_bytes: usize) -> Vec<Record> {
    let file = bytes(path);
    let word = |at: usize| u32::from_le_bytes(file[at..][..4].try_into().unwrap()) as usize;
    let (mut at, mut records) = (12, Vec::new());
    while at < file.len() {
        let (count, is_compute) = (word(at), word(at + 4 + 64) == 5);
        at += 4;
        let programs = Vec::from_iter((0..count).map(|_| {
            let tables = 8 * (word(at + 8) + word(at + 16)) + 12 * (word(at + 24) + word(at + 32));
            let length = 68 + word(at) + tables + [80, 80, 80, 112, 80, 16][word(at + 64)];
            at += length;
            file[at - length..at].to_vec()
        }));
        let key = file[at..][..if is_compute { 24 } else { key_bytes }].to_vec();
        at += key.len();
        records.push((programs, key));
    }
    records
}

fn join(version: u32, records: &[Record]) -> Vec<u8> {
    let mut file = [&b"yuzucach"[..], &version.to_le_bytes()].concat();
    for (programs, key) in records {
        file.extend([&(programs.len() as u32).to_le_bytes(), &programs.concat()[..], key].concat());
    }
    file
}

fn with_keys(records: &[Record], mut change: impl FnMut(&mut Vec<u8>)) -> Vec<Record> {
    let mut records = records.to_vec();
    records.iter_mut().map(|it| &mut it.1).filter(|key| key.len() > 24).for_each(&mut change);
    records
}

/// Under a name that misleads, whole or with one graphics record alone, it gives what the original does.
#[track_caller]
fn assert_same(version: u32, records: &[Record], original: (u32, &[Record]), api: Api) {
    let name = if api == Api::Vulkan { "opengl.bin" } else { "vulkan.bin" };
    for part in [0..records.len(), 1..2] {
        let found = dumps(&[(name, &join(version, &records[part.clone()]))]);
        let wanted = dumps(&[("x", &join(original.0, &original.1[part.clone()]))]);
        assert!(found.iter().map(snapshot).eq(wanted.iter().map(snapshot)), "version {version}");
        let keys = found.into_iter().map(|it| it.key.map(|key| (key.api, key.bytes)));
        assert!(
            keys.eq(records[part].iter().map(|it| Some((Some(api), it.1.clone())))),
            "version {version}"
        );
    }
}

#[test]
fn versions_that_share_a_number_are_told_apart_by_their_contents() {
    let (vulkan, opengl) =
        (split("dumps/yuzu/vulkan.bin", 1032), split("dumps/yuzu/opengl.bin", 624));
    let eden = with_keys(&vulkan, |key| key.extend([0; 16]));
    (12..=17).for_each(|version| assert_same(version, &eden, (11, &vulkan), Api::Vulkan));
    (11..=13).for_each(|version| assert_same(version, &vulkan, (11, &vulkan), Api::Vulkan));
    (13..=15).for_each(|version| assert_same(version, &opengl, (10, &opengl), Api::OpenGl));
}

#[test]
fn citrons_table_of_component_types_is_read() {
    let vulkan = split("dumps/yuzu/vulkan.bin", 1032);
    let mut citron = vulkan.clone();
    for program in citron.iter_mut().flat_map(|it| &mut it.0) {
        let [code, types] =
            [0, 8].map(|at| u64::from_le_bytes(program[at..][..8].try_into().unwrap()));
        let at = (68 + code + 8 * types) as usize;
        program.splice(at..at, [0xff, 0xff, 0, 0, 2]);
        program.splice(24..24, 1_u64.to_le_bytes());
    }
    assert_same(11, &citron, (11, &vulkan), Api::Vulkan);
}

#[test]
fn ruzus_keys_end_where_their_flags_say() {
    let forms = [(0x28, 120), (0x20, 160), (0x01, 416), (0x00, 480), (0x68, 1056)];
    let (mut flags, mut lengths) = (forms.iter().cycle(), forms.iter().cycle());
    let eden = split("dumps/yuzu/eden/vulkan.bin", 1056);
    let eden = with_keys(&[&eden[..], &eden].concat(), |key| {
        key[48] = key[48] & 0x80 | flags.next().unwrap().0
    });
    let ruzu = with_keys(&eden, |key| key.truncate(lengths.next().unwrap().1));
    assert_same(18, &ruzu, (18, &eden), Api::Vulkan);
}

#[test]
fn an_unknown_version_is_named() {
    let error = records(&[("vulkan.bin", &join(19, &[]))]).unwrap_err().to_string();
    assert!(error.starts_with("version 19 of yuzu's cache"), "{error}");
}
