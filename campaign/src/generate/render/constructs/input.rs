//! Entry points, and where values come from: arguments, buffers, tables and ids.
//!
//! An entry point gains a parameter when it first needs it, so a shrunk case has few.

use crate::generate::case::Dispatch;
use crate::generate::feature::Feature;
use crate::generate::recipe::{Role, Setup, Statement};
use crate::generate::render::body::{Body, comma_separated};
use crate::generate::render::module::ROW_BYTES;
use crate::generate::rng::Rng;
use crate::generate::types::{CONSTANT, GLOBAL, I32, I64, Type, Value};

/// Work-items past this many read the same input as earlier ones.
const DISTINCT_INPUTS: u32 = 128;
/// How many different values, 8 bytes apart, a work-item can read of one input buffer.
const INPUT_CHOICES: u32 = 6;
/// An operand may have wider elements than its statement: up to 16 of 64 bits.
const MAX_INPUT_BYTES: u32 = 128;
/// A shader has few registers for uniform arguments.
const MAX_SHADER_PARAMETERS: usize = 4;

impl Body<'_, '_> {
    pub fn define_entry(mut self, convention: &str) -> String {
        let name = format!("{convention}{}", self.module.dispatches.len());
        self.statements(&self.function.body);
        self.take_unused(0).iter().for_each(|(_, value)| self.observe(value));
        self.close_regions();
        self.line("ret void");

        self.module.cost = self.module.cost.max(self.effects.cost);
        let setup = self.module.setup;
        let dimensions = setup.local.iter().rposition(|&extent| extent > 1).map_or(1, |last| last + 1);
        let dimensions = dimensions.max(if setup.group_rows > 1 { 2 } else { 1 });
        let local = setup.local[..dimensions].to_vec();
        let mut global = local.clone();
        global[0] = global[0] * (setup.groups / setup.group_rows) - setup.missing;
        if setup.group_rows > 1 {
            global[1] *= setup.group_rows;
        }
        // A shader's uniform parameters come first.
        self.parameters.sort_by_key(|(_, argument)| argument == "lane");
        let arguments = self.parameters.iter().map(|(_, argument)| argument.clone()).collect();
        let dynamic_lds = self.dynamic_lds();
        self.module.dispatches.push(Dispatch { kernel: name.clone(), global, local, dynamic_lds, arguments });

        let mut attributes = self.float_mode().to_string();
        if self.function.role == Role::Kernel && Rng::new(self.function.id).percent(60) {
            attributes += &format!(" \"amdgpu-flat-work-group-size\"=\"1,{}\"", setup.items());
        }
        let parameters = comma_separated(self.parameters.iter().map(|(declaration, _)| declaration));
        self.finish(&format!("define amdgpu_{convention} void @{name}({parameters}){attributes}"))
    }

    pub fn float_mode(&self) -> &'static str {
        if self.module.setup.flush_denormals { " \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"" } else { "" }
    }

    /// An entry point's parameter, which the launch sets to `argument`.
    pub fn parameter(&mut self, ty: Type, name: &str, argument: &str) -> Value {
        self.promising_parameter(ty, name, argument, &[])
    }

    /// The same, with some of these attributes, which the argument must all satisfy.
    fn promising_parameter(&mut self, ty: Type, name: &str, argument: &str, promises: &[String]) -> Value {
        self.hoist(name, |body| {
            let in_sgprs = matches!(body.function.role, Role::Shader(_)) && argument != "lane";
            let mut attributes = String::from(if in_sgprs { "inreg " } else { "" });
            if body.has(Feature::Promises) {
                attributes.extend(promises.iter().map(|promise| body.rng.maybe(50, promise)));
            }
            body.parameters.push((format!("{ty} {attributes}%{name}"), argument.into()));
            ty.named(format!("%{name}"))
        })
    }

    /// A parameter that points to the launch's buffer of the same name.
    pub fn buffer(&mut self, ty: Type, name: &str, contents: impl FnOnce() -> String) -> Value {
        self.module.buffers.entry(name.into()).or_insert_with(contents);
        self.parameter(ty, name, &format!("@{name}"))
    }

    /// The work-item's index in its workgroup.
    pub fn item(&mut self) -> Value {
        self.varying = true;
        self.hoist("index", |body| match body.function.role {
            Role::Shader(_) => body.parameter(I32, "item", "lane"),
            Role::Callee(_) if body.module.has_shaders || body.rng.percent(60) => I32.named("%item"),
            _ => {
                let mut index = body.intrinsic(I32, "amdgcn.workitem.id.x", &[]);
                let [x, y, z] = body.module.setup.local;
                for (axis, stride) in
                    [("y", x), ("z", x * y)].into_iter().take(if z > 1 { 2 } else { usize::from(y > 1) })
                {
                    let id = body.intrinsic(I32, &format!("amdgcn.workitem.id.{axis}"), &[]);
                    let scaled = body.with_constant("mul", &id, stride);
                    index = body.binary("add", &index, &scaled);
                }
                index
            }
        })
    }

