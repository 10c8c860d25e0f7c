//! Walking a tree, a page at a time.

use filecell_sdk::{Entries, Entry, Error, File, Folder, Kind, Node, escape};
use std::borrow::Cow;

/// Each level holds two handles, and a call has 256 by default.
const MAX_DEPTH: usize = 100;

/// A depth-first walk in name order that can start anywhere. The caller chooses which folders to
/// [`Walk::enter`]; links are never entered.
pub struct Walk {
    levels: Vec<Level>,
    /// The length of the top folder's path and its slash.
    prefix: usize,
    /// The names still to be sought, the deepest first.
    resume: Vec<Vec<u8>>,
    sizes: bool,
    withheld: u64,
}

/// A folder that the walk is inside, and the entries that are left in it.
struct Level {
    folder: Folder,
    entries: Entries,
}

impl Level {
    fn step(&self, entry: Entry, depth: usize, seen: bool) -> Step {
        let path = match self.folder.path() {
            "." => entry.name.clone(),
            folder => [folder.as_bytes(), b"/", &entry.name].concat(),
        };
        Step {
            entry,
            path,
            depth,
            seen,
        }
    }
}

/// One entry that the walk has reached.
pub struct Step {
    pub entry: Entry,
    /// Relative to the workspace.
    pub path: Vec<u8>,
    /// 1 for the top folder's own entries.
    pub depth: usize,
    /// An earlier page had this one. It is met again only on the way down to the resume point.
    pub seen: bool,
}

impl Step {
    /// The spelling under which the host opens the entry.
    pub fn name(&self) -> Cow<'_, str> {
        str::from_utf8(&self.entry.name).map_or_else(|_| escape(&self.entry.name), Cow::from)
    }
}

impl Walk {
    /// Starts at `from`, a path below `top` as [`Walk::below`] gives it; if it is empty, at the start.
    pub fn new(top: Folder, from: &[u8], sizes: bool) -> Result<Self, Error> {
        let prefix = if top.path() == "." {
            0
        } else {
            top.path().len() + 1
        };
        let resume = from.rsplit(|byte| *byte == b'/').map(Vec::from).collect();
        let mut walk = Self {
            levels: Vec::new(),
            prefix,
            resume,
            sizes,
            withheld: 0,
        };
        walk.push(top)?;
        Ok(walk)
    }

    fn push(&mut self, folder: Folder) -> Result<(), Error> {
        let start = self.resume.last().map_or(&[][..], Vec::as_slice);
        let mut entries = folder.entries(start)?;
        entries.sizes(self.sizes);
        if start.is_empty() {
            self.withheld += entries.withheld();
        }
        self.levels.push(Level { folder, entries });
        Ok(())
    }

    /// Goes into the folder that the last step named.
    pub fn enter(&mut self, step: &Step) -> Result<(), Error> {
        let Node::Folder(folder) = self.open(step)? else {
            return Err(Error::NotDirectory(
                String::from_utf8_lossy(&step.path).into(),
            ));
        };
        self.enter_container(folder)
    }

    /// Goes into the file that the last step named, given as a folder.
    pub fn enter_container(&mut self, folder: Folder) -> Result<(), Error> {
        if self.levels.len() >= MAX_DEPTH {
            return Err(Error::Other(format!(
                "It is more than {MAX_DEPTH} directories deep."
            )));
        }
        self.push(folder)
    }

    /// Passes over what is left in the folders that lie below this depth.
    pub fn leave_below(&mut self, depth: usize) {
        self.levels.truncate(depth);
        self.resume.clear();
    }

    /// Opens what the last step named.
    pub fn open(&self, step: &Step) -> Result<Node, Error> {
        let folder = self
            .folder()
            .ok_or_else(|| Error::NotDirectory(step.name().into()))?;
        folder.open(&step.name())
    }

    /// Some of the entries that follow the last step in its folder, up to the next one that is a folder.
    pub fn upcoming_files(&self) -> impl Iterator<Item = Step> {
        let depth = self.levels.len();
        self.levels.last().into_iter().flat_map(move |level| {
            let entries = level
                .entries
                .upcoming()
                .take_while(|entry| entry.kind != Kind::Folder);
            entries
                .filter(|entry| entry.kind == Kind::File)
                .map(move |entry| level.step(entry.clone(), depth, false))
        })
    }

    /// See [`Entries::open_many`]. The names are in the folder that the walk is in.
    pub fn open_many(&self, names: &[String], max_size: u32, documents: bool) -> Vec<Option<File>> {
        self.levels.last().map_or_else(Vec::new, |level| {
            level.entries.open_many(names, max_size, documents)
        })
    }

    /// The folder that the walk is in.
    pub fn folder(&self) -> Option<&Folder> {
        self.levels.last().map(|level| &level.folder)
    }

    /// A step's path relative to the top folder, which is what a cursor keeps.
    pub fn below<'a>(&self, step: &'a Step) -> &'a [u8] {
        &step.path[self.prefix..]
    }

    /// As [`Self::below`], with each name as the host opens it.
    pub fn spelled_below(&self, step: &Step) -> String {
        let folder = self
            .folder()
            .and_then(|folder| folder.path().get(self.prefix..));
        match folder {
            Some(folder) if step.depth > 1 => format!("{folder}/{}", step.name()),
            _ => step.name().into(),
        }
    }

    /// How many entries the top folder has.
    pub fn top_total(&self) -> u64 {
        self.levels.first().map_or(0, |level| level.entries.total())
    }

    /// How many entries deny patterns have kept out so far.
    pub fn withheld(&self) -> u64 {
        self.withheld
    }

    /// For a caller that only counts from here on, since each size costs a lookup.
    pub fn stop_fetching_sizes(&mut self) {
        self.sizes = false;
        self.levels
            .iter_mut()
            .for_each(|level| level.entries.sizes(false));
    }
}

impl Iterator for Walk {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let depth = self.levels.len();
            let level = self.levels.last_mut()?;
            let sought = self.resume.pop();
            let Some(entry) = level.entries.next() else {
                self.resume.clear();
                self.levels.pop();
                continue;
            };
            // The entry to resume at is gone, so everything from here on is new.
            if sought.as_ref() != Some(&entry.name) {
                self.resume.clear();
            }
            return Some(level.step(entry, depth, !self.resume.is_empty()));
        }
    }
}
