//! Checks a GPU's results against the CPU's, and the CPU's integers against its floats. It times them all.

mod work;

use std::time::{Duration, Instant};

use anyhow::Result;
use r2a_transformer::Kernels;
use serde::Serialize;

use crate::classifier::{SENTIMENT, TOPICS};
use crate::device::{Compute, catching_failure, cpu};
use crate::pretrained::{Engine, Specimen};
use crate::progress::Progress;

/// The most that two results may differ by: in floats, after some updates, and in 8 bits.
const FLOAT_TOLERANCE: f64 = 1e-3;
const TRAINING_TOLERANCE: f64 = 1e-2;
const INT8_TOLERANCE: f64 = 0.15;
/// Work is repeated for so long, and its best time counts.
const TIMING_DURATION: Duration = Duration::from_millis(500);

/// One piece of work, done in one way.
#[derive(Serialize)]
pub struct Check {
    pub work: String,
    /// `cpu`, `gpu`, or the name of some integer kernels.
    pub way: &'static str,
    pub seconds: Option<f64>,
    /// From the result on the CPU in floats, as a share of that one's length.
    pub difference: Option<f64>,
    pub fault: Option<String>,
}

/// Some values, and the seconds that they took.
type Timed = (Vec<f32>, f64);

/// The first run is not timed, for a GPU then compiles its kernels.
fn timed(mut work: impl FnMut() -> Result<Vec<f32>>) -> Result<Timed> {
    let values = work()?;
    let (start, mut best) = (Instant::now(), f64::MAX);
    while best == f64::MAX || start.elapsed() < TIMING_DURATION {
        let start = Instant::now();
        work()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok((values, best))
}

impl Check {
    /// `expected` is the reference result with its tolerance, or `None` if this is the reference.
    fn new(work: &str, way: &'static str, found: &Result<Timed>, expected: Option<(&[f32], f64)>) -> Self {
        let mut check = Self { work: work.into(), way, seconds: None, difference: None, fault: None };
        let (values, seconds) = match found {
            Ok(found) => found,
            Err(cause) => return Self { fault: Some(format!("{cause:#}")), ..check },
        };
        check.seconds = Some(*seconds);
        if !values.iter().all(|value| value.is_finite()) {
            check.fault = Some("it gave values that are not numbers".into());
        } else if let Some((expected, most)) = expected {
            let squares: f64 = values.iter().zip(expected).map(|(a, b)| f64::from(a - b).powi(2)).sum();
            let difference =
                (squares / expected.iter().map(|&own| f64::from(own).powi(2)).sum::<f64>()).sqrt();
            check.difference = Some(difference);
            let is_close = values.len() == expected.len() && difference <= most;
            check.fault = (!is_close).then(|| format!("it differs by more than {most}"));
        }
        check
    }
}

struct Examination<'a> {
    progress: &'a dyn Progress,
    checks: Vec<Check>,
}

impl Examination<'_> {
    /// Each way comes with its name and the most that it may differ from the first.
    fn compare<W>(
        &mut self,
        name: &str,
        ways: Vec<(&'static str, f64, W)>,
        work: impl Fn(W) -> Result<Timed>,
    ) {
        self.progress.begin(name, Some(ways.len()));
        let mut expected = None::<Vec<f32>>;
        for (place, (way, most, own)) in ways.into_iter().enumerate() {
            let found = catching_failure(|| work(own));
            self.checks.push(Check::new(name, way, &found, expected.as_deref().map(|values| (values, most))));
            match found {
                Ok((values, _)) if place == 0 => expected = Some(values),
                Err(_) if place == 0 => return,
                _ => self.progress.reached(place + 1),
            }
        }
    }
}

/// A software adapter gets less of each kind of work, so that it ends in time.
pub fn examine(gpu: Option<&Compute>, progress: &dyn Progress) -> Result<Vec<Check>> {
    let is_small = gpu.is_some_and(|gpu| !gpu.is_hardware);
    let cpu = cpu("");
    let devices = |most| [("cpu", most, &cpu)].into_iter().chain(gpu.map(|gpu| ("gpu", most, gpu))).collect();
    let mut examination = Examination { progress, checks: Vec::new() };

    let (texts, longest, updates, sentences) = if is_small { (2, 300, 1, 3) } else { (32, 5_000, 8, 160) };
    let name = format!("The LSTM, forward and backward, on {texts} texts");
    examination.compare(&name, devices(FLOAT_TOLERANCE), |own| {
        work::lstm((0..texts).map(|text| 30 + 8 * text), own)
    });
    let name = format!("The same on one text of {longest} pieces");
    examination.compare(&name, devices(FLOAT_TOLERANCE), |own| work::lstm([longest], own));
    examination.compare("A highlight's attention", devices(FLOAT_TOLERANCE), work::highlight);
    let name = format!("An update of R2A, on batches of {texts}");
    examination.compare(&name, devices(TRAINING_TOLERANCE), |own| work::training(texts, updates, own));

    for (name, model, width, integers) in
        [("MiniLM", TOPICS, 384, usize::MAX), ("DistilBERT", SENTIMENT, 768, 1)]
    {
        let specimen = Specimen::open(model, width)?;
        let weights = if specimen.is_random() { "'s shape with random weights" } else { "" };
        let integers = Kernels::integers().into_iter().take(integers);
        let engines = [("cpu", FLOAT_TOLERANCE, Engine::Cpu(Kernels::floats()))]
            .into_iter()
            .chain(integers.map(|kernels| (kernels.name, INT8_TOLERANCE, Engine::Cpu(kernels))))
            .chain(gpu.map(|gpu| ("gpu", FLOAT_TOLERANCE, Engine::Gpu(gpu.device.clone()))));
        let name = format!("{name}{weights}, on {sentences} sentences");
        examination
            .compare(&name, engines.collect(), |engine| work::encoder(&specimen.on(&engine)?, sentences));
    }
    Ok(examination.checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Silent;

    #[test]
    fn a_wrong_result_or_a_panic_is_a_fault_and_the_other_checks_go_on() {
        let mut examination = Examination { progress: &Silent, checks: Vec::new() };
        let results =
            [&[3.0, 4.0][..], &[3.0, 4.001], &[3.0, 4.5], &[3.0], &[3.0, f32::NAN], &[], &[3.0, 4.0]];
        examination.compare(
            "work",
            results.map(|values| ("way", FLOAT_TOLERANCE, values)).into(),
            |values| {
                assert!(!values.is_empty(), "the device was lost");
                Ok((values.into(), 1.0))
            },
        );
        let faults: Vec<_> = examination.checks.iter().map(|check| check.fault.is_some()).collect();
        assert_eq!(faults, [false, false, true, true, true, true, false]);
        assert_eq!(examination.checks[2].difference, Some(0.1));
        assert!(examination.checks[5].fault.as_ref().unwrap().contains("the device was lost"));
    }
}
