//! Which functions and variables each entry point can reach, through direct, recursive and indirect calls.
//!
//! An indirect call reaches a function only if the types match and the launch can come by its address: the entry
//! point reaches code or data that names it, or some launch may have left it in memory.

use gcnsim_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::function_pointers;

/// The result type, then the parameters'.
type Signature = Vec<Type>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    Function(FuncId),
    Global(GlobalId),
}

#[derive(Clone, Default)]
pub struct Node {
    /// Once for each direct call.
    pub calls: Vec<FuncId>,
    /// What it names other than to call it, each once.
    pub names: Vec<Symbol>,
    indirect_calls: Vec<Signature>,
    signature: Signature,
}

impl Node {
    pub fn calls_indirectly(&self) -> bool {
        !self.indirect_calls.is_empty()
    }
}

pub struct CallGraph {
    pub nodes: SecondaryMap<FuncId, Node>,
    /// What each global's initial value names.
    pub initializers: SecondaryMap<GlobalId, Vec<Symbol>>,
    published: Vec<FuncId>,
}

pub fn signature(func: &Function) -> Signature {
    [func.result].into_iter().chain(func.params.iter().map(|param| param.ty)).collect()
}

/// The functions and globals inside these constants, sorted.
fn symbols_in(module: &Module, mut work: Vec<ConstId>) -> Vec<Symbol> {
    let mut seen = FxHashSet::default();
    let mut symbols = Vec::new();
    while let Some(id) = work.pop() {
        match module.constants[id] {
            Constant::Function(func) => symbols.push(Symbol::Function(func)),
            Constant::Global(global) => symbols.push(Symbol::Global(global)),
            Constant::Aggregate(_) | Constant::Expr(..) if seen.insert(id) => {
                module.constants.for_each_part(id, |part| work.push(part));
            }
            _ => {}
        }
    }
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

fn scan(module: &Module, func: &Function) -> Node {
    let mut node = Node { signature: signature(func), ..Node::default() };
    let mut constants = Vec::new();
    for id in func.inst_ids() {
        let mut note = |operand| constants.extend(if let Value::Const(id) = operand { Some(id) } else { None });
        match &func[id].op {
            Op::Call { callee, args, .. } if let Some(callee) = module.as_function(*callee) => {
                node.calls.push(callee);
                args.iter().copied().for_each(note);
            }
            op => {
                op.for_each_operand(&mut note);
                if let Op::Call { args, .. } = op {
                    node.indirect_calls.push(module.call_signature(func, func[id].ty, args));
                }
            }
        }
    }
    node.names = symbols_in(module, constants);
    node
}

/// What one launch can reach.
#[derive(Default)]
pub struct Reach {
    /// The entry point first.
    pub functions: Vec<FuncId>,
    /// All that those functions name, directly or through initial values.
    pub named: FxHashSet<Symbol>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let mut graph = CallGraph { nodes: <_>::default(), initializers: <_>::default(), published: Vec::new() };
        for id in module.definitions() {
            graph.nodes[id] = scan(module, &module[id]);
        }
        for (id, global) in module.live_globals() {
            graph.initializers[id] = symbols_in(module, global.initializer.into_iter().collect());
        }
        if graph.nodes.values().any(Node::calls_indirectly) {
            graph.published = function_pointers::published(module, &graph.address_taken());
        }
        graph
    }

    pub fn address_taken(&self) -> EntitySet<FuncId> {
        let mut taken = EntitySet::new();
        for symbol in self.nodes.values().map(|node| &node.names).chain(self.initializers.values()).flatten() {
            if let &Symbol::Function(func) = symbol {
                taken.insert(func);
            }
        }
        taken
    }

    pub fn reach(&self, entry: FuncId) -> Reach {
        let mut reach = Reach::default();
        let mut running = FxHashSet::default();
        let mut called_types = FxHashSet::default();
        // Functions whose address is at hand, and that wait for a call of their type.
        let mut waiting = FxHashMap::<&Signature, Vec<FuncId>>::default();
        for &func in &self.published {
            waiting.entry(&self.nodes[func].signature).or_default().push(func);
        }
        let mut to_run = vec![entry];
        let mut to_name = Vec::new();
        loop {
            if let Some(symbol) = to_name.pop() {
                match symbol {
                    _ if !reach.named.insert(symbol) => {}
                    Symbol::Global(global) => to_name.extend(&self.initializers[global]),
                    Symbol::Function(func) if called_types.contains(&self.nodes[func].signature) => to_run.push(func),
                    Symbol::Function(func) => waiting.entry(&self.nodes[func].signature).or_default().push(func),
                }
            } else if let Some(func) = to_run.pop() {
                if running.insert(func) {
                    let node = &self.nodes[func];
                    reach.functions.push(func);
                    to_run.extend(&node.calls);
                    to_name.extend(&node.names);
                    called_types.extend(&node.indirect_calls);
                    to_run.extend(node.indirect_calls.iter().filter_map(|ty| waiting.remove(ty)).flatten());
                }
            } else {
                return reach;
            }
        }
    }

    /// The functions that direct calls lead to from `roots`, callees first, each with whether it can call itself.
    pub fn bottom_up(&self, roots: &[FuncId]) -> Vec<(FuncId, bool)> {
        const DONE: usize = usize::MAX;
        // Tarjan's method. `lowest` is a position on `open`, from 1; 0 until the search comes by.
        let mut lowest = SecondaryMap::<FuncId, usize>::new();
        let mut open = Vec::new();
        let mut order = Vec::new();
        let mut stack: Vec<(FuncId, usize, usize)> = roots.iter().rev().map(|&root| (root, 0, 0)).collect();
        while let Some((func, mut position, next)) = stack.pop() {
            if position == 0 {
                if lowest[func] != 0 {
                    continue;
                }
                open.push(func);
                position = open.len();
                lowest[func] = position;
            }
            let calls = &self.nodes[func].calls;
            if let Some(&callee) = calls.get(next) {
                stack.extend([(func, position, next + 1), (callee, 0, 0)]);
                continue;
            }
            lowest[func] = calls.iter().map(|&callee| lowest[callee]).fold(position, usize::min);
            if lowest[func] == position {
                let recursive = open.len() > position || calls.contains(&func);
                for member in open.drain(position - 1..) {
                    lowest[member] = DONE;
                    order.push((member, recursive));
                }
            }
        }
        order
    }
}
