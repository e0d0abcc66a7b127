//! Calling conventions, and the attributes of parameters and functions.

use gcnsim_isa::Result;

use super::Parser;
use super::lexer::Kind;
use crate::{Attributes, Convention, ModRef, ParamAttrs, Promises, Type};

/// Those that mean nothing on a GPU, where nothing unwinds or is freed.
fn is_ignored_param_attribute(word: &str) -> bool {
    matches!(
        word,
        "writable"
            | "nofree"
            | "nest"
            | "immarg"
            | "elementtype"
            | "noext"
            | "dead_on_unwind"
            | "allocalign"
            | "allocptr"
            | "alignstack"
    )
}

/// Outside a group only a list can tell an attribute from the next instruction.
pub fn is_function_attribute(word: &str) -> bool {
    matches!(
        word,
        "alwaysinline"
            | "noinline"
            | "inlinehint"
            | "optnone"
            | "optsize"
            | "minsize"
            | "optdebug"
            | "cold"
            | "hot"
            | "convergent"
            | "noduplicate"
            | "nomerge"
            | "noreturn"
            | "nounwind"
            | "norecurse"
            | "nosync"
            | "nofree"
            | "nocallback"
            | "mustprogress"
            | "willreturn"
            | "speculatable"
            | "strictfp"
            | "builtin"
            | "nobuiltin"
            | "readnone"
            | "readonly"
            | "writeonly"
            | "argmemonly"
            | "inaccessiblememonly"
            | "inaccessiblemem_or_argmemonly"
            | "memory"
            | "uwtable"
            | "ssp"
            | "sspreq"
            | "sspstrong"
            | "naked"
            | "noredzone"
            | "noimplicitfloat"
            | "null_pointer_is_valid"
            | "nodivergencesource"
            | "nocreateundeforpoison"
            | "allocsize"
            | "allockind"
            | "alignstack"
            | "returns_twice"
            | "noprofile"
            | "nooutline"
            | "denormal_fpenv"
    )
}

impl Parser<'_> {
    pub(super) fn convention(&mut self) -> Result<Convention> {
        let start = self.position;
        if !self.eat("cc") {
            return Ok(self.eat_with(Convention::from_name).unwrap_or_default());
        }
        use Convention::*;
        let numbered = [(0, C), (8, Fast), (9, Cold), (75, SpirFunc), (76, SpirKernel), (87, Vs), (88, Gs), (89, Ps)];
        let more = [(90, Cs), (91, Kernel), (93, Hs), (95, Ls), (96, Es), (100, Gfx)];
        let number: u32 = self.number("a calling convention's number")?;
        let found = numbered.into_iter().chain(more).find(|entry| entry.0 == number);
        found.map(|entry| entry.1).ok_or_else(|| self.error_from(start, "this calling convention is not supported"))
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let read = |text: &str| text.parse().ok().filter(|align: &u64| align.is_power_of_two() && *align <= 1 << 32);
        // LLVM marks what lies at address zero with an alignment of 2^32.
        self.expect_with("an alignment, which is a power of two", read).map(|align| align.min(1 << 31) as u32)
    }

    /// `type_start` is the position of the parameter's type, whose pointee an old `byval` or `sret` means.
    pub(super) fn param_attributes(&mut self, type_start: Option<usize>) -> Result<(ParamAttrs, Promises)> {
        let mut attrs = ParamAttrs::default();
        let mut promises = Promises::default();
        while matches!(self.kind(), Kind::Word | Kind::String) {
            match self.advance() {
                "noundef" => attrs.noundef = true,
                "inreg" => attrs.inreg = true,
                "zeroext" => attrs.zeroext = true,
                "signext" => attrs.signext = true,
                "noalias" => attrs.noalias = true,
                "readonly" => promises.access.writes = false,
                "readnone" => promises.access = ModRef::NONE,
                "byval" => attrs.byval = Some(self.attribute_type(type_start)?),
                "byref" => attrs.byref = Some(self.attribute_type(type_start)?),
                "sret" => attrs.sret = Some(self.attribute_type(type_start)?),
                "align" if self.peek() == "(" => attrs.align = Some(self.parenthesized(Self::alignment)?),
                "align" => attrs.align = Some(self.alignment()?),
                key if key.starts_with('"') => self.position += usize::from(self.eat("=")),
                word if is_ignored_param_attribute(word) => self.skip_arguments()?,
                word => {
                    if !self.promise(word, &mut promises)? {
                        self.position -= 1;
                        break;
                    }
                }
            }
        }
        attrs.readonly = !promises.access.writes;
        // With `byval` it is the alignment of the copy.
        let align = if attrs.byval.is_none() { attrs.align } else { None };
        Ok((attrs, Promises { noundef: attrs.noundef, noalias: attrs.noalias, align, ..promises }))
    }

    fn attribute_type(&mut self, type_start: Option<usize>) -> Result<Type> {
        match type_start {
            Some(start) if self.peek() != "(" => self.detour(start, Self::base_type),
            _ => self.parenthesized(Self::ty),
        }
    }

    /// Those after a function's parameters or a call's arguments.
    pub(super) fn function_attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        loop {
            match self.kind() {
                // Like LLVM, take a group that is not defined to be empty.
                Kind::Group => {
                    let name = self.advance();
                    if let Some(&position) = self.definitions.get(name) {
                        self.detour(position, |p| p.attribute_group(attributes))?;
                    }
                }
                Kind::String => self.attribute(attributes)?,
                Kind::Word if is_function_attribute(self.peek()) => self.attribute(attributes)?,
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn attribute_group(&mut self, attributes: &mut Attributes) -> Result<()> {
        const MAX_ATTRIBUTES: usize = 256;
        self.expect("{")?;
        for _ in 0..=MAX_ATTRIBUTES {
            if self.eat("}") {
                return Ok(());
            }
            self.attribute(attributes)?;
        }
        Err(self.error(format!("the number of attributes in a group exceeds limit {MAX_ATTRIBUTES}")))
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        if self.kind() == Kind::String {
            let key = self.string()?;
            let value = if self.eat("=") { self.string()? } else { String::new() };
            attributes.set(&key, value);
            return Ok(());
        }
        let word = self.expect_kind(Kind::Word, "an attribute")?;
        if word == "memory" {
            attributes.memory = self.memory_effects()?;
            return Ok(());
        }
        if word == "denormal_fpenv" {
            return self.denormal_environment(attributes);
        }
        if self.eat("=") || self.peek() == "(" {
            return self.skip_tree();
        }
        if !attributes.has(word) {
            attributes.keywords.push(word.to_owned());
        }
        Ok(())
    }
}
