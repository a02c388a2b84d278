//! A process of this program's own at the lowest priority, so that neither its load nor its crash reaches the annotators.

use std::ffi::OsString;
use std::io::ErrorKind::WouldBlock;
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

static INTERPRETER: OnceLock<[OsString; 2]> = OnceLock::new();

/// For the Python package, in which the running program is an interpreter, and the command is a script.
pub fn start_children_with(interpreter: OsString, script: OsString) {
    INTERPRETER.get_or_init(|| [interpreter, script]);
}

/// Ends with its owner. If that is killed outright, the child sees its standard input close.
pub struct Child(std::process::Child);

impl Child {
    pub fn spawn(configure: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<Self> {
        let mut command = Command::new(match INTERPRETER.get() {
            Some([interpreter, _]) => interpreter.into(),
            // This is the running program, even after an upgrade has replaced its file.
            None if cfg!(target_os = "linux") => "/proc/self/exe".into(),
            None => std::env::current_exe()?,
        });
        match INTERPRETER.get() {
            Some([_, script]) => command.arg(script),
            None => command.arg0("r2a"),
        };
        configure(command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn().map(Self)
    }

    pub fn input(&mut self) -> &mut ChildStdin {
        self.0.stdin.as_mut().expect("it is piped")
    }

    /// Its standard output. The channel closes when the process ends.
    pub fn lines(&mut self) -> mpsc::Receiver<Vec<u8>> {
        let lines = BufReader::new(self.0.stdout.take().expect("it is piped")).split(b'\n');
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        receiver
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// For the child to call. It comes before any other thread, for each inherits the priority as it starts.
pub fn lower_priority() {
    let _ = rustix::process::nice(19);
    // Linux shares the CPU among sessions first, and each of PostgreSQL's processes is one: see sched(7).
    if rustix::process::setsid().is_ok() {
        // It takes one such write in 100 ms from the whole machine, and replicas start their jobs together.
        let is_too_soon =
            || std::fs::write("/proc/self/autogroup", "19").is_err_and(|error| error.kind() == WouldBlock);
        for _ in (0..20).take_while(|_| is_too_soon()) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}
