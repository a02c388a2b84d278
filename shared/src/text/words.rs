use unicode_segmentation::UnicodeSegmentation;

use super::Span;

/// A unit that people see and highlight: a word, a punctuation mark or an emoji.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// Splits a text at Unicode word boundaries and leaves out what cannot be seen.
/// It needs no model, so a page can show a text before one has loaded.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut position = 0;
    text.split_word_bounds().flat_map(split_run_on).filter_map(move |text| {
        let start = position;
        position += text.chars().count();
        text.chars().any(is_visible).then(|| Word { text, span: Span::new(start, position) })
    })
}

/// Unicode keeps "beach.The" together, but in reviews it is two sentences. Numbers stay whole.
fn split_run_on(segment: &str) -> impl Iterator<Item = &str> {
    let has_letters = segment.chars().any(char::is_alphabetic);
    let is_stop = move |c| has_letters && matches!(c, '.' | ':');
    segment.split_inclusive(is_stop).flat_map(move |part| {
        let word = part.strip_suffix(is_stop).unwrap_or(part);
        [word, &part[word.len()..]]
    })
}

fn is_visible(c: char) -> bool {
    let formats = matches!(
        c,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
    );
    !(formats || c.is_whitespace() || c.is_control())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span_of(text: &str, word: &str) -> [usize; 2] {
        words(text).find(|found| found.text == word).unwrap().span.into()
    }

    #[test]
    fn offsets_are_code_points_of_the_unchanged_text() {
        assert_eq!(span_of("👍🏽 crisp finish", "crisp"), [3, 8]);
        assert_eq!(span_of("flat\r\nstale malt", "stale"), [6, 11]);
        assert_eq!(span_of("חדר נקי 10/10", "נקי"), [4, 7]);
        assert_eq!(span_of("部屋は清潔でした", "清"), [3, 4]);
        assert_eq!(span_of("\"(so sour)\"", "sour"), [5, 9]);
        assert_eq!(span_of("cafe\u{301} was dirty", "dirty"), [10, 15]);
    }

    #[test]
    fn words_are_what_a_reader_would_pick() {
        let found: Vec<_> = words("Don't pay 3.50.Nice beach.The 👍🏽").map(|w| w.text).collect();
        assert_eq!(found, ["Don't", "pay", "3.50", ".", "Nice", "beach", ".", "The", "👍🏽"]);
    }

    #[test]
    fn invisible_text_has_no_words() {
        assert_eq!(words(" \n\t\u{200b}\u{feff}\0").count(), 0);
    }
}
