//! `--method auto`, on a tiny pretrained model.

use serde_json::{Value, json};

use crate::server::{Server, text};
use crate::support::{
    Folder, assert_same_predictions, attention_on_highlights, numbers, reviews, signed, without,
};
use crate::tiny_model::{COMMIT, hub, in_synonyms};

const FIT: &str = "fit --train train.jsonl --out c --steps 40";

fn study() -> Folder {
    let folder = Folder::new();
    folder.tiny_model("tiny", 0);
    folder.write_rows("train.jsonl", &reviews(45, 0));
    folder.write_rows("dev.jsonl", &reviews(30, 1));
    // Judged on these, the heads beat the built-in methods.
    folder.write_rows("synonyms.jsonl", &in_synonyms(reviews(30, 1)));
    folder.write_rows("test.jsonl", &reviews(30, 2));
    folder
}

fn right(lines: &[Value], rows: &[Value]) -> usize {
    lines.iter().zip(rows).filter(|(line, row)| line["label"] == row["label"]).count()
}

fn kinds(info: &Value) -> Value {
    let kind = |candidate: &Value| {
        let head = ["marked_words", "all_words"].into_iter().find(|head| candidate.get(head).is_some());
        head.map_or(candidate["method"].clone(), Value::from)
    };
    info["auto"]["candidates"].as_array().unwrap().iter().map(kind).collect()
}

#[test]
fn it_is_the_default_says_what_it_chose_and_shows_the_words() {
    let (folder, rows) = (study(), reviews(30, 2));
    folder.tiny_model("other", 1);
    let fitted = folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained tiny other ./tiny"));
    assert_eq!(
        (&fitted.lines[0]["method"], kinds(&fitted.lines[0])),
        (&json!("auto"), json!(["ra-svm", "marked_words", "all_words", "marked_words", "all_words"]))
    );
    assert!(
        fitted.log.contains("weighed its candidates on the dev rows")
            && fitted.log.contains("% the telling words, read by"),
        "{}",
        fitted.log
    );
    assert_eq!(fitted.lines[0]["auto"]["pretrained"].as_array().unwrap().len(), 2);
    let lines = folder.run("predict c test.jsonl").lines;
    assert!(right(&lines, &rows) >= 24 && attention_on_highlights(&lines, &rows) > 0.5);
    assert!(lines.iter().all(|line| (numbers(&line["attention"]).iter().sum::<f64>() - 1.0).abs() < 1e-4));

    // Each dev text is scored by choices that were made without it, so no better than by the saved classifier.
    let chance = |(line, row): (&Value, Value)| {
        line["probabilities"][row["label"].as_str().unwrap()].as_f64().unwrap()
    };
    let loss = -folder
        .run("predict c synonyms.jsonl")
        .lines
        .iter()
        .zip(reviews(30, 1))
        .map(chance)
        .map(f64::ln)
        .sum::<f64>()
        / 30.0;
    assert!(
        (loss..2.0 * loss + 0.01).contains(&fitted.lines[0]["dev"]["loss"].as_f64().unwrap()),
        "{loss} {}",
        fitted.lines[0]
    );

    let file = folder.read("c");
    folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained tiny other"));
    assert!(folder.read("c") == file, "one seed gives one file");
}

#[test]
fn a_model_that_adds_nothing_is_not_needed_to_predict() {
    let folder = study();
    // The model cannot spell these words.
    let unknown = |seed| {
        let respelt = |mut row: Value| {
            let mut text = row["text"].as_str().unwrap().to_owned();
            text.insert(row["rationales"][0][0].as_u64().unwrap() as usize, 'q');
            row["text"] = json!(text);
            row
        };
        reviews(90, seed).into_iter().map(respelt).collect::<Vec<_>>()
    };
    for (name, seed) in [("train.jsonl", 0), ("dev.jsonl", 1), ("test.jsonl", 2)] {
        folder.write_rows(name, &unknown(seed));
    }
    folder.run(&format!("{FIT} --dev dev.jsonl --pretrained tiny"));
    std::fs::remove_dir_all(folder.path("tiny")).unwrap();
    assert_eq!(right(&folder.run("predict c test.jsonl").lines, &unknown(2)), 90);
}

#[test]
fn wgpu_fits_and_predicts_as_the_cpu_does() {
    let folder = study();
    folder.write_rows("few.jsonl", &reviews(6, 1));
    let telling_word = |row: Value| {
        let [start, end] = [0, 1].map(|side| row["rationales"][0][side].as_u64().unwrap() as usize);
        json!({"text": row["text"].as_str().unwrap()[start..end], "label": row["label"]})
    };
    folder.write_rows("words.jsonl", &in_synonyms(reviews(6, 1).into_iter().map(telling_word).collect()));
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let fitted = folder.run(&format!(
            "fit --train few.jsonl --dev words.jsonl --pretrained tiny --precision float32 --out c --device {device}"
        ));
        assert!(fitted.log.contains("read by"), "{}", fitted.log);
        folder.run(&format!("predict c few.jsonl --device {device}")).lines
    });
    assert_same_predictions(&gpu, &cpu, 2e-2);
    // The file is now the one that wgpu fitted.
    assert_same_predictions(&folder.run("predict c few.jsonl --device cpu").lines, &gpu, 1e-3);
}

