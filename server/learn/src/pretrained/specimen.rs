//! A default model to check and to time, with no download: its own weights if they are here, and else random ones.

use anyhow::Result;
use serde_json::json;

use super::Origin;
use super::config::{Config, Family};
use super::network::{Engine, Network};
use super::weights::Weights;
use crate::progress::Silent;

pub struct Specimen {
    family: Family,
    config: Config,
    weights: Option<Vec<u8>>,
}

impl Specimen {
    /// Every one has so many pieces in its vocabulary, at least.
    pub const PIECES: u32 = 10_000;

    /// `model` is six layers of this width.
    pub fn open(model: &str, width: usize) -> Result<Self> {
        let mut origin = Origin::named(model, &Silent)?;
        let (config, weights) = if ["config.json", "model.safetensors"]
            .iter()
            .all(|file| origin.at_hand(file).is_some())
        {
            (origin.read("config.json")?, Some(origin.read("model.safetensors")?))
        } else {
            let config = json!({
                "model_type": "bert", "hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": 12,
                "num_hidden_layers": 6, "max_position_embeddings": 512, "vocab_size": Self::PIECES,
            });
            (config.to_string().into(), None)
        };
        let (family, config) = Config::read(&config)?;
        Ok(Self { family, config, weights })
    }

    pub fn is_random(&self) -> bool {
        self.weights.is_none()
    }

    pub fn on(&self, engine: &Engine) -> Result<Network> {
        let weights = self.weights.as_deref().map_or(Ok(Weights::Random), Weights::open)?;
        Network::load(self.family, &self.config, &weights, engine)
    }
}
