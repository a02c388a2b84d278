//! Figures from counts and samples. Nothing here does I/O or runs a model. Every interval is a 95% one.

mod agreement;
mod alpha_interval;
mod cross_validation;
mod evaluation;
mod exact;
mod groups;
mod kappa;
mod majority;
mod ranking;
pub mod sample;
pub mod shares;
mod summary;

pub use agreement::Agreement;
pub use alpha_interval::alpha_interval;
pub use cross_validation::{cross_validated_accuracy, cross_validated_gain};
pub use evaluation::{Case, evaluate};
pub use exact::clopper_pearson;
pub use groups::{Group, Ratio, compare_groups};
pub use kappa::{LabelCounts, cohens_kappa};
pub use majority::majority;
pub use ranking::average_precision;
pub use summary::{Interval, Spread, mean, median};
