//! A program header for code that has none.

use heaviside::{OutputTopology, Stage};
use heaviside_isa::{self as isa, ProgramHeader};

use super::Log;
use super::colors::{self, Results};
use super::evidence::Evidence;
use crate::HeaderSettings;

/// The words that the hardware lets one geometry invocation emit.
const MOST_EMITTED_WORDS: u32 = 1024;

/// Gives none for the compute stage.
pub(super) fn infer(
    stage: Stage,
    code: &[u8],
    evidence: &Evidence,
    given: HeaderSettings,
    log: &mut Log,
) -> Option<ProgramHeader> {
    let mut header = ProgramHeader::new(match stage {
        Stage::Vertex => isa::Stage::Vertex,
        Stage::TessControl => isa::Stage::TessellationControl,
        Stage::TessEval => isa::Stage::TessellationEvaluation,
        Stage::Geometry => isa::Stage::Geometry,
        Stage::Fragment => isa::Stage::Fragment,
        Stage::Compute => return None,
    });
    evidence.inputs.iter().for_each(|(&address, &mode)| _ = header.add_input(address, mode));
    evidence.outputs.keys().for_each(|&address| _ = header.add_output(address));
    let mut read_back = evidence.outputs.iter().filter(|it| *it.1).map(|it| it.0 / 4);
    let first = read_back.next();
    header.set_read_back_start(first.unwrap_or(0xff));
    header.set_read_back_end(read_back.next_back().or(first).unwrap_or(0));
    header.set_kills_pixels(evidence.kills);
    log.always(stage, "header", match (stage, evidence.has_indexed_attributes) {
        (_, true) => "there is no header: attributes are those that the code names, and an index reaches the first 16",
        (Stage::Fragment, _) => "there is no header: inputs and their interpolation are as the code reads them",
        _ => "there is no header: attributes are those that the code names",
    });

    match stage {
        Stage::Fragment => add_results(&mut header, code, given, log),
        Stage::TessControl => {
            header.set_patch_attributes((evidence.patch_bytes / 4).max(6));
            let points = log.choose(stage, "output_vertices", given.output_vertices, 3, |count| {
                format!("an output patch has {count} control points")
            });
            // Too many must stay too many, for translation to refuse.
            header.set_threads_per_primitive(points.min(u8::MAX.into()));
        }
        Stage::Geometry if evidence.is_passthrough() => header.set_passthrough(true),
        Stage::Geometry => add_geometry(&mut header, evidence, given, log),
        _ => {}
    }
    Some(header)
}

fn add_results(header: &mut ProgramHeader, code: &[u8], given: HeaderSettings, log: &mut Log) {
    let (stage, given_targets) = (Stage::Fragment, given.color_targets.map(u32::from));
    let Results { last_group, ends_in_depth } = colors::results(code);
    let seems_written = ends_in_depth && given_targets.is_none_or(|count| count == last_group);
    let writes_depth = log.choose(stage, "writes_depth", given.writes_depth, seems_written, |it| {
        if it {
            format!(
                "R{} is the depth, as it alone of its four is left unread; if it is the green of \
                 a colour, give writes_depth=false",
                4 * last_group + 1
            )
        } else {
            "the depth is not written".into()
        }
    });
    let likeliest = last_group + u32::from(!(ends_in_depth && writes_depth));
    let likeliest = likeliest.min(ProgramHeader::COLOR_TARGETS);
    let targets = log.choose(stage, "color_targets", given_targets, likeliest, |count| {
        format!("{count} colour target(s) of four components, as the registers left unread suggest")
    });
    (0..targets).for_each(|target| _ = header.set_color_mask(target, 0xf));
    header.set_multiple_render_targets(true);
    header.set_writes_depth(writes_depth);
}

fn add_geometry(
    header: &mut ProgramHeader,
    evidence: &Evidence,
    given: HeaderSettings,
    log: &mut Log,
) {
    let stage = Stage::Geometry;
    let fitting = (MOST_EMITTED_WORDS / (evidence.outputs.len() as u32).max(4)).max(1);
    let most = if evidence.has_loop { fitting } else { evidence.emits };
    header.set_max_output_vertices(log.choose(
        stage,
        "output_vertices",
        given.output_vertices,
        most,
        |count| format!("at most {count} vertices are emitted"),
    ));
    header.set_threads_per_primitive(log.choose(
        stage,
        "invocations",
        given.invocations,
        1,
        |count| format!("a primitive has {count} invocation"),
    ));
    let likeliest = match most / evidence.cuts.max(1) {
        _ if evidence.has_loop => OutputTopology::TriangleStrip,
        0 | 1 => OutputTopology::Points,
        2 => OutputTopology::LineStrip,
        _ => OutputTopology::TriangleStrip,
    };
    let topology =
        log.choose(stage, "output_topology", given.output_topology, likeliest, |topology| {
            format!("the primitive emitted is {}", super::spelling(topology))
        });
    header.set_output_topology(match topology {
        OutputTopology::Points => isa::OutputTopology::Points,
        OutputTopology::LineStrip => isa::OutputTopology::LineStrip,
        OutputTopology::TriangleStrip => isa::OutputTopology::TriangleStrip,
    });
    header.set_stream_mask(1);
}
