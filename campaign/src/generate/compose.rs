//! Makes a random recipe.
//!
//! Each case does without a random part of the features, and favours a few constructs, since a program with a little
//! of everything has enough of nothing.

use gcnsim_isa::{Features as Hardware, Processor};
use strum::VariantArray;

use super::construct::{Construct, Shape};
use super::feature::{Feature, Features};
use super::recipe::{Flow, Function, Home, Id, LITERAL, Recipe, Region, Role, Setup, Signature, Statement};
use super::rng::Rng;
use super::types::{Class, Type};

const MAX_NESTING: u32 = 3;
const MESA: &str = "amdgcn-mesa-mesa3d";

#[derive(Clone, Debug)]
pub struct Programs {
    /// Not empty.
    pub processors: Vec<Processor>,
    pub features: Features,
    /// Leaves out what LLVM does not support, and adds what only another compiler takes as a freedom.
    pub portable: bool,
}

pub(super) fn compose(options: &Programs, seed: u64) -> Recipe {
    let mut rng = Rng::new(seed);
    let setup = setup(options, &mut rng);
    let features = setup.features;
    let usable =
        Construct::VARIANTS.iter().filter(|construct| construct.shape().needs.iter().all(|&need| features.has(need)));
    let weights = usable.map(|&it| (it.shape().weight * rng.pick(&[1, 1, 1, 1, 1, 2, 2, 6]), it)).collect();
    let regions = regions(&setup, &mut rng);
    let has_many_groups = setup.groups > 2;
    let mut composer =
        Composer { rng, features, has_many_groups, weights, regions, functions: Vec::new(), scope: Vec::new() };
    composer.functions();
    Recipe { setup, regions: composer.regions, functions: composer.functions }
}

fn setup(options: &Programs, rng: &mut Rng) -> Setup {
    let processor = rng.pick(&options.processors);
    let dropped = Feature::VARIANTS.iter().copied().filter(|feature| match feature {
        Feature::Lds | Feature::Barriers | Feature::Narrow | Feature::Branches => rng.percent(20),
        Feature::LdsInCalls => false,
        Feature::Matrices => !processor.has(Hardware::MAI_INSTS) || rng.percent(20),
        // A compute chip has no shader stages, and few image instructions if any.
        Feature::Shaders | Feature::Textures if processor.has(Hardware::GFX90A_INSTS) => true,
        Feature::Shaders => rng.percent(85) || options.portable,
        Feature::Calls | Feature::Private | Feature::Globals => rng.percent(60),
        _ => rng.percent(40),
    });
    let mut features = options.features.without(dropped);
    let shaders = features.has(Feature::Shaders);
    // Under PAL, `llc` describes only one kernel of a module.
    let triples = &["amdgcn--", MESA, "amdgcn--amdpal"][..if options.portable { 2 } else { 3 }];
    let triple = rng.percent(12).then(|| rng.pick(triples));
    // LLVM computes with halves as floats before gfx8, and under Mesa cannot find the LDS that it moves an alloca to.
    if options.portable {
        features = features.without((!processor.has(Hardware::INSTS_16_BIT)).then_some(Feature::Half));
        features = features.without((triple == Some(MESA)).then_some(Feature::Private));
    }
    // Only HSA tells a kernel where the flat apertures are.
    if !processor.has(Hardware::FLAT_ADDRESS_SPACE) || shaders || triple.is_some() {
        features = features.without([Feature::Flat]);
    }
    let any = [rng.between(1, 200), 1, 1];
    let lines = [(36, [128, 1, 1]), (14, [64, 1, 1]), (26, any), (4, [256, 1, 1]), (1, [1024, 1, 1])];
    let shaped = !shaders && rng.percent(14);
    let local = if shaped { rng.pick(&[[16, 8, 1], [8, 4, 4], [5, 7, 3], [1, 70, 1]]) } else { rng.weighted(&lines) };
    // The fast engine replays a workgroup's index arithmetic only from the third workgroup on.
    let many = if local.iter().product::<u32>() <= 128 { 3 } else { 0 };
    let (groups, group_rows) =
        rng.weighted(&[(14, (1, 1)), (2, (2, 1)), (1, (3, 1)), (many, (5, 1)), (many / 2, (6, 2))]);
    let (groups, group_rows) = if shaders { (1, 1) } else { (groups, group_rows) };
    let is_inexact = features.has(Feature::InexactFloats);
    Setup {
        processor,
        triple,
        strategy: rng.pick(&[None, None, Some("module"), Some("table"), Some("kernel")]),
        local,
        groups,
        group_rows,
        missing: if groups > 1 && group_rows == 1 && !shaped && rng.percent(40) { rng.below(local[0]) } else { 0 },
        flush_denormals: (is_inexact || !options.portable) && rng.percent(20),
        inexact_values_spread: options.portable && is_inexact && rng.percent(20),
        portable: options.portable,
        features,
        data: rng.bits(),
    }
}

