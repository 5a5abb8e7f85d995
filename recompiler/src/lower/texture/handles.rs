//! Binds the textures that are picked at run time.
//!
//! The lifter leaves an array with an index, and an access to the pool with a whole handle. Each
//! becomes an array of descriptors if the host can index one of that length, or else a switch over
//! single textures. One that can be neither is refused.

use hashbrown::HashMap;
use heaviside_ir::{
    Builder, Dimension, Feature, Inst, Op, Profile, Program, Source, Texture, TextureId,
    TextureKind, Value,
};

use super::candidates::{Arms, Candidate, Lister};
use super::{formats, snorm};
use crate::ErrorKind;
use crate::lower::Context;
use crate::texture::{
    Accessor, Declarations, Level, Lookup, SAMPLER_SHIFT, SEARCHED_HANDLES, Trace, Tracer, View,
    element_of, implicit_gradients, is_uniform, position_among, texture_index,
};

/// The buffers that the pass reuses from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    declarations: Declarations,
    trace: Trace,
    candidates: Vec<Candidate>,
    /// The plans that depend only on the declaration, and on whether the access uses a sampler.
    shared: HashMap<(TextureId, bool), Plan>,
    /// A plan for each access to an array or to the pool, in order.
    plans: Vec<Plan>,
    results: Vec<Value>,
}

/// How one access reaches its texture.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Plan {
    /// As it is.
    Array,
    /// Through this declaration of the whole pool.
    Pool(TextureId),
    /// Through a switch on its element.
    Switch(Arms),
    /// Through a switch on the texture's index in its handle.
    SwitchOnTexture(Arms),
    /// By comparing its handle with that of each candidate.
    Search(Arms),
}

fn is_picked_at_run_time(texture: &Texture) -> bool {
    texture.count > 1 || texture.source == Source::TexturePool
}

fn uses_sampler(op: Op) -> bool {
    matches!(op, Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Gather | Op::TextureLod)
}

/// The most descriptors of a declaration's kind that a stage may have.
pub(super) fn binding_limit(texture: &Texture, profile: &Profile) -> u32 {
    if texture.kind == TextureKind::Image { profile.limits.images } else { profile.limits.textures }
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
    shared.clear();
    plans.clear();
    let (profile, guest) = (context.profile, context.guest.reborrow());
    let lister = Lister { program, profile, guest, declarations, candidates };
    let mut planner = Planner { lister, trace, shared, descriptors: [0; 2] };
    planner.count_descriptors();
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

struct Planner<'a> {
    lister: Lister<'a>,
    trace: &'a mut Trace,
    shared: &'a mut HashMap<(TextureId, bool), Plan>,
    /// How many descriptors of textures, and of images, it would take to index every array and pool.
    descriptors: [u64; 2],
}

impl Planner<'_> {
    fn count_descriptors(&mut self) {
        let Lister { program, profile, guest, .. } = &mut self.lister;
        if !profile.features.descriptor_indexing {
            return;
        }
        let mut samplers = 0;
        for (_, texture) in program.used_textures() {
            let is_image = texture.kind == TextureKind::Image;
            let is_pool = texture.source == Source::TexturePool;
            if is_pool && !is_image {
                samplers = guest.sampler_pool_size();
            }
            let count = if is_pool { guest.texture_pool_size() } else { texture.count };
            self.descriptors[usize::from(is_image)] += u64::from(count);
        }
        self.descriptors[0] += u64::from(samplers);
    }

    /// Whether the host can take a declaration as an array. All of one must have the same format.
    fn can_index(&self, id: TextureId) -> bool {
        let Lister { program, profile, .. } = &self.lister;
        let (texture, features) = (&program[id], &profile.features);
        let descriptors = self.descriptors[usize::from(texture.kind == TextureKind::Image)];
        features.descriptor_indexing
            && descriptors <= binding_limit(texture, profile).into()
            && formats::missing_features(program, id, features).next().is_none()
            && !snorm::may_be_snorm(texture, features)
    }

    fn plan(&mut self, inst: &Inst, address: u32) -> Result<Plan, ErrorKind> {
        let (id, program) = (inst.texture(), &*self.lister.program);
        let is_pool = program[id].source == Source::TexturePool;
        let is_filtered = uses_sampler(inst.op);
        if is_pool {
            // The lifter could not see what a loop does to a handle.
            Tracer::of(program).trace(program.main.texture_operands(inst).element, self.trace);
            if let Some(arms) = self.lister.origins(program[id], self.trace, is_filtered)? {
                return Ok(Plan::Search(arms));
            }
        }
        let key = (id, is_pool && is_filtered);
        if let Some(known) = self.shared.get(&key) {
            return Ok(known.clone());
        }
        let plan = match is_pool {
            true => self.plan_pool(id, is_filtered, address)?,
            false if self.can_index(id) => Plan::Array,
            false => Plan::Switch(self.lister.elements(self.lister.program[id], address)?),
        };
        if !matches!(plan, Plan::Array | Plan::Pool(_)) {
            self.lister.program.fall_back(Feature::DescriptorIndexing);
        }
        self.shared.insert(key, plan.clone());
        Ok(plan)
    }

    fn plan_pool(
        &mut self,
        id: TextureId,
        is_filtered: bool,
        address: u32,
    ) -> Result<Plan, ErrorKind> {
        let pool = self.lister.program[id];
        if !self.can_index(id) {
            let samplers = if is_filtered { self.lister.guest.sampler_pool_size() } else { 1 };
            match self.lister.pairs(pool, samplers)? {
                Some(arms) if is_filtered => return Ok(Plan::Switch(arms)),
                Some(arms) => return Ok(Plan::SwitchOnTexture(arms)),
                None if !self.lister.profile.features.descriptor_indexing => {
                    return Err(ErrorKind::MissingFeature(Feature::DescriptorIndexing));
                }
                // What keeps the host from indexing is then refused by its own name.
                None => {}
            }
        }
        let Lister { program, guest, declarations, .. } = &mut self.lister;
        let count = guest.texture_pool_size();
        if count == 0 {
            return Err(ErrorKind::MissingState("texture_pool_size"));
        }
        if count > SEARCHED_HANDLES {
            let description = "a texture of a large pool is taken to have normalised coordinates, and \
                the type of a traced one, or floats";
            program.approximate(address, description);
        }
        let mut whole = Texture { count, ..pool };
        if pool.kind == TextureKind::Combined {
            let count = guest.sampler_pool_size();
            if count == 0 {
                return Err(ErrorKind::MissingState("sampler_pool_size"));
            }
            let samplers = Texture::new(TextureKind::Sampler, Source::SamplerPool, Dimension::D2);
            let samplers = declarations.declare(program, Texture { count, ..samplers })?;
            whole.kind = TextureKind::Separate(samplers);
        }
        Ok(Plan::Pool(declarations.declare(program, whole)?))
    }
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
            Some((lookup, level @ Level::Gradients(_))) => {
                Accessor { b, program, view }.sample(lookup, level)
            }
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
