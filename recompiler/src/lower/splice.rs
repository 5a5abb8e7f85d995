//! Rewrites a function at places that are known beforehand.

use std::convert::Infallible;
use std::ops::Range;

use heaviside_ir::{Builder, Function, Program, Rewriter};

use super::Context;

/// A copy that has reached a gap.
pub(crate) struct Splice<'a> {
    pub(crate) b: &'a mut Builder,
    pub(crate) rewriter: &'a mut Rewriter,
    pub(crate) old: &'a Function,
}

/// Copies the entry point up to position `end`, but for some gaps, which come in order and may be
/// empty. `fill` builds what stands in each.
pub(crate) fn splice<T>(
    context: &mut Context<'_>,
    program: &mut Program,
    end: u32,
    gaps: impl IntoIterator<Item = (Range<u32>, T)>,
    mut fill: impl FnMut(&mut Splice<'_>, T),
) {
    context.begin_rewrite(program);
    let mut old = program.main.take_body();
    let mut splice = Splice { b: context.builder, rewriter: context.rewriter, old: &old };
    let mut copied = 0;
    for (gap, filling) in gaps {
        splice.keep(copied..gap.start);
        fill(&mut splice, filling);
        copied = gap.end;
    }
    splice.keep(copied..end);
    context.builder.finish(&mut old);
    program.main.swap_body(&mut old);
}

impl Splice<'_> {
    fn keep(&mut self, range: Range<u32>) {
        let Ok(()) =
            self.rewriter.replace_in::<Infallible>(self.b, self.old, range, |_, _| Ok(None));
    }
}
