//! Everything in a workspace that could trip a model, seen as the tools see it.

use crate::names::fold;
use crate::tree::{self, Folder, Listings, Node, Refusal, Root};
use rustix::fs::FileType;
use rustix::io::Errno;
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
    pub fn wording(self) -> &'static str {
        match self {
            Self::Twins => "Look-alike twins, which a model cannot tell apart",
            Self::NotComposed => {
                "Names that are not composed (NFC); filecell finds them, other programs may not"
            }
            Self::NotUtf8 => "Names that are not UTF-8, which no tool can open",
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
    let (mut entries, mut findings, kept) = (0, Vec::new(), Listings::default());
    // Paths and not handles, so that a wide tree does not use up descriptors.
    let mut ahead = vec![b".".to_vec()];
    while let Some(path) = ahead.pop() {
        let Ok(Node::Folder(folder)) = root.open(&root.top, &path, false) else {
            findings.push(Finding {
                kind: Kind::Unreadable,
                paths: vec![tree::as_text(&path)],
            });
            continue;
        };
        let Ok(Some(mut listing)) = root.list(&folder, &[], &kept, |_| true) else {
            findings.push(Finding {
                kind: Kind::Unreadable,
                paths: vec![tree::as_text(&path)],
            });
            continue;
        };
        let mut by_look = BTreeMap::<String, Vec<String>>::new();
        while let Some((name, kind, _)) = listing.next(false) {
            entries += 1;
            let path = tree::join(&folder.path, name);
            if let Ok(name) = str::from_utf8(name) {
                by_look
                    .entry(fold(name).into())
                    .or_default()
                    .push(tree::as_text(&path));
            }
            let found = [judge_name(name), judge_entry(root, &folder, name, kind)];
            findings.extend(found.into_iter().flatten().map(|kind| Finding {
                kind,
                paths: vec![tree::as_text(&path)],
            }));
            if kind == FileType::Directory {
                ahead.push(path);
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

fn judge_name(name: &[u8]) -> Option<Kind> {
    match str::from_utf8(name) {
        Ok(name) => (!unicode_normalization::is_nfc(name)).then_some(Kind::NotComposed),
        Err(_) => Some(Kind::NotUtf8),
    }
}

fn judge_entry(root: &Root, folder: &Folder, name: &[u8], kind: FileType) -> Option<Kind> {
    match (kind != FileType::Directory).then(|| root.open(folder, name, true))? {
        Ok(_) | Err(Refusal::Denied) => None,
        Err(Refusal::Outside) => Some(Kind::LinkOut),
        Err(Refusal::Special) => Some(Kind::Special),
        Err(Refusal::Os(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
            if kind == FileType::Symlink =>
        {
            Some(Kind::BrokenLink)
        }
        Err(Refusal::Os(_)) => Some(Kind::Unreadable),
    }
}
