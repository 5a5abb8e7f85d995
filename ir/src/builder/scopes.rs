//! Which arms and loop bodies the builder is inside.

/// An arm or a loop body, to whose end the values made in it are visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope(u32);

impl Scope {
    /// A scope that is never open.
    pub(super) const NOWHERE: Self = Self(u32::MAX);
}

/// The numbers run on from one function to the next, so that all that was kept for an earlier one
/// is out of scope without being cleared.
#[derive(Debug, Default)]
pub(super) struct Scopes {
    /// For each scope of this function, whether the builder is still inside it.
    open: Vec<bool>,
    outermost: u32,
    current: u32,
}

impl Scopes {
    /// Whether the numbers may not last for another function. Start afresh then, and keep no scope.
    pub(super) fn are_running_out(&self) -> bool {
        self.outermost as usize + self.open.len() > u32::MAX as usize / 2
    }

    /// Closes all, and opens a function's outermost.
    pub(super) fn start(&mut self) {
        self.outermost += self.open.len() as u32;
        self.open.clear();
        self.enter();
    }

    pub(super) fn enter(&mut self) {
        self.current = self.outermost + self.open.len() as u32;
        self.open.push(true);
    }

    /// Closes the current scope, which lies in `outer`.
    pub(super) fn leave_for(&mut self, outer: Scope) {
        self.open[(self.current - self.outermost) as usize] = false;
        self.current = outer.0;
    }

    #[inline(always)]
    pub(super) fn current(&self) -> Scope {
        Scope(self.current)
    }

    #[inline(always)]
    pub(super) fn outermost(&self) -> Scope {
        Scope(self.outermost)
    }

    #[inline(always)]
    pub(super) fn is_open(&self, scope: Scope) -> bool {
        self.open.get(scope.0.wrapping_sub(self.outermost) as usize) == Some(&true)
    }
}

#[cfg(test)]
mod tests {
    use crate::{BufferId, Builder, Function};

    #[test]
    fn nothing_is_reused_from_a_function_before_the_numbers_ran_out() {
        let build = |builder: &mut Builder, offsets: &[u32]| {
            let mut function = Function::default();
            builder.start(true);
            for &offset in offsets {
                let word = builder.uniform(BufferId(0), offset);
                builder.bit_count(word);
            }
            builder.finish(&mut function);
            function
        };
        let mut builder = Builder::default();
        build(&mut builder, &[0, 4]);
        builder.scopes.outermost = u32::MAX / 2;
        assert_eq!(build(&mut builder, &[4, 0]), build(&mut Builder::default(), &[4, 0]));
        assert_eq!(builder.scopes.outermost, 0);
    }
}
