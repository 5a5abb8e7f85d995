//! The look-up that asks only about what has changed since the last draw.

use std::sync::Arc;

use heaviside::Changes;

use crate::boundary::{give, required};
use crate::cache::{Cache, Pipeline};
use crate::enums::Mirrored;
use crate::error::{Error, guard};
use crate::guest::Guest;
use crate::translate::Request;
use crate::variant::{Value, Variant};

/// cbindgen:ignore
pub type Tracker = heaviside_cache::Tracker<Value>;

/// What may have changed since the last draw. A set of changes is these ORed.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The pipeline state.
    State = 1,
    /// A texture handle, or a descriptor in one of the pools.
    Textures = 2,
    /// A word of the literal bank.
    Literals = 4,
    /// Which programs are bound.
    Programs = 8,
    /// The base of the code region.
    CodeRegion = 16,
}

const _: () = assert!(
    Change::State as u32 == Changes::STATE.bits()
        && Change::Textures as u32 == Changes::TEXTURES.bits()
        && Change::Literals as u32 == Changes::LITERALS.bits()
        && Change::Programs as u32 == Changes::PROGRAMS.bits()
        && Change::CodeRegion as u32 == Changes::CODE_REGION.bits()
);

/// The `HvChange`s that calls on the guest have made since the last call of this function. It knows
/// nothing of writes to memory, so add the changes of textures and literals that those make.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_take_changes(guest: Option<&mut Guest>) -> u32 {
    guest.map_or(0, |guest| guest.take_changes().bits())
}

/// Makes a tracker. Keep one for each guest and request, and free it with `hv_tracker_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_tracker_new(
    request: *const Request,
    tracker: *mut Option<Box<Tracker>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe { give(tracker, Some(Box::new(Tracker::new(Request::read(request)?)))) })
}

/// Frees a tracker, which may outlive its cache.
#[unsafe(no_mangle)]
pub extern "C" fn hv_tracker_free(tracker: Option<Box<Tracker>>) {
    drop(tracker);
}

/// Gives the variant for a draw, or null after a miss that the `HvOnMiss` left for later. `changes`
/// has every `HvChange` since the last call with this tracker; writes to code go to
/// `hv_cache_invalidate`. The tracker owns the variant until its next use: to keep it longer, call
/// `hv_variant_retain`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_track(
    cache: Option<&Cache>,
    tracker: Option<&mut Tracker>,
    guest: Option<&Guest>,
    changes: u32,
    on_miss: u32,
    variant: *mut *const Variant,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe {
        give(variant, std::ptr::null())?;
        let (changes, on_miss) = (Changes::from_bits_truncate(changes), Mirrored::from_c(on_miss)?);
        let found = required(cache)?.track(required(tracker)?, required(guest)?, changes, on_miss);
        give(variant, found.map_or(std::ptr::null(), Arc::as_ptr))
    })
}

/// Gives the programs of the tracker's last draw, for the functions that take a pipeline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_tracker_pipeline(
    tracker: Option<&Tracker>,
    pipeline: *mut Pipeline,
) -> Option<Box<Error>> {
    guard(|| {
        let last = required(tracker)?.pipeline();
        let last = last.ok_or_else(|| Error::argument("the tracker has seen no draw"))?;
        // SAFETY: the pointer follows the header's rules.
        unsafe { Pipeline::give(pipeline, *last) }
    })
}
