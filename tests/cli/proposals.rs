//! Another model's labels: kept apart from people's, scored, and used for shares.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text, texts};
use crate::support::{Folder, pick, reviews, without};

const CODED: &str = "label label_source label_confidence label_evidence";

#[test]
fn proposals_fill_no_place_and_pass_for_nobodys_answer() {
    let folder = Folder::new();
    let invite = folder.project("p", "", &texts(&["flat, stale malt", "crisp hops", "dear"]));
    folder.write(
        "llm.csv",
        "Results\n\ntext;gpt;why;sure\nflat, stale malt;BAD;stale;92%\ncrisp hops;good;;0,4\ndear;;;\n",
    );
    let imported = folder.run("project propose p llm.csv --label-column gpt --rationales-column why --confidence-column SURE --proposer GPT");
    assert_eq!(pick(&imported.lines, "rows proposals"), json!([[3, 2]]));
    let sheet =
        |options: &str| pick(&folder.run(&format!("project sheet p --to jsonl {options}")).lines, CODED);
    assert_eq!(
        sheet(""),
        json!([
            ["bad", "proposal", 0.92, ["stale"]],
            ["good", "proposal", 0.4, null],
            [null, null, null, null]
        ])
    );
    assert_eq!(sheet("--min-confidence 0.5")[1], json!([null, "unsure", 0.4, null]));
    assert!(
        folder.run("project export p --rows training").lines.is_empty()
            && folder.run("project workers p").lines.is_empty()
    );

    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--no-jobs"));
    let to_review = || {
        server.call("POST /projects/p/review-searches", &owner, json!({"kind": "proposals"}))["items"].take()
    };
    assert_eq!(
        pick(to_review().as_array().unwrap(), "id answers"),
        json!([
            ["t2", [{"label": "good", "rationales": []}]],
            ["t1", [{"label": "bad", "rationales": [[6, 11]]}]],
        ])
    );
    let token = server.enter(&invite, "ann");
    let item = server.next(&token);
    assert!(item["item"]["id"] == "t1" && !item.to_string().contains("bad"), "{item}");
    server.call(&annotation(&item), &token, json!({"label": "costly"}));
    assert_eq!(
        (&sheet("")[0], to_review().as_array().unwrap().len()),
        (&json!(["costly", "people", 1.0, null]), 1)
    );
    assert_eq!(folder.run("project report p").lines[0]["compared_items"], 0);

    // They go with their text, and the next to have its place does not get them.
    folder.run("project withdraw p work");
    folder.write_rows("more.jsonl", &[json!({"text": "warm"})]);
    folder.run("project import p more.jsonl");
    assert_eq!(
        folder.run("project proposals p").lines,
        [json!({"proposer": "GPT", "question": "label", "texts": 1})]
    );
    assert!(folder.run("project proposals p --remove gpt").lines.is_empty());
}

#[test]
fn a_bad_file_of_proposals_is_refused_whole_with_its_cause() {
    let folder = Folder::new();
    folder.project("p", "", &texts(&["flat", "crisp"]));
    for (rows, options, cause) in [
        ("flat,bad,1\nwarm,bad,1", "", "does not have this text"),
        ("flat,bad,1\ncrisp,meh,1", "", "\"meh\" is not one of"),
        ("flat,bad,1\ncrisp,good,high", "", "\"high\" is not from 0 to 1"),
        ("flat,bad,2\ncrisp,good,5", "", "seem to be ratings"),
        ("flat,bad,1", "--confidence-column sure", "no column \"sure\""),
        ("flat,,1", "", "no row has a label"),
    ] {
        folder.write("llm.csv", format!("text,label,confidence\n{rows}\n"));
        folder.refuses(&format!("project propose p llm.csv {options}"), cause);
    }
    assert!(folder.run("project proposals p").lines.is_empty());
}

