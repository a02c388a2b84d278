//! The Web Worker that turns highlights into attention: the same on either device.
//! See [`r2a_shared::protocol`].

use burn::tensor::Device;
use futures_channel::mpsc::UnboundedReceiver;
use js_sys::Float32Array;
use r2a_shared::bundle::Bundle;
use r2a_shared::live::Dragged;
use r2a_shared::lstm::Rescore;
use r2a_shared::protocol::{File, Reply, Request};
use r2a_shared::text::{MarkCounts, PieceCount};
use wasm_bindgen::JsValue;

use super::{bytes, describe, inbox, run, scope, send, send_with};
use crate::messages::{attachment, read};

/// Serves the page with the kernels `K` on `device`, declining texts of more than `max_pieces`.
pub fn start<K: Rescore>(max_pieces: usize, device: impl Future<Output = Result<Device, String>> + 'static) {
    run(fail, async move { serve::<K>(max_pieces, device.await?).await });
}

/// Tells the page that this Web Worker has stopped, and why.
pub fn fail(cause: String) {
    send(&Reply::Failed(cause));
}

async fn serve<K: Rescore>(max_pieces: usize, device: Device) -> Result<(), String> {
    let mut inbox = inbox();
    send(&Reply::Started);
    let file = inbox.recv().await.map_err(describe)?;
    let open = if read::<File>(&file)? == File::Start { Bundle::from_start } else { Bundle::from_bytes };
    let bundle = open(&bytes(&attachment(&file)), &device).map_err(describe)?;
    drop(file);
    send(&Reply::Ready(bundle.info.summary()));

    let mut session = Session::<K> { inbox, bundle, max_pieces, text: Text::Empty };
    loop {
        if let Some(request) = session.receive().await? {
            session.answer(request).await?;
        }
    }
}

struct Session<K> {
    inbox: UnboundedReceiver<JsValue>,
    bundle: Bundle,
    max_pieces: usize,
    text: Text<K>,
}

enum Text<K> {
    Empty,
    Declined(String),
    Open { dragged: Dragged<K>, unfamiliar: bool },
}

impl<K: Rescore> Session<K> {
    /// The next request, or `None` if it was the table that came.
    async fn receive(&mut self) -> Result<Option<Request>, String> {
        let message = self.inbox.recv().await.map_err(describe)?;
        match attachment(&message) {
            nothing if nothing.is_undefined() => read(&message).map(Some),
            table => self.bundle.complete(&bytes(&table)).map(|()| None).map_err(describe),
        }
    }

    async fn answer(&mut self, request: Request) -> Result<(), String> {
        if let Some(text) = &request.text {
            // Freed first, so that two long texts are never held at once.
            self.text = Text::Empty;
            self.text = self.open(text, &request.counts).await?;
        }
        let start = now();
        let (weights, unfamiliar) = match &mut self.text {
            Text::Open { dragged, unfamiliar } => {
                (dragged.attention(&request.highlights).await?, *unfamiliar)
            }
            Text::Empty => (Vec::new(), false),
            Text::Declined(reason) => {
                send(&Reply::Declined(reason.clone()));
                return Ok(());
            }
        };
        send_with(
            &Reply::Attention { milliseconds: now() - start, unfamiliar },
            &Float32Array::from(&weights[..]),
        );
        Ok(())
    }

    async fn open(&mut self, text: &str, counts: &[PieceCount]) -> Result<Text<K>, String> {
        let tokens = match self.bundle.lexicon.tokenizer.tokenize(text) {
            Err(fault) => return Ok(Text::Declined(fault.to_string())),
            Ok(tokens) if tokens.ids.is_empty() => return Ok(Text::Empty),
            Ok(tokens) if tokens.ids.len() > self.max_pieces => {
                return Ok(Text::Declined(format!("the text has more than {} word pieces", self.max_pieces)));
            }
            Ok(tokens) => tokens,
        };
        // The page sends no other request before this one is answered, so what comes next is the table.
        while !self.bundle.lexicon.has(&tokens.ids) {
            send(&Reply::Waiting);
            self.receive().await?;
        }
        let mut stored = MarkCounts::new(self.bundle.lexicon.tokenizer.unknown());
        stored.add_counts(counts);
        Ok(Text::Open {
            dragged: Dragged::new(&self.bundle, tokens, &stored),
            unfamiliar: self.bundle.is_unfamiliar(text),
        })
    }
}

fn now() -> f64 {
    scope().performance().map_or(0.0, |performance| performance.now())
}
