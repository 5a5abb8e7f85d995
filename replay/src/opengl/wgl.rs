//! A context on Windows, where OpenGL needs a window. It is never shown.

use std::ffi::{CString, c_void};
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::{null, null_mut};

use glutin::config::ConfigTemplateBuilder;
use glutin::context::{
    ContextApi, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext, Robustness, Version,
};
use glutin::display::{Display, DisplayApiPreference};
use glutin::prelude::*;
use glutin::surface::{Surface, SurfaceAttributesBuilder, WindowSurface};
use raw_window_handle::{RawWindowHandle, Win32WindowHandle, WindowsDisplayHandle};
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::{CreateWindowExW, DestroyWindow, WS_POPUP};
use windows_sys::w;

use super::Result;
use crate::DriverError;

/// The fields are destroyed in this order.
pub(super) struct Native {
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    display: Display,
    _window: Window,
}

fn unavailable(error: impl std::fmt::Display) -> DriverError {
    DriverError::Unavailable(format!("WGL: {error}"))
}

impl Native {
    /// A context on the one device that Windows gives this program.
    pub fn all() -> Result<Vec<Self>> {
        let (window, handle) = Window::new()?;
        let template = ConfigTemplateBuilder::new().compatible_with_native_window(handle).build();
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(4, 5))))
            .with_profile(GlProfile::Core)
            .with_robustness(Robustness::RobustLoseContextOnReset)
            .build(Some(handle));
        let pixel = SurfaceAttributesBuilder::<WindowSurface>::new().build(
            handle,
            NonZeroU32::MIN,
            NonZeroU32::MIN,
        );
        // SAFETY: the handle is of a window that outlives all that is made from it.
        unsafe {
            let wgl = DisplayApiPreference::Wgl(Some(handle));
            let display =
                Display::new(WindowsDisplayHandle::new().into(), wgl).map_err(unavailable)?;
            let config = display.find_configs(template).map_err(unavailable)?.next();
            let config = config.ok_or_else(|| unavailable("no pixel format for OpenGL"))?;
            let context = display.create_context(&config, &attributes).map_err(unavailable)?;
            let surface = display.create_window_surface(&config, &pixel).map_err(unavailable)?;
            let context = context.treat_as_possibly_current();
            Ok(vec![Self { context, surface, display, _window: window }])
        }
    }

    pub fn make_current(&self) -> Result<()> {
        self.context.make_current(&self.surface).map_err(unavailable)
    }

    /// The address of an OpenGL function of the current context, or null.
    pub fn function(&self, name: &str) -> *const c_void {
        CString::new(name).map_or(null(), |name| self.display.get_proc_address(&name))
    }
}

struct Window(HWND);

impl Window {
    fn new() -> Result<(Self, RawWindowHandle)> {
        // SAFETY: the class is one of the system's, and each null pointer is optional.
        let (module, window) = unsafe {
            let (module, none) = (GetModuleHandleW(null()), null_mut());
            (
                module,
                CreateWindowExW(
                    0,
                    w!("STATIC"),
                    null(),
                    WS_POPUP,
                    0,
                    0,
                    1,
                    1,
                    none,
                    none,
                    module,
                    null(),
                ),
            )
        };
        let address = NonZeroIsize::new(window as isize);
        let mut handle = Win32WindowHandle::new(
            address.ok_or_else(|| unavailable(std::io::Error::last_os_error()))?,
        );
        handle.hinstance = NonZeroIsize::new(module as isize);
        Ok((Self(window), handle.into()))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: this thread made the window.
        unsafe { DestroyWindow(self.0) };
    }
}
