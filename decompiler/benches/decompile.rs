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
        let (start, mut best) = (Instant::now(), 0.0f64);
        while start.elapsed() < DURATION {
            let (round, mut programs) = (Instant::now(), 0.0);
            for dump in &dumps {
                programs += decompiler.decompile(dump, &options)?.len() as f64;
            }
            best = best.max(programs / round.elapsed().as_secs_f64());
        }
        println!("{name}: {best:.0} programs a second");
    }
    Ok(())
}
