//! Texts as sparse vectors of their words or n-grams.
//!
//! A classifier is shared, so it must not give its training texts back. It knows a term only by its hash.
//! Hashes can be guessed, and overlapping n-grams would then spell a text out, so it also keeps no
//! n-gram of several words that only one text has.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use r2a_shared::archive::{ArchiveError, Reader, Writer};
use safetensors::Dtype;
use siphasher::sip::SipHasher13;

const HASHES: &str = "linear.hashes";
/// Up to format 3, the terms themselves, one a line.
const TERMS: &str = "linear.terms";
const RARITY: &str = "linear.idf";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weighting {
    /// 1 for each word that is there, of those seen at least `min_count` times in training.
    Presence { min_count: usize },
    /// The same for every word, scaled to unit length.
    UnitPresence,
    /// Counts of n-grams times their rarity, scaled to unit length.
    TfIdf { longest: usize },
}

pub struct Features {
    pub weighting: Weighting,
    /// By hash.
    ids: HashMap<u64, u32>,
    rarity: Vec<f32>,
}

/// The known features of one text.
pub struct Bag<'a> {
    features: &'a Features,
    /// Each occurrence's feature and words, ordered by feature.
    occurrences: Vec<(u32, Range<usize>)>,
    length: f32,
}

impl Weighting {
    fn each_ngram(self, terms: &[String], mut visit: impl FnMut(&str, Range<usize>)) {
        let longest = if let Self::TfIdf { longest } = self { longest } else { 1 };
        let mut ngram = String::new();
        for start in 0..terms.len() {
            ngram.clear();
            for (last, term) in terms.iter().enumerate().skip(start).take(longest) {
                ngram.push_str(term);
                visit(&ngram, start..last + 1);
                ngram.push(' ');
            }
        }
    }
}

/// Stored classifiers depend on it, so it never changes.
fn hash(term: &str) -> u64 {
    SipHasher13::new().hash(term.as_bytes())
}

impl Features {
    /// Copies of a text, as from several annotators, count once.
    pub fn fit(texts: &[&[String]], weighting: Weighting) -> Self {
        #[derive(Default)]
        struct Seen {
            times: usize,
            texts: usize,
            last_text: usize,
            is_phrase: bool,
        }
        let mut distinct = HashSet::new();
        let mut seen = HashMap::<u64, Seen>::new();
        for (terms, text) in texts.iter().filter(|terms| distinct.insert(**terms)).zip(1..) {
            weighting.each_ngram(terms, |ngram, words| {
                let seen = seen.entry(hash(ngram)).or_default();
                seen.times += 1;
                seen.texts += usize::from(seen.last_text != text);
                seen.last_text = text;
                seen.is_phrase = words.len() > 1;
            });
        }
        let min_count = if let Weighting::Presence { min_count } = weighting { min_count } else { 1 };
        let is_kept = |seen: &Seen| seen.times >= min_count && (seen.texts > 1 || !seen.is_phrase);
        let mut kept: Vec<_> = seen.into_iter().filter(|(_, seen)| is_kept(seen)).collect();
        // The order in which they were met would be that of the texts' words.
        kept.sort_unstable_by_key(|(hash, _)| *hash);
        let rarity = |seen: &Seen| 1.0 + ((1 + distinct.len()) as f32 / (1 + seen.texts) as f32).ln();
        Self {
            weighting,
            ids: kept.iter().map(|(hash, _)| *hash).zip(0..).collect(),
            rarity: kept.iter().map(|(_, seen)| rarity(seen)).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.rarity.len()
    }

    pub fn id(&self, term: &str) -> Option<u32> {
        self.ids.get(&hash(term)).copied()
    }

    pub fn bag(&self, terms: &[String]) -> Bag<'_> {
        let mut occurrences = Vec::new();
        self.weighting
            .each_ngram(terms, |ngram, words| occurrences.extend(self.id(ngram).map(|id| (id, words))));
        occurrences.sort_unstable_by_key(|(id, words)| (*id, words.start));
        let mut bag = Bag { features: self, occurrences, length: 1.0 };
        if !matches!(self.weighting, Weighting::Presence { .. }) {
            bag.length = bag.vector().map(|(_, value)| value * value).sum::<f32>().sqrt();
        }
        bag
    }

    pub fn write(&self, writer: &mut Writer) {
        let mut hashes = vec![[0; 8]; self.count()];
        self.ids.iter().for_each(|(hash, &id)| hashes[id as usize] = hash.to_le_bytes());
        writer.bytes(HASHES, Dtype::U64, &[self.count()], hashes.into_flattened());
        writer.floats(RARITY, &[self.count()], &self.rarity);
    }

