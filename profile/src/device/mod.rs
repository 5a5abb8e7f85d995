//! From what a device reports to its profile.

mod driver;
pub(crate) mod faults;
mod json;
mod opengl;
mod vulkan;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::driver::Driver;
use self::driver::Identity;
use crate::{Api, Profile};

/// Why a report gives no profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// It lacks a value without which the driver's faults cannot be known.
    #[error("the report lacks `{0}`")]
    Missing(&'static str),
    /// The device's API is older than any that the output runs on.
    #[error("the device lacks {0}")]
    TooOld(&'static str),
    /// The text is not a report.
    #[error("not a report of a Vulkan device: {0}")]
    Malformed(String),
}

/// What a device says of itself, under the names of its API's specification.
///
/// A feature that is not given counts as absent, and a limit as the least that the API allows, so a
/// short report gives a slow profile and not a wrong one. [`Report::unanswered`] lists what more would
/// help. Names are compared without case or underscores, and those that do not matter are ignored.
///
/// ```
/// # use heaviside_profile::{Api, Report};
/// let mut report = Report::new(Api::Vulkan);
/// report.set("apiVersion", 1 << 22 | 3 << 12);
/// report.set("vendorID", 0x8086);
/// report.set("driverID", 5);
/// report.set("shaderInt64", true);
/// report.add_extension("VK_EXT_robustness2");
///
/// let profile = report.profile()?;
/// assert!(profile.features.int64 && profile.workarounds.avoid_clamp);
/// assert!(report.unanswered().contains(&"shaderFloat64"));
/// # Ok::<(), heaviside_profile::ReportError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    api: Api,
    numbers: BTreeMap<String, i64>,
    texts: BTreeMap<String, String>,
    extensions: BTreeSet<String>,
}

impl Report {
    /// A report with nothing in it.
    pub fn new(api: Api) -> Self {
        let (numbers, texts, extensions) = Default::default();
        Self { api, numbers, texts, extensions }
    }

    /// Gives a feature, a limit, an enumerant or a mask of flags, such as `maxPushConstantsSize` or
    /// `GL_MAX_VERTEX_ATTRIBS`.
    pub fn set(&mut self, name: &str, value: impl Into<i64>) {
        self.numbers.insert(normalised(name), value.into());
    }

    /// Gives a string, such as `driverInfo` or `GL_RENDERER`.
    pub fn set_text(&mut self, name: &str, text: &str) {
        self.texts.insert(normalised(name), text.into());
    }

    /// Gives one of the device's extensions.
    pub fn add_extension(&mut self, name: &str) {
        self.extensions.insert(name.into());
    }

    /// The string of this name, if it has been given.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts.get(&normalised(name)).map(String::as_str)
    }

    /// The profile to translate for: what the device has, less what its driver gets wrong, and with
    /// the workarounds that the driver needs.
    pub fn profile(&self) -> Result<Profile, ReportError> {
        let answers = Answers::of(self);
        Ok(faults::of_device(&answers.identity()?, answers.claims()?))
    }

    /// What the device says that it has, with none of its driver's faults taken into account.
    pub fn claims(&self) -> Result<Profile, ReportError> {
        Answers::of(self).claims()
    }

    /// The names that [`Report::profile`] looks for, and does not find.
    pub fn unanswered(&self) -> Vec<&'static str> {
        let answers = Answers::of(self);
        // Only the questions matter here.
        let _ = (answers.identity(), answers.claims());
        answers.unanswered.into_inner().into_iter().collect()
    }
}

/// Makes `shader_int8` and `shaderInt8` one name.
fn normalised(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

/// Reads a report, and notes what it lacks.
struct Answers<'a> {
    report: &'a Report,
    unanswered: RefCell<BTreeSet<&'static str>>,
}

impl<'a> Answers<'a> {
    fn of(report: &'a Report) -> Self {
        Self { report, unanswered: RefCell::default() }
    }

    fn identity(&self) -> Result<Identity, ReportError> {
        match self.report.api {
            Api::Vulkan => Identity::of_vulkan(self),
            Api::OpenGl => Identity::of_opengl(self),
        }
    }

    fn claims(&self) -> Result<Profile, ReportError> {
        match self.report.api {
            Api::Vulkan => vulkan::claims(self),
            Api::OpenGl => opengl::claims(self),
        }
    }

    fn noted<T>(&self, name: &'static str, answer: Option<T>) -> Option<T> {
        self.unanswered.borrow_mut().extend(answer.is_none().then_some(name));
        answer
    }

    fn number(&self, name: &'static str) -> Option<i64> {
        self.noted(name, self.report.numbers.get(&normalised(name)).copied())
    }

    fn text(&self, name: &'static str) -> Option<&'a str> {
        self.noted(name, self.report.text(name))
    }

    fn has(&self, feature: &'static str) -> bool {
        self.number(feature).is_some_and(|value| value != 0)
    }

    /// Asks for each, even after one is absent.
    fn has_all(&self, features: &[&'static str]) -> bool {
        features.iter().filter(|feature| self.has(feature)).count() == features.len()
    }

    fn has_bits(&self, mask: &'static str, bits: u32) -> bool {
        self.limit(mask, 0) & bits == bits
    }

    fn has_extension(&self, name: &str) -> bool {
        self.report.extensions.contains(name)
    }

    fn limit(&self, name: &'static str, promised: u32) -> u32 {
        self.number(name).map_or(promised, |value| value.clamp(0, u32::MAX.into()) as u32)
    }

    /// The least of several limits.
    fn least(&self, names: &[&'static str], promised: u32) -> u32 {
        names.iter().map(|name| self.limit(name, promised)).min().unwrap_or(promised)
    }

    /// Whether a range of gather offsets holds the guest's six bits. Both APIs promise only four.
    fn has_guest_gather_offsets(&self, range: [&'static str; 2]) -> bool {
        matches!(range.map(|name| self.number(name)), [Some(..=-32), Some(31..)])
    }
}
