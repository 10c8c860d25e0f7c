//! Searching every file below a folder, and those inside archives and mail.

use crate::ignored::Ignored;
use crate::scan::{MAX_READ_AT_ONCE, Outcome, Position, Scanner};
use crate::skipped::Reason;
use filecell_file_types::{Trait, extension_with};
use filecell_glob::{Glob, Match};
use filecell_listing::{Step, Walk};
use filecell_sdk::{Error, File, Folder, Kind};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// What a cursor holds: a file below the folder searched, and a position in it.
#[derive(Default, Deserialize, Serialize)]
pub struct Progress {
    file: Vec<u8>,
    position: Position,
}

/// A container that the walk is inside.
struct Entered {
    /// Of its own entry. 0 if it is what the search was given.
    depth: usize,
    path: Vec<u8>,
    /// The glob matches the container, and so stands for all that is in it.
    is_matched: bool,
}

pub struct Tree<'a> {
    scanner: &'a mut Scanner,
    glob: Option<&'a Glob>,
    from: &'a Progress,
    /// The outermost first.
    entered: Vec<Entered>,
    /// This call has unpacked something for a file before the present one.
    has_unpacked_others: bool,
    /// It has done so for the present one, or for something in it.
    has_unpacked: bool,
    /// The next files to search, by path. `None` is one that has to be opened by itself.
    read_ahead: VecDeque<(Vec<u8>, Option<File>)>,
}

impl<'a> Tree<'a> {
    pub fn new(scanner: &'a mut Scanner, glob: Option<&'a Glob>, from: &'a Progress) -> Self {
        Self {
            scanner,
            glob,
            from,
            entered: Vec::new(),
            has_unpacked_others: false,
            has_unpacked: false,
            read_ahead: VecDeque::new(),
        }
    }

    /// Searches a file and what is in it, and says where to go on if it had to stop.
    pub fn file(&mut self, file: &File) -> Result<Option<Progress>, Error> {
        if self.from.file.is_empty() {
            match self.scanner.file(file, self.from.position)? {
                Outcome::Stopped(position) => {
                    return Ok(Some(Progress {
                        file: Vec::new(),
                        position,
                    }));
                }
                Outcome::Done => return Ok(None),
                Outcome::HasMembers => {}
            }
        }
        match self.enter(file, 0, false, self.from.file.is_empty())? {
            Some(folder) => self.folder(folder, Ignored::only_git()),
            None => Ok(None),
        }
    }

    /// As [`Self::file`], for every file below a folder.
    pub fn folder(&mut self, top: Folder, mut ignored: Ignored) -> Result<Option<Progress>, Error> {
        let mut walk = Walk::new(top, &self.from.file, false)?;
        let mut stop = None;
        while let Some(step) = walk.next() {
            let stop_at = |walk: &Walk, position| {
                Some(Progress {
                    file: walk.below(&step).to_vec(),
                    position,
                })
            };
            // Even with no time left, each call moves on by one entry, or paging would never end.
            let may_stop = self.scanner.has_done_other_work && !step.seen;
            let results = &self.scanner.results;
            let is_late = self.scanner.is_out_of_time() && results.has_room_for_cursor(&step.path);
            if may_stop && (is_late || !results.has_room_for_file(&step.path)) {
                stop = stop_at(&walk, Position::default());
                break;
            }
            let searched_before = results.skipped.counts.searched;
            self.entered
                .retain(|container| container.depth < step.depth);
            if self.entered.is_empty() {
                self.has_unpacked_others |= std::mem::take(&mut self.has_unpacked);
            }
            match self.visit(&mut walk, &step, &mut ignored) {
                Ok(None) => {}
                Ok(Some(position)) => {
                    stop = stop_at(&walk, position);
                    break;
                }
                // Others have used up what a call may unpack, and the next call starts afresh.
                Err(Reason::Unpacked)
                    if self.has_unpacked_others
                        && self.scanner.results.has_room_for_cursor(&step.path) =>
                {
                    stop = stop_at(&walk, Position::default());
                    break;
                }
                // Likewise for time, unless a part of it is in the answer already.
                Err(Reason::TimeLimit)
                    if may_stop
                        && self.scanner.results.skipped.counts.searched == searched_before =>
                {
                    stop = stop_at(&walk, Position::default());
                    break;
                }
                Err(reason) => self.skip(&mut walk, &step, reason),
            }
            self.scanner.has_done_other_work |= !step.seen;
        }
        self.scanner.results.skipped.counts.withheld += walk.withheld();
        Ok(stop)
    }

