//! What only a whole file shows: labels that may not be labels, and offsets that may count something else.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use r2a_shared::text::words;
use unicode_normalization::UnicodeNormalization;

use super::offsets::OffsetMap;
use super::source::Quoted;
use super::{FormatError, Label, ReadOptions, Row, Unit, Warnings, fold};

/// A file with more spellings of labels than this has something else in their column.
const MAX_SPELLINGS: usize = 5_000;
/// What programs write for a missing value, and what may also be a label.
const MAYBE_MISSING: [&str; 6] = ["na", "n/a", "nan", "null", ".", "nil"];
const LISTED_MERGES: usize = 10;
/// So many spans show whether a file's highlights keep to whole words.
const TELLING_SPANS: usize = 20;

#[derive(Default)]
pub struct Doubts {
    /// How many rows have each spelling of each question's labels.
    labels: BTreeMap<(Option<String>, String), usize>,
    /// The spans with no quotation in texts of ASCII, and those of them that start or end within a word.
    plain_spans: usize,
    cutting_spans: usize,
    /// By [`Reading::ALL`].
    fits: [Fit; Reading::ALL.len()],
}

/// Another way in which offsets may have been counted.
#[derive(Clone, Copy)]
enum Reading {
    Utf16,
    Graphemes,
    Composed,
    Decomposed,
}

/// How many spans lie on whole words in only the other way, in only the usual way, and in both but on other words.
#[derive(Clone, Copy, Default)]
struct Fit {
    better: usize,
    worse: usize,
    equal: usize,
}

impl Reading {
    const ALL: [Self; 4] = [Self::Utf16, Self::Graphemes, Self::Composed, Self::Decomposed];

    /// The text and the unit, if this way differs from the `usual`.
    fn of(self, text: &str, usual: Unit) -> Option<(String, Unit)> {
        let length = text.chars().count();
        let changed = |other: String| (other.chars().count() != length).then_some((other, usual));
        match (self, usual) {
            (Self::Utf16, Unit::CodePoints) => {
                (text.encode_utf16().count() != length).then(|| (text.into(), Unit::Utf16))
            }
            (Self::Graphemes, Unit::Utf16) => Some((text.into(), Unit::Graphemes)),
            (Self::Composed, _) => changed(text.nfc().collect()),
            (Self::Decomposed, _) => changed(text.nfd().collect()),
            (Self::Utf16 | Self::Graphemes, _) => None,
        }
    }

    fn fault(self) -> FormatError {
        match self {
            Self::Utf16 => FormatError::OtherUnitFits(Unit::Utf16),
            Self::Graphemes => FormatError::OtherUnitFits(Unit::Graphemes),
            Self::Composed => FormatError::OtherFormFits("NFC"),
            Self::Decomposed => FormatError::OtherFormFits("NFD"),
        }
    }
}

/// For each span, its first and last word, if it starts and ends with one.
fn whole_words(text: &str, found: &[Quoted], unit: Unit) -> Vec<Option<(usize, usize)>> {
    let offset_map = OffsetMap::new(text, unit);
    let words: Vec<_> = words(text).map(|word| word.span).collect();
    let ends = |(offsets, _): &Quoted| {
        let span = offset_map.read(*offsets).ok()?;
        let first = words.binary_search_by_key(&span.start, |word| word.start).ok()?;
        Some((first, words.binary_search_by_key(&span.end, |word| word.end).ok()?))
    };
    found.iter().map(ends).collect()
}

impl Doubts {
    /// Spans that have no quotations to check them by.
    pub fn add_spans(&mut self, text: &str, found: &[Quoted], unit: Unit) {
        if text.is_ascii() {
            let cuts_word = |at: usize| {
                text.as_bytes()
                    .get(at.saturating_sub(1)..=at)
                    .is_some_and(|pair| at > 0 && pair.iter().all(u8::is_ascii_alphabetic))
            };
            self.plain_spans += found.len();
            self.cutting_spans +=
                found.iter().filter(|(offsets, _)| offsets.iter().any(|&at| cuts_word(at))).count();
        }
        if found.is_empty() || text.is_ascii() && !(unit == Unit::Utf16 && text.contains("\r\n")) {
            return;
        }
        let usual = std::cell::LazyCell::new(|| whole_words(text, found, unit));
        for (reading, fit) in Reading::ALL.into_iter().zip(&mut self.fits) {
            let Some((text, unit)) = reading.of(text, unit) else { continue };
            for (usual, other) in usual.iter().zip(whole_words(&text, found, unit)) {
                fit.better += usize::from(usual.is_none() && other.is_some());
                fit.worse += usize::from(usual.is_some() && other.is_none());
                fit.equal += usize::from(usual.zip(other).is_some_and(|(usual, other)| usual != other));
            }
        }
    }

    pub fn add_label(&mut self, row: &Row) {
        let Some(label) = &row.label else { return };
        let key = (row.question.as_deref().map(fold), format!("{:.200}", label.to_string()));
        if self.labels.len() < MAX_SPELLINGS || self.labels.contains_key(&key) {
            *self.labels.entry(key).or_default() += 1;
        }
    }

