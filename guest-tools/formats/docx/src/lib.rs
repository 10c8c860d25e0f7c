//! Word's docx. [`Word`] is its reader.

mod bindings;
mod numbering;
mod styles;
mod writer;

use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview};
use filecell_document::Page;
use filecell_office::embedded::{Embedded, parts};
use filecell_office::package::Package;
use filecell_office::reader::Reader;

pub struct Word {
    package: Package,
    main: String,
}

impl Word {
    /// `main` is the name of the part that holds the body.
    pub fn open(package: Package, main: &str) -> Self {
        Self {
            package,
            main: main.into(),
        }
    }
}

impl Reader for Word {
    fn overview(&self) -> Overview {
        Overview::unpaged("Word document").holding(ContainerKind::Document)
    }

    fn read(&mut self, _: usize, page: &mut Page) -> Result<(), DecodeError> {
        writer::read(&self.package, &self.main)?.write(page);
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        parts::of_open_xml(self.package.reopen()?, &self.main)
    }
}
