//! The sentences of a text that the pretrained models read.

use std::ops::Range;

use half::f16;
use serde::{Deserialize, Serialize};

use crate::classifier::Text;

/// Of a text with more words than this, only the sentences that draw most attention are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordLimit {
    #[default]
    Words256 = 256,
    Words192 = 192,
}

pub struct Excerpt {
    /// Ranges of words, in the text's order.
    pub sentences: Vec<Range<usize>>,
    /// A row for each of their words: the vectors from each pretrained model, side by side.
    pub vectors: Vec<f16>,
}

impl Excerpt {
    /// `attention` is by word.
    pub fn of(text: &Text, attention: &[f32], word_limit: WordLimit) -> Self {
        let mut sentences = text.for_encoder().sentences();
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

    fn width(&self) -> usize {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classifier::Example;

    fn text(source: &str) -> Text {
        Example::marked_up(source, 0).text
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
        assert_eq!(Excerpt::of(&long, &attention, WordLimit::Words192).size(), 190);
    }
}
