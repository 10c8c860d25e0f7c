//! How far a call has got, for whoever is waiting for it.

use filecell_util::lock;
use std::sync::Mutex;

/// It can be handed from one call to the next, when those follow a cursor.
#[derive(Default)]
pub struct Progress(Mutex<Reached>);

#[derive(Clone, Default)]
pub struct Reached {
    /// How many were opened. An archive is none, but its members can be.
    pub documents: u64,
    /// The path of the last one.
    pub path: Vec<u8>,
}

impl Progress {
    pub fn reached(&self) -> Reached {
        lock(&self.0).clone()
    }

    pub(super) fn note_document(&self, path: &[u8]) {
        let mut reached = lock(&self.0);
        if reached.path != path {
            reached.documents += 1;
            path.clone_into(&mut reached.path);
        }
    }
}
