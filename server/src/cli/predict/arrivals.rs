//! The rows of a pipe, in groups of those that have come, so that none waits for later ones.

use std::path::Path;
use std::sync::mpsc;

use anyhow::{Result, anyhow};
use r2a_formats::{Needs, ReadOptions, Rows, Warnings};
use r2a_learn::progress::Progress;

/// How many rows are read ahead, and how many make a group.
const ROWS_AHEAD: usize = 256;

/// `progress` gets the reader's warnings, once the pipe has closed.
pub fn in_groups(
    reading: &ReadOptions,
    pipe: &Path,
    needs: Needs,
    progress: &dyn Progress,
    mut label: impl FnMut(Rows) -> Result<()>,
) -> Result<()> {
    let (sender, rows) = mpsc::sync_channel(ROWS_AHEAD);
    let (reading, pipe) = (reading.clone(), pipe.to_owned());
    // Not joined after a failure, for it may be waiting for a line.
    let reader = std::thread::spawn(move || {
        let warnings = Warnings::default();
        let rows = reading.stream_rows(&pipe, needs, &warnings);
        let mut rows = rows.unwrap_or_else(|fault| Box::new([Err(fault)].into_iter()));
        let _ = rows.try_for_each(|row| sender.send(row).map_err(drop));
        warnings.take()
    });
    while let Ok(first) = rows.recv() {
        let group: Vec<_> = [first].into_iter().chain(rows.try_iter()).take(ROWS_AHEAD).collect();
        label(Box::new(group.into_iter()))?;
    }
    let warnings = reader.join().map_err(|_| anyhow!("the rows could not be read"))?;
    warnings.into_iter().for_each(|warning| progress.warn(warning));
    Ok(())
}
