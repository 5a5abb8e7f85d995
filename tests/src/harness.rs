//! Runs tests, and reports as ignored those that the machine has no driver for.
//! Rust's own harness cannot: it must know what to ignore when the test is compiled.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;
use std::{env, thread};

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Trial};

/// What `HEAVISIDE_DRIVERS` says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Drivers {
    /// Those that the machine has are used.
    Installed,
    /// A missing one fails its tests.
    Required,
    /// Each is taken to be missing.
    None,
}

impl Drivers {
    pub fn wanted() -> Self {
        match env::var("HEAVISIDE_DRIVERS").unwrap_or_default().as_str() {
            "" => Self::Installed,
            "required" => Self::Required,
            "none" => Self::None,
            other => panic!("HEAVISIDE_DRIVERS is `required` or `none`, not `{other}`"),
        }
    }
}

thread_local! {
    /// What the running test has had to do without.
    static LACK: Cell<Option<String>> = const { Cell::new(None) };
}

/// The payload with which a test unwinds when it cannot go on.
struct Abandoned;

/// A function that has the attribute [`test`](crate::test).
#[doc(hidden)]
pub struct Registered {
    pub path: &'static str,
    pub run: fn(),
    pub is_ignored: bool,
}

inventory::collect!(Registered);

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($name:ident, $is_ignored:literal) => {
        $crate::inventory::submit! {
            $crate::Registered {
                path: concat!(module_path!(), "::", stringify!($name)),
                run: $name,
                is_ignored: $is_ignored,
            }
        }
    };
}

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    arguments: Arguments,
    /// Further filters; a test that matches any is run
    more_filters: Vec<String>,
}

/// The entry point of a test target, which needs `harness = false` and these lines:
///
/// ```text
/// #[macro_use(test)]
/// extern crate heaviside_tests;
/// use heaviside_tests::main;
/// ```
pub fn main() -> ExitCode {
    run_trials([])
}

/// Runs the target's test functions, and these further tests.
pub fn run_trials(further: impl IntoIterator<Item = Trial>) -> ExitCode {
    let functions = inventory::iter::<Registered>().map(|&Registered { path, run, is_ignored }| {
        trial(path.split_once("::").map_or(path, |(_target, name)| name), move || {
            run();
            Ok(())
        })
        .with_ignored_flag(is_ignored)
    });
    let mut trials = Vec::from_iter(functions);
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    trials.extend(further);
    assert!(!trials.is_empty(), "no test is registered: is `#[macro_use(test)]` missing?");

    let CommandLine { mut arguments, more_filters: mut filters } = CommandLine::parse();
    filters.extend(arguments.filter.take());
    trials.retain(|trial| {
        let name = trial.name();
        let matches = |it: &String| if arguments.exact { name == it } else { name.contains(it) };
        filters.is_empty() || filters.iter().any(matches)
    });
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// A test that passes only if it ran in full.
pub fn trial(
    name: impl Into<String>,
    test: impl FnOnce() -> Result<(), String> + Send + 'static,
) -> Trial {
    let name = name.into();
    // As with Rust's harness, a panic's message then names the test.
    let thread = thread::Builder::new().name(name.clone());
    Trial::ignorable_test(name, || {
        let outcome = thread.spawn(|| (catch_unwind(AssertUnwindSafe(test)), LACK.take()))?.join();
        let (result, lack) = outcome.unwrap_or_else(|payload| resume_unwind(payload));
        match result {
            Ok(result) => result?,
            Err(payload) if is_abandonment(&*payload) => {}
            Err(payload) => resume_unwind(payload),
        }
        match lack {
            None => Ok(Completion::Completed),
            Some(lack) if Drivers::wanted() == Drivers::Required => Err(lack.into()),
            Some(lack) => Ok(Completion::ignored_with(lack)),
        }
    })
}

/// Notes that the test goes on without something. Unless it fails, it counts as ignored.
pub(crate) fn note_lack(lack: impl Into<String>) {
    LACK.set(Some(lack.into()));
}

/// Ends the test for want of something, so that it counts as ignored.
pub(crate) fn abandon(lack: impl Into<String>) -> ! {
    note_lack(lack);
    resume_unwind(Box::new(Abandoned))
}

pub(crate) fn is_abandonment(payload: &(dyn Any + Send)) -> bool {
    payload.is::<Abandoned>()
}
