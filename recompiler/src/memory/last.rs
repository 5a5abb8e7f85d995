//! A memo of one entry.

use heaviside_ir::{Builder, Scope};

/// The last result of some work that adds instructions, for as long as those are in scope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Last<Key, Result>(Option<(Key, Result, Scope)>);

impl<Key, Result> Default for Last<Key, Result> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Key: Copy + PartialEq, Result: Copy> Last<Key, Result> {
    #[inline(always)]
    pub(crate) fn get(&self, b: &Builder, key: Key) -> Option<Result> {
        let (known, result, scope) = self.0.as_ref()?;
        (*known == key && b.is_inside(*scope)).then_some(*result)
    }

    /// Notes a result, and gives it back.
    #[inline(always)]
    pub(crate) fn set(&mut self, b: &Builder, key: Key, result: Result) -> Result {
        self.0 = Some((key, result, b.scope()));
        result
    }
}
