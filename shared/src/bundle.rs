//! A trained R2A in one file, with all that is needed to run it and to credit it.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::archive::{ArchiveError, Header, Reader, Writer};
use crate::lexicon::Lexicon;
use crate::model::{Head, Init, R2a};
use crate::protocol::ModelSummary;

pub struct Bundle {
    pub info: BundleInfo,
    pub lexicon: Lexicon,
    pub model: R2a,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BundleInfo {
    /// The source tasks, in the order of the model's heads.
    pub tasks: Vec<Task>,
    /// Who made the word vectors. It follows them into every bundle that reuses them.
    pub vectors_credit: String,
    pub data_credits: Vec<String>,
    /// The settings and dev figures of the run, for people to read.
    pub training: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub output: Output,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    Classes(Vec<String>),
    /// One sigmoid, whose 0 and 1 stand for these ratings.
    Rating {
        low: f64,
        high: f64,
    },
}

impl Output {
    pub fn width(&self) -> usize {
        match self {
            Self::Classes(names) => names.len(),
            Self::Rating { .. } => 1,
        }
    }
}

impl BundleInfo {
    /// A bundle with no task has learnt one project's answers, so no classifier may start from it.
    pub fn is_for_display_only(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn credits(&self) -> Vec<String> {
        self.data_credits.iter().chain([&self.vectors_credit]).cloned().collect()
    }

    pub fn summary(&self) -> ModelSummary {
        ModelSummary {
            tasks: self.tasks.iter().map(|task| task.name.clone()).collect(),
            credits: self.credits(),
        }
    }
}

impl Header for BundleInfo {
    const KIND: &str = "bundle";
    /// In version 2 a vocabulary can keep accents, and a bundle can be for display only.
    const VERSION: u32 = 2;
}

/// The headers of the two files that a page downloads in a bundle's place.
#[derive(Serialize, Deserialize)]
struct Start(BundleInfo);

#[derive(Serialize, Deserialize)]
struct Table;

impl Header for Start {
    const KIND: &str = "bundle's start";
    const VERSION: u32 = 1;
}

impl Header for Table {
    const KIND: &str = "bundle's table";
    const VERSION: u32 = 1;
}

impl Bundle {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.lexicon.write(&mut writer);
        writer.module("model", &self.model);
        writer.finish(&self.info)
    }

    /// Whether the text seems to be in another language than the bundle's. A project's own has the project's.
    pub fn is_unfamiliar(&self, text: &str) -> bool {
        !self.info.is_for_display_only() && self.lexicon.tokenizer.is_unfamiliar(text)
    }

    pub fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self, ArchiveError> {
        let (reader, info) = Reader::open::<BundleInfo>(bytes)?;
        Self::read(&reader, info, Lexicon::read(&reader)?, device)
    }

    /// The bundle as a small start, which can read only the pieces `ids`, and the table that completes it.
    pub fn to_parts(&self, ids: &[u32]) -> [Vec<u8>; 2] {
        let mut start = Writer::default();
        let mut table = Writer::default();
        let mut ids = [ids, &[self.lexicon.tokenizer.unknown()]].concat();
        ids.sort_unstable();
        ids.dedup();
        self.lexicon.write_start(&mut start, &ids);
        start.module("model", &self.model);
        self.lexicon.write_table(&mut table);
        [start.finish(&Start(self.info.clone())), table.finish(&Table)]
    }

    /// Until [`Self::complete`], ask [`Lexicon::has`] before reading a text.
    pub fn from_start(bytes: &[u8], device: &Device) -> Result<Self, ArchiveError> {
        let (reader, Start(info)) = Reader::open(bytes)?;
        Self::read(&reader, info, Lexicon::read_start(&reader)?, device)
    }

    pub fn complete(&mut self, table: &[u8]) -> Result<(), ArchiveError> {
        self.lexicon.complete(&Reader::open::<Table>(table)?.0)
    }

    fn read(
        reader: &Reader,
        info: BundleInfo,
        lexicon: Lexicon,
        device: &Device,
    ) -> Result<Self, ArchiveError> {
        let outputs: Vec<_> = info.tasks.iter().map(|task| task.output.width().max(1)).collect();
        for (index, &width) in outputs.iter().enumerate() {
            Head::check_stored(reader, &format!("model.heads.{index}"), width)?;
        }
        let blank = R2a::new(lexicon.width(), outputs, &mut Init::new(0, "blank", device));
        Ok(Self { model: reader.module("model", blank)?, info, lexicon })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_reads_its_own_pieces_and_only_its_own_table_makes_it_whole() {
        let bytes = include_bytes!("../../static/default.r2a");
        let device = Device::flex();
        let mut whole = Bundle::from_bytes(bytes, &device).unwrap();
        let [start, table] = whole.to_parts(&[9_000, 2_000, 9_000]);
        let mut bundle = Bundle::from_start(&start, &device).unwrap();
        assert!(bundle.lexicon.has(&[2_000, 9_000]) && !bundle.lexicon.has(&[2_000, 2_001]));
        assert_eq!(bundle.lexicon.embed(&[9_000]), whole.lexicon.embed(&[9_000]));
        assert!(start.len() < 1_700_000 && Bundle::from_bytes(&start, &device).is_err());

        whole.lexicon = whole.lexicon.with_vectors(&[2_000], &[1.0; 128]);
        let refusal = bundle.complete(&whole.to_parts(&[])[1]).unwrap_err();
        assert!(refusal.to_string().contains("another bundle"));
        bundle.complete(&table).unwrap();
        assert!(bundle.to_bytes() == bytes);
    }

    #[test]
    fn a_head_is_not_made_on_the_strength_of_its_bias() {
        let info = BundleInfo {
            tasks: vec![Task { name: "stars".into(), output: Output::Rating { low: 1.0, high: 5.0 } }],
            vectors_credit: String::new(),
            data_credits: Vec::new(),
            training: serde_json::Value::Null,
        };
        let mut writer = Writer::default();
        Lexicon::new("[UNK]".into(), &[1.0]).unwrap().write(&mut writer);
        writer.floats("model.heads.0.output.bias", &[1], &[0.0]);
        let refusal = Bundle::from_bytes(&writer.finish(&info), &Device::flex()).err().unwrap();
        assert!(refusal.to_string().contains("`model.heads.0.output.weight` is missing"), "{refusal}");
    }
}
