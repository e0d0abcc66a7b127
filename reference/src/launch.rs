//! All that the workgroups of one dispatch share: variables, buffers, the driver's data and the translated functions.

use std::sync::atomic::{AtomicBool, AtomicU8};
use std::sync::{Mutex, OnceLock};

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result, SourceLine};
use gcnsim_launch::abi::{self, Driver, KERNARG_ADDRESS, LaunchLds, LdsCopy, QUEUE_ADDRESS, packet};
use gcnsim_launch::images::Descriptor;
use gcnsim_launch::sieve::Sieve;
use gcnsim_launch::{Argument, Buffer, Dispatch, Site};
use gcnsim_object::address_map::{DRIVER_DATA, IMAGE, SERVICES, SHARED_APERTURE, SLOT_BYTES};
use gcnsim_object::{EntryKind, Hidden, HiddenBlock, Kernel, Os, Parameter, ParameterKind};
use zerocopy::FromBytes;

use crate::arithmetic::{Compute, FloatMode, Operation};
use crate::audit::Audit;
use crate::image::Image;
use crate::mark::Mark;
use crate::memory::{Home, Marks, Memory, Storage};
use crate::options::{Mode, Options};
use crate::races::{History, Published};
use crate::report::{Inconclusive, Stop};
use crate::routine::Routine;
use crate::value::{Place, Scalar, Shape, Tag};
use crate::{lds, reach};

/// Functions have addresses that nothing can be loaded from.
const FIRST_FUNCTION: u64 = IMAGE + SLOT_BYTES / 2;

/// Something that a pointer may not leave.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub home: Home,
    /// In the flat address space.
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
    pub tag: Tag,
}

impl Variable {
    fn new(name: impl Into<String>, home: Home, address: u64, size: u64) -> Variable {
        Variable { name: name.into(), home, address, size, is_constant: false, tag: Tag::NONE }
    }
}

pub struct SharedBuffer<'a> {
    pub variable: Variable,
    pub memory: Memory<'a>,
    pub history: History,
    pub is_freed: bool,
}

pub struct Launch<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub dispatch: &'a Dispatch,
    pub entry: FuncId,
    pub reached: EntitySet<GlobalId>,
    /// By the index in their tags: the module's globals, then the `local:` arguments. None is outside this launch.
    pub variables: Vec<Option<Variable>>,
    pub buffers: Vec<SharedBuffer<'a>>,
    pub image: &'a Image,
    pub image_history: History,
    pub driver: Storage,
    /// What a pointer with no tag may reach there.
    pub whole_driver: Variable,
    pub whole_services: Variable,
    pub whole_lds: Variable,
    pub static_lds: Scalar,
    pub lds_copies: Vec<LdsCopy>,
    /// Where each argument lies in the driver's data. A shader's are put there too.
    pub argument_addresses: Vec<u64>,
    pub hidden_arguments: u64,
    /// It stands in for every history. Its first region is the image, and the buffers follow.
    pub sieve: Option<Sieve>,
    /// The one kind of atomic that may share words in a sieve.
    pub commuting: OnceLock<RmwOp>,
    pub published: Published,
    pub audit: Mutex<Audit>,
    /// An atomic holds one of these, chosen by its address.
    pub atomic_locks: [Mutex<()>; 64],
    /// Whether a lane may take both sides of a branch that no interval decides.
    pub may_fork: bool,
    pub has_forked: AtomicBool,
    /// Whether the order of two workgroups has shown.
    pub groups_interact: AtomicBool,
    pub has_cmpxchg: bool,
    pub float_mode: FloatMode,
    pub routines: Vec<OnceLock<Result<Routine>>>,
    pub first_places: Vec<u32>,
}

fn is_cmpxchg(op: &Op) -> bool {
    match op {
        Op::Intrinsic { intrinsic, .. } => {
            matches!(intrinsic, Intrinsic::RawBufferAtomicCmpSwap | Intrinsic::StructBufferAtomicCmpSwap)
        }
        _ => matches!(op, Op::CmpXchg { .. }),
    }
}

