//! A context on an EGL device, with no window system.

use std::ffi::c_void;
use std::rc::Rc;

use khronos_egl as egl;

use super::Result;
use crate::DriverError;

type Egl = egl::DynamicInstance<egl::EGL1_5>;
type Device = *mut c_void;
type QueryDevices = unsafe extern "system" fn(egl::Int, *mut Device, *mut egl::Int) -> egl::Boolean;

/// From `EGL_EXT_platform_device`.
const PLATFORM_DEVICE: egl::Enum = 0x313f;

pub(super) struct Native {
    egl: Rc<Egl>,
    display: egl::Display,
    context: egl::Context,
}

fn unavailable(error: impl std::fmt::Display) -> DriverError {
    DriverError::Unavailable(format!("EGL: {error}"))
}

impl Native {
    /// A context on each device that has OpenGL 4.5.
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: the system's EGL library has no preconditions for being loaded.
        let egl = Rc::new(unsafe { Egl::load_required() }.map_err(unavailable)?);
        // Drivers keep threads and exit handlers in the library, and `gl` keeps its functions.
        std::mem::forget(Rc::clone(&egl));
        Ok(devices(&egl)?
            .into_iter()
            .filter_map(|device| Self::create(&egl, device).ok())
            .collect())
    }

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
        Ok(Self { egl: Rc::clone(egl), display, context })
    }

    pub fn make_current(&self) -> Result<()> {
        self.egl.make_current(self.display, None, None, Some(self.context)).map_err(unavailable)
    }

    /// The address of an OpenGL function, or null.
    pub fn function(&self, name: &str) -> *const c_void {
        self.egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const c_void)
    }
}

impl Drop for Native {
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
