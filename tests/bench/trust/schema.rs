//! Schemathesis, on the API's own description.

use std::process::Command;

use serde_json::json;

use crate::server::{Server, text};
use crate::support::{Folder, reviews, signed};

pub fn run() {
    println!("\n| Database | Schemathesis, with | Found no 5xx in |\n|---|---|---|");
    for (name, folder) in [("SQLite", Folder::on_sqlite()), ("PostgreSQL", Folder::on_postgres())] {
        let (invite, owner) =
            (folder.project("p", "--overlap 9", &signed(reviews(30, 0))), folder.owner_token());
        let trainer = Server::start(&folder, "--device cpu");
        let job =
            trainer.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "method": "svm"}));
        let job = text(&job["id"]);
        assert_eq!(
            trainer.wait_for_job(&format!("/projects/p/jobs/{job}"), &owner, |_| false)["state"],
            "done"
        );
        drop(trainer);

        // The jobs that it makes up stay in the queue.
        let server = Server::start(&folder, "--no-jobs --rate-limit 1000000");
        let worker = server.enter(&invite, "bob");
        let lease = text(&server.next(&worker)["lease"]);
        let real =
            format!("[parameters]\n'path.project' = 'p'\n'path.job' = '{job}'\n'path.lease' = '{lease}'");
        for (what, token, config, routes) in [
            ("a worker's token and lease", &worker, &real[..], "--include-tag=work"),
            ("the owner's token, project and job", &owner, &real, "--exclude-method=DELETE"),
            ("the owner's token, and names of its own", &owner, "", "--exclude-tag=work"),
        ] {
            folder.write("schemathesis.toml", config);
            let output = Command::new("schemathesis")
                .args(["run", &format!("http://{}/api/v1/openapi.json", server.address), routes])
                .args(["--header", &format!("Authorization: Bearer {token}"), "--checks=not_a_server_error"])
                .args([
                    "--seed=1",
                    "--max-examples=30",
                    "--phases=coverage,fuzzing",
                    "--suppress-health-check=all",
                ])
                .current_dir(folder.path(""))
                .output()
                .expect("`make bench-trust` puts Schemathesis on the PATH");
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success(), "{report}\n{}", String::from_utf8_lossy(&folder.read("log")));
            let cases = report.lines().skip_while(|line| !line.starts_with("Test cases:")).nth(1);
            let cases = cases.expect("it counts its cases");
            println!("| {name} | {what} | {} |", cases.trim());
        }
    }
}
