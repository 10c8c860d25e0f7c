//! Runs each case in the TOML files beside this one. README.md has the format.

mod case;
mod entry_points;
mod expect;
mod file_spec;
mod lookups;
#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../support/mod.rs"]
mod support;

use case::Case;
use entry_points::{EntryPoint, Transcript};
use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::process::ExitCode;
use std::sync::Arc;
use support::{Scratch, repository};

fn main() -> ExitCode {
    let mut paths: Vec<_> = fs::read_dir(repository().join("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    paths.sort();
    let folds_names = support::folds_names();
    let mut trials = Vec::new();
    for path in paths {
        let stem = path.file_stem().unwrap().to_string_lossy();
        let cases = case::parse(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|error| panic!("{path:?}: {error}"));
        for case in cases {
            let is_skipped = folds_names && case.needs_exact_names;
            let case = Arc::new(case);
            if stem == "names" && lookups::is_lookup(&case) {
                let case = case.clone();
                let trial = Trial::test(format!("lookups::{}", case.name), move || {
                    lookups::run(&case);
                    Ok(())
                });
                trials.push(trial.with_ignored_flag(is_skipped));
            }
            let trial = Trial::test(format!("{stem}::{}", case.name), move || {
                run(&case);
                Ok(())
            });
            trials.push(trial.with_ignored_flag(is_skipped));
        }
    }
    trials.push(Trial::test("a misspelt key is an error", || {
        case::check_that_misspelt_keys_are_refused();
        Ok(())
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run(case: &Case) {
    let scratch = Scratch::new();
    let secret = scratch.write("../ws-outside/secret.txt", expect::CANARY);
    let mut first: Option<Transcript> = None;
    for entry_point in EntryPoint::chosen() {
        // A cursor holds its file's identity, so the tree is made again only if it may have changed.
        if first.is_none() || case.may_write() {
            fs::remove_dir_all(&scratch.root).unwrap();
            fs::create_dir(&scratch.root).unwrap();
            for (name, spec) in &case.files {
                spec.create(&scratch.root, name);
            }
        }
        let before = expect::files_under(&scratch.root);
        let transcript = entry_point.run(case, &scratch);
        expect::check_disk(case, &scratch, &before, &secret);
        match &first {
            Some(first) => assert!(
                transcript == *first,
                "{entry_point:?} differs:\n{transcript:.3000}\n{first:.3000}"
            ),
            None => {
                expect::check_replies(case, &scratch, &transcript.replies);
                assert!(transcript.records.len() >= transcript.replies.len());
                first = Some(transcript);
            }
        }
    }
}
