//! The playground's sample texts: `name | text`, a line each, with the highlight in brackets.

use r2a_shared::text::Span;

use super::passage::Passage;

pub struct Example {
    pub name: &'static str,
    text: String,
    highlights: Vec<Span>,
}

impl Example {
    pub fn marked_passage(&self) -> (Passage, Vec<bool>) {
        let passage = Passage::new(&self.text).expect("the examples are short");
        let marks = passage.marks(&self.highlights);
        (passage, marks)
    }
}

pub fn examples() -> impl Iterator<Item = Example> {
    include_str!("../../../static/examples.txt").lines().filter_map(|line| {
        let (name, marked) = line.split_once(" | ")?;
        let mut example = Example { name, text: String::new(), highlights: Vec::new() };
        for (index, part) in marked.split(['[', ']']).enumerate() {
            let start = example.text.chars().count();
            example.text.push_str(part);
            if index % 2 == 1 {
                example.highlights.push(Span::new(start, start + part.chars().count()));
            }
        }
        Some(example)
    })
}
