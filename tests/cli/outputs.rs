//! What `--out` may replace.

use std::os::unix::fs::symlink;

use crate::server::texts;
use crate::support::{Folder, reviews, signed};

const ROW_FORMATS: [&str; 10] = [
    "a.jsonl",
    "a.json",
    "a.csv",
    "a.tsv.gz",
    "a.xlsx",
    "a.txt",
    "d.jsonl --to doccano",
    "p.jsonl --to prodigy",
    "l.json --to label-studio",
    "l.xml --to label-studio-config",
];

fn study() -> Folder {
    let folder = Folder::on_sqlite();
    folder.project("empty", "", &texts(&["a"]));
    folder.project("p", "", &signed(reviews(30, 0)));
    folder
}

#[track_caller]
fn keeps(folder: &Folder, command: &str, out: &str, cause: &str) {
    let name = out.split(' ').next().unwrap();
    let before = folder.read(name);
    folder.refuses(&format!("{command} --out {out}"), cause);
    assert!(folder.read(name) == before, "{command} changed {name}");
}

#[test]
fn no_command_replaces_a_database_a_backup_or_the_users_own_file() {
    let folder = study();
    folder.run("backup copy");
    folder.write("task/train.jsonl", folder.read("items.jsonl"));
    folder.write("mine.csv", "text,label\nflat,bad\n");
    folder.write("mine.jsonl", r#"{"text": "flat", "cats": ["bad"]}"#);
    folder.write("mine.txt", "my notes\n");
    for command in [
        "fit --method svm --train items.jsonl",
        "train --source task",
        "convert items.jsonl",
        "project export p",
    ] {
        for out in ["data/r2a.sqlite", "copy", "mine.csv", "mine.jsonl", "mine.txt"] {
            keeps(&folder, command, out, "would be lost");
        }
        folder.refuses(&format!("{command} --out data/r2a.sqlite-wal"), "part of a database");
    }
    keeps(&folder, "project export p", "mine.jsonl --to doccano", "would be lost");
}

#[test]
fn an_earlier_result_is_replaced_but_not_by_nothing_or_by_another_kind() {
    let folder = study();
    for out in ROW_FORMATS {
        folder.run(&format!("project export p --out {out}"));
        folder.run(&format!("project export p --out {out}"));
        keeps(&folder, "project export empty", out, "no rows to write");
    }
    folder.write("task/train.jsonl", folder.read("items.jsonl"));
    for _ in 0..2 {
        folder.run("fit --method svm --train items.jsonl --out c");
    }
    keeps(&folder, "project export p --rows texts", "a.csv", "these rows have no labels");
    keeps(&folder, "train --source task", "c", "is not an r2a bundle");
    keeps(&folder, "project export p", "a.jsonl --to prodigy", "would be lost");
}

#[test]
fn an_export_to_which_someone_has_added_a_column_or_a_row_is_theirs() {
    let folder = study();
    let [table, _] = folder.run_for_text("project export p --to csv");
    folder.write("a.csv", table.replace("\r\n", "\n").replace('\n', ",notes\n"));
    folder.write("b.csv", table + "99,mine\n");
    folder.write("c.jsonl", folder.run_for_text("project export p")[0].clone() + r#"{"text": "mine"}"#);
    for out in ["a.csv", "b.csv", "c.jsonl"] {
        keeps(&folder, "project export p", out, "would be lost");
    }
}

#[test]
fn a_symbolic_link_is_written_through() {
    let folder = study();
    folder.run("project export p --rows items --out target.csv");
    symlink("target.csv", folder.path("link.csv")).unwrap();
    folder.run("project export p --out link.csv");
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!(folder.run("convert target.csv").lines[0]["annotator"], "ann");
}
