//! The guest that is made of registers. The input's parts are writes to the registers, six bytes
//! each; a launch descriptor, which makes it a dispatch; constant buffer bindings; and the memory,
//! which repeats every 64 KiB.
#![no_main]

use heaviside::{Bindings, Compiler, Preset, Source, Stage, copy_code};
use heaviside_fuzz::{input::parts, pipeline::assert_not_internal};
use heaviside_registers::{Compute, Engine, Graphics, HostValues, Span};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = parts(input);
    let [writes, launch, bindings, memory] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let profile = (Preset::ALL[input.len() % Preset::ALL.len()].profile)();
    let alignment = profile.limits.storage_alignment;

    let (mut registers, mut engine) = ([0; Graphics::WORDS], Engine::default());
    for &[low, high, ref value @ ..] in writes.as_chunks::<6>().0 {
        let index = usize::from(u16::from_le_bytes([low, high])) % registers.len();
        registers[index] = u32::from_le_bytes(*value);
    }
    for &[stage, bank, size, ref address @ ..] in bindings.as_chunks::<11>().0 {
        let span = Span { address: u64::from_le_bytes(*address), bytes: u64::from(size) << 9 };
        engine.bind_bank(Stage::ALL[usize::from(stage) % Stage::ALL.len()], bank, span);
    }
    engine.resolution_scaling = memory.len() % 2 == 1;
    if launch.is_empty() {
        let registers = Graphics::new(&registers).unwrap();
        let Ok(call) = registers.draw_call(writes.len() % 2 == 1, 1) else { return };
        let _ = registers.emulated_draw(&call, alignment).map(|found| found.draw.description());
        if engine.load_graphics(registers, call.primitive, bindings.len() % 2 == 1).is_err() {
            return;
        }
    } else {
        let mut words = [[0; 4]; Compute::LAUNCH_WORDS];
        copy_code(launch, 0, words.as_flattened_mut());
        engine.load_compute(Compute::new(&registers, &words.map(u32::from_le_bytes)).unwrap());
    }

    let read = |address: u64, buffer: &mut [u8]| copy_code(memory, address as u32 & 0xffff, buffer);
    let guest = engine.guest(read);
    let translation = Compiler::new().translate(&guest, &profile, &mut Bindings::default());
    let Ok(translation) = translation.inspect_err(assert_not_internal) else { return };
    assert!(translation.key.holds(&guest));
    for resources in translation.shaders.iter().map(|shader| &shader.resources) {
        let stage = resources.guest_stage();
        for binding in &resources.bindings {
            guest.buffer(stage, binding.source, alignment);
            if let Source::Handle { location, stride } = binding.source {
                guest.handle(stage, &location, stride.into());
            }
        }
        let values = guest.support_values(stage, HostValues::new(&profile, 0));
        resources.support.iter().for_each(|block| block.fill(&values).for_each(drop));
    }
});
