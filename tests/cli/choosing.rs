//! The model in the loop, in real servers: its order, its searches and the owner's reviews.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text};
use crate::support::{Folder, pick, reviews, signed, until, without};
use crate::tiny_model::in_synonyms;

/// One in twenty is "costly", and the others "good" or "bad".
fn rare_costly(count: usize) -> Vec<Value> {
    let is_kept = |(place, row): &(usize, Value)| row["label"] != "costly" || place % 30 == 2;
    reviews(count, 0).into_iter().enumerate().filter(is_kept).map(|(_, row)| row).collect()
}

fn bare(rows: &[Value]) -> Vec<Value> {
    without("rationales", without("label", rows.into()))
}

impl Server {
    /// The first reply that has this key, which the model gives.
    fn once_answered(&self, route: &str, owner: &str, body: Value, key: &str) -> Value {
        let mut reply = Value::Null;
        until(|| {
            reply = self.call(route, owner, body.clone());
            assert_ne!(reply["learner"]["state"], "failed", "{reply}");
            !reply[key].is_null() && reply["learner"]["read"] == reply["learner"]["ranked"]
        });
        reply
    }

    /// Answers the next text as its row does, and gives what was handed out.
    fn answer_from(&self, rows: &[Value], token: &str) -> Value {
        let item = self.next(token);
        let row = rows.iter().find(|row| row["text"] == item["item"]["text"]).unwrap();
        let rationales = row.get("rationales").cloned().unwrap_or(json!([]));
        self.call(
            &annotation(&item),
            token,
            json!({"label": row["label"], "rationales": rationales, "seconds": 30}),
        );
        item
    }
}

#[test]
fn a_model_on_another_replica_finds_each_kind_of_rare_case_and_a_quarter_stays_random() {
    let folder = Folder::new();
    let rows = rare_costly(900);
    let invite = folder.project("p", "--order model", &bare(&rows));
    let owner = folder.owner_token();
    let (server, _worker) =
        (Server::start(&folder, "--no-jobs"), Server::start(&folder, "--pretrained none"));
    let token = server.enter(&invite, "ann");
    let mut handed = Vec::new();
    for answered in 0..60 {
        if answered % 4 == 0 {
            until(|| {
                let status = server.call("GET /projects/p/learner", &owner, Value::Null);
                status["read"] == rows.len() && status["learnt"] == answered
            });
        }
        handed.push(server.answer_from(&rows, &token));
    }
    let keys = |item: &Value| item.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert!(handed.iter().all(|own| keys(own) == keys(&handed[0])), "a worker could tell the texts apart");
    // At random, three studies in four would miss one of them.
    for word in ["expensive", "costly", "price"] {
        assert!(handed.iter().any(|own| text(&own["item"]["text"]).contains(word)), "{word}");
    }
    until(|| server.call("GET /projects/p/learner", &owner, Value::Null)["learnt"] == 60);
    let live = server.once_answered("GET /projects/p/live-view", &owner, Value::Null, "accuracy");
    let sampled = live["accuracy"]["sampled"].as_u64().unwrap();
    // A chosen text joins the sample if its rank has come up.
    assert!((15..25).contains(&sampled), "{live}");
    assert_eq!(
        pick(live["accuracy"]["points"].as_array().unwrap(), "texts minutes"),
        json!([[15, 7.5], [30, 15.0], [60, 30.0]])
    );
    assert_eq!(folder.run("project figures p").lines[0]["questions"][0]["sample"]["answered"], sampled);
}

#[test]
fn with_a_failed_model_the_order_is_random_and_the_owner_is_told_why() {
    let folder = Folder::new();
    let rows = reviews(30, 0);
    let invite = folder.project("p", "--order model", &bare(&rows));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--pretrained lab/missing"));
    until(|| server.call("GET /projects/p/learner", &owner, Value::Null)["state"] == "failed");
    let token = server.enter(&invite, "ann");
    (0..12).for_each(|_| drop(server.answer_from(&rows, &token)));
    assert_eq!(folder.run("project figures p").lines[0]["questions"][0]["sample"]["answered"], 12);
    let live = server.call("GET /projects/p/live-view", &owner, Value::Null);
    assert!(text(&live["learner"]["error"]).contains("lab/missing") && live["texts"] == 12, "{live}");
}

