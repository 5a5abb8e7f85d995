//! The binding allocator, which both back ends share.

use heaviside_ir::{
    Api, BindingKind, BindingScheme, Bound, Dimension, Language, LimitError, Limits, Profile,
    Program, Resource, Slot, Source, Space, Stage, Texture, TextureKind,
};
use serde::{Deserialize, Serialize};

/// The guest's constant buffer slots for each stage.
pub(crate) const BANKS: u32 = 18;

/// The most numbers of one kind that a fixed scheme sets aside for a stage. Some hosts report no
/// limit at all, and drivers keep a table as long as the greatest number.
const LARGEST_SHARE: u32 = 4096;

/// The kinds that share a limit, and a counter of a split scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    UniformBuffers,
    StorageBuffers,
    Textures,
    Images,
}

impl Class {
    fn of(kind: BindingKind) -> Self {
        use BindingKind::*;
        match kind {
            UniformBuffer => Self::UniformBuffers,
            StorageBuffer => Self::StorageBuffers,
            TextureBuffer | Texture | SeparateTexture | Sampler => Self::Textures,
            ImageBuffer | Image => Self::Images,
        }
    }

    fn limit(self, limits: &Limits) -> (u32, &'static str) {
        match self {
            Self::UniformBuffers => (limits.uniform_buffers, "uniform buffers"),
            Self::StorageBuffers => (limits.storage_buffers, "storage buffers"),
            Self::Textures => (limits.textures, "textures"),
            Self::Images => (limits.images, "images"),
        }
    }
}

/// The next free bindings. The caller carries one from stage to stage of a pipeline, and may start
/// it at any sets and numbers. OpenGL has no sets, so there they are ignored.
///
/// A fixed scheme counts from the split scheme's slots, and leaves them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bindings {
    /// For every kind, in a unified scheme. It starts in set 0.
    pub unified: Slot,
    /// For uniform buffers, in a split scheme. It starts in set 0.
    pub uniform_buffers: Slot,
    /// For storage buffers, in a split scheme. It starts in set 1.
    pub storage_buffers: Slot,
    /// For textures, texture buffers and samplers, in a split scheme. It starts in set 2.
    pub textures: Slot,
    /// For images and image buffers, in a split scheme. It starts in set 3.
    pub images: Slot,
    /// The first free byte of the push constants.
    pub push_constant_offset: u32,
}

impl Default for Bindings {
    fn default() -> Self {
        let start = |set| Slot { set, binding: 0 };
        Self {
            unified: start(0),
            uniform_buffers: start(0),
            storage_buffers: start(1),
            textures: start(2),
            images: start(3),
            push_constant_offset: 0,
        }
    }
}

impl Bindings {
    /// Gives a slot to each resource that the program uses, and lists them in [`Program::bound`].
    /// After an error, `self` is as it was. It does not follow the profile's layout, as a translation does.
    pub fn assign(&mut self, program: &mut Program, profile: &Profile) -> Result<(), LimitError> {
        let mut next = *self;
        next.list_buffers(program, profile)?;
        list_textures(program);
        program.bound.sort_unstable();
        next.draw_slots(program, profile)?;
        *self = next;
        Ok(())
    }

    fn list_buffers(&mut self, program: &mut Program, profile: &Profile) -> Result<(), LimitError> {
        let limits = &profile.limits;
        program.bound.clear();
        let buffers = program.buffers.iter_mut().zip(&program.usage.buffers).zip(0..=u16::MAX);
        for ((buffer, usage), id) in buffers.filter(|((_, usage), _)| usage.access.used) {
            if buffer.source == Source::Support && !usage.is_indexed() {
                let bytes = usage.fixed_bytes.max(4 * program.support.len() as u32);
                buffer.space = self.place_support(bytes, profile).unwrap_or(buffer.space);
            }
            let kind = match buffer.space {
                Space::Uniform => {
                    let what = "bytes in a uniform buffer";
                    LimitError::check(usage.fixed_bytes.into(), limits.uniform_buffer_bytes, what)?;
                    BindingKind::UniformBuffer
                }
                Space::Storage => BindingKind::StorageBuffer,
                _ => continue,
            };
            program.bound.push(Bound::new(kind, buffer.source, id));
        }
        let shared = program.shared_memory_bytes().into();
        LimitError::check(shared, limits.shared_memory_bytes, "bytes of shared memory")
    }

    fn place_support(&mut self, bytes: u32, profile: &Profile) -> Option<Space> {
        let start = self.push_constant_offset.checked_next_multiple_of(4)?;
        let end = start.checked_add(bytes)?;
        let has_room = profile.features.push_constants && end <= profile.limits.push_constant_bytes;
        (has_room && profile.api == Api::Vulkan).then(|| {
            self.push_constant_offset = end;
            Space::PushConstants(start)
        })
    }

