//! The small task on which the audience sees what its highlights buy. Its texts and labels are model-written.

use crate::text::{Span, from_brackets};

/// Lines of `train or test | label | text with [highlights]`.
const LINES: &str = include_str!("../../../static/payoff.txt");

/// Whether a hotel's staff are praised, in texts that mostly judge something else too.
pub struct PayoffTask {
    pub train: Vec<PayoffText>,
    pub test: Vec<PayoffText>,
}

pub struct PayoffText {
    pub text: String,
    /// Its place in [`PayoffTask::LABELS`].
    pub class: usize,
    /// A highlight to offer, for a training text.
    pub suggestion: Vec<Span>,
}

impl PayoffTask {
    pub const LABELS: [&str; 2] = ["negative", "positive"];

    pub fn built_in() -> Self {
        let read = |line: &str| {
            let (label, marked) = line.split_once(" | ")?;
            let (text, suggestion) = from_brackets(marked);
            Some(PayoffText {
                text,
                class: Self::LABELS.iter().position(|known| *known == label)?,
                suggestion,
            })
        };
        let part = |start| LINES.lines().filter_map(|line| read(line.strip_prefix(start)?)).collect();
        Self { train: part("train | "), test: part("test | ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read_and_both_parts_are_balanced() {
        let PayoffTask { train, test } = PayoffTask::built_in();
        assert_eq!(train.len() + test.len(), LINES.lines().count());
        assert!(train.iter().all(|text| !text.suggestion.is_empty()));
        for part in [train, test] {
            assert_eq!(2 * part.iter().map(|text| text.class).sum::<usize>(), part.len());
        }
    }
}
