//! Renders a recipe as a module of LLVM IR and the launch that runs each of its entry points.

mod area;
mod body;
mod constructs;
mod convert;
mod helper;
mod module;
mod region;

use self::body::Body;
use self::module::Module;
use super::case::Case;
use super::recipe::{Function, Recipe, Role};

pub(super) fn case(recipe: &Recipe) -> Case {
    let mut module = Module::new(recipe);
    let functions: Vec<_> = recipe.functions.iter().map(|function| define(&mut module, function)).collect();
    module.finish(&functions)
}

fn define(module: &mut Module, function: &Function) -> String {
    let body = Body::new(module, function, constructs::write);
    match &function.role {
        Role::Callee(signature) => body.define_callee(signature),
        Role::Kernel => body.define_entry("kernel"),
        Role::Shader(convention) => body.define_entry(convention),
    }
}
