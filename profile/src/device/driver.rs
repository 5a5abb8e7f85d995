//! Which driver a report comes from.

use super::{Answers, ReportError};

/// A shader compiler with faults of its own. Each but the last few serves both APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Driver {
    Nvidia,
    NvidiaMesa,
    /// AMD's own: the one for Windows, and AMDVLK.
    Amd,
    AmdMesa,
    IntelWindows,
    IntelMesa,
    Llvmpipe,
    Qualcomm,
    QualcommMesa,
    Arm,
    Samsung,
    MoltenVk,
    Other,
}

/// Each `VkDriverId` that matters, with its name less the prefix.
pub(super) const DRIVER_IDS: &[(&str, u32, Driver)] = &[
    ("AMD_PROPRIETARY", 1, Driver::Amd),
    ("AMD_OPEN_SOURCE", 2, Driver::Amd),
    ("MESA_RADV", 3, Driver::AmdMesa),
    ("NVIDIA_PROPRIETARY", 4, Driver::Nvidia),
    ("INTEL_PROPRIETARY_WINDOWS", 5, Driver::IntelWindows),
    ("INTEL_OPEN_SOURCE_MESA", 6, Driver::IntelMesa),
    ("QUALCOMM_PROPRIETARY", 8, Driver::Qualcomm),
    ("ARM_PROPRIETARY", 9, Driver::Arm),
    ("MESA_LLVMPIPE", 13, Driver::Llvmpipe),
    ("MOLTENVK", 14, Driver::MoltenVk),
    ("MESA_TURNIP", 18, Driver::QualcommMesa),
    ("SAMSUNG_PROPRIETARY", 21, Driver::Samsung),
    ("MESA_NVK", 24, Driver::NvidiaMesa),
];

pub(super) const NVIDIA: u32 = 0x10de;
pub(super) const AMD: u32 = 0x1002;

/// All that the table of faults goes by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Identity {
    /// The driver, or each that it may be if the report does not say.
    pub(super) drivers: &'static [Driver],
    /// The major version of Mesa, if the driver is a part of it and says so.
    pub(super) mesa: Option<u32>,
    /// Whether it can vary the shading rate. NVIDIA's GPUs can since Turing, and AMD's since RDNA 2.
    pub(super) has_shading_rates: bool,
}

impl Identity {
    pub(super) fn of_vulkan(answers: &Answers<'_>) -> Result<Self, ReportError> {
        use Driver::*;
        let (vendor, id) = (answers.number("vendorID"), answers.limit("driverID", 0));
        let mesa = answers.text("driverInfo").and_then(mesa_major);
        let vendor = vendor.ok_or(ReportError::Missing("vendorID"))?;
        let known = DRIVER_IDS.iter().find(|known| known.1 == id);
        let drivers = match (known, vendor as u32) {
            (Some((_, _, driver)), _) => std::slice::from_ref(driver),
            _ if id != 0 => &[Other],
            (_, NVIDIA) => &[Nvidia, NvidiaMesa],
            (_, AMD) => &[Amd, AmdMesa],
            (_, 0x8086) => &[IntelWindows, IntelMesa],
            (_, 0x5143) => &[Qualcomm, QualcommMesa],
            (_, 0x13b5) => &[Arm],
            (_, 0x144d) => &[Samsung],
            (_, 0x106b) => &[MoltenVk],
            _ => &[Other],
        };
        let has_shading_rates = answers.has_extension("VK_KHR_fragment_shading_rate");
        Ok(Self { drivers, mesa, has_shading_rates })
    }

    pub(super) fn of_opengl(answers: &Answers<'_>) -> Result<Self, ReportError> {
        use Driver::*;
        let [vendor, renderer, version] = ["GL_VENDOR", "GL_RENDERER", "GL_VERSION"]
            .map(|name| answers.text(name).ok_or(ReportError::Missing(name)));
        let (vendor, renderer, mesa) = (vendor?, renderer?, mesa_major(version?));
        // Zink and other layers name themselves as the vendor, and the GPU in the renderer.
        let is_from = |names: &[&str]| {
            names.iter().any(|name| vendor.starts_with(name) || renderer.contains(name))
        };
        let drivers: &[_] = match mesa {
            _ if renderer.contains("llvmpipe") => &[Llvmpipe],
            Some(_) if is_from(&["NVIDIA", "nouveau"]) => &[NvidiaMesa],
            Some(_) if is_from(&["AMD", "Radeon"]) => &[AmdMesa],
            Some(_) if is_from(&["Intel"]) => &[IntelMesa],
            None if is_from(&["NVIDIA"]) => &[Nvidia],
            None if is_from(&["AMD", "ATI "]) => &[Amd],
            None if is_from(&["Intel"]) => &[IntelWindows],
            _ => &[Other],
        };
        let has_shading_rates = answers.has_extension("GL_NV_shading_rate_image");
        Ok(Self { drivers, mesa, has_shading_rates })
    }
}

fn mesa_major(description: &str) -> Option<u32> {
    description.split_once("Mesa ")?.1.split('.').next()?.parse().ok()
}
