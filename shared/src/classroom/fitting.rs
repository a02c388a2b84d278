//! Fits the payoff's two classifiers on a bundle's word states.

use super::votes::{Example, Votes, Words, standardize};
use super::{Fitted, Guess, PayoffTask, PayoffText};
use crate::bundle::Bundle;
use crate::model::{Batch, Dropout, values};

/// All that no highlight changes.
pub struct Fitting {
    classes: Vec<usize>,
    train: Vec<Words>,
    test: Vec<Words>,
    labels_alone: Vec<Guess>,
}

impl Fitting {
    pub fn new(bundle: &Bundle) -> Self {
        let task = PayoffTask::built_in();
        let states = |texts: &[PayoffText]| {
            texts.iter().map(|text| word_states(bundle, &text.text)).collect::<Vec<_>>()
        };
        let mut train = states(&task.train);
        let mut test = states(&task.test);
        standardize(&mut train, &mut test);
        let classes = task.train.iter().map(|text| text.class).collect();
        let mut fitting = Self { classes, train, test, labels_alone: Vec::new() };
        fitting.labels_alone = fitting.guesses(&[]);
        fitting
    }

    pub fn fit(&self, marks: &[Vec<bool>]) -> Fitted {
        Fitted { labels_alone: self.labels_alone.clone(), with_highlights: self.guesses(marks) }
    }

    fn guesses(&self, marks: &[Vec<bool>]) -> Vec<Guess> {
        let example = |(place, words)| Example {
            words,
            class: self.classes[place],
            marks: marks.get(place).map(Vec::as_slice).unwrap_or_default(),
        };
        let votes = Votes::fit(&self.train.iter().enumerate().map(example).collect::<Vec<_>>());
        self.test.iter().map(|words| votes.guess(words)).collect()
    }
}

/// The mean of the encoder's states over each word's pieces.
fn word_states(bundle: &Bundle, text: &str) -> Words {
    let tokens = bundle.lexicon.tokenizer.tokenize(text).expect("the texts are short");
    let device = bundle.model.invariant_map.weight.device();
    let batch = Batch::new([&tokens.ids[..]], &bundle.lexicon, &mut Dropout::off(), &device);
    let states = values(bundle.model.encode(&batch));
    let width = states.len() / tokens.ids.len();
    let mean = |pieces: std::ops::Range<usize>| {
        let sum = |axis| pieces.clone().map(|piece| states[piece * width + axis]).sum::<f32>();
        (0..width).map(|axis| sum(axis) / pieces.len() as f32).collect()
    };
    tokens.pieces_of_word.iter().cloned().map(mean).collect()
}
