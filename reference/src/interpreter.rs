//! Runs dispatches one after another, and each again where a first try has not settled it.

use std::sync::atomic::Ordering::Relaxed;

use gcnsim_ir::Module;
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::sieve::{Search, Sieve};
use gcnsim_launch::{Buffer, Dispatch, Outcome};

use crate::image::Image;
use crate::launch::Launch;
use crate::memory::Marks;
use crate::options::{Mode, Options};
use crate::report::{Inconclusive, Output, Report, Stop};
use crate::{schedule, translate};

/// One try at a dispatch.
struct Attempt {
    outcome: Outcome,
    outputs: Vec<Output>,
    inconclusive: Option<Inconclusive>,
    is_partial: bool,
    has_forked: bool,
    is_unforkable: bool,
    depends_on_threads: bool,
    next_search: Option<Search>,
}

impl Attempt {
    fn of(report: Report, launch: Option<&Launch>) -> Result<Attempt> {
        let has_forked = launch.is_some_and(|launch| launch.has_forked.load(Relaxed));
        let checks = launch.is_some_and(Launch::checks);
        let is_partial = report.is_partial || report.stop.is_some();
        let mut findings = report.findings.into_list(launch.map_or(&[], |launch| &launch.options.ignored));
        let mut is_unforkable = false;
        let next_search = launch.and_then(|launch| launch.sieve.as_ref()?.next_search());
        match report.stop.map(|(_, stop)| stop) {
            // The run that was cut short may never have come to the compare-and-swap that excuses a read.
            Some(Stop::Finding(finding)) if !checks => findings = vec![*finding],
            Some(Stop::Finding(finding)) => findings.push(*finding),
            Some(Stop::Error(error)) if !has_forked && next_search.is_none() => return Err(*error),
            Some(Stop::Error(_) | Stop::Unforkable) => is_unforkable = true,
            Some(Stop::Abandon) | None => {}
        }
        if !checks {
            findings.truncate(1);
        }
        Ok(Attempt {
            outcome: Outcome { findings, exports: report.exports, ..Outcome::default() },
            outputs: report.outputs,
            inconclusive: report.inconclusive,
            is_partial,
            has_forked,
            is_unforkable,
            depends_on_threads: launch.is_some_and(|launch| launch.groups_interact.load(Relaxed)),
            next_search,
        })
    }
}

