use std::fmt;

use serde::{Deserialize, Serialize};

/// A position in a text, counted in Unicode code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodePoint(pub usize);

/// A stretch of text, end exclusive. It is written `[start, end]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[usize; 2]", into = "[usize; 2]")]
pub struct Span {
    pub start: CodePoint,
    pub end: CodePoint,
}

impl Span {
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start: CodePoint(start), end: CodePoint(end) }
    }

    /// With so many more code points on each side. It may then end past its text.
    pub fn widened(self, before: usize, after: usize) -> Self {
        Self::new(self.start.0.saturating_sub(before), self.end.0 + after)
    }
}

impl From<[usize; 2]> for Span {
    fn from([start, end]: [usize; 2]) -> Self {
        Self::new(start, end)
    }
}

impl From<Span> for [usize; 2] {
    fn from(span: Span) -> Self {
        [span.start.0, span.end.0]
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.start.0, self.end.0)
    }
}

/// For each of `units`, which are in text order, whether a highlight overlaps it.
/// Highlights may come in any order and overlap each other.
pub fn overlapped(units: &[Span], highlights: &[Span]) -> Vec<bool> {
    let mut highlights = highlights.to_vec();
    highlights.sort_unstable();
    let mut ahead = highlights.into_iter().peekable();
    let mut reach = CodePoint(0);
    units
        .iter()
        .map(|unit| {
            while let Some(highlight) = ahead.next_if(|highlight| highlight.start < unit.end) {
                reach = reach.max(highlight.end);
            }
            reach > unit.start
        })
        .collect()
}

/// A text and its highlights, from one in which `[` and `]` enclose each.
pub fn from_brackets(marked: &str) -> (String, Vec<Span>) {
    let mut text = String::new();
    let mut highlights = Vec::new();
    let mut start = 0;
    for (index, part) in marked.split(['[', ']']).enumerate() {
        let end = start + part.chars().count();
        text.push_str(part);
        if index % 2 == 1 {
            highlights.push(Span::new(start, end));
        }
        start = end;
    }
    (text, highlights)
}

/// The spans in order, with those that touch as one.
pub fn joined(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, joined| {
        let overlaps = next.start <= joined.end;
        if overlaps {
            joined.end = joined.end.max(next.end);
        }
        overlaps
    });
    spans.shrink_to_fit();
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_is_not_overlapping_and_order_does_not_matter() {
        let units = [[0, 3], [4, 10], [10, 11], [12, 15], [16, 18]].map(Span::from);
        let highlights = [[13, 17], [5, 8], [3, 4], [13, 14], [11, 12]].map(Span::from);
        assert_eq!(overlapped(&units, &highlights), [false, true, false, true, true]);
    }

    #[test]
    fn brackets_are_placed_in_code_points_and_in_one_pass() {
        let (text, highlights) = from_brackets(&"é[à]".repeat(1_000_000));
        assert!(text == "éà".repeat(1_000_000));
        assert_eq!(highlights[0], Span::new(1, 2));
        assert_eq!(highlights[999_999], Span::new(1_999_999, 2_000_000));
    }
}
