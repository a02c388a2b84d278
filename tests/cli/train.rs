use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, attention_on_highlights, reviews, without};

/// `plain` has three classes and neither rationales nor a dev file. `stars` is a regression with both.
pub fn sources() -> Folder {
    let rated = |count, seed| {
        let rate = |mut row: Value| {
            row["label"] = json!(if row["label"] == "good" { 4.5 } else { 1.0 });
            row
        };
        reviews(count, seed).into_iter().map(rate).collect::<Vec<_>>()
    };
    let folder = Folder::new();
    folder.write_rows("plain/train.jsonl", &without("rationales", reviews(90, 1)));
    folder.write("plain/CREDIT.txt", "Made up.\n");
    folder.write_rows("stars/train.jsonl", &rated(45, 2));
    folder.write_rows("stars/dev.jsonl", &rated(12, 3));
    folder.write_rows(
        "target.jsonl",
        &[json!({"text": "a quiet room by the sea"}), json!({"text": ""}), json!({"text": "thin walls"})],
    );
    folder
}

const TRAIN: &str = "train --source plain stars --unlabelled target.jsonl --out b";

#[test]
fn it_learns_classes_ratings_and_to_follow_a_highlight() {
    let folder = sources();
    let printed = folder.run(&format!("{TRAIN} --rationale-steps 250 --updates 120 --check-every 40"));
    let info = &printed.lines[0];
    assert_eq!(info["tasks"][0]["output"], json!({"classes": ["bad", "costly", "good"]}));
    assert_eq!(info["tasks"][1]["output"], json!({"rating": {"low": 1.0, "high": 4.5}}));
    assert_eq!(info["data_credits"], json!(["Made up."]));
    let dev = &info["training"]["dev"]["tasks"];
    assert!(dev[0][1]["accuracy"] == 1.0 && dev[1][1]["loss"].as_f64().unwrap() < 0.01, "{dev}");
    assert!(printed.log.contains("Device: CPU") && printed.log.contains("held out of training"));
    assert!(printed.log.contains("rationales for plain") && !printed.log.contains("rationales for stars"));
    assert!(!folder.path("b.checkpoint").exists());

    let rows = reviews(20, 4);
    folder.write_rows("rows.jsonl", &rows);
    let attention = attention_on_highlights(&folder.run("attend --model b rows.jsonl").lines, &rows);
    assert!(attention > 0.4, "{attention}");
}

#[test]
fn an_interrupted_run_resumes_to_the_same_bytes() {
    let (folder, arguments) =
        (sources(), format!("{TRAIN} --rationale-steps 10 --updates 60 --check-every 5"));
    folder.run(&arguments);
    let unbroken = folder.read("b");

    let mut child = folder.command(&arguments).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().starts_with("R2A, step 5:")));
    child.kill().unwrap();
    child.wait().unwrap();

    folder.refuses(&format!("{arguments} --seed 1"), "other data, settings or seed");
    let log = folder.run(&arguments).log;
    assert!(log.contains("Resuming") && !log.contains("rationales for") && !log.contains("step 5:"), "{log}");
    assert!(folder.read("b") == unbroken);
}

#[test]
fn each_loss_can_be_switched_off_alone() {
    let folder = sources();
    let dev = |switch: &str| {
        let arguments =
            format!("train --source stars --unlabelled target.jsonl --out b --updates 3 {switch}");
        folder.run(&arguments).lines[0]["training"]["dev"].clone()
    };
    let all = dev("");
    for loss in ["lm", "wasserstein", "consistency"] {
        let without = dev(&format!("--{loss}-weight 0"));
        assert_ne!(without["attention_distance"], all["attention_distance"], "{loss}");
        assert_eq!(without["language_model_loss"] == 0.0, loss == "lm");
        assert_eq!(without["wasserstein_distance"] == 0.0, loss == "wasserstein");
    }
    // The attention loss begins only once the two attentions are further apart than its margin.
    let distance = |weight| {
        let arguments = format!("train --source stars --out b --updates 60 --attention-weight {weight}");
        folder.run(&arguments).lines[0]["training"]["dev"]["attention_distance"].clone()
    };
    assert_ne!(distance(0.0), distance(0.01));
}

#[test]
fn the_language_model_reads_target_text_without_the_wasserstein_loss() {
    let folder = sources();
    let loss = |target: &str| {
        let arguments = format!("train --source stars --out b --updates 3 --wasserstein-weight 0 {target}");
        folder.run(&arguments).lines[0]["training"]["dev"]["language_model_loss"].as_f64().unwrap()
    };
    assert!(loss("--unlabelled target.jsonl") > 1.5 * loss(""));
}

#[test]
fn the_papers_preset_trains() {
    let info = sources()
        .run("train --source stars --unlabelled target.jsonl --out b --preset paper --updates 40")
        .lines
        .remove(0);
    let (settings, dev) = (&info["training"]["settings"], &info["training"]["dev"]);
    assert_eq!((&settings["batch_size"], &settings["weights"]["consistency"]), (&json!(50), &json!(0.0)));
    assert!(dev["label_loss"].as_f64().unwrap() < 0.1, "{dev}");
}

#[test]
fn unusable_sources_are_refused_before_training() {
    let folder = sources();
    folder.write_rows("same/train.jsonl", &reviews(1, 0));
    folder.write("empty/notes.txt", "");
    folder.write_rows("bare/train.jsonl", &[json!({"text": "a", "label": "x", "rationales": []})]);
    for (arguments, cause) in [
        ("--source same --out b", "at least two classes"),
        ("--source bare --out b", "leave the key out"),
        ("--source empty --out b", "empty has no train.jsonl"),
        ("--source plain plain --out b", "two source folders are named plain"),
        (
            "--source plain --out b --regression plain",
            "line 1: the task is a regression, and \"bad\" is not a number",
        ),
        ("--source plain --out b --wasserstein-weight 1", "give it with --unlabelled"),
        ("--source plain --out nowhere/b", "cannot find the folder nowhere"),
    ] {
        folder.refuses(&format!("train {arguments}"), cause);
    }
}
