//! What reaches an annotator besides the text, and their note back.

use serde_json::{Value, json};

use crate::fixtures;
use crate::server::{Server, annotation, text};
use crate::support::Folder;

#[test]
fn only_the_chosen_columns_are_shown_and_gold_and_practice_have_them_too() {
    let folder = Folder::new();
    let invite = folder.project(
        "p",
        "--gold-every 2",
        &[json!({"text": "work", "Title": "W", "guest": "Zebedee", "label": "bad"})],
    );
    for kind in ["gold", "practice"] {
        folder.write("rows.csv", format!("text,TITLE,guest,label\n{kind},{kind} title,Zebedee,good\n"));
        folder.run(&format!("project import p rows.csv --as {kind}"));
    }
    for column in ["titel", "label", "text"] {
        folder.refuses(&format!("project set p --context {column}"), r#"those are ["Title", "guest"]"#);
    }
    folder.run("project set p --context title");
    let server = Server::start(&folder, "--no-jobs");
    let token = server.enter(&invite, "ann");
    let mut seen = vec![server.call("GET /study", &token, Value::Null)["practice"][0].take()];
    for _ in 0..2 {
        let mut next = server.next(&token);
        server.call(&annotation(&next), &token, json!({"label": "good"}));
        seen.push(next["item"].take());
    }
    let contexts: Vec<_> = seen.iter().map(|item| item["context"].clone()).collect();
    assert_eq!(
        contexts,
        ["practice title", "W", "gold title"].map(|value| json!([{"column": "title", "value": value}]))
    );
    assert!(!json!(seen).to_string().contains("Zebedee"));
    assert_eq!(folder.run("project set p --context=").lines[0]["settings"]["context"], json!([]));
}

#[test]
fn a_note_is_corrected_exported_imported_and_erased() {
    let folder = Folder::new();
    let invite = folder.project("p", "", &[json!({"text": "flat"})]);
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--no-jobs");
    let token = server.enter(&invite, "ann");
    let route = annotation(&server.next(&token));
    assert!(
        server
            .send(&route, &token, json!({"label": "bad", "note": "x".repeat(1001)}).to_string())
            .1
            .contains("limit")
    );
    for note in ["first", " =Zebedee?\nMaybe "] {
        server.call(&route, &token, json!({"label": "bad", "note": note}));
    }
    folder.run("project export p --out export.csv");
    folder.run("project create q --labels good,bad");
    folder.run("project import q export.csv");
    assert_eq!(folder.run("project export q").lines[0]["annotator_note"], "=Zebedee?\nMaybe");
    for project in ["p", "q"] {
        server.call(&format!("POST /projects/{project}/erasures"), &owner, json!({"worker": "ann"}));
    }
    assert!(!folder.stored().contains("Zebedee"));
}

#[test]
fn earlier_instructions_stay_plain_until_they_are_changed() {
    let folder = Folder::new();
    folder.write("old", fixtures::unpacked("database-v3.sqlite.gz"));
    folder.run("restore old");
    let invite = text(&folder.run("project invite beer").lines[0]["invite"]);
    let server = Server::start(&folder, "--no-jobs");
    let html = || server.call("POST /study", "", json!({"invite": invite}))["instructions_html"].take();
    folder.run("project set beer --overlap 3");
    assert_eq!(html(), Value::Null);
    folder.run("project set beer --instructions *Taste*");
    assert_eq!(html(), "<p><em>Taste</em></p>\n");
}
