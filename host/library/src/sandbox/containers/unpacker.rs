//! Listing containers and unpacking their members, for one run of a tool.

use crate::failure::{Failure, Problem};
use crate::limits::Limit;
use crate::sandbox::bindings::pages::ContainerKind as Kind;
use crate::sandbox::caches::unpacked::{Listed, MemberKey, Spooled};
use crate::sandbox::caches::{Candidate, Key};
use crate::sandbox::context::{CallContext, Files};
use crate::sandbox::decoder::{Opening, Session, Sink, changed_meanwhile};
use crate::sandbox::documents::{Decoders, Offer};
use crate::sandbox::members::LookupError;
use filecell_contract::names::escape;
use filecell_fs::{Container, FileId, FsError, Inside, Member, MemberIndex, Source, Spool};
use std::collections::VecDeque;
use std::sync::Arc;

/// A resolver tries a path in several spellings, and must not enter its containers again for each.
const MAX_ENTERED: usize = 8;

pub(in crate::sandbox) struct Unpacker {
    pub(super) call: Arc<CallContext>,
    pub(super) decoders: Arc<Decoders>,
    pub(super) password: Option<String>,
    /// Of members' names.
    encoding: Option<String>,
    /// The decoder that was used last, and its file. A call is admitted with room for one.
    session: Option<(FileId, Box<Session>)>,
    /// The latest containers, by the file that was entered and the path that it was asked for by.
    entered: VecDeque<(FileId, Vec<u8>, Inside)>,
    pub(super) tally: Tally,
}

/// What counts against the `unpacked` limit so far.
#[derive(Default)]
pub(super) struct Tally {
    bytes: u64,
    /// The kept members that are among those bytes already.
    counted: Vec<MemberKey>,
}

impl Unpacker {
    pub fn new(call: Arc<CallContext>, decoders: Arc<Decoders>) -> Self {
        Self {
            call,
            decoders,
            password: None,
            encoding: None,
            session: None,
            entered: VecDeque::new(),
            tally: Tally::default(),
        }
    }

    pub fn use_password(&mut self, password: String) {
        self.call.note_password();
        self.password = Some(password);
        self.session = None;
        self.entered.clear();
    }

    pub fn use_encoding(&mut self, label: String) {
        // It becomes part of a key in the cache, and no true label is long.
        self.encoding = (label.len() <= 32).then_some(label);
        self.session = None;
        self.entered.clear();
    }

    pub(super) fn files(&self) -> Result<&Files, FsError> {
        self.call.files.as_ref().ok_or(FsError::NotFound)
    }

    pub(super) fn entered_before(&self, id: FileId, asked: &[u8]) -> Option<Inside> {
        let mut entered = self.entered.iter();
        let (.., top) = entered.find(|(own_id, own_path, _)| *own_id == id && own_path == asked)?;
        Some(top.clone())
    }

    /// A container's top folder. `None` if the file is no container.
    pub async fn enter(&mut self, file: &Arc<Source>) -> Result<Option<Inside>, LookupError> {
        if let Some(top) = self.entered_before(file.id(), file.asked()) {
            return Ok(Some(top));
        }
        let Some((mut kind, mut container)) = self.list(file).await? else {
            return Ok(None);
        };
        // The members of `a.tar.gz` are those of the tar. Each layer counts against `nesting`.
        while kind == Kind::Compressed {
            let content = Arc::new(self.content(&mut container).await?);
            let Some((inner_kind, mut inner)) = self.list(&content).await? else {
                container.index = only_member(&container, &content).unwrap_or(container.index);
                break;
            };
            inner.notes.append(&mut container.notes);
            (kind, container) = (inner_kind, inner);
        }
        let top = self.files()?.root.top_of(container.into())?;
        self.entered.truncate(MAX_ENTERED - 1);
        self.entered
            .push_front((file.id(), file.asked().into(), top.clone()));
        Ok(Some(top))
    }

    /// The content of a compressed file, and notes on it. `None` if it is not one.
    pub async fn decompress(
        &mut self,
        file: &Arc<Source>,
    ) -> Result<Option<(Source, Vec<String>)>, LookupError> {
        let Some((Kind::Compressed, mut container)) = self.list(file).await? else {
            return Ok(None);
        };
        Ok(Some((self.content(&mut container).await?, container.notes)))
    }

    /// One that a decoder fails on counts, since it is not a plain file either.
    pub async fn is_container(&mut self, file: &Arc<Source>) -> bool {
        !matches!(self.list(file).await, Ok(None))
    }

