//! Running the command in a temporary folder.
#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");
pub const RED: &str = ".stage fragment\n.color 0 r\nMOV32I R0, 0x3f800000 ;\nEXIT ;\n";

pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A command line in which `@` stands for the workspace's `tests`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
        command.current_dir(&self.0).args(line.split(' ').map(|it| it.replace('@', TESTS)));
        command
    }

    /// Checks the exit status of a command line, and gives its output and its errors.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> [String; 2] {
        let output = self.command(line).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "{texts:?}");
        texts
    }

    pub fn files(&self, under: &str) -> Vec<String> {
        let root = self.0.path().join(under);
        let entries = WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let relative = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
        entries.filter(|it| it.file_type().is_file()).map(|it| relative(it.path())).collect()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a case of the corpus.
    pub fn copy_case(&self, case: &str, name: &str) {
        for file in Path::new(TESTS).join("corpus").join(case).read_dir().unwrap().flatten() {
            self.write(
                &format!("{name}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
    }
}
