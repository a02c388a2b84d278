//! A thousand workers on one project.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::crowd::{Study, Worker, all_at_once};
use crate::server::{Server, text};
use crate::support::{Folder, until};

const WORKERS: usize = 1000;
/// 526 annotations a second from them all.
const PACE: Duration = Duration::from_millis(1900);
const SPELL: Duration = Duration::from_secs(19);

pub fn run() {
    // A model's folder, with which the loop also has texts to read throughout.
    let options =
        format!("--device cpu --pretrained {}", std::env::var("PRETRAINED").unwrap_or("none".into()));
    println!("| Database | Work | A second | Median, ms | p99, ms |\n|---|---|---|---|---|");
    for (name, folder, replicas) in
        [("SQLite", Folder::on_sqlite as fn() -> _, 1), ("PostgreSQL, two replicas", Folder::on_postgres, 2)]
    {
        let study = Study::new(folder(), 100_000);
        let servers: Vec<_> = (0..replicas).map(|_| Server::start(&study.folder, &options)).collect();
        let addresses: Vec<_> = servers.iter().map(|server| server.address.clone()).collect();
        let mut workers: Vec<_> =
            (0..WORKERS).map(|number| Worker::enter(&study, number, &addresses)).collect();
        let mut report =
            |what, pace, work| println!("| {name} | {what} | {} |", spell(&mut workers, pace, work));
        report("`/healthz`, flat out", Duration::ZERO, Worker::ask_health as fn(&mut _));
        report("annotations, paced", PACE, Worker::annotate);
        report("annotations, flat out", Duration::ZERO, Worker::annotate);

        let set_order =
            |order| servers[0].call("PUT /projects/p/settings", &study.owner, json!({"order": order}));
        let learnt =
            || servers[0].call("GET /projects/p/learner", &study.owner, Value::Null)["learnt"].as_u64();
        set_order("model");
        until(|| learnt() > Some(0));
        let before = learnt();
        report("annotations, paced, in the model's order", PACE, Worker::annotate);
        assert!(learnt() > before, "the model did not keep up");
        report("annotations, flat out, in the model's order", Duration::ZERO, Worker::annotate);
        set_order("random");

        // Each stops when it has nothing more to learn, and the next follows.
        let request = json!({"kind": "bundle", "sources": ["source"], "updates": 100_000});
        let [first, .., last] = [0; 10].map(|_| {
            let job = servers[0].call("POST /projects/p/jobs", &study.owner, request.clone());
            format!("/projects/p/jobs/{}", text(&job["id"]))
        });
        servers[0].wait_for_job(&first, &study.owner, |job| job["progress"]["step"].as_u64() > Some(0));
        report("annotations, paced, while a bundle trains", PACE, Worker::annotate);
        assert_eq!(servers[0].wait_for_job(&last, &study.owner, |_| true)["state"], "queued");
        assert!(workers.iter().all(|worker| worker.retries == 0), "a request failed");
        study.check(&workers);
    }
}

/// Each worker starts its `work` once in each `pace`, or at once if it is behind.
fn spell(workers: &mut [Worker], pace: Duration, work: fn(&mut Worker)) -> String {
    // Time for the threads to start.
    let (start, done) = (Instant::now() + Duration::from_secs(1), AtomicUsize::new(0));
    all_at_once(workers, |number, worker| {
        worker.waits.clear();
        let mut due = start + pace * number as u32 / WORKERS as u32;
        while due.max(Instant::now()) < start + SPELL {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            work(worker);
            done.fetch_add(1, Relaxed);
            due += pace;
        }
    });
    let rate = done.into_inner() as f64 / start.elapsed().as_secs_f64();
    let mut waits: Vec<_> = workers.iter().flat_map(|worker| &worker.waits).collect();
    waits.sort();
    let [median, p99] = [50, 99].map(|percent| 1e3 * waits[waits.len() * percent / 100].as_secs_f64());
    format!("{rate:.0} | {median:.1} | {p99:.1}")
}
