//! How fast a job's classifier labels the project's texts, for the console to say how long a sheet will take.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use r2a_formats::{Place, Row};
use r2a_learn::progress::Silent;
use r2a_learn::texts::TextSample;
use r2a_learn::{ClassifierSet, Runtime};

use crate::jobs::file;

const TIME: Duration = Duration::from_secs(1);
const FIRST_TEXTS: usize = 16;

/// `None` for a project of so few texts that nobody would wait.
pub fn texts_a_second(texts: &[String], runtime: &Runtime) -> Result<Option<f32>> {
    let Some(texts) = texts.get(..TextSample::TEXTS) else { return Ok(None) };
    runtime.progress.begin("Timing the classifier", None);
    // Opened anew, with no cache, since most of a sheet's texts will be new to it.
    let classifier = ClassifierSet::load(&[file::OUT], &Runtime::new(runtime.compute.clone(), &Silent))?;
    let questions: Vec<_> = (0..classifier.questions.len()).collect();
    let place = Place::line(Path::new("the texts").into(), 1);
    let rows: Vec<_> = texts.iter().map(|text| Row::new(&place, text.clone())).collect();
    // Each batch is twice the one before. Only the last counts, for the first also compiles a GPU's kernels.
    let mut pace = None;
    let mut count = FIRST_TEXTS;
    while let Some(batch) = rows.get(count - FIRST_TEXTS..2 * count - FIRST_TEXTS) {
        let start = Instant::now();
        // A text that it cannot read is no reason to lose the classifier.
        let Ok(_) = classifier.predict_rows(&questions, batch) else { break };
        pace = Some(count as f32 / start.elapsed().as_secs_f32());
        if count > FIRST_TEXTS && start.elapsed() > TIME {
            break;
        }
        count *= 2;
    }
    Ok(pace)
}
