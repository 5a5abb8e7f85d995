//! The phases of a translation, as a profiler sees them.

/// A part of the work on one stage. See [`Compiler::translate_observed`](crate::Compiler::translate_observed).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Reading the code and recovering its control flow graph.
    Flow,
    /// Turning the graph into nested branches and loops.
    Structure,
    /// Decoding instructions and building simplified IR of them.
    Lift,
    /// Removing dead code and inferring types.
    Cleanup,
    /// The passes for the profile, with the cleanup after each.
    Lower,
    /// Drawing bindings and making the resource table.
    Bind,
    /// Writing SPIR-V or GLSL.
    Emit,
    /// Giving attributes their variables, and applying fixed-function state. It follows `Lift`.
    Link,
}

/// Is told each phase as it begins, and `None` when the translation ends.
pub type Observer<'a> = &'a dyn Fn(Option<Phase>);
