//! Command queues, and the commands that only order others.

use std::sync::Mutex;

use opencl_sys::*;

use super::answer::{Result, create, list, query, require, status, value};
use super::contexts::{Context, pairs};
use super::events::{Command, Event, find_all};
use super::handle::{Kind, Object, Ref, find};
use super::platform::{DEVICE, QUEUE_PROPERTIES, check_device};
use crate::c::{Bytes, Ptr, lock};

pub struct Queue {
    pub context: Ref<Context>,
    pub properties: u64,
    /// The commands that have not ended, each with whether all later ones must follow it.
    unfinished: Mutex<Vec<(Ref<Event>, bool)>>,
    /// Of a kernel, for the next call that waits for the queue.
    failure: Mutex<Option<cl_int>>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

#[derive(Clone, Copy)]
pub struct WaitList(pub cl_uint, pub Ptr<usize>);

impl Queue {
    pub fn retire(&self, event: &Ref<Event>, result: Result) {
        lock(&self.unfinished).retain(|(other, _)| other.handle != event.handle);
        if result == Err(CL_OUT_OF_RESOURCES) {
            *lock(&self.failure) = result.err();
        }
    }

    fn take_failure(&self) -> Result {
        lock(&self.failure).take().map_or(Ok(()), Err)
    }
}

impl Object<Queue> {
    pub fn enqueue(
        self: &Ref<Queue>,
        kind: cl_uint,
        blocks: cl_bool,
        WaitList(count, events): WaitList,
        out: Ptr<usize>,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Result {
        let needs = list(count, events, CL_INVALID_EVENT_WAIT_LIST)?.into_iter().map(find::<Event>);
        let needs = needs.collect::<Result<Vec<_>>>().map_err(|_| CL_INVALID_EVENT_WAIT_LIST)?;
        require(needs.iter().all(|event| event.context.handle == self.context.handle), CL_INVALID_CONTEXT)?;
        let event = Object::start(self.context.clone(), Some(self.clone()), kind);
        let is_in_order = self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let mut unfinished = lock(&self.unfinished);
        let follows = match matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && needs.is_empty() {
            true => unfinished.iter().map(|(event, _)| event.clone()).collect(),
            false => Vec::from_iter(unfinished.iter().rfind(|(_, holds_up)| *holds_up).map(|(event, _)| event.clone())),
        };
        unfinished.push((event.clone(), is_in_order || kind == CL_COMMAND_BARRIER));
        drop(unfinished);
        if !out.is_null() {
            out.set(event.hand_out());
        }
        Command { event: event.clone(), needs, follows, work: Box::new(work) }.submit();
        if blocks != CL_FALSE {
            let status = event.wait();
            require(status == CL_COMPLETE, status).and(self.take_failure())?;
        }
        Ok(())
    }
}

pub extern "C" fn clCreateCommandQueue(context: usize, device: usize, properties: u64, error: Ptr<cl_int>) -> usize {
    create(error, || {
        let context = find(context)?;
        check_device(device)?;
        require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
        Ok(Object::new(Queue { context, properties, unfinished: Mutex::default(), failure: Mutex::default() })
            .hand_out())
    })
}

/// It is OpenCL 2.0's, and programs that are built with later headers call it without asking.
pub extern "C" fn clCreateCommandQueueWithProperties(
    context: usize,
    device: usize,
    list: Ptr<usize>,
    error: Ptr<cl_int>,
) -> usize {
    let bits = |[key, setting]: [usize; 2]| if key == CL_QUEUE_PROPERTIES as usize { setting as u64 } else { u64::MAX };
    clCreateCommandQueue(context, device, pairs(list).into_iter().map(bits).fold(0, |all, own| all | own), error)
}

pub extern "C" fn clGetCommandQueueInfo(
    handle: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let queue = find::<Queue>(handle)?;
        Ok(match name {
            CL_QUEUE_CONTEXT => value(&queue.context.handle),
            CL_QUEUE_DEVICE => value(&*DEVICE),
            CL_QUEUE_REFERENCE_COUNT => value(&queue.references()),
            CL_QUEUE_PROPERTIES => value(&queue.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// A command starts as soon as it can.
pub extern "C" fn clFlush(queue: usize) -> cl_int {
    status(|| find::<Queue>(queue).map(drop))
}

pub extern "C" fn clFinish(queue: usize) -> cl_int {
    status(|| {
        let queue = find::<Queue>(queue)?;
        let unfinished = lock(&queue.unfinished).clone();
        for (event, _) in unfinished {
            event.wait();
        }
        queue.take_failure()
    })
}

pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| find::<Queue>(queue)?.enqueue(CL_COMMAND_MARKER, CL_FALSE, WaitList(count, events), event, || Ok(())))
}

pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| find::<Queue>(queue)?.enqueue(CL_COMMAND_BARRIER, CL_FALSE, WaitList(count, events), event, || Ok(())))
}

pub extern "C" fn clEnqueueMarker(queue: usize, event: Ptr<usize>) -> cl_int {
    if event.is_null() { CL_INVALID_VALUE } else { clEnqueueMarkerWithWaitList(queue, 0, Ptr::NULL, event) }
}

pub extern "C" fn clEnqueueBarrier(queue: usize) -> cl_int {
    clEnqueueBarrierWithWaitList(queue, 0, Ptr::NULL, Ptr::NULL)
}

pub extern "C" fn clEnqueueWaitForEvents(queue: usize, count: cl_uint, events: Ptr<usize>) -> cl_int {
    match status(|| find_all(count, events).map(drop)) {
        CL_SUCCESS => clEnqueueBarrierWithWaitList(queue, count, events, Ptr::NULL),
        error => error,
    }
}
