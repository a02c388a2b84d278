//! Transformers of random weights, small enough to make in a test, and a hub that serves it.

use std::convert::Infallible;
use std::path::PathBuf;

use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use r2a_shared::random::seeded;
use rand::RngExt;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Folder, without};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const VOCABULARY: &str = "[PAD] [UNK] [CLS] [SEP] [MASK] . the table ##s we came awful terrible horrible \
                          wonderful excellent delicious expensive costly price";
/// The model gives these the vectors of the vocabulary's last nine words. No built-in method knows that.
const SYNONYMS: [&str; 9] = ["north", "oak", "seven", "elm", "eight", "south", "nine", "east", "ash"];
const WIDTH: usize = 16;
const INNER: usize = 24;
const POSITIONS: usize = 128;
const SQUARE: &[usize] = &[WIDTH, WIDTH];
const LAYER_SHAPES: [&[usize]; 8] =
    [SQUARE, SQUARE, SQUARE, SQUARE, &[WIDTH], &[INNER, WIDTH], &[WIDTH, INNER], &[WIDTH]];

/// The rows without their highlights, and with their telling words in [`SYNONYMS`].
pub fn in_synonyms(rows: Vec<Value>) -> Vec<Value> {
    let reworded = |mut row: Value| {
        for (word, synonym) in VOCABULARY.rsplit(' ').zip(SYNONYMS.iter().rev()) {
            row["text"] = json!(row["text"].as_str().unwrap().replace(word, synonym));
        }
        row
    };
    without("rationales", rows).into_iter().map(reworded).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Bert,
    DistilBert,
    MpNet,
}

impl Family {
    fn config(self, vocabulary: usize) -> Value {
        let bert = |kind, positions| {
            json!({
                "model_type": kind, "hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 2,
                "num_hidden_layers": 2, "max_position_embeddings": positions, "vocab_size": vocabulary,
                "type_vocab_size": 2,
            })
        };
        match self {
            Self::Bert => bert("bert", POSITIONS),
            Self::MpNet => bert("mpnet", POSITIONS),
            Self::DistilBert => json!({
                "model_type": "distilbert", "dim": WIDTH, "hidden_dim": INNER, "n_heads": 2, "n_layers": 2,
                "max_position_embeddings": POSITIONS, "vocab_size": vocabulary,
            }),
        }
    }

    /// A layer's prefix, and its parts in the order of [`LAYER_SHAPES`].
    fn layer(self) -> (&'static str, &'static str) {
        match self {
            Self::Bert => (
                "encoder.layer",
                "attention.self.query attention.self.key attention.self.value attention.output.dense \
                 attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm",
            ),
            Self::MpNet => (
                "encoder.layer",
                "attention.attn.q attention.attn.k attention.attn.v attention.attn.o \
                 attention.LayerNorm intermediate.dense output.dense output.LayerNorm",
            ),
            Self::DistilBert => (
                "transformer.layer",
                "attention.q_lin attention.k_lin attention.v_lin attention.out_lin \
                 sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
            ),
        }
    }
}

impl Folder {
    pub fn tiny_model(&self, name: &str, seed: u64) {
        self.tiny_model_of(Family::Bert, name, seed);
    }

