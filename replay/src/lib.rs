//! Runs recompiled Maxwell shaders on Vulkan and OpenGL.
//!
//! Resources are bound from the compiler's resource tables alone, as an emulator binds them. Both
//! APIs are loaded at run time.
//!
//! ```no_run
//! use heaviside::{Compiler, Profile};
//! use heaviside_dumps::Case;
//! use heaviside_replay::{DriverOptions, Linking, Setup, check, open};
//!
//! let case = Case::load("tests/corpus/game/showcase".as_ref())?;
//! let wanted = Profile::vulkan();
//! let mut driver = open(wanted.api, &DriverOptions::default())?;
//! let setup = Setup::new(&case, &wanted, driver.info(), Linking::Together);
//! let shaders = setup.translate(&mut Compiler::new())?;
//! let outputs = setup.run(&shaders, &mut *driver)?;
//! assert_eq!(check(&case, &outputs), []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(unsafe_code, reason = "graphics APIs are foreign functions")]

mod check;
mod driver;
mod interpreter;
mod job;
mod opengl;
mod outputs;
mod plan;
mod pool;
mod setup;
mod source;
mod times;
mod vulkan;
mod worker;

pub use check::{Difference, Mismatch, Tolerance, check};
pub use driver::{DeviceInfo, Driver, DriverError, DriverOptions, open};
pub use interpreter::Interpreter;
pub use job::Job;
pub use outputs::{Contents, Layout, Outputs};
pub use pool::{DEVICE_VARIABLE, Pool};
pub use setup::{Error, Linking, Setup};
pub use times::Times;
pub use worker::{Worker, serve};
