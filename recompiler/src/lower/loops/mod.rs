//! The workarounds for drivers that miscompile loops.

mod booleans;
mod carried;
mod hidden_zero;
mod pin;
mod rejoin;
mod uniform;

use std::convert::Infallible;
use std::ops::Range;

use heaviside_ir::{Builder, Function, Rewriter, Value};

pub(super) use self::booleans::{carries_boolean, carry_booleans_as_words};
pub(super) use self::hidden_zero::HiddenZero;
pub(super) use self::pin::pin_results;
pub(super) use self::rejoin::rejoin_lanes;
pub(super) use self::uniform::vary_uniform_values;

/// The buffers that these passes reuse. Each pass clears those that it uses.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pinned: Vec<pin::OpenLoop>,
    carried: carried::Scratch,
}

/// Copies a range of instructions as they are.
fn copy(rewriter: &mut Rewriter, b: &mut Builder, function: &Function, range: Range<u32>) {
    let Ok(()) = rewriter.replace_in::<Infallible>(b, function, range, |_, _| Ok(None));
}

/// The position after a marker and its phis.
fn after_phis(function: &Function, marker: Value) -> u32 {
    function.phis(marker).last().map_or(marker, |(phi, _)| phi).0 + 1
}
