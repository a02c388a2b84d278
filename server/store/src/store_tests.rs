//! The store on a real database, with a clock that the tests move. A number names a case in docs/development.md.

mod chosen;
mod codebook;
mod late;
mod long_writes;
mod offers;
mod order;
#[expect(dead_code, reason = "the tests of the whole binary use the rest")]
#[path = "../../../tests/cli/postgres.rs"]
mod postgres;
mod skips;
mod sync;
mod uploads;

use std::io::Cursor;

use postgres::Postgres;
use r2a_formats::{Labels, Needs, ReadOptions, Row, Warnings};
use r2a_shared::api::{
    Annotation, Answer, Answers, Completion, ItemKind, NewSession, NextRequest, Outcome, Settings,
    SettingsPatch, TextOrder,
};
use r2a_shared::text::Span;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    Added, Annotator, Error, Exported, Handed, ImportOptions, LeaseId, Offer, Project, Result, Store, Time,
};

const START: Time = Time(1_000);
/// Past the end of a lease from `START`.
const LATER: Time = Time(602_000);

struct Study {
    store: Store,
    project: Project,
    invite: String,
    url: String,
    folder: TempDir,
    _postgres: Option<Postgres>,
}

impl Study {
    async fn new(items: usize, settings: Settings) -> Self {
        let folder = TempDir::with_prefix("a dir?#%20é").unwrap();
        let postgres = Postgres::is_asked_for().then(Postgres::new);
        let url = postgres.as_ref().map_or_else(|| Store::url_in(folder.path()).unwrap(), Postgres::url);
        let store = Store::open(&url, folder.path()).await.unwrap().0;
        let settings =
            Settings { labels: vec!["pos".into(), "neg".into()], order: TextOrder::Import, ..settings };
        let settings = SettingsPatch::between(&Settings::default(), &settings);
        let project = store.create_project("beer", &settings, START).await.unwrap();
        let invite = store.new_invite(&project).await.unwrap().invite;
        let study = Self { store, project, invite, url, folder, _postgres: postgres };
        let rows: Vec<_> =
            (1..=items).map(|id| json!({"id": id, "text": format!("flat beer {id}")})).collect();
        if items > 0 {
            study.import(ItemKind::Work, &rows).await.unwrap();
        }
        study
    }

    async fn set(&self, key: &str, value: Value) {
        self.store.change_settings(&self.project, &SettingsPatch::default().with(key, value)).await.unwrap();
    }

    async fn import(&self, kind: ItemKind, rows: &[Value]) -> Result<Added> {
        self.import_with(kind, rows, &Warnings::default()).await
    }

    async fn import_with(&self, kind: ItemKind, rows: &[Value], warnings: &Warnings) -> Result<Added> {
        let file: String = rows.iter().map(|row| format!("{row}\n")).collect();
        let rows = ReadOptions::default()
            .keeping_cells()
            .read(Cursor::new(file), "f".as_ref(), Needs::Labels, warnings)
            .unwrap();
        self.store
            .import(&self.project, rows, &ImportOptions { kind, ..ImportOptions::default() }, warnings, START)
            .await
    }

    async fn enter_as(&self, name: &str, session: Option<&str>, consent: Option<bool>) -> Result<Annotator> {
        let invite = self.invite.clone();
        let session = session.map(Into::into);
        let key = Some("the key of each worker's own browser".into());
        let request =
            NewSession { invite, worker: name.into(), session, consent, key, ..NewSession::default() };
        let session = self.store.enter(&self.project, &request, false, START).await?;
        self.store.annotator(&session.token).await
    }

    async fn enter(&self, name: &str) -> Annotator {
        self.enter_as(name, None, None).await.unwrap()
    }

    async fn next(&self, annotator: &Annotator, now: Time) -> Offer {
        self.store.next(annotator, &NextRequest::default(), "m1", now).await.unwrap()
    }

    async fn take(&self, annotator: &Annotator, now: Time) -> Handed {
        match self.next(annotator, now).await {
            Offer::Item(handed) => handed,
            other => panic!("{other:?}"),
        }
    }

    /// Answers until there is no more, and returns what was handed out.
    async fn work(&self, annotator: &Annotator) -> Vec<Handed> {
        let mut all = Vec::new();
        while let Offer::Item(handed) = self.next(annotator, START).await {
            let now = Time(START.0 + all.len() as i64);
            self.store.answer(annotator, &handed.lease, &answer("neg"), now).await.unwrap();
            all.push(handed);
        }
        all
    }

