//! A tool as a stranger might write it. It gives a table's second column, and the name of the file
//! chooses a bug for `tool check` to find. With `through`, it shows another way to reach a file.

use filecell_sdk::bindings::filecell::tool::files::{self, Purpose};
use filecell_sdk::{Answer, Document, Error, File, Tool, text_budget};
use serde::{Deserialize, Serialize};
use std::io::{Read, Seek, SeekFrom};

/// Give the second column of a table.
#[derive(Clone, Deserialize, Serialize, schemars::JsonSchema)]
struct Planted {
    path: String,
    /// The rows to skip.
    skip: Option<u64>,
    through: Option<String>,
}

impl Tool for Planted {
    const NAME: &str = "planted";

    fn run(self) -> Result<Answer, Error> {
        match self.through.as_deref() {
            Some(way) => reach(&self.path, way).map(Answer::text),
            None => self.second_column(),
        }
    }
}

impl Planted {
    fn second_column(self) -> Result<Answer, Error> {
        let file = File::open(&self.path)?;
        if !file.path().ends_with(".table") {
            return Err(Error::unsupported(file.path(), "it is no table"));
        }
        let has_bug = |name: &str| file.path().contains(name);
        let text = String::from_utf8_lossy(&file.read_all(1 << 20)?).into_owned();
        let room = if has_bug("budget") {
            usize::MAX
        } else {
            text_budget() - 200
        };
        let skip = self.skip.unwrap_or(0);
        let (mut column, mut rows) = (String::new(), text.lines().skip(skip as usize).peekable());
        let mut shown = 0;
        while let Some(row) = rows.next_if(|_| column.len().saturating_add(100) < room) {
            let cells: Vec<_> = row.split(',').collect();
            let cell = if has_bug("ragged") {
                cells[1]
            } else {
                cells.get(1).unwrap_or(&"")
            };
            column += &format!("{cell:.20}\n");
            shown += 1;
        }
        let skip = if has_bug("endless") {
            Some(skip + shown + 1)
        } else if has_bug("stuck") {
            Some(0)
        } else if has_bug("wide") {
            self.skip.is_none().then_some(u64::MAX - 1)
        } else {
            rows.peek().map(|_| skip + shown)
        };
        Ok(match skip {
            Some(_) => Answer::text(column).next(&Self {
                skip,
                ..self.clone()
            }),
            None => Answer::text(column),
        })
    }
}

fn document(path: &str) -> Result<Document, Error> {
    Ok(Document::open(&File::open(path)?, None)?.unwrap())
}

fn reach(path: &str, way: &str) -> Result<String, Error> {
    Ok(match way {
        "paths" => {
            let file = files::resolve(path, Purpose::File)?.opened.unwrap();
            String::from_utf8_lossy(&files::read(&file.handle, 0, 100)?).into_owned()
        }
        "paths, or a folder" => {
            let resolved = files::resolve(path, Purpose::Any)?;
            format!("{} {}", resolved.path, resolved.opened.unwrap().is_folder)
        }
        "paths, to change" => {
            let resolved = files::resolve(path, Purpose::Change)?;
            format!("{} {}", resolved.path, resolved.opened.is_some())
        }
        "paths, to the brim" => {
            files::resolve(path, Purpose::File)?;
            "x".repeat(text_budget())
        }
        "std, one file" => std::fs::read_to_string(path).map_err(|error| Error::io(path, error))?,
        "rows" => String::from_utf8(document(path)?.rows(1, 0, 2000)?).unwrap(),
        "outline" => {
            let headings = document(path)?.outline(1)?.into_iter();
            headings
                .map(|heading| format!("{} {} {}\n", heading.level, heading.line, heading.title))
                .collect()
        }
        // The first bytes of each, read by turns while all are open.
        "documents" => {
            let documents = path
                .split(',')
                .map(document)
                .collect::<Result<Vec<_>, _>>()?;
            let mut starts = vec![Vec::new(); documents.len()];
            for offset in [0, 10] {
                for (document, start) in documents.iter().zip(&mut starts) {
                    start.extend(document.text(1, offset, 10)?);
                }
            }
            String::from_utf8_lossy(&starts.join(&0)).into_owned()
        }
        "std" => {
            let entries = std::fs::read_dir(path).unwrap();
            entries
                .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap())
                .collect()
        }
        _ => {
            let (mut file, mut text) = (File::open(path)?, String::new());
            file.seek(SeekFrom::End(-3)).unwrap();
            file.read_to_string(&mut text).unwrap();
            text
        }
    })
}

filecell_sdk::export!(Planted);
