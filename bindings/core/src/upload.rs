//! A file's bytes, pushed a chunk at a time by the other language.

use crate::host::lock;
use crate::{CancellationToken, Result};
use bytes::Bytes;
use std::io;
use std::sync::Mutex;
use tokio::io::AsyncRead;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::io::StreamReader;

enum Part {
    Chunk(Bytes, Acknowledgement),
    End,
}

/// Calls back whether its chunk is taken or thrown away, so that the writer never waits in vain.
struct Acknowledgement {
    is_taken: bool,
    callback: Option<Box<dyn FnOnce(bool) + Send>>,
}

impl Drop for Acknowledgement {
    fn drop(&mut self) {
        if let Some(callback) = self.callback.take() {
            callback(self.is_taken);
        }
    }
}

/// The file is stored only after [`Upload::end`], so a writer that goes away leaves nothing.
pub struct Upload {
    sender: UnboundedSender<Part>,
    receiver: Mutex<Option<UnboundedReceiver<Part>>>,
}

impl Default for Upload {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            sender,
            receiver: Mutex::new(Some(receiver)),
        }
    }
}

impl Upload {
    /// Calls `ready` with true when there is room for the next chunk, or with false if the ingest
    /// has ended. Its outcome then says why.
    pub fn write(&self, chunk: Vec<u8>, ready: impl FnOnce(bool) + Send + 'static) {
        let acknowledgement = Acknowledgement {
            is_taken: false,
            callback: Some(Box::new(ready)),
        };
        let _ = self.sender.send(Part::Chunk(chunk.into(), acknowledgement));
    }

    pub fn end(&self) {
        let _ = self.sender.send(Part::End);
    }

    pub(crate) fn take_parts(&self) -> Result<Parts> {
        Ok(Parts(
            lock(&self.receiver)
                .take()
                .ok_or("an upload can be ingested only once")?,
        ))
    }
}

pub(crate) struct Parts(UnboundedReceiver<Part>);

impl Parts {
    /// The reader fails if it would have to wait once `closed` is cancelled.
    pub fn into_reader(self, closed: CancellationToken) -> impl AsyncRead + Unpin + Send {
        let chunks =
            futures_util::stream::try_unfold((self, closed), |(mut parts, closed)| async move {
                let chunk = parts.next(&closed).await?;
                io::Result::Ok(chunk.map(|chunk| (chunk, (parts, closed))))
            });
        StreamReader::new(Box::pin(chunks))
    }

    async fn next(&mut self, closed: &CancellationToken) -> io::Result<Option<Bytes>> {
        let part = tokio::select! {
            biased;
            part = self.0.recv() => part,
            () = closed.cancelled() => None,
        };
        match part.ok_or(io::ErrorKind::UnexpectedEof)? {
            Part::Chunk(bytes, mut acknowledgement) => {
                acknowledgement.is_taken = true;
                Ok(Some(bytes))
            }
            Part::End => Ok(None),
        }
    }
}
