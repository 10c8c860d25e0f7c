//! Looking through a container before its own bytes are given out, since they hold every member.

use super::unpacker::Unpacker;
use crate::failure::{Failure, Problem};
use crate::sandbox::caches::Key;
use crate::sandbox::members::LookupError;
use filecell_fs::{FsError, Inside, Source, content_kind_differs, path};
use filecell_util::unix_time;
use std::sync::Arc;

/// A call has one decoder open for containers, so going into an inner one means opening the outer
/// again afterwards. Inner ones are therefore collected, and each holds a descriptor meanwhile.
const MAX_COLLECTED: usize = 128;

impl Unpacker {
    /// Refuses a file that has a denied member at any depth, or that cannot be looked through.
    pub async fn check_bytes(&mut self, file: &Arc<Source>) -> Result<(), Failure> {
        if file.is_cleared() {
            return Ok(());
        }
        // A link must not be able to hide what a file is.
        let stored = file.under_stored_name().map(Arc::new);
        for spelling in [file].into_iter().chain(&stored) {
            if self.may_be_container(spelling)? {
                // Boxed, so that reading a plain file does not carry this large future.
                let screened = Box::pin(self.screen(spelling)).await;
                screened.map_err(|error| refusal(file, error))?;
            }
        }
        file.mark_cleared();
        Ok(())
    }

    /// Refuses to give such a file a name under which it would no longer be known for a container.
    pub async fn check_renaming(&mut self, file: &Arc<Source>, to: &[u8]) -> Result<(), Failure> {
        let new_name = path::file_name(to);
        let before = self.decoders.matching(file, false)?;
        let after = self.decoders.matching_as(file, new_name, false)?;
        if before.iter().all(|decoder| after.contains(decoder))
            && !content_kind_differs(file.name(), new_name)
        {
            return Ok(());
        }
        self.check_bytes(file).await
    }

    fn may_be_container(&self, file: &Source) -> Result<bool, Failure> {
        Ok(!self.decoders.unpackers(file)?.is_empty())
    }

    /// Paging through a container's bytes must not unpack all of it for each page, so a clean result
    /// is kept.
    async fn screen(&mut self, file: &Arc<Source>) -> Result<(), LookupError> {
        let version = Key::new(&self.call, file, self.password.as_deref(), &[]);
        let key = (version, file.path().into(), file.asked().into());
        if self.decoders.unpacked.is_clean(&key) {
            return Ok(());
        }
        let is_settled = file.version().is_settled(unix_time());
        // What the tool may unpack for itself is counted apart.
        let tally = std::mem::take(&mut self.tally);
        let found = self.find_denied(file).await;
        self.tally = tally;
        if found.is_ok() && is_settled {
            self.decoders.unpacked.keep_clean(key);
        }
        found
    }

    async fn find_denied(&mut self, file: &Arc<Source>) -> Result<(), LookupError> {
        let Some(top) = unless_unreadable(self.enter(file).await)?.flatten() else {
            return Ok(());
        };
        let mut members = self.files()?.root.all_members(&top)?;
        // Taking a picture out of a document can mean encoding it, and it holds no files.
        members.retain(|member| !(top.container.is_document && is_picture(member)));
        let mut members = members.iter().peekable();
        while members.peek().is_some() {
            let mut inner = Vec::new();
            while inner.len() < MAX_COLLECTED
                && let Some(member) = members.next()
            {
                // A file is known by its content, so each has to be unpacked.
                if let Some((file, _)) = unless_unreadable(self.unpack_member(member).await)?
                    && self.may_be_container(&file)?
                {
                    inner.push(Arc::new(file));
                }
            }
            for file in inner {
                Box::pin(self.find_denied(&file)).await?;
            }
        }
        Ok(())
    }
}

fn is_picture(member: &Inside) -> bool {
    let media_type = mime_guess::from_path(path::to_text(member.path())).first_raw();
    media_type.is_some_and(|name| name.starts_with("image/"))
}

/// What is damaged, locked or of an unknown kind has no members that could be had. It may be passed
/// on, which is often the only thing left to do with it.
fn unless_unreadable<T>(result: Result<T, LookupError>) -> Result<Option<T>, LookupError> {
    match result {
        Err(LookupError::Container(failure))
            if matches!(
                *failure,
                Failure::Corrupt(_) | Failure::Locked { .. } | Failure::UnsupportedFormat(_)
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn refusal(file: &Source, error: LookupError) -> Failure {
    let path = file.display();
    match error {
        LookupError::Fs(FsError::Denied) => Failure::HoldsDenied(path),
        LookupError::Container(cause)
            if matches!(
                *cause,
                Failure::TooLarge { .. }
                    | Failure::ContainerLimit { .. }
                    | Failure::InDecoder { .. }
                    | Failure::DecoderFailed(_)
            ) =>
        {
            Failure::Unchecked(Problem::new(&path, cause.cause()))
        }
        other => other.into_failure(&path),
    }
}
