//! Device reports. They are filled by name, so that they can grow without a change to the ABI.

use std::ffi::c_char;

use heaviside::{Profile, Report};

use crate::boundary::{give, give_json, required, text};
use crate::error::{Error, guard};

/// Makes an empty report of a device, whose API is "vulkan" or "opengl". Fill it with what the device
/// says of itself, and call `hv_report_profile`. Free it with `hv_report_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_new(
    api: *const c_char,
    report: *mut Option<Box<Report>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let api = serde_json::from_value(text(api)?.into()).map_err(Error::argument)?;
        give(report, Some(Box::new(Report::new(api))))
    })
}

/// Makes a report of the JSON that `vulkaninfo --json` or vulkan.gpuinfo.org gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_from_json(
    json: *const c_char,
    report: *mut Option<Box<Report>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        give(report, Some(Box::new(Report::from_json(text(json)?).map_err(Error::argument)?)))
    })
}

/// Gives a feature, a limit, an enumerant or a mask of flags under the name that its API has for it,
/// such as "shaderInt64", "driverID" or "GL_MAX_VERTEX_ATTRIBS". Names that do not matter are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_set(
    report: Option<&mut Report>,
    name: *const c_char,
    value: i64,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the string follows the header's rules.
        required(report)?.set(unsafe { text(name) }?, value);
        Ok(())
    })
}

/// Gives a string, such as "driverInfo" or "GL_RENDERER".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_set_text(
    report: Option<&mut Report>,
    name: *const c_char,
    value: *const c_char,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the strings follow the header's rules.
        let (name, value) = unsafe { (text(name)?, text(value)?) };
        required(report)?.set_text(name, value);
        Ok(())
    })
}

/// Gives one of the device's extensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_add_extension(
    report: Option<&mut Report>,
    name: *const c_char,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the string follows the header's rules.
        required(report)?.add_extension(unsafe { text(name) }?);
        Ok(())
    })
}

/// The names that `hv_report_profile` looks for and does not find, as a JSON array. Such a feature counts
/// as absent, and such a limit as the least that the API allows. Free the string with `hv_string_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_unanswered(
    report: Option<&Report>,
    json: *mut *mut c_char,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { give_json(json, serde_json::to_string(&required(report)?.unanswered())) })
}

/// Makes the device's profile, with the workarounds that its driver needs. Free it with `hv_profile_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_report_profile(
    report: Option<&Report>,
    profile: *mut Option<Box<Profile>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe {
        give(profile, Some(Box::new(required(report)?.profile().map_err(Error::argument)?)))
    })
}

/// Frees a report.
#[unsafe(no_mangle)]
pub extern "C" fn hv_report_free(report: Option<Box<Report>>) {
    drop(report);
}
