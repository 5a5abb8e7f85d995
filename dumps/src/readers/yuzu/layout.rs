//! The layouts of yuzu's cache and of its descendants'. Each emulator, and each of its renderers,
//! counts versions by itself, so the number in a file leaves several open.

use std::ops::RangeInclusive;

use heaviside::Api;

use crate::{Error, Result};

/// How a file lays out its records.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) api: Api,
    pub(super) whole_key_bytes: u64,
    /// Whether the key has the host driver's version in its middle.
    pub(super) has_driver_version: bool,
    /// Whether a key is stored only as far as it is hashed.
    pub(super) has_short_keys: bool,
    /// Whether a program has a further table, with the type of each texture's components.
    pub(super) has_component_types: bool,
}

const VULKAN: Layout = Layout {
    api: Api::Vulkan,
    whole_key_bytes: 1032,
    has_driver_version: false,
    has_short_keys: false,
    has_component_types: false,
};
const OPENGL: Layout = Layout { api: Api::OpenGl, whole_key_bytes: 624, ..VULKAN };
const EDEN_18: Layout = Layout { whole_key_bytes: 1056, has_driver_version: true, ..VULKAN };

const LAYOUTS: [(RangeInclusive<u32>, Layout); 8] = [
    // Eden added the depth bounds and the line stipple.
    (12..=17, Layout { whole_key_bytes: 1048, ..VULKAN }),
    (18..=18, EDEN_18),
    // ruzu.
    (18..=18, Layout { has_short_keys: true, ..EDEN_18 }),
    // yuzu's 11, and Citron's 11 to 13.
    (11..=13, VULKAN),
    (10..=10, OPENGL),
    // Eden and ruzu.
    (13..=15, OPENGL),
    // Citron, from January to March 2026.
    (11..=11, Layout { has_component_types: true, ..VULKAN }),
    (10..=10, Layout { has_component_types: true, ..OPENGL }),
];

impl Layout {
    /// The layout of this version under which the most records are sound. `count_sound` reads the
    /// file from its start, and stops at a fault or at the number that it is given.
    pub(super) fn settle(
        version: u32,
        named: Api,
        mut count_sound: impl FnMut(Self, u64) -> Result<u64>,
    ) -> Result<Self> {
        let known = LAYOUTS.into_iter().filter(|(versions, _)| versions.contains(&version));
        let mut open: Vec<_> = known.map(|(_, layout)| layout).collect();
        // Where the contents cannot tell, as with compute pipelines alone, the file's name does.
        open.sort_by_key(|layout| layout.api != named);
        let mut most = 4;
        while open.len() > 1 {
            let counts: Vec<_> =
                open.iter().map(|&it| count_sound(it, most)).collect::<Result<_>>()?;
            let best = counts.iter().copied().max().unwrap_or(0);
            open = open.into_iter().zip(counts).filter(|it| it.1 == best).map(|it| it.0).collect();
            if best < most {
                break;
            }
            most *= 4;
        }
        open.first().copied().ok_or_else(|| {
            Error::Unsupported(format!(
                "version {version} of yuzu's cache, of which 10 to 18 are known,"
            ))
        })
    }
}
