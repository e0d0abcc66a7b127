//! The table of what a statement can be.

use std::fmt;

use super::body::Body;
use super::feature::Feature::{self, *};
use super::recipe::Statement;
use super::types::Class::{self, Any, Float, Int, Vector};
use super::types::Value;
use super::{call, control, float, inexact, input, integer, lanes, memory, promise, vector};

/// Writes a statement. Where the construct cannot stand, it gives `None` before it has opened a block.
type Render = fn(&mut Body, &Statement) -> Option<Value>;

pub(super) struct Construct {
    pub name: &'static str,
    pub weight: u32,
    pub class: Class,
    /// How many statement lists it holds.
    pub bodies: usize,
    pub needs: &'static [Feature],
    pub render: Render,
}

impl fmt::Debug for Construct {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

const fn row(
    name: &'static str,
    weight: u32,
    class: Class,
    bodies: usize,
    needs: &'static [Feature],
    render: Render,
) -> Construct {
    Construct { name, weight, class, bodies, needs, render }
}

pub(super) const GRID_INDEX: &str = "grid-index";
pub(super) const LOOP: &str = "loop";
pub(super) const BREAK: &str = "break-or-continue";
pub(super) const RETURN: &str = "early-return";

/// What a statement shrinks to.
pub(super) static INPUT: &Construct = &CONSTRUCTS[0];

pub(super) static CONSTRUCTS: [Construct; 62] = [
    row("input", 10, Any, 0, &[], input::fresh),
    row("geometry", 6, Int, 0, &[], input::geometry),
    row(GRID_INDEX, 6, Int, 0, &[], input::grid_index),
    row("constant-table", 6, Any, 0, &[Globals], input::table),
    row("buffer-descriptor", 20, Int, 0, &[Shaders], memory::descriptor),
    row("arithmetic", 70, Int, 0, &[], integer::arithmetic),
    row("logic", 60, Int, 0, &[], integer::logic),
    row("shift", 60, Int, 0, &[], integer::shift),
    row("subword", 40, Int, 0, &[Narrow], integer::subword),
    row("widening", 16, Int, 0, &[], integer::widening),
    row("division", 12, Int, 0, &[Division], integer::division),
    row("compare", 20, Any, 0, &[], integer::compare),
    row("select", 24, Any, 0, &[], integer::select),
    row("min-max", 16, Int, 0, &[Intrinsics], integer::min_max),
    row("bit-intrinsic", 20, Int, 0, &[Intrinsics], integer::bits),
    row("saturation-or-overflow", 16, Int, 0, &[Intrinsics], integer::overflow),
    row("amdgcn-integer", 8, Int, 0, &[Intrinsics], integer::target),
    row("float-arithmetic", 50, Float, 0, &[Floats], float::arithmetic),
    row("float-division", 8, Float, 0, &[Floats, Division], float::division),
    row("float-intrinsic", 30, Float, 0, &[Floats], float::intrinsic),
    row("amdgcn-float", 8, Float, 0, &[Floats, Intrinsics], float::target),
    row("float-to-integer", 14, Int, 0, &[Floats], float::to_integer),
    row("fusable-floats", 30, Float, 0, &[Floats, InexactFloats], inexact::fusable),
    row("fast-math-flags", 30, Float, 0, &[Floats, InexactFloats], inexact::flagged),
    row("approximate-floats", 24, Float, 0, &[Floats, InexactFloats, Division], inexact::approximate),
    row("elementary-function", 16, Float, 0, &[Floats, InexactFloats], inexact::elementary),
    row("shuffle", 10, Vector, 0, &[Vectors], vector::shuffle),
    row("insert-element", 10, Vector, 0, &[Vectors], vector::insert),
    row("reduction", 6, Vector, 0, &[Vectors], vector::reduce),
    row("aggregate", 6, Any, 0, &[Aggregates], vector::aggregate),
    row("if", 20, Any, 1, &[Branches], control::branch),
    row("if-else", 20, Any, 2, &[Branches], control::branch),
    row("switch", 7, Any, 3, &[Branches], control::switch),
    row(LOOP, 26, Any, 1, &[Loops], control::repeat),
    row(BREAK, 60, Any, 0, &[Loops, Branches], control::leave),
    row(RETURN, 5, Any, 0, &[Branches], control::early_return),
    row("irreducible", 7, Any, 3, &[Irreducible, Loops, Branches], control::tangle),
    row("register-pressure", 3, Int, 1, &[Pressure], control::pressure),
    row("call", 50, Any, 0, &[Calls], call::direct),
    row("indirect-call", 25, Any, 0, &[Calls, IndirectCalls], call::indirect),
    row("recursion", 60, Any, 0, &[Calls, Recursion], call::recurse),
    row("load", 45, Any, 0, &[], memory::load),
    row("store", 45, Any, 0, &[], memory::store),
    row("access-pair", 25, Any, 0, &[], memory::pair),
    row("chosen-pointer", 14, Any, 0, &[], memory::either),
    row("memory-copy", 10, Int, 0, &[Copies], memory::copy),
    row("atomic", 20, Any, 0, &[Atomics], memory::atomic),
    row("contended-atomic", 6, Int, 0, &[Atomics], memory::total),
    row("barrier-phase", 36, Any, 1, &[Barriers], memory::phase),
    row("lds-broadcast", 10, Any, 0, &[Lds, Barriers], memory::broadcast),
    row("ballot", 10, Int, 0, &[CrossLane], lanes::ballot),
    row("read-lane", 10, Int, 0, &[CrossLane], lanes::read),
    row("lane-permutation", 12, Int, 0, &[CrossLane], lanes::permute),
    row("range", 20, Int, 0, &[Promises], promise::range),
    row("integer-flags", 16, Int, 0, &[Promises], promise::integer_flags),
    row("nofpclass", 24, Float, 0, &[Promises, Floats, Calls], promise::float_class),
    row("extended-argument", 10, Int, 0, &[Promises, Calls], promise::extension),
    row("pointer-attributes", 30, Int, 0, &[Promises, Calls], promise::pointer_attributes),
    row("nonnull", 8, Int, 0, &[Promises, Calls], promise::nonnull),
    row("no-wrap-address", 12, Int, 0, &[Promises], promise::no_wrap_address),
    row("assumption", 14, Int, 0, &[Promises], promise::assumption),
    row("lifetime", 20, Int, 1, &[Promises, Private], promise::lifetime),
];
