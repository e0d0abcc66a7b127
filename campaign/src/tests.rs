//! The seeded property tests: the campaign's generator and judge, under proptest's own runner.

use std::collections::BTreeSet;

use gcnsim_isa::Processor;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::RngSeed;

use super::generate::{Case, Feature, Features, Programs, construct_names};
use super::judge::Judge;
use super::reduce::{operations, trim};

fn programs(features: Features) -> Programs {
    Programs { processors: Processor::all().collect(), features, portable: false }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn check(case: &Case) -> Result<(), TestCaseError> {
    let trial = Judge { llc: None }.run(case).unwrap();
    prop_assert!(
        trial.faults.is_empty() && !trial.inconclusive,
        "{:?} on {} in\n{}",
        trial.faults,
        case.processor,
        case.ir
    );
    prop_assert_eq!(trial.bytes_skipped, 0, "poison is stored by\n{}", case.ir);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_program_gives_the_same_buffers_lowered_as_interpreted(recipe in programs(Features::ALL)) {
        check(&recipe.render())?;
    }

    #[test]
    fn so_does_one_of_arithmetic_branches_loops_lds_and_barriers(recipe in programs(plain_features())) {
        check(&recipe.render())?;
    }
}

fn plain_features() -> Features {
    use Feature::*;
    let all = <Feature as strum::VariantArray>::VARIANTS.iter().copied();
    Features::ALL.without(all.filter(|it| ![Narrow, Division, Branches, Loops, Lds, Barriers].contains(it)))
}

#[test]
fn a_recipe_stays_valid_all_the_way_down() {
    for seed in 0..6 {
        let mut tree = programs(Features::ALL).tree(seed);
        for step in 0..24 {
            check(&tree.current().render()).unwrap();
            let _ = if step % 4 == 0 { tree.simplify() } else { tree.complicate() || tree.simplify() };
        }
    }
}

#[test]
fn a_thousand_programs_have_every_construct_and_a_median_of_100_instructions_and_two_wavefronts() {
    let cases: Vec<_> = (0..1000).map(|seed| programs(Features::ALL).tree(seed).current().render()).collect();
    let reached: BTreeSet<_> = cases.iter().flat_map(|case| case.constructs.iter().copied()).collect();
    assert_eq!(reached, construct_names().collect());
    let median = |measure: fn(&Case) -> usize| *Vec::from_iter(cases.iter().map(measure)).select_nth_unstable(500).1;
    assert!(median(Case::instructions) >= 100);
    assert!(median(|case| case.dispatches[0].global.iter().product::<u32>().div_ceil(64) as usize) >= 2);
}

#[test]
fn workgroups_of_generated_programs_replay_each_other() {
    let cases = (0..).map(|seed| programs(plain_features()).tree(seed).current().render());
    let trials: Vec<_> = (cases.filter(|case| case.constructs.starts_with(&["grid-index"])).take(12))
        .map(|case| Judge { llc: None }.run(&case).unwrap())
        .collect();
    assert!(trials.iter().all(|trial| trial.faults.is_empty()));
    assert!(trials.iter().any(|trial| trial.replayed_groups > 0));
}

#[test]
fn trimming_keeps_only_what_the_failure_needs() {
    let has_product = |case: &Case| operations(&case.ir).contains("mul.i64") && gcnsim_ir::parse(&case.ir).is_ok();
    let cases = (0..).map(|seed| programs(plain_features()).tree(seed).current().render());
    for case in cases.filter(has_product).take(3) {
        let trimmed = trim(case, has_product);
        assert!(has_product(&trimmed) && trimmed.instructions() <= 6, "{}", trimmed.ir);
    }
}