    pub fn read(reader: &Reader, weighting: Weighting) -> Result<Self, ArchiveError> {
        let hashes: Vec<_> = if reader.has(TERMS) {
            let terms = str::from_utf8(reader.bytes(TERMS, Dtype::U8)?.data())
                .map_err(|_| ArchiveError::damaged(TERMS, "is not UTF-8"))?;
            terms.split_terminator('\n').map(hash).collect()
        } else {
            reader
                .bytes(HASHES, Dtype::U64)?
                .data()
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u64::from_le_bytes)
                .collect()
        };
        let rarity = reader.floats(RARITY, &[hashes.len()])?;
        if rarity.iter().any(|&rarity| rarity < 1.0) {
            return Err(ArchiveError::damaged(RARITY, "holds a value under 1"));
        }
        Ok(Self { weighting, ids: hashes.into_iter().zip(0..).collect(), rarity })
    }
}

impl Bag<'_> {
    fn by_feature(&self) -> impl Iterator<Item = &[(u32, Range<usize>)]> {
        self.occurrences.chunk_by(|a, b| a.0 == b.0)
    }

    fn value(&self, feature: u32, count: usize) -> f32 {
        let value = match self.features.weighting {
            Weighting::TfIdf { .. } => count as f32 * self.features.rarity[feature as usize],
            _ => f32::from(count > 0),
        };
        value / self.length
    }

    pub fn vector(&self) -> impl Iterator<Item = (u32, f32)> {
        self.by_feature().map(|all| (all[0].0, self.value(all[0].0, all.len())))
    }

    /// Each occurrence, with its equal part of the feature's value.
    pub fn shares(&self) -> impl Iterator<Item = (u32, Range<usize>, f32)> {
        self.by_feature().flat_map(|all| {
            let share = self.value(all[0].0, all.len()) / all.len() as f32;
            all.iter().map(move |(feature, words)| (*feature, words.clone(), share))
        })
    }

    /// For each of `spans`, which are in order and apart, what the vector loses if those words are
    /// cut out. It keeps its scale, and no n-gram forms across the cut.
    pub fn losses(&self, spans: &[Range<usize>]) -> Vec<Vec<(u32, f32)>> {
        let mut losses = vec![Vec::new(); spans.len()];
        for all in self.by_feature() {
            let feature = all[0].0;
            let mut cut = BTreeMap::<usize, usize>::new();
            for (_, words) in all {
                let touched = spans.partition_point(|span| span.end <= words.start)
                    ..spans.partition_point(|span| span.start < words.end);
                touched.for_each(|span| *cut.entry(span).or_default() += 1);
            }
            for (span, count) in cut {
                let loss = self.value(feature, all.len()) - self.value(feature, all.len() - count);
                losses[span].extend((loss > 0.0).then_some((feature, loss)));
            }
        }
        losses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        text.split(' ').map(Into::into).collect()
    }

    #[test]
    fn tf_idf_follows_its_formula() {
        let texts = [&terms("a b a")[..], &terms("a"), &terms("a b"), &terms("A")];
        let features = Features::fit(&texts, Weighting::TfIdf { longest: 2 });
        let common = 1.0 + (5.0f32 / 4.0).ln();
        let rare = 1.0 + (5.0f32 / 3.0).ln();
        let length = (4.0 * common * common + 2.0 * rare * rare).sqrt();
        let vector: HashMap<_, _> = features.bag(&terms("a b a new")).vector().collect();
        assert_eq!(vector.len(), 3);
        for (term, expected) in [("a", 2.0 * common), ("b", rare), ("a b", rare)] {
            assert!((vector[&features.id(term).unwrap()] - expected / length).abs() < 1e-6, "{term}");
        }
    }

    #[test]
    fn a_phrase_of_one_text_cannot_be_confirmed_however_many_annotators_it_had() {
        let private = terms("ann took her pills ann took");
        let other = terms("her pills work");
        let features = Features::fit(&[&private, &other, &private], Weighting::TfIdf { longest: 3 });
        let is_known =
            ["ann took", "took her", "took her pills", "her pills"].map(|term| features.id(term).is_some());
        assert_eq!(is_known, [false, false, false, true]);
    }

    #[test]
    fn a_cut_loses_the_ngrams_that_touch_it_but_no_word_that_recurs() {
        let text = terms("so dull , so long");
        let check = |weighting, span: Range<usize>, expected: &[&str]| {
            let features = Features::fit(&[&text, &terms("so dull , so long !")], weighting);
            let lost: HashSet<_> = features.bag(&text).losses(&[span])[0].iter().map(|&(id, _)| id).collect();
            assert_eq!(lost, expected.iter().map(|term| features.id(term).unwrap()).collect());
        };
        check(Weighting::UnitPresence, 0..2, &["dull"]);
        check(Weighting::TfIdf { longest: 2 }, 0..2, &["so", "so dull", "dull", "dull ,"]);
    }

    #[test]
    fn the_least_count_is_of_occurrences() {
        let features = Features::fit(&[&terms("b a a"), &terms("c")], Weighting::Presence { min_count: 2 });
        assert_eq!(features.bag(&terms("c a b a")).vector().collect::<Vec<_>>(), [(0, 1.0)]);
    }
}
