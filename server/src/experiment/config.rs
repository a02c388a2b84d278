//! An experiment's config file, and the flags that override it.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use r2a_files as files;
use r2a_formats::{Classes, Row, read_rows};
use r2a_learn::classifier::{FitOptions, Method};
use r2a_learn::progress::{Progress, with_warnings};
use r2a_learn::recipe::Recipe;
use serde::Deserialize;
use strum::VariantArray;

use super::task::Task;
use super::{Arm, Experiment, Kind};

const DEFAULT_SEEDS: u16 = 3;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    title: Option<String>,
    about: String,
    kind: Kind,
    tasks: Vec<PathBuf>,
    methods: Vec<Method>,
    variants: Vec<Variant>,
    seeds: Option<NonZeroU16>,
    against: Option<String>,
    sizes: Vec<NonZeroUsize>,
    dev: Option<bool>,
    test_rows: Option<NonZeroUsize>,
    simulate: bool,
    show: Option<PathBuf>,
    show_source: Option<PathBuf>,
    train: Option<toml::Table>,
    fit: FitOptions,
}

/// A method under a name, with its own changes to the experiment's keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Variant {
    name: String,
    method: Method,
    against: Option<String>,
    sizes: Option<Vec<NonZeroUsize>>,
    #[serde(default)]
    large: bool,
    rationales: Option<bool>,
    #[serde(default)]
    unlabelled: bool,
    #[serde(default)]
    train: toml::Table,
    #[serde(default)]
    fit: FitOptions,
}

