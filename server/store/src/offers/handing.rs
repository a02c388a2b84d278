//! Writing the leases that have been decided on.

use r2a_shared::api::{Item, Progress};
use sqlx::AssertSqlSafe;

use super::open_items::Candidate;
use super::{Handed, Offer};
use crate::group_commit::OfferRequest;
use crate::leases::{Lease, Leased, asked};
use crate::texts::context_of;
use crate::{Annotator, LeaseId, Lock, Position, Result, random_hex, to_json};

/// An item that an annotator is to have.
pub(super) struct Grant<'a> {
    pub request: &'a OfferRequest,
    pub item: Candidate,
    pub is_gold: bool,
    /// The item whose needs choose the questions, unless they are simply all.
    pub asks_like: Option<Position>,
    pub number: u64,
    pub progress: Progress,
}

impl Lock<'_> {
    /// Whether handing it out does more to the item than add one to its count.
    pub(super) fn needs_recount(&self, grant: &Grant) -> bool {
        grant.item.is_uneven || self.project.is_double_coded(grant.item.position)
    }

    /// Leases the items. Each lease records the attention that its page is told to show.
    pub(super) async fn hand_all(&mut self, grants: &[Grant<'_>]) -> Result<Vec<Offer>> {
        if grants.is_empty() {
            return Ok(Vec::new());
        }
        let mut rows = Vec::new();
        for grant in grants {
            let OfferRequest { annotator, now, body: (_, model) } = grant.request;
            let questions = match grant.asks_like {
                Some(item) => self.needed_from(&annotator.annotator, item).await?,
                None => self.project.codebook().asked().collect(),
            };
            let ids: Vec<_> =
                questions.into_iter().map(|place| self.project.codebook().questions[place].id()).collect();
            rows.push((
                grant.item.position.0,
                i64::from(grant.is_gold),
                random_hex::<16>(),
                &annotator.annotator,
                &annotator.batch.0,
                grant.number,
                now.0,
                self.expiry(*now),
                self.project.shown_model(annotator.attention_group(), model),
                to_json(&ids),
                self.project.settings.attention.recorded(annotator.attention_group()),
            ));
        }
        let leases = self.add_leases(to_json(&rows)).await?;
        let items = self.take_places(grants).await?;
        let position = |grant: &Grant| grant.item.position;
        if self.project.settings.overlap > 1 {
            self.rewind_cursors(&grants.iter().map(position).collect::<Vec<_>>()).await?;
        }
        let uneven: Vec<_> = grants.iter().filter(|grant| self.needs_recount(grant)).map(position).collect();
        self.recount(&uneven).await?;
        let mut offers = Vec::new();
        for grant in grants {
            let lease = leases.iter().find(|lease| lease.batch == grant.request.annotator.batch);
            let item = items.iter().find(|item| item.0 == grant.item.position);
            let (lease, (_, name, text)) = lease.cloned().zip(item.cloned()).expect("both were just written");
            offers.push(
                self.offer_of(&grant.request.annotator, Leased { lease, name, text }, grant.progress).await?,
            );
        }
        Ok(offers)
    }

    /// A lease that ran out on the same item is used again.
    async fn add_leases(&mut self, rows: String) -> Result<Vec<Lease>> {
        let leases = sqlx::query_as(AssertSqlSafe(format!(
            "INSERT INTO leases (project, position, gold, id, worker, batch, number, issued_at, expires_at, model, asked,
                state, attention, study_change, round)
             SELECT $1, CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT), value->>2, value->>3, value->>4,
                CAST(value->>5 AS BIGINT), CAST(value->>6 AS BIGINT), CAST(value->>7 AS BIGINT), value->>8, value->>9,
                'held', value->>10, $3, (SELECT COUNT(*) FILTER (WHERE state = 'answered') FROM leases
                    WHERE project = $1 AND position = CAST(value->>0 AS BIGINT) AND worker = value->>3)
             FROM {} WHERE TRUE
             ON CONFLICT (project, position, worker, round) DO UPDATE SET
                number = CASE WHEN leases.batch = excluded.batch THEN leases.number ELSE excluded.number END,
                batch = excluded.batch, gold = excluded.gold, state = 'held', issued_at = excluded.issued_at,
                expires_at = excluded.expires_at, attention = excluded.attention, model = excluded.model, asked = excluded.asked,
                study_change = CASE WHEN leases.asked = excluded.asked THEN leases.study_change ELSE -1 END
             RETURNING *",
            self.engine.rows("$2")
        )));
        let leases = leases.bind(self.project.id).bind(rows).bind(self.project.study_change);
        Ok(leases.fetch_all(self.connection()).await?)
    }

    /// Gives each item's position, id and text. A gold item has a place for everyone.
    async fn take_places(&mut self, grants: &[Grant<'_>]) -> Result<Vec<(Position, String, String)>> {
        let items = sqlx::query_as(AssertSqlSafe(format!(
            "UPDATE items SET
                taken = taken + (SELECT COUNT(*) FROM {} WHERE CAST(value->>0 AS BIGINT) = items.position AND kind = 'work'),
                is_drawn = CASE WHEN taken = 0 AND turn <= 0 AND turn % 2 = 0 AND kind = 'work' THEN 1 ELSE is_drawn END
             WHERE project = $1 AND position {} RETURNING position, name, text",
            self.engine.rows("$2"),
            self.engine.among_rows("$2", "BIGINT")
        )));
        let positions: Vec<_> = grants.iter().map(|grant| [grant.item.position.0]).collect();
        Ok(items.bind(self.project.id).bind(to_json(&positions)).fetch_all(self.connection()).await?)
    }

    /// For a lease that is held already.
    pub(super) async fn hand_again(
        &mut self,
        request: &OfferRequest,
        lease: &LeaseId,
        progress: Progress,
    ) -> Result<Offer> {
        let group = request.annotator.attention_group();
        sqlx::query("UPDATE leases SET expires_at = $1, attention = $2, model = $3 WHERE id = $4")
            .bind(self.expiry(request.now))
            .bind(self.project.settings.attention.recorded(group))
            .bind(self.project.shown_model(group, &request.body.1))
            .bind(lease)
            .execute(self.connection())
            .await?;
        let leased = self.leased(&request.annotator, lease).await?;
        self.offer_of(&request.annotator, leased, progress).await
    }

    async fn offer_of(&mut self, annotator: &Annotator, leased: Leased, progress: Progress) -> Result<Offer> {
        let Leased { lease, name, text } = leased;
        let project = &self.project;
        let context = context_of(&mut self.transaction, project, lease.position).await?;
        let questions = asked(project.codebook(), &lease.asked)?
            .into_iter()
            .map(|place| &project.codebook().questions[place]);
        Ok(Offer::Item(Handed {
            questions: questions.map(|question| (question.id().into(), question.name.clone())).collect(),
            question_count: project.codebook().questions.len(),
            item: Item { id: if project.gold_items > 0 { lease.id.0.clone() } else { name }, text, context },
            lease: lease.id,
            position: lease.position,
            number: lease.number as u32,
            lease_seconds: project.settings.lease_seconds,
            progress,
            attention: project.settings.attention.mode(annotator.attention_group()),
            model: lease.model,
            erasures: project.erasures,
            change: project.change,
            study_version: project.study_version(),
        }))
    }
}
