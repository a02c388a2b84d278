//! A few texts that are kept out of training, to show a project's attention before and after it.

use r2a_shared::api::AttentionExample;
use r2a_shared::bundle::Bundle;
use r2a_shared::text::{MarkCounts, Span, words};

use super::evidence::Rationale;
use crate::attend::{Highlighted, attend};

const EXAMPLES: usize = 3;
/// At most one answer in so many is given up.
const ONE_IN: usize = 8;
/// In code points, on each side.
const WIDENING: usize = 30;
const CONTEXT: usize = 90;
const MAX_EXACT: usize = 200;
/// The frequencies have settled by then.
const MAX_COUNTED_TEXTS: usize = 200;

/// Takes the last text of each question in turn out of all of them, and gives each with its question's place.
pub fn hold_out<'a>(questions: &mut [Vec<Rationale<'a>>]) -> Vec<(usize, Rationale<'a>)> {
    let count = EXAMPLES.min(questions.iter().map(Vec::len).max().unwrap_or(0) / ONE_IN);
    let turns: Vec<_> = (0..questions.len()).filter(|&place| questions[place].len() >= ONE_IN).collect();
    let take = |&place: &usize| {
        let taken = questions[place].pop()?;
        questions.iter_mut().for_each(|own| own.retain(|other| other.text != taken.text));
        Some((place, taken))
    };
    turns.iter().cycle().take(count).filter_map(take).collect()
}

/// The passage around the text's first highlight. `by_people` are its question's highlights, which give the frequencies.
pub fn example(own: &Rationale, by_people: &[Rationale], bundles: [&Bundle; 2]) -> Option<AttentionExample> {
    let first = own.spans.first()?;
    let exact = Span::new(first.start.0, first.end.0.min(first.start.0 + MAX_EXACT));
    let [passage, loose] =
        [CONTEXT, WIDENING].map(|reach| words_inside(own.text, exact.widened(reach, reach)));
    let (passage, loose) = passage.zip(loose)?;
    let text: String = own.text.chars().take(passage.end.0).skip(passage.start.0).collect();
    let highlight = Span::new(loose.start.0 - passage.start.0, loose.end.0 - passage.start.0);
    let [before, after] = bundles.map(|bundle| attention(bundle, &text, highlight, by_people));
    Some(AttentionExample { text, highlight, before: before?, after: after? })
}

fn words_inside(text: &str, span: Span) -> Option<Span> {
    let inside = words(text).map(|word| word.span).skip_while(|word| word.start < span.start);
    inside.take_while(|word| word.end <= span.end).reduce(|first, last| Span { end: last.end, ..first })
}

fn attention(bundle: &Bundle, text: &str, highlight: Span, others: &[Rationale]) -> Option<Vec<f32>> {
    let tokenizer = &bundle.lexicon.tokenizer;
    let mut counts = MarkCounts::new(tokenizer.unknown());
    for other in others.iter().take(MAX_COUNTED_TEXTS) {
        let tokens = tokenizer.tokenize(other.text).unwrap_or_default();
        counts.add(&tokens.ids, &tokens.marks(&other.spans));
    }
    let tokens = tokenizer.tokenize(text).ok()?;
    let marks = tokens.marks(&[highlight]);
    let frequencies = counts.open(&tokens.ids).frequencies(&marks);
    let by_piece = attend(bundle, [Highlighted { ids: &tokens.ids, marks, frequencies }]).next()?;
    Some(tokens.sum_by_word(&by_piece))
}
