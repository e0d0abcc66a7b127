//! One made-up launch of an entry point. Its memory grows and is filled as the reference shows what is accessed.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_api::error::Result;
use gcnsim_api::launch::data::Format;
use gcnsim_api::launch::{DispatchRequest, Job, JobRequest};
use gcnsim_api::program::Loaded;
use gcnsim_ir::{EntityRef, FuncId, Intrinsic, Module, Op, Space, Type, TypeKind, Value};
use gcnsim_isa::{BufferRangeCheck, Dimension, Processor};
use gcnsim_launch::abi::buffer_descriptor;
use gcnsim_launch::{Buffer, BufferId};
use gcnsim_object::Parameter;
use gcnsim_reference::Probe;
use gcnsim_texture::{ElementFormat, Filter, Image, Number, Sampler, Selects, Wrap};

use super::numbers::{Numbers, Style};
use super::roles::{Role, Roles, Thresholds, callees, thresholds};
use crate::generate::Rng;

/// What lies behind an argument at first, and behind a pointer that is loaded.
const ARGUMENT_BYTES: i64 = 4096;
const POINTEE_BYTES: i64 = 256;
/// More than an instruction's own offset reaches.
const DESCRIBED_BYTES: i64 = 4608;
/// A region grows no larger. An access that lies further off moves it.
const MAX_REGION_BYTES: i64 = 2 << 20;
const MAX_REGIONS: usize = 120;
/// One instruction loads so many pointers to different places, and then null, which ends a list.
const MAX_ROWS: i64 = 256;
const IMAGE_EXTENT: u32 = 8;
const DYNAMIC_LDS_BYTES: u32 = 4096;
const MAX_STEPS: u64 = 30_000;

/// The argument or the load that gives a value.
type Source = (FuncId, Value);

/// What is the same for all inputs of an entry point.
pub(super) struct Subject<'a> {
    pub program: &'a Loaded,
    module: &'a Module,
    entry: FuncId,
    parameters: &'a [Parameter],
    roles: &'a Roles,
    functions: BTreeSet<FuncId>,
    thresholds: Thresholds,
}

/// A buffer. Each pointer that its source gives has a row of its own.
#[derive(Clone)]
struct Region {
    source: Source,
    /// The offsets from such a pointer that lie in its row.
    low: i64,
    high: i64,
    rows: i64,
    /// From the first row's pointer.
    reads: BTreeSet<(i64, Source)>,
}

#[derive(Clone, Default)]
pub(super) struct Layout(Vec<Region>);

struct Drawing<'a> {
    subject: &'a Subject<'a>,
    layout: &'a mut Layout,
    numbers: Numbers<'a>,
    processor: Processor,
}

fn buffer_name(index: usize) -> String {
    format!("buffer{index:03}")
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Loaded, entry: &str, roles: &'a Roles) -> Result<Self> {
        let module = &program.ir("`survey`")?.module;
        let parameters = program.entry_point(Some(entry))?.parameters.as_deref().unwrap_or_default();
        let entry = module.find_entry(entry)?;
        let functions = callees(module, entry);
        Ok(Subject { program, module, entry, parameters, roles, thresholds: thresholds(module, &functions), functions })
    }

    /// A wavefront, or the size that it requires.
    pub fn group_size(&self) -> Vec<u32> {
        let func = &self.module[self.entry];
        let least =
            func.attributes.get("amdgpu-flat-work-group-size").and_then(|it| it.split(',').next()?.trim().parse().ok());
        let items = func.max_group_items().unwrap_or(64).clamp(1, 64).max(least.unwrap_or(1));
        func.reqd_work_group_size.map_or(vec![items], Vec::from)
    }

    pub fn may_run_alone(&self) -> bool {
        self.module[self.entry].reqd_work_group_size.is_none()
    }

    /// Its buffers are named as files, which only a saved launch has.
    pub fn job(&self, request: &JobRequest, layout: &mut Layout, style: Style, rng: Rng, group: &[u32]) -> Result<Job> {
        let numbers = Numbers { rng, style, thresholds: &self.thresholds };
        layout.0.iter_mut().for_each(|region| region.rows = 0);
        let mut drawing = Drawing { subject: self, layout, numbers, processor: self.program.processor() };
        let args = (0..self.module[self.entry].params.len())
            .map(|index| drawing.argument(index).parse())
            .collect::<Result<_>>()?;
        let has_dynamic_lds = self.module.live_globals().any(|(id, _)| self.module.is_dynamic_lds(id));
        let dispatch = DispatchRequest {
            kernel: Some(self.module[self.entry].name.clone()),
            global: Some(group.into()),
            local: Some(group.into()),
            dynamic_lds: has_dynamic_lds.then_some(DYNAMIC_LDS_BYTES),
            args,
            attributes: drawing.attributes().iter().map(|text| text.parse()).collect::<Result<_>>()?,
            ..DispatchRequest::default()
        };
        let request = JobRequest { dispatches: vec![dispatch], max_steps: Some(MAX_STEPS), ..request.clone() };
        let mut job = Job::empty(request, self.program.clone());
        for (index, bytes) in drawing.contents().into_iter().enumerate() {
            let name = buffer_name(index);
            job.memory.push(Buffer::from_bytes(&name, &bytes)?, Format::raw(bytes.len() as u64))?;
            job.request.buffers.insert(name.clone(), format!("file:{name}.bin").parse()?);
        }
        job.resolve_dispatches(1)?;
        job.construct_first()?;
        Ok(job)
    }
}

