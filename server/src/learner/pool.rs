//! The texts that the model ranks: all of a project's, or of a large one's a sample that moves on as answers come.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use r2a_store::{Position, Project, Result, Store};

/// The model reads so much of a text.
pub const TEXT_CODE_POINTS: i32 = 6_000;
const MAX_TEXTS: usize = 20_000;
const MAX_CODE_POINTS: usize = 16_000_000;
/// So many texts show how long they are, and in which language.
const SPECIMENS: usize = 200;
/// After each so many answered texts, the sample moves on by one of so many parts.
const RENEWAL: (usize, usize) = (100, 20);

/// A place in a random order that never changes.
pub fn lot(position: Position) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(position)
}

#[derive(Default)]
pub struct Pool {
    /// The project's `text_changes` and `erasures`, as they were when it was read.
    version: Option<(i64, i64)>,
    /// Every text to annotate, by lot.
    order: Vec<Position>,
    cohorts: HashMap<Position, i64>,
    /// The first few of them.
    pub specimens: Vec<String>,
}

impl Pool {
    /// If texts have come or gone, it gives those of `known` that are gone, or are now other texts.
    pub async fn follow(
        &mut self,
        store: &Store,
        project: &Project,
        known: &HashSet<Position>,
    ) -> Result<Option<Vec<Position>>> {
        let version = Some((project.text_changes, project.erasures));
        if version == self.version {
            return Ok(None);
        }
        let cohorts: HashMap<_, _> = store.work_positions(project).await?.into_iter().collect();
        let gone =
            known.iter().copied().filter(|position| cohorts.get(position) != self.cohorts.get(position));
        let gone = gone.collect();
        let mut order: Vec<_> = cohorts.keys().copied().collect();
        order.sort_by_cached_key(|&position| lot(position));
        let first = &order[..order.len().min(SPECIMENS)];
        let specimens = store.starts_of(project, first, TEXT_CODE_POINTS).await?.into_values().collect();
        *self = Self { version, order, cohorts, specimens };
        Ok(Some(gone))
    }

    pub fn has(&self, position: Position) -> bool {
        self.cohorts.contains_key(&position)
    }

    pub fn size(&self) -> usize {
        let length: usize = self.specimens.iter().map(|text| text.chars().count()).sum();
        (MAX_CODE_POINTS * self.specimens.len() / length.max(1)).min(MAX_TEXTS).min(self.order.len())
    }

    /// Those to rank, when so many have been answered.
    pub fn sample(&self, answered: usize) -> impl Iterator<Item = Position> {
        let size = self.size();
        let start = if size < self.order.len() { answered / RENEWAL.0 * (size / RENEWAL.1) } else { 0 };
        (start..start + size).map(|place| self.order[place % self.order.len()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_projects_sample_is_bounded_and_comes_round_to_every_text() {
        let pool = |texts: i64, length: usize| Pool {
            order: (0..texts).map(Position).collect(),
            specimens: vec!["é".repeat(length)],
            ..Pool::default()
        };
        assert_eq!(
            [pool(50, 80), pool(30_000, 80), pool(30_000, 4_000)].map(|pool| pool.size()),
            [50, 20_000, 4_000]
        );
        assert!(pool(50, 80).sample(999).eq(pool(50, 80).sample(0)));
        let large = pool(30_000, 80);
        let at = |answered| large.sample(answered).collect::<HashSet<_>>();
        assert_eq!(
            [99, 100, 1_000].map(|answered| at(answered).difference(&at(0)).count()),
            [0, 1_000, 10_000]
        );
    }
}
