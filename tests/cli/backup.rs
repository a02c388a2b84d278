//! Backups, and moving from SQLite to PostgreSQL.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::server::{Server, annotation, text};
use crate::support::{Folder, reviews, signed, without};

fn everything(folder: &Folder) -> [String; 4] {
    ["list", "export p", "export p --rows skips", "workers p"].map(|command| {
        let [text, _] = folder.run_for_text(&format!("project {command}"));
        text
    })
}

#[test]
fn a_study_moves_to_postgres_and_back_with_its_tokens_leases_and_models() {
    let (first, second, third) = (Folder::on_sqlite(), Folder::on_postgres(), Folder::on_sqlite());
    let invite = first.project("p", "--overlap 2", &signed(reviews(45, 1)));
    let (owner, server) = (first.owner_token(), Server::start(&first, "--device cpu"));
    let token = server.enter(&invite, "Zoë");
    server.call(
        &format!("PUT /leases/{}/skip", text(&server.next(&token)["lease"])),
        &token,
        json!({"reason": "x"}),
    );
    let held = server.next(&token);
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "method": "svm"}));
    server.wait_for_job(&format!("/projects/p/jobs/{}", text(&job["id"])), &owner, |_| false);
    let predict =
        |server: &Server| server.call("POST /projects/p/predictions", &owner, json!({"texts": ["awful"]}));
    let (expected, prediction) = (everything(&first), predict(&server));

    // The running server's last writes are still in its -wal file. The new one has been started once.
    let old_owner = second.owner_token();
    let moved = second.run(&format!("restore {}", first.path("data/r2a.sqlite").display())).lines;
    assert_eq!((&moved[0]["annotations"], &second.run("backup copy").lines), (&json!(45), &moved));
    third.write("copy", second.read("copy"));
    third.run("restore copy");
    assert!(third.read("copy") == second.read("copy"));
    for folder in [second, third] {
        assert_eq!(everything(&folder), expected);
        let server = Server::start(&folder, "");
        assert_eq!((predict(&server), server.next(&token)), (prediction.clone(), held.clone()));
        server.call(&annotation(&held), &token, json!({"label": "good"}));
        assert_eq!(server.send("GET /projects", &old_owner, "").0, 401);
    }
}

#[test]
fn a_backup_amid_work_is_of_one_moment() {
    let (folder, restored) = (Folder::new(), Folder::on_sqlite());
    let invite = folder.project("p", "", &without("label", reviews(20_000, 0)));
    let server = Server::start(&folder, "--rate-limit 1000000");
    let (token, answered, is_over) =
        (server.enter(&invite, "ann"), AtomicUsize::new(0), AtomicBool::new(false));
    let (before, outcome) = std::thread::scope(|scope| {
        let work = scope.spawn(|| {
            while !is_over.load(SeqCst) {
                server.call(&annotation(&server.next(&token)), &token, json!({"label": "good"}));
                answered.fetch_add(1, SeqCst);
            }
        });
        while answered.load(SeqCst) < 5 && !work.is_finished() {
            std::thread::yield_now();
        }
        let backup = (answered.load(SeqCst), folder.command("backup copy").output());
        is_over.store(true, SeqCst);
        backup
    });
    assert!(outcome.unwrap().status.success());
    restored.run(&format!("restore {}", folder.path("copy").display()));
    let worker = restored.run("project workers p").lines.remove(0);
    // The one counts annotations, and the other leases.
    assert_eq!(worker["answered"], worker["batches"][0]["answered"]);
    assert!(
        (before..answered.into_inner()).contains(&(worker["answered"].as_u64().unwrap() as usize)),
        "{worker}"
    );
}

#[test]
fn neither_command_overwrites_or_misreads() {
    let folder = Folder::new();
    folder.project("p", "", &signed(reviews(3, 0)));
    let expected = everything(&folder);
    folder.run("backup copy");
    folder.write("empty", "");
    folder.write("cut", &folder.read("copy")[..20_000]);
    for (command, cause) in [
        ("backup copy", "never replaces"),
        ("backup no/copy", "cannot back up to no/copy"),
        ("restore copy", "has projects already"),
        ("restore absent", "no such file"),
        ("restore empty", "it is not r2a's"),
        ("restore items.jsonl", "not a database"),
        ("restore cut", "malformed"),
    ] {
        folder.refuses(command, cause);
    }
    assert_eq!(everything(&folder), expected);
}

#[test]
fn a_mistyped_folder_or_an_empty_database_does_not_pass_for_the_real_one() {
    let folder = Folder::on_sqlite();
    for command in ["backup copy", "project list", "project list --database sqlite://r2a.sqlite"] {
        folder.refuses(command, "there is no database at");
    }
    assert!(!folder.path("data").exists() && !folder.path("r2a.sqlite").exists());
    assert!(folder.run("owner-token").log.contains("no token is revoked"));
    assert!(!folder.run("owner-token").log.contains("no token is revoked"));
    for command in ["backup copy", "restore copy --data-dir new"] {
        assert!(folder.run(command).log.contains("has no projects"));
    }
}

#[test]
fn a_database_of_the_first_version_is_restored_whole() {
    let folder = Folder::new();
    folder.write("old", include_bytes!("../fixtures/database-v1.sqlite"));
    folder.run("restore old");
    assert_eq!(folder.run_for_text("project export beer")[0], include_str!("../fixtures/export-v1.jsonl"));
}
