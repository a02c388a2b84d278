//! What `auto` makes of a few annotations: evidence, unlabelled texts, definitions, and texts that are read once.

use serde_json::{Value, json};

use crate::server::{Server, text};
use crate::support::{Folder, pick, reviews, signed, until, without};
use crate::tiny_model::{COMMIT, in_synonyms};

const FIT: &str = "fit --train train.jsonl --out c --pretrained tiny";

fn study(train: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    folder.write_rows("train.jsonl", train);
    folder.write_rows("test.jsonl", &reviews(60, 2));
    folder
}

/// How many of the lines have at `key` what the test rows have at `expected`.
fn matching(lines: &[Value], key: &str, expected: &str) -> usize {
    lines.iter().zip(reviews(60, 2)).filter(|(line, row)| line[key] == row[expected]).count()
}

fn bare(rows: Vec<Value>) -> Vec<Value> {
    without("rationales", without("label", rows))
}

#[test]
fn the_evidence_is_what_people_highlight_and_the_sheet_quotes_it() {
    let folder = study(&reviews(30, 0));
    folder.run(FIT);
    let lines = folder.run("predict c test.jsonl").lines;
    assert!(matching(&lines, "evidence", "rationales") >= 50, "{lines:?}");
    let sheet = folder.run("predict c test.jsonl --to jsonl").lines;
    for ((line, row), given) in lines.iter().zip(sheet).zip(reviews(60, 2)) {
        let spans: Vec<[usize; 2]> = serde_json::from_value(line["evidence"].clone()).unwrap();
        let quotes: Vec<_> =
            spans.iter().map(|&[start, end]| text(&given["text"])[start..end].to_owned()).collect();
        assert_eq!(row["label_evidence"], json!(quotes));
    }
    let unsure = folder.run("predict c test.jsonl --to jsonl --min-confidence 1").lines;
    let unsure: Vec<_> = unsure.iter().filter(|row| row["label_source"] == "unsure").collect();
    assert!(
        !unsure.is_empty()
            && unsure.iter().all(|row| row["label_evidence"].as_array().is_none_or(Vec::is_empty))
    );
}

#[test]
fn a_class_in_which_nobody_highlights_is_learnt_and_has_no_evidence() {
    let mut rows = reviews(45, 0);
    rows.iter_mut().filter(|row| row["label"] == "costly").for_each(|row| row["rationales"] = json!([]));
    let folder = study(&rows);
    folder.run(FIT);
    let lines = folder.run("predict c test.jsonl").lines;
    assert!(matching(&lines, "label", "label") >= 50);
    assert!(
        lines.iter().all(|line| (line["evidence"] == json!([])) == (line["label"] == "costly")),
        "{lines:?}"
    );
}

#[test]
fn unlabelled_texts_make_it_surer_of_the_right_labels() {
    let folder = study(&reviews(12, 0));
    folder.write_rows(
        "more.jsonl",
        &[bare(reviews(150, 3)), bare(reviews(12, 0)), vec![json!({"text": " "})]].concat(),
    );
    let fit = |more: &str| {
        let summary = folder.run(&format!("{FIT} {more}")).lines.remove(0);
        let lines = folder.run("predict c test.jsonl").lines;
        let chance =
            |(line, row): (&Value, Value)| line["probabilities"][text(&row["label"])].as_f64().unwrap();
        (
            summary["auto"]["unlabelled"].as_u64().unwrap(),
            lines.iter().zip(reviews(60, 2)).map(chance).sum::<f64>(),
        )
    };
    let (without, with) = (fit(""), fit("--unlabelled more.jsonl"));
    assert!(without.0 == 0 && (140..=150).contains(&with.0) && with.1 > without.1, "{without:?} {with:?}");
    folder.refuses(&format!("{FIT} --unlabelled missing.jsonl"), "missing.jsonl");
}

#[test]
fn a_vector_cache_changes_no_answer_and_is_read_in_the_place_of_the_model() {
    let folder = study(&reviews(30, 0));
    // Judged on these, the heads get all the weight.
    folder.write_rows("dev.jsonl", &in_synonyms(reviews(30, 1)));
    folder.run(&format!("{FIT} --dev dev.jsonl"));
    let fitted = folder.read("c");
    for _ in 0..2 {
        folder.run(&format!("{FIT} --dev dev.jsonl --vector-cache vectors"));
        assert!(folder.read("c") == fitted);
    }
    // Two texts with as many words exchange their vectors, and so their labels.
    folder.write_rows(
        "two.jsonl",
        &["the awful table", "the wonderful table"].map(|text| json!({"text": text})),
    );
    let labels = || pick(&folder.run("predict c two.jsonl --vector-cache two").lines, "label");
    assert_eq!(labels(), json!([["bad"], ["good"]]));
    let files: Vec<_> = folder.list("two").iter().map(|name| format!("two/{name}")).collect();
    let contents = [1, 0].map(|file| folder.read(&files[file]));
    files.iter().zip(contents).for_each(|(file, bytes)| folder.write(file, bytes));
    assert_eq!(labels(), json!([["good"], ["bad"]]));
}