fn regions(setup: &Setup, rng: &mut Rng) -> Vec<Region> {
    let on = |feature, weight| if setup.features.has(feature) { weight } else { 0 };
    let lds = on(Feature::Lds, 1);
    let globals = on(Feature::Globals, 3);
    let homes = [
        (14 * lds, Home::Lds),
        (2 * lds, Home::DynamicLds),
        (lds, Home::LdsArgument),
        (globals, Home::GlobalVariable),
        (globals, Home::Buffer),
        (on(Feature::Private, 12), Home::Private),
    ];
    if homes.iter().all(|home| home.0 == 0) {
        return Vec::new();
    }
    let count = rng.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 8]);
    (0..count).map(|_| region(rng.weighted(&homes), rng)).collect()
}

fn region(home: Home, rng: &mut Rng) -> Region {
    let cell: u32 = rng.pick(&[1, 2, 4, 4, 4, 4, 8, 8, 8, 12, 16, 16]);
    let natural = 1 << cell.trailing_zeros();
    let align = rng.pick(&[natural, natural, natural, natural, 16, 16, 1, 2, 4, 8, 64, 1024]);
    let mut region = Region { id: rng.bits(), home, cell, rows: 1, lead: 0, pitch: 0, align, reversed: false };
    if home == Home::Private {
        return Region { rows: rng.pick(&[1, 2, 3, 4, 4, 9, 20]), align: align.min(64), ..region };
    }
    // Around the limits of the offset fields: 8 bits of elements or of 64 elements, and 12, 13 and 16 bits of bytes.
    let element = cell.clamp(4, 8);
    let far = rng.pick(&[255 * element, 256 * element, 257 * element, 4096 - natural, 4096, 8192, 16320 * 4]);
    let deep = rng.pick(&[1020, 1024, 2048, 4092, 4096, 32764, 32768, 65536]);
    let near = rng.pick(&[1, 2, 4, natural, natural, 3 * natural]);
    region.rows = rng.pick(&[1, 1, 2, 2, 3]);
    region.pitch = if rng.percent(35) { far } else { 0 };
    region.lead = rng.weighted(&[(12, 0), (5, near), (2, deep)]);
    region.reversed = rng.percent(20);
    region
}

/// A value that later statements may use.
#[derive(Clone, Copy)]
struct Known {
    id: Id,
    ty: Type,
    uniform: bool,
}

/// Where a statement list stands.
#[derive(Clone, Copy, Default)]
struct Position {
    depth: u32,
    in_loop: bool,
    recursive: bool,
}

struct Composer {
    rng: Rng,
    features: Features,
    has_many_groups: bool,
    weights: Vec<(u32, Construct)>,
    regions: Vec<Region>,
    functions: Vec<Function>,
    scope: Vec<Known>,
}

impl Composer {
    fn functions(&mut self) {
        let callees = if self.features.has(Feature::Calls) { self.rng.pick(&[1, 2, 2, 3, 4]) } else { 0 };
        let mut signature = self.signature();
        for _ in 0..callees {
            if self.rng.percent(35) {
                signature = self.signature();
            }
            let flow = self.rng.pick(&[Flow::Tangled, Flow::Tangled, Flow::Divergent, Flow::Uniform]);
            let size = self.rng.between(1, 5);
            self.function(
                Role::Callee(signature.clone()),
                if signature.recursive { Flow::Tangled } else { flow },
                size,
            );
        }
        let shaders = self.features.has(Feature::Shaders);
        let entries = if shaders || callees > 0 { self.rng.pick(&[1, 1, 2, 2, 3]) } else { 1 };
        for index in 0..entries {
            let convention = self.rng.pick(&["cs", "cs", "cs", "cs", "cs", "vs", "gs", "ps", "hs", "es", "ls"]);
            let role = if shaders && self.rng.percent(65) { Role::Shader(convention) } else { Role::Kernel };
            let most = if index == 0 { self.rng.pick(&[8, 14, 14, 18, 30]) } else { 4 };
            let size = self.rng.between(most / 2, most);
            self.function(role, Flow::Uniform, size);
        }
    }

