//! Putting a model's choice of texts at the front of the queue, with one in four drawn by rank.
//!
//! They only get earlier turns, so `next` does as it does in any order. When they run out, the order is random.

use std::collections::HashSet;

use r2a_shared::api::TextOrder;
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;

use super::order::{FIRST_SLOT, STARTED};
use super::{LearnerClaim, Lock, Position, Result, Store, to_json};

/// One slot in so many is for a text that is drawn by its rank.
const BLOCK: i64 = 4;

/// 1 if the row of `items` has a free place although somebody has had it: it was skipped, or is double-coded.
macro_rules! is_started {
    () => {
        "COALESCE(
            (SELECT 1 FROM leases own WHERE own.project = $1 AND own.position = items.position
                AND (own.state = 'skipped' OR own.state = 'held' AND items.is_uneven = 0) LIMIT 1),
            (SELECT 1 FROM annotations own WHERE own.project = $1 AND own.position = items.position AND items.is_uneven = 0 LIMIT 1),
            0) + CAST(0 AS BIGINT)"
    };
}

/// What came of a choice.
#[derive(Debug, Default)]
pub struct Queued {
    /// How many texts of the choice before had been handed out.
    pub used: usize,
    /// Those that were left out for having been skipped or started.
    pub started: Vec<Position>,
}

impl Store {
    /// `chosen` takes the place of the earlier choice, the best first. With none, the order is random again.
    pub async fn queue_chosen(&self, claim: &LearnerClaim, chosen: &[Position]) -> Result<Queued> {
        let mut lock = self.lock(claim.project).await?;
        if lock.project.settings.order != TextOrder::Model || !claim.holds(lock.connection()).await? {
            return Ok(Queued::default());
        }
        let (slot, used) = lock.clear_slots().await?;
        let (fresh, started) = lock.fresh_among(chosen).await?;
        let drawn = lock.next_by_rank(fresh.len().div_ceil(BLOCK as usize - 1) + 2).await?;
        let turns = lock.fill_slots(slot, &fresh, &drawn);
        lock.set_turns(&turns).await?;
        lock.commit().await?;
        Ok(Queued { used, started })
    }

    /// The items that somebody has open.
    pub async fn held_items(&self, claim: &LearnerClaim) -> Result<Vec<Position>> {
        let held = sqlx::query_scalar(
            "SELECT position FROM leases WHERE project = $1 AND state = 'held' AND expires_at >= 0",
        );
        Ok(held.bind(claim.project).fetch_all(&self.readers).await?)
    }
}

impl Lock<'_> {
    /// Takes the earlier choice out of the queue. It gives the first slot that has not been used, and how many have.
    async fn clear_slots(&mut self) -> Result<(i64, usize)> {
        let queued = sqlx::query_as(concat!(
            "SELECT position, turn, taken, ",
            is_started!(),
            " FROM items WHERE project = $1 AND turn < 0 AND turn >= $2 ORDER BY turn"
        ));
        let queued: Vec<(Position, i64, i64, i64)> =
            queued.bind(self.project.id).bind(FIRST_SLOT).fetch_all(self.connection()).await?;
        let used = queued.iter().filter(|&&(.., taken, is_started)| taken + is_started > 0).count();
        let first = queued.first().map_or(0, |item| (item.1 - FIRST_SLOT) / 2);
        let turn = |&(position, _, taken, is_started): &(Position, i64, i64, i64)| {
            (position, if taken == 0 && is_started != 0 { STARTED } else { 0 })
        };
        self.set_turns(&queued.iter().map(turn).collect::<Vec<_>>()).await?;
        Ok((first + used as i64, used))
    }

    /// Those that nobody has had, in their order, and those that are started.
    async fn fresh_among(&mut self, chosen: &[Position]) -> Result<(Vec<Position>, Vec<Position>)> {
        // `+ 0` and `|| ''` rule out the index on kind and taken, which would read the whole project.
        let found = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT position, turn, {} FROM items WHERE project = $1 AND position {} AND kind || '' = 'work' AND taken + 0 = 0",
            is_started!(),
            self.engine.among_rows("$2", "BIGINT")
        )));
        let positions: Vec<_> = chosen.iter().map(|position| [position.0]).collect();
        let found: Vec<(Position, i64, i64)> =
            found.bind(self.project.id).bind(to_json(&positions)).fetch_all(self.connection()).await?;
        let (started, fresh): (Vec<_>, Vec<_>) = found.into_iter().partition(|item| item.2 != 0);
        let fresh: HashSet<_> = fresh.into_iter().filter(|item| item.1 == 0).map(|item| item.0).collect();
        let fresh = chosen.iter().copied().filter(|position| fresh.contains(position));
        Ok((fresh.collect(), started.into_iter().map(|item| item.0).collect()))
    }

    /// The lowest ranks among the texts that nobody has had. Started ones on the way go first, as they do in a random order.
    async fn next_by_rank(&mut self, count: usize) -> Result<Vec<Position>> {
        const SPARE: usize = 50;
        let lowest = sqlx::query_as(concat!(
            "SELECT position, ",
            is_started!(),
            " FROM items WHERE project = $1 AND kind = 'work' AND taken = 0 AND turn = 0 ORDER BY random_rank LIMIT $2"
        ));
        let lowest: Vec<(Position, i64)> =
            lowest.bind(self.project.id).bind((count + SPARE) as i64).fetch_all(self.connection()).await?;
        let mut fresh = Vec::new();
        let mut started = Vec::new();
        for (position, is_started) in lowest {
            match is_started {
                _ if fresh.len() == count => break,
                0 => fresh.push(position),
                _ => started.push((position, STARTED)),
            }
        }
        self.set_turns(&started).await?;
        Ok(fresh)
    }

    /// A drawn text's turn is even, and a chosen one's odd. It stops when either kind runs out.
    fn fill_slots(&self, first: i64, chosen: &[Position], drawn: &[Position]) -> Vec<(Position, i64)> {
        let mut queued = HashSet::new();
        let [mut chosen, mut drawn] = [chosen.iter(), drawn.iter()];
        let fill = |slot: i64| {
            let is_drawn = self.is_drawn_slot(slot);
            let next = if is_drawn { &mut drawn } else { &mut chosen }.find(|own| queued.insert(**own))?;
            Some((*next, FIRST_SLOT + 2 * slot + i64::from(!is_drawn)))
        };
        (first..).map_while(fill).collect()
    }

    /// Its place in each block is by lot, from a time that no annotator is told, so that none can count their way to it.
    fn is_drawn_slot(&self, slot: i64) -> bool {
        let lot = Sha256::digest(format!("{} {}", self.project.created_at, slot / BLOCK))[0];
        i64::from(lot) % BLOCK == slot % BLOCK
    }
}
