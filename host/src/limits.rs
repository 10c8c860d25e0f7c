//! Every limit that the host enforces, with its name, default and range.

use crate::Error;
use std::time::Duration;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const COUNT: usize = 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Text,
    ImageSide,
    Image,
    Reply,
    Attach,
    Ingest,
    Write,
    Decode,
    Arguments,
    Time,
    Memory,
    DecoderMemory,
    Handles,
    WorkspaceConcurrency,
    Queue,
    Outbox,
    Concurrency,
    Component,
    AuditFile,
}

#[derive(Clone, Copy)]
enum Unit {
    Bytes,
    Milliseconds,
    Count,
}

/// The narrowest thing that a limit can be set on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Scope {
    Tool,
    Workspace,
    Host,
}

struct Rule {
    limit: Limit,
    name: &'static str,
    unit: Unit,
    scope: Scope,
    default: u64,
    least: u64,
    most: u64,
}

const fn rule(
    limit: Limit,
    name: &'static str,
    unit: Unit,
    scope: Scope,
    [least, default, most]: [u64; 3],
) -> Rule {
    Rule {
        limit,
        name,
        unit,
        scope,
        default,
        least,
        most,
    }
}

/// In the order of [`Limit`]. [`Limits::settled`] works out the two on concurrency.
#[rustfmt::skip]
const RULES: [Rule; COUNT] = [
    rule(Limit::Text, "text", Unit::Bytes, Scope::Tool, [KIB, 64 * KIB, 256 * MIB]),
    rule(Limit::ImageSide, "image-side", Unit::Count, Scope::Tool, [16, 2000, 16_000]),
    rule(Limit::Image, "image", Unit::Bytes, Scope::Tool, [4 * KIB, 5_000_000, 256 * MIB]),
    rule(Limit::Reply, "reply", Unit::Bytes, Scope::Tool, [16 * KIB, 8 * MIB, GIB]),
    rule(Limit::Attach, "attach", Unit::Bytes, Scope::Tool, [0, 25 * MIB, 4 * GIB]),
    rule(Limit::Ingest, "ingest", Unit::Bytes, Scope::Workspace, [0, 25 * MIB, 1024 * GIB]),
    rule(Limit::Write, "write", Unit::Bytes, Scope::Tool, [0, 10 * MIB, GIB]),
    rule(Limit::Decode, "decode", Unit::Bytes, Scope::Tool, [0, 100 * MIB, 4 * GIB]),
    rule(Limit::Arguments, "arguments", Unit::Bytes, Scope::Tool, [64, MIB, GIB]),
    rule(Limit::Time, "time", Unit::Milliseconds, Scope::Tool, [1, 30_000, 86_400_000]),
    rule(Limit::Memory, "memory", Unit::Bytes, Scope::Tool, [MIB, 128 * MIB, 4 * GIB]),
    rule(Limit::DecoderMemory, "decoder-memory", Unit::Bytes, Scope::Tool, [MIB, 512 * MIB, 4 * GIB]),
    rule(Limit::Handles, "handles", Unit::Count, Scope::Tool, [8, 256, 65_536]),
    rule(Limit::WorkspaceConcurrency, "workspace-concurrency", Unit::Count, Scope::Workspace, [1, 4, 1024]),
    rule(Limit::Queue, "queue", Unit::Count, Scope::Workspace, [0, 1024, 1_000_000]),
    rule(Limit::Outbox, "outbox", Unit::Bytes, Scope::Workspace, [0, GIB, 1024 * 1024 * GIB]),
    rule(Limit::Concurrency, "concurrency", Unit::Count, Scope::Host, [1, 8, 1024]),
    rule(Limit::Component, "component", Unit::Bytes, Scope::Host, [KIB, 64 * MIB, GIB]),
    rule(Limit::AuditFile, "audit-file", Unit::Bytes, Scope::Host, [KIB, 64 * MIB, 1024 * GIB]),
];

impl Limit {
    pub fn named(name: &str) -> Option<Self> {
        RULES
            .iter()
            .find(|rule| rule.name == name)
            .map(|rule| rule.limit)
    }

