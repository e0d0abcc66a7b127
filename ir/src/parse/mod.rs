//! The parser of LLVM IR text, from 2016's typed pointers to LLVM 22.
//!
//! A first scan notes where each named thing is defined. The second reads globals and functions in order, and makes a
//! detour to a named type, an alias, an attribute group or a metadata node when one is needed. So metadata that
//! changes nothing, which is most of a file with debug information, is only skipped.

mod attributes;
mod bindings;
mod body;
mod constants;
mod cursor;
mod entry_points;
mod floats;
mod instructions;
mod lds_intrinsics;
mod lexer;
mod metadata;
mod promises;
mod scopes;
mod shorthands;
mod types;
mod upgrade;

use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

pub(super) use self::attributes::is_function_attribute;
use self::lexer::{Kind, Token, unescape_text};
use super::*;

pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// Of types and constants.
pub const MAX_NESTING: u32 = 64;

/// Reads a module and verifies it.
pub fn parse(text: &str) -> Result<Module> {
    parse_into(text, Module::default())
}

/// As [`parse`], and keeps what the debug information says of scopes and variables.
pub fn parse_with_variables(text: &str) -> Result<Module> {
    parse_into(text, Module { variables: Some(Variables::default()), ..Module::default() })
}

fn parse_into(text: &str, module: Module) -> Result<Module> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Diagnostic::new(format!("{} bytes of IR exceeds limit {MAX_TEXT_BYTES}", text.len())));
    }
    let mut parser = Parser { text, tokens: lexer::tokenize(text)?, module, ..Parser::default() };
    parser.numbering = parser.detect_numbering();
    parser.index()?;
    while parser.kind() != Kind::End {
        parser.top_level()?;
    }
    parser.read_module_flags();
    let mut module = parser.module;
    verify(&module)?;
    entry_points::settle(&mut module);
    Ok(module)
}

#[derive(Clone, Copy)]
enum Symbol {
    Global(GlobalId),
    Function(FuncId),
    /// The position of its definition, after `alias`.
    Alias(usize),
    ResolvedAlias(ConstId),
    Intrinsic(upgrade::Known),
}

#[derive(Default)]
struct Parser<'t> {
    text: &'t str,
    tokens: Vec<Token>,
    position: usize,
    depth: u32,
    module: Module,
    numbering: types::Numbering,
    symbols: FxHashMap<&'t str, Symbol>,
    /// Where the body of each named type, attribute group and metadata node starts, by the token that names it.
    definitions: FxHashMap<&'t str, usize>,
    named_types: FxHashMap<&'t str, Type>,
    /// The size of each constant expression, written out in full.
    weights: SecondaryMap<ConstId, u32>,
    /// The elements of all splats so far.
    splatted: u64,
    /// The file of each debug scope, by the scope's position.
    scope_files: FxHashMap<usize, Option<FileId>>,
    files: FxHashMap<String, FileId>,
    /// By their nodes' positions.
    access_tags: FxHashMap<usize, AccessTag>,
    instances: scopes::Instances,
    body: body::Body<'t>,
}

/// A name without its sigil and quotes.
fn bare(name: &str) -> &str {
    name[1..].trim_matches('"')
}

impl<'t> Parser<'t> {
    fn index(&mut self) -> Result<()> {
        let mut in_header = false;
        while self.kind() != Kind::End {
            let name = self.peek();
            let defines = self.peek_second() == "=";
            match self.kind() {
                Kind::Word if matches!(name, "define" | "declare") => in_header = true,
                Kind::Global if defines || std::mem::take(&mut in_header) => {
                    let symbol = if defines { self.index_global()? } else { self.index_function() };
                    if self.symbols.insert(bare(name), symbol).is_some() {
                        return Err(self.error(format!("`{name}` is defined twice")));
                    }
                }
                Kind::Local | Kind::Group | Kind::MetaId | Kind::MetaName if defines => {
                    let again = self.definitions.insert(name, self.position + 2).is_some();
                    if again && matches!(self.kind(), Kind::Local | Kind::MetaId) {
                        return Err(self.error(format!("`{name}` is defined twice")));
                    }
                }
                _ => {}
            }
            if self.skip_tree().is_err() {
                return Err(self.blame_bracket());
            }
        }
        self.position = 0;
        Ok(())
    }

