//! Times `heaviside compile` on generated folders of distinct, game-sized programs.
//!
//! `cargo bench -p heaviside-cli --bench batch -- 20000 200000` takes the sizes of the folders.
//! They are made in the system's temporary folder. With `--cold`, the inputs start on the disk
//! and not in memory.
#![allow(clippy::print_stdout, reason = "the figures are the result")]

use std::fmt::Display;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Result, anyhow, ensure};
use heaviside_isa::{Instruction, Operation, Source, is_scheduling_word};
use walkdir::WalkDir;

/// Where the code of a graphics program starts in the corpus's DKSH files.
const CODE_START: usize = 0x180;

/// A file of the `game` suite, with a multiplication whose factor can be replaced.
struct Template {
    file: Vec<u8>,
    at: usize,
}

impl Template {
    fn new(file: Vec<u8>) -> Option<Self> {
        let words = (CODE_START..file.len()).step_by(8);
        let mut instructions = words.filter(|&at| !is_scheduling_word(at as u32));
        let at = instructions.find(|&at| with_factor(&file[at..], 0).is_some())?;
        Some(Self { file, at })
    }

    fn variant(&self, number: u32) -> Option<Vec<u8>> {
        let mut file = self.file.clone();
        file[self.at..][..8].copy_from_slice(&with_factor(&self.file[self.at..], number)?);
        Some(file)
    }
}

/// An `FMUL` by the float that is `number` steps of an immediate above 2.
fn with_factor(code: &[u8], number: u32) -> Option<[u8; 8]> {
    let instruction = Instruction::decode(u64::from_le_bytes(*code.first_chunk()?))?;
    let Operation::Fmul(mut multiply) = instruction.operation()? else { return None };
    multiply.b = Source::Immediate(2f32.to_bits() + (number << 12));
    Some(Instruction::encode(instruction.guard(), Operation::Fmul(multiply))?.bits().to_le_bytes())
}

/// Fills a folder, and gives the mean size of a file.
fn generate(folder: &Path, count: usize) -> Result<usize> {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/corpus/game");
    let mut files = Vec::new();
    for entry in WalkDir::new(suite) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "dksh") {
            files.push(fs::read(path)?);
        }
    }
    files.sort();
    files.dedup();
    let templates: Vec<_> = files.into_iter().filter_map(Template::new).collect();
    fs::create_dir(folder)?;
    let mut bytes = 0;
    for index in 0..count {
        let file = templates[index % templates.len()].variant((index / templates.len()) as u32);
        let file = file.ok_or_else(|| anyhow!("too many programs"))?;
        bytes += file.len();
        fs::write(folder.join(format!("{index:06}.dksh")), file)?;
    }
    Ok(bytes / count)
}

/// The number after `key` in one of Linux's files on a process.
fn statistic(process: impl Display, file: &str, key: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{process}/{file}")).ok()?;
    text.split_once(key)?.1.split_whitespace().next()?.parse().ok()
}

/// What this process's finished children have used, on Linux: seconds outside the kernel, seconds
/// inside it, and megabytes read from the disk.
fn usage() -> Option<[f64; 3]> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let times = fs::read_to_string("/proc/self/stat").ok()?;
    let mut fields = times.rsplit_once(')')?.1.split_whitespace().skip(13);
    let mut seconds = || Some(fields.next()?.parse::<f64>().ok()? / TICKS_PER_SECOND);
    Some([seconds()?, seconds()?, statistic("self", "io", "read_bytes:")? as f64 / 1e6])
}

/// Waits until the system has written all that it holds back.
fn flush() -> Result<()> {
    ensure!(!cfg!(unix) || Command::new("sync").status()?.success(), "sync failed");
    Ok(())
}

/// Brings a file into the system's memory.
fn load(file: &Path) -> Result<()> {
    Ok(fs::read(file).map(drop)?)
}

/// Leaves a file's contents on the disk alone.
fn evict(file: &Path) -> Result<()> {
    cfg_select! {
        target_os = "linux" => {
            Ok(rustix::fs::fadvise(fs::File::open(file)?, 0, None, rustix::fs::Advice::DontNeed)?)
        }
        _ => Err(anyhow!("only Linux can be made to forget {}", file.display())),
    }
}

fn has_flag(flag: &str) -> bool {
    env::args().any(|argument| argument == flag)
}

fn measure(folder: &Path, count: usize) -> Result<()> {
    let mean_bytes = generate(&folder.join("dumps"), count)?;
    flush()?;
    // A large folder takes so long to make that the system may have let go of its first files.
    let prepare = if has_flag("--cold") { evict } else { load };
    folder.join("dumps").read_dir()?.try_for_each(|entry| prepare(&entry?.path()))?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
    command.current_dir(folder).args(["compile", "dumps", "--out", "out", "--jobs", "2", "--json"]);
    let (start, before) = (Instant::now(), usage());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = peak.max(statistic(child.id(), "status", "VmHWM:"));
        thread::sleep(Duration::from_millis(10));
    }
    let (until_exit, after) = (start.elapsed(), usage());
    // A small batch ends before the system starts to write it out, and a large one does not.
    flush()?;
    let until_flushed = start.elapsed();

    let summary: serde_json::Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
    ensure!(summary["succeeded"] == count && summary["duplicates"] == 0, "{summary}");
    println!("{count} files of {mean_bytes} bytes");
    for (end, time) in [("the command ends", until_exit), ("all is on disk", until_flushed)] {
        let rate = count as f64 / time.as_secs_f64();
        println!("  until {end}: {time:.2?}, {rate:.0} a second");
    }
    if let (Some(kilobytes), Some(before), Some(after)) = (peak, before, after) {
        let [user, system, read] = [0, 1, 2].map(|index| after[index] - before[index]);
        println!("  user {user:.2}s, system {system:.2}s, {read:.0} MB read from the disk");
        println!("  peak memory {} MB", kilobytes / 1000);
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut counts: Vec<usize> = env::args().filter_map(|argument| argument.parse().ok()).collect();
    if counts.is_empty() {
        // `cargo test --all-targets` runs this too, without the flag that `cargo bench` adds.
        counts.push(if has_flag("--bench") { 20_000 } else { 20 });
    }
    // All go at the end: after many deletions, ext4 is slow to make files for some minutes.
    let folders = counts.iter().map(|_| tempfile::tempdir()).collect::<Result<Vec<_>, _>>()?;
    folders.iter().zip(counts).try_for_each(|(folder, count)| measure(folder.path(), count))
}
