use crate::host::files::{self, Content, Opened, SmallFile};
use crate::host::{Descriptor, attach};
use crate::{Error, Excess, WholeDocument};
use std::cell::OnceCell;
use std::io::{self, Read, Seek, SeekFrom};

/// The most that the host gives in one read.
const MAX_READ_BYTES: usize = 16 << 20;

/// An open regular file in the workspace.
///
/// A read past its first 64 KiB is a call to the host, so put a [`io::BufReader`] around one that is
/// read in small parts.
#[derive(Debug)]
pub struct File {
    /// One that came whole from [`crate::Entries::open_many`] has none until it needs one.
    handle: OnceCell<Descriptor>,
    path: String,
    size: u64,
    version: u64,
    /// The start of a file that no decoder is offered.
    head: Option<Vec<u8>>,
    text: Option<Box<WholeDocument>>,
    /// For `Read` and `Seek`.
    position: u64,
}

impl File {
    pub(crate) fn new(opened: Opened, path: String) -> Self {
        Self {
            handle: opened.handle.into(),
            path,
            size: opened.size,
            version: opened.version,
            head: opened.head,
            text: None,
            position: 0,
        }
    }

    pub(crate) fn whole(file: SmallFile, path: String) -> Self {
        let (head, text) = match file.content {
            Content::Plain(bytes) => (Some(bytes), None),
            Content::Document(text) => (None, Some(text.into())),
        };
        Self {
            handle: OnceCell::new(),
            path,
            size: file.size,
            version: file.version,
            head,
            text,
            position: 0,
        }
    }

    /// All of a plain file's bytes, if they came with it.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.head
            .as_deref()
            .filter(|head| head.len() as u64 == self.size)
    }

    /// All of a document's text, if it came with it from [`crate::Entries::open_many`].
    pub fn text(&self) -> Option<&WholeDocument> {
        self.text.as_deref()
    }

    pub(crate) fn handle(&self) -> Result<&Descriptor, Error> {
        if let Some(handle) = self.handle.get() {
            return Ok(handle);
        }
        let opened = files::open(None, &self.path, false, 0)?;
        if opened.version != self.version {
            return Err(Error::Conflict(self.path.clone()));
        }
        Ok(self.handle.get_or_init(|| opened.handle))
    }

    /// It is known that no decoder is offered it.
    pub(crate) fn is_plain(&self) -> bool {
        self.head.is_some()
    }

    /// The workspace-relative path, spelled as it is stored.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The length in bytes when it was opened.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// A number that changes when the file does. Keep it in a cursor.
    pub fn version(&self) -> Result<u64, Error> {
        Ok(self.version)
    }

    /// Up to `length` bytes from `offset`. Fewer only at the end of the file.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        let end = offset.saturating_add(length as u64).min(self.size);
        if let Some(head) = self
            .head
            .as_ref()
            .filter(|head| offset < end && end <= head.len() as u64)
        {
            return Ok(head[offset as usize..end as usize].into());
        }
        if length == 0 {
            return Ok(Vec::new());
        }
        let read = |done: usize| {
            let wanted = (length - done).min(MAX_READ_BYTES) as u64;
            files::read(self.handle()?, offset.saturating_add(done as u64), wanted)
                .map_err(|error| error.naming(&self.path))
        };
        let mut bytes = read(0)?;
        let mut last = bytes.len();
        while last == MAX_READ_BYTES && bytes.len() < length {
            let more = read(bytes.len())?;
            last = more.len();
            bytes.extend(more);
        }
        Ok(bytes)
    }

    /// The whole file, or `too_large` if it holds more than `max_bytes`.
    pub fn read_all(&self, max_bytes: u64) -> Result<Vec<u8>, Error> {
        match usize::try_from(self.size) {
            Ok(size) if self.size <= max_bytes => self.read_at(0, size),
            _ => Err(Error::TooLarge(Excess {
                path: self.path.clone(),
                limit: "size".into(),
                allowed: max_bytes,
                actual: Some(self.size),
            })),
        }
    }

    /// Stages handing this file to the gateway. The tool needs the `attach` grant.
    pub fn attach(&self, target: Option<&str>) -> Result<(), Error> {
        attach::stage(self.handle()?, target)
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The bytes are in memory twice for a moment, so a large buffer is filled in parts.
        let length = buffer.len().min(1 << 20);
        let bytes = self
            .read_at(self.position, length)
            .map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => self.size.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
