//! Runs the heads of formats 3 to 5, which read an excerpt's last states through their principal components.

mod excerpt;
mod head;
mod projection;

use std::sync::Arc;

use excerpt::Excerpt;
pub use excerpt::WordLimit;
use head::Head;
pub use head::Pooling;
use projection::Projection;
use r2a_shared::archive::{ArchiveError, Reader, Writer};

use super::choice::{Candidate, Choice, Kind};
use crate::classifier::{ModelOutput, Text};
use crate::pretrained::Encoder;

pub struct ProjectedHeads {
    projections: Vec<Projection>,
    heads: Vec<(Candidate, Head)>,
    word_limit: WordLimit,
}

impl ProjectedHeads {
    pub fn load(
        reader: &Reader,
        choice: &Choice,
        encoders: Vec<Arc<Encoder>>,
        classes: usize,
        device: &burn::tensor::Device,
    ) -> Result<Self, ArchiveError> {
        let projection = |(place, encoder)| Projection::load(reader, place, encoder, device);
        let projections = encoders.into_iter().enumerate().map(projection).collect::<Result<Vec<_>, _>>()?;
        let width = projections.iter().map(Projection::width).sum();
        let mut heads = Vec::new();
        for candidate in choice.kept() {
            if let Kind::Head(pooling) = candidate.kind {
                heads.push((candidate.clone(), Head::load(reader, pooling, width, classes, device)?));
            }
        }
        Ok(Self { projections, heads, word_limit: choice.excerpt.unwrap_or_default() })
    }

    /// Each head's weight and outputs. The attention of `selected` picks a long text's excerpt.
    pub fn read(&self, texts: &[&Text], selected: &[ModelOutput]) -> Vec<(f64, Vec<ModelOutput>)> {
        let excerpt =
            |(text, output): (&&Text, &ModelOutput)| Excerpt::of(text, &output.weights, self.word_limit);
        let mut excerpts: Vec<_> = texts.iter().zip(selected).map(excerpt).collect();
        self.projections.iter().for_each(|projection| projection.read(texts, &mut excerpts));
        let read = |(candidate, head): &(Candidate, Head)| {
            (candidate.weight, head.read(texts, &excerpts, &candidate.calibration))
        };
        self.heads.iter().map(read).collect()
    }

    pub fn write(&self, writer: &mut Writer) {
        self.heads.iter().for_each(|(_, head)| head.write(writer));
        self.projections.iter().enumerate().for_each(|(place, projection)| projection.write(writer, place));
    }
}
