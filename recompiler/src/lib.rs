//! Recompiles NVIDIA Maxwell shader machine code to SPIR-V and GLSL.
//!
//! Implement [`Guest`] for the emulated GPU, describe the host with a [`Profile`], and keep a
//! [`Compiler`] for each thread. Each [`Shader`] of a [`Translation`] comes with a
//! [`ResourceTable`] that says what to bind. The crate has no global state, and never prints.
//! `heaviside-registers` makes a guest from the GPU's registers, and `heaviside-cache` adds a
//! pipeline cache.
//!
//! ```
//! use heaviside::*;
//!
//! struct Gpu {
//!     code_region: Vec<u8>,
//!     state: PipelineState,
//! }
//!
//! impl Guest for Gpu {
//!     fn program_address(&self, program: ProgramKind) -> Option<u32> {
//!         (program == ProgramKind::Fragment).then_some(0)
//!     }
//!
//!     fn read_code(&self, _: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
//!         copy_code(&self.code_region, offset, buffer)
//!     }
//!
//!     fn constant(&self, _: Stage, _bank: u8, _offset: u32) -> Option<u32> {
//!         None
//!     }
//!
//!     fn texture(&self, _: Stage, _: &HandleLocation) -> Option<TextureInfo> {
//!         Some(TextureInfo::new(Dimension::D2, Format::Rgba8Unorm))
//!     }
//!
//!     fn state(&self) -> &PipelineState {
//!         &self.state
//!     }
//! }
//!
//! let program = ".stage fragment \n .color 0 rgba \n TEXS R2, R0, RZ, RZ, 0x8, 2D, RGBA; EXIT;";
//! let code_region = heaviside_isa::assemble(program)?.to_bytes();
//! let mut gpu = Gpu { code_region, state: PipelineState::default() };
//! gpu.state.texture_handle_bank = 2;
//! gpu.state.target_types[0] = Some(ComponentType::Float);
//!
//! let mut compiler = Compiler::new();
//! let translation = compiler.translate(&gpu, &Profile::opengl(), &mut Bindings::default())?;
//! let Shader { code: Code::Glsl(text), resources } = &translation.shaders[0] else { panic!() };
//! assert!(text.contains("sampler2D"));
//!
//! // The table says where the guest keeps the texture's handle.
//! let location = HandleLocation::at(ConstantAddress { bank: 2, offset: 0x20 });
//! assert!(matches!(resources.bindings[0].source, Source::Handle { location: at, .. } if at == location));
//!
//! // The result stays right while the answers that it used hold.
//! gpu.state.workgroup_size = [8, 8, 1];
//! assert!(translation.key.holds(&gpu));
//! gpu.state.alpha_test = Some(Comparison::Greater);
//! assert!(!translation.key.holds(&gpu));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Stage by stage
//!
//! [`Compiler::translate`] links a pipeline, and drops what the next stage never reads.
//! [`Compiler::translate_stage`] gives shaders that can be mixed, carrying [`Bindings`] from one to
//! the next. A [`Snapshot`] is a ready-made guest.
//!
//! ```
//! use heaviside::*;
//!
//! let mut guest = Snapshot::default();
//! let vertex = ".stage vertex \n .output position \n MOV R0, c[0x3][0x0]; AST a[0x70], R0; EXIT;";
//! let fragment = ".stage fragment \n .color 0 r \n MOV R0, c[0x4][0x0]; EXIT;";
//! for (kind, text) in [(ProgramKind::Vertex, vertex), (ProgramKind::Fragment, fragment)] {
//!     let code = heaviside_isa::assemble(text)?.to_bytes();
//!     guest.programs.insert(kind, ProgramSnapshot { address: 0, code });
//! }
//! guest.state.target_types[0] = Some(ComponentType::Float);
//!
//! let (mut compiler, mut bindings) = (Compiler::new(), Bindings::default());
//! for (stage, number) in [(Stage::Vertex, 0), (Stage::Fragment, 1)] {
//!     let translation = compiler.translate_stage(&guest, stage, &Profile::vulkan(), &mut bindings)?;
//!     assert_eq!(translation.shaders[0].resources.bindings[0].binding, number);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Identities, errors and snapshots
//!
//! [`Compiler::identify`] finds where a program ends without translating it. An [`Error`] names its
//! cause, and [`Compiler::snapshot`] freezes what is needed to reproduce it.
//!
//! ```
//! use heaviside::*;
//!
//! let mut code = heaviside_isa::assemble("EXIT;")?.to_bytes();
//! code.resize(4096, 0xff);
//! let mut guest = Snapshot::default();
//! guest.programs.insert(ProgramKind::Compute, ProgramSnapshot { address: 0x100, code });
//!
//! let mut compiler = Compiler::new();
//! assert_eq!(compiler.identify(&guest, ProgramKind::Compute)?.range, 0x100..0x110);
//!
//! let snapshot = compiler.snapshot(&guest);
//! let error = compiler.translate(&snapshot, &Profile::vulkan(), &mut Bindings::default());
//! assert_eq!(error.unwrap_err().kind, ErrorKind::MissingState("workgroup_size"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod attribute;
mod bind;
mod compiler;
mod constants;
mod dimension;
mod draw;
mod emulate;
mod error;
mod fixed;
mod flow;
mod front;
mod guest;
mod host_pass;
mod inspect;
mod key;
mod layout;
mod lift;
mod limits;
mod link;
mod lower;
mod memory;
mod output;
mod phase;
mod primitives;
mod snapshot;
mod state;
mod structure;
mod texture;
mod wide;

pub use bind::Bindings;
pub use compiler::Compiler;
pub use constants::{DrawConstants, FloatBits};
pub use draw::{
    DrawCounts, FeedbackRange, GuestDraw, IndexSize, Indices, Topology, VertexAttribute,
};
pub use error::{Error, ErrorKind, ErrorSite};
pub use guest::{Guest, ProgramKind, TextureInfo};
pub use heaviside_ir::{
    Approximation, Binding, BindingFlags, BindingKind, BuiltIn, Capture, ComponentType,
    ConstantAddress, Denormals, Dimension, Direction, DrawBuffer, DrawValues, Emulation, Encoding,
    FloatControls, Format, HandleLocation, HandlePart, InputTopology, Interpolation, Modes,
    OutputTopology, Rate, ResourceTable, ScratchSize, Semantic, Slot, Source, Stage, Step,
    SupportBlock, SupportValue, Tessellation, TessellationPrimitive, TessellationSpacing, Variable,
    Work,
};
pub use heaviside_profile::*;
pub use host_pass::{Barrier, HostPass};
pub use key::{Changes, Fact, Key};
pub use output::{Code, ProgramIdentity, Shader, Translation};
pub use phase::{Observer, Phase};
pub use snapshot::{ProgramSnapshot, Snapshot, StageSnapshot, copy_code};
pub use state::{
    AttributeType, Comparison, DescriptorTable, DrawParameters, FeedbackBuffer, PipelineState,
};
pub use texture::{TextureQuestion, TextureTraits, TextureView};

/// What the recompiler makes of single instructions, for tools that read code with `heaviside-isa`.
pub mod instructions {
    pub use crate::dimension::{image_dimension, texture_dimension};
    pub use crate::lift::Treatment;
}
