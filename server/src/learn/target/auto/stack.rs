//! The classifier that `auto` makes: its candidates' logits, added with their weights.

use anyhow::Result;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::text::Tokenizer;

use super::choice::{Candidate, Choice, Kind};
use super::excerpt::{Excerpt, Room};
use super::head::Head;
use super::lens::Lens;
use crate::learn::progress::Progress;
use crate::learn::target::calibration::Calibration;
use crate::learn::target::fitted::load_method;
use crate::learn::target::{Model, Reading, Text, normalized};
use crate::pretrained::Shelf;

pub struct Stack {
    /// Those that the choice keeps, in its order.
    pub members: Vec<(Candidate, Box<dyn Model>)>,
    pub lenses: Vec<Lens>,
    pub room: Room,
}

impl Stack {
    pub fn load(
        reader: &Reader,
        choice: &Choice,
        classes: usize,
        shelf: &Shelf,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if !choice.is_usable(classes) {
            return Err(ArchiveError::damaged("auto", "does not describe a classifier").into());
        }
        let mut stack = Self { members: Vec::new(), lenses: Vec::new(), room: choice.excerpt };
        for (place, pin) in choice.pretrained.iter().enumerate() {
            stack.lenses.push(Lens::load(reader, place, shelf.pinned(pin, progress)?, &shelf.device)?);
        }
        for (_, candidate) in choice.candidates.iter().enumerate().filter(|&(place, _)| choice.keeps(place)) {
            let model: Box<dyn Model> = match &candidate.kind {
                Kind::Method(method) => {
                    load_method(reader, *method, &candidate.setting, classes, &shelf.device)?
                }
                Kind::Head(pooling) => {
                    let width = stack.lenses.iter().map(Lens::width).sum();
                    Box::new(Head::load(reader, *pooling, width, classes, &shelf.device)?)
                }
            };
            stack.members.push((candidate.clone(), model));
        }
        Ok(stack)
    }
}

impl Model for Stack {
    /// The words' weights are mixed as the logits are.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<Reading> {
        let mut texts: Vec<_> = texts.iter().map(|text| text.with_terms()).collect();
        let mut readings: Vec<Vec<Reading>> = Vec::new();
        for (candidate, model) in &self.members {
            if candidate.kind.is_head() && texts[0].excerpt.vectors.is_empty() {
                for (text, scouted) in texts.iter_mut().zip(readings.last().expect("the scout comes first")) {
                    text.excerpt = Excerpt::of(text, &scouted.weights, self.room);
                }
                self.lenses.iter().for_each(|lens| lens.read(&mut texts.iter_mut().collect::<Vec<_>>()));
            }
            readings.push(model.read(&texts.iter().collect::<Vec<_>>(), &candidate.calibration));
        }
        let mixed = |text: usize, part: fn(&Reading) -> &[f32]| {
            let mut sums = vec![0.0; part(&readings[0][text]).len()];
            for ((candidate, _), own) in self.members.iter().zip(&readings) {
                sums.iter_mut()
                    .zip(part(&own[text]))
                    .for_each(|(sum, value)| *sum += candidate.weight as f32 * value);
            }
            sums
        };
        let reading = |text| Reading {
            logits: calibration.apply(&mixed(text, |reading| &reading.logits)),
            weights: normalized(mixed(text, |reading| &reading.weights)),
        };
        (0..texts.len()).map(reading).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.members.iter().for_each(|(_, model)| model.write(writer));
        self.lenses.iter().enumerate().for_each(|(place, lens)| lens.write(writer, place));
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        self.members.iter().find_map(|(_, model)| model.tokenizer())
    }
}
