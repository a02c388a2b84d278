//! The texts that the heads learn from, each with its weight and its marked words.

use std::collections::HashMap;

use super::features::first_within;
use crate::classifier::{Example, Text};

/// The word head learns only from the first texts, within these two limits, so that their vectors stay in memory.
const MAX_TEXTS: usize = 2_000;
const MAX_WORDS: usize = 500_000;
/// Of a text's marked words it takes up to so many, and as many of the others.
const WORDS_A_TEXT: usize = 32;

#[derive(Clone)]
pub struct Instance<'a> {
    pub text: &'a Text,
    pub class: usize,
    pub weight: f32,
    /// By word, if any is marked.
    pub marks: Option<Vec<bool>>,
    /// How much its marks count beside its label.
    pub trust: f32,
    /// How many of its unmarked words the word head takes.
    pub unmarked_words: usize,
}

#[derive(Clone)]
pub struct TrainingSet<'a> {
    pub instances: Vec<Instance<'a>>,
    /// False for a class whose texts people leave unmarked, such as "none of these".
    pub is_highlighted: Vec<bool>,
}

impl<'a> Instance<'a> {
    pub fn new(text: &'a Text, class: usize, marks: Option<Vec<bool>>) -> Self {
        Self { text, class, weight: 1.0, marks, trust: 1.0, unmarked_words: WORDS_A_TEXT }
    }

    /// The words that the word head learns from: each one's place, whether it is marked, and its weight.
    /// Those of each kind weigh the square root of their number, so that a short highlight is not lost in a long text.
    pub fn words(&self) -> Vec<(usize, bool, f32)> {
        let is_marked = |word: usize| self.marks.as_ref().is_some_and(|marks| marks[word]);
        let of_kind = |(kind, most): (bool, usize)| {
            let words: Vec<_> = (0..self.text.words.len()).filter(|&word| is_marked(word) == kind).collect();
            let taken = words.len().min(most);
            let weight = self.trust * (words.len() as f32).sqrt() / taken as f32;
            (0..taken).map(move |place| (words[place * words.len() / taken], kind, weight))
        };
        [(true, WORDS_A_TEXT), (false, self.unmarked_words)].into_iter().flat_map(of_kind).collect()
    }
}

/// A class is not highlighted if the most marked class has marks in at least half of its rows, and this one has a quarter of that share or less.
/// A row that has only a label does not count, unless its class has no others.
fn highlighted_classes(examples: &[&Example], classes: usize) -> Vec<bool> {
    let judged = |counts: fn(&Example) -> bool| {
        let mut tallies = vec![(0.0, 0.0); classes];
        for example in examples.iter().filter(|example| counts(example)) {
            let (marked, all) = &mut tallies[example.class];
            *marked += f32::from(example.is_highlighted());
            *all += 1.0;
        }
        let shares: Vec<_> =
            tallies.into_iter().map(|(marked, all)| (all > 0.0).then(|| marked / all)).collect();
        let most = shares.iter().flatten().copied().fold(0.0, f32::max);
        shares.into_iter().map(move |share| share.map(|share| most < 0.5 || share > most / 4.0))
    };
    let both = judged(|example| example.highlights.is_some()).zip(judged(|_| true));
    both.map(|(of_annotated, of_all)| of_annotated.or(of_all).unwrap_or(true)).collect()
}

impl<'a> TrainingSet<'a> {
    /// A text weighs 1, however many people have annotated it. A class's definition is one more text, all of it marked.
    pub fn new(examples: &[&'a Example], definitions: &'a [(usize, Text)], classes: usize) -> Self {
        let mut copies = HashMap::<_, f32>::new();
        examples.iter().for_each(|example| *copies.entry(&example.key).or_default() += 1.0);
        let instance = |example: &&'a Example| {
            let marks = example.word_marks().filter(|marks| marks.contains(&true));
            Instance {
                weight: copies[&example.key].recip(),
                ..Instance::new(&example.text, example.class, marks)
            }
        };
        let mut set = Self {
            instances: examples.iter().map(instance).collect(),
            is_highlighted: highlighted_classes(examples, classes),
        };
        let has_marks = set.instances.iter().any(|instance| instance.marks.is_some());
        let defined = definitions.iter().map(|(class, text)| {
            let is_marked = has_marks && set.is_highlighted[*class];
            Instance::new(text, *class, is_marked.then(|| vec![true; text.words.len()]))
        });
        set.instances.splice(..0, defined.collect::<Vec<_>>());
        set
    }

