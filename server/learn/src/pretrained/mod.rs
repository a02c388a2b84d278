//! Pretrained BERT-family encoders, frozen, from a folder or the Hugging Face hub.

mod config;
mod gpu;
mod hub;
mod network;
mod origin;
mod specimen;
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
pub(crate) use network::{Engine, Network};
pub use network::{Layers, Precision};
pub use origin::{Origin, Pin};
use r2a_shared::text::Span;
pub(crate) use specimen::Specimen;
pub(crate) use tokenizer::read as read_tokenizer;
use tokenizers::Tokenizer;
use vector_cache::model_key;
pub use vector_cache::{TextKey, VectorCache};
use vectors::KeptVectors;
pub use vectors::Purpose;
use weights::Weights;
pub use words::Words;

use crate::progress::Progress;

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

    pub fn named(&self, model: &str, precision: Precision, progress: &dyn Progress) -> Result<Arc<Encoder>> {
        let key = |model: &str| format!("{model} in {precision:?}");
        if let Some(encoder) = self.open.borrow().get(&key(model)) {
            return Ok(encoder.clone());
        }
        let encoder = Origin::named(model, progress).and_then(|mut origin| {
            origin.pin.precision = precision;
            self.load(origin, progress)
        });
        let encoder = encoder.with_context(|| format!("cannot use the pretrained model {model}"))?;
        // Under its revision too, by which `compare` asks for it again.
        self.open.borrow_mut().extend([model, &encoder.pin.model()].map(|name| (key(name), encoder.clone())));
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
        let engine = Engine::new(&self.device, origin.pin.precision)?;
        let network = origin.read_with("model.safetensors", |bytes| {
            Network::load(family, &config, &Weights::open(bytes)?, &engine)
        })?;
        Ok(Arc::new(Encoder {
            network,
            kept: KeptVectors {
                key: model_key(&origin.pin),
                disk: self.disk.clone(),
                remembers_predicted: self.remembers,
                memory: Mutex::default(),
            },
            pin: origin.pin,
            tokenizer,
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

    /// The last layer's state for each piece of each sentence.
    pub fn states(&self, sentences: &[&[u32]]) -> Vec<f32> {
        self.network.read(sentences, Layers::Last, <[f32]>::to_vec).concat()
    }

    /// The pieces' states by sentence, rounded to 16 bits so that many can be kept.
    fn read(&self, sentences: &[&[u32]], layers: Layers) -> Vec<Arc<[f16]>> {
        let fresh = sentences.iter().map(|&ids| (ids.len(), ids));
        let fresh: Vec<_> = fresh.collect::<BTreeSet<_>>().into_iter().map(|(_, ids)| ids).collect();
        let states =
            self.network.read(&fresh, layers, |states| Arc::from(Vec::<f16>::from_f32_slice(states)));
        let known: HashMap<_, Arc<[f16]>> = fresh.into_iter().zip(states).collect();
        sentences.iter().map(|&ids| known[ids].clone()).collect()
    }
}
