//! The Python package's extension module. Rows and results cross as JSON, and options as the commands' flags.

mod inputs;
mod model;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use inputs::{Computing, Fitting, Reading, parse};
use model::Model;
use pyo3::prelude::*;
use r2a::{FileShares, Grouping};
use r2a_formats::{BadRows, Needs, ReadOptions, Warnings, WriteOptions};
use r2a_learn::attend::attend_rows;
use r2a_learn::model_file::open_any_bundle;
use r2a_learn::progress::with_warnings;
use work::{Report, perform};

/// The `r2a` command. Its own processes are started as `interpreter script`.
#[pyfunction]
fn run(python: Python, arguments: Vec<OsString>, interpreter: OsString, script: OsString) -> u8 {
    r2a::start_children_with(interpreter, script);
    python.detach(|| r2a::run(arguments))
}

/// A file's rows, as `r2a convert` prints them.
#[pyfunction]
fn read(report: Report, path: PathBuf, flags: Vec<String>) -> PyResult<String> {
    let reading: ReadOptions = parse(flags)?;
    perform(report, move |progress| {
        let mut lines = Vec::new();
        let mut writer = WriteOptions::default().to_stream(&mut lines)?;
        with_warnings(progress, |warnings| {
            let mut bad = BadRows::default();
            for (count, row) in reading.keeping_cells().open(&path, Needs::Labels, warnings)?.enumerate() {
                progress.reached(count);
                match row {
                    Ok(row) if row.is_description => {}
                    Ok(row) => writer.write(row)?,
                    Err(fault) => bad.add(fault)?,
                }
            }
            bad.none()?;
            warnings.refuse_questions()
        })?;
        writer.finish()?;
        Ok(String::from_utf8(lines)?)
    })
}

#[derive(Parser)]
struct Attending {
    #[command(flatten)]
    computing: Computing,
    #[command(flatten)]
    reading: Reading,
}

#[pyfunction]
fn attend(report: Report, rows: String, flags: Vec<String>) -> PyResult<String> {
    let Attending { computing, reading } = parse(flags)?;
    perform(report, move |progress| {
        let compute = computing.device.open()?;
        let (bundle, _) = open_any_bundle(computing.model.as_deref(), &compute.device)?;
        let rows: Vec<_> = with_warnings(progress, |warnings| {
            reading.open(rows, "texts", Needs::Highlights, warnings)?.collect::<anyhow::Result<_>>()
        })?;
        progress.begin("Attending", Some(rows.len()));
        let mut lines = Vec::new();
        attend_rows(&bundle, rows, compute.capacity, progress, |line| {
            lines.push(serde_json::to_string(&line)?);
            progress.reached(lines.len());
            Ok(())
        })?;
        Ok(lines.join("\n"))
    })
}

#[derive(Parser)]
struct Sharing {
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    grouping: Grouping,
}

#[pyfunction]
fn shares(report: Report, rows: String, sample: String, flags: Vec<String>) -> PyResult<String> {
    let Sharing { fitting, grouping } = parse(flags)?;
    perform(report, move |progress| {
        let sample = fitting.reading.answers(sample, "sample", progress)?;
        let shares = fitting.run(progress, |training, runtime| {
            let warnings = Warnings::default();
            let rows = fitting.reading.open(rows.clone(), "texts", Needs::Text, &warnings)?;
            let rows = (rows, "texts".as_ref(), &warnings);
            FileShares::new(sample.clone(), None, training.method)?
                .estimate(rows, &grouping, training, runtime)
        })?;
        Ok(serde_json::to_string(&shares)?)
    })
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Model>()?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(read, module)?)?;
    module.add_function(wrap_pyfunction!(attend, module)?)?;
    module.add_function(wrap_pyfunction!(shares, module)?)
}
