//! Objects and their handles. A handle is only ever looked up, so a wrong one gives an error code.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::{cl_int, cl_uint};

use super::answer::{Result, status};
use crate::c::lock;

/// A handle is given out again only after so many others have ended.
const QUARANTINE: usize = 1 << 14;

pub trait Kind: Send + Sync + 'static {
    const INVALID: cl_int;
}

pub struct Object<T> {
    pub handle: usize,
    inner: T,
}

pub type Ref<T> = Arc<Object<T>>;

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each of the program's own references, which other objects' may outlast.
    count: cl_uint,
    held: Option<Arc<dyn Any + Send + Sync>>,
}

struct Registry {
    live: BTreeMap<usize, Entry>,
    ended: VecDeque<usize>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { live: BTreeMap::new(), ended: VecDeque::new() });

/// The loader reads the table of functions through a handle before we see it, so that memory is never freed.
pub fn new_handle() -> usize {
    std::ptr::from_mut(Box::leak(Box::new(super::dispatch::table()))).expose_provenance()
}

impl<T: Kind> Object<T> {
    /// The program has no reference to it yet.
    pub fn new(inner: T) -> Ref<T> {
        let mut registry = lock(&REGISTRY);
        let old = (registry.ended.len() > QUARANTINE).then(|| registry.ended.pop_front()).flatten();
        let object = Arc::new(Object { handle: old.unwrap_or_else(new_handle), inner });
        let weak: Weak<Object<T>> = Arc::downgrade(&object);
        registry.live.insert(object.handle, Entry { object: weak, count: 0, held: None });
        object
    }

    /// Adds a reference of the program's.
    pub fn hand_out(self: &Ref<T>) -> usize {
        if let Some(entry) = lock(&REGISTRY).live.get_mut(&self.handle) {
            entry.count = entry.count.saturating_add(1);
            entry.held = Some(self.clone());
        }
        self.handle
    }

    pub fn references(&self) -> cl_uint {
        lock(&REGISTRY).live.get(&self.handle).map_or(0, |entry| entry.count)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        let mut registry = lock(&REGISTRY);
        registry.live.remove(&self.handle);
        registry.ended.push_back(self.handle);
    }
}

pub fn find<T: Kind>(handle: usize) -> Result<Ref<T>> {
    let object = lock(&REGISTRY).live.get(&handle).and_then(|entry| entry.object.upgrade());
    object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
}

pub extern "C" fn retain<T: Kind>(handle: usize) -> cl_int {
    status(|| find::<T>(handle).map(|object| object.hand_out()).and(Ok(())))
}

pub extern "C" fn release<T: Kind>(handle: usize) -> cl_int {
    status(|| {
        // It outlasts the lock, which its end would need.
        let _object = find::<T>(handle)?;
        let mut registry = lock(&REGISTRY);
        let entry = registry.live.get_mut(&handle).filter(|entry| entry.count > 0).ok_or(T::INVALID)?;
        entry.count -= 1;
        entry.held.take_if(|_| entry.count == 0);
        Ok(())
    })
}
