//! No route to a classifier learns from an excluded or overruled answer.

use serde_json::{Value, json};

use crate::server::{Server, text};
use crate::support::{Folder, reviews, signed};

/// Ann has labelled 30 texts, and the first is settled against her. Mal, who is excluded, called them all good.
fn ruled() -> (Folder, Server, String) {
    let (folder, mut rows) = (Folder::new(), signed(reviews(30, 1)));
    let by_mal =
        |row: &Value| json!({"id": row["id"], "text": row["text"], "label": "good", "annotator": "mal"});
    rows.extend(rows.iter().map(by_mal).collect::<Vec<_>>());
    folder.project("p", "--overlap 2", &rows);
    let (owner, server) = (folder.owner_token(), Server::start(&folder, ""));
    server.call("POST /projects/p/exclusions", &owner, json!({"worker": "mal", "excluded": true}));
    server.call("POST /projects/p/settlements", &owner, json!({"id": "0", "label": "costly"}));
    (folder, server, owner)
}

#[test]
fn fitting_any_export_is_fitting_what_the_console_trains_on() {
    let (folder, ..) = ruled();
    let fit = |export: &str| {
        folder.run(&format!("project export p --out {export}"));
        let log = folder
            .run(&format!("fit --method svm --train {} --out c", export.split(' ').next().unwrap()))
            .log;
        (folder.run("predict c items.jsonl").lines, log)
    };
    let (expected, _) = fit("training.jsonl --rows training");
    for export in ["all.jsonl", "all.csv", "all.xlsx"] {
        let (found, log) = fit(export);
        assert!(found == expected && log.contains("or overruled: 31"), "{export}: {log}");
    }
}

#[test]
fn a_format_that_cannot_carry_a_ruling_leaves_those_rows_out_and_says_so() {
    let (folder, server, owner) = ruled();
    let answers =
        |rows: Vec<Value>| rows.iter().map(|row| json!([row["text"], row["label"]])).collect::<Vec<_>>();
    let expected = answers(folder.run("project export p --rows training").lines);
    for (format, file) in
        [("doccano", "d"), ("label-studio", "l"), ("prodigy", "p"), ("eraser", "e/train.jsonl")]
    {
        let log = folder.run(&format!("project export p --to {format} --out {}", &file[..1])).log;
        assert!(log.contains("or overruled: 31"), "{format}: {log}");
        assert_eq!(
            answers(folder.run(&format!("convert {file} --from {format}")).lines),
            expected,
            "{format}"
        );
    }
    let (head, _) =
        server.get("/api/v1/projects/p/export?to=doccano", &format!("Authorization: Bearer {owner}"));
    assert!(head.contains("r2a-left-out: 31"), "{head}");
}

#[test]
fn an_excluded_workers_texts_are_handed_out_again_until_they_are_included() {
    let (folder, server, owner) = ruled();
    let invite = text(&folder.run("project invite p").lines[0]["invite"]);
    let complete = || server.call("GET /projects/p/report", &owner, Value::Null)["complete_items"].take();
    assert_eq!(
        [complete(), server.next(&server.enter(&invite, "bob"))["state"].take()],
        [json!(0), json!("item")]
    );
    server.call("POST /projects/p/exclusions", &owner, json!({"worker": "mal", "excluded": false}));
    assert_eq!(
        [complete(), server.next(&server.enter(&invite, "cy"))["state"].take()],
        [json!(30), json!("done")]
    );
}
