//! A running server: reloading it, and whether it is ready.

use crate::support::jwt::signed;
use crate::support::tenants::{
    TENANTS, claims, command, reload, said, serve, status, token, tools,
};
use crate::support::{Ran, assert_has, eventually, guest, sha256};
use serde_json::json;
use std::fs;

#[test]
fn a_reload_swaps_the_settings_while_a_call_goes_on_and_a_bad_file_changes_nothing() {
    let entry = |name: &str| {
        format!(
            "[workspaces.{name}]\npath = 'ws/{name}'\n[[token]]\nsha256 = '{}'\nworkspace = '{name}'\ncaller = 'c'\n",
            sha256(name)
        )
    };
    let (scratch, server) = serve(&format!(
        "tool = [{{ path = {:?} }}]\n{}{}",
        guest("hostile"),
        entry("old"),
        entry("late")
    ));
    scratch.write("old/a", "x");
    scratch.write("new/a", "x");
    assert_has(
        said(&server, "late", "list_files", json!({})),
        &["error[unavailable]"],
    );
    scratch.write("late/a", "x");
    assert_has(said(&server, "late", "list_files", json!({})), &["1 entry"]);

    std::thread::scope(|scope| {
        let call = scope.spawn(|| {
            said(
                &server,
                "old",
                "hostile",
                json!({ "mode": "sleep", "amount": 1500 }),
            )
        });
        eventually("the call is under way", || {
            call.is_finished() || server.metrics().contains("calls_under_way 1")
        });
        reload(
            &scratch,
            &server,
            &format!(
                "allow_write = true\nlimits = {{ write = 2, concurrency = 3 }}\n{}{}",
                entry("new"),
                entry("gone")
            ),
        );
        assert_has(call.join().unwrap(), &["done"]);
    });
    let is_new = || {
        assert_eq!([status(&server, "old"), status(&server, "new")], [401, 200]);
        assert!(!tools(&server, "new").contains(&"hostile".into()));
        assert_has(
            said(
                &server,
                "new",
                "write_file",
                json!({ "path": "b", "content": "xyz" }),
            ),
            &["write limit of 2"],
        );
    };
    is_new();
    reload(&scratch, &server, "alow_write = true");
    is_new();
    assert_has(
        server.diagnostics(),
        &[
            "until a restart: concurrency",
            "old settings stay",
            "alow_write",
        ],
    );
    assert_has(
        server.metrics(),
        &[
            "reloads_total{outcome=\"failed\"} 1",
            "reloads_total{outcome=\"ok\"} 1",
        ],
    );
    scratch.run(&["audit", "verify"]).exits(0);
}

#[test]
fn two_keys_can_overlap_and_taking_one_away_revokes_its_tokens() {
    let (scratch, server) = serve(TENANTS);
    scratch.beside("next", "n".repeat(32));
    let tokens = [
        token(json!({})),
        signed("HS256", "n".repeat(32).as_bytes(), &claims(json!({}))),
    ];
    for (keys, expected) in [
        ("[{ file = 'next' }, { file = 'key' }]", [200, 200]),
        ("{ file = 'next' }", [401, 200]),
    ] {
        reload(
            &scratch,
            &server,
            &format!("[tenants]\nroot = 'ws'\nkey = {keys}"),
        );
        assert_eq!(
            tokens.each_ref().map(|token| status(&server, token)),
            expected
        );
    }
}

#[test]
fn a_server_whose_log_cannot_be_written_is_not_ready_until_it_can() {
    let (scratch, server) = serve(TENANTS);
    let ready = || server.send("GET /readyz", &[], b"").status();
    assert_eq!(ready(), 200);
    let audit = scratch.state.join("audit");
    fs::remove_dir_all(&audit).unwrap();
    fs::write(&audit, "").unwrap();
    assert_eq!(ready(), 503);
    fs::remove_file(&audit).unwrap();
    assert_eq!(ready(), 200);
}

#[test]
fn a_volume_that_is_away_neither_stops_a_reload_nor_comes_back_empty() {
    let (scratch, server) = serve(TENANTS);
    let config = format!("mounts.kb = 'shared'\n{TENANTS}");
    reload(&scratch, &server, &config);
    scratch.write("../shared/a", "x");
    reload(&scratch, &server, &config);
    for folder in ["ws", "shared"] {
        fs::remove_dir_all(scratch.base.join(folder)).unwrap();
    }
    reload(&scratch, &server, &config);
    assert_has(
        server.metrics(),
        &["outcome=\"failed\"} 1", "reloads_total{outcome=\"ok\"} 2"],
    );
    assert_has(
        said(&server, &token(json!({})), "list_files", json!({})),
        &["error[unavailable]"],
    );
    assert!(!scratch.root.exists());
    assert_has(
        Ran::from(&mut command(&scratch, &["doctor"])).exits(0).out,
        &["outbox", "tenant:NAME"],
    );
}
