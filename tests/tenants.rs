//! Signed tokens.

use crate::support::jwt::signed;
use crate::support::tenants::{
    KEY, TENANTS, claims, command, now, reload, said, serve, status, token, tools,
};
use crate::support::{Ran, assert_has, eventually};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use std::fs;

#[test]
fn a_fresh_token_uploads_reads_attaches_fetches_and_acknowledges_and_no_other_tenant_can() {
    let (scratch, server) = serve(TENANTS);
    let [own, other] = ["acme", "globex"].map(|name| {
        let arguments = [
            "token",
            "--workspace",
            name,
            "--caller",
            "chat-7",
            "--ingest",
            "--outbox",
            "--for",
            "5m",
        ];
        Ran::from(&mut command(&scratch, &arguments))
            .exits(0)
            .out
            .trim()
            .to_owned()
    });
    let path = server
        .post(&own, "/ingest?name=M%C3%A4rz.txt", b"bill")
        .json()["path"]
        .take();
    assert_has(
        said(&server, &own, "read", json!({ "path": path })),
        &["bill"],
    );
    assert_has(
        said(
            &server,
            &own,
            "attach_file",
            json!({ "path": path, "target": "t" }),
        ),
        &["queued"],
    );
    let listed = server.send_with(&own, "GET /outbox").json();
    let entry = &listed["entries"][0];
    assert_eq!(
        (&entry["caller"], &entry["target"], listed.get("next")),
        (&json!("chat-7"), &json!("t"), None)
    );
    let id = entry["id"].as_str().unwrap();
    let (fetch, acknowledge) = (format!("GET /outbox/{id}"), format!("DELETE /outbox/{id}"));

    for path in [path.clone(), json!("../acme/uploads/M\u{e4}rz.txt")] {
        assert_has(
            said(&server, &other, "read", json!({ "path": path })),
            &["error["],
        );
    }
    assert_eq!(
        server.send_with(&other, "GET /outbox").json(),
        json!({ "entries": [] })
    );
    assert!(
        server.request(
            &other,
            "resources/read",
            json!({ "uri": format!("filecell://outbox/{id}") })
        )["error"]
            .is_object()
    );
    let without_claim = token(json!({}));
    for (token, count) in [(&without_claim, 1), (&token(json!({ "sub": "chat-8" })), 0)] {
        let listed = server.request(token, "resources/list", json!({}));
        assert_eq!(
            listed["result"]["resources"].as_array().unwrap().len(),
            count
        );
    }
    let uri = json!({ "uri": format!("filecell://outbox/{id}") });
    assert!(
        server.request(&token(json!({ "sub": "chat-8" })), "resources/read", uri)["error"]
            .is_object()
    );
    for line in [&fetch, &acknowledge] {
        assert_eq!(
            [&other, &without_claim].map(|token| server.send_with(token, line).status()),
            [404, 403]
        );
    }
    assert_has(
        server.metrics(),
        &["filecell_outbox_entries 1\n", "filecell_calls_queued 0\n"],
    );

    let fetched = server.send_with(&own, &fetch);
    assert_eq!(
        (&fetched.body[..], &*fetched.headers["content-type"]),
        (&b"bill"[..], "text/plain")
    );
    assert_eq!(
        [&acknowledge, &acknowledge, &fetch].map(|line| server.send_with(&own, line).status()),
        [204, 404, 404]
    );
    assert!(scratch.in_state("outbox").is_empty());
    let mut records = scratch.records();
    records.retain(|record| record["workspace"] == "tenant:acme" && record["outcome"] == "ok");
    assert!(records.iter().all(|record| record["caller"] == "chat-7"));
    assert_eq!(
        Vec::from_iter(
            records
                .iter()
                .map(|record| record["event"].as_str().unwrap())
        ),
        [
            "media.ingested",
            "tool.call",
            "tool.call",
            "attachment.fetched",
            "attachment.delivered"
        ]
    );
}

