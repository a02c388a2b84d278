//! Each family of pretrained encoder, against what the `transformers` library computes from the same folder.

use serde_json::json;

use crate::support::{Folder, assert_same_predictions, numbers, reviews};
use crate::tiny_model::Family;

/// `expected` is the first three values of the first, third and last piece of each text.
fn check(family: Family, expected: [[[f64; 3]; 3]; 2]) {
    let folder = Folder::new();
    folder.tiny_model_of(family, "tiny", 0);
    // The second is long enough for MPNet's shared buckets of distance.
    let long = "we came the price costly . ".repeat(7) + "wonderful";
    folder.write_rows("two.jsonl", &[json!({"text": "The AWFUL tables."}), json!({"text": long})]);
    for (options, tolerance) in [("--device cpu", 1e-4), ("--device gpu", 1e-4), ("--precision int8", 0.06)] {
        let lines = folder.run(&format!("states tiny two.jsonl {options}")).lines;
        assert_eq!(lines[0]["ids"], json!([2, 6, 11, 7, 8, 5, 3]));
        assert_eq!(lines.len(), 2);
        for (line, expected) in lines.iter().zip(expected) {
            let states = line["states"].as_array().unwrap();
            for (piece, expected) in [0, 2, states.len() - 1].into_iter().zip(expected) {
                let found = numbers(&states[piece]);
                assert!(
                    found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance),
                    "{options}, piece {piece}: {found:?}"
                );
            }
        }
    }
}

#[test]
fn bert() {
    check(
        Family::Bert,
        [
            [[0.70584, 0.78113, -0.53792], [-1.40361, 1.13162, -0.40283], [-0.12634, -0.53669, -0.60699]],
            [[1.18565, 0.6276, -0.74793], [-0.79341, -0.15706, 0.25426], [0.31628, -0.85883, -0.55712]],
        ],
    );
}

#[test]
fn distilbert() {
    check(
        Family::DistilBert,
        [
            [[-0.25615, -0.77591, -1.42397], [0.20532, 1.03926, 1.07821], [0.52627, 0.15016, 0.54137]],
            [[0.07813, -1.12795, -1.34442], [0.67833, 0.46347, 0.46948], [0.94778, -0.19108, 0.62761]],
        ],
    );
}

#[test]
fn mpnet() {
    check(
        Family::MpNet,
        [
            [[0.42323, 0.68383, -0.79079], [-0.87149, 0.6124, -0.84211], [0.23633, 0.01599, -0.64501]],
            [[0.39629, 0.23638, -0.70926], [-0.40478, -0.17837, -0.05407], [-0.07627, -0.31054, -0.64156]],
        ],
    );
}

#[test]
fn a_special_token_in_a_text_is_text() {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    folder.write_rows("one.jsonl", &[json!({"text": "we [SEP]"})]);
    assert_eq!(folder.run("states tiny one.jsonl").lines[0]["ids"], json!([2, 9, 1, 1, 1, 3]));
}

#[test]
fn a_classifier_keeps_its_precision_and_a_text_its_answer_in_any_batch() {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    folder.write_rows("rows.jsonl", &reviews(60, 0));
    folder.write_rows("last.jsonl", &reviews(60, 0)[59..]);
    let [rounded, exact] = [("", "int8"), ("--precision float32", "float32")].map(|(option, precision)| {
        let summary = folder.run(&format!("fit --train rows.jsonl --pretrained tiny --out c {option}")).lines;
        assert_eq!(summary[0]["auto"]["pretrained"][0]["precision"], precision);
        let lines = folder.run("predict c rows.jsonl --vector-cache vectors").lines;
        assert_eq!(folder.run("predict c last.jsonl").lines, lines[59..]);
        // Only 8 bits need integer kernels.
        let run = folder.command("predict c last.jsonl").env("R2A_KERNELS", "none").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&run.stderr).contains("\"portable\"]"), precision == "int8");
        lines
    });
    assert_ne!(rounded, exact);
    assert_same_predictions(&rounded, &exact, 0.05);
}
