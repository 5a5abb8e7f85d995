//! `heaviside bench`.

use std::hint::black_box;
use std::io::Write;
use std::num::NonZero;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use heaviside::{Bindings, Compiler, Guest, Profile};

use crate::input::InputOptions;
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable};

#[derive(Args)]
pub struct Bench {
    /// How many times to translate each input; the median time is printed
    #[arg(long, value_name = "N", default_value = "10")]
    repeat: NonZero<u32>,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    profile: ProfileOptions,
}

impl Bench {
    pub fn run(self) -> Result<Status> {
        let profile = self.profile.resolve()?;
        let mut compiler = Compiler::new();
        writeln!(Stdout, "case,nanoseconds,bytes")?;
        self.inputs.for_each(|origin, dump, out| {
            let mut samples = (0..self.repeat.get())
                .map(|_| time_translation(&mut compiler, dump.guest(), &profile))
                .collect::<Result<Vec<_>>>()?;
            let middle = samples.len() / 2;
            let (nanoseconds, bytes) = *samples.select_nth_unstable(middle).1;
            let mut row = csv::Writer::from_writer(out);
            row.serialize((printable(origin.mirror.display()), nanoseconds, bytes))?;
            Ok(row.flush()?)
        })
    }
}

/// The nanoseconds of one whole translation, and the bytes of its output.
fn time_translation(
    compiler: &mut Compiler,
    guest: &dyn Guest,
    profile: &Profile,
) -> Result<(u128, usize)> {
    let start = Instant::now();
    let translation = compiler.translate(black_box(guest), profile, &mut Bindings::default())?;
    let nanoseconds = start.elapsed().as_nanos();
    Ok((nanoseconds, translation.shaders.iter().map(|shader| shader.code.as_bytes().len()).sum()))
}
