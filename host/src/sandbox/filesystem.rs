//! `wasi:filesystem` on top of [`crate::tree`]: read-only, confined, and on the record.

use super::Call;
use super::bindings::tool::wasi::filesystem::preopens;
use super::bindings::tool::wasi::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode,
    MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use super::folders::Entries;
use super::guest::Guest;
use crate::lock;
use crate::tree::{self, Access, Folder, GUEST_ROOT, Node, OpenFile, Refusal, Root, Version};
use rustix::fs::{FileType, Stat};
use rustix::io::Errno;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, InputStream, IoError, Pollable, StreamError, StreamResult,
};

pub struct Handle(pub(super) Node);

type Fd = Resource<Handle>;
/// The outer error is a trap; the inner one is the guest's to handle.
pub(super) type Answer<T> = Result<Result<T, ErrorCode>>;

pub(super) fn code(refusal: impl Into<Refusal>) -> ErrorCode {
    match refusal.into() {
        Refusal::Outside => ErrorCode::CrossDevice,
        Refusal::Denied => ErrorCode::NotPermitted,
        Refusal::Special | Refusal::Os(Errno::NXIO) => ErrorCode::NoDevice,
        Refusal::Os(Errno::ACCESS | Errno::PERM) => ErrorCode::Access,
        Refusal::Os(Errno::NOENT) => ErrorCode::NoEntry,
        Refusal::Os(Errno::NOTDIR) => ErrorCode::NotDirectory,
        Refusal::Os(Errno::ISDIR) => ErrorCode::IsDirectory,
        Refusal::Os(Errno::LOOP) => ErrorCode::Loop,
        Refusal::Os(Errno::NAMETOOLONG) => ErrorCode::NameTooLong,
        Refusal::Os(Errno::INVAL) => ErrorCode::Invalid,
        Refusal::Os(_) => ErrorCode::Io,
    }
}

pub(super) fn descriptor_type(kind: FileType) -> DescriptorType {
    match kind {
        FileType::RegularFile => DescriptorType::RegularFile,
        FileType::Directory => DescriptorType::Directory,
        FileType::Symlink => DescriptorType::SymbolicLink,
        FileType::Fifo => DescriptorType::Fifo,
        FileType::Socket => DescriptorType::Socket,
        FileType::CharacterDevice => DescriptorType::CharacterDevice,
        FileType::BlockDevice => DescriptorType::BlockDevice,
        FileType::Unknown => DescriptorType::Unknown,
    }
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the field types differ between platforms"
)]
fn descriptor_stat(stat: Stat) -> DescriptorStat {
    let time = |seconds: i64, nanoseconds: u64| {
        Some(Datetime {
            seconds: seconds.try_into().ok()?,
            nanoseconds: nanoseconds as u32,
        })
    };
    let kind = tree::kind(&stat);
    DescriptorStat {
        type_: descriptor_type(kind),
        link_count: stat.st_nlink as u64,
        // A link's size is the length of its target, which may be a path outside.
        size: if kind == FileType::Symlink {
            0
        } else {
            stat.st_size as u64
        },
        data_access_timestamp: time(stat.st_atime as i64, stat.st_atime_nsec as u64),
        data_modification_timestamp: time(stat.st_mtime as i64, stat.st_mtime_nsec as u64),
        status_change_timestamp: time(stat.st_ctime as i64, stat.st_ctime_nsec as u64),
    }
}

fn metadata_hash(stat: Stat) -> MetadataHashValue {
    let hash = Sha256::digest(
        Version::from(&stat)
            .portable
            .map(u64::to_le_bytes)
            .as_flattened(),
    );
    let half = |start: usize| u64::from_le_bytes(std::array::from_fn(|index| hash[start + index]));
    MetadataHashValue {
        lower: half(0),
        upper: half(8),
    }
}

