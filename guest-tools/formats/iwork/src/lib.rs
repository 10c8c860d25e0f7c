//! Apple's Pages, Numbers and Keynote. Their content is in a format that Apple has not published, so
//! this only finds the picture of the first page that each holds.

use filecell_decoder_sdk::{DecodeError, Source, memory};
use std::io::Read;

/// One of these is in every such file: the newer, the same in a folder that was zipped, and the older two.
const CONTENTS: [&str; 4] = ["Index/Document.iwa", "Index.zip", "index.xml", "index.apxl"];
/// The largest first.
const PREVIEWS: [&str; 3] = ["preview.jpg", "QuickLook/Thumbnail.jpg", "preview-web.jpg"];

/// The preview of the decoder's own file.
pub fn preview() -> Result<Vec<u8>, DecodeError> {
    let mut zip =
        zip::ZipArchive::new(Source::buffered_from(0)).map_err(|_| DecodeError::NotMine)?;
    let find = |wanted: &str| {
        let is_it = |name: &str| {
            name == wanted
                || name
                    .split_once('/')
                    .is_some_and(|(_, below)| below == wanted)
        };
        (0..zip.len()).find(|index| {
            zip.name_for_index(*index)
                .is_some_and(|name| name.is_ok_and(|name| is_it(&name)))
        })
    };
    CONTENTS
        .into_iter()
        .find_map(find)
        .ok_or(DecodeError::NotMine)?;
    let (place, mut bytes) = (PREVIEWS.into_iter().find_map(find), Vec::new());
    place.and_then(|place| zip.by_index(place).ok()?.take(memory() / 8).read_to_end(&mut bytes).ok()).ok_or_else(|| {
        DecodeError::Unsupported("it is an iWork document with no preview, which no decoder here reads; it needs exporting as PDF".into())
    })?;
    Ok(bytes)
}
