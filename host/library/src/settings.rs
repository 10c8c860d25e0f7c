//! A snapshot of what the operator has set: tools, limits, deny patterns and the attachment sink.
//!
//! It never changes. A workspace keeps the snapshot that it was opened under, so another can be
//! loaded on the same [`Runtime`] without disturbing a call.

use crate::effects::AttachmentSink;
use crate::error::Error;
use crate::limits::EffectiveLimits;
use crate::ocr::Recogniser;
use crate::registry::{Registry, RegistryOptions};
use crate::runtime::Runtime;
use crate::sandbox::Memos;
use filecell_fs::{DenyPatterns, ListingCache, MountPoint, ambient};
use filecell_util::unblock;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct SettingsOptions {
    pub registry: RegistryOptions,
    pub denied: Vec<String>,
    pub denied_for_writing: Vec<String>,
    pub protected: Vec<PathBuf>,
    /// By name.
    pub mounts: BTreeMap<String, PathBuf>,
    /// The folder of models.
    pub ocr: Option<PathBuf>,
    pub tenants_root: Option<PathBuf>,
    /// The tenants' root is then not made.
    pub is_only_for_looking: bool,
    pub attachment_sink: Option<Arc<dyn AttachmentSink>>,
}

pub(crate) struct Settings {
    pub registry: Registry,
    pub limits: EffectiveLimits,
    pub patterns: Arc<DenyPatterns>,
    /// Host paths that no tool may reach.
    pub protected: Arc<[PathBuf]>,
    /// Those of every workspace.
    pub mounts: Vec<MountPoint>,
    /// Real paths, which no mount may overlap.
    private_folders: Vec<PathBuf>,
    tenants_root: Option<PathBuf>,
    /// `None` for the outbox.
    pub attachment_sink: Option<Arc<dyn AttachmentSink>>,
    /// Part of the snapshot, because what a listing holds depends on the deny patterns.
    pub listings: Arc<ListingCache>,
    /// Likewise.
    pub memos: Arc<Memos>,
    pub recogniser: Option<Arc<Recogniser>>,
    /// The real path of its models.
    ocr_folder: Option<PathBuf>,
}

impl Settings {
    /// A folder that the `previous` settings had too may be missing. Its volume may be away, and that
    /// must neither hold up a change of keys nor be covered by a new, empty folder.
    pub async fn load(
        options: SettingsOptions,
        limits: EffectiveLimits,
        runtime: &Runtime,
        previous: Option<&Self>,
    ) -> Result<Self, Error> {
        let patterns = DenyPatterns::new(&options.denied, &options.denied_for_writing)
            .map_err(|bad| Error::setting(format!("deny pattern {:?}", bad.pattern), bad.cause))?;
        let protected = [options.protected, runtime.own_paths()].concat();
        let mut private_folders = Vec::from_iter(
            runtime
                .own_paths()
                .iter()
                .filter_map(|path| ambient::real_path(path)),
        );
        if let Some(root) = &options.tenants_root {
            let real = check_tenants_root(root, &private_folders)?;
            let is_new =
                previous.is_none_or(|previous| previous.tenants_root != options.tenants_root);
            if is_new && !options.is_only_for_looking {
                ambient::create_private_dir(root).map_err(|error| {
                    Error::setting(
                        "the tenants' root",
                        format!("cannot make {root:?}: {error}"),
                    )
                })?;
            }
            private_folders.push(real);
        }
        let ocr_folder = options.ocr.as_deref().and_then(ambient::real_path);
        let recogniser = match options.ocr {
            Some(folder) => Some(load_models(folder, runtime).await?),
            None => None,
        };
        let mut settings = Self {
            recogniser,
            ocr_folder,
            mounts: Vec::new(),
            private_folders,
            tenants_root: options.tenants_root,
            registry: Registry::load(
                options.registry,
                runtime.engine(),
                runtime.builtins(),
                &limits,
            )
            .await?,
            limits,
            patterns: patterns.into(),
            protected: protected
                .iter()
                .flat_map(|path| ambient::spellings(path))
                .collect(),
            attachment_sink: options.attachment_sink,
            listings: ListingCache::among(&runtime.memory.caches).into(),
            memos: Memos::among(&runtime.memory.caches).into(),
        };
        settings
            .registry
            .decoders
            .give_way_with(&runtime.memory.caches);
        for (name, path) in &options.mounts {
            let mount = settings.mount_point(name, path)?;
            if previous.is_none_or(|previous| !previous.mounts.contains(&mount)) {
                mount
                    .check_exists()
                    .map_err(|error| bad_mount(name, format!("cannot open {path:?}: {error}")))?;
            }
            settings.mounts.push(mount);
        }
        Ok(settings)
    }

    /// Whether the folders that every workspace needs are there. Blocks.
    pub fn check_folders(&self) -> std::io::Result<()> {
        if let Some(root) = &self.tenants_root {
            ambient::open_dir(root)?;
        }
        self.mounts.iter().try_for_each(MountPoint::check_exists)
    }

    /// Only what lies below the top of a workspace or a mount can be kept from the tools.
    pub fn check_outside_ocr_folder(&self, top: &Path) -> Result<(), Error> {
        match &self.ocr_folder {
            Some(folder) if top.starts_with(folder) => Err(Error::setting(
                format!("the OCR folder {folder:?}"),
                format!("tools could reach it from {top:?}; give the models a folder of their own"),
            )),
            _ => Ok(()),
        }
    }

    /// Checks a mount, all but whether its folder is there.
    pub fn mount_point(&self, name: &str, path: &Path) -> Result<MountPoint, Error> {
        let real = ambient::real_path(path).unwrap_or_default();
        self.check_outside_ocr_folder(&real)?;
        let overlaps = |folder: &&PathBuf| folder.starts_with(&real) || real.starts_with(folder);
        if let Some(folder) = self.private_folders.iter().find(overlaps) {
            return Err(bad_mount(
                name,
                format!(
                    "{path:?} overlaps {folder:?}, which is filecell's own or holds the tenants"
                ),
            ));
        }
        MountPoint::new(name, path).map_err(|error| bad_mount(name, error))
    }
}

async fn load_models(folder: PathBuf, runtime: &Runtime) -> Result<Arc<Recogniser>, Error> {
    let (name, memory) = (format!("the OCR folder {folder:?}"), runtime.memory.clone());
    let loaded = unblock(move || Recogniser::load(&folder, &memory.caches)).await;
    loaded
        .map(Arc::new)
        .map_err(|reason| Error::setting(name, reason))
}

fn bad_mount(name: &str, reason: impl ToString) -> Error {
    Error::setting(format!("mount {name:?}"), reason)
}

/// Gives its real path.
fn check_tenants_root(root: &Path, own_folders: &[PathBuf]) -> Result<PathBuf, Error> {
    let real = ambient::real_path(root).unwrap_or_default();
    // Any folder in the root can be asked for as a tenant's.
    match own_folders.iter().find(|own| own.starts_with(&real)) {
        Some(own) => Err(Error::setting(
            "the tenants' root",
            format!("filecell's own folder {own:?} must not be inside it"),
        )),
        None => Ok(real),
    }
}