/// The flags of `r2a compare` that stand in for a config's keys.
#[derive(clap::Args)]
pub struct Overrides {
    /// A folder for each task, with train.jsonl, test.jsonl and, if there is one, dev.jsonl; or a task in a paper's layout
    #[arg(long, visible_alias = "task", value_name = "DIR", num_args = 1..)]
    tasks: Vec<PathBuf>,
    /// As in svm,r2a [default: every method that the tasks allow, but auto]
    #[arg(long, visible_alias = "method", value_enum, value_delimiter = ',')]
    methods: Vec<Method>,
    /// How many seeds to run, counting up from --seed [default: 3]
    #[arg(long, value_name = "N", value_parser = parse_seeds)]
    seeds: Option<NonZeroU16>,
    /// The folder that a config's paths start from
    #[arg(long, value_name = "DIR", default_value = ".")]
    data: PathBuf,
    #[command(flatten)]
    fit: FitOptions,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a folder; give a task with --tasks");
        let config: Self = toml::from_str(&std::fs::read_to_string(path)?)?;
        let title = config.title.or_else(|| Some(path.file_stem()?.to_string_lossy().into()));
        let beside = |file: Option<PathBuf>| Some(files::folder_of(path).join(file?));
        Ok(Self { title, show: beside(config.show), show_source: beside(config.show_source), ..config })
    }

    /// Reads the tasks and checks all that can be checked before anything is trained.
    pub fn resolve(
        mut self,
        given: &Overrides,
        first_seed: u64,
        progress: &dyn Progress,
    ) -> Result<Experiment> {
        let paths = match &given.tasks[..] {
            [] => self.tasks.iter().map(|task| given.data.join(task)).collect(),
            tasks => tasks.to_vec(),
        };
        ensure!(!paths.is_empty(), "there are no tasks; give --tasks DIR, or a config file that lists some");
        let mut tasks = paths.iter().map(|path| Task::read(path, progress)).collect::<Result<Vec<_>>>()?;
        if let Some(name) = repeated(tasks.iter().map(|task| &task.name)) {
            bail!("two tasks are named {name}; a task takes its folder's name");
        }
        ensure!(
            self.kind == Kind::Curves
                || (self.sizes.is_empty() && self.variants.iter().all(|variant| variant.sizes.is_none())),
            "sizes need kind = \"curves\""
        );
        ensure!(self.kind == Kind::Styles || !self.simulate, "simulate needs kind = \"styles\"");
        ensure!(
            matches!(self.kind, Kind::Alignment | Kind::Styles) || self.show.is_none(),
            "show needs kind = \"alignment\" or \"styles\""
        );
        ensure!(
            self.kind == Kind::Alignment || self.show_source.is_none(),
            "show-source needs kind = \"alignment\""
        );
        let read = |path: &Path| with_warnings(progress, |warnings| read_rows(path, warnings));
        let [shown, shown_source] =
            [&self.show, &self.show_source].map(|path| path.as_deref().map(read).transpose());
        // Against every method, so that --methods can narrow a config.
        self.fit.check_names(Method::VARIANTS)?;
        if !given.methods.is_empty() {
            self.methods.clone_from(&given.methods);
            self.variants.clear();
            self.against.take_if(|name| given.methods.iter().all(|method| method.to_string() != *name));
        }
        if self.methods.is_empty() && self.variants.is_empty() {
            self.methods = match self.kind {
                Kind::Attention | Kind::Alignment => vec![Method::R2a],
                Kind::Styles => vec![Method::AnnotatorCrf],
                Kind::Accuracy | Kind::Curves => Method::VARIANTS
                    .iter()
                    .copied()
                    .filter(|&method| method != Method::Auto && tasks.iter().all(|task| task.allows(method)))
                    .collect(),
            };
        }
        let arms = self.arms(given)?;
        for task in &mut tasks {
            task.dev.take_if(|_| self.dev == Some(false));
            if let Some(count) = self.test_rows {
                let labels = |rows: &[Row]| Classes::of(rows.iter().flat_map(|row| &row.label)).labels.len();
                let all = labels(&task.test);
                task.test.truncate(count.get());
                ensure!(
                    labels(&task.test) == all,
                    "the first {count} test rows of {} lack a label; shuffle the file",
                    task.name
                );
            }
            task.check(&arms, self.kind, progress).with_context(|| format!("in the task {}", task.name))?;
        }
        ensure!(
            tasks.iter().any(|task| arms.iter().any(|arm| task.rows_for(arm).is_some())),
            "none of the methods can run on these tasks"
        );
        let count = given.seeds.or(self.seeds).map_or(DEFAULT_SEEDS, u16::from);
        Ok(Experiment {
            title: self.title.unwrap_or("Comparison".into()),
            about: self.about,
            kind: self.kind,
            tasks,
            arms,
            seeds: (0..count).map(|offset| first_seed.wrapping_add(offset.into())).collect(),
            simulate: self.simulate,
            shown: shown?,
            shown_source: shown_source?,
        })
    }

    fn arms(&mut self, given: &Overrides) -> Result<Vec<Arm>> {
        let plain = self.methods.iter().map(|&method| Variant {
            name: method.to_string(),
            method,
            against: None,
            sizes: None,
            large: false,
            rationales: None,
            unlabelled: false,
            train: toml::Table::new(),
            fit: FitOptions::default(),
        });
        let variants: Vec<_> = plain.chain(std::mem::take(&mut self.variants)).collect();
        let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
        if let Some(name) = repeated(names.iter().copied()) {
            bail!("\"{name}\" is listed twice");
        }
        let methods: Vec<_> = variants.iter().map(|variant| variant.method).collect();
        given.fit.check_names(&methods)?;
        let arm = |variant: &Variant| -> Result<_> {
            variant.fit.check_names(&[variant.method])?;
            if let (Some(false), Some(plain)) = (variant.rationales, variant.method.without_rationales()) {
                bail!("{} needs rationales; without them it is {plain}", variant.method);
            }
            ensure!(
                !variant.unlabelled || variant.method == Method::Auto,
                "only auto learns from unlabelled texts"
            );
            let against = variant.against.as_ref().or(self.against.as_ref()).unwrap_or(names[0]);
            let place = names.iter().position(|name| *name == against);
            let place = place.with_context(|| format!("against = \"{against}\" is none of {names:?}"))?;
            let mut train = self.train.clone().unwrap_or_default();
            train.extend(variant.train.clone());
            let recipe =
                (!train.is_empty()).then(|| train.try_into::<Recipe>()).transpose().context("in [train]")?;
            let mut sizes: Vec<_> =
                variant.sizes.as_ref().unwrap_or(&self.sizes).iter().map(|size| size.get()).collect();
            sizes.sort_unstable();
            Ok(Arm {
                name: variant.name.clone(),
                method: variant.method,
                against: (*against != variant.name).then_some(place),
                sizes,
                large: variant.large,
                rationales: variant.rationales.unwrap_or(true),
                unlabelled: variant.unlabelled,
                options: self.fit.overridden(&variant.fit).overridden(&given.fit),
                recipe: recipe.map(|recipe| recipe.under(&given.data)),
            })
        };
        variants
            .iter()
            .map(|variant| arm(variant).with_context(|| format!("for \"{}\"", variant.name)))
            .collect()
    }
}

fn parse_seeds(text: &str) -> Result<NonZeroU16> {
    text.parse().context("give how many seeds to run, such as 3; --seed sets the first")
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = std::collections::HashSet::new();
    names.find(|name| !seen.insert(*name))
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn every_config_in_the_docs_describes_runnable_arms() {
        let flags = Overrides::augment_args(Command::new("compare")).get_matches_from(["compare"]);
        let given = Overrides::from_arg_matches(&flags).unwrap();
        let folders = ["../docs/experiments", "../docs/experiments/classroom"];
        let mut files = folders.map(|folder| files::entries(Path::new(folder)).unwrap()).concat();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
        assert!(files.len() >= 10);
        for file in files {
            for arm in Config::read(&file).and_then(|mut config| config.arms(&given)).unwrap() {
                arm.options.plan(arm.method, 200).unwrap();
            }
        }
    }
}
