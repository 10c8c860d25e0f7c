//! With no flags, credentials stay in, and nothing that runs unasked can be written.

use crate::support::archives::{gzip, mail, tar, zip};
use crate::support::{Scratch, assert_has, host_builder, joined, pages, payload};
use filecell::{ErrorCode, Workspace};
use serde_json::{Value, json};
use std::os::unix::fs::symlink;

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nSECRET\n-----END PRIVATE KEY-----\n";
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nPUBLIC\n-----END CERTIFICATE-----\n";

async fn is_denied(workspace: &Workspace, tool: &str, arguments: Value) -> bool {
    match workspace.call("test", tool, arguments).await {
        Ok(_) => false,
        Err(error) if error.code == ErrorCode::Denied => true,
        Err(error) => panic!("{error}"),
    }
}

/// No tool gives out any of `secret`, and each of `open` can be read.
async fn check_reading(workspace: &Workspace, secret: &[&str], open: &[&str]) {
    for path in secret {
        for tool in ["read", "attach_file"] {
            assert!(
                is_denied(workspace, tool, json!({ "path": path })).await,
                "{tool} {path}"
            );
        }
    }
    for path in open {
        assert!(
            !is_denied(workspace, "read", json!({ "path": path })).await,
            "{path}"
        );
    }
    let found = joined(&pages(workspace, "search", json!({ "pattern": "SECRET" })).await);
    assert_eq!(found, "");
}

async fn is_read_only(workspace: &Workspace, path: &str) -> bool {
    let arguments = json!({ "path": path, "content": "x", "overwrite": true });
    is_denied(workspace, "write_file", arguments).await
}

#[tokio::test]
async fn the_usual_credentials_and_editors_copies_of_them_are_denied() {
    #[rustfmt::skip]
    let secret = [
        ".git/config", "sub/.git/config", ".git/modules/m/config", ".git-credentials", ".aws/credentials",
        ".kube/config", ".gnupg/secring", ".docker/config.json", ".netrc", ".npmrc", ".pypirc", ".pgpass",
        ".envrc", "prod.env", "id_rsa", "keys/id_ed25519", "a.p12", "b.PFX",
        ".env~", "#.env#", ".npmrc.bak", ".prod.env.swp", "id_rsa.old", ".docker/config.json.orig",
        ".env-prod", ".env (1)", ".env - Copy", ".npmrc.1", ".npmrc.~2~", ".npmrc.xz", ".aws.bak/credentials", "bare.git/config",
    ];
    let open = [
        ".env.example",
        "id_rsa.pub",
        ".git/HEAD",
        "config",
        "docker/config.json",
        "notes.txt~",
    ];
    let scratch = Scratch::new();
    for (names, content) in [(&secret[..], "SECRET"), (&open, "PUBLIC")] {
        for name in names {
            scratch.write(name, content);
        }
    }
    check_reading(&scratch.with_limits(&[]).await, &secret, &open).await;
}

#[tokio::test]
async fn a_private_key_is_told_from_a_certificate_by_its_content() {
    let scratch = Scratch::new();
    let utf16 = Vec::from_iter(KEY.encode_utf16().flat_map(u16::to_le_bytes));
    scratch.write("a.pem", KEY);
    scratch.write("chain.PEM", CERTIFICATE.repeat(500) + KEY);
    scratch.write("windows.key", [b"\xff\xfe", &utf16[..]].concat());
    scratch.write("id_rsa_work", KEY);
    let by_name = [
        "deploy_key",
        "ssh_host_rsa_key",
        "server.key.1",
        "service-account.json",
    ];
    for name in by_name {
        scratch.write(name, KEY);
    }
    scratch.write(
        "test_rsa.py",
        "assert text.startswith('-----BEGIN PRIVATE KEY-----')",
    );
    scratch.write("certs/real", KEY);
    symlink("certs/real", scratch.root.join("tls.pem")).unwrap();
    scratch.write("a.pem.gz", gzip(KEY.as_bytes()));
    scratch.write("a.zip", zip(&[("k.key", KEY), ("c.pem", CERTIFICATE)]));
    scratch.write("c.pem", CERTIFICATE);
    scratch.write("talk.key", include_bytes!("fixtures/letter.pages"));
    symlink("a.pem", scratch.root.join("link.txt")).unwrap();
    let workspace = scratch.managed(&[]).await;
    let secret = [
        "a.pem",
        "chain.PEM",
        "windows.key",
        "id_rsa_work",
        "a.pem.gz",
        "a.zip/k.key",
        "link.txt",
    ];
    check_reading(&workspace, &secret, &["c.pem", "a.zip/c.pem", "talk.key"]).await;
    check_reading(
        &workspace,
        &[&by_name[..], &["certs/real"]].concat(),
        &["test_rsa.py"],
    )
    .await;
    assert!(
        is_denied(
            &workspace,
            "move_file",
            json!({ "path": "a.pem", "to": "a.txt" })
        )
        .await
    );

    let lifted = scratch.open(host_builder().deny("!a.pem")).await;
    assert!(!is_denied(&lifted, "read", json!({ "path": "a.pem" })).await);
}

