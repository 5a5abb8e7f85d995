//! The variants of a cache, which are counted references.

use std::ffi::c_void;
use std::sync::Arc;

use heaviside::Shader;

use crate::boundary::{UserData, required};
use crate::error::{Error, guard};
use crate::translate::{Hash, Request};

/// cbindgen:ignore
pub type Variant = heaviside_cache::Variant<Value>;

/// The embedder's value on a variant.
#[derive(Debug)]
pub struct Value {
    user: UserData,
    release: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl Drop for Value {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the embedder gave this function for this pointer, and it is called once.
            unsafe { release(self.user.get()) };
        }
    }
}

/// A host stage, which lives as long as the variant; null past the last. They are in the order of
/// its passes, and a failed translation has none.
#[unsafe(no_mangle)]
pub extern "C" fn hv_variant_shader(variant: Option<&Variant>, index: usize) -> Option<&Shader> {
    variant?.shaders().ok()?.get(index)
}

/// A copy of the error of a failed translation, or null.
#[unsafe(no_mangle)]
pub extern "C" fn hv_variant_error(variant: Option<&Variant>) -> Option<Box<Error>> {
    guard(|| required(variant)?.shaders().map(drop).map_err(Error::from))
}

/// A hash of its host code alone, the same on every run: a key for the driver's binaries.
#[unsafe(no_mangle)]
pub extern "C" fn hv_variant_hash(variant: Option<&Variant>) -> Hash {
    variant.map_or(0, Variant::hash).into()
}

/// Moves a request past the bindings that the variant takes, for the next stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_variant_advance(
    variant: Option<&Variant>,
    request: *mut Request,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { Request::advance(request, required(variant)?.next_bindings()) })
}

/// The embedder's value, or null if it has none yet.
#[unsafe(no_mangle)]
pub extern "C" fn hv_variant_value(variant: Option<&Variant>) -> *mut c_void {
    let value = variant.and_then(|variant| variant.value().get());
    value.map_or(std::ptr::null_mut(), |value| value.user.get())
}

/// Gives the variant a value of the embedder's, and returns the one that it has then: the first wins.
/// `release`, unless it is null, is called once for each value: at once for one that lost, and
/// otherwise on whichever thread drops the last reference after eviction. It must not call the cache.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_variant_set_value(
    variant: Option<&Variant>,
    value: *mut c_void,
    release: Option<unsafe extern "C" fn(value: *mut c_void)>,
) -> *mut c_void {
    let value = Value { user: UserData::new(value), release };
    drop(variant.map(|variant| variant.value().set(value)));
    hv_variant_value(variant)
}

/// Takes one more reference to a variant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_variant_retain(variant: *const Variant) {
    if !variant.is_null() {
        // SAFETY: every variant that C sees lies in an `Arc`, which is alive during this call.
        unsafe { Arc::increment_strong_count(variant) };
    }
}

/// Gives up a reference to a variant, which may outlive its cache.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_variant_release(variant: *const Variant) {
    if !variant.is_null() {
        // SAFETY: the caller owns one count of the variant's `Arc`.
        unsafe { Arc::decrement_strong_count(variant) };
    }
}
