//! Going back gives exactly the state that was there.

use gcnsim_launch::AddressSpace;
use gcnsim_sim::{Device, RunOptions, Workgroup};
use gcnsim_tui::Session;
use gcnsim_tui::model::Subject;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{open, run, subject, value};

/// Enough for a wavefront's steps to cross a few checkpoints.
const ROUNDS: u32 = 900;

type State = (u64, Vec<Workgroup>, AddressSpace);

fn state(session: &Session) -> State {
    let state = session.debugger.state();
    (
        state.time,
        state.groups().iter().map(|group| Workgroup::clone(group)).collect(),
        session.debugger.buffers().clone(),
    )
}

fn unchecked(groups: u32, rounds: u32, history_bytes: usize) -> Session {
    let mut subject = Subject { history_bytes, ..subject(groups, rounds) };
    subject.checks.kinds.clear();
    open(subject)
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() }
}

fn count() -> impl Strategy<Value = u64> {
    prop_oneof![3 => 1..20_u64, 1 => 1..6000_u64]
}

fn history_bytes() -> impl Strategy<Value = usize> {
    prop::sample::select(vec![0, 40 << 10, 1 << 20])
}

fn command() -> impl Strategy<Value = String> {
    prop_oneof![
        (0..10_u32, 0..2_u32).prop_map(|(group, wave)| format!("wave {group}.{wave}")),
        count().prop_map(|count| format!("step {count}")),
        count().prop_map(|count| format!("step-all {count}")),
        count().prop_map(|count| format!("reverse-step {count}")),
        (0..1280_u32).prop_map(|index| format!("set data[{index}] = 5")),
        (0..128_u32).prop_map(|index| format!("set words[{index}] = 6")),
        (0..64_u32).prop_map(|lane| format!("set v3[{lane}] = 7")),
        Just("continue".into()),
        Just("continue-to-conflict".into()),
    ]
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn any_mix_of_steps_ends_as_a_straight_run_does(
        moves in prop::collection::vec((any::<bool>(), count()), 1..10),
        cap in history_bytes(),
    ) {
        let mut wanderer = unchecked(2, ROUNDS, cap);
        let mut straight = unchecked(2, ROUNDS, cap);
        let mut steps = 4200;
        run(&mut wanderer, "wave 1.1; step 4200");
        for (is_forward, count) in moves {
            run(&mut wanderer, &format!("{} {count}", if is_forward { "step" } else { "reverse-step" }));
            steps = if is_forward { (steps + count).min(15 + 14 * u64::from(ROUNDS)) } else { steps.saturating_sub(count) };
            prop_assert_eq!(value(&mut wanderer, "steps"), steps);
        }
        run(&mut straight, &format!("wave 1.1; step {steps}"));
        prop_assert!(state(&wanderer) == state(&straight));
    }

    #[test]
    fn every_state_of_a_session_can_be_gone_back_to(
        commands in prop::collection::vec(command(), 1..12),
        visits in prop::collection::vec(any::<Index>(), 4),
        cap in history_bytes(),
    ) {
        let mut session = unchecked(10, 70, cap);
        let mut seen = Vec::<State>::new();
        for command in commands {
            let start = value(&mut session, "time");
            let had_future = value(&mut session, "time") < session.debugger.frontier();
            run(&mut session, &command);
            let now = state(&session);
            // What is done in the past may replace the future, and what is done now is part of the present.
            let kept = if had_future { start.min(now.0) } else { start };
            seen.retain(|(time, ..)| *time < kept);
            seen.push(now);
        }
        for visit in visits {
            let expected = visit.get(&seen);
            run(&mut session, &format!("time {}", expected.0));
            prop_assert!(state(&session) == *expected, "at time {}", expected.0);
        }
    }
}

#[test]
fn the_buffers_end_as_the_fast_engine_leaves_them_and_history_keeps_its_cap() {
    const CAP: usize = 64 << 10;
    let mut session = unchecked(20, 200, CAP);
    let mut plain = subject(20, 200);
    let first = plain.buffers.clone();
    Device::new(plain.object).run(&plain.dispatches[0], &mut plain.buffers, &RunOptions::default()).unwrap();
    run(&mut session, "continue");
    assert!(*session.debugger.buffers() == plain.buffers);
    assert!((CAP / 4..=CAP).contains(&session.debugger.history_bytes()), "{}", session.debugger.history_bytes());
    run(&mut session, "time 0");
    assert!(*session.debugger.buffers() == first);
}
