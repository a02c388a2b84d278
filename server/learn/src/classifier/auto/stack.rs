//! The classifier that `auto` makes: its candidates' logits, added with their weights.

use anyhow::Result;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::text::Tokenizer;

use super::choice::{Candidate, Choice, Kind};
use super::excerpt::{Excerpt, WordLimit};
use super::head::Head;
use super::projection::ProjectedEncoder;
use crate::classifier::calibration::Calibration;
use crate::classifier::{Model, ModelOutput, Text, normalized};
use crate::pretrained::EncoderCache;
use crate::progress::Progress;

pub struct Stack {
    /// Those that the choice keeps, in its order.
    pub members: Vec<(Candidate, Box<dyn Model>)>,
    pub projections: Vec<ProjectedEncoder>,
    pub word_limit: WordLimit,
}

impl Stack {
    pub fn load(
        reader: &Reader,
        choice: &Choice,
        classes: usize,
        encoder_cache: &EncoderCache,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if !choice.is_usable(classes) {
            return Err(ArchiveError::damaged("auto", "does not describe a classifier").into());
        }
        let mut stack = Self { members: Vec::new(), projections: Vec::new(), word_limit: choice.excerpt };
        for (place, pin) in choice.pretrained.iter().enumerate() {
            stack.projections.push(ProjectedEncoder::load(
                reader,
                place,
                encoder_cache.pinned(pin, progress)?,
                &encoder_cache.device,
            )?);
        }
        for (_, candidate) in choice.candidates.iter().enumerate().filter(|&(place, _)| choice.keeps(place)) {
            let model: Box<dyn Model> = match &candidate.kind {
                Kind::Method(method) => {
                    (method.definition().load)(reader, &candidate.setting, classes, &encoder_cache.device)?
                }
                Kind::Head(pooling) => {
                    let width = stack.projections.iter().map(ProjectedEncoder::width).sum();
                    Box::new(Head::load(reader, *pooling, width, classes, &encoder_cache.device)?)
                }
            };
            stack.members.push((candidate.clone(), model));
        }
        Ok(stack)
    }
}

impl Model for Stack {
    /// The words' weights are mixed as the logits are.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput> {
        let mut texts: Vec<_> = texts.iter().map(|text| text.with_terms()).collect();
        let mut outputs: Vec<Vec<ModelOutput>> = Vec::new();
        for (candidate, model) in &self.members {
            if candidate.kind.is_head() && texts[0].excerpt.vectors.is_empty() {
                for (text, selected) in texts.iter_mut().zip(outputs.last().expect("the scout comes first")) {
                    text.excerpt = Excerpt::of(text, &selected.weights, self.word_limit);
                }
                self.projections
                    .iter()
                    .for_each(|projection| projection.read(&mut texts.iter_mut().collect::<Vec<_>>()));
            }
            outputs.push(model.read(&texts.iter().collect::<Vec<_>>(), &candidate.calibration));
        }
        let mixed = |text: usize, part: fn(&ModelOutput) -> &[f32]| {
            let mut sums = vec![0.0; part(&outputs[0][text]).len()];
            for ((candidate, _), own) in self.members.iter().zip(&outputs) {
                sums.iter_mut()
                    .zip(part(&own[text]))
                    .for_each(|(sum, value)| *sum += candidate.weight as f32 * value);
            }
            sums
        };
        let output = |text| ModelOutput {
            logits: calibration.apply(&mixed(text, |output| &output.logits)),
            weights: normalized(mixed(text, |output| &output.weights)),
        };
        (0..texts.len()).map(output).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.members.iter().for_each(|(_, model)| model.write(writer));
        self.projections.iter().enumerate().for_each(|(place, projection)| projection.write(writer, place));
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        self.members.iter().find_map(|(_, model)| model.tokenizer())
    }
}
