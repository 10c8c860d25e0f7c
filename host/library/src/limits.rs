//! Every limit that the host enforces, with its name, default and range.

use crate::error::Error;
use filecell_fs::process::MEMORY_BYTES;
use std::time::Duration;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const DAY: u64 = 86_400_000;
const COUNT: usize = 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Text,
    Lines,
    ImageSide,
    Image,
    Reply,
    Attach,
    Ingest,
    Write,
    Decode,
    Nesting,
    Unpacked,
    Members,
    Arguments,
    Time,
    Memory,
    DecoderMemory,
    Handles,
    WorkspaceConcurrency,
    Queue,
    Outbox,
    History,
    HistoryAge,
    Concurrency,
    Component,
    AuditFile,
    TextCache,
    HostMemory,
    WorkspaceSize,
    TextStore,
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
    min: u64,
    max: u64,
}

const fn rule(
    limit: Limit,
    name: &'static str,
    unit: Unit,
    scope: Scope,
    [min, default, max]: [u64; 3],
) -> Rule {
    Rule {
        limit,
        name,
        unit,
        scope,
        default,
        min,
        max,
    }
}

/// In the order of [`Limit`]. `host-memory` and the two on concurrency depend on the machine; see
/// [`EffectiveLimits::for_host`]. The numbers are the minimum, the default and the maximum.
#[rustfmt::skip]
const RULES: [Rule; COUNT] = [
    rule(Limit::Text, "text", Unit::Bytes, Scope::Tool, [KIB, 64 * KIB, 256 * MIB]),
    rule(Limit::Lines, "lines", Unit::Count, Scope::Tool, [100, 1_000_000_000, 1_000_000_000]),
    rule(Limit::ImageSide, "image-side", Unit::Count, Scope::Tool, [16, 2000, 16_000]),
    rule(Limit::Image, "image", Unit::Bytes, Scope::Tool, [4 * KIB, 5_000_000, 256 * MIB]),
    rule(Limit::Reply, "reply", Unit::Bytes, Scope::Tool, [16 * KIB, 8 * MIB, GIB]),
    rule(Limit::Attach, "attach", Unit::Bytes, Scope::Tool, [0, 25 * MIB, 4 * GIB]),
    rule(Limit::Ingest, "ingest", Unit::Bytes, Scope::Workspace, [0, 25 * MIB, 1024 * GIB]),
    rule(Limit::Write, "write", Unit::Bytes, Scope::Tool, [0, 10 * MIB, GIB]),
    rule(Limit::Decode, "decode", Unit::Bytes, Scope::Tool, [0, 100 * MIB, 4 * GIB]),
    rule(Limit::Nesting, "nesting", Unit::Count, Scope::Tool, [0, 4, 16]),
    rule(Limit::Unpacked, "unpacked", Unit::Bytes, Scope::Tool, [0, GIB, 1024 * GIB]),
    rule(Limit::Members, "members", Unit::Count, Scope::Tool, [0, 100_000, 10_000_000]),
    rule(Limit::Arguments, "arguments", Unit::Bytes, Scope::Tool, [64, MIB, GIB]),
    rule(Limit::Time, "time", Unit::Milliseconds, Scope::Tool, [1, 30_000, DAY]),
    rule(Limit::Memory, "memory", Unit::Bytes, Scope::Tool, [MIB, 128 * MIB, 4 * GIB]),
    rule(Limit::DecoderMemory, "decoder-memory", Unit::Bytes, Scope::Tool, [MIB, 512 * MIB, 4 * GIB]),
    rule(Limit::Handles, "handles", Unit::Count, Scope::Tool, [8, 256, 65_536]),
    rule(Limit::WorkspaceConcurrency, "workspace-concurrency", Unit::Count, Scope::Workspace, [1, 4, 1024]),
    rule(Limit::Queue, "queue", Unit::Count, Scope::Workspace, [0, 1024, 1_000_000]),
    rule(Limit::Outbox, "outbox", Unit::Bytes, Scope::Workspace, [0, GIB, 1024 * 1024 * GIB]),
    rule(Limit::History, "history", Unit::Bytes, Scope::Workspace, [0, GIB, 1024 * 1024 * GIB]),
    rule(Limit::HistoryAge, "history-age", Unit::Milliseconds, Scope::Workspace, [1, 7 * DAY, 36_500 * DAY]),
    rule(Limit::Concurrency, "concurrency", Unit::Count, Scope::Host, [1, 8, 1024]),
    rule(Limit::Component, "component", Unit::Bytes, Scope::Host, [KIB, 64 * MIB, GIB]),
    rule(Limit::AuditFile, "audit-file", Unit::Bytes, Scope::Host, [KIB, 64 * MIB, 1024 * GIB]),
    rule(Limit::TextCache, "text-cache", Unit::Bytes, Scope::Host, [0, 512 * MIB, 1024 * GIB]),
    rule(Limit::HostMemory, "host-memory", Unit::Bytes, Scope::Host, [16 * MIB, 1536 * MIB, 1024 * 1024 * GIB]),
    rule(Limit::WorkspaceSize, "workspace-size", Unit::Bytes, Scope::Workspace, [0, GIB, 1024 * 1024 * GIB]),
    rule(Limit::TextStore, "text-store", Unit::Bytes, Scope::Workspace, [0, 2 * GIB, 1024 * 1024 * GIB]),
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

    /// A value of this limit as messages show it.
    pub fn format(self, value: u64) -> String {
        match RULES[self as usize].unit {
            Unit::Bytes => format_size(value),
            Unit::Milliseconds if value > DAY && value.is_multiple_of(DAY) => {
                format!("{} days", value / DAY)
            }
            Unit::Milliseconds if value.is_multiple_of(1000) => format!("{} s", value / 1000),
            Unit::Milliseconds => format!("{value} ms"),
            Unit::Count => value.to_string(),
        }
    }
}

