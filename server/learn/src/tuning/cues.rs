//! Made-up tasks, in each of which people mark a few words that were chosen at random.
//!
//! No word's meaning can give those away, so the generator learns to find them by how often they are highlighted.
//! That is all that it has to go on in a field which it has never seen.

use std::collections::{BTreeMap, BTreeSet};

use r2a_shared::random::Random;
use r2a_shared::text::Tokenizer;
use rand::seq::IteratorRandom;

use super::marked::{Marked, Task};

const CUES: usize = 6;
/// A cue is in at least so many texts, and in at most this share of them.
const MIN_TEXTS: usize = 12;
const MAX_SHARE: f64 = 0.15;
const SAMPLE_TEXTS: usize = 2_000;
/// With few other texts, nothing could give a cue away.
const COUNTED_TEXTS: [usize; 4] = [30, 100, 200, 200];

/// `None` if the source has too few texts for any word to be a cue.
pub fn made_up_task(source: &Task, tokenizer: &Tokenizer, random: &mut Random) -> Option<Task> {
    let texts = source.texts.iter().sample(random, SAMPLE_TEXTS);
    let mut texts_with = BTreeMap::<_, usize>::new();
    for text in &texts {
        for id in one_piece_words(text).map(|piece| text.ids[piece]).collect::<BTreeSet<_>>() {
            *texts_with.entry(id).or_default() += 1;
        }
    }
    let suits = |&(id, count): &(u32, usize)| {
        count >= MIN_TEXTS
            && count as f64 <= MAX_SHARE * texts.len() as f64
            && tokenizer.name(id).chars().all(char::is_alphabetic)
    };
    let cues = texts_with.into_iter().filter(suits).map(|(id, _)| id).sample(random, CUES);
    let mark = |text: &&Marked| {
        let cue = one_piece_words(text).filter(|&piece| cues.contains(&text.ids[piece])).choose(random)?;
        Marked::of_pieces(text.ids.clone(), text.words.clone(), &[text.words[cue]])
    };
    let marked = texts.iter().filter_map(mark).collect();
    Task::new(marked, &COUNTED_TEXTS, tokenizer, random)
}

/// The places of the pieces that are a word by themselves.
fn one_piece_words(text: &Marked) -> impl Iterator<Item = usize> {
    let is_apart = |piece: usize, other: usize| text.words.get(other) != Some(&text.words[piece]);
    (0..text.ids.len())
        .filter(move |&piece| is_apart(piece, piece.wrapping_sub(1)) && is_apart(piece, piece + 1))
}
