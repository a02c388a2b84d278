//! Other programs' offsets. They become code points as a file is read, and stay so until one is written.

use anyhow::{Result, ensure};
use r2a_shared::text::Span;
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use super::FormatError;

/// What an offset counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Unit {
    CodePoints,
    Utf16,
    Graphemes,
    Bytes,
}

/// One text, measured in one unit.
pub struct OffsetMap {
    unit: Unit,
    /// Each place where the text can be cut, as `(offset, code point)`.
    cuts: Vec<(usize, usize)>,
}

impl OffsetMap {
    pub fn new(text: &str, unit: Unit) -> Self {
        let steps: Box<dyn Iterator<Item = (usize, usize)>> = match unit {
            Unit::CodePoints => Box::new(text.chars().map(|_| (1, 1))),
            Unit::Utf16 => Box::new(text.chars().map(|c| (c.len_utf16(), 1))),
            Unit::Bytes => Box::new(text.chars().map(|c| (c.len_utf8(), 1))),
            Unit::Graphemes => Box::new(text.graphemes(true).map(|cluster| (1, cluster.chars().count()))),
        };
        let ends = steps.scan((0, 0), |at, step| {
            *at = (at.0 + step.0, at.1 + step.1);
            Some(*at)
        });
        Self { unit, cuts: [(0, 0)].into_iter().chain(ends).collect() }
    }

    pub fn read(&self, [start, end]: [usize; 2]) -> Result<Span> {
        let unit = self.unit;
        let length = self.cuts[self.cuts.len() - 1].0;
        ensure!(
            start < end,
            "the span [{start}, {end}] is empty or reversed: its end must be greater than its start"
        );
        ensure!(end <= length, FormatError::SpanOutsideText { start, end, length, unit });
        let cut = |offset| {
            let found = self.cuts.binary_search_by_key(&offset, |cut| cut.0);
            found.map(|index| self.cuts[index].1).map_err(|_| FormatError::SpanCutsCharacter {
                start,
                end,
                unit,
            })
        };
        Ok(Span::new(cut(start)?, cut(end)?))
    }

    /// A span that holds part of a grapheme grows to hold all of it.
    pub fn write(&self, span: Span) -> [usize; 2] {
        let start = self.cuts.partition_point(|cut| cut.1 <= span.start.0) - 1;
        let end = self.cuts.partition_point(|cut| cut.1 < span.end.0);
        [self.cuts[start].0, self.cuts[end].0]
    }
}

/// The text under each span.
pub fn quotes<'a>(text: &'a str, spans: &[Span]) -> Vec<&'a str> {
    let offset_map = OffsetMap::new(text, Unit::Bytes);
    spans.iter().map(|&span| offset_map.write(span)).map(|[start, end]| &text[start..end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "👍🏽 crisp finish";

    #[test]
    fn one_word_in_each_unit() {
        for (unit, offsets) in [
            (Unit::Bytes, [9, 14]),
            (Unit::Utf16, [5, 10]),
            (Unit::CodePoints, [3, 8]),
            (Unit::Graphemes, [2, 7]),
        ] {
            let offset_map = OffsetMap::new(TEXT, unit);
            assert_eq!(quotes(TEXT, &[offset_map.read(offsets).unwrap()]), ["crisp"]);
            assert_eq!(offset_map.write(Span::new(3, 8)), offsets);
        }
    }

    #[test]
    fn half_a_character_is_refused_on_reading_and_made_whole_on_writing() {
        assert!(OffsetMap::new(TEXT, Unit::Utf16).read([1, 4]).unwrap_err().to_string().contains("in two"));
        assert_eq!(OffsetMap::new(TEXT, Unit::Graphemes).write(Span::new(1, 2)), [0, 1]);
    }
}
