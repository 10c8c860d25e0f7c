//! Files that are denied by their content. A `.pem` can as well be a certificate, and a `.key` a
//! Keynote presentation.

use crate::backups;
use crate::error::FsError;
use crate::folder::Folder;
use crate::path::file_name;
use crate::source::Source;
use memchr::memmem;

/// The names that keys are given, such as `tls.pem`, `deploy_key`, `id_rsa_work` and a cloud's
/// `service-account.json`.
const ENDINGS: [&str; 5] = [".p8", ".asc", "_key", "-key", "key.json"];
const PARTS: [&str; 10] = [
    ".pem",
    ".key",
    "_rsa",
    "_dsa",
    "_ecdsa",
    "_ed25519",
    "service-account",
    "service_account",
    "serviceaccount",
    "adminsdk",
];
/// Source code that handles keys quotes their first line.
const KEY_EXTENSIONS: [&str; 6] = ["pem", "key", "p8", "asc", "json", "txt"];
/// One of these is in the first line of a key: PEM, OpenPGP, SSH2, PuTTY, OpenVPN and age.
const MARKS: [&[u8]; 6] = [
    b"PRIVATE KEY-----",
    b"PRIVATE KEY BLOCK-----",
    b"PRIVATE KEY ----",
    b"PuTTY-User-Key-File-",
    b"OpenVPN Static key V",
    b"AGE-SECRET-KEY-1",
];
/// A key can follow its chain of certificates, which takes some kilobytes.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// The path is in lower case.
pub(crate) fn has_key_name(path: &[u8]) -> bool {
    let is_key_name = |path: &[u8]| {
        let name = file_name(path);
        let extension = memchr::memrchr(b'.', name).map(|dot| &name[dot + 1..]);
        let is_of_keys = |found: &[u8]| KEY_EXTENSIONS.iter().any(|it| it.as_bytes() == found);
        let has_part = |part: &&str| memmem::find(name, part.as_bytes()).is_some();
        // Every listed file comes through here, and most are ruled out by their extension.
        (name.starts_with(b"id_") || extension.is_none_or(is_of_keys))
            && (PARTS.iter().any(has_part)
                || ENDINGS.iter().any(|end| name.ends_with(end.as_bytes())))
    };
    is_key_name(path) || backups::originals(path).iter().any(|it| is_key_name(it))
}

fn is_private_key(mut bytes: Vec<u8>) -> bool {
    // In DER a key is a sequence that starts with its version. A certificate or a public key
    // starts with another sequence, or with a long number.
    if let [0x30, length, rest @ ..] = &bytes[..]
        && let Some([2, 1, 0 | 1, ..]) = rest.get(length.saturating_sub(0x80).into()..)
    {
        return true;
    }
    // A presentation is a zip, and may well show a key on a slide.
    if bytes.starts_with(b"PK\x03\x04") {
        return false;
    }
    // PowerShell saves text as UTF-16.
    bytes.retain(|byte| *byte != 0);
    MARKS
        .iter()
        .any(|mark| memmem::find(&bytes, mark).is_some())
}

/// Refuses a file in `folder` that holds a private key, whatever its name.
pub(crate) fn check_entry(folder: &Folder, name: &[u8]) -> Result<(), FsError> {
    match folder.open_file(name, Vec::new()) {
        // Nothing can be read from it, then.
        Err(FsError::PermissionDenied) => Ok(()),
        file => check_content(&file?),
    }
}

pub(crate) fn check_content(file: &Source) -> Result<(), FsError> {
    if is_private_key(file.read_at(0, file.size().min(MAX_SEARCHED_BYTES) as usize)?) {
        return Err(FsError::Denied);
    }
    Ok(())
}
