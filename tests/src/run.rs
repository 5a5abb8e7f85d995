//! One validated translation of a case, and what it gave on a driver.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread;

use bytemuck::Pod;
use heaviside::{Api, Compiler, Profile, ResourceTable, Shader, Stage};
use heaviside_dumps::{Case, case::Output};
use heaviside_replay::{Error, Linking, Outputs, Setup};

use crate::host::WITHOUT_LAYERS;
use crate::{Host, assert_as_good_as_new, granting, shares_patch_locations, validate};

/// Tests share their compilers, so that state left over from one translation would show.
static IDLE_COMPILERS: Mutex<Vec<Compiler>> = Mutex::new(Vec::new());

/// Does some work on a thread with the smallest stack that translation is promised to fit in.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work);
        worker.unwrap().join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

/// Works on a small stack, with a used compiler, which must be as good as new after a failure.
/// One that panics is not used again.
pub(crate) fn with_compiler<T: Send, E: Send>(
    work: impl FnOnce(&mut Compiler) -> Result<T, E> + Send,
) -> Result<T, E> {
    let mut compiler = IDLE_COMPILERS.lock().unwrap().pop().unwrap_or_default();
    let result = on_small_stack(|| work(&mut compiler));
    if result.is_err() {
        assert_as_good_as_new(&mut compiler);
    }
    IDLE_COMPILERS.lock().unwrap().push(compiler);
    result
}

pub(crate) fn translate(setup: &Setup) -> Result<Vec<Shader>, heaviside::Error> {
    with_compiler(|compiler| setup.translate(compiler))
}

/// A case that has run.
#[derive(Debug)]
pub struct Run {
    /// The profile, narrowed to the device.
    pub profile: Profile,
    /// The translation.
    pub shaders: Vec<Shader>,
    /// What it left behind.
    pub outputs: Outputs,
}

impl Run {
    /// Translates, validates and runs a case. The error is the first step's that failed.
    pub fn new(
        case: &Case,
        profile: &Profile,
        host: Host,
        linking: Linking,
    ) -> Result<Self, String> {
        let profile = &granting(case, profile, linking);
        let setup = Setup::new(case, profile, &host.device(profile.api), linking);
        let shaders = translate(&setup).map_err(|error| error.to_string())?;
        validate(&shaders, &setup.profile)?;
        // Layers from before 2024 count a patch's variables with those of its vertices.
        let confuses_layers = (host, profile.api) == (Host::System, Api::Vulkan)
            && shaders.iter().any(shares_patch_locations);
        let pool = if confuses_layers { &WITHOUT_LAYERS } else { host.pool() };
        let outputs = pool.with_case(profile.api, case, |worker| setup.run(&shaders, worker));
        let outputs = outputs.map_err(Error::from).flatten();
        Ok(Self {
            profile: setup.profile,
            shaders,
            outputs: outputs.map_err(|error| error.to_string())?,
        })
    }

    /// An output, as values of any plain type, such as `u32` or `[f32; 4]`.
    #[track_caller]
    pub fn read<T: Pod>(&self, what: Output) -> Vec<T> {
        let contents = self.outputs.get(&what).unwrap_or_else(|| panic!("the case has no {what}"));
        bytemuck::pod_collect_to_vec(&contents.bytes)
    }

    /// The pixels of an `rgba32_float` colour target, row after row.
    #[track_caller]
    pub fn color(&self, target: u32) -> Vec<[f32; 4]> {
        self.read(Output::Color(target))
    }

    /// The words of a buffer.
    #[track_caller]
    pub fn memory(&self, buffer: u32) -> Vec<u32> {
        self.read(Output::Memory(buffer))
    }

    /// The resource table of a stage.
    #[track_caller]
    pub fn table(&self, stage: Stage) -> &ResourceTable {
        let mut tables = self.shaders.iter().map(|shader| &shader.resources);
        tables
            .find(|table| table.stage == stage)
            .unwrap_or_else(|| panic!("there is no {stage} stage"))
    }
}
