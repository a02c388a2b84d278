//! The figures that `r2a compare` hands to the classroom, as `classroom.json`.

use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exhibits {
    pub curves: Vec<Curves>,
    pub maps: Vec<DomainMap>,
    pub markings: Vec<Marking>,
}

/// One task's test accuracy by the size of the training set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    pub task: String,
    pub about: String,
    pub seeds: usize,
    pub test_rows: usize,
    pub lines: Vec<Curve>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub name: String,
    pub points: Vec<Accuracy>,
    /// The curve that this one is measured against, and the rows that it needs to match this one's last point.
    pub matched_by: Option<(String, String)>,
}

/// In per cent, over the seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub rows: usize,
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// Texts of two domains, placed by t-SNE.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DomainMap {
    pub name: String,
    pub about: String,
    /// The per cent of a text's nearest neighbours that are of the other domain.
    pub mixing: f64,
    pub source: Vec<PlacedText>,
    pub target: Vec<PlacedText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedText {
    pub at: [f32; 2],
    pub text: String,
}

/// One text, as the annotator model expects each annotator to mark it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marking {
    pub about: String,
    pub text: String,
    pub label: String,
    pub markers: Vec<Marker>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    pub name: String,
    pub description: String,
    /// Each word's probability of being marked.
    pub chances: Vec<f32>,
    /// As many of the likeliest words as are expected.
    pub marks: Vec<bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum ExhibitsError {
    #[error("the file is damaged, or is not the classroom.json that `r2a compare` writes")]
    Unreadable,
    #[error("the file has format version {0}, and this r2a reads up to {FORMAT_VERSION}: update r2a")]
    Newer(u32),
    #[error("the file has no figures: only experiments of the kinds curves, alignment and styles give any")]
    Empty,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    r2a_classroom: u32,
    #[serde(flatten)]
    content: T,
}

impl Exhibits {
    pub fn extend(&mut self, more: Self) {
        self.curves.extend(more.curves);
        self.maps.extend(more.maps);
        self.markings.extend(more.markings);
    }

    pub fn to_json(&self) -> String {
        let file = Versioned { r2a_classroom: FORMAT_VERSION, content: self };
        serde_json::to_string(&file).expect("the figures are plain data") + "\n"
    }

    pub fn from_json(text: &str) -> Result<Self, ExhibitsError> {
        let file: Versioned<serde_json::Value> =
            serde_json::from_str(text).map_err(|_| ExhibitsError::Unreadable)?;
        if file.r2a_classroom > FORMAT_VERSION {
            return Err(ExhibitsError::Newer(file.r2a_classroom));
        }
        let exhibits: Self = serde_json::from_value(file.content).map_err(|_| ExhibitsError::Unreadable)?;
        let fits = |marking: &Marking| {
            let words = crate::text::words(&marking.text).count();
            marking.markers.iter().all(|marker| marker.chances.len() == words && marker.marks.len() == words)
        };
        match exhibits {
            _ if exhibits == Self::default() => Err(ExhibitsError::Empty),
            _ if !exhibits.markings.iter().all(fits) => Err(ExhibitsError::Unreadable),
            _ => Ok(exhibits),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILT_IN: &str = include_str!("../../../static/classroom.json");

    #[test]
    fn the_built_in_figures_have_every_kind() {
        let Exhibits { curves, maps, markings } = Exhibits::from_json(BUILT_IN).unwrap();
        assert!(!curves.is_empty() && !maps.is_empty() && !markings.is_empty());
    }

    #[test]
    fn a_file_that_cannot_be_shown_says_why() {
        let refusal = |text: &str| Exhibits::from_json(text).unwrap_err().to_string();
        assert!(refusal(r#"{"version": 1, "experiments": []}"#).contains("classroom.json"));
        assert!(refusal(r#"{"r2a_classroom": 2}"#).contains("update r2a"));
        assert!(refusal(&Exhibits::default().to_json()).contains("no figures"));
        assert!(refusal(&BUILT_IN.replacen("\"marks\":[", "\"marks\":[true,", 1)).contains("damaged"));
    }
}
