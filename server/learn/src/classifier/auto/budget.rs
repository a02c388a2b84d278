//! The time that `auto` may take, and how much the pretrained models can read in it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::classifier::Text;
use crate::pretrained::Encoder;

/// Of the time that is left. The heads need the rest.
const READING_SHARE: f64 = 0.7;
/// If time is short, drop the slowest model before reading fewer training rows than this.
const MIN_ROWS: usize = 200;

/// When it ends, if it does.
pub struct Budget(Option<Instant>);

impl Budget {
    pub fn start(seconds: Option<f64>) -> Self {
        Self(seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds)))
    }

    pub fn end(&self) -> Option<Instant> {
        self.0
    }

    fn left(&self) -> Option<Duration> {
        Some(self.0?.saturating_duration_since(Instant::now()))
    }

    /// Keeps the encoders that there is time for. Gives how many of the first training rows they can read,
    /// and how many more words.
    pub fn fit_in_time(
        &self,
        encoders: &mut Vec<Arc<Encoder>>,
        train: &[&Text],
        dev: Option<&[&Text]>,
        left_out: &mut Vec<String>,
    ) -> (usize, usize) {
        let Some(left) = self.left() else { return (train.len(), usize::MAX) };
        let paces = encoders.iter().map(|encoder| if left.is_zero() { 1.0 } else { pace(encoder, train) });
        let mut paces: Vec<_> = paces.collect();
        let sizes = |texts: &[&Text]| texts.iter().map(|text| text.words.len()).collect::<Vec<_>>();
        let train = sizes(train);
        let dev = dev.map(sizes);
        while let Some(slowest) = (0..paces.len()).max_by(|&a, &b| paces[a].total_cmp(&paces[b])) {
            let words = READING_SHARE * self.left().unwrap_or(left).as_secs_f64() / paces.iter().sum::<f64>();
            if let Some(rows) = readable(words as usize, &train, dev.as_deref()) {
                if rows < train.len() {
                    left_out.push(format!(
                        "the pretrained models had time for {rows} of {} training rows",
                        train.len()
                    ));
                }
                return (
                    rows,
                    (words as usize).saturating_sub(train.iter().chain(dev.iter().flatten()).sum()),
                );
            }
            paces.remove(slowest);
            left_out.push(format!(
                "there was no time to read the texts with {}",
                encoders.remove(slowest).pin.name
            ));
        }
        (train.len(), 0)
    }
}

/// How many seconds `encoder` takes for a word, judged on the first sentences of `texts`.
fn pace(encoder: &Encoder, texts: &[&Text]) -> f64 {
    const WORDS: usize = 300;
    let mut sentences = Vec::new();
    let mut words = 0;
    for text in texts.iter().map(|text| text.for_encoder()) {
        if words >= WORDS {
            break;
        }
        let mut own = text.sentences();
        own.retain(|sentence| sentence.start < WORDS);
        words += own.last().map_or(0, |last| last.end);
        sentences.extend(text.spelt(&own, encoder));
    }
    let sentences: Vec<_> = sentences.iter().map(|sentence| &sentence.pieces.ids[..]).collect();
    // A GPU compiles its kernels on the first pass.
    encoder.states(&sentences[..1]);
    let start = Instant::now();
    encoder.states(&sentences);
    start.elapsed().as_secs_f64() / words as f64
}

/// How many training rows of these sizes fit in so many words, if that is enough. The dev rows
/// must all be read, and without them so must the training rows, on which the candidates are then scored.
fn readable(words: usize, train: &[usize], dev: Option<&[usize]>) -> Option<usize> {
    let mut room = words.checked_sub(dev.into_iter().flatten().sum())?;
    let rows = train
        .iter()
        .take_while(|&&size| room.checked_sub(size).inspect(|&left| room = left).is_some())
        .count();
    (rows == train.len() || dev.is_some() && rows >= MIN_ROWS).then_some(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_training_rows_that_are_not_scored_go_unread() {
        let train = [10; 1000];
        let dev = Some(&[10; 50][..]);
        let rows = [400, 2000, 3500, 10_500].map(|words| readable(words, &train, dev));
        assert_eq!(rows, [None, None, Some(300), Some(1000)]);
        assert_eq!([9990, 10_000].map(|words| readable(words, &train, None)), [None, Some(1000)]);
    }
}
