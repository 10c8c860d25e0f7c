//! What each MCP client that we know passes on to its model. docs/clients.md has the evidence.

use filecell_host::workspace::Pictures;

pub(crate) struct Client {
    /// The `name` in its `clientInfo`.
    name: &'static str,
    /// The product that its `User-Agent` starts with. `None` if that does not tell it from others.
    product: Option<&'static str>,
    /// The row holds only for models whose names start with one of these, if the client names its model.
    models: &'static [&'static str],
    /// The most that it passes on of one answer.
    pub text_bytes: Option<u64>,
    pub lines: Option<u64>,
    pub pictures: Pictures,
    pub takes_links: bool,
    /// Arguments of its own, which it adds to every schema and then forwards.
    pub added_arguments: &'static [&'static str],
}

/// A client that gave a name which is not in the table. Python's MCP library calls itself `mcp`
/// for every framework built on it, so those are among them.
const OTHER: Client = Client {
    name: "",
    product: None,
    models: &[""],
    text_bytes: None,
    lines: None,
    pictures: Pictures::MayBeDropped,
    takes_links: false,
    added_arguments: &[],
};

const GEMINI_ARGUMENTS: &[&str] = &["wait_for_previous"];

/// A request that says nothing of its client. It may be Gemini CLI's, whose `User-Agent` is Node's.
const UNNAMED: Client = Client {
    added_arguments: GEMINI_ARGUMENTS,
    ..OTHER
};

const CODEX: Client = Client {
    name: "codex-mcp-client",
    product: Some("codex-mcp-client"),
    // For a model that it has no figures for, such as a local one, it cuts at 12,000 bytes.
    text_bytes: Some(9_600),
    pictures: Pictures::Arrive,
    ..OTHER
};

/// The first row that fits holds.
const KNOWN: [Client; 7] = [
    Client {
        name: "openclaw-bundle-mcp",
        // It cuts at 16,000 characters for most models, and counts a Chinese one, of three bytes, as four.
        text_bytes: Some(12_000),
        ..OTHER
    },
    Client {
        name: "claude-code",
        product: Some("claude-code"),
        // It replaces an answer of over 50,000 characters or 25,000 tokens.
        text_bytes: Some(40_000),
        pictures: Pictures::Arrive,
        takes_links: true,
        ..OTHER
    },
    Client {
        models: &["gpt-5.5", "gpt-5.6", "gpt-6", "gpt-daybreak"],
        // For those it cuts at 10,000 tokens, which it takes to be 40,000 bytes, with JSON's escapes.
        text_bytes: Some(32_000),
        ..CODEX
    },
    CODEX,
    Client {
        name: "opencode",
        product: Some("opencode"),
        // It keeps the first 50 KiB or 2,000 lines, and puts a blank line between two blocks.
        text_bytes: Some(50_000),
        lines: Some(1_990),
        pictures: Pictures::Arrive,
        ..OTHER
    },
    Client {
        name: "gemini-cli-mcp-client",
        // It cuts an answer of one block at 40,000 characters.
        text_bytes: Some(39_000),
        pictures: Pictures::Arrive,
        takes_links: true,
        added_arguments: GEMINI_ARGUMENTS,
        ..OTHER
    },
    Client {
        name: "ai-sdk-mcp-client",
        product: Some("ai-sdk"),
        // With Chat Completions it writes a picture into the prompt as text.
        pictures: Pictures::LeftOut,
        ..OTHER
    },
];

impl Client {
    /// Over HTTP before revision 2026-07-28, a call has only a `User-Agent`.
    pub fn identify(
        name: Option<&str>,
        user_agent: Option<&str>,
        model: Option<&str>,
    ) -> &'static Self {
        let product = user_agent.and_then(|agent| agent.split(['/', ' ']).next());
        let rows = || {
            KNOWN.iter().filter(|row| {
                model.is_none_or(|model| row.models.iter().any(|start| model.starts_with(start)))
            })
        };
        let by_name = || rows().find(|row| Some(row.name) == name);
        let by_product = || rows().find(|row| product.is_some() && row.product == product);
        let unknown = if name.is_some() { &OTHER } else { &UNNAMED };
        by_name().or_else(by_product).unwrap_or(unknown)
    }
}
