//! RA-CNN's two stages: sentences, then whole texts. The word vectors learn in both.

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use r2a_shared::model::{Dropout, indices, matrix, values};

use super::network::{Network, Sentences};
use super::{CnnModel, Splitter};
use crate::classifier::setting::DROPOUT;
use crate::classifier::{Example, Fit, Learner, Stop, Trainer};
use crate::document::{Document, Target};
use crate::sampling::{Batches, hold_out, shares};
use crate::schedule::Schedule;
use crate::score::{Score, label_loss};
use crate::supervised;

const SENTENCE_BATCH: usize = 50;
const SENTENCE_EPOCHS: usize = 20;

pub(super) struct RaCnn<'a>(pub Fit<'a>);

#[derive(Module, Debug)]
struct Learning {
    /// A row for each word of the training set.
    vectors: Param<Tensor<2>>,
    network: Network,
}

struct Course<'a> {
    fit: Fit<'a>,
    splitter: Splitter,
    /// The training set's words, in order.
    words: Vec<u32>,
    texts: Vec<Document>,
    /// A sentence with a mark has its text's class, and any other has one more class.
    sentences: Vec<Document>,
}

impl Learner for RaCnn<'_> {
    fn prepare<'a>(&'a self, train: &'a [&'a Example]) -> Result<Trainer<'a>> {
        let fit = self.0;
        let splitter = Splitter::new(&self.0.bundle.lexicon);
        let texts: Vec<_> = train.iter().map(|example| example.document()).collect();
        let mut sentences = Vec::new();
        for text in &texts {
            let Some(marks) = text.marks.as_ref().filter(|marks| marks.contains(&true)) else { continue };
            sentences.extend(splitter.split(&text.ids).into_iter().map(|sentence| Document {
                answer: if marks[sentence.clone()].contains(&true) {
                    text.answer
                } else {
                    Target::Class(fit.classes.len())
                },
                ids: text.ids[sentence].into(),
                marks: None,
            }));
        }
        let words = Sentences::new(texts.iter().map(|text| &text.ids[..])).words;
        let course = Course { fit, splitter, words, texts, sentences };
        Ok(Box::new(move |setting, stop| {
            let dropout = setting.get(&DROPOUT) as f32;
            let trained = course.learn_texts(course.learn_sentences(dropout)?, dropout, stop)?;
            Ok(trained.map(|learning| Box::new(course.model(&learning)) as _))
        }))
    }
}

impl Course<'_> {
    /// Every batch has as many sentences of each class.
    fn learn_sentences(&self, dropout: f32) -> Result<Learning> {
        let run = self.fit.run();
        let vectors = matrix(run.lexicon.embed(&self.words), run.lexicon.width(), run.device);
        let network = Network::new(run.lexicon.width(), self.fit.classes.len(), &mut run.init("cnn"));
        let learning = Learning { vectors: Param::from_tensor(vectors), network };
        let (kept, held_out) = hold_out(&self.sentences, 0.1, &mut run.random("held-out sentences", 0));
        let [kept, held_out] =
            [&kept, &held_out].map(|part| part.chunk_by(|a, b| a.answer == b.answer).collect::<Vec<_>>());
        let Some(smallest) = kept.iter().map(|class| class.len()).min() else { return Ok(learning) };
        let each = SENTENCE_BATCH.div_ceil(kept.len());
        let batches = |(number, class): (usize, &&[_])| {
            Batches::new(run.seed, &format!("sentences {number}"), class.len(), each)
        };
        let mut batches: Vec<_> = kept.iter().enumerate().map(batches).collect();
        let logits = |learning: &Learning, sentences: &[&Document], dropout: &mut Dropout| {
            let encoded =
                self.encode(learning, &Sentences::new(sentences.iter().map(|sentence| &sentence.ids[..])));
            learning.network.judge.forward(dropout.forward(encoded))
        };
        let loss = |learning: &Learning, step| {
            let batch: Vec<_> = batches
                .iter_mut()
                .zip(&kept)
                .flat_map(|(batches, class)| batches.pick(step, class))
                .collect();
            label_loss(
                logits(learning, &batch, &mut Dropout::at(dropout, run.random("sentence dropout", step))),
                &batch,
            )
        };
        let evaluate = |learning: &Learning| {
            let mut score = Score::default();
            for (batch, share) in held_out.iter().flat_map(|class| shares(class)) {
                score.add(
                    logits(learning, &batch, &mut Dropout::off()),
                    &batch,
                    share / held_out.len() as f32,
                );
            }
            (!held_out.is_empty()).then_some(score)
        };
        let check_every = smallest.div_ceil(each).max(10);
        let schedule = Schedule {
            check_every,
            max_steps: Some(SENTENCE_EPOCHS * check_every),
            patience: 4,
            ..Schedule::PAPER
        };
        run.progress.begin(&format!("ra-cnn on {} sentences", self.sentences.len()), schedule.max_steps);
        Ok(supervised::train(learning, &schedule, run.progress, loss, evaluate)?.model)
    }

    fn learn_texts(
        &self,
        learning: Learning,
        dropout: f32,
        stop: Stop,
    ) -> Result<supervised::Trained<Learning>> {
        let run = self.fit.run();
        let schedule = stop.schedule(self.fit);
        let mut batches = Batches::new(run.seed, "texts", self.texts.len(), self.fit.plan.batch_size);
        let loss = |learning: &Learning, step| {
            let batch = batches.pick(step, &self.texts);
            let (sentences, counts) = self.splitter.pack(batch.iter().map(|text| &text.ids[..]));
            let dropout = &mut Dropout::at(dropout, run.random("dropout", step));
            label_loss(
                learning.network.classify(self.encode(learning, &sentences), &counts, dropout).0,
                &batch,
            )
        };
        let evaluate = |learning: &Learning| Some(stop.dev()?.score(&self.model(learning)));
        run.progress.begin(&format!("ra-cnn on {} rows", self.texts.len()), schedule.max_steps);
        supervised::train(learning, &schedule, run.progress, loss, evaluate)
    }

    fn encode(&self, learning: &Learning, sentences: &Sentences) -> Tensor<2> {
        let rows = sentences.words.iter().map(|word| self.words.partition_point(|known| known < word));
        learning
            .network
            .encode(learning.vectors.val().select(0, indices(rows, &self.fit.compute.device)), sentences)
    }

    fn model(&self, learning: &Learning) -> CnnModel {
        let lexicon = self.fit.bundle.lexicon.with_vectors(&self.words, &values(learning.vectors.val()));
        CnnModel { lexicon, network: learning.network.clone(), splitter: self.splitter.clone() }
    }
}
