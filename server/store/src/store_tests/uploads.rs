//! Uploads, undone in any order, among the owner's other changes.

use std::fmt::Debug;

use r2a_formats::RowFile;
use r2a_shared::api::{ItemKind, Member, OwnAnswer, Role, Settings, Withdrawal};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{START, Study, answer};
use crate::{Error, SheetRows};

impl Study {
    async fn sheet(&self, rows: SheetRows) -> Vec<(String, String)> {
        let mut file = RowFile::new(tempfile::tempfile().unwrap());
        self.store.sheet(&self.project, rows, |_| true, &mut file).await.unwrap();
        let rows = file.into_rows().unwrap().map(Result::unwrap);
        rows.map(|row| (row.id.unwrap(), format!("{:?}", row.cells))).collect()
    }
}

fn file(random: &mut ChaCha8Rng) -> Vec<Value> {
    let has_ids = random.random_bool(0.5);
    let row = |_| {
        let text = random.random_range(0..5);
        json!({"id": has_ids.then_some(text), "text": format!("beer {text}"), "month": random.random_range(0..2)})
    };
    [(); 4].map(row).into()
}

/// The item may be gold by now.
fn refused_or_done<T: Debug>(outcome: crate::Result<T>) {
    assert!(matches!(outcome, Ok(_) | Err(Error::NotFound(_) | Error::Conflict(_))), "{outcome:?}");
}

#[tokio::test]
async fn the_sheet_and_the_counts_agree_after_any_changes() {
    let study = Study::new(0, Settings::default()).await;
    let Study { store, project, .. } = &study;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for step in 0..150 {
        let before = study.sheet(SheetRows::Imported).await;
        let uploads = store.uploads(project).await.unwrap();
        let id = before.choose(&mut random).map(|(id, _)| id.clone());
        let answer = random.random_bool(0.3).then(|| answer("pos").answers);
        match (random.random_range(0..9), id) {
            (0..=2, Some(_)) => {
                store.undo_upload(project, uploads.choose(&mut random).unwrap().id).await.unwrap();
            }
            (3, Some(id)) => refused_or_done(
                store.withdraw(project, &Withdrawal { kind: ItemKind::Work, id: Some(id) }).await,
            ),
            (4, Some(id)) => refused_or_done(
                store
                    .annotate(
                        project,
                        &Member { name: "owner".into(), role: Role::Owner },
                        &OwnAnswer { id, answer },
                        START,
                    )
                    .await,
            ),
            (5, Some(id)) => store.set_right_answer(project, &OwnAnswer { id, answer }).await.unwrap(),
            _ => {
                let rows = file(&mut random);
                study.import(ItemKind::Work, &rows).await.unwrap();
                let after = study.sheet(SheetRows::Imported).await;
                assert!(after.starts_with(&before), "step {step}");
                let is_shown = |row: &Value| {
                    after.iter().any(|(_, cells)| cells.contains(row["text"].as_str().unwrap()))
                };
                assert!(rows.iter().all(is_shown), "step {step}");
                study.import(ItemKind::Work, &rows).await.unwrap();
                assert_eq!(study.sheet(SheetRows::Imported).await, after, "step {step}");
            }
        }
        let rows = study.sheet(SheetRows::Imported).await;
        let items = study.sheet(SheetRows::Items).await;
        let shown =
            store.uploads(project).await.unwrap().into_iter().map(|upload| upload.rows - upload.repeats);
        assert_eq!(shown.sum::<u64>(), rows.len() as u64, "step {step}");
        assert!(rows.iter().all(|(id, _)| items.iter().any(|item| item.0 == *id)), "step {step}");
        let summary = store.summary(store.project_by_id(project.id).await.unwrap()).await.unwrap();
        assert_eq!(summary.items + summary.gold_items, items.len() as u64, "step {step}");
    }
}
