//! A pretrained model as the heads see it: one short vector for each word of an excerpt.

use std::sync::Arc;
use std::time::Instant;

use burn::prelude::*;
use half::slice::HalfFloatSliceExt;
use nalgebra::DMatrix;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::model::{matrix, values};
use r2a_shared::text::Span;

use crate::classifier::Text;
use crate::device::Compute;
use crate::pca::approximate_axes;
use crate::pretrained::{Encoder, Pieces};
use crate::progress::Progress;
use crate::sampling::inference_batches;

/// A few hundred labels can use no more, and the vectors of 20,000 texts then fit in memory.
const AXES: usize = 128;
/// The axes are those of the first texts' words, up to so many.
const SAMPLE_WORDS: usize = 16_000;

pub struct ProjectedEncoder {
    pub encoder: Arc<Encoder>,
    centre: Tensor<2>,
    /// `[encoder's width, own width]`.
    axes: Tensor<2>,
}

impl ProjectedEncoder {
    /// Finds its axes in the first of `texts`, and gives them all their vectors.
    pub fn learn(
        encoder: Arc<Encoder>,
        texts: &mut [&mut Text],
        compute: &Compute,
        progress: &dyn Progress,
    ) -> Self {
        progress.begin(&format!("Reading with {}", encoder.pin.name), Some(texts.len()));
        let mut words = 0;
        let is_wanted = |text: &&&mut Text| {
            words += text.excerpt.size();
            words - text.excerpt.size() < SAMPLE_WORDS
        };
        let (sample, rest) = texts.split_at_mut(texts.iter().take_while(is_wanted).count());
        let mut done = 0;
        let mut advance = |texts: usize| {
            done += texts;
            progress.reached(done);
        };
        let batches = inference_batches(sample.iter().map(|text| &**text), |text| text.excerpt.size());
        let read = compute.capacity.map(batches, |batch| (batch.len(), word_states(&encoder, &batch)));
        let states = read.inspect(|(texts, _)| advance(*texts)).flat_map(|(_, states)| states).collect();
        let states = matrix(states, encoder.width(), &compute.device);

        let centre = states.clone().mean_dim(0);
        let projection = Self { axes: leading_axes(states.clone() - centre.clone()), centre, encoder };
        projection.attach(states, sample);
        let batches = inference_batches(rest.iter_mut().map(|text| &mut **text), |text| text.excerpt.size());
        let read = |mut batch: Vec<&mut Text>| {
            projection.read(&mut batch);
            batch.len()
        };
        compute.capacity.map(batches, read).for_each(advance);
        projection
    }

    pub fn width(&self) -> usize {
        self.axes.dims()[1]
    }

    /// Gives one batch of texts their vectors.
    pub fn read(&self, texts: &mut [&mut Text]) {
        let states = word_states(&self.encoder, &texts.iter().map(|text| &**text).collect::<Vec<_>>());
        self.attach(matrix(states, self.encoder.width(), &self.axes.device()), texts);
    }

    fn attach(&self, states: Tensor<2>, texts: &mut [&mut Text]) {
        let vectors = values((states - self.centre.clone()).matmul(self.axes.clone()));
        let mut vectors = &vectors[..];
        for text in texts {
            let own = vectors.split_off(..text.excerpt.size() * self.width()).expect("each word has a row");
            text.excerpt.widen(own);
        }
    }

    pub fn write(&self, writer: &mut Writer, place: usize) {
        writer.tensor(&format!("lens.{place}.centre"), self.centre.clone());
        writer.tensor(&format!("lens.{place}.axes"), self.axes.clone());
    }

    pub fn load(
        reader: &Reader,
        place: usize,
        encoder: Arc<Encoder>,
        device: &Device,
    ) -> Result<Self, ArchiveError> {
        let width = encoder.width();
        Ok(Self {
            centre: reader.tensor(&format!("lens.{place}.centre"), [1, width], device)?,
            axes: reader.tensor(&format!("lens.{place}.axes"), [width, width.min(AXES)], device)?,
            encoder,
        })
    }
}

/// How many seconds `encoder` takes for a word, judged on a few of `texts`.
pub fn pace(encoder: &Encoder, texts: &[&Text]) -> f64 {
    const WORDS: usize = 300;
    let mut sentences = Vec::new();
    let mut words = 0;
    for text in texts {
        if words < WORDS {
            sentences.extend(spelt(encoder, text).map(|(_, pieces)| pieces.ids));
            words += text.excerpt.size();
        }
    }
    let sentences: Vec<_> = sentences.iter().map(Vec::as_slice).collect();
    // A GPU compiles its kernels on the first pass.
    encoder.states(&sentences[..1]);
    let start = Instant::now();
    encoder.states(&sentences);
    start.elapsed().as_secs_f64() / words as f64
}

/// Each sentence of the excerpt, as its words and its pieces.
fn spelt<'a>(encoder: &Encoder, text: &'a Text) -> impl Iterator<Item = (&'a [Span], Pieces)> {
    let characters: Vec<_> = text.source.chars().collect();
    text.excerpt.sentences.iter().map(move |sentence| {
        let words = &text.words[sentence.clone()];
        let sentence = characters[words[0].start.0..words[words.len() - 1].end.0].iter();
        (words, encoder.pieces(&sentence.collect::<String>()))
    })
}

/// For each word of the excerpts, the mean state of the pieces that overlap it. A word that
/// has none, being unspellable or past the model's limit, takes the state that opens its sentence.
fn word_states(encoder: &Encoder, texts: &[&Text]) -> Vec<f32> {
    let sentences = texts.iter().flat_map(|text| spelt(encoder, text)).collect::<Vec<_>>();
    let width = encoder.width();
    let states = encoder.read(&sentences.iter().map(|(_, pieces)| &pieces.ids[..]).collect::<Vec<_>>());
    let mut rows = Vec::new();
    for ((words, pieces), states) in sentences.iter().zip(states) {
        let states = states.to_f32_vec();
        for word in *words {
            let [start, end] = [word.start.0, word.end.0].map(|at| at - words[0].start.0);
            let overlaps =
                |&piece: &usize| pieces.spans[piece].start.0 < end && start < pieces.spans[piece].end.0;
            let mut own: Vec<_> = (0..pieces.ids.len()).filter(overlaps).collect();
            own.resize(own.len().max(1), 0);
            let mut row = vec![0.0; width];
            for piece in &own {
                let state = &states[piece * width..][..width];
                row.iter_mut().zip(state).for_each(|(sum, value)| *sum += value / own.len() as f32);
            }
            rows.extend(row);
        }
    }
    rows
}

/// The directions in which `centred` rows vary most, scaled to give the rows a mean square of 1.
fn leading_axes(centred: Tensor<2>) -> Tensor<2> {
    let [rows, width] = centred.dims();
    let device = centred.device();
    let covariance = values(centred.clone().transpose().matmul(centred) / rows as f32);
    let count = width.min(AXES);
    let (axes, variances) = approximate_axes(&DMatrix::from_vec(width, width, covariance).cast(), count);
    let axes = axes / (variances.iter().sum::<f64>() / count as f64).max(1e-4).sqrt();
    matrix(axes.transpose().cast::<f32>().as_slice().into(), count, &device)
}
