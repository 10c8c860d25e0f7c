//! Measuring a workspace, for the `workspace-size` limit.

use crate::draft::is_temporary_name;
use crate::error::FsError;
use crate::folder::Folder;
use crate::metadata::FileKind;
use crate::root::Root;

impl Root {
    /// The bytes of all its files, denied ones too, but not those of its mounts. Blocks.
    pub fn size(&self) -> Result<u64, FsError> {
        let mut total = 0;
        // Depth first, and so with one handle for each level.
        let mut levels = vec![(add_files(&self.top, &mut total)?, self.top.clone())];
        while let Some((subfolders, folder)) = levels.last_mut() {
            let Some(name) = subfolders.pop() else {
                levels.pop();
                continue;
            };
            let entered = folder.enter(&name);
            match entered.and_then(|inner| Ok((add_files(&inner, &mut total)?, inner))) {
                Ok(level) => levels.push(level),
                Err(FsError::NotFound | FsError::NotDirectory | FsError::PermissionDenied) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(total)
    }
}

/// Adds the sizes of a folder's files to `total`, and gives the names of its folders.
fn add_files(folder: &Folder, total: &mut u64) -> Result<Vec<Vec<u8>>, FsError> {
    let mut subfolders = Vec::new();
    folder.dir.visit(|name, kind| {
        if kind == FileKind::Directory {
            subfolders.push(name.to_vec());
        } else if !is_temporary_name(name) {
            let size = folder.dir.metadata_of(name).map_or(0, |file| file.size);
            *total = total.saturating_add(size);
        }
        true
    })?;
    Ok(subfolders)
}
