//! Where filecell keeps its own files.

use crate::error::Error;
use filecell_util::sha256;
use std::path::{Path, PathBuf};

pub const AUDIT: &str = "audit";
pub const ERASED_TENANTS: &str = "erased-tenants";
pub const HISTORY: &str = "undo-history";
pub const KEPT_TEXT: &str = "kept-text";
pub const OUTBOX: &str = "outbox";
pub(crate) const OUTBOX_INDEX: &str = "outbox-index";
pub(crate) const OUTBOX_USAGE: &str = "outbox-usage";

/// One of the XDG base directories. They are used on macOS too, as most command-line tools do.
/// The usual crates give only the folder in force, and [`own_paths`] must also know the other one.
struct BaseDir {
    variable: &'static str,
    below_home: &'static str,
}

const STATE: BaseDir = BaseDir {
    variable: "XDG_STATE_HOME",
    below_home: ".local/state",
};
const CACHE: BaseDir = BaseDir {
    variable: "XDG_CACHE_HOME",
    below_home: ".cache",
};

impl BaseDir {
    /// filecell's folder by the variable, and then its folder in a process without the variable.
    fn candidates(&self) -> impl Iterator<Item = PathBuf> {
        let named = std::env::var_os(self.variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        let usual = std::env::home_dir().map(|home| home.join(self.below_home));
        named
            .into_iter()
            .chain(usual)
            .map(|base| base.join("filecell"))
    }
}

/// The state folder of the workspace at this canonical path.
pub fn default_for(root: &Path) -> Result<PathBuf, Error> {
    let base = STATE.candidates().next().ok_or_else(|| {
        Error::setting(
            "state",
            "this user has no home directory; name a folder with --state",
        )
    })?;
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(32)
        .collect();
    Ok(base.join(format!(
        "{name}-{}",
        &sha256(root.as_os_str().as_encoded_bytes())[..16]
    )))
}

pub(crate) fn default_cache() -> Option<PathBuf> {
    CACHE.candidates().next()
}

/// The folders that no tool may reach. The default ones are among them even where others are in
/// use, since another filecell process of this user may be using those.
pub(crate) fn own_paths(state: Option<&Path>, cache: Option<&Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = STATE.candidates().chain(CACHE.candidates()).collect();
    paths.extend(cache.map(PathBuf::from));
    if let Some(state) = state {
        paths.push(state.into());
        // These matter when the state folder is a workspace's root.
        paths.extend(
            [
                AUDIT,
                ERASED_TENANTS,
                HISTORY,
                KEPT_TEXT,
                OUTBOX,
                OUTBOX_INDEX,
                OUTBOX_USAGE,
            ]
            .map(|name| state.join(name)),
        );
    }
    paths
}
