//! Makes a table for any language from a SentencePiece model, such as XLM-R. It is the same whatever the texts are.

use std::collections::HashSet;

use anyhow::Result;
use r2a_shared::lexicon::Lexicon;
use r2a_shared::text::Tokenizer;
use tokenizers::ModelWrapper;

use super::model::{embeddings, principal_components};
use crate::pretrained::{Origin, Pin, read_tokenizer};
use crate::progress::Progress;

/// With these, a page downloads about a third more than for English.
const COMMON_PIECES: usize = 100_000;
const COMPONENTS: usize = 48;
/// What SentencePiece puts at the start of a word.
const WORD_START: char = '▁';

/// `None` for a model with another kind of tokenizer.
pub fn lexicon_of(pin: &Pin, progress: &dyn Progress) -> Result<Option<Lexicon>> {
    let mut origin = Origin::pinned(pin, progress)?;
    let tokenizer = read_tokenizer(&mut origin)?;
    let ModelWrapper::Unigram(model) = tokenizer.get_model() else { return Ok(None) };
    let pieces: Vec<_> = model.iter().map(|(piece, score)| (piece.as_str(), *score)).collect();
    let (names, ids): (Vec<_>, Vec<_>) = word_pieces(&pieces, COMMON_PIECES).into_iter().unzip();
    let table = embeddings(&mut origin, pieces.len()..=usize::MAX, &ids)?;
    Ok(Some(Lexicon::new(names.join("\n"), principal_components(table, COMPONENTS)?.as_slice())?))
}

/// The `common` likeliest pieces and every single character, spelt for WordPiece, each with its place in `pieces`.
fn word_pieces(pieces: &[(&str, f64)], common: usize) -> Vec<(String, usize)> {
    let mut likeliest: Vec<_> = (0..pieces.len()).collect();
    likeliest.sort_by(|&a, &b| pieces[b].1.total_cmp(&pieces[a].1));
    let unknown = pieces.iter().position(|piece| piece.0 == "<unk>").unwrap_or(0);
    let mut kept = vec![("[UNK]".to_owned(), unknown), (Tokenizer::KEEPS_ACCENTS.to_owned(), unknown)];
    let mut characters = Vec::new();
    let mut seen = HashSet::new();
    for id in likeliest {
        let piece = pieces[id].0;
        let spelling = Tokenizer::accented_spelling(piece.trim_start_matches(WORD_START));
        if spelling.is_empty() || spelling.contains(char::is_whitespace) {
            continue;
        }
        let [first, later] = [spelling.clone(), format!("##{spelling}")];
        if spelling.chars().count() == 1 {
            characters.extend([(first.clone(), id), (later.clone(), id)]);
        }
        let name = if piece.starts_with(WORD_START) { first } else { later };
        if seen.len() < common && seen.insert(name.clone()) {
            kept.push((name, id));
        }
    }
    kept.extend(characters.into_iter().filter(|(name, _)| seen.insert(name.clone())));
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_spelling_of_a_piece_and_every_character_are_kept() {
        let pieces =
            [("▁má", -3.0), ("▁Má", -2.0), ("ng", -4.0), ("▁rare", -9.0), ("潔", -10.0), ("▁", -1.0)];
        let kept = word_pieces(&pieces, 2);
        let kept: Vec<_> = kept[2..].iter().map(|(name, id)| (name.as_str(), *id)).collect();
        assert_eq!(kept, [("má", 1), ("##ng", 2), ("潔", 4), ("##潔", 4)]);
    }
}