#[test]
fn a_search_finds_meaning_and_its_texts_go_first_and_leave_no_vectors_behind() {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    let rows = in_synonyms(reviews(90, 0));
    let invite = folder.project("p", "--order random", &bare(&rows));
    let codebook = json!({"questions": [{"name": "label", "labels": ["good", "bad", {"name": "costly", "examples": ["expensive"]}]}]});
    folder.write("codebook.json", codebook.to_string());
    folder.run("project set p --codebook codebook.json");
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--pretrained tiny"));
    let search = |body| server.once_answered("POST /projects/p/passage-searches", &owner, body, "passages");
    let found = search(json!({"text": "expensive"}));
    // No text has that word, and the model takes "nine" for it.
    assert!(text(&found["passages"][0]["passage"]).contains("nine"), "{found}");
    assert_eq!(search(json!({"label": "Costly"})), found);

    let id = &found["passages"][0]["id"];
    server.call("POST /projects/p/first-texts", &owner, json!({"ids": [id]}));
    assert_eq!(server.answer_from(&rows, &server.enter(&invite, "ann"))["item"]["id"], *id);
    assert!(
        search(json!({"text": "expensive"}))["passages"]
            .as_array()
            .unwrap()
            .iter()
            .all(|own| own["id"] != *id)
    );
    assert_eq!(folder.run("project figures p").lines[0]["questions"][0]["sample"]["answered"], 0);
    for (route, body, status) in [
        ("passage-searches", json!({"text": " "}), 422),
        ("passage-searches", json!({"text": "x".repeat(2001)}), 422),
        ("passage-searches", json!({"label": "dear"}), 422),
        ("first-texts", json!({"ids": ["1", "no such\u{0}"]}), 404),
        ("first-texts", json!({"ids": vec!["1"; 1001]}), 422),
    ] {
        assert_eq!(
            server.send(&format!("POST /projects/p/{route}"), &owner, body.to_string()).0,
            status,
            "{body}"
        );
    }

    let vectors = folder.list("data").into_iter().find(|name| name.ends_with(".vectors")).unwrap();
    assert_eq!(folder.list(&format!("data/{vectors}")).len(), 1);
    server.call("DELETE /projects/p", &owner, Value::Null);
    until(|| folder.list(&format!("data/{vectors}")).is_empty());
}