    /// With XLM-R's kind of tokenizer, which knows these words.
    pub fn tiny_sentence_piece_model(&self, name: &str, words: &[&str]) {
        self.tiny_model(name, 0);
        let special = ["<s>", "<pad>", "</s>", "<unk>", "▁"].map(|piece| json!([piece, 0.0]));
        let vocabulary: Vec<_> =
            special.into_iter().chain(words.iter().map(|word| json!([format!("▁{word}"), -1.0]))).collect();
        let tokenizer = json!({
            "model": {"type": "Unigram", "unk_id": 3, "vocab": vocabulary},
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true},
            "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        });
        self.write(&format!("{name}/tokenizer.json"), tokenizer.to_string());
    }

    /// Writes the model to the folder `name`, as `transformers` saves one.
    pub fn tiny_model_of(&self, family: Family, name: &str, seed: u64) {
        let words = VOCABULARY.split(' ').count();
        let config = family.config(words + SYNONYMS.len());
        self.write(&format!("{name}/config.json"), config.to_string());
        self.write(
            &format!("{name}/vocab.txt"),
            VOCABULARY.split(' ').chain(SYNONYMS).collect::<Vec<_>>().join("\n"),
        );
        self.write(&format!("{name}/tokenizer_config.json"), r#"{"do_lower_case": true}"#);

        let mut tensors = Vec::new();
        let mut add = |name: String, shape: &[usize], centre: f32, reach: f32| {
            let mut random = seeded(seed, &name, 0);
            let values = (0..shape.iter().product()).map(|_| centre + random.random_range(-reach..reach));
            tensors.push((name, shape.to_vec(), values.flat_map(f32::to_le_bytes).collect::<Vec<_>>()));
        };
        add("embeddings.word_embeddings.weight".into(), &[words, WIDTH], 0.0, 1.0);
        add("embeddings.position_embeddings.weight".into(), &[POSITIONS, WIDTH], 0.0, 0.1);
        match family {
            Family::Bert => add("embeddings.token_type_embeddings.weight".into(), &[2, WIDTH], 0.0, 0.1),
            Family::MpNet => add("encoder.relative_attention_bias.weight".into(), &[32, 2], 0.0, 2.0),
            Family::DistilBert => {}
        }
        let mut parts = vec![("embeddings.LayerNorm".to_owned(), &[WIDTH][..])];
        let (prefix, names) = family.layer();
        for layer in 0..2 {
            parts.extend(names.split(' ').map(|part| format!("{prefix}.{layer}.{part}")).zip(LAYER_SHAPES));
        }
        for (part, shape) in parts {
            add(format!("{part}.weight"), shape, f32::from(shape.len() == 1), 0.3);
            add(format!("{part}.bias"), &shape[..1], 0.0, 0.1);
        }
        let (_, shape, word_vectors) = &mut tensors[0];
        shape[0] += SYNONYMS.len();
        word_vectors.extend_from_within((words - SYNONYMS.len()) * WIDTH * size_of::<f32>()..);
        let views = tensors
            .iter()
            .map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
        self.write(&format!("{name}/model.safetensors"), safetensors::serialize(views, None).unwrap());
    }
}

/// Serves the files in `model` as any model of the owner "lab", on loopback, while the runtime lives. As on the
/// real hub, the weights are on another host, and "renamed" redirects. "silent" stalls halfway through the
/// weights. The revisions are `main`, `refs/pr/1` and [`COMMIT`].
pub fn hub(model: PathBuf) -> (tokio::runtime::Runtime, String) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let weights = std::fs::read(model.join("model.safetensors")).unwrap();
    let weights = async move |headers: HeaderMap| match headers.contains_key("authorization") {
        true => StatusCode::BAD_REQUEST.into_response(),
        false => weights.into_response(),
    };
    let file = move |Path([owner, name, revision, file]): Path<[String; 4]>| async move {
        if !["main", "refs/pr/1", COMMIT].contains(&&revision[..]) {
            return (StatusCode::NOT_FOUND, [("x-error-code", "RevisionNotFound")]).into_response();
        }
        let Ok(bytes) = std::fs::read(model.join(&file)) else {
            return (StatusCode::NOT_FOUND, [("x-repo-commit", COMMIT), ("x-error-code", "EntryNotFound")])
                .into_response();
        };
        let tag = format!("\"{}\"", hex::encode(Sha256::digest(&bytes)));
        let headers = |tag_name| [("x-repo-commit", COMMIT.to_owned()), (tag_name, tag)];
        match (&owner[..], &file[..]) {
            ("renamed", _) => {
                Redirect::temporary(&format!("/lab/{name}/resolve/{revision}/{file}")).into_response()
            }
            ("silent", "model.safetensors") => {
                let half = stream::iter([Ok::<_, Infallible>(bytes[..bytes.len() / 2].to_vec())]);
                let length = [("content-length", bytes.len().to_string())];
                (headers("etag"), length, Body::from_stream(half.chain(stream::pending()))).into_response()
            }
            ("lab", "model.safetensors") => {
                let elsewhere = Redirect::temporary(&format!("http://localhost:{}/weights", address.port()));
                (headers("x-linked-etag"), elsewhere).into_response()
            }
            ("lab" | "silent", _) => (headers("etag"), bytes).into_response(),
            _ => StatusCode::UNAUTHORIZED.into_response(),
        }
    };
    let app = axum::Router::new()
        .route("/{owner}/{model}/resolve/{revision}/{file}", get(file))
        .route("/weights", get(weights));
    runtime.spawn(axum::serve(listener, app).into_future());
    (runtime, format!("http://{address}"))
}