    fn signature(&mut self) -> Signature {
        let count = self.rng.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 4, 24]);
        let flat = self.features.has(Feature::Flat) && self.rng.percent(50);
        let conventions = if self.features.has(Feature::Promises) { &["", "fastcc ", "coldcc "][..] } else { &[""] };
        Signature {
            convention: self.rng.pick(conventions),
            result: self.ty(Class::Any),
            second_result: (self.features.has(Feature::Aggregates) && self.rng.percent(25))
                .then(|| self.ty(Class::Any)),
            parameters: (0..count).map(|_| self.ty(Class::Any)).collect(),
            cell: if self.rng.percent(35) { self.rng.pick_any(&self.regions).map(|it| (it.id, flat)) } else { None },
            recursive: self.features.has(Feature::Recursion) && self.rng.percent(25),
        }
    }

    fn function(&mut self, role: Role, flow: Flow, size: u32) {
        self.scope.clear();
        let recursive = matches!(&role, Role::Callee(signature) if signature.recursive);
        let body = self.body(size, Position { recursive, ..Position::default() });
        self.functions.push(Function { id: self.rng.bits(), role, flow, body });
    }

    fn ty(&mut self, class: Class) -> Type {
        Type::random(&mut self.rng, class, self.features)
    }

    /// `size` counts nested statements too.
    fn body(&mut self, mut size: u32, position: Position) -> Vec<Statement> {
        let mut body = Vec::new();
        while size > 0 {
            let construct = self.construct(position);
            let mut statement = self.statement(construct);
            size -= 1;
            let bodies = construct.shape().bodies;
            for _ in 0..bodies {
                let inner = self.rng.between(u32::from(bodies == 1), 6 / bodies as u32).min(size + 1);
                size = size.saturating_sub(inner);
                let nested = self.nested(&statement, inner, position);
                statement.bodies.push(nested);
            }
            self.scope.push(Known { id: statement.id, ty: statement.ty, uniform: statement.uniform });
            body.push(statement);
        }
        body
    }

    fn nested(&mut self, parent: &Statement, size: u32, position: Position) -> Vec<Statement> {
        let outer = self.scope.len();
        let is_loop = parent.construct == Construct::Loop;
        if is_loop {
            self.scope.push(Known { id: parent.counter(), ty: Type::int(32), uniform: true });
        }
        if parent.construct.shape().needs.contains(&Feature::Loops) {
            self.scope.push(Known { id: parent.id, ty: parent.ty, uniform: parent.uniform });
        }
        let body =
            self.body(size, Position { depth: position.depth + 1, in_loop: position.in_loop || is_loop, ..position });
        if parent.construct.shape().needs.contains(&Feature::Branches) {
            self.scope.truncate(outer);
        }
        body
    }

    fn construct(&mut self, position: Position) -> Construct {
        // What is replayed is the start of a kernel.
        if self.has_many_groups && self.scope.len() < 2 {
            return Construct::GridIndex;
        }
        loop {
            let construct = self.rng.weighted(&self.weights);
            let Shape { bodies, needs, .. } = construct.shape();
            let misplaced = (bodies > 0 && position.depth == MAX_NESTING)
                || (construct == Construct::BreakOrContinue && !position.in_loop)
                || (needs.contains(&Feature::Recursion) && !position.recursive);
            if !misplaced {
                return construct;
            }
        }
    }

    fn statement(&mut self, construct: Construct) -> Statement {
        let class = construct.shape().class;
        let after_uniform = self.scope.last().is_some_and(|known| known.uniform);
        let uniform = self.rng.percent(if after_uniform { 50 } else { 15 });
        let first = self.operand(uniform, 88);
        let inherited = first.map(|known| known.ty).filter(|&ty| class.admits(ty) && self.rng.percent(60));
        let mut operands = [first, self.operand(uniform, 65), self.operand(uniform, 65)]
            .map(|known| known.map_or_else(|| self.rng.bits(), |known| known.id));
        for (operand, chance) in operands.iter_mut().zip([3, 25, 25]) {
            if self.rng.percent(chance) {
                *operand = LITERAL;
            }
        }
        let callees: Vec<_> =
            self.functions.iter().filter(|it| matches!(it.role, Role::Callee(_))).map(|it| it.id).collect();
        Statement {
            id: self.rng.bits(),
            construct,
            ty: inherited.unwrap_or_else(|| self.ty(class)),
            uniform,
            operands,
            regions: [(); 2].map(|()| self.rng.pick_any(&self.regions).map_or(0, |region| region.id)),
            callees: [(); 2].map(|()| self.rng.pick_any(&callees).unwrap_or(0)),
            bodies: Vec::new(),
        }
    }

    /// An earlier value, most often a recent one, with the given chance.
    fn operand(&mut self, uniform: bool, chance: u32) -> Option<Known> {
        let fitting: Vec<_> = self.scope.iter().rev().filter(|known| known.uniform || !uniform).copied().collect();
        let reach = self.rng.pick(&[1, 1, 2, 4, usize::MAX]).min(fitting.len());
        if self.rng.percent(chance) { self.rng.pick_any(&fitting[..reach]) } else { None }
    }
}
