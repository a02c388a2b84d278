//! A real PostgreSQL for one test, in a scratch folder and on a spare port.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

pub const PASSWORD: &str = "sesame";
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    /// It refuses to run as root.
    user: Option<u32>,
    port: u16,
}

impl Postgres {
    /// Whether this run is of the tests that take either engine, on this one.
    pub fn is_asked_for() -> bool {
        std::env::var_os("R2A_TEST_POSTGRES").is_some()
    }

    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(&folder, user, None).unwrap();
        std::fs::write(folder.path().join("password"), PASSWORD).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let postgres = Self { folder, user, port };
        postgres.run("initdb --no-sync -U r2a -A scram-sha-256 --pwfile password -E UTF8 --locale C");
        let settings =
            format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n");
        std::fs::write(postgres.folder.path().join("data/postgresql.conf"), settings).unwrap();
        postgres.start();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://r2a:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// If it is running, it is killed first.
    pub fn start(&self) {
        self.kill();
        self.run("pg_ctl start --log log");
    }

    /// With no checkpoint, as in a crash. It need not be running.
    pub fn kill(&self) {
        let _ = self.command("pg_ctl stop --mode immediate").output();
    }

    pub fn dump(&self) -> String {
        self.run(&format!("pg_dump {}", self.url()))
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.folder).env("PGDATA", "data");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().expect("`make test` puts PostgreSQL's programs on the PATH");
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.kill();
    }
}
