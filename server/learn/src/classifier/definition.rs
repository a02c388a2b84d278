//! All that r2a needs to know of a method.

use anyhow::Result;
use burn::tensor::Device;
use r2a_shared::archive::{ArchiveError, Reader};

use super::annotator::Profile;
use super::selection::Chosen;
use super::setting::Grid;
use super::{Example, Fit, Method, Model, Setting};
use crate::Preset;

pub(super) struct Definition {
    /// What the console says of it. A method without this cannot run as a job.
    pub title: Option<&'static str>,
    /// Whether it reads a bundle's word pieces, and can use the GPU.
    pub is_neural: bool,
    /// Whether the seed matters even when the rows and the dev set are given.
    pub is_random: bool,
    pub needs: Supervision,
    pub grid: fn(Preset) -> Grid,
    /// Takes the training rows, and any dev rows.
    pub fit: Fitter,
    /// Finds each annotator's style, in a method that models them.
    pub profiles: Option<Profiler>,
    /// Takes the chosen setting, and the number of classes.
    pub load: Loader,
}

type Fitter = fn(Fit, &[&Example], Option<&[&Example]>) -> Result<Chosen>;
type Profiler = fn(Fit, &Chosen, &[&Example]) -> Result<Vec<Profile>>;
type Loader = fn(&Reader, &Setting, usize, &Device) -> Result<Box<dyn Model>, ArchiveError>;

/// What a method cannot learn without.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Supervision {
    Labels,
    /// `plain` is its counterpart that needs none.
    Rationales {
        plain: Method,
    },
    OracleAttention,
}
