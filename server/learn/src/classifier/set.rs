//! The classifiers of several questions, as one file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use r2a_formats::{Label, Names, Row};
use r2a_shared::api::{Codebook, Prediction};
use r2a_shared::archive::{ArchiveError, Header, Reader, Writer};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Classification, Classifier, ClassifierInfo, QuestionClassifier, Subject};
use crate::Runtime;
use crate::pretrained::{Encoder, Purpose};
use crate::progress::Progress;

/// So many texts' vectors are kept while each part reads them.
const SHARED_TEXTS: usize = 64;
const TEXTS_AT_ONCE: usize = 256;

/// What `r2a fit` and a training job make. However many parts it has, a pretrained model reads each text once.
pub struct ClassifierSet {
    pub questions: Vec<QuestionClassifier>,
    /// Those that its parts share.
    encoders: Vec<Arc<Encoder>>,
    /// A hash of each file that it was loaded from.
    pub hashes: Vec<String>,
}

/// Each part is then a whole classifier's file, within this one. A file with no `questions` is one such part.
#[derive(Serialize, Deserialize)]
struct SetHeader {
    #[serde(default)]
    questions: Vec<Subject>,
}

impl Header for SetHeader {
    const KIND: &str = ClassifierInfo::KIND;
    const VERSION: u32 = ClassifierInfo::VERSION;
}

fn part_name(question: usize, part: usize) -> String {
    format!("question.{question}.part.{part}")
}

/// A question, with the files of its parts.
type Packed<'a> = (Subject, Vec<&'a [u8]>);

fn unpacked(bytes: &[u8]) -> Result<Vec<Packed<'_>>, ArchiveError> {
    let (reader, SetHeader { questions }) = Reader::open(bytes)?;
    if questions.is_empty() {
        return Ok(vec![(Subject::default(), vec![bytes])]);
    }
    let with_parts = |(question, subject): (usize, Subject)| {
        let count = subject.any_of.as_ref().map_or(1, |any_of| any_of.labels.len());
        let parts = (0..count).map(|part| Ok(reader.bytes(&part_name(question, part), Dtype::U8)?.data()));
        Ok((subject, parts.collect::<Result<_, ArchiveError>>()?))
    };
    questions.into_iter().enumerate().map(with_parts).collect()
}

impl ClassifierSet {
    /// `runtime` is the one that they were fitted with.
    pub fn new(questions: Vec<QuestionClassifier>, runtime: &Runtime) -> Self {
        Self { encoders: runtime.encoder_cache.remembering_encoders(), ..Self::apart(questions) }
    }

