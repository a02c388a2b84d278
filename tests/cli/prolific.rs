//! Prolific's preset, and its signed links. The fixture's keys and tokens are made up, in the form that it documents.

use serde_json::{Value, json};

use crate::fixtures;
use crate::server::{Server, host, texts};
use crate::support::Folder;

#[test]
fn a_platform_needs_a_limit_or_the_word_that_there_is_none() {
    let folder = Folder::on_sqlite();
    folder.refuses("project create p --labels a,b --platform prolific", "--worker-limit");
    folder.run("project create p --labels a,b");
    for platform in ["--platform prolific", "--id-parameter pid --completion-code C0DE"] {
        folder.refuses(&format!("project set p {platform}"), "--worker-limit");
    }
    folder.run("project set p --platform prolific --worker-limit 0");
    folder.run("project set p --overlap 2");
}

#[test]
fn only_a_link_that_is_signed_for_this_study_and_participant_lets_a_newcomer_in() {
    let signed: Value =
        serde_json::from_slice(&std::fs::read(fixtures::path("signed-links.json")).unwrap()).unwrap();
    let ((_runtime, url), folder) = (host(signed["keys"].to_string().into()), Folder::on_sqlite());
    let options =
        "--platform prolific --worker-limit 5 --prolific-domain r2a.example.org --prolific-workspace ws";
    let invite = folder.project("p", options, &texts(&["a"]));
    let server = Server::start(&folder, &format!("--prolific-keys-url {url}"));
    let enter = |worker: &str, signature: &str| {
        let (signature, key) = (&signed["tokens"][signature], "a key that only her browser has kept");
        let request =
            json!({"invite": invite, "worker": worker, "session": "s1", "signature": signature, "key": key});
        server.send("POST /sessions", "", request.to_string()).0
    };
    for signature in
        ["none", "expired", "other domain", "other workspace", "other session", "other key", "unknown key"]
    {
        assert_eq!(enter("pid", signature), 403, "{signature}");
    }
    assert_eq!([enter("another", "good"), enter("pid", "good"), enter("pid", "expired")], [403, 200, 200]);
    assert_eq!(folder.run("project workers p").lines.len(), 1);
}
