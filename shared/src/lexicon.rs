//! The vocabulary and its frozen embedding table.

use safetensors::Dtype;

use crate::archive::{ArchiveError, Reader, Writer};
use crate::text::{Tokenizer, VocabularyError};

const VOCABULARY: &str = "lexicon.vocabulary";
const TABLE: &str = "lexicon.table";
const SCALES: &str = "lexicon.scales";

/// The table is most of a bundle, so it is held as a byte a value with a scale a row. Training
/// reads the same rounded values as the browser does.
#[derive(Clone)]
pub struct Lexicon {
    pub tokenizer: Tokenizer,
    vocabulary: String,
    table: Vec<i8>,
    scales: Vec<f32>,
}

impl Lexicon {
    /// `vectors` is row-major, with a row for each line of `vocabulary`.
    pub fn new(vocabulary: String, vectors: &[f32]) -> Result<Self, VocabularyError> {
        let tokenizer = Tokenizer::new(&vocabulary)?;
        let width = vectors.len() / vocabulary.lines().count();
        let mut table = vec![0; vectors.len()];
        let rows = vectors.chunks_exact(width).zip(table.chunks_exact_mut(width));
        let scales = rows.map(|(vector, row)| round(vector, row)).collect();
        Ok(Self { tokenizer, vocabulary, table, scales })
    }

    /// A copy in which each of `ids` has its row of `vectors`.
    pub fn with_vectors(&self, ids: &[u32], vectors: &[f32]) -> Self {
        let (mut changed, width) = (self.clone(), self.width());
        for (&id, vector) in ids.iter().zip(vectors.chunks_exact(width)) {
            changed.scales[id as usize] = round(vector, &mut changed.table[id as usize * width..][..width]);
        }
        changed
    }

    pub fn width(&self) -> usize {
        self.table.len() / self.scales.len()
    }

    /// The pieces' vectors, one after another.
    pub fn embed(&self, ids: &[u32]) -> Vec<f32> {
        let width = self.width();
        let mut vectors = Vec::with_capacity(ids.len() * width);
        for &id in ids {
            let (row, scale) = (&self.table[id as usize * width..][..width], self.scales[id as usize]);
            vectors.extend(row.iter().map(|&value| f32::from(value) * scale));
        }
        vectors
    }

    /// The ids of those of `pieces` that the vocabulary has whole.
    pub fn ids_of(&self, pieces: &[&str]) -> Vec<u32> {
        (0..)
            .zip(self.vocabulary.lines())
            .filter(|(_, piece)| pieces.contains(piece))
            .map(|(id, _)| id)
            .collect()
    }

    pub fn write(&self, writer: &mut Writer) {
        let rows = self.scales.len();
        let table = self.table.iter().map(|value| value.cast_unsigned()).collect();
        writer.bytes(VOCABULARY, Dtype::U8, &[self.vocabulary.len()], self.vocabulary.clone().into());
        writer.bytes(TABLE, Dtype::I8, &[rows, self.width()], table);
        writer.floats(SCALES, &[rows], &self.scales);
    }

    pub fn read(reader: &Reader) -> Result<Self, ArchiveError> {
        let vocabulary = str::from_utf8(reader.bytes(VOCABULARY, Dtype::U8)?.data())
            .map_err(|_| ArchiveError::damaged(VOCABULARY, "is not UTF-8"))?;
        let tokenizer =
            Tokenizer::new(vocabulary).map_err(|_| ArchiveError::damaged(VOCABULARY, "has no [UNK]"))?;
        let rows = vocabulary.lines().count();
        let table = reader.bytes(TABLE, Dtype::I8)?;
        if !matches!(table.shape(), &[found, 1..=4096] if found == rows) {
            return Err(ArchiveError::damaged(TABLE, "does not fit the vocabulary"));
        }
        Ok(Self {
            tokenizer,
            vocabulary: vocabulary.into(),
            table: table.data().iter().map(|byte| byte.cast_signed()).collect(),
            scales: reader.floats(SCALES, &[rows])?,
        })
    }
}

/// Fills `row` with `vector` as bytes, and returns their scale.
fn round(vector: &[f32], row: &mut [i8]) -> f32 {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs() / 127.0));
    row.iter_mut().zip(vector).for_each(|(byte, value)| *byte = (value / scale).round() as i8);
    scale
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_is_relative_to_each_row() {
        let lexicon = Lexicon::new("[UNK]\na\nb".into(), &[0.0, 0.0, 100.0, -30.0, 0.01, 0.003]).unwrap();
        let expected = [0.01, 0.003, 100.0, -30.0, 0.0, 0.0];
        for (found, expected) in lexicon.embed(&[2, 1, 0]).into_iter().zip(expected) {
            assert!((found - expected).abs() <= 0.01 * f32::abs(expected), "{found} for {expected}");
        }
    }
}