    fn draw_slots(&mut self, program: &mut Program, profile: &Profile) -> Result<(), LimitError> {
        let is_opengl = profile.api == Api::OpenGl;
        let mut fixed = FixedSlots::new(program, profile);
        let mut descriptors = [0; 4];
        // glslang keeps a binding in 16 bits.
        let binding_end = if profile.language == Language::Glsl { 0xffff } else { u32::MAX };
        for position in 0..program.bound.len() {
            let bound = program.bound[position];
            let namesakes = namesakes(&program.bound, position);
            let (slot, count) = match bound.resource() {
                Resource::Buffer(id) => {
                    program[id].namesakes = namesakes;
                    (&mut program[id].slot, 1)
                }
                Resource::Texture(id) => {
                    let texture = &mut program[id];
                    texture.namesakes = namesakes;
                    // A host limits samplers apart from textures, and never below the guest's pool.
                    let is_sampler = texture.kind == TextureKind::Sampler;
                    (&mut texture.slot, if is_sampler { 1 } else { texture.count })
                }
            };
            let class = Class::of(bound.kind());
            let (limit, what) = class.limit(&profile.limits);
            descriptors[class as usize] += u64::from(count);
            LimitError::check(descriptors[class as usize], limit, what)?;

            let numbers = if is_opengl { count } else { 1 };
            let counter = self.counter(class, profile.bindings);
            let skipped =
                fixed.as_mut().map_or(Ok(0), |fixed| fixed.draw(bound, numbers, limit))?;
            let binding = u64::from(counter.binding) + skipped;
            LimitError::check(binding + u64::from(numbers), binding_end, "binding numbers")?;
            *slot = Slot { set: if is_opengl { 0 } else { counter.set }, binding: binding as u32 };
            if fixed.is_none() {
                counter.binding += numbers;
            }
        }
        Ok(())
    }

    fn counter(&mut self, class: Class, scheme: BindingScheme) -> &mut Slot {
        match class {
            _ if scheme == BindingScheme::Unified => &mut self.unified,
            Class::UniformBuffers => &mut self.uniform_buffers,
            Class::StorageBuffers => &mut self.storage_buffers,
            Class::Textures => &mut self.textures,
            Class::Images => &mut self.images,
        }
    }
}

pub(crate) fn list_textures(program: &mut Program) {
    let textures = program.textures.iter().zip(&program.usage.textures).zip(0..=u16::MAX);
    for ((texture, _), id) in textures.filter(|((_, usage), _)| usage.access.used) {
        program.bound.push(Bound::new(kind_of(texture), texture.source, id));
    }
}

pub(crate) fn bank(bound: Bound) -> Option<u32> {
    Some(bound.guest_slot())
        .filter(|&slot| slot < BANKS && bound.kind() == BindingKind::UniformBuffer)
}

fn kind_of(texture: &Texture) -> BindingKind {
    match (texture.kind, texture.dimension) {
        (TextureKind::Sampler, _) => BindingKind::Sampler,
        (TextureKind::Image, Dimension::Buffer) => BindingKind::ImageBuffer,
        (TextureKind::Image, _) => BindingKind::Image,
        (_, Dimension::Buffer) => BindingKind::TextureBuffer,
        (TextureKind::Combined, _) => BindingKind::Texture,
        (TextureKind::Separate(_), _) => BindingKind::SeparateTexture,
    }
}

/// How many resources before the one at `position` would have its name.
fn namesakes(bound: &[Bound], position: usize) -> u16 {
    use BindingKind::*;
    let (earlier, own) = (&bound[..position], bound[position]);
    let kinds_named_alike: &[_] = match own.kind() {
        StorageBuffer => &[UniformBuffer],
        Texture => &[TextureBuffer],
        SeparateTexture => &[TextureBuffer, Texture],
        Image => &[ImageBuffer],
        _ => &[],
    };
    let key = |kind: BindingKind| (kind, own.guest_slot());
    let key_of = |bound: &Bound| (bound.kind(), bound.guest_slot());
    let count = |&kind: &BindingKind| {
        let rest = &earlier[earlier.partition_point(|other| key_of(other) < key(kind))..];
        rest.partition_point(|other| key_of(other) == key(kind))
    };
    // Those of its own kind come just before it, and mostly there are none.
    let follows_one = earlier.last().is_some_and(|last| key_of(last) == key(own.kind()));
    let of_own_kind = if follows_one { count(&own.kind()) } else { 0 };
    (of_own_kind + kinds_named_alike.iter().map(count).sum::<usize>()) as u16
}

/// A stage's share of a fixed scheme.
struct FixedSlots {
    stage: u64,
    /// The banks that keep their own number as their slot: all of them, where the limit allows.
    banks: u32,
    next: [u32; 4],
}

impl FixedSlots {
    fn new(program: &Program, profile: &Profile) -> Option<Self> {
        (profile.bindings == BindingScheme::Fixed).then(|| {
            let banks = program.bound.iter().filter_map(|&bound| bank(bound));
            let banks = banks.fold(0, |mask, bank| mask | 1 << bank);
            Self {
                stage: if program.stage == Stage::Compute { 0 } else { program.stage as u64 },
                banks: if profile.limits.uniform_buffers >= BANKS { banks } else { 0 },
                next: [0; 4],
            }
        })
    }

    /// The stage times its share, plus the resource's slot.
    fn draw(&mut self, bound: Bound, numbers: u32, limit: u32) -> Result<u64, LimitError> {
        let class = Class::of(bound.kind());
        let slot = bank(bound).filter(|_| self.banks != 0).unwrap_or_else(|| {
            let next = &mut self.next[class as usize];
            if class == Class::UniformBuffers {
                *next += self.banks.unbounded_shr(*next).trailing_ones();
            }
            std::mem::replace(next, next.saturating_add(numbers))
        });
        let share = limit.min(LARGEST_SHARE);
        LimitError::check(
            u64::from(slot) + u64::from(numbers),
            share,
            "binding numbers in a stage",
        )?;
        Ok(self.stage * u64::from(share) + u64::from(slot))
    }
}