    async fn rows(&self, which: Exported) -> Vec<Row> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.store.export(&self.project, which, keep).await.unwrap();
        rows
    }

    async fn labels(&self) -> Vec<String> {
        self.rows(Exported::Annotations)
            .await
            .iter()
            .map(|row| row.label.as_ref().unwrap().to_string())
            .collect()
    }
}

fn answer(label: &str) -> Annotation {
    let answer = Answer { question: None, label: Some(label.into()), rationales: vec![Span::new(0, 4)] };
    Annotation { answers: Answers(vec![answer]), ..Annotation::default() }
}

fn outcome(offer: Offer) -> Option<Outcome> {
    if let Offer::Done(outcome, _) = offer { Some(outcome) } else { None }
}

#[tokio::test]
async fn case_13_a_held_item_means_wait_and_passes_on_when_its_lease_runs_out() {
    let study = Study::new(1, Settings::default()).await;
    let ann = study.enter("ann").await;
    let bob = study.enter("bob").await;
    let held = study.take(&ann, START).await;
    assert_eq!(Handed { change: held.change, ..study.take(&ann, START).await }, held);
    assert_eq!(study.next(&bob, START).await, Offer::Wait);
    study.store.renew(&ann, &held.lease, Time(300_000)).await.unwrap();
    assert_eq!(study.next(&bob, LATER).await, Offer::Wait);

    let after = Time(901_000);
    let passed = study.take(&bob, after).await;
    assert_eq!(passed.item, held.item);
    assert!(matches!(study.store.renew(&ann, &held.lease, after).await, Err(Error::Conflict(_))));
    study.store.answer(&bob, &passed.lease, &answer("pos"), after).await.unwrap();
    assert_eq!(outcome(study.next(&bob, after).await), Some(Outcome::Finished));
    assert_eq!(outcome(study.next(&ann, after).await), Some(Outcome::NoWork));
}

#[tokio::test]
async fn an_answer_that_outlives_its_lease_is_kept_and_marked_only_if_its_place_has_gone() {
    let study = Study::new(2, Settings::default()).await;
    let ann = study.enter("ann").await;
    let bob = study.enter("bob").await;
    let cy = study.enter("cy").await;
    let first = study.take(&ann, START).await;
    let second = study.take(&bob, START).await;
    assert_eq!(study.take(&cy, LATER).await.item, first.item);
    study.store.answer(&ann, &first.lease, &answer("pos"), LATER).await.unwrap();
    study.store.answer(&bob, &second.lease, &answer("pos"), LATER).await.unwrap();
    let late: Vec<_> = study.rows(Exported::Annotations).await.iter().map(|row| row.details.late).collect();
    assert_eq!(late, [Some(true), None]);
}

#[tokio::test]
async fn case_14_each_item_gets_its_overlap_of_different_people_imported_ones_included() {
    let study = Study::new(3, Settings { overlap: 2, ..Settings::default() }).await;
    let row = json!({"id": 2, "text": "flat beer 2", "label": "pos", "annotator": "Ann"});
    study.import(ItemKind::Work, &[row]).await.unwrap();
    for (name, expected) in [("ann", &["1", "3"][..]), ("ANN", &[]), ("bob", &["1", "2", "3"]), ("cy", &[])] {
        let handed = study.work(&study.enter(name).await).await;
        assert_eq!(handed.iter().map(|one| &one.item.id).collect::<Vec<_>>(), expected, "{name}");
    }
}

#[tokio::test]
async fn an_item_comes_in_advance_unless_it_is_the_last() {
    let study = Study::new(3, Settings::default()).await;
    let ann = study.enter("ann").await;
    let mut ahead = NextRequest { holding: vec![study.take(&ann, START).await.lease.0], in_advance: true };
    let Offer::Item(spare) = study.store.next(&ann, &ahead, "m1", START).await.unwrap() else { panic!() };
    assert_eq!((&spare.item.id[..], spare.progress.done, spare.progress.total), ("2", 1, 3));
    ahead.holding.push(spare.lease.0);
    assert_eq!(study.store.next(&ann, &ahead, "m1", START).await.unwrap(), Offer::Wait);
    assert_eq!(study.take(&study.enter("bob").await, START).await.item.id, "3");
}

