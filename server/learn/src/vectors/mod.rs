//! A bundle's word vectors, from a file of them or from a pretrained model.

pub mod file;
pub mod model;

/// The most values that a vector may have.
const MAX_WIDTH: usize = 4096;
