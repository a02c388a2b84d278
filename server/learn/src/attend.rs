//! R2A's attention for many annotated texts at once.

use anyhow::{Context, Result};
use r2a_formats::Row;
use r2a_shared::bundle::Bundle;
use r2a_shared::live::OpenText;
use r2a_shared::text::{MarkCounts, Span};
use serde::Serialize;

use super::device::Capacity;
use super::document::tokenize;
use super::progress::Progress;
use super::sampling::inference_batches;

/// A text and the generator's two inputs for each of its pieces.
pub struct Highlighted<'a> {
    pub ids: &'a [u32],
    pub marks: Vec<bool>,
    pub frequencies: Vec<f32>,
}

/// Each text's attention by piece, in order. An empty text has none.
pub fn attend<'a>(
    bundle: &Bundle,
    texts: impl IntoIterator<Item = Highlighted<'a>>,
) -> impl Iterator<Item = Vec<f32>> {
    inference_batches(texts, |text| text.ids.len()).flat_map(|batch| {
        let marks: Vec<_> = batch.iter().flat_map(|text| &text.marks).copied().collect();
        let frequencies: Vec<_> = batch.iter().flat_map(|text| &text.frequencies).copied().collect();
        let texts: Vec<_> = batch.iter().map(|text| text.ids).collect();
        let attention = skipping_empty(&texts, <[_]>::is_empty, |texts| {
            let open = OpenText::new(bundle, texts);
            open.attention(&open.scores(bundle, &marks, &frequencies).into_data())
        });
        attention.into_iter().map(Option::unwrap_or_default)
    })
}

/// A row's words, and the attention on each.
#[derive(Serialize)]
pub struct RowAttention<'a> {
    id: &'a serde_json::Value,
    tokens: &'a [Span],
    attention: Vec<f32>,
}

/// Gives `write` each row's, in order. How often a word is highlighted is counted over all of them.
pub fn attend_rows(
    bundle: &Bundle,
    rows: Vec<Row>,
    capacity: Capacity,
    progress: &dyn Progress,
    mut write: impl FnMut(RowAttention) -> Result<()>,
) -> Result<()> {
    let tokenizer = &bundle.lexicon.tokenizer;
    let mut counts = MarkCounts::new(tokenizer.unknown());
    let mark = |row: Row| {
        let tokens = tokenize(&row, tokenizer)?;
        capacity.check([tokens.ids.len()], 1).with_context(|| row.place.clone())?;
        let marks = tokens.marks(row.rationales.as_deref().unwrap_or_default());
        if row.rationales.is_some() {
            counts.add(&tokens.ids, &marks);
        }
        Ok((row.id, tokens, marks))
    };
    let rows = rows.into_iter().map(mark).collect::<Result<Vec<_>>>()?;
    let bare = rows.iter().filter(|(_, _, marks)| !marks.contains(&true)).count();
    if bare > 0 {
        progress.note(&format!(
            "warning: {bare} of {} rows have no highlight; their attention comes from the text alone",
            rows.len()
        ));
    }
    let texts = rows.iter().map(|(_, tokens, marks)| Highlighted {
        ids: &tokens.ids,
        marks: marks.clone(),
        frequencies: counts.frequencies(&tokens.ids),
    });
    attend(bundle, texts).zip(&rows).try_for_each(|(by_piece, (id, tokens, _))| {
        write(RowAttention { id, tokens: &tokens.words, attention: tokens.sum_by_word(&by_piece) })
    })
}

/// Runs `model` on the texts that are not empty, and gives `None` in the place of each other one.
pub fn skipping_empty<T: Copy, R>(
    texts: &[T],
    is_empty: impl Fn(T) -> bool,
    model: impl FnOnce(Vec<T>) -> Vec<R>,
) -> Vec<Option<R>> {
    let filled: Vec<_> = texts.iter().copied().filter(|&text| !is_empty(text)).collect();
    let mut results = if filled.is_empty() { Vec::new() } else { model(filled) }.into_iter();
    texts.iter().map(|&text| if is_empty(text) { None } else { results.next() }).collect()
}
