//! The effect that a tool has staged.

use super::Descriptor;
use crate::Error;
use std::cell::Cell;
use std::path::PathBuf;

pub(crate) enum Effect {
    Attach(PathBuf),
    Write(PathBuf, Vec<u8>),
    Move(PathBuf, PathBuf),
    Delete(PathBuf),
}

thread_local! {
    static STAGED: Cell<Option<Effect>> = const { Cell::new(None) };
}

pub(crate) fn take_staged() -> Option<Effect> {
    STAGED.take()
}

fn stage(effect: Effect) -> Result<(), Error> {
    match STAGED.replace(Some(effect)) {
        None => Ok(()),
        Some(_) => Err(Error::Other("A call can have only one effect.".into())),
    }
}

pub(crate) mod attach {
    use super::{Descriptor, Effect, Error};

    pub(crate) fn stage(file: &Descriptor, _: Option<&str>) -> Result<(), Error> {
        super::stage(Effect::Attach(file.path.clone()))
    }
}

pub(crate) mod write {
    use super::{Descriptor, Effect, Error, stage};

    pub(crate) fn create(path: &str, content: &[u8]) -> Result<(), Error> {
        stage(Effect::Write(path.into(), content.into()))
    }

    pub(crate) fn replace(file: &Descriptor, content: &[u8]) -> Result<(), Error> {
        stage(Effect::Write(file.path.clone(), content.into()))
    }

    pub(crate) use replace as overwrite;

    pub(crate) fn append(file: &Descriptor, content: &[u8]) -> Result<(), Error> {
        let old = std::fs::read(&file.path).map_err(|error| Error::Other(error.to_string()))?;
        replace(file, &[&old, content].concat())
    }
}

pub(crate) mod move_ {
    use super::{Effect, Error};

    pub(crate) fn stage(path: &str, to: &str) -> Result<(), Error> {
        if std::fs::symlink_metadata(to).is_ok() {
            return Err(Error::AlreadyExists(to.into()));
        }
        super::stage(Effect::Move(path.into(), to.into()))
    }
}

pub(crate) mod delete {
    use super::{Effect, Error};

    pub(crate) fn stage(path: &str) -> Result<(), Error> {
        super::stage(Effect::Delete(path.into()))
    }
}

pub(crate) mod undo {
    use super::Error;

    pub(crate) fn stage(_: Option<&str>) -> Result<(), Error> {
        Err(Error::argument("change", "a native test keeps no history"))
    }
}
