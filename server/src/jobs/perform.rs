//! The job's own process, in the job's folder.

use std::io::Read;

use anyhow::Result;
use r2a_learn::Runtime;
use r2a_learn::device::DeviceChoice;
use r2a_learn::progress::Progress;
use r2a_shared::api::JobResult;

use super::recorder::{Recorder, send};
use super::{Message, Order, file, kinds};
use crate::advice::explain;
use crate::child::lower_priority;

pub fn perform(device: DeviceChoice) {
    lower_priority();
    std::thread::spawn(|| {
        // Nothing is ever written to it, so this returns when the server has gone.
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    send(&work(device).map_or_else(|cause| Message::Failed(explain(&cause)), Message::Done));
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
