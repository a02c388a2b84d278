//! An import keeps its labels, whether or not it says whose they are.

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::Folder;

fn items(folder: &Folder) -> Vec<Value> {
    let rows = folder.run("project export p --rows items").lines;
    rows.iter().map(|row| json!([row["text"], row["label"], row["rationales"]])).collect()
}

#[test]
fn labels_with_no_annotator_are_kept_and_count_once_they_have_one() {
    let folder = Folder::new();
    let rows = [json!({"text": "new"}), json!({"text": "so flat", "label": "Bad", "rationales": [[3, 7]]})];
    let invite = folder.project("p", "", &rows);
    folder.run("project import p items.jsonl");
    assert_eq!(items(&folder), [json!(["new", null, null]), json!(["so flat", "Bad", [[3, 7]]])]);
    assert!(folder.run("project export p --rows training").lines.is_empty());
    let server = Server::start(&folder, "");
    assert_eq!(server.next(&server.enter(&invite, "bob"))["progress"]["total"], 2);

    assert_eq!(folder.run("project attribute p --annotator ann").lines[0]["annotations"], 1);
    let row = folder.run("project export p --rows training").lines.remove(0);
    assert_eq!(json!([row["label"], row["annotator"], row["quotes"]]), json!(["bad", "ann", ["flat"]]));
    assert_eq!(folder.run("project import p items.jsonl").lines[0]["unattributed_labels"], 0);
    assert_eq!(folder.run("project list").lines[0]["unattributed_labels"], 0);
}

#[test]
fn a_label_that_the_project_lacks_is_kept_and_cannot_become_an_annotation() {
    let folder = Folder::new();
    folder.project("p", "", &[json!({"text": "flat", "label": "bad"}), json!({"text": "fine", "label": 5})]);
    folder.refuses("project attribute p --annotator ann", "not one of the project's");
    assert_eq!(items(&folder).iter().map(|row| &row[1]).collect::<Vec<_>>(), ["bad", "5"]);
}

#[test]
fn highlights_with_no_label_are_kept() {
    let folder = Folder::new();
    folder.run("project create p --labels good,bad");
    folder.write_rows("d.jsonl", &[json!({"text": "so flat", "cats": [], "entities": [[3, 7, "why"]]})]);
    folder.run("project import p d.jsonl --annotator ann");
    assert_eq!(items(&folder), [json!(["so flat", null, [[3, 7]]])]);
}
