//! Puts in registers each alloca that falls into cells: ranges that are always accessed whole, as one type.
//!
//! This is Cytron's construction: phis on the iterated dominance frontier of the stores, then one walk down the
//! dominator tree.

use std::collections::BTreeMap;

use gcnsim_ir::*;

use super::queries::{as_inst, dominator_preorder};
use super::variables::{self, Access};

#[derive(Default)]
struct Cells {
    types: Vec<Type>,
    /// The cell that a load, store or new phi is for.
    of: SecondaryMap<InstId, Option<usize>>,
}

/// Says whether any access went.
pub fn run(module: &mut Module, func: FuncId) -> bool {
    let mut cells = Cells::default();
    for accesses in variables::find(module, &module[func]).values() {
        cells.add(&module.types, accesses);
    }
    if cells.types.is_empty() {
        return false;
    }
    module[func].remove_unreachable_blocks();
    let initial = cells.types.iter().map(|&ty| module.undef(ty)).collect();
    let func = &mut module[func];
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    place_phis(func, &cfg, &dominators, &mut cells);
    rename(func, &cfg, &dominators, &cells, initial);
    true
}

impl Cells {
    fn add(&mut self, types: &Types, accesses: &[Access]) -> Option<()> {
        let mut ranges = BTreeMap::new();
        for access in accesses {
            let next = self.types.len() + ranges.len();
            (ranges.entry(access.offset?).or_insert((access.ty, next)).0 == access.ty).then_some(())?;
        }
        let ends = ranges.iter().map(|(&start, &(ty, _))| start + types.store_size(ty) as i64);
        ends.zip(ranges.keys().skip(1)).all(|(end, &next)| end <= next).then_some(())?;
        self.types.resize(self.types.len() + ranges.len(), Type::VOID);
        for access in accesses {
            let (ty, cell) = ranges[&access.offset?];
            self.types[cell] = ty;
            self.of[access.inst] = Some(cell);
        }
        Some(())
    }
}

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<BlockId, Vec<BlockId>> {
    let mut frontiers = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for &join in cfg.reverse_postorder() {
        for &predecessor in cfg.predecessors(join) {
            let chain = std::iter::successors(Some(predecessor), |&block| dominators.immediate(block));
            for block in chain.take_while(|&block| Some(block) != dominators.immediate(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

fn place_phis(func: &mut Function, cfg: &Cfg, dominators: &Dominators, cells: &mut Cells) {
    let mut stores = vec![Vec::new(); cells.types.len()];
    // A cell that every block writes before it reads needs no phi.
    let mut crosses_blocks = vec![false; cells.types.len()];
    for &block in &func.order {
        for (id, cell) in func[block].insts.iter().filter_map(|&id| Some((id, cells.of[id]?))) {
            match func[id].op {
                _ if stores[cell].last() == Some(&block) => {}
                Op::Store { .. } => stores[cell].push(block),
                _ => crosses_blocks[cell] = true,
            }
        }
    }
    let frontiers = frontiers(cfg, dominators);
    let mut phis = SecondaryMap::<BlockId, Vec<InstId>>::new();
    for (cell, mut work) in stores.into_iter().enumerate().filter(|&(cell, _)| crosses_blocks[cell]) {
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                if phis[join].last().is_none_or(|&phi| cells.of[phi] != Some(cell)) {
                    let origin = func[func[join].insts[0]].origin;
                    let phi = func.insts.push(Inst { origin, ..Inst::new(Op::Phi(Vec::new()), cells.types[cell]) });
                    cells.of[phi] = Some(cell);
                    phis[join].push(phi);
                    work.push(join);
                }
            }
        }
    }
    for (block, phis) in phis.iter() {
        func[block].insts.splice(..0, phis.iter().copied());
    }
}

fn rename(func: &mut Function, cfg: &Cfg, dominators: &Dominators, cells: &Cells, mut current: Vec<Value>) {
    let mut loaded = SecondaryMap::<InstId, Option<Value>>::new();
    let resolve =
        |loaded: &SecondaryMap<_, Option<_>>, value| as_inst(value).and_then(|id| loaded[id]).unwrap_or(value);
    // What each definition hid, and its block.
    let mut hidden: Vec<(BlockId, usize, Value)> = Vec::new();
    for block in dominator_preorder(func, dominators) {
        while let Some((_, cell, value)) = hidden.pop_if(|entry| !dominators.dominates(entry.0, block)) {
            current[cell] = value;
        }
        let Function { blocks, insts, .. } = &mut *func;
        blocks[block].insts.retain(|&id| {
            let Some(cell) = cells.of[id] else { return true };
            let defined = match insts[id].op {
                Op::Store { value, .. } => resolve(&loaded, value),
                Op::Phi(_) => id.into(),
                _ => {
                    loaded[id] = Some(current[cell]);
                    return false;
                }
            };
            hidden.push((block, cell, std::mem::replace(&mut current[cell], defined)));
            insts[id].op.is_phi()
        });
        for &id in cfg
            .successors(block)
            .iter()
            .flat_map(|&successor| blocks[successor].insts.iter().take_while(|&&id| insts[id].op.is_phi()))
            .collect::<Vec<_>>()
        {
            if let (Op::Phi(incoming), Some(cell)) = (&mut insts[id].op, cells.of[id]) {
                incoming.push((block, current[cell]));
            }
        }
    }
    func.map_operands(|operand| resolve(&loaded, operand));
}
