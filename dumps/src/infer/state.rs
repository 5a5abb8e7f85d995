//! The pipeline state that a file lacks.

use heaviside::{AttributeType, ComponentType, InputTopology, PipelineState, Stage};
use heaviside_registers::decode::tessellated_topology;

use super::evidence::{Evidence, Extent, GENERICS};
use super::{Log, Subject, spelling};
use crate::Driver;
use crate::draft::Draft;
use crate::driver::kernel_descriptors;

/// All that the hardware gives a workgroup.
const MOST_SHARED_BYTES: u32 = 48 << 10;
/// What an index may add to the local memory that the code names.
const INDEXED_LOCAL_BYTES: u32 = 1024;
/// The generic addresses of shared and local memory. Any will do that no buffer lies at.
const WINDOWS: [u32; 2] = [0xfe00_0000, 0xff00_0000];
/// The entries of a pool that run-time handles may reach.
const POOL_SIZE: u32 = 4096;

pub(super) fn infer(
    draft: &Draft,
    subjects: &[Subject],
    driver: Driver,
    log: &mut Log,
) -> PipelineState {
    let PipelineState { texture_handle_bank, literal_bank, storage_descriptors, .. } =
        driver.state();
    let mut state = draft.state.clone();
    state.texture_handle_bank = draft.texture_handle_bank.unwrap_or(texture_handle_bank);
    state.literal_bank = literal_bank;
    state.storage_descriptors = (draft.parameter_bytes)
        .map_or(storage_descriptors, |bytes| [Some(kernel_descriptors(bytes)); _]);
    state.attribute_types = draft.attribute_types.unwrap_or_default();
    state.target_types = draft.target_types.unwrap_or_default();
    state.tessellation = draft.tessellation.unwrap_or_default();
    let is_tessellated = subjects.iter().any(|it| it.stage() == Stage::TessEval);
    let tessellated = is_tessellated.then(|| tessellated_topology(state.tessellation));
    let topology = tessellated.or(draft.input_topology);
    state.input_topology = topology.unwrap_or(InputTopology::Triangles);

    for subject in subjects {
        let (stage, evidence) = (subject.stage(), &subject.evidence);
        match stage {
            Stage::Vertex if draft.attribute_types.is_none() => {
                add_attribute_types(&mut state, evidence, log)
            }
            Stage::TessEval if draft.tessellation.is_none() => {
                log.note(
                    stage,
                    "tessellation",
                    "the domain is triangles, equally spaced and counter-clockwise",
                );
            }
            Stage::Geometry if topology.is_none() => {
                log.note(stage, "input_topology", "the primitives are triangles")
            }
            Stage::Fragment if draft.target_types.is_none() => {
                log.note(stage, "target_types", "colour targets hold floats")
            }
            Stage::Compute => add_compute_sizes(&mut state, draft, evidence, driver, log),
            _ => {}
        }
        if evidence.has_bindless_textures && state.texture_pool_size == 0 {
            (state.texture_pool_size, state.sampler_pool_size) = (POOL_SIZE, POOL_SIZE);
            log.note(
                stage,
                "texture_pool_size",
                format!(
                    "a handle that is computed reaches the first {POOL_SIZE} textures and samplers"
                ),
            );
        }
    }
    state
}

fn add_attribute_types(state: &mut PipelineState, evidence: &Evidence, log: &mut Log) {
    let location =
        |address: u32| Some(address.checked_sub(GENERICS)? as usize / 16).filter(|&it| it < 32);
    let mut description = String::from("attributes are floats");
    for (&address, &integer) in &evidence.integer_inputs {
        let Some(location) = location(address) else { continue };
        let is_signed = integer == ComponentType::Sint;
        state.attribute_types[location] =
            if is_signed { AttributeType::Sint } else { AttributeType::Uint };
        description += &format!(", but {location} is {}", spelling(integer));
    }
    if evidence.inputs.keys().any(|&address| location(address).is_some()) {
        log.note(Stage::Vertex, "attribute_types", description);
    }
}

fn add_compute_sizes(
    state: &mut PipelineState,
    draft: &Draft,
    evidence: &Evidence,
    driver: Driver,
    log: &mut Log,
) {
    let stage = Stage::Compute;
    let likeliest =
        [[64, 1, 1], [8, 8, 1], [4, 4, 4]][usize::from(evidence.thread_axes.max(1) - 1)];
    state.workgroup_size =
        log.choose(stage, "workgroup_size", draft.workgroup_size, likeliest, |[x, y, z]| {
            format!("a workgroup is {x} by {y} by {z} threads")
        });
    state.shared_memory_size = match (draft.shared_memory_size, evidence.shared) {
        (Some(bytes), _) => {
            if draft.shared_memory_may_grow {
                log.note(
                    stage,
                    "shared_memory_size",
                    format!(
                        "the launch adds nothing to the kernel's {bytes} bytes of shared memory"
                    ),
                );
            }
            bytes
        }
        (None, Extent { fixed_bytes: 0, .. }) => 0,
        (None, Extent { fixed_bytes, is_indexed }) => {
            let bytes = if is_indexed { MOST_SHARED_BYTES } else { fixed_bytes };
            log.note(
                stage,
                "shared_memory_size",
                format!("there are {bytes} bytes of shared memory"),
            );
            bytes
        }
    };
    state.local_memory_size =
        draft.local_memory_size.unwrap_or_else(|| local_memory_size(stage, evidence, log));
    if driver == Driver::Cuda {
        [state.shared_window, state.local_window] = WINDOWS.map(Some);
        if let bytes @ 1.. = state.local_memory_size {
            log.note(
                stage,
                "local_memory_size",
                format!("c[0][0x20] holds {bytes}, the top of the stack"),
            );
        }
        if evidence.has_generic_accesses {
            let [shared, local] = WINDOWS;
            log.note(
                stage,
                "shared_window",
                format!("c[0][0x0] holds {shared:#x}, the generic address of shared memory"),
            );
            log.note(
                stage,
                "local_window",
                format!("c[0][0x4] holds {local:#x}, the generic address of local memory"),
            );
        }
    }
}

pub(super) fn local_memory_size(stage: Stage, evidence: &Evidence, log: &mut Log) -> u32 {
    let Extent { fixed_bytes, is_indexed } = evidence.local;
    let bytes = fixed_bytes + if is_indexed { INDEXED_LOCAL_BYTES } else { 0 };
    if bytes != 0 {
        log.note(stage, "local_memory_size", format!("a thread has {bytes} bytes of local memory"));
    }
    bytes
}
