//! The classroom's Web Worker.

fn main() {
    r2a_frontend::worker::classroom::start();
}
