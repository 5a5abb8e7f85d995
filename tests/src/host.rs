//! The drivers that tests run on.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use heaviside::Api;
use heaviside_replay::{
    DEVICE_VARIABLE, DeviceInfo, Driver, DriverError, DriverOptions, Pool, Worker, open,
};

use crate::harness::{Drivers, abandon, note_lack};

/// Generous, since a software driver on a busy machine compiles slowly.
const TIMEOUT: Duration = Duration::from_secs(300);

/// A set of drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// The system's.
    System,
    /// The recent Mesa that `scripts/test` installs, which has descriptor indexing
    /// and fragment interlock.
    Recent,
}

static SYSTEM: LazyLock<Pool> = LazyLock::new(|| {
    let options = DriverOptions { device: env::var(DEVICE_VARIABLE).ok(), validate: true };
    Pool::new(worker_command, options, TIMEOUT)
});

/// The system's drivers without Vulkan's validation layers, for what old layers wrongly refuse.
pub(crate) static WITHOUT_LAYERS: LazyLock<Pool> = LazyLock::new(|| {
    let options = DriverOptions { device: env::var(DEVICE_VARIABLE).ok(), validate: false };
    Pool::new(worker_command, options, TIMEOUT)
});

static RECENT: LazyLock<Pool> = LazyLock::new(|| {
    let command = || {
        let (mut command, mesa) = (worker_command(), recent_mesa());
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
    /// Those that this machine has. Without all, the test counts as ignored unless it fails.
    pub fn installed() -> impl Iterator<Item = Self> {
        [Self::System, Self::Recent].into_iter().filter(|host| host.is_installed())
    }

    /// Whether this machine has it. If not, the test counts as ignored unless it fails.
    pub fn is_installed(self) -> bool {
        let is_installed =
            self == Self::System || recent_mesa().join("share/vulkan/icd.d").is_dir();
        if !is_installed {
            note_lack("there is no Mesa 26; `scripts/test` installs it");
        }
        is_installed
    }

    /// Calls `work` with its driver for an API. If there is none, the test ends as ignored.
    pub fn with<T>(self, api: Api, work: impl FnOnce(&mut Worker) -> T) -> T {
        abandon_if_turned_off();
        self.pool().with(api, work).unwrap_or_else(|error| give_up(&error))
    }

    pub(crate) fn pool(self) -> &'static Pool {
        if self == Self::System { &SYSTEM } else { &RECENT }
    }

    /// Its device for an API.
    pub fn device(self, api: Api) -> DeviceInfo {
        self.with(api, |worker| worker.info().clone())
    }

    /// The program that serves a [`Worker`]. Without a Vulkan driver, the test ends as ignored.
    pub fn worker_command() -> Command {
        Self::System.device(Api::Vulkan);
        worker_command()
    }
}

fn worker_command() -> Command {
    // Cargo names the program only when it runs the test itself.
    let beside = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("replay-worker");
    Command::new(env::var_os("CARGO_BIN_EXE_replay-worker").map_or_else(beside, PathBuf::from))
}

/// Ends a test as ignored unless the system has drivers for both APIs. It is for tests that reach
/// them through another program, and not through a [`Host`].
pub fn needs_drivers() {
    static LACK: LazyLock<Option<DriverError>> = LazyLock::new(|| {
        let options = DriverOptions { device: env::var(DEVICE_VARIABLE).ok(), validate: false };
        [Api::Vulkan, Api::OpenGl].into_iter().find_map(|api| open(api, &options).err())
    });
    abandon_if_turned_off();
    if let Some(error) = &*LACK {
        give_up(error);
    }
}

fn abandon_if_turned_off() {
    if Drivers::wanted() == Drivers::None {
        abandon("drivers are turned off");
    }
}

fn give_up(error: &DriverError) -> ! {
    match error {
        DriverError::Unavailable(_) => abandon(format!("{error}; `scripts/test` installs one")),
        _ => panic!("{error}"),
    }
}