/// `25 MiB` where that is exact, so that a size just past a limit never reads the same as the limit.
pub fn format_size(bytes: u64) -> String {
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
        if !(rule.min..=rule.max).contains(&parsed) {
            return Err(refuse(format!(
                "it must be from {} to {}",
                limit.format(rule.min),
                limit.format(rule.max)
            )));
        }
        self.0[limit as usize] = Some(parsed);
        Ok(self)
    }

    #[doc(hidden)]
    pub fn get(&self, limit: Limit) -> Option<u64> {
        self.0[limit as usize]
    }

    /// These, and `base` where these say nothing.
    #[doc(hidden)]
    pub fn over(&self, base: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].or(base.0[index])))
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

/// The value of every limit, for a host, a workspace, a call or a decoder in a call.
#[derive(Clone)]
pub struct EffectiveLimits {
    values: [u64; COUNT],
    /// Which values come from something narrower than the host.
    overridden: [bool; COUNT],
    /// Which values were set for the host, and are not the default.
    set_for_host: [bool; COUNT],
}

impl EffectiveLimits {
    /// The host's own limits, and the defaults for the rest.
    pub fn for_host(limits: &Limits) -> Self {
        let mut set = limits.0;
        let cores = || filecell_util::cores().min(16) as u64;
        let per_core = RULES[Limit::Concurrency as usize].default;
        let all = *set[Limit::Concurrency as usize].get_or_insert_with(|| per_core * cores());
        set[Limit::WorkspaceConcurrency as usize].get_or_insert(if all < 4 {
            all
        } else {
            all / 2
        });
        set[Limit::HostMemory as usize].get_or_insert_with(|| {
            let half = *MEMORY_BYTES / 2 / MIB * MIB;
            half.min(RULES[Limit::HostMemory as usize].default)
        });
        Self {
            values: std::array::from_fn(|index| set[index].unwrap_or(RULES[index].default)),
            overridden: [false; COUNT],
            set_for_host: limits.0.map(|value| value.is_some()),
        }
    }

    /// Applies the limits of a workspace, a tool or a decoder. Such a value replaces the host's,
    /// and where several of them set one, the lowest holds.
    pub fn with(&self, narrower: &Limits) -> Self {
        let mut limits = self.clone();
        for (index, value) in narrower.0.into_iter().enumerate() {
            let Some(value) = value else { continue };
            limits.values[index] = if self.overridden[index] {
                value.min(self.values[index])
            } else {
                value
            };
            limits.overridden[index] = true;
        }
        limits
    }

