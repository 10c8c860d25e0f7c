//! Stands in for the host in a native build, with the current directory as the workspace. It has no
//! decoders, containers or deny patterns.

mod effects;
mod files;

pub(crate) use effects::{Effect, attach, delete, move_, take_staged, undo, write};
pub(crate) use files::{Descriptor, Listing, preopens};

use crate::Error;
use crate::bindings::filecell::tool::documents::Document;

pub(crate) fn open_document(_: &Descriptor, _: Option<&str>) -> Result<Option<Document>, Error> {
    Ok(None)
}

pub(crate) mod views {
    use super::{Descriptor, Document, Error};
    pub(crate) use crate::bindings::filecell::tool::views::{
        container_kind, draw_region, page_size, page_start,
    };

    pub(crate) fn open(
        _: &Descriptor,
        _: Option<&str>,
        _: bool,
    ) -> Result<Option<Document>, Error> {
        Ok(None)
    }
}

pub(crate) mod containers {
    use super::{Descriptor, Error};

    type Opened = Result<Option<(Descriptor, Vec<String>)>, Error>;

    pub(crate) fn use_password(_: &str) {}

    pub(crate) fn enter(_: &Descriptor) -> Opened {
        Ok(None)
    }

    pub(crate) fn decompress(_: &Descriptor) -> Opened {
        Ok(None)
    }

    pub(crate) fn members_on_page(_: &Descriptor, _: u32) -> Vec<String> {
        Vec::new()
    }

    pub(crate) fn check_changeable(_: &str) -> Result<(), Error> {
        Ok(())
    }

    pub(crate) fn take_cause() -> Option<Error> {
        None
    }
}

pub(crate) mod context {
    use std::cell::Cell;

    /// A little less than the host's default `text` limit, as there.
    pub(crate) const DEFAULT_TEXT_BUDGET: u64 = 65_000;

    thread_local! {
        pub(crate) static TEXT_BUDGET: Cell<u64> = const { Cell::new(DEFAULT_TEXT_BUDGET) };
    }

    pub(crate) fn text_budget() -> u64 {
        TEXT_BUDGET.get()
    }

    pub(crate) fn time_left() -> u64 {
        30_000
    }

    pub(crate) fn limit(_: &str) -> Option<u64> {
        None
    }

    pub(crate) fn strip_root(path: &str) -> Option<String> {
        let inside = std::path::Path::new(path).strip_prefix("/workspace").ok()?;
        Some(format!("./{}", inside.to_str()?))
    }
}
