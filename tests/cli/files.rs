use std::process::Command;

use crate::fixtures;
use crate::support::{Folder, R2A, reviews};

const BUNDLE: &[u8] = include_bytes!("../../static/default.r2a");

fn replaced(file: &[u8], from: &str, to: &str) -> Vec<u8> {
    let at = file.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
    [&file[..at], to.as_bytes(), &file[at + from.len()..]].concat()
}

#[test]
fn a_bad_bundle_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", &reviews(3, 0));
    let weights_start = 8 + u64::from_le_bytes(*BUNDLE.first_chunk().unwrap()) as usize;
    let mut not_a_number = BUNDLE.to_vec();
    not_a_number[weights_start..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
    for (bytes, cause) in [
        (Vec::new(), "cut off"),
        (BUNDLE[..100].to_vec(), "cut off"),
        (BUNDLE[..BUNDLE.len() - 1].to_vec(), "cut off"),
        (
            replaced(BUNDLE, r#"\"version\":2"#, r#"\"version\":9"#),
            "format version 9, and this r2a reads up to 2",
        ),
        (
            replaced(BUNDLE, "generator.rationale", "generator.rationalX"),
            "`model.generator.rationale` is missing",
        ),
        (not_a_number, "not a usable number"),
    ] {
        folder.write("bad.r2a", bytes);
        folder.refuses("attend --model bad.r2a rows.jsonl", cause);
    }
    folder.refuses("serve --model bad.r2a --addr 127.0.0.1:0", "cannot use bad.r2a");
    folder.write("good.r2a", BUNDLE);
    folder.refuses("predict good.r2a rows.jsonl", "is an r2a bundle, and a classifier is needed");
}

#[test]
fn a_classifier_of_format_2_predicts_what_it_did() {
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", &reviews(9, 0));
    folder.write("c", fixtures::unpacked("classifier-v3-ra-svm.r2a.gz"));
    // Format 3 added `auto`, and changed nothing else.
    folder.write("older", replaced(&folder.read("c"), r#"\"version\":3"#, r#"\"version\":2"#));
    assert_eq!(folder.run("predict older rows.jsonl").lines, folder.run("predict c rows.jsonl").lines);
}

#[test]
fn a_damaged_classifier_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", &reviews(9, 0));
    folder.run("fit --method svm --train rows.jsonl --out c");
    for (from, to, cause) in [
        (r#"\"svm"#, r#"\"r2a"#, "`model.head.output.bias` is missing"),
        (r#"\"bad\",\"costly"#, r#"\"bad and costly"#, "`calibration` does not fit the classes"),
        ("linear.hashes", "linear.hasheX", "`linear.hashes` is missing"),
    ] {
        folder.write("bad", replaced(&folder.read("c"), from, to));
        folder.refuses("predict bad rows.jsonl", cause);
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    folder.write_rows("task/train.jsonl", &reviews(30, 0));
    let rows = folder.read("task/train.jsonl");
    for command in ["fit --method trans --train task/train.jsonl", "train --source task"] {
        folder.refuses(&format!("{command} --out ./task/train.jsonl"), "is one of the inputs");
    }
    assert_eq!(folder.read("task/train.jsonl"), rows);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_whole() {
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", &reviews(3, 0));
    folder.run("fit --method trans --train rows.jsonl --out c --steps 2");
    let earlier = folder.read("c");
    // A limit on file size fails the write part of the way through, as a full disk would.
    let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" fit --method trans --train rows.jsonl --out c --steps 1 --device cpu";
    let output = Command::new("sh").args(["-c", script, R2A]).current_dir(folder.path("")).output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains("cannot write c")
    );
    assert!(folder.read("c") == earlier);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2, "no draft is left behind");
}
