//! Long work that is killed, or whose device fails.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::server::{Process, Server, text};
use crate::support::{Folder, reviews, signed, until};

const RESUMED: &str = "Carrying on from where an earlier run stopped";

#[test]
fn predict_carries_on_from_a_kill_and_only_with_the_same_classifier() {
    let folder = Folder::new();
    folder.write_rows("train.jsonl", &reviews(30, 0));
    folder.write_rows("rows.jsonl", &reviews(5000, 1));
    folder.run("fit --method svm --train train.jsonl --out c");
    folder.run("fit --method loglinear --train train.jsonl --out other");
    for (classifier, resumes) in [("c", true), ("other", false)] {
        let mut command = folder.command("predict c - --out lines.jsonl");
        let mut killed = Process(command.stdin(Stdio::piped()).spawn().unwrap());
        // It then waits for the pipe's end.
        killed.0.stdin.as_mut().unwrap().write_all(&folder.read("rows.jsonl")).unwrap();
        until(|| folder.path("lines.jsonl.checkpoint").metadata().is_ok_and(|file| file.len() > 200_000));
        drop(killed);
        let log = folder.run(&format!("predict {classifier} rows.jsonl --out lines.jsonl")).log;
        assert_eq!(log.contains(RESUMED), resumes, "{log}");
        let unbroken = &folder.run_for_text(&format!("predict {classifier} rows.jsonl"))[0];
        assert!(folder.read("lines.jsonl") == unbroken.as_bytes());
        assert!(!folder.path("lines.jsonl.checkpoint").exists());
    }
}

#[test]
fn a_labelling_job_says_how_long_is_left_and_carries_on_from_a_kill() {
    let folder = Folder::new();
    let long = |row: Value| json!({"text": format!("{} ", text(&row["text"])).repeat(60)});
    folder.project(
        "p",
        "",
        &[signed(reviews(30, 0)), reviews(8000, 1).into_iter().map(long).collect()].concat(),
    );
    let owner = folder.owner_token();
    // On one thread, it lasts long enough on any machine.
    let mut command = folder.command("serve --addr 127.0.0.1:0 --device cpu");
    let server =
        Server::of(Process(command.env("RAYON_NUM_THREADS", "1").stdout(Stdio::piped()).spawn().unwrap()));
    server.finish_job(&owner, json!({"kind": "classifier", "method": "trans"}));
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "labels"}));
    let route = format!("/projects/p/jobs/{}", text(&job["id"]));
    let job = server.wait_for_job(&route, &owner, |job| job["progress"]["seconds_left"].is_u64());
    assert!(job["state"] == "running" && job["progress"]["stage"] == "Labelling", "{job}");
    drop(server);

    let server = Server::start(&folder, "--device cpu");
    let job = server.wait_for_job(&route, &owner, |_| false);
    assert!(job["progress"]["notes"].to_string().contains(RESUMED), "{job}");
    let (_, sheet) = server.get(&format!("/api/v1{route}/file"), &format!("Authorization: Bearer {owner}"));
    folder.run("project sheet p --out unbroken.csv --device cpu");
    assert!(sheet == folder.read("unbroken.csv") && !folder.path("unbroken.csv.checkpoint").exists());
}

#[test]
fn a_job_whose_process_dies_on_the_gpu_goes_on_with_the_cpu() {
    let folder = Folder::new();
    folder.project("p", "", &signed(reviews(30, 0)));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--device gpu"));
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "method": "trans"}));
    let route = format!("/projects/p/jobs/{}", text(&job["id"]));
    let job = server.wait_for_job(&route, &owner, |job| job["progress"]["device"] != "");
    assert!(!text(&job["progress"]["device"]).starts_with("CPU"), "{job}");
    let kill = format!("kill -s KILL $(cat /proc/{}/task/*/children)", server.process.0.id());
    assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    let job = server.wait_for_job(&route, &owner, |_| false);
    assert!(job["state"] == "done" && text(&job["progress"]["device"]).starts_with("CPU"), "{job}");
    assert!(job["progress"]["notes"].to_string().contains("going on with the CPU"), "{job}");
}