#[test]
fn a_review_trains_and_fills_the_sheet_but_changes_no_figure_and_takes_no_place() {
    let folder = Folder::new();
    let mut rows = reviews(90, 0);
    // The random order has no seed. All 60 are answered, so that the model trains on the same texts in every run.
    let invite = folder.project("p", "--order random", &bare(&rows[..60]));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--pretrained none"));
    let token = server.enter(&invite, "ann");
    // The annotator gets this one wrong.
    let truth = rows[1].clone();
    rows[1] = json!({"text": truth["text"], "label": "bad"});
    (0..60).for_each(|_| drop(server.answer_from(&rows, &token)));
    folder.write_rows("later.jsonl", &bare(&rows[60..]));
    folder.run("project import p later.jsonl");
    let figures = || ["figures", "shares"].map(|command| folder.run(&format!("project {command} p")).lines);
    let before = figures();

    let to_review = |body| {
        server.once_answered("POST /projects/p/review-searches", &owner, body, "items")["items"].take()
    };
    let doubted = &to_review(json!({"kind": "doubts"}))[0];
    assert_eq!((&doubted["id"], &doubted["text"]), (&json!("1"), &truth["text"]));
    assert_eq!(doubted["answers"], json!([{"label": "good", "rationales": truth["rationales"]}]));
    let predicted = to_review(json!({"label": "costly"}));
    assert!(predicted[0]["answers"][0]["label"] == "costly" && predicted[0]["opinions"] == json!([]));
    assert_ne!(
        to_review(json!({"label": "costly", "passed": [predicted[0]["id"]]}))[0]["id"],
        predicted[0]["id"]
    );
    for item in [doubted, &predicted[0]] {
        server.call(
            "POST /projects/p/reviews",
            &owner,
            json!({"id": item["id"], "answer": {"answers": item["answers"]}}),
        );
    }
    assert_eq!(figures(), before);
    assert!(
        to_review(json!({"kind": "doubts"}))
            .as_array()
            .unwrap()
            .iter()
            .all(|item| item["id"] != doubted["id"])
    );
    let of_item = |rows: Vec<Value>, item: &Value| {
        rows.into_iter().filter(|row| row["text"] == item["text"]).collect::<Vec<_>>()
    };
    for item in [doubted, &predicted[0]] {
        let Value::Array(answers) = &item["answers"] else { panic!() };
        let trained = of_item(folder.run("project export p --rows training").lines, item);
        assert_eq!(pick(&trained, "label rationales"), pick(answers, "label rationales"));
        let coded = of_item(folder.run("project sheet p --to jsonl").lines, item);
        assert_eq!(pick(&coded, "label label_source"), json!([[answers[0]["label"], "people"]]));
    }
    assert_eq!(folder.run("project export p --rows reviews").lines.len(), 2);
    assert_eq!(folder.run("project report p").lines[0]["training_texts"], 61);
    folder.project("copy", "", &folder.run("project export p").lines);
    assert_eq!(
        pick(&folder.run("project export copy --rows reviews").lines, "id"),
        pick(std::slice::from_ref(doubted), "id")
    );

    // The reviewed text still gets a blind answer, and that is the one that the shares count.
    rows.iter_mut().for_each(|row| row["label"] = json!("good"));
    (0..30).for_each(|_| drop(server.answer_from(&rows, &token)));
    let costly = folder.run("project export p").lines.iter().filter(|row| row["label"] == "costly").count();
    assert!((figures()[1][2]["share"].as_f64().unwrap() - costly as f64 / 90.0).abs() < 1e-9);
    server.call("POST /projects/p/reviews", &owner, json!({"id": doubted["id"], "answer": null}));
    assert_eq!(folder.run("project export p --rows reviews").lines.len(), 1);
}

#[test]
fn a_review_never_replaces_a_settlement() {
    let folder = Folder::new();
    folder.project("p", "", &signed(reviews(3, 0)));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--no-jobs"));
    server.call("POST /projects/p/settlements", &owner, json!({"id": "0", "label": "good"}));
    assert_eq!(
        server
            .send(
                "POST /projects/p/reviews",
                &owner,
                json!({"id": "0", "answer": {"label": "costly"}}).to_string()
            )
            .0,
        409
    );
    server.call("POST /projects/p/reviews", &owner, json!({"id": "0", "answer": null}));
    assert_eq!(folder.run("project export p").lines[0]["settled_label"], "good");
}

#[test]
fn a_replay_scores_both_orders_through_the_queue() {
    let folder = Folder::on_sqlite();
    folder.write_rows("pool.jsonl", &rare_costly(600));
    folder.write_rows("test.jsonl", &reviews(60, 1));
    let printed = folder
        .run("replay pool.jsonl --test test.jsonl --pretrained none --at 16,48,9999 --runs 1 --batch 4");
    let expected = json!([["model", 16, 12], ["model", 48, 36], ["random", 16, 0], ["random", 48, 0]]);
    assert_eq!(pick(&printed.lines, "order annotations chosen"), expected);
    assert!(
        printed.lines[1]["average_precision"].as_f64() > Some(0.9)
            && printed.log.contains("Cases of costly, model order"),
        "{}",
        printed.log
    );
    folder.refuses("replay pool.jsonl --test pool.jsonl --pretrained none", "no text of its own");
}
