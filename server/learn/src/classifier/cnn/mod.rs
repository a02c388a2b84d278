//! `ra-cnn` (Zhang et al. 2016): a convolutional network learns which sentences are rationales, and
//! then classifies a text by the sum of its sentences, weighted by that.

mod network;
mod training;

use std::ops::Range;

use burn::prelude::*;
use network::{D_SENTENCE, Network, Sentences};
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::lexicon::Lexicon;
use r2a_shared::lstm::Lengths;
use r2a_shared::model::{Dropout, Init, matrix, values};
use r2a_shared::text::Tokenizer;
use training::RaCnn;

use super::calibration::Calibration;
use super::definition::{Definition, Supervision};
use super::selection::select_network;
use super::setting::DROPOUT;
use super::{Method, Model, ModelOutput, Text, normalized};

pub(super) const RA_CNN: Definition = Definition {
    title: Some("highlighted sentences"),
    is_neural: true,
    is_random: true,
    needs: Supervision::Rationales { plain: Method::Trans },
    grid: |_| &[(DROPOUT, &[0.5])],
    fit: |fit, train, dev| select_network(fit, &RaCnn(fit), train, dev),
    profiles: None,
    load: |reader, _, classes, device| Ok(Box::new(CnnModel::load(reader, classes, device)?)),
};

/// A longer sentence is read in parts, for pooling takes memory for a batch of the longest.
const MAX_SENTENCE_PIECES: usize = 50;

pub struct CnnModel {
    /// With the vectors as training left them.
    lexicon: Lexicon,
    network: Network,
    splitter: Splitter,
}

/// Knows the pieces that end a sentence.
#[derive(Clone)]
struct Splitter(Vec<u32>);

impl Splitter {
    fn new(lexicon: &Lexicon) -> Self {
        Self(lexicon.ids_of(&[".", "!", "?"]))
    }

    fn split(&self, ids: &[u32]) -> Vec<Range<usize>> {
        let sentences = ids.chunk_by(|a, b| !self.0.contains(a) || self.0.contains(b));
        let mut end = 0;
        let place = |part: &[u32]| {
            end += part.len();
            end - part.len()..end
        };
        sentences.flat_map(|sentence| sentence.chunks(MAX_SENTENCE_PIECES)).map(place).collect()
    }

    /// The texts' sentences, and how many each text has.
    fn pack<'a>(&self, texts: impl Iterator<Item = &'a [u32]>) -> (Sentences, Lengths) {
        let mut sentences = Vec::new();
        let counts = Lengths::new(texts.map(|ids| {
            let before = sentences.len();
            sentences.extend(self.split(ids).into_iter().map(|sentence| &ids[sentence]));
            sentences.len() - before
        }));
        (Sentences::new(sentences.into_iter()), counts)
    }
}

impl CnnModel {
    pub fn load(reader: &Reader, classes: usize, device: &Device) -> Result<Self, ArchiveError> {
        // Checked first, so that a header cannot ask for more memory than the file's weights take.
        reader.floats("model.output.weight", &[D_SENTENCE, classes])?;
        let lexicon = Lexicon::read(reader)?;
        let blank = Network::new(lexicon.width(), classes, &mut Init::new(0, "blank", device));
        Ok(Self { network: reader.module("model", blank)?, splitter: Splitter::new(&lexicon), lexicon })
    }
}

impl Model for CnnModel {
    /// A sentence's weight is spread evenly over its pieces.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput> {
        let (sentences, counts) = self.splitter.pack(texts.iter().map(|text| &text.pieces.ids[..]));
        let device = self.network.judge.weight.device();
        let vectors = matrix(self.lexicon.embed(&sentences.words), self.lexicon.width(), &device);
        let (logits, weights) =
            self.network.classify(self.network.encode(vectors, &sentences), &counts, &mut Dropout::off());
        let logits = values(logits);
        let weights = values(weights);
        let mut by_piece = (sentences.lengths.ranges().zip(weights)).flat_map(|(sentence, weight)| {
            std::iter::repeat_n(weight / sentence.len() as f32, sentence.len())
        });
        let output = |(text, logits): (&&Text, &[f32])| {
            let weights: Vec<_> = by_piece.by_ref().take(text.pieces.ids.len()).collect();
            ModelOutput::new(calibration.apply(logits), normalized(text.pieces.sum_by_word(&weights)))
        };
        texts.iter().zip(logits.chunks(logits.len() / texts.len())).map(output).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.lexicon.write(writer);
        writer.module("model", &self.network);
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        Some(&self.lexicon.tokenizer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_stops_ends_one_sentence_and_no_piece_is_lost() {
        let ids = [&[5, 0, 0, 6, 0][..], &[7; 60]].concat();
        assert_eq!(Splitter(vec![0]).split(&ids), [0..3, 3..5, 5..55, 55..65]);
    }
}
