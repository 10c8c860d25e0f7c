//! Carries out a script of filesystem calls and filecell imports, and reports each result on a line.

wit_bindgen::generate!({ path: "../../../wit", world: "tool-with-effects", generate_all });

mod operation;

use filecell::tool::documents::Document;
use filecell::tool::files::{self, Listing};
use filecell::tool::pages::View;
use filecell::tool::types::Block;
use filecell::tool::{attach, context, delete, move_, undo, write};
use operation::{Action, Ending, Operation, Script};
use std::sync::atomic::{AtomicU32, Ordering};
use wasi::filesystem::preopens::get_directories;
use wasi::filesystem::types::{
    Advice, Descriptor, DescriptorFlags, DescriptorStat, ErrorCode, NewTimestamp, OpenFlags,
    PathFlags,
};

const PAGE: usize = 64 << 10;
const STAIN: u8 = 0xa5;

struct Probe;

impl Guest for Probe {
    fn describe() -> Description {
        let schema = r#"{"type":"object","properties":{"operations":{"type":"array","writeOnly":true},"ending":{"type":"string"}}}"#;
        Description {
            name: "probe".into(),
            summary: "Probes the sandbox.".into(),
            schema: schema.into(),
        }
    }

    fn call(arguments: String) -> Result<Output, ToolError> {
        let mut report = format!("fresh={}\n", is_fresh());
        let script: Script = serde_json::from_str(&arguments).expect("the generator wrote it");
        let mut open = vec![get_directories().remove(0).0];
        let mut refusal = None;
        for operation in &script.operations {
            report += &match perform(operation, &mut open, &mut refusal) {
                Ok(seen) => format!("ok {}\n", seen.replace('\n', "\\n")),
                Err(code) => format!("error {}\n", code.name()),
            };
        }
        match script.ending {
            Ending::Succeed => {}
            Ending::AsStaged => refusal.map_or(Ok(()), Err)?,
            Ending::Fail => return Err(ToolError::Other(report)),
            Ending::Trap => std::process::abort(),
            Ending::StaleHandle => {
                let handle = open[0].handle();
                open.clear();
                // SAFETY: it is not safe, which is the point: the host must trap.
                report += &format!("{:?}", unsafe { Descriptor::from_handle(handle) }.stat());
            }
            Ending::Spin => loop {
                std::hint::black_box(0);
            },
        }
        Ok(Output {
            blocks: vec![Block::Text(report)],
            notes: Vec::new(),
            next: None,
        })
    }
}

/// Whether static data, the heap and newly grown memory are all as no earlier call left them.
/// It then stains all three.
fn is_fresh() -> bool {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let unstained = |length: usize| {
        let memory = Vec::<u8>::with_capacity(length).leak().as_mut_ptr();
        // SAFETY: the bytes are ours, and WebAssembly gives every byte of memory a value.
        let stains = (0..length)
            .step_by(512)
            .filter(|at| unsafe { memory.add(*at).read_volatile() } == STAIN)
            .count();
        // SAFETY: as above.
        (0..length)
            .step_by(512)
            .for_each(|at| unsafe { memory.add(at).write_volatile(STAIN) });
        stains < 4
    };
    (CALLS.fetch_add(1, Ordering::Relaxed) == 0) & unstained(PAGE / 4) & unstained(3 * PAGE)
}

fn start_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(48)]).into()
}

fn described(stat: DescriptorStat) -> String {
    format!("{:?} size={};", stat.type_, stat.size)
}

