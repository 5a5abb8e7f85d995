//! The capabilities that a module asks for, and the extensions that they need.

use spirv::{Capability, Op as Spv};

use crate::section::Section;

/// An extension, and the minor version of SPIR-V that took it in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extension(&'static str, u8);

const NEVER_CORE: u8 = u8::MAX;
const DEMOTE: &str = "SPV_EXT_demote_to_helper_invocation";

impl Extension {
    pub const STORAGE_BUFFER_CLASS: Self = Self("SPV_KHR_storage_buffer_storage_class", 3);
    pub const MAXIMAL_RECONVERGENCE: Self = Self("SPV_KHR_maximal_reconvergence", NEVER_CORE);

    fn of(capability: Capability) -> Option<Self> {
        use Capability::*;
        Some(match capability {
            DrawParameters => Self("SPV_KHR_shader_draw_parameters", 3),
            StorageBuffer16BitAccess => Self("SPV_KHR_16bit_storage", 3),
            DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE => {
                Self("SPV_KHR_float_controls", 4)
            }
            StorageBuffer8BitAccess => Self("SPV_KHR_8bit_storage", 5),
            ShaderNonUniform => Self("SPV_EXT_descriptor_indexing", 5),
            PhysicalStorageBufferAddresses => Self("SPV_KHR_physical_storage_buffer", 5),
            DemoteToHelperInvocation => Self(DEMOTE, 6),
            AtomicFloat32AddEXT => Self("SPV_EXT_shader_atomic_float_add", NEVER_CORE),
            FragmentShaderPixelInterlockEXT => {
                Self("SPV_EXT_fragment_shader_interlock", NEVER_CORE)
            }
            ShaderClockKHR => Self("SPV_KHR_shader_clock", NEVER_CORE),
            ShaderViewportIndexLayerEXT => Self("SPV_EXT_shader_viewport_index_layer", NEVER_CORE),
            GeometryShaderPassthroughNV => Self("SPV_NV_geometry_shader_passthrough", NEVER_CORE),
            ShaderViewportMaskNV => Self("SPV_NV_viewport_array2", NEVER_CORE),
            SubgroupBallotKHR => Self("SPV_KHR_shader_ballot", NEVER_CORE),
            _ => return None,
        })
    }
}

/// What a module asks of its host, in the order of first use.
#[derive(Debug, Default)]
pub(crate) struct Requirements {
    minor_version: u8,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
}

impl Requirements {
    pub fn reset(&mut self, minor_version: u8) {
        self.minor_version = minor_version;
        self.capabilities.clear();
        self.capabilities.push(Capability::Shader);
        self.extensions.clear();
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn add(&mut self, capability: Capability) {
        if !self.has(capability) {
            self.capabilities.push(capability);
            if let Some(extension) = Extension::of(capability) {
                self.add_extension(extension);
            }
        }
    }

    pub fn add_extension(&mut self, Extension(name, core_since): Extension) {
        if self.minor_version < core_since && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn write(&self, section: &mut Section) {
        for &capability in &self.capabilities {
            section.write(Spv::Capability, [capability as u32]);
        }
        for name in &self.extensions {
            section.write_text(Spv::Extension, &[], name, &[]);
        }
    }
}
