//! What is behind `listing.read-many`: many small files for one crossing into the host.

use super::state::ToolState;
use crate::sandbox::bindings::Entries;
use crate::sandbox::bindings::files::{Content, SmallFile, WholeDocument, WholePage};
use crate::sandbox::bindings::pages::View;
use crate::sandbox::caches::decoded::{Decoded, memory_bytes};
use crate::sandbox::convert;
use crate::sandbox::documents::{self, DecodeAhead, Head};
use wasmtime::Result;
use wasmtime::component::Resource;

/// What one call reads at most.
const MAX_FILES: usize = 256;
const MAX_BYTES: usize = 1 << 20;

impl ToolState {
    pub(super) async fn read_listed(
        &mut self,
        entries: &Resource<Entries>,
        names: &[String],
        max_size: u32,
        with_documents: bool,
    ) -> Result<Vec<Option<SmallFile>>> {
        let (Entries(listing), call, decoders) = (
            self.guest.table.get(entries)?,
            &self.guest.call,
            &self.decoders,
        );
        let Some((files, folder)) = call.files.as_ref().zip(listing.folder()) else {
            return Ok(Vec::new());
        };
        let max_size = MAX_BYTES.min(max_size as usize);
        let (mut read, mut bytes) = (Vec::new(), 0);
        for name in names.iter().take(MAX_FILES).map(String::as_bytes) {
            let Some(file) = files.root.open_listed(listing, name) else {
                read.push(None);
                continue;
            };
            let is_small = file.size() <= max_size as u64;
            let content = match decoders.head(&file, if is_small { max_size } else { 0 }) {
                Ok(Head::Plain(whole)) if is_small => {
                    call.trail.note_read(whole.len());
                    Some((whole.len(), Content::Plain(whole)))
                }
                Ok(Head::Offered(matching)) if with_documents && decoders.keeps_text() => {
                    let kept = documents::open_if_kept(decoders, call, &file, matching).await;
                    let whole = kept.and_then(|decoded| whole(&decoded, max_size));
                    match &whole {
                        Some((_, document)) => call
                            .trail
                            .note_document(file.path(), document.overview.page_count),
                        // The tool is about to open the first one itself.
                        None if read.is_empty() => {}
                        None => self
                            .ahead
                            .get_or_insert_with(|| DecodeAhead::new(call.clone(), decoders.clone()))
                            .add(folder, name),
                    }
                    whole.map(|(size, document)| (size, Content::Document(document)))
                }
                _ => None,
            };
            read.push(content.map(|(size, content)| {
                bytes += size;
                call.trail.note_opened(file.path());
                SmallFile {
                    version: convert::version_hash(file.version())[0],
                    size: file.size(),
                    content,
                }
            }));
            if bytes >= MAX_BYTES {
                break;
            }
        }
        if let Some(ahead) = &self.ahead {
            ahead.start_helpers();
        }
        Ok(read)
    }
}

/// With the bytes that it takes. `None` if a page is missing, or there are too many bytes.
fn whole(decoded: &Decoded, max_bytes: usize) -> Option<(usize, WholeDocument)> {
    let mut bytes = 0;
    let page = |number| {
        let page = decoded
            .page(number, View::Text)
            .filter(|page| page.is_whole)?;
        bytes += memory_bytes(&page);
        (bytes <= max_bytes).then(|| WholePage {
            page: page.page.clone(),
            text: page.text.clone(),
            marks: page.marks.clone(),
        })
    };
    let pages = (1..=decoded.overview.page_count)
        .map(page)
        .collect::<Option<_>>()?;
    Some((
        bytes,
        WholeDocument {
            overview: decoded.overview.clone(),
            pages,
        },
    ))
}
