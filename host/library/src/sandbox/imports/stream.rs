//! Reading a file for a guest, at an offset or as a stream.

use crate::audit::Trail;
use crate::sandbox::convert;
use filecell_fs::{FsError, Source};
use std::sync::Arc;
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

/// The most that one read gives. WASI lets a read be short, and the guest asks again.
const MAX_READ_BYTES: u64 = 16 << 20;
/// What is tried past the size that the file had when it was opened, in case it has grown.
const MIN_READ_BYTES: u64 = 64 << 10;

/// The length is the guest's, so it must not make the host allocate much more than is there.
pub fn read(source: &Source, trail: &Trail, offset: u64, length: u64) -> Result<Vec<u8>, FsError> {
    let available = source
        .size()
        .saturating_sub(offset)
        .clamp(MIN_READ_BYTES, MAX_READ_BYTES);
    let bytes = source.read_at(offset, length.min(available) as usize)?;
    trail.note_read(bytes.len());
    Ok(bytes)
}

pub(super) struct FileStream {
    pub source: Arc<Source>,
    pub trail: Arc<Trail>,
    pub offset: u64,
}

#[wasmtime_wasi::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

impl InputStream for FileStream {
    fn read(&mut self, length: usize) -> StreamResult<bytes::Bytes> {
        let bytes = read(&self.source, &self.trail, self.offset, length as u64)
            .map_err(|error| StreamError::LastOperationFailed(convert::error_code(error).into()))?;
        if bytes.is_empty() && length > 0 {
            return Err(StreamError::Closed);
        }
        self.offset += bytes.len() as u64;
        Ok(bytes.into())
    }
}
