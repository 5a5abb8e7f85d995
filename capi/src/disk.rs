//! The cache file.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use heaviside::Api;
use heaviside_cache::file::{self, Damage, Reader};

use crate::boundary::{Growable, UserData, c_string, give, required, slice, text, write};
use crate::cache::{Cache, Pipeline};
use crate::error::{Error, ErrorCode, guard};
use crate::guest::Guest;
use crate::translate::Request;
use crate::variant::{Value, Variant};

/// cbindgen:ignore
pub type WarmUp = heaviside_cache::WarmUp<'static, Value>;

/// The renderer that a pipeline key is for.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyApi {
    /// All share it.
    Any,
    /// Vulkan.
    Vulkan,
    /// OpenGL.
    Opengl,
}

/// What an embedder needs, beside the shaders, to make a host pipeline again.
#[repr(C)]
pub struct PipelineKey {
    /// An `HvKeyApi`.
    pub api: u32,
    /// Its bytes, with no alignment. Those of another player's file may be anything.
    pub bytes: *const u8,
    /// How many there are.
    pub length: usize,
}

/// One pipeline of a warm-up, or the damage in its place. It may grow, and lives until the callback returns.
#[repr(C)]
pub struct Warmed {
    /// What is damaged, or null. If it is not null, the rest is.
    pub damage: *const c_char,
    /// Its translation, which may be a failure. To keep it, call `hv_variant_retain`.
    pub variant: *const Variant,
    /// What was asked for when it was recorded.
    pub request: *const Request,
    /// The embedder's keys, for every API.
    pub keys: *const PipelineKey,
    /// How many there are.
    pub key_count: usize,
}

/// How far a warm-up has come.
#[repr(C)]
pub struct Progress {
    /// The size of this struct.
    pub size: usize,
    /// The pipelines in the file.
    pub total: u64,
    /// Those that have been handed over.
    pub warmed: u64,
    /// Those that lack an answer which this profile needs. They are left for a draw to translate.
    pub passed_over: u64,
    /// The damaged parts of the file.
    pub damaged: u64,
}

// SAFETY: integers, after the size.
unsafe impl Growable for Progress {}

impl From<file::Error> for Error {
    fn from(error: file::Error) -> Self {
        let code = match error {
            file::Error::NotACache => ErrorCode::NotACache,
            file::Error::NewerVersion(_) => ErrorCode::NewerVersion,
            file::Error::Damaged(_) => ErrorCode::Damaged,
            file::Error::ReadOnly => ErrorCode::ReadOnly,
            file::Error::Full => ErrorCode::DiskFull,
            file::Error::TooLarge { .. } => ErrorCode::Limit,
            _ => ErrorCode::System,
        };
        Self::new(code, error)
    }
}

impl From<&file::PipelineKey> for PipelineKey {
    fn from(key: &file::PipelineKey) -> Self {
        let api = match key.api {
            None => KeyApi::Any,
            Some(Api::Vulkan) => KeyApi::Vulkan,
            Some(Api::OpenGl) => KeyApi::Opengl,
        };
        Self { api: api as u32, bytes: key.bytes.as_ptr(), length: key.bytes.len() }
    }
}

/// Lends an item of a warm-up to C.
fn lend(item: Result<heaviside_cache::Warmed<Value>, Damage>, borrower: impl FnOnce(&Warmed)) {
    use std::ptr::null;
    match item {
        Ok(heaviside_cache::Warmed { request, variant, keys, .. }) => {
            let (request, keys) = (request.into(), Vec::from_iter(keys.iter().map(Into::into)));
            borrower(&Warmed {
                damage: null(),
                variant: Arc::as_ptr(&variant),
                request: &request,
                keys: keys.as_ptr(),
                key_count: keys.len(),
            });
        }
        Err(damage) => {
            let message = c_string(damage);
            let damage = message.as_ptr();
            borrower(&Warmed {
                damage,
                variant: null(),
                request: null(),
                keys: null(),
                key_count: 0,
            });
        }
    }
}

/// From now on, adds each miss to a cache file, which is made if it is not there. After an error
/// the cache goes on as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_record_to(
    cache: Option<&Cache>,
    path: *const c_char,
) -> Option<Box<Error>> {
    // SAFETY: the string follows the header's rules.
    guard(|| Ok(required(cache)?.record_to(unsafe { text(path)? })?))
}

