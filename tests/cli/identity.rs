//! A worker's record: who may come back to it, and what they can change.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text, texts};
use crate::support::Folder;

const KEY: &str = "a key that only her browser has kept";

fn labels(folder: &Folder) -> Vec<String> {
    folder.run("project export p").lines.iter().map(|row| text(&row["label"])).collect()
}

#[test]
fn a_typed_name_is_taken_except_for_its_key_or_a_personal_link() {
    let folder = Folder::new();
    let invite = folder.project("p", "--id-parameter worker", &texts(&["a"]));
    let server = Server::start(&folder, "");
    let enter = |request: Value| server.send("POST /sessions", "", request.to_string());
    let token = server.enter(&invite, "w1");
    let done = server.finish(&token, "good");
    let (status, refusal) = enter(json!({"invite": invite, "worker": " W1"}));
    assert!(status == 409 && refusal.contains("that name is taken"), "{refusal}");
    assert_eq!(enter(json!({"invite": invite, "worker": "w1", "key": KEY})).0, 409);

    let link = folder.run("project invite p --worker w1").lines.remove(0);
    for key in [&token[..], text(&link["url"]).split_once("&worker=w1#key=").unwrap().1] {
        let again = server.enter_with(json!({"invite": link["invite"], "worker": "w1", "key": key}));
        assert_eq!(server.next(&again), done);
    }
}

#[test]
fn a_name_in_a_link_carries_on_but_changes_no_answer_and_gets_no_code_for_anothers_work() {
    let folder = Folder::new();
    let invite = folder.project("p", "", &texts(&["a", "b"]));
    let server = Server::start(&folder, "");
    let ann = server.enter(&invite, "ann");
    let (first, other) = (server.next(&ann), server.enter(&invite, "ann"));
    server.call(&annotation(&first), &ann, json!({"label": "good"}));
    assert_eq!(server.send(&annotation(&first), &other, r#"{"label": "bad", "revision": 9}"#).0, 409);
    assert_eq!(server.next(&other)["item"]["id"], "t2");
    assert!(server.finish(&ann, "good")["completion"]["code"].is_string());
    assert_eq!(server.next(&other)["completion"]["code"], Value::Null);
    assert_eq!(labels(&folder), ["good", "good"]);
}

#[test]
fn a_platforms_whole_link_comes_back_to_its_code_and_a_typed_id_does_not() {
    let folder = Folder::new();
    let invite =
        folder.project("p", "--platform prolific --worker-limit 1 --completion-code C0DE", &texts(&["a"]));
    let server = Server::start(&folder, "");
    let mut link = json!({"invite": invite, "worker": "pid", "session": "s1"});
    server.finish(&server.enter_with(link.clone()), "good");
    assert_eq!(server.next(&server.enter_with(link.clone()))["completion"]["code"], "C0DE");
    assert_eq!(server.next(&server.enter(&invite, "pid"))["completion"]["code"], Value::Null);
    link["typed"] = json!(true);
    assert_eq!(server.send("POST /sessions", "", link.to_string()).0, 409);
}

#[test]
fn the_later_answer_from_a_second_device_is_stored_whatever_its_revision() {
    let folder = Folder::new();
    let invite = folder.project("p", "--id-parameter pid", &texts(&["a"]));
    let server = Server::start(&folder, "");
    let [laptop, phone] = [(); 2].map(|()| server.enter(&invite, "ann"));
    let route = annotation(&server.next(&laptop));
    for (device, label, revision) in [(&laptop, "good", 1), (&laptop, "bad", 2), (&phone, "costly", 1)] {
        server.call(&route, device, json!({"label": label, "revision": revision}));
    }
    assert_eq!(labels(&folder), ["costly"]);
}

#[test]
fn a_worker_who_was_shut_out_stays_out_once_erased() {
    let folder = Folder::new();
    let (invite, owner) = (folder.project("p", "", &texts(&["a"])), folder.owner_token());
    let server = Server::start(&folder, "");
    for worker in ["erasmus", "bob"] {
        server.enter(&invite, worker);
    }
    folder.run("project revoke p --worker erasmus");
    let after_erasure = |worker| {
        server.call("POST /projects/p/erasures", &owner, json!({"worker": worker}));
        server.send("POST /sessions", "", json!({"invite": invite, "worker": worker}).to_string()).0
    };
    assert_eq!(["Erasmus", "bob"].map(after_erasure), [403, 200]);
    assert!(!folder.stored().to_lowercase().contains("erasmus"));
}

#[test]
fn an_imported_annotators_name_is_taken_too() {
    let folder = Folder::new();
    let row = json!({"text": "a", "label": "bad", "annotator": "Dr Lee"});
    let invite = folder.project("p", "--id-parameter worker", &[row]);
    let server = Server::start(&folder, "");
    for _ in 0..2 {
        assert_eq!(
            server.send("POST /sessions", "", json!({"invite": invite, "worker": "dr lee"}).to_string()).0,
            409
        );
    }
}
