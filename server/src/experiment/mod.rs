//! `r2a compare`: experiments that set methods side by side, and their report.

mod accuracy;
mod alignment;
mod attention;
mod config;
mod curves;
mod lab;
pub mod report;
mod statistics;
mod store;
mod styles;
mod task;

use anyhow::Result;

pub use config::{Config, Experiment, Overrides};
pub use lab::Lab;

use config::Kind;
use report::Findings;

impl Experiment {
    pub fn run(&self, lab: &Lab) -> Result<Findings> {
        let mut findings = Findings::new(self);
        match self.kind {
            Kind::Accuracy => accuracy::run(self, lab, &mut findings),
            Kind::Curves => curves::run(self, lab, &mut findings),
            Kind::Attention => attention::run(self, lab, &mut findings),
            Kind::Alignment => alignment::run(self, lab, &mut findings),
            Kind::Styles => styles::run(self, lab, &mut findings),
        }?;
        Ok(findings)
    }
}