impl Region {
    fn stride(&self) -> i64 {
        self.high - self.low
    }

    /// So that it holds these bytes, counted from the first row's pointer. Says whether it could.
    fn grow(&mut self, start: i64, end: i64) -> bool {
        let last_row = (self.rows.max(1) - 1) * self.stride();
        let low = self.low.min(start.div_euclid(POINTEE_BYTES) * POINTEE_BYTES);
        let needed = end - last_row - low;
        let high = if end - last_row > self.high {
            low + 2 * (needed as u64).next_multiple_of(POINTEE_BYTES as u64) as i64
        } else {
            self.high
        };
        if (high - low) * self.rows.max(1) <= MAX_REGION_BYTES {
            if self.rows > 1 {
                self.reads.clear();
            }
            let has_grown = (low, high) != (self.low, self.high);
            self.low = low;
            self.high = high;
            return has_grown;
        }
        // The pointer itself then lies outside its buffer, which only `inbounds` forbids.
        let can_move = self.reads.is_empty() && self.rows <= 1 && self.low == 0;
        if can_move {
            self.low = start.div_euclid(POINTEE_BYTES) * POINTEE_BYTES;
            self.high = self.low + ARGUMENT_BYTES;
        }
        can_move
    }
}

impl Layout {
    /// The region whose pointers lead near an address, and the offset from the first.
    fn locate(&mut self, address: u64) -> Option<(&mut Region, i64)> {
        let distance = |index: usize| address.wrapping_sub(BufferId(index).address()) as i64;
        let index = (0..self.0.len()).min_by_key(|&index| distance(index).unsigned_abs())?;
        let region = &mut self.0[index];
        let offset = distance(index).checked_add(region.low).filter(|offset| offset.unsigned_abs() < 1 << 36)?;
        Some((region, offset))
    }

    /// Takes in what a run has touched. Says whether another run would get other memory.
    pub fn learn(&mut self, probe: &Probe) -> bool {
        let mut has_changed = false;
        for &(address, func, inst) in &probe.reads {
            if let Some((region, offset)) = self.locate(address)
                && (0..region.stride() * region.rows.max(1)).contains(&(offset - region.low))
            {
                has_changed |= region.reads.insert((offset, (func, inst.into())));
            }
        }
        // A fault may follow from a value that was not yet drawn for its use.
        if let Some((address, size)) = probe.fault.filter(|_| !has_changed)
            && let Some((region, offset)) = self.locate(address)
        {
            has_changed = region.grow(offset, offset + size.min(1 << 32) as i64);
        }
        has_changed
    }
}