    pub fn classes(&self) -> usize {
        self.is_highlighted.len()
    }

    /// What a model's two candidates are expected to be worth. With many classes, a few words seldom tell them all apart.
    pub fn expected_shares(&self) -> [f32; 2] {
        let least = if self.instances.iter().any(|instance| instance.marks.is_some()) { 0.2 } else { 0.35 };
        let by_all = (self.classes() as f32 / (self.classes() as f32 + 20.0)).max(least);
        [1.0 - by_all, by_all]
    }

    pub fn texts(&self) -> Vec<&'a Text> {
        self.instances.iter().map(|instance| instance.text).collect()
    }

    /// How many of the first instances the word head learns from.
    pub fn for_words(&self) -> usize {
        first_within(self.instances.iter().take(MAX_TEXTS).map(|instance| instance.text), MAX_WORDS)
    }

    pub fn class_weights(&self) -> Vec<f32> {
        let mut weights = vec![0.0; self.classes()];
        for instance in &self.instances {
            weights[instance.class] += instance.weight;
        }
        weights
    }

    /// By instance, with the same sum. A class then weighs the square root of its share, or a rare one would have hardly any score.
    pub fn balanced_weights(&self) -> Vec<f32> {
        let totals = self.class_weights();
        let scale = totals.iter().sum::<f32>() / totals.iter().map(|total| total.sqrt()).sum::<f32>();
        self.instances
            .iter()
            .map(|instance| instance.weight * scale / totals[instance.class].sqrt())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_highlighted(texts: &[(&str, usize)]) -> Vec<bool> {
        let examples: Vec<_> = texts.iter().map(|&(text, class)| Example::marked_up(text, class)).collect();
        TrainingSet::new(&examples.iter().collect::<Vec<_>>(), &[], 2).is_highlighted
    }

    #[test]
    fn a_class_is_unmarked_only_if_another_is_mostly_marked() {
        assert_eq!(is_highlighted(&[("[a]", 0), ("[b]", 0), ("c", 1)]), [true, false]);
        assert_eq!(is_highlighted(&[("[a]", 0), ("b", 0), ("c", 0), ("d", 1)]), [true, true]);
        assert_eq!(is_highlighted(&[("a", 0), ("b", 1)]), [true, true]);
    }

    #[test]
    fn rows_with_only_a_label_count_only_in_a_class_that_has_no_others() {
        let highlighted = |texts: &[(&str, usize)], labelled: usize| {
            let bare = Example { highlights: None, ..Example::marked_up("bare", labelled) };
            let examples: Vec<_> =
                texts.iter().map(|&(text, class)| Example::marked_up(text, class)).collect();
            highlighted_classes(&examples.iter().chain([&bare; 9]).collect::<Vec<_>>(), 2)
        };
        assert_eq!(highlighted(&[("[a]", 0), ("[b]", 1)], 1), [true, true]);
        assert_eq!(highlighted(&[("[a]", 0), ("b", 1)], 0), [true, false]);
        assert_eq!(highlighted(&[("[a]", 0)], 1), [true, false]);
    }

    #[test]
    fn a_text_weighs_the_same_however_many_annotated_it_and_a_rare_class_more() {
        let texts = [("a", 0), ("a", 0), ("b", 0), ("c", 0), ("d", 0), ("e", 1)];
        let examples = texts.map(|(text, class)| Example::marked_up(text, class));
        let weights = TrainingSet::new(&examples.each_ref(), &[], 2).balanced_weights();
        let expected = [0.5, 0.5, 1.0, 1.0, 1.0, 2.0].map(|weight| weight * 5.0 / 6.0);
        assert!(weights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{weights:?}");
    }

    #[test]
    fn a_few_of_a_long_texts_words_stand_for_the_rest() {
        let example = Example::marked_up(&format!("{} [one two three four]", "la ".repeat(400)), 0);
        let words = Instance::new(&example.text, 0, example.word_marks()).words();
        let weight = |kind| words.iter().filter(|word| word.1 == kind).map(|word| word.2).sum::<f32>();
        assert_eq!((words.len(), weight(true), weight(false)), (36, 2.0, 20.0));
    }
}
