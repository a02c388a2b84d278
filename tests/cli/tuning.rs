//! Generators that read loose highlights: for any field, and for one project.

use r2a_shared::bundle::Bundle;
use serde_json::{Value, json};

use crate::support::{Folder, attention_on_highlights, numbers, reviews, without};

/// Each of [`reviews`], highlighted from end to end.
fn loosely(mut rows: Vec<Value>) -> Vec<Value> {
    for row in &mut rows {
        row["rationales"] = json!([[0, row["text"].as_str().unwrap().chars().count()]]);
    }
    rows
}

/// [`reviews`] in which people mark the word "by" or "of", which no general bundle would expect.
fn with_odd_highlights(count: usize, seed: u64) -> Vec<Value> {
    let remark = |mut row: Value| {
        let cue = if row["label"] == "good" { "by" } else { "of" };
        let own = row["text"].as_str().unwrap().replace("by", "at");
        row["rationales"] = json!([[own.len() + 1, own.len() + 3]]);
        row["text"] = json!(format!("{own} {cue} the way"));
        row
    };
    reviews(count, seed).into_iter().map(remark).collect()
}

impl Folder {
    fn bundle(&self, name: &str) -> Bundle {
        Bundle::from_bytes(&self.read(name), &burn::tensor::Device::flex()).unwrap()
    }

    /// The share that lands on the exact highlights, when all of each text is highlighted.
    fn share_found(&self, options: &str, rows: &[Value]) -> f64 {
        self.write_rows("loose.jsonl", &loosely(rows.into()));
        attention_on_highlights(&self.run(&format!("attend {options} loose.jsonl")).lines, rows)
    }
}

#[test]
fn the_built_in_bundle_finds_the_telling_words_of_other_fields() {
    let folder = Folder::new();
    let rows = [
        ("The tenant shall keep the garden in a condition that is acceptable to the landlord", "acceptable"),
        ("By the end of the term I found all of the lectures confusing to say the least", "confusing"),
        ("It has been a week and my transfer is still missing from the account", "missing"),
    ];
    let row = |(text, word): (&str, &str)| {
        let start = text.find(word).unwrap();
        json!({"text": text, "rationales": [[start, start + word.len()]]})
    };
    let share = folder.share_found("", &rows.map(row));
    assert!(share > 2.0 / 15.0, "{share}");
}

#[test]
fn tuning_makes_a_generator_of_its_sources_alone_and_keeps_the_rest() {
    let folder = Folder::new();
    folder.write_rows("odd/rows.jsonl", &with_odd_highlights(90, 0));
    folder.write_rows("restaurant-food/rows.jsonl", &without("rationales", reviews(30, 1)));
    folder.write_rows("bare/rows.jsonl", &without("rationales", reviews(30, 2)));
    folder.tiny_model("tiny", 0);
    let tune = "tune odd/rows.jsonl restaurant-food/rows.jsonl bare/rows.jsonl --updates 120 --credit Ours --pretrained tiny";
    let log = folder.run(&format!("{tune} --out once")).log;
    assert!(log.contains("bare has no highlights") && !log.contains("food has no highlights"), "{log}");
    let unseen = with_odd_highlights(30, 3);
    let [before, after] = ["", "--model once"].map(|options| folder.share_found(options, &unseen));
    assert!(before < 0.15 && after > 0.35, "{before} {after}");

    folder.run(&format!("{tune} --model once --out twice"));
    assert!(folder.read("once") == folder.read("twice"));
    assert!(folder.bundle("once").info.credits().contains(&"Ours".into()));
    let fit = |options: &str, out: &str| {
        folder.run(&format!("fit --method trans --steps 4 --train bare/rows.jsonl {options} --out {out}"));
        folder.run(&format!("predict {out} bare/rows.jsonl")).lines
    };
    assert_eq!(fit("--model once", "tuned"), fit("", "built-in"));
}

#[test]
fn a_projects_bundle_learns_its_highlights_and_no_classifier_starts_from_it() {
    let folder = Folder::new();
    folder.write_rows("train.jsonl", &with_odd_highlights(30, 0));
    folder.write_rows("texts.jsonl", &without("label", without("rationales", with_odd_highlights(90, 1))));
    let learn =
        "learn-attention --train train.jsonl --unlabelled texts.jsonl --updates 100 --pretrained none";
    let learnt = folder.run(&format!("{learn} --out own")).lines.remove(0);
    assert!(learnt["highlighted_texts"] == 30 && learnt["predicted_texts"].as_u64() > Some(60), "{learnt}");
    let examples = learnt["examples"].as_array().unwrap();
    assert!(
        examples.len() == 3 && examples.iter().all(|own| numbers(&own["before"]) != numbers(&own["after"]))
    );
    let unseen = with_odd_highlights(30, 2);
    let [before, after] = ["", "--model own"].map(|options| folder.share_found(options, &unseen));
    assert!(after > 0.5 && after > 2.0 * before, "{before} {after}");

    let bytes = String::from_utf8_lossy(&folder.read("own")).into_owned();
    assert!(!bytes.contains("model.heads") && !bytes.contains("\\\"costly"));
    folder.run("site --model own --out site");
    for command in [
        "fit --train train.jsonl --out c",
        "shares texts.jsonl --sample train.jsonl",
        "tune train.jsonl --out b",
        "learn-attention --train train.jsonl --out b",
        "serve --addr 127.0.0.1:0",
    ] {
        folder.refuses(&format!("{command} --model own"), "no classifier can start from it");
    }
    folder.write_rows("train.jsonl", &without("rationales", reviews(30, 0)));
    folder.refuses(&format!("{learn} --out other"), "learns from highlights, and there are none");
}

#[test]
fn in_another_language_the_vocabulary_is_the_pretrained_models_whatever_the_texts() {
    let folder = Folder::new();
    // Without their accents, the telling words could not be told from the others.
    folder.tiny_sentence_piece_model("tiny", &["má", "mà", "ma", "mạ", "mã", "phòng", "sạch", "chưa"]);
    let rows = |filler: &str, count: usize| {
        let row = |number: usize| {
            let (word, label) = [("má", "good"), ("mà", "bad")][number % 2];
            let before = ["ma mạ ", "mã ", "mạ mã ma "][number % 3].repeat(1 + number % 4);
            let start = before.chars().count();
            json!({"text": format!("{before}{word} mã ma {filler} {number}"), "label": label, "rationales": [[start, start + 2]]})
        };
        (0..count).map(row).collect::<Vec<_>>()
    };
    let vocabulary = |filler: &str, out: &str| {
        folder.write_rows("train.jsonl", &rows(filler, 30));
        folder
            .run(&format!("learn-attention --train train.jsonl --updates 100 --pretrained tiny --out {out}"));
        let tokenizer = folder.bundle(out).lexicon.tokenizer;
        (0..100).map(|id| tokenizer.name(id)).collect::<Vec<_>>()
    };
    let first = vocabulary(
        "phòng sạch phòng sạch phòng sạch phòng sạch phòng sạch phòng sạch phòng sạch phòng sạch",
        "first",
    );
    assert!(first.contains(&"chưa".into()) && !first.contains(&"table".into()), "{first:?}");
    assert_eq!(vocabulary(&"chưa ngủ ".repeat(8), "second"), first);
    let share = folder.share_found("--model first", &rows("sạch", 12));
    assert!(share > 0.8, "{share}");
}