#[test]
fn it_needs_no_highlights_no_dev_rows_and_few_rows_of_a_class() {
    let folder = study();
    let mut rows = without("rationales", reviews(30, 0));
    rows.retain(|row| row["label"] != "costly" || row["id"] == 2);
    folder.write_rows("train.jsonl", &rows);
    let info = folder.run(&format!("{FIT} --pretrained tiny")).lines.remove(0);
    assert_eq!(
        (kinds(&info), &info["validation"]),
        (json!(["svm", "marked_words", "all_words"]), &json!("cross_validation"))
    );
    assert!(right(&folder.run("predict c test.jsonl").lines, &reviews(30, 2)) >= 18);

    folder.write_rows("train.jsonl", &reviews(2, 0));
    assert!(folder.run(&format!("{FIT} --pretrained tiny")).log.contains("this mix is unchecked"));
    assert_eq!(folder.run("predict c test.jsonl").lines.len(), 30);
}

#[test]
fn its_figures_say_what_they_are_worth() {
    let folder = study();
    let mut rows = reviews(30, 1);
    rows.retain(|row| row["label"] == "bad" || row["label"] == "good" && row["id"].as_u64() < Some(6));
    folder.write_rows("dev.jsonl", &rows);
    let log = folder.run(&format!("{FIT} --dev dev.jsonl --pretrained none")).log;
    assert!(
        log.contains("12 texts, on which the commonest label scores 83.3%, and say nothing of 1 of the 3"),
        "{log}"
    );
}

#[test]
fn many_rows_are_judged_on_a_part_that_is_held_out() {
    let folder = study();
    let numbered = |mut row: Value| {
        row["text"] = json!(format!("{} {}", row["text"].as_str().unwrap(), row["id"]));
        row
    };
    folder.write_rows("train.jsonl", &reviews(2000, 0).into_iter().map(numbered).collect::<Vec<_>>());
    assert_eq!(folder.run(&format!("{FIT} --pretrained tiny")).lines[0]["validation"], "held_out");
    assert_eq!(right(&folder.run("predict c test.jsonl").lines, &reviews(30, 2)), 30);
}

#[test]
fn any_text_gets_an_answer() {
    let folder = study();
    folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained tiny"));
    let long = format!("{}the table was awful .", "we came by train . ".repeat(3000));
    let texts = [&long[..], "", "\u{301}", "👍🏽 房间 \u{200b}", &"x".repeat(5000), &"a-b_c.d ".repeat(200)];
    folder.write_rows("odd.jsonl", &texts.map(|text| json!({"text": text})));
    let lines = folder.run("predict c odd.jsonl").lines;
    let weights = numbers(&lines[0]["attention"]);
    assert_eq!((0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])), Some(15_003));
    assert!(lines.iter().enumerate().all(|(row, line)| line["label"].is_null() == (row == 1)));
    assert!(
        lines
            .iter()
            .all(|line| numbers(&line["attention"]).len() == line["tokens"].as_array().unwrap().len())
    );
}

#[test]
fn without_its_models_it_stops_and_with_no_time_it_does_what_it_can() {
    let folder = study();
    folder.refuses(&format!("{FIT} --dev dev.jsonl"), "give --pretrained none");
    assert!(!folder.path("c").exists());
    let offline = folder.run(&format!("{FIT} --dev dev.jsonl --pretrained none"));
    assert_eq!(kinds(&offline.lines[0]), json!(["ra-svm", "r2a"]));
    assert_eq!(right(&folder.run("predict c test.jsonl").lines, &reviews(30, 2)), 30);
    folder.refuses(&format!("{FIT} --pretrained lab/tiny"), "HF_HUB_OFFLINE is set");

    let hurried = folder.run(&format!("{FIT} --pretrained tiny --time-budget 1e-9"));
    assert!(
        hurried.log.contains("the time ran out for r2a") && hurried.log.contains("no time to read"),
        "{}",
        hurried.log
    );
    assert_eq!(kinds(&hurried.lines[0]), json!(["ra-svm"]));
    assert_eq!(folder.run("predict c test.jsonl").lines.len(), 30);
    assert_eq!(
        kinds(&folder.run(&format!("{FIT} --pretrained tiny --time-budget 1e6")).lines[0]),
        json!(["ra-svm", "marked_words", "all_words"])
    );
    for seconds in ["0", "nan", "1e300"] {
        folder.refuses(&format!("{FIT} --time-budget {seconds}"), "the time budget is a number of seconds");
    }
}

