//! The passages that a prediction rests on, from its words' weights.

use r2a_shared::text::Span;

use super::{Text, runs};

/// A weight is high if it is at least this share of the highest.
const LEAST_WEIGHT: f32 = 0.3;
/// People mark about as many in a long review.
const MAX_PASSAGES: usize = 8;

/// Whether each weight is high, where `most` is the highest. Evidence quotes such words, and tuning highlights such pieces.
pub(crate) fn high_weight_mask(weights: &[f32], most: f32) -> Vec<bool> {
    weights.iter().map(|&weight| weight >= LEAST_WEIGHT * most).collect()
}

impl Text {
    /// In the text's order. None begins or ends with punctuation, and there are none if the weights favour no word.
    pub(crate) fn evidence(&self, weights: &[f32]) -> Vec<Span> {
        if weights.len() > 1 && weights.iter().all(|&weight| weight == weights[0]) {
            return Vec::new();
        }
        let characters: Vec<_> = self.source.chars().collect();
        let is_word = |&word: &usize| {
            let is_stop = |character: &char| {
                character.is_ascii_punctuation() || "…–—“”‘’«»¿¡、。，！？：；،؟।".contains(*character)
            };
            !characters[self.words[word].start.0..self.words[word].end.0].iter().all(is_stop)
        };
        let most =
            (0..weights.len()).filter(is_word).map(|word| weights[word]).fold(f32::MIN_POSITIVE, f32::max);
        let marks = high_weight_mask(weights, most);
        let passage = |run: std::ops::Range<usize>| {
            let [first, last] = [run.clone().find(is_word)?, run.clone().rfind(is_word)?];
            Some((
                weights[run].iter().sum::<f32>(),
                Span { start: self.words[first].start, end: self.words[last].end },
            ))
        };
        let mut passages: Vec<_> = runs(&marks).filter_map(passage).collect();
        passages.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut spans: Vec<_> = passages.into_iter().take(MAX_PASSAGES).map(|(_, span)| span).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }
}

#[cfg(test)]
mod tests {
    use crate::classifier::Example;

    fn quoted(text: &str, weights: &[f32]) -> Vec<String> {
        let spans = Example::marked_up(text, 0).text.evidence(weights);
        spans.iter().map(|span| text.chars().take(span.end.0).skip(span.start.0).collect()).collect()
    }

    #[test]
    fn the_weighty_words_are_quoted_without_the_punctuation_around_them() {
        let weights = [0.0, 9.0, 1.0, 0.5, 0.4, 0.5, 0.1, 0.6];
        assert_eq!(quoted("So, rude, slow. And 😡", &weights), ["rude, slow", "😡"]);
        assert_eq!(quoted("Fine", &[1.0]), ["Fine"]);
    }

    #[test]
    fn even_weights_quote_nothing_and_a_long_text_its_weightiest_passages() {
        assert!(quoted("no known words", &[1.0 / 3.0; 3]).is_empty());
        assert!(quoted("?", &[1.0]).is_empty());
        let text = (0..20).map(|word| format!("w{word} and")).collect::<Vec<_>>().join(" ");
        let weights: Vec<_> = (0..20).flat_map(|word| [20.0 + word as f32, 0.0]).collect();
        assert_eq!(quoted(&text, &weights), (12..20).map(|word| format!("w{word}")).collect::<Vec<_>>());
    }
}
