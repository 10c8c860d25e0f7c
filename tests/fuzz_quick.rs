//! The fuzz targets, on seeded random input.

use crate::fuzz;
use crate::support::repository;
use fuzz::input::Input;
use std::fs;

fn run(rounds: u64, length: usize, target: impl Fn(&[u8]) + std::panic::RefUnwindSafe) {
    for seed in 0..rounds {
        let mut data = vec![0; length];
        fastrand::Rng::with_seed(seed).fill(&mut data);
        assert!(
            std::panic::catch_unwind(|| target(&data)).is_ok(),
            "seed {seed} fails"
        );
    }
}

/// Runs each seed of a target as it is, and then damaged.
fn run_seeds(name: &str, rounds: u64, target: fn(&[u8])) {
    for entry in fs::read_dir(repository().join("tests/fuzz/seeds").join(name)).unwrap() {
        let seed = fs::read(entry.unwrap().path()).unwrap();
        target(&seed);
        run(rounds, 32, |choices| {
            let mut damaged = seed.clone();
            Input(choices).damage(&mut damaged);
            target(&damaged);
        });
    }
}

#[test]
fn no_line_stops_the_mcp_server() {
    run_seeds("mcp", 60, fuzz::mcp::run);
}

#[test]
fn no_request_gets_in_without_its_token_or_reaches_another_tenant() {
    run_seeds("http", 40, fuzz::http::run);
}

#[test]
fn the_probe_stays_within_every_promise() {
    run(400, 1500, fuzz::probe::run);
}

#[test]
fn no_move_deletion_or_undo_reaches_an_outside_or_denied_file() {
    run(100, 250, fuzz::probe::run_changes);
}

#[test]
fn the_resolver_opens_only_what_its_rules_allow() {
    run(20_000, 80, fuzz::resolver::run);
}

#[test]
fn pages_add_up_and_cursors_are_checked() {
    run(5000, 300, fuzz::paging::run);
}

#[test]
fn no_arguments_crash_a_built_in_tool() {
    run(1000, 120, fuzz::arguments::run);
}

#[test]
fn the_audit_reader_passes_no_changed_log() {
    run(500, 24, fuzz::audit::run);
}

#[test]
fn damage_to_kept_text_changes_no_answer() {
    run(150, 60, fuzz::kept_text::run);
}

#[test]
fn a_damaged_component_is_refused_or_runs_confined() {
    run(200, 16, fuzz::loading::run);
}

#[test]
fn no_member_leaks_escapes_a_limit_or_goes_unrecorded() {
    run(120, 200, fuzz::members::run);
}

/// Taking the guards out is slow, so this keeps the table from going stale in between.
#[test]
fn every_guard_in_the_table_is_in_the_code() {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    for (name, guard) in read("tests/guards.toml").parse::<toml::Table>().unwrap() {
        for edit in guard["edit"].as_array().unwrap() {
            let source = read(edit["file"].as_str().unwrap());
            assert_eq!(
                source.matches(edit["code"].as_str().unwrap()).count(),
                1,
                "{name}"
            );
        }
    }
}
