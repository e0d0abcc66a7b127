//! What the functions of a module share while they are written.

use std::collections::{BTreeMap, BTreeSet};

use super::area::Area;
use crate::generate::case::{Case, Dispatch};
use crate::generate::recipe::{Flow, Id, Recipe, Role, Setup, Signature};
use crate::generate::types::MAX_VALUE_BYTES;

/// Stands for the size of a work-item's row of results until the last function is written.
pub(super) const ROW_BYTES: &str = "ROW_BYTES";

/// What a caller must know of a function that is already written.
#[derive(Clone)]
pub(super) struct Callee {
    pub id: Id,
    pub name: String,
    pub signature: Signature,
    pub effects: Effects,
}

/// What running a function involves, its callees included.
#[derive(Clone)]
pub(super) struct Effects {
    pub needs: Flow,
    /// The regions that it touches, and whether it writes each.
    pub regions: BTreeMap<Id, bool>,
    /// At most this many instructions run for one work-item.
    pub cost: u32,
}

pub(super) struct Module<'a> {
    pub setup: &'a Setup,
    pub has_shaders: bool,
    pub areas: Vec<Area>,
    pub lds_left: u32,
    pub callees: Vec<Callee>,
    /// The definitions of the functions that single statements call.
    pub helpers: Vec<String>,
    pub globals: BTreeSet<String>,
    pub declarations: BTreeSet<String>,
    pub buffers: BTreeMap<String, String>,
    pub dispatches: Vec<Dispatch>,
    pub constructs: Vec<&'static str>,
    pub totals: u32,
    /// That of the dearest entry point.
    pub cost: u32,
    row_bytes: u32,
}

impl<'a> Module<'a> {
    pub fn new(recipe: &'a Recipe) -> Self {
        let setup = &recipe.setup;
        let (areas, lds_left) = Area::lay_out(&recipe.regions, setup);
        Module {
            setup,
            has_shaders: recipe.functions.iter().any(|function| matches!(function.role, Role::Shader(_))),
            areas,
            lds_left,
            callees: Vec::new(),
            helpers: Vec::new(),
            globals: BTreeSet::new(),
            declarations: BTreeSet::new(),
            buffers: BTreeMap::new(),
            dispatches: Vec::new(),
            constructs: Vec::new(),
            totals: 0,
            cost: 0,
            row_bytes: 0,
        }
    }

    /// Reserves a place in each work-item's row of results.
    pub fn result_slot(&mut self, bytes: u32) -> u32 {
        let offset = self.row_bytes.next_multiple_of(bytes.next_power_of_two().min(16));
        self.row_bytes = offset + bytes;
        offset
    }

    /// Defines a global variable, and gives its name.
    pub fn global(&mut self, stem: &str, definition: &str) -> String {
        let name = format!("@{stem}{}", self.globals.len());
        self.globals.insert(format!("{name} = {definition}\n"));
        name
    }

    pub fn finish(mut self, functions: &[String]) -> Case {
        let setup = self.setup;
        let row_bytes =
            self.row_bytes.max(1).next_multiple_of(self.row_bytes.next_power_of_two().clamp(4, MAX_VALUE_BYTES / 2));
        self.buffers.insert("out".into(), format!("u32[{}]", row_bytes / 4 * setup.items() * setup.groups));

        let globals: String = self.globals.into_iter().collect();
        let parts = [globals, self.helpers.join("\n"), functions.join("\n"), self.declarations.into_iter().collect()];
        let ir = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        Case {
            ir: ir.replace(ROW_BYTES, &row_bytes.to_string()),
            processor: setup.processor,
            triple: setup.triple,
            // That strategy refuses a variable that two entry points reach.
            strategy: setup.strategy.filter(|&strategy| strategy != "kernel" || self.dispatches.len() == 1),
            buffers: self.buffers,
            dispatches: self.dispatches,
            max_steps: (4 * u64::from(self.cost) + 2000).next_multiple_of(1000),
            constructs: self.constructs,
        }
    }
}
