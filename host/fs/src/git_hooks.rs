//! What git runs or reads unasked from outside its own folder. No pattern can name it, since each
//! repository's configuration says where it is.

use crate::deny_patterns::fold_case;
use crate::error::FsError;
use crate::links::unless_unreachable;
use crate::metadata::FileKind;
use crate::path::join;
use crate::root::Root;
use crate::walk::Location;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

impl Root {
    /// Refuses a change to such a file of any repository around `changed`, or to a folder above one.
    pub(crate) fn check_not_run_by_git(&self, changed: &Location) -> Result<(), FsError> {
        let path = changed.path();
        if self.policy.lifts_writing(&path) {
            return Ok(());
        }
        let mut names = changed.folder.path.split(|byte| *byte == b'/');
        let mut folder = self.top.clone();
        loop {
            let git = folder.dir.metadata_of(".git").map_err(FsError::from);
            if unless_unreachable(git)?.is_some() {
                for used in self.used_by_git(&folder.path)? {
                    // A repository that is its own folder of hooks could not be worked in otherwise.
                    if !is_within(&folder.path, &used)
                        && (is_within(&path, &used) || is_within(&used, &path))
                    {
                        return Err(FsError::Denied);
                    }
                }
            }
            match names.next().filter(|name| !name.is_empty()) {
                Some(name) => folder = folder.enter(name)?,
                None => return Ok(()),
            }
        }
    }

    /// The folders of hooks, what the links in them lead to, and included configuration files.
    fn used_by_git(&self, repository: &[u8]) -> Result<Vec<Vec<u8>>, FsError> {
        let git = join(repository, b".git");
        let config = self.locate_unjudged(&join(&git, b"config"));
        let text = config.and_then(|(config, _)| {
            let file = config.open_file()?;
            file.read_at(0, file.size().min(MAX_CONFIG_BYTES) as usize)
        });
        let text = unless_unreachable(text)?.unwrap_or_default();
        let mut named = vec![join(&git, b"hooks")];
        for (key, value) in String::from_utf8_lossy(&text).lines().filter_map(setting) {
            let base = match &*key.to_ascii_lowercase() {
                "hookspath" => repository,
                "path" => &git,
                _ => continue,
            };
            let value = value.as_bytes();
            named.extend(match value {
                [b'/', ..] => self.strip_host(value).map(Into::into),
                _ => Some(join(base, value)),
            });
        }
        let mut used = Vec::new();
        for path in named {
            let Some(found) = self.resolve(&path, &mut used)? else {
                continue;
            };
            for link in unless_unreachable(links_in(&found))?.unwrap_or_default() {
                self.resolve(&link, &mut used)?;
            }
        }
        Ok(used)
    }

    /// Adds where a path leads, and the links on the way, to `used`.
    fn resolve(&self, path: &[u8], used: &mut Vec<Vec<u8>>) -> Result<Option<Location>, FsError> {
        let located = unless_unreachable(self.locate_unjudged(path))?;
        Ok(located.map(|(found, links)| {
            used.extend(links.into_iter().chain([found.path()]));
            found
        }))
    }
}

fn links_in(location: &Location) -> Result<Vec<Vec<u8>>, FsError> {
    let (folder, mut links) = (location.open_folder()?, Vec::new());
    folder.dir.visit(|name, kind| {
        links.extend((kind == FileKind::Link).then(|| join(&location.path(), name)));
        true
    })?;
    Ok(links)
}

fn is_within(path: &[u8], folder: &[u8]) -> bool {
    Path::new(OsStr::from_bytes(&fold_case(path)))
        .starts_with(OsStr::from_bytes(&fold_case(folder)))
}

/// The key and the value in a line of git's configuration.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    let value = match value.trim().strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => value.split(['#', ';']).next()?.trim(),
    };
    Some((key.rsplit(']').next()?.trim(), value.trim_end_matches('/')))
}
