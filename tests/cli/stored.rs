//! What earlier versions stored opens, and gives the answers that it gave.

use r2a_learn::{Classifier, Runtime};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::fixtures;
use crate::server::{Server, text};
use crate::support::Folder;
use crate::tiny_model::COMMIT;

const TOLERANCE: f64 = 1e-4;
/// The id of the built-in bundle up to database 7.
const FIRST_BUNDLE: &str = "554c1ba9447bb4db";

fn recorded(name: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(fixtures::path(name)).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A later version may add keys, and another processor may round otherwise.
fn still_holds(found: &Value, earlier: &Value, tolerance: f64) -> bool {
    match (found, earlier) {
        (_, Value::Object(earlier)) => {
            // A study's version only tells a page to fetch the study again.
            let mut kept =
                earlier.iter().filter(|(key, _)| !["version", "study_version"].contains(&&key[..]));
            kept.all(|(key, value)| still_holds(&found[key], value, tolerance))
        }
        (Value::Array(found), Value::Array(earlier)) => {
            found.len() == earlier.len()
                && found.iter().zip(earlier).all(|(a, b)| still_holds(a, b, tolerance))
        }
        _ => {
            found.as_f64().zip(earlier.as_f64()).map_or(found == earlier, |(a, b)| (a - b).abs() < tolerance)
        }
    }
}

#[test]
fn each_bundle_and_classifier_gives_what_it_gave() {
    let (folder, mut models) = (Folder::on_sqlite(), fixtures::models());
    // Those that `auto` made with heads need it.
    folder.tiny_model(&format!("hub/models--lab--tiny/snapshots/{COMMIT}"), 0);
    for case in recorded("models.jsonl") {
        folder.write("model", models.remove(&text(&case["file"])).unwrap());
        folder.write("rows.jsonl", case["row"].to_string());
        let line = folder.run(&format!("{} model rows.jsonl", text(&case["command"]))).lines.remove(0);
        // In 8 bits, processors differ by more.
        let tolerance = case["tolerance"].as_f64().unwrap_or(TOLERANCE);
        assert!(still_holds(&line, &case["line"], tolerance), "{line}\nis not\n{case}");
    }
    assert!(models.is_empty(), "nothing is recorded for {:?}", models.keys());
}

/// On PostgreSQL too, as a backup that is restored.
#[test]
fn a_database_of_version_2_answers_as_it_did() {
    answers_as_it_did("database-v2");
}

#[test]
fn a_database_of_version_3_answers_as_it_did() {
    answers_as_it_did("database-v3");
}

#[test]
fn a_database_of_version_4_answers_as_it_did() {
    answers_as_it_did("database-v4");
}

#[test]
fn a_database_of_version_5_answers_as_it_did() {
    answers_as_it_did("database-v5");
}

#[test]
fn a_database_of_version_6_answers_as_it_did() {
    answers_as_it_did("database-v6");
}

/// It has an annotator's cursors, and an upload whose undoing was interrupted.
#[test]
fn a_database_of_version_7_answers_as_it_did() {
    answers_as_it_did("database-v7");
}

/// Its attention is random, and its two annotators are in different groups.
#[test]
fn a_database_of_version_8_answers_as_it_did() {
    answers_as_it_did("database-v8");
}

/// It has the model's order, proposals, a review, and a token of each role.
#[test]
fn a_database_of_version_9_answers_as_it_did() {
    answers_as_it_did("database-v9");
}

#[test]
fn an_export_of_version_2_is_read_whole() {
    let folder = Folder::on_sqlite();
    let export = include_str!("../fixtures/export-v2.jsonl");
    folder.write("export.jsonl", export);
    assert_eq!(folder.run_for_text("convert export.jsonl")[0], export);
}

fn answers_as_it_did(name: &str) {
    let folder = Folder::new();
    folder.write("old", fixtures::unpacked(&format!("{name}.sqlite.gz")));
    folder.run("restore old --keep-tokens");
    let server = Server::start(&folder, "--no-jobs");
    let own_bundle = hex::encode(&Sha256::digest(include_bytes!("../../static/default.r2a"))[..8]);
    for mut case in recorded(&format!("{name}.jsonl")) {
        // A page is told to run the server's own bundle, whichever that now is.
        if let Some(model) =
            case.pointer_mut("/reply/0/attention/model").filter(|model| *model == FIRST_BUNDLE)
        {
            *model = own_bundle.clone().into();
        }
        let body = if case["body"].is_null() { String::new() } else { case["body"].to_string() };
        let (status, reply) = server.send(&text(&case["route"]), &text(&case["token"]), body);
        let values = serde_json::Deserializer::from_str(&reply).into_iter().map(Result::unwrap).collect();
        assert!(
            status == 200 && still_holds(&Value::Array(values), &case["reply"], TOLERANCE),
            "{reply}\nis not\n{case}"
        );
    }
}

#[test]
fn a_database_of_the_first_version_opens_whole() {
    let folder = Folder::on_sqlite();
    folder.write("data/r2a.sqlite", include_bytes!("../fixtures/database-v1.sqlite"));
    folder.owner_token();
    let [export, _] = folder.run_for_text("project export beer");
    assert_eq!(export, include_str!("../fixtures/export-v1.jsonl"));
    folder.write("export.jsonl", &export);
    assert_eq!(folder.run_for_text("convert export.jsonl")[0], export);
    assert_eq!(folder.run("project export beer --rows gold").lines[0]["gold_label"], "good");
    assert_eq!(folder.run("project export beer --rows skips").lines[0]["skip_reason"], "no label fits");
    assert_eq!(folder.run("project list").lines[0]["settings"]["finished"]["code"], "C0DE");
}

#[test]
fn a_classifier_of_format_1_predicts_what_it_did() {
    let (folder, file) = (Folder::new(), include_bytes!("../fixtures/classifier-v1.r2a"));
    folder.write("c", file);
    folder.write("rows.jsonl", r#"{"text": "the awful room"}"#);
    let line = folder.run("predict c rows.jsonl").lines.remove(0);
    assert!((line["probabilities"]["bad"].as_f64().unwrap() - 0.5119947).abs() < 1e-5, "{line}");
    assert!((line["attention"][1].as_f64().unwrap() - 0.339207).abs() < 1e-5, "{line}");
    let fitted = Classifier::from_bytes(file, &Runtime::cpu()).unwrap();
    assert_eq!(fitted.info.outcome.setting.to_string(), "lambda=1");
}