    /// The workgroup's index in the grid.
    fn group(&mut self) -> Value {
        self.hoist("group", |body| {
            let Setup { groups, group_rows, .. } = *body.module.setup;
            let column = body.intrinsic(I32, "amdgcn.workgroup.id.x", &[]);
            if group_rows == 1 {
                return column;
            }
            let row = body.intrinsic(I32, "amdgcn.workgroup.id.y", &[]);
            let earlier = body.with_constant("mul", &row, groups / group_rows);
            body.binary("add", &earlier, &column)
        })
    }

    /// Steps over the part of global memory that belongs to earlier workgroups.
    pub fn part_of_group(&mut self, base: &Value, part: &str) -> Value {
        if self.module.setup.groups == 1 {
            return base.clone();
        }
        let group = self.group();
        self.emit(base.ty, format_args!("getelementptr inbounds {part}, {base}, {group}"))
    }

    /// The work-item's own part of the output.
    pub fn row(&mut self) -> Value {
        let ty = Type::pointer(GLOBAL);
        if !self.is_entry() {
            return ty.named("%row");
        }
        let varying = self.varying;
        let row = self.hoist("row", |body| {
            let out = body.parameter(ty, "out", "@out");
            let item = body.item();
            let rows = body.part_of_group(&out, &format!("[{} x [{ROW_BYTES} x i8]]", body.module.setup.items()));
            body.emit(ty, format_args!("getelementptr inbounds [{ROW_BYTES} x i8], {rows}, {item}"))
        });
        self.varying = varying;
        row
    }

    /// A value that the compiler cannot know.
    pub fn input(&mut self, ty: Type, uniform: bool) -> Value {
        let uniform = uniform || self.rng.percent(12);
        let value = match &self.function.role {
            Role::Callee(signature) => {
                self.varying = true;
                let index = self.rng.below(signature.parameters.len() as u32);
                signature.parameters[index as usize].named(format!("%a{index}"))
            }
            Role::Kernel if uniform && self.rng.percent(60) => self.argument(ty),
            Role::Shader(_) if uniform && self.parameters.len() < MAX_SHADER_PARAMETERS => self.argument(I32),
            _ => self.read_input(ty.storable(), uniform),
        };
        self.convert(&value, ty)
    }

    fn argument(&mut self, ty: Type) -> Value {
        let bits = if ty.bits > 64 { 64 } else { ty.bits.next_power_of_two().max(8) };
        let ty = Type { bits, lanes: if ty.lanes.is_power_of_two() { ty.lanes } else { 1 }, ..ty };
        let elements: Vec<_> = (0..ty.lanes).map(|_| ty.random_bits(&mut self.rng)).collect();
        let values = comma_separated(elements.iter().map(|element| format!("{element:#x}")));
        let name = self.fresh_name("a");
        if ty.is_float() {
            let bits = self.parameter(ty.with_int(bits), &name, &format!("u{bits}:{values}"));
            return self.cast("bitcast", &bits, ty);
        }
        let mut promises = vec!["noundef".into()];
        // LLVM 22 aborts on a range for a narrower argument.
        if let [only] = elements[..]
            && (bits >= 32 || !self.portable())
        {
            let first = ty.constant(only.wrapping_sub(self.rng.below(4).into()));
            let end = ty.constant(only + u128::from(self.rng.between(1, 100)));
            promises.push(format!("range({first}, {})", end.name));
        }
        self.promising_parameter(ty, &name, &format!("u{bits}:{values}"), &promises)
    }

    fn read_input(&mut self, ty: Type, uniform: bool) -> Value {
        let setup = self.module.setup;
        let name = if ty.is_float() { format!("{}s", ty.element()) } else { "ints".into() };
        let space = if Rng::new(setup.data).percent(30) { CONSTANT } else { GLOBAL };
        let words = setup.items().min(DISTINCT_INPUTS) + setup.groups + INPUT_CHOICES + MAX_INPUT_BYTES / 8;
        self.module.buffers.entry(name.clone()).or_insert_with(|| input_data(ty, words, setup.data));
        let promises = ["noalias", "readonly", "nonnull", "align 8", &format!("dereferenceable({})", 8 * words)];
        let mut base =
            self.promising_parameter(Type::pointer(space), &name, &format!("@{name}"), &promises.map(String::from));
        if !uniform {
            let item = self.item();
            base = self.hoist(&format!("own {name}"), |body| {
                let mut index =
                    if setup.items() > DISTINCT_INPUTS { body.bounded(&item, DISTINCT_INPUTS) } else { item };
                if setup.groups > 1 {
                    let group = body.group();
                    index = body.binary("add", &index, &group);
                }
                body.emit(base.ty, format_args!("getelementptr inbounds i64, {base}, {index}"))
            });
        }
        let within = if ty.bytes() < 8 && self.rng.percent(30) { 4 / ty.bytes() * ty.bytes() % 8 } else { 0 };
        let offset = self.rng.below(INPUT_CHOICES) * 8 + within;
        let pointer = self.offset(&base, offset);
        self.emit(ty, format_args!("load {ty}, {pointer}, align {}", 1 << (offset | 8).trailing_zeros()))
    }
}

