//! An owner's rows come back, with the answers beside them.

use std::fs::File;

use serde_json::{Value, json};

use crate::server::{Server, annotation};
use crate::support::{Folder, reviews};

/// With a title, another separator, a repeated text and an empty one.
const REVIEWS: &str = "Our reviews\r\n\r\nHotel;Review;Stars;Label\r\n\
    Ritz;we came by awful train;007;old\r\nSavoy;wonderful table;=1+1;\r\nRitz;;3;\r\nPlaza;we came by awful train;2;\r\n";

/// The project `p` with those reviews, and a classifier `c`. It returns the invite.
fn study(folder: &Folder, options: &str) -> String {
    let created = folder.run(&format!("project create p --labels good,bad,costly --order import {options}"));
    folder.write("reviews.csv", REVIEWS);
    folder.run("project import p reviews.csv --text-column review --skip-empty");
    fit(folder);
    crate::server::text(&created.lines[0]["invite"])
}

fn fit(folder: &Folder) {
    folder.write_rows("train.jsonl", &reviews(45, 1));
    folder.run("fit --method svm --train train.jsonl --out c");
}

fn answer(server: &Server, invite: &str, worker: &str, answer: Value) {
    let token = server.enter(invite, worker);
    server.call(&annotation(&server.next(&token)), &token, answer);
}

/// The first row's label, source, confidence and evidence.
fn first_answer(folder: &Folder) -> Value {
    let row = folder.run("project sheet p --to jsonl").lines.remove(0);
    json!([row["label"], row["label_source"], row["label_confidence"], row["label_evidence"]])
}

#[test]
fn every_row_and_column_comes_back_and_only_the_text_reaches_a_worker() {
    let folder = Folder::new();
    let invite = study(&folder, "");
    let server = Server::start(&folder, "--no-jobs");
    let token = server.enter(&invite, "ann");
    let item = server.next(&token);
    assert!(item["progress"]["total"] == 2 && !item.to_string().contains("Ritz"), "{item}");
    server.call(&annotation(&item), &token, json!({"label": "bad", "rationales": [[11, 16], [0, 2]]}));

    let counts = folder.run("project sheet p --classifier c --out coded.csv").lines.remove(0);
    assert_eq!(counts, json!({"rows": 4, "people": 2, "model": 1, "blank": 1}));
    folder.write_rows("one.jsonl", &[json!({"text": "wonderful table"})]);
    let chance = folder.run("predict c one.jsonl").lines[0]["probabilities"]["good"].as_f64().unwrap();
    let sheet = String::from_utf8(folder.read("coded.csv")).unwrap().replace('"', "");
    let expected = [
        "\u{feff}Hotel,Review,Stars,Label_original,label,label_source,label_confidence,label_evidence",
        "Ritz,we came by awful train,007,old,bad,people,1,we | awful",
        &format!("Savoy,wonderful table,'=1+1,,good,model,{},wonderful table", (chance * 1e4).round() / 1e4),
        "Ritz,,3,,,,,",
        "Plaza,we came by awful train,2,,bad,people,1,we | awful",
    ];
    assert_eq!(sheet.lines().collect::<Vec<_>>(), expected);
    for name in ["coded.xlsx", "coded.parquet", "coded.tsv.gz", "coded.jsonl"] {
        // The second run replaces the first one's file.
        for _ in 0..2 {
            folder.run(&format!("project sheet p --classifier c --out {name}"));
        }
        folder.refuses(&format!("project sheet p --out {name}"), "has a classifier's labels");
        if name != "coded.jsonl" {
            folder.refuses(
                &format!("predict c reviews.csv --text-column review --out {name}"),
                "has people's labels",
            );
        }
        let rows = folder.run(&format!("convert {name} --text-column hotel")).lines;
        let rows: Vec<_> = rows.iter().map(|row| json!([row["text"], row["label"]])).collect();
        assert_eq!(
            json!(rows),
            json!([["Ritz", "bad"], ["Savoy", "good"], ["Ritz", null], ["Plaza", "bad"]])
        );
    }
}

#[test]
fn the_sheet_obeys_each_ruling_and_settles_no_tie_by_itself() {
    let folder = Folder::new();
    let invite = study(&folder, "--overlap 2");
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--no-jobs");
    answer(&server, &invite, "ann", json!({"label": "bad", "rationales": [[11, 16]]}));
    answer(&server, &invite, "bob", json!({"label": "good", "rationales": [[17, 22]]}));
    assert_eq!(first_answer(&folder), json!([null, "tie", 0.5, null]));
    assert_eq!(folder.run("project sheet p --to jsonl --classifier c").lines[0]["label"], "bad");

    let exclude = |excluded| {
        server.call("POST /projects/p/exclusions", &owner, json!({"worker": "ann", "excluded": excluded}))
    };
    exclude(true);
    assert_eq!(first_answer(&folder), json!(["good", "people", 1.0, ["train"]]));
    exclude(false);
    let id = folder.run("project export p").lines[0]["id"].take();
    for (label, evidence) in [("bad", json!(["awful"])), ("costly", Value::Null)] {
        server.call("POST /projects/p/settlements", &owner, json!({"id": id, "label": label}));
        assert_eq!(first_answer(&folder), json!([label, "people", 1.0, evidence]));
    }
}

