//! What a guest's file imports need of containers.
//!
//! Opening a member runs a decoder, which is a guest itself. So a guest knows only this trait, and
//! [`super::containers`] implements it on top of the decoders.

use super::bindings::Descriptor;
use crate::failure::Failure;
use filecell_fs::{FsError, Inside, Metadata, Source};
use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

/// Boxed, which also keeps these large futures out of a lookup that stays on the disk.
pub(super) type Pending<'a, T, E = LookupError> =
    Pin<Box<dyn Future<Output = Result<T, E>> + Send + 'a>>;

pub(super) trait Members: Any + Send {
    /// Opens a path that is known to be in a container, or to have met a file on its way.
    fn open_path<'a>(
        &'a mut self,
        from: &'a Descriptor,
        path: &'a [u8],
        as_folder: bool,
    ) -> Pending<'a, Descriptor>;

    /// As [`Self::open_path`]. A member is unpacked only if its size is not known otherwise.
    fn describe_path<'a>(
        &'a mut self,
        from: &'a Descriptor,
        path: &'a [u8],
    ) -> Pending<'a, Metadata>;

    fn open_as_folder<'a>(&'a mut self, file: &'a Arc<Source>) -> Pending<'a, Inside>;

    /// Refuses a file whose bytes would give a denied member away.
    fn check_bytes<'a>(&'a mut self, file: &'a Arc<Source>) -> Pending<'a, (), Failure>;
}

pub(super) enum LookupError {
    Fs(FsError),
    /// A container is locked, damaged or past a limit. WASI has no code for any of these.
    Container(Box<Failure>),
}

impl From<FsError> for LookupError {
    fn from(error: FsError) -> Self {
        Self::Fs(error)
    }
}

impl From<Failure> for LookupError {
    fn from(failure: Failure) -> Self {
        Self::Container(failure.into())
    }
}

impl LookupError {
    /// The nearest error of a filesystem.
    pub fn fs_error(&self) -> FsError {
        match self {
            Self::Fs(error) => *error,
            Self::Container(cause) if matches!(**cause, Failure::Exhausted) => FsError::Exhausted,
            Self::Container(_) => FsError::InContainer,
        }
    }

    pub fn into_failure(self, path: &str) -> Failure {
        match self {
            Self::Fs(error) => Failure::from_fs(path, error),
            Self::Container(failure) => *failure,
        }
    }
}