/// 64-bit words, each filled with values of one width.
fn input_data(ty: Type, words: u32, seed: u64) -> String {
    let mut rng = Rng::new(seed);
    let word = |_| {
        let element = if ty.is_float() { ty } else { Type::int(rng.pick(&[8, 16, 32, 32, 64, 64])) };
        let word = (0..64 / element.bits).fold(0, |word, _| word << element.bits | element.random_bits(&mut rng));
        format!("{word:#x}")
    };
    format!("u64[{words}]={}", (0..words).map(word).collect::<Vec<_>>().join(","))
}

pub(super) fn fresh(body: &mut Body, statement: &Statement) -> Option<Value> {
    Some(body.input(statement.ty, statement.uniform))
}

pub(super) fn geometry(body: &mut Body, statement: &Statement) -> Option<Value> {
    let axis = body.rng.pick(&["x", "x", "y", "z"]);
    let value = match body.rng.below(4) {
        _ if body.module.has_shaders => body.item(),
        0 => body.intrinsic(I32, &format!("amdgcn.workgroup.id.{axis}"), &[]),
        1 if body.module.setup.is_hsa() => {
            let packet = body.intrinsic(Type::pointer(CONSTANT), "amdgcn.dispatch.ptr", &[]);
            // The sizes of the workgroup and of the grid.
            let (offset, ty) = body.rng.pick(&[(4, Type::int(16)), (6, Type::int(16)), (4, I32), (12, I32), (16, I32)]);
            let field = body.offset(&packet, offset);
            body.emit(ty, format_args!("load {ty}, {field}, align {}", ty.bytes()))
        }
        _ => {
            body.varying = true;
            body.intrinsic(I32, &format!("amdgcn.workitem.id.{axis}"), &[])
        }
    };
    Some(body.convert(&value, statement.ty))
}

/// What kernels do to their ids. The result changes by a constant from one workgroup to the next, or nearly so.
pub(super) fn grid_index(body: &mut Body, statement: &Statement) -> Option<Value> {
    if body.module.has_shaders {
        return None;
    }
    let items = body.module.setup.items();
    let group = body.group();
    let mut index = body.with_constant("mul", &group, items);
    if !statement.uniform {
        let item = body.item();
        index = body.binary("add", &index, &item);
    }
    for _ in 0..body.rng.between(1, 4) {
        let inside = body.rng.below(items * body.module.setup.groups);
        // It carries, or changes its sign, somewhere in the grid.
        let edge = body.rng.pick(&[0u32, 1 << 24, 1 << 31]).wrapping_sub(inside);
        let small = body.rng.between(1, 6);
        let large = body.rng.pick(&[3, 12, 1000, 0x0100_0001, 0x3000_0000]);
        index = match body.rng.below(10) {
            0 | 1 => body.with_constant("add", &index, edge),
            2 => body.binary("sub", &index.ty.constant(inside), &index),
            3 => body.with_constant("mul", &index, large),
            4 | 5 => {
                let opcode = body.rng.pick(&["shl", "lshr", "ashr", "or", "xor"]);
                body.with_constant(opcode, &index, small)
            }
            6 => {
                let mask = body.rng.pick(&[63, 255, 0xffff, !3, !63]);
                body.with_constant("and", &index, mask)
            }
            7 => body.resize(&index, if index.ty == I32 { I64 } else { I32 }),
            _ => {
                let limit = index.ty.constant(inside);
                let test = body.rng.pick(&["icmp ult", "icmp sge", "icmp eq"]);
                let holds = body.compare(test, &index, &limit);
                body.select(&holds, &index, &limit)
            }
        };
    }
    body.observe(&index);
    Some(body.convert(&index, statement.ty))
}

pub(super) fn table(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty.storable();
    let length = body.rng.pick(&[2, 3, 4, 8]);
    let space = body.rng.pick(&[CONSTANT, CONSTANT, GLOBAL]);
    let entries = comma_separated((0..length).map(|_| ty.random_constant(&mut body.rng)));
    let align = ty.bytes().next_power_of_two().min(4);
    let definition = format!("internal addrspace({space}) constant [{length} x {ty}] [{entries}], align {align}");
    let table = Type::pointer(space).named(body.module.global("table", &definition));
    let index = body.operand(statement, 0, I32);
    let index = body.bounded(&index, length);
    let entry = body.emit(table.ty, format_args!("getelementptr inbounds [{length} x {ty}], {table}, i32 0, {index}"));
    Some(body.emit(ty, format_args!("load {ty}, {entry}, align {align}")))
}
