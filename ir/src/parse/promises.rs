//! The attributes, metadata and operand bundles that promise something to a compiler.

use gcnsim_isa::Result;

use super::Parser;
use super::lexer::Kind;
use super::metadata::Node;
use crate::*;

/// Of types that contain each other in `!tbaa`.
const MAX_TBAA_DEPTH: usize = 32;

const FLOAT_CLASSES: [(&str, u16); 16] = [
    ("snan", 1),
    ("qnan", 2),
    ("nan", 3),
    ("ninf", 4),
    ("nnorm", 8),
    ("nsub", 16),
    ("nzero", 32),
    ("pzero", 64),
    ("psub", 128),
    ("pnorm", 256),
    ("pinf", 512),
    ("zero", 32 | 64),
    ("sub", 16 | 128),
    ("norm", 8 | 256),
    ("inf", 4 | 512),
    ("all", 1023),
];

impl<'t> Parser<'t> {
    /// What follows the attribute `word`. False if that promises nothing.
    pub(super) fn promise(&mut self, word: &str, promises: &mut Promises) -> Result<bool> {
        match word {
            "nonnull" => promises.nonnull = true,
            "returned" => promises.returned = true,
            "nocapture" => promises.nocapture = true,
            "writeonly" => promises.access.reads = false,
            "dereferenceable" => promises.dereferenceable = self.parenthesized(|p| p.number("a size"))?,
            "dereferenceable_or_null" => {
                promises.dereferenceable_or_null = self.parenthesized(|p| p.number("a size"))?;
            }
            "dead_on_return" => {
                promises.dead_on_return = true;
                self.skip_arguments()?;
            }
            "captures" => {
                let words = self.words_in_parentheses()?;
                promises.nocapture = !words.iter().any(|word| word.ends_with("provenance"));
            }
            "nofpclass" => promises.nofpclass = self.float_classes()?,
            "range" => promises.ranges.push(vec![self.parenthesized(Self::range)?]),
            "initializes" => {
                self.expect("(")?;
                promises.initializes = self.list(")", |p| p.parenthesized(Self::offsets))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn words_in_parentheses(&mut self) -> Result<Vec<&'t str>> {
        if self.peek() != "(" {
            return Err(self.expected("`(`"));
        }
        let start = self.position;
        self.skip_tree()?;
        Ok((start + 1..self.position - 1).map(|position| self.text_at(position)).collect())
    }

    fn float_classes(&mut self) -> Result<u16> {
        let start = self.position;
        let mask = |word: &str| FLOAT_CLASSES.iter().find(|class| class.0 == word).map(|class| class.1);
        let mut masks = self.words_in_parentheses()?.into_iter().map(|word| mask(word).or(word.parse().ok()));
        masks
            .try_fold(0, |all, mask| Some(all | mask?))
            .ok_or_else(|| self.error_from(start, "unknown class of floats"))
    }

    fn range(&mut self) -> Result<(u128, u128)> {
        let ty = self.ty()?;
        let first = self.constant(ty)?;
        self.expect(",")?;
        let end = self.constant(ty)?;
        let bits = |id: ConstId| self.module.as_int(id.into()).unwrap_or(0);
        Ok((bits(first), bits(end)))
    }

    fn offsets(&mut self) -> Result<std::ops::Range<i64>> {
        let start = self.number("an offset")?;
        self.expect(",")?;
        Ok(start..self.number("an offset")?)
    }

    /// The groups of `memory(..)` and `denormal_fpenv(..)`: each one's label, which may be empty, and its words.
    fn labelled_groups(&mut self) -> Result<Vec<(&'t str, Vec<&'t str>)>> {
        let words = self.words_in_parentheses()?;
        let groups = words.split(|&word| word == ",").map(|group| {
            let (label, rest) = match group {
                [label, ":", rest @ ..] => (*label, rest),
                [label, rest @ ..] if label.ends_with(':') => (label.trim_end_matches(':'), rest),
                _ => ("", group),
            };
            (label, rest.iter().copied().filter(|&word| word != "|").collect())
        });
        Ok(groups.collect())
    }

    pub(super) fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let start = self.position;
        let mut arguments = None;
        let mut other = ModRef::NONE;
        for (location, words) in self.labelled_groups()? {
            let access = match words[..] {
                ["none"] => ModRef::NONE,
                ["read"] => ModRef::READ,
                ["write"] => ModRef::WRITE,
                ["readwrite"] => ModRef::ANY,
                _ => return Err(self.error_from(start, "an access is `none`, `read`, `write` or `readwrite`")),
            };
            match location {
                "" => other = access,
                "argmem" => arguments = Some(access),
                _ => {}
            }
        }
        Ok(MemoryEffects { arguments: arguments.unwrap_or(other), other })
    }

    /// `denormal_fpenv(..)` becomes the string attributes of LLVM 22.
    pub(super) fn denormal_environment(&mut self, attributes: &mut Attributes) -> Result<()> {
        let start = self.position;
        let spelling = |mode: &&'t str| match *mode {
            "preservesign" => Some("preserve-sign"),
            "positivezero" => Some("positive-zero"),
            same @ ("ieee" | "dynamic") => Some(same),
            _ => None,
        };
        for (label, words) in self.labelled_groups()? {
            let modes: Option<Vec<&str>> = words.iter().map(spelling).collect();
            match (label, modes.as_deref()) {
                ("", Some(modes @ ([_] | [_, _]))) => attributes.set("denormal-fp-math", modes.join(",")),
                ("float", Some(modes @ ([_] | [_, _]))) => attributes.set("denormal-fp-math-f32", modes.join(",")),
                _ => return Err(self.error_from(start, "unknown mode for denormals")),
            }
        }
        Ok(())
    }

