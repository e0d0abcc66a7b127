//! Which values the source's variables have at each instruction, for the debugger.
//!
//! None of it is an instruction or an operand, so the code is the same with and without it.

use std::sync::Arc;

use gcnsim_isa::SourceLine;
use gcnsim_object::debug::DebugInfo;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// With no pcs and no locations yet.
    pub info: DebugInfo,
    /// What [`Origin::point`](super::Origin::point) counts.
    pub points: Vec<Point>,
}

/// What holds just before an instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub scope: usize,
    pub bindings: Arc<[Binding]>,
}

/// Some bytes of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub variable: usize,
    pub offset: u32,
    pub bytes: u32,
    pub bound: Bound,
}

/// An index is into [`Function::tracked`](super::Function::tracked).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// Plus a number.
    Value(usize, i64),
    /// It lies in this alloca.
    Memory(usize),
    Constant(u64),
}

/// Copies of a function's points, for a copy of its body that takes the place of a call.
pub struct Inlined {
    caller: usize,
    call: Option<SourceLine>,
    first_tracked: usize,
    scopes: FxHashMap<usize, usize>,
    variables: FxHashMap<usize, usize>,
    points: FxHashMap<u32, u32>,
}

impl Inlined {
    /// `first_tracked` is where the caller has the callee's tracked values.
    pub fn new(all: &Variables, point: u32, call: Option<SourceLine>, first_tracked: usize) -> Inlined {
        let (scopes, variables, points) = Default::default();
        Inlined { caller: all.points[point as usize].scope, call, first_tracked, scopes, variables, points }
    }

    fn scope(&mut self, info: &mut DebugInfo, old: usize) -> usize {
        let outer: Vec<usize> = std::iter::successors(Some(old), |&scope| info.scopes[scope].parent).collect();
        outer.into_iter().rfold(self.caller, |parent, old| {
            *self.scopes.entry(old).or_insert_with(|| {
                let mut copy = info.scopes[old].clone();
                if copy.parent.replace(parent).is_none() {
                    copy.call.clone_from(&self.call);
                }
                info.scopes.push(copy);
                let new = info.scopes.len() - 1;
                for variable in 0..info.variables.len() {
                    if info.variables[variable].scope == Some(old) {
                        self.variables.insert(variable, info.variables.len());
                        info.variables.push(gcnsim_object::debug::Variable {
                            scope: Some(new),
                            ..info.variables[variable].clone()
                        });
                    }
                }
                new
            })
        })
    }

    pub fn point(&mut self, all: &mut Variables, old: u32) -> u32 {
        if let Some(&new) = self.points.get(&old) {
            return new;
        }
        let Point { scope, bindings } = all.points[old as usize].clone();
        let scope = self.scope(&mut all.info, scope);
        let copy = |binding: &Binding| {
            let bound = match binding.bound {
                Bound::Value(index, addend) => Bound::Value(self.first_tracked + index, addend),
                Bound::Memory(index) => Bound::Memory(self.first_tracked + index),
                constant => constant,
            };
            Some(Binding { variable: *self.variables.get(&binding.variable)?, bound, ..*binding })
        };
        all.points.push(Point { scope, bindings: bindings.iter().filter_map(copy).collect() });
        *self.points.entry(old).or_insert(all.points.len() as u32 - 1)
    }
}
