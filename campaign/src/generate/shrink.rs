//! Shrinks a recipe by trying simpler ones, the boldest first, until none of them still fails.

use proptest::strategy::ValueTree;

use super::construct::Construct;
use super::recipe::{Id, Recipe, Region, Role, Setup, Statement};
use super::types::I32;

pub struct RecipeTree {
    /// The simplest recipe that is known to fail.
    failing: Recipe,
    /// The one being tried, unless that is `failing`.
    trial: Option<Recipe>,
    /// The edits left in this round, the next one last.
    edits: Vec<Edit>,
    /// Whether another round may achieve anything.
    improved: bool,
}

impl RecipeTree {
    pub fn new(recipe: Recipe) -> Self {
        RecipeTree { failing: recipe, trial: None, edits: Vec::new(), improved: true }
    }

    fn try_next(&mut self) -> bool {
        while self.trial.is_none() {
            match self.edits.pop() {
                Some(edit) => self.trial = edit.applied_to(&self.failing),
                None if std::mem::take(&mut self.improved) => self.edits = edits(&self.failing),
                None => return false,
            }
        }
        true
    }
}

impl ValueTree for RecipeTree {
    type Value = Recipe;

    fn current(&self) -> Recipe {
        self.trial.as_ref().unwrap_or(&self.failing).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(trial) = self.trial.take() {
            self.failing = trial;
            self.improved = true;
        }
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.trial.take().is_some() && self.try_next()
    }
}

enum Edit {
    Setup(fn(&mut Setup)),
    RemoveFunction(Id),
    RemoveRegion(Id),
    Region(Id, fn(&mut Region)),
    Remove(Vec<Id>),
    /// Puts a statement's bodies in its place.
    Unwrap(Id),
    /// Makes a statement a plain input.
    Forget(Id),
    /// Gives a statement the type `i32`, if its construct can have it.
    Retype(Id),
}

fn edits(recipe: &Recipe) -> Vec<Edit> {
    let mut edits: Vec<_> = recipe.functions.iter().rev().map(|function| Edit::RemoveFunction(function.id)).collect();
    edits.push(Edit::Setup(Setup::keep_one_group));
    let mut lists: Vec<&[Statement]> = recipe.functions.iter().rev().map(|function| &function.body[..]).collect();
    let mut next = 0;
    while let Some(&list) = lists.get(next) {
        lists.extend(list.iter().flat_map(|statement| &statement.bodies).map(Vec::as_slice));
        let sizes = std::iter::successors(Some(list.len().div_ceil(2).max(1)), |&size| (size > 1).then_some(size / 2));
        let runs = sizes.flat_map(|size| list.rchunks(size));
        edits.extend(runs.map(|run| Edit::Remove(run.iter().map(|statement| statement.id).collect())));
        next += 1;
    }
    edits.extend(recipe.regions.iter().map(|region| Edit::RemoveRegion(region.id)));
    for statement in lists.into_iter().flatten() {
        edits.extend([Edit::Unwrap, Edit::Forget, Edit::Retype].map(|edit| edit(statement.id)));
    }
    let plainer: [fn(&mut Region); 4] = [
        |it| it.rows = 1,
        |it| it.reversed = false,
        |it| (it.lead, it.pitch) = (0, 0),
        |it| (it.cell, it.align) = (4, 4),
    ];
    edits.extend(recipe.regions.iter().flat_map(|region| plainer.map(|change| Edit::Region(region.id, change))));
    edits.extend(SIMPLER_SETUPS.map(Edit::Setup));
    edits.reverse();
    edits
}

const SIMPLER_SETUPS: [fn(&mut Setup); 8] = [
    |setup| setup.local = [setup.items(), 1, 1],
    |setup| setup.limit_items(4),
    |setup| setup.limit_items(64),
    |setup| setup.limit_items(128),
    |setup| setup.strategy = None,
    |setup| setup.triple = None,
    |setup| setup.flush_denormals = false,
    |setup| setup.inexact_values_spread = false,
];

impl Setup {
    fn keep_one_group(&mut self) {
        self.groups = 1;
        self.group_rows = 1;
        self.missing = 0;
    }

    fn limit_items(&mut self, most: u32) {
        if self.items() > most {
            self.local = [most, 1, 1];
            self.missing = self.missing.min(most - 1);
        }
    }
}

impl Edit {
    /// `None` where it would change nothing.
    fn applied_to(&self, original: &Recipe) -> Option<Recipe> {
        let mut recipe = original.clone();
        let changed = match self {
            Edit::Setup(change) => {
                change(&mut recipe.setup);
                recipe.setup != original.setup
            }
            Edit::RemoveFunction(id) => {
                recipe.functions.retain(|function| function.id != *id);
                let has_entry = recipe.functions.iter().any(|function| !matches!(function.role, Role::Callee(_)));
                has_entry && recipe.functions.len() < original.functions.len()
            }
            Edit::RemoveRegion(id) => {
                recipe.regions.retain(|region| region.id != *id);
                recipe.regions != original.regions
            }
            Edit::Region(id, change) => {
                recipe.regions.iter_mut().filter(|region| region.id == *id).for_each(change);
                recipe.regions != original.regions
            }
            _ => recipe.functions.iter_mut().any(|function| self.change_statements(&mut function.body)),
        };
        changed.then_some(recipe)
    }

    fn change_statements(&self, list: &mut Vec<Statement>) -> bool {
        let length = list.len();
        if let Edit::Remove(ids) = self {
            list.retain(|statement| !ids.contains(&statement.id));
        }
        for index in 0..list.len() {
            let statement = &mut list[index];
            match *self {
                Edit::Unwrap(id) if id == statement.id && !statement.bodies.is_empty() => {
                    let inner = statement.bodies.concat();
                    list.splice(index..=index, inner);
                }
                Edit::Forget(id) if id == statement.id && statement.construct != Construct::Input => {
                    statement.construct = Construct::Input;
                    statement.bodies = Vec::new();
                }
                Edit::Retype(id)
                    if id == statement.id && statement.ty != I32 && statement.construct.shape().class.admits(I32) =>
                {
                    statement.ty = I32;
                }
                _ if statement.bodies.iter_mut().any(|body| self.change_statements(body)) => {}
                _ => continue,
            }
            return true;
        }
        list.len() < length
    }
}
