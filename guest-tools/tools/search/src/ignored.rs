//! The `.gitignore` files in force at the walk's current directory.

use filecell_listing::{Step, Walk};
use filecell_paging::Deadline;
use filecell_sdk::{Error, Folder, Kind, Node};
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct Ignored {
    rules: Vec<Rules>,
    reads_rules: bool,
}

struct Rules {
    /// The depth of the folder that holds the file; 0 for the top folder and those above it.
    depth: usize,
    /// The length of that folder's path and its slash.
    prefix: usize,
    patterns: Gitignore,
}

/// Whether `path` is a folder that is ignored, or in which the rules hide every file.
pub fn hides_everything(path: &str) -> Result<bool, Error> {
    let Node::Folder(top) = Node::open(path)? else {
        return Ok(false);
    };
    let deadline = Deadline::start();
    let mut ignored = Ignored::down_to(&top);
    if ignored.covers_folder(top.path()) {
        return Ok(true);
    }
    let mut walk = Walk::new(top, &[], false)?;
    let mut hides_something = false;
    while let Some(step) = walk.next() {
        // These are kept even in a folder whose content is all ignored.
        if matches!(&step.entry.name[..], b".git" | b".gitignore" | b".gitkeep") {
            continue;
        }
        if ignored.covers(&step) {
            hides_something = true;
        } else if step.entry.kind == Kind::File || deadline.is_near() {
            return Ok(false);
        } else if step.entry.kind == Kind::Folder && walk.enter(&step).is_ok() {
            ignored.enter(walk.folder(), step.depth);
        }
    }
    Ok(hides_something)
}

impl Ignored {
    /// Covers nothing but git's own folder.
    pub fn only_git() -> Self {
        Self {
            rules: Vec::new(),
            reads_rules: false,
        }
    }

    /// The rules of `top` and of every folder above it in the workspace.
    pub fn down_to(top: &Folder) -> Self {
        let mut ignored = Self {
            rules: Vec::new(),
            reads_rules: true,
        };
        let path = top.path();
        let is_still_above =
            |(at, _): &(usize, &str)| !path[*at..].split('/').any(|name| name == "..");
        if path != "." {
            for above in ["."].into_iter().chain(
                path.match_indices('/')
                    .filter(is_still_above)
                    .map(|(at, _)| &path[..at]),
            ) {
                if let Ok(Node::Folder(folder)) = Node::open(above) {
                    ignored.enter(Some(&folder), 0);
                }
            }
        }
        ignored.enter(Some(top), 0);
        ignored
    }

    /// Adds the rules of a folder that the walk has gone into.
    pub fn enter(&mut self, folder: Option<&Folder>, depth: usize) {
        if self.reads_rules {
            self.rules
                .extend(folder.and_then(|folder| Rules::read(folder, depth)));
        }
    }

    /// Whether the rules above a folder ignore it, or a folder that it is in.
    fn covers_folder(&self, path: &str) -> bool {
        let verdicts = self.rules.iter().rev().filter_map(|rules| {
            let below = path
                .get(rules.prefix..)
                .filter(|below| *below != "." && !below.starts_with('/'))?;
            Some(rules.patterns.matched_path_or_any_parents(below, true))
        });
        is_ignored(verdicts)
    }

    /// Whether git would ignore this entry.
    pub fn covers(&mut self, step: &Step) -> bool {
        self.rules.retain(|rules| rules.depth < step.depth);
        if step.entry.name == b".git" {
            return true;
        }
        let verdicts = self.rules.iter().rev().map(|rules| {
            let path = String::from_utf8_lossy(&step.path[rules.prefix..]);
            rules
                .patterns
                .matched(&*path, step.entry.kind == Kind::Folder)
        });
        is_ignored(verdicts)
    }
}

/// `verdicts` run from the deepest folder up, and the first rule that mentions the entry decides.
fn is_ignored<T>(mut verdicts: impl Iterator<Item = Match<T>>) -> bool {
    verdicts
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}

impl Rules {
    fn read(folder: &Folder, depth: usize) -> Option<Self> {
        let bytes = folder
            .open(".gitignore")
            .ok()?
            .into_file()
            .ok()?
            .read_all(MAX_FILE_BYTES)
            .ok()?;
        let mut builder = GitignoreBuilder::new(".");
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            // Git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        let prefix = if folder.path() == "." {
            0
        } else {
            folder.path().len() + 1
        };
        Some(Self {
            depth,
            prefix,
            patterns: builder.build().ok()?,
        })
    }
}