impl Call {
    pub(super) fn read(
        &self,
        file: &OpenFile,
        offset: u64,
        length: u64,
    ) -> std::io::Result<Vec<u8>> {
        let bytes = file.read_for_guest(offset, length)?;
        lock(&self.trail).bytes_read += bytes.len() as u64;
        Ok(bytes)
    }
}

impl Guest {
    pub(super) fn folder(&self, fd: &Fd) -> Answer<(&Root, &Folder)> {
        Ok(match (self.root(), &self.table.get(fd)?.0) {
            (Some(root), Node::Folder(folder)) => Ok((root, folder)),
            _ => Err(ErrorCode::NotDirectory),
        })
    }

    pub(super) fn note_lookup<T>(
        &self,
        action: &'static str,
        folder: &Folder,
        path: &str,
        result: &Result<T, Refusal>,
    ) {
        if let Some(lookups) = &mut lock(&self.call.trail).lookups {
            let path = String::from_utf8_lossy(&tree::join(&folder.path, path.as_bytes())).into();
            lookups.push((
                action,
                path,
                result
                    .as_ref()
                    .map_or_else(|refusal| code(*refusal).name(), |_| "found")
                    .into(),
            ));
        }
    }

    fn look_up<T>(
        &self,
        action: &'static str,
        fd: &Fd,
        path: &str,
        find: impl FnOnce(&Root, &Folder) -> Result<T, Refusal>,
    ) -> Answer<T> {
        Ok(self.folder(fd)?.and_then(|(root, folder)| {
            let found = find(root, folder);
            self.note_lookup(action, folder, path, &found);
            found.map_err(code)
        }))
    }

    fn stat_of(&self, fd: &Fd) -> Answer<Stat> {
        Ok(match &self.table.get(fd)?.0 {
            Node::File(file) => rustix::fs::fstat(&file.file),
            Node::Folder(folder) => rustix::fs::fstat(&folder.dir),
        }
        .map_err(code))
    }

    fn stat_of_path(&self, fd: &Fd, flags: PathFlags, path: &str) -> Answer<Stat> {
        let follow = flags.contains(PathFlags::SYMLINK_FOLLOW);
        self.look_up("stat", fd, path, |root, folder| {
            root.locate(folder, path.as_bytes(), follow, Access::Read)?
                .stat()
        })
    }
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> Result<Vec<(Fd, String)>> {
        let Some(top) = self.root().map(|root| root.top.clone()) else {
            return Ok(Vec::new());
        };
        Ok(vec![(
            self.table.push(Handle(Node::Folder(top)))?,
            GUEST_ROOT.into(),
        )])
    }
}

