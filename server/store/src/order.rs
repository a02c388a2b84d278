//! The order in which texts are handed out: by their turns, and then by rank.
//!
//! A turn is 0 in a random order, and the position in that of import. Those below 0 are listed here.
//! A text is drawn if it goes out with an even turn of 0 or less.

use std::collections::HashMap;

use r2a_shared::api::TextOrder;
use sqlx::{AssertSqlSafe, Executor};

use super::{Error, Lock, Position, Project, Result, Store, to_json};

/// From here up to 0 are the slots of a model's choice.
pub(super) const FIRST_SLOT: i64 = -(1 << 50);
/// In a model's order, a text that somebody has had, and that needs somebody else.
pub(super) const STARTED: i64 = FIRST_SLOT - 1;
/// A text that a classifier was too unsure of.
const UNSURE: i64 = FIRST_SLOT - 3;
/// A text that the owner has picked.
const PICKED: i64 = FIRST_SLOT - 5;
/// A database may join them by comparing each with each.
const TURNS_AT_ONCE: usize = 200;

impl Store {
    /// The texts with these ids are the next to be handed out. They count as chosen.
    pub async fn put_first(&self, project: &Project, ids: &[String]) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let found = lock.positions_of(ids).await?;
        if let Some(id) = ids.iter().find(|id| !found.contains_key(*id)) {
            return Err(Error::NotFound(format!("the project has no text {id:.80?}")));
        }
        lock.set_turns(&found.into_values().map(|position| (position, PICKED)).collect::<Vec<_>>()).await?;
        lock.commit().await
    }
}

