//! The loop that trains one network against one dev set.

use std::time::Instant;

use anyhow::Result;
use burn::optim::GradientsParams;
use burn::prelude::*;

use super::average::towards;
use super::optimizer::Optimizer;
use super::progress::Progress;
use super::schedule::{Schedule, Watch};
use super::score::Score;

pub struct Trained<M> {
    pub model: M,
    pub steps: usize,
    pub dev: Option<Score>,
}

impl<M> Trained<M> {
    pub fn map<N>(self, change: impl FnOnce(M) -> N) -> Trained<N> {
        Trained { model: change(self.model), steps: self.steps, dev: self.dev }
    }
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
    let mut model = model.train();
    let mut optimizer = Optimizer::default();
    let mut watch = Watch::default();
    let mut steps = 0;
    let mut is_late = false;
    let mut average = best.model.clone();

    while !is_late && !schedule.is_over(steps, &watch) {
        let mut gradients = GradientsParams::from_grads(loss(&model, steps).backward(), &model);
        optimizer.step("model", &mut model, &mut gradients, watch.rate(schedule));
        steps += 1;
        // Early on the latest step counts for more, so that the untrained weights soon fade.
        let share = schedule.averaging.map_or(1.0, |share| share.max(2.0 / (steps + 1) as f32));
        average = if share < 1.0 { towards(average, &model.valid(), share) } else { model.valid() };
        progress.reached(steps);
        is_late = schedule.until.is_some_and(|until| Instant::now() >= until);
        if is_late || schedule.checks_at(steps) {
            let dev = evaluate(&average);
            if let Some(dev) = dev {
                progress.figures(dev.loss, &format!("dev {dev}"));
                if !watch.observe(dev.loss)? {
                    continue;
                }
            }
            best = Trained { model: average.clone(), steps, dev };
        }
    }
    Ok(best)
}
