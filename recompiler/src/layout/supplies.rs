//! Refuses what the renderer cannot bind. The passes have already taken any other path.

use heaviside_ir::{
    Atomic, ComponentType, Dimension, Format, HandleLocation, Inst, Language, Op, Profile, Program,
    Source, Space, Texture, TextureKind,
};
use heaviside_profile::Supply;

use crate::ErrorKind;
use crate::key::Recorder;

/// The widest access to a storage buffer, in bytes.
const VECTOR_BYTES: u32 = 16;
/// The bits of a handle that name the texture.
const TEXTURE_BITS: u32 = 0xf_ffff;

pub(super) fn fit(
    guest: &mut Recorder<'_>,
    program: &mut Program,
    profile: &Profile,
) -> Result<(), ErrorKind> {
    let require = |supply: Supply| match profile.supplies(supply) {
        true => Ok(()),
        false => Err(ErrorKind::NotInLayout(supply.key())),
    };
    for (_, buffer) in program.used_buffers().filter(|it| it.1.space == Space::Storage) {
        match buffer.source {
            Source::Bank(_) => require(Supply::BanksAsStorage)?,
            Source::MemoryMap => require(Supply::MemoryMap)?,
            Source::Lock => require(Supply::Lock)?,
            Source::WorkgroupScratch(_) => require(Supply::WorkgroupScratch)?,
            // The renderer would start the range where a vector is not aligned.
            Source::Pointer(_)
                if profile.renderer_block().is_some()
                    && profile.limits.storage_alignment < VECTOR_BYTES =>
            {
                return Err(ErrorKind::NotInLayout("storage_remainder"));
            }
            _ => {}
        }
    }
    if program.used_buffers().any(|(_, buffer)| matches!(buffer.source, Source::Draw(_))) {
        require(Supply::EmulatedDraws)?;
    }
    for (_, texture) in program.used_textures() {
        match texture.source {
            Source::TexturePool | Source::SamplerPool => require(Supply::Pools)?,
            Source::Handle { location, .. } => constant_part(location).map_or(Ok(()), require)?,
            _ => {}
        }
        let is_flat = matches!(texture.dimension, Dimension::D2 | Dimension::D2Array);
        let must_be_unscaled = is_flat && !texture.rescalable;
        if must_be_unscaled
            && !profile.supplies(Supply::UnscaledTextures)
            && guest.resolution_scaling()
        {
            require(Supply::UnscaledTextures)?;
        }
    }
    if !profile.supplies(Supply::R32SintViews) {
        // SPIR-V takes the sign of a comparison from the operation, but GLSL from the image's type.
        if profile.language == Language::Glsl && program.instructions().any(compares_signed_texels)
        {
            require(Supply::R32SintViews)?;
        }
        program.textures.iter_mut().for_each(view_as_unsigned);
    }
    Ok(())
}

/// What it takes to bind a handle that is not wholly read from constant buffers.
fn constant_part(location: HandleLocation) -> Option<Supply> {
    let [constant, with_words] = [0, u32::MAX].map(|word| location.resolve(0, |_, _| word));
    if constant & TEXTURE_BITS == with_words & TEXTURE_BITS || constant & TEXTURE_BITS != 0 {
        Some(Supply::ConstantTextures)
    } else {
        (constant != 0).then_some(Supply::ConstantSamplers)
    }
}

fn compares_signed_texels(inst: &Inst) -> bool {
    inst.op == Op::ImageAtomic && matches!(inst.atomic(), Atomic::SMin | Atomic::SMax)
}

/// Loads and stores move the same bits through either view.
fn view_as_unsigned(image: &mut Texture) {
    if image.kind == TextureKind::Image && image.format == Some(Format::R32Sint) {
        (image.format, image.component_type) = (Some(Format::R32Uint), ComponentType::Uint);
    }
}
