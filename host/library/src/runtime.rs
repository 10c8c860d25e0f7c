//! What lives as long as the process does: the engine, the slots and queues, and the logs.
//!
//! Everything that an operator might change while it runs is in [`Settings`](crate::settings::Settings).

use crate::admission::{Queue, Share, Slots, UploadsToIndex};
use crate::audit::{AuditSink, Log, Record, Recorder};
use crate::background::Background;
use crate::effects::{OutboxListings, SeenFiles, Sweeper, WorkspaceSizes};
use crate::error::Error;
use crate::failure::Failure;
use crate::host_memory::HostMemory;
use crate::limits::{EffectiveLimits, Limit};
use crate::registry::BuiltinCode;
use crate::sandbox::Engine;
use crate::state;
use crate::text_store::Sweeps;
use filecell_util::{lock, sha256, unblock};
use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub(crate) struct RuntimeOptions {
    pub state: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub audit_key: Option<Vec<u8>>,
    pub audit_sink: Option<Arc<dyn AuditSink>>,
}

pub(crate) struct Runtime {
    pub memory: Arc<HostMemory>,
    pub seen: Arc<SeenFiles>,
    pub sizes: WorkspaceSizes,
    pub sweeper: Sweeper,
    pub background: Background,
    pub text_sweeps: Sweeps,
    pub uploads_to_index: Arc<UploadsToIndex>,
    pub outbox_listings: Arc<OutboxListings>,
    engine: Arc<Engine>,
    builtins: BuiltinCode,
    /// One state folder for all workspaces. Without it, each has its own.
    state: Option<PathBuf>,
    cache: Option<PathBuf>,
    slots: Arc<Slots>,
    /// By workspace name, so that opening a workspace again does not give it a second share. Only
    /// new limits give it a new queue.
    queues: WeakMap<(String, Share), Queue>,
    /// The log of all workspaces, if they share one. It stays open between them.
    shared_log: OnceLock<Arc<Log>>,
    /// By state folder.
    logs: WeakMap<PathBuf, Log>,
    audit_key: Option<Vec<u8>>,
    max_audit_file_bytes: u64,
    /// The calls and ingests whose records are not written yet. It is closed by a shutdown.
    in_flight: TaskTracker,
    started_with: FixedSettings,
}