    /// Finds the first bracket that is not closed by its own kind.
    fn blame_bracket(&self) -> Diagnostic {
        let mut open = Vec::new();
        for token in &self.tokens {
            let text = &self.text[token.span.range()];
            match token.kind {
                Kind::Open => open.push((text, token.span)),
                Kind::Close if open.pop_if(|last| "([{<".find(last.0) == ")]}>".find(text)).is_none() => break,
                _ => {}
            }
        }
        let (text, span) = open.pop().unwrap_or_default();
        Diagnostic::at(span, format!("this `{text}` is never closed"))
    }

    fn index_function(&mut self) -> Symbol {
        let name = bare(self.peek());
        upgrade::recognize(name).map_or_else(|| Symbol::Function(self.declare(name)), Symbol::Intrinsic)
    }

    fn declare(&mut self, name: &str) -> FuncId {
        self.module.functions.push(Function::new(unescape_text(name), &[], Type::VOID))
    }

    fn index_global(&mut self) -> Result<Symbol> {
        let name = unescape_text(bare(self.peek()));
        let (space, keyword, after) = self.detour(self.position + 2, |p| -> Result<_> {
            let (_, space) = p.global_prefix()?;
            Ok((space, p.advance(), p.position))
        })?;
        Ok(match keyword {
            "alias" => Symbol::Alias(after),
            _ => Symbol::Global(self.module.globals.push(Global::new(name, space, Type::VOID, None))),
        })
    }

    fn top_level(&mut self) -> Result<()> {
        match (self.kind(), self.peek()) {
            (Kind::Word, "define" | "declare") => return self.function(),
            (Kind::Global, _) => return self.global(),
            (Kind::Word, "source_filename") => self.module.source_filename = Some(self.string_after(1)?),
            (Kind::Word, "target") if self.peek_second() == "triple" => {
                self.module.triple = Some(self.string_after(2)?)
            }
            (Kind::Word, "target") if self.peek_second() == "datalayout" => drop(self.string_after(2)?),
            (Kind::Word, "module") => return Err(self.error("module-level inline assembly is not supported")),
            (Kind::Word, "attributes") => {
                self.advance();
                self.expect_kind(Kind::Group, "an attribute group such as `#0`")?;
                self.expect("=")?;
                self.attribute_group(&mut Attributes::default())?;
            }
            (Kind::Local, _) => self.type_definition()?,
            (Kind::MetaId | Kind::MetaName, _) => {
                self.advance();
                self.expect("=")?;
                self.skip_metadata()?;
            }
            (Kind::Comdat | Kind::Summary, _) => {
                self.advance();
                self.expect("=")?;
                self.advance();
                self.skip_tree()?;
            }
            _ => return Err(self.expected("a function, a global variable or another definition")),
        }
        Ok(())
    }

    /// `= "text"`, after so many words.
    fn string_after(&mut self, words: usize) -> Result<String> {
        self.position += words;
        self.expect("=")?;
        self.string()
    }

    /// Linkage, visibility and the like. The linkage is `None` where it is not written.
    fn linkage(&mut self) -> Result<Option<Linkage>> {
        let linkage = self.eat_with(Linkage::from_name);
        while let "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected" | "dllimport" | "dllexport"
        | "unnamed_addr" | "local_unnamed_addr" | "thread_local" = self.peek()
        {
            self.advance();
            self.skip_arguments()?;
        }
        Ok(linkage)
    }

    fn global_prefix(&mut self) -> Result<(Option<Linkage>, Space)> {
        let linkage = self.linkage()?;
        let space = self.address_space()?;
        self.eat("externally_initialized");
        Ok((linkage, space))
    }

