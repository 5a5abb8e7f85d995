//! The options that choose a host profile.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use heaviside::{Flag, Layout, Preset, Profile};
use heaviside_dumps::{Overlay, read_text};
use toml::{Table, Value};

use crate::status::usage;

const DEFAULT: &str = "vulkan";

#[derive(Args)]
#[command(next_help_heading = "Host")]
pub struct ProfileOptions {
    /// A built-in profile (see `profile list`) or a TOML file
    #[arg(long, short, value_name = "NAME|FILE", default_value = DEFAULT)]
    pub profile: String,
    #[command(flatten)]
    layout: LayoutOption,
    /// Changes one field of the profile (see `profile show`)
    #[arg(long, value_name = "KEY=VALUE", value_parser = Overlay::from_assignment)]
    set: Vec<Overlay>,
}

impl ProfileOptions {
    pub fn resolve(&self) -> Result<Profile> {
        resolve(&self.profile, &self.layout, &self.set)
    }

    /// The files that it may read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.layout.file().into_iter().chain([Path::new(&self.profile)])
    }
}

#[derive(Args)]
pub struct LayoutOption {
    /// Binds as an existing renderer does: `yuzu`, `ryujinx` or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    layout: Option<String>,
}

impl LayoutOption {
    /// The file that it may read.
    pub fn file(&self) -> Option<&Path> {
        self.layout.as_deref().map(Path::new)
    }

    fn resolve(&self) -> Result<Option<Layout>> {
        let resolve = |name| match built_in_layout(name) {
            Err(_) if looks_like_file(Path::new(name)) => layout_from_file(name),
            layout => layout,
        };
        self.layout.as_deref().map(resolve).transpose()
    }
}

fn built_in_layout(name: &str) -> Result<Layout> {
    Layout::named(name).ok_or_else(|| {
        anyhow!("unknown layout `{name}`; the built-in ones are {}", Layout::NAMES.join(", "))
    })
}

/// A file is a whole layout, or holds changes to the built-in one that its `base` key names.
fn layout_from_file(path: &str) -> Result<Layout> {
    let about = || format!("the layout {path}");
    let mut changes: Table =
        read_text(path.as_ref()).with_context(about)?.parse().with_context(about)?;
    let mut fields = Table::new();
    if let Some(base) = changes.remove("base") {
        fields =
            Table::try_from(built_in_layout(&base.try_into::<String>().with_context(about)?)?)?;
    }
    // A layout is a table of tables, each of whose fields is given whole.
    for (name, change) in changes {
        match (fields.get_mut(&name), change) {
            (Some(Value::Table(known)), Value::Table(change)) => known.extend(change),
            (_, change) => _ = fields.insert(name, change),
        }
    }
    fields.try_into().with_context(about)
}

/// A built-in profile or a file's, with changes.
pub fn resolve(name: &str, layout: &LayoutOption, changes: &[Overlay]) -> Result<Profile> {
    let mut profile = match preset(name) {
        Err(_) if looks_like_file(Path::new(name)) => from_file(name),
        preset => preset,
    }
    .map_err(usage)?;
    profile.layout = layout.resolve().map_err(usage)?.or(profile.layout);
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
    if changes.changes("layout") {
        profile.layout.get_or_insert_default();
    }
    changes.apply(profile)?;
    heirs.into_iter().for_each(|heir| profile[heir] = true);
    Ok(())
}
