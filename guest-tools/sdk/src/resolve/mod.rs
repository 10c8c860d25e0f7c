//! From the path that a model wrote to the one that exists.

pub(crate) mod similar;

use super::Error;
use filecell_contract::names::fold;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 4096;

/// Why one lookup of an exact path failed.
#[derive(Debug)]
pub(crate) enum LookupError {
    NotFound,
    NotDirectory,
    TooLong,
    Outside,
    /// One that no other spelling would help with.
    Other(Error),
}

/// Why a path did not resolve, after every fallback was tried.
#[derive(Debug)]
pub(crate) enum ResolveError {
    /// The path is malformed, for this reason.
    Invalid(&'static str),
    /// Nothing is there. It holds similar paths to suggest.
    NotFound(Vec<String>),
    /// The path as far as the ambiguous name, and its look-alikes.
    Ambiguous(String, Vec<String>),
    /// This part of the path is not a directory.
    NotDirectory(String),
    Lookup(LookupError),
}

/// What the resolver needs of a workspace. Paths are relative to its root.
pub(crate) trait Tree {
    type Handle;

    /// The relative form of an absolute path that is inside the workspace.
    fn strip_root(&self, absolute: &str) -> Option<String>;
    /// Opens an exact path, following links.
    fn open(&self, path: &str) -> Result<Self::Handle, LookupError>;
    /// Succeeds if the name is there, even as a broken link.
    fn probe(&self, path: &str) -> Result<(), LookupError>;
    /// Visits the names in a folder. One that cannot be listed has none.
    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str));
}

/// An open file or directory, with its path as it is stored.
#[derive(Debug)]
pub(crate) struct Found<H> {
    pub handle: H,
    pub path: String,
    /// It is stored under another spelling than was asked, so the answer must say so.
    pub by_fallback: bool,
}

/// Where a path leads.
#[derive(Debug)]
pub(crate) enum Resolved<H> {
    Existing(Found<H>),
    /// Nothing is there. A new file would get this path.
    New(String),
}

/// A read may open a look-alike of the name asked. A write never does.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Write,
}

/// Tries the path as it is written, and then each other notation that it could be in.
pub(crate) fn for_reading<T: Tree>(
    tree: &T,
    asked: &str,
) -> Result<Found<T::Handle>, ResolveError> {
    let given = match relative(tree, asked) {
        // What looks like a drive can be a folder's name, and the path as given always wins.
        Err(ResolveError::Lookup(LookupError::Outside))
            if !asked.starts_with('/') && tree.probe(&normalized(asked)).is_ok() =>
        {
            asked.into()
        }
        other => other?,
    };
    let first_error = match locate(tree, &given, Purpose::Read) {
        Ok(Resolved::Existing(found)) => return Ok(found),
        Ok(Resolved::New(_)) => None,
        Err(
            error @ (ResolveError::NotDirectory(_) | ResolveError::Lookup(LookupError::TooLong)),
        ) => Some(error),
        Err(error) => return Err(error),
    };
    let mut spellings = vec![given];
    for notation in notations(asked) {
        let path = match relative(tree, &notation) {
            Err(ResolveError::Invalid(_)) => continue,
            other => other?,
        };
        match locate(tree, &path, Purpose::Read) {
            Ok(Resolved::Existing(found)) => {
                return Ok(Found {
                    by_fallback: true,
                    ..found
                });
            }
            Ok(Resolved::New(_)) | Err(ResolveError::Lookup(LookupError::TooLong)) => {
                spellings.push(path)
            }
            Err(error) => return Err(error),
        }
    }
    Err(first_error.unwrap_or_else(|| ResolveError::NotFound(similar::paths(tree, &spellings))))
}

/// Resolves a path with no guess at its notation, since a change must not land elsewhere.
pub(crate) fn for_writing<T: Tree>(
    tree: &T,
    asked: &str,
) -> Result<Resolved<T::Handle>, ResolveError> {
    locate(tree, &relative(tree, asked)?, Purpose::Write)
}

/// Makes a path or a `file://` URL relative to the workspace.
pub(crate) fn relative(tree: &impl Tree, asked: &str) -> Result<String, ResolveError> {
    let path = match url_path(asked) {
        Some(encoded) => percent_decoded(encoded).unwrap_or_else(|| encoded.into()),
        None => asked.into(),
    };
    let outside = ResolveError::Lookup(LookupError::Outside);
    match path.as_bytes() {
        [] => Err(ResolveError::Invalid("it is empty")),
        bytes if bytes.contains(&0) => Err(ResolveError::Invalid("it holds a NUL character")),
        bytes if bytes.len() > 3 * MAX_PATH_BYTES => {
            Err(ResolveError::Lookup(LookupError::TooLong))
        }
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => Err(outside),
        [b'\\', b'\\', ..] => Err(outside),
        [b'/', ..] => tree.strip_root(&path).ok_or(outside),
        _ if url_path(asked).is_some() => Err(outside),
        // The home folder, unless something in the workspace has that name.
        [b'~'] | [b'~', b'/' | b'\\', ..] if tree.probe("~").is_err() => Err(outside),
        _ => Ok(path),
    }
}

fn url_path(asked: &str) -> Option<&str> {
    let (scheme, rest) = asked.split_at_checked("file://".len())?;
    scheme
        .eq_ignore_ascii_case("file://")
        .then(|| rest.strip_prefix("localhost").unwrap_or(rest))
}

