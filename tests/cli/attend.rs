use serde_json::{Value, json};

use crate::support::{Folder, assert_same_attention, numbers, reviews};

fn attend(rows: &[Value]) -> Vec<Value> {
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", rows);
    folder.run("attend rows.jsonl").lines
}

#[test]
fn the_built_in_bundle_follows_the_highlight() {
    let text = "The pasta was delicious, but the waiter was rude.";
    let weights =
        |span: [usize; 2]| numbers(&attend(&[json!({"text": text, "rationales": [span]})])[0]["attention"]);
    let (food, service) = (weights([0, 23]), weights([29, 48]));
    let (the, delicious, rude) = (0, 3, 9);
    assert!(food[delicious] > 3.0 * food[rude], "{food:?}");
    assert!(service[rude] > 3.0 * service[delicious], "{service:?}");
    // Attention is not the highlight spread evenly.
    assert!(food[delicious] > 1.5 * food[the], "{food:?}");
}

#[test]
fn awkward_texts_get_a_weight_for_each_word() {
    let lines = attend(&[
        json!({"id": "emoji", "text": "👍🏽 crisp\r\nfinish", "rationales": [[3, 8]]}),
        json!({"text": " \n"}),
        json!({"text": "no highlight", "rationales": []}),
        json!({"text": "word ".repeat(50_000), "rationales": [[0, 4]]}),
    ]);
    assert_eq!((&lines[0]["id"], &lines[0]["tokens"]), (&json!("emoji"), &json!([[0, 2], [3, 8], [10, 16]])));
    assert_eq!(lines[1], json!({"id": "2", "tokens": [], "attention": []}));
    for (line, words) in [(0, 3), (2, 2), (3, 50_000)] {
        let weights = numbers(&lines[line]["attention"]);
        assert_eq!(weights.len(), words);
        assert!((weights.iter().sum::<f64>() - 1.0).abs() < 1e-4);
    }
}

#[test]
fn batch_mates_change_nothing() {
    let rows = reviews(40, 0);
    let mut reversed = attend(&rows.iter().rev().cloned().collect::<Vec<_>>());
    reversed.reverse();
    assert_same_attention(&reversed, &attend(&rows), 1e-6);
}

#[test]
fn frequencies_count_the_annotated_rows_of_the_file() {
    let row = json!({"text": "cold soup again", "rationales": [[0, 9]]});
    let beside = |other: Value| attend(&[row.clone(), other]).remove(0);
    let alone = attend(std::slice::from_ref(&row));
    assert_same_attention(&[beside(json!({"text": "cold cold"}))], &alone, 1e-6);
    let annotated = beside(json!({"text": "cold cold", "rationales": []}));
    assert!((numbers(&annotated["attention"])[0] - numbers(&alone[0]["attention"])[0]).abs() > 1e-3);
}

#[test]
fn highlights_that_ignore_word_ends_are_not_taken_for_another_unicode_form() {
    let accented = json!({"text": "café staff were rude", "rationales": [[6, 11]]});
    let loose = vec![json!({"text": "rude staff", "rationales": [[1, 7]]}); 20];
    assert_eq!(attend(&[&loose[..], std::slice::from_ref(&accented)].concat()).len(), 21);
    let folder = Folder::new();
    folder.write_rows("rows.jsonl", &[accented]);
    folder.refuses("attend rows.jsonl", "Unicode form NFD");
}

#[test]
fn a_span_outside_its_text_is_named_by_file_and_line() {
    let folder = Folder::new();
    folder.write_rows(
        "rows.jsonl",
        &[json!({"text": "fine"}), json!({"text": "short", "rationales": [[2, 9]]})],
    );
    folder.refuses("attend rows.jsonl", "rows.jsonl, line 2: the span [2, 9] is outside the text");
}
