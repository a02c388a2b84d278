use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use burn::prelude::*;
use clap::Args;
use r2a_learn::progress::Silent;
use r2a_learn::recipe::Recipe;
use r2a_shared::lstm::{Lengths, PackedBiLstm};
use r2a_shared::model::{ENCODER_UNITS, Init};
use r2a_statistics::mean;
use serde_json::json;

use super::{Computing, print_line};

const WIDTH: usize = 128;
const RUNS: usize = 7;
const WARM_UPDATES: u32 = 2;
const TIMED_UPDATES: u32 = 12;

/// Prints tokens a second, the best of seven runs, for 32 texts of 150 tokens ("even") and of
/// 30, 38, ... 278 tokens ("ragged").
#[derive(Args)]
pub struct Bench {
    /// Also time whole updates of R2A on these source tasks, and print their mean seconds as "update"
    #[arg(long, value_name = "DIR", num_args = 1..)]
    source: Vec<PathBuf>,
    /// Text from the target domain, for those updates
    #[arg(long, value_name = "FILE", requires = "source")]
    unlabelled: Option<PathBuf>,
    #[command(flatten)]
    computing: Computing,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let compute = self.computing.open()?;
        let mut init = Init::new(self.computing.seed, "bench", &compute.device);
        let encoder = PackedBiLstm::new(WIDTH, ENCODER_UNITS, &mut init).train();
        let mut rate = |lengths: Lengths| -> Result<u64> {
            let inputs = init.uniform([lengths.tokens(), WIDTH], 1.7).val();
            let mut best = Duration::MAX;
            for _ in 0..RUNS {
                let start = Instant::now();
                let _gradients = encoder.forward(inputs.clone(), &lengths).sum().backward();
                compute.device.sync()?;
                best = best.min(start.elapsed());
            }
            Ok((lengths.tokens() as f64 / best.as_secs_f64()) as u64)
        };
        let even = rate(Lengths::new([150; 32]))?;
        let ragged = rate(Lengths::new((30..279).step_by(8)))?;
        let mut figures = json!({"device": compute.description, "even": even, "ragged": ragged});
        if !self.source.is_empty() {
            let recipe = Recipe::of_tasks(self.source, self.unlabelled, Some(WARM_UPDATES + TIMED_UPDATES));
            let times = recipe.read(&Silent)?.time_updates(&compute, self.computing.seed)?;
            figures["update"] = json!(mean(times.into_iter().skip(WARM_UPDATES as usize)));
        }
        print_line(&figures)
    }
}
