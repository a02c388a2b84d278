//! Consent is to one text, and finished work stands.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text, texts};
use crate::support::Folder;

fn study() -> (Folder, Server, String) {
    let folder = Folder::new();
    let invite = folder.project("p", "--consent first", &texts(&["a", "b"]));
    let server = Server::start(&folder, "");
    (folder, server, invite)
}

#[test]
fn a_changed_text_is_asked_again_and_the_record_says_who_agreed_to_which() {
    let (folder, server, invite) = study();
    let [ann, _] = ["ann", "bob"]
        .map(|name| server.enter_with(json!({"invite": invite, "worker": name, "consent": true})));
    let open = server.next(&ann);
    folder.run("project set p --consent second");
    server.call(&annotation(&open), &ann, json!({"label": "good"}));
    assert_eq!(server.send("POST /next", &ann, "").0, 403);

    assert_eq!(server.send("PUT /consent", &ann, r#"{"agreed": true, "version": 0}"#).0, 409);
    let study = server.call("GET /study", &ann, Value::Null);
    server.call("PUT /consent", &ann, json!({"agreed": true, "version": study["consent_version"]}));
    assert_eq!(server.next(&ann)["item"]["id"], "t2");
    let agreed = |record: &Value| {
        let workers: Vec<_> =
            record["agreements"].as_array().unwrap().iter().map(|one| text(&one["worker"])).collect();
        format!("{}: {}", text(&record["text"]), workers.join(" "))
    };
    assert_eq!(
        folder.run("project consents p").lines.iter().map(agreed).collect::<Vec<_>>(),
        ["first: ann bob", "second: ann"]
    );
}

#[test]
fn a_worker_who_declines_a_new_text_has_finished_what_they_did() {
    let (folder, server, invite) = study();
    let ann = server.enter_with(json!({"invite": invite, "worker": "ann", "consent": true}));
    server.call(&annotation(&server.next(&ann)), &ann, json!({"label": "good"}));
    folder.run("project set p --consent second");
    server.call("PUT /consent", &ann, json!({"agreed": false}));
    let done = server.next(&ann);
    assert!(done["outcome"] == "finished" && done["completion"]["code"].is_string(), "{done}");
    assert_eq!(folder.run("project workers p").lines[0]["batches"][0]["declined_later"], true);
}

#[test]
fn a_refusal_under_a_finished_workers_name_changes_nothing_of_theirs() {
    let (folder, server, invite) = study();
    let token = server.enter_with(json!({"invite": invite, "worker": "w1", "consent": true}));
    let (done, record) = (server.finish(&token, "good"), folder.run("project workers p").lines);
    server.next(&server.enter_with(json!({"invite": invite, "worker": "W1", "consent": false})));
    assert_eq!((folder.run("project workers p").lines, server.next(&token)), (record, done));
}
