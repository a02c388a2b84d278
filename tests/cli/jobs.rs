//! Training in a real server.

use serde_json::{Value, json};

use crate::server::{Server, annotation, text};
use crate::support::{Folder, reviews, signed, without};

/// The project `p`, with 45 annotated reviews and 6 bare ones, beside a project `source`.
struct Study {
    folder: Folder,
    server: Server,
    owner: String,
    invite: String,
}

impl Study {
    fn new() -> Self {
        let folder = Folder::new();
        let bare = without("rationales", without("label", reviews(51, 1).split_off(45)));
        let invite = folder.project("p", "", &[signed(reviews(45, 1)), bare].concat());
        folder.project("source", "", &signed(reviews(60, 2)));
        folder.tiny_model("tiny", 0);
        Self { owner: folder.owner_token(), server: Self::serve(&folder), folder, invite }
    }

    /// Nothing can listen at port 0, so the corpus cannot be had.
    fn serve(folder: &Folder) -> Server {
        Server::start(folder, "--device cpu --pretrained tiny --corpus-url http://127.0.0.1:0/corpus.zip")
    }

    #[track_caller]
    fn call(&self, method: &str, end: &str, body: Value) -> Value {
        self.server.call(&format!("{method} /projects/p{end}"), &self.owner, body)
    }

    /// The job's route.
    #[track_caller]
    fn start(&self, request: Value) -> String {
        format!("/jobs/{}", text(&self.call("POST", "/jobs", request)["id"]))
    }

    fn wait(&self, job: &str, reached: impl Fn(&Value) -> bool) -> Value {
        self.server.wait_for_job(&format!("/projects/p{job}"), &self.owner, reached)
    }

    #[track_caller]
    fn finish(&self, request: Value) -> (String, Value) {
        let mut job = self.server.finish_job(&self.owner, request);
        (format!("/jobs/{}", text(&job["id"])), job["result"].take())
    }

    fn download(&self, job: &str, name: &str) {
        let (head, body) = self
            .server
            .get(&format!("/api/v1/projects/p{job}/file"), &format!("Authorization: Bearer {}", self.owner));
        assert!(head.contains("200 OK"), "{head}");
        self.folder.write(name, body);
    }
}

fn has_losses(job: &Value) -> bool {
    job["progress"]["losses"][0]["points"][0].is_array()
}

