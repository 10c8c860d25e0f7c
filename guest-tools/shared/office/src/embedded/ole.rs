//! An object that another program has put into a document, as the file that its user would save.

use super::Embedded;
use crate::binary::Fields;
use crate::compound::{self, Compound};

/// The streams that say which program an object is of, and the extension of its files.
const NATIVE_STREAMS: [(&str, &str); 4] = [
    ("WordDocument", "doc"),
    ("Workbook", "xls"),
    ("Book", "xls"),
    ("PowerPoint Document", "ppt"),
];

/// `stem` names it if it has no name of its own.
pub fn of_bytes(bytes: Vec<u8>, stem: &str) -> Option<Embedded> {
    of_storage(&Compound::open(bytes).ok()?, "", stem)
}

/// Those in the folders of a file.
pub fn of_storages(file: &Compound, storages: &[String]) -> Vec<Embedded> {
    let object = |(storage, number): (&String, usize)| {
        of_storage(file, storage, &format!("objects/{number}"))
    };
    storages.iter().zip(1..).filter_map(object).collect()
}

pub fn of_storage(file: &Compound, storage: &str, stem: &str) -> Option<Embedded> {
    let stream = |name: &str| file.stream(&format!("{storage}/{name}")).ok();
    if let Some(packaged) =
        stream("\u{1}Ole10Native").and_then(|native| packaged_file(native.get(4..)?, stem))
    {
        return Some(packaged);
    }
    if let Some(bytes) = stream("Package")
        .or_else(|| stream("package_stream"))
        .or_else(|| stream("CONTENTS"))
    {
        return Some(Embedded::new(
            format!("{stem}.{}", extension(&bytes)),
            &bytes,
        ));
    }
    let native = NATIVE_STREAMS
        .into_iter()
        .find(|(name, _)| file.has(&format!("{storage}/{name}")));
    let bytes = compound::assemble(&file.streams_below(storage)).ok()?;
    Some(Embedded::new(
        format!(
            "{stem}.{}",
            native.map_or("bin", |(_, extension)| extension)
        ),
        &bytes,
    ))
}

/// Any file that is dropped into a document is wrapped in this, with its name.
pub fn packaged_file(wrapped: &[u8], stem: &str) -> Option<Embedded> {
    const WRAPPED_FILE: u16 = 2;
    let mut fields = Fields(wrapped);
    (fields.u16()? == WRAPPED_FILE).then_some(())?;
    let (label, path) = (fields.terminated()?, fields.terminated()?);
    let temporary_path_bytes = fields.skip(4)?.u32()?;
    let size = fields.skip(temporary_path_bytes as usize)?.u32()?;
    let bytes = fields.take(size as usize)?;
    // Newer programs add the same three names in UTF-16, with the path last.
    let wide = std::iter::from_fn(|| fields.counted_utf16()).nth(2);
    let narrow = encoding_rs::WINDOWS_1252
        .decode(if path.is_empty() { label } else { path })
        .0;
    let name = wide
        .as_deref()
        .unwrap_or(&narrow)
        .rsplit(['/', '\\'])
        .next()?;
    let folder = &stem[..stem.rfind('/').map_or(0, |slash| slash + 1)];
    Some(Embedded::new(
        if name.is_empty() {
            stem.into()
        } else {
            format!("{folder}{name}")
        },
        bytes,
    ))
}

/// Only a hint for people, since `read` goes by the content.
fn extension(bytes: &[u8]) -> &'static str {
    let has = |part: &str| memchr::memmem::rfind(bytes, part.as_bytes()).is_some();
    match bytes {
        [b'%', b'P', b'D', b'F', ..] => "pdf",
        [b'P', b'K', ..] if has("word/document") => "docx",
        [b'P', b'K', ..] if has("ppt/presentation") => "pptx",
        [b'P', b'K', ..] if has("xl/workbook") => "xlsx",
        [b'P', b'K', ..] => "zip",
        _ => "bin",
    }
}
