//! A file, and the tables in it by name.

use filecell_content::{Content, Opened, Reading};
use filecell_data_files::sqlite::{self, Snapshot};
use filecell_data_files::{Part, TextFile, csv::Csv, document, json, parquet::Parquet};
use filecell_file_types::{PARQUET_SIGNATURE, SQLITE_SIGNATURE};
use filecell_sdk::{Error, File, Node, Problem};
use filecell_table::{Table, composed};
use filecell_text::Charset;
use std::cell::OnceCell;
use std::rc::Rc;

type Tables = OnceCell<Vec<Rc<Table>>>;

pub struct Source {
    pub path: String,
    /// It changes when the file or its log does.
    pub version: u64,
    pub notes: Vec<String>,
    /// A SQLite file has this, and no parts.
    pub snapshot: Option<Rc<Snapshot<File>>>,
    /// A part's tables are found when they are first asked for.
    parts: Vec<(Rc<dyn Part>, Tables)>,
}

/// A table that is not SQLite's own.
#[derive(Clone)]
pub struct Found {
    pub name: String,
    pub part: Rc<dyn Part>,
    pub table: Rc<Table>,
}

pub fn same_name(a: &str, b: &str) -> bool {
    composed(a.trim()).to_lowercase() == composed(b.trim()).to_lowercase()
}

/// `t` and `t1` are 0.
pub fn place_named(name: &str) -> Option<usize> {
    match name.strip_prefix(['t', 'T'])? {
        "" => Some(0),
        number => number.parse::<usize>().ok()?.checked_sub(1),
    }
}

impl Source {
    pub fn open(path: &str, encoding: Option<&str>) -> Result<Self, Error> {
        Self::of(File::open(path)?, encoding)
    }

    /// The `encoding` argument is meant for the first file, so it yields to what is plainly UTF-8.
    pub fn open_joined(path: &str, encoding: Option<&str>) -> Result<Self, Error> {
        let file = File::open(path)?;
        let head = file.read_at(0, 1 << 20)?;
        Self::of(
            file,
            encoding.filter(|_| head.is_ascii() || !filecell_text::starts_as_utf8(&head)),
        )
    }

    fn of(outer: File, encoding: Option<&str>) -> Result<Self, Error> {
        let default = filecell_text::encoding_named(encoding)?;
        let mut source = Self {
            path: outer.path().into(),
            version: outer.version()?,
            notes: Vec::new(),
            snapshot: None,
            parts: Vec::new(),
        };
        let path = &source.path.clone();
        let opened = Opened::new(&outer, None, Reading::AsDocument).map_err(without_password)?;
        source.notes.clone_from(&opened.notes);
        let (content, decompressed) = opened.into_parts();
        let file = decompressed.unwrap_or(outer);
        let parts: Vec<Box<dyn Part>> = match content {
            Content::Document(document) => document::parts(document, path)?,
            Content::Archive => {
                return Err(Error::unsupported(
                    path,
                    "it is an archive; give the path of a file in it, which list_files shows if \"/\" is added",
                ));
            }
            Content::Plain | Content::Undecoded { .. } => {
                let head = filecell_text::head(&file)?;
                let charset = Charset::with_default(&head, default);
                if head.starts_with(SQLITE_SIGNATURE) {
                    source.open_sqlite(file, &head)?;
                    return Ok(source);
                } else if head.starts_with(PARQUET_SIGNATURE) {
                    vec![Box::new(Parquet::new(path, file)?)]
                } else if filecell_text::has_nul(&head, charset) && encoding.is_none() {
                    return Err(Error::unsupported(
                        path,
                        filecell_text::advice_on_nul(&head)
                            .unwrap_or("it is binary data of no format that has tables"),
                    ));
                } else if let Content::Undecoded { extension, cause } = content
                    && !head.contains(&b'\t')
                    && !head.contains(&b',')
                    && !head.contains(&b';')
                {
                    return Err(Error::unsupported(
                        path,
                        format!("it was not decoded as .{extension}, since {cause}"),
                    ));
                } else {
                    let text = TextFile::new(path, file, charset);
                    let is_json = json::is_json(path, &text.sample()?);
                    if is_json {
                        json::parts(text)?
                    } else {
                        vec![Box::new(Csv::new(text)?)]
                    }
                }
            }
        };
        source.parts = parts
            .into_iter()
            .map(|part| (part.into(), OnceCell::new()))
            .collect();
        Ok(source)
    }

