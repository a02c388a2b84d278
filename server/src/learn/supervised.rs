//! The loop that trains one network against one dev set.

use anyhow::Result;
use burn::prelude::*;

use super::document::Score;
use super::optimizer::Optimizer;
use super::progress::Progress;
use super::schedule::{Schedule, Watch};

pub struct Trained<M> {
    pub model: M,
    pub steps: usize,
    pub dev: Option<Score>,
}

/// Minimises `loss`, which gets the step's number, and returns the model as it was at the best
/// dev loss. Where `evaluate` has no dev set to score, that is the last step.
pub fn train<M: Module>(
    model: M,
    schedule: &Schedule,
    progress: &dyn Progress,
    mut loss: impl FnMut(&M, usize) -> Tensor<1>,
    evaluate: impl Fn(&M) -> Option<Score>,
) -> Result<Trained<M>> {
    let mut best = Trained { model: model.clone(), steps: 0, dev: None };
    let (mut model, mut optimizer, mut watch) = (model.train(), Optimizer::default(), Watch::default());
    let mut steps = 0;
    while !schedule.is_over(steps, &watch) {
        let mut gradients = loss(&model, steps).backward();
        optimizer.step("model", &mut model, &mut gradients, watch.rate(schedule));
        steps += 1;
        progress.reached(steps);
        if schedule.checks_at(steps) {
            let model = model.valid();
            let dev = evaluate(&model);
            if let Some(dev) = dev {
                progress.figures(&format!("dev {dev}"));
                if !watch.observe(dev.loss)? {
                    continue;
                }
            }
            best = Trained { model, steps, dev };
        }
    }
    Ok(best)
}
