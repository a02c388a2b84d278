//! Makes the frozen embedding table from an uncased BERT-family model's input embeddings.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use nalgebra::DMatrix;
use r2a_shared::lexicon::Lexicon;
use safetensors::{Dtype, SafeTensors};

use super::MAX_WIDTH;
use crate::pca::leading_axes;
use crate::pretrained::Origin;
use crate::progress::Progress;

const COMPONENTS: usize = 128;
const DEVIATION: f32 = 0.5;

/// `model` is a folder with `vocab.txt` and `model.safetensors`, or a name on the Hugging Face hub.
pub fn lexicon_of(model: &str, progress: &dyn Progress) -> Result<Lexicon> {
    let mut origin = Origin::named(model, progress)?;
    let vocabulary = String::from_utf8(origin.read("vocab.txt")?).context("vocab.txt is not UTF-8")?;
    let rows = vocabulary.lines().count();
    let table = embeddings(&mut origin, rows..=rows, &(0..rows).collect::<Vec<_>>())?;
    Ok(Lexicon::new(vocabulary, principal_components(table, COMPONENTS)?.as_slice())?)
}

/// A column for each of `ids`, from a table that has so many `rows`.
pub(super) fn embeddings(
    origin: &mut Origin,
    rows: RangeInclusive<usize>,
    ids: &[usize],
) -> Result<DMatrix<f32>> {
    origin.read_with("model.safetensors", |weights| {
        let weights = SafeTensors::deserialize(weights).context("model.safetensors is damaged")?;
        let (_, table) = (weights.iter().find(|(name, _)| name.ends_with("word_embeddings.weight")))
            .context("model.safetensors has no word_embeddings.weight")?;
        ensure!(
            ids.len() > 1
                && table.dtype() == Dtype::F32
                && matches!(table.shape(), &[found, width] if rows.contains(&found) && width > 0),
            "the word embeddings must be 32-bit floats, with a row for each of the vocabulary's {} pieces",
            rows.start()
        );
        let width = table.shape()[1];
        let values = table.data().as_chunks().0;
        let chosen =
            ids.iter().flat_map(|id| &values[id * width..][..width]).copied().map(f32::from_le_bytes);
        Ok(DMatrix::from_iterator(width, ids.len(), chosen))
    })
}

/// Centres the columns, projects them on their leading components and scales the result.
pub(super) fn principal_components(mut vectors: DMatrix<f32>, count: usize) -> Result<DMatrix<f32>> {
    // Their covariance takes the square of the width, and cannot be decomposed once it has overflowed.
    ensure!(vectors.nrows() <= MAX_WIDTH, "a word embedding has more than {MAX_WIDTH} values");
    ensure!(
        vectors.iter().all(|value| value.abs() < 1e6),
        "the word embeddings hold a value that is not a usable number"
    );
    let mean = vectors.column_mean();
    vectors.column_iter_mut().for_each(|mut vector| vector -= &mean);
    let (axes, _) = leading_axes((&vectors * vectors.transpose()).cast(), count);
    let projected = axes.transpose().cast::<f32>() * vectors;
    let variance =
        projected.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / projected.len() as f64;
    Ok(projected * (DEVIATION / (variance.sqrt() as f32).max(1e-12)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_direction_of_most_spread_is_kept() {
        let points = DMatrix::from_vec(2, 4, vec![13.0, 5.1, 7.0, 5.1, 13.0, 4.9, 7.0, 4.9]);
        let kept = principal_components(points, 1).unwrap();
        let sign = kept[0].signum();
        for (found, expected) in kept.iter().zip([0.5, -0.5, 0.5, -0.5]) {
            assert!((found * sign - expected).abs() < 1e-4, "{kept}");
        }
    }

    #[test]
    fn a_table_that_is_too_wide_or_would_overflow_is_refused() {
        for (width, value) in [(MAX_WIDTH + 1, 0.0), (2, 1e30), (2, f32::NAN)] {
            let table = DMatrix::from_vec(width, 2, vec![value; 2 * width]);
            assert!(principal_components(table, 1).is_err());
        }
    }
}
