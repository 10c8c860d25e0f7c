//! Copying, packing or unpacking what is in a folder.

use crate::pack::Zip;
use crate::place::{extension, free_target, is_folder, join, last_name};
use filecell_listing::for_each_file;
use filecell_paging::count;
use filecell_sdk::{Error, File, Folder, Target};

pub fn copy_bytes(file: &File, target: &Target) -> Result<(), Error> {
    let mut draft = target.draft();
    draft.copy(file)?;
    draft.finish()
}

/// Gives the notes. What `is_container` has no folder of its own to put into `to`.
pub fn copy(
    folder: Folder,
    glob: Option<&str>,
    to: &str,
    is_container: bool,
) -> Result<Vec<String>, Error> {
    let is_into = to.ends_with('/') || is_folder(to);
    match &*extension(to) {
        "zip" if !is_into => return pack(folder, glob, &free_target(to)?),
        other
            if !is_into
                && filecell_file_types::extension_with(filecell_file_types::Trait::Binary, to)
                    .is_some() =>
        {
            return Err(Error::unsupported(
                folder.path(),
                format!(
                    "several files can be copied to a directory or a .zip, and not to a .{other} file"
                ),
            ));
        }
        _ => {}
    }
    // As for a move, a slash after a folder's new name does not make a second folder.
    let keeps_name = glob.is_none() && !is_container && folder.path() != "." && is_folder(to);
    let to = if keeps_name {
        join(to, last_name(folder.path()))
    } else {
        to.into()
    };
    // Otherwise every file would count as left out.
    if let Err(error) = Target::open(to.trim_end_matches('/'))
        && error.is_denial()
    {
        return Err(error);
    }
    let tally = for_each_file(folder, glob, glob.is_some(), |selected| {
        let name = if glob.is_some() {
            last_name(&selected.below)
        } else {
            &selected.below
        };
        let path = join(&to, name);
        let file = selected.walk.open(selected.step)?.into_file()?;
        match free_target(&path) {
            // A glob also finds what is in the folder that it fills.
            Err(Error::AlreadyExists(own)) if glob.is_some() && own == file.path() => Ok(false),
            target => copy_bytes(&file, &target?).map(|()| true),
        }
    })?;
    let mut notes = tally.notes(glob.is_some())?;
    notes.extend((!tally.empty_folders.is_empty()).then(|| {
        format!(
            "Left out: {}.",
            count(tally.empty_folders.len() as u64, "empty directory")
        )
    }));
    Ok(notes)
}

fn pack(folder: Folder, glob: Option<&str>, target: &Target) -> Result<Vec<String>, Error> {
    let mut zip = Zip::new(target);
    let tally = for_each_file(folder, glob, false, |selected| {
        let entry = selected
            .walk
            .folder()
            .and_then(|folder| folder.follow(&selected.step.name()).ok());
        let file = selected.walk.open(selected.step)?.into_file()?;
        zip.add(
            &selected.below,
            &file,
            entry.and_then(|entry| entry.modified),
        )
        .map(|()| true)
    })?;
    let notes = tally.notes(glob.is_some())?;
    tally
        .empty_folders
        .iter()
        .try_for_each(|name| zip.add_folder(name))?;
    zip.finish()?;
    Ok([
        vec![format!("It holds {}.", count(tally.files, "file"))],
        notes,
    ]
    .concat())
}
