//! What came of a batch.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::input::{Origin, explain};
use crate::terminal::printable;

/// How many failures of one cause are kept. All are counted, and printed as they happen.
const EXAMPLES: usize = 100;

#[derive(Default, Serialize)]
pub struct Summary {
    pub succeeded: u64,
    pub failed: u64,
    /// Files that hold no shader of their own.
    pub passed_over: u64,
    /// The failures, by their cause.
    pub failures: Groups,
}

/// Inputs, grouped by something that happened to them.
#[derive(Default, Serialize)]
pub struct Groups(BTreeMap<String, Group>);

#[derive(Default, Serialize)]
struct Group {
    count: u64,
    /// The message of each of the first inputs, by name.
    inputs: BTreeMap<String, String>,
}

impl Summary {
    pub fn add_failure(&mut self, origin: &Origin, error: &anyhow::Error) {
        self.failed += 1;
        self.failures.add(cause(error), origin, explain(error));
    }
}

impl Groups {
    pub fn add(&mut self, cause: String, origin: &Origin, message: String) {
        let group = self.0.entry(cause).or_default();
        group.count += 1;
        group.inputs.insert(origin.to_string(), message);
        if group.inputs.len() > EXAMPLES {
            group.inputs.pop_last();
        }
    }

    /// A line for each cause, the commonest first.
    pub fn lines(&self, prefix: &str) -> impl fmt::Display {
        let mut groups: Vec<_> = self.0.iter().collect();
        groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.count));
        fmt::from_fn(move |formatter| {
            groups.iter().try_for_each(|(cause, Group { count, inputs })| {
                let example = inputs.keys().next().map_or("", String::as_str);
                let more = if *count > 1 { " and others" } else { "" };
                writeln!(formatter, "{count:>7}  {prefix}{} ({example}{more})", printable(cause))
            })
        })
    }
}

/// An error without the particulars of one input.
fn cause(error: &anyhow::Error) -> String {
    if let Some(error) = error.downcast_ref::<heaviside::Error>() {
        match &error.kind {
            heaviside::ErrorKind::MissingJumpTable { .. } => "a jump table is missing".into(),
            kind => kind.to_string(),
        }
    } else if let Some(heaviside_dumps::Error::Syntax { .. }) = error.downcast_ref() {
        "a text file does not parse".into()
    } else {
        error.root_cause().to_string()
    }
}
