//! Kernel objects, their arguments and their launches.

use std::sync::{Arc, Mutex, Weak};

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::{Argument, Dispatch, FindingKind, Grid};
use gcnsim_object::ParameterKind;
use opencl_sys::*;

use super::answer::{Result, create, query, require, status, text, value};
use super::buffers::{Mem, find_mem};
use super::executable::Signature;
use super::handle::{Kind, Object, Ref, find};
use super::platform::{MAX_GROUP_ITEMS, check_device};
use super::programs::{Built, Program};
use super::queues::{Queue, WaitList};
use super::samplers::Sampler;
use crate::c::{Bytes, Ptr, Text, lock};
use crate::gpu::{Launch, gpu, host_fault, processor};

pub struct Kernel {
    program: Ref<Program>,
    built: Arc<Built>,
    index: usize,
    arguments: Mutex<Vec<Option<Bound>>>,
    _attachment: Arc<()>,
}

#[derive(Clone)]
struct Bound {
    argument: Argument,
    /// Being an argument does not keep it alive.
    mem: Option<Weak<Object<Mem>>>,
    spelling: Option<String>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    fn create(program: &Ref<Program>, built: &Arc<Built>, index: usize) -> usize {
        let arguments = Mutex::new(vec![None; built.binary.kernels[index].parameters.len()]);
        Object::new(Kernel {
            program: program.clone(),
            built: built.clone(),
            index,
            arguments,
            _attachment: program.attachment.clone(),
        })
        .hand_out()
    }

    fn signature(&self) -> &Signature {
        &self.built.binary.kernels[self.index]
    }

    fn about_argument(&self, list: &str, index: usize) -> Result<&str> {
        self.signature()
            .metadata
            .get(list)
            .and_then(|list| list.get(index))
            .map(String::as_str)
            .ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    }

    fn max_group_items(&self) -> usize {
        self.signature().max_group_items.map_or(MAX_GROUP_ITEMS, |items| items as usize)
    }

    fn bind(&self, index: usize, bytes: usize, given: Bytes) -> Result<Bound> {
        let parameter = self.signature().parameters.get(index).ok_or(CL_INVALID_ARG_INDEX)?;
        let plain = |argument| Bound { argument, mem: None, spelling: None };
        let handle = || require(bytes == size_of::<usize>(), CL_INVALID_ARG_SIZE).map(|()| given.cast::<usize>().get());
        let object = |handle| find_mem("clSetKernelArg", handle);
        Ok(match parameter.kind {
            ParameterKind::Value => {
                require(!given.is_null(), CL_INVALID_ARG_VALUE)?;
                require(
                    bytes == (parameter.size as usize)
                        || bytes == (parameter.size as usize).next_power_of_two()
                            && self.about_argument("kernel_arg_base_type", index).is_ok_and(|it| it.contains('3')),
                    CL_INVALID_ARG_SIZE,
                )?;
                plain(Argument::Value { bytes: given.read(parameter.size as usize).unwrap_or_default(), align: None })
            }
            ParameterKind::Local { .. } => {
                require(given.is_null(), CL_INVALID_ARG_VALUE).and(require(bytes > 0, CL_INVALID_ARG_SIZE))?;
                plain(Argument::Local(bytes.try_into().unwrap_or(u32::MAX)))
            }
            ParameterKind::Global => match handle()?.filter(|&handle| handle != 0).map(object).transpose()? {
                None => plain(Argument::Null),
                Some(mem) if mem.image.is_some() => return Err(CL_INVALID_MEM_OBJECT),
                Some(mem) => Bound { mem: Some(Arc::downgrade(&mem)), ..plain(Argument::Address(mem.address)) },
            },
            ParameterKind::Image => {
                let mem = object(handle()?.ok_or(CL_INVALID_ARG_VALUE)?)?;
                let image = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
                let forbidden = match self.about_argument("kernel_arg_access_qual", index) {
                    Ok("read_only") => CL_MEM_WRITE_ONLY,
                    Ok("write_only") => CL_MEM_READ_ONLY,
                    _ => 0,
                };
                let suits = !parameter.type_name.starts_with("image")
                    || parameter.type_name == format!("{}_t", image.layout.kind);
                require(mem.flags & forbidden == 0 && suits, CL_INVALID_ARG_VALUE)?;
                let argument = image.layout.argument(mem.address, processor()).map_err(|_| CL_INVALID_IMAGE_SIZE)?;
                Bound { argument, mem: Some(Arc::downgrade(&mem)), spelling: Some(image.spelling()) }
            }
            ParameterKind::Sampler => {
                let sampler = find::<Sampler>(handle()?.ok_or(CL_INVALID_ARG_VALUE)?)?;
                Bound { spelling: Some(sampler.spelling.clone()), ..plain(sampler.argument.clone()) }
            }
            ParameterKind::Unsupported(_) => return Err(CL_INVALID_ARG_VALUE),
        })
    }

