//! Taking pointers, strings and growable structs from C, and handing them back.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;

use crate::error::Error;

/// A struct that starts with its own size, so that a later version can add fields.
///
/// # Safety
/// It is `repr(C)`, its first field is a `usize`, and all zeros are a valid value of it.
pub(crate) unsafe trait Growable: Sized {}

/// How many bytes the caller's version and this one have in common.
unsafe fn common_size<T: Growable>(pointer: *const T) -> Result<usize, Error> {
    // SAFETY: the caller passes null or a struct of some version, which starts with its size.
    let size = *required(unsafe { pointer.cast::<usize>().as_ref() })?;
    if size <= size_of::<usize>() {
        return Err(Error::argument("the `size` of a struct is not set"));
    }
    Ok(size.min(size_of::<T>()))
}

/// Reads a struct of any version. The fields that it lacks are zero.
pub(crate) unsafe fn read<T: Growable>(pointer: *const T) -> Result<T, Error> {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: both have the common bytes, and the zeros that remain are valid.
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from(pointer.cast(), common_size(pointer)?);
        Ok(value.assume_init())
    }
}

/// Fills a struct of any version, but for its size.
pub(crate) unsafe fn write<T: Growable>(pointer: *mut T, value: T) -> Result<(), Error> {
    let skipped = size_of::<usize>();
    // SAFETY: both have the common bytes, which are more than are skipped.
    unsafe {
        let length = common_size(pointer)? - skipped;
        let source = (&raw const value).cast::<u8>().add(skipped);
        pointer.cast::<u8>().add(skipped).copy_from(source, length);
    }
    Ok(())
}

#[inline]
pub(crate) fn required<T>(pointer: Option<T>) -> Result<T, Error> {
    pointer.ok_or_else(|| Error::argument("a pointer is null"))
}

/// Stores a result where the caller wants it, without reading what was there.
#[inline]
pub(crate) unsafe fn give<T>(out: *mut T, value: T) -> Result<(), Error> {
    let out = required(std::ptr::NonNull::new(out))?;
    // SAFETY: the caller passes room for a `T`.
    unsafe { out.write(value) };
    Ok(())
}

pub(crate) unsafe fn give_json(
    out: *mut *mut c_char,
    json: serde_json::Result<String>,
) -> Result<(), Error> {
    let json = c_string(json.map_err(Error::argument)?);
    // SAFETY: the caller passes room for a pointer. The first write checks it, so that nothing leaks.
    unsafe { give(out, std::ptr::null_mut()).and_then(|()| give(out, json.into_raw())) }
}

pub(crate) fn element<T>(elements: &[T], index: usize) -> Result<&T, Error> {
    let count = elements.len();
    elements.get(index).ok_or_else(|| Error::argument(format!("no element {index} of {count}")))
}

pub(crate) unsafe fn slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    let start = required((!start.is_null()).then_some(start))?;
    // SAFETY: the caller passes that many elements, which outlive the call.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

pub(crate) unsafe fn text<'a>(start: *const c_char) -> Result<&'a str, Error> {
    let start = required((!start.is_null()).then_some(start))?;
    // SAFETY: the caller passes a terminated string, which outlives the call.
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| Error::argument("a string is not UTF-8"))
}

pub(crate) fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}

/// A pointer of the embedder's, which is only ever handed back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UserData(*mut c_void);

// SAFETY: the header says on which threads each callback runs, and the embedder provides for that.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub(crate) fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

/// Text that is not terminated, and belongs to whatever it was taken from.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    /// Its UTF-8 bytes.
    pub start: *const c_char,
    /// How many there are.
    pub length: usize,
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { start: text.as_ptr().cast(), length: text.len() }
    }
}

/// Frees a string that a function gave to the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_string_free(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: the string came from `CString::into_raw`, and is freed once.
        drop(unsafe { CString::from_raw(string) });
    }
}
