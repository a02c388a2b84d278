//! The options of a fit, and the plan that they make for a method.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};

use super::Method;
use super::auto::{BUILT_IN, Search};
use super::setting::{Grid, Hyperparameter, LAMBDA, Setting};
use crate::Preset;
use crate::pretrained::Precision;
use crate::schedule::Schedule;

const MAX_SETTINGS: usize = 10_000;
const MAX_SECONDS: f64 = 1e7;

/// The flags of `r2a fit` that are also an experiment's `[fit]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FitOptions {
    /// The networks' batches, schedule and lambdas [default: default]
    #[cfg_attr(feature = "clap", arg(long, value_enum))]
    preset: Option<Preset>,
    /// The values to try for a setting, as in c=0.1,1; the summary names a method's settings
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=VALUES", value_parser = parse_values))]
    #[serde(deserialize_with = "table_of_values")]
    set: Vec<(String, Vec<f64>)>,
    /// The weights to try for the attention loss, in the methods that have one [default: 0.1,1,10, or 1 in auto]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W", value_delimiter = ','))]
    #[serde(deserialize_with = "list_of_values")]
    lambda: Vec<f64>,
    /// A classifier network's most training steps [default: 200, or five passes if that is more]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    steps: Option<NonZeroUsize>,
    /// Steps between dev checks [default: a tenth of the default steps]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    check_every: Option<NonZeroUsize>,
    /// For auto: BERT-family models, each a folder or a Hugging Face name with an optional @REVISION; or "none" [default: models that suit the texts' language and length, a download of 360 MB to 1.1 GB]
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL", num_args = 1..))]
    pretrained: Vec<String>,
    /// For auto: how its pretrained models multiply on a CPU, now and when it predicts [default: int8]
    #[cfg_attr(feature = "clap", arg(long, value_enum))]
    precision: Option<Precision>,
    /// For auto: about how long to take, once the models are loaded [default: no limit]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS"))]
    time_budget: Option<f64>,
}

/// All that decides how a method is fitted, but for the data and the seed.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub method: Method,
    pub settings: Vec<Setting>,
    /// Each hyperparameter's middle value, for when there are too few rows to choose.
    #[serde(skip)]
    pub middle: Setting,
    pub batch_size: usize,
    pub schedule: Schedule,
    /// Whether the held-out rows also calibrate the probabilities.
    pub calibrates: bool,
    /// Whether, without a dev set, it cross-validates. If not, it fits once, with the middle setting and half of the most steps.
    #[serde(skip)]
    pub validates: bool,
    /// For `auto` alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Box<Search>>,
}

impl FitOptions {
    /// The defaults, with these models for `auto`.
    pub fn with_pretrained(pretrained: Vec<String>) -> Self {
        Self { pretrained, ..Self::default() }
    }

    /// Whether they hold one that only `auto` reads.
    pub fn are_for_auto(&self) -> bool {
        !self.pretrained.is_empty() || self.precision.is_some() || self.time_budget.is_some()
    }

    /// These options, with those that `other` gives in their place.
    pub fn overridden(&self, other: &Self) -> Self {
        Self {
            preset: other.preset.or(self.preset),
            set: self
                .values()
                .chain(other.values())
                .map(|(name, values)| (name.into(), values.into()))
                .collect(),
            lambda: Vec::new(),
            steps: other.steps.or(self.steps),
            check_every: other.check_every.or(self.check_every),
            pretrained: if other.pretrained.is_empty() { self } else { other }.pretrained.clone(),
            precision: other.precision.or(self.precision),
            time_budget: other.time_budget.or(self.time_budget),
        }
    }

    /// Of two entries with one name, the later holds.
    fn values(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let lambda = (!self.lambda.is_empty()).then_some((LAMBDA.name, &self.lambda[..]));
        self.set.iter().map(|(name, values)| (name.as_str(), &values[..])).chain(lambda)
    }

    /// Refuses a setting that none of `methods` has.
    pub fn check_names(&self, methods: &[Method]) -> Result<()> {
        let hyperparameters = methods.iter().flat_map(|&method| (method.definition().grid)(Preset::Default));
        let names: BTreeSet<_> = hyperparameters.map(|(hyperparameter, _)| hyperparameter.name).collect();
        for (name, _) in &self.set {
            let methods = methods.iter().map(Method::to_string).collect::<Vec<_>>().join(", ");
            let known = if names.is_empty() { "it has none".into() } else { format!("those are {names:?}") };
            ensure!(names.contains(name.as_str()), "\"{name}\" is not a setting of {methods}; {known}");
        }
        Ok(())
    }

