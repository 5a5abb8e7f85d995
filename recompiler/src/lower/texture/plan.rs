//! Decides how each access to an array or to the pool reaches its texture.

use hashbrown::HashMap;
use heaviside_ir::{Dimension, Feature, Inst, Source, Texture, TextureId, TextureKind};
use heaviside_profile::Supply;

use super::candidates::{Arms, Lister, binding_limit, uses_sampler};
use super::{formats, snorm};
use crate::ErrorKind;
use crate::texture::{SEARCHED_HANDLES, Trace, Tracer};

/// How one access reaches its texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Plan {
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

/// The plans that depend only on the declaration, and on whether the access uses a sampler.
pub(super) type SharedPlans = HashMap<(TextureId, bool), Plan>;

pub(super) struct Planner<'a> {
    pub(super) lister: Lister<'a>,
    trace: &'a mut Trace,
    shared: &'a mut SharedPlans,
    /// How many descriptors of textures, and of images, it would take to index every array and pool.
    descriptors: [u64; 2],
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        lister: Lister<'a>,
        trace: &'a mut Trace,
        shared: &'a mut SharedPlans,
    ) -> Self {
        shared.clear();
        let mut planner = Self { lister, trace, shared, descriptors: [0; 2] };
        planner.count_descriptors();
        planner
    }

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
            && (texture.source != Source::TexturePool || profile.supplies(Supply::Pools))
            && descriptors <= binding_limit(texture, profile).into()
            && formats::missing_features(program, id, features).next().is_none()
            && !snorm::may_be_snorm(texture, features)
    }

    pub(super) fn plan(&mut self, inst: &Inst, address: u32) -> Result<Plan, ErrorKind> {
        let (id, program) = (inst.texture(), &*self.lister.program);
        let is_pool = program[id].source == Source::TexturePool;
        let is_filtered = uses_sampler(inst.op);
        if is_pool {
            // The lifter could not see what a loop does to a handle.
            Tracer::of(program).trace(program.main.texture_operands(inst).element, self.trace);
            if let Some(arms) = self.lister.origins(program[id], self.trace, inst.op)? {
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
                None if !self.lister.profile.supplies(Supply::Pools) => {
                    return Err(ErrorKind::NotInLayout(Supply::Pools.key()));
                }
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
