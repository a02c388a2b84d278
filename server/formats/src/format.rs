use std::path::Path;

use serde::Deserialize;

use super::Unit;
use super::lines::plain_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Jsonl,
    Json,
    Csv,
    Tsv,
    Xlsx,
    /// A text on each line
    Text,
    Doccano,
    LabelStudio,
    /// The labelling XML that goes with a label-studio export
    LabelStudioConfig,
    Prodigy,
    /// A folder
    Eraser,
}

impl Format {
    /// The format that the ending of a file's name stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match plain_name(path).rsplit_once('.')?.1 {
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "xlsx" | "xlsm" | "xls" | "ods" => Some(Self::Xlsx),
            "txt" => Some(Self::Text),
            _ => None,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Jsonl | Self::Doccano | Self::Prodigy | Self::Eraser => "jsonl",
            Self::Json | Self::LabelStudio => "json",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Xlsx => "xlsx",
            Self::Text => "txt",
            Self::LabelStudioConfig => "xml",
        }
    }

    /// Whether it holds answers, but has no place for an exclusion or a settled label.
    pub fn loses_rulings(self) -> bool {
        match self {
            Self::Doccano | Self::LabelStudio | Self::Prodigy | Self::Eraser => true,
            Self::Jsonl | Self::Json | Self::Csv | Self::Tsv | Self::Xlsx => false,
            Self::Text | Self::LabelStudioConfig => false,
        }
    }

    /// What the format's offsets count unless the user says otherwise.
    pub fn unit(self) -> Unit {
        if self == Self::Doccano { Unit::Utf16 } else { Unit::CodePoints }
    }
}
