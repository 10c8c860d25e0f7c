//! Everything in a workspace that could trip a model, seen as the tools see it.

use filecell_contract::names::fold;
use filecell_fs::{FileKind, Folder, FsError, ListingCache, Node, Root, path};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Twins,
    NotComposed,
    NotUtf8,
    Unreadable,
    Special,
    LinkOut,
    BrokenLink,
}

impl Kind {
    pub fn description(self) -> &'static str {
        match self {
            Self::Twins => "Look-alike twins, which a model cannot tell apart",
            Self::NotComposed => {
                "Names that are not composed (NFC); filecell finds them, other programs may not"
            }
            Self::NotUtf8 => "Names that are not UTF-8, which tools show and open as escapes",
            Self::Unreadable => "Unreadable for this user",
            Self::Special => "Special files (pipes, sockets, devices), which no tool opens",
            Self::LinkOut => "Links that lead outside the workspace, which no tool follows",
            Self::BrokenLink => "Links that lead nowhere, or in a loop",
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Finding {
    pub kind: Kind,
    pub paths: Vec<String>,
}

/// How many entries there are, and the findings by kind.
pub(super) fn run(root: &Root) -> (u64, Vec<Finding>) {
    let (mut entries, mut findings, cache) = (0, Vec::new(), ListingCache::default());
    // Paths and not handles, so that a wide tree does not use up descriptors.
    let mut pending = vec![b".".to_vec()];
    while let Some(path) = pending.pop() {
        let Ok(Node::Folder(folder)) = root.open(root.top(), &path, false) else {
            findings.push(Finding {
                kind: Kind::Unreadable,
                paths: vec![path::to_text(&path)],
            });
            continue;
        };
        let Ok(Some(mut listing)) = root.list(&folder, &[], &cache, |_| true) else {
            findings.push(Finding {
                kind: Kind::Unreadable,
                paths: vec![path::to_text(&path)],
            });
            continue;
        };
        let mut by_look = BTreeMap::<String, Vec<String>>::new();
        while let Some(entry) = listing.next(false) {
            let (name, kind) = (entry.name, entry.kind);
            entries += 1;
            let path = path::join(folder.path(), name);
            if let Ok(name) = str::from_utf8(name) {
                by_look
                    .entry(fold(name).into())
                    .or_default()
                    .push(path::to_text(&path));
            }
            let found = [check_name(name), check_entry(root, &folder, name, kind)];
            findings.extend(found.into_iter().flatten().map(|kind| Finding {
                kind,
                paths: vec![path::to_text(&path)],
            }));
            if kind == FileKind::Directory {
                pending.push(path);
            }
        }
        findings.extend(
            by_look
                .into_values()
                .filter(|paths| paths.len() > 1)
                .map(|paths| Finding {
                    kind: Kind::Twins,
                    paths,
                }),
        );
    }
    findings.sort();
    (entries, findings)
}

fn check_name(name: &[u8]) -> Option<Kind> {
    match str::from_utf8(name) {
        Ok(name) => (!unicode_normalization::is_nfc(name)).then_some(Kind::NotComposed),
        Err(_) => Some(Kind::NotUtf8),
    }
}

fn check_entry(root: &Root, folder: &Folder, name: &[u8], kind: FileKind) -> Option<Kind> {
    // A directory is checked when its turn comes to be listed.
    if kind == FileKind::Directory {
        return None;
    }
    match root.open(folder, name, true) {
        Ok(_) | Err(FsError::Denied) => None,
        Err(FsError::Outside) => Some(Kind::LinkOut),
        Err(FsError::Special) => Some(Kind::Special),
        Err(FsError::NotFound | FsError::NotDirectory | FsError::LinkLoop)
            if kind == FileKind::Link =>
        {
            Some(Kind::BrokenLink)
        }
        Err(_) => Some(Kind::Unreadable),
    }
}
