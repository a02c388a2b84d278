//! Burn's Adam, with its state kept by parameter name so that a checkpoint can hold it.

use std::collections::BTreeMap;

use burn::module::{ModuleMapper, Param};
use burn::optim::{Adam, AdamConfig, AdamState, AdaptiveMomentumState, GradientsParams, Optimizer as _};
use burn::prelude::*;
use r2a_shared::archive::{ArchiveError, Reader, Writer};

/// For each parameter, the steps that it has taken and its number of values.
pub type StepCounts = BTreeMap<String, (usize, usize)>;

pub struct Optimizer {
    adam: Adam,
    states: BTreeMap<String, AdamState<1>>,
}

impl Default for Optimizer {
    fn default() -> Self {
        // Burn's own epsilon of 1e-5 would swamp the generator's small gradients.
        Self { adam: AdamConfig::new().with_epsilon(1e-8).build(), states: BTreeMap::new() }
    }
}

impl Optimizer {
    /// Steps the parameters of `module` that have a gradient. `name` must be the module's alone.
    pub fn step<M: Module>(
        &mut self,
        name: &str,
        module: &mut M,
        gradients: &mut GradientsParams,
        rate: f64,
    ) {
        let mut step = Step { optimizer: self, gradients, rate, name, position: 0 };
        *module = module.clone().map(&mut step);
    }

    pub fn write(&self, writer: &mut Writer) -> StepCounts {
        let write = |(name, state): (&String, &AdamState<1>)| {
            let state = &state.momentum;
            writer.tensor(&format!("adam.{name}.mean"), state.moment_1.clone());
            writer.tensor(&format!("adam.{name}.square"), state.moment_2.clone());
            (name.clone(), (state.time, state.moment_1.dims()[0]))
        };
        self.states.iter().map(write).collect()
    }

    pub fn read(reader: &Reader, counts: StepCounts, device: &Device) -> Result<Self, ArchiveError> {
        let mut optimizer = Self::default();
        for (name, (time, size)) in counts {
            let moment = |kind| reader.tensor(&format!("adam.{name}.{kind}"), [size], device);
            let momentum = AdaptiveMomentumState::new(time, moment("mean")?, moment("square")?);
            optimizer.states.insert(name, AdamState::new(momentum));
        }
        Ok(optimizer)
    }
}

struct Step<'a> {
    optimizer: &'a mut Optimizer,
    gradients: &'a mut GradientsParams,
    rate: f64,
    name: &'a str,
    position: usize,
}

impl ModuleMapper for Step<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.position += 1;
        let Some(gradient) = self.gradients.remove::<D>(param.id) else { return param };
        let name = format!("{}.{}", self.name, self.position);
        let Optimizer { adam, states } = &mut *self.optimizer;
        param.map(|weights| {
            let shape = weights.dims();
            let flat =
                |tensor: Tensor<D>| tensor.without_autodiff().reshape([shape.iter().product::<usize>()]);
            let (weights, state) = adam.step(self.rate, flat(weights), flat(gradient), states.remove(&name));
            states.extend(state.map(|state| (name, state)));
            weights.reshape(shape).autodiff().require_grad()
        })
    }
}
