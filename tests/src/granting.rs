//! Keeps running the cases that a poor host must refuse.

use heaviside::{ErrorKind, Feature, Guest, Profile, Stage};
use heaviside_dumps::Case;
use heaviside_replay::{Linking, Setup};

use crate::run::translate;

/// The profile, with each feature turned on that the case is refused for, by name, and that has no
/// fallback. `vulkan-minimal` has no tessellation, and its other fallbacks must work in those stages too.
pub fn granting(case: &Case, profile: &Profile, linking: Linking) -> Profile {
    // The emulation of geometry and of clipping needs the whole pipeline, and the former no tessellation.
    let is_beyond_emulation =
        linking == Linking::Separate || case.program_address(Stage::TessEval.into()).is_some();
    let mut setup = Setup::as_given(case, *profile, linking);
    let mut granted = *profile;
    let can_be_refused = |Profile { features, .. }: Profile| {
        !(features.tessellation
            && features.vertex_stores
            && features.geometry
            && features.clip_distances)
    };
    while can_be_refused(granted)
        && case.program_address(Stage::Compute.into()).is_none()
        && let Err(ErrorKind::MissingFeature(missing)) =
            translate(&setup).map_err(|error| error.kind)
    {
        let feature = match missing {
            Feature::Tessellation | Feature::VertexStores => missing,
            Feature::Geometry | Feature::VertexLayerAndViewport if is_beyond_emulation => {
                Feature::Geometry
            }
            Feature::ClipDistances if linking == Linking::Separate => missing,
            Feature::CullDistances => Feature::ClipDistances,
            _ => break,
        };
        if std::mem::replace(&mut granted.features[feature], true) {
            break;
        }
        setup.profile.features = granted.features;
    }
    granted
}
