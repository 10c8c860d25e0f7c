//! Each misbehaviour ends in the right error or cut, and the next call works.

use crate::support::{Scratch, assert_has, files, guest, host_builder, limits, notes, payload};
use filecell::{Component, Content, ErrorCode, Reply, ToolError, Workspace};
use serde_json::{Value, json};

pub async fn hostile(scratch: &Scratch, pairs: &[(&str, &str)]) -> Workspace {
    scratch
        .open(
            host_builder()
                .limits(limits(pairs))
                .component(Component::file(guest("hostile"))),
        )
        .await
}

async fn call(workspace: &Workspace, arguments: Value) -> Result<Reply, ToolError> {
    let outcome = workspace.call("test", "hostile", arguments).await;
    assert_eq!(
        payload(&workspace.call("test", "hostile", json!({})).await.unwrap()),
        "done"
    );
    outcome
}

async fn assert_ends(pairs: &[(&str, &str)], arguments: Value, code: ErrorCode, words: &[&str]) {
    let scratch = Scratch::new();
    (0..300).for_each(|number| drop(scratch.write(&format!("{number:0200}"), "")));
    let error = call(&hostile(&scratch, pairs).await, arguments)
        .await
        .unwrap_err();
    assert_eq!(
        (error.code, error.retryable, &*error.tool),
        (code, false, "hostile"),
        "{error}"
    );
    assert_has(&error.message, words);
    assert_eq!(scratch.logged("outcome"), [code.as_str(), "ok"]);
}

#[tokio::test]
async fn a_loop_times_out() {
    assert_ends(
        &[("time", "1s")],
        json!({ "mode": "spin" }),
        ErrorCode::Timeout,
        &["1 s time limit"],
    )
    .await;
}

#[tokio::test]
async fn a_sleep_times_out() {
    assert_ends(
        &[("time", "1s")],
        json!({ "mode": "sleep", "amount": 3_600_000 }),
        ErrorCode::Timeout,
        &["1 s"],
    )
    .await;
}

#[tokio::test]
async fn growth_meets_the_memory_limit() {
    assert_ends(
        &[],
        json!({ "mode": "grow" }),
        ErrorCode::ResourceLimit,
        &["memory limit of 128 MiB"],
    )
    .await;
}

#[tokio::test]
async fn listings_held_by_the_host_count_as_the_guests_memory() {
    assert_ends(
        &[("memory", "8MiB")],
        json!({ "mode": "hoard listings" }),
        ErrorCode::ResourceLimit,
        &["memory limit of 8 MiB"],
    )
    .await;
}

#[tokio::test]
async fn a_stack_overflow_is_a_crash() {
    assert_ends(
        &[],
        json!({ "mode": "recurse" }),
        ErrorCode::ToolCrashed,
        &["stack"],
    )
    .await;
}

#[tokio::test]
async fn a_read_outside_its_memory_is_a_crash() {
    assert_ends(&[], json!({ "mode": "stray" }), ErrorCode::ToolCrashed, &[]).await;
}

#[tokio::test]
async fn an_exit_is_a_crash() {
    assert_ends(
        &[],
        json!({ "mode": "exit" }),
        ErrorCode::ToolCrashed,
        &["exited"],
    )
    .await;
}

#[tokio::test]
async fn hoarded_handles_meet_their_limit() {
    assert_ends(
        &[],
        json!({ "mode": "hoard", "path": format!("{:0200}", 1) }),
        ErrorCode::ResourceLimit,
        &["handles limit of 256"],
    )
    .await;
}

#[tokio::test]
async fn a_huge_answer_is_not_even_copied() {
    assert_ends(
        &[],
        json!({ "mode": "overrun", "amount": 60 << 20 }),
        ErrorCode::ResourceLimit,
        &["reply limit of 8 MiB"],
    )
    .await;
}

#[tokio::test]
async fn oversized_arguments_never_reach_the_tool() {
    assert_ends(
        &[],
        json!({ "mode": "x".repeat(1 << 20) }),
        ErrorCode::TooLarge,
        &["arguments limit of 1 MiB"],
    )
    .await;
}

#[tokio::test]
async fn an_overrun_is_cut_keeps_its_notes_and_loses_its_next() {
    let scratch = Scratch::new();
    let reply = call(
        &hostile(&scratch, &[]).await,
        json!({ "mode": "overrun", "amount": 1_000_000 }),
    )
    .await
    .unwrap();
    assert!(
        payload(&reply).len() > 60_000
            && payload(&reply).len() + notes(&reply).len() <= 64 << 10
            && reply.next.is_none()
    );
    assert_has(
        notes(&reply),
        &[
            "A note.",
            "text limit of 64 KiB",
            &format!("{} bytes are missing", 1_000_000 - payload(&reply).len()),
        ],
    );
}