#[test]
fn an_erased_annotators_cells_leave_the_sheet() {
    let folder = Folder::new();
    let rows = [
        json!({"text": "flat", "month": 1, "label": "bad", "annotator": "Zebedee"}),
        json!({"text": "fine", "month": 2, "label": "good", "annotator": "bob"}),
        json!({"text": "dear", "month": 3, "label": "costly"}),
        json!({"text": "odd", "month": 4, "annotator": "Yolanda"}),
    ];
    folder.project("p", "", &rows);
    folder.run("project attribute p --annotator zebedee");
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--no-jobs");
    for worker in ["zebedee", "yolanda"] {
        server.call("POST /projects/p/erasures", &owner, json!({"worker": worker}));
    }
    let sheet = folder.run("project sheet p --to jsonl").lines;
    let shown = |row: &Value| json!([row["month"], row["label_original"], row["annotator"], row["label"]]);
    let expected = json!([
        [1, null, null, null],
        [2, "good", "bob", "good"],
        [3, null, null, null],
        [4, null, null, null]
    ]);
    assert_eq!(json!(sheet.iter().map(shown).collect::<Vec<_>>()), expected);
    assert!(!folder.stored().to_lowercase().contains("zebedee"));
}

#[test]
fn a_sheet_replaces_no_work_and_takes_no_other_questions_classifier() {
    let folder = Folder::new();
    study(&folder, "");
    folder.refuses("project sheet p --out reviews.csv", "is not a sheet that r2a wrote");
    folder.refuses("project sheet p --out sheet.json", "a sheet cannot be json");
    folder.run("project sheet p --out coded.csv");
    let edited = String::from_utf8(folder.read("coded.csv")).unwrap().replacen('\n', ",my note\n", 1);
    folder.write("coded.csv", &edited);
    folder.refuses("project sheet p --out coded.csv", r#"has the columns ["my note"]"#);
    assert_eq!(folder.read("coded.csv"), edited.as_bytes());
    assert_eq!(folder.read("reviews.csv"), REVIEWS.as_bytes());

    folder.run("project create q --labels yes,no");
    folder.refuses("project sheet q", "has no texts");
    folder.run("project import q reviews.csv --text-column review --skip-empty");
    folder.refuses("project sheet q --classifier c", "the classifier does not fit the project");
}

#[test]
fn fit_and_predict_read_any_table_and_predict_writes_a_sheet() {
    let folder = Folder::on_sqlite();
    let row = |(number, row): (usize, Value)| json!({"body": row["text"], "stars": if row["label"] == "good" { 5 } else { 1 }, "number": number});
    let rows: Vec<_> = reviews(45, 1).into_iter().enumerate().map(row).collect();
    folder.write_rows("mine.jsonl", &rows);
    let piped = |arguments: &str, name| {
        let output =
            folder.command(arguments).stdin(File::open(folder.path(name)).unwrap()).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert!(
        piped("fit --method svm --train - --text-column body --label-column stars --out c", "mine.jsonl").0
    );
    folder.run("predict c mine.jsonl --text-column body --out coded.parquet");
    let (is_read, log) = piped("predict c - --text-column body", "coded.parquet");
    assert!(!is_read && log.contains("give --from"), "{log}");
    assert!(piped("predict c - --from parquet --text-column body --out again.xlsx", "coded.parquet").0);

    let sheet = folder.run("predict c again.xlsx --text-column body --to jsonl").lines;
    assert_eq!(sheet.len(), rows.len());
    for (found, row) in sheet.iter().zip(&rows) {
        assert!(["body", "stars", "number"].iter().all(|&key| found[key] == row[key]), "{found}");
        assert!(found["label"] == row["stars"] && found["label_source"] == "model", "{found}");
    }

    for _ in 0..2 {
        folder.run("predict c mine.jsonl --text-column body --out lines.jsonl");
    }
    assert_eq!(
        folder.read("lines.jsonl"),
        folder.run_for_text("predict c mine.jsonl --text-column body")[0].as_bytes()
    );
    folder.refuses("predict c again.xlsx --text-column body --out mine.jsonl", "would be lost");
    folder.refuses("predict c again.xlsx --text-column body --out again.xlsx", "one of the inputs");
}
