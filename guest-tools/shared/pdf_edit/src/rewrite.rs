//! Saving a changed PDF as a new file.
//!
//! The usual way is to append the changes. That leaves every earlier value in the file's bytes, so a
//! form that is filled in for one person and then for another would send the first one's data along.

use lopdf::xref::{XrefEntry, XrefType};
use lopdf::{Document, SaveOptions};

/// False if an object that the file uses could not be loaded, and so would not be saved.
pub fn is_whole(document: &mut Document) -> bool {
    let used = document.traverse_objects(|_| {});
    // Some programs list an object that they never wrote, at offset 0.
    let is_listed = |number: u32| {
        matches!(
            document.reference_table.get(number),
            Some(XrefEntry::Normal { offset: 1.., .. } | XrefEntry::Compressed { .. })
        )
    };
    let is_lost = |id: &(u32, u16)| is_listed(id.0) && !document.has_object(*id);
    document.xref_recovery.is_none() && !used.iter().any(is_lost)
}

/// Writes the objects that are still in use, encrypted as they were.
pub fn save(mut document: Document) -> lopdf::Result<Vec<u8>> {
    // Usage rights are a signature over the old bytes, and Adobe Reader warns of one that is broken.
    document.catalog_mut()?.remove(b"Perms");
    document.prune_objects();
    if let Some(state) = document.encryption_state.clone() {
        document.encrypt(&state)?;
    }
    let options = SaveOptions {
        use_object_streams: matches!(
            document.reference_table.cross_reference_type,
            XrefType::CrossReferenceStream
        ),
        ..SaveOptions::default()
    };
    let mut bytes = Vec::new();
    document.save_with_options(&mut bytes, options)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use lopdf::{Object, dictionary};

    /// A file that uses the text "current", and still holds "replaced".
    fn document() -> Document {
        let mut document = Document::new();
        document.reference_table.cross_reference_type = XrefType::CrossReferenceTable;
        document.add_object(Object::string_literal("replaced"));
        let value = document.add_object(Object::string_literal("current"));
        let pages = document.add_object(dictionary! { "Type" => "Pages" });
        let catalog = dictionary! { "Type" => "Catalog", "Pages" => pages, "V" => value };
        let catalog = document.add_object(catalog);
        document.trailer.set("Root", catalog);
        document
    }

    fn saved() -> String {
        let bytes = save(document()).unwrap();
        String::from_iter(bytes.iter().map(|byte| char::from(byte & 0x7F)))
    }

    #[test]
    fn what_is_no_longer_used_is_not_saved() {
        let text = saved();
        assert!(text.contains("current") && !text.contains("replaced"));
    }

    #[test]
    fn an_object_that_cannot_be_loaded_is_missed() {
        let is_whole = |text: &str| is_whole(&mut Document::load_mem(text.as_bytes()).unwrap());
        assert!(is_whole(&saved()));
        assert!(!is_whole(&saved().replace("(current", ")current")));
    }
}
