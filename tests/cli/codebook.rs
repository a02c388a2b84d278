//! Several questions, from the codebook's file to the coded sheet.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text};
use crate::support::{Folder, pick};

const CODEBOOK: &str = r#"
[[questions]]
name = "topics"
kind = "many"
labels = ["room", "staff"]

[[questions]]
name = "service"
labels = ["kind", {name = "rude", needs_highlight = true}]
only_if = {question = "topics", labels = ["staff"]}

[[questions]]
name = "stars"
kind = "scale"
labels = [1, 2, 3]
"#;

/// The project `p`, with these rows. It returns the invite.
fn study(folder: &Folder, options: &str, rows: &[Value]) -> String {
    folder.write("codebook.toml", CODEBOOK);
    let created = folder.run(&format!("project create p --codebook codebook.toml --order import {options}"));
    folder.write_rows("rows.jsonl", rows);
    folder.run("project import p rows.jsonl");
    text(&created.lines[0]["invite"])
}

/// Ann's answers to 36 texts, each of which one word decides.
fn answers() -> Vec<Value> {
    let answers_to = |id: usize| {
        let room = ["", "bed"][id % 2];
        let (manner, service) =
            [("", None), ("smiling", Some("kind")), ("shouting", Some("rude"))][id / 2 % 3];
        let stars = id / 6 % 3;
        let verdict = ["awful", "fair", "superb"][stars];
        let text = format!("stay {id} {room} {manner} {verdict}");
        let row = |question: &str, label: Option<&str>, word: &str| {
            let start = text.find(word).unwrap();
            let rationales = label.map(|_| [[start, start + word.len()]]);
            json!({"id": id, "text": text, "annotator": "ann", "question": question, "label": label, "rationales": rationales})
        };
        let mut rows = Vec::new();
        rows.extend((!room.is_empty()).then(|| row("topics", Some("room"), room)));
        rows.extend(service.map(|_| row("topics", Some("staff"), manner)));
        rows.extend(rows.is_empty().then(|| row("topics", None, "")));
        rows.extend(service.map(|_| row("service", service, manner)));
        rows.push(row("stars", Some(&(stars + 1).to_string()), verdict));
        rows
    };
    (0..36).flat_map(answers_to).collect()
}

fn new_texts() -> Vec<Value> {
    vec![json!({"id": "a", "text": "stay bed shouting awful"}), json!({"id": "b", "text": "stay superb"})]
}

#[test]
fn an_annotation_of_several_questions_comes_back_in_the_sheet() {
    let folder = Folder::new();
    let invite = study(&folder, "", &new_texts());
    let server = Server::start(&folder, "--no-jobs");
    let token = server.enter(&invite, "ann");
    let item = server.next(&token);
    assert_eq!(item["questions"], json!(["topics", "service", "stars"]));
    let mut answers = json!([
        {"question": "topics", "label": "staff", "rationales": [[9, 17]]},
        {"question": "Topics", "label": "ROOM", "rationales": [[5, 8]]},
        {"question": "service", "label": "rude"},
        {"question": "stars", "label": 1},
    ]);
    for (body, cause) in [(json!({"label": "rude"}), "stars"), (json!({"answers": answers}), "highlight")] {
        let (status, reply) = server.send(&annotation(&item), &token, body.to_string());
        assert!(status == 422 && reply.contains(cause), "{status} {reply}");
    }
    assert!(folder.run("project export p").lines.is_empty());
    answers[2]["rationales"] = json!([[9, 17]]);
    server.call(&annotation(&item), &token, json!({"answers": answers}));
    let answers = json!([{"question": "topics"}, {"question": "stars", "label": "3"}]);
    server.call(&annotation(&server.next(&token)), &token, json!({"answers": answers}));

    let sheet = folder.run("project sheet p --to jsonl").lines;
    assert_eq!(
        pick(&sheet, "topics topics_source topics_evidence service service_source stars"),
        json!([
            [["room", "staff"], "people", ["room: bed", "staff: shouting"], "rude", "people", 1],
            [[], "people", null, null, "not_applicable", 3]
        ])
    );
}

#[test]
fn each_kind_of_question_has_its_own_alpha() {
    let folder = Folder::new();
    let votes = [["1", "1"], ["1", "2"], ["2", "3"], ["3", "3"]];
    let mut rows = Vec::new();
    for (id, votes) in votes.into_iter().enumerate() {
        for (annotator, stars) in ["ann", "bob"].into_iter().zip(votes) {
            let row = |question, label| json!({"text": format!("stay {id}"), "annotator": annotator, "question": question, "label": label});
            rows.extend([row("stars", stars), row("topics", if stars == "3" { "room" } else { "staff" })]);
        }
    }
    study(&folder, "--overlap 2", &rows);
    let report = folder.run("project report p").lines.remove(0);
    let alpha = |question: usize| report["questions"][question]["label_alpha"].as_f64().unwrap();
    // By hand. The ordinal distances are 2.5², 2.5² and 5², and the nominal alpha would be 1/3.
    assert!((alpha(2) - 17.0 / 24.0).abs() < 1e-9, "{report}");
    assert!((alpha(0) - 8.0 / 15.0).abs() < 1e-9, "{report}");
    assert_eq!(pick(report["questions"].as_array().unwrap(), "disagreements"), json!([[1], [0], [2]]));
}

