//! A driver in a process of its own, so that a crash or a hang costs one job.
//!
//! The two processes exchange frames over the child's standard input and output: a marker byte, a
//! length, and a message.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use heaviside::Api;
use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use crate::{DeviceInfo, Driver, DriverError, DriverOptions, Job};

/// Starts a frame. It occurs in no text, so whatever a driver prints between frames is passed over.
const MARKER: u8 = 0xff;

/// The least time that opening a device is given, however short the timeout of jobs.
const STARTUP: Duration = Duration::from_secs(60);

fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    output.write_all(&[&[MARKER][..], &(bytes.len() as u64).to_le_bytes(), &bytes].concat())?;
    output.flush()
}

fn read_frame(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    input.skip_until(MARKER)?;
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    io::copy(&mut io::Read::take(input, u64::from_le_bytes(length)), &mut bytes)?;
    Ok(bytes)
}

fn decode<T: DeserializeOwned>(frame: &[u8]) -> io::Result<T> {
    postcard::from_bytes(frame).map_err(io::Error::other)
}

/// The main function of a [`Worker`]'s process. The process exits when its parent closes its input,
/// even if the driver hangs, so that none is left behind.
pub fn serve() -> io::Result<()> {
    let (sender, frames) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(frame) = read_frame(&mut io::stdin().lock()) {
            sender.send(frame).ok();
        }
        std::process::exit(0);
    });
    let mut frames = frames.into_iter();
    let (api, options): (Api, DriverOptions) = decode(&frames.next().unwrap_or_default())?;
    let driver = crate::open(api, &options);
    send(&mut io::stdout(), &driver.as_ref().map(|driver| driver.info()))?;
    let Ok(mut driver) = driver else { return Ok(()) };
    for frame in frames {
        let results = driver.execute(&decode(&frame)?);
        let results =
            results.map(|results| results.into_iter().map(ByteBuf::from).collect::<Vec<_>>());
        send(&mut io::stdout(), &results)?;
    }
    Ok(())
}

/// A [`Driver`] in a child process, which is started again after a crash or a hang.
#[derive(Debug)]
pub struct Worker {
    command: Command,
    device: (Api, DriverOptions),
    timeout: Duration,
    info: DeviceInfo,
    process: Option<Process>,
}

impl Worker {
    /// Opens a device in the program that `command` runs, which must call [`serve`]. A job that
    /// takes longer than `timeout` counts as a hang.
    pub fn start(
        mut command: Command,
        api: Api,
        options: &DriverOptions,
        timeout: Duration,
    ) -> Result<Self, DriverError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let device = (api, options.clone());
        let (process, info) = Process::start(&mut command, &device)?;
        Ok(Self { command, device, timeout, info, process: Some(process) })
    }

    /// The id of the process, unless the last job ended it.
    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref().map(|process| process.child.id())
    }
}

impl Driver for Worker {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn execute(&mut self, job: &Job) -> Result<Vec<Vec<u8>>, DriverError> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&mut self.command, &self.device)?.0,
        };
        let results = process.ask::<Vec<ByteBuf>>(job, self.timeout);
        if !matches!(results, Err(DriverError::Crashed(_) | DriverError::Hung(_))) {
            self.process = Some(process);
        }
        Ok(results?.into_iter().map(ByteBuf::into_vec).collect())
    }
}

#[derive(Debug)]
struct Process {
    child: Child,
    input: ChildStdin,
    frames: Receiver<Vec<u8>>,
}

impl Process {
    fn start(
        command: &mut Command,
        device: &(Api, DriverOptions),
    ) -> Result<(Self, DeviceInfo), DriverError> {
        let program = command.get_program().display().to_string();
        let failed =
            |cause: String| DriverError::Unavailable(format!("cannot start {program}: {cause}"));
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| failed("no pipes".into()))?;
        let (sender, frames) = mpsc::channel();
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            while read_frame(&mut output).is_ok_and(|frame| sender.send(frame).is_ok()) {}
        });
        let mut process = Self { child, input, frames };
        let info = process.ask(device, STARTUP)?;
        Ok((process, info))
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        timeout: Duration,
    ) -> Result<T, DriverError> {
        // A broken pipe means that the process is dead, which the wait below reports.
        send(&mut self.input, message).ok();
        match self.frames.recv_timeout(timeout) {
            Ok(frame) => decode(&frame).map_err(|error| DriverError::Crashed(error.to_string()))?,
            Err(RecvTimeoutError::Timeout) => Err(DriverError::Hung(timeout)),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.child.wait();
                Err(DriverError::Crashed(
                    status.map_or_else(|error| error.to_string(), |it| it.to_string()),
                ))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only when the process is already gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
