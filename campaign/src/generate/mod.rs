//! Random programs that are valid, terminate, and have neither undefined behaviour nor races, by construction.
//!
//! [`Programs`] is a proptest strategy for [`Recipe`]s. `compose` makes one, `shrink` makes it smaller, and `module`
//! renders it, through `body` and the table in `construct`, as a [`Case`].

mod body;
mod call;
mod compose;
mod construct;
mod control;
mod convert;
mod feature;
mod float;
mod helper;
mod inexact;
mod input;
mod integer;
mod lanes;
mod memory;
mod module;
mod promise;
mod recipe;
mod region;
mod rng;
mod shrink;
mod types;
mod vector;

use std::collections::BTreeMap;

use gcnsim_isa::Processor;
use proptest::prelude::Rng as _;
use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::TestRunner;

pub use self::feature::{Feature, Features};
pub use self::recipe::Recipe;
pub use self::rng::Rng;
pub use self::shrink::RecipeTree;

#[derive(Clone, Debug)]
pub struct Programs {
    /// Not empty.
    pub processors: Vec<Processor>,
    pub features: Features,
    /// Leaves out what LLVM does not support, and adds what only another compiler takes as a freedom.
    pub portable: bool,
}

impl Programs {
    pub fn tree(&self, seed: u64) -> RecipeTree {
        RecipeTree::new(compose::compose(self, seed))
    }
}

impl Strategy for Programs {
    type Tree = RecipeTree;
    type Value = Recipe;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(self.tree(runner.rng().next_u64()))
    }
}

/// A program and all that is needed to run it. Buffers and arguments are spelt as in a launch file.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub ir: String,
    pub processor: Processor,
    pub triple: Option<&'static str>,
    pub strategy: Option<&'static str>,
    pub buffers: BTreeMap<String, String>,
    pub launches: Vec<Launch>,
    /// Ample for any wavefront, and no more, so that code that hangs is soon stopped.
    pub max_steps: u64,
    /// The construct of each statement.
    pub constructs: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub kernel: String,
    pub global: Vec<u32>,
    pub local: Vec<u32>,
    pub dynamic_lds: Option<u32>,
    pub arguments: Vec<String>,
}

impl Recipe {
    pub fn render(&self) -> Case {
        module::render(self)
    }
}

impl Case {
    pub fn instructions(&self) -> usize {
        self.ir.lines().filter(|line| line.starts_with("  ")).count()
    }
}

pub fn construct_names() -> impl Iterator<Item = &'static str> {
    construct::CONSTRUCTS.iter().map(|construct| construct.name)
}
