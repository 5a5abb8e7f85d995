//! The crate's modules depend on each other as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The code of a file, or of all those under a folder, without comments.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The names that some code takes from the crate's root.
fn root_names(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).flat_map(|path| {
        let group = path.strip_prefix('{').map(|group| group.split(';').next().unwrap());
        let count = if group.is_some() { usize::MAX } else { 1 };
        group.unwrap_or(path).split(',').take(count).filter_map(|item| words(item).next())
    })
}

/// Each module of the root, with those that it uses, directly or through the root's exports.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let paths = fs::read_dir(source_folder()).unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut modules = BTreeMap::from_iter(paths.map(|path| (name(&path), code_of(&path))));
    let root = modules.remove("lib").unwrap();
    let mut owners = BTreeMap::from_iter(modules.keys().map(|name| (&name[..], &name[..])));
    for export in root.split("\npub use ").skip(1) {
        let mut path = words(export.split(';').next().unwrap());
        if let Some(owner) = path.next().filter(|&owner| modules.contains_key(owner)) {
            owners.extend(path.map(|name| (name, owner)));
        }
    }
    let used = |code| root_names(code).filter_map(|name| Some((*owners.get(name)?).to_owned()));
    modules.iter().map(|(name, code)| (name.clone(), used(code).collect())).collect()
}

#[test]
fn no_circle_of_imports_crosses_a_folder() {
    let imports = imports();
    assert!(imports["lift"].contains("flow") && imports["lift"].contains("error"), "{imports:?}");
    let edges = imports.iter().flat_map(|(user, used)| used.iter().map(move |it| (user, it)));
    for circle in tarjan_scc(&DiGraphMap::<_, ()>::from_edges(edges)) {
        let has_folder = circle.iter().any(|module| source_folder().join(module).is_dir());
        assert!(circle.len() == 1 || !has_folder, "these import each other: {circle:?}");
    }
}

#[test]
fn the_lifter_knows_no_host() {
    let imports = imports();
    let (mut reached, mut next) = (vec!["lift"], 0);
    while let Some(&module) = reached.get(next) {
        let code = match source_folder().join(module) {
            folder if folder.is_dir() => code_of(&folder),
            file => code_of(&file.with_extension("rs")),
        };
        let hosts = ["Profile", "Workarounds", "Limits"];
        assert_eq!(words(&code).find(|word| hosts.contains(word)), None, "in `{module}`");
        for used in &imports[module] {
            assert_ne!(used, "lower", "`{module}` imports the passes");
            if !reached.contains(&&used[..]) {
                reached.push(used);
            }
        }
        next += 1;
    }
}