    /// The plan for a training set of so many rows.
    pub fn plan(&self, method: Method, rows: usize) -> Result<Plan> {
        let preset = self.preset.unwrap_or_default();
        let mut settings = vec![Setting::default()];
        let mut middle = Setting::default();
        for &(Hyperparameter { name, ref allowed, whole }, defaults) in (method.definition().grid)(preset) {
            let values =
                self.values().filter(|given| given.0 == name).last().map_or(defaults, |given| given.1);
            ensure!(
                !values.is_empty()
                    && values.iter().all(|value| allowed.contains(value) && !(whole && value.fract() != 0.0)),
                "{name} takes {}numbers from {} to {}, not {values:?}",
                if whole { "whole " } else { "" },
                allowed.start(),
                allowed.end()
            );
            ensure!(
                settings.len() * values.len() <= MAX_SETTINGS,
                "that makes over {MAX_SETTINGS} settings to try"
            );
            let extend =
                |setting: Setting| values.iter().map(move |&value| setting.clone().with(name, value));
            middle = middle.with(name, values[(values.len() - 1) / 2]);
            settings = settings.into_iter().flat_map(extend).collect();
        }
        let (batch_size, mut schedule) = match preset {
            Preset::Default => {
                let check_every = rows.div_ceil(40).max(20);
                let max_steps = Some(10 * check_every);
                (
                    20,
                    Schedule {
                        check_every,
                        max_steps,
                        patience: 4,
                        averaging: Some(0.04),
                        ..Schedule::PAPER
                    },
                )
            }
            Preset::Paper => (50, Schedule::PAPER),
        };
        schedule.max_steps = self.steps.map(usize::from).or(schedule.max_steps);
        schedule.check_every = self.check_every.map_or(schedule.check_every, usize::from);
        let calibrates = preset == Preset::Default || !method.is_neural();
        let search = (method == Method::Auto).then(|| self.search(rows)).transpose()?.map(Box::new);
        Ok(Plan { method, settings, middle, batch_size, schedule, calibrates, validates: true, search })
    }

    fn search(&self, rows: usize) -> Result<Search> {
        ensure!(
            self.time_budget.is_none_or(|seconds| seconds > 0.0 && seconds <= MAX_SECONDS),
            "the time budget is a number of seconds, above 0 and at most {MAX_SECONDS}"
        );
        let plan = |(method, narrowed): (Method, Grid)| {
            let set =
                narrowed.iter().map(|(hyperparameter, values)| (hyperparameter.name.into(), values.to_vec()));
            Self { set: set.collect(), ..Self::default() }.overridden(self).plan(method, rows)
        };
        let plans = |[guided, plain]: [_; 2]| anyhow::Ok([plan(guided)?, plan(plain)?]);
        let [svm, network] = BUILT_IN.map(plans);
        Ok(Search {
            built_in: [svm?, network?],
            pretrained: self.pretrained.clone(),
            precision: self.precision.unwrap_or(Precision::Int8),
            seconds: self.time_budget,
        })
    }
}

#[cfg(feature = "clap")]
fn parse_values(text: &str) -> Result<(String, Vec<f64>)> {
    let (name, values) = text.split_once('=').ok_or(anyhow::anyhow!("write NAME=VALUES, as in c=0.1,1"))?;
    Ok((
        name.trim().to_lowercase(),
        values.split(',').map(|value| value.trim().parse()).collect::<Result<_, _>>()?,
    ))
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or a list of numbers")]
enum Values {
    One(f64),
    Several(Vec<f64>),
}

impl From<Values> for Vec<f64> {
    fn from(values: Values) -> Self {
        match values {
            Values::One(value) => vec![value],
            Values::Several(values) => values,
        }
    }
}

fn list_of_values<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<f64>, D::Error> {
    Values::deserialize(list).map(Vec::from)
}

fn table_of_values<'de, D: Deserializer<'de>>(table: D) -> Result<Vec<(String, Vec<f64>)>, D::Error> {
    Ok(BTreeMap::<_, Values>::deserialize(table)?
        .into_iter()
        .map(|(name, values)| (name, values.into()))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(text: &str) -> FitOptions {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn given_values_replace_one_hyperparameters_and_the_rest_are_still_tried() {
        let given = options("set = { c = 1, mu = [9] }").overridden(&options("set = { mu = [0.5] }"));
        let plan = given.plan(Method::RaSvm, 200).unwrap();
        assert_eq!(
            (plan.settings.len(), plan.middle.to_string()),
            (6, "c=1 contrast=0.1 mu=0.5 ngrams=1".into())
        );
        assert_eq!(plan.settings[5].to_string(), "c=1 contrast=1 mu=0.5 ngrams=3");
    }

    #[test]
    fn a_large_training_set_gets_five_passes() {
        let steps = |rows| FitOptions::default().plan(Method::Trans, rows).unwrap().schedule.max_steps;
        assert_eq!([steps(42), steps(800), steps(6000)], [200, 200, 1500].map(Some));
    }
}