#[test]
fn one_job_trains_every_question_and_its_classifier_follows_a_rename_and_a_merge() {
    let folder = Folder::new();
    study(&folder, "", &[answers(), new_texts()].concat());
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--device cpu");
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "method": "svm"}));
    let path = format!("/projects/p/jobs/{}", text(&job["id"]));
    let job = server.wait_for_job(&path, &owner, |_| false);
    assert!(job["state"] == "done" && job["result"]["left_out"].is_null(), "{job}");
    let coded = |keys| {
        let sheet = folder.run("project sheet p --to jsonl").lines;
        pick(&sheet[sheet.len() - 2..], keys)
    };
    assert_eq!(
        coded("topics service service_source stars stars_source"),
        json!([[["room", "staff"], "rude", "model", 1, "model"], [[], null, "not_applicable", 3, "model"]])
    );
    let quoted = coded("topics_evidence");
    let labels = quoted[0][0]
        .as_array()
        .unwrap()
        .iter()
        .map(|passage| text(passage).split(": ").next().unwrap().to_owned());
    assert_eq!(labels.collect::<std::collections::BTreeSet<_>>(), ["room", "staff"].map(String::from).into());
    assert!(quoted[1][0].as_array().is_none_or(Vec::is_empty), "{quoted}");

    let mut codebook = folder.run("project codebook p").lines.remove(0);
    codebook["questions"][2]["labels"] = json!(["low", "high"]);
    folder.write("changed.json", codebook.to_string());
    folder.refuses("project set p --codebook changed.json", "\"1\" must stay");
    codebook["questions"][2] = json!({"name": "rating", "was": ["stars"], "labels": [{"name": "low", "was": [1, 2]}, {"name": "high", "was": [3]}]});
    folder.write("changed.json", codebook.to_string());
    folder.run("project set p --codebook changed.json");
    assert_eq!(coded("rating"), json!([["low"], ["high"]]));
    let request = json!({"texts": ["stay fair"], "question": "rating"});
    let prediction = server.call("POST /projects/p/predictions", &owner, request)[0].take();
    let chance = |label: &str| prediction["probabilities"][label].as_f64().unwrap();
    assert!(
        prediction["label"] == "low" && (chance("low") + chance("high") - 1.0).abs() < 1e-5,
        "{prediction}"
    );
}

#[test]
fn a_warning_names_its_question_and_its_label() {
    let folder = Folder::new();
    let row = |index: usize| {
        let labels = if index.is_multiple_of(2) { vec!["room"] } else { Vec::new() };
        json!({"text": format!("a stay w{index}"), "question": "topics", "labels": labels})
    };
    folder.write_rows("train.jsonl", &(0..40).map(row).collect::<Vec<_>>());
    let log = folder.run("fit --method svm --train train.jsonl --out c").log;
    assert!(
        log.contains(r#"for the question "topics", for the label "room", it has learnt nothing"#),
        "{log}"
    );
}

#[test]
fn fit_learns_one_question_of_several_and_an_any_of_one_is_one_classifier() {
    let folder = Folder::new();
    study(&folder, "", &new_texts());
    folder.write_rows("train.jsonl", &answers());
    folder.refuses("fit --method svm --train train.jsonl --out c", "--question");
    folder.refuses("fit --method svm --train train.jsonl --question taste --out c", "topics");
    for question in ["topics", "stars"] {
        folder.run(&format!("fit --method svm --train train.jsonl --question {question} --out {question}"));
    }
    let lines = folder.run("predict topics rows.jsonl").lines;
    assert_eq!(
        pick(&lines, "id question labels"),
        json!([["a", "topics", ["room", "staff"]], ["b", "topics", []]])
    );
    let sheet = folder.run("project sheet p --classifier stars --classifier topics --to jsonl");
    assert_eq!(
        pick(&sheet.lines, "topics service stars"),
        json!([[["room", "staff"], null, 1], [[], null, 3]])
    );
    assert!(sheet.log.contains("no classifier answers [\"service\"]"), "{}", sheet.log);
}

#[test]
fn every_format_keeps_each_answer_and_its_highlight() {
    let folder = Folder::new();
    study(&folder, "", &answers());
    let answers = |project: &str| {
        let mut rows = folder.run(&format!("project export {project}")).lines;
        // Not every format can tell no highlights from none collected.
        rows.iter_mut().filter(|row| row["label"].is_null()).for_each(|row| row["quotes"] = Value::Null);
        pick(&rows, "id annotator question label quotes")
    };
    let expected = answers("p");
    assert_eq!(expected.as_array().unwrap().len(), self::answers().len());
    for (format, file) in [
        ("jsonl", "a.jsonl"),
        ("csv", "a.csv"),
        ("xlsx", "a.xlsx"),
        ("parquet", "a.parquet"),
        ("doccano", "doccano.jsonl"),
        ("prodigy", "prodigy.jsonl"),
        ("label-studio", "a.json"),
        ("eraser", "eraser"),
    ] {
        folder.run(&format!("project export p --to {format} --out {file}"));
        folder.run(&format!("project create {format} --codebook codebook.toml"));
        folder.run(&format!("project import {format} {file}"));
        assert_eq!(answers(format), expected, "{format}");
    }
}

#[test]
fn a_column_named_question_needs_an_option_only_where_rows_have_labels() {
    let folder = Folder::new();
    let row = json!({"text": "flat", "question": "How was the beer?"});
    folder.project("p", "", &[row]);
    assert_eq!(folder.run("project sheet p --to jsonl").lines[0]["question"], "How was the beer?");
    folder.write("coded.csv", "text,question,label,annotator\nwarm,How was the ale?,bad,ann");
    folder.refuses("project import p coded.csv", "--question-column");
    folder.run("project import p coded.csv --question-column=");
    assert_eq!(pick(&folder.run("project export p").lines, "text label"), json!([["warm", "bad"]]));
}
