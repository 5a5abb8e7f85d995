//! Binds the textures that are picked at run time.
//!
//! The lifter leaves an array with an index, and an access to the pool with a whole handle. Each
//! becomes an array of descriptors if the host can index one of that length, or else a switch over
//! single textures. One that can be neither is refused.

use heaviside_ir::{Builder, Inst, Op, Program, Source, Texture, TextureId, TextureKind, Value};

use super::candidates::{Candidate, Lister};
use super::plan::{Plan, Planner, SharedPlans};
use crate::ErrorKind;
use crate::lower::Context;
use crate::texture::{
    Accessor, Declarations, Lookup, SAMPLER_SHIFT, Trace, View, element_of, implicit_gradients,
    is_uniform, position_among, texture_index,
};

/// The buffers that the pass reuses from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    declarations: Declarations,
    trace: Trace,
    candidates: Vec<Candidate>,
    shared: SharedPlans,
    /// A plan for each access to an array or to the pool, in order.
    plans: Vec<Plan>,
    results: Vec<Value>,
}

fn is_picked_at_run_time(texture: &Texture) -> bool {
    texture.count > 1 || texture.source == Source::TexturePool
}

pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !program.textures.iter().any(is_picked_at_run_time) {
        return Ok(false);
    }
    let mut scratch = std::mem::take(context.textures);
    let result = plan_and_rewrite(context, program, &mut scratch);
    *context.textures = scratch;
    result
}

fn plan_and_rewrite(
    context: &mut Context<'_>,
    program: &mut Program,
    Scratch { declarations, trace, candidates, shared, plans, results }: &mut Scratch,
) -> Result<bool, ErrorKind> {
    declarations.reset(&program.textures);
    candidates.clear();
    plans.clear();
    let (profile, guest) = (context.profile, context.guest.reborrow());
    let lister = Lister { program, profile, guest, declarations, candidates };
    let mut planner = Planner::new(lister, trace, shared);
    for value in (0..planner.lister.program.main.insts.len() as u32).map(Value) {
        let program = &*planner.lister.program;
        let inst = program.main[value];
        if inst.op.is_texture_access() && is_picked_at_run_time(&program[inst.texture()]) {
            let address = program.main.address(value);
            let plan = planner.plan(&inst, address.unwrap_or(0));
            plans.push(plan.inspect_err(|_| context.failed_at = address)?);
        }
    }
    if plans.iter().all(|plan| *plan == Plan::Array) {
        return Ok(false);
    }
    let mut plans = plans.iter();
    context.rewrite(program, |b, program, inst| {
        if !inst.op.is_texture_access() || !is_picked_at_run_time(&program[inst.texture()]) {
            return Ok(None);
        }
        let element = View::of(b, &inst).element;
        let (selector, arms) = match plans.next() {
            None | Some(Plan::Array) => return Ok(None),
            Some(&Plan::Pool(id)) => return Ok(Some(index_pools(b, program, inst, id))),
            Some(Plan::Switch(arms)) => (element, arms),
            Some(Plan::SwitchOnTexture(arms)) => (texture_index(b, element), arms),
            Some(Plan::Search(arms)) => {
                let handle = |arm: &Candidate| element_of(program[arm.id].source, 0);
                let handles = candidates[arms.clone()].iter().map(handle);
                (position_among(b, program, element, handles), arms)
            }
        };
        Ok(Some(switch(b, program, inst, selector, &candidates[arms.clone()], results)))
    })
}

/// The same access through another view. Its result is [`Value::NONE`] if it has none.
fn access_through(b: &mut Builder, program: &mut Program, mut inst: Inst, view: View) -> Value {
    let operands = b.function().texture_operands(&inst);
    if inst.ty.components() == 4 {
        inst.ty = program[view.id].component_type.ir_type(4);
    }
    let result = Accessor { b, program, view }.add(inst, operands);
    if inst.has_result() { result } else { Value::NONE }
}

/// Splits the handle of an access into its two indices, and keeps each inside its pool.
fn index_pools(b: &mut Builder, program: &mut Program, inst: Inst, id: TextureId) -> Value {
    let handle = View::of(b, &inst).element;
    let samplers = match program[id].kind {
        TextureKind::Separate(samplers) => program[samplers].count,
        _ => 1,
    };
    let indices = [texture_index(b, handle), b.ushr_imm(handle, SAMPLER_SHIFT)];
    let [element, sampler_element] = [(indices[0], program[id].count), (indices[1], samplers)]
        .map(|(index, count)| if count > 1 { b.umin_imm(index, count - 1) } else { Value::NONE });
    access_through(b, program, inst, View { id, element, sampler_element })
}

/// Makes the access to the candidate whose label is the selector, or else to the last.
fn switch(
    b: &mut Builder,
    program: &mut Program,
    inst: Inst,
    selector: Value,
    arms: &[Candidate],
    results: &mut Vec<Value>,
) -> Value {
    // The lanes of a quad may part ways in the switch, where they can take no derivatives.
    let splits_quads = arms.len() > 1 && !is_uniform(b, selector);
    let mut with_gradients = None;
    if splits_quads && inst.op == Op::Sample {
        let (lookup, _) = Lookup::of(b, &inst, program[inst.texture()].dimension);
        let bias = b.function().texture_operands(&inst).level;
        with_gradients = Some((lookup, implicit_gradients(b, &lookup, bias)));
    }
    let mut access = |b: &mut Builder, arm: &Candidate| {
        let view = View::whole(arm.id);
        match &with_gradients {
            Some((lookup, level)) => Accessor { b, program, view }.sample(lookup, level),
            _ => access_through(b, program, inst, view),
        }
    };
    let [labelled @ .., last] = arms else { return Value::NONE };
    if labelled.is_empty() || (splits_quads && inst.op == Op::TextureLod) {
        let otherwise = access(b, last);
        return labelled.iter().fold(otherwise, |otherwise, arm| {
            let (is_picked, result) = (b.ieq_imm(selector, arm.label), access(b, arm));
            b.select(is_picked, result, otherwise)
        });
    }
    // Each arm's result takes the place of its label.
    results.clear();
    results.extend(arms.iter().map(|arm| b.constant(arm.label)));
    let marker = b.begin_switch(selector);
    for (position, (arm, result)) in arms.iter().zip(results.iter_mut()).enumerate() {
        b.begin_case((position < labelled.len()).then_some(*result));
        *result = access(b, arm);
    }
    b.end_switch();
    if inst.has_result() { b.phi(marker, inst.ty, results.iter().copied()) } else { Value::NONE }
}
