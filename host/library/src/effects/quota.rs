//! The `workspace-size` limit.

use crate::failure::Failure;
use filecell_fs::Root;
use filecell_util::lock;
use filecell_util::lru::Lru;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Other programs and replicas change a folder too, so it is measured again and again. A figure
/// serves for so many times as long as it took, which keeps many uploads to a large folder linear.
const REUSE_FACTOR: u32 = 20;
const MAX_WORKSPACES: usize = 1024;

/// The sizes of the workspaces that were changed last, by name.
pub(crate) struct WorkspaceSizes(Lru<String, Arc<Mutex<Option<Measured>>>>);

#[derive(Clone, Copy)]
struct Measured {
    /// With what has been added since.
    bytes: u64,
    good_until: Instant,
}

#[derive(Clone)]
pub struct Quota {
    /// `None` for no limit.
    limit: Option<(u64, Arc<Mutex<Option<Measured>>>)>,
}

impl Default for WorkspaceSizes {
    fn default() -> Self {
        Self(Lru::new(MAX_WORKSPACES, usize::MAX))
    }
}

impl WorkspaceSizes {
    pub fn quota(&self, workspace: &str, allowed: Option<u64>) -> Quota {
        let size = || self.0.get_or_insert_default(workspace.into());
        Quota {
            limit: allowed.map(|allowed| (allowed, size())),
        }
    }
}

impl Quota {
    /// Refuses a change to `path` that adds too many bytes. Hold the result until the change is made,
    /// so that no other is measured without it. Blocks.
    pub fn admit(
        &self,
        root: &Root,
        path: &str,
        added: u64,
    ) -> Result<impl Sized + use<'_>, Failure> {
        let Some((allowed, size)) = self.limit.as_ref().filter(|_| added > 0) else {
            return Ok(None);
        };
        let (mut size, started) = (lock(size), Instant::now());
        let fits = |size: &Measured| size.bytes.saturating_add(added) <= *allowed;
        // Deletions are not counted, so nothing is refused on an earlier figure.
        let mut measured = match size.filter(|size| started < size.good_until && fits(size)) {
            Some(recent) => recent,
            None => Measured {
                bytes: root.size().map_err(|error| Failure::from_fs(path, error))?,
                good_until: started + REUSE_FACTOR * started.elapsed(),
            },
        };
        if !fits(&measured) {
            return Err(Failure::WorkspaceFull {
                path: path.into(),
                allowed: *allowed,
            });
        }
        measured.bytes += added;
        *size = Some(measured);
        Ok(Some(size))
    }
}
