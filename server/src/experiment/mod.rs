//! `r2a compare`: experiments that set methods side by side, and their report.

mod accuracy;
mod alignment;
mod attention;
mod config;
mod curves;
mod evidence;
mod lab;
pub mod report;
mod store;
mod styles;
mod task;

use anyhow::Result;
pub use config::{Config, Overrides};
pub use lab::Lab;
use r2a_formats::{Row, TaskFiles, shared_rows};
use r2a_learn::classifier::{FitOptions, Method};
use r2a_learn::progress::Progress;
use r2a_learn::recipe::Recipe;
use report::Findings;
use serde::{Deserialize, Serialize};
use task::Task;

/// A config with its tasks read and checked.
pub struct Experiment {
    pub title: String,
    pub about: String,
    pub kind: Kind,
    pub tasks: Vec<Task>,
    pub arms: Vec<Arm>,
    pub seeds: Vec<u64>,
    pub simulate: bool,
    /// Texts to show in the place of the task's own, and of its sources'.
    pub shown: Option<Vec<Row>>,
    pub shown_source: Option<Vec<Row>>,
}

/// One row of a table, or one line of a plot.
pub struct Arm {
    pub name: String,
    pub method: Method,
    /// The place of the arm that this one is measured against.
    pub against: Option<usize>,
    pub sizes: Vec<usize>,
    /// Whether it trains on the task's large set.
    pub large: bool,
    /// Whether it may see the highlights.
    pub rationales: bool,
    /// Whether it may see the texts of the training rows that it is not given.
    pub unlabelled: bool,
    pub options: FitOptions,
    recipe: Option<Recipe>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Accuracy,
    Curves,
    Attention,
    Alignment,
    Styles,
}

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

    /// Reads each bundle's sources now, so that a wrong path does not wait for hours of other work.
    pub fn check_sources(&mut self, progress: &dyn Progress) -> Result<()> {
        for task in &mut self.tasks {
            let mut recipes: Vec<_> = self.arms.iter().filter_map(|arm| arm.recipe(task)).collect();
            recipes.dedup();
            for recipe in recipes {
                for source in recipe.read(&r2a_learn::progress::Silent)?.sources {
                    shared_rows(&source.train, &task.test).inspect(|shared| task.warn(shared, progress));
                }
            }
        }
        Ok(())
    }
}

impl Arm {
    /// How to train the bundle for `task`, which is never one of its own sources.
    pub fn recipe(&self, task: &Task) -> Option<Recipe> {
        let mut recipe = self.recipe.clone().filter(|_| self.method.is_neural())?;
        recipe.source.retain(|source| !TaskFiles::open(source).is_ok_and(|source| source.name == task.name));
        Some(recipe)
    }
}
