//! A trained R2A in one file, with all that is needed to run it and to credit it.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::archive::{ArchiveError, Header, Reader, Writer};
use crate::lexicon::Lexicon;
use crate::model::{Init, R2a};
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
    const VERSION: u32 = 1;
}

impl Bundle {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.lexicon.write(&mut writer);
        writer.module("model", &self.model);
        writer.finish(&self.info)
    }

    pub fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self, ArchiveError> {
        let (reader, info) = Reader::open::<BundleInfo>(bytes)?;
        let lexicon = Lexicon::read(&reader)?;
        // Checked first, so that a header cannot ask for more memory than the file's weights take.
        for (index, task) in info.tasks.iter().enumerate() {
            reader.floats(&format!("model.heads.{index}.output.bias"), &[task.output.width().max(1)])?;
        }
        let outputs = info.tasks.iter().map(|task| task.output.width().max(1));
        let blank = R2a::new(lexicon.width(), outputs, &mut Init::new(0, "blank", device));
        Ok(Self { model: reader.module("model", blank)?, info, lexicon })
    }
}
