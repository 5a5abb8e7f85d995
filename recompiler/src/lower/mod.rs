//! Lowers a program for a profile. Every fallback is a pass from IR to IR, so back ends only spell.

mod check;
pub(crate) mod contraction;
mod discard;
mod divergent_levels;
mod early_tests;
mod extended_products;
pub(crate) mod float;
pub(crate) mod loops;
pub(crate) mod memory;
mod offset_interpolation;
mod signed_atomics;
mod splice;
pub(crate) mod stage;
pub(crate) mod texture;
pub(crate) mod uniform_conditions;
mod unsigned_conversions;
mod vector_indices;
pub(crate) mod warp;

use heaviside_ir::{Behaviour, Builder, Inserter, Inst, Profile, Program, Rewriter, Value};

pub(crate) use self::splice::splice;
use crate::key::Recorder;
use crate::{ErrorKind, limits};

/// One lowering.
pub(crate) struct Pass {
    /// The name that `heaviside ir` knows it by.
    pub(crate) name: &'static str,
    /// Lowers the program and says whether it changed. It must see quickly, from
    /// [`Program::usage`] and the profile, when there is nothing to do.
    pub(crate) run: fn(&mut Context<'_>, &mut Program) -> Result<bool, ErrorKind>,
}

/// The passes that run before the first cleanup. Many programs need them, so they share that one.
pub(crate) const BEFORE_CLEANUP: &[Pass] = &[
    Pass { name: "robust-banks", run: memory::trust_robustness },
    Pass { name: "instance-id", run: stage::subtract_base_instance },
];

/// The other passes, in order. Each may produce what a later one lowers, and cleanup runs after each
/// one that changes the program.
pub(crate) const PASSES: &[Pass] = &[
    // What the stage needs. These come first, as they look at the guest's own constants and accesses.
    Pass { name: "check-stage", run: stage::check_support },
    Pass { name: "draw-parameters", run: stage::take_draw_parameters },
    Pass { name: "base-instance", run: stage::take_base_instance_from_support },
    Pass { name: "scaled-formats", run: stage::convert_scaled_formats },
    Pass { name: "front-facing", run: stage::front_facing_as_integer },
    Pass { name: "clock", run: stage::stop_clock },
    Pass { name: "interlock", run: stage::place_interlock },
    Pass { name: "patch-order", run: stage::order_patch },
    // Guest addresses become accesses to bindings first: the passes below look at those.
    Pass { name: "promote-spills", run: memory::promote_spills },
    // Arrays of textures are split before the passes that ask for one texture's format.
    Pass { name: texture::RESOLVE_HANDLES, run: texture::resolve_handles },
    Pass { name: "snorm-buffers", run: texture::convert_snorm_buffers },
    Pass { name: "image-formats", run: texture::declare_formats },
    Pass { name: "image-atomics", run: texture::expand_atomics },
    Pass { name: "texture-lookups", run: texture::fit_lookups },
    Pass { name: "resolve-global", run: memory::resolve_global },
    Pass { name: "bank-rows", run: memory::load_rows },
    Pass { name: "order-memory", run: memory::order_memory },
    // Stages.
    Pass { name: "early-tests", run: early_tests::run },
    Pass { name: "offset-interpolation", run: offset_interpolation::run },
    Pass { name: "divergent-levels", run: divergent_levels::run },
    // Floats come after the atomics that compute with them, and before a phi can carry a wide one.
    Pass { name: "flush-denormals", run: float::flush::run },
    Pass { name: "contraction", run: contraction::run },
    Pass { name: "floats", run: float::run },
    Pass { name: "negations", run: float::negation::run },
    Pass { name: "float-controls", run: float::choose_controls },
    // Warps and barriers.
    Pass { name: "lockstep", run: warp::run_in_lockstep },
    Pass { name: "subgroups", run: warp::map_to_subgroups },
    // Arithmetic comes after everything that may compute.
    Pass { name: "vector-indices", run: vector_indices::run },
    Pass { name: "unsigned-conversions", run: unsigned_conversions::run },
    Pass { name: "extended-products", run: extended_products::run },
    Pass { name: "signed-atomics", run: signed_atomics::run },
    Pass { name: "deep-conditions", run: uniform_conditions::run },
    // Buffer layouts come last: any pass above may read the support block or shared memory.
    Pass { name: "fit-buffers", run: memory::fit_buffers },
    // Any pass above may write memory, or ask whether the lane is a helper.
    Pass { name: "discard", run: discard::run },
    Pass { name: "stores-before-atomics", run: memory::exchange_before_atomics },
    // Any pass above may add a loop.
    Pass { name: "pin-loop-results", run: loops::pin_results },
    Pass { name: "loop-uniforms", run: loops::vary_uniform_values },
    Pass { name: "loop-booleans", run: loops::carry_booleans_as_words },
    Pass { name: "rejoin-after-loops", run: loops::rejoin_lanes },
    // This changes nothing, and stays last.
    Pass { name: "check", run: check::run },
];

/// The pass after which a geometry stage or transform feedback is emulated. No later one may ask
/// the guest about the program's stage, which may have become compute.
pub(crate) const LAST_BEFORE_EMULATION: &str = "subgroups";

/// What a pass works with.
pub(crate) struct Context<'a> {
    pub(crate) builder: &'a mut Builder,
    pub(crate) rewriter: &'a mut Rewriter,
    pub(crate) inserter: &'a mut Inserter,
    pub(crate) routines: &'a mut Option<Box<float::Library>>,
    pub(crate) flush: &'a mut float::flush::Scratch,
    pub(crate) memory: &'a mut memory::Scratch,
    pub(crate) textures: &'a mut texture::Scratch,
    pub(crate) warp: &'a mut warp::Scratch,
    pub(crate) conditions: &'a mut uniform_conditions::Scratch,
    pub(crate) stage: &'a mut stage::Scratch,
    pub(crate) contraction: &'a mut contraction::Scratch,
    pub(crate) loops: &'a mut loops::Scratch,
    pub(crate) profile: &'a Profile,
    pub(crate) guest: Recorder<'a>,
    /// The guest address at which a pass failed, if it knows one.
    pub(crate) failed_at: Option<u32>,
}

