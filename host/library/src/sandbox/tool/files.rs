//! The `files` import.

use super::state::{Answer, ToolState};
use crate::failure::{Failure, Problem};
use crate::sandbox::bindings::files::{self, Entry, Opened, Purpose, Resolved, SmallFile, Status};
use crate::sandbox::bindings::{Descriptor, Entries};
use crate::sandbox::convert;
use crate::sandbox::imports::stream;
use crate::sandbox::members::LookupError;
use crate::sandbox::memos::Memos;
use filecell_fs::{FileId, FileKind, FsError, path};
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime::error::Context;

const SNIFF_BYTES: u32 = 8 << 10;
const MAX_HEAD_BYTES: usize = 1 << 20;
const MAX_ENTRIES: u32 = 4096;

type Fd = Resource<Descriptor>;
/// Something that was opened in a container, and sentences about that container.
type Inner = Option<(Opened, Vec<String>)>;

fn failure(path: &str, error: impl Into<LookupError>) -> Failure {
    match error.into() {
        LookupError::Fs(FsError::PermissionDenied) => {
            Failure::Unreadable(Problem::new(path, "its permissions do not allow it"))
        }
        // A name that the volume cannot store is not on it.
        LookupError::Fs(FsError::InvalidName) => Failure::from_fs(path, FsError::NotFound),
        other => other.into_failure(path),
    }
}

impl ToolState {
    /// The folder that a path starts from.
    fn start(&self, folder: Option<Fd>) -> Result<Descriptor> {
        Ok(match folder {
            Some(folder) => self.guest.table.get(&folder)?.clone(),
            None => Descriptor::Folder(
                self.guest
                    .files()
                    .context("it opened a file outside a call")?
                    .root
                    .top()
                    .clone(),
            ),
        })
    }

    /// Describes what has been opened, reads up to `head` bytes of a plain file, and gives the guest a handle.
    fn hand_over(&mut self, opened: Descriptor, head: u32, path: &str) -> Answer<Opened> {
        let described = match &opened {
            Descriptor::File(file) if head > 0 => {
                // A tool often goes on elsewhere in a longer file, so it gets only enough to tell the kind.
                let head = if file.size() > head.into() {
                    head.min(SNIFF_BYTES)
                } else {
                    head
                };
                let head = self
                    .decoders
                    .head(file, (head as usize).min(MAX_HEAD_BYTES));
                head.map(|head| (file.version(), Some(file.size()), head.plain()))
            }
            Descriptor::File(file) => Ok((file.version(), Some(file.size()), None)),
            Descriptor::Folder(folder) => folder
                .metadata()
                .map(|metadata| (metadata.version(), None, None)),
            Descriptor::Members(folder) => Ok((folder.metadata().version(), None, None)),
        };
        let (version, size, head) = match described {
            Ok(described) => described,
            Err(error) => return self.answer(Err(failure(path, error))),
        };
        self.guest
            .call
            .trail
            .note_read(head.as_ref().map_or(0, Vec::len));
        Ok(Ok(Opened {
            handle: self.guest.table.push(opened)?,
            is_folder: size.is_none(),
            size: size.unwrap_or(0),
            version: convert::version_hash(version)[0],
            head,
        }))
    }

    fn hand_over_inner(
        &mut self,
        inner: Result<Option<(Descriptor, Vec<String>)>, LookupError>,
        path: &str,
    ) -> Answer<Inner> {
        match inner {
            Ok(Some((opened, notes))) => Ok(self
                .hand_over(opened, 0, path)?
                .map(|opened| Some((opened, notes)))),
            Ok(None) => Ok(Ok(None)),
            Err(error) => self.answer(Err(error.into_failure(path))),
        }
    }

    /// Only for a built-in tool. Another must not carry anything from one call into the next, where
    /// the log would not show where it came from.
    fn memos(&self) -> Option<(&Memos, FileId)> {
        let files = self.guest.files().filter(|_| self.is_builtin)?;
        Some((&files.memos, files.root.id()))
    }
}

impl files::Host for ToolState {
    async fn open(
        &mut self,
        folder: Option<Fd>,
        path: String,
        as_folder: bool,
        head: u32,
    ) -> Answer<Opened> {
        let from = self.start(folder)?;
        match self.guest.open_path(&from, &path, true, as_folder).await {
            Ok(opened) => self.hand_over(opened, head, &path),
            Err(error) => self.answer(Err(failure(&path, error))),
        }
    }

    async fn read(&mut self, file: Fd, offset: u64, length: u64) -> Answer<Vec<u8>> {
        let bytes = self.checked_source(&file).await?.and_then(|file| {
            stream::read(&file, &self.guest.call.trail, offset, length)
                .map_err(|error| failure(&file.display(), error))
        });
        self.answer(bytes)
    }

