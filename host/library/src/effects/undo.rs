//! Taking back a change that is in the history.

use super::commit::{CommitContext, Committed};
use super::history::{Change, Entry};
use crate::failure::{Failure, quote};

pub struct StagedUndo {
    /// `None` for the latest that is not yet undone.
    pub change: Option<String>,
    pub by: Undoer,
}

#[derive(Clone, Copy)]
pub enum Undoer {
    /// It may undo only its caller's changes.
    Tool,
    /// Who may undo anyone's. No change with a lower number is in the way, which spares a long series
    /// of undos a look at every later change for each.
    Operator { first_to_check: u64 },
}

impl StagedUndo {
    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let (history, maker, first_to_check) = match self.by {
            Undoer::Tool => (context.lock_history()?, Some(context.maker()), 0),
            Undoer::Operator { first_to_check } => {
                (context.lock_history_as_it_is()?, None, first_to_check)
            }
        };
        let entry = history.find(self.change.as_deref(), maker)?;
        let reverter = context.reverter(&entry.id);
        if let Some((later, path)) = history.later_in_the_way(&entry, first_to_check)? {
            let whose = if maker.is_none_or(|maker| maker.caller == later.caller) {
                format!("change {}", later.id)
            } else {
                "someone else's change".into()
            };
            return Err(reverter.refusal(&format!(
                "{} has changed since, by {whose}, which must be undone first",
                quote(&path)
            )));
        }
        let mut removed = Vec::new();
        for step in &entry.steps {
            removed.extend(reverter.check(&step.change)?);
            history.check_saved_content(&entry, step)?;
        }

        let (pending, effects) = (
            history.begin_undo(entry.clone(), &removed)?,
            entry.undo_effects(),
        );
        let mut outcome = context.recorder.record_intents(&effects);
        let mut left = entry.steps.len();
        while outcome.is_ok() && left > 0 {
            let step = &entry.steps[left - 1];
            let revert = || reverter.revert(&step.change, || pending.saved_content(step));
            let (before, after) = step.change.ends();
            outcome = match step.change {
                // The caller knows no more of it than before the deletion.
                Change::Delete { .. } => revert(),
                _ => context.seen.during(&context.root, (after, before), revert),
            };
            left -= usize::from(outcome.is_ok());
        }
        let is_partial = (1..entry.steps.len()).contains(&left);
        if left < entry.steps.len() {
            context.recorder.note_effects(effects[left..].into());
        }
        match outcome {
            // It stays pending, so the next call goes on with it.
            Err(cause) if is_partial => Err(Failure::PartlyChanged {
                id: entry.id.clone(),
                left,
                cause: cause.into(),
            }),
            outcome => {
                pending.end(|_| left > 0);
                outcome.map(|()| Committed {
                    note: receipt(&entry),
                    receipt: None,
                })
            }
        }
    }
}

fn receipt(entry: &Entry) -> String {
    let [step] = &entry.steps[..] else {
        return format!(
            "Undid change {}: all {} of its paths are as before.",
            entry.id,
            entry.steps.len()
        );
    };
    let mut outcome = match &step.change {
        Change::Write { before: None, .. } => "was new, and is removed".into(),
        Change::Write { .. } | Change::Append { .. } => "has its earlier content again".into(),
        Change::Move { to, .. } => format!("is back from {}", quote(&to.to_string())),
        Change::Delete { .. } => "is back".to_owned(),
    };
    if entry.merged > 0 {
        let count = entry.merged + 1;
        outcome += &format!(
            ", as before the last {count} writes to it; the versions in between were dropped for room"
        );
    }
    format!(
        "Undid change {}: {} {outcome}.",
        entry.id,
        quote(&step.change.path().to_string())
    )
}
