//! What a plan for `auto` adds.

use serde::Serialize;

use crate::classifier::setting::{CONTRAST, COST, Grid, LAMBDA, MARGIN};
use crate::classifier::{Method, Plan};
use crate::pretrained::Precision;

/// Each built-in candidate with highlights and without, and what is tried in the place of its whole grid.
pub const BUILT_IN: [[(Method, Grid); 2]; 2] = [
    [
        (Method::RaSvm, &[(COST, &[1.0]), (MARGIN, &[0.1, 1.0]), (CONTRAST, &[0.01, 1.0])]),
        (Method::Svm, &[(COST, &[1.0, 100.0])]),
    ],
    [(Method::R2a, &[(LAMBDA, &[1.0])]), (Method::Trans, &[])],
];

#[derive(Clone, Debug, Serialize)]
pub struct Search {
    /// The SVM and the network, each with highlights and without. The network is fitted only if no pretrained model is.
    pub built_in: [[Plan; 2]; 2],
    /// If empty, the default models for the texts' language and length.
    pub pretrained: Vec<String>,
    pub precision: Precision,
    pub seconds: Option<f64>,
}
