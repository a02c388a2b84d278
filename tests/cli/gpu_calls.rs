//! Counts what an update asks of the GPU, in wgpu's own log of the calls that it gets.

use std::cell::RefCell;
use std::sync::Mutex;

use burn::tensor::Device;
use r2a::device::DeviceChoice;
use r2a::learn::progress::Progress;
use r2a::recipe::Recipe;
use serde_json::json;

use crate::support::{Folder, reviews};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Calls {
    forward: usize,
    backward: usize,
    read_backs: usize,
}

/// The calls so far, and the line that named the latest pipeline.
struct Log(Mutex<(Calls, String)>);

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("wgpu_core")
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (line, (calls, pipeline)) = (record.args().to_string(), &mut *self.0.lock().unwrap());
        if line.starts_with("ComputePass::set_pipeline") {
            *pipeline = line;
        } else if line.starts_with("ComputePass::dispatch") {
            calls.forward += usize::from(pipeline.contains("forward_kernel"));
            calls.backward += usize::from(pipeline.contains("backward_kernel"));
        } else if line.starts_with("Buffer::map_async") {
            calls.read_backs += 1;
        }
    }

    fn flush(&self) {}
}

/// Takes the calls at the end of each update, and of each dev check.
struct Watcher<'a> {
    log: &'a Log,
    device: &'a Device,
    taken: RefCell<Vec<Calls>>,
}

impl Progress for Watcher<'_> {
    fn begin(&self, _: &str, _: Option<usize>) {}

    fn reached(&self, _: usize) {
        self.device.sync().unwrap();
        self.taken.borrow_mut().push(std::mem::take(&mut self.log.0.lock().unwrap().0));
    }

    fn figures(&self, _: f32, _: &str) {
        self.reached(0);
    }

    fn note(&self, _: &str) {}
}

#[test]
fn an_update_has_one_dispatch_for_each_pass_of_a_recurrence_and_no_read_back() {
    let log: &Log = Box::leak(Box::new(Log(Mutex::default())));
    log::set_logger(log).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let (folder, compute) = (Folder::new(), DeviceChoice::Gpu.open().unwrap());
    for split in ["train", "dev"] {
        folder.write_rows(&format!("task/{split}.jsonl"), &reviews(6, 1));
    }
    folder.write_rows("target.jsonl", &[json!({"text": "thin walls ".repeat(30)}), json!({"text": "quiet"})]);
    let recipe =
        json!({"source": [folder.path("task")], "unlabelled": folder.path("target.jsonl"), "updates": 2});
    let watcher = Watcher { log, device: &compute.device, taken: RefCell::default() };
    let ingredients = serde_json::from_value::<Recipe>(recipe).unwrap().read().unwrap();
    ingredients.train(&folder.path("b"), &compute, 0, &watcher).unwrap();

    let [_, update, check] = watcher.taken.into_inner()[..] else { panic!("two updates and a check") };
    // The critic reads two batches three times. Then the encoder learns from two, and the generator from one.
    assert_eq!(update, Calls { forward: 3 * 2 + 3, backward: 3, read_backs: 0 });
    assert!(check.read_backs > 0, "a read-back would have been seen");
}
