//! The metadata of scopes, variables and types. What is malformed is taken to say nothing.

use gcnsim_object::debug::{Member, RawKind, RawType, Scope, Variable};
use rustc_hash::FxHashMap;

use super::Parser;
use super::lexer::{Kind, unescape_text};
use super::metadata::Node;

/// Of scopes, through inlined calls too.
const MAX_DEPTH: u32 = 256;

/// A scope or a variable is one for each node and each call that it was inlined at.
#[derive(Default)]
pub struct Instances {
    scopes: FxHashMap<(usize, Node), Option<usize>>,
    variables: FxHashMap<(usize, Node), Option<usize>>,
}

impl Parser<'_> {
    pub(super) fn link(&mut self, node: Node, label: &str) -> Node {
        let position = self.field(node, label).filter(|&position| self.text_at(position) != "null")?;
        self.node_at(position)
    }

    fn word(&mut self, node: Node, label: &str) -> &str {
        self.field(node, label).map_or("", |position| self.text_at(position))
    }

    fn count(&mut self, node: Node, label: &str) -> Option<u64> {
        self.word(node, label).parse().ok()
    }

    fn elements(&mut self, node: Node, label: &str) -> Vec<usize> {
        let list = self.link(node, label);
        let starts = self.node_operands(list).into_iter();
        starts
            .filter(|&start| self.token_at(start).kind != Kind::Close)
            .filter_map(|start| self.node_at(start))
            .collect()
    }

    /// That of a `DILocation`.
    pub(super) fn scope_at(&mut self, location: Node) -> Option<usize> {
        self.scope_within(location, MAX_DEPTH)
    }

    fn scope_within(&mut self, location: Node, room: u32) -> Option<usize> {
        let call = self.link(location, "inlinedAt:");
        let node = self.link(location, "scope:")?;
        self.scope(node, call, room)
    }

    pub(super) fn function_scope(&mut self, subprogram: Node) -> Option<usize> {
        self.scope(subprogram?, None, MAX_DEPTH)
    }

    fn scope(&mut self, node: usize, call: Node, room: u32) -> Option<usize> {
        if let Some(&known) = self.instances.scopes.get(&(node, call)) {
            return known;
        }
        let room = room.checked_sub(1)?;
        let scope = match self.text_at(node) {
            "!DISubprogram" => Scope {
                parent: call.and_then(|_| self.scope_within(call, room)),
                function: Some(unescape_text(self.word(Some(node), "name:"))),
                call: self.source_line(call).and_then(|source| {
                    self.module.source_line(crate::Origin { source: Some(source), ..Default::default() })
                }),
                pcs: Vec::new(),
            },
            "!DILexicalBlock" | "!DILexicalBlockFile" => {
                let outer = self.link(Some(node), "scope:")?;
                Scope { parent: Some(self.scope(outer, call, room)?), ..Scope::default() }
            }
            _ => return None,
        };
        let scopes = &mut self.module.variables.as_mut()?.info.scopes;
        scopes.push(scope);
        let index = Some(scopes.len() - 1);
        self.instances.scopes.insert((node, call), index);
        // Those that the optimiser has left no trace of.
        for retained in self.elements(Some(node), "retainedNodes:") {
            self.variable(retained, call);
        }
        index
    }

    pub(super) fn variable(&mut self, node: usize, call: Node) -> Option<usize> {
        let is_global = self.text_at(node) == "!DIGlobalVariable";
        if !is_global && self.text_at(node) != "!DILocalVariable" {
            return None;
        }
        let scope =
            self.link(Some(node), "scope:").filter(|_| !is_global).and_then(|it| self.scope(it, call, MAX_DEPTH));
        if let Some(&known) = self.instances.variables.get(&(node, call)) {
            return known;
        }
        let mut variables = self.module.variables.take()?;
        let key = self.link(Some(node), "type:");
        let variable = Variable {
            name: unescape_text(self.word(Some(node), "name:")),
            scope,
            ty: variables.info.types.intern(key, &mut |key| self.raw_type(key)),
            line: self.count(Some(node), "line:").unwrap_or(0) as u32,
            argument: self.count(Some(node), "arg:").map(|number| number as u32),
            may_be_static: is_global,
            locations: Vec::new(),
        };
        let index = (is_global || scope.is_some()).then_some(variables.info.variables.len());
        variables.info.variables.extend(index.map(|_| variable));
        self.module.variables = Some(variables);
        self.instances.variables.insert((node, call), index);
        index
    }

    fn raw_type(&mut self, position: usize) -> Option<RawType> {
        let node = Some(position);
        let kind = match (self.text_at(position), self.word(node, "tag:").to_owned().as_str()) {
            ("!DIBasicType", _) => {
                const ENCODINGS: [(&str, u64); 6] = [
                    ("boolean", 2),
                    ("float", 4),
                    ("signed", 5),
                    ("signed_char", 6),
                    ("unsigned", 7),
                    ("unsigned_char", 8),
                ];
                let name = self.word(node, "encoding:").strip_prefix("DW_ATE_")?;
                let encoding = ENCODINGS.iter().find(|known| known.0 == name)?.1;
                RawKind::Base { encoding, name: unescape_text(self.word(node, "name:")) }
            }
            (_, "DW_TAG_pointer_type" | "DW_TAG_reference_type" | "DW_TAG_rvalue_reference_type") => {
                RawKind::Pointer(self.count(node, "dwarfAddressSpace:"))
            }
            (_, "DW_TAG_array_type") => {
                let ranges = self.elements(node, "elements:").into_iter();
                let counts = ranges.map(|range| self.count(Some(range), "count:").unwrap_or(0)).collect();
                RawKind::Array { counts, is_vector: self.word(node, "flags:") == "DIFlagVector" }
            }
            (_, "DW_TAG_structure_type" | "DW_TAG_class_type" | "DW_TAG_union_type") => {
                let members = self.elements(node, "elements:").into_iter();
                RawKind::Struct(members.filter_map(|member| self.member(Some(member))).collect())
            }
            _ => RawKind::Alias,
        };
        Some(RawType { bytes: self.count(node, "size:").unwrap_or(0) / 8, base: self.link(node, "baseType:"), kind })
    }

    /// A bit field is left out.
    fn member(&mut self, node: Node) -> Option<Member> {
        let is_special = |start| matches!(self.text_at(start), "DIFlagBitField" | "DIFlagStaticMember");
        let mut tokens =
            (node? + 2..).take_while(|&start| !matches!(self.token_at(start).kind, Kind::Close | Kind::End));
        if tokens.any(is_special) || !matches!(self.word(node, "tag:"), "DW_TAG_member" | "DW_TAG_inheritance") {
            return None;
        }
        let offset = self.count(node, "offset:").unwrap_or(0) / 8;
        Some(Member { name: unescape_text(self.word(node, "name:")), offset, ty: self.link(node, "baseType:")? })
    }
}