#[test]
fn a_bad_token_gets_401_and_only_the_operator_learns_why() {
    let (scratch, server) = serve(TENANTS);
    let valid = claims(json!({}));
    let unsigned = signed("none", b"", &valid);
    for (bad, cause) in [
        (token(json!({ "exp": now() - 2 })), "has expired"),
        (token(json!({ "exp": null })), "no exp claim"),
        (token(json!({ "exp": now() * 1000 })), "in milliseconds"),
        (token(json!({ "nbf": now() + 300 })), "not valid yet"),
        (token(json!({ "aud": "billing" })), "another audience"),
        (token(json!({ "aud": null })), "no aud claim"),
        (token(json!({ "sub": null })), "missing field `sub`"),
        (
            token(json!({ "workspace": "../state" })),
            "tenant \"../state\"",
        ),
        (token(json!({ "workspace": "Acme" })), "tenant \"Acme\""),
        (token(json!({ "text": "1" })), "limit \"text\""),
        (signed("HS256", b"another key", &valid), "signature"),
        (
            signed("HS512", KEY.as_bytes(), &valid),
            "its algorithm, HS512",
        ),
        (
            unsigned[..=unsigned.rfind('.').unwrap()].into(),
            "nor a signed JWT",
        ),
    ] {
        let answer = server.send_with(&bad, "GET /outbox");
        assert_eq!(
            (answer.status(), &answer.body[..]),
            (
                401,
                &b"a valid bearer token is needed in the Authorization header\n"[..]
            )
        );
        eventually(cause, || server.diagnostics().contains(cause));
        assert!(!server.diagnostics().contains(&bad));
    }
    assert_eq!(
        status(
            &server,
            &token(json!({ "aud": ["billing", "filecell"], "nbf": now() + 5 }))
        ),
        200
    );
    assert_eq!(fs::read_dir(&scratch.root).unwrap().count(), 0);
}

#[test]
fn a_public_key_fixes_its_algorithm() {
    let made: Value = include_str!("public_keys.json").parse().unwrap();
    let mut keys = made["keys"].as_array().unwrap().clone();
    let modulus = URL_SAFE_NO_PAD.decode(keys[0]["n"].as_str().unwrap());
    keys.push(json!({ "kty": "oct", "k": URL_SAFE_NO_PAD.encode(KEY) }));
    let (scratch, server) = serve(TENANTS);
    scratch.beside("keys.json", json!({ "keys": keys }).to_string());
    reload(
        &scratch,
        &server,
        "[tenants]\nroot = 'ws'\njwks = 'keys.json'",
    );
    let other = URL_SAFE_NO_PAD.encode(claims(json!({ "workspace": "globex" })).to_string());
    for valid in made["tokens"].as_array().unwrap() {
        let valid = valid.as_str().unwrap();
        let forged = valid.replace(valid.split('.').nth(1).unwrap(), &other);
        let statuses = [valid, &forged].map(|token| status(&server, token));
        assert_eq!(statuses, [200, 401], "{valid}");
    }
    let with_secrets = [
        signed("HS256", &modulus.unwrap(), &claims(json!({}))),
        token(json!({})),
    ];
    assert_eq!(with_secrets.map(|token| status(&server, &token)), [401; 2]);
}

#[test]
fn a_weak_key_is_refused() {
    let made: Value = include_str!("public_keys.json").parse().unwrap();
    let (scratch, server) = serve(TENANTS);
    scratch.beside("short", &KEY[1..]);
    scratch.beside("keys.json", json!({ "keys": [made["weak"]] }).to_string());
    for (key, cause) in [
        ("key = { file = 'short' }", "shorter than 32 bytes"),
        ("jwks = 'keys.json'", "RSA key of 1024 bits"),
    ] {
        reload(&scratch, &server, &format!("[tenants]\nroot = 'ws'\n{key}"));
        assert_has(server.diagnostics(), &[cause]);
        assert_eq!(status(&server, &token(json!({}))), 200);
    }
}

#[test]
fn an_issuer_that_is_configured_must_be_in_the_token() {
    let (scratch, server) = serve(&format!("{TENANTS}issuer = 'gateway'"));
    let statuses = [json!("gateway"), json!("other"), Value::Null]
        .map(|issuer| status(&server, &token(json!({ "iss": issuer }))));
    assert_eq!(statuses, [200, 401, 401]);
    let made = Ran::from(&mut command(
        &scratch,
        &["token", "--workspace", "acme", "--caller", "c"],
    ));
    assert_eq!(status(&server, made.exits(0).out.trim()), 200);
}

