//! Going into a container on purpose. [`File::open`] reaches a member by its path without any of this.

use crate::host::files;
use crate::{Error, File, Folder};

/// Sets the password for the containers that this call opens from here on.
pub fn use_password(password: &str) {
    files::use_password(password);
}

impl File {
    /// A zip, a mail or another container as a folder, with sentences about it, such as what is cut
    /// off. `None` if the file is no container.
    pub fn enter(&self) -> Result<Option<(Folder, Vec<String>)>, Error> {
        let entered = files::enter(self.handle()?)?;
        let path = self.path().into();
        Ok(entered.map(|(opened, notes)| (Folder::new(opened, path), notes)))
    }

    /// The content of a compressed file, under the same path, with a sentence if only a part of it
    /// could be unpacked. `None` if it is not a compressed file.
    pub fn decompress(&self) -> Result<Option<(Self, Vec<String>)>, Error> {
        let (content, path) = (files::decompress(self.handle()?)?, self.path().into());
        Ok(content.map(|(opened, notes)| (Self::new(opened, path), notes)))
    }
}

impl Folder {
    /// For a folder from [`File::enter`], the paths below it of a page's pictures and attachments.
    pub fn members_on_page(&self, number: u32) -> Vec<String> {
        files::members_on_page(&self.handle, number)
    }
}

/// Names the encoding, such as `gbk`, of names that a container stores without saying how. It holds
/// for the containers that are opened from here on.
pub fn use_encoding(label: &str) {
    files::use_encoding(label);
}
