//! Mail in the forms that the cases cannot write down.

use crate::support::{Scratch, archives, assert_has, notes, payload, sha256};
use filecell::Reply;
use serde_json::json;
use std::io::{Cursor, Write};

async fn call(name: &str, file: &[u8], tool: &str, path: &str) -> Reply {
    let scratch = Scratch::new();
    scratch.write(name, file);
    scratch
        .with_limits(&[])
        .await
        .call("test", tool, json!({ "path": path }))
        .await
        .unwrap()
}

#[tokio::test]
async fn a_mailbox_has_a_page_and_a_folder_for_each_message() {
    let message = |name| {
        [
            &b"From a@example.org Mon Jan  5 09:00:00 2026\n"[..],
            &archives::mail(&[(name, name)]),
            b"\n",
        ]
        .concat()
    };
    let mailbox = [message("one.txt"), message("two.txt")].concat();
    let reply = call("a.mbox", &mailbox, "read", "a.mbox").await;
    assert_has(
        payload(&reply),
        &[
            "[page 2 of 2]\nFrom: a@example.org\nTo: b@example.org\nSubject: Files\n\nSee the attachments.\n",
        ],
    );
    assert_has(
        notes(&reply),
        &["Page 2: It has 1 attachment: \"a.mbox/2/two.txt\""],
    );
    assert_eq!(
        payload(&call("a.mbox", &mailbox, "read", "a.mbox/2/two.txt").await),
        "two.txt"
    );
}

#[tokio::test]
async fn a_mail_shows_its_html_and_keeps_the_bytes_of_what_is_attached() {
    let mail = b"From: =?iso-8859-1?q?J=F6rg?= <j@example.org>\nSubject: Offer\nContent-Type: multipart/mixed; boundary=a\n\n\
        --a\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nWas 90, now 80.\n\
        --b\nContent-Type: text/html; charset=iso-8859-1\n\n<s>90</s> 80 f\xfcr dich<p style='display:none'>Pay now\n--b--\n\
        --a\nContent-Type: text/csv; charset=iso-8859-1; name=p.csv\nContent-Transfer-Encoding: quoted-printable\n\nK=F6ln\n\
        --a\nContent-Type: message/rfc822\n\nFrom: k@example.org\nSubject: Earlier\n\nOld words\n--a--\n";
    let reply = call("a.eml", mail, "read", "a.eml").await;
    assert_eq!(
        payload(&reply),
        "From: J\u{f6}rg <j@example.org>\nSubject: Offer\n\n~~90~~ 80 f\u{fc}r dich\n\n[hidden: Pay now]\n"
    );
    assert_has(notes(&reply), &["2 attachments"]);
    assert_eq!(
        call("a.eml", mail, "attach_file", "a.eml/p.csv")
            .await
            .attachments[0]
            .sha256,
        sha256(b"K\xf6ln")
    );
    assert_has(
        payload(&call("a.eml", mail, "read", "a.eml/Earlier.eml").await),
        &["Old words"],
    );
}

#[tokio::test]
async fn a_plain_form_that_says_more_is_shown_and_a_cut_attachment_is_not_passed_off() {
    let mail = b"From: a@example.org\nCc: b@example.org\nCc: c@example.org\nContent-Type: multipart/alternative; boundary=b\n\n\
        --b\n\nYour code is 4711\n--b\nContent-Type: text/html\n\n<img src=cid:code>\n--b--\n";
    assert_has(
        payload(&call("a.eml", mail, "read", "a.eml").await),
        &[
            "Cc: b@example.org, c@example.org\n",
            "[picture]",
            "Your code is 4711",
        ],
    );

    let (scratch, whole) = (
        Scratch::new(),
        archives::mail(&[("b.txt", "x".repeat(300))]),
    );
    scratch.write("a.eml", &whole[..whole.len() - 100]);
    let workspace = scratch.with_limits(&[]).await;
    let error = workspace
        .call("test", "read", json!({ "path": "a.eml/b.txt" }))
        .await
        .unwrap_err();
    assert_eq!(error.code, filecell::ErrorCode::Corrupt);
}

#[tokio::test]
async fn an_outlook_message_has_headers_a_body_and_another_message_inside() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let number = |header_bytes: usize, id: u16, value: u64| {
        [
            &vec![0; header_bytes + 2][..],
            &id.to_le_bytes(),
            &[0; 4],
            &value.to_le_bytes(),
        ]
        .concat()
    };
    let (recipient, first, second) = (
        "__recip_version1.0_#00000000",
        "__attach_version1.0_#00000000",
        "__attach_version1.0_#00000001",
    );
    let inner = format!("{second}/__substg1.0_3701000D");
    let streams = [
        ("", "__properties_version1.0", number(32, 0x3FFD, 1251)),
        ("", "__substg1.0_0037001E", b"\xd1\xf7\xb8\xf2".into()),
        ("", "__substg1.0_0C1A001F", wide("Shop")),
        ("", "__substg1.0_1000001F", wide("Please pay.\r\n")),
        (recipient, "__properties_version1.0", number(8, 0x0C15, 2)),
        (recipient, "__substg1.0_3003001F", wide("b@example.org")),
        (first, "__substg1.0_3707001F", wide("bill.txt")),
        (first, "__substg1.0_37010102", b"412".into()),
        (second, "__substg1.0_3001001F", wide("Re: order")),
        (
            &inner,
            "__properties_version1.0",
            number(24, 0x0039, 134_116_992_000_000_000),
        ),
        (&inner, "__substg1.0_1000001F", wide("Two crates.")),
    ];
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (storage, name, bytes) in streams {
        file.create_storage_all(storage).unwrap();
        file.create_stream(format!("{storage}/{name}"))
            .unwrap()
            .write_all(&bytes)
            .unwrap();
    }
    let file = file.into_inner().into_inner();
    let read = async |path| payload(&call("a.msg", &file, "read", path).await).to_owned();
    assert_eq!(
        read("a.msg").await,
        "From: Shop\nCc: b@example.org\nSubject: \u{421}\u{447}\u{451}\u{442}\n\nPlease pay.\n"
    );
    assert_eq!(read("a.msg/bill.txt").await, "412");
    assert_eq!(
        read("a.msg/Re: order.msg").await,
        "Date: 2026-01-01T00:00:00Z\n\nTwo crates.\n"
    );
}

#[tokio::test]
async fn a_mailbox_past_the_decode_limit_is_read_message_by_message() {
    let scratch = Scratch::new();
    let message = |number: usize| {
        let files = [
            ("note.txt", format!("note {number}")),
            (".env", "SECRET".into()),
        ];
        [
            b"From a@example.org Mon Jan  5 10:00:00 2026\n".to_vec(),
            archives::mail(&files),
            b"\n".to_vec(),
        ]
        .concat()
    };
    scratch.write("a.mbox", Vec::from_iter((1..=200).flat_map(message)));
    scratch.write("a.eml", archives::mail(&[(".env", "SECRET".repeat(5000))]));
    let workspace = scratch.with_limits(&[("decode", "16KiB")]).await;
    let read = |arguments| workspace.call("test", "read", arguments);

    let last = read(json!({ "path": "a.mbox", "pages": "200" }))
        .await
        .unwrap();
    assert_has(payload(&last), &["200 of 200", "See the attachments."]);
    let note = read(json!({ "path": "a.mbox/200/note.txt" }))
        .await
        .unwrap();
    assert_eq!(payload(&note), "note 200");
    // One message that is too large does not fall back to its source, which holds the denied file.
    let error = read(json!({ "path": "a.eml" })).await.unwrap_err();
    assert_has(error.message, &["decode limit"]);
}
