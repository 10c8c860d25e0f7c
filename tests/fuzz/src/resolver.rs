//! The SDK's resolver, compiled natively so that coverage can guide it, on a tree in memory.

#[allow(dead_code, reason = "a tree in memory has fewer faults than a disk")]
#[path = "../../../guest-tools/sdk/src/resolve/mod.rs"]
mod resolve;

use super::input::Input;
use filecell_sdk::{Error, fold};
use resolve::{LookupError, ResolveError, Resolved, Tree};
use std::collections::BTreeSet;
use unicode_normalization::UnicodeNormalization;

const PIECES: [&str; 20] = [
    "a",
    "A",
    "\u{e4}",
    "a\u{308}",
    " ",
    "\u{a0}",
    "\u{202f}",
    "'",
    "\u{2019}",
    "(",
    "\u{ff08}",
    "\u{62a5}",
    "\u{30ac}",
    "\u{ff76}\u{ff9e}",
    "%20",
    "\\",
    "@",
    "\n",
    "2",
    "\u{b2}",
];

/// Every path is a folder, which is all that the resolver needs to know.
struct Paths(BTreeSet<String>);

impl Tree for Paths {
    type Handle = ();

    fn strip_root(&self, absolute: &str) -> Option<String> {
        absolute.strip_prefix("/workspace/").map(Into::into)
    }

    fn open(&self, path: &str) -> Result<(), LookupError> {
        assert!(!path.starts_with('/') && !path.contains('\0'), "{path:?}");
        if path == "." || self.0.contains(path) {
            Ok(())
        } else {
            Err(LookupError::NotFound)
        }
    }

    fn probe(&self, path: &str) -> Result<(), LookupError> {
        self.open(path)
    }

    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str)) {
        self.0
            .iter()
            .map(|path| path.rsplit_once('/').unwrap_or((".", path)))
            .filter(|(above, _)| *above == folder)
            .for_each(|(_, name)| visit(name));
    }
}

fn name(input: &mut Input) -> String {
    let name: String = (0..=input.below(2))
        .map(|_| {
            if input.one_in(12) {
                input.text(6)
            } else {
                input.pick(&PIECES).into()
            }
        })
        .collect();
    format!("x{}", name.replace(['/', '\0', ':'], ""))
}

pub fn run(data: &[u8]) {
    let input = &mut Input(data);
    let mut tree = Paths(BTreeSet::new());
    let mut all = vec![".".to_owned()];
    for _ in 0..=input.below(8) {
        all.push(resolve::join(&input.pick(&all), &name(input)));
    }
    tree.0.extend(all[1..].iter().cloned());
    let stored = input.pick(&all[1..]);
    let composed = |path: &str| path.nfc().collect::<String>();

    assert!(
        resolve::for_reading(&tree, &stored)
            .is_ok_and(|found| found.path == stored && !found.by_fallback),
        "{stored:?} must win"
    );
    let mixed: String = stored
        .chars()
        .flat_map(|c| {
            if input.one_in(2) {
                c.nfd().collect::<Vec<_>>()
            } else {
                vec![c]
            }
        })
        .collect();
    if tree
        .0
        .iter()
        .map(|path| composed(path))
        .collect::<BTreeSet<_>>()
        .len()
        == tree.0.len()
    {
        assert_eq!(
            resolve::for_reading(&tree, &mixed)
                .ok()
                .map(|found| found.path),
            Some(stored.clone())
        );
    }

    let prefix = input.pick(&[
        "",
        "",
        "",
        "@",
        "/workspace/",
        "file:///workspace/",
        "./",
        "/",
    ]);
    let asked = format!(
        "{prefix}{}",
        if input.one_in(4) {
            input.text(40)
        } else {
            resolve::join(&input.pick(&all), &name(input))
        }
    );
    let is_plain = prefix.is_empty()
        && !asked.contains(['%', '\\', '@', ':'])
        && resolve::segments(&asked).count() == asked.split('/').count();
    match resolve::for_reading(&tree, &asked) {
        Ok(found) if is_plain => assert!(
            found.by_fallback == (found.path != asked) && fold(&found.path) == fold(&asked),
            "{asked:?} opened {found:?}"
        ),
        Err(ResolveError::NotFound(offered) | ResolveError::Ambiguous(_, offered)) => {
            assert!(
                offered.iter().all(|path| tree.0.contains(path)),
                "{offered:?}"
            )
        }
        _ => {}
    }
    match resolve::for_writing(&tree, &asked) {
        Ok(Resolved::Existing(found)) if is_plain => {
            assert_eq!(
                composed(&found.path),
                composed(&asked),
                "a write was redirected"
            )
        }
        Ok(Resolved::New(path)) => {
            let folder = |path: &str| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
            assert!(
                !tree
                    .0
                    .iter()
                    .any(|other| folder(other) == folder(&path) && fold(other) == fold(&path)),
                "{path:?} would be a twin"
            );
        }
        _ => {}
    }
}
