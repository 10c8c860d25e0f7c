//! A third party's component, as the operator names it.

use crate::error::Error;
use crate::limits::{EffectiveLimits, Limit, Limits, Scope};
use crate::sandbox::{Engine, Program};
use filecell_contract::names::escape;
use filecell_fs::ambient;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A tool or a decoder to load. Which it is, and a tool's name, come from the component itself.
#[derive(Clone, Debug)]
#[must_use]
pub struct Component {
    origin: Origin,
    sha256: Option<String>,
    pub(super) limits: Limits,
}

#[derive(Clone, Debug)]
enum Origin {
    File(PathBuf),
    Memory { label: String, bytes: Vec<u8> },
}

impl Component {
    /// From a `.wasm` file, which no tool will be able to read or change.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Origin::File(path.into()))
    }

    /// From memory. `label` stands for it in errors, and is a decoder's name.
    pub fn bytes(label: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Origin::Memory {
            label: label.into(),
            bytes: bytes.into(),
        })
    }

    fn new(origin: Origin) -> Self {
        Self {
            origin,
            sha256: None,
            limits: Limits::new(),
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

    pub(crate) fn file_path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            Origin::Memory { .. } => None,
        }
    }

    fn path_or_label(&self) -> &Path {
        match &self.origin {
            Origin::File(path) => path,
            Origin::Memory { label, .. } => Path::new(label),
        }
    }

    /// What errors call it.
    pub(super) fn label(&self) -> String {
        format!("{:?}", self.path_or_label())
    }

    /// What it is called if it is a decoder, which has no name of its own.
    pub(super) fn decoder_name(&self) -> String {
        escape(
            self.path_or_label()
                .file_stem()
                .unwrap_or_default()
                .as_encoded_bytes(),
        )
        .into()
    }

    /// Checks the size and the digest before a byte of it is parsed.
    pub(super) fn into_program(
        self,
        engine: &Arc<Engine>,
        host_limits: &EffectiveLimits,
    ) -> Result<Arc<Program>, Error> {
        self.limits.check_scope(Scope::Tool)?;
        let label = self.label();
        let cannot_load = |reason: String| Error::Component {
            component: label.clone(),
            reason,
        };
        let allowed = host_limits.get(Limit::Component);
        let wasm = match self.origin {
            Origin::File(path) => {
                ambient::read(&path, allowed + 1).map_err(|error| cannot_load(error.to_string()))?
            }
            Origin::Memory { bytes, .. } => bytes,
        };
        if wasm.len() as u64 > allowed {
            let limit = host_limits.describe(Limit::Component);
            return Err(cannot_load(format!(
                "it is past the {limit}; raise it with --limit component=SIZE"
            )));
        }
        let program = Program::new(engine.clone(), wasm);
        if let Some(pinned) = self.sha256
            && !pinned
                .trim_start_matches("sha256:")
                .eq_ignore_ascii_case(program.sha256())
        {
            return Err(Error::Digest {
                component: label,
                pinned: pinned.escape_debug().to_string(),
                actual: program.sha256().into(),
            });
        }
        Ok(program)
    }
}
