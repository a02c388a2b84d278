use std::io::Read;

use flate2::read::GzDecoder;

use crate::server::Server;
use crate::support::Folder;
use crate::train::sources;

#[test]
fn the_given_bundle_is_served_compressed_and_cacheable() {
    let folder = sources();
    folder.run("train --source stars --out b --updates 1");
    let server = Server::start(&folder, "--model b");
    let (head, body) = server.get("/model.r2a", "Accept-Encoding: br, gzip");
    let mut plain = Vec::new();
    GzDecoder::new(&body[..]).read_to_end(&mut plain).unwrap();
    assert!(head.contains("content-encoding: gzip") && plain == folder.read("b"));
    assert!(server.get("/model.r2a", "Accept-Encoding: gzip;q=0").1 == plain);

    let cached =
        format!("If-None-Match: {}", head.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap());
    let (head, body) = server.get("/model.r2a", &cached);
    assert!(head.starts_with("HTTP/1.0 304") && body.is_empty(), "{head}");
    let (head, _) = Server::start(&folder, "").get("/model.r2a", &cached);
    assert!(head.starts_with("HTTP/1.0 200"), "another bundle has another tag: {head}");
}

#[test]
fn the_binary_serves_the_app_from_any_folder() {
    let folder = Folder::new();
    let server = Server::start(&folder, "");
    for (path, expected) in [
        ("/healthz", "200 OK"),
        ("/?backend=cpu", "location: console?backend=cpu"),
        ("/console", "text/html"),
        ("/playground/", "location: ../playground"),
        ("/playground", "text/html"),
        ("/x", "404"),
    ] {
        let (head, _) = server.get(path, "Accept: */*");
        assert!(head.contains(expected), "{path}: {head}");
    }
    folder.refuses(&format!("serve --addr {}", server.address), "cannot listen on");
}

#[test]
fn a_site_replaces_an_earlier_one_and_no_other_page() {
    let folder = Folder::new();
    for _ in 0..2 {
        assert_eq!(folder.run("site --out a/b").lines[0]["page"], "a/b/index.html");
    }
    folder.write("mine/index.html", "mine");
    folder.refuses("site --out mine", "would be lost");
    folder.refuses("site --out new --model mine/index.html", "cannot use");
    assert!(!folder.path("new").exists());
}
