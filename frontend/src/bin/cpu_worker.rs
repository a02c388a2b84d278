use burn::tensor::Device;
use r2a_frontend::worker;
use r2a_shared::text::MAX_PIECES;

fn main() {
    worker::start(MAX_PIECES, async { Ok(Device::flex()) });
}
