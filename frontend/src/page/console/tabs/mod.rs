//! A project's tabs. None imports another tab or the page that mounts them: what they share is one level up.

pub mod annotators;
pub mod browse;
pub mod disagreements;
pub mod figures;
pub mod find;
pub mod live;
pub mod overview;
pub mod predictions;
pub mod preview;
pub mod review;
pub mod settings;
pub mod texts;
pub mod training;
