//! A checkpoint's `config.json`, and what each family of models calls its parts.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

/// A sentence is cut to this many pieces, so every model must have as many positions.
pub const MAX_PIECES: usize = 126;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Bert,
    DistilBert,
    Roberta,
    MpNet,
}

/// The aliases are DistilBERT's.
#[derive(Deserialize)]
pub struct Config {
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    pub intermediate_size: usize,
    #[serde(alias = "n_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "n_layers")]
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub vocab_size: usize,
    pub layer_norm_eps: Option<f32>,
    #[serde(alias = "activation")]
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
    pad_token_id: Option<usize>,
}

/// Under each layer's prefix.
pub struct LayerNames {
    pub prefix: &'static str,
    /// Query, key, value and output.
    pub attention: [&'static str; 4],
    pub feed_forward: [&'static str; 2],
    pub norms: [&'static str; 2],
}

impl Config {
    pub fn read(bytes: &[u8]) -> Result<(Family, Self)> {
        let config: serde_json::Value = serde_json::from_slice(bytes).context("config.json is damaged")?;
        let family = match config["model_type"].as_str().context("config.json names no model_type")? {
            "bert" => Family::Bert,
            "distilbert" => Family::DistilBert,
            "roberta" | "xlm-roberta" | "camembert" => Family::Roberta,
            "mpnet" => Family::MpNet,
            other => bail!(
                "its type is {other}, and r2a runs bert, distilbert, roberta, xlm-roberta, camembert and mpnet"
            ),
        };
        let config: Self = serde_json::from_value(config).context("config.json is damaged")?;
        for (found, supported) in
            [(&config.hidden_act, "gelu"), (&config.position_embedding_type, "absolute")]
        {
            let found = found.as_deref().unwrap_or(supported);
            ensure!(
                found == supported,
                "config.json asks for \"{found}\", and r2a runs only \"{supported}\""
            );
        }
        ensure!(
            [config.hidden_size, config.intermediate_size, config.vocab_size].iter().all(|&size| size > 0)
                && config.hidden_size.is_multiple_of(config.num_attention_heads)
                && config.max_position_embeddings.saturating_sub(config.first_position(family)) >= MAX_PIECES,
            "config.json's sizes do not fit together, or allow fewer than {MAX_PIECES} positions"
        );
        Ok((family, config))
    }

    /// RoBERTa and MPNet count from after their padding's id.
    pub fn first_position(&self, family: Family) -> usize {
        match family {
            Family::Bert | Family::DistilBert => 0,
            Family::Roberta => self.pad_token_id.unwrap_or(1).saturating_add(1),
            Family::MpNet => 2,
        }
    }
}

impl Family {
    pub fn layer_names(self) -> LayerNames {
        let bert = LayerNames {
            prefix: "encoder.layer",
            attention: [
                "attention.self.query",
                "attention.self.key",
                "attention.self.value",
                "attention.output.dense",
            ],
            feed_forward: ["intermediate.dense", "output.dense"],
            norms: ["attention.output.LayerNorm", "output.LayerNorm"],
        };
        match self {
            Self::Bert | Self::Roberta => bert,
            Self::MpNet => LayerNames {
                attention: ["attention.attn.q", "attention.attn.k", "attention.attn.v", "attention.attn.o"],
                norms: ["attention.LayerNorm", "output.LayerNorm"],
                ..bert
            },
            Self::DistilBert => LayerNames {
                prefix: "transformer.layer",
                attention: ["attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"],
                feed_forward: ["ffn.lin1", "ffn.lin2"],
                norms: ["sa_layer_norm", "output_layer_norm"],
            },
        }
    }
}
