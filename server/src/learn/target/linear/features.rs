//! Texts as sparse vectors of their words or n-grams.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use r2a_shared::archive::{ArchiveError, Reader, Writer};
use safetensors::Dtype;

use crate::learn::target::setting::{MIN_COUNT, NGRAMS};
use crate::learn::target::{Method, Setting};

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
    ids: HashMap<Box<str>, u32>,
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
    pub fn of(method: Method, setting: &Setting) -> Self {
        match (method, setting.get(&NGRAMS) as usize) {
            (Method::Loglinear | Method::AnnotatorCrf, _) => {
                Self::Presence { min_count: setting.get(&MIN_COUNT) as usize }
            }
            (_, ..=1) => Self::UnitPresence,
            (_, longest) => Self::TfIdf { longest: longest.min(3) },
        }
    }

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

impl Features {
    pub fn fit(texts: &[&[String]], weighting: Weighting) -> Self {
        struct Seen {
            times: usize,
            texts: usize,
            last_text: usize,
        }
        let (mut ids, mut seen) = (HashMap::<Box<str>, u32>::new(), Vec::<Seen>::new());
        for (text, terms) in texts.iter().enumerate() {
            weighting.each_ngram(terms, |ngram, _| match ids.get(ngram) {
                Some(&id) => {
                    let seen = &mut seen[id as usize];
                    *seen = Seen {
                        times: seen.times + 1,
                        texts: seen.texts + usize::from(seen.last_text != text),
                        last_text: text,
                    };
                }
                None => {
                    ids.insert(ngram.into(), seen.len() as u32);
                    seen.push(Seen { times: 1, texts: 1, last_text: text });
                }
            });
        }
        let min_count = if let Weighting::Presence { min_count } = weighting { min_count } else { 1 };
        let mut rarity = Vec::new();
        let keep = |seen: Seen| {
            (seen.times >= min_count).then(|| {
                rarity.push(1.0 + ((1 + texts.len()) as f32 / (1 + seen.texts) as f32).ln());
                rarity.len() as u32 - 1
            })
        };
        let kept: Vec<_> = seen.into_iter().map(keep).collect();
        ids.retain(|_, id| kept[*id as usize].map(|new| *id = new).is_some());
        Self { weighting, ids, rarity }
    }

    pub fn count(&self) -> usize {
        self.rarity.len()
    }

    pub fn id(&self, term: &str) -> Option<u32> {
        self.ids.get(term).copied()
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
        let mut terms = vec![""; self.count()];
        self.ids.iter().for_each(|(term, &id)| terms[id as usize] = term);
        let terms = terms.join("\n").into_bytes();
        writer.bytes(TERMS, Dtype::U8, &[terms.len()], terms);
        writer.floats(RARITY, &[self.count()], &self.rarity);
    }

    pub fn read(reader: &Reader, weighting: Weighting) -> Result<Self, ArchiveError> {
        let terms = str::from_utf8(reader.bytes(TERMS, Dtype::U8)?.data())
            .map_err(|_| ArchiveError::damaged(TERMS, "is not UTF-8"))?;
        let terms = || terms.split_terminator('\n');
        let rarity = reader.floats(RARITY, &[terms().count()])?;
        if rarity.iter().any(|&rarity| rarity < 1.0) {
            return Err(ArchiveError::damaged(RARITY, "holds a value under 1"));
        }
        Ok(Self { weighting, ids: terms().map(Into::into).zip(0..).collect(), rarity })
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
            let (feature, mut cut) = (all[0].0, BTreeMap::<usize, usize>::new());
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
        let features = Features::fit(&[&terms("a b a"), &terms("a")], Weighting::TfIdf { longest: 2 });
        // Of "a", "a b", "b" and "b a", only the first is in both texts.
        let rare = 1.0 + 1.5f32.ln();
        let length = (4.0 + 3.0 * rare * rare).sqrt();
        let vector: Vec<_> = features.bag(&terms("a b a new")).vector().collect();
        assert_eq!(vector.len(), 4);
        for ((_, found), expected) in vector.into_iter().zip([2.0, rare, rare, rare]) {
            assert!((found - expected / length).abs() < 1e-6);
        }
    }

    #[test]
    fn a_cut_loses_the_ngrams_that_touch_it_but_no_word_that_recurs() {
        let text = terms("so dull , so long");
        let lost = |weighting, span: Range<usize>| {
            let features = Features::fit(&[&text], weighting);
            let name = |id| features.ids.iter().find(|(_, found)| **found == id).unwrap().0.to_string();
            features.bag(&text).losses(&[span])[0].iter().map(|&(id, _)| name(id)).collect::<Vec<_>>()
        };
        assert_eq!(lost(Weighting::UnitPresence, 0..2), ["dull"]);
        assert_eq!(lost(Weighting::TfIdf { longest: 2 }, 0..2), ["so", "so dull", "dull", "dull ,"]);
    }

    #[test]
    fn the_least_count_is_of_occurrences() {
        let features = Features::fit(&[&terms("b a a"), &terms("c")], Weighting::Presence { min_count: 2 });
        assert_eq!(features.bag(&terms("c a b a")).vector().collect::<Vec<_>>(), [(0, 1.0)]);
    }
}
