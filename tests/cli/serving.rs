//! A saved classifier at work for other programs: behind `serve`, and on an open pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::{Process, Server};
use crate::support::{Folder, pick, reviews};

pub const TOKEN: &str = "a-token-of-my-own";

impl Folder {
    /// Fits `c`, and serves it for [`TOKEN`].
    pub fn serve_classifier(&self, arguments: &str) -> Server {
        self.write_rows("train.jsonl", &reviews(30, 0));
        self.run("fit --method ra-svm --train train.jsonl --out c");
        let mut command = self.command(&format!("serve --addr 127.0.0.1:0 --classifier c {arguments}"));
        command.env("R2A_PREDICT_TOKEN", TOKEN).stdout(Stdio::piped()).stderr(Stdio::null());
        Server::of(Process(command.spawn().unwrap()))
    }
}

#[test]
fn many_clients_at_once_each_get_what_predict_prints() {
    let folder = Folder::on_sqlite();
    let server = folder.serve_classifier("--rate-limit 5");
    let rows = reviews(96, 1);
    folder.write_rows("new.jsonl", &rows);
    let printed = folder.run("predict c new.jsonl").lines;
    std::thread::scope(|scope| {
        for (rows, printed) in rows.chunks(3).zip(printed.chunks(3)) {
            let texts: Vec<_> = rows.iter().map(|row| &row["text"]).collect();
            let server = &server;
            scope.spawn(move || {
                let Value::Array(found) = server.call("POST /predict", TOKEN, json!({"texts": texts})) else {
                    panic!()
                };
                let keys = "label probabilities tokens attention evidence";
                assert_eq!(pick(&found, keys), pick(printed, keys));
            });
        }
    });
    for (body, status) in [
        (json!({"texts": []}), 200),
        (json!({"texts": [""]}), 200),
        (json!({"texts": vec!["a"; 1001]}), 422),
        (json!({"texts": ["a"], "question": "mood"}), 422),
        (json!({"text": "a"}), 422),
    ] {
        assert_eq!(server.send("POST /predict", TOKEN, body.to_string()).0, status);
    }
    assert!((0..20).any(|_| server.send("POST /predict", "a guess", "").0 == 429));
}

#[test]
fn it_always_needs_a_token_and_prints_one_if_it_is_given_none() {
    let folder = Folder::on_sqlite();
    drop(folder.serve_classifier(""));
    let mut process = Process::start(&folder, "serve --addr 127.0.0.1:0 --classifier c");
    let printed = BufReader::new(process.0.stdout.take().unwrap()).lines().nth(2).unwrap().unwrap();
    let (page, token) = printed.rsplit(' ').next().unwrap().split_once("#token=").unwrap();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let ask = |token: &str| {
        let request = agent.post(page.replace("/try", "/api/v1/predict"));
        request.header("Authorization", format!("Bearer {token}")).send(r#"{"texts": ["awful"]}"#).is_ok()
    };
    assert!(agent.get(page).call().is_ok() && ask(token) && !ask(TOKEN) && !ask(""));
    let empty = folder.command("serve --classifier c").env("R2A_PREDICT_TOKEN", " ").output().unwrap();
    assert!(String::from_utf8(empty.stderr).unwrap().contains("R2A_PREDICT_TOKEN is empty"));
    folder.refuses("serve --classifier train.jsonl", "cannot use train.jsonl");
}

#[test]
fn each_line_of_an_open_pipe_is_answered_before_the_next_is_sent() {
    let folder = Folder::on_sqlite();
    let mut rows = reviews(30, 0);
    folder.write_rows("train.jsonl", &rows);
    folder.run("fit --method svm --train train.jsonl --out one");
    rows.iter_mut()
        .for_each(|row| (row["question"], row["question_kind"]) = (json!("topics"), json!("many")));
    folder.write_rows("train.jsonl", &rows);
    folder.run("fit --method svm --train train.jsonl --out many");
    for arguments in ["one -", "many -", "one /dev/stdin", "one - --from text"] {
        let mut command = folder.command(&format!("predict {arguments}"));
        let mut process = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut input = process.0.stdin.take().unwrap();
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        for row in &rows[..3] {
            let line = if arguments.contains("text") {
                crate::server::text(&row["text"])
            } else {
                json!({"text": row["text"]}).to_string()
            };
            writeln!(input, "{line}").unwrap();
            let answer = lines.recv_timeout(Duration::from_secs(120)).expect(arguments);
            assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["label"], row["label"], "{arguments}");
        }
        drop(input);
        assert!(process.0.wait().unwrap().success());
    }
}
