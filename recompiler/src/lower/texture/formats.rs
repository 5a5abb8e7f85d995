//! Declares the guest's format for each image that the host cannot access without one.

use heaviside_ir::{Feature, Features, Format, Program, Source, TextureId, TextureKind};

use super::{first_access, ids};
use crate::ErrorKind;
use crate::lower::Context;
use crate::texture::NO_IMAGE_FORMAT;

/// Only declarations change, so the code needs no cleanup.
pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let features = &context.profile.features;
    if features.typeless_image_loads && features.typeless_image_stores {
        return Ok(false);
    }
    for id in ids(program) {
        let Some(missing) = missing_features(program, id, features).next() else { continue };
        let format = match program[id].source {
            Source::Handle { location, stride: 0 } => {
                context.guest.texture_format(program.stage, location)
            }
            _ => None,
        };
        let format = match format {
            None => Err(ErrorKind::MissingFeature(missing)),
            Some(Format::D32Float) => Ok(Format::R32Float),
            Some(format) if format.bytes() == 12 => Err(NO_IMAGE_FORMAT),
            Some(format) => Ok(format),
        };
        let format = format.inspect_err(|_| context.failed_at = first_access(program, id))?;
        missing_features(program, id, features).for_each(|feature| program.fall_back(feature));
        program[id].format = Some(format);
    }
    Ok(false)
}

/// The features that the host would need to access an image that has no format.
pub(super) fn missing_features(
    program: &Program,
    id: TextureId,
    features: &Features,
) -> impl Iterator<Item = Feature> + use<> {
    let access = program.usage.textures[usize::from(id.0)].access;
    let is_typeless = program[id].kind == TextureKind::Image && program[id].format.is_none();
    [
        (access.read && !features.typeless_image_loads, Feature::TypelessImageLoads),
        (access.written && !features.typeless_image_stores, Feature::TypelessImageStores),
    ]
    .into_iter()
    .filter_map(move |(is_missing, feature)| (is_typeless && is_missing).then_some(feature))
}
