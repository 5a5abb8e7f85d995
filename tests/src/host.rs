//! The drivers that tests run on.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use heaviside::Api;
use heaviside_replay::{DEVICE_VARIABLE, DeviceInfo, Driver, DriverOptions, Pool, Worker};

/// Generous, since a software driver on a busy machine compiles slowly.
const TIMEOUT: Duration = Duration::from_secs(300);

/// A set of drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// The system's.
    System,
    /// The recent Mesa that `scripts/test` installs where it can, which has descriptor indexing
    /// and fragment interlock.
    Recent,
}

static SYSTEM: LazyLock<Pool> = LazyLock::new(|| {
    let options = DriverOptions { device: env::var(DEVICE_VARIABLE).ok(), validate: true };
    Pool::new(Host::worker_command, options, TIMEOUT)
});

static RECENT: LazyLock<Pool> = LazyLock::new(|| {
    let command = || {
        let (mut command, mesa) = (Host::worker_command(), recent_mesa());
        command.env("VK_DRIVER_FILES", mesa.join("share/vulkan/icd.d"));
        command.env("__EGL_VENDOR_LIBRARY_DIRS", mesa.join("share/glvnd/egl_vendor.d"));
        command.env("LD_LIBRARY_PATH", mesa.join("lib"));
        // Two versions of Mesa resize one memory-mapped cache index under each other.
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    };
    Pool::new(command, DriverOptions { device: None, validate: true }, TIMEOUT)
});

fn recent_mesa() -> PathBuf {
    let default = || env::home_dir().unwrap_or_default().join(".cache/heaviside/mesa");
    env::var_os("HEAVISIDE_RECENT_MESA").map_or_else(default, PathBuf::from)
}

impl Host {
    /// Those that this machine has.
    pub fn installed() -> impl Iterator<Item = Self> {
        [Self::System, Self::Recent].into_iter().filter(|host| host.is_installed())
    }

    /// Whether this machine has it.
    pub fn is_installed(self) -> bool {
        self == Self::System || recent_mesa().join("share/vulkan/icd.d").is_dir()
    }

    /// Calls `work` with its driver for an API. Panics if there is none.
    pub fn with<T>(self, api: Api, work: impl FnOnce(&mut Worker) -> T) -> T {
        self.pool()
            .with(api, work)
            .unwrap_or_else(|error| panic!("{error}; `scripts/test` installs one"))
    }

    pub(crate) fn pool(self) -> &'static Pool {
        if self == Self::System { &SYSTEM } else { &RECENT }
    }

    /// Its device for an API.
    pub fn device(self, api: Api) -> DeviceInfo {
        self.with(api, |worker| worker.info().clone())
    }

    /// The program that serves a [`Worker`].
    pub fn worker_command() -> Command {
        // Cargo names the program only when it runs the test itself.
        let beside =
            || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("replay-worker");
        Command::new(env::var_os("CARGO_BIN_EXE_replay-worker").map_or_else(beside, PathBuf::from))
    }
}
