use std::io::{BufRead, BufReader};
use std::process::Stdio;

use r2a_shared::classroom::Exhibits;
use serde_json::{Value, json};

use crate::support::{Folder, reviews, without};

fn tasks(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (name, seed) in names.iter().zip((0..).step_by(4)) {
        for (split, count, offset) in [("train", 24, 0), ("dev", 12, 1), ("test", 30, 2), ("large", 60, 3)] {
            folder.write_rows(&format!("{name}/{split}.jsonl"), &reviews(count, seed + offset));
        }
    }
    folder
}

fn accuracies(findings: &Value) -> Vec<&Value> {
    findings[0]["results"].as_array().unwrap().iter().map(|result| &result["accuracy"]).collect()
}

#[test]
fn its_figures_are_those_of_fit_and_predict() {
    let folder = tasks(&["a"]);
    let [text, _] = folder.run_for_text("compare --task a --methods svm,trans --seeds 2 --seed 5 --steps 3");
    let [svm, trans] = [0, 1].map(|place| folder.findings()[0]["results"][place].take());
    let right = [5, 6].map(|seed| {
        folder.run(&format!(
            "fit --method trans --train a/train.jsonl --dev a/dev.jsonl --out c --steps 3 --seed {seed}"
        ));
        let lines = folder.run("predict c a/test.jsonl").lines;
        lines.iter().zip(reviews(30, 2)).filter(|(line, row)| line["label"] == row["label"]).count() as f64
            / 0.3
    });
    let (mean, deviation) = ((right[0] + right[1]) / 2.0, (right[0] - right[1]).abs() / 2f64.sqrt());
    assert!(
        mean < 95.0 && text.contains(&format!("| trans  | {mean:.1} ±{deviation:.1}")),
        "{right:?} {text}"
    );
    let [low, gain, high] = ["low", "mean", "high"].map(|key| trans["difference"][key].as_f64().unwrap());
    assert!(
        (gain - (mean - svm["accuracy"]["mean"].as_f64().unwrap())).abs() < 1e-9 && low < gain && gain < high
    );
}

#[test]
fn a_killed_run_resumes_and_changed_data_is_fitted_again() {
    let (folder, arguments) = (tasks(&["a"]), "compare --task a --methods svm,ra-trans --steps 20");
    let mut child = folder.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.starts_with("ra-trans on a")));
    child.kill().and_then(|()| child.wait()).unwrap();
    let [resumed, log] = folder.run_for_text(arguments);
    assert!(!log.contains("svm on a") && log.contains("of 6 fits were already done"), "{log}");
    assert_eq!(resumed, folder.run_for_text(&format!("{arguments} --out fresh"))[0]);

    folder.write_rows("a/test.jsonl", &reviews(30, 9));
    assert!(folder.run_for_text("compare --task a --methods svm")[1].contains("svm on a"));
}

