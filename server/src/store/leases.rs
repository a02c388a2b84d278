//! Handing out work. A lease is a worker's claim on one of an item's places, and runs out unless renewed.

use r2a_shared::api::{
    AttentionMode, Completion, Item, ItemKind, NextRequest, Outcome, Progress, ProjectState,
};
use url::{Url, form_urlencoded};

use super::plan::{Plan, Tally};
use super::{Error, Lock, Project, Result, Store, Time, Worker, random_hex, to_json};

/// The most leases that a batch holds at once.
const MOST_HELD: u64 = 5;
/// Open items are counted this far, so that the cost does not grow with the project.
const COUNTED_ITEMS: usize = 100;

/// That the worker `$2` of the project `$1` has not had the row of `items`, or only on a lease that ran out.
macro_rules! not_had {
    () => {
        " NOT EXISTS (SELECT 1 FROM annotations own
            WHERE own.project = $1 AND own.position = items.position AND own.worker = $2)
          AND NOT EXISTS (SELECT 1 FROM leases own
            WHERE own.project = $1 AND own.position = items.position AND own.worker = $2 AND own.state <> 'expired') "
    };
}

/// Sets `taken` for the project `$1`, on the items that the caller goes on to choose.
macro_rules! recount {
    () => {
        "UPDATE items SET taken =
            (SELECT COUNT(*) FROM annotations WHERE project = $1 AND position = items.position)
            + (SELECT COUNT(*) FROM leases WHERE project = $1 AND position = items.position AND state = 'held'
                AND worker NOT IN (SELECT worker FROM annotations WHERE project = $1 AND position = items.position))
         WHERE project = $1 AND "
    };
}
pub(super) use recount;

#[derive(Debug, PartialEq)]
pub enum Offer {
    Item(Handed),
    Wait,
    Paused,
    Done(Outcome, Completion),
}

#[derive(Debug, PartialEq)]
pub struct Handed {
    pub lease: String,
    pub item: Item,
    pub position: i64,
    pub number: u32,
    pub lease_seconds: u32,
    pub progress: Progress,
    pub attention: AttentionMode,
    pub model: Option<String>,
    pub erasures: i64,
    pub study_version: String,
}

#[derive(sqlx::FromRow)]
pub(super) struct Lease {
    pub id: String,
    pub position: i64,
    pub number: i64,
    pub gold: i64,
    pub state: String,
    pub issued_at: i64,
    pub attention: String,
    pub model: Option<String>,
}

impl Store {
    /// The worker's oldest lease that the client does not have, or else a new one. `model` is the server's
    /// own bundle.
    pub async fn next(
        &self,
        worker: &Worker,
        request: &NextRequest,
        model: &str,
        now: Time,
    ) -> Result<Offer> {
        let arguments = (worker.clone(), request.clone(), model.to_owned());
        self.in_turn(worker.project, now, arguments, |lock, (worker, request, model), now| {
            Box::pin(lock.offer(worker, request, model, now))
        })
        .await
    }

    /// A lease that has run out is renewed too, if its place is still free.
    pub async fn renew(&self, worker: &Worker, lease: &str, now: Time) -> Result<Project> {
        let mut lock = self.lock(worker.project).await?;
        lock.expire(now).await?;
        let lease = lock.lease(worker, lease).await?;
        let tally = lock.tally(worker).await?;
        match &lease.state[..] {
            "held" => {}
            "expired" if lock.allowance(tally) == 0 => {
                return Err(Error::Conflict("the lease ran out, and this worker can take no more".into()));
            }
            "expired" if lock.has_room(&lease).await? => {}
            "expired" => {
                return Err(Error::Conflict("the lease ran out, and another worker has the item".into()));
            }
            state => return Err(Error::Conflict(format!("the item has been {state}"))),
        }
        lock.hold(&lease, now).await?;
        lock.commit_with_project().await
    }
}