    pub(super) async fn open_member(&mut self, file: &Inside) -> Result<Source, LookupError> {
        self.call.trail.note_opened(file.path());
        match self.unpack_member(file).await? {
            (member, None) => Ok(member),
            // Part of a file would be attached or decoded as if it were whole.
            (member, Some(detail)) => {
                Err(Failure::Corrupt(Problem::new(&member.display(), detail)).into())
            }
        }
    }

    /// What can be read of a member, and why that may not be all of it.
    pub(super) async fn unpack_member(
        &mut self,
        file: &Inside,
    ) -> Result<(Source, Option<String>), LookupError> {
        let member = file.member().ok_or(FsError::IsDirectory)?;
        let path = escape(&file.asked()).into_owned();
        let Spooled { spool, damage } = self.spool(&file.container, member, &path).await?;
        let member = file.with_bytes(&spool);
        self.files()?.root.check_member_not_key(&member)?;
        Ok((member, damage))
    }

    /// What can be read of a compressed file. Any damage goes into its notes.
    async fn content(&mut self, compressed: &mut Container) -> Result<Source, LookupError> {
        let (source, index) = (compressed.source.clone(), compressed.index.clone());
        let member = index
            .first_file()
            .ok_or_else(|| changed_meanwhile(&source))?;
        self.files()?
            .root
            .check_content(&source, &member.stored_name)?;
        let Spooled { spool, damage } = self.spool(compressed, member, &source.display()).await?;
        compressed.notes.extend(damage.map(|detail| {
            format!("It is cut or damaged: {detail}. Only the first {} bytes of its content could be unpacked.", spool.size())
        }));
        let content = source.with_content(&spool);
        self.files()?.root.check_member_not_key(&content)?;
        Ok(content)
    }

    /// Lists one file, without going into what it holds.
    async fn list(&mut self, source: &Arc<Source>) -> Result<Option<(Kind, Container)>, Failure> {
        let matching = self.decoders.unpackers(source)?;
        let Offer {
            candidates,
            too_large,
        } = self.decoders.offer(&self.call, source, matching);
        if !candidates.is_empty() {
            self.call.trail.note_opened(source.path());
        }
        let mut key = Key::new(&self.call, source, self.password.as_deref(), &candidates);
        key.encoding = self.encoding.clone();
        if let Some(listed) = self.decoders.unpacked.list(&key) {
            self.call
                .trail
                .note_decoder(self.decoders.list[listed.decoder].sha256());
            return self.admit(source, listed).map(Some);
        }
        for decoder in candidates.into_iter().map(|candidate| candidate.decoder) {
            let Some((mut session, kind)) = self.open(decoder, source).await? else {
                continue;
            };
            let Some(kind) = kind else { return Ok(None) };
            self.check_nesting(source, kind, decoder)?;
            let contents = session.list_members().await?;
            self.session = Some((source.id(), session));
            let members = contents.members.into_iter().map(|member| Member {
                stored_name: member.name,
                spellings: Vec::new(),
                id: member.id,
                size: member.size,
                pages: member.pages,
            });
            let max_members = self.limit(decoder, Limit::Members) as usize;
            let index = MemberIndex::new(members.collect(), contents.notes, max_members)
                .ok_or_else(|| self.excess(decoder, Limit::Members, &source.display()))?;
            let listed = Listed {
                decoder,
                kind,
                index: index.into(),
            };
            check_unchanged(source)?;
            self.decoders.unpacked.keep_list(key, &listed);
            return self.admit(source, listed).map(Some);
        }
        too_large.map_or(Ok(None), Err)
    }

    /// Holds a list to this call's limits, since it may have been made under others.
    fn admit(&self, source: &Arc<Source>, listed: Listed) -> Result<(Kind, Container), Failure> {
        let Listed {
            decoder,
            kind,
            index,
        } = listed;
        self.check_nesting(source, kind, decoder)?;
        if index.listed as u64 > self.limit(decoder, Limit::Members) {
            return Err(self.excess(decoder, Limit::Members, &source.display()));
        }
        Ok((
            kind,
            Container {
                source: source.clone(),
                notes: index.notes.clone(),
                index,
                decoder,
                is_document: kind == Kind::Document,
            },
        ))
    }

    fn check_nesting(&self, source: &Source, kind: Kind, decoder: usize) -> Result<(), Failure> {
        if source.depth_inside(kind == Kind::Compressed) > self.limit(decoder, Limit::Nesting) {
            return Err(self.excess(decoder, Limit::Nesting, &source.display()));
        }
        Ok(())
    }