/// Records a copy of a key with the guest's present state, for a warm-up to hand back. Call it at
/// each draw that makes a new host pipeline. It does not wait for the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_record_key(
    cache: Option<&Cache>,
    pipeline: Option<&Pipeline>,
    guest: Option<&Guest>,
    key: Option<&PipelineKey>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let &PipelineKey { api, bytes, length } = required(key)?;
        let apis = [None, Some(Api::Vulkan), Some(Api::OpenGl)];
        let api = *apis.get(api as usize).ok_or_else(|| Error::unknown(api, "KeyApi"))?;
        let key = file::PipelineKey { api, bytes: slice(bytes, length)?.to_vec() };
        required(cache)?.record_key(&required(pipeline)?.get(), required(guest)?, key);
        Ok(())
    })
}

/// Waits until all that has been recorded is safely on the disk. An error means that some of what
/// was recorded since the last flush is not; it is still in memory.
#[unsafe(no_mangle)]
pub extern "C" fn hv_cache_flush(cache: Option<&Cache>) -> Option<Box<Error>> {
    guard(|| Ok(required(cache)?.flush()?))
}

/// Adds a pipeline and the profile to a cache file of their own, for a bug report.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_cache_save_report(
    cache: Option<&Cache>,
    pipeline: Option<&Pipeline>,
    guest: Option<&Guest>,
    path: *const c_char,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        Ok(required(cache)?.save_report(
            &required(pipeline)?.get(),
            required(guest)?,
            text(path)?,
        )?)
    })
}

/// Prepares to translate all of a file into a cache. `callback`, unless it is null, gets each
/// pipeline in the order of first use: one at a time, on the threads that do the work. Free the
/// result with `hv_warm_up_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_warm_up_new(
    cache: Option<&Cache>,
    path: *const c_char,
    callback: Option<unsafe extern "C" fn(user: *mut c_void, warmed: *const Warmed)>,
    user: *mut c_void,
    warm_up: *mut Option<Box<WarmUp>>,
) -> Option<Box<Error>> {
    let user = UserData::new(user);
    let hand_over = move |item| {
        let Some(callback) = callback else { return };
        // SAFETY: the embedder's callback takes these arguments.
        lend(item, |warmed| unsafe { callback(user.get(), warmed) });
    };
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        give(
            warm_up,
            Some(Box::new(required(cache)?.warm_up(Reader::open(text(path)?)?, hand_over))),
        )
    })
}

/// Works on all cores, this thread among them, until it is done or cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn hv_warm_up_run(warm_up: Option<&WarmUp>) -> Option<Box<Error>> {
    guard(|| required(warm_up).map(WarmUp::run).map(drop))
}

/// Lends this thread until nothing is left to take. The warm-up is done when every call has returned.
#[unsafe(no_mangle)]
pub extern "C" fn hv_warm_up_work(warm_up: Option<&WarmUp>) -> Option<Box<Error>> {
    guard(|| required(warm_up).map(WarmUp::work))
}

/// Stops it, from any thread or from its callback. A callback that is under way is the last.
#[unsafe(no_mangle)]
pub extern "C" fn hv_warm_up_cancel(warm_up: Option<&WarmUp>) {
    warm_up.into_iter().for_each(WarmUp::cancel);
}

/// Says how far it has come, from any thread or from its callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_warm_up_progress(
    warm_up: Option<&WarmUp>,
    progress: *mut Progress,
) -> Option<Box<Error>> {
    guard(|| {
        let heaviside_cache::Progress { total, warmed, passed_over, damaged, .. } =
            required(warm_up)?.progress();
        let size = size_of::<Progress>();
        // SAFETY: the pointer follows the header's rules.
        unsafe { write(progress, Progress { size, total, warmed, passed_over, damaged }) }
    })
}

/// Frees a warm-up on which no thread is working.
#[unsafe(no_mangle)]
pub extern "C" fn hv_warm_up_free(warm_up: Option<Box<WarmUp>>) {
    guard(|| required(warm_up).map(drop));
}
