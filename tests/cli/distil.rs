//! `r2a distil`, and the console's job that does the same.

use serde_json::{Value, json};

use crate::server::{Server, text};
use crate::support::{Folder, reviews, signed, without};
use crate::tiny_model::in_synonyms;

const DISTIL: &str = "distil teacher --unlabelled bare.jsonl --out quick --steps 150";

/// A teacher of these rows, with texts in words that only its pretrained model knows the meaning of.
fn taught(train: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    folder.write_rows("train.jsonl", train);
    folder.write_rows("bare.jsonl", &without("label", in_synonyms(reviews(300, 1))));
    folder.write_rows("test.jsonl", &in_synonyms(reviews(60, 2)));
    folder.run("fit --train train.jsonl --out teacher --pretrained tiny");
    folder
}

fn same(a: &[Value], b: &[Value], key: &str) -> usize {
    a.iter().zip(b).filter(|(a, b)| a[key] == b[key]).count()
}

#[test]
fn it_learns_its_teachers_labels_and_evidence_and_needs_no_pretrained_model() {
    let mut rows = reviews(45, 0);
    rows.iter_mut().filter(|row| row["label"] == "costly").for_each(|row| row["rationales"] = json!([]));
    let folder = taught(&rows);
    let theirs = folder.run("predict teacher test.jsonl").lines;
    let printed = folder.run(DISTIL);
    std::fs::remove_dir_all(folder.path("tiny")).unwrap();
    let own = folder.run("predict quick test.jsonl").lines;
    assert!(same(&own, &theirs, "label") >= 54 && same(&own, &theirs, "evidence") >= 45, "{own:?}");
    assert!(own.iter().all(|line| (line["evidence"] == json!([])) == (line["label"] == "costly")));

    let summary = &printed.lines[0];
    let classes = ["bad", "good", "costly"].map(|label| &summary["classes"][label]);
    assert_eq!(
        summary["held_out"],
        classes.iter().map(|class| class["texts"].as_u64().unwrap()).sum::<u64>()
    );
    assert!(classes.iter().all(|class| class["agreement"].as_f64() > Some(0.75)), "{summary}");
    assert!(
        summary["teacher"] == "auto" && printed.log.contains("that auto labels \"costly\""),
        "{}",
        printed.log
    );
}

#[test]
fn an_untrained_one_says_that_it_does_not_agree() {
    let folder = taught(&reviews(30, 0));
    let printed = folder.run(&DISTIL.replace("150", "1"));
    assert!(printed.lines[0]["agreement"].as_f64() < Some(0.7), "{}", printed.log);
    assert!(printed.log.contains("warning: the distilled classifier misses most"), "{}", printed.log);
    folder.refuses("distil quick --unlabelled bare.jsonl --out again", "distilled already");
}

#[test]
fn each_label_of_an_any_of_question_is_distilled() {
    let mut rows = reviews(45, 0);
    rows.iter_mut()
        .for_each(|row| (row["question"], row["question_kind"]) = (json!("faults"), json!("many")));
    let folder = taught(&rows);
    let summaries = folder.run(DISTIL).lines;
    assert!(summaries.len() == 3 && summaries.iter().all(|own| own["question"] == "faults"), "{summaries:?}");
    let [theirs, own] =
        ["teacher", "quick"].map(|name| folder.run(&format!("predict {name} test.jsonl")).lines);
    assert!(same(&own, &theirs, "labels") >= 48, "{own:?}");
}

#[test]
fn too_few_texts_and_the_teachers_own_name_are_refused() {
    let folder = taught(&reviews(30, 0));
    folder.refuses("distil teacher --unlabelled bare.jsonl --out teacher", "teacher");
    folder.write_rows(
        "bare.jsonl",
        &[vec![json!({"text": "again"}); 200], vec![json!({"text": " "})]].concat(),
    );
    folder.refuses(DISTIL, "distilling needs 100 different texts, and there are 1");
    assert!(!folder.path("quick").exists());
}

#[test]
fn a_distilled_job_has_its_own_figures_and_fills_the_sheet() {
    let folder = Folder::new();
    // The network cannot tell these words apart, for its vocabulary has none of them. The SVM can.
    let word = |number: usize| ["𐌀𐌁", "𐌂𐌃"][number % 2];
    let row = |number| json!({"id": number, "text": format!("{} {}", word(number), number / 2)});
    let invite = folder.project("p", "--order random", &(0..1000).map(row).collect::<Vec<_>>());
    folder.project("small", "", &signed(reviews(30, 0)));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--device cpu"));
    let token = server.enter(&invite, "ann");
    for _ in 0..60 {
        let item = server.next(&token);
        let label = if text(&item["item"]["text"]).starts_with(word(0)) { "good" } else { "bad" };
        server.call(&crate::server::annotation(&item), &token, json!({"label": label}));
    }
    let request = json!({"kind": "classifier", "method": "svm", "distil": true});
    let (status, refusal) = server.send("POST /projects/small/jobs", &owner, request.to_string());
    assert!(status == 422 && refusal.contains("distilling needs 100 texts"), "{refusal}");

    let teacher = server.finish_job(&owner, json!({"kind": "classifier", "method": "svm"}));
    let distilled = server.finish_job(&owner, request);
    let [theirs, own] = [&teacher, &distilled].map(|job| &job["result"]);
    assert!(theirs["accuracy"] == 1.0 && own["accuracy"].as_f64() < Some(0.75), "{theirs}\n{own}");
    assert!(own["agreement"][0][0].to_string().contains("It learnt svm's answers to 800 texts"), "{own}");
    assert!(own["texts_a_second"].as_f64() > Some(0.0));
    assert_eq!(server.call("GET /projects/p/figures", &owner, Value::Null)["method"], "svm, distilled");
    folder.run("project report p --out report.html");
    let report = String::from_utf8(folder.read("report.html")).unwrap();
    assert!(report.contains("then trained a smaller network") && report.contains("answers to 800 texts"));
    assert_eq!(
        server.finish_job(&owner, json!({"kind": "labels"}))["request"]["classifier"],
        distilled["id"]
    );
}
