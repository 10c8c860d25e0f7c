//! A guest's standard output and error: kept up to a cap, for the operator alone.

use filecell_contract::names::escape;
use filecell_util::lock;
use std::sync::{Arc, Mutex};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const MAX_KEPT_BYTES: usize = 4096;

/// The start of what was printed, and the length of it all.
#[derive(Clone, Default)]
pub(super) struct Printed(Arc<Mutex<(Vec<u8>, u64)>>);

impl Printed {
    /// The lines, escaped. `None` if nothing was printed.
    pub fn take(&self) -> Option<Vec<String>> {
        let (start, length) = std::mem::take(&mut *lock(&self.0));
        let lines = start.trim_ascii().split(|byte| *byte == b'\n');
        let mut lines: Vec<String> = lines.map(|line| escape(line).into()).collect();
        if length > MAX_KEPT_BYTES as u64 {
            *lines.last_mut()? += &format!("\u{2026} ({length} bytes in all)");
        }
        (length > 0).then_some(lines)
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
