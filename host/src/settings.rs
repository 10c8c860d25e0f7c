//! A snapshot of what the operator has set: tools, limits, deny patterns and the attachment sink.
//!
//! It never changes. A workspace keeps the snapshot that it was opened under, so another can be
//! loaded on the same [`Runtime`] without disturbing a call.

use crate::effects::AttachmentSink;
use crate::error::Error;
use crate::fs::{DenyPatterns, ListingCache, ambient};
use crate::limits::EffectiveLimits;
use crate::registry::{Registry, RegistryOptions};
use crate::runtime::Runtime;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct SettingsOptions {
    pub registry: RegistryOptions,
    pub denied: Vec<String>,
    pub denied_for_writing: Vec<String>,
    pub protected: Vec<PathBuf>,
    pub attachment_sink: Option<Arc<dyn AttachmentSink>>,
}

pub(crate) struct Settings {
    pub registry: Registry,
    pub limits: EffectiveLimits,
    pub patterns: Arc<DenyPatterns>,
    /// Host paths that no tool may reach.
    pub protected: Arc<[PathBuf]>,
    /// `None` for the outbox.
    pub attachment_sink: Option<Arc<dyn AttachmentSink>>,
    /// Part of the snapshot, because what a listing holds depends on the deny patterns.
    pub listings: Arc<ListingCache>,
}

impl Settings {
    pub async fn load(
        options: SettingsOptions,
        limits: EffectiveLimits,
        runtime: &Runtime,
    ) -> Result<Self, Error> {
        let patterns = DenyPatterns::new(&options.denied, &options.denied_for_writing)
            .map_err(|bad| Error::setting(format!("deny pattern {:?}", bad.pattern), bad.cause))?;
        let protected = [options.protected, runtime.own_paths()].concat();
        Ok(Self {
            registry: Registry::load(options.registry, runtime.engine(), &limits).await?,
            limits,
            patterns: patterns.into(),
            protected: protected
                .iter()
                .flat_map(|path| ambient::spellings(path))
                .collect(),
            attachment_sink: options.attachment_sink,
            listings: Arc::default(),
        })
    }
}
