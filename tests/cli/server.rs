//! A running `r2a serve`, and a client for its API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, until};

pub struct Process(pub Child);

impl Process {
    /// Its standard error goes to the folder's `log`.
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        let log = std::fs::File::options().create(true).append(true).open(folder.path("log")).unwrap();
        Self(folder.command(arguments).process_group(0).stdout(Stdio::piped()).stderr(log).spawn().unwrap())
    }

    /// To it and its children.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} -- -{}", self.0.id());
        assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    }
}

/// Kills it outright, with no chance to tidy up.
impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub struct Server {
    pub process: Process,
    pub address: String,
    /// The last word that it printed, which on a first start is the owner's link.
    pub link: String,
    agent: ureq::Agent,
}

impl Server {
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        Self::start_at(folder, "127.0.0.1:0", arguments)
    }

    pub fn start_at(folder: &Folder, address: &str, arguments: &str) -> Self {
        Self::of(Process::start(folder, &format!("serve --addr {address} {arguments}")))
    }

    pub fn of(mut process: Process) -> Self {
        let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines();
        let [first, second] = [(); 2].map(|()| lines.next().expect("the server starts").unwrap());
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_idle_connections(0)
            .proxy(None)
            .build()
            .into();
        Self {
            process,
            address: first.split('/').nth(2).unwrap().into(),
            link: second.rsplit(' ').next().unwrap().into(),
            agent,
        }
    }

    pub fn get(&self, path: &str, header: &str) -> (String, Vec<u8>) {
        self.exchange(&format!("GET {path} HTTP/1.0\r\n{header}"))
    }

    /// The head and the body of the answer to this head, exactly as they were sent.
    pub fn exchange(&self, head: &str) -> (String, Vec<u8>) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{head}\r\n\r\n").unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let body =
            response.split_off(response.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8(response).unwrap(), body)
    }

    /// `route` is a method and a path under /api/v1. An empty token is none.
    pub fn send(&self, route: &str, token: &str, body: impl AsRef<[u8]>) -> (u16, String) {
        let (method, path) = route.split_once(' ').unwrap();
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}/api/v1{path}", self.address));
        if !token.is_empty() {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut response = match body.as_ref() {
            [] => self.agent.run(request.body(()).unwrap()),
            bytes => self.agent.run(request.body(bytes).unwrap()),
        }
        .unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// The answer to a request that must succeed. A null body is none.
    #[track_caller]
    pub fn call(&self, route: &str, token: &str, body: Value) -> Value {
        let (status, text) =
            self.send(route, token, if body.is_null() { String::new() } else { body.to_string() });
        assert!((200..300).contains(&status), "{route}: {status} {text}");
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
    }

    #[track_caller]
    pub fn enter(&self, invite: &str, worker: &str) -> String {
        self.enter_with(json!({"invite": invite, "worker": worker}))
    }

    #[track_caller]
    pub fn enter_with(&self, request: Value) -> String {
        text(&self.call("POST /sessions", "", request)["token"])
    }

    /// Gives each item this label until there is none, and returns what came in its place.
    #[track_caller]
    pub fn finish(&self, token: &str, label: &str) -> Value {
        loop {
            let next = self.next(token);
            if next["state"] != "item" {
                return next;
            }
            self.call(&annotation(&next), token, json!({"label": label}));
        }
    }

    #[track_caller]
    pub fn next(&self, token: &str) -> Value {
        self.call("POST /next", token, Value::Null)
    }

    /// The job at this path once `reached` holds of it, or else once it has ended.
    pub fn wait_for_job(&self, path: &str, owner: &str, reached: impl Fn(&Value) -> bool) -> Value {
        let mut job = Value::Null;
        until(|| {
            job = self.call(&format!("GET {path}"), owner, Value::Null);
            reached(&job) || !["queued", "running"].contains(&&text(&job["state"])[..])
        });
        job
    }

    /// Runs a job of the project `p`, which must succeed.
    #[track_caller]
    pub fn finish_job(&self, owner: &str, request: Value) -> Value {
        let job = self.call("POST /projects/p/jobs", owner, request);
        let job = self.wait_for_job(&format!("/projects/p/jobs/{}", text(&job["id"])), owner, |_| false);
        assert_eq!(job["state"], "done", "{job}");
        job
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

/// The route that takes the answer to an item from `next`.
pub fn annotation(item: &Value) -> String {
    format!("PUT /leases/{}/annotation", text(&item["lease"]))
}

impl Folder {
    /// Makes a project with the labels good, bad and costly, imports the rows, and returns its invite.
    /// They go out in their order, unless the options say otherwise.
    pub fn project(&self, name: &str, options: &str, rows: &[Value]) -> String {
        let order = if options.contains("--order") { "" } else { "--order import" };
        let created = self.run(&format!("project create {name} --labels good,bad,costly {order} {options}"));
        self.write_rows("items.jsonl", rows);
        self.run(&format!("project import {name} items.jsonl"));
        text(&created.lines[0]["invite"])
    }

    pub fn owner_token(&self) -> String {
        text(&self.run("owner-token").lines[0]["token"])
    }
}

/// Serves these bytes on loopback while the runtime lives, and gives their URL.
pub fn host(bytes: Vec<u8>) -> (tokio::runtime::Runtime, String) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/file", listener.local_addr().unwrap());
    let app = axum::Router::new().route("/file", axum::routing::get(async || bytes));
    runtime.spawn(axum::serve(listener, app).into_future());
    (runtime, url)
}

pub fn texts(texts: &[&str]) -> Vec<Value> {
    texts.iter().zip(1..).map(|(text, id)| json!({"id": format!("t{id}"), "text": text})).collect()
}
