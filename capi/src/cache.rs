//! The cache in memory.

use std::mem::MaybeUninit;
use std::sync::Arc;

use heaviside::Profile;
use heaviside_cache::{Options, Priority};

use crate::boundary::{Growable, give, read, required, write};
use crate::enums::Mirrored;
use crate::error::{Error, ErrorCode, guard};
use crate::guest::Guest;
use crate::translate::{ProgramIdentity, Request};
use crate::variant::{Value, Variant};

/// cbindgen:ignore
pub type Cache = heaviside_cache::Cache<Value>;

/// How a cache is set up.
#[repr(C)]
pub struct CacheOptions {
    /// The size of this struct.
    pub size: usize,
    /// The bytes that variants may take, or 0 for 1 GiB. Past it, those without a recent hit are evicted.
    pub memory_limit: usize,
    /// The threads that translate queued misses. With none, the caller translates them.
    pub workers: usize,
}

/// What a cache holds and has done.
#[repr(C)]
pub struct Statistics {
    /// The size of this struct.
    pub size: usize,
    /// The variants in memory.
    pub variants: usize,
    /// The memory that they take.
    pub bytes: usize,
    /// The translations so far, failed ones included.
    pub translations: u64,
    /// The variants evicted so far.
    pub evictions: u64,
}

// SAFETY: integers, after the size.
unsafe impl Growable for CacheOptions {}
// SAFETY: as above.
unsafe impl Growable for Statistics {}

/// A request whose programs are identified, as `hv_cache_identify` fills it. It may be copied, needs
/// no freeing, and serves with that cache until the guest binds other programs.
#[repr(C)]
pub struct Pipeline {
    opaque: [MaybeUninit<u64>; 16],
}

const _: () = assert!(size_of::<heaviside_cache::Pipeline>() <= size_of::<Pipeline>());

impl Pipeline {
    #[inline]
    pub(crate) unsafe fn get(&self) -> heaviside_cache::Pipeline {
        // SAFETY: `hv_cache_identify` put one there.
        unsafe { self.opaque.as_ptr().cast::<heaviside_cache::Pipeline>().read_unaligned() }
    }

    /// Fills the caller's pipeline.
    #[inline]
    pub(crate) unsafe fn give(
        out: *mut Self,
        pipeline: heaviside_cache::Pipeline,
    ) -> Result<(), Error> {
        let out = required(std::ptr::NonNull::new(out))?;
        // SAFETY: the caller passes room for one, and its opaque words have room.
        unsafe { out.cast::<heaviside_cache::Pipeline>().write_unaligned(pipeline) };
        Ok(())
    }
}

/// What a look-up does about a miss.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnMiss {
    /// Translates it on this thread.
    Translate,
    /// Leaves it to a worker, ahead of background requests and warm-up.
    QueueUrgent,
    /// Leaves it to a worker.
    QueueBackground,
    /// Nothing.
    Nothing,
}

impl Mirrored for heaviside_cache::OnMiss {
    #[inline]
    fn from_c(number: u32) -> Result<Self, Error> {
        use Priority::*;
        let choices =
            [Self::Translate, Self::Queue(Urgent), Self::Queue(Background), Self::Nothing];
        choices.get(number as usize).copied().ok_or_else(|| Error::unknown(number, "OnMiss"))
    }
}

/// Makes a cache for a copy of a profile. With null options it has one worker. Free it with
/// `hv_cache_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_new(
    profile: Option<&Profile>,
    options: *const CacheOptions,
    cache: *mut Option<Box<Cache>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let mut chosen = Options::new(*required(profile)?);
        if !options.is_null() {
            let CacheOptions { memory_limit, workers, .. } = read(options)?;
            chosen.workers = workers;
            if memory_limit != 0 {
                chosen.memory_limit = memory_limit;
            }
        }
        give(cache, Some(Box::new(Cache::new(chosen))))
    })
}

/// Frees a cache. It abandons the queued misses, and writes out what has been recorded.
#[unsafe(no_mangle)]
pub extern "C" fn hv_cache_free(cache: Option<Box<Cache>>) {
    guard(|| required(cache).map(drop));
}

/// Finds out which programs the guest has bound. Code is read only at an address that is new or
/// has been invalidated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_identify(
    cache: Option<&Cache>,
    guest: Option<&Guest>,
    request: *const Request,
    pipeline: *mut Pipeline,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let identified = required(cache)?.identify(required(guest)?, Request::read(request)?);
        Pipeline::give(pipeline, identified)
    })
}

/// The hash of the guest's `HvProgramKind`, and the addresses to watch for writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_program(
    cache: Option<&Cache>,
    guest: Option<&Guest>,
    program: u32,
    identity: *mut ProgramIdentity,
) -> Option<Box<Error>> {
    guard(|| {
        let found = required(cache)?.program(required(guest)?, Mirrored::from_c(program)?);
        let absent = || Error::new(ErrorCode::BadProgram, heaviside::ErrorKind::NoProgram);
        // SAFETY: the pointer follows the header's rules.
        unsafe { give(identity, found.ok_or_else(absent)?.into()) }
    })
}

/// Forgets the programs that overlap the addresses from `start` up to `end`, to which the guest has written.
#[unsafe(no_mangle)]
pub extern "C" fn hv_cache_invalidate(
    cache: Option<&Cache>,
    start: u32,
    end: u32,
) -> Option<Box<Error>> {
    guard(|| required(cache).map(|cache| cache.invalidate(start..end)))
}

/// Gives the variant for the guest's present state, or null after a miss that the `HvOnMiss` left
/// for later. Release it with `hv_variant_release`. A failed translation is a variant too: see
/// `hv_variant_error`. A hit allocates nothing and takes no lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_get(
    cache: Option<&Cache>,
    pipeline: Option<&Pipeline>,
    guest: Option<&Guest>,
    on_miss: u32,
    variant: *mut *const Variant,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        give(variant, std::ptr::null())?;
        let (cache, pipeline, guest) =
            (required(cache)?, &required(pipeline)?.get(), required(guest)?);
        let found = cache.look_up(pipeline, guest, Mirrored::from_c(on_miss)?);
        give(variant, found.map_or(std::ptr::null(), Arc::into_raw))
    })
}

/// Waits until the workers have nothing left to do.
#[unsafe(no_mangle)]
pub extern "C" fn hv_cache_wait_until_idle(cache: Option<&Cache>) -> Option<Box<Error>> {
    guard(|| required(cache).map(Cache::wait_until_idle))
}

/// Says what a cache holds and has done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_statistics(
    cache: Option<&Cache>,
    statistics: *mut Statistics,
) -> Option<Box<Error>> {
    guard(|| {
        let heaviside_cache::Statistics { variants, bytes, translations, evictions, .. } =
            required(cache)?.statistics();
        let size = size_of::<Statistics>();
        // SAFETY: the pointer follows the header's rules.
        unsafe { write(statistics, Statistics { size, variants, bytes, translations, evictions }) }
    })
}
