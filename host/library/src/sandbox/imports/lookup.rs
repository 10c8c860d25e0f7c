//! Following a guest's path, on the disk and on into containers. Every way to a file comes through
//! here, so each is judged and logged alike.

use crate::audit::Lookup;
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::guest::Guest;
use crate::sandbox::members::LookupError;
use filecell_fs::{Folder, FsError, Metadata, Node, Root, path};

impl Guest {
    /// Notes for the doctor how a lookup ended.
    pub(super) fn note_lookup<T>(
        &self,
        action: &'static str,
        from: &Descriptor,
        path: &str,
        result: &Result<T, LookupError>,
    ) {
        self.call.trail.note_lookup(|| Lookup {
            action,
            path: String::from_utf8_lossy(&path::join(from.path(), path.as_bytes())).into(),
            error: result.as_ref().err().map(LookupError::fs_error),
        });
    }

    /// Runs an operation on a folder on the disk. Like a path through a file, any other descriptor
    /// gives `NotDirectory`, which is the sign to look for a container.
    pub(super) fn on_disk<T>(
        &self,
        from: &Descriptor,
        operation: impl FnOnce(&Root, &Folder) -> Result<T, FsError>,
    ) -> Result<T, FsError> {
        match (self.files(), from) {
            (Some(files), Descriptor::Folder(folder)) => operation(&files.root, folder),
            _ => Err(FsError::NotDirectory),
        }
    }

    pub(in crate::sandbox) async fn open_path(
        &mut self,
        from: &Descriptor,
        path: &str,
        follow: bool,
        as_folder: bool,
    ) -> Result<Descriptor, LookupError> {
        let on_disk = self.on_disk(from, |root, folder| {
            root.open(folder, path.as_bytes(), follow)
        });
        let opened = match (on_disk, &mut self.unpacker) {
            (Ok(Node::File(file)), Some(unpacker)) if as_folder => unpacker
                .open_as_folder(&file)
                .await
                .map(Descriptor::Members),
            (Err(FsError::NotDirectory), Some(unpacker)) => {
                unpacker.open_path(from, path.as_bytes(), as_folder).await
            }
            (opened, _) => opened.map(Descriptor::from).map_err(LookupError::from),
        };
        self.note_lookup("open", from, path, &opened);
        let opened = opened?;
        self.call.trail.note_opened(opened.path());
        if let Descriptor::File(file) = &opened {
            self.call.note_opened(file);
        }
        Ok(opened)
    }

    pub(in crate::sandbox) async fn describe_path(
        &mut self,
        from: &Descriptor,
        path: &str,
        follow: bool,
    ) -> Result<Metadata, LookupError> {
        let on_disk = self.on_disk(from, |root, folder| {
            root.metadata(folder, path.as_bytes(), follow)
        });
        let found = match (on_disk, &mut self.unpacker) {
            (Err(FsError::NotDirectory), Some(unpacker)) => {
                unpacker.describe_path(from, path.as_bytes()).await
            }
            (found, _) => found.map_err(LookupError::from),
        };
        self.note_lookup("stat", from, path, &found);
        found
    }
}