    fn group_size(&self, global: &[usize], given: Option<Vec<usize>>) -> Result<Vec<usize>> {
        let required = self.signature().required_group_size.map(|size| size.map(|it| it as usize));
        let mut room = self.max_group_items().min(MAX_GROUP_ITEMS);
        let mut largest = |&items: &usize| {
            let size = (1..=room.min(items)).rfind(|&size| items.is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        };
        let local = given
            .or_else(|| Some(required?[..global.len()].into()))
            .unwrap_or_else(|| global.iter().map(&mut largest).collect());
        let is_whole = global.iter().zip(&local).all(|(items, &size)| items.is_multiple_of(size))
            || !self.signature().needs_whole_groups;
        let is_as_required =
            required.is_none_or(|size| (0..3).all(|axis| size[axis] == *local.get(axis).unwrap_or(&1)));
        let items = local.iter().copied().fold(1, usize::saturating_mul);
        require(is_whole && is_as_required && (1..=self.max_group_items()).contains(&items), CL_INVALID_WORK_GROUP_SIZE)
            .map(|()| local)
    }

    fn lds_bytes(&self, arguments: &[Option<Bound>]) -> Result<u64> {
        let own = self.built.module()?.kernel(&self.signature().name).map_or(0, |kernel| kernel.descriptor.lds_bytes);
        let size = |bound: &Bound| if let Argument::Local(bytes) = bound.argument { u64::from(bytes) } else { 0 };
        Ok(u64::from(own) + arguments.iter().flatten().map(size).sum::<u64>())
    }
}

pub extern "C" fn clCreateKernel(program: usize, name: Text, error: Ptr<cl_int>) -> usize {
    create(error, || {
        let program = find::<Program>(program)?;
        let built = program.executable()?;
        let name = name.text().ok_or(CL_INVALID_VALUE)?;
        let index = built.binary.kernels.iter().position(|kernel| kernel.name == name).ok_or(CL_INVALID_KERNEL_NAME)?;
        Ok(Kernel::create(&program, &built, index))
    })
}

pub extern "C" fn clCreateKernelsInProgram(
    program: usize,
    room: cl_uint,
    out: Ptr<usize>,
    count: Ptr<cl_uint>,
) -> cl_int {
    status(|| {
        let program = find::<Program>(program)?;
        let built = program.executable()?;
        let all = built.binary.kernels.len();
        if !out.is_null() {
            require(room as usize >= all, CL_INVALID_VALUE)?;
            (0..all).for_each(|index| out.at(index).set(Kernel::create(&program, &built, index)));
        }
        count.set(all as cl_uint);
        Ok(())
    })
}

pub extern "C" fn clSetKernelArg(kernel: usize, index: cl_uint, bytes: usize, given: Bytes) -> cl_int {
    status(|| {
        let kernel = find::<Kernel>(kernel)?;
        let bound = kernel.bind(index as usize, bytes, given)?;
        lock(&kernel.arguments)[index as usize] = Some(bound);
        Ok(())
    })
}

pub extern "C" fn clGetKernelInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let kernel = find::<Kernel>(handle)?;
        let signature = kernel.signature();
        let attribute = |name: &&str| Some(format!("{name}({})", signature.metadata.get(*name)?.join(",")));
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => text(&signature.name),
            CL_KERNEL_NUM_ARGS => value(&(signature.parameters.len() as u32)),
            CL_KERNEL_REFERENCE_COUNT => value(&kernel.references()),
            CL_KERNEL_CONTEXT => value(&kernel.program.context.handle),
            CL_KERNEL_PROGRAM => value(&kernel.program.handle),
            CL_KERNEL_ATTRIBUTES => text(
                &Vec::from_iter(["reqd_work_group_size", "work_group_size_hint"].iter().filter_map(attribute))
                    .join(" "),
            ),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn clGetKernelArgInfo(
    handle: usize,
    index: cl_uint,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let kernel = find::<Kernel>(handle)?;
        require((index as usize) < kernel.signature().parameters.len(), CL_INVALID_ARG_INDEX)?;
        require(kernel.program.gives_argument_info(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        let about = |list| kernel.about_argument(list, index as usize);
        let qualifiers = [
            ("const", CL_KERNEL_ARG_TYPE_CONST),
            ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
            ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
        ];
        Ok(match name {
            CL_KERNEL_ARG_NAME => text(about("kernel_arg_name")?),
            CL_KERNEL_ARG_TYPE_NAME => text(about("kernel_arg_type")?),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => value(&match about("kernel_arg_addr_space")? {
                "1" => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                "2" => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                "3" => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => value(&match about("kernel_arg_access_qual")? {
                "read_only" => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                "write_only" => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                "read_write" => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let words = about("kernel_arg_type_qual")?;
                value(
                    &qualifiers
                        .iter()
                        .filter(|(word, _)| words.contains(word))
                        .map(|&(_, bit)| bit as u64)
                        .sum::<u64>(),
                )
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn clGetKernelWorkGroupInfo(
    handle: usize,
    device: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let kernel = find::<Kernel>(handle)?;
        if device != 0 {
            check_device(device)?;
        }
        let signature = kernel.signature();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => value(&kernel.max_group_items()),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                value(&signature.required_group_size.unwrap_or_default().map(u64::from))
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => value(&WAVE_LANES),
            CL_KERNEL_LOCAL_MEM_SIZE => value(&kernel.lds_bytes(&lock(&kernel.arguments))?),
            CL_KERNEL_PRIVATE_MEM_SIZE => value(
                &kernel.built.module()?.kernel(&signature.name).map_or(0, |it| u64::from(it.descriptor.scratch_bytes)),
            ),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// The sizes of a grid, and any offset and size of a workgroup.
struct Range(Vec<usize>, Option<Vec<usize>>, Option<Vec<usize>>);

fn launch(
    kind: cl_uint,
    queue: usize,
    kernel: usize,
    range: Result<Range>,
    waits: WaitList,
    event: Ptr<usize>,
) -> Result {
    let queue = find::<Queue>(queue)?;
    let kernel = find::<Kernel>(kernel)?;
    require(kernel.program.context.handle == queue.context.handle, CL_INVALID_CONTEXT)?;
    let Range(global, offset, local) = range?;
    let bound = lock(&kernel.arguments).clone();
    let has_local = bound.iter().flatten().any(|bound| matches!(bound.argument, Argument::Local(_)));
    require(!has_local || kernel.lds_bytes(&bound)? <= processor().lds_limit().into(), CL_OUT_OF_RESOURCES)?;
    let bound: Vec<Bound> = bound.into_iter().collect::<Option<_>>().ok_or(CL_INVALID_KERNEL_ARGS)?;
    let Some(objects) =
        bound.iter().filter_map(|bound| bound.mem.as_ref()).map(Weak::upgrade).collect::<Option<Vec<_>>>()
    else {
        let particulars = format!("an argument of `{}` has been released", kernel.signature().name);
        host_fault(FindingKind::MemoryFault, "clEnqueueNDRangeKernel", "use after free", particulars);
        return Err(CL_INVALID_KERNEL_ARGS);
    };
    require(!global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE)?;
    let narrow = |sizes: &[usize]| {
        sizes
            .iter()
            .map(|&size| u32::try_from(size).map_err(|_| CL_INVALID_GLOBAL_WORK_SIZE))
            .collect::<Result<Vec<_>>>()
    };
    let offset = offset.unwrap_or_default();
    require(
        offset.iter().zip(&global).all(|(first, &items)| first.checked_add(items).is_some()),
        CL_INVALID_GLOBAL_OFFSET,
    )?;
    let offset = Vec::from_iter(offset.into_iter().map(|it| it as u64));
    let grid = Grid::new(&narrow(&global)?, &narrow(&kernel.group_size(&global, local)?)?, &offset)
        .map_err(|_| CL_INVALID_GLOBAL_WORK_SIZE)?;
    let descriptors = bound.iter().filter_map(|bound| bound.spelling.clone()).collect();
    let dispatch =
        Dispatch::new(&kernel.signature().name, grid, bound.into_iter().map(|bound| bound.argument).collect());
    let built = kernel.built.clone();
    queue.enqueue(kind, CL_FALSE, waits, event, move || {
        let module = built.module()?;
        let ran = gpu().launch(module, Launch { dispatch, descriptors, reaches_all: false });
        drop(objects);
        ran.map_err(|_| CL_OUT_OF_RESOURCES)
    })
}

pub extern "C" fn clEnqueueNDRangeKernel(
    queue: usize,
    kernel: usize,
    dimensions: cl_uint,
    offset: Ptr<usize>,
    global: Ptr<usize>,
    local: Ptr<usize>,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    let range = || {
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let [global, offset, local] = [global, offset, local].map(|sizes| sizes.read(dimensions as usize));
        Ok(Range(global.ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?, offset, local))
    };
    status(|| launch(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, range(), WaitList(count, events), event))
}

pub extern "C" fn clEnqueueTask(
    queue: usize,
    kernel: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        launch(CL_COMMAND_TASK, queue, kernel, Ok(Range(vec![1], None, Some(vec![1]))), WaitList(count, events), event)
    })
}
