//! What a call really touched.

use super::progress::Progress;
use super::record::Record;
use filecell_fs::{FsError, path};
use filecell_util::lock;
use std::sync::{Arc, Mutex};

const MAX_OPENED: usize = 64;

/// Filled in by the host as a guest opens and reads, so a guest cannot leave anything out.
#[derive(Default)]
pub struct Trail(Mutex<Touched>);

#[derive(Default)]
struct Touched {
    opened: Vec<Vec<u8>>,
    opened_omitted: u64,
    /// The workspace's, each with whether something in it was opened.
    mounts: Vec<(String, bool)>,
    decoders: Vec<String>,
    bytes_read: u64,
    /// `None` unless the doctor has asked for them.
    lookups: Option<Vec<Lookup>>,
    progress: Option<Arc<Progress>>,
}

/// One question that a guest put to the filesystem.
pub struct Lookup {
    /// `open`, `stat`, `list` or `readlink`.
    pub action: &'static str,
    pub path: String,
    pub error: Option<FsError>,
}

impl Trail {
    pub fn watch_mounts<'a>(&self, names: impl Iterator<Item = &'a str>) {
        let mounts = &mut lock(&self.0).mounts;
        if mounts.is_empty() {
            mounts.extend(names.map(|name| (name.into(), false)));
        }
    }

    pub fn note_opened(&self, path: &[u8]) {
        let mut touched = lock(&self.0);
        for (name, is_opened) in &mut touched.mounts {
            *is_opened |= path.split(|byte| *byte == b'/').next() == Some(name.as_bytes());
        }
        if touched.opened.iter().any(|known| known == path) {
            return;
        }
        if touched.opened.len() == MAX_OPENED {
            touched.opened_omitted += 1;
        } else {
            touched.opened.push(path.into());
        }
    }

    pub fn report_to(&self, progress: Arc<Progress>) {
        lock(&self.0).progress = Some(progress);
    }

    pub fn note_document(&self, path: &[u8], page_count: u32) {
        if let Some(progress) = lock(&self.0).progress.as_ref().filter(|_| page_count > 0) {
            progress.note_document(path);
        }
    }

    pub fn note_read(&self, bytes: usize) {
        lock(&self.0).bytes_read += bytes as u64;
    }

    pub fn note_decoder(&self, sha256: &str) {
        let decoders = &mut lock(&self.0).decoders;
        if !decoders.iter().any(|used| used == sha256) {
            decoders.push(sha256.into());
        }
    }

    /// `lookup` is called only if lookups are being kept.
    pub fn note_lookup(&self, lookup: impl FnOnce() -> Lookup) {
        if let Some(lookups) = &mut lock(&self.0).lookups {
            lookups.push(lookup());
        }
    }

    pub fn keep_lookups(&self) {
        lock(&self.0).lookups = Some(Vec::new());
    }

    pub fn take_lookups(&self) -> Vec<Lookup> {
        lock(&self.0).lookups.take().unwrap_or_default()
    }

    pub(super) fn copy_into(&self, record: &mut Record) {
        let touched = lock(&self.0);
        record.opened = touched
            .opened
            .iter()
            .map(|opened| path::to_text(opened))
            .collect();
        record.opened_omitted = touched.opened_omitted;
        let opened = touched.mounts.iter().filter(|(_, is_opened)| *is_opened);
        record.mounts = opened.map(|(name, _)| name.clone()).collect();
        record.decoders.clone_from(&touched.decoders);
        record.bytes_read = touched.bytes_read;
    }
}
