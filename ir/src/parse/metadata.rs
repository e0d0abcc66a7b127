//! The little of metadata that is kept. A node is the position of its body; one that is missing or malformed is
//! taken to say nothing, as files are often trimmed by hand.

use gcnsim_isa::Result;

use super::Parser;
use super::lexer::{Kind, unescape_text};
use crate::{FileId, Function};

pub type Node = Option<usize>;

impl<'t> Parser<'t> {
    /// Skips a node, a reference to one, or a string.
    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.eat("distinct");
        match (self.kind(), self.peek()) {
            (Kind::MetaId, _) => self.skip_tree(),
            (Kind::MetaName, _) | (_, "!") => {
                self.advance();
                self.skip_tree()
            }
            _ => Err(self.expected("metadata")),
        }
    }

    /// `!name node`.
    pub(super) fn attachment(&mut self) -> Result<(&'t str, Node)> {
        let name = self.advance();
        let node = self.node_at(self.position);
        self.skip_metadata()?;
        Ok((name, node))
    }

    /// The node that is written or named at a position.
    pub(super) fn node_at(&self, mut position: usize) -> Node {
        if self.token_at(position).kind == Kind::MetaId {
            position = *self.definitions.get(self.text_at(position))?;
        }
        Some(position + usize::from(self.text_at(position) == "distinct"))
    }

    /// Where each operand or field of a node starts.
    pub(super) fn node_operands(&mut self, node: Node) -> Vec<usize> {
        const MAX_TOKENS: usize = 1 << 14;
        let Some(node) = node.filter(|&node| self.token_at(node + 1).kind == Kind::Open) else { return Vec::new() };
        self.detour(node + 2, |p| {
            let mut starts = vec![p.position];
            while p.kind() != Kind::Close && p.position - node < MAX_TOKENS && p.skip_tree().is_ok() {
                if p.eat(",") {
                    starts.push(p.position);
                }
            }
            starts
        })
    }

    /// The position of a field's value.
    pub(super) fn field(&mut self, node: Node, label: &str) -> Option<usize> {
        self.node_operands(node).into_iter().find(|&start| self.text_at(start) == label).map(|start| start + 1)
    }

    pub(super) fn node_numbers(&mut self, node: Node) -> Vec<u64> {
        self.node_operands(node).into_iter().filter_map(|start| self.text_at(start + 1).parse().ok()).collect()
    }

    pub(super) fn node_strings(&mut self, node: Node) -> Vec<String> {
        let starts = self.node_operands(node).into_iter();
        let strings = starts.filter(|&start| self.token_at(start + 1).kind == Kind::String);
        strings.map(|start| unescape_text(self.text_at(start + 1))).collect()
    }

    /// The file and line of a `DILocation`.
    pub(super) fn source_line(&mut self, location: Node) -> Option<(FileId, u32)> {
        let line = self.field(location, "line:")?;
        let scope = self.field(location, "scope:")?;
        let line = self.text_at(line).parse().ok().filter(|&line| line != 0)?;
        Some((self.scope_file(self.node_at(scope)?)?, line))
    }

    fn scope_file(&mut self, scope: usize) -> Option<FileId> {
        if let Some(&file) = self.scope_files.get(&scope) {
            return file;
        }
        let name = self.field(Some(scope), "file:").and_then(|file| self.field(self.node_at(file), "filename:"));
        let name = name.map(|name| unescape_text(self.text_at(name)));
        let file =
            name.map(|name| *self.files.entry(name).or_insert_with_key(|name| self.module.files.push(name.clone())));
        self.scope_files.insert(scope, file);
        file
    }

    pub(super) fn function_attachment(&mut self, func: &mut Function) -> Result<()> {
        let (name, node) = self.attachment()?;
        let params = func.params.iter_mut();
        match name {
            "!reqd_work_group_size" => {
                let sizes: Vec<u32> = self.node_numbers(node).into_iter().flat_map(u32::try_from).collect();
                func.reqd_work_group_size = sizes.try_into().ok();
            }
            "!kernel_arg_name" => {
                params.zip(self.node_strings(node)).for_each(|(param, name)| param.source_name = Some(name))
            }
            "!kernel_arg_type" => {
                params.zip(self.node_strings(node)).for_each(|(param, name)| param.source_type = Some(name))
            }
            "!kernel_arg_base_type" => {
                params.zip(self.node_strings(node)).for_each(|(param, name)| param.base_type = Some(name))
            }
            "!llvm.amdgcn.lds.kernel.id" => {
                if let Some(id) = self.node_numbers(node).first() {
                    func.attributes.set("amdgpu-lds-kernel-id", id.to_string());
                }
            }
            "!dbg" => {
                self.body.records.subprogram = node;
                let line = self.field(node, "line:").and_then(|line| self.text_at(line).parse().ok());
                func.origin.source = node.and_then(|node| self.scope_file(node)).zip(line);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read_module_flags(&mut self) {
        for format in self.node_operands(self.definitions.get("!llvm.printf.fmts").copied()) {
            let strings = self.node_strings(self.node_at(format));
            self.module.printf_formats.extend(strings);
        }
        for flag in self.node_operands(self.definitions.get("!llvm.module.flags").copied()) {
            let flag = self.node_at(flag);
            if let [name] = &self.node_strings(flag)[..]
                && matches!(name.as_str(), "amdhsa_code_object_version" | "amdgpu_code_object_version")
            {
                let version = self.node_numbers(flag).last().and_then(|&number| u32::try_from(number / 100).ok());
                self.module.code_object_version = version.filter(|&version| version != 0);
            }
        }
    }
}