#[test]
fn configs_share_their_bundles_and_make_one_report() {
    let folder = tasks(&["data/a", "data/b"]);
    std::fs::remove_file(folder.path("data/b/large.jsonl")).unwrap();
    let common = "seeds = 1\nfit = { steps = 5, lambda = [1] }\ntrain = { source = ['a', 'b'], updates = 2 }";
    for (name, keys) in [
        ("accuracy", "title = '<script>'\ntasks = ['a', 'b']\nmethods = ['r2a', 'oracle']"),
        (
            "curves",
            "kind = 'curves'\ntasks = ['a']\nsizes = [6, 40]\nagainst = 'plain'\nmethods = ['ra-svm']\n\
             variants = [{ name = 'plain', method = 'svm', large = true }]",
        ),
        ("attention", "kind = 'attention'\ntasks = ['a']"),
        ("alignment", "kind = 'alignment'\ntasks = ['a']\nshow = 'shown.jsonl'"),
    ] {
        folder.write(&format!("{name}.toml"), format!("{common}\n{keys}"));
    }
    folder.write_rows(
        "shown.jsonl",
        &(0..30).map(|number| json!({"text": format!("shown {number}")})).collect::<Vec<_>>(),
    );
    let [text, log] =
        folder.run_for_text("compare accuracy.toml curves.toml attention.toml alignment.toml --data data");
    assert_eq!(
        [log.matches("Training the bundle").count(), log.matches("The oracle for").count()],
        [2, 1],
        "{log}"
    );
    let own_sources = log.lines().filter(|line| line.contains("3 classes")).map(|line| &line[..1]);
    assert_eq!(own_sources.collect::<Vec<_>>(), ["b", "a"], "a task is not its own source");
    assert!(text.contains("b: oracle is left out"), "{text}");

    let findings = folder.findings();
    assert_eq!(
        accuracies(&findings).iter().map(|found| found.is_null()).collect::<Vec<_>>(),
        [false, false, false, false, true, true]
    );
    let points = findings[1]["results"].as_array().unwrap();
    assert_eq!(points.iter().map(|point| &point["rows"]).collect::<Vec<_>>(), [6, 24, 6, 40]);
    assert!(points[1]["rows_to_match"].is_object());
    let distance = |key: &str| findings[2]["results"][0][key].as_f64().unwrap();
    assert!(distance("rationale") < distance("even"), "the oracle attends to the deciding word: {text}");
    assert_eq!(findings[3]["results"][0]["source"].as_array().unwrap().len(), 24);

    let shown =
        Exhibits::from_json(str::from_utf8(&folder.read("comparison/classroom.json")).unwrap()).unwrap();
    assert_eq!(shown.curves[0].lines[0].points[1].mean, points[1]["accuracy"]["mean"]);
    let map = &shown.maps[0];
    assert!(map.target.len() == 24 && map.target.iter().all(|point| point.text.starts_with("shown")));
    assert_eq!(map.mixing, findings[3]["results"][0]["mixing"]);

    let page = String::from_utf8(folder.read("comparison/report.html")).unwrap();
    assert_eq!([page.matches("<section").count(), page.matches("<figure").count()], [4, 6]);
    assert!(
        page.contains("&lt;script&gt;")
            && ["<script", "src=", "url(", "NaN"].iter().all(|bad| !page.contains(bad))
    );
}

#[test]
fn faults_in_any_task_or_config_are_named_before_anything_is_fitted() {
    let folder = tasks(&["a", "odd", "bare"]);
    folder.write_rows("odd/test.jsonl", &[json!({"text": "x", "label": "new"})]);
    folder.write_rows("bare/train.jsonl", &without("rationales", reviews(6, 0)));
    folder.refuses(
        "compare --tasks a odd",
        "test.jsonl, line 1: the label \"new\" is not in the training file",
    );
    folder.refuses(
        "compare --tasks a bare --methods svm,ra-svm",
        "none of the 6 training rows has a highlight",
    );
    folder.refuses("compare", "there are no tasks");
    for (keys, cause) in [
        ("show = 'a/test.jsonl'", "show needs kind"),
        ("seed = 2", "unknown field `seed`"),
        ("methods = ['svm', 'svm']", "\"svm\" is listed twice"),
        ("against = 'best'", "against = \"best\" is none of"),
        ("fit.set.gamma = [1]", "\"gamma\" is not a setting"),
        ("sizes = [9]", "sizes need kind = \"curves\""),
        ("train.source = ['missing']", "missing is not a folder"),
        ("kind = 'curves'\nsizes = [2]", "too few rows for 3 classes"),
    ] {
        folder.write("bad.toml", format!("tasks = ['a']\n{keys}"));
        folder.refuses("compare bad.toml", cause);
    }
    assert!(!folder.path("comparison").exists());
}

#[test]
fn a_curve_leaves_out_a_point_whose_rows_have_no_highlight() {
    let folder = tasks(&["a"]);
    folder.write_rows("a/train.jsonl", &[without("rationales", reviews(59, 0)), reviews(1, 9)].concat());
    folder.write(
        "c.toml",
        "kind = 'curves'\ntasks = ['a']\nsizes = [3, 60]\nfit.set = { c = 1, variance = 1 }",
    );
    let [text, _] = folder.run_for_text("compare c.toml --methods ra-svm");
    assert!(
        text.contains("A point is left out: ra-svm on a, 3 rows") && text.contains("| method | 60 rows"),
        "{text}"
    );
}

#[test]
fn rows_shared_with_the_test_set_are_reported_beside_the_results() {
    let folder = tasks(&["a"]);
    folder.write_rows("a/test.jsonl", &[reviews(6, 2), reviews(2, 0)].concat());
    let [text, log] = folder.run_for_text("compare --task a --methods svm");
    let page = String::from_utf8(folder.read("comparison/report.html")).unwrap();
    for output in [text, log, page, folder.findings().to_string()] {
        assert!(output.contains("2 of 8 rows have a text that is also in a/train.jsonl"), "{output}");
    }
}
