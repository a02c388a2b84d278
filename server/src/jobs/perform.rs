//! The job's own process, in the job's folder.

use std::io::ErrorKind::WouldBlock;
use std::io::Read;
use std::time::Duration;

use anyhow::Result;
use r2a_learn::Runtime;
use r2a_learn::device::DeviceChoice;
use r2a_learn::progress::Progress;
use r2a_shared::api::JobResult;

use super::recorder::{Recorder, send};
use super::{Message, Order, file, kinds};
use crate::advice::explain;

pub fn perform(device: DeviceChoice) {
    lower_priority();
    std::thread::spawn(|| {
        // Nothing is ever written to it, so this returns when the server has gone.
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    send(&work(device).map_or_else(|cause| Message::Failed(explain(&cause)), Message::Done));
}

/// Takes the lowest priority. It comes before any other thread, for each inherits it as it starts.
fn lower_priority() {
    let _ = rustix::process::nice(19);
    // Linux shares the CPU among sessions first, and each of PostgreSQL's processes is one: see sched(7).
    if rustix::process::setsid().is_ok() {
        // It takes one such write in 100 ms from the whole machine, and replicas start their jobs together.
        let is_too_soon =
            || std::fs::write("/proc/self/autogroup", "19").is_err_and(|error| error.kind() == WouldBlock);
        for _ in (0..20).take_while(|_| is_too_soon()) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn work(device: DeviceChoice) -> Result<JobResult> {
    let order: Order = serde_json::from_slice(&r2a_files::read(file::ORDER.as_ref())?)?;
    let recorder = Recorder::new(order.progress.clone());
    let kind = kinds::of(order.request.clone());
    let compute = if kind.can_use_gpu() { device } else { DeviceChoice::Cpu }.open()?;
    device.falling_back(compute, &recorder, |compute| {
        recorder.change(|progress| progress.device = compute.description.clone());
        recorder.begin("Reading the texts", None);
        kind.perform(&order, &Runtime::with_vector_cache(compute, &recorder, order.vectors.as_deref())?)
    })
}
