//! What each token opens, and the limit on requests.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text, texts};
use crate::serving::TOKEN;
use crate::support::Folder;

/// Beside the owner's routes, under `/projects/{project}` unless they start with a slash. Each role has the earlier ones' too.
const ROUTES: [(&str, &str); 3] = [
    ("predictor", "POST predictions"),
    (
        "viewer",
        "GET /access, GET /choices, GET /projects, GET , GET agreement, GET disagreements, GET figures, GET jobs, GET learner, \
        GET live-view, GET opinions, GET proposals, GET report, GET report/file, POST searches, GET shares, GET shares/file, GET text",
    ),
    (
        "reviewer",
        "POST annotations, POST first-texts, POST passage-searches, POST review-searches, POST reviews, POST settlements",
    ),
];

#[test]
fn every_described_route_needs_a_token_that_it_names() {
    let folder = Folder::new();
    let (invite, owner) = (folder.project("p", "", &texts(&["a"])), folder.owner_token());
    folder.project("q", "", &texts(&["a"]));
    let server = folder.serve_classifier("--pretrained none");
    let worker = server.enter(&invite, "ann");
    let team = ROUTES.map(|(role, _)| (role, folder.member("p", role, role)));
    let description = server.call("GET /openapi.json", "", Value::Null);
    let (mut open, mut given) = (Vec::new(), Vec::new());
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let route = format!("{} {}", method.to_uppercase(), path.strip_prefix("/api/v1").unwrap());
            let schemes = operation["security"].as_array().into_iter().flatten();
            let needed: Vec<_> =
                schemes.flat_map(|own| own.as_object().unwrap().keys()).map(String::as_str).collect();
            if needed.is_empty() {
                open.push(route);
                continue;
            }
            let check = |project: &str, kind: &str, token: &str, is_allowed: bool| {
                let own = ["{lease}", "{job}", "{upload}"]
                    .iter()
                    .fold(route.replace("{project}", project), |own, id| own.replace(id, "1"));
                let (status, _) = server.send(&own, token, "");
                assert!(
                    status < 500 && matches!(status, 401 | 403) != is_allowed,
                    "{own} as {kind}: {status}"
                );
            };
            // The owner would delete a project that is there.
            check("absent", "owner", &owner, needed.contains(&"owner"));
            for (kind, token) in [
                ("none", ""),
                ("made up", "0"),
                ("invite", &invite),
                ("worker", &worker),
                ("classifier", TOKEN),
            ] {
                check("p", kind, token, needed.contains(&kind));
            }
            for (role, token) in &team {
                check("p", role, token, needed.contains(role));
                for other in ["q", "absent"].into_iter().filter(|_| route.contains("{project}")) {
                    check(other, role, token, false);
                }
            }
            let short = route.replace("/projects/{project}/", "").replace("/projects/{project}", "");
            given.extend(team.iter().find(|own| needed.contains(&own.0)).map(|own| (own.0, short)));
            assert!(operation["summary"].is_string(), "{route}");
        }
    }
    let mut expected: Vec<_> = ROUTES
        .iter()
        .flat_map(|(role, routes)| routes.split(", ").map(|route| (*role, route.to_owned())))
        .collect();
    expected.sort();
    given.sort();
    assert_eq!(given, expected);
    assert_eq!(open, ["GET /openapi.json", "POST /sessions", "POST /study"]);
    for reference in description.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(description["components"]["schemas"].get(name).is_some(), "{name} is not described");
    }
}

