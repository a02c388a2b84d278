//! The playground's sample texts: `name | text`, a line each, with the highlight in brackets.

use r2a_shared::text::{Span, from_brackets};

use super::passage::Passage;

/// A sample text with its highlight.
pub struct Example {
    pub name: &'static str,
    text: String,
    highlights: Vec<Span>,
}

impl Example {
    /// The text, and a mark for each of its words.
    pub fn marked_passage(&self) -> (Passage, Vec<bool>) {
        let passage = Passage::new(&self.text).expect("the examples are short");
        let marks = passage.marks(&self.highlights);
        (passage, marks)
    }
}

/// The built-in examples, in their file's order.
pub fn examples() -> impl Iterator<Item = Example> {
    include_str!("../../../static/examples.txt").lines().filter_map(|line| {
        let (name, marked) = line.split_once(" | ")?;
        let (text, highlights) = from_brackets(marked);
        Some(Example { name, text, highlights })
    })
}
