//! Program objects.

use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::*;

use super::answer::{Result, create, list, query, require, status, text, value};
use super::build::{self, Options};
use super::contexts::Context;
use super::executable::Binary;
use super::handle::{Kind, Object, Ref, find};
use super::platform::{DEVICE, check_device, check_devices};
use crate::Entry;
use crate::c::{Bytes, Ptr, Text, lock};
use crate::gpu::Module;

type Notify = Option<extern "C" fn(usize, usize)>;

pub struct Program {
    pub context: Ref<Context>,
    source: Option<String>,
    state: Mutex<State>,
    /// Each of its kernels holds a clone.
    pub attachment: Arc<()>,
}

struct State {
    status: cl_int,
    options: String,
    log: String,
    built: Option<Arc<Built>>,
}

pub struct Built {
    pub binary: Binary,
    /// Loaded when it is first needed.
    module: OnceLock<Option<Module>>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Built {
    fn new(binary: Binary) -> Arc<Built> {
        Arc::new(Built { binary, module: OnceLock::new() })
    }

    pub fn module(&self) -> Result<&Module> {
        let load = || self.binary.load().map_err(|error| Entry::Error(error.to_string()).record()).ok();
        self.module.get_or_init(load).as_ref().ok_or(CL_OUT_OF_RESOURCES)
    }
}

impl Object<Program> {
    fn create(context: Ref<Context>, source: Option<String>, binary: Option<Binary>) -> Ref<Program> {
        let state =
            State { status: CL_BUILD_NONE, options: String::new(), log: String::new(), built: binary.map(Built::new) };
        Object::new(Program { context, source, state: Mutex::new(state), attachment: Arc::default() })
    }

    fn built(&self) -> Option<Arc<Built>> {
        lock(&self.state).built.clone()
    }

    /// It is always kept, for findings, and given only to a program that has asked for it.
    pub fn gives_argument_info(&self) -> bool {
        self.source.is_none() || lock(&self.state).options.contains("-cl-kernel-arg-info")
    }

    pub fn executable(&self) -> Result<Arc<Built>> {
        self.built()
            .filter(|built| built.binary.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            .ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// `errors` are the codes for bad options and for a failure. Work that gives no binary keeps the one that is there.
    fn make(
        &self,
        options: Text,
        errors: [cl_int; 2],
        work: impl FnOnce(Options) -> gcnsim_api::error::Result<Option<Binary>>,
    ) -> Result {
        require(Arc::strong_count(&self.attachment) == 1, CL_INVALID_OPERATION)?;
        let text = options.text().unwrap_or_default();
        let parsed = Options::parse(&text, errors[0] == CL_INVALID_LINKER_OPTIONS).map_err(|error| (errors[0], error));
        let made = parsed.and_then(|options| work(options).map_err(|error| (errors[1], error)));
        let mut state = lock(&self.state);
        state.options = text;
        state.status = if made.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        state.log = made.as_ref().err().map(|(_, error)| format!("{error}\n")).unwrap_or_default();
        match made {
            Ok(binary) => state.built = binary.map(Built::new).or(state.built.take()),
            Err((code, _)) => {
                state.built.take_if(|_| self.source.is_some());
                return Err(code);
            }
        }
        Ok(())
    }

    fn notify(&self, callback: Notify, data: usize) {
        callback.into_iter().for_each(|callback| callback(self.handle, data));
    }
}

fn check_call(count: cl_uint, devices: Ptr<usize>, callback: Notify, data: usize) -> Result {
    require(callback.is_some() || data == 0, CL_INVALID_VALUE).and(check_devices(count, devices))
}

pub extern "C" fn clCreateProgramWithSource(
    context: usize,
    count: cl_uint,
    texts: Ptr<Text>,
    lengths: Ptr<usize>,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let context = find(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        let mut source = Vec::new();
        for (index, piece) in list(count, texts, CL_INVALID_VALUE)?.into_iter().enumerate() {
            let bytes = match lengths.at(index).get() {
                None | Some(0) => piece.text().map(String::into_bytes),
                Some(length) => piece.cast::<u8>().read(length),
            };
            // Programs often count the NUL.
            source.extend(bytes.ok_or(CL_INVALID_VALUE)?.into_iter().filter(|&byte| byte != 0));
        }
        Ok(Object::create(context, Some(String::from_utf8_lossy(&source).into()), None).hand_out())
    })
}

pub extern "C" fn clCreateProgramWithBinary(
    context: usize,
    count: cl_uint,
    devices: Ptr<usize>,
    lengths: Ptr<usize>,
    binaries: Ptr<Bytes>,
    statuses: Ptr<cl_int>,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let context = find(context)?;
        require(count > 0, CL_INVALID_VALUE).and(check_devices(count, devices))?;
        let bytes = binaries
            .get()
            .zip(lengths.get().filter(|&length| length > 0))
            .and_then(|(start, length)| start.lasting(length));
        let binary = bytes.ok_or(CL_INVALID_VALUE).and_then(|bytes| Binary::from_bytes(bytes).ok_or(CL_INVALID_BINARY));
        statuses.write(&vec![binary.as_ref().err().copied().unwrap_or(CL_SUCCESS); count as usize]);
        Ok(Object::create(context, None, Some(binary?)).hand_out())
    })
}

