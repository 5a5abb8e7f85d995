//! `heaviside cache`, and cache files as inputs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use heaviside::{Profile, Snapshot};
use heaviside_cache::file::{Attachment, Entry, PipelineKey, Reader, Writer};
use heaviside_cache::{Cache, Options, Request};
use walkdir::WalkDir;

/// Runs a command line in which `@` stands for the corpus. Gives the status and all that it printed.
fn heaviside(folder: &Path, line: &str) -> (i32, String) {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/corpus");
    let arguments = line.split(' ').map(|argument| argument.replace('@', corpus));
    let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[track_caller]
fn succeed(folder: &Path, line: &str) -> String {
    let (status, text) = heaviside(folder, line);
    assert_eq!(status, 0, "{text}");
    text
}

fn files_under(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| (path.strip_prefix(root).unwrap().into(), fs::read(&path).unwrap());
    paths.filter(|path| path.is_file()).map(read).collect()
}

fn entries(path: &Path) -> Vec<Entry> {
    Reader::open(path).unwrap().entries().map(Result::unwrap).collect()
}

#[test]
fn compiling_a_cache_gives_what_compiling_its_inputs_gives() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, inputs) = (folder.path(), "@/smoke @/game/pbr_basic @/textures");
    succeed(folder, &format!("cache add game.hvcache {inputs}"));
    assert!(
        succeed(folder, &format!("cache add game.hvcache {inputs}")).starts_with("0 pipelines")
    );
    for profile in ["vulkan", "opengl"] {
        succeed(folder, &format!("compile -p {profile} -o {profile}/direct {inputs}"));
        succeed(folder, &format!("compile -p {profile} -o {profile} game.hvcache"));
        let [direct, cached] =
            ["direct", "game.hvcache"].map(|name| files_under(&folder.join(profile).join(name)));
        assert!(direct.len() > 20 && direct == cached);
    }
    assert!(succeed(folder, "cache verify game.hvcache").ends_with("0 failed, 0 damaged\n"));
    let line = |line: &str| line.contains("\tlinked\tvertex:") && line.ends_with("\tpbr_basic");
    assert!(succeed(folder, "cache list game.hvcache").lines().any(line));
}

#[test]
fn merging_and_adding_keep_every_key() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, "cache add a @/game/sky");
    succeed(folder, "cache add b @/game/ssao @/game/sky");
    let mut sky = entries(&folder.join("a")).remove(0);
    let keys = [1, 2].map(|byte| Attachment::Key(PipelineKey { api: None, bytes: vec![byte] }));
    sky.attachments.extend(keys);
    Writer::open(folder.join("b")).unwrap().add(std::slice::from_ref(&sky)).unwrap();
    for command in ["merge", "add"] {
        let summary = succeed(folder, &format!("cache {command} {command} a b"));
        assert_eq!(summary, "2 pipelines added, 2 in all\n");
        assert_eq!(entries(&folder.join(command))[0], sky);
    }
}

#[test]
fn damage_is_reported_and_a_merge_salvages_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), folder.path().join("old"));
    succeed(folder, "cache add old @/game/sky @/game/ssao");
    let mut bytes = fs::read(&path).unwrap();
    let name = bytes.windows(4).position(|it| it == b"ssao").unwrap();
    bytes[name] ^= 1;
    fs::write(&path, bytes).unwrap();
    for line in ["cache verify old", "cache list old", "compile -o out old", "cache merge new old"]
    {
        let (status, text) = heaviside(folder, line);
        assert!(status == 1 && text.contains("old: damage at pipeline 2"), "{line}: {text}");
    }
    assert!(succeed(folder, "cache verify new").starts_with("2 translated"));
    assert_eq!(heaviside(folder, "cache list missing").0, 1);
    assert!(!folder.join("missing").exists());
}

#[test]
fn names_in_a_file_stay_under_the_output_folder_and_apart() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), folder.path().join("file"));
    succeed(folder, "cache add file @/game/sky");
    let mut entry = entries(&path).remove(0);
    let names = [r#"["..", "..", "up"]"#, r#"["../../up"]"#, r#"["SKY"]"#, r#"["", ""]"#];
    entry.attachments = names.map(|it| Attachment::Note(format!(r#"{{"name": {it}}}"#))).into();
    Writer::open(&path).unwrap().add(&[entry]).unwrap();
    succeed(folder, "compile -o out file");
    assert_eq!(files_under(&folder.join("out/file")).len(), 5 * 4);
    assert!(!folder.join("out/file/SKY").exists());
}

#[test]
fn verify_reproduces_a_report() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, "cache add file @/game/sky");
    let guest: Snapshot = entries(&folder.join("file")).remove(0).capture.snapshot;
    let mut profile = Profile::vulkan();
    (profile.limits.uniform_buffers, profile.limits.storage_buffers) = (0, 0);
    let cache: Cache = Cache::new(Options::new(profile));
    let pipeline = cache.identify(&guest, Request::default());
    let error = cache.get_or_translate(&pipeline, &guest).shaders().unwrap_err().to_string();
    cache.save_report(&pipeline, &guest, folder.join("report")).unwrap();
    let (status, text) = heaviside(folder, "cache verify report");
    assert!(status == 1 && text.contains(&error), "{text}");
}
