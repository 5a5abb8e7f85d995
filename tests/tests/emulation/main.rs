//! Geometry programs and transform feedback on hosts that lack them, against the driver's own.

#[macro_use(test)]
extern crate heaviside_tests;

mod attributes;
mod corpus;
mod fold;
mod primitives;
mod rasterizer;

use heaviside::{Feature, FeedbackBuffer, HostPass, Profile, Work};
use heaviside_dumps::case::Output;
use heaviside_tests::{Draw, Run, main};

fn without_stages(profile: Profile) -> Profile {
    let lacking = [Feature::Geometry, Feature::GeometryStreams, Feature::TransformFeedback];
    lacking.into_iter().fold(profile, Profile::without)
}

/// A desktop's Vulkan and OpenGL, and a phone.
fn emulating_profiles() -> [Profile; 3] {
    [Profile::vulkan_full(), Profile::opengl(), Profile::vulkan_minimal()].map(without_stages)
}

#[track_caller]
fn run_native(draw: &Draw) -> Run {
    let run = draw.run(&Profile::vulkan_full().with_optimize(false));
    let work = Vec::from_iter(HostPass::all(&run.shaders).map(|pass| pass.work));
    assert_eq!(work, [Work::Guest]);
    run
}

#[track_caller]
fn run_emulated(draw: &Draw, profile: &Profile) -> Run {
    let run = draw.run(profile);
    assert!(HostPass::all(&run.shaders).count() > 1, "nothing was emulated");
    run
}

/// Records these attribute words in one more buffer.
fn recording(draw: Draw, stream: u8, words: &[u8], bytes: u32) -> Draw {
    let buffer =
        FeedbackBuffer { stream, stride: 4 * words.len() as u16, attributes: words.to_vec() };
    let draw = draw.draw(|draw| draw.feedback_sizes.push(bytes));
    draw.state(move |state| state.transform_feedback.push(buffer.clone()))
}

fn counters(run: &Run) -> Vec<u32> {
    run.read(Output::FeedbackCounters)
}

/// The words of a feedback buffer, up to its counter.
fn recorded(run: &Run, buffer: u32) -> Vec<u32> {
    let mut words = run.read::<u32>(Output::Feedback(buffer));
    let rest = words.split_off(counters(run)[buffer as usize] as usize / 4);
    assert!(rest.iter().all(|&word| word == 0), "buffer {buffer} was written past its counter");
    words
}
