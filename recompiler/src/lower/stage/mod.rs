//! What a stage needs of the host: refusals, and fallbacks for its built-ins and its ordering.

mod built_ins;
mod draw_parameters;
mod interlock;
mod patch;
mod scaled_formats;
mod support;

pub(super) use self::built_ins::{front_facing_as_integer, stop_clock};
pub(super) use self::draw_parameters::{
    subtract_base_instance, take_base_instance_from_support, take_draw_parameters,
};
pub(super) use self::interlock::place_interlock;
pub(super) use self::patch::order_patch;
pub(super) use self::scaled_formats::convert_scaled_formats;
pub(super) use self::support::check_support;

/// The buffers that these passes reuse.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    patch: patch::Scratch,
}
