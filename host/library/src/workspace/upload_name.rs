//! The name that an upload is stored under.

use filecell_contract::names::is_control_or_bidi;
use filecell_fs::path::MAX_NAME_BYTES;
use unicode_normalization::UnicodeNormalization;

const MAX_EXTENSION_BYTES: usize = 16;

/// The last part of whatever a client called the file, composed, and safe in one line.
pub(super) fn clean(name: &str) -> String {
    let name = name
        .rsplit(['/', '\\'])
        .find(|part| !part.is_empty())
        .unwrap_or_default();
    let name: String = name
        .trim()
        .nfc()
        .map(|c| if is_control_or_bidi(c) { '_' } else { c })
        .collect();
    // A name must not be able to close the hint and open another.
    let name = name.replace("[media attached:", "[media attached_");
    if matches!(&*name, "" | "." | "..") {
        "upload".into()
    } else {
        with_suffix(&name, "")
    }
}

/// The names to try in turn: the plain one, and then ones with more and more of the digest.
pub(super) fn candidates(name: &str, sha256: &str) -> [String; 4] {
    [0, 8, 16, 64].map(|digits| with_suffix(name, &sha256[..digits]))
}

/// Puts `-suffix` before the extension, and shortens the stem until the name can be stored.
fn with_suffix(name: &str, suffix: &str) -> String {
    let dot = name
        .rfind('.')
        .filter(|dot| *dot > 0 && name.len() - dot <= MAX_EXTENSION_BYTES);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let ending = if suffix.is_empty() {
        extension.into()
    } else {
        format!("-{suffix}{extension}")
    };
    format!(
        "{}{ending}",
        &stem[..stem.floor_char_boundary(MAX_NAME_BYTES - ending.len())]
    )
}
