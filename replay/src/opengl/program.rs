//! Compiles and links the modules of a pass.

use std::ffi::c_char;

use gl::types::{GLenum, GLint, GLsizei, GLuint};
use heaviside::Language;

use super::{Objects, Result, formats};
use crate::DriverError;
use crate::job::{Module, Pass};

/// From `GL_ARB_gl_spirv`.
const SHADER_BINARY_FORMAT_SPIR_V: GLenum = 0x9551;

/// The modules of a pass, as one program or as a pipeline of separable ones.
#[derive(Clone, Copy)]
pub(super) enum Linked {
    Program(GLuint),
    Pipeline(GLuint),
}

impl Linked {
    pub fn new(objects: &mut Objects, pass: &Pass) -> Result<Self> {
        if !pass.separable {
            return link(objects, &pass.modules, false).map(Self::Program);
        }
        let pipeline = objects.object(gl::CreateProgramPipelines, gl::DeleteProgramPipelines);
        for module in &pass.modules {
            let program = link(objects, std::slice::from_ref(module), true)?;
            // SAFETY: the context is current.
            unsafe { gl::UseProgramStages(pipeline, formats::stage(module.stage).1, program) };
        }
        Ok(Self::Pipeline(pipeline))
    }

    pub fn make_current(self) {
        // SAFETY: the context is current.
        unsafe {
            match self {
                Self::Program(program) => gl::UseProgram(program),
                Self::Pipeline(pipeline) => {
                    gl::UseProgram(0);
                    gl::BindProgramPipeline(pipeline);
                }
            }
        }
    }
}

/// Compiles the modules, and links them into one program.
fn link(objects: &mut Objects, modules: &[Module], separable: bool) -> Result<GLuint> {
    // SAFETY: the context is current, now and when the job ends.
    unsafe {
        let program = gl::CreateProgram();
        objects.defer(move || gl::DeleteProgram(program));
        gl::ProgramParameteri(program, gl::PROGRAM_SEPARABLE, separable.into());
        for module in modules {
            gl::AttachShader(program, compile(objects, module)?);
        }
        gl::LinkProgram(program);
        succeeded("linking", program, gl::LINK_STATUS, gl::GetProgramiv, gl::GetProgramInfoLog)
    }
}

fn compile(objects: &mut Objects, module: &Module) -> Result<GLuint> {
    let (code, length) = (module.code.as_ptr(), module.code.len() as GLsizei);
    // SAFETY: the context is current, now and when the job ends, and the length is the code's.
    unsafe {
        let shader = gl::CreateShader(formats::stage(module.stage).0);
        objects.defer(move || gl::DeleteShader(shader));
        match (module.language, objects.context.specialize) {
            (Language::Glsl, _) => {
                gl::ShaderSource(shader, 1, &code.cast(), &length);
                gl::CompileShader(shader);
            }
            (Language::Spirv, Some(specialize)) => {
                gl::ShaderBinary(1, &shader, SHADER_BINARY_FORMAT_SPIR_V, code.cast(), length);
                specialize(shader, c"main".as_ptr(), 0, std::ptr::null(), std::ptr::null());
            }
            (Language::Spirv, None) => {
                return Err(DriverError::Unsupported("GL_ARB_gl_spirv".into()));
            }
        }
        succeeded(
            module.stage.name(),
            shader,
            gl::COMPILE_STATUS,
            gl::GetShaderiv,
            gl::GetShaderInfoLog,
        )
    }
}

/// The shader or the program if its status is good, and otherwise its log.
fn succeeded(
    step: &str,
    object: GLuint,
    status: GLenum,
    query: unsafe fn(GLuint, GLenum, *mut GLint),
    read_log: unsafe fn(GLuint, GLsizei, *mut GLsizei, *mut c_char),
) -> Result<GLuint> {
    let (mut good, mut length, mut log) = (0, 0, [0u8; 4096]);
    // SAFETY: the context is current, and the size is the log's.
    unsafe {
        query(object, status, &mut good);
        read_log(object, log.len() as GLsizei, &mut length, log.as_mut_ptr().cast());
    }
    if good != 0 {
        return Ok(object);
    }
    let log = String::from_utf8_lossy(&log[..length as usize]);
    Err(DriverError::Refused(format!("{step}: {}", log.trim_end())))
}
