//! The terms in which both the lifter and the passes speak of textures. Nothing here knows the host.

mod access;
mod declare;
mod handle;
mod levels;
mod lookup;
mod question;
mod trace;

pub(crate) use self::access::{Accessor, View, loose_op};
pub(crate) use self::declare::{Declarations, NO_IMAGE_FORMAT};
pub(crate) use self::handle::{
    MOST_ARMS, SAMPLER_SHIFT, SEARCHED_HANDLES, element_of, is_uniform, position_among,
    texture_index,
};
pub(crate) use self::levels::{implicit_gradients, major_axis};
pub(crate) use self::lookup::{ABSENT, Level, Lookup, Triple};
pub use self::question::{TextureQuestion, TextureTraits, TextureView};
pub(crate) use self::question::{TextureUse, snorm_as_integers};
pub(crate) use self::trace::{ArrayIndex, IndexedWords, Origin, Trace, Tracer};
