//! The two groups of the experiment on live attention, side by side.

use super::Table;
use crate::api::{AttentionExperiment, GroupComparison, GroupFigure};

impl AttentionExperiment {
    pub const TITLE: &str = "Does live attention sway people?";

    pub fn table(&self) -> Table {
        let caption = "Workers were given live attention or none at random. Agreement is within a group, on texts with several answers. \
            In brackets are 95% intervals over workers: a difference is not shown to be real while its interval includes 0.";
        let mut table = Table::new(caption, "Measure", ["Live attention", "None", "Difference"]);
        table.push("Workers", [self.live_workers.to_string(), self.off_workers.to_string(), String::new()]);
        table.push("Seconds for a text", cells(self.seconds, 1.0));
        table.push("Highlighted words in an answer", cells(self.highlighted_words, 1.0));
        table.push("Agreement on labels, %", cells(self.label_agreement, 100.0));
        table.push("Agreement on words, %", cells(self.highlight_agreement, 100.0));
        table
    }
}

fn cells(comparison: GroupComparison, scale: f64) -> [String; 3] {
    let cell = |figure: Option<GroupFigure>, number: fn(f64) -> String| {
        let Some(GroupFigure { value, interval }) = figure else { return "–".into() };
        let interval =
            interval.map(|[low, high]| format!("{} to {}", number(scale * low), number(scale * high)));
        format!("{} ({})", number(scale * value), interval.as_deref().unwrap_or("no interval yet"))
    };
    let plain = |value| format!("{value:.1}");
    [
        cell(comparison.live, plain),
        cell(comparison.off, plain),
        cell(comparison.difference, |value| format!("{value:+.1}")),
    ]
}
