//! Taking work back: answers, corrections and skips.

use std::cmp::Ordering;

use r2a_shared::api::{Answer, CORRECTABLE_ANSWERS, MAX_REASON_CODE_POINTS};
use r2a_shared::text::{Span, overlapped, words};

use super::leases::{Lease, Leased};
use super::states::LeaseState;
use super::{Annotator, Error, LeaseId, Lock, Project, Result, Store, Time, rules, to_json};

const MAX_SECONDS: f64 = 1e7;

#[derive(sqlx::FromRow)]
struct Earlier {
    label: String,
    rationales: String,
    note: Option<String>,
    revision: i64,
    created_at: i64,
}

impl Store {
    /// Stores an answer or a correction. Work is kept even if its lease has run out.
    pub async fn answer(
        &self,
        annotator: &Annotator,
        lease: &LeaseId,
        answer: &Answer,
        now: Time,
    ) -> Result<Project> {
        let arguments = (annotator.clone(), lease.clone(), answer.clone());
        self.group_commit(annotator.project, now, arguments, |lock, (annotator, lease, answer), now| {
            Box::pin(lock.answer(annotator, lease, answer, now))
        })
        .await
    }

    /// The item goes to another annotator, and never to this one again.
    pub async fn skip(&self, annotator: &Annotator, lease: &LeaseId, reason: &str) -> Result<Project> {
        rules::prose("the reason", reason, MAX_REASON_CODE_POINTS).map_err(Error::invalid)?;
        if reason.trim().is_empty() {
            return Err(Error::Invalid("a skip needs a reason".into()));
        }
        let mut lock = self.lock(annotator.project).await?;
        let lease = lock.leased(annotator, lease).await?.lease;
        if lease.state == LeaseState::Answered {
            return Err(Error::Conflict("the item has been answered".into()));
        }
        lock.close(annotator, &lease, LeaseState::Skipped, Some(reason.trim())).await?;
        lock.commit_with_project().await
    }
}

fn check(answer: &Answer, text: &str, require_highlight: bool) -> Result<()> {
    rules::spans(text, &answer.rationales).map_err(Error::invalid)?;
    let marks_a_word = || {
        let words: Vec<Span> = words(text).map(|word| word.span).collect();
        overlapped(&words, &answer.rationales).contains(&true)
    };
    if require_highlight && !marks_a_word() {
        return Err(Error::Invalid("this study needs at least one highlighted word".into()));
    }
    if answer.seconds.is_some_and(|seconds| !(0.0..=MAX_SECONDS).contains(&seconds)) {
        return Err(Error::Invalid(format!("the seconds spent must be from 0 to {MAX_SECONDS}")));
    }
    Ok(())
}

impl Lock<'_> {
    async fn answer(
        &mut self,
        annotator: &Annotator,
        lease: &LeaseId,
        answer: &Answer,
        now: Time,
    ) -> Result<Project> {
        let Leased { lease, text, .. } = self.leased(annotator, lease).await?;
        let label = self.project.label(&answer.label)?;
        check(answer, &text, self.project.settings.require_highlight)?;
        let rationales = to_json(&answer.rationales);
        let note = rules::note(answer.note.as_deref()).map_err(Error::invalid)?;
        let revision = answer.revision.map(i64::from);
        let mut spent = answer.seconds.map(|seconds| (seconds * 1000.0).round() as i64);

        if lease.state == LeaseState::Answered {
            let earlier: Earlier = sqlx::query_as(
                "SELECT * FROM annotations WHERE project = $1 AND position = $2 AND worker = $3",
            )
            .bind(annotator.project)
            .bind(lease.position)
            .bind(&annotator.annotator)
            .fetch_one(self.connection())
            .await?;
            let is_same =
                earlier.label == label && earlier.rationales == rationales && earlier.note.as_deref() == note;
            let is_own = lease.answered_by.as_ref() == Some(&annotator.hash);
            if !is_own && annotator.is_guest() {
                return Err(Error::Conflict("this text has been answered in another browser".into()));
            }
            // Each device counts its own revisions, and another's answer is simply the later one.
            let order = revision.filter(|_| is_own).map(|revision| revision.cmp(&earlier.revision));
            if is_same && order != Some(Ordering::Greater) {
                return Ok(self.project.clone());
            }
            if order == Some(Ordering::Less) {
                return Err(Error::Conflict("a later revision of this answer is stored".into()));
            }
            if !is_same {
                self.check_correctable(annotator, &earlier).await?;
            }
        } else {
            spent.get_or_insert((now.0 - lease.issued_at).max(0));
        }
        let late = lease.state != LeaseState::Held && !self.has_room(&lease).await?;
        sqlx::query(
            "INSERT INTO annotations (project, position, worker, label, rationales, milliseconds, attention, model,
                late, revision, created_at, change, note)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, COALESCE($10, 0), $11, $12, $13)
             ON CONFLICT (project, position, worker) DO UPDATE SET
                label = $4, rationales = $5, milliseconds = COALESCE($6, annotations.milliseconds), attention = $7,
                model = COALESCE($8, annotations.model), revision = COALESCE($10, annotations.revision), change = $12,
                note = $13",
        )
        .bind(annotator.project)
        .bind(lease.position)
        .bind(&annotator.annotator)
        .bind(label)
        .bind(rationales)
        .bind(spent)
        .bind(&lease.attention)
        .bind(lease.model.as_deref().filter(|_| !answer.without_model))
        .bind(i64::from(late))
        .bind(revision)
        .bind(now.0)
        .bind(self.project.change)
        .bind(note)
        .execute(self.connection())
        .await?;
        self.close(annotator, &lease, LeaseState::Answered, None).await?;
        Ok(self.project.clone())
    }

    async fn check_correctable(&mut self, annotator: &Annotator, earlier: &Earlier) -> Result<()> {
        let since: i64 = sqlx::query_scalar(
            "SELECT COUNT(*) FROM annotations WHERE project = $1 AND worker = $2 AND created_at > $3",
        )
        .bind(annotator.project)
        .bind(&annotator.annotator)
        .bind(earlier.created_at)
        .fetch_one(self.connection())
        .await?;
        if since >= CORRECTABLE_ANSWERS as i64 {
            return Err(Error::Conflict(format!(
                "only the last {CORRECTABLE_ANSWERS} answers can be corrected"
            )));
        }
        Ok(())
    }

    async fn close(
        &mut self,
        annotator: &Annotator,
        lease: &Lease,
        state: LeaseState,
        skip_reason: Option<&str>,
    ) -> Result<()> {
        let closed =
            sqlx::query("UPDATE leases SET state = $1, skip_reason = $2, answered_by = $3 WHERE id = $4");
        let answered_by = (state == LeaseState::Answered).then_some(&annotator.hash);
        closed
            .bind(state)
            .bind(skip_reason)
            .bind(answered_by)
            .bind(&lease.id)
            .execute(self.connection())
            .await?;
        // Such an answer keeps the place that its lease had.
        let keeps_place = state == LeaseState::Answered
            && lease.excluded == 0
            && matches!(lease.state, LeaseState::Held | LeaseState::Answered);
        if keeps_place { Ok(()) } else { self.recount(lease.position).await }
    }
}
