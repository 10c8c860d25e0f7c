//! The formats that `query_table` opens. Each but SQLite becomes one or more [`Part`]s, which give
//! their rows as often as they are asked.

pub mod csv;
pub mod document;
pub mod json;
pub mod parquet;
pub mod sqlite;
mod stream;
mod values;

pub use stream::TextFile;

use filecell_sdk::{Error, Stop};
use filecell_table::{Grid, Table};

/// A sheet, a file of rows, or one list in a JSON file.
pub trait Part: Grid<Error = Error> {
    /// What its file calls it.
    fn name(&self) -> Option<&str> {
        None
    }

    fn tables(&self) -> Result<Vec<Table>, Error> {
        filecell_table::find(self)
    }

    /// What the scans so far have come across.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The bytes of memory that this call may use.
pub fn memory_limit() -> u64 {
    filecell_sdk::limit("memory").unwrap_or(1 << 30)
}

/// `detail` says what would fit.
pub fn past_limit(path: &str, limit: &str, detail: String) -> Error {
    let value = filecell_sdk::limit(limit).unwrap_or_default();
    Error::ResourceLimit(Stop {
        path: path.into(),
        decoder: None,
        limit: limit.into(),
        value,
        detail,
    })
}
