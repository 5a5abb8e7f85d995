//! What a host's driver may get wrong.

use crate::keyed::flags;

flags! {
    /// Ways round the faults of drivers. But for `omit_fences`, none changes the result on a correct driver.
    Workarounds, Workaround {
        /// Moves gathers by 1/512 texel, for hosts that round ties the other way.
        nudge_gathers,
        /// Demotes only at the end of the program, for hosts that misread inputs near a demotion.
        defer_demote,
        /// Spells saturation as a minimum and a maximum.
        avoid_clamp,
        /// Spells negation as a subtraction from zero.
        avoid_negation,
        /// Rounds doubles to the nearest integer, and towards zero, with integer operations, for hosts
        /// that get ties and large values wrong.
        avoid_double_rounding,
        /// Flushes denormals in minima, in maxima and in rounding up or down, for hosts that flush
        /// them everywhere else.
        flush_extremes_and_roundings,
        /// Builds a product's high word from 16-bit halves, for hosts that optimise high words wrongly.
        avoid_extended_products,
        /// Reads the front-facing flag through an integer, for hosts that misread it as a boolean.
        front_facing_as_integer,
        /// Picks a vector's component by selects, never by a run-time index.
        avoid_dynamic_vector_index,
        /// Gives loops a way out that is never taken, for hosts whose lanes otherwise lose what they
        /// computed when others iterate on.
        pin_loop_results,
        /// Makes what a loop with an atomic operation carries seem to differ between lanes, for hosts
        /// that keep one copy of a counter for lanes that have parted.
        avoid_uniform_loop_values,
        /// Leaves out memory fences, for software drivers that run one as a barrier, which diverged
        /// lanes must not meet. Only for a host that keeps accesses in order anyway.
        omit_fences,
        /// Stores by an exchange where an atomic operation may follow, for hosts that would drop the
        /// store if a later one overwrites it.
        exchange_before_atomics,
        /// Converts between floats and words only as signed, where a program does both, for hosts that
        /// take one conversion for the other.
        avoid_unsigned_conversions,
        /// Joins nearby float operations into vector ones in GLSL, for hosts whose compile time
        /// follows the number of operations. Translation takes longer.
        bundle_operations,
        /// Calls `fma` through a function in GLSL, for hosts that compile that faster.
        wrap_multiply_adds,
        /// Puts a subgroup barrier after each loop, where lanes exchange values, for hosts whose
        /// lanes may otherwise stay apart.
        rejoin_after_loops,
        /// Carries booleans round a loop as words, for hosts whose compiler crashes on them.
        avoid_loop_booleans,
        /// Gives signed operations signed types in SPIR-V, and uses no unordered comparison, for hosts
        /// that read a module as if it were GLSL.
        signedness_from_types,
        /// Follows slopes to interpolate at an offset, for hosts that would use the centre's w there.
        avoid_offset_interpolation,
        /// Makes a branch on long arithmetic of uniforms seem to vary, for hosts that never finish analysing it.
        vary_deep_conditions,
        /// Checks the bounds of storage accesses in the shader.
        check_storage_bounds,
        /// Writes zero to enabled clip distances and to a second blend source that the guest leaves alone.
        zero_unwritten_outputs,
    }
    retired {
        pin_loops_with_high_products => Some(Self::AvoidExtendedProducts),
        pin_loops_with_swaps => Some(Self::AvoidUniformLoopValues),
    }
}
