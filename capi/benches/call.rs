//! How the benchmarks call the C interface.

/// Calls a function of the C interface as a linked program does: with no inlining.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let function: unsafe extern "C" fn($(call!(@any $argument)),*) -> _ = heaviside_capi::$function;
        // SAFETY: each argument is null or a reference to what the function takes.
        unsafe { std::hint::black_box(function)($($argument),*) }
    }};
    (@any $argument:expr) => { _ };
}
pub(crate) use call;
