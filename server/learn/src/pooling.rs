use burn::prelude::*;
use r2a_shared::lstm::Lengths;
use r2a_shared::model::indices;

/// Each column's maximum within each text: `[tokens, width]` to `[texts, width]`.
/// Shorter texts repeat their last row, which leaves their maximum as it is.
pub fn max_by_text(rows: Tensor<2>, lengths: &Lengths) -> Tensor<2> {
    let [_, width] = rows.dims();
    let longest = lengths.ranges().map(|text| text.len()).max().unwrap_or(1);
    let picks =
        lengths.ranges().flat_map(|text| (0..longest).map(move |at| (text.start + at).min(text.end - 1)));
    let picks = indices(picks, &rows.device());
    rows.select(0, picks)
        .reshape([lengths.texts(), longest, width])
        .max_dim(1)
        .reshape([lengths.texts(), width])
}