#[test]
fn a_projects_vectors_go_with_its_texts_and_with_it() {
    let folder = study(&[]);
    let spare = |id: &str| json!({"id": id, "text": format!("we came {id}")});
    folder.project("p", "", &[signed(reviews(30, 0)), vec![spare("once"), spare("twice")]].concat());
    folder.project("other", "", &signed(in_synonyms(reviews(30, 1))));
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--device cpu --pretrained tiny");
    let job = server.finish_job(&owner, json!({"kind": "classifier", "dev": "other"}));
    assert!(job["result"]["explanation"].to_string().contains("also learnt from 2 unlabelled"), "{job}");
    let root =
        format!("data/{}", folder.list("data").into_iter().find(|name| name.ends_with(".vectors")).unwrap());
    let own = format!("{root}/{}", folder.list(&root)[0]);
    let kept = || folder.list(&own).iter().filter(|name| name.ends_with(".vectors")).count();
    // The dev set's texts are another project's.
    until(|| kept() == 32);
    server.call("POST /projects/p/withdrawals", &owner, json!({"kind": "work", "id": "once"}));
    until(|| kept() == 31);
    drop(server);
    folder.run("project withdraw p work --id twice");
    assert_eq!(kept(), 30);
    let server = Server::start(&folder, "");
    assert_eq!(server.send("DELETE /projects/p", &owner, "").0, 204);
    until(|| folder.list(&root).is_empty());
}

#[test]
fn a_project_chooses_its_models_and_its_curve_follows_its_classifier() {
    let folder = study(&[]);
    folder.project("p", "", &signed(reviews(45, 0)));
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--device cpu --pretrained tiny");
    let curve = server.finish_job(&owner, json!({"kind": "curve"}));
    let first = &curve["result"]["points"][0];
    assert_eq!(curve["request"]["method"], "auto");
    assert!(first["with_highlights"]["mean"].as_f64() > first["labels_only"]["mean"].as_f64(), "{curve}");

    let chosen = server.finish_job(&owner, json!({"kind": "classifier", "models": "none"}));
    assert!(chosen["result"]["explanation"].to_string().contains("% r2a"), "{chosen}");
    server.finish_job(&owner, json!({"kind": "classifier", "method": "svm"}));
    let curve = server.finish_job(&owner, json!({"kind": "curve"}));
    let first = &curve["result"]["points"][0];
    assert!(
        curve["request"]["method"] == "svm" && first["with_highlights"] != first["labels_only"],
        "{curve}"
    );
    for (request, cause) in [
        (json!({"kind": "classifier", "models": "/etc"}), "must be one of"),
        (json!({"kind": "curve", "method": "svm", "models": "english"}), "only auto"),
    ] {
        let (status, reply) = server.send("POST /projects/p/jobs", &owner, request.to_string());
        assert!(status == 422 && reply.contains(cause), "{status} {reply}");
    }
}

#[test]
fn a_definition_teaches_a_word_that_no_annotation_has() {
    let folder = study(&[]);
    let mut rows = signed(reviews(30, 0));
    rows.retain(|row| !text(&row["text"]).contains("price"));
    folder.project("p", "", &rows);
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--device cpu --pretrained tiny");
    let chance = |defined: &str| {
        let label = |name| json!({"name": name, "definition": if name == defined { "price" } else { "" }});
        let labels = ["good", "bad", "costly"].map(label);
        server.call(
            "PUT /projects/p/settings",
            &owner,
            json!({"codebook": {"questions": [{"name": "label", "labels": labels}]}}),
        );
        server.finish_job(&owner, json!({"kind": "classifier"}));
        server.call("POST /projects/p/predictions", &owner, json!({"texts": ["the price"]}))[0]["probabilities"]["costly"].as_f64().unwrap()
    };
    let [without, with] = ["", "costly"].map(chance);
    assert!(with > without + 0.05, "{without} {with}");
}

#[test]
fn texts_in_another_language_get_the_multilingual_model_with_no_flag() {
    let rows =
        [("el personal fue muy grosero con nosotros", "mal"), ("la habitación estaba muy limpia", "bien")];
    let folder = study(&rows.map(|(text, label)| json!({"text": text, "label": label})));
    let model = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2";
    let cache = format!("hub/models--{}", model.replace('/', "--"));
    folder.tiny_model(&format!("{cache}/snapshots/{COMMIT}"), 0);
    folder.write(&format!("{cache}/refs/main"), COMMIT);
    folder.refuses("fit --train train.jsonl --out c", &format!("cannot use the pretrained model {model}@"));
}

#[test]
fn compare_can_hide_the_dev_set_give_the_undrawn_texts_and_score_the_evidence() {
    let folder = study(&[]);
    for (split, seed) in [("train", 0), ("dev", 1), ("test", 2)] {
        folder.write_rows(&format!("task/{split}.jsonl"), &reviews(30, seed));
    }
    let variant = "[[variants]]\nname = 'all'\nmethod = 'auto'\nunlabelled = true";
    folder.write("e.toml", format!("kind = 'curves'\ntasks = ['task']\nsizes = [12]\nseeds = 1\ndev = false\ntest-rows = 9\n{variant}"));
    let [tables, _] = folder.run_for_text("compare e.toml --pretrained tiny");
    let trial = &folder.findings()[0]["results"][0]["trials"][0];
    assert_eq!(
        (&trial["validation"], &trial["auto"]["unlabelled"]),
        (&json!("cross_validation"), &json!(18))
    );
    assert_eq!((text(&trial["right"]).len(), trial["drawn"].as_array().unwrap().len()), (9, 12));
    assert!(
        trial["evidence"]["average_precision"].as_f64() > Some(70.0) && tables.contains("quoted words' F1"),
        "{trial}"
    );
}