impl Lock<'_> {
    /// What a text's position is multiplied by, to give its turn.
    pub(super) fn turn_factor(&self) -> i64 {
        i64::from(self.project.settings.order == TextOrder::Import)
    }

    /// Draws the ranks of the texts with several rows again, once for each row, so that the lowest ranks are those
    /// of a random sample of the rows. It does so for the texts that came in this cohort, all of which are past `last`.
    pub(super) async fn rank_repeated_texts(&mut self, cohort: i64, last: Position) -> Result<()> {
        self.start_reading().await?;
        self.draw_ranks(&format!("position > {} GROUP BY position HAVING COUNT(*) > 1", last.0)).await?;
        self.start_writing().await?;
        let rank = "UPDATE items SET random_rank = lowest, draws = row_count FROM new_ranks
            WHERE project = $1 AND position = repeated AND repeated BETWEEN $2 AND $3 AND cohort = $4 AND draws < row_count";
        let positions = last.0 + 1..=self.last_position().await?.0;
        self.execute_in_steps(positions, rank, |query| query.bind(cohort)).await.map(drop)
    }

    /// Draws for the texts up to `last` that this upload repeats far more often. It writes only a temporary table.
    pub(super) async fn draw_for_earlier_texts(&mut self, last: Position) -> Result<()> {
        let (project, upload) = (self.project.id.0, self.project.change);
        self.draw_ranks(&format!(
            "position IN (SELECT position FROM sheet_rows WHERE project = {project} AND upload = {upload} AND number > 0 AND position + 0 <= {})
             GROUP BY position HAVING COUNT(*) >= 3 + 2 * (
                SELECT NULLIF(draws, 0) FROM items WHERE project = {project} AND position = sheet_rows.position)",
            last.0
        ))
        .await
    }

    /// Makes those texts the upload's own. That depends on no answer, so both samples stay random.
    pub(super) async fn rank_earlier_texts(&mut self) -> Result<()> {
        let ranked = sqlx::query(
            "UPDATE items SET (random_rank, draws) = (SELECT lowest, row_count FROM new_ranks WHERE repeated = position),
                cohort = $2, is_drawn = 0
             WHERE project = $1 AND position IN (SELECT repeated FROM new_ranks)",
        );
        ranked.bind(self.project.id).bind(self.project.change).execute(self.connection()).await?;
        Ok(())
    }

    /// Fills the temporary table `new_ranks` with the lowest of a draw for each row of the chosen texts.
    async fn draw_ranks(&mut self, choice: &str) -> Result<()> {
        let drawn = format!(
            "DROP TABLE IF EXISTS new_ranks;
             CREATE TEMPORARY TABLE new_ranks AS
             SELECT position AS repeated, MIN({}) AS lowest, COUNT(*) AS row_count FROM sheet_rows
             WHERE project = {} AND is_keyed = 0 AND is_repeat = 0 AND {choice};
             CREATE INDEX new_ranks_by_position ON new_ranks (repeated)",
            self.engine.random_rank(),
            self.project.id.0
        );
        self.connection().execute(AssertSqlSafe(drawn)).await?;
        Ok(())
    }

    /// After the project's order has changed. Texts from before there were ranks get theirs now.
    pub(super) async fn reorder(&mut self) -> Result<()> {
        self.rank_repeated_texts(0, Position(0)).await?;
        let positions = 1..=self.last_position().await?.0;
        let rank = format!(
            "UPDATE items SET random_rank = {}, draws = 1 WHERE project = $1 AND position BETWEEN $2 AND $3 AND draws = 0",
            self.engine.random_rank()
        );
        self.execute_in_steps(positions.clone(), &rank, |query| query).await?;
        let turns = "UPDATE items SET turn = position * $4
            WHERE project = $1 AND position BETWEEN $2 AND $3 AND (kind = 'work' OR was_work = 1) AND turn >= $5";
        let factor = self.turn_factor();
        self.execute_in_steps(positions, turns, |query| query.bind(factor).bind(STARTED)).await?;
        self.forget_cursors().await
    }

    /// Puts first the texts that a classifier is unsure of, in the place of an earlier one's. They count as chosen.
    pub(super) async fn put_unsure_first(&mut self, ids: &[String]) -> Result<()> {
        let earlier = sqlx::query(
            "UPDATE items SET turn = position * $2 WHERE project = $1 AND turn < 0 AND turn = $3",
        );
        earlier
            .bind(self.project.id)
            .bind(self.turn_factor())
            .bind(UNSURE)
            .execute(self.connection())
            .await?;
        // With so many, that is quicker than rewinding them.
        self.forget_cursors().await?;
        let found = self.positions_of(ids).await?;
        let turns: Vec<_> = found.into_values().map(|position| (position, UNSURE)).collect();
        for some in turns.chunks(TURNS_AT_ONCE) {
            self.set_turns(some).await?;
        }
        Ok(())
    }

    async fn positions_of(&mut self, ids: &[String]) -> Result<HashMap<String, Position>> {
        crate::texts::positions_of(&mut self.transaction, &self.engine, self.project.id, ids).await
    }

    pub(super) async fn set_turns(&mut self, turns: &[(Position, i64)]) -> Result<()> {
        if turns.is_empty() {
            return Ok(());
        }
        let set = sqlx::query(AssertSqlSafe(format!(
            "WITH moved AS MATERIALIZED (SELECT CAST(value->>0 AS BIGINT) AS item, CAST(value->>1 AS BIGINT) AS new_turn FROM {})
             UPDATE items SET turn = new_turn FROM moved WHERE project = $1 AND position = item AND position {}",
            self.engine.rows("$2"),
            self.engine.among_rows("$2", "BIGINT")
        )));
        let rows: Vec<_> = turns.iter().map(|&(position, turn)| [position.0, turn]).collect();
        set.bind(self.project.id).bind(to_json(&rows)).execute(self.connection()).await?;
        // One that has moved back is before no cursor that it was after.
        let forward: Vec<_> = turns.iter().filter(|own| own.1 < 0).map(|own| own.0).collect();
        if forward.is_empty() { Ok(()) } else { self.rewind_cursors(&forward).await }
    }
}
