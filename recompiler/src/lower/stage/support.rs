//! Refuses a stage that the host does not have, or that is past its limits.

use heaviside_ir::{Direction, Feature, Profile, Program, Stage};

use crate::ErrorKind;
use crate::limits::Limit;
use crate::lower::Context;

pub(crate) fn check_support(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let profile = context.profile;
    match program.stage {
        Stage::TessControl | Stage::TessEval if !profile.features.tessellation => {
            return Err(ErrorKind::MissingFeature(Feature::Tessellation));
        }
        Stage::Geometry if !profile.features.geometry => {
            // A generated stage is refused under the name of what it stands in for.
            let routing = Feature::VertexLayerAndViewport;
            let is_generated = program.fallbacks.contains(&routing.into());
            return Err(ErrorKind::MissingFeature(if is_generated {
                routing
            } else {
                Feature::Geometry
            }));
        }
        Stage::Geometry => check_geometry_output(program, profile)?,
        Stage::Compute => check_workgroup(program.modes.workgroup_size, profile)?,
        _ => {}
    }
    Ok(false)
}

fn check_geometry_output(
    program: &Program,
    Profile { limits, .. }: &Profile,
) -> Result<(), ErrorKind> {
    let vertices = program.modes.output_vertices as usize;
    let words: usize = (program.used_variables())
        .filter(|(_, variable)| variable.direction == Direction::Output)
        .map(|(_, output)| usize::from(output.components * output.elements.unwrap_or(1)))
        .sum();
    Limit::of_host("vertices from a geometry stage", limits.geometry_vertices).check(vertices)?;
    Limit::of_host("words from a geometry stage", limits.geometry_words).check(vertices * words)
}

fn check_workgroup(size: [u32; 3], Profile { limits, .. }: &Profile) -> Result<(), ErrorKind> {
    let threads: u32 = size.iter().product();
    Limit::of_host("threads in a workgroup", limits.workgroup_threads).check(threads as usize)?;
    Limit::of_host("threads along a workgroup's z", limits.workgroup_depth).check(size[2] as usize)
}
