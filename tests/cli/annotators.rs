use r2a_shared::random::seeded;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::support::{Folder, reviews};

/// Each review as marked by someone who takes the deciding word, someone who takes it and all that
/// follows, and someone who takes any one word.
fn annotated(count: usize) -> Vec<Value> {
    let random = &mut seeded(0, "careless", 0);
    let mut annotate = |row: Value| {
        let text = row["text"].as_str().unwrap();
        let starts: Vec<_> = [0].into_iter().chain(text.match_indices(' ').map(|(at, _)| at + 1)).collect();
        let (word, any) = (&row["rationales"][0], starts.choose(random).unwrap());
        [("exact", word.clone()), ("generous", json!([word[0], text.len()])), ("careless", json!([any, any + 1]))]
            .map(|(name, span)| json!({"text": text, "label": row["label"], "annotator": name, "rationales": [span]}))
    };
    reviews(count, 1).into_iter().flat_map(&mut annotate).collect()
}

#[test]
fn each_annotator_gets_a_style_that_predicts_their_highlights() {
    let (folder, test) = (Folder::new(), reviews(12, 3));
    let mut train = annotated(90);
    train[3]["annotator"] = " EXACT".into();
    folder.write_rows("train.jsonl", &train);
    folder.write_rows("test.jsonl", &test);
    let printed = folder.run("fit --method annotator-crf --train train.jsonl --out c --set variance=1");
    let [careless, exact, generous] = [0, 1, 2].map(|place| &printed.lines[0]["annotators"][place]);
    assert_eq!((&exact["texts"], &exact["span_words"]), (&json!(90), &json!(1.0)));
    for (annotator, words) in [
        (exact, "follow the evidence closely"),
        (generous, "Marks generously"),
        (careless, "no sign that the marks follow the evidence"),
    ] {
        let description = annotator["description"].as_str().unwrap();
        assert!(description.contains(words) && printed.log.contains(description), "{annotator}");
    }

    let highlights = |name| -> Vec<_> {
        let lines = folder.run(&format!("predict c test.jsonl --annotator {name}")).lines;
        lines.into_iter().map(|mut line| line["rationales"].take()).collect()
    };
    assert_eq!(highlights("exact"), test.iter().map(|row| row["rationales"].clone()).collect::<Vec<_>>());
    let length = |spans: Vec<Value>| -> u64 {
        let spans = spans.iter().flat_map(|spans| spans.as_array().unwrap());
        spans.map(|span| span[1].as_u64().unwrap() - span[0].as_u64().unwrap()).sum()
    };
    assert!(length(highlights("generous")) > 2 * length(highlights("exact")));
    folder.refuses("predict c test.jsonl --annotator nobody", "none of the classifier's 3 annotators");
}

#[test]
fn an_annotators_own_style_predicts_their_highlights_best() {
    let folder = Folder::new();
    folder.write_rows("task/train.jsonl", &annotated(90));
    folder.write("styles.toml", "kind = 'styles'\ntasks = ['task']\nfit.set.variance = [1]");
    let [text, _] = folder.run_for_text("compare styles.toml");
    assert!(!text.contains("simulated"), "{text}");
    for (own, row) in folder.findings()[0]["results"][0]["bits"].as_array().unwrap().iter().enumerate() {
        let bits = crate::support::numbers(row);
        assert!(bits.len() == 3 && bits.iter().all(|other| bits[own] <= *other), "{text}");
    }

    folder.write_rows("task/train.jsonl", &reviews(60, 1));
    folder.refuses("compare styles.toml", "task has one annotator");
    folder.write("styles.toml", "kind = 'styles'\ntasks = ['task']\nsimulate = true");
    assert!(folder.run_for_text("compare styles.toml")[0].contains("These annotators are simulated"));
}
