//! A classifier of two classes that is small enough to fit during a drag.
//!
//! Each word gives each class a linear score, and a text's logit is their log-sum-exp. A highlight adds one loss:
//! its words should vote for the text's class, and the other words for neither.

use super::Guess;
use crate::live::softmax;

const STEPS: i32 = 150;
const RATE: f32 = 0.05;
const PENALTY: f32 = 0.05;
const HIGHLIGHT_WEIGHT: f32 = 0.5;

/// A vector for each word of a text. The last value of each is 1, for the bias.
pub type Words = Vec<Vec<f32>>;

pub struct Example<'a> {
    pub words: &'a Words,
    pub class: usize,
    /// By word. With none set, only the label counts.
    pub marks: &'a [bool],
}

/// Each class's weights.
pub struct Votes([Vec<f32>; 2]);

/// Centres the states on those of `train`, scales them to a mean squared length of 1 there, and adds the bias's 1.
pub fn standardize(train: &mut [Words], test: &mut [Words]) {
    let count = train.iter().map(Vec::len).sum::<usize>() as f32;
    let mut centre = vec![0.0; train[0][0].len()];
    train.iter().flatten().for_each(|word| add_scaled(&mut centre, word, 1.0 / count));
    train.iter_mut().chain(&mut *test).flatten().for_each(|word| add_scaled(word, &centre, -1.0));
    let length = (train.iter().flatten().map(|word| dot(word, word)).sum::<f32>() / count).sqrt().max(1e-6);
    for word in train.iter_mut().chain(test).flatten() {
        word.iter_mut().for_each(|value| *value /= length);
        word.push(1.0);
    }
}

impl Votes {
    /// By Adam, on all the examples at each step.
    pub fn fit(examples: &[Example]) -> Self {
        let width = examples[0].words[0].len();
        let mut votes = Self([vec![0.0; width], vec![0.0; width]]);
        let mut moments = vec![(0.0, 0.0); 2 * width];
        for step in 1..=STEPS {
            let gradient = votes.gradient(examples);
            let [mean_scale, square_scale] = [0.9f32, 0.999].map(|decay| 1.0 / (1.0 - decay.powi(step)));
            let weights = votes.0.iter_mut().flatten().zip(gradient.iter().flatten());
            for ((weight, slope), (mean, square)) in weights.zip(&mut moments) {
                *mean += 0.1 * (slope - *mean);
                *square += 0.001 * (slope * slope - *square);
                *weight -= RATE * *mean * mean_scale / ((*square * square_scale).sqrt() + 1e-8);
            }
        }
        votes
    }

    pub fn guess(&self, words: &Words) -> Guess {
        let shares = shares(&self.scores(words));
        let class = usize::from(shares[1].iter().sum::<f32>() > 0.5);
        let total: f32 = shares[class].iter().sum();
        Guess { class, weights: shares[class].iter().map(|share| share / total).collect() }
    }

    fn scores(&self, words: &Words) -> [Vec<f32>; 2] {
        self.0.each_ref().map(|weights| words.iter().map(|word| dot(weights, word)).collect())
    }

    fn gradient(&self, examples: &[Example]) -> [Vec<f32>; 2] {
        let penalty = |weights: &Vec<f32>| {
            weights[..weights.len() - 1]
                .iter()
                .map(|weight| 2.0 * PENALTY * weight)
                .chain([0.0])
                .collect::<Vec<_>>()
        };
        let mut gradient = self.0.each_ref().map(penalty);
        for example in examples {
            for (own, slopes) in gradient.iter_mut().zip(example.slopes(&self.scores(example.words))) {
                example.words.iter().zip(slopes).for_each(|(word, slope)| add_scaled(own, word, slope));
            }
        }
        gradient
    }
}

impl Example<'_> {
    /// Of its loss, by each word's score for each class.
    fn slopes(&self, scores: &[Vec<f32>; 2]) -> [Vec<f32>; 2] {
        let mut slopes = shares(scores);
        add_scaled(&mut slopes[self.class], &softmax(&scores[self.class]), -1.0);
        let marked = self.marks.iter().filter(|&&mark| mark).count();
        if marked == 0 {
            return slopes;
        }
        for (word, &mark) in self.marks.iter().enumerate() {
            let alike = if mark { marked } else { self.marks.len() - marked };
            let chances = softmax(&[scores[0][word], scores[1][word], 0.0]);
            for (class, own) in slopes.iter_mut().enumerate() {
                let wanted = f32::from(mark && class == self.class);
                own[word] += HIGHLIGHT_WEIGHT * (chances[class] - wanted) / (alike as f32).sqrt();
            }
        }
        slopes
    }
}

/// One softmax over both classes' scores. A class's shares sum to its probability.
fn shares(scores: &[Vec<f32>; 2]) -> [Vec<f32>; 2] {
    let mut first = softmax(&scores.concat());
    let second = first.split_off(scores[0].len());
    [first, second]
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f32], values: &[f32], scale: f32) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_highlight_says_which_of_two_words_explains_the_label() {
        let word = |axis: usize, value: f32| {
            (0..3).map(|own| if own == 2 { 1.0 } else { value * f32::from(own == axis) }).collect()
        };
        // In training the second word is the stronger sign of the class, and in the test it misleads.
        let texts: [Words; 2] = [-1.0, 1.0].map(|sign| vec![word(0, sign), word(1, 2.0 * sign)]);
        let test = vec![word(0, 1.0), word(1, -2.0)];
        let guess = |marks: &[bool]| {
            Votes::fit(&[0, 1].map(|class| Example { words: &texts[class], class, marks })).guess(&test)
        };
        assert_eq!(guess(&[false, false]).class, 0);
        let Guess { class, weights } = guess(&[true, false]);
        assert!(class == 1 && weights[0] > 0.7, "{class} {weights:?}");
    }
}
