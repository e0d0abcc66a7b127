//! Small functions that one statement defines and calls, so that it can put attributes on both.

use std::mem;

use super::body::{Body, comma_separated};
use crate::generate::types::Value;

/// Every piece of text is empty, or has a space on the side where it joins its neighbour.
pub(super) struct Helper {
    arguments: Vec<Value>,
    convention: &'static str,
    /// One for each argument.
    pub parameter_attributes: Vec<String>,
    pub result_attributes: String,
    pub attributes: String,
    pub call_flags: String,
    /// Whether the definition and the call have the attributes of the parameters and the result.
    placed: [bool; 2],
}

impl Helper {
    pub fn new(body: &mut Body, arguments: &[Value]) -> Self {
        // LLVM counts `amdgpu_gfx` among the shaders, which HSA lacks.
        let conventions = ["", "", "fastcc ", "coldcc ", if body.module.setup.is_hsa() { "" } else { "amdgpu_gfx " }];
        Helper {
            arguments: arguments.into(),
            convention: body.rng.pick(&conventions),
            parameter_attributes: vec![String::new(); arguments.len()],
            result_attributes: String::new(),
            attributes: " noinline".into(),
            call_flags: String::new(),
            placed: body.rng.pick(&[[true, true], [true, false], [false, true]]),
        }
    }

    /// For attributes that change how a value is passed, and that both sides must therefore have.
    pub fn place_on_both_sides(&mut self) {
        self.placed = [true, true];
    }

    /// `write` gets the parameters, must use no other value, and gives the result.
    pub fn call(self, body: &mut Body, write: impl FnOnce(&mut Body, &[Value]) -> Value) -> Value {
        let parameters: Vec<_> = self.arguments.iter().zip(0..).map(|(it, n)| it.ty.named(format!("%p{n}"))).collect();
        let outer_lines = mem::take(&mut body.lines);
        let outer_block = mem::replace(&mut body.block, "entry".into());
        let result = write(body, &parameters);
        body.line(format_args!("ret {result}"));
        let lines = mem::replace(&mut body.lines, outer_lines).concat();
        body.block = outer_block;

        let name = format!("@helper{}", body.module.helpers.len());
        let signature = |values: &[Value], has_attributes: bool| {
            let kept = |attributes: &String| if has_attributes { attributes.clone() } else { String::new() };
            let list = values.iter().zip(&self.parameter_attributes);
            let list = comma_separated(list.map(|(value, it)| format!("{} {}{}", value.ty, kept(it), value.name)));
            format!("{}{}{} {name}({list})", self.convention, kept(&self.result_attributes), result.ty)
        };
        let head = format!("{}{}{}", signature(&parameters, self.placed[0]), self.attributes, body.float_mode());
        body.module.helpers.push(format!("define internal {head} {{\nentry:\n{lines}}}\n"));
        body.emit(result.ty, format_args!("call {}{}", self.call_flags, signature(&self.arguments, self.placed[1])))
    }
}
