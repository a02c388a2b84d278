use std::time::{Duration, Instant};

use anyhow::Result;
use burn::prelude::*;
use clap::Args;
use r2a_shared::lstm::{Lengths, PackedBiLstm};
use r2a_shared::model::{ENCODER_UNITS, Init};
use serde_json::json;

use super::{Computing, print_line};

const WIDTH: usize = 128;
const RUNS: usize = 7;

/// Prints tokens a second, the best of seven runs, for 32 texts of 150 tokens ("even") and of
/// 30, 38, ... 278 tokens ("ragged").
#[derive(Args)]
pub struct Bench {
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
        let (even, ragged) = (rate(Lengths::new([150; 32]))?, rate(Lengths::new((30..279).step_by(8)))?);
        print_line(&json!({"device": compute.description, "even": even, "ragged": ragged}))
    }
}
