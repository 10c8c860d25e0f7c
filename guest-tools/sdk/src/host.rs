//! The imports that the SDK uses. A native build has stand-ins under the same names.

pub(crate) use crate::bindings::filecell::tool::folders::Listing;
pub(crate) use crate::bindings::filecell::tool::{
    attach, containers, context, delete, move_, undo, views, write,
};
pub(crate) use crate::bindings::wasi::filesystem::preopens;
pub(crate) use crate::bindings::wasi::filesystem::types::Descriptor;

use crate::Error;
use crate::bindings::filecell::tool::documents::Document;

pub(crate) fn open_document(
    file: &Descriptor,
    password: Option<&str>,
) -> Result<Option<Document>, Error> {
    Document::open(file, password)
}
