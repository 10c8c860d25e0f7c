//! One row of a listing.

use crate::walk::Step;
use filecell_sdk::{Entry, Error, Kind, escape};
use std::fmt::Write;

/// The path, kind and size, with no line break. `target` is what following the entry found, if that was asked.
pub fn row(step: &Step, target: Option<Result<Entry, Error>>) -> String {
    let mut row = escape(&step.path).into_owned();
    let (kind, size) = match (step.entry.kind, target) {
        (Kind::File, Some(Ok(file))) => ("\tfile", file.size),
        (Kind::File, _) => ("\tfile", step.entry.size),
        (Kind::Folder, _) => ("/\tdirectory", None),
        (Kind::Link, target) => target.map_or(("\tlink", None), link),
        _ => ("\tspecial (a pipe, socket or device)", None),
    };
    row.push_str(kind);
    if let Some(size) = size {
        let _ = write!(row, "\t{size}");
    }
    if str::from_utf8(&step.entry.name).is_err() {
        row.push_str("\t(the name is not UTF-8, so give it as it is shown here)");
    }
    row
}

/// The kind and size to show for a link, given what following it found.
fn link(target: Result<Entry, Error>) -> (&'static str, Option<u64>) {
    match target {
        Ok(Entry {
            kind: Kind::File,
            size,
            ..
        }) => ("\tlink to file", size),
        Ok(Entry {
            kind: Kind::Folder, ..
        }) => ("\tlink to directory", None),
        Ok(_) => ("\tlink to a pipe, socket or device", None),
        Err(Error::NotFound(_) | Error::NotDirectory(_)) => ("\tlink to nothing", None),
        Err(Error::OutsideWorkspace(_)) => ("\tlink out of the workspace", None),
        Err(Error::Denied(_)) => ("\tlink to a denied path", None),
        Err(_) => ("\tlink that cannot be followed", None),
    }
}
