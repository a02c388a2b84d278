//! What every format's reader is given, and builds its rows with.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use r2a_shared::text::{self, Span};
use strum::VariantArray;

use super::offsets::{OffsetMap, quotes};
use super::{FormatError, Needs, Place, ReadOptions, Row, Unit, Warnings, lines};

/// A file's contents, unpacked and without a byte-order mark.
pub type Input = Box<dyn BufRead>;

/// A bad row does not end the rows, unless the next one cannot be found.
pub type Rows = Box<dyn Iterator<Item = Result<Row>>>;

/// What a format's parser is given besides the row.
pub struct Source {
    pub options: ReadOptions,
    pub needs: Needs,
    pub warnings: Warnings,
}

/// A span as a file has it, with the words that the file says it covers.
pub type Quoted = ([usize; 2], Option<String>);

impl Source {
    /// The spans in code points. They count `unit` unless the user says otherwise.
    pub fn spans(&self, text: &str, found: &[Quoted], unit: Unit) -> Result<Vec<Span>> {
        text::validate(text, &[])?;
        // Each span is quoted in full, so overlapping ones could fill memory from one line.
        let lengths = found.iter().map(|([start, end], _)| text.len().min(*end).saturating_sub(*start));
        ensure!(
            lengths.sum::<usize>() <= lines::MAX_LINE_BYTES,
            "the spans overlap so much that together they cover more than the limit of 16 MiB"
        );
        let read = |unit| -> Result<Vec<Span>> {
            let offset_map = OffsetMap::new(text, unit);
            let spans =
                found.iter().map(|(offsets, _)| offset_map.read(*offsets)).collect::<Result<Vec<_>>>()?;
            if found.iter().any(|(_, quote)| quote.is_some()) && !self.options.ignore_quotes {
                for (([start, end], quote), covered) in found.iter().zip(quotes(text, &spans)) {
                    let Some(quote) = quote.as_deref().filter(|quote| !same_words(quote, covered)) else {
                        continue;
                    };
                    bail!(
                        "the span [{start}, {end}] covers {covered:.80?}, and the file quotes {quote:.80?}"
                    );
                }
            }
            Ok(spans)
        };
        read(self.options.offsets.unwrap_or(unit)).map_err(|fault| {
            if self.options.ignore_quotes || found.iter().all(|(_, quote)| quote.is_none()) {
                return fault;
            }
            let agreeing = Unit::VARIANTS.iter().copied().find(|&other| read(other).is_ok());
            FormatError::QuotesDisagree { cause: fault.to_string(), agreeing }.into()
        })
    }
}

/// Label Studio writes a line break in a quote as a backslash and an n.
fn same_words(quote: &str, covered: &str) -> bool {
    let [quote, covered] = [quote, covered].map(|text| text.replace("\\n", " "));
    quote.split_whitespace().eq(covered.split_whitespace())
}

/// The rows that `parse` makes of each record.
pub fn each<T>(
    records: impl Iterator<Item = Result<(Place, T)>> + 'static,
    mut parse: impl FnMut(T, &Place) -> Result<Vec<Row>> + 'static,
) -> Rows {
    Box::new(records.flat_map(move |record| {
        match record.and_then(|(place, record)| parse(record, &place).context(place)) {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(fault) => vec![Err(fault)],
        }
    }))
}
