//! Active learning: a model that is quick enough to fit after every answer, and says which texts would teach most.
//!
//! It is a kernel ridge regression on a text's pretrained vectors and its words. `docs/choosing.md` has the method.

mod choosing;
mod kernel;
mod lessons;
mod reading;
mod reviewing;
mod ridge;
mod searching;
mod space;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use choosing::Outlook;
pub use lessons::{Lesson, Marks, Subject};
use reading::{Reader, Reading};
pub use reviewing::Guess;
use space::Space;

use crate::pretrained::Encoder;

/// Names a text, for the caller.
pub type Key = i64;

/// About so many bytes of text are read in one batch.
const BATCH_BYTES: usize = 12_000;

pub struct ActiveLearner {
    reader: Reader,
    texts: BTreeMap<Key, Reading>,
    unread: HashMap<Key, String>,
    /// The order in which to read them. It may also have keys that have since been read or removed.
    queue: VecDeque<Key>,
    space: Space,
    subjects: Vec<Subject>,
    /// The subjects' highlights and examples.
    phrases: HashMap<String, Reading>,
    /// By subject.
    outlooks: Vec<Outlook>,
}

impl ActiveLearner {
    /// With no encoder, it has only the texts' words to go by.
    pub fn new(encoders: Vec<Arc<Encoder>>) -> Self {
        Self {
            space: Space::new(encoders.iter().map(|encoder| encoder.width()).collect()),
            reader: Reader(encoders),
            texts: BTreeMap::new(),
            unread: HashMap::new(),
            queue: VecDeque::new(),
            subjects: Vec::new(),
            phrases: HashMap::new(),
            outlooks: Vec::new(),
        }
    }

    /// A text counts for nothing until [`Self::read`] has reached it.
    pub fn add(&mut self, texts: Vec<(Key, String)>) {
        self.remove(&texts.iter().map(|text| text.0).collect::<Vec<_>>());
        self.queue.extend(texts.iter().map(|text| text.0));
        self.unread.extend(texts);
    }

    pub fn remove(&mut self, keys: &[Key]) {
        for key in keys {
            self.unread.remove(key);
            self.texts.remove(key).inspect(|reading| self.space.count(reading, -1));
        }
    }

    /// Reads texts for about so long, the lessons' first, and gives how many are left.
    pub fn read(&mut self, time: Duration) -> usize {
        let start = Instant::now();
        while !self.unread.is_empty() {
            let mut batch = Vec::new();
            let mut bytes = 0;
            while bytes < BATCH_BYTES
                && let Some(key) = self.queue.pop_front()
            {
                batch.extend(self.unread.remove_entry(&key).inspect(|(_, text)| bytes += text.len()));
            }
            let (keys, texts): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            for (key, reading) in keys.into_iter().zip(self.reader.texts(&texts)) {
                self.space.count(&reading, 1);
                self.texts.insert(key, reading);
            }
            self.outlooks.iter_mut().for_each(Outlook::outdate);
            if start.elapsed() >= time {
                break;
            }
        }
        self.unread.len()
    }

    /// Takes all that is known of each question, in the place of what was.
    pub fn teach(&mut self, subjects: Vec<Subject>) {
        self.outlooks.resize_with(subjects.len(), Outlook::default);
        for (place, subject) in subjects.iter().enumerate() {
            match self.subjects.get(place) {
                Some(earlier) if earlier == subject => {}
                Some(earlier) if earlier.labels == subject.labels => self.outlooks[place].outdate(),
                _ => self.outlooks[place] = Outlook::default(),
            }
            self.read_first(subject.lessons.iter().map(|lesson| lesson.key));
        }
        self.subjects = subjects;
    }

    /// Says whether any of them is unread.
    fn read_first(&mut self, keys: impl Iterator<Item = Key>) -> bool {
        let before = self.queue.len();
        keys.filter(|key| self.unread.contains_key(key)).for_each(|key| self.queue.push_front(key));
        self.queue.len() > before
    }

    /// Those that have been read.
    fn readings(&self, keys: &[Key]) -> (Vec<Key>, Vec<&Reading>) {
        keys.iter().filter_map(|key| Some((*key, self.texts.get(key)?))).unzip()
    }

    /// For each of some other texts, a score for each of a subject's labels. A higher one is likelier.
    pub fn scores(&mut self, subject: usize, texts: &[String]) -> Vec<Vec<f32>> {
        self.read_phrases(subject);
        let readings = self.reader.texts(texts);
        self.fit(subject, |_, _| true).scores(&self.space, &readings.iter().collect::<Vec<_>>())
    }

    /// The part of each text's features that the pretrained models give.
    pub fn vectors(&self, texts: &[String]) -> Vec<Vec<f32>> {
        self.reader.texts(texts).iter().map(|reading| self.space.features(reading).vector).collect()
    }
}
