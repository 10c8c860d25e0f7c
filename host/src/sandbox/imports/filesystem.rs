//! `wasi:filesystem` on top of [`crate::fs`]: read-only, confined, and on the record.

use super::stream::{self, FileStream};
use crate::audit::Lookup;
use crate::failure::Failure;
use crate::fs::{
    FileKind, Folder, FsError, GUEST_ROOT, Metadata, Node, Root, Source, Timestamp, path,
};
use crate::sandbox::bindings::filesystem::preopens;
use crate::sandbox::bindings::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode,
    MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use crate::sandbox::bindings::{Descriptor, Entries};
use crate::sandbox::containers::LookupError;
use crate::sandbox::convert;
use crate::sandbox::guest::Guest;
use crate::sandbox::memory::HostTrap;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, IoError};

type Fd = Resource<Descriptor>;
/// The outer error is a trap, which ends the call. The inner one is the guest's to handle.
pub(super) type WasiResult<T> = Result<Result<T, ErrorCode>>;

/// A shortage of descriptors ends the call. A guest would take it for something about the file, and
/// report a folder as empty or a file as unreadable.
fn to_wasi<T>(result: Result<T, FsError>) -> WasiResult<T> {
    match result {
        Err(FsError::Exhausted) => Err(HostTrap(Failure::Exhausted).into()),
        other => Ok(other.map_err(convert::error_code)),
    }
}

impl Guest {
    /// Notes for the doctor how a lookup of a path below a descriptor ended, and puts that in WASI's
    /// terms.
    pub(super) fn looked_up<T>(
        &mut self,
        action: &'static str,
        fd: &Fd,
        path: &str,
        result: Result<T, LookupError>,
    ) -> WasiResult<T> {
        let (result, cause) = match result {
            Ok(found) => (Ok(found), None),
            Err(LookupError::Fs(error)) => (Err(error), None),
            Err(LookupError::Container(cause)) if matches!(*cause, Failure::Exhausted) => {
                (Err(FsError::Exhausted), None)
            }
            Err(LookupError::Container(cause)) => (Err(FsError::InContainer), Some(*cause)),
        };
        if let Some(unpacker) = &mut self.unpacker {
            unpacker.cause = cause;
        }
        let folder = self.table.get(fd)?.path();
        self.call.trail.note_lookup(|| Lookup {
            action,
            path: String::from_utf8_lossy(&path::join(folder, path.as_bytes())).into(),
            error: result.as_ref().err().copied(),
        });
        to_wasi(result)
    }

    /// Runs an operation on a folder on the disk. Like a path through a file, any other descriptor
    /// gives `NotDirectory`, which is the sign to look for a container.
    fn on_disk<T>(
        &self,
        fd: &Fd,
        operation: impl FnOnce(&Root, &Folder) -> Result<T, FsError>,
    ) -> Result<Result<T, FsError>> {
        Ok(match (self.files(), self.table.get(fd)?) {
            (Some(files), Descriptor::Folder(folder)) => operation(&files.root, folder),
            _ => Err(FsError::NotDirectory),
        })
    }

    /// The file behind a descriptor, if the guest may have its bytes.
    async fn file_to_read(&mut self, fd: &Fd) -> WasiResult<Arc<Source>> {
        let (Descriptor::File(file), Some(unpacker)) = (self.table.get(fd)?, &mut self.unpacker)
        else {
            return Ok(Err(ErrorCode::IsDirectory));
        };
        let file = file.clone();
        let cause = match unpacker.check_bytes(&file).await {
            Ok(()) => return Ok(Ok(file)),
            Err(Failure::Exhausted) => return to_wasi(Err(FsError::Exhausted)),
            Err(cause) => unpacker.cause.insert(cause),
        };
        Ok(Err(match cause {
            Failure::HoldsDenied(_) | Failure::Unchecked { .. } => ErrorCode::NotPermitted,
            _ => ErrorCode::Io,
        }))
    }

    fn metadata(&self, fd: &Fd) -> WasiResult<Metadata> {
        to_wasi(match self.table.get(fd)? {
            Descriptor::File(source) => source.current_metadata(),
            Descriptor::Folder(folder) => folder.metadata(),
            Descriptor::Members(folder) => Ok(folder.metadata()),
        })
    }

