//! The Web Worker that computes attention on the CPU.

use burn::tensor::Device;
use r2a_frontend::worker::live;
use r2a_shared::lstm::CpuScores;
use r2a_shared::text::MAX_PIECES;

fn main() {
    live::start::<CpuScores>(MAX_PIECES, async { Ok(Device::flex()) });
}
