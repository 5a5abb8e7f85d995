//! One sweep for the rules on samples and gathers: [`super::offsets`] and [`super::shadow_levels`].

use std::iter::successors;

use heaviside_ir::{Function, Inst, Op, Profile, Program, Texture, Value};

use super::{offsets, shadow_levels};
use crate::ErrorKind;
use crate::lower::Context;
use crate::texture::{Accessor, Lookup};

/// The rules that apply to one access.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Rules {
    nudges: bool,
    applies_offset: bool,
    respells_level: bool,
}

impl Rules {
    fn of(inst: &Inst, function: &Function, texture: &Texture, profile: &Profile) -> Self {
        Self {
            nudges: offsets::needs_nudge(inst, texture, profile),
            applies_offset: offsets::lacks_offset(inst, function, profile),
            respells_level: shadow_levels::concerns(texture, profile)
                && shadow_levels::lacks_level(inst, function, texture),
        }
    }
}

#[inline]
fn is_lookup(op: Op) -> bool {
    matches!(op, Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Gather)
}

fn has_work(program: &Program, profile: &Profile) -> bool {
    let Program { main, usage, .. } = program;
    let may_have_work = (profile.workarounds.nudge_gathers && usage.ops.contains(Op::Gather))
        || program.textures.iter().zip(&usage.textures).any(|(texture, usage)| {
            usage.may_have_offset || shadow_levels::concerns(texture, profile)
        });
    // Looking is much cheaper than copying, and most of these programs need nothing after all.
    let next_lookup = |&after: &Value| main.find_where(after, is_lookup);
    may_have_work
        && successors(next_lookup(&Value::NONE), next_lookup).any(|at| {
            Rules::of(&main[at], main, &program[main[at].texture()], profile) != Rules::default()
        })
}

pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let profile = context.profile;
    if !has_work(program, profile) {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        if !is_lookup(inst.op) {
            return Ok(None);
        }
        let rules = Rules::of(&inst, b.function(), &program[inst.texture()], profile);
        if rules == Rules::default() {
            return Ok(None);
        }
        let (mut lookup, mut level) = Lookup::of(b, &inst, program[inst.texture()].dimension);
        let texture = &mut Accessor::of(b, program, &inst);
        if rules.nudges {
            offsets::nudge(texture, &mut lookup);
        }
        if rules.applies_offset {
            offsets::apply(texture, inst.op, &mut lookup, level);
        }
        if rules.respells_level {
            level = shadow_levels::respell(texture, &lookup, level);
        }
        Ok(Some(match inst.op {
            Op::Gather => texture.gather(&lookup, inst.gathered_component()),
            _ => texture.sample(&lookup, &level),
        }))
    })
}
