//! Noticing that the links of a workspace must be looked at again.

use crate::ambient;
use crate::metadata::Version;
use std::path::PathBuf;

/// The host paths that the last look depended on, each with what it led to then.
pub(crate) struct Watched(pub Vec<(PathBuf, Option<Version>)>);

impl Watched {
    pub fn is_current(&self) -> bool {
        let is_same = |(path, version): &(PathBuf, _)| version_of(path) == *version;
        self.0.iter().all(is_same)
    }
}

fn version_of(path: &std::path::Path) -> Option<Version> {
    Some(ambient::metadata(path).ok()?.version())
}