fn percent_decoded(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

/// Other ways to read what was asked: each notation alone, and on top of the others.
fn notations(asked: &str) -> Vec<String> {
    let readings: [fn(&str) -> Option<String>; 6] = [
        |path| unquoted(path.trim()).map(Into::into),
        |path| {
            url_path(path)
                .filter(|path| path.starts_with('/'))
                .map(Into::into)
        },
        |path| url_path(path).is_none().then(|| percent_decoded(path))?,
        unescaped,
        |path| Some(path.replace('\\', "/")),
        |path| path.strip_prefix('@').map(Into::into),
    ];
    let mut all = vec![asked.to_owned()];
    for reading in readings {
        for other in all
            .iter()
            .filter_map(|path| reading(path))
            .collect::<Vec<_>>()
        {
            if !all.contains(&other) {
                all.push(other);
            }
        }
    }
    all.split_off(1)
}

/// What is between the quotes or backticks that wrap a path.
pub(crate) fn unquoted(path: &str) -> Option<&str> {
    const QUOTES: [(char, char); 5] = [
        ('"', '"'),
        ('\'', '\''),
        ('`', '`'),
        ('\u{201C}', '\u{201D}'),
        ('\u{2018}', '\u{2019}'),
    ];
    QUOTES
        .into_iter()
        .find_map(|(open, close)| path.strip_prefix(open)?.strip_suffix(close))
}

/// Undoes [`crate::escape`], so that every path in a listing can be read.
fn unescaped(shown: &str) -> Option<String> {
    let mut parts = shown.split('\\');
    let mut name = parts.next()?.to_owned();
    for part in parts {
        let escape = match part.split_at_checked(1) {
            Some(("n", rest)) => Some(('\n', rest)),
            Some(("r", rest)) => Some(('\r', rest)),
            Some(("t", rest)) => Some(('\t', rest)),
            _ => part.strip_prefix("u{").and_then(|rest| {
                let (digits, rest) = rest.split_once('}')?;
                Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest))
            }),
        };
        let (c, rest) = escape.unwrap_or(('\\', part));
        name.push(c);
        name.push_str(rest);
    }
    Some(name)
}

pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/')
        .filter(|segment| !matches!(*segment, "" | "."))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder == "." {
        name.into()
    } else {
        format!("{folder}/{name}")
    }
}

/// The path without empty and `.` segments. The root is `.`.
fn normalized(path: &str) -> String {
    let names: Vec<_> = segments(path).collect();
    if names.is_empty() {
        ".".into()
    } else {
        names.join("/")
    }
}

/// Opens a relative path. If that fails, it goes name by name and takes the stored spelling of
/// each.
fn locate<T: Tree>(
    tree: &T,
    path: &str,
    purpose: Purpose,
) -> Result<Resolved<T::Handle>, ResolveError> {
    let given = normalized(path);
    match tree.open(&given) {
        Ok(handle) => {
            return Ok(Resolved::Existing(Found {
                handle,
                path: given,
                by_fallback: false,
            }));
        }
        Err(LookupError::NotFound | LookupError::NotDirectory | LookupError::TooLong) => {}
        Err(error) => return Err(ResolveError::Lookup(error)),
    }
    let composed: String = given.nfc().collect();
    let mut stored = ".".to_owned();
    let mut rest = segments(&given);
    while let Some(name) = rest.next() {
        if let Some(name) = stored_name(tree, &stored, name, purpose)? {
            stored = join(&stored, &name);
        } else if composed.len() > MAX_PATH_BYTES
            || segments(&composed).any(|name| name.len() > MAX_NAME_BYTES)
        {
            return Err(ResolveError::Lookup(LookupError::TooLong));
        } else {
            for new_name in std::iter::once(name).chain(rest) {
                stored = join(&stored, &new_name.nfc().collect::<String>());
            }
            return Ok(Resolved::New(stored));
        }
    }
    match tree.open(&stored) {
        Ok(handle) => Ok(Resolved::Existing(Found {
            handle,
            by_fallback: stored != given,
            path: stored,
        })),
        // A link whose target is missing.
        Err(LookupError::NotFound) => Ok(Resolved::New(stored)),
        Err(error) => Err(ResolveError::Lookup(error)),
    }
}

/// The spelling under which `name` is in `folder`.
fn stored_name(
    tree: &impl Tree,
    folder: &str,
    name: &str,
    purpose: Purpose,
) -> Result<Option<String>, ResolveError> {
    let composed: String = name.nfc().collect();
    let mut forms = vec![name.to_owned(), composed.clone(), name.nfd().collect()];
    forms.dedup();
    for form in forms {
        match tree.probe(&join(folder, &form)) {
            Ok(()) => return Ok(Some(form)),
            Err(LookupError::NotFound | LookupError::TooLong) => {}
            Err(LookupError::NotDirectory) => {
                return Err(ResolveError::NotDirectory(folder.into()));
            }
            Err(error) => return Err(ResolveError::Lookup(error)),
        }
    }
    // None of the usual normal forms is there, so compare with every name in the folder.
    let wanted = fold(name);
    let mut twins = Vec::new();
    tree.scan(folder, &mut |entry| {
        if fold(entry) == wanted {
            twins.push(entry.to_owned());
        }
    });
    let mut same_text = twins.iter().filter(|twin| twin.nfc().eq(composed.chars()));
    if let (Some(only), None) = (same_text.next(), same_text.next()) {
        return Ok(Some(only.clone()));
    }
    if twins.is_empty() || (twins.len() == 1 && purpose == Purpose::Read) {
        return Ok(twins.pop());
    }
    Err(ResolveError::Ambiguous(
        join(folder, name),
        twins.iter().map(|twin| join(folder, twin)).collect(),
    ))
}
