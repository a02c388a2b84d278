//! The classroom's Web Worker. See [`r2a_shared::classroom::Finding`].

use burn::tensor::Device;
use js_sys::Array;
use r2a_shared::bundle::Bundle;
use r2a_shared::classroom::{Finding, Inspector, ModelKind, Work};
use wasm_bindgen::prelude::*;

use super::{bytes, describe, inbox, run, send};
use crate::messages::{attachment, read};

/// Answers the page's messages in order.
pub fn start() {
    run(|cause| send(&Finding::Failed(cause)), async {
        let mut inbox = inbox();
        let mut inspector = Inspector::default();
        send(&Finding::Started);
        loop {
            let message = inbox.recv().await.map_err(describe)?;
            send(&answer(&mut inspector, &message).unwrap_or_else(Finding::Refused));
        }
    });
}

fn answer(inspector: &mut Inspector, message: &JsValue) -> Result<Finding, String> {
    let Some(files) = attachment(message).dyn_into::<Array>().ok() else {
        return match read(message)? {
            Work::Read(query) => inspector.read(&query).map(Finding::Reading).map_err(describe),
            Work::Fit(marks) => Ok(Finding::Fitted(inspector.fit(&marks))),
        };
    };
    let first = bytes(&files.get(0));
    let device = Device::flex();
    let bundle = match (read(message)?, files.length()) {
        (ModelKind::Oracle, _) => {
            return inspector.load_oracle(&first, &device).map(|()| Finding::Oracle).map_err(describe);
        }
        (ModelKind::Bundle, 1) => Bundle::from_bytes(&first, &device),
        (ModelKind::Bundle, _) => Bundle::from_start(&first, &device)
            .and_then(|mut bundle| bundle.complete(&bytes(&files.get(1))).map(|()| bundle)),
    };
    Ok(Finding::Bundle(inspector.take_bundle(bundle.map_err(describe)?)))
}
