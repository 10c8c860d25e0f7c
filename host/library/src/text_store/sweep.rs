//! Removing the text of files that are gone, changed or denied, and holding a store to its limit.

use super::{
    ENTRY, OWNER, REFERENCE, Reference, TextStore, read_frames, read_reference, write_reference,
};
use filecell_fs::{Dir, FsError, Root, ambient, path};
use filecell_util::unix_time;
use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What a file takes on most volumes is a multiple of this.
const BLOCK_BYTES: u64 = 4096;
/// A file that has moved is looked for among so many.
const MAX_FILES_SEARCHED: usize = 100_000;
/// Its time is that of the last look for workspaces that are gone.
const CHECKED: &str = "checked";
const CHECK_EVERY: Duration = Duration::from_hours(1);

/// By the names of their files.
type References = Vec<(String, Reference)>;

impl TextStore {
    pub(super) fn sweep(&self, root: &Root) -> io::Result<()> {
        let Some(dir) = ambient::open_dir_if_there(&self.folder)? else {
            return Ok(());
        };
        // Entries are listed first. Each is younger than its reference, which the second listing then has.
        let mut entries = dir.names()?;
        entries.retain(|name| name.ends_with(ENTRY));
        let names = dir
            .names()?
            .into_iter()
            .filter(|name| name.ends_with(REFERENCE));
        let references =
            names.filter_map(|name| read_reference(&dir, &name).map(|reference| (name, reference)));
        let (mut live, lost): (References, _) =
            references.partition(|(_, reference)| is_in_place(root, reference));
        live.extend(follow_moves(root, &dir, lost));

        let mut needed = HashMap::<_, Vec<_>>::new();
        for (name, reference) in live {
            needed.entry(reference.entry).or_default().push(name);
        }
        let mut kept = Vec::new();
        for entry in entries {
            match needed.remove(&entry).zip(dir.metadata_of(&entry).ok()) {
                Some((references, file)) => {
                    let bytes = file.size.next_multiple_of(BLOCK_BYTES)
                        + references.len() as u64 * BLOCK_BYTES;
                    kept.push((file.modified, bytes, entry, references));
                }
                None => drop(dir.remove_file(entry)),
            }
        }

        kept.sort_unstable();
        let mut total = BLOCK_BYTES;
        for (_, bytes, entry, references) in kept.into_iter().rev() {
            total += bytes;
            if total > self.max_bytes {
                references
                    .iter()
                    .chain([&entry])
                    .for_each(|name| drop(dir.remove_file(name)));
            }
        }
        self.folder.parent().map_or(Ok(()), remove_abandoned)
    }
}

/// A file that cannot be looked at just now counts.
fn is_in_place(root: &Root, reference: &Reference) -> bool {
    match root.metadata(root.top(), &reference.path, false) {
        Ok(file) => file.version().identity() == reference.identity,
        Err(error) => matches!(error, FsError::Exhausted | FsError::Io(_)),
    }
}

/// Gives the references whose files are elsewhere now, and removes the others. Without this, renaming
/// a folder would have all its documents decoded again.
fn follow_moves(root: &Root, dir: &Dir, lost: References) -> References {
    let mut wanted = HashSet::<_>::from_iter(lost.iter().map(|(_, reference)| reference.identity));
    let (mut found, mut searched) = (HashMap::new(), 0);
    if !wanted.is_empty() {
        root.visit_files(root.top(), |folder, name| {
            if let Ok(identity) = root
                .metadata(folder, name, false)
                .map(|file| file.version().identity())
                && wanted.remove(&identity)
            {
                found.insert(identity, path::join(folder.path(), name));
            }
            searched += 1;
            !wanted.is_empty() && searched < MAX_FILES_SEARCHED
        });
    }
    let follow = |(name, mut reference): (String, Reference)| {
        let Some(path) = found.get(&reference.identity) else {
            let _ = dir.remove_file(&name);
            return None;
        };
        reference.path.clone_from(path);
        // The last frame is the one that counts.
        let _ = write_reference(dir, &name, &reference);
        Some((name, reference))
    };
    lost.into_iter().filter_map(follow).collect()
}

/// Removes the stores in `all` whose workspaces have been deleted, since nothing else sweeps those.
fn remove_abandoned(all: &Path) -> io::Result<()> {
    let dir = ambient::open_dir(all)?;
    let due = unix_time()
        .saturating_sub(CHECK_EVERY)
        .as_secs()
        .cast_signed();
    if dir
        .metadata_of(CHECKED)
        .is_ok_and(|file| file.modified.seconds > due)
    {
        return Ok(());
    }
    dir.open_or_create_private(CHECKED)?
        .set_modified(std::time::SystemTime::now())?;
    for folder in dir.names()?.iter().map(|name| all.join(name)) {
        let mut is_gone = false;
        let check = |workspace: PathBuf, _| {
            is_gone = ambient::metadata(&workspace)
                .is_err_and(|error| error.kind() == ErrorKind::NotFound);
        };
        let _ = ambient::open_file(&folder.join(OWNER)).and_then(|file| {
            let length = file.metadata()?.len();
            read_frames(file, length, check)
        });
        if is_gone {
            ambient::remove_tree(&folder)?;
        }
    }
    Ok(())
}
