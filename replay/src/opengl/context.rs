//! A context on an EGL device, with no window system.

use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;
use std::sync::Arc;

use gl::types::{GLenum, GLsizei, GLuint};
use khronos_egl as egl;

use super::Result;
use crate::{DriverError, DriverOptions, driver::Messages};

type Egl = egl::DynamicInstance<egl::EGL1_5>;
type Device = *mut c_void;
type QueryDevices = unsafe extern "system" fn(egl::Int, *mut Device, *mut egl::Int) -> egl::Boolean;
type Specialize =
    unsafe extern "system" fn(GLuint, *const c_char, GLuint, *const GLuint, *const GLuint);

/// From `EGL_EXT_platform_device`.
const PLATFORM_DEVICE: egl::Enum = 0x313f;

pub(super) struct Context {
    egl: Rc<Egl>,
    display: egl::Display,
    context: egl::Context,
    messages: Arc<Messages>,
    /// `glSpecializeShaderARB`, where the driver takes SPIR-V.
    pub specialize: Option<Specialize>,
}

fn unavailable(error: impl std::fmt::Display) -> DriverError {
    DriverError::Unavailable(format!("EGL: {error}"))
}

impl Context {
    pub fn open(options: &DriverOptions) -> Result<Self> {
        // SAFETY: the system's EGL library has no preconditions for being loaded.
        let egl = Rc::new(unsafe { Egl::load_required() }.map_err(unavailable)?);
        // Drivers keep threads and exit handlers in the library, and `gl` keeps its functions.
        std::mem::forget(Rc::clone(&egl));
        gl::load_with(|name| {
            egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const c_void)
        });
        let mut contexts: Vec<_> = (devices(&egl)?.into_iter())
            .filter_map(|device| Self::create(&egl, device).ok())
            .map(|context| (context.string(gl::RENDERER), context))
            .collect();
        // EGL does not say which devices are discrete.
        contexts.sort_by_key(|(name, _)| (name.contains("llvmpipe"), name.contains("Intel")));
        let mut context = options.choose(contexts)?;
        context.make_current()?;
        if context.extensions().iter().any(|name| name == "GL_ARB_gl_spirv") {
            // SAFETY: the extension gives the function this signature.
            context.specialize = (egl.get_proc_address("glSpecializeShaderARB"))
                .map(|it| unsafe { std::mem::transmute::<extern "system" fn(), Specialize>(it) });
        }
        if options.validate {
            // SAFETY: the context is current, and `drop` destroys it before its messages.
            unsafe {
                gl::Enable(gl::DEBUG_OUTPUT);
                gl::Enable(gl::DEBUG_OUTPUT_SYNCHRONOUS);
                gl::DebugMessageCallback(Some(collect), Arc::as_ptr(&context.messages).cast());
            }
        }
        Ok(context)
    }

    /// A context on the device, made current.
    fn create(egl: &Rc<Egl>, device: Device) -> Result<Self> {
        // SAFETY: the device is one that EGL listed.
        let display =
            unsafe { egl.get_platform_display(PLATFORM_DEVICE, device, &[egl::ATTRIB_NONE]) };
        let display = display.map_err(unavailable)?;
        egl.initialize(display).map_err(unavailable)?;
        egl.bind_api(egl::OPENGL_API).map_err(unavailable)?;
        let wanted =
            [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).map_err(unavailable)?;
        let config = config.ok_or_else(|| unavailable("no configuration for OpenGL"))?;
        let attributes = [
            [egl::CONTEXT_MAJOR_VERSION, 4],
            [egl::CONTEXT_MINOR_VERSION, 5],
            [egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT],
            [egl::CONTEXT_OPENGL_ROBUST_ACCESS, egl::TRUE as egl::Int],
            // Without this, a context that a fault has reset goes on, and its reads give garbage.
            [egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, egl::LOSE_CONTEXT_ON_RESET],
            [egl::NONE, egl::NONE],
        ];
        let context = egl.create_context(display, config, None, attributes.as_flattened());
        let context = context.map_err(unavailable)?;
        let context = Self {
            egl: Rc::clone(egl),
            display,
            context,
            messages: Arc::default(),
            specialize: None,
        };
        context.make_current()?;
        Ok(context)
    }

    pub fn make_current(&self) -> Result<()> {
        self.egl.make_current(self.display, None, None, Some(self.context)).map_err(unavailable)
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

impl Drop for Context {
    fn drop(&mut self) {
        // Nothing can be done about a failure here.
        self.egl.make_current(self.display, None, None, None).ok();
        self.egl.destroy_context(self.display, self.context).ok();
    }
}

fn devices(egl: &Egl) -> Result<Vec<Device>> {
    let query = egl.get_proc_address("eglQueryDevicesEXT");
    let query = query.ok_or_else(|| unavailable("no driver has EGL_EXT_device_enumeration"))?;
    let mut devices = vec![std::ptr::null_mut(); 32];
    let mut count = 0;
    // SAFETY: the extension gives the function this signature, and it fills no more than it is told.
    unsafe {
        let query = std::mem::transmute::<extern "system" fn(), QueryDevices>(query);
        query(devices.len() as egl::Int, devices.as_mut_ptr(), &mut count);
    }
    devices.truncate(count as usize);
    Ok(devices)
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
