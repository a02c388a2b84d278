//! The team's own answers: as one more annotator, or as an item's right answer.

use r2a_formats::fold;
use r2a_shared::api::{ItemKind, Member, OwnAnswer};
use r2a_shared::text::joined;

use super::{Text, text_named};
use crate::right_answers::RightAnswers;
use crate::{Error, Lock, Project, Response, Result, Store, Time, to_json};

impl Store {
    /// Stores, corrects or takes back the owner's or a reviewer's annotation. It counts as anyone's does.
    pub async fn annotate(
        &self,
        project: &Project,
        member: &Member,
        own: &OwnAnswer,
        now: Time,
    ) -> Result<()> {
        let name = member.annotator();
        let annotator = fold(&name);
        let mut lock = self.lock(project.id).await?;
        let item = text_named(lock.connection(), project, &own.id).await?;
        if item.answer.is_some() {
            return Err(Error::Conflict(format!(
                "it is a {} item; change its right answer instead",
                item.kind
            )));
        }
        let query = |statement| sqlx::query(statement).bind(project.id).bind(&annotator);
        let session = query("SELECT id FROM batches WHERE project = $1 AND worker = $2 LIMIT 1");
        if session.fetch_optional(lock.connection()).await?.is_some() {
            return Err(Error::Conflict(format!(
                "a worker has the name {name:?}, and their answers are theirs"
            )));
        }
        let responses = lock.checked(own, &item)?.unwrap_or_default();
        let codebook = lock.project.codebook().clone();
        if !responses.is_empty() {
            let added = query(
                "INSERT INTO workers (project, worker, name) VALUES ($1, $2, $3)
                 ON CONFLICT (project, worker) DO NOTHING",
            );
            added.bind(&name).execute(lock.connection()).await?;
        }
        for response in &responses {
            let (question, choices) = response.columns(&codebook);
            query(
                "INSERT INTO annotations (project, worker, position, question, choices, attention, late, created_at, change)
                 VALUES ($1, $2, $3, $4, $5, 'off', 0, $6, $7)
                 ON CONFLICT (project, position, worker, question) DO UPDATE SET choices = $5, change = $7, from_upload = NULL",
            )
            .bind(item.position)
            .bind(question)
            .bind(choices)
            .bind(now.0)
            .bind(lock.project.change)
            .execute(lock.connection())
            .await?;
        }
        // The console shows no retired question, so an answer to one goes only with all the others.
        let is_left_out = |&question: &usize| {
            responses.iter().all(|response| response.question != question)
                && (responses.is_empty() || !codebook.questions[question].retired)
        };
        lock.remove_responses(
            item.position,
            &annotator,
            (0..codebook.questions.len()).filter(is_left_out).collect(),
        )
        .await?;
        // A review would overrule it.
        lock.remove_reviews(item.position, responses.iter().map(|response| response.question).collect())
            .await?;
        lock.recount(&[item.position]).await?;
        lock.commit().await
    }

    /// A text with a right answer becomes gold. Taking it back makes it a text again, settled with those labels.
    pub async fn set_right_answer(&self, project: &Project, own: &OwnAnswer) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let item = text_named(lock.connection(), project, &own.id).await?;
        match (lock.checked(own, &item)?, item.stored_answer()?) {
            (Some(mut responses), earlier) => {
                if earlier.is_none() {
                    for response in &mut responses {
                        lock.borrow_highlights(&item, response).await?;
                    }
                    for question in 0..lock.project.codebook().questions.len() {
                        lock.settle(item.position, question, None).await?;
                    }
                    lock.change_kind(&item, ItemKind::Gold).await?;
                }
                let earlier = earlier.unwrap_or_default();
                let codebook = lock.project.codebook();
                let mut retired = earlier.responses(codebook);
                retired.retain(|kept| {
                    codebook.questions[kept.question].retired
                        && responses.iter().all(|response| response.question != kept.question)
                });
                let answers = RightAnswers::new(codebook, &[responses, retired].concat(), &earlier);
                let set = sqlx::query("UPDATE items SET answer = $3 WHERE project = $1 AND position = $2");
                set.bind(project.id)
                    .bind(item.position)
                    .bind(to_json(&answers))
                    .execute(lock.connection())
                    .await?;
            }
            (None, Some(earlier)) if item.is_in_sheet() => {
                lock.change_kind(&item, ItemKind::Work).await?;
                lock.recount(&[item.position]).await?;
                for mut response in earlier.responses(lock.project.codebook()) {
                    response.choices.iter_mut().for_each(|choice| choice.rationales = None);
                    lock.settle(item.position, response.question, Some(&response)).await?;
                }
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
    fn checked(&self, own: &OwnAnswer, item: &Text) -> Result<Option<Vec<Response>>> {
        let responses = own
            .answer
            .as_ref()
            .map(|answers| Response::to_text(&item.text, self.project.codebook(), &answers.0));
        responses.transpose().map_err(Error::invalid)
    }

    /// Gives each label that has no highlight those of the annotators who gave the item that label.
    async fn borrow_highlights(&mut self, item: &Text, response: &mut Response) -> Result<()> {
        let id = self.project.codebook().questions[response.question].id().to_owned();
        let stored = sqlx::query_scalar::<_, String>(
            "SELECT choices FROM annotations JOIN workers USING (project, worker)
             WHERE project = $1 AND position = $2 AND question = $3 AND excluded = 0",
        );
        let mut given = Vec::new();
        for choices in
            stored.bind(self.project.id).bind(item.position).bind(&id).fetch_all(self.connection()).await?
        {
            given.extend(
                Response::read(self.project.codebook(), &id, &choices)?
                    .into_iter()
                    .flat_map(|other| other.choices),
            );
        }
        for choice in
            response.choices.iter_mut().filter(|choice| choice.rationales.as_ref().is_none_or(Vec::is_empty))
        {
            let same = given.iter().filter(|other| other.label == choice.label);
            choice.rationales =
                Some(joined(same.flat_map(|other| other.rationales.iter().flatten().copied()).collect()));
        }
        Ok(())
    }

    /// From work to gold, or back. It leaves the item with no right answer.
    async fn change_kind(&mut self, item: &Text, kind: ItemKind) -> Result<()> {
        let project = self.project.id;
        let is_gold = kind == ItemKind::Gold;
        let changed = sqlx::query(
            "UPDATE items SET kind = $3, was_work = $4, taken = 0, is_uneven = 0, answer = NULL WHERE project = $1 AND position = $2",
        );
        let changed = changed.bind(project).bind(item.position).bind(kind.name()).bind(i64::from(is_gold));
        changed.execute(self.connection()).await?;
        let answers = sqlx::query("UPDATE annotations SET can_add = 0 WHERE project = $1 AND position = $2");
        answers.bind(project).bind(item.position).execute(self.connection()).await?;
        let leases = sqlx::query(
            "UPDATE leases SET gold = $3 WHERE project = $1 AND position = $2 AND state IN ('held', 'expired')",
        );
        leases.bind(project).bind(item.position).bind(i64::from(is_gold)).execute(self.connection()).await?;
        let counted = sqlx::query(
            "UPDATE projects SET gold_items = gold_items + $2, work_items = work_items - $2 WHERE id = $1",
        );
        counted.bind(project).bind(if is_gold { 1_i64 } else { -1 }).execute(self.connection()).await?;
        self.forget_cursors().await
    }
}
