//! A third party's component, as the operator names it.

use crate::Error;
use crate::limits::{Limit, Limits, Scope, size};
use crate::sandbox::Program;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

/// A tool or a decoder to load. Which it is, and a tool's name, come from the component itself.
#[derive(Clone, Debug)]
#[must_use]
pub struct Component {
    pub(super) path: PathBuf,
    bytes: Option<Vec<u8>>,
    sha256: Option<String>,
    pub(super) limits: Limits,
}

impl Component {
    /// From a `.wasm` file, which no tool will be able to read or change.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            bytes: None,
            sha256: None,
            limits: Limits::new(),
        }
    }

    /// From memory. `label` stands for it in errors, and is a decoder's name.
    pub fn bytes(label: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            bytes: Some(bytes.into()),
            ..Self::file(label)
        }
    }

    /// Loads it only if it has this SHA-256, in hex.
    pub fn sha256(self, digest: impl Into<String>) -> Self {
        Self {
            sha256: Some(digest.into()),
            ..self
        }
    }

    /// Limits of its own, in place of the host's. Where a workspace sets the same one, the lower holds.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub(crate) fn file_path(&self) -> Option<PathBuf> {
        self.bytes.is_none().then(|| self.path.clone())
    }

    pub(super) fn label(&self) -> String {
        format!("{:?}", self.path)
    }

    pub(super) fn refusal(&self, reason: impl Into<String>) -> Error {
        Error::Component {
            component: self.label(),
            reason: reason.into(),
        }
    }

    /// Checks size and digest before a byte of it is parsed.
    pub(super) fn read(&mut self, host_limits: &Limits) -> Result<Arc<Program>, Error> {
        self.limits.check_scope(Scope::Tool)?;
        let allowed = host_limits.get(Limit::Component);
        let mut wasm = self.bytes.take().unwrap_or_default();
        if wasm.is_empty() {
            let read = std::fs::File::open(&self.path)
                .and_then(|file| file.take(allowed + 1).read_to_end(&mut wasm));
            read.map_err(|error| self.refusal(error.to_string()))?;
        }
        if wasm.len() as u64 > allowed {
            return Err(self.refusal(format!(
                "it is past the component limit of {}; raise it with --limit component=SIZE",
                size(allowed)
            )));
        }
        let program = Program::new(wasm);
        match &self.sha256 {
            Some(pinned)
                if !pinned
                    .trim_start_matches("sha256:")
                    .eq_ignore_ascii_case(program.digest()) =>
            {
                Err(Error::Digest {
                    component: self.label(),
                    pinned: pinned.escape_debug().to_string(),
                    actual: program.digest().into(),
                })
            }
            _ => Ok(program),
        }
    }
}
