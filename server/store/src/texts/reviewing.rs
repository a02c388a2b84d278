//! The owner's answers in sight of a machine's. Each is a settlement: it takes no place, so its text still goes
//! to an annotator when its rank comes up, and the random sample stays whole.

use r2a_shared::api::Review;

use super::text_named;
use crate::{Error, Lock, Position, Project, Response, Result, Store};

impl Store {
    /// Stores a review, or takes it back.
    pub async fn review(&self, project: &Project, review: &Review) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let item = text_named(lock.connection(), project, &review.id).await?;
        if item.answer.is_some() {
            return Err(Error::Conflict(format!("it is a {} item, and has a right answer", item.kind)));
        }
        let named = review.question.as_deref().map(|name| lock.project.question(Some(name))).transpose()?;
        let codebook = lock.project.codebook().clone();
        match &review.answer {
            Some(answers) => {
                let mut answers = answers.0.clone();
                answers
                    .iter_mut()
                    .for_each(|own| own.question = own.question.take().or(review.question.clone()));
                for response in Response::to_text(&item.text, &codebook, &answers).map_err(Error::invalid)? {
                    lock.store_review(item.position, &response).await?;
                }
            }
            None => {
                let questions =
                    (0..codebook.questions.len()).filter(|&own| named.is_none_or(|named| named == own));
                lock.remove_reviews(item.position, questions.collect()).await?;
            }
        }
        // A review that overrules nobody is one more annotation, for which no job starts again.
        let annotated =
            sqlx::query("SELECT worker FROM annotations WHERE project = $1 AND position = $2 LIMIT 1");
        if annotated.bind(project.id).bind(item.position).fetch_optional(lock.connection()).await?.is_some() {
            lock.restart_jobs().await?;
        }
        lock.commit().await
    }
}

impl Lock<'_> {
    async fn store_review(&mut self, position: Position, response: &Response) -> Result<()> {
        let (question, choices) = response.columns(self.project.codebook());
        let stored = sqlx::query(
            "INSERT INTO settlements (project, position, question, choices, reviewed_in) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (project, position, question) DO UPDATE SET choices = $4, reviewed_in = $5
             WHERE settlements.reviewed_in IS NOT NULL",
        );
        let stored = stored.bind(self.project.id).bind(position).bind(question.to_owned()).bind(choices);
        match stored.bind(self.project.change).execute(self.connection()).await?.rows_affected() {
            0 => Err(Error::Conflict("you have settled it already; change that under Disagreements".into())),
            _ => Ok(()),
        }
    }

    pub(super) async fn remove_reviews(&mut self, position: Position, questions: Vec<usize>) -> Result<()> {
        for question in questions {
            let id = self.project.codebook().questions[question].id().to_owned();
            let removed = sqlx::query(
                "DELETE FROM settlements WHERE project = $1 AND position = $2 AND question = $3 AND reviewed_in IS NOT NULL",
            );
            removed.bind(self.project.id).bind(position).bind(id).execute(self.connection()).await?;
        }
        Ok(())
    }
}
