//! Hearing a receiver that answers before it has taken the whole request.
//!
//! One that refuses a file by its headers stops reading, and sending the rest fails. ureq would report
//! only that failure, and a final 413 would pass for a broken connection that is worth a retry.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// Such an answer has arrived already, so this is not really a wait.
const READ_TIME: Duration = Duration::from_millis(100);

/// Goes below TLS, which would otherwise try the failed write again before any read.
#[derive(Clone, Debug, Default)]
pub(super) struct EarlyAnswers {
    was_cut: Arc<AtomicBool>,
}

impl EarlyAnswers {
    /// Whether a part of the request could not be sent.
    pub fn was_cut(&self) -> bool {
        self.was_cut.load(Relaxed)
    }
}

impl<In: Transport> Connector<In> for EarlyAnswers {
    type Out = Connection<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        chained: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| Connection {
            inner,
            state: self.clone(),
        }))
    }
}

/// After a write has failed, it drops what is left to send, so that ureq goes on to read.
#[derive(Debug)]
pub(super) struct Connection<In> {
    inner: In,
    state: EarlyAnswers,
}

impl<In: Transport> Transport for Connection<In> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if !self.state.was_cut() && self.inner.transmit_output(amount, timeout).is_err() {
            self.state.was_cut.store(true, Relaxed);
        }
        Ok(())
    }

    fn await_input(&mut self, mut timeout: NextTimeout) -> Result<bool, Error> {
        if self.state.was_cut() {
            timeout.after = READ_TIME.into();
        }
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        !self.state.was_cut() && self.inner.is_open()
    }
}
