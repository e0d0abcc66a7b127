//! Fat binaries and modules, with their kernels and variables. A fat binary is loaded when it is first needed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use gcnsim_api::program::{Language, Loaded};
use gcnsim_isa::Processor;
use gcnsim_launch::FindingKind;
use gcnsim_object::{Bundle, Kernel};

use super::errors::{HipError, Result, Status, call, give, require};
use super::memory::allocate;
use super::streams::new_handle;
use crate::Entry;
use crate::c::{Block, Bytes, Ptr, Text, guarded, lock};
use crate::gpu::{self, Backing, Module, Place, gpu, host_fault, load_options};

const WRAPPER_MAGIC: u32 = 0x4849_5046;

#[derive(Clone, Copy)]
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    bundle: Bytes,
}

struct Binary {
    bundle: Bytes,
    module: OnceLock<Result<Module>>,
    /// For each managed variable, the name of the device's pointer to it, and where it lies.
    managed: Mutex<Vec<(String, u64)>>,
}

/// A kernel or a variable.
pub struct Symbol {
    binary: Arc<Binary>,
    name: String,
    kernel: OnceLock<Result<Kernel>>,
    /// The address and the size of a managed variable.
    managed: Option<(u64, usize)>,
}

static BINARIES: Mutex<BTreeMap<usize, Arc<Binary>>> = Mutex::new(BTreeMap::new());
/// By the host's address for them, or by a handle.
static SYMBOLS: Mutex<BTreeMap<usize, Arc<Symbol>>> = Mutex::new(BTreeMap::new());

fn read_bundle(start: Bytes) -> gcnsim_isa::Result<Bundle<'static>> {
    Bundle::read(|offset: u64, size: u64| start.at(offset as usize).lasting(size as usize))
}

/// Unless the user has named one, it is one that the program has code for. Its libraries register before it does.
pub fn processor() -> Processor {
    gpu::choose_processor(|| {
        let known = read_bundle(lock(&BINARIES).values().next_back()?.bundle).ok()?.processors();
        known.first().copied().filter(|_| !known.contains(&Processor::default()))
    })
}

fn load(name: &str, bytes: &[u8]) -> Result<Module> {
    processor();
    let loaded = Loaded::new(Path::new(name), Language::CodeObject, bytes, &load_options());
    loaded.map(|loaded| Module::new(loaded, None)).map_err(|error| {
        Entry::Error(error.to_string()).record();
        HipError::InvalidImage
    })
}

fn load_bundle(start: Bytes) -> Result<Module> {
    let code = read_bundle(start).and_then(|bundle| bundle.choose(Some(processor()))).map_err(|error| {
        let help = error.help.map(|help| format!(": {help}, and --mcpu chooses the device")).unwrap_or_default();
        Entry::Error(error.message + &help).record();
        HipError::NoBinaryForGpu
    });
    load("the program's device code", &code?)
}

impl Binary {
    fn module(&self) -> Result<&Module> {
        let load = || {
            let module = load_bundle(self.bundle)?;
            let slot = Block::new(8).ok_or(HipError::OutOfMemory)?;
            for (name, address) in lock(&self.managed).iter() {
                let mut gpu = gpu();
                slot.start().cast().set(*address);
                if let Some((pointer, _)) = gpu.variable(&module, name) {
                    gpu.copy("", Place::Device(pointer).into(), Place::Host(slot.start()).into(), [8, 1, 1]);
                }
            }
            Ok(module)
        };
        self.module.get_or_init(load).as_ref().map_err(|failure| *failure)
    }
}

impl Symbol {
    pub fn kernel(&self) -> Result<(&Module, &Kernel)> {
        let module = self.binary.module()?;
        let kernel = self.kernel.get_or_init(|| module.kernel(&self.name).map_err(|_| HipError::InvalidDeviceFunction));
        Ok((module, kernel.as_ref().map_err(|failure| *failure)?))
    }
}

pub fn function(key: usize) -> Result<Arc<Symbol>> {
    lock(&SYMBOLS).get(&key).cloned().ok_or(HipError::InvalidDeviceFunction)
}

/// Its address and its size.
fn variable(key: usize) -> Result<(u64, usize)> {
    let by_address = |symbols: &BTreeMap<usize, Arc<Symbol>>| {
        symbols.values().find(|it| it.managed.is_some_and(|it| it.0 == key as u64)).cloned()
    };
    let symbol = function(key).ok().or_else(|| by_address(&lock(&SYMBOLS))).ok_or(HipError::InvalidSymbol)?;
    let module = symbol.binary.module()?;
    symbol.managed.or_else(|| gpu().variable(module, &symbol.name)).ok_or(HipError::InvalidSymbol)
}

pub fn variable_part(function: &str, key: usize, offset: usize, bytes: usize) -> Result<Place> {
    let (address, size) = variable(key)?;
    if offset.saturating_add(bytes) > size {
        let particulars = format!("{bytes} bytes at offset {offset} of a variable that has {size}");
        host_fault(FindingKind::MemoryFault, function, "out of bounds", particulars);
        return Err(HipError::InvalidValue);
    }
    Ok(Place::Device(address).plus(offset))
}

fn add_binary(bundle: Bytes, module: OnceLock<Result<Module>>) -> usize {
    let handle = new_handle();
    lock(&BINARIES).insert(handle, Arc::new(Binary { bundle, module, managed: Mutex::default() }));
    handle
}

