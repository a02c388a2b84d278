//! What must not leak: through a model, a log, a file's mode or an interruption.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::fs::Mode;
use serde_json::{Value, json};

use crate::server::{Process, Server, text};
use crate::sqlite::Sqlite;
use crate::support::{Folder, reviews, signed, until};

fn mode(folder: &Folder, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_classifier_holds_no_word_of_its_texts_and_no_workers_name() {
    let (folder, mut rows) = (Folder::on_sqlite(), reviews(45, 1));
    for row in &mut rows {
        (row["text"], row["annotator"]) =
            (json!(text(&row["text"]) + " said zelda quixley"), json!("vozzik"));
    }
    folder.write_rows("rows.jsonl", &rows);
    for method in ["svm", "ra-svm", "loglinear", "annotator-crf", "auto --pretrained none"] {
        folder.run(&format!("fit --method {method} --train rows.jsonl --out c"));
        let file = String::from_utf8_lossy(&folder.read("c")).into_owned();
        assert!(!["quixley", "vozzik", "on monday"].iter().any(|word| file.contains(word)), "{method}");
    }
}

#[test]
fn a_bundles_words_do_not_depend_on_its_texts() {
    let (folder, mut rows) = (Folder::on_sqlite(), reviews(30, 1));
    rows[0]["text"] = json!(text(&rows[0]["text"]) + " quixley");
    folder.write_rows("task/train.jsonl", &rows);
    let common: String = (0..50_000).map(|word| format!("w{word} 1 0\n")).collect();
    folder.write("words.vec", common + "quixley 0 1\n");
    folder.run("train --source task --vectors words.vec --updates 1 --out b");
    let file = String::from_utf8_lossy(&folder.read("b")).into_owned();
    assert!(file.contains("w29999") && !file.contains("quixley"));
}

#[test]
fn the_link_that_a_new_server_prints_works_once_and_is_no_token() {
    let folder = Folder::new();
    let server = Server::start(&folder, "");
    let printed = server.link.rsplit('=').next().unwrap();
    assert_eq!(server.send("GET /projects", printed, "").0, 401);
    let token = text(&server.call("POST /sign-ins", printed, Value::Null)["token"]);
    assert_eq!(
        [server.send("POST /sign-ins", printed, "").0, server.send("GET /projects", &token, "").0],
        [401, 200]
    );
    assert!(!Server::start(&folder, "").link.contains('='));
}

#[test]
fn a_studys_files_are_private_and_an_earlier_one_keeps_its_mode() {
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
    let folder = Folder::on_sqlite();
    fs::create_dir(folder.path("data")).unwrap();
    folder.project("p", "", &signed(reviews(45, 1)));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--device cpu"));
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "method": "svm"}));
    server.wait_for_job(&format!("/projects/p/jobs/{}", text(&job["id"])), &owner, |_| false);
    for command in ["project export p --out rows.csv", "convert rows.csv --out rows.xlsx", "backup copy"] {
        folder.run(command);
    }
    for name in
        ["data/r2a.sqlite", "data/r2a.sqlite-wal", "data/r2a.sqlite.jobs", "rows.csv", "rows.xlsx", "copy"]
    {
        assert_eq!(mode(&folder, name) & 0o077, 0, "{name}");
    }
    folder.run("fit --method svm --train rows.csv --out c");
    for (name, earlier) in [("rows.csv", 0o640), ("c", 0o600)] {
        fs::set_permissions(folder.path(name), Permissions::from_mode(earlier)).unwrap();
    }
    folder.run("project export p --out rows.csv");
    folder.run("fit --method svm --train rows.csv --out c");
    assert_eq!([mode(&folder, "rows.csv"), mode(&folder, "c")], [0o640, 0o600]);
}

#[test]
fn an_upgrade_makes_an_earlier_database_private() {
    let folder = Folder::on_sqlite();
    folder.write("data/r2a.sqlite", include_bytes!("../fixtures/database-v1.sqlite"));
    fs::set_permissions(folder.path("data/r2a.sqlite"), Permissions::from_mode(0o644)).unwrap();
    folder.owner_token();
    assert_eq!(mode(&folder, "data/r2a.sqlite"), 0o600);
}

/// Sends the command Ctrl-C once it has a hidden folder in `within`.
fn interrupt(folder: &Folder, arguments: &str, within: &str) {
    let hidden = || folder.list(within).into_iter().filter(|name| name.starts_with('.')).collect::<Vec<_>>();
    let mut process = Process::start(folder, arguments);
    until(|| !hidden().is_empty());
    process.signal("INT");
    assert!(!process.0.wait().unwrap().success());
    assert_eq!(hidden(), [""; 0]);
}

#[test]
fn an_interrupted_conversion_leaves_nothing() {
    let folder = Folder::on_sqlite();
    assert!(Command::new("mkfifo").arg(folder.path("rows.jsonl")).status().unwrap().success());
    // While it is open, the command waits for more rows.
    let mut pipe = fs::File::options().read(true).write(true).open(folder.path("rows.jsonl")).unwrap();
    reviews(200, 0)
        .iter()
        .for_each(|row| std::io::Write::write_all(&mut pipe, format!("{row}\n").as_bytes()).unwrap());
    interrupt(&folder, "convert rows.jsonl --to eraser --out out", "");
}

#[test]
fn an_interrupted_restore_leaves_nothing() {
    let folder = Folder::on_sqlite();
    folder.write("old", include_bytes!("../fixtures/database-v1.sqlite"));
    folder.owner_token();
    let _writer = Sqlite::run(&folder.path("data/r2a.sqlite"), "BEGIN IMMEDIATE");
    interrupt(&folder, "restore old", "data");
}

#[test]
fn a_worker_erased_during_a_backup_leaves_the_log_when_that_ends() {
    let (folder, mut rows) = (Folder::on_sqlite(), signed(reviews(3, 0)));
    rows[0]["annotator"] = json!("erasmus");
    let (owner, server) = (folder.owner_token(), Server::start(&folder, ""));
    folder.project("p", "", &rows);
    let backup = Sqlite::run(&folder.path("data/r2a.sqlite"), "BEGIN; SELECT * FROM workers");
    server.call("POST /projects/p/erasures", &owner, json!({"worker": "erasmus"}));
    assert!(folder.stored().contains("erasmus"));
    drop(backup);
    until(|| !folder.stored().contains("erasmus"));
}