    /// Fails if the highlights have been misread.
    pub fn report(self, file: &Path, options: &ReadOptions, warnings: &Warnings) -> Result<()> {
        let labels: Vec<_> = self.labels.into_iter().collect();
        for own in labels.chunk_by(|a, b| a.0.0 == b.0.0) {
            let counts: Vec<_> = own.iter().map(|((_, label), count)| (&label[..], *count)).collect();
            if let Some(merges) = merges(&counts) {
                warnings.add_line(format!("{}: spellings that are one label: {merges}", file.display()));
            }
            let maybe_missing =
                |&(code, rows): &(&str, usize)| FormatError::MaybeMissing { code: code.into(), rows };
            if options.missing.is_empty() {
                let words = counts.iter().filter(|(label, _)| MAYBE_MISSING.contains(&&fold(label)[..]));
                words.for_each(|code| warnings.add_file_doubt(file, maybe_missing(code)));
                odd_code(&counts).inspect(|code| warnings.add_question(file, maybe_missing(code)));
            }
            if let Some(question) = joined_label(&counts).filter(|_| options.label_separator.is_none()) {
                warnings.add_question(file, question);
            }
        }
        let cuts_words = 2 * self.cutting_spans > self.plain_spans;
        if cuts_words {
            warnings.add_line(format!(
                "{}: {} of {} spans start or end within a word. Have the texts been changed, or do the offsets count words or include the end?",
                file.display(), self.cutting_spans, self.plain_spans
            ));
        }
        // If spans cut words even in ASCII texts, where all units agree, another unit's better fit is chance.
        let fit_is_chance = cuts_words && self.plain_spans >= TELLING_SPANS;
        for (reading, fit) in Reading::ALL.into_iter().zip(self.fits) {
            match reading {
                _ if fit.better > fit.worse && !fit_is_chance => bail!(reading.fault()),
                Reading::Graphemes if fit.better >= fit.worse && fit.better + fit.equal > 0 => {
                    bail!(FormatError::UnitAssumed)
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The spellings that differ only in letter case or the like, with their counts.
fn merges(counts: &[(&str, usize)]) -> Option<String> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (label, count) in counts {
        classes.entry(Label::key_of(label)).or_default().push(format!("{label:?} ({count})"));
    }
    let merged = classes.into_values().filter(|spellings| spellings.len() > 1).take(LISTED_MERGES);
    let merged: Vec<_> = merged.map(|spellings| spellings.join(" and ")).collect();
    (!merged.is_empty()).then(|| merged.join("; "))
}

/// A number that stands apart from the other labels, as -1 does from 0 and 1, or 99 from 1 to 5.
fn odd_code<'a>(counts: &'a [(&'a str, usize)]) -> Option<&'a (&'a str, usize)> {
    let number = |label: &str| Label::key_of(label).parse::<i64>().ok();
    let numbers: HashSet<_> = counts.iter().filter_map(|(label, _)| number(label)).collect();
    let negatives = numbers.iter().filter(|number| **number < 0).count();
    let is_nines = |code: i64| [99, 999, 9999].contains(&code);
    let stands_apart = |code: i64| match code {
        ..0 => negatives == 1 || !numbers.contains(&code.saturating_neg()),
        _ => is_nines(code) && numbers.iter().all(|&other| other < code / 2 || is_nines(other)),
    };
    let others =
        counts.iter().filter(|(label, _)| number(label).is_none_or(|own| own >= 0 && !is_nines(own)));
    counts.iter().find(|(label, _)| number(label).is_some_and(stands_apart)).filter(|_| others.count() > 1)
}

/// A label such as `food#staff`, where `food` is a label too.
fn joined_label(counts: &[(&str, usize)]) -> Option<FormatError> {
    let labels: HashSet<_> = counts.iter().map(|(label, _)| Label::key_of(label)).collect();
    let is_label = |part: &&str| labels.contains(&Label::key_of(part));
    counts.iter().find_map(|(label, _)| {
        let joins = |separator: &char| {
            let parts = split(label, &separator.to_string());
            // A comma is common within one label, as in "No, never".
            parts.len() > 1
                && if *separator == ',' { parts.iter().all(is_label) } else { parts.iter().any(is_label) }
        };
        let separator = ['#', ';', '|', ','].into_iter().find(joins)?;
        Some(FormatError::MaybeSeveralLabels { label: label.to_string(), separator })
    })
}

/// The labels in a cell. A `#` with nothing after it belongs to the label before, as in `C#` and `C##Java`.
pub fn split<'a>(cell: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in cell.match_indices(separator) {
        let rest = &cell[at + separator.len()..];
        if separator != "#" || !rest.trim().is_empty() && !rest.starts_with(separator) {
            parts.push(&cell[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&cell[start..]);
    parts.retain(|part| !part.trim().is_empty());
    parts
}