impl Lock<'_> {
    async fn offer(
        &mut self,
        worker: &Worker,
        request: &NextRequest,
        model: &str,
        now: Time,
    ) -> Result<Offer> {
        let (settings, project) = (self.project.settings.clone(), self.project.id);
        let consent = sqlx::query_scalar::<_, Option<i64>>("SELECT consent FROM batches WHERE id = $1");
        match consent.bind(&worker.batch).fetch_one(self.connection()).await? {
            Some(0) => return self.done(worker, Outcome::NoConsent).await,
            None if !settings.consent.trim().is_empty() => {
                return Err(Error::Forbidden(
                    "this study needs consent: start the session with \"consent\": true",
                ));
            }
            _ => {}
        }
        let tally = self.tally(worker).await?;
        let work = self.open_items(worker, ItemKind::Work, settings.overlap.into(), COUNTED_ITEMS).await?;
        let gold = match self.project.gold_items {
            0 => Vec::new(),
            _ => self.open_items(worker, ItemKind::Gold, i64::MAX, COUNTED_ITEMS).await?,
        };
        // Past what was counted, all that is known is an upper bound.
        let left = |counted: &[i64], all: i64, had: u64| match counted.len() {
            COUNTED_ITEMS => (all as u64).saturating_sub(had).max(COUNTED_ITEMS as u64),
            exact => exact as u64,
        };
        let plan = Plan {
            batch: &worker.batch,
            tally,
            run: u64::from(settings.gold_every) - 1,
            work_left: left(&work, self.project.work_items, tally.work),
            gold_left: left(&gold, self.project.gold_items, tally.gold),
        };
        let used = tally.answered + tally.held;
        let allowed = self.allowance(tally);
        let total = used + plan.left().min(allowed);

        let held = sqlx::query_as("SELECT * FROM leases WHERE batch = $1 AND state = 'held' ORDER BY number");
        let held: Vec<Lease> = match tally.held {
            0 => Vec::new(),
            _ => held.bind(&worker.batch).fetch_all(self.connection()).await?,
        };
        if let Some((ahead, lease)) = (0..).zip(&held).find(|(_, lease)| !request.holding.contains(&lease.id))
        {
            return self.hand(lease, Progress { done: tally.answered + ahead, total }, model, now).await;
        }
        if settings.state == ProjectState::Paused && allowed > 0 {
            return Ok(Offer::Paused);
        }
        let is_gold = plan.gold_is_due();
        // Another worker could be doing the last item meanwhile.
        let can_take = allowed > 0
            && tally.held < MOST_HELD
            && (is_gold || work.len() > usize::from(request.in_advance));
        if !can_take {
            return match (tally.held > 0 || allowed > 0 && self.may_come_back(worker).await?, tally.answered)
            {
                (true, _) => Ok(Offer::Wait),
                (false, 0) => self.done(worker, Outcome::NoWork).await,
                (false, _) => self.done(worker, Outcome::Finished).await,
            };
        }
        let lease: Lease = sqlx::query_as(
            "INSERT INTO leases (id, project, position, worker, batch, number, gold, state, issued_at, expires_at, attention)
             VALUES ($1, $2, $3, $4, $5, (SELECT COUNT(*) + 1 FROM leases WHERE batch = $5), $6, 'held', $7, $7, '')
             ON CONFLICT (project, position, worker) DO UPDATE SET
                number = CASE WHEN leases.batch = $5 THEN leases.number ELSE excluded.number END,
                batch = $5, issued_at = $7
             RETURNING *",
        )
        .bind(random_hex::<16>())
        .bind(project)
        .bind(if is_gold { gold[0] } else { work[0] })
        .bind(&worker.worker)
        .bind(&worker.batch)
        .bind(i64::from(is_gold))
        .bind(now.0)
        .fetch_one(self.connection())
        .await?;
        self.hand(&lease, Progress { done: used, total }, model, now).await
    }

    /// How many more items the batch may take.
    fn allowance(&self, tally: Tally) -> u64 {
        let settings = &self.project.settings;
        let limit = if settings.state == ProjectState::Closed { Some(0) } else { settings.worker_limit };
        limit.map_or(u64::MAX, |limit| u64::from(limit).saturating_sub(tally.answered + tally.held))
    }

    async fn tally(&mut self, worker: &Worker) -> Result<Tally> {
        let groups: Vec<(String, i64, i64)> =
            sqlx::query_as("SELECT state, gold, COUNT(*) FROM leases WHERE batch = $1 GROUP BY state, gold")
                .bind(&worker.batch)
                .fetch_all(self.connection())
                .await?;
        let mut tally = Tally::default();
        for (state, gold, count) in groups.into_iter().filter(|group| group.0 != "expired") {
            let count = count as u64;
            *(if gold == 0 { &mut tally.work } else { &mut tally.gold }) += count;
            tally.answered += if state == "answered" { count } else { 0 };
            tally.held += if state == "held" { count } else { 0 };
        }
        Ok(tally)
    }

    /// Those nearest to their overlap come first, so that a study that stops early has whole items.
    async fn open_items(
        &mut self,
        worker: &Worker,
        kind: ItemKind,
        places: i64,
        most: usize,
    ) -> Result<Vec<i64>> {
        let open = sqlx::query_scalar(concat!(
            "SELECT position FROM items WHERE project = $1 AND kind = $3 AND taken < $4 AND",
            not_had!(),
            "ORDER BY taken DESC, position LIMIT $5"
        ));
        let open =
            open.bind(worker.project).bind(&worker.worker).bind(kind.name()).bind(places).bind(most as i64);
        Ok(open.fetch_all(self.connection()).await?)
    }

    /// Whether someone holds an item that this worker could do if they let it go.
    async fn may_come_back(&mut self, worker: &Worker) -> Result<bool> {
        let held = sqlx::query(concat!(
            "SELECT 1 FROM leases WHERE project = $1 AND state = 'held' AND expires_at >= 0 AND gold = 0 AND EXISTS (
                SELECT 1 FROM items WHERE project = $1 AND position = leases.position
                AND (SELECT COUNT(*) FROM annotations WHERE project = $1 AND position = items.position) < $3 AND",
            not_had!(),
            ") LIMIT 1"
        ));
        let held =
            held.bind(worker.project).bind(&worker.worker).bind(i64::from(self.project.settings.overlap));
        Ok(held.fetch_optional(self.connection()).await?.is_some())
    }

    /// The lease records the attention that its page is told to show.
    async fn hand(&mut self, lease: &Lease, progress: Progress, model: &str, now: Time) -> Result<Offer> {
        let (attention, model) = (self.project.settings.attention, self.project.shown_model(model));
        let shown = sqlx::query(
            "UPDATE leases SET state = 'held', expires_at = $1, attention = $2, model = $3 WHERE id = $4",
        );
        let shown = shown.bind(now.after(self.project.settings.lease_seconds).0).bind(attention.name());
        shown.bind(&model).bind(&lease.id).execute(self.connection()).await?;
        self.recount(lease.position).await?;
        let (name, text) = self.item(lease).await?;
        let id = if self.project.gold_items > 0 { lease.id.clone() } else { name };
        Ok(Offer::Item(Handed {
            lease: lease.id.clone(),
            item: Item { id, text },
            position: lease.position,
            number: lease.number as u32,
            lease_seconds: self.project.settings.lease_seconds,
            progress,
            attention,
            model,
            erasures: self.project.erasures,
            study_version: self.project.study_version(),
        }))
    }

    async fn done(&mut self, worker: &Worker, outcome: Outcome) -> Result<Offer> {
        let name =
            sqlx::query_scalar::<_, String>("SELECT name FROM workers WHERE project = $1 AND worker = $2");
        let name = name.bind(worker.project).bind(&worker.worker).fetch_one(self.connection()).await?;
        let settings = &self.project.settings;
        let Completion { url, code } = match outcome {
            Outcome::Finished => &settings.finished,
            Outcome::NoConsent => &settings.no_consent,
            Outcome::NoWork => &settings.no_work,
        };
        let id = form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20");
        let url = url.as_ref().map(|url| url.replace("{id}", &id));
        let in_url =
            |url: &str| Some(Url::parse(url).ok()?.query_pairs().find(|pair| pair.0 == "cc")?.1.into());
        let own = (outcome == Outcome::Finished && url.is_none()).then(|| worker.batch.clone());
        let code = code.clone().or_else(|| in_url(url.as_ref()?)).or(own);
        let told = sqlx::query("UPDATE batches SET outcome = $1, code = $2 WHERE id = $3");
        told.bind(to_json(&outcome)).bind(&code).bind(&worker.batch).execute(self.connection()).await?;
        Ok(Offer::Done(outcome, Completion { url, code }))
    }

    /// The item's id and text.
    pub(super) async fn item(&mut self, lease: &Lease) -> Result<(String, String)> {
        let item = sqlx::query_as("SELECT name, text FROM items WHERE project = $1 AND position = $2");
        Ok(item.bind(self.project.id).bind(lease.position).fetch_one(self.connection()).await?)
    }

    /// Another worker's lease is no more to be found than one that does not exist.
    pub(super) async fn lease(&mut self, worker: &Worker, id: &str) -> Result<Lease> {
        let lease = sqlx::query_as("SELECT * FROM leases WHERE id = $1 AND project = $2 AND worker = $3");
        let lease = lease
            .bind(id)
            .bind(worker.project)
            .bind(&worker.worker)
            .fetch_optional(self.connection())
            .await?;
        lease.ok_or_else(|| Error::NotFound("this worker has no such lease".into()))
    }

    /// Whether the item has a place for a lease that is not held.
    pub(super) async fn has_room(&mut self, lease: &Lease) -> Result<bool> {
        let taken =
            sqlx::query_scalar::<_, i64>("SELECT taken FROM items WHERE project = $1 AND position = $2");
        let taken = taken.bind(self.project.id).bind(lease.position).fetch_one(self.connection()).await?;
        Ok(lease.gold != 0 || taken < self.project.settings.overlap.into())
    }

    pub(super) async fn expire(&mut self, now: Time) -> Result<()> {
        let positions: Vec<i64> = sqlx::query_scalar(
            "UPDATE leases SET state = 'expired' WHERE project = $1 AND state = 'held' AND expires_at <= $2
             RETURNING position",
        )
        .bind(self.project.id)
        .bind(now.0)
        .fetch_all(self.connection())
        .await?;
        for position in positions {
            self.recount(position).await?;
        }
        Ok(())
    }

    async fn hold(&mut self, lease: &Lease, now: Time) -> Result<()> {
        let held = sqlx::query("UPDATE leases SET state = 'held', expires_at = $1 WHERE id = $2");
        let until = now.after(self.project.settings.lease_seconds);
        held.bind(until.0).bind(&lease.id).execute(self.connection()).await?;
        self.recount(lease.position).await
    }

    /// A gold item has a place for everyone, so it is never counted.
    pub(super) async fn recount(&mut self, position: i64) -> Result<()> {
        let counted = sqlx::query(concat!(recount!(), "position = $2 AND answer IS NULL"));
        counted.bind(self.project.id).bind(position).execute(self.connection()).await?;
        Ok(())
    }
}