#[tokio::test]
async fn no_shape_of_answer_gets_past_the_reply_limit() {
    let scratch = Scratch::new();
    let mut rng = fastrand::Rng::with_seed(1);
    scratch.write(
        "noise.png",
        files::png(
            100,
            100,
            png::ColorType::Grayscale,
            &std::array::from_fn::<_, 10_000, _>(|_| rng.u8(..)),
        ),
    );
    let workspace = hostile(&scratch, &[("reply", "64KiB")]).await;
    for (mode, amount) in [
        ("control characters", 60_000),
        ("many blocks", 20_000),
        ("pictures", 9),
    ] {
        let reply = call(
            &workspace,
            json!({ "mode": mode, "amount": amount, "path": "/workspace/noise.png" }),
        )
        .await
        .unwrap();
        assert!(
            json!(reply).to_string().len() <= 64 << 10 && reply.content.len() > 1,
            "{mode}"
        );
        assert_has(notes(&reply), &["A note.", "reply limit of 64 KiB"]);
    }
}

#[tokio::test]
async fn a_picture_that_a_provider_would_refuse_is_left_out() {
    let scratch = Scratch::new();
    let workspace = hostile(&scratch, &[]).await;
    let whole = files::grey_png(9, 9);
    for (bytes, cause) in [
        (&files::grey_png(2001, 1)[..], "image-side limit of 2000"),
        (&whole[..40], "not a whole"),
        (b"text", "not a whole"),
    ] {
        scratch.write("a", bytes);
        let reply = call(
            &workspace,
            json!({ "mode": "pictures", "amount": 1, "path": "/workspace/a" }),
        )
        .await
        .unwrap();
        assert!(
            !reply
                .content
                .iter()
                .any(|block| matches!(block, Content::Image { .. }))
        );
        assert_has(notes(&reply), &[cause]);
    }
}

#[tokio::test]
async fn an_error_is_capped_and_cannot_steer_a_terminal() {
    let scratch = Scratch::new();
    let error = call(
        &hostile(&scratch, &[]).await,
        json!({ "mode": "long error", "amount": 100_000 }),
    )
    .await
    .unwrap_err();
    assert!(error.message.len() < 1000 && !error.message.contains('\u{1b}'));
}

#[tokio::test]
async fn a_tool_cannot_report_a_failure_that_only_the_host_can_know_of() {
    let scratch = Scratch::new();
    let error = call(
        &hostile(&scratch, &[]).await,
        json!({ "mode": "forged error" }),
    )
    .await;
    assert_eq!(error.unwrap_err().code, ErrorCode::ToolCrashed);
}

#[tokio::test]
async fn a_guest_has_the_workspace_to_read_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.write("a", "text");
    scratch.write(".env", "secret");
    let workspace = hostile(&scratch, &[]).await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (arguments, seen) in [
        (
            json!({ "mode": "surroundings" }),
            r#"["/workspace"] 0 0 """#,
        ),
        (
            json!({ "mode": "connect", "amount": listener.local_addr().unwrap().port() }),
            "false",
        ),
        (
            json!({ "mode": "std", "path": "/workspace/a" }),
            r#"["a"] Some("text") false"#,
        ),
        (
            json!({ "mode": "std", "path": "/workspace/.env" }),
            r#"["a"] None false"#,
        ),
    ] {
        assert_eq!(payload(&call(&workspace, arguments).await.unwrap()), seen);
    }
}

#[test]
fn what_a_guest_prints_goes_capped_to_the_operator_and_never_to_the_model() {
    let (scratch, tool) = (Scratch::new(), guest("hostile"));
    let run = |mode: &str| {
        scratch.run(&[
            "call",
            "hostile",
            mode,
            "amount=20000",
            "--json",
            "--tool",
            tool.to_str().unwrap(),
        ])
    };
    let panicked = run("mode=panic").exits(1);
    assert_eq!(panicked.json()["error"]["code"], "tool_crashed");
    assert!(panicked.err.contains("a secret for the operator") && !panicked.out.contains("secret"));
    let chatty = run("mode=print").exits(0);
    assert!(
        chatty.err.contains("chatter")
            && chatty.err.len() < 20_000
            && !chatty.err.contains('\u{1b}')
            && !chatty.out.contains("chatter")
    );
}
