//! The tools and decoders that a host has.

mod builtin;
mod component;
mod tool;

pub use component::Component;
pub(crate) use tool::Tool;
pub use tool::ToolInfo;

use crate::limits::Limits;
use crate::outcome::Voice;
use crate::sandbox::{Call, Decoder, Program, Sandbox, World};
use crate::{Effect, Error};
use std::collections::BTreeMap;
use std::sync::Arc;
use tool::Loaded;

/// Names that a model takes for a better reader than `read`.
const DECOYS: [&str; 12] = [
    "pdf", "image", "images", "file", "cat", "open", "view", "docx", "xlsx", "document", "photo",
    "reader",
];

pub(crate) type Grants = BTreeMap<String, Vec<Effect>>;

/// Which built-in tools a host has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Builtins {
    All,
    #[default]
    WithoutWriters,
    /// For trying a component alone, whatever its name.
    None,
}

pub(crate) struct Registry {
    pub tools: Vec<Tool>,
    /// In the order in which they are tried: third parties' first.
    pub decoders: Arc<[Decoder]>,
}

/// A third party's component that has passed every check but those on grants and names.
pub(crate) enum Candidate {
    Tool(Box<Tool>),
    Decoder(Box<Decoder>, Vec<String>),
}

impl Candidate {
    pub async fn load(
        component: &mut Component,
        sandbox: &Arc<Sandbox>,
        host_limits: &Limits,
    ) -> Result<Self, Error> {
        let program = component.read(host_limits)?;
        let shape = program
            .shape(sandbox)
            .await
            .map_err(|reason| component.refusal(reason))?;
        let (own_limits, limits) = (component.limits.clone(), component.limits.over(host_limits));
        if shape.world == World::Tool {
            let loaded = Loaded::new(&program, sandbox, &component.label(), limits).await?;
            let (name, granted) = (loaded.info.name.clone(), loaded.info.effects.clone());
            return Ok(Self::Tool(
                Tool {
                    name,
                    is_builtin: false,
                    limits: own_limits,
                    granted,
                    program,
                    loaded: loaded.into(),
                }
                .into(),
            ));
        }
        let name = component
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let mut decoder = Decoder::new(
            crate::names::escape(name.as_bytes()).into(),
            program,
            Vec::new(),
            own_limits,
        );
        decoder
            .link(sandbox)
            .await
            .map_err(|reason| component.refusal(reason))?;
        let formats = decoder
            .ask_formats(&Call::new(sandbox.clone(), limits, None, [].into()))
            .await;
        decoder.formats = formats.map_err(|failure| {
            component.refusal(format!("its formats {}", Voice::cause(&failure)))
        })?;
        // The host matches these on every read, outside any limit.
        let patterns = decoder.formats.iter().map(|format| {
            1 + format.extensions.len()
                + format
                    .signatures
                    .iter()
                    .map(|all| 1 + all.len())
                    .sum::<usize>()
        });
        if !(1..=4096).contains(&patterns.sum::<usize>()) {
            return Err(component.refusal(
                "it must name at least one format, and at most 4096 signatures and extensions",
            ));
        }
        Ok(Self::Decoder(decoder.into(), shape.imports))
    }
}

pub(crate) fn decoy_warning(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let words: Vec<_> = lower.split(['_', '-']).collect();
    let reads =
        |word: &&str| word.starts_with("read") || ["view", "open", "get", "load"].contains(word);
    let is_decoy = DECOYS.contains(&&*lower)
        || lower == "readfile"
        || (words.iter().any(reads)
            && words
                .iter()
                .any(|word| !reads(word) && (DECOYS.contains(word) || *word == "text")));
    is_decoy.then(|| format!("the name {name:?} invites a model away from read, the one reader; to add a format, ship a decoder instead"))
}

impl Registry {
    pub async fn load(
        components: Vec<Component>,
        grants: &Grants,
        builtins: Builtins,
        sandbox: &Arc<Sandbox>,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let granted = |name: &str| grants.get(name).map_or(&[][..], Vec::as_slice);
        let is_offered = |tool: &&builtin::BuiltinTool| match builtins {
            Builtins::All => true,
            Builtins::WithoutWriters => {
                !tool.effects.contains(&Effect::Write)
                    || granted(tool.name).contains(&Effect::Write)
            }
            Builtins::None => false,
        };
        let own = builtin::TOOLS.iter().filter(is_offered).map(|tool| Tool {
            name: tool.name.into(),
            limits: Limits::new(),
            is_builtin: true,
            granted: tool.effects.into(),
            program: Program::new(tool.wasm),
            loaded: tokio::sync::OnceCell::new(),
        });
        let (mut tools, mut decoders): (Vec<_>, Vec<_>) = (own.collect(), Vec::new());
        for mut component in components {
            let tool = match Candidate::load(&mut component, sandbox, limits).await? {
                Candidate::Tool(tool) => *tool,
                Candidate::Decoder(decoder, _) => {
                    decoders.push(*decoder);
                    continue;
                }
            };
            if (builtins != Builtins::None && is_builtin(&tool.name))
                || tools.iter().any(|other| other.name == tool.name)
            {
                let name = &tool.name;
                return Err(component.refusal(format!("its name {name:?} is a duplicate: another tool has it. Remove its --tool flag or [[tool]] entry, or rename it")));
            }
            tool.loaded(sandbox)
                .await?
                .check_grants(&component.label(), granted(&tool.name))?;
            if let Some(warning) = decoy_warning(&tool.name).filter(|_| builtins != Builtins::None)
            {
                tracing::warn!("{warning}");
            }
            tools.push(tool);
        }
        if let Some(name) = grants
            .keys()
            .find(|name| !is_builtin(name) && tools.iter().all(|tool| tool.name != **name))
        {
            return Err(Error::setting(
                format!("the grant for {name:?}"),
                "no tool has that name",
            ));
        }
        decoders.extend(builtin::decoders().map(|(name, wasm, formats)| {
            Decoder::new(name.into(), Program::new(wasm), formats, Limits::new())
        }));
        Ok(Self {
            tools,
            decoders: decoders.into(),
        })
    }
}

pub(crate) fn is_builtin(name: &str) -> bool {
    builtin::TOOLS.iter().any(|tool| tool.name == name)
}