#[tokio::test]
async fn the_limit_is_for_each_submission_and_no_item_is_repeated_across_them() {
    let mut settings = Settings { overlap: 3, worker_limit: Some(2), ..Settings::default() };
    settings.use_prolific();
    let study = Study::new(5, settings).await;
    for (session, expected) in [("s1", &["1", "2"][..]), ("s1", &[]), ("s2", &["3", "4"])] {
        let handed = study.work(&study.enter_as("ann", Some(session), None).await.unwrap()).await;
        assert_eq!(handed.iter().map(|one| &one.item.id).collect::<Vec<_>>(), expected);
    }
    assert_eq!(study.work(&study.enter("ann").await).await, []);
    let plain = Study::new(5, Settings { worker_limit: Some(2), ..Settings::default() }).await;
    plain.work(&plain.enter("ann").await).await;
    assert_eq!(plain.work(&plain.enter_as("ann", Some("made up"), None).await.unwrap()).await, []);
}

#[tokio::test]
async fn a_lease_that_ran_out_comes_back_only_within_the_limit() {
    let study = Study::new(2, Settings { worker_limit: Some(2), ..Settings::default() }).await;
    let ann = study.enter("ann").await;
    let first = study.take(&ann, START).await.lease;
    let ahead = NextRequest { holding: vec![first.0.clone()], in_advance: false };
    let Offer::Item(second) = study.store.next(&ann, &ahead, "m1", START).await.unwrap() else { panic!() };
    study
        .store
        .change_settings(&study.project, &SettingsPatch::default().with("worker_limit", 1))
        .await
        .unwrap();
    study.store.renew(&ann, &first, LATER).await.unwrap();
    assert!(matches!(study.store.renew(&ann, &second.lease, LATER).await, Err(Error::Conflict(_))));
}

#[tokio::test]
async fn a_skipped_item_goes_to_another_annotator_and_its_reason_to_the_owner() {
    let study = Study::new(2, Settings { worker_limit: Some(1), ..Settings::default() }).await;
    let ann = study.enter("ann").await;
    let lease = study.take(&ann, START).await.lease;
    assert!(matches!(study.store.skip(&ann, &lease, " ").await, Err(Error::Invalid(_))));
    study.store.skip(&ann, &lease, "not English").await.unwrap();
    let answered = study.work(&ann).await;
    assert_eq!(answered[0].item.id, "2");
    assert!(matches!(study.store.skip(&ann, &answered[0].lease, "late").await, Err(Error::Conflict(_))));
    assert_eq!(study.take(&study.enter("bob").await, START).await.item.id, "1");
    assert_eq!(study.rows(Exported::Skips).await[0].details.skip_reason.as_deref(), Some("not English"));
}

#[tokio::test]
async fn the_last_five_answers_can_be_corrected_and_an_old_request_undoes_nothing() {
    let study = Study::new(6, Settings::default()).await;
    let ann = study.enter("ann").await;
    let handed = study.work(&ann).await;
    let send = async |index: usize, label, revision| {
        study.store.answer(&ann, &handed[index].lease, &Annotation { revision, ..answer(label) }, LATER).await
    };
    assert!(matches!(send(0, "pos", None).await, Err(Error::Conflict(_))));
    send(0, "neg", None).await.unwrap();
    send(1, "POS", Some(2)).await.unwrap();
    assert!(matches!(send(1, "neg", Some(1)).await, Err(Error::Conflict(_))));
    assert_eq!(study.labels().await, ["neg", "pos", "neg", "neg", "neg", "neg"]);
}

#[tokio::test]
async fn gold_goes_to_everyone_unmarked_and_stays_out_of_the_export() {
    let study = Study::new(6, Settings { gold_every: 4, worker_limit: Some(4), ..Settings::default() }).await;
    let gold = json!({"id": "gold-1", "text": "fine gold", "label": "pos", "rationales": [[0, 4]]});
    study.import(ItemKind::Gold, &[gold]).await.unwrap();
    for name in ["ann", "bob"] {
        let handed = study.work(&study.enter(name).await).await;
        assert_eq!(handed.iter().filter(|one| one.item.text == "fine gold").count(), 1);
        assert!(handed.iter().all(|one| one.item.id == one.lease.0 && one.progress.total == 4));
    }
    assert_eq!(study.labels().await.len(), 6);
    let gold = study.rows(Exported::Gold).await;
    assert_eq!(
        gold.iter().flat_map(|row| &row.details.gold_label).flat_map(Labels::all).collect::<Vec<_>>(),
        ["pos", "pos"]
    );
    let counted = study.store.marked_since(study.project.id, 0, 100).await.unwrap();
    assert!(counted.len() == 6 && counted.iter().all(|marked| marked.text != "fine gold"));
}

