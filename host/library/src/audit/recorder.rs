//! Makes sure that a call leaves exactly one record, however it ends.

use super::log::Log;
use super::record::Record;
use super::trail::Trail;
use crate::failure::Failure;
use filecell_util::{lock, timestamp};
use serde_json::Value;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;

/// In one record. With the longest paths, escaped, so many still fit a line of the log.
const MAX_EFFECTS: usize = 32;

/// The record of a call or an ingest that is under way.
///
/// Normally the call ends it with [`Self::finish`]. But a caller can give up, and a runtime can be
/// dropped, while an effect is being committed on another thread. So that thread shares the
/// recorder and notes how the effect ended, and whoever drops it last writes what is known.
pub struct Recorder {
    log: Arc<Log>,
    /// `None` once it has been written.
    record: Mutex<Option<Record>>,
    trail: Arc<Trail>,
    started: Instant,
    /// Holds up a shutdown until the record is written.
    _in_flight: TaskTrackerToken,
}

impl Recorder {
    pub fn start(log: Arc<Log>, record: Record, in_flight: TaskTrackerToken) -> Arc<Self> {
        Arc::new(Self {
            log,
            record: Mutex::new(Some(record)),
            trail: Arc::default(),
            started: Instant::now(),
            _in_flight: in_flight,
        })
    }

    pub fn trail(&self) -> &Arc<Trail> {
        &self.trail
    }

    pub fn update(&self, change: impl FnOnce(&mut Record)) {
        if let Some(record) = &mut *lock(&self.record) {
            change(record);
        }
    }

    /// Puts on disk what is about to be done. The effect must not happen if this fails. Blocks.
    pub fn record_intent(&self, effect: Value) -> Result<(), Failure> {
        self.record_intents(&[effect])
    }

    /// As [`Self::record_intent`], in as many records as the effects need.
    pub fn record_intents(&self, effects: &[Value]) -> Result<(), Failure> {
        let record = self.completed(lock(&self.record).clone().ok_or(Failure::Cancelled)?);
        for effects in effects.chunks(MAX_EFFECTS) {
            self.log
                .append(&record.clone().into_intent(effects.into()))?;
        }
        self.log.sync()
    }

    /// Notes an effect that has happened.
    pub fn note_effect(&self, effect: Value) {
        self.note_effects(vec![effect]);
    }

    pub fn note_effects(&self, mut effects: Vec<Value>) {
        self.update(|record| {
            record.effects_omitted = effects.len().saturating_sub(MAX_EFFECTS) as u64;
            effects.truncate(MAX_EFFECTS);
            record.effects.extend(effects);
            record.set_outcome(None);
        });
    }

    /// Notes what the record should say if nobody gets to finish it.
    pub fn note_failure(&self, failure: &Failure) {
        self.update(|record| record.set_outcome(Some(failure)));
    }

    /// Writes the record. One with an effect is kept for later if that fails.
    pub fn finish(&self, failure: Option<&Failure>, bytes_out: usize) -> Result<(), Failure> {
        self.update(|record| {
            record.set_outcome(failure);
            record.bytes_out = bytes_out as u64;
        });
        self.write()
    }

    /// For work of the host's own that turned out not to be needed.
    pub fn discard(&self) {
        lock(&self.record).take();
    }

    fn write(&self) -> Result<(), Failure> {
        let Some(record) = lock(&self.record).take() else {
            return Ok(());
        };
        let record = self.completed(record);
        if record.effects.is_empty() {
            self.log.append(&record)
        } else {
            self.log.append_or_keep(record)
        }
    }

    fn completed(&self, mut record: Record) -> Record {
        self.trail.copy_into(&mut record);
        record.time = timestamp();
        record.duration_us = self
            .started
            .elapsed()
            .as_micros()
            .try_into()
            .unwrap_or(u64::MAX);
        record
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // Nobody is left to tell of a failure but the operator, and the log has done that.
        let _ = self.write();
    }
}
