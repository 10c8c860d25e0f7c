//! One operation of a change set, once it has been checked.

use super::history::{Change, SavedFile};
use crate::failure::Failure;
use serde_json::Value;

/// Makes the change, and may correct its description.
pub(super) type Apply<'a> = Box<dyn FnOnce(&mut Change) -> Result<(), Failure> + 'a>;

/// It holds no lock, since a set may have thousands. So `apply` checks again that nothing has changed.
pub(super) struct Planned<'a> {
    pub change: Change,
    /// The file whose content would be lost.
    pub replaces: Option<SavedFile>,
    /// How much the workspace grows.
    pub added_bytes: u64,
    /// For the audit log.
    pub effect: Value,
    /// For the model, once it is done.
    pub note: String,
    pub apply: Apply<'a>,
}
