//! Figures from counts and samples. Nothing here does I/O or runs a model.

mod agreement;
mod summary;

pub use agreement::Agreement;
pub use summary::{Interval, Spread, mean, median};