#[test]
fn several_questions_and_models_are_read_from_their_columns() {
    let folder = Folder::new();
    let questions = json!([{"name": "mood", "labels": ["up", "down"]}, {"name": "topics", "kind": "many", "labels": ["malt", "hops"]}]);
    folder.write("codebook.json", json!({"questions": questions}).to_string());
    folder.run("project create p --codebook codebook.json");
    folder.write("sheet.csv", "text,mood,mood_confidence,topics\nstale malt and hops,down,0.75,malt;hops\n");
    folder.run("project import p sheet.csv --label-column=");
    folder.run("project propose p sheet.csv --answer-columns mood,topics --label-separator ; --proposer a");
    folder.write("two.csv", "text,b,c\nstale malt and hops,up,up\n");
    folder.run("project propose p two.csv --coder-columns b,c --question mood");
    assert_eq!(
        pick(&folder.run("project proposals p").lines, "proposer question"),
        json!([["a", "mood"], ["a", "topics"], ["b", "mood"], ["c", "mood"]])
    );
    let coded =
        || pick(&folder.run("project sheet p --to jsonl").lines, "mood mood_confidence topics topics_source");
    assert_eq!(coded(), json!([["up", null, ["malt", "hops"], "proposal"]]));
    ["b", "c"].iter().for_each(|name| drop(folder.run(&format!("project proposals p --remove {name}"))));
    assert_eq!(coded(), json!([["down", 0.75, ["malt", "hops"], "proposal"]]));
}

#[test]
fn a_misquoted_proposal_keeps_its_label_and_one_with_a_condition_waits_for_people() {
    let folder = Folder::new();
    let questions = json!([
        {"name": "topic", "labels": ["malt", "hops"]},
        {"name": "stale", "labels": ["yes", "no"], "only_if": {"question": "topic", "labels": ["malt"]}},
    ]);
    folder.write("codebook.json", json!({"questions": questions}).to_string());
    folder.run("project create p --codebook codebook.json");
    folder.write_rows("texts.jsonl", &texts(&["so so flat", "crisp", "warm café"]));
    folder.run("project import p texts.jsonl");
    folder.write(
        "llm.csv",
        "text,label,rationales\nso so flat,yes,so\ncrisp,no,fresh\nwarm cafe\u{301},no,warm\n",
    );
    let log = folder.run("project propose p llm.csv --question stale").log;
    assert!(log.contains("no one place") && log.contains("spelt otherwise"), "{log}");
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--no-jobs"));
    for (id, label) in [("t1", "malt"), ("t2", "hops")] {
        server.call(
            "POST /projects/p/reviews",
            &owner,
            json!({"id": id, "question": "topic", "answer": {"label": label}}),
        );
    }
    let found = server.call(
        "POST /projects/p/review-searches",
        &owner,
        json!({"kind": "proposals", "question": "stale"}),
    );
    assert_eq!(pick(found["items"].as_array().unwrap(), "id"), json!([["t1"]]));
    assert_eq!(found["items"][0]["answers"][0]["rationales"], json!([]));
}

#[test]
fn the_sample_scores_proposals_and_corrects_their_bias_in_the_shares() {
    let folder = Folder::new();
    let rows = reviews(1500, 0);
    let invite =
        folder.project("p", "--order random", &without("rationales", without("label", rows.clone())));
    // It takes every costly text for a bad one, so its own count of those is twice the truth.
    let biased = |row: &Value| json!({"id": row["id"], "text": row["text"], "label": if row["label"] == "good" { "good" } else { "bad" }});
    folder.write_rows("llm.jsonl", &rows.iter().map(biased).collect::<Vec<_>>());
    folder.run("project propose p llm.jsonl --proposer llm");
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--no-jobs"));
    let token = server.enter(&invite, "ann");
    let mut costly = 0;
    for _ in 0..200 {
        let item = server.next(&token);
        let label = &rows[text(&item["item"]["id"]).parse::<usize>().unwrap()]["label"];
        costly += u32::from(label == "costly");
        server.call(&annotation(&item), &token, json!({"label": label}));
    }
    let scored =
        server.call("GET /projects/p/figures", &owner, Value::Null)["questions"][0]["proposals"][0].take();
    assert!(
        (scored["evaluation"]["accuracy"].as_f64().unwrap() - f64::from(200 - costly) / 200.0).abs() < 1e-9,
        "{scored}"
    );
    let [plain, corrected] =
        ["", "--proposer LLM"].map(|option| folder.run(&format!("project shares p {option}")).lines);
    let figure = |line: &Value, key: &str| line[key].as_f64().unwrap();
    let width = |line: &Value| figure(line, "high") - figure(line, "low");
    assert!(
        width(&corrected[0]) < width(&plain[0]) / 2.0
            && (figure(&corrected[0], "share") - 1.0 / 3.0).abs() < 0.01
    );
    assert!((figure(&corrected[1], "share") - 1.0 / 3.0).abs() < 0.15, "{corrected:?}");
    folder.refuses("project shares p --proposer other", "these have: [\"llm\"]");
}
