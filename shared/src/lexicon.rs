//! The vocabulary and its frozen embedding table.

use safetensors::Dtype;

use crate::archive::{ArchiveError, Reader, Writer};
use crate::text::{Tokenizer, VocabularyError};

const VOCABULARY: &str = "lexicon.vocabulary";
const TABLE: &str = "lexicon.table";
const SCALES: &str = "lexicon.scales";
const ROWS: &str = "lexicon.rows";

const MAX_WIDTH: usize = 4096;
/// The largest table that a start may make room for. On wasm, safetensors reads no larger one.
const MAX_TABLE_BYTES: usize = 1 << 29;

/// The table is most of a bundle, so it is held as a byte a value with a scale a row. Training
/// reads the same rounded values as the browser does.
#[derive(Clone)]
pub struct Lexicon {
    pub tokenizer: Tokenizer,
    vocabulary: String,
    table: Vec<i8>,
    /// Zero only for a row that has yet to arrive.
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
        let mut changed = self.clone();
        let width = self.width();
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
            let scale = self.scales[id as usize];
            vectors.extend(self.row(id).iter().map(|&value| f32::from(value) * scale));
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
        self.write_vocabulary(writer);
        self.write_table(writer);
    }

    pub fn read(reader: &Reader) -> Result<Self, ArchiveError> {
        let (vocabulary, tokenizer) = read_vocabulary(reader)?;
        let (table, scales) = read_table(reader, vocabulary.lines().count())?;
        Ok(Self { tokenizer, vocabulary, table, scales })
    }

    /// The whole vocabulary, but the vectors of `ids` alone, of which there must be one.
    pub(crate) fn write_start(&self, writer: &mut Writer, ids: &[u32]) {
        let rows = ids.iter().flat_map(|&id| self.row(id)).copied();
        let scales: Vec<_> = ids.iter().map(|&id| self.scales[id as usize]).collect();
        self.write_vocabulary(writer);
        writer.bytes(ROWS, Dtype::U32, &[ids.len()], ids.iter().flat_map(|id| id.to_le_bytes()).collect());
        write_table(writer, rows, &scales);
    }

    /// A lexicon that lacks the other vectors until [`Self::complete`].
    pub(crate) fn read_start(reader: &Reader) -> Result<Self, ArchiveError> {
        let (vocabulary, tokenizer) = read_vocabulary(reader)?;
        let count = vocabulary.lines().count();
        let listed = reader.bytes(ROWS, Dtype::U32)?.data();
        let ids: Vec<_> = listed.as_chunks().0.iter().map(|id| u32::from_le_bytes(*id) as usize).collect();
        let (given, given_scales) = read_table(reader, ids.len())?;
        if ids.is_empty() || ids.iter().any(|&id| id >= count) {
            return Err(ArchiveError::damaged(ROWS, "does not fit the vocabulary"));
        }
        let width = given.len() / ids.len();
        if count.saturating_mul(width) > MAX_TABLE_BYTES {
            return Err(ArchiveError::damaged(VOCABULARY, "is too long for vectors of this width"));
        }
        let mut table = vec![0; count * width];
        let mut scales = vec![0.0; count];
        for ((id, row), scale) in ids.into_iter().zip(given.chunks(width)).zip(given_scales) {
            table[id * width..][..width].copy_from_slice(row);
            scales[id] = scale;
        }
        Ok(Self { tokenizer, vocabulary, table, scales })
    }

    pub(crate) fn write_table(&self, writer: &mut Writer) {
        write_table(writer, self.table.iter().copied(), &self.scales);
    }

    /// Takes the whole table, if it agrees with the rows that are here.
    pub(crate) fn complete(&mut self, reader: &Reader) -> Result<(), ArchiveError> {
        let (table, scales) = read_table(reader, self.scales.len())?;
        let agrees = |(id, row): (u32, &[i8])| !self.has(&[id]) || self.row(id) == row;
        if table.len() != self.table.len() || !(0..).zip(table.chunks(self.width())).all(agrees) {
            return Err(ArchiveError::damaged(TABLE, "is of another bundle"));
        }
        (self.table, self.scales) = (table, scales);
        Ok(())
    }

    /// Whether these pieces' vectors have arrived.
    pub fn has(&self, ids: &[u32]) -> bool {
        ids.iter().all(|&id| self.scales[id as usize] != 0.0)
    }

    fn row(&self, id: u32) -> &[i8] {
        &self.table[id as usize * self.width()..][..self.width()]
    }

    fn write_vocabulary(&self, writer: &mut Writer) {
        writer.bytes(VOCABULARY, Dtype::U8, &[self.vocabulary.len()], self.vocabulary.clone().into());
    }
}

