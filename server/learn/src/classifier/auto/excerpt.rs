//! The sentences of a text that the pretrained models read.

use std::ops::Range;

use half::f16;
use serde::{Deserialize, Serialize};

use crate::classifier::Text;

const STOPS: &str = ".!?…。！？؟।";
/// So that an abbreviation or a number in a list does not stand alone.
const MIN_WORDS: usize = 4;
const SENTENCE_WORDS: usize = 64;
/// On average. Few texts are then read whole in any case, and the built-in candidates take much of the time.
const LONG_WORDS: usize = 512;

/// Of a text with more words than this, only the sentences that draw most attention are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordLimit {
    #[default]
    Words256 = 256,
    Words192 = 192,
}

impl WordLimit {
    pub fn for_training_on<'a>(texts: impl ExactSizeIterator<Item = &'a Text>) -> Self {
        let limit = LONG_WORDS * texts.len();
        if texts.map(|text| text.words.len()).sum::<usize>() > limit {
            Self::Words192
        } else {
            Self::Words256
        }
    }
}

#[derive(Clone, Default)]
pub struct Excerpt {
    /// Ranges of words, in the text's order.
    pub sentences: Vec<Range<usize>>,
    /// A row for each of their words: the vectors from each pretrained model, side by side.
    pub vectors: Vec<f16>,
}

impl Excerpt {
    /// `attention` is by word.
    pub fn of(text: &Text, attention: &[f32], word_limit: WordLimit) -> Self {
        let mut sentences = sentences(text);
        let density =
            |words: &Range<usize>| attention[words.clone()].iter().sum::<f32>() / words.len() as f32;
        sentences.sort_by(|a, b| density(b).total_cmp(&density(a)));
        let mut word_limit = word_limit as usize;
        sentences
            .retain(|words| word_limit.checked_sub(words.len()).inspect(|&left| word_limit = left).is_some());
        sentences.sort_by_key(|words| words.start);
        Self { sentences, vectors: Vec::new() }
    }

    pub fn words(&self) -> impl Iterator<Item = usize> {
        self.sentences.iter().cloned().flatten()
    }

    pub fn size(&self) -> usize {
        self.sentences.iter().map(Range::len).sum()
    }

    pub fn width(&self) -> usize {
        self.vectors.len() / self.size()
    }

    /// Adds one more model's vectors, of which there is a row for each word.
    pub fn widen(&mut self, vectors: &[f32]) {
        let width = self.width();
        let mut rows = Vec::with_capacity(self.vectors.len() + vectors.len());
        for (word, added) in vectors.chunks(vectors.len() / self.size()).enumerate() {
            rows.extend(&self.vectors[word * width..][..width]);
            rows.extend(added.iter().map(|&value| f16::from_f32(value)));
        }
        self.vectors = rows;
    }
}

/// Unicode's own rule ends no sentence before a small letter, and so none in a lower-cased corpus.
fn sentences(text: &Text) -> Vec<Range<usize>> {
    let characters: Vec<_> = text.source.chars().collect();
    let is_stop = |word: usize| STOPS.contains(characters[text.words[word].start.0]);
    let ends_line =
        |word: usize| characters[text.words[word].end.0..text.words[word + 1].start.0].contains(&'\n');
    let mut sentences = Vec::new();
    let mut start = 0;
    for word in 0..text.words.len() {
        let length = word + 1 - start;
        let is_full = word + 1 == text.words.len() || length == SENTENCE_WORDS;
        if is_full || length >= MIN_WORDS && (is_stop(word) && !is_stop(word + 1) || ends_line(word)) {
            sentences.push(start..word + 1);
            start = word + 1;
        }
    }
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classifier::Example;

    fn text(source: &str) -> Text {
        Example::marked_up(source, 0).text
    }

    #[test]
    fn stops_and_line_breaks_end_sentences_and_no_word_is_lost() {
        let source = format!("Mr. Li was kind!? so was the cook\n房间干净。{}", "la ".repeat(70));
        assert_eq!(sentences(&text(&source)), [0..7, 7..11, 11..16, 16..80, 80..86]);
    }

    #[test]
    fn a_short_text_is_read_whole_and_a_long_one_where_the_attention_is() {
        let short = text(&"It was all right. ".repeat(10));
        assert!(Excerpt::of(&short, &[0.0; 50], WordLimit::Words256).words().eq(0..50));

        let long = text(&"It was all right. ".repeat(1000));
        let mut attention = vec![0.0; 5000];
        attention[4321] = 1.0;
        let excerpt = Excerpt::of(&long, &attention, WordLimit::Words256);
        assert_eq!((excerpt.size(), excerpt.sentences.last()), (255, Some(&(4320..4325))));
        let word_limits =
            [[&short, &short], [&short, &long]].map(|texts| WordLimit::for_training_on(texts.into_iter()));
        assert_eq!(
            word_limits.map(|word_limit| Excerpt::of(&long, &attention, word_limit).size()),
            [255, 190]
        );
    }
}