    pub fn name(self) -> &'static str {
        RULES[self as usize].name
    }

    /// A value of this limit as messages word it.
    pub fn show(self, value: u64) -> String {
        match RULES[self as usize].unit {
            Unit::Bytes => size(value),
            Unit::Milliseconds if value.is_multiple_of(1000) => format!("{} s", value / 1000),
            Unit::Milliseconds => format!("{value} ms"),
            Unit::Count => value.to_string(),
        }
    }
}

/// `25 MiB` where that is exact, so that a size just past a limit never reads the same as the limit.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(GIB, "GiB"), (MIB, "MiB"), (1_000_000, "MB"), (KIB, "KiB")];
    match units
        .into_iter()
        .find(|(unit, _)| bytes > 0 && bytes.is_multiple_of(*unit))
    {
        Some((unit, name)) => format!("{} {name}", bytes / unit),
        None if bytes == 1 => "1 byte".into(),
        None => format!("{bytes} bytes"),
    }
}

/// Limits that differ from the defaults, for a host, a workspace or a component.
///
/// ```
/// let limits = filecell::Limits::new().set("time", "2s")?.set("memory", "64MiB")?;
/// # Ok::<(), filecell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Limits([Option<u64>; COUNT]);

impl Limits {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets one limit, as `--limit NAME=VALUE` does.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let refuse = |reason: String| Error::setting(format!("limit {name:?}"), reason);
        let limit = Limit::named(&name.replace('_', "-")).ok_or_else(|| {
            refuse(format!(
                "there is no such limit; there are {}",
                RULES.map(|rule| rule.name).join(", ")
            ))
        })?;
        let rule = &RULES[limit as usize];
        let (parsed, example) = match rule.unit {
            Unit::Bytes => (
                value
                    .parse::<bytesize::ByteSize>()
                    .ok()
                    .map(|size| size.as_u64()),
                "a size, such as 64MiB",
            ),
            Unit::Milliseconds => {
                let time = humantime::parse_duration(value).ok();
                (
                    time.and_then(|time| time.as_millis().try_into().ok()),
                    "a duration, such as 2s or 500ms",
                )
            }
            Unit::Count => (value.trim().parse().ok(), "a whole number"),
        };
        let parsed = parsed.ok_or_else(|| refuse(format!("{value:?} is not {example}")))?;
        if !(rule.least..=rule.most).contains(&parsed) {
            return Err(refuse(format!(
                "it must be from {} to {}",
                limit.show(rule.least),
                limit.show(rule.most)
            )));
        }
        self.0[limit as usize] = Some(parsed);
        Ok(self)
    }

    /// Fills in the defaults that depend on the machine.
    pub(crate) fn settled(mut self) -> Self {
        let cores = || {
            std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(16) as u64
        };
        let per_core = RULES[Limit::Concurrency as usize].default;
        let all = *self.0[Limit::Concurrency as usize].get_or_insert_with(|| per_core * cores());
        self.0[Limit::WorkspaceConcurrency as usize].get_or_insert(if all < 4 {
            all
        } else {
            all / 2
        });
        self
    }

    pub(crate) fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize].unwrap_or(RULES[limit as usize].default)
    }

    pub(crate) fn bytes(&self, limit: Limit) -> usize {
        self.get(limit).try_into().unwrap_or(usize::MAX)
    }

    pub(crate) fn time(&self) -> Duration {
        Duration::from_millis(self.get(Limit::Time))
    }

    /// These, and `base` where these say nothing.
    pub(crate) fn over(&self, base: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].or(base.0[index])))
    }

    /// What either sets; where both do, the lower.
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|index| {
            self.0[index].into_iter().chain(other.0[index]).min()
        }))
    }

    /// Refuses a limit that would have no effect on something of this scope.
    pub(crate) fn check_scope(&self, scope: Scope) -> Result<(), Error> {
        match RULES
            .iter()
            .find(|rule| rule.scope > scope && self.0[rule.limit as usize].is_some())
        {
            Some(rule) => Err(Error::setting(
                format!("limit {:?}", rule.name),
                "it cannot be set this narrowly; set it for the host",
            )),
            None => Ok(()),
        }
    }
}