    fn remember(&mut self, key: String, memo: Vec<u8>) -> Result<()> {
        if let Some((memos, workspace)) = self.memos() {
            memos.put(workspace, key, memo);
        }
        Ok(())
    }

    fn recall(&mut self, key: String) -> Result<Option<Vec<u8>>> {
        Ok(self
            .memos()
            .and_then(|(memos, workspace)| memos.get(workspace, key)))
    }

    async fn resolve(&mut self, path: String, purpose: Purpose) -> Answer<Resolved> {
        let stored = match self.run_resolver(&path, purpose).await {
            Ok(stored) => stored,
            Err(failure) => return self.answer(Err(failure)),
        };
        let (stored, as_folder) = stored
            .strip_suffix('/')
            .map_or((&*stored, false), |folder| (folder, true));
        let top = self.start(None)?;
        let opened = match self.guest.open_path(&top, stored, true, as_folder).await {
            Ok(opened) => self.hand_over(opened, 0, stored)?.map(Some),
            Err(LookupError::Fs(FsError::NotFound)) if purpose == Purpose::Change => Ok(None),
            Err(error) => return self.answer(Err(failure(stored, error))),
        };
        Ok(opened.map(|opened| Resolved {
            path: stored.into(),
            opened,
        }))
    }

    async fn describe(&mut self, folder: Option<Fd>, path: String, follow: bool) -> Answer<Status> {
        let from = self.start(folder)?;
        let status = self
            .guest
            .describe_path(&from, &path, follow)
            .await
            .map(|metadata| Status {
                kind: convert::kind(metadata.kind),
                size: (metadata.kind == FileKind::File).then_some(metadata.size),
                modified: metadata
                    .modified
                    .seconds
                    .try_into()
                    .ok()
                    .map(|seconds| (seconds, metadata.modified.nanoseconds)),
            });
        self.answer(status.map_err(|error| failure(&path, error)))
    }

    fn use_password(&mut self, password: String) -> Result<()> {
        self.unpacker()?.use_password(password);
        Ok(())
    }

    fn use_encoding(&mut self, label: String) -> Result<()> {
        self.unpacker()?.use_encoding(label);
        Ok(())
    }

    async fn enter(&mut self, file: Fd) -> Answer<Inner> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        let top = self.unpacker()?.enter(&source).await;
        let top = top.map(|top| {
            top.map(|top| {
                (
                    Descriptor::Members(top.clone()),
                    top.container.notes.clone(),
                )
            })
        });
        self.hand_over_inner(top, &source.display())
    }

    async fn decompress(&mut self, file: Fd) -> Answer<Inner> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        let content = self.unpacker()?.decompress(&source).await;
        let content = content
            .map(|content| content.map(|(file, notes)| (Descriptor::File(file.into()), notes)));
        self.hand_over_inner(content, &source.display())
    }

    fn members_on_page(&mut self, folder: Fd, number: u32) -> Result<Vec<String>> {
        Ok(match (self.guest.files(), self.guest.table.get(&folder)?) {
            (Some(files), Descriptor::Members(top)) => files.root.members_on_page(top, number),
            _ => Vec::new(),
        })
    }

    async fn check_changeable(&mut self, path: String) -> Answer<()> {
        let checked = self.unpacker()?.check_changeable(&path).await;
        self.answer(checked)
    }
}

impl files::HostListing for ToolState {
    async fn open(&mut self, folder: Fd, start: Vec<u8>) -> Answer<Resource<Entries>> {
        let listed = self.guest.list(&folder, start).await?;
        let folder = self.guest.table.get(&folder)?;
        self.answer(listed.map_err(|error| failure(&path::to_text(folder.path()), error)))
    }

    fn next(&mut self, entries: Resource<Entries>, count: u32, sizes: bool) -> Result<Vec<Entry>> {
        let Entries(listing) = self.guest.table.get_mut(&entries)?;
        let next = |_| {
            let entry = listing.next(sizes)?;
            Some(Entry {
                name: entry.name.into(),
                kind: convert::kind(entry.kind),
                size: entry.size,
            })
        };
        Ok((0..count.min(MAX_ENTRIES)).map_while(next).collect())
    }

    async fn read_many(
        &mut self,
        entries: Resource<Entries>,
        names: Vec<String>,
        max_size: u32,
        documents: bool,
    ) -> Result<Vec<Option<SmallFile>>> {
        self.read_listed(&entries, &names, max_size, documents)
            .await
    }

    fn total(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.guest.table.get(&entries)?.0.total())
    }

    fn withheld(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.guest.table.get(&entries)?.0.denied())
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.guest.drop_listing(entries)
    }
}
