//! Which texts would teach most, by uncertainty herding (Bae, Oliveira and Sutherland 2025).
//!
//! A text is worth the uncertainty of all those that it is more like than any answered one is. So the first texts
//! are spread over the corpus, later ones lie where the model is unsure, and a near-copy is worth nothing.

use std::collections::{BinaryHeap, HashMap};
use std::time::{Duration, Instant};

use r2a_shared::random::seeded;
use rand::RngExt;

use super::kernel::Kernel;
use super::{ActiveLearner, Key, Subject};

/// With fewer lessons, every text is taken to be as uncertain as any other.
const FIRST_LESSONS: usize = 8;
/// Uncertainty falls by a factor of e over this share of the median margin.
const TEMPERATURE: f32 = 0.5;
/// So many texts stand for all. The uncertain ones are likelier to be among them.
const SAMPLE: usize = 1_500;
/// What is left of a text's uncertainty if the question seems not to apply to it.
const UNLIKELY: f32 = 0.05;
/// Once this has passed, the other subjects keep their last outlooks until the next choice.
const REFIT_TIME: Duration = Duration::from_millis(1_500);

/// What a subject's last fit made of the open texts.
#[derive(Default)]
pub(super) struct Outlook {
    /// Each one's uncertainty, which is 1 on average, and its likeliest labels.
    texts: HashMap<Key, (f32, Vec<usize>)>,
    made: Option<Instant>,
    is_current: bool,
}

impl Outlook {
    pub fn outdate(&mut self) {
        self.is_current = false;
    }
}

/// By text, with a mean of 1. Each of the subject's decisions has an equal part in it.
fn uncertainties(subject: &Subject, scores: &[Vec<f32>]) -> Vec<f32> {
    let margins: Vec<_> = scores.iter().map(|scores| subject.margins(scores)).collect();
    let decisions = margins.first().map_or(0, Vec::len);
    let mut all = vec![0.0; scores.len()];
    for decision in 0..decisions {
        let own: Vec<_> = margins.iter().map(|margins| margins[decision]).collect();
        let median = *own.clone().select_nth_unstable_by(own.len() / 2, f32::total_cmp).1;
        let own: Vec<_> =
            own.iter().map(|margin| (-margin / (TEMPERATURE * median).max(1e-6)).exp()).collect();
        let scale = own.len() as f32 / decisions as f32 / own.iter().sum::<f32>();
        all.iter_mut().zip(own).for_each(|(sum, own)| *sum += scale * own);
    }
    all
}

/// Priority sampling (Duffield, Lund and Thorup 2007): places, each with a weight that stands for those left out too.
fn sample(keys: &[Key], weights: &[f32]) -> Vec<(usize, f32)> {
    let priority =
        |place: usize| weights[place] / seeded(0, "herding", keys[place] as usize).random_range(1e-6..1.0);
    let mut all: Vec<_> = (0..keys.len()).map(|place| (priority(place), place)).collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = all.get(SAMPLE).map_or(0.0, |next| next.0);
    all.into_iter().take(SAMPLE).map(|(_, place)| (place, weights[place].max(least))).collect()
}

/// Greedily, the rows of `likeness` that raise the weighted `cover` most. A gain can only fall, so few are worked out again.
fn herd(likeness: &[f32], weights: &[f32], mut cover: Vec<f32>, count: usize) -> Vec<usize> {
    /// Less is only rounding.
    const LEAST_GAIN: f32 = 1e-3;
    let row = |place: usize| &likeness[place * weights.len()..][..weights.len()];
    // The bits of a float that is not negative are in its order.
    let gain = |place: usize, cover: &[f32]| {
        let gains = row(place).iter().zip(cover).zip(weights);
        gains.map(|((own, cover), weight)| weight * (own - cover).max(0.0)).sum::<f32>().abs().to_bits()
    };
    let mut gains: BinaryHeap<_> = (0..weights.len()).map(|place| (gain(place, &cover), place)).collect();
    let mut chosen = Vec::new();
    while chosen.len() < count
        && let Some((earlier, place)) = gains.pop().filter(|best| f32::from_bits(best.0) > LEAST_GAIN)
    {
        match gain(place, &cover) {
            present if present < earlier => gains.push((present, place)),
            _ => {
                cover.iter_mut().zip(row(place)).for_each(|(cover, own)| *cover = cover.max(*own));
                chosen.push(place);
            }
        }
    }
    chosen
}

impl ActiveLearner {
    /// Up to `count` of the `open` texts, the best first. The `covered` ones have answers, or are about to.
    pub fn choose(&mut self, open: &[Key], covered: &[Key], count: usize) -> Vec<Key> {
        self.refit(open);
        let (keys, readings) = self.readings(open);
        let weights: Vec<_> = keys.iter().map(|&key| self.uncertainty(key)).collect();
        let (places, weights): (Vec<_>, Vec<_>) = sample(&keys, &weights).into_iter().unzip();
        let sampled: Vec<_> = places.iter().map(|&place| readings[place]).collect();
        let kernel = Kernel::new(&self.space, &sampled);
        let mut cover = vec![0.0f32; sampled.len()];
        for row in kernel.likeness(&self.space, &self.readings(covered).1).chunks(sampled.len().max(1)) {
            cover.iter_mut().zip(row).for_each(|(cover, own)| *cover = cover.max(*own));
        }
        let chosen = herd(&kernel.likeness(&self.space, &sampled), &weights, cover, count);
        chosen.into_iter().map(|place| keys[places[place]]).collect()
    }

    /// The subjects whose outlooks are oldest come first.
    fn refit(&mut self, open: &[Key]) {
        let start = Instant::now();
        let is_due = |&place: &usize| self.subjects[place].is_asked && !self.outlooks[place].is_current;
        let mut due: Vec<_> = (0..self.subjects.len()).filter(is_due).collect();
        due.sort_by_key(|&place| self.outlooks[place].made);
        for place in due.into_iter().take_while(|_| start.elapsed() < REFIT_TIME) {
            let mut texts = HashMap::new();
            if self.subjects[place].lessons.len() >= FIRST_LESSONS {
                self.read_phrases(place);
                let (keys, readings) = self.readings(open);
                let scores = self.fit(place, |_, _| true).scores(&self.space, &readings);
                let subject = &self.subjects[place];
                let labels = scores.iter().map(|scores| subject.decide(scores));
                texts.extend(keys.into_iter().zip(uncertainties(subject, &scores).into_iter().zip(labels)));
            }
            self.outlooks[place] = Outlook { texts, made: Some(Instant::now()), is_current: true };
        }
    }

    /// Summed over the subjects.
    fn uncertainty(&self, key: Key) -> f32 {
        let own = |(subject, outlook): (&Subject, &Outlook)| {
            let is_ruled_out = subject.only_if.as_ref().is_some_and(|(parent, opening)| {
                let likeliest = self.outlooks[*parent].texts.get(&key);
                likeliest.is_some_and(|(_, labels)| !labels.iter().any(|label| opening.contains(label)))
            });
            outlook.texts.get(&key).map_or(1.0, |own| own.0) * if is_ruled_out { UNLIKELY } else { 1.0 }
        };
        self.subjects.iter().zip(&self.outlooks).filter(|(subject, _)| subject.is_asked).map(own).sum()
    }
}