#[tokio::test]
async fn consent_comes_first_and_each_ending_has_its_own_way_back() {
    let way = |url: &str| Completion { url: Some(url.into()), code: None };
    let finished = way("https://example.org/done?cc=C1&who={id}");
    let no_consent = way("https://example.org/?cc=NO");
    let study =
        Study::new(1, Settings { consent: "May we?".into(), finished, no_consent, ..Settings::default() })
            .await;
    let ann = study.enter("a&b c").await;
    assert!(matches!(
        study.store.next(&ann, &NextRequest::default(), "m1", START).await,
        Err(Error::Forbidden(_))
    ));
    study.enter_as("a&b c", None, Some(false)).await.unwrap();
    assert!(
        matches!(study.next(&ann, START).await, Offer::Done(Outcome::NoConsent, way) if way.code == Some("NO".into()))
    );
    study.enter_as("a&b c", None, Some(true)).await.unwrap();
    study.work(&ann).await;
    let expected =
        Completion { code: Some("C1".into()), ..way("https://example.org/done?cc=C1&who=a%26b%20c") };
    assert_eq!(study.next(&ann, START).await, Offer::Done(Outcome::Finished, expected));
    let bob = study.enter_as("bob", None, Some(true)).await.unwrap();
    assert_eq!(study.next(&bob, START).await, Offer::Done(Outcome::NoWork, Completion::default()));
}

#[tokio::test]
async fn a_revoked_annotator_stays_out_and_their_item_is_freed() {
    let study = Study::new(1, Settings::default()).await;
    study.take(&study.enter("ann").await, START).await;
    study.store.revoke_annotator(&study.project, "ANN").await.unwrap();
    assert!(matches!(study.enter_as("ann", None, None).await, Err(Error::Forbidden(_))));
    study.take(&study.enter("bob").await, START).await;
}

#[tokio::test]
async fn an_import_names_every_bad_row_and_keeps_none() {
    let study = Study::new(1, Settings::default()).await;
    let by = |label: &str| json!({"id": "b", "text": "new", "label": label, "annotator": "ann"});
    let rows = [
        json!({"id": "a", "text": "good"}),
        json!({"id": "a", "text": "other"}),
        json!({"id": 1, "text": "not what is stored"}),
        json!({"text": " "}),
        json!({"text": "a".repeat(100_001)}),
        by("pos"),
        by("neg"),
        by("meh"),
        json!({"text": "nul \0"}),
    ];
    let message = study.import(ItemKind::Work, &rows).await.unwrap_err().to_string();
    for fault in [
        "nothing was imported: 7 rows",
        "line 2: the id \"a\" has another text at f, line 1",
        "line 3: the project has the id \"1\" with another text",
        "line 4: the text is empty",
        "line 5: the text has 100001 characters, and the limit is 100000",
        "line 7: \"ann\" gives this item another answer at f, line 6",
        "line 8: the label \"meh\" is not one of the project's",
        "line 9: the text holds a NUL",
    ] {
        assert!(message.contains(fault), "{fault}\nis not in\n{message}");
    }
    assert_eq!(study.rows(Exported::Items).await.len(), 1);
}

#[tokio::test]
async fn a_repeated_import_adds_nothing_in_any_order_with_or_without_ids() {
    let study = Study::new(0, Settings::default()).await;
    let row =
        |index: usize| json!({"text": format!("text {}", index / 2), "label": "POS", "annotator": index % 2});
    let mut rows: Vec<_> = (0..60).map(row).chain([json!({"id": "x", "text": "text 0"})]).collect();
    let counts = |imported: Added| [imported.rows, imported.items, imported.annotations];
    assert_eq!(counts(study.import(ItemKind::Work, &rows).await.unwrap()), [61, 31, 60]);
    rows.reverse();
    assert_eq!(counts(study.import(ItemKind::Work, &rows).await.unwrap()), [61, 0, 0]);
    rows[1]["label"] = json!("neg");
    assert!(
        study.import(ItemKind::Work, &rows).await.unwrap_err().to_string().contains("has another answer")
    );
    assert_eq!(study.labels().await, ["pos"; 60]);
}