    /// Of parts that share no pretrained model.
    pub(super) fn apart(questions: Vec<QuestionClassifier>) -> Self {
        Self { questions, encoders: Vec::new(), hashes: Vec::new() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Classifier> {
        self.questions.iter().flat_map(|question| &question.parts)
    }

    /// The names of the pretrained models that it reads with.
    pub fn pretrained(&self) -> BTreeSet<String> {
        let choices = self.parts().flat_map(|part| &part.info.outcome.auto);
        choices.flat_map(|choice| &choice.pretrained).map(|pin| pin.name.clone()).collect()
    }

    /// The classifier itself, if this is only one, for a question with no name.
    pub fn plain(&self) -> Option<&Classifier> {
        match &self.questions[..] {
            [only] if only.subject == Subject::default() => only.parts.first(),
            _ => None,
        }
    }

    /// The questions that it answers.
    pub fn codebook(&self) -> Codebook {
        let mut codebook = Codebook::default();
        for mut question in self.questions.iter().map(QuestionClassifier::question) {
            question.only_if.take_if(|condition| codebook.question(&condition.question).is_none());
            codebook.questions.push(question);
        }
        codebook
    }

    /// The question that is named, or all of them if none is.
    pub fn only(mut self, question: Option<&str>) -> Result<Self> {
        if question.is_some() {
            let place =
                Names::new(&self.codebook()).question(question).map_err(|cause| anyhow!("{cause}"))?;
            self.questions = vec![self.questions.swap_remove(place)];
        }
        Ok(self)
    }

    /// Replaces the file whole, or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        r2a_files::write_whole(path, &self.to_bytes())
    }

    /// Its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        if let Some(classifier) = self.plain() {
            return classifier.to_bytes();
        }
        let mut writer = Writer::default();
        for (place, question) in self.questions.iter().enumerate() {
            for (part, bytes) in question.parts.iter().map(Classifier::to_bytes).enumerate() {
                writer.bytes(&part_name(place, part), Dtype::U8, &[bytes.len()], bytes);
            }
        }
        let questions = self.questions.iter().map(|question| question.subject.clone()).collect();
        writer.finish(&SetHeader { questions })
    }

    /// Opens files of any format version, as one set.
    pub fn load(paths: &[impl AsRef<Path>], runtime: &Runtime) -> Result<Self> {
        let files = paths.iter().map(|path| r2a_files::read(path.as_ref())).collect::<Result<Vec<_>>>()?;
        let names =
            || paths.iter().map(|path| path.as_ref().display().to_string()).collect::<Vec<_>>().join(", ");
        Self::from_files(&files, runtime).with_context(|| format!("cannot use {}", names()))
    }

    /// [`load`](Self::load), from memory.
    pub fn from_files(files: &[impl AsRef<[u8]>], runtime: &Runtime) -> Result<Self> {
        let stored =
            files.iter().map(|bytes| unpacked(bytes.as_ref())).collect::<Result<Vec<_>, _>>()?.concat();
        let count: usize = stored.iter().map(|(_, parts)| parts.len()).sum();
        let runtime = if count > 1 { &runtime.remembering() } else { runtime };
        let question = |(subject, parts): Packed| {
            let parts = parts
                .into_iter()
                .map(|bytes| Classifier::from_bytes(bytes, runtime))
                .collect::<Result<Vec<_>>>()?;
            let says_yes_or_no = |part: &Classifier| part.info.classes == [false, true].map(Label::Flag);
            ensure!(
                subject.any_of.is_none() || !parts.is_empty() && parts.iter().all(says_yes_or_no),
                ArchiveError::damaged("questions", "does not fit its parts")
            );
            Ok(QuestionClassifier { subject, parts })
        };
        let hashes = files.iter().map(|bytes| hex::encode(Sha256::digest(bytes))).collect();
        Ok(Self { hashes, ..Self::new(stored.into_iter().map(question).collect::<Result<_>>()?, runtime) })
    }

    /// For each of the questions at these places, a prediction for each row. It takes no notice of conditions.
    pub fn predict_rows(&self, questions: &[usize], rows: &[Row]) -> Result<Vec<Vec<Prediction>>> {
        let mut all = vec![Vec::new(); questions.len()];
        for rows in self.batches(rows) {
            for (predictions, &question) in all.iter_mut().zip(questions) {
                predictions.extend(self.questions[question].predict_rows(rows)?);
            }
        }
        Ok(all)
    }

    /// For each part, a classification of each row. None may be empty.
    pub(super) fn classify_by_part(
        &self,
        rows: &[Row],
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<Classification>>> {
        progress.begin("Labelling a sample of the texts", Some(rows.len()));
        let mut all: Vec<_> = self.parts().map(|_| Vec::new()).collect();
        for rows in self.batches(rows) {
            for (own, part) in all.iter_mut().zip(self.parts()) {
                own.extend(part.predict_all(&part.texts_of(rows)?).flatten());
            }
            progress.reached(all.first().map_or(0, Vec::len));
        }
        Ok(all)
    }

    /// The rows in batches. Before each, the shared encoders drop the vectors of the one before.
    fn batches<'a>(&'a self, rows: &'a [Row]) -> impl Iterator<Item = &'a [Row]> {
        let batches = rows.chunks(if self.encoders.is_empty() { TEXTS_AT_ONCE } else { SHARED_TEXTS });
        batches.inspect(|_| self.encoders.iter().for_each(|encoder| encoder.forget(&[Purpose::Prediction])))
    }
}
