//! Going into a container on purpose. [`File::open`] reaches a member by its path without any of this.

use crate::host::containers;
use crate::{Error, File, Folder, Node};

/// Sets the password for the containers that this call opens from here on.
pub fn use_password(password: &str) {
    containers::use_password(password);
}

impl File {
    /// A zip, a mail or another container as a folder, with sentences about it, such as what is cut
    /// off. `None` if the file is no container.
    pub fn enter(&self) -> Result<Option<(Folder, Vec<String>)>, Error> {
        let entered = containers::enter(&self.descriptor)?;
        let path = self.path().into();
        Ok(entered.map(|(descriptor, notes)| (Folder { descriptor, path }, notes)))
    }

    /// The content of a compressed file, under the same path, with a sentence if only a part of it
    /// could be unpacked. `None` if it is not a compressed file.
    pub fn decompress(&self) -> Result<Option<(Self, Vec<String>)>, Error> {
        let Some((descriptor, notes)) = containers::decompress(&self.descriptor)? else {
            return Ok(None);
        };
        let content = Node::new(descriptor, self.path().into())?.into_file()?;
        Ok(Some((content, notes)))
    }
}

impl Folder {
    /// For a folder from [`File::enter`], the paths below it of a page's pictures and attachments.
    pub fn members_on_page(&self, number: u32) -> Vec<String> {
        containers::members_on_page(&self.descriptor, number)
    }
}

impl Error {
    /// For a tool that goes on after it failed to open a member: the true cause, such as a password
    /// or a limit. One that returns the error need not ask, since the host then reports the cause.
    #[must_use]
    pub fn or_container_cause(self) -> Self {
        containers::take_cause().unwrap_or(self)
    }
}
