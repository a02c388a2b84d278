//! The worker that turns highlights into attention: the same on either device. See [`r2a_shared::protocol`].

use burn::tensor::Device;
use js_sys::Uint8Array;
use r2a_shared::bundle::Bundle;
use r2a_shared::live::OpenText;
use r2a_shared::protocol::{Reply, Request};
use r2a_shared::text::{MarkCounts, PieceCount, Tokens};

use super::{describe, inbox, run, scope, send};

/// Serves the page on `device`, declining texts of more than `max_pieces`.
pub fn start(max_pieces: usize, device: impl Future<Output = Result<Device, String>> + 'static) {
    run(fail, async move { serve(max_pieces, device.await?).await });
}

pub fn fail(cause: String) {
    send(&Reply::Failed(cause));
}

async fn serve(max_pieces: usize, device: Device) -> Result<(), String> {
    let mut inbox = inbox();
    send(&Reply::Started);

    let bytes = Uint8Array::new(&inbox.recv().await.map_err(describe)?).to_vec();
    let bundle = Bundle::from_bytes(&bytes, &device).map_err(describe)?;
    drop(bytes);
    send(&Reply::Ready(bundle.info.summary()));

    let mut session = Session { bundle, max_pieces, text: Ok(None) };
    loop {
        let message = inbox.recv().await.map_err(describe)?.as_string().unwrap_or_default();
        send(&session.answer(serde_json::from_str(&message).map_err(describe)?).await?);
    }
}

struct Session {
    bundle: Bundle,
    max_pieces: usize,
    /// `None` for a text with no words, and the reason for one that was declined.
    text: Result<Option<Opened>, String>,
}

struct Opened {
    tokens: Tokens,
    encoded: OpenText,
    /// From the task's other texts.
    stored: MarkCounts,
    unfamiliar: bool,
}

impl Session {
    async fn answer(&mut self, request: Request) -> Result<Reply, String> {
        if let Some(text) = &request.text {
            self.text = self.open(text, &request.counts);
        }
        let Opened { tokens, encoded, stored, unfamiliar } = match &self.text {
            Ok(Some(text)) => text,
            Ok(None) => {
                return Ok(Reply::Attention { weights: Vec::new(), milliseconds: 0.0, unfamiliar: false });
            }
            Err(reason) => return Ok(Reply::Declined(reason.clone())),
        };
        let start = now();
        let marks = tokens.marks(&request.highlights);
        let scores =
            encoded.scores(&self.bundle, &marks, &stored.frequencies_once_added(&tokens.ids, &marks));
        let scores = scores.into_data_async().await.map_err(describe)?;
        let weights = tokens.sum_by_word(&encoded.attention(&scores)[0]);
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err("the device returned values that are not numbers".into());
        }
        Ok(Reply::Attention { weights, milliseconds: now() - start, unfamiliar: *unfamiliar })
    }

    fn open(&self, text: &str, counts: &[PieceCount]) -> Result<Option<Opened>, String> {
        let tokenizer = &self.bundle.lexicon.tokenizer;
        let tokens = tokenizer.tokenize(text).map_err(describe)?;
        if tokens.ids.len() > self.max_pieces {
            return Err(format!("the text has more than {} word pieces", self.max_pieces));
        }
        let open = (!tokens.ids.is_empty()).then(|| OpenText::new(&self.bundle, [&tokens.ids[..]]));
        let mut stored = MarkCounts::new(tokenizer.unknown());
        stored.add_counts(counts);
        Ok(open.map(|encoded| Opened { tokens, encoded, stored, unfamiliar: tokenizer.is_unfamiliar(text) }))
    }
}

fn now() -> f64 {
    scope().performance().map_or(0.0, |performance| performance.now())
}
