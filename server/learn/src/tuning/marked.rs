//! Texts with the attention that the generator should give, and the loose highlights from which it must find it.

use std::ops::Range;

use r2a_shared::random::Random;
use r2a_shared::text::{MarkCounts, Span, Tokenizer, Tokens, overlapped};
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::classifier::{high_weight_mask, runs};

/// A highlight grows by up to so many code points on each side. The sides differ, or the answer would always be its middle.
const MAX_WIDENING: usize = 50;
const EXACT_SHARE: f64 = 0.2;
/// So many highlights are a few words anywhere, or the generator could learn to ignore where the highlight is.
const STRAY_SHARE: f64 = 0.1;
const MAX_STRAY_PIECES: usize = 12;
/// Each draw counts a text's frequencies, so no more of it is kept.
const MAX_PIECES: usize = 2_000;
/// Of a longer text, an update reads only so many pieces around a highlight.
const WINDOW: usize = 128;

#[derive(Clone)]
pub struct Marked {
    pub ids: Vec<u32>,
    /// The word of each piece, since people highlight whole words.
    pub words: Vec<Span>,
    /// The attention to learn, up to scale.
    weights: Vec<f32>,
    /// The pieces of each exact highlight. There is at least one.
    highlights: Vec<Range<usize>>,
}

/// One question's texts, and how often its pieces were highlighted in some of them.
pub struct Task {
    pub texts: Vec<Marked>,
    /// From the texts at even places, and from those at odd ones.
    counts: [Vec<MarkCounts>; 2],
}

/// What an update reads of a text.
pub struct Draw<'a> {
    pub ids: &'a [u32],
    words: &'a [Span],
    pub marks: Vec<bool>,
    pub frequencies: Vec<f32>,
    pub weights: Vec<f32>,
}

fn word_of_each_piece(tokens: &Tokens) -> Vec<Span> {
    tokens
        .words
        .iter()
        .zip(&tokens.pieces_of_word)
        .flat_map(|(&word, pieces)| pieces.clone().map(move |_| word))
        .collect()
}

impl Marked {
    /// The attention is to be even over the highlights. `None` if they touch no word.
    pub fn of_highlights(tokens: &Tokens, highlights: &[Span]) -> Option<Self> {
        Self::of_pieces(tokens.ids.clone(), word_of_each_piece(tokens), highlights)
    }

    pub fn of_pieces(ids: Vec<u32>, words: Vec<Span>, highlights: &[Span]) -> Option<Self> {
        let marks = overlapped(&words, highlights);
        Self::new(&ids, &words, &even_by_word(&words, &marks), &marks)
    }

    /// From a task head's attention, by piece. The pieces with high weights count as its highlight.
    pub fn of_attention(tokens: &Tokens, weights: &[f32]) -> Option<Self> {
        let most = weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        Self::new(&tokens.ids, &word_of_each_piece(tokens), weights, &high_weight_mask(weights, most))
    }

    fn new(ids: &[u32], words: &[Span], weights: &[f32], marks: &[bool]) -> Option<Self> {
        let kept = around(marks.iter().position(|&mark| mark)?, MAX_PIECES / 2, MAX_PIECES, ids.len());
        Some(Self {
            ids: ids[kept.clone()].into(),
            words: words[kept.clone()].into(),
            weights: weights[kept.clone()].into(),
            highlights: runs(&marks[kept]).collect(),
        })
    }

    /// Its rationale bits, as somebody more or less careful would leave them.
    fn loosened(&self, random: &mut Random) -> Vec<bool> {
        let most = if random.random_bool(EXACT_SHARE) { 0 } else { MAX_WIDENING };
        let widen = |pieces: &Range<usize>| {
            let exact = Span { start: self.words[pieces.start].start, end: self.words[pieces.end - 1].end };
            exact.widened(random.random_range(0..=most), random.random_range(0..=most))
        };
        overlapped(&self.words, &self.highlights.iter().map(widen).collect::<Vec<_>>())
    }

    fn stray(&self, window: Range<usize>, random: &mut Random) -> Vec<bool> {
        let first = random.random_range(window.clone());
        let last = (first + random.random_range(0..MAX_STRAY_PIECES)).min(window.end - 1);
        overlapped(&self.words, &[Span { start: self.words[first].start, end: self.words[last].end }])
    }

    fn window(&self, random: &mut Random) -> Range<usize> {
        let kept = self.highlights.choose(random).expect("there is a highlight").start;
        around(kept, random.random_range(WINDOW / 4..3 * WINDOW / 4), WINDOW, self.ids.len())
    }
}

