use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use r2a_shared::random::seeded;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::postgres::Postgres;

pub const R2A: &str = env!("CARGO_BIN_EXE_r2a");

/// A scratch folder that commands run in, and their database if it is not a file there.
pub struct Folder(TempDir, Option<Postgres>);

pub struct Printed {
    pub lines: Vec<Value>,
    pub log: String,
}

impl Folder {
    pub fn new() -> Self {
        if Postgres::is_asked_for() { Self::on_postgres() } else { Self::on_sqlite() }
    }

    pub fn on_sqlite() -> Self {
        Self(TempDir::new().unwrap(), None)
    }

    pub fn on_postgres() -> Self {
        Self(TempDir::new().unwrap(), Some(Postgres::new()))
    }

    pub fn postgres(&self) -> &Postgres {
        self.1.as_ref().unwrap()
    }

    /// All that the database holds: SQLite's every byte, or PostgreSQL's rows.
    pub fn stored(&self) -> String {
        let bytes = || [self.read("data/r2a.sqlite"), self.read("data/r2a.sqlite-wal")].concat();
        self.1.as_ref().map_or_else(|| String::from_utf8_lossy(&bytes()).into(), Postgres::dump)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names in this folder within it, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = r2a_files::entries(&self.path(name)).unwrap();
        entries.iter().map(|path| path.file_name().unwrap().to_string_lossy().into()).collect()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_rows(&self, name: &str, rows: &[Value]) {
        self.write(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    }

    /// `r2a` with these space-separated arguments, with its data here, and on the CPU unless they say otherwise.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(R2A);
        command.current_dir(&self.0).args(arguments.split_whitespace());
        // No test reaches the hub, or reads what its user has downloaded.
        command
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HOME", self.0.path())
            .env_remove("HF_HUB_CACHE")
            .env_remove("HF_TOKEN");
        let defaults = match arguments.split(' ').next() {
            Some("serve" | "worker" | "project" | "owner-token" | "backup" | "restore") => {
                vec![("--data-dir", Some("data".into())), ("--database", self.1.as_ref().map(Postgres::url))]
            }
            Some("data" | "convert" | "site" | "completions" | "replay") => Vec::new(),
            _ => vec![("--device", Some("cpu".into()))],
        };
        for (flag, value) in defaults.into_iter().filter(|(flag, _)| !arguments.contains(flag)) {
            command.args(value.map(|value| format!("{flag}={value}")));
        }
        command
    }

    /// Standard output and standard error.
    #[track_caller]
    pub fn run_for_text(&self, arguments: &str) -> [String; 2] {
        let output = self.command(arguments).output().unwrap();
        let [text, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "r2a {arguments}: {log}");
        [text, log]
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        let [text, log] = self.run_for_text(arguments);
        Printed {
            lines: serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect(),
            log,
        }
    }

    /// The experiments in `compare`'s results.
    pub fn findings(&self) -> Value {
        serde_json::from_slice::<Value>(&self.read("comparison/results.json")).unwrap()["experiments"].take()
    }

    /// Asserts a clean failure, not a panic, whose message holds `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.command(arguments).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && log.contains(cause),
            "r2a {arguments}: {}: {log}",
            output.status
        );
    }
}

/// Reviews whose label depends on the highlighted word alone. There are three classes.
pub fn reviews(count: usize, seed: u64) -> Vec<Value> {
    let classes = [
        ("bad", ["awful", "terrible", "horrible"]),
        ("good", ["wonderful", "excellent", "delicious"]),
        ("costly", ["expensive", "costly", "price"]),
    ];
    let filler = ["we", "came", "on", "monday", "with", "two", "friends", "by", "train", "the", "table"];
    let mut random = seeded(seed, "reviews", 0);
    let review = |index: usize| {
        let (label, words) = classes[index % 3];
        let mut some = |count| filler.sample(&mut random, count).copied().collect::<Vec<_>>().join(" ");
        let (before, after) = (some(1 + index % 4), some(1 + index % 5));
        let word = words.choose(&mut random).unwrap();
        let start = before.len() + 1;
        json!({"id": index, "text": format!("{before} {word} {after}"), "label": label, "rationales": [[start, start + word.len()]]})
    };
    (0..count).map(review).collect()
}

/// As annotations, by "ann".
pub fn signed(mut rows: Vec<Value>) -> Vec<Value> {
    rows.iter_mut().for_each(|row| row["annotator"] = json!("ann"));
    rows
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(900), "it never came to pass");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// For each row, its values at these space-separated keys.
pub fn pick(rows: &[Value], keys: &str) -> Value {
    rows.iter().map(|row| keys.split(' ').map(|key| row[key].clone()).collect::<Value>()).collect()
}

pub fn without(key: &str, mut rows: Vec<Value>) -> Vec<Value> {
    rows.iter_mut().for_each(|row| drop(row.as_object_mut().unwrap().remove(key)));
    rows
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().expect("a number, and so not NaN")).collect()
}

#[track_caller]
pub fn assert_same_attention(found: &[Value], expected: &[Value], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found["tokens"], expected["tokens"]);
        let mut pairs = numbers(&found["attention"]).into_iter().zip(numbers(&expected["attention"]));
        assert!(pairs.all(|(a, b)| (a - b).abs() <= tolerance), "{found}\nis not\n{expected}");
    }
}

/// Compares every probability, and every word's weight.
#[track_caller]
pub fn assert_same_predictions(found: &[Value], expected: &[Value], tolerance: f64) {
    assert_same_attention(found, expected, tolerance);
    for (found, expected) in found.iter().zip(expected) {
        for (label, probability) in expected["probabilities"].as_object().unwrap() {
            let difference = found["probabilities"][label].as_f64().unwrap() - probability.as_f64().unwrap();
            assert!(difference.abs() <= tolerance, "{found}\nis not\n{expected}");
        }
    }
}

/// The mean attention that `lines` give to the highlighted word of each of [`reviews`].
pub fn attention_on_highlights(lines: &[Value], rows: &[Value]) -> f64 {
    let weight = |(line, row): (&Value, &Value)| {
        let word = line["tokens"].as_array().unwrap().iter().position(|span| *span == row["rationales"][0]);
        numbers(&line["attention"])[word.unwrap()]
    };
    lines.iter().zip(rows).map(weight).sum::<f64>() / rows.len() as f64
}