#[test]
fn a_missing_changed_or_unsupported_model_is_named() {
    let folder = study();
    folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained tiny"));
    folder.tiny_model("tiny", 1);
    folder.refuses("predict c test.jsonl", "model.safetensors has changed since the classifier was fitted");
    std::fs::remove_dir_all(folder.path("tiny")).unwrap();
    folder.refuses("predict c test.jsonl", "tiny: the folder is missing");

    for (file, from, to, cause) in [
        ("config.json", "\"bert\"", "\"gpt2\"", "its type is gpt2"),
        ("config.json", "24", "25", "intermediate.dense.weight has the shape"),
        ("config.json", "heads\":2", "heads\":0", "do not fit together"),
        ("vocab.txt", "[SEP]", "sep", "it lacks [SEP]"),
        ("vocab.txt", "price", "price\nmore", "its tokenizer does not fit its weights"),
    ] {
        folder.tiny_model("bad", 0);
        let file = format!("bad/{file}");
        folder.write(&file, String::from_utf8(folder.read(&file)).unwrap().replace(from, to));
        folder.refuses(&format!("{FIT} --pretrained bad"), cause);
    }
    folder.tiny_model("bad", 0);
    folder.write("bad/model.safetensors", "cut");
    folder.refuses(&format!("{FIT} --pretrained bad"), "model.safetensors is damaged");
    folder.refuses(&format!("{FIT} --pretrained ../gone"), "neither a folder nor a name");
    folder.refuses(&format!("{FIT} --pretrained None bad"), "not both");
}

