//! The arithmetic of one annotator's batch: when a gold item is due, and how long the whole will be.

use sha2::{Digest, Sha256};

/// A batch's leases, less those that ran out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub work: u64,
    pub gold: u64,
    pub answered: u64,
    pub held: u64,
}

/// One gold item goes with each run of work items, at a place that differs by batch and run.
pub struct Plan<'a> {
    pub batch: &'a str,
    pub tally: Tally,
    /// Work items to each gold one.
    pub run: u64,
    /// The work items and the gold items that the annotator could still be given.
    pub work_left: u64,
    pub gold_left: u64,
}

impl Plan<'_> {
    pub fn gold_is_due(&self) -> bool {
        let hash = Sha256::digest(format!("{} {}", self.batch, self.tally.gold));
        let place = u64::from(u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]])) % self.run;
        let wait = if self.work_left == 0 { 0 } else { place };
        self.gold_left > 0 && self.tally.work > self.tally.gold * self.run + wait
    }

    /// The items still to be handed out. Gold counts from the start, so that its arrival does not show.
    pub fn left(&self) -> u64 {
        let runs = (self.tally.work + self.work_left).div_ceil(self.run);
        self.work_left + runs.saturating_sub(self.tally.gold).min(self.gold_left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each item of a whole batch is gold.
    fn walk(batch: &str, work_left: u64, gold_left: u64) -> Vec<bool> {
        let mut plan = Plan { batch, tally: Tally::default(), run: 4, work_left, gold_left };
        let total = plan.left();
        let mut kinds = Vec::new();
        while plan.left() > 0 {
            assert_eq!(plan.left() + kinds.len() as u64, total);
            kinds.push(plan.gold_is_due());
            match plan.gold_is_due() {
                true => (plan.tally.gold, plan.gold_left) = (plan.tally.gold + 1, plan.gold_left - 1),
                false => (plan.tally.work, plan.work_left) = (plan.tally.work + 1, plan.work_left - 1),
            }
        }
        kinds
    }

    #[test]
    fn each_run_has_one_gold_item_and_the_total_never_moves() {
        let gold_in = |run: &[bool]| run.iter().filter(|&&gold| gold).count();
        assert_eq!(walk("A", 13, 9).chunks(5).map(gold_in).collect::<Vec<_>>(), [1, 1, 1, 1]);
        assert_eq!(gold_in(&walk("A", 13, 2)), 2);
        assert_ne!(walk("A", 40, 10), walk("B", 40, 10));
        assert!(walk("A", 0, 3).is_empty());
    }
}
