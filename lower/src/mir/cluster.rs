//! Moves a load, with the arithmetic of its address, up behind the load before it, so that their latencies overlap.

use gcnsim_ir::PrimaryMap;
use gcnsim_isa::{Action, Format, Implicit, Op};
use rustc_hash::FxHashSet;

use super::{Cell, Function, Inst, Kind, Role, Slice, Virtual};

/// How many instructions a load may pass.
const WINDOW: usize = 48;
/// How many dwords the loads of one cluster may hold.
const MOST_DWORDS: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Scalar,
    Lds,
    Vector,
}

fn load_unit(inst: &Inst) -> Option<Unit> {
    let row = inst.asm.info();
    row.access.filter(|access| access.action == Action::Load && !inst.notes.ordered)?;
    Some(match row.format() {
        Format::Smem => Unit::Scalar,
        Format::Ds => Unit::Lds,
        _ => Unit::Vector,
    })
}

/// Whether nothing may pass it: it is ordered, or it uses a fixed register that may change.
fn is_wall(inst: &Inst) -> bool {
    inst.notes.ordered
        || !matches!(inst.kind, Kind::Plain | Kind::Copy | Kind::Address(_))
        || !inst.asm.dst.is_none()
        || inst.writes_exec()
        || matches!(inst.asm.op, Op::SSetregB32 | Op::SSetregImm32B32)
}

fn may_overwrite(store: &Inst, load: &Inst) -> bool {
    let both = [store, load];
    let shares_memory =
        both.iter().all(|inst| inst.may_access_lds()) || both.iter().all(|inst| inst.asm.info().format() != Format::Ds);
    store.asm.info().access.is_some_and(|access| access.action != Action::Load)
        && shares_memory
        && !load.notes.unchanging
}

fn cells_read(inst: &Inst) -> impl Iterator<Item = Cell> {
    inst.read().flat_map(Slice::cells)
}

fn cells_written(inst: &Inst) -> impl Iterator<Item = Cell> {
    inst.written().flat_map(Slice::cells)
}

/// Which of `between` must move up with the load, if it can pass the rest. `cluster` ends with the earlier load.
fn companions(cluster: &[Inst], between: &[Inst], load: &Inst, cells: &PrimaryMap<Cell, Virtual>) -> Option<Vec<bool>> {
    let mut needed: FxHashSet<Cell> = cells_read(load).collect();
    let mut moves = vec![false; between.len()];
    for (index, inst) in between.iter().enumerate().rev() {
        if is_wall(inst) || may_overwrite(inst, load) {
            return None;
        }
        if cells_written(inst).any(|cell| needed.contains(&cell)) {
            let feeds_scc = between.get(index + 1).is_some_and(|next| next.asm.info().reads.contains(Implicit::SCC));
            let row = inst.asm.info();
            let is_pinned = inst.virtuals.iter().any(|(_, slice)| cells[slice.first].pin.is_some());
            let updates = inst.asm.reads_dst() || inst.get(Role::Reads).is_some();
            if feeds_scc || is_pinned || updates || row.reads.contains(Implicit::SCC) || !row.counters.is_empty() {
                return None;
            }
            needed.extend(cells_read(inst));
            moves[index] = true;
        }
    }

    let waits = cluster
        .iter()
        .filter(|inst| load_unit(inst).is_some())
        .flat_map(cells_written)
        .any(|cell| needed.contains(&cell));
    (!waits).then_some(moves)
}

/// Where a unit's last cluster lies in the output, and how many dwords it loads.
#[derive(Clone, Copy)]
struct Cluster {
    start: usize,
    end: usize,
    dwords: u8,
}

pub fn run(code: &mut Function) {
    for block in code.blocks.values_mut() {
        let mut out: Vec<Inst> = Vec::with_capacity(block.insts.len());
        let mut clusters = [None::<Cluster>; 3];
        for inst in std::mem::take(&mut block.insts) {
            let Some(unit) = load_unit(&inst) else {
                out.push(inst);
                continue;
            };
            let dwords = cells_written(&inst).count() as u8;
            let near =
                clusters[unit as usize].filter(|it| out.len() - it.end <= WINDOW && it.dwords + dwords <= MOST_DWORDS);
            let joined =
                near.and_then(|it| Some((it, companions(&out[it.start..it.end], &out[it.end..], &inst, &code.cells)?)));
            let Some((cluster, moves)) = joined else {
                clusters[unit as usize] = Some(Cluster { start: out.len(), end: out.len() + 1, dwords });
                out.push(inst);
                continue;
            };
            let (moved, passed): (Vec<_>, Vec<_>) = out.drain(cluster.end..).zip(moves).partition(|&(_, moves)| moves);
            out.extend(moved.into_iter().map(|(inst, _)| inst).chain([inst]));
            clusters = clusters.map(|other| other.filter(|other| other.end <= cluster.end));
            clusters[unit as usize] = Some(Cluster { end: out.len(), dwords: cluster.dwords + dwords, ..cluster });
            out.extend(passed.into_iter().map(|(inst, _)| inst));
        }
        block.insts = out;
    }
}