/// Standard output and standard error, with the hub at `url`.
fn online(folder: &Folder, url: &str, arguments: &str) -> [String; 2] {
    let mut command = folder.command(arguments);
    command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", url).env("HF_TOKEN", "for the hub alone");
    let output = command.env("HF_HUB_DOWNLOAD_TIMEOUT", "5").output().unwrap();
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn a_download_that_stalls_halfway_fails_and_leaves_no_part_of_the_file() {
    let folder = study();
    let (_runtime, url) = hub(folder.path("tiny"));
    let [_, log] = online(&folder, &url, &format!("{FIT} --pretrained silent/tiny"));
    assert!(log.contains("the download did not finish") && !folder.path("c").exists(), "{log}");
    let cache = "hub/models--silent--tiny";
    assert_eq!(folder.list(cache), ["blobs", "refs", "snapshots"]);
    assert_eq!(
        folder.list(&format!("{cache}/snapshots/{COMMIT}")),
        ["config.json", "tokenizer_config.json", "vocab.txt"]
    );
    assert_eq!(folder.list(&format!("{cache}/blobs")).len(), 3);
}

#[test]
fn a_revision_may_have_slashes_but_not_leave_the_cache() {
    let folder = study();
    let (_runtime, url) = hub(folder.path("tiny"));
    let fit = |revision| format!("{FIT} --dev synonyms.jsonl --pretrained lab/tiny@{revision}");
    let [info, log] = online(&folder, &url, &fit("refs/pr/1"));
    assert_eq!(
        serde_json::from_str::<Value>(&info).expect(&log)["auto"]["pretrained"][0]["revision"],
        COMMIT
    );
    assert_eq!(folder.read("hub/models--lab--tiny/refs/refs/pr/1"), COMMIT.as_bytes());
    assert_eq!(folder.run_for_text(&fit("refs/pr/1"))[0], info, "the cache has it");
    assert!(online(&folder, &url, &fit("refs/pr/2"))[1].contains("the model has no such revision"));
    for revision in ["refs/../../x", "/main", "refs//1"] {
        folder.refuses(&fit(revision), "neither a folder nor a name");
    }
}

#[test]
fn a_default_model_is_not_whatever_its_main_branch_has() {
    let folder = study();
    let cache = "hub/models--sentence-transformers--all-MiniLM-L6-v2";
    folder.tiny_model(&format!("{cache}/snapshots/{COMMIT}"), 0);
    folder.write(&format!("{cache}/refs/main"), COMMIT);
    folder.refuses(FIT, "cannot use the pretrained model sentence-transformers/all-MiniLM-L6-v2@");
}

#[test]
fn e5_reads_its_prefix_unless_the_classifier_was_fitted_without() {
    let folder = study();
    folder.tiny_model("e5-tiny", 0);
    folder.write_rows("one.jsonl", &[json!({"text": "we came"})]);
    // Neither "query" nor ":" is in its vocabulary.
    assert_eq!(folder.run("states e5-tiny one.jsonl").lines[0]["ids"], json!([2, 1, 1, 9, 10, 3]));
    let info = &folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained e5-tiny")).lines[0];
    assert_eq!(info["auto"]["pretrained"][0]["prefix"], "query: ");
    let rows = in_synonyms(reviews(30, 2));
    folder.write_rows("new.jsonl", &rows);
    let score = || right(&folder.run("predict c new.jsonl").lines, &rows);
    let with_prefix = score();

    // A classifier whose pin has E5's name and no prefix, as the earlier ones have.
    folder.tiny_model("xx-tiny", 0);
    folder.run(&format!("{FIT} --dev synonyms.jsonl --pretrained xx-tiny"));
    assert!(with_prefix + 3 >= score(), "each word still has its own pieces' states");
    let [before, _] = folder.run_for_text("predict c new.jsonl");
    let mut bytes = folder.read("c");
    while let Some(name) = bytes.windows(7).position(|name| name == b"xx-tiny") {
        bytes[name..][..2].copy_from_slice(b"e5");
    }
    folder.write("c", bytes);
    std::fs::remove_dir_all(folder.path("xx-tiny")).unwrap();
    assert_eq!(folder.run_for_text("predict c new.jsonl")[0], before);
}

#[test]
fn a_model_from_the_hub_is_pinned_and_fetched_again_where_it_is_missing() {
    let folder = study();
    let (runtime, url) = hub(folder.path("tiny"));
    let online = |arguments: &str| online(&folder, &url, arguments);
    let [info, log] = online(&format!("{FIT} --dev synonyms.jsonl --pretrained lab/tiny"));
    let pin = serde_json::from_str::<Value>(&info).expect(&log)["auto"]["pretrained"][0].take();
    assert_eq!((&pin["revision"], pin["sha256"].as_object().unwrap().len()), (&json!(COMMIT), 4));
    let [from_cache, _] = folder.run_for_text("predict c test.jsonl");

    std::fs::remove_dir_all(folder.path("hub")).unwrap();
    folder.refuses("predict c test.jsonl", "it needs the pretrained model lab/tiny");
    assert_eq!(online("predict c test.jsonl")[0], from_cache);
    assert!(online(&format!("{FIT} --pretrained nobody/tiny"))[1].contains("the hub has no such model"));
    assert!(online(&format!("{FIT} --dev dev.jsonl --pretrained renamed/tiny"))[1].contains("Wrote c"));
    folder.run(&format!("{FIT} --dev dev.jsonl --pretrained renamed/tiny"));
    drop(runtime);
    let [_, log] = online(&format!("{FIT} --dev dev.jsonl"));
    assert!(log.contains("the hub cannot be reached") && log.contains("built-in methods alone"), "{log}");
}

#[test]
fn compare_can_withhold_the_rationales_and_needs_its_models_too() {
    let folder = study();
    for split in ["train", "dev", "test"] {
        folder.write(&format!("task/{split}.jsonl"), folder.read(&format!("{split}.jsonl")));
    }
    let bare = "[[variants]]\nname = 'bare'\nmethod = 'auto'\nrationales = false";
    folder.write("e.toml", format!("tasks = ['task']\nmethods = ['auto']\nseeds = 1\n{bare}"));
    folder.refuses("compare e.toml", "give --pretrained none");
    folder.run_for_text("compare e.toml --steps 20 --pretrained tiny");
    let results = &folder.findings()[0]["results"];
    let found = [0, 1].map(|arm| kinds(&results[arm]["trials"][0]));
    assert_eq!(
        found,
        [json!(["ra-svm", "marked_words", "all_words"]), json!(["svm", "marked_words", "all_words"])]
    );
}

#[test]
fn the_predictions_route_says_to_try_again_while_its_model_cannot_be_had() {
    let folder = study();
    folder.project("p", "", &signed(reviews(30, 0)));
    folder.project("synonyms", "", &signed(in_synonyms(reviews(30, 1))));
    let owner = folder.owner_token();
    let server = Server::start(&folder, "--pretrained tiny");
    let job = server.call("POST /projects/p/jobs", &owner, json!({"kind": "classifier", "dev": "synonyms"}));
    let job = server.wait_for_job(&format!("/projects/p/jobs/{}", text(&job["id"])), &owner, |_| false);
    assert_eq!(job["state"], "done", "{job}");
    let predict = || server.send("POST /projects/p/predictions", &owner, r#"{"texts": ["awful"]}"#);
    std::fs::rename(folder.path("tiny"), folder.path("away")).unwrap();
    let (status, cause) = predict();
    assert!(status == 503 && cause.contains("it needs the pretrained model"), "{status} {cause}");
    std::fs::rename(folder.path("away"), folder.path("tiny")).unwrap();
    assert_eq!(predict().0, 200);
}
