use serde_json::{Value, json};

use crate::support::{Folder, attention_on_highlights, numbers, reviews, without};

fn task() -> (Folder, Vec<Value>) {
    let (folder, test) = (Folder::new(), reviews(30, 3));
    folder.write_rows("train.jsonl", &reviews(30, 1));
    folder.write_rows("dev.jsonl", &reviews(15, 2));
    folder.write_rows("test.jsonl", &without("label", test.clone()));
    (folder, test)
}

fn labels(rows: &[Value]) -> Vec<&Value> {
    rows.iter().map(|row| &row["label"]).collect()
}

#[test]
fn each_method_learns_three_classes() {
    let (folder, test) = task();
    // Labels alone need more rows than rationales do to tell the deciding word from the filler.
    folder.write_rows("train.jsonl", &reviews(120, 1));
    for method in ["trans", "ra-trans", "r2a"] {
        folder.run(&format!("fit --method {method} --train train.jsonl --dev dev.jsonl --out c --steps 80"));
        let lines = folder.run("predict c test.jsonl").lines;
        assert_eq!(labels(&lines), labels(&test), "{method}");
        assert_eq!(lines[29]["id"], 29);
        let probabilities =
            ["bad", "costly", "good"].map(|class| lines[0]["probabilities"][class].as_f64().unwrap());
        assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn rationales_steer_attention_unless_the_method_ignores_them() {
    let (folder, mut test) = task();
    // The first word says nothing about the label, so only a rationale can draw attention to it.
    let mark_first_word =
        |row: &mut Value| row["rationales"] = json!([[0, row["text"].as_str().unwrap().find(' ')]]);
    let mut train = reviews(30, 1);
    train.iter_mut().chain(&mut test).for_each(mark_first_word);
    folder.write_rows("train.jsonl", &train);
    let [trans, ra_trans, r2a] = ["trans", "ra-trans", "r2a"].map(|method| {
        folder.run(&format!(
            "fit --method {method} --train train.jsonl --dev dev.jsonl --out c --steps 60 --check-every 60"
        ));
        attention_on_highlights(&folder.run("predict c test.jsonl").lines, &test)
    });
    assert!(ra_trans > trans + 0.2 && r2a > trans + 0.1, "{trans} {ra_trans} {r2a}");
}

#[test]
fn without_a_dev_set_part_is_held_out_and_it_says_so() {
    let (folder, test) = task();
    let printed = folder.run("fit --method r2a --train train.jsonl --out c --steps 80");
    assert!(printed.log.contains("holding out 6 of 30 rows"), "{}", printed.log);
    assert_eq!(printed.lines[0]["validation"], "held_out");
    assert_eq!(labels(&folder.run("predict c test.jsonl").lines), labels(&test));
}

#[test]
fn the_saved_classifier_is_the_calibrated_one_that_was_scored() {
    let (folder, _) = task();
    let dev = reviews(15, 2);
    let info =
        folder.run("fit --method r2a --train train.jsonl --dev dev.jsonl --out c --steps 10").lines.remove(0);
    let surprise = |(line, row): (&Value, &Value)| {
        -line["probabilities"][row["label"].as_str().unwrap()].as_f64().unwrap().ln()
    };
    let loss = folder.run("predict c dev.jsonl").lines.iter().zip(&dev).map(surprise).sum::<f64>() / 15.0;
    assert!((loss - info["dev"]["loss"].as_f64().unwrap()).abs() < 1e-4, "{loss} {info}");
}

#[test]
fn two_rows_are_enough_and_labels_keep_their_type() {
    let folder = Folder::new();
    folder.write_rows(
        "two.jsonl",
        &[json!({"text": "awful", "label": 0}), json!({"text": "lovely", "label": 1})],
    );
    let printed = folder.run("fit --method trans --train two.jsonl --out c");
    assert_eq!(printed.lines[0]["validation"], "none");
    assert!(printed.log.contains("two.jsonl, line 2: no other row has the label \"1\""), "{}", printed.log);
    assert_eq!(labels(&folder.run("predict c two.jsonl").lines), [0, 1]);
}

#[test]
fn one_seed_gives_one_classifier() {
    let (folder, _) = task();
    let fit = |seed: u64| {
        folder.run(&format!(
            "fit --method r2a --train train.jsonl --dev dev.jsonl --out c --steps 5 --seed {seed}"
        ));
        folder.run("predict c test.jsonl").lines
    };
    assert_eq!(fit(1), fit(1));
    assert_ne!(fit(1), fit(2));
}

#[test]
fn predict_answers_empty_and_long_texts_and_the_rows_before_a_broken_one() {
    let (folder, _) = task();
    folder.run("fit --method trans --train train.jsonl --dev dev.jsonl --out c --steps 1");
    folder.write_rows("odd.jsonl", &[json!({"text": ""}), json!({"text": "word ".repeat(50_000)})]);
    let printed = folder.run("predict c odd.jsonl");
    assert!(
        printed.lines[0]["label"].is_null() && printed.log.contains("odd.jsonl, line 1: the text is empty")
    );
    assert!((numbers(&printed.lines[1]["attention"]).iter().sum::<f64>() - 1.0).abs() < 1e-2);

    folder.write("broken.jsonl", "{\"text\": \"fine\"}\n{\"text\": \n{\"text\": \"never read\"}\n");
    folder.refuses("predict c broken.jsonl", "broken.jsonl, line 2");
    let printed = folder.command("predict c broken.jsonl").output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap().lines().count(), 1);
}

#[test]
fn unusable_training_files_are_refused_with_the_cause() {
    let (folder, _) = task();
    let after_three = |row: Value| [reviews(3, 0), vec![row]].concat();
    let cases = [
        (vec![], "bad.jsonl has no rows"),
        (reviews(1, 0), "every row has the label \"bad\""),
        (without("rationales", reviews(6, 0)), "none of the 6 training rows has a highlight"),
        (after_three(json!({"text": "x"})), "bad.jsonl, line 4: the row has no \"label\""),
        (after_three(json!({"text": " ", "label": "bad"})), "bad.jsonl, line 4: the text is empty"),
        (after_three(json!({"text": "x", "label": 0.5})), "bad.jsonl, line 4: the label looks like a rating"),
    ];
    for (rows, cause) in cases {
        folder.write_rows("bad.jsonl", &rows);
        folder.refuses("fit --method r2a --train bad.jsonl --out c", cause);
    }
    folder.write_rows("dev.jsonl", &[json!({"text": "x", "label": "odd"})]);
    folder.refuses(
        "fit --method r2a --train train.jsonl --dev dev.jsonl --out c",
        "line 1: the label \"odd\" is not in the training file",
    );
    assert!(!folder.path("c").exists());
}