/// The bytes of each argument that points to global memory: an address, or a descriptor.
fn pointer_arguments(module: &Module, entry: FuncId, dispatch: &Dispatch, buffers: &[Buffer]) -> Result<Vec<Vec<u8>>> {
    let bytes = |(argument, param): (&Argument, &Param)| match module.types.size(param.attrs.byref.unwrap_or(param.ty))
    {
        _ if argument.address().is_none() => Ok(Vec::new()),
        4 => abi::short_address_bytes(argument, buffers).map(Vec::from),
        16 => abi::descriptor_bytes(argument, buffers).map(Vec::from),
        _ => abi::address_bytes(argument, buffers).map(Vec::from),
    };
    dispatch.arguments.iter().zip(&module[entry].params).map(bytes).collect()
}

impl<'a> Launch<'a> {
    pub fn new(
        module: &'a Module,
        options: &'a Options,
        dispatch: &'a Dispatch,
        image: &'a Image,
        buffers: &'a mut [Buffer],
        marks: &'a [Marks],
        sieve: Option<Sieve>,
    ) -> Result<Self, Stop> {
        let entry = module.find_entry(&dispatch.kernel)?;
        if !dispatch.presets.is_empty() || !dispatch.dumps.is_empty() {
            return Err(Diagnostic::new("the reference interpreter has no registers to set or dump").into());
        }
        if module.globals.len() + dispatch.arguments.len() > Tag::LIMIT {
            return Err(Diagnostic::new(format!("the number of variables exceeds limit {}", Tag::LIMIT)).into());
        }
        let has_history = options.mode != Mode::Run && sieve.as_ref().is_none_or(Sieve::has_history);
        let history = |size| History::global(if has_history { size } else { 0 });
        let share = |(index, (buffer, marks)): (usize, (&'a mut Buffer, &'a Marks))| {
            let address = gcnsim_launch::BufferId(index).address();
            let size = buffer.bytes().len();
            let variable = Variable::new(&buffer.name, Home::Buffer(index), address, size as u64);
            let is_freed = buffer.is_freed();
            let bytes = <[AtomicU8]>::mut_from_bytes(buffer.bytes_mut()).expect("bytes need no alignment");
            SharedBuffer { variable, memory: Memory { bytes, marks }, history: history(size), is_freed }
        };
        let pointers = pointer_arguments(module, entry, dispatch, buffers)?;
        let count = |next: &mut u32, func: &Function| Some(std::mem::replace(next, *next + func.insts.len() as u32));
        let mut launch = Launch {
            module,
            options,
            dispatch,
            entry,
            reached: reach::globals(module, entry),
            variables: Vec::new(),
            buffers: buffers.iter_mut().zip(marks).enumerate().map(share).collect(),
            image,
            image_history: history(image.storage.size()),
            driver: Storage::default(),
            whole_driver: Variable::new("the kernel's arguments", Home::Driver, DRIVER_DATA, 0),
            whole_services: Variable::new(
                "the memory of printf and the heap",
                Home::Services,
                SERVICES,
                image.host.storage.size() as u64,
            ),
            whole_lds: Variable::new("LDS", Home::Lds, SHARED_APERTURE, 0),
            static_lds: Scalar::default(),
            lds_copies: Vec::new(),
            argument_addresses: Vec::new(),
            hidden_arguments: 0,
            sieve,
            commuting: OnceLock::new(),
            published: Published::default(),
            audit: Mutex::default(),
            atomic_locks: [const { Mutex::new(()) }; _],
            may_fork: false,
            has_forked: false.into(),
            groups_interact: false.into(),
            has_cmpxchg: module
                .functions
                .values()
                .flat_map(|func| func.insts.values())
                .any(|inst| is_cmpxchg(&inst.op)),
            float_mode: FloatMode::of(&module[entry], options.target.processor),
            routines: module.functions.keys().map(|_| OnceLock::new()).collect(),
            first_places: module.functions.values().scan(1, count).collect(),
        };
        let kernel = launch.signature()?;
        abi::check_arguments(&kernel, &dispatch.arguments)?;
        abi::check_group_size(&kernel, &dispatch.grid)?;
        let frame = lds::frame(module, entry, &launch.reached, options.layout.as_ref())?;
        launch.variables = module.globals.keys().map(|id| launch.global_variable(id, &frame)).collect();
        launch.bind(&frame, &pointers)?;
        Ok(launch)
    }