fn binary(handle: usize) -> Result<Arc<Binary>> {
    lock(&BINARIES).get(&handle).cloned().ok_or(HipError::InvalidHandle)
}

fn add_symbol(handle: usize, key: usize, name: Text, managed: Option<(u64, usize)>) -> Result<Arc<Symbol>> {
    let name = name.text().ok_or(HipError::InvalidValue)?;
    let symbol = Arc::new(Symbol { binary: binary(handle)?, name, kernel: OnceLock::new(), managed });
    Ok(lock(&SYMBOLS).entry(key).or_insert(symbol).clone())
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: Ptr<Wrapper>) -> usize {
    let wrapper = wrapper.get().filter(|wrapper| wrapper.magic == WRAPPER_MAGIC && wrapper.version == 1);
    wrapper.and_then(|wrapper| guarded(|| add_binary(wrapper.bundle, OnceLock::new()))).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(handle: usize) {
    hipModuleUnload(handle);
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFunction(handle: usize, stub: usize, _: Text, name: Text) {
    guarded(|| add_symbol(handle, stub, name, None));
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterVar(handle: usize, shadow: usize, _: Text, name: Text) {
    guarded(|| add_symbol(handle, shadow, name, None));
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterManagedVar(handle: usize, pointer: Ptr<u64>, first_value: Bytes, name: Text, bytes: usize) {
    guarded(|| -> Result {
        let address = allocate(bytes, Backing::Managed)?;
        gpu().copy("", Place::Device(address).into(), Place::Host(first_value).into(), [bytes, 1, 1]);
        pointer.set(address);
        let symbol = add_symbol(handle, pointer.address(), name, Some((address, bytes)))?;
        lock(&symbol.binary.managed).push((symbol.name.trim_end_matches(".managed").into(), address));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolAddress(out: Ptr<u64>, key: usize) -> Status {
    give(out, || Ok(variable(key)?.0))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolSize(out: Ptr<usize>, key: usize) -> Status {
    give(out, || Ok(variable(key)?.1))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoad(out: Ptr<usize>, path: Text) -> Status {
    give(out, || {
        let path = path.text().ok_or(HipError::InvalidValue)?;
        let bytes = gcnsim_api::files::read(Path::new(&path)).map_err(|_| HipError::FileNotFound)?;
        Ok(add_binary(Ptr::NULL, Ok(load(&path, &bytes)?).into()))
    })
}

/// An ELF file in memory has no length but its own: it ends with its table of sections, or with the last of those.
fn elf_bytes(start: Bytes) -> Option<&'static [u8]> {
    let word = |offset: usize| start.at(offset).cast::<usize>().get();
    let [entry_bytes, count] = start.at(0x3a).cast::<[u16; 2]>().get()?.map(usize::from);
    let table = word(0x28)?;
    let is_stored = |entry: &usize| start.at(entry + 4).cast::<u32>().get() != Some(8);
    let entries = (0..count).map(|index| table.saturating_add(index * entry_bytes)).filter(is_stored);
    let ends = entries.filter_map(|entry| word(entry + 0x18)?.checked_add(word(entry + 0x20)?));
    start.lasting(ends.fold(table.checked_add(count * entry_bytes)?, usize::max))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoadData(out: Ptr<usize>, image: Bytes) -> Status {
    give(out, || {
        let module = match image.lasting(4).ok_or(HipError::InvalidValue)? {
            b"\x7fELF" => load("a module's code", elf_bytes(image).ok_or(HipError::InvalidImage)?)?,
            b"__CL" | b"CCOB" => load_bundle(image)?,
            _ => return Err(HipError::InvalidImage),
        };
        Ok(add_binary(Ptr::NULL, Ok(module).into()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoadDataEx(out: Ptr<usize>, image: Bytes) -> Status {
    hipModuleLoadData(out, image)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(handle: usize) -> Status {
    call(|| {
        let binary = lock(&BINARIES).remove(&handle).ok_or(HipError::InvalidHandle)?;
        lock(&SYMBOLS).retain(|_, symbol| !Arc::ptr_eq(&symbol.binary, &binary));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetFunction(out: Ptr<usize>, handle: usize, name: Text) -> Status {
    give(out, || {
        let binary = binary(handle)?;
        let text = name.text().ok_or(HipError::InvalidValue)?;
        require(!text.is_empty())?;
        binary.module()?.kernel(&text).ok().filter(|kernel| kernel.name == text).ok_or(HipError::NotFound)?;
        let is_same = |symbol: &Symbol| Arc::ptr_eq(&symbol.binary, &binary) && symbol.name == text;
        let key = lock(&SYMBOLS).iter().find(|(_, symbol)| is_same(symbol)).map_or_else(new_handle, |(&key, _)| key);
        add_symbol(handle, key, name, None).map(|_| key)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGetFuncBySymbol(out: Ptr<usize>, stub: usize) -> Status {
    give(out, || function(stub).map(|_| stub))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetGlobal(address: Ptr<u64>, size: Ptr<usize>, handle: usize, name: Text) -> Status {
    call(|| {
        let binary = binary(handle)?;
        let module = binary.module()?;
        let found = gpu().variable(module, &name.text().ok_or(HipError::InvalidValue)?).ok_or(HipError::NotFound)?;
        address.set(found.0);
        size.set(found.1);
        Ok(())
    })
}
