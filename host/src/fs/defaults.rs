//! What is denied unless the operator says otherwise, in gitignore syntax.

/// The well-known homes of credentials. Editors' copies of these files are denied with them.
pub(super) const DENIED: &[&str] = &[
    // Environment files.
    ".env",
    ".env.*",
    "!.env.example",
    "*.env",
    ".envrc",
    // Private keys. Those in `.pem` and `.key` files are told from certificates by their content.
    ".ssh/",
    ".gnupg/",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "**/config/master.key",
    // Git and its hosts. A remote's URL can hold a token.
    "**/.git/config",
    "**/.git/config.worktree",
    "**/.git/modules/**/config",
    ".git-credentials",
    "**/.config/git/credentials",
    "**/.config/gh/hosts.yml",
    // Clouds and clusters.
    ".aws/",
    ".azure/",
    ".kube/",
    "**/.config/gcloud/",
    "**/.docker/config.json",
    ".dockercfg",
    ".s3cfg",
    ".vault-token",
    "credentials.tfrc.json",
    // Registries and databases.
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    "**/.cargo/credentials",
    "**/.cargo/credentials.toml",
    "**/.gem/credentials",
    ".pgpass",
    ".my.cnf",
    // Agents' own logins.
    "**/.claude/.credentials.json",
    "**/.codex/auth.json",
    "**/.gemini/oauth_creds.json",
];

/// What makes git, a shell or an agent's client run code unasked.
pub(super) const DENIED_FOR_WRITING: &[&str] = &[
    // With no slash, because in a worktree `.git` is a file that names the directory.
    ".git",
    ".gitconfig",
    "**/.config/git/",
    ".githooks/",
    ".husky/",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    // Shells and sessions.
    ".profile",
    ".bashrc",
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".zshrc",
    ".zshenv",
    ".zlogin",
    ".zlogout",
    ".zprofile",
    ".cshrc",
    ".kshrc",
    ".tcshrc",
    "**/.config/fish/",
    "**/.config/autostart/",
    "**/.config/systemd/",
    // Agents' clients and editors.
    ".mcp.json",
    ".claude.json",
    "**/.claude/settings*.json",
    "**/.claude/hooks/",
    "**/.codex/config.toml",
    "**/.cursor/hooks.json",
    "**/.cursor/mcp.json",
    "**/.gemini/settings.json",
    "opencode.json",
    "opencode.jsonc",
    "**/.opencode/plugin/",
    "**/.opencode/plugins/",
    "**/.vscode/mcp.json",
    "**/.vscode/settings.json",
    "**/.vscode/tasks.json",
];

/// Denied folders whose files are often links to a folder of dotfiles or scripts.
pub(super) const FOLDERS_OF_LINKS: &[&str] = &[
    "/.aws",
    "/.git/hooks",
    "/.githooks",
    "/.gnupg",
    "/.husky",
    "/.kube",
    "/.ssh",
];
