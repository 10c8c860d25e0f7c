//! Turns a walk into rows.

use crate::row::row;
use crate::walk::{Step, Walk};
use filecell_file_types::{Trait, extension_with};
use filecell_glob::{Glob, Match};
use filecell_paging::{Deadline, count};
use filecell_sdk::{Entry, Error, Folder, Kind, escape};

/// How many names in another letter case a note offers, and the bytes that they may take.
const MAX_OFFERED: usize = 3;
pub const OFFERED_BYTES: usize = 200;

/// Lists one page of a folder, and counts what it leaves out.
pub struct Lister {
    walk: Walk,
    /// Where the previous page ended.
    after: Vec<u8>,
    glob: Option<Glob>,
    depth: usize,
    deadline: Deadline,
    steps: u64,
    /// Entries that match, met but not shown.
    left_over: u64,
    unlisted_folders: u64,
    met_depth_limit: bool,
    /// Archives and mail, which a walk does not go into.
    containers_passed: u64,
    has_match: bool,
    /// Entries that the glob misses only by letter case, and the first few of them, quoted.
    in_other_case: u64,
    offered: Vec<String>,
}

pub struct Page {
    pub rows: String,
    pub listed: u64,
    /// The last entry dealt with, if there may be more.
    pub after: Option<Vec<u8>>,
}

impl Lister {
    pub fn new(
        folder: Folder,
        after: &[u8],
        glob: Option<Glob>,
        depth: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            // With a glob most entries are passed over, so sizes are looked up one by one.
            walk: Walk::new(folder, after, glob.is_none())?,
            after: after.into(),
            glob,
            depth,
            deadline: Deadline::start(),
            steps: 0,
            left_over: 0,
            unlisted_folders: 0,
            met_depth_limit: false,
            containers_passed: 0,
            has_match: false,
            in_other_case: 0,
            offered: Vec::new(),
        })
    }

    pub fn top_total(&self) -> u64 {
        self.walk.top_total()
    }

    /// Writes rows until they and the cursor fill `room` bytes, or time runs out.
    pub fn page(&mut self, room: usize) -> Page {
        let (mut rows, mut listed, mut last) = (String::new(), 0, Vec::new());
        let max_rows = filecell_paging::line_budget();
        while let Some(step) = self.walk.next() {
            let is_new = !step.seen && self.walk.below(&step) != self.after;
            let start = rows.len();
            let wanted = is_new && self.matches(&step);
            if wanted {
                // A member may have no known size, and asking for it would unpack the member.
                let lacks_size = step.entry.kind == Kind::File && self.glob.is_some();
                let is_followed = lacks_size || step.entry.kind == Kind::Link;
                rows += &row(&step, is_followed.then(|| self.follow(&step)).flatten());
                rows.push('\n');
            }
            if !self.descend(&step) && wanted {
                rows.insert_str(rows.len() - 1, " (could not be listed)");
            }
            let cursor_length = step.path.len().div_ceil(3) * 4;
            if wanted && listed > 0 && (rows.len() + cursor_length > room || listed == max_rows) {
                rows.truncate(start);
                self.left_over = 1;
                return Page {
                    rows,
                    listed,
                    after: Some(last),
                };
            }
            listed += u64::from(wanted);
            let out_of_time = is_new && self.is_out_of_time() && rows.len() + cursor_length <= room;
            if wanted || out_of_time {
                self.walk.below(&step).clone_into(&mut last);
            }
            if out_of_time {
                return Page {
                    rows,
                    listed,
                    after: Some(last),
                };
            }
        }
        Page {
            rows,
            listed,
            after: None,
        }
    }

    /// How many entries come after the page. `None` if time runs out.
    pub fn count_rest(mut self) -> Option<u64> {
        self.walk.stop_fetching_sizes();
        while let Some(step) = self.walk.next() {
            if self.is_out_of_time() {
                return None;
            }
            self.left_over += u64::from(self.matches(&step));
            self.descend(&step);
        }
        Some(self.left_over)
    }

    /// Visits every entry that matches, with the path that opens it from the top folder, and what following
    /// it found. False if time runs out.
    pub fn visit_all(
        &mut self,
        mut visit: impl FnMut(Step, String, Option<Result<Entry, Error>>),
    ) -> bool {
        self.walk.stop_fetching_sizes();
        while let Some(step) = self.walk.next() {
            if self.is_out_of_time() {
                return false;
            }
            let target = self
                .matches(&step)
                .then(|| (self.walk.spelled_below(&step), self.follow(&step)));
            self.descend(&step);
            if let Some((path, target)) = target {
                visit(step, path, target);
            }
        }
        true
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.in_other_case > 0 {
            let such_as = if self.offered.is_empty() { "" } else { ": " };
            notes.push(format!(
                "The glob misses {} only by letter case{such_as}{}.",
                count(self.in_other_case, "entry"),
                self.offered.join(", ")
            ));
        }
        if self.walk.withheld() > 0 {
            notes.push(format!(
                "Left out by the deny patterns: {}.",
                count(self.walk.withheld(), "entry")
            ));
        }
        if self.unlisted_folders > 0 {
            notes.push(format!(
                "Could not be listed: {}.",
                count(self.unlisted_folders, "directory")
            ));
        }
        if self.containers_passed > 0 && !self.has_match && self.after.is_empty() {
            notes.push(format!("Archives and mail were not looked into: {}. Give one as path to list what is in it.", self.containers_passed));
        }
        if self.met_depth_limit && self.glob.is_some() {
            notes.push(format!(
                "Directories below depth {} were not looked into; start the glob with \"**/\" for all.",
                self.depth
            ));
        }
        notes
    }

    /// Asks the host for the time only now and then, since each question is a call out of the
    /// guest.
    fn is_out_of_time(&mut self) -> bool {
        self.steps += 1;
        self.steps.is_multiple_of(256) && self.deadline.is_near()
    }

    fn matches(&mut self, step: &Step) -> bool {
        let Some(glob) = &self.glob else { return true };
        let found = glob.matches(&step.path, self.walk.below(step));
        if found == Match::InOtherCase {
            self.in_other_case += 1;
            let name = format!("\"{}\"", escape(&step.path));
            let used: usize = self.offered.iter().map(String::len).sum();
            if self.offered.len() < MAX_OFFERED && used + name.len() <= OFFERED_BYTES {
                self.offered.push(name);
            }
        }
        let is_container = step.entry.kind == Kind::File
            && extension_with(Trait::HoldsFiles, &step.entry.name).is_some();
        self.containers_passed += u64::from(is_container);
        self.has_match |= found == Match::Yes;
        found == Match::Yes
    }

    fn follow(&self, step: &Step) -> Option<Result<Entry, Error>> {
        Some(self.walk.folder()?.follow(&step.name()))
    }

    /// False if the step is a folder that should be listed and cannot be.
    fn descend(&mut self, step: &Step) -> bool {
        if step.entry.kind != Kind::Folder {
            return true;
        }
        if step.depth >= self.depth {
            self.met_depth_limit = true;
            return true;
        }
        let entered = self.walk.enter(step).is_ok();
        self.unlisted_folders += u64::from(!entered);
        entered
    }
}
