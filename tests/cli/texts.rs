//! The owner finds texts, and works on one.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text};
use crate::support::Folder;

struct Study {
    folder: Folder,
    server: Server,
    owner: String,
    invite: String,
}

impl Study {
    fn new(options: &str) -> Self {
        let folder = Folder::new();
        let rows = [
            json!({"id": "a", "text": "Rude front\ndesk", "hotel": "Ritz", "month": 1}),
            json!({"id": "b", "text": "the desk in front, CAFE\u{301}", "hotel": "Ritz", "month": 11}),
            json!({"id": "c", "text": "房间很干净", "hotel": "Savoy", "month": 1}),
            json!({"id": "c", "text": "房间很干净", "hotel": "Plaza", "month": 2}),
        ];
        let invite = folder.project("p", options, &rows);
        Self { owner: folder.owner_token(), server: Server::start(&folder, "--no-jobs"), folder, invite }
    }

    #[track_caller]
    fn post(&self, end: &str, body: Value) -> Value {
        self.server.call(&format!("POST /projects/p/{end}"), &self.owner, body)
    }

    /// The ids that a search finds, run together.
    #[track_caller]
    fn find(&self, search: Value) -> String {
        self.post("searches", search)["texts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| text(&found["id"]))
            .collect()
    }

    fn details(&self, id: &str) -> Value {
        self.server.call(&format!("GET /projects/p/text?id={id}"), &self.owner, Value::Null)
    }

    fn first_in_sheet(&self) -> Value {
        let row = self.folder.run("project sheet p --to jsonl").lines.remove(0);
        json!([row["hotel"], row["label"], row["label_evidence"]])
    }
}

#[test]
fn a_search_finds_words_phrases_and_cells_in_any_script_and_case() {
    let study = Study::new("");
    for (search, expected) in [
        (json!({}), "abc"),
        (json!({"words": "DESK front"}), "ab"),
        (json!({"words": "\"front desk\""}), "a"),
        (json!({"words": "café"}), "b"),
        (json!({"words": "干净"}), "c"),
        (json!({"words": "plaza"}), "c"),
        (json!({"words": "%"}), ""),
        (json!({"cells": {"Month": "1"}}), "ac"),
        (json!({"cells": {"month": "1", "hotel": " ritz"}}), "a"),
        (json!({"words": "desk", "skip": 1}), "b"),
    ] {
        assert_eq!(study.find(search.clone()), expected, "{search}");
    }
    let typo = json!({"cells": {"mnoth": "1"}}).to_string();
    assert!(study.server.send("POST /projects/p/searches", &study.owner, typo).1.contains("mnoth"));
    assert_eq!(
        json!([study.details("c")["rows"], study.details("c")["cells"][0]["value"]]),
        json!([2, "Savoy"])
    );

    // From another process.
    study.folder.run("project withdraw p work --id a");
    study.folder.write_rows("gold.jsonl", &[json!({"id": "g", "text": "a desk", "label": "good"})]);
    study.folder.run("project import p gold.jsonl --as gold");
    assert_eq!(study.find(json!({"words": "desk"})), "bg");
    assert_eq!(study.find(json!({"state": "gold", "label": "GOOD"})), "g");
}

#[test]
fn filters_follow_the_answers_and_the_rulings() {
    let study = Study::new("--overlap 2");
    let states = || {
        ["unannotated", "started", "complete", "disputed", "settled"]
            .map(|state| study.find(json!({"state": state})))
    };
    let token = study.server.enter(&study.invite, "ann");
    study.server.call(&annotation(&study.server.next(&token)), &token, json!({"label": "bad"}));
    assert_eq!(states(), ["bc", "a", "", "", ""]);
    let answer = |label| study.post("annotations", json!({"id": "a", "answer": {"label": label}}));
    answer("bad");
    assert_eq!(states(), ["bc", "", "a", "", ""]);
    answer("good");
    assert_eq!((states()[3].clone(), &study.details("a")["labels"]), ("a".into(), &json!(["good", "bad"])));
    study.post("exclusions", json!({"worker": "ann", "excluded": true}));
    assert_eq!([states()[1].clone(), study.find(json!({"label": "bad"}))], ["a", ""]);
    study.post("settlements", json!({"id": "a", "label": "costly"}));
    assert_eq!(
        [states()[4].clone(), study.find(json!({"label": "costly"})), study.find(json!({"label": "good"}))],
        ["a", "a", ""]
    );
}

#[test]
fn the_owners_answer_takes_a_place_until_it_is_taken_back() {
    let study = Study::new("");
    study.post("annotations", json!({"id": "a", "answer": {"label": "bad", "rationales": [[0, 4]]}}));
    assert_eq!(study.first_in_sheet(), json!(["Ritz", "bad", ["Rude"]]));
    let next = |worker| study.server.next(&study.server.enter(&study.invite, worker))["item"]["id"].take();
    assert_eq!(next("ann"), "b");
    study.post("annotations", json!({"id": "a", "answer": null}));
    assert_eq!((next("bob"), study.find(json!({"label": "bad"}))), ("a".into(), "".into()));

    let as_owner = json!({"invite": study.invite, "worker": " (Owner)"}).to_string();
    assert_eq!(study.server.send("POST /sessions", "", as_owner).0, 409);
    let outside = json!({"id": "a", "answer": {"label": "bad", "rationales": [[0, 99]]}}).to_string();
    assert!(study.server.send("POST /projects/p/annotations", &study.owner, outside).1.contains("outside"));
}

#[test]
fn a_text_that_is_made_gold_tests_workers_and_stays_in_the_sheet() {
    let study = Study::new("--gold-every 2");
    study.post("annotations", json!({"id": "a", "answer": {"label": "bad", "rationales": [[0, 4]]}}));
    study.post("right-answers", json!({"id": "a", "answer": {"label": "bad"}}));
    let sizes = || {
        let summary = study.folder.run("project list").lines.remove(0);
        json!([summary["items"], summary["gold_items"]])
    };
    assert_eq!(sizes(), json!([2, 1]));
    assert_eq!(study.folder.run("project import p items.jsonl").lines[0]["items"], 0);
    assert_eq!(study.folder.run("project withdraw p gold").lines[0]["removed"], 0);
    study.server.finish(&study.server.enter(&study.invite, "ann"), "good");
    assert_eq!(study.folder.run("project report p").lines[0]["workers"][1]["gold_accuracy"], 0.0);
    assert_eq!(study.folder.run("project export p --rows training").lines.len(), 2);
    assert_eq!(study.first_in_sheet(), json!(["Ritz", "bad", ["Rude"]]));

    study.post("right-answers", json!({"id": "a", "answer": null}));
    assert_eq!((sizes(), &study.details("a")["state"]), (json!([3, 0]), &json!("settled")));
    assert_eq!(study.first_in_sheet()[1], "bad");
    assert_eq!(study.folder.run("project export p").lines.len(), 4);
}