    async fn metadata_at(&mut self, fd: &Fd, flags: PathFlags, path: &str) -> WasiResult<Metadata> {
        let follow = flags.contains(PathFlags::SYMLINK_FOLLOW);
        let on_disk = self.on_disk(fd, |root, folder| {
            root.metadata(folder, path.as_bytes(), follow)
        })?;
        let found = match (on_disk, &mut self.unpacker) {
            (Err(FsError::NotDirectory), Some(unpacker)) => {
                let from = self.table.get(fd)?.clone();
                Box::pin(unpacker.describe_path(&from, path.as_bytes())).await
            }
            (found, _) => found.map_err(LookupError::from),
        };
        self.looked_up("stat", fd, path, found)
    }
}

fn descriptor_stat(metadata: Metadata) -> DescriptorStat {
    // WASI cannot give a time before 1970.
    let time = |time: Timestamp| {
        Some(Datetime {
            seconds: time.seconds.try_into().ok()?,
            nanoseconds: time.nanoseconds,
        })
    };
    DescriptorStat {
        type_: convert::descriptor_type(metadata.kind),
        link_count: metadata.hard_links,
        // A link's size is the length of its target, which may be a path outside.
        size: if metadata.kind == FileKind::Link {
            0
        } else {
            metadata.size
        },
        data_access_timestamp: time(metadata.accessed),
        data_modification_timestamp: time(metadata.modified),
        status_change_timestamp: time(metadata.changed),
    }
}

fn metadata_hash(metadata: Metadata) -> MetadataHashValue {
    let hash = Sha256::digest(metadata.version().portable_bytes());
    let half = |start: usize| u64::from_le_bytes(std::array::from_fn(|index| hash[start + index]));
    MetadataHashValue {
        lower: half(0),
        upper: half(8),
    }
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> Result<Vec<(Fd, String)>> {
        let Some(files) = self.files() else {
            return Ok(Vec::new());
        };
        let top = Descriptor::Folder(files.root.top().clone());
        Ok(vec![(self.table.push(top)?, GUEST_ROOT.into())])
    }
}

