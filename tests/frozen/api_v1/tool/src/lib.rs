//! A tool that uses every public item of the first release's `filecell-sdk` crate. It must build and
//! pass, unedited, against every later release.

use filecell_sdk::{
    Answer, BadArgument, Candidates, Document, Entries, Entry, Error, Excess, File, Folder, Kind,
    Lock, Locked, Node, Outline, Page, Picture, Problem, Target, TextSearch, Tool, escape, fold,
    limit, text_budget, time_left,
};

/// Looks at `d/a.txt` and `a.pdf`, and writes `b.txt`.
#[derive(schemars::JsonSchema, serde::Deserialize, serde::Serialize)]
struct Everything {
    /// Attach `d/a.txt` instead of writing.
    attach: bool,
}

impl Tool for Everything {
    const NAME: &str = "everything";

    fn run(self) -> Result<Answer, Error> {
        assert!(text_budget() > 0 && !time_left().is_zero() && limit("write").is_some());
        assert_eq!((&*escape(b"\n"), &*fold("a\u{308}")), ("\\n", "\u{e4}"));
        assert_eq!(errors().len(), 24);

        let Node::Folder(folder) = Node::open("d")? else {
            panic!("d is a folder")
        };
        let file = only_file(&folder)?;
        assert_eq!((file.path(), file.size()), ("d/a.txt", 5));
        assert_eq!(file.version()?, File::open("d/a.txt")?.version()?);
        assert_eq!(
            (file.read_at(1, 2)?, file.read_all(5)?),
            (b"el".into(), b"hello".into())
        );

        let document = Document::open(&File::open("a.pdf")?, None)?.expect("it is a PDF");
        let Outline {
            format,
            unit,
            count,
            notes,
        } = document.outline();
        let (
            Page {
                heading,
                pictorial,
                incomplete,
                notes: page_notes,
            },
            length,
        ) = document.page(count)?;
        assert!(
            format == "PDF" && unit.is_some() && heading.is_empty() && !pictorial && !incomplete
        );
        let text = String::from_utf8_lossy(&document.text(1, 0, length as usize)?).into_owned();
        let Picture {
            image,
            notes: picture_notes,
        } = document.picture(1)?;

        let target = Target::open("b.txt")?;
        assert_eq!(
            (target.path(), target.exists()),
            ("b.txt", target.file().is_ok())
        );
        if self.attach {
            file.attach(Some("chat"))?;
        } else {
            target.write(b"written")?;
        }
        let _ = Answer::default();
        Ok(Answer::text(text)
            .image(image)
            .note("Done.")
            .notes([notes, page_notes, picture_notes].concat())
            .next(&self))
    }
}

fn only_file(folder: &Folder) -> Result<File, Error> {
    assert_eq!((folder.path(), folder.version()?), ("d", folder.version()?));
    let mut entries: Entries = folder.entries(b"")?;
    entries.sizes(true);
    assert_eq!((entries.total(), entries.withheld()), (1, 0));
    let Entry {
        name, kind, size, ..
    } = entries.next().expect("it has one");
    assert!(
        name == b"a.txt"
            && size == Some(5)
            && ![Kind::Folder, Kind::Link, Kind::Special].contains(&kind)
    );
    assert_eq!(folder.follow("a.txt")?.kind, Kind::File);
    let node = folder.open("a.txt")?;
    assert!(matches!(node, Node::File(_)));
    node.into_file()
}

fn errors() -> Vec<Error> {
    let text = String::new;
    let candidates = Candidates {
        path: text(),
        found: vec![text()],
    };
    let problem = Problem {
        path: text(),
        detail: text(),
    };
    let search = TextSearch {
        path: text(),
        argument: text(),
        lines: vec![1],
        nearest: None,
    };
    let locked = |reason| {
        Error::PasswordRequired(Locked {
            path: text(),
            reason,
        })
    };
    vec![
        Error::NotFound(candidates.clone()),
        Error::Ambiguous(candidates),
        Error::IsDirectory(text()),
        Error::NotDirectory(text()),
        Error::NotRegularFile(text()),
        Error::AlreadyExists(text()),
        Error::OutsideWorkspace(text()),
        Error::Denied(text()),
        Error::TooLarge(Excess {
            path: text(),
            limit: text(),
            allowed: 1,
            actual: None,
        }),
        Error::UnsupportedFormat(problem.clone()),
        locked(Lock::PasswordMissing),
        locked(Lock::PasswordWrong),
        locked(Lock::Unsupported),
        Error::Corrupt(problem.clone()),
        Error::InvalidArguments(BadArgument {
            name: text(),
            reason: text(),
        }),
        Error::Unreadable(problem.clone()),
        Error::NoMatch(search.clone()),
        Error::MultipleMatches(search),
        Error::Unavailable(problem.clone()),
        Error::DecoderFailed(problem),
        Error::Other(text()),
        Error::argument("path", "it is empty"),
        Error::unsupported("a", "it is binary"),
        Error::corrupt("a", "it is cut"),
    ]
}

filecell_sdk::export!(Everything);