fn read_vocabulary(reader: &Reader) -> Result<(String, Tokenizer), ArchiveError> {
    let vocabulary = str::from_utf8(reader.bytes(VOCABULARY, Dtype::U8)?.data())
        .map_err(|_| ArchiveError::damaged(VOCABULARY, "is not UTF-8"))?;
    let tokenizer =
        Tokenizer::new(vocabulary).map_err(|_| ArchiveError::damaged(VOCABULARY, "has no [UNK]"))?;
    Ok((vocabulary.into(), tokenizer))
}

fn write_table(writer: &mut Writer, values: impl Iterator<Item = i8>, scales: &[f32]) {
    let table: Vec<_> = values.map(i8::cast_unsigned).collect();
    writer.bytes(TABLE, Dtype::I8, &[scales.len(), table.len() / scales.len()], table);
    writer.floats(SCALES, &[scales.len()], scales);
}

fn read_table(reader: &Reader, rows: usize) -> Result<(Vec<i8>, Vec<f32>), ArchiveError> {
    let table = reader.bytes(TABLE, Dtype::I8)?;
    if !matches!(table.shape(), &[found, 1..=MAX_WIDTH] if found == rows) {
        return Err(ArchiveError::damaged(TABLE, "does not fit the vocabulary"));
    }
    let scales = reader
        .floats(SCALES, &[rows])?
        .into_iter()
        .map(|scale| if scale == 0.0 { f32::MIN_POSITIVE } else { scale });
    Ok((table.data().iter().map(|byte| byte.cast_signed()).collect(), scales.collect()))
}

/// Fills `row` with `vector` as bytes, and returns their scale.
fn round(vector: &[f32], row: &mut [i8]) -> f32 {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs() / 127.0));
    row.iter_mut().zip(vector).for_each(|(byte, value)| *byte = (value / scale).round() as i8);
    scale
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::archive::Header;

    #[derive(Serialize, Deserialize)]
    struct Bare;

    impl Header for Bare {
        const KIND: &str = "lexicon";
        const VERSION: u32 = 1;
    }

    #[test]
    fn rounding_is_relative_to_each_row() {
        let lexicon = Lexicon::new("[UNK]\na\nb".into(), &[0.0, 0.0, 100.0, -30.0, 0.01, 0.003]).unwrap();
        let expected = [0.01, 0.003, 100.0, -30.0, 0.0, 0.0];
        for (found, expected) in lexicon.embed(&[2, 1, 0]).into_iter().zip(expected) {
            assert!((found - expected).abs() <= 0.01 * f32::abs(expected), "{found} for {expected}");
        }
    }

    #[test]
    fn a_small_start_cannot_ask_for_a_vast_table() {
        let mut lexicon = Lexicon::new("[UNK]".into(), &[1.0; MAX_WIDTH]).unwrap();
        lexicon.vocabulary.push_str(&"\na".repeat(MAX_TABLE_BYTES / MAX_WIDTH));
        let mut writer = Writer::default();
        lexicon.write_start(&mut writer, &[0]);
        let bytes = writer.finish(&Bare);
        let refusal = Lexicon::read_start(&Reader::open::<Bare>(&bytes).unwrap().0).err().unwrap();
        assert!(refusal.to_string().contains("too long"), "{refusal}");
    }
}
