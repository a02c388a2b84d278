//! Live attention for half of the annotators, and the report that compares the two halves.

use serde_json::{Value, json};

use crate::server::{Server, annotation, texts};
use crate::support::{Folder, pick};

#[test]
fn annotators_are_split_evenly_for_good_and_only_the_experiments_answers_are_compared() {
    let folder = Folder::new();
    let invite =
        folder.project("p", "--overlap 9 --attention random", &texts(&["a b c d", "e f g h", "i j k l"]));
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--no-jobs");
    let study = server.call("POST /study", "", json!({"invite": invite}));
    assert_eq!(study["attention"], json!({"mode": "off", "model": null, "counts": []}));
    let report = || server.call("GET /projects/p/report", &owner, Value::Null)["attention_experiment"].take();
    assert_eq!(report(), Value::Null);

    let mut tokens = Vec::new();
    let mut counts = [0, 0];
    for number in 0..8 {
        let token = server.enter(&invite, &format!("w{number}"));
        let is_live = server.next(&token)["attention"]["mode"] == "live";
        let place = counts[usize::from(is_live)];
        counts[usize::from(is_live)] += 1;
        assert!(number % 2 == 0 || counts[0] == counts[1], "{counts:?}");
        // With attention they mark one word and agree. Without, they mark one to four, and the last has another label.
        let answer = match is_live {
            true => json!({"label": "good", "rationales": [[0, 1]], "seconds": 10 + place}),
            false => {
                json!({"label": if place == 3 { "bad" } else { "good" }, "rationales": [[0, 2 * place + 1]], "seconds": 20 + place})
            }
        };
        for _ in 0..2 {
            let next = server.next(&token);
            assert_eq!(
                (next["attention"]["mode"] == "live", next["attention"]["model"].is_string()),
                (is_live, is_live)
            );
            assert_eq!(
                server.call(&annotation(&next), &token, answer.clone())["model"],
                next["attention"]["model"]
            );
        }
        let again =
            server.enter_with(json!({"invite": invite, "worker": format!("W{number}"), "key": token}));
        assert_eq!(server.next(&again)["attention"]["mode"] == "live", is_live);
        tokens.push((token, is_live, place));
    }
    let found = report();
    let values = |measure: &str| {
        ["live", "off", "difference"]
            .map(|group| (found[measure][group]["value"].as_f64().unwrap() * 1000.0).round() / 1000.0)
    };
    assert_eq!([&found["live_workers"], &found["off_workers"]], [4, 4]);
    assert_eq!(values("seconds"), [11.5, 21.5, -10.0]);
    assert_eq!(values("highlighted_words"), [1.0, 2.5, -1.5]);
    assert_eq!(values("label_agreement"), [1.0, 0.5, 0.5]);
    // The six pairs share 10 words, of 30.
    assert_eq!(values("highlight_agreement"), [1.0, 0.667, 0.333]);
    assert!(found["seconds"]["difference"]["interval"][1].as_f64() < Some(-7.0), "{found}");
    let (_, page) = server.send("GET /projects/p/report/file", &owner, "");
    assert!(page.contains("-10.0 (-12.2 to -7.8)") && page.contains("workers were quicker."), "{page}");

    folder.run("project set p --attention live");
    for (token, ..) in &tokens {
        assert_eq!(server.next(token)["attention"]["mode"], "live");
        server.finish(token, "costly");
    }
    assert_eq!(report(), found);
    let recorded = pick(&folder.run("project export p").lines, "attention").to_string();
    assert_eq!(
        ["\"random-live", "\"random-off", "\"live"].map(|name| recorded.matches(name).count()),
        [8, 8, 8]
    );

    let careless = tokens.iter().position(|(_, is_live, place)| !is_live && *place == 3).unwrap();
    server.call(
        "POST /projects/p/exclusions",
        &owner,
        json!({"worker": format!("w{careless}"), "excluded": true}),
    );
    assert!(report()["off_workers"] == 3 && report()["label_agreement"]["off"]["value"] == 1.0);
}