#[tokio::test]
async fn rows_that_become_one_item_are_reported_unless_each_is_an_annotation() {
    let study = Study::new(0, Settings::default()).await;
    let by = |name| json!({"text": "flat", "label": "neg", "annotator": name});
    let warnings = Warnings::default();
    study.import_with(ItemKind::Work, &[by("ann"), by("bob")], &warnings).await.unwrap();
    assert!(warnings.take().is_empty());
    let rows = [json!({"text": "N/A"}), json!({"text": "N/A"}), by("cy"), by("cy")];
    study.import_with(ItemKind::Work, &rows, &warnings).await.unwrap();
    assert!(warnings.take()[0].to_string().starts_with("2 of the rows repeat"));
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    let study = Study::new(0, Settings::default()).await;
    sqlx::query("UPDATE _sqlx_migrations SET version = version + 900")
        .execute(&study.store.writers)
        .await
        .unwrap();
    let refusal = Store::open(&study.url, study.folder.path()).await.err().unwrap();
    assert!(format!("{refusal:#}").contains("from a newer r2a"), "{refusal:#}");
}

#[tokio::test]
async fn a_backup_leaves_no_table_out() {
    let study = Study::new(0, Settings::default()).await;
    let tables = sqlx::query_scalar(study.store.engine.either(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> '_sqlx_migrations' ORDER BY 1",
        "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_sqlx_migrations' ORDER BY 1",
    ));
    let (tables, mut copied): (Vec<String>, _) =
        (tables.fetch_all(&study.store.readers).await.unwrap(), super::schema::TABLES);
    copied.sort_unstable();
    assert_eq!(tables, copied);
}

#[tokio::test]
async fn a_refusal_among_answers_that_share_a_transaction_costs_the_others_nothing() {
    let study = Study::new(50, Settings::default()).await;
    let mut requests = Vec::new();
    for number in 0..50 {
        let annotator = study.enter(&number.to_string()).await;
        let lease = study.take(&annotator, START).await.lease;
        // PostgreSQL refuses a NUL itself, and then will not commit the transaction.
        let (lease, label) = match number % 5 {
            1 => (LeaseId("\0".into()), "neg"),
            2 => (lease, "no such label"),
            _ => (lease, "neg"),
        };
        requests.push((annotator, lease, answer(label)));
    }
    let answers =
        requests.iter().map(|(annotator, lease, answer)| study.store.answer(annotator, lease, answer, START));
    let taken: Vec<_> = futures_util::future::join_all(answers).await.iter().map(Result::is_ok).collect();
    assert_eq!(taken, [true, false, false, true, true].repeat(10));
    assert_eq!(study.rows(Exported::Annotations).await.len(), 30);
}

#[tokio::test]
async fn of_the_links_of_servers_that_start_together_one_signs_in_and_none_after_an_hour() {
    let study = Study::new(0, Settings::default()).await;
    let one = &study.store;
    let other = Store::open(&study.url, study.folder.path()).await.unwrap().0;
    let (first, second) = tokio::join!(one.sign_in_code(START), other.sign_in_code(START));
    let [first, second] = [first, second].map(|code| code.unwrap().unwrap());
    assert!(matches!(one.sign_in(&first, START.after(3600)).await, Err(Error::SignInExpired)));
    let (first, second) = tokio::join!(one.sign_in(&first, LATER), other.sign_in(&second, LATER));
    other.access(&first.ok().xor(second.ok()).unwrap(), r2a_shared::api::Role::Owner).await.unwrap();
    assert_eq!(one.sign_in_code(LATER).await.unwrap(), None);
}

#[tokio::test]
async fn two_changes_of_settings_from_one_reading_both_stand() {
    let study = Study::new(0, Settings::default()).await;
    for (key, value) in [("state", json!("closed")), ("overlap", json!(3))] {
        study
            .store
            .change_settings(&study.project, &SettingsPatch::default().with(key, value))
            .await
            .unwrap();
    }
    let settings = study.store.project("beer").await.unwrap().settings;
    assert_eq!((settings.state.name(), settings.overlap), ("closed", 3));
}
