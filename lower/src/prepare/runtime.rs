//! Defines what C++ leaves to its runtime: the functions that fill a virtual table's empty slots. They trap.

use gcnsim_ir::*;

pub fn run(module: &mut Module) {
    for name in ["__cxa_pure_virtual", "__cxa_deleted_virtual"] {
        let Some(func) = module.find_function(name).filter(|&func| !module[func].has_body()) else { continue };
        module[func].linkage = Linkage::Internal;
        let block = module[func].add_block();
        let mut b = Builder::new(module, func, block);
        b.intrinsic(Intrinsic::Trap, Type::VOID, &[]);
        b.push(Op::Unreachable, Type::VOID);
    }
}
