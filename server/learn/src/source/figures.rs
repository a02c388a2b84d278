//! R2A's figures on the source dev sets.

use std::fmt;

use burn::tensor::Tensor;
use r2a_shared::model::{Critic, Dropout, R2a, values};
use serde::{Deserialize, Serialize};

use super::losses::Encoded;
use super::update::Problem;
use crate::sampling::shares;
use crate::score::Score;

/// All but `tasks` are means over the tasks, with no margin. A term that is off is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DevFigures {
    pub update: usize,
    pub tasks: Vec<(String, Score)>,
    pub label_loss: f32,
    pub attention_distance: f32,
    pub consistency_distance: f32,
    pub language_model_loss: f32,
    pub wasserstein_distance: f32,
}

impl DevFigures {
    pub fn measure(problem: &Problem, model: &R2a, critic: &Critic, update: usize) -> Self {
        let weights = &problem.settings.weights;
        let read = |term: Option<Tensor<1>>| term.map_or(0.0, |term| values(term)[0]);
        let target = problem.target_batch(&mut problem.streams("dev"), 0, &mut Dropout::off());
        let target = target.map(|batch| Encoded::new(model, batch, weights));
        let language_model_loss = read(target.as_ref().and_then(|target| target.language_model.clone()));
        let mut figures = Self { update, language_model_loss, ..Self::default() };
        let task_share = 1.0 / problem.tasks.len() as f32;
        for (index, task) in problem.tasks.iter().enumerate() {
            let mut score = Score::default();
            for (documents, share) in shares(&task.dev) {
                let source = Encoded::new(model, problem.run.batch(&documents, &mut Dropout::off()), weights);
                let terms =
                    source.task_terms(model, index, &documents, &problem.counts[index], &mut Dropout::off());
                score.add(terms.logits, &documents, share);
                let part = |term| task_share * share * read(term);
                figures.attention_distance += part(Some(terms.attention));
                figures.consistency_distance += part(Some(terms.consistency));
                figures.wasserstein_distance +=
                    part(target.as_ref().and_then(|target| source.wasserstein(target, critic)));
                figures.language_model_loss += part(source.language_model);
            }
            figures.label_loss += task_share * score.loss;
            figures.tasks.push((task.about.name.clone(), score));
        }
        figures
    }
}

impl fmt::Display for DevFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dev loss {:.3}, attention distance {:.3}", self.label_loss, self.attention_distance)?;
        self.tasks.iter().try_for_each(|(name, score)| match score.accuracy {
            Some(accuracy) => write!(f, ", {name} {:.1}%", 100.0 * accuracy),
            None => write!(f, ", {name} {score}"),
        })
    }
}
