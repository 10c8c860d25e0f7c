//! Looking things up in a PDF.

use filecell_sdk::Error;
use lopdf::{Dictionary, Document, Object};

/// A chain of parents can be a loop.
pub const MAX_DEPTH: usize = 64;

pub fn load(path: &str, bytes: &[u8]) -> Result<Document, Error> {
    let locked = || Error::unsupported(path, "it is encrypted with a password");
    match Document::load_mem(bytes) {
        Ok(document) if document.is_encrypted() => Err(locked()),
        Ok(document) => Ok(document),
        Err(lopdf::Error::Decryption(_) | lopdf::Error::InvalidPassword) => Err(locked()),
        Err(error) => Err(Error::corrupt(path, error)),
    }
}

pub fn get<'a>(
    document: &'a Document,
    dictionary: &'a Dictionary,
    key: &str,
) -> Option<&'a Object> {
    dictionary
        .get_deref(key.as_bytes(), document)
        .ok()
        .filter(|value| !value.is_null())
}

pub fn dictionary<'a>(
    document: &'a Document,
    outer: &'a Dictionary,
    key: &str,
) -> Option<&'a Dictionary> {
    get(document, outer, key)?.as_dict().ok()
}

pub fn array<'a>(document: &'a Document, outer: &'a Dictionary, key: &str) -> &'a [Object] {
    get(document, outer, key)
        .and_then(|value| value.as_array().ok())
        .map_or(&[], Vec::as_slice)
}

pub fn resolved<'a>(document: &'a Document, object: &'a Object) -> &'a Object {
    document
        .dereference(object)
        .map_or(&Object::Null, |(_, inner)| inner)
}

pub fn numbers(document: &Document, outer: &Dictionary, key: &str) -> Vec<f32> {
    array(document, outer, key)
        .iter()
        .filter_map(|number| resolved(document, number).as_float().ok())
        .collect()
}

/// From a page or a field, or else from the nearest of its parents.
pub fn inherited<'a>(document: &'a Document, own: &'a Dictionary, key: &str) -> Option<&'a Object> {
    std::iter::successors(Some(own), |child| dictionary(document, child, "Parent"))
        .take(MAX_DEPTH)
        .find_map(|node| get(document, node, key))
}

pub fn text(object: &Object) -> String {
    match object {
        Object::Name(name) => String::from_utf8_lossy(name).into(),
        other => lopdf::decode_text_string(other).unwrap_or_default(),
    }
}
