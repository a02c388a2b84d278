//! Each annotator's figures, and the flags that they raise.

use r2a_shared::api::{Flag, WorkerReport, WorkerSummary};
use r2a_statistics::median;

use super::index::{IndexedAnswer, Item};

/// Fewer answers than this show no habit.
const FEW_ANSWERS: usize = 5;
const FEW_FOR_ONE_LABEL: usize = 15;
const FEW_GOLD: u64 = 3;
/// About three times the pace of ordinary reading.
const FASTEST_WORDS_A_SECOND: f64 = 12.0;

#[derive(Clone, Default)]
pub struct Habits {
    answers: usize,
    label: Option<usize>,
    mixed_labels: bool,
    gold: u64,
    gold_right: u64,
    seconds: Vec<f64>,
    hasty: usize,
    /// Among the answers that could have highlights.
    highlightable: usize,
    bare: usize,
    words: usize,
    marked: usize,
}

impl Habits {
    pub fn add(&mut self, item: &Item, answer: &IndexedAnswer) {
        self.answers += 1;
        self.mixed_labels |= *self.label.get_or_insert(answer.label) != answer.label;
        self.gold += u64::from(item.gold_label.is_some());
        self.gold_right += u64::from(item.gold_label == Some(answer.label));
        self.seconds.extend(answer.seconds);
        let least = item.words as f64 / FASTEST_WORDS_A_SECOND;
        self.hasty += usize::from(answer.seconds.is_some_and(|seconds| seconds < least));
        if let Some(marked) = answer.marked_words() {
            self.highlightable += 1;
            self.bare += usize::from(marked == 0);
            self.words += item.words;
            self.marked += marked;
        }
    }

    pub fn report(mut self, summary: WorkerSummary, style: Option<String>) -> WorkerReport {
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let marked_share = share(self.marked as f64, self.words as f64);
        let highlights = self.highlightable >= FEW_ANSWERS;
        let flags = [
            (Flag::MarksEverything, highlights && marked_share >= Some(0.8)),
            (Flag::MarksNothing, highlights && 5 * self.bare >= 4 * self.highlightable),
            (Flag::OneLabel, self.answers >= FEW_FOR_ONE_LABEL && !self.mixed_labels),
            (Flag::TooFast, self.seconds.len() >= FEW_ANSWERS && 2 * self.hasty > self.seconds.len()),
            (Flag::MissesGold, self.gold >= FEW_GOLD && 3 * self.gold_right < 2 * self.gold),
        ];
        WorkerReport {
            summary,
            gold_answered: self.gold,
            gold_accuracy: share(self.gold_right as f64, self.gold as f64),
            median_seconds: median(&mut self.seconds),
            marked_share,
            style,
            flags: flags.into_iter().filter(|(_, raised)| *raised).map(|(flag, _)| flag).collect(),
        }
    }
}
