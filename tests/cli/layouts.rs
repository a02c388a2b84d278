//! The papers' own files give what the same rows give as JSON Lines.

use serde_json::{Value, json};

use crate::support::{Folder, reviews};

/// The text before, in and after a review's highlight.
fn parts(row: &Value) -> [&str; 3] {
    let (text, [start, end]) = (
        row["text"].as_str().unwrap(),
        [0, 1].map(|side| row["rationales"][0][side].as_u64().unwrap() as usize),
    );
    [text[..start].trim(), &text[start..end], text[end..].trim()]
}

/// Reviews of two classes, in turn.
fn polar(count: usize, seed: u64, labels: [Value; 2]) -> Vec<Value> {
    let mut rows: Vec<_> =
        reviews(count / 2 * 3, seed).into_iter().filter(|row| row["label"] != "costly").collect();
    rows.iter_mut().zip(labels.iter().cycle()).for_each(|(row, label)| row["label"] = label.clone());
    rows
}

fn bao(task: &str, rows: &[Value], with_oracle: bool) -> String {
    let line = |row: &Value| {
        let bits = parts(row)
            .into_iter()
            .zip(["0", "1", "0"])
            .flat_map(|(part, bit)| part.split(' ').map(move |_| bit));
        let bits = bits.collect::<Vec<_>>().join(" ");
        let oracle = if with_oracle { format!("\t{bits}\t{bits}") } else { String::new() };
        format!("{task}\t{}\t{}\t{bits}{oracle}\n", row["label"], row["text"].as_str().unwrap())
    };
    rows.iter().map(line).fold("task\tlabel\ttext\trationale\n".into(), |file, line| file + &line)
}

fn trials(folder: &Folder, arguments: &str) -> Value {
    folder.run_for_text(&format!("compare --seeds 1 {arguments}"));
    let trial = &folder.findings()[0]["results"][0]["trials"][0];
    json!([trial["rows"], trial["right"], trial["dev"]])
}

#[test]
fn the_r2a_authors_layout_runs_with_fasttext_vectors() {
    let folder = Folder::new();
    for (split, seed) in [("train", 1), ("dev", 2), ("test", 3)] {
        let rows = polar(20, seed, [json!(0), json!(1)]);
        folder.write_rows(&format!("ours/{split}.jsonl"), &rows);
        folder.write(&format!("target/beer0.{split}"), bao("beer0", &rows, false));
        folder.write(
            &format!("source/beer1.{split}"),
            bao("beer1", &polar(20, seed, [json!(0.2), json!(0.9)]), false),
        );
    }
    assert_eq!(
        trials(&folder, "--task target/beer0 --methods ra-svm"),
        trials(&folder, "--task ours --methods ra-svm")
    );

    folder.write("target/hotel_unlabeled.train", "the room was awful\nwe came by train\n");
    folder.write("reviews.aspect1.train.txt", "0.5 0.9\twonderful head\n0.5 0.2\tawful head\n".repeat(10));
    folder.write("wiki.vec", "3 2\nthe 0.1 0.1 \nawful -1 0.5 \nwonderful 1 0.5 \n");
    let bundle = folder.run(
        "train --source source/beer1 reviews.aspect1 --unlabelled target/hotel_unlabeled.train --vectors wiki.vec \
         --updates 2 --rationale-steps 2 --out b",
    );
    assert_eq!(bundle.log.matches("a regression from 0 to 1").count(), 2, "{}", bundle.log);
    assert!(bundle.log.contains("of the training words have no vector"), "{}", bundle.log);
    assert_eq!(bundle.lines[0]["training"]["unlabelled_texts"], 2);

    let fit = "fit --model b --dev target/beer0.dev --steps 3 --lambda 1 --out c";
    folder.write("oracle/beer0.train", bao("0", &polar(40, 4, [json!(0), json!(1)]), false));
    let log = folder.run(&format!("{fit} --method oracle --train target/beer0.train")).log;
    assert!(log.contains("oracle on 36 rows"), "{log}");
    // Where the file's oracle attention is the rationale, the two methods are one.
    folder.write(
        "target/beer0.pred_att.gold_att.train",
        bao("beer0", &polar(20, 1, [json!(0), json!(1)]), true),
    );
    let [oracle, ra_trans] = ["oracle", "ra-trans"].map(|method| {
        folder.run(&format!("{fit} --method {method} --train target/beer0.pred_att.gold_att.train"));
        folder.run("predict c target/beer0.test").lines
    });
    assert_eq!(oracle, ra_trans);
}

#[test]
fn zaidans_folders_are_split_by_fold_and_lose_their_tags() {
    let folder = Folder::new();
    for (split, first, seed) in [("train", 95, 1), ("dev", 800, 2), ("test", 900, 3)] {
        let rows = polar(20, seed, [json!("negative"), json!("positive")]);
        folder.write_rows(&format!("ours/{split}.jsonl"), &rows);
        for (place, row) in rows.iter().enumerate() {
            let (side, number, [before, word, after]) =
                (["neg", "pos"][place % 2], first + place / 2, parts(row));
            folder.write(
                &format!("movies/noRats_{side}/{side}_{number:03}.txt"),
                row["text"].as_str().unwrap(),
            );
            if split != "test" {
                let tag = side.to_uppercase();
                let tagged = format!("{before} <{tag}> {word} </{tag}>\n{after}\n");
                folder.write(&format!("movies/withRats_{side}/{side}R_{number:03}.txt"), tagged);
            }
        }
    }
    assert_eq!(
        trials(&folder, "--task movies --methods annotator-crf"),
        trials(&folder, "--task ours --methods annotator-crf")
    );
}
