//! The options that choose a host profile.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use heaviside::{Flag, Preset, Profile};
use heaviside_dumps::{Overlay, read_text};

use crate::status::usage;

const DEFAULT: &str = "vulkan";

#[derive(Args)]
#[command(next_help_heading = "Host")]
pub struct ProfileOptions {
    /// A built-in profile (see `profile list`) or a TOML file
    #[arg(long, short, value_name = "NAME|FILE", default_value = DEFAULT)]
    pub profile: String,
    /// Changes one field of the profile (see `profile show`)
    #[arg(long, value_name = "KEY=VALUE", value_parser = Overlay::from_assignment)]
    set: Vec<Overlay>,
}

impl ProfileOptions {
    pub fn resolve(&self) -> Result<Profile> {
        resolve(&self.profile, &self.set)
    }
}

/// A built-in profile or a file's, with changes.
pub fn resolve(name: &str, changes: &[Overlay]) -> Result<Profile> {
    let mut profile = match preset(name) {
        Err(_) if looks_like_file(Path::new(name)) => from_file(name),
        preset => preset,
    }
    .map_err(usage)?;
    changes.iter().try_for_each(|change| apply(change.clone(), &mut profile)).map_err(usage)?;
    Ok(profile)
}

fn looks_like_file(path: &Path) -> bool {
    path.extension().is_some() || path.exists()
}

fn preset(name: &str) -> Result<Profile> {
    Profile::named(name).ok_or_else(|| {
        let names: Vec<_> = Preset::ALL.iter().map(|preset| preset.name).collect();
        anyhow!("unknown profile `{name}`; the built-in ones are {}", names.join(", "))
    })
}

/// A file is a whole profile, or holds changes to the preset that its `base` key names.
fn from_file(path: &str) -> Result<Profile> {
    let text = read_text(path.as_ref()).with_context(|| format!("the profile {path}"))?;
    // A whole one must not inherit from a preset the fields that were added after it was written.
    if let Ok(whole) = toml::from_str(&text) {
        return Ok(whole);
    }
    let mut changes = Overlay::from_toml(path, &text)?;
    let base: Option<String> = changes.take("base")?;
    let mut profile = preset(base.as_deref().unwrap_or(DEFAULT))?;
    apply(changes, &mut profile).with_context(|| path.to_owned())?;
    Ok(profile)
}

fn apply(mut changes: Overlay, profile: &mut Profile) -> Result<()> {
    let mut heirs = Vec::new();
    for (table, key, heir) in Flag::retired() {
        let is_set = changes.take(&format!("{table}.{key}"))?.or(changes.take(key)?);
        heirs.extend(heir.filter(|_| is_set == Some(true)));
    }
    changes.apply(profile)?;
    heirs.into_iter().for_each(|heir| profile[heir] = true);
    Ok(())
}
