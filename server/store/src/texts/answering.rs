//! The owner's own answers: as one more annotator, or as an item's right answer.

use r2a_formats::Votes;
use r2a_shared::api::{ItemKind, Labelling, OWNER_NAME, OwnAnswer, Settlement};
use r2a_shared::text::Span;

use super::{Text, text_named};
use crate::projects::RightAnswer;
use crate::{Error, Lock, Project, Result, Store, Time, rules, to_json};

impl Store {
    /// Stores, corrects or takes back the owner's annotation. It counts as anyone's does.
    pub async fn annotate(&self, project: &Project, own: &OwnAnswer, now: Time) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let item = text_named(lock.connection(), project, &own.id).await?;
        if item.answer.is_some() {
            return Err(Error::Conflict(format!(
                "it is a {} item; change its right answer instead",
                item.kind
            )));
        }
        let query = |statement| sqlx::query(statement).bind(project.id).bind(OWNER_NAME);
        let session = query("SELECT id FROM batches WHERE project = $1 AND worker = $2 LIMIT 1");
        if session.fetch_optional(lock.connection()).await?.is_some() {
            return Err(Error::Conflict(format!(
                "a worker has the name {OWNER_NAME:?}, and their answers are theirs"
            )));
        }
        if let Some(answer) = &own.answer {
            let label = lock.checked_label(answer, &item)?;
            query("INSERT INTO workers (project, worker, name) VALUES ($1, $2, $2) ON CONFLICT (project, worker) DO NOTHING")
                .execute(lock.connection())
                .await?;
            query(
                "INSERT INTO annotations (project, worker, position, label, rationales, attention, late, created_at, change)
                 VALUES ($1, $2, $3, $4, $5, 'off', 0, $6, $7)
                 ON CONFLICT (project, position, worker) DO UPDATE SET label = $4, rationales = $5, change = $7",
            )
            .bind(item.position)
            .bind(label)
            .bind(to_json(&answer.rationales))
            .bind(now.0)
            .bind(lock.project.change)
            .execute(lock.connection())
            .await?;
        } else {
            let remove =
                query("DELETE FROM annotations WHERE project = $1 AND worker = $2 AND position = $3");
            remove.bind(item.position).execute(lock.connection()).await?;
            lock.count_erasure().await?;
        }
        lock.recount(item.position).await?;
        lock.commit().await
    }

    /// A text with a right answer becomes gold. Taking it back makes it a text again, settled with that label.
    pub async fn set_right_answer(&self, project: &Project, own: &OwnAnswer) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let item = text_named(lock.connection(), project, &own.id).await?;
        match (&own.answer, item.stored_answer()?) {
            (Some(answer), earlier) => {
                let label = lock.checked_label(answer, &item)?;
                let mut rationales = answer.rationales.clone();
                if earlier.is_none() {
                    if rationales.is_empty() {
                        rationales = lock.highlights_for(&item, &label).await?;
                    }
                    lock.settle(&Settlement { id: own.id.clone(), label: None }).await?;
                    lock.change_kind(&item, ItemKind::Gold).await?;
                }
                let explanation = earlier.and_then(|earlier| earlier.explanation);
                let answer = RightAnswer { label, rationales, explanation };
                let set = sqlx::query("UPDATE items SET answer = $3 WHERE project = $1 AND position = $2");
                set.bind(project.id)
                    .bind(item.position)
                    .bind(to_json(&answer))
                    .execute(lock.connection())
                    .await?;
            }
            (None, Some(earlier)) if item.is_in_sheet() => {
                lock.change_kind(&item, ItemKind::Work).await?;
                lock.recount(item.position).await?;
                lock.settle(&Settlement { id: own.id.clone(), label: Some(earlier.label) }).await?;
            }
            (None, Some(_)) => {
                return Err(Error::Conflict(format!(
                    "it was imported as a {} item, and needs a right answer",
                    item.kind
                )));
            }
            (None, None) => return Ok(()),
        }
        lock.count_erasure().await?;
        lock.commit().await
    }
}

impl Lock<'_> {
    fn checked_label(&self, answer: &Labelling, item: &Text) -> Result<String> {
        rules::spans(&item.text, &answer.rationales).map_err(Error::invalid)?;
        self.project.label(&answer.label)
    }

    /// What those who gave an item this label have highlighted.
    async fn highlights_for(&mut self, item: &Text, label: &str) -> Result<Vec<Span>> {
        let stored = sqlx::query_scalar::<_, String>(
            "SELECT rationales FROM annotations JOIN workers USING (project, worker)
             WHERE project = $1 AND position = $2 AND label = $3 AND excluded = 0",
        );
        let mut answers = Vec::new();
        for spans in
            stored.bind(self.project.id).bind(item.position).bind(label).fetch_all(self.connection()).await?
        {
            answers.push((label.into(), serde_json::from_str::<Option<_>>(&spans)?.unwrap_or_default()));
        }
        Ok(Votes::count(answers).pop().map(|votes| votes.highlights).unwrap_or_default())
    }

    /// From work to gold, or back. It leaves the item with no right answer.
    async fn change_kind(&mut self, item: &Text, kind: ItemKind) -> Result<()> {
        let project = self.project.id;
        let is_gold = kind == ItemKind::Gold;
        let changed = sqlx::query(
            "UPDATE items SET kind = $3, was_work = $4, taken = 0, answer = NULL WHERE project = $1 AND position = $2",
        );
        let changed = changed.bind(project).bind(item.position).bind(kind.name()).bind(i64::from(is_gold));
        changed.execute(self.connection()).await?;
        let leases = sqlx::query(
            "UPDATE leases SET gold = $3 WHERE project = $1 AND position = $2 AND state IN ('held', 'expired')",
        );
        leases.bind(project).bind(item.position).bind(i64::from(is_gold)).execute(self.connection()).await?;
        let counted = sqlx::query(
            "UPDATE projects SET gold_items = gold_items + $2, work_items = work_items - $2 WHERE id = $1",
        );
        counted.bind(project).bind(if is_gold { 1_i64 } else { -1 }).execute(self.connection()).await?;
        Ok(())
    }
}
