use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// A piece's id, how often it is marked and how often it occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PieceCount(pub u32, pub u32, pub u32);

/// How often each piece occurs in a task's annotated texts, and how often it is marked there.
#[derive(Clone, Debug)]
pub struct MarkCounts {
    unknown: u32,
    marked_and_seen: HashMap<u32, (u64, u64)>,
}

impl MarkCounts {
    /// `unknown` stands for many different words, so its frequency is always zero.
    pub fn new(unknown: u32) -> Self {
        Self { unknown, marked_and_seen: HashMap::new() }
    }

    pub fn add(&mut self, ids: &[u32], marks: &[bool]) {
        for (&id, &mark) in ids.iter().zip(marks).filter(|(id, _)| **id != self.unknown) {
            let (marked, seen) = self.marked_and_seen.entry(id).or_default();
            *marked += u64::from(mark);
            *seen += 1;
        }
    }

    pub fn add_counts(&mut self, counts: &[PieceCount]) {
        for &PieceCount(id, marked, seen) in counts {
            let totals = self.marked_and_seen.entry(id).or_default();
            *totals = (totals.0 + u64::from(marked), totals.1 + u64::from(seen));
        }
    }

    /// Takes back what [`Self::add_counts`] added.
    pub fn remove_counts(&mut self, counts: &[PieceCount]) {
        for &PieceCount(id, marked, seen) in counts {
            let totals = self.marked_and_seen.entry(id).or_default();
            *totals = (totals.0 - u64::from(marked), totals.1 - u64::from(seen));
        }
    }

    /// The counts of those of `ids` that have been seen, each once, in order of id.
    pub fn counts(&self, ids: &[u32]) -> Vec<PieceCount> {
        let count = |id: &u32| PieceCount(*id, self.get(id).0 as u32, self.get(id).1 as u32);
        let mut counts: Vec<_> = ids.iter().map(count).filter(|count| count.2 > 0).collect();
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// The share of each piece's occurrences that are marked, or zero for one never seen.
    pub fn frequencies(&self, ids: &[u32]) -> Vec<f32> {
        ids.iter().map(|id| share(self.get(id))).collect()
    }

    /// For a text that is being highlighted, and has not been added.
    pub fn open(&self, ids: &[u32]) -> OpenCounts {
        let mut totals = Vec::new();
        let mut place_of = HashMap::new();
        let mut place = |id: &u32| {
            let place = *place_of.entry(*id).or_insert_with(|| {
                totals.push(self.get(id));
                totals.len() - 1
            });
            totals[place].1 += 1;
            place
        };
        OpenCounts { places: ids.iter().map(|id| (*id != self.unknown).then(|| place(id))).collect(), totals }
    }

    fn get(&self, id: &u32) -> (u64, u64) {
        self.marked_and_seen.get(id).copied().unwrap_or_default()
    }
}

/// The counts of one text's pieces, with its own occurrences but not yet its marks.
pub struct OpenCounts {
    /// Each piece's place in `totals`, unless it is unknown.
    places: Vec<Option<usize>>,
    totals: Vec<(u64, u64)>,
}

impl OpenCounts {
    /// What [`MarkCounts::frequencies`] will give once the text, with these marks, has been added.
    pub fn frequencies(&self, marks: &[bool]) -> Vec<f32> {
        let mut totals = self.totals.clone();
        let marked = self.places.iter().zip(marks).filter_map(|(place, &mark)| place.filter(|_| mark));
        marked.for_each(|place| totals[place].0 += 1);
        self.places.iter().map(|place| place.map_or(0.0, |place| share(totals[place]))).collect()
    }
}

fn share((marked, seen): (u64, u64)) -> f32 {
    marked as f32 / seen.max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_live_figure_is_the_one_stored_afterwards() {
        let mut counts = MarkCounts::new(0);
        counts.add(&[1, 1, 2, 0], &[true, false, false, true]);
        let ids = [1, 1, 3, 0, 2];
        let marks = [true, true, true, true, false];
        assert_eq!(counts.frequencies(&ids), [0.5, 0.5, 0.0, 0.0, 0.0]);
        let live = counts.open(&ids).frequencies(&marks);
        assert_eq!(live, [0.75, 0.75, 1.0, 0.0, 0.0]);
        counts.add(&ids, &marks);
        assert_eq!(counts.frequencies(&ids), live);
    }
}
