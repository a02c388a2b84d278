//! Backups, and moving from SQLite to PostgreSQL.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::server::{Server, annotation, text};
use crate::sqlite::Sqlite;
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
    third.run("restore copy --keep-tokens");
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

#[test]
fn a_restored_backup_brings_back_no_owners_token_or_invite_and_its_workers_carry_on() {
    let (folder, restored, copied) = (Folder::new(), Folder::new(), Folder::on_sqlite());
    let (invite, owner) = (folder.project("p", "", &without("label", reviews(3, 0))), folder.owner_token());
    let worker = Server::start(&folder, "").enter(&invite, "ann");
    folder.run("backup copy");
    assert!(
        restored.run(&format!("restore {}", folder.path("copy").display())).log.contains("no longer work")
    );
    copied.write("data/r2a.sqlite", folder.read("copy"));
    for folder in [restored, copied] {
        let server = Server::start(&folder, "");
        let study = server.send("POST /study", "", json!({"invite": invite}).to_string());
        assert_eq!(
            [server.send("GET /projects", &owner, "").0, study.0, server.send("POST /next", &worker, "").0],
            [401, 401, 200]
        );
        assert!(server.link.contains("#code="));
    }
}

#[test]
fn reading_an_earlier_version_leaves_it_alone_and_an_upgrade_backs_it_up() {
    let (folder, old) = (Folder::on_sqlite(), include_bytes!("../fixtures/database-v1.sqlite"));
    folder.write("data/r2a.sqlite", old);
    let expected = folder.run("backup copy").lines;
    assert!(expected[0].get("jobs").is_none(), "version 1 has no jobs");
    folder.run("project export beer");
    assert!(folder.read("data/r2a.sqlite") == old);

    let log = folder.run("project set beer --overlap 9").log;
    let kept = folder.list("data").into_iter().find(|name| name.ends_with(".backup")).unwrap();
    assert!(log.contains(&kept), "{log}");
    assert_eq!(folder.run(&format!("backup again --database sqlite://data/{kept}")).lines, expected);
}

#[test]
fn another_programs_database_is_refused_and_left_as_it_was() {
    let folder = Folder::on_sqlite();
    drop(Sqlite::run(&folder.path("theirs"), "CREATE TABLE notes (text TEXT)"));
    let before = folder.read("theirs");
    for command in ["project list", "project create p --labels a,b", "owner-token", "backup copy"] {
        folder.refuses(&format!("{command} --database sqlite://theirs"), "another program's tables");
    }
    folder.refuses("restore theirs", "another program's tables");
    assert!(folder.read("theirs") == before);
}

#[test]
fn a_study_is_rescued_from_a_folder_where_sqlite_can_make_no_file() {
    let folder = Folder::on_sqlite();
    let invite = folder.project("p", "", &without("label", reviews(3, 0)));
    let server = Server::start(&folder, "");
    server.finish(&server.enter(&invite, "ann"), "good");
    let expected = everything(&folder);
    // Killed, so the answers are still in the log. A link to nowhere fails as a full disk does, even for root.
    drop(server);
    std::fs::remove_file(folder.path("data/r2a.sqlite-shm")).unwrap();
    std::os::unix::fs::symlink("no/where", folder.path("data/r2a.sqlite-shm")).unwrap();
    folder.refuses("project set p --overlap 2", "cannot use the database");

    assert_eq!(everything(&folder), expected);
    folder.run("backup copy");
    for source in ["copy", "data/r2a.sqlite"] {
        let restored = Folder::on_sqlite();
        restored.run(&format!("restore {}", folder.path(source).display()));
        assert_eq!(everything(&restored), expected);
    }
}
