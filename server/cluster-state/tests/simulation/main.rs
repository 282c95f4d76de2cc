//! A seeded simulation of a cluster with one world. It drives the real state machines against a model of NATS, with
//! delays, drops, pauses, partitions, restarts, drifting clocks, nodes of the first release, and a lost lease bucket.
//!
//! A failure names its seed. This runs one seed, or any range, and prints what happens if it is only one:
//!
//! ```sh
//! SPRITECAST_SEEDS=17..18 cargo test -p spritecast-cluster-state --test simulation -- --nocapture seeds
//! ```

mod coverage;
mod defect;
mod executor;
mod invariants;
mod nats;
mod node;
mod owner;
mod process;
mod scenario;

use std::{env, ops::Range};

use self::{coverage::Coverage, defect::Defect, invariants::Violation, scenario::simulate};

const SEEDS: Range<u64> = 0..10_000;

fn chosen_seeds() -> Option<Range<u64>> {
    let text = env::var("SPRITECAST_SEEDS").ok()?;
    let (first, end) = text.split_once("..").expect("SPRITECAST_SEEDS is a range, as in 17..18");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

#[test]
fn in_ten_thousand_seeds_there_are_never_two_owners_and_no_answered_write_is_lost() {
    let (seeds, mut total) = (chosen_seeds().unwrap_or(SEEDS), Coverage::default());
    let is_traced = seeds.end - seeds.start == 1;
    for seed in seeds.clone() {
        match simulate(seed, None, is_traced) {
            Ok(coverage) => total.add(&coverage),
            Err(violation) => panic!("{violation:?} with SPRITECAST_SEEDS={seed}..{}", seed + 1),
        }
    }
    println!("{total:?}");
    if seeds == SEEDS {
        let Coverage { answered_writes, takeovers, fenced_writers, raised_levels, lost_buckets } = total;
        assert!(answered_writes > 50_000 && takeovers > 5_000, "{total:?}");
        assert!(fenced_writers > 200 && raised_levels > 2_000 && lost_buckets > 500, "{total:?}");
    }
}

#[test]
fn a_seed_always_runs_the_same_way() {
    for seed in 0..50 {
        assert_eq!(simulate(seed, None, false), simulate(seed, None, false));
    }
}

#[test]
fn each_planted_defect_is_found() {
    for (defect, expected) in [
        (Defect::ClocksDriftTooFar, Violation::TwoOwners),
        (Defect::AbandonedAnswerIsDelivered, Violation::TwoOwners),
        (Defect::RevocationIgnoresRevision, Violation::TwoOwners),
        (Defect::LostWorldIsAssignedAtOnce, Violation::TwoOwners),
        (Defect::JournalIgnoresSequence, Violation::WriteLost),
        (Defect::AssignmentIsNotConfirmed, Violation::WriteLost),
        (Defect::AbsenceIsNotConfirmed, Violation::WriteLost),
        (Defect::GuardIsNotWritten, Violation::OwnerTooOld),
        (Defect::LevelIsNotRaised, Violation::OwnerTooOld),
        (Defect::OrphansAreNotReassigned, Violation::NoProgress),
    ] {
        let seed = SEEDS.into_iter().find(|&seed| simulate(seed, Some(defect), false) == Err(expected));
        println!("{defect:?} is found with the seed {seed:?}");
        assert!(seed.is_some(), "no seed shows {expected:?} with {defect:?}");
    }
}
