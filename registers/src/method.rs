//! The byte offsets of registers, under NVIDIA's names less their `SET_`.

/// Declares registers, and lists the offset, the number of elements and the stride of each.
macro_rules! listed {
    ($list:ident: $($name:ident = $offset:literal $([$count:literal; $stride:literal])?,)*) => {
        $(pub(crate) const $name: usize = $offset;)*
        pub(crate) const $list: &[[usize; 3]] = &[$(listed!(@run $name $($count $stride)?),)*];
    };
    (@run $name:ident) => { [$name, 1, 4] };
    (@run $name:ident $count:literal $stride:literal) => { [$name, $count, $stride] };
}

// What `Engine::load_graphics` reads.
listed! { LOADED:
    API_MANDATED_EARLY_Z = 0x0210,
    TESSELLATION_PARAMETERS = 0x0320,
    TESSELLATION_LOD = 0x0324 [6; 4],
    STREAM_OUT_BUFFER_ENABLE = 0x0380 [4; 32],
    STREAM_OUT_CONTROL_STREAM = 0x0700 [4; 16],
    STREAM_OUT_CONTROL_COMPONENT_COUNT = 0x0704 [4; 16],
    STREAM_OUT_CONTROL_STRIDE = 0x0708 [4; 16],
    STREAM_OUTPUT = 0x0744,
    SHADER_LOCAL_MEMORY_WINDOW = 0x077c,
    COLOR_TARGET_FORMAT = 0x0810 [8; 64],
    VIEWPORT_Z_CLIP = 0x0d7c,
    POLYGON_MODE = 0x0dac [2; 4],
    SURFACE_CLIP = 0x0ff4 [2; 4],
    VERTEX_ATTRIBUTE = 0x1160 [32; 4],
    CT_SELECT = 0x121c,
    SAMPLER_BINDING = 0x1234,
    POST_VTG_SHADER_ATTRIBUTE_SKIP_MASK = 0x1240 [8; 4],
    SHADE_MODE = 0x12d4,
    ALPHA_TO_COVERAGE_DITHER_CONTROL = 0x12e0,
    BLEND_STATE_PER_TARGET = 0x12e4,
    ALPHA_TEST = 0x12ec,
    ALPHA_REF = 0x1310,
    ALPHA_FUNC = 0x1314,
    BLEND_COLOR_COEFFS = 0x1344 [2; 4],
    BLEND_ALPHA_COEFFS = 0x1350 [2; 8],
    BLEND = 0x1360,
    WINDOW_ORIGIN = 0x13ac,
    USER_CLIP_ENABLE = 0x1510,
    POINT_SIZE = 0x1518,
    ANTI_ALIAS_ALPHA_CONTROL = 0x153c,
    TEX_SAMPLER_POOL = 0x155c [3; 4],
    TEX_HEADER_POOL = 0x1574 [3; 4],
    ANTI_ALIAS = 0x15d0,
    PROGRAM_REGION = 0x1608 [2; 4],
    TWO_SIDED_LIGHT = 0x1688,
    ATTRIBUTE_POINT_SIZE = 0x1910,
    VIEWPORT_SCALE_OFFSET = 0x192c,
    USER_CLIP_OP = 0x1940,
    BLEND_PER_TARGET_COLOR_COEFFS = 0x1e08 [2; 4],
    BLEND_PER_TARGET_ALPHA_COEFFS = 0x1e14 [2; 4],
    PIPELINE_SHADER = 0x2000 [6; 64],
    PIPELINE_PROGRAM = 0x2004 [6; 64],
    BINDLESS_TEXTURE = 0x2608,
    STREAM_OUT_LAYOUT_SELECT = 0x2800 [128; 4],
}

// The rest of a draw.
pub(crate) const STREAM_OUT_BUFFER_ADDRESS: usize = 0x0384;
pub(crate) const STREAM_OUT_BUFFER_SIZE: usize = 0x038c;
pub(crate) const STREAM_OUT_BUFFER_LOAD_WRITE_POINTER: usize = 0x0390;
pub(crate) const VERTEX_ARRAY_START: usize = 0x0d74;
pub(crate) const DRAW_VERTEX_ARRAY: usize = 0x0d78;
pub(crate) const GLOBAL_BASE_VERTEX_INDEX: usize = 0x1434;
pub(crate) const GLOBAL_BASE_INSTANCE_INDEX: usize = 0x1438;
pub(crate) const BEGIN: usize = 0x1618;
pub(crate) const DA_PRIMITIVE_RESTART: usize = 0x1644;
pub(crate) const DA_PRIMITIVE_RESTART_INDEX: usize = 0x1648;
pub(crate) const PROVOKING_VERTEX: usize = 0x1684;
pub(crate) const INDEX_BUFFER_ADDRESS: usize = 0x17c8;
pub(crate) const INDEX_BUFFER_LIMIT: usize = 0x17d0;
pub(crate) const INDEX_BUFFER_INDEX_SIZE: usize = 0x17d8;
pub(crate) const INDEX_BUFFER_FIRST: usize = 0x17dc;
pub(crate) const DRAW_INDEX_BUFFER: usize = 0x17e0;
pub(crate) const VERTEX_STREAM_INSTANCE: usize = 0x1880;
pub(crate) const PRIMITIVE_TOPOLOGY_CONTROL: usize = 0x1948;
pub(crate) const PRIMITIVE_TOPOLOGY: usize = 0x1970;
pub(crate) const VERTEX_STREAM_FORMAT: usize = 0x1c00;
pub(crate) const VERTEX_STREAM_LOCATION: usize = 0x1c04;
pub(crate) const VERTEX_STREAM_FREQUENCY: usize = 0x1c0c;
pub(crate) const VERTEX_STREAM_LIMIT: usize = 0x1f00;

// The compute engine's own. It has the pools, the program region, the local window and the bank of
// handles at the same offsets as the 3D engine.
pub(crate) const SHADER_SHARED_MEMORY_WINDOW: usize = 0x0214;
