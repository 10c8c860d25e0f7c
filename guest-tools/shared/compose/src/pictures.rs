//! Pictures from the workspace. The host's decoder makes them upright and small, and leaves out where
//! a photo was taken.

use crate::model::Picture;
use filecell_file_types::{Trait, extension_with, signed_with};
use filecell_sdk::{Document, Error, File};

pub fn is_picture(file: &File) -> Result<bool, Error> {
    Ok(
        signed_with(Trait::Picture, &file.read_at(0, 512)?).is_some()
            || extension_with(Trait::Picture, file.path()).is_some(),
    )
}

/// One for each of its pages.
pub fn load(file: &File) -> Result<Vec<Picture>, Error> {
    let document = if is_picture(file)? {
        Document::open(file, None)?
    } else {
        None
    };
    let document = document.ok_or_else(|| {
        Error::unsupported(
            file.path(),
            "it is no picture that can go into a document, as a PNG or a JPEG can",
        )
    })?;
    let page = |number| {
        let bytes = document.picture(number)?.image;
        let size = imagesize::blob_size(&bytes)
            .map_err(|_| Error::corrupt(file.path(), "its size cannot be read"))?;
        Ok(Picture {
            bytes,
            pixels: (size.width as u32, size.height as u32),
        })
    };
    (1..=document.overview().page_count).map(page).collect()
}

/// What an address in Markdown leads to. One that is not found from the workspace is tried from the
/// folder of the file `beside`.
pub fn load_named(address: &str, beside: &str) -> Result<Vec<Picture>, Error> {
    let decoded = percent_encoding::percent_decode_str(address).decode_utf8_lossy();
    let mut opened = File::open(address);
    let in_folder = beside
        .rsplit_once('/')
        .map(|(folder, _)| format!("{folder}/{decoded}"));
    for other in [Some(decoded.to_string()), in_folder].into_iter().flatten() {
        if matches!(opened, Err(Error::NotFound(_) | Error::OutsideWorkspace(_)))
            && other != address
        {
            opened = File::open(&other).or_else(|error| {
                if error.is_denial() {
                    Err(error)
                } else {
                    opened
                }
            });
        }
    }
    load(&opened?)
}
