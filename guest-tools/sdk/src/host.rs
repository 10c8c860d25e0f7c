//! The imports that the SDK uses. A native build has stand-ins under the same names.

pub(crate) use crate::bindings::filecell::tool::{
    attach, context, delete, files, move_, undo, write,
};
pub(crate) use crate::bindings::wasi::filesystem::types::Descriptor;

use crate::bindings::filecell::tool::documents::Document;
use crate::{Error, Overview};

pub(crate) fn open_document(
    file: &Descriptor,
    password: Option<&str>,
    as_document: bool,
) -> Result<Option<(Document, Overview)>, Error> {
    Document::open(file, password, as_document)
}
