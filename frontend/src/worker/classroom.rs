//! The classroom's worker. See [`r2a_shared::classroom::Finding`].

use burn::tensor::Device;
use js_sys::{Array, Uint8Array};
use r2a_shared::classroom::{Finding, Inspector, ModelKind};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use super::{describe, inbox, run, send};

pub fn start() {
    run(|cause| send(&Finding::Failed(cause)), async {
        let (mut inbox, mut inspector) = (inbox(), Inspector::default());
        send(&Finding::Started);
        loop {
            let message = inbox.recv().await.map_err(describe)?;
            send(&answer(&mut inspector, &message).unwrap_or_else(Finding::Refused));
        }
    });
}

fn answer(inspector: &mut Inspector, message: &JsValue) -> Result<Finding, String> {
    let Some(file) = message.dyn_ref::<Array>() else {
        return inspector.read(&parse(message)?).map(Finding::Reading).map_err(describe);
    };
    let (bytes, device) = (Uint8Array::new(&file.get(1)).to_vec(), Device::flex());
    match parse(&file.get(0))? {
        ModelKind::Bundle => inspector.load_bundle(&bytes, &device).map(Finding::Bundle).map_err(describe),
        ModelKind::Oracle => {
            inspector.load_oracle(&bytes, &device).map(|()| Finding::Oracle).map_err(describe)
        }
    }
}

fn parse<T: DeserializeOwned>(message: &JsValue) -> Result<T, String> {
    serde_json::from_str(&message.as_string().unwrap_or_default()).map_err(describe)
}
