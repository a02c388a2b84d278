//! A pretrained model's word vectors as the heads take them: centred, and of mean squared length 1.

use std::sync::Arc;

use half::slice::HalfFloatSliceExt;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use rayon::prelude::*;

use crate::algebra::{add_scaled, dot};
use crate::classifier::Text;
use crate::device::Capacity;
use crate::pretrained::{Encoder, Purpose};
use crate::progress::Progress;
use crate::sampling::inference_batches;

#[derive(Clone)]
pub struct Features {
    pub encoder: Arc<Encoder>,
    centre: Vec<f32>,
    scale: f32,
}

impl Features {
    /// Reads the first texts, as many as stay in memory, and finds their centre and scale.
    pub fn learn(
        encoder: Arc<Encoder>,
        texts: &[&Text],
        capacity: Capacity,
        progress: &dyn Progress,
    ) -> Self {
        let texts = &texts[..first_within(texts.iter().copied(), encoder.remembered_words())];
        progress.begin(&format!("Reading with {}", encoder.pin.name), Some(texts.len()));
        let width = encoder.width();
        let raw = Self { encoder, centre: vec![0.0; width], scale: 1.0 };
        let moments = |_, rows: Vec<f32>| {
            let squares: f64 = rows.chunks(width).map(|row| f64::from(dot(row, row))).sum();
            (sum_of(rows.chunks(width), width), squares)
        };
        let words = texts.iter().map(|text| text.words.len()).sum::<usize>() as f64;
        let mut centre = vec![0.0; width];
        let mut variance = 0.0;
        for ((sum, squares), done) in raw.map(texts, capacity, &moments).zip(1..) {
            add_scaled(&mut centre, words.recip() as f32, &sum);
            variance += squares / words;
            progress.reached(done);
        }
        variance -= f64::from(dot(&centre, &centre));
        Self { centre, scale: variance.max(1e-4).sqrt().recip() as f32, ..raw }
    }

    pub fn width(&self) -> usize {
        self.centre.len()
    }

    /// What `work` makes of each text of one batch. It gets the text's place, and a row for each of its words.
    pub fn map_batch<T: Send>(
        &self,
        texts: &[&Text],
        purpose: Purpose,
        work: impl Fn(usize, Vec<f32>) -> T + Sync,
    ) -> Vec<T> {
        let words: Vec<_> = texts.iter().map(|text| text.for_encoder()).collect();
        let vectors = self.encoder.word_vectors(&words, purpose).into_par_iter().enumerate();
        let scaled = |mut rows: Vec<f32>| {
            for row in rows.chunks_mut(self.width()) {
                row.iter_mut()
                    .zip(&self.centre)
                    .for_each(|(value, mean)| *value = self.scale * (*value - mean));
            }
            rows
        };
        vectors.map(|(place, vectors)| work(place, scaled(vectors.to_f32_vec()))).collect()
    }

    /// The same for any number of a fit's texts.
    pub fn map<T: Send>(
        &self,
        texts: &[&Text],
        capacity: Capacity,
        work: &(impl Fn(usize, Vec<f32>) -> T + Sync),
    ) -> impl Iterator<Item = T> {
        let batches = inference_batches(0..texts.len(), |&place| texts[place].words.len());
        let read = move |batch: Vec<usize>| {
            let first = batch[0];
            self.map_batch(&texts[first..][..batch.len()], Purpose::Training, |place, rows| {
                work(first + place, rows)
            })
        };
        capacity.map(batches, read).flatten()
    }

    pub fn write(&self, writer: &mut Writer, name: &str) {
        writer.floats(&format!("{name}.centre"), &[self.width()], &self.centre);
        writer.floats(&format!("{name}.scale"), &[1], &[self.scale]);
    }

    pub fn load(reader: &Reader, name: &str, encoder: Arc<Encoder>) -> Result<Self, ArchiveError> {
        Ok(Self {
            centre: reader.floats(&format!("{name}.centre"), &[encoder.width()])?,
            scale: reader.floats(&format!("{name}.scale"), &[1])?[0],
            encoder,
        })
    }
}

/// How many of the first texts begin within so many words.
pub fn first_within<'a>(texts: impl Iterator<Item = &'a Text>, words: usize) -> usize {
    let starts = texts.scan(0, |end, text| Some(std::mem::replace(end, *end + text.words.len())));
    starts.take_while(|&start| start < words).count()
}

fn sum_of<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    rows.for_each(|row| add_scaled(&mut sum, 1.0, row));
    sum
}

/// The rows' weighted sum, at length 1.
pub fn pooled(rows: &[f32], weights: impl ExactSizeIterator<Item = f32>) -> Vec<f32> {
    let mut sum = vec![0.0; rows.len() / weights.len()];
    for (row, weight) in rows.chunks(sum.len()).zip(weights).filter(|(_, weight)| *weight > 0.0) {
        add_scaled(&mut sum, weight, row);
    }
    let length = dot(&sum, &sum).sqrt().max(1e-12);
    sum.iter_mut().for_each(|value| *value /= length);
    sum
}
