//! Runs a bundle and an oracle on one text, and keeps what each stage makes of it.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

use super::fitting::Fitting;
use super::{Fitted, Highlight, Piece, Query, Reading};
use crate::archive::{ArchiveError, Header, Reader};
use crate::bundle::Bundle;
use crate::lexicon::Lexicon;
use crate::live::OpenText;
use crate::model::{Batch, CLASSIFIER_KIND, CLASSIFIER_VERSION, ClassifierNetwork, Dropout, values};
use crate::protocol::ModelSummary;
use crate::text::{MarkCounts, TextError, Tokens};

#[derive(Default)]
pub struct Inspector {
    bundle: Option<Bundle>,
    oracle: Option<(Lexicon, ClassifierNetwork)>,
    open: Option<Open>,
    fitting: Option<Fitting>,
}

/// All that no highlight changes.
struct Open {
    text: String,
    tokens: Tokens,
    encoded: OpenText,
    states: Vec<f32>,
    reading: Reading,
}

#[derive(Debug, thiserror::Error)]
pub enum OracleError {
    #[error(transparent)]
    File(#[from] ArchiveError),
    #[error(
        "this classifier's method, {0}, has no attention that this page can show; make one with `r2a fit --method trans`"
    )]
    NoAttention(String),
}

/// As much of a classifier's header as an oracle needs.
#[derive(Serialize, Deserialize)]
struct OracleInfo {
    method: String,
    classes: Vec<serde_json::Value>,
}

impl Header for OracleInfo {
    const KIND: &str = CLASSIFIER_KIND;
    const VERSION: u32 = CLASSIFIER_VERSION;
}

impl Inspector {
    pub fn take_bundle(&mut self, bundle: Bundle) -> ModelSummary {
        self.open = None;
        self.fitting = None;
        self.bundle.insert(bundle).info.summary()
    }

    pub fn load_oracle(&mut self, bytes: &[u8], device: &Device) -> Result<(), OracleError> {
        let (reader, OracleInfo { method, classes }) = Reader::open(bytes)?;
        // An `auto` classifier may hold this network too, but as only a part of what it is.
        if method == "auto" || !ClassifierNetwork::is_in(&reader) {
            return Err(OracleError::NoAttention(method));
        }
        (self.oracle, self.open) =
            (Some(ClassifierNetwork::read(&reader, classes.len().max(1), device)?), None);
        Ok(())
    }

    /// It is empty without a bundle.
    pub fn fit(&mut self, marks: &[Vec<bool>]) -> Fitted {
        let Some(bundle) = &self.bundle else { return Fitted::default() };
        self.fitting.get_or_insert_with(|| Fitting::new(bundle)).fit(marks)
    }

    /// The reading is empty without a bundle, or for a text of no words.
    pub fn read(&mut self, query: &Query) -> Result<Reading, TextError> {
        let Some(bundle) = &self.bundle else { return Ok(Reading::default()) };
        if self.open.as_ref().is_none_or(|open| open.text != query.text) {
            self.open = Open::new(bundle, self.oracle.as_ref(), &query.text)?;
        }
        let Some(open) = &self.open else { return Ok(Reading::default()) };
        let mut reading = open.reading.clone();
        for (highlight, number) in query.highlights.iter().zip(1..) {
            let mut pieces = open.generate(bundle, highlight);
            let attention: Vec<_> = pieces.iter().map(|piece| piece.attention).collect();
            reading.generated.push(open.tokens.sum_by_word(&attention));
            if query.pieces && number == query.highlights.len() {
                open.describe(bundle, &mut pieces, query.states);
                reading.pieces = pieces;
            }
        }
        Ok(reading)
    }
}

impl Open {
    fn new(
        bundle: &Bundle,
        oracle: Option<&(Lexicon, ClassifierNetwork)>,
        text: &str,
    ) -> Result<Option<Self>, TextError> {
        let tokens = bundle.lexicon.tokenizer.tokenize(text)?;
        let device = bundle.model.invariant_map.weight.device();
        if tokens.ids.is_empty() {
            return Ok(None);
        }
        let batch_of =
            |tokens: &Tokens, lexicon| Batch::new([&tokens.ids[..]], lexicon, &mut Dropout::off(), &device);
        let batch = batch_of(&tokens, &bundle.lexicon);
        let states = bundle.model.encode(&batch);
        let heads = bundle.model.heads.iter().map(|head| {
            tokens.sum_by_word(&values(
                head.forward(states.clone(), &batch.lengths, &mut Dropout::off()).attention,
            ))
        });
        // Its vocabulary may differ from the bundle's, but its words are the same.
        let oracle = oracle.map(|(lexicon, network)| {
            let tokens = lexicon.tokenizer.tokenize(text)?;
            Ok(tokens.sum_by_word(&values(
                network.forward(&batch_of(&tokens, lexicon), &mut Dropout::off()).attention,
            )))
        });
        let reading = Reading {
            heads: heads.collect(),
            oracle: oracle.transpose()?,
            unfamiliar: bundle.is_unfamiliar(text),
            ..Reading::default()
        };
        let encoded = OpenText::of_states(bundle, states.clone(), batch.lengths);
        Ok(Some(Self { text: text.into(), tokens, encoded, states: values(states), reading }))
    }

    fn generate(&self, bundle: &Bundle, highlight: &Highlight) -> Vec<Piece> {
        let Tokens { words, ids, .. } = &self.tokens;
        let spans: Vec<_> =
            words.iter().zip(&highlight.marks).filter(|word| *word.1).map(|word| *word.0).collect();
        let marks = self.tokens.marks(&spans);
        let frequencies = match highlight.with_frequency {
            true => MarkCounts::new(bundle.lexicon.tokenizer.unknown()).open(ids).frequencies(&marks),
            false => vec![0.0; ids.len()],
        };
        let scores = self.encoded.scores(bundle, &marks, &frequencies).into_data();
        let attention = self.encoded.attention(&scores).remove(0);
        let piece = |(at, score)| Piece {
            name: String::new(),
            id: ids[at],
            state: Vec::new(),
            mark: marks[at],
            frequency: frequencies[at],
            score,
            attention: attention[at],
        };
        scores.iter().enumerate().map(piece).collect()
    }

    fn describe(&self, bundle: &Bundle, pieces: &mut [Piece], with_states: bool) {
        let states = self.states.chunks(self.states.len() / pieces.len());
        for (piece, state) in pieces.iter_mut().zip(states) {
            piece.name = bundle.lexicon.tokenizer.name(piece.id);
            if with_states {
                piece.state = state.into();
            }
        }
    }
}
