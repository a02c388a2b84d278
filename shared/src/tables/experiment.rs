//! The two groups of the experiment on live attention, side by side.

use super::Table;
use crate::api::{AttentionExperiment, GroupComparison, GroupFigure};

/// In a group. With fewer, only a large effect can show.
const FEW_WORKERS: u64 = 10;

impl AttentionExperiment {
    pub const TITLE: &str = "Does live attention sway people?";

    /// Its caption says what the figures show.
    pub fn table(&self) -> Table {
        let caption = format!(
            "{} Workers were given live attention or none at random. Agreement is between two workers of one group, over all questions together. \
             In brackets are 95% intervals over workers, which need three who differ.",
            self.verdict()
        );
        let mut table = Table::new(caption, "Measure", ["Live attention", "None", "Difference"]);
        table.push("Workers", [self.live_workers.to_string(), self.off_workers.to_string(), String::new()]);
        table.push("Seconds for a text", cells(self.seconds, 1.0));
        table.push("Highlighted words in an answer", cells(self.highlighted_words, 1.0));
        table.push("Same answer, %", cells(self.label_agreement, 100.0));
        table.push("Same highlighted words, %", cells(self.highlight_agreement, 100.0));
        table
    }

    fn verdict(&self) -> String {
        let effect = |(comparison, [less, more]): (GroupComparison, [&'static str; 2])| {
            let [low, high] = comparison.difference?.interval?;
            (high < 0.0).then_some(less).or((low > 0.0).then_some(more))
        };
        let measures = [
            (self.seconds, ["were quicker", "were slower"]),
            (self.highlighted_words, ["highlighted less", "highlighted more"]),
            (self.label_agreement, ["agreed less on answers", "agreed more on answers"]),
            (self.highlight_agreement, ["agreed less on words", "agreed more on words"]),
        ];
        let effects: Vec<_> = measures.into_iter().filter_map(effect).collect();
        let found = match effects.is_empty() {
            true => "No difference is shown so far.".into(),
            false => format!("With live attention, workers {}.", effects.join(" and ")),
        };
        let is_small = self.live_workers.min(self.off_workers) < FEW_WORKERS;
        found + if is_small { " The groups are small, so a real effect can be missed." } else { "" }
    }
}

fn cells(comparison: GroupComparison, scale: f64) -> [String; 3] {
    let cell = |figure: Option<GroupFigure>, number: fn(f64) -> String| {
        let Some(GroupFigure { value, interval }) = figure else { return "–".into() };
        let interval =
            interval.map(|[low, high]| format!("{} to {}", number(scale * low), number(scale * high)));
        format!("{} ({})", number(scale * value), interval.as_deref().unwrap_or("no interval"))
    };
    let plain = |value| format!("{value:.1}");
    [
        cell(comparison.live, plain),
        cell(comparison.off, plain),
        cell(comparison.difference, |value| format!("{value:+.1}")),
    ]
}
