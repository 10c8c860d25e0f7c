//! From the path that a model wrote to the one that exists.

use super::names::fold;
use super::similar;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 4096;

/// Why one lookup failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    Absent,
    NotDirectory,
    TooLong,
    Outside,
    Denied,
    Special,
    NoAccess,
    Loop,
    Passing,
}

/// Why a path did not resolve.
#[derive(Debug, PartialEq)]
pub(crate) enum Miss {
    Invalid(&'static str),
    /// With the paths to offer instead.
    Absent(Vec<String>),
    /// The path as far as the doubtful name, and its look-alikes.
    Ambiguous(String, Vec<String>),
    NotDirectory(String),
    Fault(Fault),
}

/// What the resolver needs of a workspace. Paths are relative to its root.
pub(crate) trait Tree {
    type Handle;

    fn strip_root(&self, absolute: &str) -> Option<String>;
    fn open(&self, path: &str) -> Result<Self::Handle, Fault>;
    /// Succeeds if the name is there, even as a broken link.
    fn probe(&self, path: &str) -> Result<(), Fault>;
    /// Visits the names in a folder. One that cannot be listed has none.
    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str));
}

#[derive(Debug)]
pub(crate) struct Found<H> {
    pub handle: H,
    pub path: String,
    pub by_fallback: bool,
}

#[derive(Debug)]
pub(crate) enum Place<H> {
    Existing(Found<H>),
    New(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Write,
}

pub(crate) fn for_reading<T: Tree>(tree: &T, asked: &str) -> Result<Found<T::Handle>, Miss> {
    let given = match relative(tree, asked) {
        // What looks like a drive can be a folder's name, and the path as given always wins.
        Err(Miss::Fault(Fault::Outside))
            if !asked.starts_with('/') && tree.probe(&tidy(asked)).is_ok() =>
        {
            asked.into()
        }
        other => other?,
    };
    let first_miss = match locate(tree, &given, Purpose::Read) {
        Ok(Place::Existing(found)) => return Ok(found),
        Ok(Place::New(_)) => None,
        Err(miss @ (Miss::NotDirectory(_) | Miss::Fault(Fault::TooLong))) => Some(miss),
        Err(miss) => return Err(miss),
    };
    let mut spellings = vec![given];
    for notation in notations(asked) {
        let path = match relative(tree, &notation) {
            Err(Miss::Invalid(_)) => continue,
            other => other?,
        };
        match locate(tree, &path, Purpose::Read) {
            Ok(Place::Existing(found)) => {
                return Ok(Found {
                    by_fallback: true,
                    ..found
                });
            }
            Ok(Place::New(_)) | Err(Miss::Fault(Fault::TooLong)) => spellings.push(path),
            Err(miss) => return Err(miss),
        }
    }
    Err(first_miss.unwrap_or_else(|| Miss::Absent(similar::paths(tree, &spellings))))
}

pub(crate) fn for_writing<T: Tree>(tree: &T, asked: &str) -> Result<Place<T::Handle>, Miss> {
    locate(tree, &relative(tree, asked)?, Purpose::Write)
}

fn relative(tree: &impl Tree, asked: &str) -> Result<String, Miss> {
    let path = match url_path(asked) {
        Some(encoded) => percent_decoded(encoded).unwrap_or_else(|| encoded.into()),
        None => asked.into(),
    };
    let outside = Miss::Fault(Fault::Outside);
    match path.as_bytes() {
        [] => Err(Miss::Invalid("it is empty")),
        bytes if bytes.contains(&0) => Err(Miss::Invalid("it holds a NUL character")),
        bytes if bytes.len() > 3 * LONGEST_PATH => Err(Miss::Fault(Fault::TooLong)),
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => Err(outside),
        [b'\\', b'\\', ..] => Err(outside),
        [b'/', ..] => tree.strip_root(&path).ok_or(outside),
        _ if url_path(asked).is_some() => Err(outside),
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
    let readings: [fn(&str) -> Option<String>; 5] = [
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

/// Undoes [`crate::names::escape`], so that every path in a listing can be read.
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

fn tidy(path: &str) -> String {
    segments(path).fold(".".into(), |folder, name| join(&folder, name))
}

fn locate<T: Tree>(tree: &T, path: &str, purpose: Purpose) -> Result<Place<T::Handle>, Miss> {
    let given = tidy(path);
    match tree.open(&given) {
        Ok(handle) => {
            return Ok(Place::Existing(Found {
                handle,
                path: given,
                by_fallback: false,
            }));
        }
        Err(Fault::Absent | Fault::NotDirectory | Fault::TooLong) => {}
        Err(fault) => return Err(Miss::Fault(fault)),
    }
    let composed: String = given.nfc().collect();
    let mut stored = ".".to_owned();
    let mut rest = segments(&given);
    while let Some(name) = rest.next() {
        if let Some(name) = stored_name(tree, &stored, name, purpose)? {
            stored = join(&stored, &name);
        } else if composed.len() > LONGEST_PATH
            || segments(&composed).any(|name| name.len() > LONGEST_NAME)
        {
            return Err(Miss::Fault(Fault::TooLong));
        } else {
            let new = [name].into_iter().chain(rest);
            return Ok(Place::New(new.fold(stored, |folder, name| {
                join(&folder, &name.nfc().collect::<String>())
            })));
        }
    }
    match tree.open(&stored) {
        Ok(handle) => Ok(Place::Existing(Found {
            handle,
            by_fallback: stored != given,
            path: stored,
        })),
        // A link whose target is missing.
        Err(Fault::Absent) => Ok(Place::New(stored)),
        Err(fault) => Err(Miss::Fault(fault)),
    }
}

/// The spelling under which `name` is in `folder`.
fn stored_name(
    tree: &impl Tree,
    folder: &str,
    name: &str,
    purpose: Purpose,
) -> Result<Option<String>, Miss> {
    let composed: String = name.nfc().collect();
    let mut forms = vec![name.to_owned(), composed.clone(), name.nfd().collect()];
    forms.dedup();
    for form in forms {
        match tree.probe(&join(folder, &form)) {
            Ok(()) => return Ok(Some(form)),
            Err(Fault::Absent | Fault::TooLong) => {}
            Err(Fault::NotDirectory) => return Err(Miss::NotDirectory(folder.into())),
            Err(fault) => return Err(Miss::Fault(fault)),
        }
    }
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
    Err(Miss::Ambiguous(
        join(folder, name),
        twins.iter().map(|twin| join(folder, twin)).collect(),
    ))
}
