//! Pretrained BERT-family encoders, frozen, from a folder or the Hugging Face hub.

mod config;
mod hub;
mod network;
mod origin;
mod tokenizer;
mod vector_cache;
mod vectors;
mod weights;
mod words;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use config::Config;
use half::f16;
use half::vec::HalfFloatVecExt;
pub use network::Layers;
use network::Network;
pub use origin::{Origin, Pin};
use r2a_shared::model::values;
use r2a_shared::text::Span;
use tokenizers::Tokenizer;
use vector_cache::model_key;
pub use vector_cache::{TextKey, VectorCache};
use vectors::KeptVectors;
pub use vectors::Purpose;
use weights::Weights;
pub use words::Words;

use crate::progress::Progress;

/// In one pass. The CPU wants its values to stay in the cache, and a GPU wants few, large dispatches.
const CPU_PIECES: usize = 768;
const GPU_PIECES: usize = 4096;

/// Opens encoders on one device, each once.
pub struct EncoderCache {
    pub device: Device,
    remembers: bool,
    disk: Option<Arc<VectorCache>>,
    open: RefCell<HashMap<String, Arc<Encoder>>>,
}

/// A pretrained model, with its tokenizer.
pub struct Encoder {
    pub pin: Pin,
    tokenizer: Tokenizer,
    network: Network,
    pieces_at_once: usize,
    kept: KeptVectors,
}

/// A sentence as one encoder spells it, with its opening and closing tokens.
pub struct Pieces {
    pub ids: Vec<u32>,
    /// Empty for those two tokens, and for those of the model's prefix.
    pub spans: Vec<Span>,
}

impl EncoderCache {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), remembers: false, disk: None, open: RefCell::default() }
    }

    /// Its encoders keep what they read in `disk`, if there is one, and look there first.
    pub fn on_disk(self, disk: Option<VectorCache>) -> Self {
        Self { disk: disk.map(Arc::new), ..self }
    }

    /// For several classifiers of the same texts: one whose encoders also remember the texts that they predict.
    pub fn remembering(&self) -> Self {
        Self { remembers: true, disk: self.disk.clone(), ..Self::new(&self.device) }
    }

    /// Makes room in memory for other texts.
    pub fn forget(&self) {
        self.open
            .borrow()
            .values()
            .for_each(|encoder| encoder.forget(&[Purpose::Training, Purpose::Prediction]));
    }

    /// Makes room on the disk for these encoders' vectors.
    pub(crate) fn make_room_for(&self, encoders: &[Arc<Encoder>]) {
        let models: Vec<_> = encoders.iter().map(|encoder| &encoder.kept.key[..]).collect();
        self.disk.iter().filter(|_| !models.is_empty()).for_each(|disk| disk.make_room_for(&models));
    }

    /// Those that it has opened, if they remember the texts that they predict.
    pub fn remembering_encoders(&self) -> Vec<Arc<Encoder>> {
        self.open.borrow().values().filter(|_| self.remembers).cloned().collect()
    }

    pub fn named(&self, model: &str, progress: &dyn Progress) -> Result<Arc<Encoder>> {
        if let Some(encoder) = self.open.borrow().get(model) {
            return Ok(encoder.clone());
        }
        let encoder = Origin::named(model, progress).and_then(|origin| self.load(origin, progress));
        let encoder = encoder.with_context(|| format!("cannot use the pretrained model {model}"))?;
        // Under its revision too, by which `compare` asks for it again.
        self.open
            .borrow_mut()
            .extend([model.into(), encoder.pin.model()].map(|name| (name, encoder.clone())));
        Ok(encoder)
    }

    pub fn pinned(&self, pin: &Pin, progress: &dyn Progress) -> Result<Arc<Encoder>> {
        if let Some(encoder) = self.open.borrow().values().find(|encoder| encoder.pin == *pin) {
            return Ok(encoder.clone());
        }
        let encoder = Origin::pinned(pin, progress).and_then(|origin| self.load(origin, progress));
        let encoder = encoder.with_context(|| crate::LearnError::NeedsModel(pin.name.clone()))?;
        self.open.borrow_mut().insert(format!("{pin:?}"), encoder.clone());
        Ok(encoder)
    }

    fn load(&self, mut origin: Origin, progress: &dyn Progress) -> Result<Arc<Encoder>> {
        progress.begin(&format!("Loading {}", origin.pin.name), None);
        let (family, config) = Config::read(&origin.read("config.json")?)?;
        let tokenizer = tokenizer::read(&mut origin)?;
        // An empty text gives the opening and closing tokens, whose ids the vocabulary need not list.
        let frame = tokenizer.encode("", true).map_err(anyhow::Error::from_boxed)?;
        let mut ids = tokenizer.get_vocab(true).into_values().chain(frame.get_ids().iter().copied());
        ensure!(
            !frame.is_empty() && ids.all(|id| (id as usize) < config.vocab_size),
            "its tokenizer does not fit its weights"
        );
        let bytes = origin.read("model.safetensors")?;
        Ok(Arc::new(Encoder {
            network: Network::load(family, &config, &Weights::open(&bytes)?, &self.device)?,
            kept: KeptVectors {
                key: model_key(&origin.pin),
                disk: self.disk.clone(),
                remembers_predicted: self.remembers,
                memory: Mutex::default(),
            },
            pin: origin.pin,
            tokenizer,
            pieces_at_once: if self.device == Device::flex() { CPU_PIECES } else { GPU_PIECES },
        }))
    }
}