    /// A member's bytes, from the cache or from its decoder. `path` is for messages.
    async fn spool(
        &mut self,
        container: &Container,
        member: &Member,
        path: &str,
    ) -> Result<Spooled, LookupError> {
        let (source, decoder) = (&container.source, container.decoder);
        let unpacker = [Candidate {
            decoder,
            as_document: false,
        }];
        let key = (
            Key::new(&self.call, source, self.password.as_deref(), &unpacker),
            member.id,
        );
        let kept = self.decoders.unpacked.spool(&key);
        if let Some(kept) = kept.as_ref().filter(|_| self.tally.counted.contains(&key)) {
            return Ok(kept.clone());
        }
        // A kept member counts too, so that an answer does not depend on what is kept.
        let room = self
            .limit(decoder, Limit::Unpacked)
            .saturating_sub(self.tally.bytes);
        let excess = self.excess(decoder, Limit::Unpacked, path);
        let size = kept.as_ref().map(|kept| kept.spool.size()).or(member.size);
        if size.is_some_and(|size| size > room) {
            return Err(excess.into());
        }
        let spooled = match kept {
            Some(kept) => {
                self.tally.bytes += kept.spool.size();
                kept
            }
            None => {
                let spool = Spool::create(&self.files()?.spool_folder)
                    .map_err(|error| no_spool(path, error))?;
                let sink = Sink {
                    spool,
                    max_bytes: room,
                    excess,
                    path: path.into(),
                };
                self.unpack(container, member.id, sink).await?
            }
        };
        if self.decoders.unpacked.keep_spool(&key, &spooled) {
            self.tally.counted.push(key);
        }
        Ok(spooled)
    }

    async fn unpack(
        &mut self,
        container: &Container,
        id: u64,
        sink: Sink,
    ) -> Result<Spooled, Failure> {
        let source = &container.source;
        let is_ready =
            |(file, session): &(FileId, Box<Session>)| *file == source.id() && session.is_usable();
        let mut session = match self.session.take().filter(is_ready) {
            Some((_, session)) => session,
            None => {
                let opened = self.open(container.decoder, source).await?;
                opened.ok_or_else(|| changed_meanwhile(source))?.0
            }
        };
        let (spool, outcome) = session.unpack(id, sink).await;
        self.session = Some((source.id(), session));
        self.tally.bytes += spool.size();
        check_unchanged(source)?;
        match outcome {
            Ok(()) => Ok(Spooled {
                spool,
                damage: None,
            }),
            Err(Failure::Corrupt(problem)) if spool.size() > 0 => Ok(Spooled {
                spool,
                damage: Some(problem.detail),
            }),
            Err(failure) => Err(failure),
        }
    }

    async fn open(
        &mut self,
        decoder: usize,
        source: &Arc<Source>,
    ) -> Result<Option<(Box<Session>, Option<Kind>)>, Failure> {
        self.session = None;
        let opening = Opening {
            password: self.password.as_deref(),
            encoding: self.encoding.as_deref(),
            as_document: false,
        };
        let opened = self.decoders.list[decoder]
            .open(&self.call, source, opening)
            .await?;
        Ok(opened.map(|(session, overview)| (session.into(), overview.container)))
    }

    fn limit(&self, decoder: usize, limit: Limit) -> u64 {
        self.decoders.list[decoder].limits_in(&self.call).get(limit)
    }

    fn excess(&self, decoder: usize, limit: Limit, path: &str) -> Failure {
        Failure::ContainerLimit {
            path: path.into(),
            limit,
            value: self.limit(decoder, limit),
        }
    }
}

/// A compressed file as a folder, with its content under the name that it has without the suffix.
fn only_member(compressed: &Container, content: &Source) -> Option<Arc<MemberIndex>> {
    let member = Member {
        stored_name: String::from_utf8_lossy(content.name()).into(),
        spellings: Vec::new(),
        id: compressed.index.first_file()?.id,
        size: Some(content.size()),
        pages: Vec::new(),
    };
    MemberIndex::new(vec![member], Vec::new(), 1).map(Arc::new)
}

/// What was read from a file that was being written must not be kept under its old version.
fn check_unchanged(source: &Source) -> Result<(), Failure> {
    if source.is_unchanged() {
        return Ok(());
    }
    Err(Failure::Unavailable(Problem::new(
        &source.display(),
        "it changed while it was being read",
    )))
}

fn no_spool(path: &str, error: FsError) -> Failure {
    tracing::error!("cannot make a file in the state folder, to unpack into: {error:?}");
    match error {
        FsError::Exhausted => Failure::Exhausted,
        _ => Failure::Unreadable(Problem::new(
            path,
            "the server has no folder to unpack it into",
        )),
    }
}
