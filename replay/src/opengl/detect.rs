//! What an OpenGL context says of itself.

use gl::types::GLenum;
use heaviside::{Api, Report};

use super::Context;

macro_rules! named {
    ($($name:ident)*) => { &[$((concat!("GL_", stringify!($name)), gl::$name),)*] };
}

const STRINGS: &[(&str, GLenum)] = named! { VENDOR RENDERER VERSION };

const INTEGERS: &[(&str, GLenum)] = named! {
    MAX_VERTEX_UNIFORM_BLOCKS MAX_FRAGMENT_UNIFORM_BLOCKS MAX_COMPUTE_UNIFORM_BLOCKS
    MAX_VERTEX_SHADER_STORAGE_BLOCKS MAX_FRAGMENT_SHADER_STORAGE_BLOCKS
    MAX_COMPUTE_SHADER_STORAGE_BLOCKS
    MAX_VERTEX_TEXTURE_IMAGE_UNITS MAX_TEXTURE_IMAGE_UNITS MAX_COMPUTE_TEXTURE_IMAGE_UNITS
    MAX_VERTEX_IMAGE_UNIFORMS MAX_FRAGMENT_IMAGE_UNIFORMS MAX_COMPUTE_IMAGE_UNIFORMS
    MAX_UNIFORM_BLOCK_SIZE MAX_COMPUTE_SHARED_MEMORY_SIZE SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT
    MAX_VERTEX_ATTRIBS MAX_VERTEX_OUTPUT_COMPONENTS MAX_FRAGMENT_INPUT_COMPONENTS
    MAX_COMPUTE_WORK_GROUP_INVOCATIONS
    MAX_GEOMETRY_OUTPUT_VERTICES MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS
    MIN_PROGRAM_TEXTURE_GATHER_OFFSET MAX_PROGRAM_TEXTURE_GATHER_OFFSET
};

const SUBGROUP_INTEGERS: &[(&str, GLenum)] = &[
    ("GL_SUBGROUP_SIZE_KHR", 0x9532),
    ("GL_SUBGROUP_SUPPORTED_STAGES_KHR", 0x9533),
    ("GL_SUBGROUP_SUPPORTED_FEATURES_KHR", 0x9534),
];

pub(super) fn report(context: &Context) -> Report {
    let mut report = Report::new(Api::OpenGl);
    let extensions = context.extensions();
    extensions.iter().for_each(|name| report.add_extension(name));
    STRINGS.iter().for_each(|&(name, query)| report.set_text(name, &context.string(query)));
    let has_subgroups = extensions.iter().any(|name| name == "GL_KHR_shader_subgroup");
    for &(name, query) in INTEGERS.iter().chain(SUBGROUP_INTEGERS.iter().filter(|_| has_subgroups))
    {
        report.set(name, context.integer(query) as i32);
    }
    report
}
