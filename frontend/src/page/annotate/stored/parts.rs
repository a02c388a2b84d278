//! The stored forms that cards and studies both hold. A change here raises the version of both.

use r2a_shared::api::{Attention, AttentionMode, ShownCell};
use r2a_shared::text::{PieceCount, Span};
use serde::{Deserialize, Serialize};

/// `[start, end]` in code points, end exclusive.
pub type StoredSpan = [usize; 2];

/// Spans, as they are saved.
pub fn to_stored_spans(spans: Vec<Span>) -> Vec<StoredSpan> {
    spans.into_iter().map(|Span { start, end }| [start.0, end.0]).collect()
}

/// The spans that were saved.
pub fn from_stored_spans(spans: Vec<StoredSpan>) -> Vec<Span> {
    spans.into_iter().map(|[start, end]| Span::new(start, end)).collect()
}

/// An [`Attention`], as it is saved.
#[derive(Serialize, Deserialize)]
pub struct StoredAttention {
    mode: StoredMode,
    model: Option<String>,
    /// `[piece, marked, seen]`.
    counts: Vec<[u32; 3]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredMode {
    Live,
    After,
    Off,
}

impl From<Attention> for StoredAttention {
    fn from(Attention { mode, model, counts }: Attention) -> Self {
        let mode = match mode {
            AttentionMode::Live => StoredMode::Live,
            AttentionMode::After => StoredMode::After,
            AttentionMode::Off => StoredMode::Off,
        };
        let counts =
            counts.into_iter().map(|PieceCount(piece, marked, seen)| [piece, marked, seen]).collect();
        Self { mode, model, counts }
    }
}

impl From<StoredAttention> for Attention {
    fn from(StoredAttention { mode, model, counts }: StoredAttention) -> Self {
        let mode = match mode {
            StoredMode::Live => AttentionMode::Live,
            StoredMode::After => AttentionMode::After,
            StoredMode::Off => AttentionMode::Off,
        };
        let counts =
            counts.into_iter().map(|[piece, marked, seen]| PieceCount(piece, marked, seen)).collect();
        Self { mode, model, counts }
    }
}

/// A column's name, and a value.
pub type StoredCell = (String, String);

/// Cells, as they are saved.
pub fn to_stored_cells(cells: Vec<ShownCell>) -> Vec<StoredCell> {
    cells.into_iter().map(|ShownCell { column, value }| (column, value)).collect()
}

/// Saved cells, as the API has them.
pub fn from_stored_cells(cells: Vec<StoredCell>) -> Vec<ShownCell> {
    cells.into_iter().map(|(column, value)| ShownCell { column, value }).collect()
}
