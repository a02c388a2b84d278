//! Workers who carry on through kills and a full disk.

use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

use r2a_shared::random::seeded;
use rand::RngExt;
use serde_json::json;

use crate::crowd::{Study, Worker, all_at_once};
use crate::server::{Process, Server};
use crate::support::{Folder, until};

const WORKERS: usize = 20;
const KILLS: usize = 100;
const OPTIONS: &str = "--no-jobs --rate-limit 1000000";

/// A server comes back where its workers expect it.
fn restart(server: &mut Server, folder: &Folder) {
    server.process.0.kill().and_then(|()| server.process.0.wait()).unwrap();
    *server = Server::start_at(folder, &server.address, OPTIONS);
}

/// Runs `trouble` while workers annotate, and then checks that nothing of theirs is lost.
fn amid_work(
    name: &str,
    study: &Study,
    servers: &mut [Server],
    trouble: impl FnOnce(&mut [Server]) -> String,
) {
    let addresses: Vec<_> = servers.iter().map(|server| server.address.clone()).collect();
    let mut workers: Vec<_> = (0..WORKERS).map(|number| Worker::enter(study, number, &addresses)).collect();
    let is_over = AtomicBool::new(false);
    let what = std::thread::scope(|scope| {
        scope.spawn(|| {
            all_at_once(&mut workers, |_, worker| {
                while !is_over.load(Relaxed) {
                    worker.annotate();
                }
            })
        });
        let what = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| trouble(servers)));
        is_over.store(true, Relaxed);
        what.unwrap()
    });
    let retries: usize = workers.iter().map(|worker| worker.retries).sum();
    assert!(retries > 0, "no worker noticed");
    println!("| {name} | {what} | {retries} | {} |", study.check(&workers));
}

pub fn kills() {
    println!(
        "\n| Database | Fault | Requests repeated | Acknowledged, and each stored once |\n|---|---|---|---|"
    );
    for (name, folder, replicas) in
        [("SQLite", Folder::on_sqlite as fn() -> _, 1), ("PostgreSQL, two replicas", Folder::on_postgres, 2)]
    {
        let study = Study::new(folder(), 100_000);
        let (folder, mut random) = (&study.folder, seeded(0, "kills", replicas));
        let mut servers: Vec<_> = (0..replicas).map(|_| Server::start(folder, OPTIONS)).collect();
        let job = json!({"kind": "bundle", "sources": ["source"], "updates": 300});
        let job = servers[0].call("POST /projects/p/jobs", &study.owner, job);
        let start_runner = || Process::start(folder, "worker --device cpu");
        let mut runner = start_runner();
        amid_work(name, &study, &mut servers, |servers| {
            let mut counts = [0; 3];
            for _ in 0..KILLS {
                sleep(Duration::from_millis(random.random_range(0..600)));
                // SQLite is killed with each of the others.
                let victim = random.random_range(0..if servers.len() == 1 { 2 } else { 3 });
                counts[victim] += 1;
                match victim {
                    0 => restart(&mut servers[random.random_range(0..servers.len())], folder),
                    1 => runner = start_runner(),
                    _ => folder.postgres().start(),
                }
            }
            format!(
                "kills: {} of a server, {} of the job worker, {} of the database",
                counts[0], counts[1], counts[2]
            )
        });
        // One that cannot reach the database as it starts gives up.
        runner = start_runner();
        let job = format!("/projects/p/jobs/{}", job["id"].as_str().unwrap());
        let ask = || servers[0].send(&format!("GET {job}"), &study.owner, "").1;
        until(|| ["\"done\"", "\"failed\""].iter().any(|end| ask().contains(end)));
        assert!(ask().contains("\"state\":\"done\""), "{}", ask());
        drop(runner);
    }
}

/// A small file system in memory. It takes root, or sudo.
struct Disk(tempfile::TempDir);

impl Disk {
    fn run(&self, command: &str) -> bool {
        let sudo = if self.0.path().metadata().unwrap().uid() == 0 { "env" } else { "sudo" };
        Command::new(sudo).args(command.split(' ')).arg(self.0.path()).status().unwrap().success()
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        self.run("umount --lazy");
    }
}

pub fn full_disk() {
    let disk = Disk(tempfile::tempdir().unwrap());
    assert!(disk.run("mount -t tmpfs -o size=400m tmpfs"));
    tempfile::env::override_temp_dir(disk.0.path()).unwrap();
    for (name, folder) in [("SQLite", Folder::on_sqlite as fn() -> _), ("PostgreSQL", Folder::on_postgres)] {
        let study = Study::new(folder(), 20_000);
        amid_work(name, &study, &mut [Server::start(&study.folder, OPTIONS)], |_| {
            sleep(Duration::from_secs(2));
            let mut filler = tempfile::tempfile().unwrap();
            let refusal = std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
            assert_eq!(refusal.kind(), std::io::ErrorKind::StorageFull);
            sleep(Duration::from_secs(10));
            drop(filler);
            if name == "PostgreSQL" {
                // It shuts down if it cannot write its log, and its operator then starts it.
                study.folder.postgres().start();
            }
            sleep(Duration::from_secs(2));
            "the disk is full for 10 s".into()
        });
    }
}
