//! Keeping a history within its limits, without losing what was only just deleted or replaced.

use super::change::Change;
use super::entry::Entry;
use super::store::{Status, Store, Usage};
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// For so long, a change is refused rather than the only copy of something dropped for it.
const PROTECTED_FOR: Duration = Duration::from_hours(1);

/// Drops the changes at the start of the history for which `is_expired` holds.
pub(super) fn drop_expired(
    store: &Store,
    usage: &mut Usage,
    is_expired: impl Fn(&Entry) -> bool,
) -> io::Result<()> {
    let first = usage.oldest;
    while usage.oldest < usage.next
        && (store.any_entry(usage.oldest)?).is_none_or(|(entry, _)| is_expired(&entry))
    {
        store.drop_change(usage.oldest, usage)?;
        usage.oldest += 1;
    }
    if usage.oldest > first {
        store.save_usage(*usage)?;
    }
    Ok(())
}

/// Makes room for `bytes` of content that `change` is about to save. If they cannot be made to fit,
/// it drops nothing and gives false.
pub(super) fn make_room(
    store: &Store,
    usage: &mut Usage,
    max_bytes: u64,
    (change, bytes): (Option<&Change>, u64),
) -> io::Result<bool> {
    let excess = (usage.bytes + bytes).saturating_sub(max_bytes);
    if excess == 0 {
        return Ok(true);
    }
    let mut plan = Plan {
        kept: Vec::new(),
        steps: Vec::new(),
        freed: 0,
        // Somewhat more than is needed, so that not every change has to read all the others.
        wanted: excess + max_bytes / 100,
    };
    for number in usage.oldest..usage.next {
        plan.kept.extend(Kept::read(store, number)?);
    }
    plan.merge_middle_versions(change);
    plan.drop_oldest();
    // A change that saves no content is never refused.
    if bytes > 0 && plan.freed < excess {
        return Ok(false);
    }
    for step in plan.steps {
        match step {
            Step::Merge { earlier, merged } => store.merge(earlier, &merged, usage)?,
            Step::Drop(number) => store.drop_change(number, usage)?,
        }
    }
    store.save_usage(*usage)?;
    Ok(true)
}

struct Plan {
    /// Oldest first.
    kept: Vec<Kept>,
    steps: Vec<Step>,
    freed: u64,
    wanted: u64,
}

enum Step {
    /// A later write takes over the saved content of an earlier one, and so undoes both.
    Merge {
        earlier: u64,
        merged: Box<Entry>,
    },
    Drop(u64),
}

/// The files of one change, as they will be after the steps so far.
struct Kept {
    number: u64,
    /// `None` if it is undone, or its record is lost.
    entry: Option<Entry>,
    record_bytes: u64,
    content_bytes: u64,
    is_recent: bool,
}

impl Kept {
    fn read(store: &Store, number: u64) -> io::Result<Option<Self>> {
        let (bytes, content_bytes) = (store.bytes_of(number), store.content_bytes_of(number));
        let stored = store.any_entry(number)?;
        let is_recent = match &stored {
            Some((entry, Status::Done)) => !entry.is_older_than(PROTECTED_FOR),
            Some((_, Status::Undone)) => store.undone_within(number, PROTECTED_FOR),
            None => false,
        };
        Ok((bytes > 0).then(|| Self {
            number,
            entry: stored.and_then(|(entry, status)| (status == Status::Done).then_some(entry)),
            record_bytes: bytes.saturating_sub(content_bytes),
            content_bytes,
            is_recent,
        }))
    }

    fn written_path(&self) -> Option<PathBuf> {
        self.entry
            .as_ref()?
            .only_change()?
            .written_path()
            .map(Into::into)
    }
}

impl Plan {
    /// Of writes in a row to one file, what matters most is the version before the first and the one
    /// before the last.
    fn merge_middle_versions(&mut self, coming: Option<&Change>) {
        let paths = Vec::from_iter(self.kept.iter().map(Kept::written_path));
        let mut last_writes = HashMap::new();
        for (index, path) in paths.iter().enumerate() {
            last_writes.extend(path.as_deref().map(|path| (path, index)));
        }
        if let Some(path) = coming.and_then(Change::written_path) {
            last_writes.remove(path);
        }
        let mut previous_writes = BTreeMap::<PathBuf, usize>::new();
        for (index, path) in paths.iter().enumerate() {
            if self.freed >= self.wanted {
                return;
            }
            if let Some(path) = path {
                if let Some(earlier) = previous_writes.insert(path.clone(), index)
                    && last_writes.get(path.as_path()) != Some(&index)
                {
                    self.merge(earlier, index);
                }
            } else if let Some(entry) = &self.kept[index].entry {
                // Any other change to a file, or to a folder above it, ends its row.
                for changed in entry.paths() {
                    let from_there = previous_writes.range(changed.to_owned()..);
                    let below = from_there.take_while(|(path, _)| path.starts_with(changed));
                    for path in Vec::from_iter(below.map(|(path, _)| path.clone())) {
                        previous_writes.remove(&path);
                    }
                }
            }
        }
    }

    fn merge(&mut self, earlier: usize, later: usize) {
        let Ok([earlier, later]) = self.kept.get_disjoint_mut([earlier, later]) else {
            return;
        };
        let both = earlier.entry.as_ref().zip(later.entry.as_ref());
        let Some(merged) = both.and_then(|(earlier, later)| later.merged_with(earlier)) else {
            return;
        };
        self.freed += later.content_bytes + std::mem::take(&mut earlier.record_bytes);
        later.content_bytes = std::mem::take(&mut earlier.content_bytes);
        (earlier.entry, later.entry) = (None, Some(merged.clone()));
        self.steps.push(Step::Merge {
            earlier: earlier.number,
            merged: merged.into(),
        });
    }

    fn drop_oldest(&mut self) {
        for kept in &self.kept {
            let is_protected = kept.is_recent && kept.content_bytes > 0;
            // The changes after a protected one must stay too, since it can be undone only after them.
            if self.freed >= self.wanted || (is_protected && kept.entry.is_some()) {
                return;
            }
            if !is_protected {
                self.freed += kept.record_bytes + kept.content_bytes;
                self.steps.push(Step::Drop(kept.number));
            }
        }
    }
}
