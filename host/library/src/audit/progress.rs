//! How far a call has got, for whoever is waiting for it.

use filecell_util::lock;
use std::collections::HashSet;
use std::sync::Mutex;

/// It can be handed from one call to the next, when those follow a cursor.
#[derive(Default)]
pub struct Progress(Mutex<Opened>);

#[derive(Default)]
struct Opened {
    /// A later call opens a document again if the one before it ran out of time there.
    paths: HashSet<Vec<u8>>,
    last: Vec<u8>,
}

pub struct Reached {
    /// How many were opened. An archive is none, but its members can be.
    pub documents: u64,
    /// The path of the last one.
    pub path: Vec<u8>,
}

impl Progress {
    pub fn reached(&self) -> Reached {
        let opened = lock(&self.0);
        Reached {
            documents: opened.paths.len() as u64,
            path: opened.last.clone(),
        }
    }

    pub(super) fn note_document(&self, path: &[u8]) {
        let mut opened = lock(&self.0);
        opened.paths.insert(path.into());
        path.clone_into(&mut opened.last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_that_is_opened_again_counts_once() {
        let progress = Progress::default();
        for path in ["a", "b", "a", "b", "c"] {
            progress.note_document(path.as_bytes());
        }
        assert_eq!(progress.reached().documents, 3);
    }
}