impl Context<'_> {
    /// Rewrites the entry point: see [`Rewriter::replace_in`]. `replace` may add declarations to the
    /// program, whose `main` is empty meanwhile.
    pub(crate) fn rewrite(
        &mut self,
        program: &mut Program,
        replace: impl FnMut(&mut Builder, &mut Program, Inst) -> Result<Option<Value>, ErrorKind>,
    ) -> Result<bool, ErrorKind> {
        self.begin_rewrite(program);
        self.finish_rewrite(program, replace)
    }

    /// Rewrites the helpers as well as the entry point, for a rule that declares nothing.
    pub(crate) fn rewrite_everywhere(
        &mut self,
        program: &mut Program,
        mut replace: impl FnMut(&mut Builder, Inst) -> Option<Value>,
    ) -> Result<bool, ErrorKind> {
        self.rewrite_functions(program, |builder, _, inst| Ok(replace(builder, inst)))
    }

    /// As [`Context::rewrite`], on the helpers too.
    pub(crate) fn rewrite_functions(
        &mut self,
        program: &mut Program,
        mut replace: impl FnMut(&mut Builder, &mut Program, Inst) -> Result<Option<Value>, ErrorKind>,
    ) -> Result<bool, ErrorKind> {
        for helper in 0..program.helpers.len() {
            program.main.swap_body(&mut program.helpers[helper]);
            self.rewrite(program, &mut replace)?;
            program.main.swap_body(&mut program.helpers[helper]);
        }
        self.rewrite(program, replace)
    }

    /// The first half of [`Context::rewrite`]. What the builder gets now comes before the old code.
    pub(crate) fn begin_rewrite(&mut self, program: &Program) -> &mut Builder {
        self.rewriter.start(self.builder, &program.main, self.profile.optimize);
        self.builder
    }

    /// The second half of [`Context::rewrite`].
    pub(crate) fn finish_rewrite(
        &mut self,
        program: &mut Program,
        mut replace: impl FnMut(&mut Builder, &mut Program, Inst) -> Result<Option<Value>, ErrorKind>,
    ) -> Result<bool, ErrorKind> {
        let mut main = program.main.take_body();
        let whole = 0..main.insts.len() as u32;
        let result = self.rewriter.replace_in(self.builder, &main, whole, |builder, inst| {
            let replacement = replace(builder, program, inst)?;
            // A jump saves every variable that replacements have set.
            if replacement.is_some() || inst.op.behaviour() == Behaviour::Terminator {
                limits::check_growth(builder)?;
            }
            Ok(replacement)
        });
        match result {
            Ok(()) => self.builder.finish(&mut main),
            Err(_) => self.failed_at = Some(self.builder.address()),
        }
        program.main.swap_body(&mut main);
        result.map(|()| true)
    }
}
