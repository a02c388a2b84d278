//! What a reader has to say about a file, besides its rows.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use anyhow::Result;

use super::Place;

/// Things that did not stop the reading. Clones share one list.
#[derive(Clone, Default)]
pub struct Warnings {
    /// Those about rows are counted by kind, with the first row of each.
    by_kind: Rc<RefCell<BTreeMap<&'static str, (usize, Place)>>>,
    lines: Rc<RefCell<Vec<String>>>,
}

impl Warnings {
    pub fn add(&self, place: &Place, warning: &'static str) {
        self.by_kind.borrow_mut().entry(warning).or_insert_with(|| (0, place.clone())).0 += 1;
    }

    /// One about a whole file.
    pub fn add_line(&self, warning: String) {
        self.lines.borrow_mut().push(warning);
    }

    /// A line for each, which leaves none behind.
    pub fn take(&self) -> Vec<String> {
        let describe = |(warning, (count, first))| match count {
            1 => format!("{first}: {warning}"),
            _ => format!("{first}, and {} more: {warning}", count - 1),
        };
        self.by_kind.take().into_iter().map(describe).chain(self.lines.take()).collect()
    }
}

/// The rows that cannot be used, each with its place and cause.
#[derive(Debug, Default, thiserror::Error)]
pub struct BadRows(pub Vec<String>);

impl BadRows {
    /// Past this many, the file is of the wrong kind and more of the same would not help.
    pub const MAX_LISTED: usize = 1_000;

    /// Fails once the list is full.
    pub fn add(&mut self, fault: anyhow::Error) -> Result<(), Self> {
        self.0.push(format!("{fault:#}"));
        if self.0.len() < Self::MAX_LISTED { Ok(()) } else { Err(std::mem::take(self)) }
    }

    pub fn none(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }

    pub fn summary(&self) -> String {
        match self.0.len() {
            1 => "1 row cannot be used".into(),
            Self::MAX_LISTED => format!("at least {} rows cannot be used", Self::MAX_LISTED),
            count => format!("{count} rows cannot be used"),
        }
    }
}

impl fmt::Display for BadRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:\n{}", self.summary(), self.0.join("\n"))
    }
}