impl types::Host for Guest {
    fn filesystem_error_code(&mut self, error: Resource<IoError>) -> Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

/// Defines methods that would change something, and so always refuse.
macro_rules! read_only {
    ($($method:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $method(&mut self, _: Fd, $(_: $parameter),*) -> WasiResult<$result> {
            Ok(Err(ErrorCode::ReadOnly))
        }
    )*};
}

impl types::HostDescriptor for Guest {
    read_only! {
        write_via_stream(u64) -> Resource<DynOutputStream>;
        append_via_stream() -> Resource<DynOutputStream>;
        write(Vec<u8>, u64) -> u64;
        set_size(u64) -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        create_directory_at(String) -> ();
        remove_directory_at(String) -> ();
        link_at(PathFlags, String, Fd, String) -> ();
        rename_at(String, Fd, String) -> ();
        symlink_at(String, String) -> ();
        unlink_file_at(String) -> ();
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open_flags: OpenFlags,
        flags: DescriptorFlags,
    ) -> WasiResult<Fd> {
        // `mutate-directory` is let through: C libraries ask for it on every folder, and it gives nothing.
        if open_flags.intersects(OpenFlags::CREATE | OpenFlags::EXCLUSIVE | OpenFlags::TRUNCATE)
            || flags.contains(DescriptorFlags::WRITE)
        {
            return Ok(Err(ErrorCode::ReadOnly));
        }
        let follow = path_flags.contains(PathFlags::SYMLINK_FOLLOW);
        let as_folder = open_flags.contains(OpenFlags::DIRECTORY);
        let on_disk = self.on_disk(&fd, |root, folder| {
            root.open(folder, path.as_bytes(), follow)
        })?;
        // The futures are boxed, so that opening a file on the disk does not carry them.
        let opened = match (on_disk, &mut self.unpacker) {
            (Ok(Node::File(file)), Some(unpacker)) if as_folder => {
                Box::pin(unpacker.open_as_folder(&file))
                    .await
                    .map(Descriptor::Members)
            }
            (Err(FsError::NotDirectory), Some(unpacker)) => {
                let from = self.table.get(&fd)?.clone();
                Box::pin(unpacker.open_path(&from, path.as_bytes(), as_folder)).await
            }
            (opened, _) => opened.map(Descriptor::from).map_err(LookupError::from),
        };
        let descriptor = match self.looked_up("open", &fd, &path, opened)? {
            Ok(descriptor) => descriptor,
            Err(code) => return Ok(Err(code)),
        };
        self.call.trail.note_opened(descriptor.path());
        if let Descriptor::File(file) = &descriptor {
            self.call.note_opened(file);
        }
        Ok(Ok(self.table.push(descriptor)?))
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> WasiResult<(Vec<u8>, bool)> {
        let source = match self.file_to_read(&fd).await? {
            Ok(source) => source,
            Err(code) => return Ok(Err(code)),
        };
        to_wasi(
            stream::read(&source, &self.call.trail, offset, length).map(|bytes| {
                let is_at_end = length > 0 && bytes.is_empty();
                (bytes, is_at_end)
            }),
        )
    }

    async fn read_via_stream(
        &mut self,
        fd: Fd,
        offset: u64,
    ) -> WasiResult<Resource<DynInputStream>> {
        let source = match self.file_to_read(&fd).await? {
            Ok(source) => source,
            Err(code) => return Ok(Err(code)),
        };
        let stream: DynInputStream = Box::new(FileStream {
            source,
            trail: self.call.trail.clone(),
            offset,
        });
        Ok(Ok(self.table.push(stream)?))
    }

    async fn read_directory(&mut self, fd: Fd) -> WasiResult<Resource<Entries>> {
        self.list(&fd, Vec::new()).await
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> WasiResult<String> {
        let target = self.on_disk(&fd, |root, folder| root.read_link(folder, path.as_bytes()))?;
        let target = match target {
            // No member is a link. C libraries ask about each name as they resolve a path.
            Err(FsError::NotDirectory) => {
                let found = self.metadata_at(&fd, PathFlags::empty(), &path).await?;
                found.and(Err(ErrorCode::Invalid))
            }
            target => self.looked_up("readlink", &fd, &path, target.map_err(LookupError::from))?,
        };
        Ok(target.and_then(|target| {
            String::from_utf8(target).map_err(|_| ErrorCode::IllegalByteSequence)
        }))
    }

    fn stat(&mut self, fd: Fd) -> WasiResult<DescriptorStat> {
        Ok(self.metadata(&fd)?.map(descriptor_stat))
    }

    async fn stat_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> WasiResult<DescriptorStat> {
        Ok(self
            .metadata_at(&fd, flags, &path)
            .await?
            .map(descriptor_stat))
    }

    fn metadata_hash(&mut self, fd: Fd) -> WasiResult<MetadataHashValue> {
        Ok(self.metadata(&fd)?.map(metadata_hash))
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> WasiResult<MetadataHashValue> {
        Ok(self
            .metadata_at(&fd, flags, &path)
            .await?
            .map(metadata_hash))
    }

    fn is_same_object(&mut self, fd: Fd, other: Fd) -> Result<bool> {
        Ok(match (self.metadata(&fd)?, self.metadata(&other)?) {
            (Ok(one), Ok(other)) => one.id == other.id,
            _ => false,
        })
    }

    fn get_type(&mut self, fd: Fd) -> WasiResult<DescriptorType> {
        Ok(Ok(match self.table.get(&fd)? {
            Descriptor::File(_) => DescriptorType::RegularFile,
            Descriptor::Folder(_) | Descriptor::Members(_) => DescriptorType::Directory,
        }))
    }

    fn get_flags(&mut self, _: Fd) -> WasiResult<DescriptorFlags> {
        Ok(Ok(DescriptorFlags::READ))
    }

    fn advise(&mut self, _: Fd, _: u64, _: u64, _: Advice) -> WasiResult<()> {
        Ok(Ok(()))
    }

    /// WASI has these two succeed, with no effect, on what is not open for writing.
    fn sync(&mut self, _: Fd) -> WasiResult<()> {
        Ok(Ok(()))
    }

    fn sync_data(&mut self, _: Fd) -> WasiResult<()> {
        Ok(Ok(()))
    }

    fn drop(&mut self, fd: Fd) -> Result<()> {
        self.table.delete(fd)?;
        Ok(())
    }
}
