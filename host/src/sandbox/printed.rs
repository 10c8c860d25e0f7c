//! A guest's standard output and error: kept up to a cap, for the operator alone.

use crate::names::escape;
use crate::util::lock;
use std::sync::{Arc, Mutex};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const MAX_KEPT_BYTES: usize = 4096;

/// The start of what was printed, and the length of it all.
#[derive(Clone, Default)]
pub(super) struct Printed(Arc<Mutex<(Vec<u8>, u64)>>);

impl Printed {
    pub fn take(&self) -> Option<String> {
        let (start, length) = std::mem::take(&mut *lock(&self.0));
        let text = escape(start.trim_ascii());
        match length {
            0 => None,
            _ if length > MAX_KEPT_BYTES as u64 => {
                Some(format!("{text}\u{2026} ({length} bytes in all)"))
            }
            _ => Some(text.into()),
        }
    }
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    /// Only WASI 0.3 uses this, and that is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printed {
    async fn ready(&mut self) {}
}

impl OutputStream for Printed {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        let (start, length) = &mut *lock(&self.0);
        start.extend(&bytes[..bytes.len().min(MAX_KEPT_BYTES - start.len())]);
        *length += bytes.len() as u64;
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}
