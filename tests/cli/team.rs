//! A project's named tokens: what each role opens, and that no worker's id reaches them.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text};
use crate::support::{Folder, pick, reviews};

/// Sessions are named after them, and the second is a column's name too.
const IDS: [&str; 3] = ["5f3a9c01platform", "7be2d4a8PLATFORM", "c01d77e3platform"];

impl Folder {
    pub fn member(&self, project: &str, name: &str, role: &str) -> String {
        text(&self.run(&format!("project team {project} --add {name} --role {role}")).lines[0]["token"])
    }
}

#[test]
fn no_reply_to_a_member_has_a_workers_id_or_a_completion_code() {
    let folder = Folder::new();
    let mut rows = reviews(60, 0);
    for (place, row) in rows.iter_mut().enumerate() {
        (row["annotator"], row["WorkerId"], row["hotel"]) = (json!(IDS[0]), json!(IDS[0]), json!(place % 2));
        row["email"] = json!(format!("{place}@private.example"));
    }
    let invite =
        folder.project("p", "--order random --overlap 3 --context hotel --completion-code PAYME", &rows);
    folder.write("coded.csv", format!("id,text,{}\n0,{},good\n", IDS[1], text(&rows[0]["text"])));
    folder.run(&format!("project import p coded.csv --coder-columns {}", IDS[1]));
    folder.run("project declare-sample p");
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--pretrained none"));
    let worker = server.enter_with(json!({"invite": invite, "worker": IDS[2], "session": IDS[2]}));
    let item = server.next(&worker);
    server.call(&annotation(&item), &worker, json!({"label": "costly", "note": format!("I am {}", IDS[2])}));
    server.finish_job(&owner, json!({"kind": "styles"}));
    server.finish_job(&owner, json!({"kind": "classifier", "method": "svm"}));

    let reviewer = folder.member("p", "rita", "reviewer");
    let description = server.call("GET /openapi.json", "", Value::Null);
    let (mut seen, mut owners) = (String::new(), String::new());
    for (path, operations) in description["paths"].as_object().unwrap() {
        let path = path.replace("/api/v1", "").replace("{project}", "p");
        let asked = match path.rsplit('/').next().unwrap() {
            "text" | "opinions" => {
                vec![("?id=0".into(), ""), (format!("?id={}", text(&item["item"]["id"])), "")]
            }
            "shares" | "file" => ["", "?by=hotel", "?by=WorkerId", "?by=email", "?by=none"]
                .map(|query| (query.into(), ""))
                .into(),
            "review-searches" => vec![(String::new(), r#"{"kind": "doubts"}"#)],
            _ => vec![(String::new(), "")],
        };
        let operations = operations.as_object().unwrap().iter();
        for (method, _) in operations.filter(|own| own.1["security"].to_string().contains("reviewer")) {
            for (query, body) in &asked {
                let route = format!("{} {path}{query}", method.to_uppercase());
                seen += &server.send(&route, &reviewer, body).1;
                owners += &server.send(&route, &owner, body).1;
            }
        }
    }
    for secret in IDS.into_iter().chain(["PAYME", "@private.example"]) {
        assert!(owners.contains(secret), "the test does not reach {secret}");
        let at = seen.to_lowercase().find(&secret.to_lowercase());
        assert_eq!(
            at.map(|at| &seen[seen.floor_char_boundary(at.saturating_sub(300))..at + secret.len()]),
            None
        );
    }
    assert!(seen.contains("I am Worker ") && seen.contains(r#""column":"hotel""#));
    // Nor can a search tell whether a guess is right.
    let total =
        |token| server.call("POST /projects/p/searches", token, json!({"words": "5f3a"}))["total"].take();
    assert_eq!([total(&owner), total(&reviewer)], [60, 0]);
    let by_cell = json!({"cells": {"WorkerId": IDS[0]}}).to_string();
    assert_eq!(server.send("POST /projects/p/searches", &reviewer, by_cell).0, 422);
    let names =
        |token: &str| server.call("GET /projects/p/opinions?id=0", token, Value::Null)["opinions"].take();
    assert_eq!(names(&reviewer), names(&folder.member("p", "vic", "viewer")));
}

#[test]
fn a_reviewer_annotates_under_their_own_name_until_their_token_is_revoked() {
    let folder = Folder::new();
    let invite = folder.project("p", "--order random --overlap 3", &crate::server::texts(&["flat", "crisp"]));
    folder.project("q", "", &reviews(3, 0));
    let (owner, server) = (folder.owner_token(), Server::start(&folder, "--no-jobs"));
    let made = server.call("POST /projects/p/team", &owner, json!({"name": " Zoë B ", "role": "reviewer"}));
    let (zoe, bot) = (text(&made["token"]), folder.member("p", "bot", "predictor"));
    assert_eq!(made["url"], format!("console#member={zoe}"));
    for (token, label) in [(&owner, "good"), (&zoe, "costly"), (&zoe, "bad")] {
        server.call("POST /projects/p/annotations", token, json!({"id": "t1", "answer": {"label": label}}));
    }
    server.call("POST /projects/p/settlements", &zoe, json!({"id": "t1", "label": "bad"}));
    let exported = pick(&folder.run("project export p").lines, "annotator label settled_label");
    assert_eq!(exported, json!([["(owner)", "good", "bad"], ["(reviewer Zoë B)", "bad", "bad"]]));
    assert_eq!(server.call("GET /projects/p/figures", &zoe, Value::Null)["undeclared_texts"], 0);
    assert_eq!(
        pick(server.call("GET /projects", &zoe, Value::Null).as_array().unwrap(), "name"),
        json!([["p"]])
    );
    for (route, token, body, status) in [
        ("POST /sessions", "", json!({"invite": invite, "worker": "(Reviewer Zoë B)"}), 409),
        ("POST /sessions", "", json!({"invite": zoe, "worker": "ann"}), 401),
        ("POST /projects/p/team", &owner, json!({"name": "ZOË b", "role": "viewer"}), 409),
        ("POST /projects/p/team", &owner, json!({"name": "al", "role": "owner"}), 422),
        ("POST /projects/p/team", &owner, json!({"name": " ", "role": "viewer"}), 422),
    ] {
        assert_eq!(server.send(route, token, body.to_string()).0, status, "{body}");
    }
    assert!(!folder.stored().contains(&zoe));
    assert_eq!(
        folder.run("project team p --revoke BOT").lines,
        [json!({"name": "Zoë B", "role": "reviewer"})]
    );
    assert_eq!(server.send("POST /projects/p/predictions", &bot, r#"{"texts": []}"#).0, 401);

    folder.run("backup copy");
    let restored = Folder::new();
    restored.write("copy", folder.read("copy"));
    restored.run("restore copy");
    assert!(restored.run("project team p").lines.is_empty());
    server.call("DELETE /projects/p", &owner, Value::Null);
    folder.project("p", "", &reviews(3, 0));
    assert_eq!(server.send("GET /projects/p", &zoe, "").0, 401);
}