impl types::Host for Guest {
    fn filesystem_error_code(&mut self, error: Resource<IoError>) -> Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

/// Every method that would change something.
macro_rules! read_only {
    ($($method:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $method(&mut self, _: Fd, $(_: $parameter),*) -> Answer<$result> {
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

    fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> Answer<Fd> {
        // `mutate-directory` is let through: C libraries ask for it on every folder, and it gives nothing.
        if open.intersects(OpenFlags::CREATE | OpenFlags::EXCLUSIVE | OpenFlags::TRUNCATE)
            || flags.contains(DescriptorFlags::WRITE)
        {
            return Ok(Err(ErrorCode::ReadOnly));
        }
        let follow = path_flags.contains(PathFlags::SYMLINK_FOLLOW);
        let opened = self.look_up("open", &fd, &path, |root, folder| {
            match root.open(folder, path.as_bytes(), follow)? {
                Node::File(_) if open.contains(OpenFlags::DIRECTORY) => Err(Errno::NOTDIR.into()),
                node => Ok(node),
            }
        })?;
        let node = match opened {
            Ok(node) => node,
            Err(code) => return Ok(Err(code)),
        };
        lock(&self.call.trail).open(match &node {
            Node::File(file) => &file.path,
            Node::Folder(folder) => &folder.path,
        });
        Ok(Ok(self.table.push(Handle(node))?))
    }

    fn read(&mut self, fd: Fd, length: u64, offset: u64) -> Answer<(Vec<u8>, bool)> {
        let Node::File(file) = &self.table.get(&fd)?.0 else {
            return Ok(Err(ErrorCode::IsDirectory));
        };
        Ok(self
            .call
            .read(file, offset, length)
            .map_err(code)
            .map(|bytes| {
                let ended = length > 0 && bytes.is_empty();
                (bytes, ended)
            }))
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> Answer<Resource<DynInputStream>> {
        let Node::File(file) = &self.table.get(&fd)?.0 else {
            return Ok(Err(ErrorCode::IsDirectory));
        };
        let stream: DynInputStream = Box::new(Stream {
            call: self.call.clone(),
            file: file.clone(),
            offset,
        });
        Ok(Ok(self.table.push(stream)?))
    }

    fn read_directory(&mut self, fd: Fd) -> Answer<Resource<Entries>> {
        self.list(&fd, &[])
    }

    fn readlink_at(&mut self, fd: Fd, path: String) -> Answer<String> {
        let target = self.look_up("readlink", &fd, &path, |root, folder| {
            root.read_link(folder, path.as_bytes())
        })?;
        Ok(target.and_then(|target| {
            String::from_utf8(target).map_err(|_| ErrorCode::IllegalByteSequence)
        }))
    }

    fn stat(&mut self, fd: Fd) -> Answer<DescriptorStat> {
        Ok(self.stat_of(&fd)?.map(descriptor_stat))
    }

    fn stat_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> Answer<DescriptorStat> {
        Ok(self.stat_of_path(&fd, flags, &path)?.map(descriptor_stat))
    }

    fn metadata_hash(&mut self, fd: Fd) -> Answer<MetadataHashValue> {
        Ok(self.stat_of(&fd)?.map(metadata_hash))
    }

    fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> Answer<MetadataHashValue> {
        Ok(self.stat_of_path(&fd, flags, &path)?.map(metadata_hash))
    }

    fn is_same_object(&mut self, fd: Fd, other: Fd) -> Result<bool> {
        let identity = |fd: &Fd| {
            self.stat_of(fd)
                .map(|stat| stat.ok().map(|stat| (stat.st_dev, stat.st_ino)))
        };
        Ok(identity(&fd)?
            .zip(identity(&other)?)
            .is_some_and(|(one, other)| one == other))
    }

    fn get_type(&mut self, fd: Fd) -> Answer<DescriptorType> {
        Ok(Ok(match self.table.get(&fd)?.0 {
            Node::File(_) => DescriptorType::RegularFile,
            Node::Folder(_) => DescriptorType::Directory,
        }))
    }

    fn get_flags(&mut self, _: Fd) -> Answer<DescriptorFlags> {
        Ok(Ok(DescriptorFlags::READ))
    }

    fn advise(&mut self, _: Fd, _: u64, _: u64, _: Advice) -> Answer<()> {
        Ok(Ok(()))
    }

    /// WASI has these succeed, with no effect, on what is not open for writing.
    fn sync(&mut self, _: Fd) -> Answer<()> {
        Ok(Ok(()))
    }

    fn sync_data(&mut self, _: Fd) -> Answer<()> {
        Ok(Ok(()))
    }

    fn drop(&mut self, fd: Fd) -> Result<()> {
        self.table.delete(fd)?;
        Ok(())
    }
}

struct Stream {
    call: Arc<Call>,
    file: Arc<OpenFile>,
    offset: u64,
}

#[wasmtime_wasi::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl InputStream for Stream {
    fn read(&mut self, length: usize) -> StreamResult<bytes::Bytes> {
        let read = self.call.read(&self.file, self.offset, length as u64);
        let bytes = read.map_err(|error| StreamError::LastOperationFailed(code(error).into()))?;
        self.offset += bytes.len() as u64;
        if bytes.is_empty() && length > 0 {
            Err(StreamError::Closed)
        } else {
            Ok(bytes.into())
        }
    }
}