    fn global(&mut self) -> Result<()> {
        let name = bare(self.advance());
        let origin = self.origin_from(self.position - 1);
        self.expect("=")?;
        let (linkage, space) = self.global_prefix()?;
        if self.eat("alias") {
            return self.aliasee().map(drop);
        }
        let is_constant = self.eat("constant");
        if !is_constant && !self.eat("global") {
            return Err(self.expected("`global`, `constant` or `alias`"));
        }
        let ty = self.ty()?;
        let declared = matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
        let initializer = if declared { None } else { Some(self.constant(ty)?) };
        let mut global = Global::new(unescape_text(name), space, ty, initializer);
        (global.linkage, global.is_constant, global.origin) = (linkage.unwrap_or_default(), is_constant, origin);
        global.removed = matches!(name, "llvm.used" | "llvm.compiler.used");
        self.global_suffix(&mut global)?;
        if global.removed {
            global.initializer = None;
        }
        if let Some(&Symbol::Global(id)) = self.symbols.get(name) {
            self.module[id] = global;
        }
        Ok(())
    }

    fn global_suffix(&mut self, global: &mut Global) -> Result<()> {
        while self.eat(",") {
            if self.kind() == Kind::MetaName {
                let (name, node) = self.attachment()?;
                if name == "!absolute_symbol" {
                    global.absolute_address = self.node_numbers(node).first().copied();
                } else if self.module.variables.is_some()
                    && let Some(variable) = self.link(node, "var:")
                {
                    self.variable(variable, None);
                }
                continue;
            }
            match self.expect_kind(Kind::Word, "an attribute of the variable")? {
                "align" => global.align = Some(self.alignment()?),
                "section" => global.removed |= self.string()? == "llvm.metadata",
                "partition" | "code_model" => drop(self.string()?),
                _ => self.skip_arguments()?,
            }
        }
        self.function_attributes(&mut Attributes::default())
    }

    /// What follows `alias`.
    fn aliasee(&mut self) -> Result<ConstId> {
        self.type_or_signature()?;
        self.expect(",")?;
        if matches!(self.peek(), "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr") {
            self.constant_expression()
        } else {
            self.typed_constant()
        }
    }

    fn function(&mut self) -> Result<()> {
        let defines = self.advance() == "define";
        while self.kind() == Kind::MetaName {
            self.attachment()?;
        }
        let linkage = self.linkage()?.unwrap_or_default();
        let convention = self.convention()?;
        let (result_attrs, result_promises) = self.param_attributes(None)?;
        let result = self.ty()?;
        let name = bare(self.expect_kind(Kind::Global, "the function's name")?);
        let mut func = Function::new(unescape_text(name), &[], result);
        func.linkage = linkage;
        func.convention = convention;
        func.result_attrs = result_attrs;
        func.result_promises = result_promises;
        func.origin = self.origin_from(self.position - 1);
        self.body = body::Body::default();
        self.expect("(")?;
        self.list(")", |p| p.parameter(&mut func))?;
        self.function_suffix(&mut func, defines)?;
        match self.symbols.get(name) {
            Some(&Symbol::Function(id)) => {
                self.module[id] = func;
                if defines { self.function_body(id) } else { Ok(()) }
            }
            _ if defines => Err(Diagnostic::at(func.origin.span, "an intrinsic cannot be defined")),
            _ => Ok(()),
        }
    }

    fn parameter(&mut self, func: &mut Function) -> Result<()> {
        if self.eat("...") {
            func.variadic = true;
            return Ok(());
        }
        let start = self.position;
        let mut param = Param::new(self.ty()?);
        (param.attrs, param.promises) = self.param_attributes(Some(start))?;
        let name = (self.kind() == Kind::Local).then(|| bare(self.advance()));
        param.name = name.filter(|name| name.parse::<u32>().is_err()).map(unescape_text);
        self.define_parameter(name, func.params.len() as u32, start)?;
        func.params.push(param);
        Ok(())
    }

    fn function_suffix(&mut self, func: &mut Function, defines: bool) -> Result<()> {
        loop {
            let before = self.position;
            self.function_attributes(&mut func.attributes)?;
            match self.peek() {
                "unnamed_addr" | "local_unnamed_addr" | "addrspace" | "comdat" => {
                    self.advance();
                    self.skip_arguments()?;
                }
                "section" | "partition" | "gc" | "align" => self.position += 2,
                "personality" => {
                    self.advance();
                    self.typed_constant()?;
                }
                _ if defines && self.kind() == Kind::MetaName => self.function_attachment(func)?,
                _ if self.position == before => return Ok(()),
                _ => {}
            }
        }
    }
}
