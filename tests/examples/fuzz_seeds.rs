//! Writes first inputs for the fuzz targets into a folder, from the project's own test files.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use heaviside::{Compiler, Profile, ProgramKind};
use heaviside_cache::file::{Attachment, Entry, Writer};
use heaviside_cache::{Capture, Request};
use heaviside_isa::{DisassemblyOptions, ProgramHeader, disassemble};
use heaviside_replay::Linking;
use heaviside_tests::{corpus, corpus_case, corpus_folder, granting};
use input::{SEPARATOR, SETTINGS_BYTES};

#[path = "../../fuzz/src/input.rs"]
#[allow(dead_code, reason = "the fuzz targets use the rest")]
mod input;

/// Larger inputs slow a fuzzer down more than they help it.
const LARGEST: usize = 40 << 10;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

struct Seeds {
    folder: PathBuf,
    count: usize,
}

impl Seeds {
    fn add(&mut self, target: &str, input: impl AsRef<[u8]>) -> Result {
        if input.as_ref().len() <= LARGEST {
            self.count += 1;
            fs::create_dir_all(self.folder.join(target))?;
            fs::write(self.folder.join(target).join(self.count.to_string()), input)?;
        }
        Ok(())
    }

    fn add_files(&mut self, files: &[PathBuf]) -> Result {
        let mut parts = Vec::new();
        for file in files {
            parts.push(file.file_name().unwrap_or_default().as_encoded_bytes().to_vec());
            parts.push(fs::read(file)?);
        }
        self.add("files", parts.join(SEPARATOR))
    }

    /// Each file of a tree alone, and the files of each folder together.
    fn add_tree(&mut self, folder: &Path) -> Result {
        let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let (files, folders): (Vec<_>, Vec<_>) =
            paths.collect::<Result<Vec<_>>>()?.into_iter().partition(|path| path.is_file());
        files.chunks(1).chain([&files[..]]).try_for_each(|files| self.add_files(files))?;
        folders.iter().try_for_each(|folder| self.add_tree(folder))
    }

    /// Each container with its dictionary, and with a program to put into it.
    fn add_containers(&mut self, folder: &Path) -> Result {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            for other in ["dictionary.zsdic", "table.code"] {
                self.add_files(&[path.clone(), folder.join(other)])?;
            }
        }
        Ok(())
    }

    fn add_case(&mut self, name: &str, is_sampled: bool) -> Result {
        let (case, mut compiler, mut programs) = (corpus_case(name), Compiler::new(), Vec::new());
        for kind in ProgramKind::ALL {
            let Some(program) = case.code(kind) else { continue };
            programs.push([&[kind as u8], program].concat());
            let (header, code) = program.split_at(kind.header_bytes() as usize);
            let header = header.try_into().ok().map(ProgramHeader::from_bytes);
            let options = DisassemblyOptions { header, scheduling_words: false, labels: true };
            self.add("assembler", disassemble(&code[..code.len().min(512)], options))?;
            self.add("decoder", &code[..code.len().min(256)])?;
        }
        self.add("code", [vec![0; SETTINGS_BYTES], programs.join(SEPARATOR)].concat())?;
        if !is_sampled {
            return Ok(());
        }
        self.add_tree(&corpus_folder(name))?;
        let profile = granting(&case, &Profile::vulkan_minimal(), Linking::Together);
        for (_, text) in compiler.ir_text(&case, &profile, None)? {
            self.add("ir", text)?;
        }
        self.add_cache(Capture::new(&mut compiler, &case, Request::default()))
    }

    fn add_cache(&mut self, capture: Capture) -> Result {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("seed.hvcache");
        let attachments = vec![Attachment::Report(Profile::opengl())];
        Writer::open(&path)?.add(&[Entry { capture, attachments }])?;
        let (database, mut records) = (rusqlite::Connection::open(&path)?, Vec::new());
        for table in ["pipelines", "attachments", "programs"] {
            let mut select = database.prepare(&format!("SELECT data FROM {table}"))?;
            for row in select.query_map((), |row| row.get::<_, Vec<u8>>(0))? {
                records.push(lz4_flex::block::decompress_size_prepended(&row?)?);
            }
        }
        self.add("cache_record", records.join(SEPARATOR))?;
        self.add("cache_file", fs::read(path)?)
    }
}

fn main() -> Result {
    let folder = env::args_os().nth(1).ok_or("name a folder, such as fuzz/corpus")?.into();
    let mut seeds = Seeds { folder, count: 0 };
    for (index, name) in corpus().iter().enumerate() {
        seeds.add_case(name, index % 12 == 0)?;
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let noise = std::iter::repeat_with(|| random.u8(..)).take(SETTINGS_BYTES + 400);
        seeds.add("instructions", Vec::from_iter(noise))?;
    }
    let dumps = Path::new(env!("CARGO_MANIFEST_DIR")).join("dumps");
    seeds.add_containers(&dumps.join("containers"))?;
    seeds.add_tree(&dumps)
}
