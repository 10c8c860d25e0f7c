//! The changes that one call makes to files: all of them or none, under one id.
//!
//! Every operation is checked first. Then what they replace is saved, with a record of them all that
//! serves as the journal, and the intent is logged. Only then are they made, one by one. If one
//! fails, those before it are taken back; after a crash, the next call does that.

use super::append::StagedAppend;
use super::commit::{CommitContext, Committed};
use super::content::ContentStore;
use super::delete::StagedDelete;
use super::history::Change;
use super::moving::StagedMove;
use super::plan::Planned;
use super::write::StagedWrite;
use crate::failure::{Failure, quote};
use std::collections::BTreeSet;

pub enum Operation {
    Write(StagedWrite),
    Append(StagedAppend),
    Move(StagedMove),
    Delete(StagedDelete),
}

impl Operation {
    /// A file that is being replaced stays open, so that no other can get its inode and pass for it.
    pub fn keeps_file_open(&self) -> bool {
        match self {
            Self::Write(write) => write.replaces.is_some(),
            Self::Append(_) => true,
            Self::Move(_) | Self::Delete(_) => false,
        }
    }
}

#[derive(Default)]
pub struct ChangeSet {
    pub operations: Vec<Operation>,
    pub content: ContentStore,
}

impl ChangeSet {
    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let history = context.lock_history()?;
        let plan = |operation| match operation {
            Operation::Write(write) => write.plan(context, &history, &self.content),
            Operation::Append(append) => append.plan(context),
            Operation::Move(moving) => moving.plan(context),
            Operation::Delete(delete) => delete.plan(context, &history),
        };
        let mut planned = self
            .operations
            .into_iter()
            .map(plan)
            .collect::<Result<Vec<_>, _>>()?;
        check_independent(&planned)?;
        let first_path = planned.first().map(|first| first.change.path().to_string());
        let added = planned.iter().map(|one| one.added_bytes).sum();
        let _admitted =
            context
                .quota
                .admit(&context.root, &first_path.unwrap_or_default(), added)?;

        let changes = planned
            .iter()
            .map(|one| (one.change.clone(), one.replaces.clone()));
        let mut pending = history.begin_change(context.maker(), changes.collect())?;
        let note = format!("{} Change id: {}.", receipt(&planned), pending.id());
        let effects = Vec::from_iter(planned.iter_mut().map(|one| {
            one.effect["change"] = pending.id().into();
            one.effect.take()
        }));
        let mut outcome = context.recorder.record_intents(&effects);
        let mut made = 0;
        for (one, step) in planned.into_iter().zip(pending.steps_mut()) {
            let apply = || (one.apply)(&mut step.change);
            outcome =
                outcome.and_then(|()| context.seen.during(&context.root, one.change.ends(), apply));
            if outcome.is_err() {
                break;
            }
            made += 1;
        }

        if effects.len() > 1 {
            outcome = outcome.and_then(|()| pending.confirm());
        }
        let Err(failure) = outcome else {
            pending.end(|_| true);
            context.recorder.note_effects(effects);
            return Ok(Committed {
                note,
                receipt: None,
            });
        };
        let is_partly_written = matches!(failure, Failure::PartlyWritten(_));
        if is_partly_written && pending.correct_from_workspace(made) {
            made += 1;
        }
        let id = pending.id().to_owned();
        let left = context.take_back(pending, |index| index < made);
        if left.is_empty() {
            return Err(match failure {
                Failure::PartlyWritten(path) => {
                    Failure::from_fs(&path, filecell_fs::FsError::DiskFull)
                }
                other => other,
            });
        }
        context
            .recorder
            .note_effects(left.iter().map(|index| effects[*index].clone()).collect());
        Err(match effects.len() {
            1 => failure,
            _ => Failure::PartlyChanged {
                id,
                left: left.len(),
                cause: failure.into(),
            },
        })
    }
}

/// Each operation was checked against the workspace as it is now, so none may depend on another.
/// That also lets each be judged alone after a crash.
fn check_independent(planned: &[Planned<'_>]) -> Result<(), Failure> {
    let mut paths = Vec::from_iter(planned.iter().flat_map(|one| one.change.paths()));
    // A folder sorts right before what is in it.
    paths.sort_unstable();
    match paths.windows(2).find(|pair| pair[1].starts_with(pair[0])) {
        Some(pair) => Err(Failure::argument(
            "",
            format!(
                "{} would be changed twice in one call, or along with a folder above it",
                quote(&pair[1].to_string_lossy())
            ),
        )),
        None => Ok(()),
    }
}

fn receipt(planned: &[Planned<'_>]) -> String {
    if let [only] = planned {
        return only.note.clone();
    }
    let verb = |one: &Planned<'_>| match one.change {
        Change::Write { before: None, .. } => "created",
        Change::Write { .. } | Change::Append { .. } => "updated",
        Change::Move { .. } => "moved",
        Change::Delete { .. } => "deleted",
    };
    let counts = BTreeSet::from_iter(planned.iter().map(verb))
        .into_iter()
        .map(|kind| {
            format!(
                "{} {kind}",
                planned.iter().filter(|one| verb(one) == kind).count()
            )
        });
    format!(
        "Done, as one change: {}.",
        Vec::from_iter(counts).join(", ")
    )
}