    /// Whether the operator chose its value, at any level.
    pub fn is_set(&self, limit: Limit) -> bool {
        self.set_for_host[limit as usize] || self.overridden[limit as usize]
    }

    /// Gives `limit` the value of `other`.
    pub fn borrowing(mut self, limit: Limit, other: Limit) -> Self {
        self.values[limit as usize] = self.get(other);
        self
    }

    pub fn lowered(mut self, limit: Limit, at_most: u64) -> Self {
        self.values[limit as usize] = self.get(limit).min(at_most);
        self
    }

    pub fn get(&self, limit: Limit) -> u64 {
        self.values[limit as usize]
    }

    pub fn as_usize(&self, limit: Limit) -> usize {
        self.get(limit).try_into().unwrap_or(usize::MAX)
    }

    pub fn time(&self) -> Duration {
        Duration::from_millis(self.get(Limit::Time))
    }

    /// Such as `text limit of 64 KiB`.
    pub fn describe(&self, limit: Limit) -> String {
        format!(
            "{} limit of {}",
            limit.name(),
            limit.format(self.get(limit))
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_are_in_the_order_of_the_limits() {
        for (index, rule) in RULES.iter().enumerate() {
            assert_eq!(rule.limit as usize, index, "{}", rule.name);
            assert!(
                (rule.min..=rule.max).contains(&rule.default),
                "{}",
                rule.name
            );
        }
    }

    #[test]
    fn a_value_is_parsed_in_its_unit_or_refused_with_the_cause() {
        for (name, value, expected) in [
            ("text", "2KiB", Ok("text limit of 2 KiB")),
            ("text", "2049", Ok("text limit of 2049 bytes")),
            (
                "decoder_memory",
                "1GiB",
                Ok("decoder-memory limit of 1 GiB"),
            ),
            ("time", "2m", Ok("time limit of 120 s")),
            ("time", "1500ms", Ok("time limit of 1500 ms")),
            ("history-age", "30d", Ok("history-age limit of 30 days")),
            ("handles", " 8", Ok("handles limit of 8")),
            ("text", "1", Err("from 1 KiB to 256 MiB")),
            ("time", "2", Err("not a duration")),
            ("queue", "-1", Err("not a whole number")),
            ("tiem", "2s", Err("no such limit")),
        ] {
            match (Limits::new().set(name, value), expected) {
                (Ok(limits), Ok(text)) => {
                    let limit = Limit::named(&name.replace('_', "-")).unwrap();
                    assert_eq!(EffectiveLimits::for_host(&limits).describe(limit), text);
                }
                (Err(error), Err(text)) => assert!(error.to_string().contains(text), "{error}"),
                (result, _) => panic!("{name}={value} gives {result:?}"),
            }
        }
    }

    #[test]
    fn a_narrower_value_replaces_the_hosts_and_the_lowest_of_them_holds() {
        let handles = |value: Option<&str>| match value {
            Some(value) => Limits::new().set("handles", value).unwrap(),
            None => Limits::new(),
        };
        for (host, workspace, tool, decoder, expected) in [
            (None, None, None, None, 256),
            (Some("10"), None, None, None, 10),
            (Some("10"), Some("20"), None, None, 20),
            (Some("10"), None, None, Some("30"), 30),
            (Some("10"), Some("20"), Some("30"), None, 20),
            (Some("10"), Some("40"), Some("30"), None, 30),
            (None, Some("20"), None, Some("30"), 20),
            (None, None, Some("20"), Some("30"), 20),
        ] {
            let limits = EffectiveLimits::for_host(&handles(host))
                .with(&handles(workspace))
                .with(&handles(tool))
                .with(&handles(decoder));
            assert_eq!(
                limits.get(Limit::Handles),
                expected,
                "{host:?} {workspace:?} {tool:?} {decoder:?}"
            );
        }
    }
}