/// Up to `count` of a text's `length` pieces, from about `before` ahead of `piece`.
fn around(piece: usize, before: usize, count: usize, length: usize) -> Range<usize> {
    let end = (piece.saturating_sub(before) + count).min(length);
    end.saturating_sub(count)..end
}

/// Each marked word's pieces share one weight, or rare words, which have many pieces, would draw the attention.
fn even_by_word(words: &[Span], marks: &[bool]) -> Vec<f32> {
    let shares = words.chunk_by(PartialEq::eq).flat_map(|word| word.iter().map(|_| 1.0 / word.len() as f32));
    shares.zip(marks).map(|(share, &mark)| share * f32::from(mark)).collect()
}

impl Task {
    /// `counted_texts` says how many other texts a draw's frequencies may come from. `None` if there is no text.
    pub fn new(
        texts: Vec<Marked>,
        counted_texts: &[usize],
        tokenizer: &Tokenizer,
        random: &mut Random,
    ) -> Option<Self> {
        let mut count = |half: usize, size: usize| {
            let mut counts = MarkCounts::new(tokenizer.unknown());
            for text in texts.iter().skip(half).step_by(2).sample(random, size) {
                counts.add(&text.ids, &text.loosened(random));
            }
            counts
        };
        let counts = [0, 1].map(|half| counted_texts.iter().map(|&size| count(half, size)).collect());
        (!texts.is_empty()).then_some(Self { texts, counts })
    }

    /// A text at random, under a loose highlight or a stray one.
    pub fn draw(&self, random: &mut Random) -> Draw<'_> {
        if !random.random_bool(STRAY_SHARE) {
            return self.draw_with(random, |text, _, random| text.loosened(random));
        }
        let mut draw = self.draw_with(random, Marked::stray);
        draw.weights.iter_mut().zip(&draw.marks).for_each(|(weight, &mark)| *weight *= f32::from(mark));
        if draw.weights.iter().all(|&weight| weight == 0.0) {
            draw.weights = even_by_word(draw.words, &draw.marks);
        }
        draw
    }

    /// The same before anything is highlighted in it.
    pub fn draw_unmarked(&self, random: &mut Random) -> Draw<'_> {
        self.draw_with(random, |text, _, _| vec![false; text.ids.len()])
    }

    /// As on a page, the frequencies count the text's own highlight, and otherwise only other texts'.
    fn draw_with(
        &self,
        random: &mut Random,
        mark: fn(&Marked, Range<usize>, &mut Random) -> Vec<bool>,
    ) -> Draw<'_> {
        let place = random.random_range(0..self.texts.len());
        let text = &self.texts[place];
        let window = text.window(random);
        let marks = mark(text, window.clone(), random);
        let counts = self.counts[1 - place % 2].choose(random).expect("there are several");
        let frequencies = counts.open(&text.ids).frequencies(&marks);
        Draw {
            ids: &text.ids[window.clone()],
            words: &text.words[window.clone()],
            marks: marks[window.clone()].into(),
            frequencies: frequencies[window.clone()].into(),
            weights: text.weights[window].into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::random::seeded;

    use super::*;

    #[test]
    fn the_attention_to_learn_is_on_the_marked_word_if_the_highlight_has_it_and_else_on_the_highlight() {
        let tokenizer = Tokenizer::new("[UNK]\nso\nrude").unwrap();
        let random = &mut seeded(0, "test", 0);
        for before in [0, 2500, 4999] {
            let text = "so ".repeat(before) + "rude" + &" so".repeat(4999 - before);
            let marked = Marked::of_highlights(
                &tokenizer.tokenize(&text).unwrap(),
                &[Span::new(3 * before + 1, 3 * before + 2)],
            );
            let task = Task::new(vec![marked.unwrap()], &[0, 30], &tokenizer, random).unwrap();
            let mut lengths = Vec::new();
            for draw in (0..200).map(|_| task.draw(random)) {
                let rude = draw.ids.iter().position(|&id| id == 2).unwrap();
                let wanted = |piece: usize| {
                    f32::from(if draw.marks[rude] { piece == rude } else { draw.marks[piece] })
                };
                assert_eq!(draw.weights, (0..WINDOW).map(wanted).collect::<Vec<_>>());
                assert_eq!(draw.frequencies[rude], f32::from(draw.marks[rude]));
                lengths.extend(draw.marks[rude].then(|| draw.marks.iter().filter(|&&mark| mark).count()));
            }
            assert!((165..195).contains(&lengths.len()), "{lengths:?}");
            assert!(lengths.contains(&1) && (12..36).contains(lengths.iter().max().unwrap()), "{lengths:?}");
        }
    }
}
