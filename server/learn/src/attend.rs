//! R2A's attention for many annotated texts at once.

use r2a_shared::bundle::Bundle;
use r2a_shared::live::OpenText;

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