    /// `[ "tag"(operands), .. ]`. Only those of `llvm.assume` mean anything here.
    pub(super) fn operand_bundles(&mut self) -> Result<Vec<Bundle>> {
        self.expect("[")?;
        self.list("]", |p| {
            let tag = p.string()?;
            p.expect("(")?;
            let operands = p.list(")", |p| Ok(p.typed_value()?.1))?;
            Ok(Bundle { tag, operands })
        })
    }

    /// Notes what an instruction's metadata says.
    pub(super) fn annotate(&mut self, name: &str, node: Node, notes: &mut Annotations) {
        let first = |p: &mut Self| p.node_numbers(node).first().copied().unwrap_or(0);
        match name {
            "!noundef" => notes.result.noundef = true,
            "!nonnull" => notes.result.nonnull = true,
            "!align" => notes.result.align = first(self).try_into().ok().filter(|align: &u32| align.is_power_of_two()),
            "!dereferenceable" => notes.result.dereferenceable = first(self),
            "!dereferenceable_or_null" => notes.result.dereferenceable_or_null = first(self),
            "!nofpclass" => notes.result.nofpclass = first(self) as u16,
            "!range" => notes.result.ranges.extend(Some(self.node_ranges(node)).filter(|list| !list.is_empty())),
            "!noalias.addrspace" => notes.excluded_spaces = self.node_ranges(node),
            "!fpmath" => notes.ulps = self.node_float(node),
            "!tbaa" => notes.tbaa = self.access_tag(node),
            "!tbaa.struct" => {
                let numbers = self.node_numbers(node);
                let fields = numbers.as_chunks().0.iter().map(|&[start, size]| start..start.saturating_add(size));
                notes.fields = Some(fields.collect());
            }
            "!alias.scope" => notes.scopes = self.child_nodes(node),
            "!noalias" => notes.foreign_scopes = self.child_nodes(node),
            "!amdgpu.noclobber" => notes.is_unclobbered = true,
            "!mmra" => notes.fenced = self.fenced_spaces(node),
            "!invariant.group" => notes.unknown = Some("!invariant.group"),
            "!callees" => notes.unknown = Some("!callees"),
            "!llvm.access.group" | "!llvm.mem.parallel_loop_access" => notes.unknown = Some("!llvm.access.group"),
            _ => {}
        }
    }

    fn node_constants(&mut self, node: Node) -> Vec<ConstId> {
        let starts = self.node_operands(node).into_iter();
        starts.map_while(|start| self.detour(start, Self::typed_constant).ok()).collect()
    }

    fn node_ranges(&mut self, node: Node) -> RangeList {
        let constants = self.node_constants(node).into_iter();
        let bounds: Vec<u128> = constants.filter_map(|id| self.module.as_int(id.into())).collect();
        bounds.as_chunks().0.iter().map(|&[first, end]| (first, end)).collect()
    }

    fn node_float(&mut self, node: Node) -> Option<f32> {
        let id = *self.node_constants(node).first()?;
        let Constant::Float(bits) = self.module.constants[id] else { return None };
        Some(f32::from_bits(bits as u32)).filter(|ulps| ulps.is_finite() && *ulps > 0.0)
    }

    fn child_nodes(&mut self, node: Node) -> Vec<NodeId> {
        let starts = self.node_operands(node).into_iter();
        let children = starts.filter(|&start| self.token_at(start).kind == Kind::MetaId);
        children.filter_map(|start| self.node_at(start).map(NodeId)).collect()
    }

    /// A tag is a base type, the type accessed and an offset. A type is a name, and its members with their offsets; a
    /// scalar type has its parent as its one member. In the oldest form a scalar type is its own tag.
    fn access_tag(&mut self, node: Node) -> Option<AccessTag> {
        let position = node?;
        if let Some(known) = self.access_tags.get(&position) {
            return Some(known.clone());
        }
        let (base, offset) = match self.child_nodes(node)[..] {
            [base, _, ..] => (base, self.node_numbers(node).first().copied().unwrap_or(0)),
            _ => (NodeId(position), 0),
        };
        let mut path = vec![(base, offset)];
        while let Some(&(NodeId(ty), offset)) = path.last()
            && path.len() < MAX_TBAA_DEPTH
        {
            let starts = self.node_numbers(Some(ty)).into_iter().chain([0]);
            let members = self.child_nodes(Some(ty)).into_iter().zip(starts);
            let Some((member, start)) = members.filter(|&(_, start)| start <= offset).last() else { break };
            path.push((member, offset - start));
        }
        let tag = AccessTag { path };
        self.access_tags.insert(position, tag.clone());
        Some(tag)
    }

    /// `!mmra` is one pair of strings, or a list of pairs.
    fn fenced_spaces(&mut self, node: Node) -> Option<FencedSpaces> {
        let nodes = self.child_nodes(node).into_iter().map(|child| Some(child.0)).chain([node]);
        let pairs: Vec<Vec<String>> = nodes.map(|node| self.node_strings(node)).collect();
        let names = |space: &str| {
            pairs.iter().any(|pair| {
                matches!(&pair[..], [key, value] if matches!(&**key, "amdgpu-as" | "amdgpu-synchronize-as") && value == space)
            })
        };
        let spaces = FencedSpaces { local: names("local"), global: names("global") };
        (spaces.local || spaces.global).then_some(spaces)
    }
}
