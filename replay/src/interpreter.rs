//! Runs a compute case on the IR's interpreter, which needs no driver.

use heaviside::{BindingScheme, Bindings, Code, Compiler, Feature, Profile, ResourceTable, Shader};
use heaviside_dumps::{Case, case::Output};
use heaviside_interpreter::{self as interpreter, Fault, Machine, Memory};
use heaviside_ir::{BufferId, Cleanup, Program, Resource, Stage};

use crate::job::{self, Element, Readback, Work};
use crate::{Contents, DeviceInfo, DriverError, Error, Job, Linking, Outputs, Setup, plan};

/// A device that has whatever a profile says, with subgroups of its `min_subgroup_size`. It runs
/// compute programs that use no textures or images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interpreter {
    /// The most steps that a case may take. A step is one instruction in one thread.
    pub step_limit: u64,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { step_limit: Machine::GUEST.step_limit }
    }
}

impl Interpreter {
    /// The name that stands for it among devices.
    pub const NAME: &str = "interpreter";

    /// The device that it plays for a profile.
    pub fn info(profile: &Profile) -> DeviceInfo {
        let driver = format!("Heaviside {}", env!("CARGO_PKG_VERSION"));
        DeviceInfo { name: Self::NAME.into(), driver, profile: *profile, claims: *profile }
    }

    /// A case on the profile as it is given, with exact floats if the case needs them.
    pub fn setup<'a>(case: &'a Case, profile: &Profile) -> Setup<'a> {
        Setup::new(case, profile, &Self::info(profile), Linking::Together)
    }

    /// Translates a case, and runs the IR that a back end would get, by the rules of a host.
    pub fn run(&self, setup: &Setup, compiler: &mut Compiler) -> Result<Outputs, Error> {
        let mut machine = Machine::host(setup.profile.limits.min_subgroup_size);
        machine.fuses_multiply_add = setup.profile.features.fused_multiply_add;
        self.run_on(machine, setup, &compiler.ir(setup.case, &setup.profile, None)?)
    }

    /// Runs the IR as one of [`Compiler::passes`] leaves it, by the rules of the guest.
    pub fn run_after(
        &self,
        pass: &str,
        setup: &Setup,
        compiler: &mut Compiler,
    ) -> Result<Outputs, Error> {
        self.run_on(Machine::GUEST, setup, &compiler.ir(setup.case, &setup.profile, Some(pass))?)
    }

    fn run_on(
        &self,
        mut machine: Machine,
        setup: &Setup,
        programs: &[Program],
    ) -> Result<Outputs, Error> {
        let [program @ Program { stage: Stage::Compute, .. }] = programs else {
            return Err(lacks("graphics stages").into());
        };
        let (resources, buffers) = describe(program)?;
        let (job, labels) =
            plan::plan(setup, &[Shader { code: Code::Spirv(Vec::new()), resources }])?;
        let mut memory = Allocations::new(&job);
        let mut regions = Vec::new();
        for (&(what, _), &result) in labels.iter().zip(&job.results) {
            if let (Output::Memory(number), Readback::Buffer(range)) = (what, result) {
                let address = setup.case.description().memory[number as usize].address;
                memory.memory.map(address, memory.range(range));
                regions.push((what, memory.range(range)));
            }
        }
        machine.step_limit = self.step_limit;
        for pass in &job.passes {
            let Work::Dispatch(workgroups) = pass.work else { continue };
            let descriptors = pass.modules.iter().flat_map(|module| &module.descriptors);
            for (&buffer, descriptor) in buffers.iter().zip(descriptors) {
                if let [Element::Buffer(range)] = descriptor.elements[..] {
                    memory.memory.bind(buffer, memory.range(range));
                }
            }
            machine.run(program, workgroups, &mut memory.memory).map_err(refusal)?;
        }
        let contents = |range| Contents { bytes: memory.memory.bytes(range).into(), layout: None };
        Ok(regions.into_iter().map(|(what, range)| (what, contents(range))).collect())
    }
}

/// The resource table of a program that may not be finished, and the buffer behind each binding.
fn describe(program: &Program) -> Result<(ResourceTable, Vec<BufferId>), Error> {
    // It may exceed limits that a later pass will make it fit.
    let mut roomy = Profile::vulkan().without(Feature::PushConstants);
    roomy.bindings = BindingScheme::Unified;
    let limits = &mut roomy.limits;
    [limits.uniform_buffers, limits.storage_buffers, limits.shared_memory_bytes] = [u32::MAX; 3];
    let mut program = program.clone();
    Cleanup::default().run(&mut program, false);
    let bound = Bindings::default().assign(&mut program, &roomy);
    bound.map_err(|error| Error::Invalid(error.to_string()))?;
    let buffers = program.bound.iter().map(|bound| match bound.resource() {
        Resource::Buffer(buffer) => Ok(buffer),
        Resource::Texture(_) => Err(lacks("textures and images")),
    });
    Ok((ResourceTable::new(&program, &roomy), buffers.collect::<Result<_, _>>()?))
}

fn lacks(what: &str) -> DriverError {
    DriverError::Unsupported(format!("{what}: the interpreter runs compute programs on buffers"))
}

fn refusal(error: interpreter::Error) -> DriverError {
    match error {
        interpreter::Error::Fault { fault: Fault::Unsupported(op), address } => {
            lacks(&format!("the operation `{op:?}`, at address {address:#06x}"))
        }
        error => DriverError::Refused(error.to_string()),
    }
}

/// A job's buffers in the interpreter's memory.
struct Allocations {
    memory: Memory,
    buffers: Vec<interpreter::Range>,
}

impl Allocations {
    fn new(job: &Job) -> Self {
        let mut memory = Memory::default();
        let allocate = |buffer: &job::Buffer| {
            let mut bytes = buffer.data.clone();
            bytes.resize(buffer.size, 0);
            memory.add(bytes)
        };
        let buffers = job.buffers.iter().map(allocate).collect();
        let mut all = Self { memory, buffers };
        for (number, buffer) in job.buffers.iter().enumerate() {
            for &(offset, target) in &buffer.addresses {
                let address = all.range(target).device_address().to_le_bytes();
                let place = all.buffers[number].part(offset, address.len());
                all.memory.bytes_mut(place).copy_from_slice(&address);
            }
        }
        all
    }

    fn range(&self, job::Range { buffer, offset, size }: job::Range) -> interpreter::Range {
        self.buffers[buffer].part(offset, size)
    }
}
