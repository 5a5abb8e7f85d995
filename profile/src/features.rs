//! What a host may have.

use crate::keyed::flags;

flags! {
    /// Optional features of a host. Each one that is missing has a fallback, or is refused by name.
    Features, Feature {
        /// Several typed views of one buffer binding.
        descriptor_aliasing,
        /// Arrays of textures indexed by values that differ between lanes, and separate samplers.
        descriptor_indexing,
        /// A sample finds its level even if the pixels of a quad index different textures.
        quad_divergent_lod = true,
        /// Loads and stores through 64-bit device addresses.
        device_addresses,
        /// Reads past the range bound to a uniform buffer give zeros, as with `robustBufferAccess2`.
        robust_uniform_buffers,
        /// Push constants.
        push_constants,
        /// Stores and atomics in vertex, tessellation and geometry stages.
        vertex_stores = true,
        /// 8-bit elements in storage buffers.
        int8,
        /// 16-bit elements in storage buffers.
        int16,
        /// 64-bit integers.
        int64,
        /// Arithmetic on halves.
        float16,
        /// Arithmetic on doubles.
        float64,
        /// 64-bit atomics on storage buffers.
        int64_atomics,
        /// Atomic addition of floats in storage buffers.
        float_atomics,
        /// A fused multiply-add really rounds once.
        fused_multiply_add,
        /// Denormal floats are flushed, as operands and as results, unless a control says otherwise.
        flushes_by_default,
        /// Float control: denormal floats can be flushed.
        flush_float32_denormals,
        /// Float control: denormal floats can be kept.
        preserve_float32_denormals,
        /// Float control: denormal halves can be kept.
        preserve_float16_denormals,
        /// Float control: denormal doubles can be kept.
        preserve_float64_denormals,
        /// Float control: signed zeros, infinities and NaN can be preserved, in every width that the host has.
        preserve_float_specials,
        /// Float control: rounding to the nearest can be required, in every width that the host has.
        round_to_nearest,
        /// Demotion to a helper invocation.
        demote,
        /// Interpolation at the centroid, a sample or an offset, chosen at each read.
        interpolation_functions = true,
        /// Fragment shader interlock.
        interlock,
        /// Image loads without a declared format.
        typeless_image_loads,
        /// Image stores without a declared format.
        typeless_image_stores,
        /// Gather offsets that are not constants.
        dynamic_gather_offsets,
        /// Texel buffers in signed normalised formats.
        snorm_texel_buffers,
        /// Colour targets whose channels lie in BGRA order.
        bgra_targets,
        /// Vertex formats that convert integers to floats without normalising.
        scaled_vertex_formats,
        /// Layer and viewport outputs from vertex and tessellation stages.
        vertex_layer_and_viewport,
        /// The viewport mask output.
        viewport_mask,
        /// The base vertex, base instance and draw index as built-ins.
        draw_parameters,
        /// The pipeline can clip depth at minus w.
        depth_clip_control,
        /// Clip distances.
        clip_distances,
        /// Cull distances.
        cull_distances,
        /// The geometry stage.
        geometry,
        /// NVIDIA's geometry stage that copies its primitive at no cost.
        geometry_passthrough,
        /// Several geometry streams.
        geometry_streams,
        /// The tessellation stages.
        tessellation,
        /// Tessellation into isolines, and into points.
        tessellation_lines_and_points = true,
        /// Transform feedback.
        transform_feedback,
        /// Ballots and votes, in the stages that have subgroup operations.
        subgroup_ballot,
        /// Shuffles, likewise.
        subgroup_shuffle,
        /// Quad operations in fragment and compute stages.
        subgroup_quad,
        /// Subgroup operations in the fragment stage; compute always has them.
        subgroups_in_fragment,
        /// Subgroup operations in vertex, tessellation and geometry stages.
        subgroups_in_vertex_stages,
        /// A compute pipeline can require full subgroups of a given size.
        subgroup_size_control,
        /// Vulkan's maximal reconvergence: lanes that part surely meet again where their construct ends.
        maximal_reconvergence,
        /// A clock that shaders can read.
        clock,
    }
}
