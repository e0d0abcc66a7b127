//! Events, and the commands that wait for them. A command runs on whichever thread makes it ready.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use opencl_sys::*;

use super::answer::{Result, create, list, query, require, status, value};
use super::contexts::Context;
use super::handle::{Kind, Object, Ref, find};
use super::queues::Queue;
use crate::c::{Bytes, Ptr, guarded, lock};
use crate::gpu::now;

type Callback = extern "C" fn(usize, cl_int, usize);

pub struct Event {
    pub context: Ref<Context>,
    /// None for a user event.
    queue: Option<Ref<Queue>>,
    kind: cl_uint,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// It falls from queued to complete, or to an error.
    status: cl_int,
    /// When it was queued, was submitted, started and ended.
    times: [u64; 4],
    callbacks: Vec<(cl_int, Callback, usize)>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

pub struct Command {
    pub event: Ref<Event>,
    /// It fails if one of these does.
    pub needs: Vec<Ref<Event>>,
    pub follows: Vec<Ref<Event>>,
    pub work: Box<dyn FnOnce() -> Result + Send>,
}

static WAITING: Mutex<VecDeque<Command>> = Mutex::new(VecDeque::new());

impl Object<Event> {
    pub fn start(context: Ref<Context>, queue: Option<Ref<Queue>>, kind: cl_uint) -> Ref<Event> {
        let status = if queue.is_some() { CL_QUEUED } else { CL_SUBMITTED };
        let state = Mutex::new(State { status, times: [now(); 4], callbacks: Vec::new() });
        Object::new(Event { context, queue, kind, state, changed: Condvar::new() })
    }

    pub fn status(&self) -> cl_int {
        lock(&self.state).status
    }

    fn advance(&self, status: cl_int) {
        let mut state = lock(&self.state);
        state.status = status;
        state.times[if status == CL_RUNNING { 1..3 } else { 3..4 }].fill(now());
        let due: Vec<_> = state.callbacks.extract_if(.., |(wanted, ..)| *wanted >= status).collect();
        drop(state);
        due.into_iter()
            .for_each(|(wanted, callback, data)| callback(self.handle, if status < 0 { status } else { wanted }, data));
        self.changed.notify_all();
    }

    /// Gives its last status.
    pub fn wait(&self) -> cl_int {
        run_ready();
        let ended = self.changed.wait_while(lock(&self.state), |state| state.status > CL_COMPLETE);
        ended.unwrap_or_else(PoisonError::into_inner).status
    }
}

impl Command {
    pub fn submit(self) {
        lock(&WAITING).push_back(self);
        run_ready();
    }
}

fn run_ready() {
    let is_ready =
        |command: &Command| command.needs.iter().chain(&command.follows).all(|it| it.status() <= CL_COMPLETE);
    let next = || {
        let mut waiting = lock(&WAITING);
        waiting.iter().position(is_ready).and_then(|index| waiting.remove(index))
    };
    while let Some(Command { event, needs, work, .. }) = next() {
        let result =
            require(needs.iter().all(|it| it.status() == CL_COMPLETE), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        let result = result.and_then(|()| {
            event.advance(CL_RUNNING);
            guarded(work).unwrap_or(Err(CL_OUT_OF_RESOURCES))
        });
        event.queue.iter().for_each(|queue| queue.retire(&event, result));
        event.advance(result.err().unwrap_or(CL_COMPLETE));
    }
}

pub fn find_all(count: cl_uint, events: Ptr<usize>) -> Result<Vec<Ref<Event>>> {
    require(count > 0, CL_INVALID_VALUE)?;
    list(count, events, CL_INVALID_VALUE)?.into_iter().map(find).collect()
}

pub extern "C" fn clWaitForEvents(count: cl_uint, events: Ptr<usize>) -> cl_int {
    status(|| {
        let events = find_all(count, events)?;
        require(events.iter().all(|event| event.context.handle == events[0].context.handle), CL_INVALID_CONTEXT)?;
        let worst = events.iter().map(|event| event.wait()).min();
        require(worst == Some(CL_COMPLETE), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })
}

pub extern "C" fn clCreateUserEvent(context: usize, error: Ptr<cl_int>) -> usize {
    create(error, || Ok(Object::start(find(context)?, None, CL_COMMAND_USER).hand_out()))
}

pub extern "C" fn clSetUserEventStatus(handle: usize, new: cl_int) -> cl_int {
    status(|| {
        let event = find::<Event>(handle)?;
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(new <= CL_COMPLETE, CL_INVALID_VALUE)?;
        require(event.status() == CL_SUBMITTED, CL_INVALID_OPERATION)?;
        event.advance(new);
        run_ready();
        Ok(())
    })
}

pub extern "C" fn clSetEventCallback(handle: usize, wanted: cl_int, callback: Option<Callback>, data: usize) -> cl_int {
    status(|| {
        let event = find::<Event>(handle)?;
        let callback = callback.filter(|_| (CL_COMPLETE..=CL_SUBMITTED).contains(&wanted)).ok_or(CL_INVALID_VALUE)?;
        let mut state = lock(&event.state);
        let reached = state.status;
        if reached > wanted {
            state.callbacks.push((wanted, callback, data));
        } else {
            drop(state);
            callback(handle, if reached < 0 { reached } else { wanted }, data);
        }
        Ok(())
    })
}

pub extern "C" fn clGetEventInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let event = find::<Event>(handle)?;
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => value(&event.queue.as_ref().map_or(0, |queue| queue.handle)),
            CL_EVENT_CONTEXT => value(&event.context.handle),
            CL_EVENT_COMMAND_TYPE => value(&event.kind),
            CL_EVENT_COMMAND_EXECUTION_STATUS => value(&event.status()),
            CL_EVENT_REFERENCE_COUNT => value(&event.references()),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn clGetEventProfilingInfo(
    handle: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let event = find::<Event>(handle)?;
        let is_timed = event.queue.as_ref().is_some_and(|queue| queue.properties & CL_QUEUE_PROFILING_ENABLE != 0);
        require(is_timed && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let times = lock(&event.state).times;
        times.get(name.wrapping_sub(CL_PROFILING_COMMAND_QUEUED) as usize).map(value).ok_or(CL_INVALID_VALUE)
    })
}