#[test]
fn a_token_reaches_only_its_own_worker_and_project_and_can_be_revoked() {
    let folder = Folder::new();
    let invites = ["p", "q"].map(|name| folder.project(name, "", &texts(&[name, "more"])));
    let old_owner = folder.owner_token();
    let server = Server::start(&folder, "");
    let [ann, bob, other_ann] =
        [(0, "ann"), (0, "bob"), (1, "ann")].map(|(project, name)| server.enter(&invites[project], name));
    let item = server.next(&ann);
    assert_eq!([&item["item"]["text"], &server.next(&other_ann)["item"]["text"]], ["p", "q"]);
    for token in [&bob, &other_ann] {
        let lease = text(&item["lease"]);
        for (route, body) in [
            (annotation(&item), r#"{"label": "bad"}"#),
            (format!("PUT /leases/{lease}/skip"), r#"{"reason": "x"}"#),
            (format!("POST /leases/{lease}/renewal"), ""),
        ] {
            assert_eq!(server.send(&route, token, body).0, 404, "{route}");
        }
    }

    folder.run("project revoke p --worker ann --invites");
    let owner = folder.owner_token();
    let enter = |invite: &str| {
        server.send("POST /sessions", "", json!({"invite": invite, "worker": "cy"}).to_string()).0
    };
    assert_eq!([enter(&invites[0]), enter(&invites[1]), enter(&bob), enter(&owner)], [401, 200, 401, 401]);
    assert_eq!([&ann, &bob, &other_ann].map(|token| server.send("POST /next", token, "").0), [401, 200, 200]);
    assert_eq!([&old_owner, &owner].map(|token| server.send("GET /projects", token, "").0), [401, 200]);

    let kept = folder.stored() + str::from_utf8(&folder.read("log")).unwrap();
    assert!(kept.contains("bob"));
    assert!([&owner, &bob, &invites[1]].iter().all(|token| token.len() == 48 && !kept.contains(*token)));
}

#[test]
fn a_flood_is_slowed_and_its_neighbours_are_not() {
    let folder = Folder::new();
    let invite = folder.project("p", "", &texts(&["a"]));
    let server = Server::start(&folder, "--rate-limit 5");
    let [ann, bob] = ["ann", "bob"].map(|name| server.enter(&invite, name));
    for token in [&ann[..], "made up"] {
        assert!((0..20).any(|_| server.send("POST /next", token, "").0 == 429));
    }
    assert_eq!(server.send("POST /next", &bob, "").0, 200);
}

#[test]
fn a_class_behind_one_address_stays_under_the_default_limit() {
    let folder = Folder::new();
    let invite = folder.project("p", "--overlap 300", &texts(&["a"]));
    let server = Server::start(&folder, "");
    for student in 0..300 {
        server.call("POST /study", "", json!({"invite": invite}));
        assert_eq!(server.next(&server.enter(&invite, &student.to_string()))["state"], "item");
    }
}

#[test]
fn a_mistyped_parameter_or_field_is_refused_and_not_left_at_its_default() {
    let folder = Folder::new();
    let (invite, owner) = (folder.project("p", "", &texts(&["a"])), folder.owner_token());
    let server = Server::start(&folder, "");
    let worker = server.enter(&invite, "ann");
    let answer = annotation(&server.next(&worker));
    for (route, token, body, name) in [
        ("POST /projects/p/items?name=f.txt&kind=gold", &owner, "b", "kind"),
        ("GET /projects/p/export?format=csv", &owner, "", "format"),
        ("DELETE /projects/p?dry_run=true", &owner, "", "dry_run"),
        (&answer, &worker, r#"{"label": "bad", "rationale": [[0, 1]]}"#, "rationale"),
        ("POST /next", &worker, r#"{"held": []}"#, "held"),
    ] {
        let (status, refusal) = server.send(route, token, body);
        assert!(matches!(status, 400 | 422) && refusal.contains(name), "{route}: {status} {refusal}");
    }
    let (status, refusal) = server.send("GET /next", &worker, "");
    assert!(status == 405 && refusal.contains("another method"), "{refusal}");
    let summary = server.call("GET /projects/p", &owner, Value::Null);
    assert_eq!([&summary["items"], &summary["annotations"]], [1, 0]);
}

#[test]
fn an_owner_can_run_a_study_through_the_api() {
    let folder = Folder::new();
    let owner = folder.owner_token();
    let server = Server::start(&folder, "");
    let created =
        server.call("POST /projects", &owner, json!({"name": "a/b é", "settings": {"labels": ["1", "2"]}}));
    let import = "POST /projects/a%2Fb%20%C3%A9/items?name=f.csv&text_column=Review";
    let (status, refusal) = server.send(import, &owner, "review;id\ngood;1\n;2\nother;1\n");
    let rows = serde_json::from_str::<Value>(&refusal).unwrap()["rows"].take();
    assert!(
        status == 422
            && text(&rows[0]).starts_with("f.csv, line 3: the text is empty; --skip-empty")
            && text(&rows[1]).starts_with("f.csv, line 4"),
        "{refusal}"
    );
    assert!(server.send(import, &owner, "review\n=1+1\n").1.contains("\"items\":1"));

    let form = format!(
        "POST /api/v1/projects/a%2Fb%20%C3%A9/items?name=f.txt HTTP/1.0\r\nAuthorization: Bearer {owner}\r\nContent-Type: multipart/form-data"
    );
    assert!(server.exchange(&form).0.contains("415"));

    let token = server.enter(&text(&created["invite"]), "@ann");
    server.call(&annotation(&server.next(&token)), &token, json!({"label": 2, "rationales": [[1, 2]]}));
    let (_, table) = server.send("GET /projects/a%2Fb%20%C3%A9/export?to=csv", &owner, "");
    assert!(table.contains(r#","'=1+1",2,"[[1,2]]","'@ann","#), "{table}");
    assert_eq!(server.send("GET /projects/a%2Fb%20%C3%A9/export?to=eraser", &owner, "").0, 422);
}
