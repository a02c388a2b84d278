//! The updates that bring the generator's attention near the marked words.

use anyhow::Result;
use r2a_shared::model::{Batch, Dropout, R2a, cosine_distance, rationale_features, softmax_by_text};
use r2a_shared::random::Random;

use super::marked::Draw;
use crate::schedule::Schedule;
use crate::score::as_attention;
use crate::{Run, supervised};

const RATE: f64 = 4e-3;
const STATE_DROPOUT: f32 = 0.3;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoder {
    /// The heads, and any classifier that starts from the encoder, are then as they were.
    Frozen,
    Trained,
}

/// `draw` gives an update's texts.
pub fn train<'a>(
    model: R2a,
    encoder: Encoder,
    updates: usize,
    draw: impl Fn(&mut Random) -> Vec<Draw<'a>>,
    run: Run,
) -> Result<R2a> {
    let loss = |latest: &R2a, update| {
        let texts = draw(&mut run.random("loose highlights", update));
        let ids = texts.iter().map(|text| text.ids);
        let random = run.random("dropout", update);
        let (states, lengths) = match encoder {
            Encoder::Frozen => {
                let batch = Batch::new(ids, run.lexicon, &mut Dropout::off(), run.device);
                (Dropout::at(STATE_DROPOUT, random).forward(model.encode(&batch)), batch.lengths)
            }
            Encoder::Trained => {
                let batch = Batch::new(ids, run.lexicon, &mut Dropout::on(random), run.device);
                (latest.encode(&batch), batch.lengths)
            }
        };
        let marks: Vec<_> = texts.iter().flat_map(|text| &text.marks).copied().collect();
        let frequencies: Vec<_> = texts.iter().flat_map(|text| &text.frequencies).copied().collect();
        let features = rationale_features(&marks, &frequencies, run.device);
        let scores = latest.generator.scores(latest.prepare_generator(states), features, &lengths);
        let wanted: Vec<_> = texts.iter().map(|text| &text.weights).collect();
        cosine_distance(softmax_by_text(scores, &lengths), as_attention(&wanted, run.device))
    };
    let schedule =
        Schedule { rate: RATE, max_steps: Some(updates), averaging: Some(0.02), ..Schedule::PAPER };
    run.progress.begin("Training the attention", Some(updates));
    let trained = supervised::train(model.clone(), &schedule, run.progress, loss, |_| None)?.model;
    // Averaging rounds even the weights that never moved.
    let encoder = if encoder == Encoder::Frozen { model.encoder } else { trained.encoder };
    Ok(R2a { encoder, invariant_map: trained.invariant_map, generator: trained.generator, ..model })
}
