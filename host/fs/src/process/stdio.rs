//! Standard input and output as async streams.
//!
//! Tokio's own go through a thread for each read and write. Node gives its children sockets, and
//! most other parents give pipes; both can be polled instead.

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub fn input() -> Input {
    let stdin = io::stdin();
    if let Ok(pipe) = stdin
        .as_fd()
        .try_clone_to_owned()
        .and_then(pipe::Receiver::from_owned_fd)
    {
        Box::new(pipe)
    } else if let Ok(socket) = as_socket(stdin.as_fd()) {
        Box::new(socket)
    } else {
        Box::new(tokio::io::stdin())
    }
}

pub fn output() -> Output {
    let stdout = io::stdout();
    if let Ok(pipe) = stdout
        .as_fd()
        .try_clone_to_owned()
        .and_then(pipe::Sender::from_owned_fd)
    {
        Box::new(pipe)
    } else if let Ok(socket) = as_socket(stdout.as_fd()) {
        Box::new(socket)
    } else {
        Box::new(tokio::io::stdout())
    }
}

fn as_socket(fd: BorrowedFd<'_>) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(fd.try_clone_to_owned()?);
    // This fails for anything that is not a Unix socket.
    socket.local_addr()?;
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

/// Ends when nobody is reading standard output any more.
pub async fn output_closed() {
    const INTERVAL: Duration = Duration::from_millis(50);
    loop {
        let stdout = io::stdout();
        let mut polled = [PollFd::new(&stdout, PollFlags::OUT)];
        let _ = rustix::event::poll(&mut polled, Some(&Timespec::default()));
        if polled[0]
            .revents()
            .intersects(PollFlags::ERR | PollFlags::HUP)
        {
            return;
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Puts the streams' flags back when it is dropped. Polling makes them non-blocking, and the parent
/// shares those flags: its next program would fail to read or write.
pub struct BlockingMode {
    input: Option<OFlags>,
    output: Option<OFlags>,
}

impl BlockingMode {
    pub fn save() -> Self {
        Self {
            input: fcntl_getfl(io::stdin()).ok(),
            output: fcntl_getfl(io::stdout()).ok(),
        }
    }
}

impl Drop for BlockingMode {
    fn drop(&mut self) {
        if let Some(flags) = self.input {
            let _ = fcntl_setfl(io::stdin(), flags);
        }
        if let Some(flags) = self.output {
            let _ = fcntl_setfl(io::stdout(), flags);
        }
    }
}
