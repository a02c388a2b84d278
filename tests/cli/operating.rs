//! Logs, metrics, readiness and an orderly end.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::postgres::PASSWORD;
use crate::server::{Server, annotation, texts};
use crate::support::{Folder, until};

#[test]
fn a_request_in_hand_is_answered_before_the_server_ends() {
    let folder = Folder::new();
    let invite = folder.project("p", "", &texts(&["a"]));
    let mut server = Server::start(&folder, "");
    let token = server.enter(&invite, "ann");
    let (route, body) =
        (annotation(&server.next(&token)).replace("PUT ", "PUT /api/v1"), r#"{"label": "bad"}"#);
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let headers =
        format!("Authorization: Bearer {token}\r\nContent-Length: {}\r\nExpect: 100-continue", body.len());
    write!(stream, "{route} HTTP/1.1\r\nHost: r2a\r\n{headers}\r\n\r\n").unwrap();
    stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    server.process.signal("TERM");
    until(|| TcpStream::connect(&server.address).is_err());
    let mut reply = String::new();
    stream.write_all(body.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200") && server.process.0.wait().unwrap().success(), "{reply}");
    assert!(!folder.path("data/r2a.sqlite-wal").exists());
    assert_eq!(folder.run("project export p").lines[0]["label"], "bad");
}

#[test]
fn the_log_and_the_metrics_count_routes_and_name_nobody() {
    let folder = Folder::new();
    let (invite, owner) = (folder.project("zebra", "", &texts(&["a"])), folder.owner_token());
    let server = Server::start(&folder, "--log-format json --log-requests");
    for _ in 0..2 {
        server.call("GET /projects/zebra", &owner, Value::Null);
    }
    server.get(&format!("/annotate?invite={invite}"), "Accept: */*");
    server.exchange("ZEBRA /zebra HTTP/1.0");
    let [metrics, log] = [server.get("/metrics", "Accept: */*").1, folder.read("log")]
        .map(|bytes| String::from_utf8(bytes).unwrap());
    for line in [
        r#"r2a_request_duration_seconds_count{method="GET",route="/api/v1/projects/{project}",status="200"} 2"#,
        r#"r2a_request_duration_seconds_count{method="other",route="other",status="404"} 1"#,
        r#"r2a_jobs{state="queued"} 0"#,
        "r2a_database_up 1",
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line}\n{metrics}");
    }
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&lines[2]["route"], &lines[2]["status"]], [&json!("/annotate"), &json!(200)]);
    let all = (metrics + &log).to_lowercase();
    assert!(["zebra", &invite, &owner].iter().all(|secret| !all.contains(secret)), "{all}");
}

#[test]
fn a_server_is_unready_while_postgres_is_away_and_then_carries_on() {
    let folder = Folder::on_postgres();
    let invite = folder.project("p", "", &texts(&["a", "b"]));
    let server = Server::start(&folder, "");
    let (token, says) =
        (server.enter(&invite, "ann"), |path, status| server.get(path, "A: b").0.contains(status));
    server.call(&annotation(&server.next(&token)), &token, json!({"label": "bad"}));
    assert!(says("/readyz", " 200 "));

    folder.postgres().kill();
    assert!(says("/readyz", " 503 ") && says("/healthz", " 200 "));
    folder.refuses("project list", "cannot use the database 127.0.0.1:");
    folder.postgres().start();
    until(|| says("/readyz", " 200 ") && server.send("POST /next", &token, "").1.contains("\"t2\""));
    assert_eq!(folder.run("project export p").lines.len(), 1);

    // No request fails for a connection from before a restart.
    folder.postgres().start();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert!((0..10).all(|_| says("/readyz", " 200 ") && server.send("POST /next", &token, "").0 == 200));

    let mistyped = format!("project list --database {}?sslmod=verify-full", folder.postgres().url());
    let refusal = folder.command(&mistyped).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("unknown parameter"));
    let wrong = folder.postgres().url().replace(PASSWORD, &format!("not-{PASSWORD}"));
    let refusal = folder.command(&format!("project list --database {wrong}")).output().unwrap().stderr;
    let all = String::from_utf8([refusal, folder.read("log")].concat()).unwrap();
    assert!(all.matches("password authentication failed").count() == 1 && !all.contains(PASSWORD), "{all}");
}

#[test]
fn postgres_under_any_name_but_loopbacks_must_show_a_certificate() {
    let folder = Folder::on_postgres();
    // It is this machine, but does not look it.
    let url = folder.postgres().url().replace("127.0.0.1", "127.1");
    folder.refuses(&format!("project list --database {url}"), "its certificate is checked");
    assert!(folder.run(&format!("project list --database {url}?sslmode=disable")).lines.is_empty());
}

#[test]
fn a_nul_in_a_name_is_the_callers_fault() {
    let folder = Folder::new();
    let (invite, owner) = (folder.project("p", "", &texts(&["a"])), folder.owner_token());
    let server = Server::start(&folder, "");
    for (route, token, body) in [
        ("GET /projects/a%00", &owner, ""),
        ("GET /projects/p/jobs/%00", &owner, ""),
        ("POST /projects/p/erasures", &owner, r#"{"worker": "\u0000"}"#),
        ("POST /leases/%00/renewal", &server.enter(&invite, "ann"), ""),
    ] {
        assert!(matches!(server.send(route, token, body).0, 404 | 422), "{route}");
    }
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let [script, _] = Folder::new().run_for_text("completions bash");
    let ask = "COMP_WORDS=(r2a worker --pre); COMP_CWORD=2; _r2a r2a --pre worker; echo ${COMPREPLY[@]}";
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{script}\n{ask}").unwrap();
    let offered = std::process::Command::new("bash").arg(file.path()).output().unwrap().stdout;
    assert_eq!(String::from_utf8(offered).unwrap(), "--pretrained\n");
}
