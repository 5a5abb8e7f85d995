//! Recompiles NVIDIA Maxwell shader machine code to SPIR-V and GLSL.
#![allow(dead_code)]

mod compiler;
mod error;
mod flow;
mod front;
mod guest;
mod key;
mod lift;
mod limits;
mod lower;
mod output;
mod phase;
mod snapshot;
mod state;
mod structure;

pub use compiler::Compiler;
pub use error::{Error, ErrorKind, ErrorSite};
pub use guest::{Guest, ProgramKind, TextureInfo};
pub use heaviside_ir::{
    Api, Approximation, Binding, BindingFlags, BindingKind, BindingScheme, Bindings, BuiltIn,
    Capture, ComponentType, ConstantAddress, Denormals, Dimension, Direction, DrawValues, Encoding,
    Features, FloatControls, Format, HandleLocation, HandlePart, InputTopology, Interpolation,
    Language, Limits, Modes, OutputTopology, Preset, Profile, Rate, ResourceTable, Semantic, Slot,
    Source, Stage, SupportBlock, SupportValue, Tessellation, TessellationPrimitive,
    TessellationSpacing, Variable, Workarounds,
};
pub use key::{Fact, Key, TextureShape};
pub use lift::Treatment;
pub use output::{Code, ProgramIdentity, Shader, Translation};
pub use phase::{Observer, Phase};
pub use snapshot::{ProgramSnapshot, Snapshot, StageSnapshot, copy_code};
pub use state::{
    AttributeType, Comparison, DescriptorTable, DrawParameters, FeedbackBuffer, PipelineState,
};
