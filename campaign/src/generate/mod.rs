//! Random programs that are valid, terminate, and have neither undefined behaviour nor races, by construction.
//!
//! [`Programs`] is a proptest strategy for [`Recipe`]s. `compose` makes one, `shrink` makes it smaller, and `render`
//! writes it out as a [`Case`].

mod case;
mod compose;
mod construct;
mod feature;
mod recipe;
mod render;
mod rng;
mod shrink;
mod types;

use proptest::prelude::Rng as _;
use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::TestRunner;
use strum::VariantArray;

pub use self::case::Case;
pub use self::compose::Programs;
use self::construct::Construct;
pub use self::feature::{Feature, Features};
pub use self::recipe::Recipe;
pub use self::rng::Rng;
pub use self::shrink::RecipeTree;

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

impl Recipe {
    pub fn render(&self) -> Case {
        render::case(self)
    }
}

pub fn construct_names() -> impl Iterator<Item = &'static str> {
    Construct::VARIANTS.iter().map(|construct| construct.name())
}