impl Encoder {
    pub fn width(&self) -> usize {
        self.network.width
    }

    /// Of a sentence with too many, the first.
    pub fn pieces(&self, sentence: &str) -> Pieces {
        // What a tokenizer cannot spell, such as one with no unknown token, is read as an empty sentence.
        let prefixed = format!("{}{sentence}", self.pin.prefix);
        let encoding =
            [&prefixed, ""].into_iter().find_map(|text| self.tokenizer.encode_char_offsets(text, true).ok());
        let encoding = encoding.expect("an empty text was tried on loading");
        let skipped = self.pin.prefix.chars().count();
        let in_sentence = |&(start, end): &(usize, usize)| {
            Span::new(start.saturating_sub(skipped), end.saturating_sub(skipped))
        };
        let spans = encoding.get_offsets().iter().map(in_sentence);
        Pieces { ids: encoding.get_ids().into(), spans: spans.collect() }
    }

    /// The last layer's state for each piece of each sentence, exactly.
    pub fn states(&self, sentences: &[&[u32]]) -> Vec<f32> {
        values(self.network.forward(sentences, Layers::Last))
    }

    /// The pieces' states by sentence, rounded to 16 bits so that many can be kept.
    fn read(&self, sentences: &[&[u32]], layers: Layers) -> Vec<Arc<[f16]>> {
        let mut known = HashMap::new();
        let fresh = sentences.iter().map(|&ids| (ids.len(), ids));
        let fresh: Vec<_> = fresh.collect::<BTreeSet<_>>().into_iter().map(|(_, ids)| ids).collect();

        // In passes of about equal size, so that the last is not a sliver.
        let pieces: usize = fresh.iter().map(|ids| ids.len()).sum();
        let share = pieces / pieces.div_ceil(self.pieces_at_once).max(1);
        let mut rest = &fresh[..];
        while !rest.is_empty() {
            let mut taken = 0;
            let has_room = |ids: &&&[u32]| {
                taken += ids.len();
                taken - ids.len() < share
            };
            let count = rest.iter().take_while(has_room).count();
            let pass = rest.split_off(..count).expect("it counted them");
            let states = Vec::<f16>::from_f32_slice(&values(self.network.forward(pass, layers)));
            let mut states = &states[..];
            for ids in pass {
                let own: Arc<[f16]> =
                    states.split_off(..ids.len() * self.width()).expect("each has its rows").into();
                known.insert(*ids, own);
            }
        }
        sentences.iter().map(|&ids| known[ids].clone()).collect()
    }
}