#[test]
fn a_server_whose_tenants_root_is_missing_is_not_ready() {
    let (scratch, server) = serve(TENANTS);
    let probe = || ["GET /healthz", "GET /readyz"].map(|line| server.send(line, &[], b"").status());
    let away = scratch.base.join("away");
    fs::rename(&scratch.root, &away).unwrap();
    assert_eq!(probe(), [200, 503]);
    fs::rename(&away, &scratch.root).unwrap();
    assert_eq!(probe(), [200, 200]);
}

#[test]
fn a_token_narrows_and_never_widens() {
    let (scratch, server) = serve(&format!(
        "offer = ['read', 'search']\nlimits = {{ text = '4KiB' }}\n{TENANTS}"
    ));
    scratch.write("acme/a", "x\n".repeat(9000));
    assert_eq!(
        tools(
            &server,
            &token(json!({ "offer": ["read", "list_files", "write_file", "invented"] }))
        ),
        ["read"]
    );
    for (text, sizes) in [(json!("1MiB"), 2049..4097), (json!(2048), 1000..2049)] {
        let answer = said(
            &server,
            &token(json!({ "text": text })),
            "read",
            json!({ "path": "a" }),
        );
        assert!(sizes.contains(&answer.len()), "{}", answer.len());
    }
    assert_eq!(
        server
            .post(&token(json!({})), "/ingest?name=a", b"x")
            .status(),
        403
    );
}

#[test]
fn a_tenants_folder_is_never_a_link_and_its_name_is_its_own() {
    let (scratch, server) = serve(&format!("allow_manage = true\n{TENANTS}"));
    scratch.write("acme/a", "secret");
    std::os::unix::fs::symlink("acme", scratch.root.join("globex")).unwrap();
    assert_has(
        said(
            &server,
            &token(json!({ "workspace": "globex" })),
            "read",
            json!({ "path": "a" }),
        ),
        &["error[unavailable]"],
    );

    assert_has(
        said(
            &server,
            &token(json!({})),
            "delete_file",
            json!({ "path": "a" }),
        ),
        &["Deleted"],
    );
    Ran::from(&mut command(&scratch, &["undo", "--workspace", "ws/acme"])).exits(1);
    Ran::from(&mut command(
        &scratch,
        &["undo", "--workspace", "tenant:acme"],
    ))
    .exits(0);
    for (config, cause) in [
        (
            format!("state = 'state'\nworkspaces.'tenant:acme'.path = 'ws'\n{TENANTS}"),
            "pass for a tenant's",
        ),
        (
            format!("state = 'ws/state'\n{TENANTS}"),
            "must not be inside it",
        ),
        (TENANTS.into(), "needs state"),
        ("state = 'state'\ntenants.root = 'ws'".into(), "needs a key"),
    ] {
        scratch.beside("c.toml", config);
        assert_has(
            Ran::from(&mut command(&scratch, &["serve", "--http", "0"]))
                .exits(2)
                .err,
            &[cause],
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_tenant_holds_no_descriptor() {
    let (scratch, server) = serve(TENANTS);
    for number in 0..20 {
        assert_has(
            said(
                &server,
                &token(json!({ "workspace": format!("t{number}") })),
                "list_files",
                json!({}),
            ),
            &["empty"],
        );
    }
    eventually("no tenant's folder is open", || {
        let mut descriptors = fs::read_dir(format!("/proc/{}/fd", server.child.id()))
            .unwrap()
            .flatten();
        descriptors.all(|fd| {
            !fs::read_link(fd.path()).is_ok_and(|target| target.starts_with(&scratch.root))
        })
    });
}

#[test]
fn a_trace_goes_into_the_record_if_it_is_well_formed() {
    const TRACE: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    let (scratch, server) = serve(TENANTS);
    let bearer = format!("Bearer {}", token(json!({})));
    let zeros = TRACE.replace("00f067aa0ba902b7", &"0".repeat(16));
    for (header, meta) in [
        (TRACE, json!({})),
        (&zeros, json!({})),
        ("x", json!({ "traceparent": TRACE })),
    ] {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "list_files", "_meta": meta } });
        server.send(
            "POST /mcp",
            &[("Authorization", &bearer), ("traceparent", header)],
            call.to_string().as_bytes(),
        );
    }
    assert_eq!(scratch.logged("traceparent"), [TRACE, "", TRACE]);
}