    /// Lays out the arguments, from the IR alone.
    fn signature(&mut self) -> Result<Kernel> {
        let func = &self.module[self.entry];
        let types = &self.module.types;
        let os = self.options.target.os;
        let start = u64::from(os.first_argument_offset());
        let mut end = 0u64;
        let mut parameters = Vec::new();
        for param in &func.params {
            if param.attrs.byref.is_some()
                && !matches!(types.space(param.ty), Some(Space::CONSTANT | Space::GLOBAL | Space::FLAT))
            {
                let message = format!("unsupported `byref` argument of type `{}`", types.display(param.ty));
                return Err(Diagnostic::at(func.origin.span, message).help("arguments lie in address space 4"));
            }
            let ty = param.attrs.byref.unwrap_or(param.ty);
            let align = param.attrs.byref.and(param.attrs.align).map_or(types.align(ty), u64::from);
            let offset = end.next_multiple_of(align);
            end = offset.saturating_add(types.size(ty));
            if end > abi::MAX_KERNARG_BYTES.into() {
                let message = format!("the size of the arguments exceeds limit {}", abi::MAX_KERNARG_BYTES);
                return Err(Diagnostic::at(func.origin.span, message));
            }
            self.argument_addresses.push(KERNARG_ADDRESS + start + offset);
            parameters.push(Parameter {
                name: param.source_name.clone().or(param.name.clone()).unwrap_or_default(),
                type_name: param.source_type.clone().unwrap_or_else(|| types.display(ty).to_string()),
                kind: match types.space(ty) {
                    Some(Space::LDS) => ParameterKind::Local { align: param.attrs.align.unwrap_or(1) },
                    Some(Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32) => ParameterKind::Global,
                    _ => ParameterKind::Value,
                },
                size: types.size(ty) as u32,
                place: match func.convention.is_kernel() {
                    true => gcnsim_object::Place::Offset((start + offset) as u32),
                    false if param.attrs.inreg => gcnsim_object::Place::Sgpr(0),
                    false => gcnsim_object::Place::Vgpr(0),
                },
            });
        }
        self.hidden_arguments = KERNARG_ADDRESS + start + end.next_multiple_of(self.hidden_block().align.into());
        Ok(Kernel {
            name: func.name.clone(),
            kind: if func.convention.is_kernel() { EntryKind::Kernel } else { EntryKind::Shader },
            parameters: Some(parameters),
            max_group_items: func.max_group_items(),
            required_group_size: func.reqd_work_group_size,
            ..Kernel::default()
        })
    }

