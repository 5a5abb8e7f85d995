//! How much of each thing a host has.

use crate::Profile;
use crate::keyed::keyed;

keyed! {
    /// The numeric limits of a host. Counts are for one stage.
    Limits, Limit: u32, missing None, {
        /// Uniform buffers.
        uniform_buffers,
        /// Storage buffers.
        storage_buffers,
        /// Textures and texture buffers.
        textures,
        /// Images and image buffers.
        images,
        /// The bytes of one uniform buffer binding.
        uniform_buffer_bytes,
        /// The bytes of push constants, for the whole pipeline.
        push_constant_bytes,
        /// The bytes of shared memory.
        shared_memory_bytes,
        /// What the start of a bound storage range must be a multiple of. The guest's are multiples of 16.
        storage_alignment,
        /// The locations of vertex attributes.
        vertex_attributes = 32,
        /// The locations that pass from one stage to the next.
        varyings = 32,
        /// Those of them that a fragment stage can read.
        fragment_inputs = 32,
        /// The threads of a workgroup, in all and along x or y.
        workgroup_threads = 1024,
        /// The threads of a workgroup along z.
        workgroup_depth = 64,
        /// The vertices that one invocation of a geometry stage emits.
        geometry_vertices = 1024,
        /// The words of all those vertices.
        geometry_words = 1 << 14,
        /// The fewest lanes that a subgroup may have.
        min_subgroup_size,
        /// The most lanes that a subgroup may have.
        max_subgroup_size,
    }
}

impl Limits {
    /// The limits that hold on both hosts.
    pub fn intersection(&self, other: &Self) -> Self {
        let mut both = *self;
        for &limit in Limit::ALL {
            both[limit] = match limit {
                Limit::StorageAlignment | Limit::MaxSubgroupSize => self[limit].max(other[limit]),
                _ => self[limit].min(other[limit]),
            };
        }
        both
    }
}

impl Default for Limits {
    fn default() -> Self {
        Profile::vulkan().limits
    }
}
