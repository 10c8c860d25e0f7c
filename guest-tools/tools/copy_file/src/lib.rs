//! `copy_file`: stages new files that are made from others. The host commits them as one change.

mod convert;
mod many;
mod pack;
mod place;

use filecell_sdk::{Answer, Error, File, Node, Tool};
use place::{extension, free_target, is_folder, last_name};

/// Copy a file, a directory or an attachment. It never replaces anything. Copying to "x.zip" packs, and
/// from "a.zip/" unpacks. Markdown, CSV and pictures are converted to .docx, .xlsx or .pdf.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct CopyFile {
    /// What to copy, relative to the workspace.
    path: String,
    /// The copy's whole path, or a directory ending in "/".
    to: String,
    /// Copy the files in path that match, such as "*.pdf".
    glob: Option<String>,
    /// Copy only these pages of a PDF, such as "3-5".
    pages: Option<String>,
}

impl Tool for CopyFile {
    const NAME: &str = "copy_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let notes = match (Node::open(&self.path)?, self.glob.as_deref()) {
            (Node::File(file), None) => self.copy_one(&file)?,
            _ if self.pages.is_some() => {
                return Err(Error::argument(
                    "pages",
                    "it is for one PDF file; leave it out",
                ));
            }
            (Node::File(file), glob) => {
                let not_folder = || {
                    Error::argument(
                        "glob",
                        "it is for a directory or an archive, and path is a file; leave it out",
                    )
                };
                let (folder, notes) = file.enter()?.ok_or_else(not_folder)?;
                [many::copy(folder, glob, &self.to, true)?, notes].concat()
            }
            (Node::Folder(folder), glob) => {
                let container = match Node::open(folder.path()) {
                    Ok(Node::File(file)) => file.enter()?,
                    _ => None,
                };
                let notes = many::copy(folder, glob, &self.to, container.is_some())?;
                // They say if the archive is cut.
                [notes, container.map(|(_, notes)| notes).unwrap_or_default()].concat()
            }
        };
        Ok(Answer::default().notes(notes))
    }
}

impl CopyFile {
    fn copy_one(&self, file: &File) -> Result<Vec<String>, Error> {
        let target = match self.to.ends_with('/') || is_folder(&self.to) {
            true => free_target(&place::join(&self.to, last_name(file.path())))?,
            false => free_target(&self.to)?,
        };
        if let Some(pages) = &self.pages {
            return convert::take_pages(file, pages, &target);
        }
        let (from, to) = (extension(file.path()), extension(target.path()));
        if to == "zip" && from != to {
            let mut zip = pack::Zip::new(&target);
            zip.add(last_name(file.path()), file, None)?;
            return zip.finish().map(|()| Vec::new());
        }
        if from != to
            && let Some(notes) = convert::convert(file, &target)?
        {
            return Ok(notes);
        }
        many::copy_bytes(file, &target).map(|()| Vec::new())
    }
}

filecell_sdk::export!(CopyFile);
