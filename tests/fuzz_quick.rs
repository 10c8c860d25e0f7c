//! The fuzz targets, on seeded random input.

use crate::fuzz;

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
fn a_damaged_component_is_refused_or_runs_confined() {
    run(200, 16, fuzz::loading::run);
}

#[test]
fn no_member_leaks_escapes_a_limit_or_goes_unrecorded() {
    run(120, 200, fuzz::members::run);
}
