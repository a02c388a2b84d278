fn main() {
    r2a_frontend::worker::classroom::start();
}
