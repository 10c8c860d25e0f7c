//! A tool as a stranger might write it. It gives a table's second column, and the name of the file
//! chooses a bug for `tool check` to find. With `through`, it shows another way to reach a file.

use filecell_sdk::bindings::filecell::tool::paths;
use filecell_sdk::{Answer, Error, File, Tool, text_budget};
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

fn reach(path: &str, way: &str) -> Result<String, Error> {
    let show = |opened: paths::Opened| {
        let start = opened.handle.read(100, 0).unwrap_or_default().0;
        String::from_utf8_lossy(&start).into_owned()
    };
    Ok(match way {
        "paths" => show(paths::open_file(path)?),
        "paths, or a folder" => {
            let opened = paths::open(path)?;
            format!("{} {}", opened.path, opened.is_folder)
        }
        "paths, to change" => {
            let (stored, existing) = paths::locate_for_change(path)?;
            format!("{stored} {}", existing.is_some())
        }
        "paths, to the brim" => {
            paths::open_file(path)?;
            "x".repeat(text_budget())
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