#[tokio::test]
async fn what_runs_unasked_cannot_be_written() {
    let scratch = Scratch::new();
    scratch.write(".git/config", "[core]\n\thooksPath = tools/git # ours\n");
    scratch.write("tools/git/pre-commit", "");
    symlink("../lint.sh", scratch.root.join("tools/git/pre-push")).unwrap();
    scratch.write(
        "a/b/.git/config",
        "[core] hookspath = \"ci hooks/\"\n[include]\npath = ../git.inc",
    );
    let workspace = scratch.managed(&[]).await;
    #[rustfmt::skip]
    let paths = [
        ".git/hooks/pre-commit", ".githooks/pre-push", ".husky/pre-commit", "tools/git/pre-commit", "tools/git/new",
        ".mcp.json", "app/.claude/settings.local.json", ".gitconfig", ".bashrc", ".vscode/tasks.json",
        "tools/lint.sh", "a/b/ci hooks/pre-commit", "a/b/git.inc", "lefthook.yaml",
    ];
    for path in paths {
        assert!(is_read_only(&workspace, path).await, "{path}");
    }
    for path in ["hooks/use_user.ts", "tools/build.sh", "settings.json"] {
        assert!(!is_read_only(&workspace, path).await, "{path}");
    }
    assert!(
        is_denied(
            &workspace,
            "move_file",
            json!({ "path": "tools", "to": "other" })
        )
        .await
    );
    let lifted = host_builder().allow_write(true).deny_writing("!tools/git/");
    assert!(!is_read_only(&scratch.open(lifted).await, "tools/git/pre-commit").await);
}

#[tokio::test]
async fn a_denied_link_denies_what_it_leads_to() {
    let scratch = Scratch::new();
    let secret = ["config/production", "vault/id", "shared/token", "later"];
    for path in &secret[..3] {
        scratch.write(path, "SECRET");
    }
    let open = ["config/other", "deploy/notes", "dotfiles/rc"];
    for path in open {
        scratch.write(path, "PUBLIC");
    }
    for (link, target) in [
        (".env", "config/production"),
        (".ssh", "vault"),
        ("deploy/token", "../shared/token"),
        (".bashrc", "dotfiles/rc"),
    ] {
        symlink(target, scratch.root.join(link)).unwrap();
    }
    let host = host_builder().allow_write(true).allow_manage(true);
    let workspace = scratch.open(host.deny("deploy/token")).await;
    check_reading(&workspace, &secret[..3], &open).await;

    // A link that is made while the host runs counts too.
    scratch.write("later", "SECRET");
    symlink("later", scratch.root.join(".npmrc")).unwrap();
    check_reading(&workspace, &secret, &open).await;
    for path in secret.into_iter().chain(["dotfiles/rc"]) {
        assert!(is_read_only(&workspace, path).await, "{path}");
    }
    assert!(
        is_denied(
            &workspace,
            "move_file",
            json!({ "path": "config", "to": "open" })
        )
        .await
    );
}

#[tokio::test]
async fn a_container_with_a_denied_member_gives_only_its_other_members() {
    let members = [(".env", b"SECRET".to_vec()), ("a.txt", b"PUBLIC".to_vec())];
    let nested = [("in.zip", zip(&members)), members[1].clone()];
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[]).await;
    for (path, bytes) in [
        ("a.zip", zip(&members)),
        ("a.tar", tar(&members)),
        ("a.tar.gz", gzip(&tar(&members))),
        ("a.eml", mail(&members)),
        ("nested.eml", mail(&nested)),
        ("zip named otherwise.dat", zip(&members)),
    ] {
        scratch.write(path, bytes);
        let error = workspace
            .call("test", "attach_file", json!({ "path": path }))
            .await
            .unwrap_err();
        assert_has(error.message, &["error[denied]", "holds a file"]);
        let member = workspace
            .call("test", "read", json!({ "path": format!("{path}/a.txt") }))
            .await;
        assert_eq!(payload(&member.unwrap()), "PUBLIC");
    }
    symlink("a.eml", scratch.root.join("link.txt")).unwrap();
    assert!(is_denied(&workspace, "read", json!({ "path": "link.txt" })).await);
    for (to, is_hiding) in [("a.txt", true), ("old/b.eml", false)] {
        let arguments = json!({ "path": "a.eml", "to": to });
        assert_eq!(
            is_denied(&workspace, "move_file", arguments).await,
            is_hiding
        );
    }
}

#[tokio::test]
async fn a_container_that_is_too_deep_to_check_is_not_attached() {
    let scratch = Scratch::new();
    let nested = (0..5).fold(b"x".to_vec(), |inner, _| zip(&[("in", inner)]));
    scratch.write("a.zip", nested);
    let workspace = scratch.with_limits(&[]).await;
    let error = workspace
        .call("test", "attach_file", json!({ "path": "a.zip" }))
        .await
        .unwrap_err();
    assert_has(
        error.message,
        &["error[denied]", "could not be checked", "nesting"],
    );
}

#[tokio::test]
async fn a_member_is_denied_under_any_of_its_spellings() {
    let scratch = Scratch::new();
    scratch.write(
        "a.eml",
        "From: a@example.org\nSubject: Files\nContent-Type: multipart/mixed; boundary=B\n\n--B\n\nHello\n--B\n\
         Content-Type: application/octet-stream; name=\".env\"\n\
         Content-Disposition: attachment; filename=\"notes.txt\"\n\nSECRET\n--B--\n",
    );
    check_reading(
        &scratch.with_limits(&[]).await,
        &["a.eml/notes.txt"],
        &["a.eml"],
    )
    .await;
}