/// What a runtime cannot change, by the names that an operator knows.
struct FixedSettings([(&'static str, String); 6]);

impl FixedSettings {
    fn of(options: &RuntimeOptions, limits: &EffectiveLimits) -> Self {
        Self([
            ("state", format!("{:?}", options.state)),
            ("cache", format!("{:?}", options.cache)),
            (
                "the audit key",
                format!("{:?}", options.audit_key.as_deref().map(sha256)),
            ),
            ("concurrency", limits.get(Limit::Concurrency).to_string()),
            ("host-memory", limits.get(Limit::HostMemory).to_string()),
            ("audit-file", limits.get(Limit::AuditFile).to_string()),
        ])
    }
}

impl Runtime {
    /// Of the limits, `concurrency`, `host-memory` and `audit-file` are fixed here.
    pub fn new(options: RuntimeOptions, limits: &EffectiveLimits) -> Result<Self, Error> {
        let started_with = FixedSettings::of(&options, limits);
        // The process may change its directory later.
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let cache = options.cache.map(absolute).or_else(state::default_cache);
        let shared_log = match options.audit_sink {
            Some(sink) => OnceLock::from(Arc::new(Log::to_sink(sink))),
            None => OnceLock::new(),
        };
        let engine = Arc::new(Engine::new(
            limits.get(Limit::Concurrency) as u32,
            cache.clone(),
        ));
        Ok(Self {
            memory: HostMemory::new(limits.as_usize(Limit::HostMemory)),
            seen: Arc::default(),
            sizes: WorkspaceSizes::default(),
            sweeper: Sweeper::default(),
            background: Background::default(),
            text_sweeps: Sweeps::default(),
            uploads_to_index: Arc::default(),
            outbox_listings: Arc::default(),
            builtins: BuiltinCode::new(&engine)?,
            engine,
            state: options.state.map(absolute),
            cache,
            slots: Slots::new(limits.as_usize(Limit::Concurrency)).into(),
            queues: WeakMap::new(),
            shared_log,
            logs: WeakMap::new(),
            audit_key: options.audit_key,
            max_audit_file_bytes: limits.get(Limit::AuditFile),
            in_flight: TaskTracker::new(),
            started_with,
        })
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    pub fn builtins(&self) -> &BuiltinCode {
        &self.builtins
    }

    pub fn waiting_calls(&self) -> u64 {
        self.slots.waiting()
    }

    /// The names of the settings that differ from those that it was started with.
    pub fn changed_settings(
        &self,
        options: &RuntimeOptions,
        limits: &EffectiveLimits,
    ) -> Vec<&'static str> {
        let pairs = FixedSettings::of(options, limits)
            .0
            .into_iter()
            .zip(&self.started_with.0);
        pairs
            .filter(|(new, old)| new != *old)
            .map(|((name, _), _)| name)
            .collect()
    }

    /// The runtime's own folders, which no tool may reach.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        state::own_paths(self.state.as_deref(), self.cache.as_deref())
    }

    /// The state folder of the workspace at this canonical path.
    pub fn state_for(&self, root: &Path) -> Result<PathBuf, Error> {
        match &self.state {
            Some(state) => Ok(state.clone()),
            None => state::default_for(root),
        }
    }

    /// The log of the workspace at this canonical path. It is opened if it is not open yet.
    pub fn log_for(&self, root: &Path) -> Result<Arc<Log>, Error> {
        if let Some(log) = self.shared_log.get() {
            return Ok(log.clone());
        }
        let folder = self.state_for(root)?;
        let open = || {
            Log::in_folder(
                folder.join(state::AUDIT),
                self.audit_key.clone(),
                self.max_audit_file_bytes,
            )
        };
        let log = self
            .logs
            .get_or_try_insert(folder.clone(), open)
            .map_err(|cause| Error::State {
                path: folder,
                cause,
            })?;
        if self.state.is_some() {
            self.shared_log.get_or_init(|| log.clone());
        }
        Ok(log)
    }

    pub fn queue_for(&self, workspace: &str, limits: &EffectiveLimits) -> Arc<Queue> {
        let share = Share::of(limits);
        let new_queue = || Ok::<_, Infallible>(Queue::new(self.slots.clone(), share));
        let Ok(queue) = self
            .queues
            .get_or_try_insert((workspace.into(), share), new_queue);
        queue
    }

    /// Starts the record of a call or an ingest. A shutdown waits until it has been written.
    pub fn start_record(&self, log: &Arc<Log>, record: Record) -> Arc<Recorder> {
        Recorder::start(log.clone(), record, self.in_flight.token())
    }

    /// Whether new work may start. Asking after [`Self::start_record`] means that a shutdown either
    /// refuses the work or waits for it.
    pub fn check_open(&self, log: &Log) -> Result<(), Failure> {
        if self.in_flight.is_closed() {
            return Err(Failure::ShuttingDown);
        }
        log.catch_up()
    }

    pub async fn shutdown(&self) -> io::Result<()> {
        self.in_flight.close();
        self.background.close();
        self.in_flight.wait().await;
        self.background.wait().await;
        self.on_every_log(Log::flush).await
    }

    /// Whether every open log could take a record now.
    pub async fn check_logs(&self) -> io::Result<()> {
        self.on_every_log(Log::check).await
    }

    /// One log's failure does not keep the others from being tried.
    async fn on_every_log(&self, action: fn(&Log) -> io::Result<()>) -> io::Result<()> {
        let logs = match self.shared_log.get() {
            Some(log) => vec![log.clone()],
            None => self.logs.values(),
        };
        let results: Vec<_> = unblock(move || logs.iter().map(|log| action(log)).collect()).await;
        results.into_iter().collect()
    }
}

/// Values that are shared for as long as anyone uses them.
struct WeakMap<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> WeakMap<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get_or_try_insert<E>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        let mut map = lock(&self.0);
        if let Some(value) = map.get(&key).and_then(Weak::upgrade) {
            return Ok(value);
        }
        // Dead entries are swept only when the map would otherwise grow.
        if map.len() == map.capacity() {
            map.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(make()?);
        map.insert(key, Arc::downgrade(&value));
        Ok(value)
    }

    fn values(&self) -> Vec<Arc<V>> {
        lock(&self.0).values().filter_map(Weak::upgrade).collect()
    }
}
