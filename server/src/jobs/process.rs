//! A job's process, as its runner sees it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;

use anyhow::Result;
use r2a_learn::device::DeviceChoice;

use super::file;

/// Ends with its owner. If that is killed outright, the job sees its standard input close.
pub struct Process(Child);

#[derive(Debug, thiserror::Error)]
#[error("the job's process ended early ({status}), perhaps for lack of memory. {log:.1000}")]
pub struct EndedEarly {
    status: ExitStatus,
    log: String,
}

impl Process {
    pub fn spawn(folder: &Path, device: DeviceChoice) -> Result<Self> {
        // On Linux this is the running program, even after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(program);
        command.arg0("r2a").args(["job", "--device", &device.to_string()]).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.join(file::LOG))?);
        Ok(Self(command.spawn()?))
    }

    /// Its standard output. The channel closes when the process ends.
    pub fn lines(&mut self) -> mpsc::Receiver<Vec<u8>> {
        let lines = BufReader::new(self.0.stdout.take().expect("it is piped")).split(b'\n');
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        receiver
    }

    pub fn ended_early(&mut self, folder: &Path) -> Result<EndedEarly> {
        let status = self.0.wait()?;
        let log = String::from_utf8_lossy(&fs::read(folder.join(file::LOG))?).trim().into();
        Ok(EndedEarly { status, log })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
