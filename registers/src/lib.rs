//! A [`Guest`](heaviside::Guest) made from the GPU's own state: the registers of the 3D or the
//! compute engine, the constant buffer bindings, and GPU memory.
//!
//! Keep an [`Engine`] for each of the two engines, load it before a draw or a dispatch, and pair it
//! with the memory.
//!
//! ```
//! use heaviside::{Profile, copy_code};
//! use heaviside_cache::{Cache, OnMiss, Options, Request, Tracker};
//! use heaviside_registers::{Engine, Graphics, Primitive};
//!
//! let memory = heaviside_isa::assemble(".stage vertex \n .output position \n EXIT;")?.to_bytes();
//! let read = |address: u64, buffer: &mut [u8]| copy_code(&memory, address as u32, buffer);
//! let registers = [0; Graphics::WORDS];
//!
//! let cache: Cache = Cache::new(Options::new(Profile::vulkan()));
//! let (mut engine, mut tracker) = (Engine::default(), Tracker::new(Request::default()));
//!
//! // At each draw:
//! engine.load_graphics(Graphics::new(&registers)?, Primitive::Triangles, false)?;
//! let changes = engine.take_changes();
//! let variant = cache.track(&mut tracker, &engine.guest(read), changes, OnMiss::Translate);
//! assert!(variant.is_some_and(|variant| variant.shaders().is_ok()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An emulator that keeps a digest of its own can take single pieces: [`Graphics`], [`Compute`],
//! [`TextureHeader`], [`Convention`] and the functions of [`decode`].
//!
//! The layouts are those of NVIDIA's open-gpu-doc, in `clb197.h`, `clb197tex.h`, `clb1c0.h` and
//! `clb1c0qmd.h`.
#![forbid(unsafe_code)]

mod compute;
mod convention;
pub mod decode;
mod draw;
mod engine;
mod error;
mod graphics;
mod guest;
mod memory;
mod method;
mod primitive;
mod support;
mod texture;
mod words;

pub use compute::Compute;
pub use convention::Convention;
pub use draw::{DrawCall, EmulatedDraw};
pub use engine::Engine;
pub use error::Error;
pub use graphics::Graphics;
pub use guest::RegisterGuest;
pub use memory::{Memory, Span};
pub use primitive::Primitive;
pub use support::{HostValues, RasterValues};
pub use texture::{Handle, Pool, Pools, SamplerDescriptor, TextureHeader};
