//! Host profiles. They are set by key, so that they can grow without a change to the ABI.

use std::ffi::c_char;

use heaviside::{Flag, Layout, Profile};
use serde_json::Value;

use crate::boundary::{give, give_json, required, text};
use crate::error::{Error, guard};

/// Makes a built-in profile, such as "vulkan", "vulkan-minimal", "opengl" or "opengl-spirv".
/// Free it with `hv_profile_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_profile_new(
    name: *const c_char,
    profile: *mut Option<Box<Profile>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let name = text(name)?;
        let named = Profile::named(name);
        let named = named.ok_or_else(|| Error::argument(format!("unknown profile `{name}`")))?;
        give(profile, Some(Box::new(named)))
    })
}

/// Changes one field, as in ("features.int64", "false"), ("limits.textures", "32") or
/// ("bindings", "split"). `heaviside profile show` lists them.
/// The key "layout" takes "yuzu", "ryujinx", or a whole layout as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_profile_set(
    profile: Option<&mut Profile>,
    key: *const c_char,
    value: *const c_char,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the strings follow the header's rules.
        let (profile, key, value) = unsafe { (required(profile)?, text(key)?, text(value)?) };
        let bad_value = |error| Error::argument(format!("bad value for `{key}`: {error}"));
        if key == "layout" {
            let named = Layout::named(value).map(|layout| Ok(Some(layout)));
            profile.layout =
                named.unwrap_or_else(|| serde_json::from_str(value)).map_err(|error| {
                    let names = Layout::NAMES.join(", ");
                    Error::argument(format!("a layout is one of {names}, or JSON: {error}"))
                })?;
            return Ok(());
        }
        let mut fields = serde_json::to_value(*profile).map_err(bad_value)?;
        if let Some((table, key, _)) =
            Flag::retired().find(|it| key.split_once('.') == Some((it.0, it.1)))
        {
            // Reading the fields back hands it to the flag that now does its job.
            fields[table][key] = false.into();
        }
        let field = key.split('.').try_fold(&mut fields, |fields, part| fields.get_mut(part));
        *field.ok_or_else(|| Error::argument(format!("unknown key `{key}`")))? =
            value.parse().unwrap_or_else(|_| Value::from(value));
        *profile = serde_json::from_value(fields).map_err(bad_value)?;
        Ok(())
    })
}

/// All its fields as JSON. Free the string with `hv_string_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_profile_json(
    profile: Option<&Profile>,
    json: *mut *mut c_char,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { give_json(json, serde_json::to_string(required(profile)?)) })
}

/// Frees a profile.
#[unsafe(no_mangle)]
pub extern "C" fn hv_profile_free(profile: Option<Box<Profile>>) {
    drop(profile);
}