impl Drawing<'_> {
    /// The next row of a source's region: its buffer, and the pointer's offset in that.
    fn row(&mut self, source: Source, bytes: i64) -> Option<(usize, i64)> {
        let regions = &mut self.layout.0;
        let index = regions.iter().position(|region| region.source == source).unwrap_or(regions.len());
        if index == regions.len() && index < MAX_REGIONS {
            regions.push(Region { source, low: 0, high: bytes, rows: 0, reads: BTreeSet::new() });
        }
        let region =
            regions.get_mut(index).filter(|it| it.rows < MAX_ROWS && it.rows * it.stride() < MAX_REGION_BYTES)?;
        region.rows += 1;
        Some((index, (region.rows - 1) * region.stride() - region.low))
    }

    fn address(&mut self, source: Source, bytes: i64) -> u64 {
        self.row(source, bytes).map_or(0, |(index, offset)| BufferId(index).address().wrapping_add_signed(offset))
    }

    fn argument(&mut self, index: usize) -> String {
        let Subject { module, entry, .. } = *self.subject;
        let func = &module[entry];
        let param = &func.params[index];
        let source = (entry, Value::Arg(index as u32));
        let ty = param.attrs.byref.unwrap_or(param.ty);
        let is_per_lane = func.convention.is_shader() && !param.attrs.inreg;
        match (module.types.space(ty), param.source_type.as_deref()) {
            (_, Some("sampler_t")) if module.types.space(ty).is_some() => "sampler".into(),
            (Some(space @ (Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32 | Space::LDS)), _) => {
                match self.row(source, ARGUMENT_BYTES) {
                    None => "null".into(),
                    Some((index, _)) if space == Space::LDS => format!("local:@{}", buffer_name(index)),
                    Some((index, 0)) => format!("@{}", buffer_name(index)),
                    Some((index, offset)) => format!("@{}+{offset}", buffer_name(index)),
                }
            }
            _ if is_per_lane
                && ty == Type::I32
                && self.numbers.style != Style::Zero
                && self.numbers.rng.percent(25) =>
            {
                "lane".into()
            }
            _ => {
                let size = self.subject.parameters.get(index).map_or(usize::MAX, |it| it.size as usize);
                let digits: String =
                    self.value(ty, source).iter().take(size).map(|byte| format!("{byte:02x}")).collect();
                format!("bytes:{digits}")
            }
        }
    }

    fn descriptor(&mut self, role: Role, source: Source) -> Vec<u32> {
        match role {
            Role::Image(dimension) => {
                let dimension = Dimension::ALL[dimension];
                let Some(format) = ElementFormat::with_components(&[32], Number::Float, Selects([4, 4, 4, 1])) else {
                    return Vec::new();
                };
                let size = match dimension {
                    Dimension::One => [IMAGE_EXTENT, 1, 1],
                    Dimension::OneArray => [IMAGE_EXTENT, 1, IMAGE_EXTENT],
                    Dimension::Two => [IMAGE_EXTENT, IMAGE_EXTENT, 1],
                    _ => [IMAGE_EXTENT, IMAGE_EXTENT, 6],
                };
                Image::plain(self.address(source, ARGUMENT_BYTES), dimension, format, size)
                    .encode(self.processor)
                    .into()
            }
            Role::Buffer { stride } => {
                let mut words = buffer_descriptor(self.address(source, 2 * DESCRIBED_BYTES), DESCRIBED_BYTES as u64);
                words[1] |= stride << 16;
                if self.processor.buffer_range_check != BufferRangeCheck::Swizzled {
                    words[2] /= stride.max(1);
                }
                words.into()
            }
            _ => Sampler::new(Wrap::Edge, Filter::Nearest, true).0.into(),
        }
    }

    /// As many bytes as the type takes in an array.
    fn value(&mut self, ty: Type, source: Source) -> Vec<u8> {
        let types = &self.subject.module.types;
        let size = types.size(ty).min(1 << 20) as usize;
        let role = self.subject.roles.get(source.0, source.1);
        let words = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect();
        let mut bytes: Vec<u8> = match (&types[ty], role) {
            (TypeKind::Ptr(Space::BUFFER_RESOURCE | Space::BUFFER_FAT), _) => {
                words(self.descriptor(role.max(Role::Buffer { stride: 0 }), source))
            }
            (_, Role::Image(_)) if size == 32 => words(self.descriptor(role, source)),
            (_, Role::Buffer { .. } | Role::Sampler) if size == 16 => words(self.descriptor(role, source)),
            (TypeKind::Ptr(Space::FLAT | Space::GLOBAL | Space::CONSTANT), _) | (TypeKind::Int(64), Role::Address) => {
                self.address(source, POINTEE_BYTES).to_le_bytes().into()
            }
            (TypeKind::Ptr(_) | TypeKind::Other { .. } | TypeKind::Void, _) => Vec::new(),
            (&TypeKind::Vector { element, .. }, _) if !types.bits(element).is_multiple_of(8) => {
                let mut bytes = vec![0; types.bits(ty).div_ceil(8) as usize];
                self.numbers.filler(&mut bytes);
                let spare = 8 * bytes.len() as u64 - types.bits(ty);
                bytes.last_mut().into_iter().for_each(|last| *last >>= spare);
                bytes
            }
            (TypeKind::Vector { .. } | TypeKind::Array { .. } | TypeKind::Struct { .. }, _) => {
                let mut bytes = Vec::new();
                let members = (0..types.member_count(ty).min(1 << 16)).filter_map(|index| types.member(ty, index));
                for (member, offset) in members.take_while(|&(_, offset)| offset < size as u64) {
                    bytes.resize(offset as usize, 0);
                    bytes.extend(self.value(member, source));
                }
                bytes
            }
            _ => self.numbers.scalar(types, ty, role),
        };
        bytes.resize(size, 0);
        bytes
    }

    /// Values that are drawn may be pointers, which add regions and rows, so the buffers are made last.
    fn contents(&mut self) -> Vec<Vec<u8>> {
        let Subject { module, roles, .. } = *self.subject;
        let seed = self.numbers.rng.bits();
        let mut values = BTreeMap::new();
        for index in 0.. {
            let Some(region) = self.layout.0.get(index) else { break };
            for (offset, source @ (func, value)) in region.reads.clone() {
                let Value::Inst(inst) = value else { continue };
                let ty = match module[func][inst].op {
                    Op::CmpXchg { new, .. } => module.type_of(&module[func], new),
                    _ => module[func][inst].ty,
                };
                // What has been drawn stays the same as more is discovered.
                self.numbers.rng = Rng::new(seed ^ ((index as u64) << 40) ^ offset as u64);
                let mut bytes = self.value(ty, source);
                bytes.truncate(module.types.store_size(ty) as usize);
                // Where reads overlap, the one that allows the fewest values is written last.
                let is_pointer = module.types.space(module.types.scalar(ty)).is_some();
                values.insert((is_pointer, roles.get(func, value), index, offset, inst.index()), bytes);
            }
        }
        let mut buffers = Vec::new();
        for (index, region) in self.layout.0.iter().enumerate() {
            self.numbers.rng = Rng::new(!seed ^ index as u64);
            self.numbers.filler(buffers.push_mut(vec![0; (region.stride() * region.rows.max(1)) as usize]));
        }
        for ((_, _, index, offset, _), bytes) in values {
            let place = buffers[index].iter_mut().skip((offset - self.layout.0[index].low) as usize);
            place.zip(bytes).for_each(|(old, new)| *old = new);
        }
        buffers
    }

    /// For each channel that is interpolated.
    fn attributes(&mut self) -> Vec<String> {
        let module = self.subject.module;
        let mut places = BTreeSet::new();
        for func in self.subject.functions.iter().map(|&id| &module[id]) {
            for inst in func.inst_ids() {
                if let Op::Intrinsic {
                    intrinsic: Intrinsic::InterpP1 | Intrinsic::InterpP2 | Intrinsic::InterpMov,
                    args,
                } = &func[inst].op
                    && let [.., channel, index, _] = args[..]
                {
                    places.extend(
                        module
                            .as_int(index)
                            .zip(module.as_int(channel))
                            .filter(|&(index, channel)| index < 64 && channel < 4),
                    );
                }
            }
        }
        let rng = &mut self.numbers.rng;
        let spec = |(index, channel): (u128, u128)| {
            let [p0, p10, p20] = [(); 3].map(|()| rng.below(64) as f32 / 8.0 - 4.0);
            format!("{index}.{}={p0},{p10},{p20}", ["x", "y", "z", "w"][channel as usize])
        };
        places.into_iter().map(spec).collect()
    }
}
