//! What timing a case needs: more work, and the source to hold it against.

use std::collections::BTreeMap;
use std::path::Path;

use heaviside::Stage;

use super::{Case, DESCRIPTION_FILE};
use crate::companion::{named_by, read_file};
use crate::limits::FILE_BYTES;
use crate::{Result, decode_text};

/// The least width and height of an enlarged draw.
const SIDE: u32 = 512;
/// How often an enlarged dispatch is repeated, as far as the two limits below allow.
const REPEATS: u32 = 2048;
const MOST_GROUPS: u32 = 1 << 20;
const MOST_GROUPS_ALONG_Z: u32 = 65535;

impl Case {
    /// The same programs and data with enough work for a GPU's time to show, and no expectations. A
    /// draw gets larger targets and no depth test, and a dispatch is repeated along z.
    pub fn enlarged(&self) -> Self {
        let mut case = self.clone();
        case.description.expect.clear();
        if let Some(draw) = &mut case.description.draw {
            for axis in 0..2 {
                let length = draw.size[axis].max(1);
                draw.size[axis] = length.max(SIDE);
                let factor = draw.size[axis] as f32 / length as f32;
                for viewport in &mut draw.viewports {
                    viewport[axis] *= factor;
                    viewport[axis + 2] *= factor;
                }
            }
            // A draw whose only target is depth would be left with nothing to do.
            draw.depth_target &= draw.color_targets.is_empty();
        }
        if let Some(dispatch) = &mut case.description.dispatch {
            let groups = dispatch.groups.into_iter().fold(1, u32::saturating_mul).max(1);
            let room = (MOST_GROUPS / groups).min(MOST_GROUPS_ALONG_Z / dispatch.groups[2].max(1));
            dispatch.groups[2] *= room.clamp(1, REPEATS);
        }
        case
    }

    /// The GLSL that each program was compiled from, if the case's folder has it for all of them:
    /// `fragment.glsl` beside `fragment.dksh`, and so on.
    pub fn sources(&self, folder: &Path) -> Result<Option<BTreeMap<Stage, String>>> {
        let mut sources = BTreeMap::new();
        for program in &self.description.stages {
            let name = Path::new(&program.file).with_extension("glsl");
            if !folder.join(&name).exists() {
                return Ok(None);
            }
            let bytes = read_file(&named_by(&folder.join(DESCRIPTION_FILE), &name)?, FILE_BYTES)?;
            sources.insert(program.stage.stage(), decode_text(&bytes).into());
        }
        Ok(Some(sources))
    }
}