    fn hidden_block(&self) -> &'static HiddenBlock {
        HiddenBlock::of(self.options.target.os, self.module.code_object_version.unwrap_or(6) as u8)
    }

    fn global_variable(&self, id: GlobalId, frame: &lds::Frame) -> Option<Variable> {
        let global = &self.module[id];
        let tag = Tag::variable(id.index());
        let (home, address, is_known) = match self.image.offsets[id] {
            Some(offset) => global.initializer.map(|_| (Home::Image, IMAGE + offset, false))?,
            None => {
                let address = SHARED_APERTURE + (*frame.addresses.get(&id)?).min(u32::MAX.into());
                (Home::Lds, address, frame.is_known || global.absolute_address.is_some())
            }
        };
        let is_dynamic = self.module.is_dynamic_lds(id);
        let size = if is_dynamic { self.dispatch.dynamic_lds.into() } else { self.module.types.size(global.ty) };
        let tag = if is_known { tag } else { tag.floating(self.module.global_align(id)) };
        Some(Variable { is_constant: global.is_constant, tag, ..Variable::new(&global.name, home, address, size) })
    }

    /// Places the LDS that the launch adds, and writes the driver's data.
    fn bind(&mut self, frame: &lds::Frame, pointers: &[Vec<u8>]) -> Result<()> {
        let end = (self.hidden_arguments - DRIVER_DATA) as usize + self.hidden_block().bytes as usize;
        let count =
            self.dispatch.arguments.iter().filter(|argument| matches!(argument, Argument::Descriptor(_))).count();
        let mut next_descriptor = end.next_multiple_of(Descriptor::BYTES);
        let size = if count == 0 { end } else { next_descriptor + count * Descriptor::BYTES };
        let storage = Storage::zeroed(size)?;
        let func = &self.module[self.entry];
        let memory = storage.memory();
        let static_bytes = frame.static_bytes.min(u32::MAX.into()) as u32;
        let mut lds = LaunchLds::new(static_bytes, self.dispatch.dynamic_lds);
        for (index, (argument, param)) in self.dispatch.arguments.iter().zip(&func.params).enumerate() {
            let offset = (self.argument_addresses[index] - DRIVER_DATA) as usize;
            match *argument {
                Argument::Value { ref bytes, .. } => memory.write(offset, bytes),
                Argument::Buffer(_) | Argument::Address(_) => memory.write(offset, &pointers[index]),
                Argument::Descriptor(ref descriptor)
                    if self.module.types.space(param.ty).is_some_and(|it| it.pointer_bits() == 64) =>
                {
                    memory.write(next_descriptor, &descriptor.bytes());
                    memory.write(offset, &(DRIVER_DATA + next_descriptor as u64).to_le_bytes());
                    next_descriptor += Descriptor::BYTES;
                }
                Argument::Descriptor(ref descriptor) => {
                    memory.write(offset, &descriptor.bytes()[..4 * descriptor.own_dwords])
                }
                Argument::Local(size) | Argument::LocalCopy(_, size) => {
                    let name = param.source_name.clone().or(param.name.clone()).unwrap_or(format!("argument {index}"));
                    let align = param.attrs.align.unwrap_or(1);
                    let address = lds.place_argument(name.clone(), argument, size, align).into();
                    let tag = Tag::variable(self.variables.len());
                    let tag = if frame.is_known { tag } else { tag.floating(LaunchLds::alignment(align).into()) };
                    let variable = Variable::new(name, Home::Lds, SHARED_APERTURE + address, size.into());
                    self.variables.push(Some(Variable { tag, ..variable }));
                    memory.store(offset, Shape { width: 32, is_pointer: true }, Scalar::exact(tag.at(address)));
                }
                Argument::Null if param.ty == Type::PTR_LDS => memory.write(offset, &[0xff; 4]),
                Argument::Null | Argument::Lane => {}
            }
        }
        let lds_bytes =
            lds.total_bytes(self.options.target.processor).map_err(|error| error.or_at(func.origin.span))?;
        let driver =
            Driver { grid: self.dispatch.grid, lds_bytes, dynamic_lds: lds_bytes - static_bytes, scratch_bytes: 0 };
        self.write_driver_data(memory, &driver, frame.is_known);
        let static_lds = static_bytes.into();
        self.static_lds = if frame.is_known { Scalar::exact(static_lds) } else { Scalar::unspecified(static_lds, 32) };
        (self.whole_lds.size, self.whole_driver.size, self.whole_driver.is_constant) =
            (lds_bytes.into(), size as u64, true);
        self.driver = storage;
        self.lds_copies = lds.copies;
        Ok(())
    }

    fn write_driver_data(&self, memory: Memory, driver: &Driver, is_lds_known: bool) {
        let write = |address: u64, bytes: &[u8]| memory.write((address - DRIVER_DATA) as usize, bytes);
        write(abi::DISPATCH_PACKET_ADDRESS, &driver.dispatch_packet());
        write(QUEUE_ADDRESS, &driver.queue());
        if self.options.target.os == Os::Bare {
            write(KERNARG_ADDRESS, &driver.bare_prefix());
        }
        let mut hidden = vec![0; self.hidden_block().bytes as usize];
        driver.write_hidden(self.hidden_block().slots, &mut hidden);
        write(self.hidden_arguments, &hidden);
        let declines = |attribute| self.module[self.entry].attributes.has(attribute);
        for slot in self.hidden_block().slots.iter().filter(|_| self.is_foreign()) {
            let may_be_absent = match slot.kind {
                Hidden::PrintfBuffer => self.module.printf_formats.is_empty(),
                Hidden::HostcallBuffer => declines("amdgpu-no-hostcall-ptr"),
                Hidden::QueuePtr => declines("amdgpu-no-queue-ptr"),
                Hidden::Heap => declines("amdgpu-no-heap-ptr"),
                _ => false,
            };
            if may_be_absent {
                let offset = (self.hidden_arguments - DRIVER_DATA) as usize + slot.offset as usize;
                memory.store(offset, Shape::integer(64), Scalar::unspecified(0, 64));
            }
        }
        memory.store(packet::PRIVATE_SEGMENT_SIZE, Shape::integer(32), Scalar::unspecified(0, 32));
        if !is_lds_known {
            memory.store(
                packet::GROUP_SEGMENT_SIZE,
                Shape::integer(32),
                Scalar::unspecified(driver.lds_bytes.into(), 32),
            );
        }
    }

    /// An operation under the entry point's float mode.
    pub fn compute(&self, operation: Operation, width: u32) -> Compute {
        Compute { mode: self.float_mode, ..Compute::new(operation, width) }
    }

    /// Whether it looks for races and keeps track of what nothing has written.
    pub fn is_watching(&self) -> bool {
        self.options.mode != Mode::Run
    }

    pub fn keeps_history(&self) -> bool {
        self.is_watching() && self.sieve.as_ref().is_none_or(Sieve::has_history)
    }

    pub fn atomic_lock(&self, offset: usize) -> &Mutex<()> {
        &self.atomic_locks[offset / 16 % self.atomic_locks.len()]
    }

    pub fn verifies(&self) -> bool {
        matches!(self.options.mode, Mode::Verify | Mode::VerifyForeign)
    }

    pub fn is_foreign(&self) -> bool {
        self.options.mode == Mode::VerifyForeign
    }

    pub fn checks(&self) -> bool {
        matches!(self.options.mode, Mode::CheckIr | Mode::CheckSource)
    }

    pub fn is_source(&self) -> bool {
        self.options.mode == Mode::CheckSource
    }

    /// Whether a broken promise is poison or undefined behaviour. In source they are clang's, not the author's.
    pub fn holds_promises(&self) -> bool {
        self.is_watching() && !self.is_source()
    }

    /// Whether a buffer is given twice where a compiler may assume that it is not. Its uses may still never meet.
    pub fn broken_noalias(&self) -> Option<Inconclusive> {
        let params = &self.module[self.entry].params;
        let arguments = &self.dispatch.arguments;
        let is_shared = |index: usize| {
            let is_alias = |other: usize| {
                other != index
                    && arguments[other].buffer() == arguments[index].buffer()
                    && !(params[index].attrs.readonly && params[other].attrs.readonly)
            };
            params[index].attrs.noalias && arguments[index].buffer().is_some() && (0..params.len()).any(is_alias)
        };
        let index = (0..params.len()).find(|&index| self.verifies() && is_shared(index))?;
        let message = format!("argument {index} is `noalias`, and another argument is the same buffer");
        Some(Inconclusive { message, site: Site::default() })
    }

    /// Of memory that nothing has written. Without a verdict, it just holds some value.
    pub fn fresh_mark(&self) -> Mark {
        if self.is_watching() { Mark::UNWRITTEN } else { Mark::EXACT }
    }

    /// The global or LDS variable that holds an address.
    pub fn variable_at(&self, address: u64) -> Option<&Variable> {
        self.variables.iter().flatten().find(|variable| address.wrapping_sub(variable.address) < variable.size)
    }

    /// That of its variable in the source, where the IR has kept it.
    pub fn alloca_name(&self, alloca: Place) -> Option<String> {
        let (func, inst) = self.instruction_at(alloca)?;
        let name = self.module[func].names[inst].as_deref().filter(|name| name.parse::<u32>().is_err())?;
        Some(name.strip_suffix(".addr").unwrap_or(name).to_owned())
    }

    pub fn function_pointer(id: FuncId) -> u128 {
        Tag::FUNCTION.at(FIRST_FUNCTION + 4 * id.index() as u64)
    }

    pub fn function_at(&self, address: u64) -> Option<FuncId> {
        let offset = address.checked_sub(FIRST_FUNCTION)?;
        (offset % 4 == 0 && offset / 4 < self.routines.len() as u64).then(|| FuncId::new(offset as usize / 4))
    }

    pub fn place(&self, func: FuncId, inst: InstId) -> Place {
        Place(self.first_places[func.index()] + inst.index() as u32)
    }

    pub fn instruction_at(&self, place: Place) -> Option<(FuncId, InstId)> {
        let func = self.first_places.partition_point(|&first| first <= place.0).checked_sub(1)?;
        Some((FuncId::new(func), InstId::new((place.0 - self.first_places[func]) as usize)))
    }

    pub fn site(&self, role: &str, place: Place, group: u32, item: usize) -> Site {
        let wave = item / gcnsim_isa::WAVE_LANES;
        let lane = item % gcnsim_isa::WAVE_LANES;
        let mut site = Site { role: role.into(), group, wave: wave as u32, lane: Some(lane as u32), ..Site::default() };
        if let Some((func, inst)) = self.instruction_at(place) {
            let origin = self.module[func][inst].origin;
            let in_text = || {
                (origin.line > 0 && !self.is_source())
                    .then(|| SourceLine { file: self.options.file.clone(), line: origin.line })
            };
            site.instruction = self.module.display_inst(func, inst).to_string().trim().to_owned();
            site.source = self.module.source_line(origin).or_else(in_text);
        }
        site
    }
}