/// Global variables, and what is known of each buffer's bytes, last from one dispatch to the next.
pub struct Interpreter<'m> {
    pub(crate) module: &'m Module,
    options: Options,
    pub(crate) image: Option<Image>,
    pub(crate) buffer_marks: Vec<Marks>,
    pub(crate) outputs: Vec<Output>,
    dispatches: usize,
    inconclusive: Option<Inconclusive>,
    is_partial: bool,
    depends_on_order: bool,
    is_text_exact: bool,
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module, options: Options) -> Self {
        Interpreter {
            module,
            options,
            image: None,
            buffer_marks: Vec::new(),
            outputs: Vec::new(),
            dispatches: 0,
            inconclusive: None,
            is_partial: false,
            depends_on_order: false,
            is_text_exact: true,
        }
    }

    /// Runs to the end or, but for a check, to the first finding. `buffers` must be the same ones each time; more may
    /// follow them.
    pub fn run(&mut self, dispatch: &Dispatch, buffers: &mut [Buffer]) -> Result<Outcome> {
        // Lines then come in the same order every time.
        if dispatch.threads > 1 && !self.module.printf_formats.is_empty() {
            return self.run(&Dispatch { threads: 1, ..dispatch.clone() }, buffers);
        }
        self.buffer_marks.resize_with(buffers.len(), Marks::default);
        let mode = self.options.mode;
        let mut is_parallel = dispatch.threads > 1 && dispatch.grid.group_count() > 1 && mode != Mode::Run;
        let mut may_fork = matches!(mode, Mode::Verify | Mode::VerifyForeign);
        let mut search = Search::Hasty;
        let finished = dispatch.progress.finished_groups();
        let mut before = None;
        if mode != Mode::Run {
            let contents: Vec<Buffer> = buffers.iter().map(Buffer::try_clone).collect::<Result<_>>()?;
            before = Some((contents, self.buffer_marks.clone(), self.image.clone()));
        }
        let mut attempt = self.attempt(dispatch, buffers, may_fork, &search)?;
        while let Some((contents, marks, image)) = &before {
            let is_cut_short = attempt.is_unforkable || !attempt.outcome.findings.is_empty();
            let shows_order = attempt.depends_on_threads && matches!(mode, Mode::Verify | Mode::VerifyForeign);
            match () {
                () if let Some(next) = attempt.next_search => {
                    is_parallel &= next == Search::Careful;
                    search = next;
                }
                // A fault on a path that a lane may never take is none, so each lane takes only its own.
                () if attempt.has_forked && is_cut_short => may_fork = false,
                // Threads meet in any order, so one thread does it again, to say the same every time.
                () if is_parallel && (is_cut_short || shows_order) => is_parallel = false,
                () => break,
            }
            buffers.clone_from_slice(contents);
            self.buffer_marks = marks.clone();
            self.image = image.clone();
            let threads = if is_parallel { dispatch.threads } else { 1 };
            dispatch.progress.rewind_to(finished);
            attempt = self.attempt(&Dispatch { threads, ..dispatch.clone() }, buffers, may_fork, &search)?;
        }
        let mut marked = buffers.iter().zip(&self.buffer_marks);
        if let Some((buffer, _)) = marked.find(|(_, marks)| marks.are_lost() && mode != Mode::Run) {
            return Err(Diagnostic::new(format!("{}: no memory to note which of its bytes are open", buffer.name)));
        }
        self.outputs.extend(attempt.outputs.into_iter().map(|output| Output { dispatch: self.dispatches, ..output }));
        self.dispatches += 1;
        self.inconclusive = self.inconclusive.take().or(attempt.inconclusive);
        self.is_partial |= attempt.is_partial;
        self.depends_on_order |= attempt.depends_on_threads;
        if let Some(image) = &self.image {
            let (text, is_exact) = image.host.take_text()?;
            attempt.outcome.add_printed(text);
            self.is_text_exact &= is_exact;
        }
        Ok(attempt.outcome)
    }

    fn attempt(
        &mut self,
        dispatch: &Dispatch,
        buffers: &mut [Buffer],
        may_fork: bool,
        search: &Search,
    ) -> Result<Attempt> {
        let is_first = self.image.is_none();
        let image = self.image.take().map_or_else(|| Image::new(self.module), Ok)?;
        let sifts = self.options.mode != Mode::Run && *search != Search::History;
        let sieve = sifts.then(|| Sieve::new(1 + buffers.len(), search.clone()));
        let launch = Launch::new(self.module, &self.options, dispatch, &image, buffers, &self.buffer_marks, sieve);
        let is_initialized = launch.is_ok() || !is_first;
        let launch = launch.and_then(|launch| {
            if is_first {
                translate::initialize_globals(&launch);
            }
            image.refuse_unusable(&launch.reached)?;
            Ok(Launch { may_fork, ..launch })
        });
        let attempt = match launch {
            Ok(launch) => Attempt::of(schedule::run(&launch), Some(&launch)),
            Err(stop) => Attempt::of(Report { stop: Some((0, stop)), ..Report::default() }, None),
        };
        self.image = is_initialized.then_some(image);
        attempt
    }

    /// Whether workgroups have met in a way that can show their order.
    pub fn depends_on_order(&self) -> bool {
        self.depends_on_order
    }

    /// Whether any right compiler must print the same lines.
    pub fn is_text_exact(&self) -> bool {
        self.is_text_exact
    }

    /// Whether a check has left some of the program unrun, after a finding.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The first reason, in any dispatch so far, why a difference from these results would prove nothing.
    pub fn inconclusive(&self) -> Option<&Inconclusive> {
        self.inconclusive.as_ref()
    }
}
