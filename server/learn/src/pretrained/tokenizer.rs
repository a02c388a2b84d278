//! A checkpoint's own tokenizer.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::{Tokenizer, TruncationParams};

use super::config::MAX_PIECES;
use super::origin::Origin;

/// What `tokenizer_config.json` says of a plain WordPiece vocabulary.
#[derive(Deserialize)]
struct Settings {
    do_lower_case: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
    strip_accents: Option<bool>,
}

pub fn read(origin: &mut Origin) -> Result<Tokenizer> {
    let (file, bytes) = origin.read_any(&["tokenizer.json", "vocab.txt"])?;
    let tokenizer = match file {
        "tokenizer.json" => Tokenizer::from_bytes(bytes),
        _ => {
            let settings = serde_json::from_slice(&origin.read("tokenizer_config.json")?);
            word_pieces(&bytes, settings.context("tokenizer_config.json is damaged")?)
        }
    };
    let prepared = tokenizer.and_then(|mut tokenizer| {
        // A user's "[SEP]" or "<pad>" is text like any other.
        tokenizer.set_encode_special_tokens(true);
        let truncation = TruncationParams { max_length: MAX_PIECES, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation))?;
        Ok(tokenizer)
    });
    prepared.map_err(|cause| anyhow!("{file} is damaged ({cause})"))
}

fn word_pieces(vocabulary: &[u8], settings: Settings) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer =
        Tokenizer::new(WordPiece::builder().vocab(WordPiece::read_bytes(vocabulary)?).build()?);
    let [end, start, unknown] = ["[SEP]", "[CLS]", "[UNK]"].map(|name| {
        tokenizer.token_to_id(name).map(|id| (name.to_owned(), id)).ok_or(format!("it lacks {name}"))
    });
    unknown?;
    let Settings { do_lower_case, tokenize_chinese_chars, strip_accents } = settings;
    let normalizer = BertNormalizer::new(
        true,
        tokenize_chinese_chars.unwrap_or(true),
        strip_accents,
        do_lower_case.unwrap_or(true),
    );
    tokenizer
        .with_normalizer(Some(normalizer))
        .with_pre_tokenizer(Some(BertPreTokenizer))
        .with_post_processor(Some(BertProcessing::new(end?, start?)));
    Ok(tokenizer)
}
