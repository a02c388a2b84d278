//! Texts as people see them (words) and as the model does (pieces), tied by code-point offsets.

mod frequency;
mod span;
#[cfg(feature = "model")]
mod tokenizer;
mod words;

pub use frequency::{MarkCounts, OpenCounts, PieceCount};
pub use span::{CodePoint, Span, from_brackets, joined, overlapped};
#[cfg(feature = "model")]
pub use tokenizer::{Tokenizer, Tokens, VocabularyError};
pub use words::{Word, words};

/// The most code points that a text may have.
pub const MAX_CODE_POINTS: usize = 1_000_000;
/// The most pieces that a text may split into. The encoder needs about 5 kB for each.
pub const MAX_PIECES: usize = 200_000;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum TextError {
    #[error("the text has {0} characters, and the limit is {MAX_CODE_POINTS}")]
    TooManyCodePoints(usize),
    #[error("the text has more than {MAX_PIECES} word pieces, which is the limit")]
    TooManyPieces,
    #[error("the span {0} is empty or reversed: its end must be greater than its start")]
    EmptySpan(Span),
    #[error(
        "the span {span} is outside the text, which has {length} characters \
         (offsets count Unicode code points, not bytes or UTF-16 units)"
    )]
    SpanOutside { span: Span, length: usize },
}

/// Checks that a text is within the limit and that every span lies inside it.
pub fn validate(text: &str, spans: &[Span]) -> Result<(), TextError> {
    let length = text.chars().count();
    if length > MAX_CODE_POINTS {
        return Err(TextError::TooManyCodePoints(length));
    }
    spans.iter().try_for_each(|&span| {
        if span.start >= span.end {
            Err(TextError::EmptySpan(span))
        } else if span.end.0 > length {
            Err(TextError::SpanOutside { span, length })
        } else {
            Ok(())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_measured_in_code_points() {
        assert_eq!(validate("👍🏽 ok", &[Span::new(3, 5)]), Ok(()));
        let span = Span::new(5, 7);
        assert_eq!(validate("👍🏽 ok", &[span]), Err(TextError::SpanOutside { span, length: 5 }));
    }

    #[test]
    fn empty_and_reversed_spans_are_refused() {
        for span in [Span::new(1, 1), Span::new(2, 1)] {
            assert_eq!(validate("okay", &[span]), Err(TextError::EmptySpan(span)));
        }
    }

    #[test]
    fn the_length_limit_is_inclusive() {
        let text = "é".repeat(MAX_CODE_POINTS);
        assert_eq!(validate(&text, &[]), Ok(()));
        assert!(validate(&(text + "é"), &[]).is_err());
    }
}
