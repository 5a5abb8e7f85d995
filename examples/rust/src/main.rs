//! A small emulator. Its game is a list of cases, which it renders through the pipeline cache.
//!
//! A case stands in for the guest GPU, and the replay crate for the renderer.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "it is a program")]

use std::collections::HashSet;
use std::error::Error;
use std::path::Path;

use heaviside::Profile;
use heaviside_cache::file::{PipelineKey, Reader};
use heaviside_cache::{Cache, Options, Request};
use heaviside_dumps::Case;
use heaviside_replay::{Driver, DriverOptions, Linking, Setup, check, open};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: heaviside-example PROFILE CACHE_FILE CASE...";

struct Emulator {
    driver: Box<dyn Driver>,
    cache: Cache,
    /// The variant and the fixed state of each host pipeline. A real renderer keeps the pipelines here.
    pipelines: HashSet<(u128, Vec<u8>)>,
}

impl Emulator {
    fn new(wanted: &Profile) -> Result<Self> {
        let driver = open(wanted.api, &DriverOptions::default())?;
        let cache = Cache::new(Options::new(driver.info().narrow(wanted)));
        Ok(Self { driver, cache, pipelines: HashSet::new() })
    }

    /// Trouble with the file never stops the game.
    fn boot(&mut self, path: &Path) {
        if let Err(error) = self.cache.record_to(path) {
            eprintln!("new shaders will not be saved: {error}");
        }
        let Ok(file) = Reader::open(path).inspect_err(|error| eprintln!("no warm-up: {error}"))
        else {
            return;
        };
        let warm_up = self.cache.warm_up(file, |warmed| match warmed {
            Ok(warmed) => {
                let keys = warmed.keys.into_iter().filter(|key| key.api.is_none());
                self.pipelines.extend(keys.map(|key| (warmed.variant.hash(), key.bytes)));
            }
            Err(damage) => eprintln!("{damage}"),
        });
        println!("{} pipelines warmed up", warm_up.run().warmed);
    }

    fn draw(&mut self, guest: &Case) -> Result {
        // Each case loads its programs over the last one's.
        self.cache.invalidate(0..u32::MAX);
        let pipeline = self.cache.identify(guest, Request::default());
        let variant = self.cache.get_or_translate(&pipeline, guest);
        let shaders = variant.shaders().map_err(Clone::clone)?;

        let targets = guest.description().draw.iter().flat_map(|draw| &draw.color_targets);
        let fixed_state: Vec<_> = targets.map(|&format| format as u8).collect();
        if self.pipelines.insert((variant.hash(), fixed_state.clone())) {
            self.cache.record_key(&pipeline, guest, PipelineKey { api: None, bytes: fixed_state });
        }

        let setup =
            Setup { case: guest, profile: *self.cache.profile(), linking: Linking::Together };
        let pictures = setup.run(shaders, &mut *self.driver)?;
        check(guest, &pictures).first().map_or(Ok(()), |mismatch| Err(mismatch.to_string().into()))
    }
}

fn main() -> Result {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [profile, file, cases @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let mut emulator = Emulator::new(&profile.to_str().and_then(Profile::named).ok_or(USAGE)?)?;
    emulator.boot(file.as_ref());

    let at_boot = (emulator.cache.statistics().translations, emulator.pipelines.len());
    for folder in cases {
        emulator.draw(&Case::load(folder.as_ref())?)?;
    }
    let translations = emulator.cache.statistics().translations - at_boot.0;
    let pipelines = emulator.pipelines.len() - at_boot.1;
    println!("{} draws are right", cases.len());
    println!("{translations} translations and {pipelines} new pipelines during the draws");
    Ok(emulator.cache.flush()?)
}