    fn open_sqlite(&mut self, file: File, head: &[u8]) -> Result<(), Error> {
        let log = if sqlite::uses_log(head) {
            self.beside("-wal").map_err(|_| {
                Error::unsupported(
                    &self.path,
                    "its latest rows may be in the write-ahead log beside it, which cannot be read",
                )
            })?
        } else {
            if let Ok(Some(journal)) = self.beside("-journal")
                && sqlite::is_hot_journal(&journal.read_at(0, 8)?)
            {
                let detail = "a change to it is under way, or was cut short and awaits the program that made it".into();
                return Err(Error::Unavailable(Problem {
                    path: self.path.clone(),
                    detail,
                }));
            }
            None
        };
        self.version ^= log
            .as_ref()
            .map(File::version)
            .transpose()?
            .unwrap_or(0)
            .rotate_left(1);
        self.snapshot = Some(Snapshot::new(file, log)?.into());
        Ok(())
    }

    /// The file whose name is this one's and `suffix`.
    fn beside(&self, suffix: &str) -> Result<Option<File>, Error> {
        let Node::Folder(root) = Node::open(".")? else {
            return Ok(None);
        };
        match root.open(&format!("{}{suffix}", self.path)) {
            Err(Error::NotFound(_)) => Ok(None),
            other => other?.into_file().map(Some),
        }
    }

    /// There are no locks here, so a database that was written to meanwhile may have been read torn.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        if self.snapshot.is_some() && Self::open(&self.path, None)?.version != self.version {
            return Err(Error::Conflict(self.path.clone()));
        }
        Ok(())
    }

    /// `before` is the number of tables in the parts before it.
    fn tables_of(&self, index: usize, before: usize) -> Result<Vec<Found>, Error> {
        let (part, tables) = &self.parts[index];
        if tables.get().is_none() {
            let _ = tables.set(part.tables()?.into_iter().map(Rc::new).collect());
        }
        let found = |(place, table): (usize, &Rc<Table>)| {
            let name = match (part.name(), place) {
                (Some(name), 0) => name.into(),
                (Some(name), _) => format!("{name}_{}", place + 1),
                (None, _) => format!("t{}", before + place + 1),
            };
            Found {
                name,
                part: part.clone(),
                table: table.clone(),
            }
        };
        Ok(tables
            .get()
            .into_iter()
            .flatten()
            .enumerate()
            .map(found)
            .collect())
    }

    /// Its first tables: at least `count`, if it has so many.
    pub fn tables(&self, count: usize) -> Result<Vec<Found>, Error> {
        let mut tables = Vec::new();
        for index in 0..self.parts.len() {
            if tables.len() < count {
                tables.extend(self.tables_of(index, tables.len())?);
            }
        }
        Ok(tables)
    }

    /// The first, and any others that have been found.
    pub fn opened_tables(&self) -> Vec<Found> {
        let (_, mut tables) = (self.tables(1), Vec::new());
        for (index, _) in self
            .parts
            .iter()
            .enumerate()
            .filter(|(_, (_, found))| found.get().is_some())
        {
            tables.extend(self.tables_of(index, tables.len()).unwrap_or_default());
        }
        tables
    }

    /// The names of the parts that have not been looked into.
    pub fn unopened(&self) -> impl Iterator<Item = &str> {
        self.parts
            .iter()
            .filter(|(_, tables)| tables.get().is_none())
            .filter_map(|(part, _)| part.name())
    }

    /// What its parts say, which may be why it has no table.
    pub fn part_notes(&self) -> impl Iterator<Item = String> {
        self.parts.iter().flat_map(|(part, _)| part.notes())
    }

    pub fn table(&self, name: &str) -> Result<Option<Found>, Error> {
        let without_number = name.rsplit_once('_').map_or(name, |(stem, _)| stem);
        for wanted in [name, without_number] {
            for (index, (part, _)) in self.parts.iter().enumerate() {
                if part.name().is_some_and(|own| same_name(own, wanted))
                    && let Some(found) = self
                        .tables_of(index, 0)?
                        .into_iter()
                        .find(|found| same_name(&found.name, name))
                {
                    return Ok(Some(found));
                }
            }
        }
        // A model that has seen only the path tends to name the table after the file.
        let stem = self
            .path
            .rsplit('/')
            .next()
            .and_then(|file| file.split('.').next());
        let is_file_name = stem.is_some_and(|stem| same_name(stem, name)) && self.parts.len() == 1;
        let Some(place) = place_named(name).or(is_file_name.then_some(0)) else {
            return Ok(None);
        };
        Ok(self.tables(place.saturating_add(1))?.into_iter().nth(place))
    }
}

/// The usual advice is to give a password, which this tool does not take.
fn without_password(error: Error) -> Error {
    match error {
        Error::PasswordRequired(locked) => Error::unsupported(
            &locked.path,
            "it is encrypted, so only read opens it, with its password",
        ),
        other => other,
    }
}
