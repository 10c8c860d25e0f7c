//! `wasi:filesystem` on top of [`crate::fs`]: read-only, confined and logged.

use super::stream::{self, FileStream};
use crate::failure::Failure;
use crate::sandbox::bindings::filesystem::preopens;
use crate::sandbox::bindings::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use crate::sandbox::bindings::{Descriptor, Entries};
use crate::sandbox::convert;
use crate::sandbox::guest::Guest;
use crate::sandbox::members::LookupError;
use crate::sandbox::memory::HostTrap;
use filecell_fs::{FileKind, FsError, GUEST_ROOT, Metadata, Source, Timestamp, path};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, IoError};

type Fd = Resource<Descriptor>;
/// The outer error is a trap, which ends the call. The inner one is the guest's to handle.
type WasiResult<T> = Result<Result<T, ErrorCode>>;

/// A shortage of descriptors ends the call. A guest would take it for something about the file, and
/// report a folder as empty or a file as unreadable.
fn to_wasi<T>(result: Result<T, FsError>) -> WasiResult<T> {
    match result {
        Err(FsError::Exhausted) => Err(HostTrap(Failure::Exhausted).into()),
        other => Ok(other.map_err(convert::error_code)),
    }
}

fn looked_up<T>(result: Result<T, LookupError>) -> WasiResult<T> {
    to_wasi(result.map_err(|error| error.fs_error()))
}

impl Guest {
    /// The file behind a descriptor, if the guest may have its bytes.
    async fn file_to_read(&mut self, fd: &Fd) -> WasiResult<Arc<Source>> {
        let (Descriptor::File(file), Some(unpacker)) = (self.table.get(fd)?, &mut self.unpacker)
        else {
            return Ok(Err(ErrorCode::IsDirectory));
        };
        let file = file.clone();
        Ok(match unpacker.check_bytes(&file).await {
            Ok(()) => Ok(file),
            Err(Failure::Exhausted) => return to_wasi(Err(FsError::Exhausted)),
            Err(Failure::HoldsDenied(_) | Failure::Unchecked(_)) => Err(ErrorCode::NotPermitted),
            Err(_) => Err(ErrorCode::Io),
        })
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
        let from = self.table.get(fd)?.clone();
        looked_up(self.describe_path(&from, path, follow).await)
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
    let [lower, upper] = convert::version_hash(metadata.version());
    MetadataHashValue { lower, upper }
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
        let from = self.table.get(&fd)?.clone();
        Ok(
            match looked_up(self.open_path(&from, &path, follow, as_folder).await)? {
                Ok(opened) => Ok(self.table.push(opened)?),
                Err(code) => Err(code),
            },
        )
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
        looked_up(self.list(&fd, Vec::new()).await?)
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> WasiResult<String> {
        let from = self.table.get(&fd)?.clone();
        let target = self.on_disk(&from, |root, folder| {
            root.read_link(folder, path.as_bytes())
        });
        let target = match target {
            // No member is a link. C libraries ask about each name as they resolve a path.
            Err(FsError::NotDirectory) => {
                let found = self.metadata_at(&fd, PathFlags::empty(), &path).await?;
                found.and(Err(ErrorCode::Invalid))
            }
            target => {
                let target = target.map_err(LookupError::from);
                self.note_lookup("readlink", &from, &path, &target);
                looked_up(target)?
            }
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

impl types::HostDirectoryEntryStream for Guest {
    fn read_directory_entry(
        &mut self,
        entries: Resource<Entries>,
    ) -> WasiResult<Option<DirectoryEntry>> {
        let Entries(listing) = self.table.get_mut(&entries)?;
        // A name that is not UTF-8 is escaped. An error would make most languages' libraries lose
        // the rest of the folder.
        Ok(Ok(listing.next(false).map(|entry| DirectoryEntry {
            type_: convert::descriptor_type(entry.kind),
            name: path::to_text(entry.name),
        })))
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.drop_listing(entries)
    }
}