#[test]
fn a_classifier_from_a_job_is_the_one_that_fit_makes_and_labels_the_rest() {
    let study = Study::new();
    let (job, result) = study.finish(json!({"kind": "classifier", "dev": "source"}));
    assert!(result["annotations"] == 45);
    assert!(
        result["method"] == "auto" && result["explanation"].to_string().contains("% the telling words"),
        "{result}"
    );
    study.download(&job, "from-job");
    study.folder.write_rows("train.jsonl", &reviews(45, 1));
    study.folder.write_rows("dev.jsonl", &reviews(60, 2));
    study.folder.run("project export p --rows texts --out texts.jsonl");
    study.folder.run(
        "fit --pretrained tiny --train train.jsonl --dev dev.jsonl --unlabelled texts.jsonl --out from-fit",
    );
    study.folder.run("project export p --rows remaining --out rest.jsonl");
    let expected = study.folder.run("predict from-fit rest.jsonl").lines;
    assert_eq!((expected.len(), &study.folder.run("predict from-job rest.jsonl").lines), (6, &expected));

    let rest = study.folder.run("convert rest.jsonl").lines;
    let asked = study.call(
        "POST",
        "/predictions",
        json!({"texts": rest.iter().map(|row| &row["text"]).collect::<Vec<_>>()}),
    );
    assert_eq!(asked, json!(without("id", expected.clone())));
    assert_eq!(study.call("POST", "/predictions", json!({"texts": [" "]}))[0]["label"], Value::Null);

    let (labels, _) = study.finish(json!({"kind": "labels", "least_certain_first": true, "jsonl": true}));
    study.download(&labels, "labels.jsonl");
    let lines = String::from_utf8(study.folder.read("labels.jsonl")).unwrap();
    let mut sorted = expected;
    let confidence = |row: &Value| row["probabilities"][text(&row["label"])].as_f64().unwrap();
    sorted.sort_by(|a, b| confidence(a).total_cmp(&confidence(b)));
    assert_eq!(
        without(
            "source",
            without("text", lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
        ),
        sorted
    );
    let (sheet, result) = study.finish(json!({"kind": "labels"}));
    study.download(&sheet, "all.csv");
    let table = String::from_utf8(study.folder.read("all.csv")).unwrap();
    assert_eq!(["people", "model"].map(|source| table.matches(source).count()), [45, 6]);
    assert!(result["items"] == 51 && table == study.folder.run_for_text("project sheet p")[0]);
    let (rest_sheet, _) = study.finish(json!({"kind": "labels", "to": "parquet", "every_item": false}));
    study.download(&rest_sheet, "rest.parquet");
    let labels = |rows: &[Value]| rows.iter().map(|row| row["label"].clone()).collect::<Vec<_>>();
    assert_eq!(labels(&study.folder.run("convert rest.parquet").lines), labels(asked.as_array().unwrap()));
}

#[test]
fn a_networks_job_has_a_loss_curve() {
    let study = Study::new();
    let job = study
        .server
        .finish_job(&study.owner, json!({"kind": "classifier", "method": "r2a", "dev": "source"}));
    assert!(has_losses(&job), "{job}");
}

#[test]
fn a_bundle_survives_a_kill_and_once_published_outlasts_a_failed_job() {
    let mut study = Study::new();
    // Long enough that it is still running when its first loss has been seen.
    let request = json!({"kind": "bundle", "sources": ["source"], "adapt": true, "updates": 400});
    let job = study.start(request.clone());
    assert_eq!(study.wait(&job, has_losses)["state"], "running");
    drop(study.server);
    study.server = Study::serve(&study.folder);
    let resumed = study.wait(&job, |_| false);
    assert!(resumed["progress"]["notes"].to_string().contains("Resuming"), "{resumed}");
    let model = &resumed["result"]["model"];
    assert_eq!(model, &study.finish(request).1["model"], "an unbroken run makes the same bundle");

    let route = format!("/models/{}", text(model));
    assert!(study.server.get(&route, "Accept: */*").0.contains("404"));
    let token = study.server.enter(&study.invite, "bob");
    let before = study.server.next(&token);
    study.call("PUT", "/model", json!({"model": model}));
    let failed = study.wait(&study.start(json!({"kind": "bundle", "restaurants": true})), |_| false);
    assert!(failed["state"] == "failed" && text(&failed["error"]).contains("cannot download"), "{failed}");

    let after = study.server.next(&token);
    assert!(after["lease"] == before["lease"] && after["attention"]["model"] == *model);
    study.server.call(&annotation(&after), &token, json!({"label": "good"}));
    assert_eq!(study.folder.run("project export p").lines[45]["model"], *model);
    study.download(&job, "bundle");
    assert!(
        study.server.get(&route, &format!("Authorization: Bearer {token}")).1 == study.folder.read("bundle")
    );
    assert_eq!(study.server.send(&format!("DELETE /projects/p{job}"), &study.owner, "").0, 409);
}

#[test]
fn workers_are_served_while_a_job_runs_and_cancelling_it_frees_the_queue() {
    let study = Study::new();
    let endless = study.start(json!({"kind": "bundle", "sources": ["source"], "updates": 100_000}));
    study.wait(&endless, |job| job["progress"]["step"].as_u64() > Some(0));
    let queued = study.start(json!({"kind": "styles"}));
    let token = study.server.enter(&study.invite, "bob");
    study.server.call(&annotation(&study.server.next(&token)), &token, json!({"label": "good"}));
    assert_eq!(
        [&endless, &queued].map(|job| study.call("GET", job, Value::Null)["state"].take()),
        ["running", "queued"]
    );

    study.call("POST", &format!("{endless}/cancellation"), Value::Null);
    assert_eq!(
        [&queued, &endless].map(|job| study.wait(job, |_| false)["state"].take()),
        ["done", "cancelled"]
    );
    let style = text(&study.call("GET", "/report", Value::Null)["workers"][0]["style"]);
    assert!(style.contains("in short spans (1.0 words"), "{style}");
    study.call("POST", "/erasures", json!({"worker": "bob"}));
    assert_eq!(study.server.send(&format!("GET /projects/p{queued}"), &study.owner, "").0, 404);
}

#[test]
fn a_job_runs_on_the_device_that_the_server_is_given() {
    let mut study = Study::new();
    drop(study.server);
    study.server = Server::start(&study.folder, "--device gpu");
    let (job, _) = study.finish(json!({"kind": "bundle", "sources": ["source"], "updates": 1}));
    let device = text(&study.call("GET", &job, Value::Null)["progress"]["device"]);
    assert!(device.starts_with("wgpu") || device.starts_with("GPU"), "{device}");
}

#[test]
fn a_job_that_could_only_fail_is_refused_with_what_it_lacks() {
    let study = Study::new();
    study.folder.project("few", "", &signed(reviews(4, 3)));
    study.folder.project("plain", "", &without("rationales", signed(reviews(30, 3))));
    let alike =
        signed(reviews(36, 3)).into_iter().enumerate().filter(|(index, _)| index % 3 == 0 || *index == 1);
    study.folder.project("alike", "", &alike.map(|(_, row)| row).collect::<Vec<_>>());
    for (project, request, cause) in [
        ("few", json!({"kind": "classifier"}), "needs 10 annotated texts, and \"few\" has 4: 6 more"),
        (
            "alike",
            json!({"kind": "classifier"}),
            "3 texts for each of two labels, and \"alike\" has 1 good, 12 bad, 0 costly",
        ),
        (
            "plain",
            json!({"kind": "classifier", "method": "r2a"}),
            "r2a needs highlights, and there are none; trans needs none",
        ),
        ("plain", json!({"kind": "curve"}), "has 30: 10 more"),
        ("p", json!({"kind": "classifier", "method": "oracle"}), "must be one of"),
        ("p", json!({"kind": "classifier", "dev": "p"}), "is this project"),
        ("alike", json!({"kind": "attention"}), "needs 30 annotations, and the project has 13"),
        ("plain", json!({"kind": "attention"}), "learns from highlights, and there are none"),
        ("p", json!({"kind": "attention", "models": "other"}), "`models` must be one of"),
        ("p", json!({"kind": "bundle"}), "needs a source task"),
        ("p", json!({"kind": "bundle", "sources": ["few"]}), "a source task needs 40"),
        ("p", json!({"kind": "labels", "every_item": false}), "train one first"),
        ("p", json!({"kind": "labels", "to": "x\"\r\n"}), "it can be jsonl, csv"),
    ] {
        let (status, reply) =
            study.server.send(&format!("POST /projects/{project}/jobs"), &study.owner, request.to_string());
        let error = text(&serde_json::from_str::<Value>(&reply).unwrap()["error"]);
        assert!((400..500).contains(&status) && error.contains(cause), "{status} {error}");
    }
    assert_eq!(study.call("GET", "/jobs", Value::Null), json!([]));
}

#[test]
fn a_published_bundle_is_for_its_project_alone_and_goes_with_it() {
    let study = Study::new();
    let model =
        study.finish(json!({"kind": "bundle", "sources": ["source"], "updates": 1})).1["model"].take();
    study.call("PUT", "/model", json!({"model": model}));
    let stranger = text(&study.folder.run("project invite source").lines[0]["invite"]);
    let status = |token: &str| {
        let (head, _) =
            study.server.get(&format!("/models/{}", text(&model)), &format!("Authorization: Bearer {token}"));
        head.split(' ').nth(1).unwrap().to_owned()
    };
    assert_eq!(["", &stranger, &study.invite, &study.owner].map(status), ["401", "401", "200", "200"]);
    study.call("DELETE", "", Value::Null);
    assert_eq!(status(&study.owner), "404");
}

#[test]
fn an_erasure_reaches_a_finished_sheet_and_a_running_job() {
    let study = Study::new();
    let by_bob = |row: Value| json!({"text": row["text"], "label": "good", "annotator": "bob"});
    study.folder.write_rows("bob.jsonl", &reviews(5, 9).into_iter().map(by_bob).collect::<Vec<_>>());
    study.folder.run("project import p bob.jsonl");
    assert_eq!(study.finish(json!({"kind": "classifier", "method": "svm"})).1["annotations"], 50);
    let (sheet, _) = study.finish(json!({"kind": "labels", "every_item": true}));

    let job = study.start(json!({"kind": "classifier", "method": "r2a"}));
    assert_eq!(study.wait(&job, |job| job["progress"]["step"].as_u64() > Some(0))["state"], "running");
    study.call("POST", "/erasures", json!({"worker": "bob"}));
    assert_eq!(study.wait(&job, |_| false)["result"]["annotations"], 45);
    assert_eq!(study.server.send(&format!("GET /projects/p{sheet}/file"), &study.owner, "").0, 404);
}

#[test]
fn a_job_without_its_pretrained_models_fails_and_offers_the_way_on() {
    let mut study = Study::new();
    drop(study.server);
    study.server = Server::start(&study.folder, "--device cpu");
    let job = study.wait(&study.start(json!({"kind": "classifier"})), |_| false);
    assert!(job["state"] == "failed" && text(&job["error"]).contains("--pretrained none"), "{job}");
}

#[test]
fn the_console_is_offered_only_what_the_server_can_do() {
    let study = Study::new();
    let choices = study.server.call("GET /choices", &study.owner, Value::Null);
    let names = |list: &str| choices[list].as_array().unwrap().iter().map(|choice| text(&choice["name"]));
    let methods: Vec<_> = names("methods").collect();
    assert_eq!(methods[0], "auto");
    assert!(methods.contains(&"svm".into()) && !methods.contains(&"oracle".into()), "{methods:?}");
    assert!(names("imports").any(|name| name == "xlsx") && !names("imports").any(|name| name == "eraser"));
    assert!(names("exports").count() > 4);
    for name in names("exports") {
        let route = format!("/api/v1/projects/p/export?to={name}");
        let (head, _) = study.server.get(&route, &format!("Authorization: Bearer {}", study.owner));
        assert!(head.contains("200 OK"), "{name}: {head}");
    }
    assert_eq!(study.server.send("GET /choices", &study.invite, "").0, 403);
}

#[test]
fn the_projects_own_attention_reaches_its_pages_and_no_classifier() {
    let study = Study::new();
    let (general_job, general) = study.finish(json!({"kind": "bundle", "sources": ["source"], "updates": 1}));
    study.call("PUT", "/model", json!({"model": general["model"]}));
    let classifier = |name: &str| {
        let (job, _) = study.finish(json!({"kind": "classifier", "method": "r2a", "dev": "source"}));
        study.download(&job, name);
        study.folder.read(name)
    };
    let before = classifier("before");
    let (job, own) = study.finish(json!({"kind": "attention"}));
    assert!(own["highlighted_texts"] == 45 && own["predicted_texts"].as_u64() > Some(0), "{own}");
    study.call("PUT", "/model", json!({"model": own["model"]}));
    assert!(classifier("after") == before);

    let token = study.server.enter(&study.invite, "bob");
    assert_eq!(study.server.next(&token)["attention"]["model"], own["model"]);
    let stranger = text(&study.folder.run("project invite source").lines[0]["invite"]);
    let status = |(bundle, token): (&Value, &str)| {
        let route = format!("/models/{}", text(&bundle["model"]));
        study.server.get(&route, &format!("Authorization: Bearer {token}")).0[9..12].to_owned()
    };
    let requests = [(&own, ""), (&own, &stranger), (&own, &token), (&general, &token)];
    assert_eq!(requests.map(status), ["401", "401", "200", "404"]);
    let delete = |job: &str| study.server.send(&format!("DELETE /projects/p{job}"), &study.owner, "").0;
    assert_eq!([delete(&job), delete(&general_job)], [409, 409]);
    study.call("PUT", "/model", json!({"model": general["model"]}));
    assert_eq!(delete(&job), 204);
}
