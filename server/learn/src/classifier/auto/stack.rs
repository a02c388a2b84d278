//! The classifier that `auto` makes: its candidates' logits, added with their weights.

use anyhow::Result;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::text::Tokenizer;

use super::choice::{Candidate, Choice, Kind};
use super::heads::{Heads, Mix};
use super::projected::ProjectedHeads;
use crate::classifier::calibration::Calibration;
use crate::classifier::{Model, ModelOutput, Text, normalized};
use crate::pretrained::EncoderCache;
use crate::progress::Progress;
use crate::score::highest;

/// The candidates that the choice keeps, in its order.
#[derive(Default)]
pub struct Stack {
    pub methods: Vec<(Candidate, Box<dyn Model>)>,
    /// Each with its two candidates' weights.
    pub heads: Vec<([f32; 2], Heads)>,
    pub projected: Option<ProjectedHeads>,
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
        let device = &encoder_cache.device;
        let encoders = choice.pretrained.iter().map(|pin| encoder_cache.pinned(pin, progress));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        let mut stack = Self::default();
        for candidate in choice.kept() {
            if let Kind::Method(method) = candidate.kind {
                let model = (method.definition().load)(reader, &candidate.setting, classes, device)?;
                stack.methods.push((candidate.clone(), model));
            }
        }
        if choice.has_projected_heads() {
            stack.projected = Some(ProjectedHeads::load(reader, choice, encoders, classes, device)?);
            return Ok(stack);
        }
        for (place, encoder) in encoders.into_iter().enumerate() {
            stack
                .heads
                .push((choice.weights_on(&encoder.pin), Heads::load(reader, place, encoder, classes)?));
        }
        Ok(stack)
    }

    /// The weight and the outputs of each candidate but those in `heads`.
    fn read_others(&self, texts: &[&Text]) -> Vec<(f64, Vec<ModelOutput>)> {
        if self.methods.is_empty() {
            return Vec::new();
        }
        let texts: Vec<_> = texts.iter().map(|text| text.with_terms()).collect();
        let texts: Vec<_> = texts.iter().collect();
        let read = |(candidate, model): &(Candidate, Box<dyn Model>)| {
            (candidate.weight, model.read(&texts, &candidate.calibration))
        };
        let mut outputs: Vec<_> = self.methods.iter().map(read).collect();
        if let Some((projected, (_, selected))) = self.projected.as_ref().zip(outputs.last()) {
            outputs.extend(projected.read(&texts, selected));
        }
        outputs
    }
}

impl Model for Stack {
    /// The words' weights are the heads', if there are any. Otherwise they are mixed as the logits are.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput> {
        let others = self.read_others(texts);
        let by_heads: Vec<_> =
            self.heads.iter().map(|(weight, heads)| (*weight, heads.predict(texts))).collect();
        let add_others = |mut sums: Vec<f32>, text: usize, part: fn(&ModelOutput) -> &[f32]| {
            for (weight, own) in &others {
                sums.resize(part(&own[text]).len(), 0.0);
                sums.iter_mut().zip(part(&own[text])).for_each(|(sum, value)| *sum += *weight as f32 * value);
            }
            sums
        };
        let output = |text: usize| {
            let scores = Mix::of(by_heads.iter().map(move |(weight, own)| (*weight, &own[text])));
            let logits = calibration.apply(&add_others(scores.logits.clone(), text, |output| &output.logits));
            let Some((_, heads)) = self.heads.first() else {
                return ModelOutput::new(
                    logits,
                    normalized(add_others(Vec::new(), text, |output| &output.weights)),
                );
            };
            let class = highest(&logits);
            ModelOutput {
                logits,
                weights: scores.word_weights(class),
                has_evidence: heads.is_highlighted[class],
            }
        };
        (0..texts.len()).map(output).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.methods.iter().for_each(|(_, model)| model.write(writer));
        self.heads.iter().enumerate().for_each(|(place, (_, heads))| heads.write(writer, place));
        self.projected.iter().for_each(|projected| projected.write(writer));
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        self.methods.iter().find_map(|(_, model)| model.tokenizer())
    }
}