/// The device has none.
pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: usize,
    _: cl_uint,
    _: usize,
    _: usize,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || find::<Context>(context).and(Err(CL_INVALID_VALUE)))
}

pub extern "C" fn clBuildProgram(
    handle: usize,
    count: cl_uint,
    devices: Ptr<usize>,
    options: Text,
    callback: Notify,
    data: usize,
) -> cl_int {
    status(|| {
        let program = find::<Program>(handle)?;
        check_call(count, devices, callback, data)?;
        let made = program.make(options, [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE], |options| {
            match (&program.source, program.built()) {
                (Some(source), _) => build::build(source, &options).map(Some),
                (None, Some(built)) if program.executable().is_err() => {
                    build::link(&[&built.binary], &options).map(Some)
                }
                (None, _) => Ok(None),
            }
        });
        program.notify(callback, data);
        made
    })
}

pub extern "C" fn clCompileProgram(
    handle: usize,
    count: cl_uint,
    devices: Ptr<usize>,
    options: Text,
    header_count: cl_uint,
    headers: Ptr<usize>,
    names: Ptr<Text>,
    callback: Notify,
    data: usize,
) -> cl_int {
    status(|| {
        let program = find::<Program>(handle)?;
        check_call(count, devices, callback, data)?;
        let header = |(name, handle): (Text, usize)| {
            name.text().zip(find::<Program>(handle)?.source.clone()).ok_or(CL_INVALID_VALUE)
        };
        let pairs = list(header_count, names, CL_INVALID_VALUE)?.into_iter().zip(list(
            header_count,
            headers,
            CL_INVALID_VALUE,
        )?);
        let headers = pairs.map(header).collect::<Result<Vec<_>>>()?;
        let source = program.source.as_ref().ok_or(CL_INVALID_OPERATION)?;
        let errors = [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE];
        let made = program.make(options, errors, |options| build::compile(source, options, &headers).map(Some));
        program.notify(callback, data);
        made
    })
}

pub extern "C" fn clLinkProgram(
    context: usize,
    count: cl_uint,
    devices: Ptr<usize>,
    options: Text,
    input_count: cl_uint,
    inputs: Ptr<usize>,
    callback: Notify,
    data: usize,
    error: Ptr<cl_int>,
) -> usize {
    // A program that has failed to link is given too, for its log.
    let mut handle = 0;
    error.set(status(|| {
        let program = Object::create(find(context)?, None, None);
        check_call(count, devices, callback, data).and(require(input_count > 0, CL_INVALID_VALUE))?;
        let is_linkable = |built: &Arc<Built>| built.binary.binary_type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        let input = |handle| find::<Program>(handle)?.built().filter(is_linkable).ok_or(CL_INVALID_OPERATION);
        let inputs = list(input_count, inputs, CL_INVALID_VALUE)?.into_iter().map(input).collect::<Result<Vec<_>>>()?;
        let binaries = Vec::from_iter(inputs.iter().map(|built| &built.binary));
        let made = program.make(options, [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE], |options| {
            build::link(&binaries, &options).map(Some)
        });
        require(made != Err(CL_INVALID_LINKER_OPTIONS), CL_INVALID_LINKER_OPTIONS)?;
        handle = program.hand_out();
        program.notify(callback, data);
        made
    }));
    handle
}

pub extern "C" fn clGetProgramInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let program = find::<Program>(handle)?;
        let bytes = || program.built().map(|built| built.binary.to_bytes()).unwrap_or_default();
        let names =
            || program.executable().map(|built| Vec::from_iter(built.binary.kernels.iter().map(|it| it.name.clone())));
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => value(&program.references()),
            CL_PROGRAM_CONTEXT => value(&program.context.handle),
            CL_PROGRAM_NUM_DEVICES => value(&1u32),
            CL_PROGRAM_DEVICES => value(&*DEVICE),
            CL_PROGRAM_SOURCE => text(program.source.as_deref().unwrap_or_default()),
            CL_PROGRAM_BINARY_SIZES => value(&bytes().len()),
            // The answer is the caller's own list of places to copy to.
            CL_PROGRAM_BINARIES => {
                let place = if room < size_of::<Bytes>() { None } else { out.cast::<Bytes>().get() };
                place.into_iter().filter(|place| !place.is_null()).for_each(|place| place.write(&bytes()));
                value(&place.map_or(0, Ptr::address))
            }
            CL_PROGRAM_NUM_KERNELS => value(&names()?.len()),
            CL_PROGRAM_KERNEL_NAMES => text(&names()?.join(";")),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn clGetProgramBuildInfo(
    handle: usize,
    device: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let program = find::<Program>(handle)?;
        check_device(device)?;
        let state = lock(&program.state);
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => value(&state.status),
            CL_PROGRAM_BUILD_OPTIONS => text(&state.options),
            CL_PROGRAM_BUILD_LOG => text(&state.log),
            CL_PROGRAM_BINARY_TYPE => {
                value(&state.built.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |built| built.binary.binary_type))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
