//! Host profiles: what the host has, its limits, and the workarounds that its driver needs.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::{Fallback, Features, Flag, Layout, Limits, Workarounds};

/// The graphics API that consumes the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Vulkan 1.1 or later.
    Vulkan,
    /// OpenGL 4.5 core, with `glClipControl` set to depths from zero to one.
    OpenGl,
}

/// The language of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// SPIR-V.
    Spirv,
    /// GLSL 4.50.
    Glsl,
}

/// How binding numbers are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingScheme {
    /// One counter for everything.
    Unified,
    /// A counter each for uniform buffers, storage buffers, textures and images.
    Split,
    /// A set for each of those four kinds; the binding is the stage times the kind's limit, or
    /// 4096 if that is less, plus the slot.
    Fixed,
}

/// Everything about the host that the output depends on. Start from a built-in one and change it:
///
/// ```
/// # use heaviside_profile::{Feature, Profile};
/// let mut profile = Profile::vulkan().without(Feature::Float64).with_debug_names(true);
/// profile.limits.textures = 32;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// The API.
    pub api: Api,
    /// The language.
    pub language: Language,
    /// The minor version of SPIR-V 1.x, from 0 to 6.
    pub spirv_minor_version: u8,
    /// How binding numbers are drawn, if there is no layout.
    pub bindings: BindingScheme,
    /// Emulates denormals, NaN bits, signed zeros and fused rounding where the host has no control for them.
    pub exact_floats: bool,
    /// Lets the host fuse and regroup sums and products, but for those that make a position.
    /// `exact_floats` overrides it.
    #[serde(default)]
    pub contract_arithmetic: bool,
    /// Folds, simplifies and recovers idioms. Turning it off is for finding faults.
    pub optimize: bool,
    /// Carries the names of blocks and resources, and guest addresses, into the output.
    pub debug_names: bool,
    /// What the host has.
    pub features: Features,
    /// How much of it.
    pub limits: Limits,
    /// What its driver gets wrong.
    pub workarounds: Workarounds,
    /// How an existing renderer binds. Without one, the renderer follows the resource table.
    #[serde(default)]
    pub layout: Option<Layout>,
}

macro_rules! setters {
    ($($field:ident: $kind:ty),*) => { pastey::paste! {$(
        #[doc = concat!("The profile with another `", stringify!($field), "`.")]
        #[must_use]
        pub const fn [<with_ $field>](self, $field: $kind) -> Self {
            Self { $field, ..self }
        }
    )*}};
}

impl Profile {
    setters!(
        language: Language,
        spirv_minor_version: u8,
        bindings: BindingScheme,
        exact_floats: bool,
        contract_arithmetic: bool,
        optimize: bool,
        debug_names: bool,
        features: Features,
        limits: Limits,
        workarounds: Workarounds,
        layout: Option<Layout>
    );

    /// The profile with a feature or a workaround turned on.
    #[must_use]
    pub fn with(mut self, flag: impl Into<Flag>) -> Self {
        self[flag.into()] = true;
        self
    }

    /// The profile with a feature or a workaround turned off.
    #[must_use]
    pub fn without(mut self, flag: impl Into<Flag>) -> Self {
        self[flag.into()] = false;
        self
    }

    /// What this profile assumes and `host` lacks: features, and then limits.
    pub fn unmet_by(&self, host: &Self) -> impl Iterator<Item = Fallback> + use<> {
        let both =
            (self.features.intersection(&host.features), self.limits.intersection(&host.limits));
        let features = self.features.iter().filter(move |&(key, value)| both.0[key] != value);
        let limits = self.limits.iter().filter(move |&(key, value)| both.1[key] != value);
        features.map(|(key, _)| key.into()).chain(limits.map(|(key, _)| key.into()))
    }

    /// Why no host can be like this, if none can.
    pub fn contradiction(&self) -> Option<&'static str> {
        let Self { features, limits, .. } = self;
        let (is_opengl, is_spirv) = (self.api == Api::OpenGl, self.language == Language::Spirv);
        let has_float_controls = || {
            features.flush_float32_denormals
                || features.preserve_float32_denormals
                || features.preserve_float16_denormals
                || features.preserve_float64_denormals
                || features.preserve_float_specials
                || features.round_to_nearest
        };
        if self.spirv_minor_version > 6 {
            Some("`spirv_minor_version` is at most 6")
        } else if is_opengl && is_spirv && self.spirv_minor_version > 0 {
            Some("OpenGL takes a `spirv_minor_version` of 0")
        } else if is_opengl && (features.device_addresses || features.descriptor_indexing) {
            Some("OpenGL has neither `device_addresses` nor `descriptor_indexing`")
        } else if is_opengl && features.geometry_passthrough {
            Some("`geometry_passthrough` is for Vulkan only")
        } else if is_opengl && features.maximal_reconvergence {
            Some("OpenGL has no `maximal_reconvergence`")
        } else if is_opengl && has_float_controls() {
            Some("OpenGL has no float controls")
        } else if is_spirv
            && self.spirv_minor_version < 3
            && (features.subgroup_shuffle || features.subgroup_quad)
        {
            Some("`subgroup_shuffle` and `subgroup_quad` need SPIR-V 1.3")
        } else if !(1..=limits.max_subgroup_size).contains(&limits.min_subgroup_size) {
            Some("`min_subgroup_size` lies between 1 and `max_subgroup_size`")
        } else {
            self.layout.as_ref()?.contradiction()
        }
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::vulkan()
    }
}

impl Index<Flag> for Profile {
    type Output = bool;

    fn index(&self, flag: Flag) -> &bool {
        match flag {
            Flag::Feature(feature) => &self.features[feature],
            Flag::Workaround(workaround) => &self.workarounds[workaround],
        }
    }
}

impl IndexMut<Flag> for Profile {
    fn index_mut(&mut self, flag: Flag) -> &mut bool {
        match flag {
            Flag::Feature(feature) => &mut self.features[feature],
            Flag::Workaround(workaround) => &mut self.workarounds[workaround],
        }
    }
}
