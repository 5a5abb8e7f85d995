//! An OpenGL context, on any platform.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use gl::types::{GLenum, GLsizei, GLuint};

use super::{Result, platform::Native};
use crate::{DriverError, DriverOptions, driver::Messages};

type Specialize =
    unsafe extern "system" fn(GLuint, *const c_char, GLuint, *const GLuint, *const GLuint);

pub(super) struct Context {
    /// It comes first, so that it is destroyed before the messages that its callback points to.
    native: Native,
    messages: Arc<Messages>,
    /// `glSpecializeShaderARB`, where the driver takes SPIR-V.
    pub specialize: Option<Specialize>,
}

impl Context {
    pub fn open(options: &DriverOptions) -> Result<Self> {
        let mut contexts: Vec<_> = (Native::all()?.into_iter())
            .map(|native| Self { native, messages: Arc::default(), specialize: None })
            .filter_map(|context| {
                context.load().ok().map(|()| (context.string(gl::RENDERER), context))
            })
            .collect();
        // No platform says which devices are discrete.
        contexts.sort_by_key(|(name, _)| (name.contains("llvmpipe"), name.contains("Intel")));
        let mut context = options.choose(contexts)?;
        context.load()?;
        if context.extensions().iter().any(|name| name == "GL_ARB_gl_spirv") {
            let function = context.native.function("glSpecializeShaderARB");
            // SAFETY: the extension gives the function this signature, and null becomes `None`.
            context.specialize =
                unsafe { std::mem::transmute::<*const c_void, Option<Specialize>>(function) };
        }
        if options.validate {
            // SAFETY: the context is current, and is destroyed before its messages.
            unsafe {
                gl::Enable(gl::DEBUG_OUTPUT);
                gl::Enable(gl::DEBUG_OUTPUT_SYNCHRONOUS);
                gl::DebugMessageCallback(Some(collect), Arc::as_ptr(&context.messages).cast());
            }
        }
        Ok(context)
    }

    /// Makes it current, and points `gl` at its functions.
    fn load(&self) -> Result<()> {
        self.make_current()?;
        gl::load_with(|name| self.native.function(name));
        Ok(())
    }

    pub fn make_current(&self) -> Result<()> {
        self.native.make_current()
    }

    /// Fails if a call has failed since the last check.
    pub fn check(&self) -> Result<()> {
        // SAFETY: the context is current.
        let (error, reset) = unsafe { (gl::GetError(), gl::GetGraphicsResetStatus()) };
        if error == gl::CONTEXT_LOST || reset != gl::NO_ERROR {
            return Err(DriverError::Crashed("the context was reset".into()));
        }
        self.messages.check()?;
        match error {
            gl::NO_ERROR => Ok(()),
            _ => Err(DriverError::Refused(format!("OpenGL error {error:#06x}"))),
        }
    }

    pub fn integer(&self, name: GLenum) -> u32 {
        let mut value = 0;
        // SAFETY: the context is current, and callers ask only for single values.
        unsafe { gl::GetIntegerv(name, &mut value) };
        value as u32
    }

    pub fn string(&self, name: GLenum) -> String {
        // SAFETY: the context is current, and the call gives a C string or null.
        unsafe { text(gl::GetString(name).cast()) }
    }

    pub fn extensions(&self) -> Vec<String> {
        // SAFETY: the context is current, and the call gives a C string or null.
        let name = |index| unsafe { text(gl::GetStringi(gl::EXTENSIONS, index).cast()) };
        (0..self.integer(gl::NUM_EXTENSIONS)).map(name).collect()
    }
}

/// # Safety
///
/// The pointer must be null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into()
}

extern "system" fn collect(
    source: GLenum,
    kind: GLenum,
    _id: GLuint,
    _severity: GLenum,
    _length: GLsizei,
    message: *const c_char,
    messages: *mut c_void,
) {
    // A compiler's errors come with its log, and its warnings are of this type too.
    let is_fault = matches!(kind, gl::DEBUG_TYPE_ERROR | gl::DEBUG_TYPE_UNDEFINED_BEHAVIOR);
    if is_fault && source != gl::DEBUG_SOURCE_SHADER_COMPILER {
        // SAFETY: the driver passes a C string, and the pointer that `Context::open` registered.
        unsafe { (*messages.cast::<Messages>()).push(text(message)) }
    }
}