    /// A container that passes a limit is left as a whole, or a bomb would cost a call for each member.
    fn skip(&mut self, walk: &mut Walk, step: &Step, reason: Reason) {
        let is_limit = matches!(reason, Reason::Unpacked | Reason::Nesting | Reason::Members);
        match self.entered.first().filter(|_| is_limit) {
            Some(outermost) => {
                self.scanner.results.skip(reason, &outermost.path, false);
                walk.leave_below(outermost.depth);
            }
            None => self
                .scanner
                .results
                .skip(reason, &step.path, step.entry.kind == Kind::Folder),
        }
    }

    /// Searches an entry or goes into it. Gives the position to go on from, if it had to stop.
    fn visit(
        &mut self,
        walk: &mut Walk,
        step: &Step,
        ignored: &mut Ignored,
    ) -> Result<Option<Position>, Reason> {
        let below = walk.below(step);
        // One that was read ahead has been judged by the glob and by git's rules already.
        let ahead = self.read_ahead.pop_front_if(|(path, _)| *path == step.path);
        let found = match self.glob {
            Some(glob)
                if ahead.is_none()
                    && !self.entered.iter().any(|container| container.is_matched) =>
            {
                glob.matches(&step.path, below)
            }
            _ => Match::Yes,
        };
        let is_matched = found == Match::Yes;
        // A file that the glob does not match is opened only under such a name, in case a member matches.
        let is_plain = ahead
            .as_ref()
            .is_some_and(|(_, file)| file.as_ref().is_some_and(|file| file.bytes().is_some()));
        let may_hold_matches = step.entry.kind == Kind::File
            && !is_plain
            && extension_with(Trait::HoldsFiles, &step.entry.name).is_some();
        if step.entry.kind != Kind::Folder && !is_matched && !may_hold_matches && found == Match::No
        {
            return Ok(None);
        }
        // Rules for what git tracks say nothing about what somebody has packed.
        let is_on_disk = self.entered.is_empty();
        if is_on_disk && ahead.is_none() && ignored.covers(step) {
            return Err(Reason::Ignored);
        }
        if step.entry.kind != Kind::Folder && found == Match::InOtherCase {
            return Err(Reason::OtherCase);
        }
        let mut from = if below == self.from.file {
            self.from.position
        } else {
            Position::default()
        };
        match step.entry.kind {
            Kind::File => {}
            Kind::Folder => {
                walk.enter(step)?;
                if is_on_disk {
                    ignored.enter(walk.folder(), step.depth);
                }
                return Ok(None);
            }
            Kind::Link => return Err(Reason::Link),
            _ => return Err(Reason::Special),
        }
        let small = match ahead {
            Some((_, file)) => file,
            None if is_on_disk && is_matched && self.read_ahead.is_empty() => {
                self.read_with_next(walk, step, ignored)
            }
            None => None,
        };
        let file = small.map_or_else(|| walk.open(step)?.into_file(), Ok)?;
        self.has_unpacked |= may_hold_matches;
        // An earlier page has searched the text of a container that the cursor is inside.
        if is_matched && !step.seen {
            if !from.is_start() && from.version != file.version()? {
                from = Position::default();
                from.tally.gaps.insert(Reason::Changed);
            }
            match self.scanner.file(&file, from)? {
                Outcome::Stopped(position) => return Ok(Some(position)),
                Outcome::Done => return Ok(None),
                Outcome::HasMembers => {}
            }
        }
        if let Some(folder) = self.enter(&file, step.depth, is_matched, !step.seen)? {
            walk.enter_container(folder)?;
        }
        Ok(None)
    }

    /// Reads a small file, and those that will be searched after it, in one call to the host.
    fn read_with_next(&mut self, walk: &Walk, first: &Step, ignored: &mut Ignored) -> Option<File> {
        let is_matched = |step: &Step| {
            self.glob
                .is_none_or(|glob| glob.matches(&step.path, walk.below(step)) == Match::Yes)
        };
        let next = Vec::from_iter(
            walk.upcoming_files()
                .filter(|step| is_matched(step) && !ignored.covers(step)),
        );
        let names = Vec::from_iter(
            [first]
                .into_iter()
                .chain(&next)
                .map(|step| step.name().into_owned()),
        );
        let mut files = walk
            .open_many(&names, MAX_READ_AT_ONCE as u32, true)
            .into_iter();
        let own = files.next().flatten();
        self.read_ahead
            .extend(next.into_iter().map(|step| step.path).zip(files));
        own
    }

    fn enter(
        &mut self,
        file: &File,
        depth: usize,
        is_matched: bool,
        is_first_visit: bool,
    ) -> Result<Option<Folder>, Error> {
        let Some((folder, notes)) = file.enter()? else {
            return Ok(None);
        };
        let path = file.path().as_bytes();
        if is_first_visit && !notes.is_empty() {
            self.scanner
                .results
                .searched_in_part(Reason::ContainerNotes.into(), path);
        }
        self.has_unpacked = true;
        self.entered.push(Entered {
            depth,
            path: path.into(),
            is_matched,
        });
        Ok(Some(folder))
    }
}
