//! From a text's words to the sentences that a model reads, and from its pieces' states back to the words.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;
use r2a_shared::text::Span;

use super::{Encoder, Layers, Pieces};

const STOPS: &str = ".!?…。！？؟।";
/// So that an abbreviation or a number in a list does not stand alone.
const MIN_WORDS: usize = 4;
const SENTENCE_WORDS: usize = 64;

/// A text, and where its words are.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub source: &'a str,
    pub spans: &'a [Span],
}

/// One sentence's words, and how an encoder spells them.
pub struct Sentence<'a> {
    words: &'a [Span],
    pub pieces: Pieces,
}

impl<'a> Words<'a> {
    /// As ranges of words. Unicode's own rule ends no sentence before a small letter, and so none in a lower-cased corpus.
    pub fn sentences(self) -> Vec<Range<usize>> {
        let words = self.spans;
        let characters: Vec<_> = self.source.chars().collect();
        let is_stop = |word: usize| STOPS.contains(characters[words[word].start.0]);
        let ends_line = |word: usize| characters[words[word].end.0..words[word + 1].start.0].contains(&'\n');
        let mut sentences = Vec::new();
        let mut start = 0;
        for word in 0..words.len() {
            let length = word + 1 - start;
            let is_full = word + 1 == words.len() || length == SENTENCE_WORDS;
            if is_full || length >= MIN_WORDS && (is_stop(word) && !is_stop(word + 1) || ends_line(word)) {
                sentences.push(start..word + 1);
                start = word + 1;
            }
        }
        sentences
    }

    pub fn spelt(self, sentences: &[Range<usize>], encoder: &Encoder) -> Vec<Sentence<'a>> {
        let characters: Vec<_> = self.source.chars().collect();
        let spell = |sentence: &Range<usize>| {
            let words = &self.spans[sentence.clone()];
            let text: String = characters[words[0].start.0..words[words.len() - 1].end.0].iter().collect();
            Sentence { words, pieces: encoder.pieces(&text) }
        };
        sentences.iter().map(spell).collect()
    }
}

impl Sentence<'_> {
    /// For each word, the mean state of the pieces that overlap it. A word that has none,
    /// being unspellable or past the model's limit, takes the state that opens the sentence.
    fn by_word(&self, states: &[f16]) -> Vec<f32> {
        let Self { words, pieces } = self;
        let width = states.len() / pieces.ids.len();
        let states = states.to_f32_vec();
        let mut rows = vec![0.0; words.len() * width];
        for (word, row) in words.iter().zip(rows.chunks_mut(width)) {
            let [start, end] = [word.start.0, word.end.0].map(|at| at - words[0].start.0);
            let overlaps =
                |&piece: &usize| pieces.spans[piece].start.0 < end && start < pieces.spans[piece].end.0;
            let mut own: Vec<_> = (0..pieces.ids.len()).filter(overlaps).collect();
            own.resize(own.len().max(1), 0);
            for piece in &own {
                let state = &states[piece * width..][..width];
                row.iter_mut().zip(state).for_each(|(sum, value)| *sum += value / own.len() as f32);
            }
        }
        rows
    }
}

impl Encoder {
    /// For each sentence, a row for each of its words.
    pub fn word_states(&self, sentences: &[&Sentence], layers: Layers) -> impl Iterator<Item = Vec<f32>> {
        let ids: Vec<_> = sentences.iter().map(|sentence| &sentence.pieces.ids[..]).collect();
        sentences.iter().zip(self.read(&ids, layers)).map(|(sentence, states)| sentence.by_word(&states))
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::text::words;

    use super::*;

    #[test]
    fn stops_and_line_breaks_end_sentences_and_no_word_is_lost() {
        let source = format!("Mr. Li was kind!? so was the cook\n房间干净。{}", "la ".repeat(70));
        let spans: Vec<_> = words(&source).map(|word| word.span).collect();
        assert_eq!(
            Words { source: &source, spans: &spans }.sentences(),
            [0..7, 7..11, 11..16, 16..80, 80..86]
        );
    }
}