fn perform(
    operation: &Operation,
    open: &mut Vec<Descriptor>,
    refusal: &mut Option<ToolError>,
) -> Result<String, ErrorCode> {
    let Operation {
        path, other_path, ..
    } = operation;
    let (offset, length, place) = (
        operation.offset,
        operation.length,
        operation.on % open.len(),
    );
    let (on, other) = (&open[place], &open[operation.other % open.len()]);
    let follow = if operation.follow {
        PathFlags::SYMLINK_FOLLOW
    } else {
        PathFlags::empty()
    };
    let done = |()| String::new();
    let mut staged = |result: Result<(), ToolError>| {
        let seen = format!("staged={}", result.is_ok());
        *refusal = refusal.take().or(result.err());
        Ok(seen)
    };
    // What `files` refuses is not compared with the model, which knows only WASI's codes.
    let refused = |_: ToolError| ErrorCode::Unsupported;
    match operation.action {
        Action::Open => {
            let flags = (
                OpenFlags::from_bits_truncate(operation.open_flags),
                DescriptorFlags::from_bits_truncate(operation.descriptor_flags),
            );
            let opened = on.open_at(follow, path, flags.0, flags.1)?;
            let seen = opened
                .read(48, 0)
                .map_or("folder".into(), |(bytes, _)| start_of(&bytes));
            open.push(opened);
            Ok(seen)
        }
        Action::Close => Ok((place > 0)
            .then(|| open.remove(place))
            .is_some()
            .to_string()),
        Action::Read => on.read(length, offset).map(|(bytes, _)| start_of(&bytes)),
        Action::ReadStream => on
            .read_via_stream(offset)
            .map(|stream| start_of(&stream.blocking_read(length).unwrap_or_default())),
        Action::Stat => on.stat().map(described),
        Action::StatAt => on.stat_at(follow, path).map(described),
        Action::Hash => on.metadata_hash().map(|_| String::new()),
        Action::HashAt => on.metadata_hash_at(follow, path).map(|_| String::new()),
        Action::ReadLink => on.readlink_at(path),
        Action::ReadDirectory => {
            let entries = on.read_directory()?;
            Ok(std::iter::from_fn(|| entries.read_directory_entry().ok()?)
                .map(|entry| entry.name + "/")
                .collect())
        }
        Action::List => {
            let entries = Listing::open(on, other_path.as_bytes())
                .map_err(refused)?
                .next(length.min(u32::MAX.into()) as u32, true);
            Ok(entries
                .iter()
                .map(|entry| {
                    format!(
                        "{} size={};",
                        String::from_utf8_lossy(&entry.name),
                        entry.size.unwrap_or(0)
                    )
                })
                .collect())
        }
        Action::Kind => on.get_type().map(|kind| format!("{kind:?}")),
        Action::Flags => on.get_flags().map(|flags| flags.bits().to_string()),
        Action::Same => Ok(on.is_same_object(other).to_string()),
        Action::Advise => on.advise(offset, length, Advice::WillNeed).map(done),
        Action::Sync => on.sync().map(done),
        Action::SyncData => on.sync_data().map(done),
        Action::Write => on.write(b"changed", offset).map(|_| String::new()),
        Action::WriteStream => on
            .write_via_stream(offset)
            .map(|stream| format!("{:?}", stream.blocking_write_and_flush(b"changed"))),
        Action::AppendStream => on
            .append_via_stream()
            .map(|stream| format!("{:?}", stream.blocking_write_and_flush(b"changed"))),
        Action::SetSize => on.set_size(length).map(done),
        Action::SetTimes => on.set_times(NewTimestamp::Now, NewTimestamp::Now).map(done),
        Action::SetTimesAt => on
            .set_times_at(follow, path, NewTimestamp::Now, NewTimestamp::Now)
            .map(done),
        Action::MakeFolder => on.create_directory_at(path).map(done),
        Action::RemoveFolder => on.remove_directory_at(path).map(done),
        Action::Link => on.link_at(follow, path, other, other_path).map(done),
        Action::Rename => on.rename_at(path, other, other_path).map(done),
        Action::Symlink => on.symlink_at(path, other_path).map(done),
        Action::Unlink => on.unlink_file_at(path).map(done),
        Action::StripRoot => Ok(context::strip_root(path)
            .map(|rest| rest.len())
            .unwrap_or(0)
            .to_string()),
        Action::Limit => Ok(format!(
            "{:?} {} {}",
            context::limit(path),
            context::text_budget(),
            context::time_left() > 0
        )),
        Action::Document => Ok(
            match Document::open(
                on,
                operation.follow.then_some(path),
                operation.open_flags != 0,
            ) {
                Ok(Some((document, overview))) => {
                    let number = operation.other as u32;
                    let view = if operation.follow {
                        View::Text
                    } else {
                        View::Rows
                    };
                    let text = document
                        .read(number, view, offset, length)
                        .unwrap_or_default();
                    let _ = (
                        document.marks(number, offset, length),
                        document.outline(number, length),
                        document.bookmarks(),
                    );
                    format!(
                        "{} {} {} {}",
                        overview.page_count,
                        document.page(number, view, length).is_ok(),
                        document.draw(number, None).is_ok(),
                        start_of(&text)
                    )
                }
                other => other.is_ok().to_string(),
            },
        ),
        Action::Attach => staged(attach::stage(on, operation.follow.then_some(other_path))),
        Action::Create => staged(write::create(path, b"created")),
        Action::Replace => staged(write::replace(on, b"replaced")),
        Action::Move => staged(move_::stage(path, other_path)),
        Action::Delete => staged(delete::stage(path)),
        Action::Undo => staged(undo::stage(
            Some(other_path.as_str()).filter(|id| !id.is_empty()),
        )),
        Action::Append => staged(write::append(on, b"appended")),
        Action::Copy => {
            let draft = write::Draft::new(other_path);
            let filled = draft.write(b"copy of ").and_then(|()| draft.copy(on));
            staged(filled.and_then(|()| write::Draft::create(draft, other_path)))
        }
        Action::OpenExactly => {
            let opened = files::open(Some(on), path, operation.open_flags != 0, length as u32)
                .map_err(refused)?;
            let bytes = opened
                .head
                .map_or_else(|| files::read(&opened.handle, offset, length), Ok);
            Ok(format!(
                "size={}; {}",
                opened.size,
                start_of(&bytes.unwrap_or_default())
            ))
        }
        Action::Describe => {
            let status = files::describe(Some(on), path, operation.follow).map_err(refused)?;
            Ok(format!(
                "{:?} size={};",
                status.kind,
                status.size.unwrap_or(0)
            ))
        }
        Action::ReadMany => {
            let listing = files::Listing::open(on, &[]).map_err(refused)?;
            let read = listing.read_many(
                &[path.clone(), other_path.clone()],
                length as u32,
                operation.follow,
            );
            let start = |file: &files::SmallFile| match &file.content {
                files::Content::Plain(bytes) => start_of(bytes),
                files::Content::Document(document) => document
                    .pages
                    .iter()
                    .map(|page| start_of(page.text.as_bytes()))
                    .collect(),
            };
            Ok(read.iter().flatten().map(start).collect())
        }
        Action::Flood => Ok("x".repeat((length % (1 << 20)) as usize)),
    }
}

export!(Probe);
