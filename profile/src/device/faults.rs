//! The one table of each driver's faults, for detected and built-in profiles alike.
//!
//! `docs/profiles.md` says which of them were seen here, and which are taken from other emulators.

use super::driver::Driver::{self, *};
use super::driver::Identity;
use crate::Feature::*;
use crate::Workaround::*;
use crate::{Api, Feature, Profile, Workaround};

/// Which of a driver's devices have a fault.
#[derive(Clone, Copy)]
enum Devices {
    All,
    /// NVIDIA's before Turing, and AMD's before RDNA 2.
    WithoutShadingRates,
    MesaBefore(u32),
}

/// What to do about a fault.
#[derive(Clone, Copy)]
enum Cure {
    Use(&'static [Workaround]),
    /// These only speed up one driver, and so are left out of a profile for several.
    Prefer(&'static [Workaround]),
    /// The device offers these features, and they do not work.
    Avoid(&'static [Feature]),
}

use self::{Cure::*, Devices::*};

const VULKAN: &[Api] = &[Api::Vulkan];
const OPENGL: &[Api] = &[Api::OpenGl];
const BOTH: &[Api] = &[Api::Vulkan, Api::OpenGl];
const MESA: &[Driver] = &[NvidiaMesa, AmdMesa, IntelMesa, Llvmpipe, QualcommMesa, Other];

#[rustfmt::skip]
const FAULTS: &[(&[Driver], &[Api], Devices, Cure)] = &[
    (&[Nvidia], VULKAN, All, Use(&[AvoidLoopBooleans, AvoidExtendedProducts])),
    (&[Nvidia], VULKAN, All, Use(&[FlushExtremesAndRoundings])),
    (&[Nvidia], VULKAN, WithoutShadingRates, Use(&[CheckStorageBounds])),
    // Float controls on halves break shaders, and since Ampere so does arithmetic on them.
    (&[Nvidia], VULKAN, All, Avoid(&[Float16])),
    (&[Nvidia], OPENGL, All, Use(&[AvoidNegation, AvoidUnsignedConversions, SignednessFromTypes])),
    (&[Nvidia], OPENGL, All, Use(&[AvoidExtendedProducts, AvoidUniformLoopValues, RejoinAfterLoops])),
    (&[Nvidia], OPENGL, All, Prefer(&[BundleOperations, WrapMultiplyAdds])),
    // It converts 64-bit integers wrongly, which is all that they would serve for.
    (&[Nvidia], OPENGL, All, Avoid(&[Int64])),

    (&[Amd, AmdMesa, IntelWindows, IntelMesa], BOTH, All, Use(&[NudgeGathers])),
    (&[Amd, Samsung], VULKAN, All, Use(&[DeferDemote])),
    (&[Amd], VULKAN, All, Avoid(&[Float16])),
    (&[Amd], OPENGL, All, Use(&[AvoidDynamicVectorIndex])),
    (&[AmdMesa], VULKAN, All, Use(&[ZeroUnwrittenOutputs])),
    // It may split a fused multiply-add where that is faster.
    (&[AmdMesa], BOTH, WithoutShadingRates, Avoid(&[FusedMultiplyAdd])),

    (&[IntelWindows], BOTH, All, Use(&[FrontFacingAsInteger])),
    (&[IntelWindows], VULKAN, All, Use(&[AvoidClamp])),
    (&[IntelWindows], VULKAN, All, Avoid(&[Float16])),

    (&[Qualcomm], VULKAN, All, Use(&[AvoidDynamicVectorIndex])),
    (&[Qualcomm], VULKAN, All, Avoid(&[DescriptorAliasing, Int64Atomics, FlushFloat32Denormals])),
    (&[Qualcomm, Arm], VULKAN, All, Avoid(&[ScaledVertexFormats])),

    (MESA, OPENGL, MesaBefore(26), Use(&[AvoidExtendedProducts, ExchangeBeforeAtomics])),
    (&[Llvmpipe], BOTH, MesaBefore(26), Use(&[PinLoopResults, OmitFences, AvoidOffsetInterpolation])),
    (&[Llvmpipe], VULKAN, MesaBefore(26), Use(&[VaryDeepConditions])),
    // It has the fault on processors without AVX-512, which its report does not tell.
    (&[Llvmpipe], BOTH, All, Use(&[AvoidDoubleRounding])),
];

/// The profile of a device that claims to have `profile`.
pub(super) fn of_device(identity: &Identity, profile: Profile) -> Profile {
    cure(profile, identity.drivers, |devices| match devices {
        All => true,
        WithoutShadingRates => !identity.has_shading_rates,
        MesaBefore(fixed) => identity.mesa.is_some_and(|major| major < fixed),
    })
}

/// The profile, made right for every device and version of these drivers.
pub(crate) fn of_drivers(drivers: &[Driver], profile: Profile) -> Profile {
    cure(profile, drivers, |_| true)
}

fn cure(
    mut profile: Profile,
    drivers: &[Driver],
    is_affected: impl Fn(Devices) -> bool,
) -> Profile {
    for &(faulty, apis, devices, cure) in FAULTS {
        let has_driver = drivers.iter().any(|driver| faulty.contains(driver));
        if has_driver && apis.contains(&profile.api) && is_affected(devices) {
            match cure {
                Prefer(_) if drivers.len() > 1 => {}
                Use(workarounds) | Prefer(workarounds) => {
                    workarounds.iter().for_each(|&it| profile.workarounds[it] = true)
                }
                Avoid(features) => features.iter().for_each(|&it| profile.features[it] = false),
            }
        }
    }
    // Metal has no way to forbid one contraction but a call that is never optimised.
    profile.contract_arithmetic |= drivers.contains(&MoltenVk);
    profile
}

/// What no API has a query for, and is known of some drivers.
pub(super) fn add_known_features(drivers: &[Driver], profile: &mut Profile) {
    let fusing = [Nvidia, NvidiaMesa, Amd, AmdMesa, IntelWindows, IntelMesa];
    // Both APIs allow two roundings, and software rasterisers and some phones take that freedom.
    profile.features.fused_multiply_add = drivers.iter().all(|driver| fusing.contains(driver));
    // Its compiler gives every float instruction `.FTZ`, as it does for the guest.
    profile.features.flushes_by_default = drivers == [Nvidia];
}
