//! The effects that a tool has staged.

use super::Descriptor;
use crate::Error;
use std::cell::RefCell;
use std::path::PathBuf;

pub(crate) enum Effect {
    Attach(PathBuf),
    Write(PathBuf, Vec<u8>),
    Move(PathBuf, PathBuf),
    Delete(PathBuf),
}

thread_local! {
    static STAGED: RefCell<Vec<Effect>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn take_staged() -> Vec<Effect> {
    STAGED.take()
}

fn stage(effect: Effect) -> Result<(), Error> {
    STAGED.with_borrow_mut(|staged| {
        let is_attach = |effect: &Effect| matches!(effect, Effect::Attach(_));
        if staged
            .first()
            .is_some_and(|first| is_attach(first) || is_attach(&effect))
        {
            return Err(Error::Other(
                "An attachment or an undo must be a call's only effect.".into(),
            ));
        }
        staged.push(effect);
        Ok(())
    })
}

pub(crate) mod attach {
    use super::{Descriptor, Effect, Error};

    pub(crate) fn stage(file: &Descriptor, _: Option<&str>) -> Result<(), Error> {
        super::stage(Effect::Attach(file.path.clone()))
    }
}

pub(crate) mod write {
    use super::{Descriptor, Effect, Error, RefCell, stage};
    use crate::host::files;

    pub(crate) fn create(path: &str, content: &[u8]) -> Result<(), Error> {
        stage(Effect::Write(path.into(), content.into()))
    }

    pub(crate) fn replace(file: &Descriptor, content: &[u8]) -> Result<(), Error> {
        stage(Effect::Write(file.path.clone(), content.into()))
    }

    pub(crate) use replace as overwrite;

    pub(crate) fn append(file: &Descriptor, content: &[u8]) -> Result<(), Error> {
        replace(file, &[&files::read(file, 0, u64::MAX)?, content].concat())
    }

    #[derive(Debug)]
    pub(crate) struct Draft(RefCell<Vec<u8>>);

    impl Draft {
        pub(crate) fn new(_: &str) -> Self {
            Self(RefCell::default())
        }

        pub(crate) fn write(&self, bytes: &[u8]) -> Result<(), Error> {
            self.0.borrow_mut().extend(bytes);
            Ok(())
        }

        pub(crate) fn copy(&self, file: &Descriptor) -> Result<(), Error> {
            self.write(&files::read(file, 0, u64::MAX)?)
        }

        pub(crate) fn create(self, path: &str) -> Result<(), Error> {
            create(path, &self.0.borrow())
        }

        pub(crate) fn replace(self, file: &Descriptor) -> Result<(), Error> {
            replace(file, &self.0.borrow())
        }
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
