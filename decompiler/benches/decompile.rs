//! Prints how many programs a second one core decompiles, for each suite or case that is named.
#![allow(clippy::print_stdout, reason = "the figures are its result")]

use std::path::Path;
use std::time::{Duration, Instant};

use heaviside_decompiler::{Decompiler, Options};
use heaviside_dumps::{Case, Dump, is_case};

const DURATION: Duration = Duration::from_secs(3);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut names: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    names.extend(names.is_empty().then(|| "game".to_owned()));
    for name in names {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus").join(&name);
        let folders = folder.read_dir()?.flatten().map(|it| it.path()).chain([folder.clone()]);
        let dumps = folders.filter(|it| is_case(it)).map(|it| Case::load(&it).map(Dump::from));
        let dumps = dumps.collect::<Result<Vec<_>, _>>()?;
        let (mut decompiler, options) = (Decompiler::new(), Options::default());
        // The best time of each pipeline is short enough to escape other work on the machine.
        let (start, mut best) = (Instant::now(), vec![(Duration::MAX, 0); dumps.len()]);
        while start.elapsed() < DURATION {
            for (dump, best) in dumps.iter().zip(&mut best) {
                let began = Instant::now();
                let programs = decompiler.decompile(dump, &options)?.len();
                *best = (best.0.min(began.elapsed()), programs);
            }
        }
        let time: Duration = best.iter().map(|it| it.0).sum();
        let programs: usize = best.iter().map(|it| it.1).sum();
        println!("{name}: {:.1} programs a second", programs as f64 / time.as_secs_f64());
    }
    Ok(())
}
