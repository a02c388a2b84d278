//! `r2a worker`: jobs that run apart from the servers.

use serde_json::{Value, json};

use crate::server::{Process, Server, text, texts};
use crate::support::{Folder, reviews, signed};

/// The invite to `p`.
fn two_projects(folder: &Folder) -> String {
    folder.project("source", "", &signed(reviews(60, 1)));
    folder.project("p", "", &texts(&["a"]))
}

#[test]
fn a_job_passes_from_a_stopped_worker_and_a_dead_one_and_its_model_reaches_every_replica() {
    let folder = Folder::on_postgres();
    let (invite, owner) = (two_projects(&folder), folder.owner_token());
    let [first, second] = [0; 2].map(|_| Server::start(&folder, "--no-jobs"));
    // Each has a disk of its own.
    let worker = |name: &str| Process::start(&folder, &format!("worker --device cpu --data-dir {name}"));
    let request = json!({"kind": "bundle", "sources": ["source"], "updates": 400});
    let job =
        format!("/projects/p/jobs/{}", text(&first.call("POST /projects/p/jobs", &owner, request)["id"]));
    let wait = |reached: fn(&Value) -> bool| second.wait_for_job(&job, &owner, reached);
    let is_training = |job: &Value| job["progress"]["losses"][0]["points"][0].is_array();
    assert_eq!(wait(|_| true)["state"], "queued");

    let mut stopped = worker("a");
    wait(|job| job["state"] == "running");
    stopped.signal("TERM");
    assert!(stopped.0.wait().unwrap().success());
    assert_eq!(wait(|_| true)["state"], "queued");

    let killed = worker("b");
    wait(|job| job["state"] == "running");
    assert_eq!(wait(is_training)["state"], "running");
    drop(killed);
    let _heir = worker("c");
    let done = wait(|_| false);
    assert_eq!(done["state"], "done", "{done}");

    let model = &done["result"]["model"];
    first.call("PUT /projects/p/model", &owner, json!({"model": model}));
    assert_eq!(&second.next(&first.enter(&invite, "bob"))["attention"]["model"], model);
    let [one, other] = [first, second].map(|server| {
        server.get(&format!("/models/{}", text(model)), &format!("Authorization: Bearer {invite}"))
    });
    assert!(one.0.contains("200 OK") && one.1 == other.1);
}

#[test]
fn a_server_that_is_stopped_gives_its_job_back() {
    let folder = Folder::new();
    two_projects(&folder);
    let (owner, mut server) = (folder.owner_token(), Server::start(&folder, "--device cpu"));
    let request = json!({"kind": "bundle", "sources": ["source"], "updates": 100_000});
    let job =
        format!("/projects/p/jobs/{}", text(&server.call("POST /projects/p/jobs", &owner, request)["id"]));
    server.wait_for_job(&job, &owner, |job| job["progress"]["step"].as_u64() > Some(0));
    // As Ctrl-C does, to the job's process too.
    server.process.signal("INT");
    assert!(server.process.0.wait().unwrap().success());
    assert_eq!(Server::start(&folder, "--no-jobs").wait_for_job(&job, &owner, |_| true)["state"], "queued");
}
