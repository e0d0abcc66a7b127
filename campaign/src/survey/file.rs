//! Surveys the functions of one file for one target.

use std::cell::{Cell, OnceCell};
use std::path::Path;
use std::time::Duration;

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::launch::{JobRequest, VerifyOptions};
use gcnsim_api::program::{LoadOptions, Loaded, is_for_the_runtime};
use gcnsim_api::toolchain::{Llc, LlcResult};
use gcnsim_api::verify::{Built, Compiler, ir_text, text_for_llc};
use gcnsim_ir::Convention;
use gcnsim_object::Os;

use super::input::Subject;
use super::numbers::Style;
use super::report::{Kind, Row};
use super::roles::Roles;
use super::search::{Evidence, Found, search};
use super::targets::Target;
use super::{harness, stand_ins};
use crate::generate::Rng;
use crate::judge::catch_panic;

/// So many functions share one module, which keeps the work on a large file in proportion to its size.
const CHUNK: usize = 48;
/// With this many, the rest of a file is given up.
const MAX_HANGS: usize = 24;
/// The cause of a refusal by `llc` itself.
const LLC: &str = "llc";

pub(super) struct Unit<'a> {
    pub source: &'a Source,
    pub target: &'a Target,
    pub llc: Option<Llc>,
    pub seed: u64,
    /// How often `llc` has hung on this file, for any target.
    pub hangs: &'a Cell<usize>,
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
}

/// What a unit's functions share.
struct Work<'a> {
    unit: &'a Unit<'a>,
    llc: Option<Llc>,
    options: LoadOptions,
    os: Os,
    /// What `llc` makes of the file as it is. It is asked only when something has gone wrong.
    original: OnceCell<Original>,
}

enum Original {
    Compiles,
    Rejected(String),
    /// It crashes or hangs.
    Fails,
}

/// With what is to be saved of a mismatch.
pub(super) type Judged = (Row, Option<Evidence>);

fn first_line(error: &Error) -> String {
    error.parts().0.message.lines().next().unwrap_or_default().into()
}

fn kind_of(head: &str) -> Kind {
    match head.split(' ').find_map(Convention::from_name) {
        Some(convention) if convention.is_kernel() => Kind::Kernel,
        Some(convention) if convention.is_shader() => Kind::Shader,
        _ => Kind::Function,
    }
}

impl Unit<'_> {
    pub fn survey(&self, mut report: impl FnMut(Judged)) {
        let Target { processor, os, .. } = *self.target;
        let functions = ir_text::definitions(&self.source.text);
        let has_shaders = functions.iter().any(|(_, head)| kind_of(head) == Kind::Shader);
        let mut options = LoadOptions {
            mcpu: Some(processor.name.into()),
            mtriple: os.map(|os| os.triple().into()),
            ..LoadOptions::default()
        };
        // The parser takes the functions of a module without kernels for those of old IR, which did not mark them.
        let anchored = format!("{}\ndefine amdgpu_kernel void @survey.anchor() {{ ret void }}\n", self.source.text);
        let whole = catch_panic(|| Loaded::from_ir(Source::new(&self.source.name, &anchored), &options)).flatten();
        let os = whole.as_ref().map(Loaded::os).ok().or(os).unwrap_or(if has_shaders { Os::Bare } else { Os::Hsa });
        options.mtriple = Some(os.triple().into());
        let work = Work { unit: self, llc: self.llc_with_flags(os), options, os, original: OnceCell::new() };
        let mut rows: Vec<Row> = functions.iter().map(|(name, head)| work.row(name, kind_of(head))).collect();
        let parses = whole.is_ok();
        let completed = whole.and_then(|whole| catch_panic(|| work.completed(&whole, &mut rows)).flatten());
        let text = match completed {
            _ if self.target.must_fail => Err((LLC.into(), Some("its line says `not llc`".into()))),
            Ok(text) => Ok(text),
            Err(error) => {
                let start = if parses { "" } else { "the file does not parse: " };
                Err(work.file_refusal().unwrap_or((format!("{start}{}", first_line(&error)), Some(error.to_string()))))
            }
        };
        if rows.is_empty() && text.is_err() && !self.target.must_fail {
            rows.push(work.row("", Kind::Function));
        }
        for chunk in rows.chunks(CHUNK).take_while(|_| !(self.is_stopped)()) {
            match &text {
                Ok(text) => work.survey_chunk(text, chunk, rows.len() <= CHUNK, &mut report),
                Err((cause, detail)) => chunk.iter().for_each(|row| report((row.refused(cause, detail.clone()), None))),
            }
        }
    }

    /// The tests of one version of LLVM have flags that another lacks, and those are left out.
    fn llc_with_flags(&self, os: Os) -> Option<Llc> {
        let own = self.llc.as_ref()?;
        let with = |flags: &[String]| {
            let is_overridden = |flag: &&String| {
                own.arguments.iter().any(|it| flag_name(it) == flag_name(flag) && flag_name(it) != "mattr")
            };
            let kept = flags.iter().filter(|flag| !is_overridden(flag));
            Llc { arguments: kept.chain(&own.arguments).cloned().collect(), ..own.clone() }
        };
        let takes = |flags: &[String]| super::takes_flags(&with(flags), self.target.processor, os);
        let flags = &self.target.flags;
        Some(with(&flags.iter().filter(|&flag| takes(std::slice::from_ref(flag))).cloned().collect::<Vec<_>>()))
    }
}

fn flag_name(flag: &str) -> &str {
    let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
    if name.starts_with('O') { "O" } else { name }
}

impl Work<'_> {
    fn row(&self, name: &str, kind: Kind) -> Row {
        Row {
            file: self.unit.source.name.to_string(),
            name: name.into(),
            kind,
            mcpu: self.unit.target.processor.name.into(),
            mtriple: self.os.triple().into(),
            llc_args: self.unit.target.flags.clone(),
            ..Row::default()
        }
    }

    /// One hang in a file tends to come with many, so such a file gets less time.
    fn compile(&self, llc: &Llc, text: &str) -> Result<LlcResult> {
        let share = if self.unit.hangs.get() > 0 { 10 } else { 1 };
        let llc = Llc { time_limit: (llc.time_limit / share).max(Duration::from_secs(1)), ..llc.clone() };
        let result = llc.compile(text, self.unit.target.processor.name, self.os.triple());
        self.unit.hangs.update(|count| count + usize::from(matches!(result, Ok(LlcResult::Hung(_)))));
        result
    }

    fn original(&self) -> &Original {
        self.original.get_or_init(|| {
            let Some(llc) = &self.llc else { return Original::Compiles };
            match self.compile(llc, &self.unit.source.text) {
                Ok(LlcResult::Object(_)) => Original::Compiles,
                Ok(LlcResult::Unsupported(cause)) => Original::Rejected(cause),
                // That is how LLVM meets what a test for another processor asks of this one.
                Ok(LlcResult::NotSelected { cause, .. }) if !self.unit.target.is_named => Original::Rejected(cause),
                Ok(LlcResult::NotSelected { .. } | LlcResult::Failed(_) | LlcResult::Hung(_)) => Original::Fails,
                Err(error) => Original::Rejected(first_line(&error)),
            }
        })
    }

    fn file_refusal(&self) -> Option<(String, Option<String>)> {
        if let Original::Rejected(cause) = self.original() { Some((LLC.into(), Some(cause.clone()))) } else { None }
    }

    /// The module with its stand-ins and harnesses. A function that gets none is refused.
    fn completed(&self, whole: &Loaded, rows: &mut [Row]) -> Result<String> {
        let module = &whole.ir("`survey`")?.module;
        let uncommented =
            |line: &str| if line.trim_start().starts_with(';') { "\n".to_owned() } else { format!("{line}\n") };
        let text: String = text_for_llc(whole)?.lines().map(uncommented).collect();
        let mut text = stand_ins::complete(&text, module, Rng::new(self.unit.seed));
        if self.unit.source.text.contains("@llvm.global_ctors") && rows.iter().any(|row| is_for_the_runtime(&row.name))
        {
            return Err(Error::new("it has both constructors and a kernel of its own to run them"));
        }
        for row in rows.iter_mut().filter(|row| row.kind == Kind::Function) {
            let func = module.find_function(&row.name).ok_or_else(|| Error::new("the parser leaves it out"));
            match func.and_then(|id| harness::kernel(module, &module[id])) {
                Ok(kernel) => text += &kernel,
                Err(error) => row.cause = Some(first_line(&error)),
            }
        }
        let declarations = harness::declarations(&text);
        Ok(text + &declarations)
    }

    fn load(&self, text: &str) -> Result<Loaded> {
        Loaded::from_ir(Source::new(&self.unit.source.name, text), &self.options)
    }

    /// None where each function must be compiled alone.
    fn build(&self, program: &Loaded) -> Option<Compiler> {
        // PAL's metadata cannot tell two entry points of one stage apart.
        let llc = self.llc.as_ref().filter(|_| self.os != Os::Pal)?;
        let Ok(LlcResult::Object(bytes)) = self.compile(llc, &program.source.text) else { return None };
        Built::new(llc, &bytes, &[(program, &[])]).ok().map(Compiler::Built)
    }

    fn survey_chunk(&self, text: &str, rows: &[Row], is_whole: bool, report: &mut impl FnMut(Judged)) {
        let entries: Vec<String> = rows.iter().map(Row::entry_point).collect();
        let text = if is_whole {
            text.into()
        } else {
            ir_text::extracted(text, &Vec::from_iter(entries.iter().map(String::as_str)))
        };
        let is_lost = matches!(self.original.get(), Some(Original::Rejected(_)));
        let shared = catch_panic(|| {
            let program = self.load(&text).ok().filter(|_| !is_lost)?;
            Some((self.build(&program)?, Roles::of(&program.as_ir()?.module), program))
        });
        let shared = shared.ok().flatten();
        for (row, entry) in rows.iter().zip(&entries).take_while(|_| !(self.unit.is_stopped)()) {
            let found = match (&shared, shared.is_none().then(|| self.original())) {
                (_, Some(Original::Rejected(cause))) => {
                    report((row.refused(LLC, Some(cause.clone())), None));
                    continue;
                }
                _ if self.unit.hangs.get() >= MAX_HANGS => Err(Error::new("llc has hung too often on this file")),
                _ if let Some(cause) = &row.cause => Err(Error::new(cause)),
                (Some((compiler, roles, program)), _) => {
                    catch_panic(|| self.search(program, entry, roles, compiler)).flatten()
                }
                (None, _) => catch_panic(|| self.survey_alone(&text, entry)).flatten(),
            };
            report(match found {
                Ok(Found { judgement, cause, bytes_checked, evidence }) => {
                    (Row { verdict: judgement, cause, bytes_checked, ..row.clone() }, evidence)
                }
                Err(error) => (row.refused(&first_line(&error), None), None),
            });
        }
    }

    fn request(&self) -> JobRequest {
        let verify = self.llc.as_ref().map_or_else(VerifyOptions::default, crate::judge::verify_options);
        let LoadOptions { mcpu, mtriple, .. } = self.options.clone();
        JobRequest { mcpu, mtriple, verify, ..JobRequest::for_program(Path::new(&*self.unit.source.name)) }
    }

    fn rng(&self, entry: &str) -> Rng {
        Rng::new(entry.bytes().fold(self.unit.seed, |seed, byte| gcnsim_isa::split_mix(seed, byte.into())))
    }

    fn search(&self, program: &Loaded, entry: &str, roles: &Roles, compiler: &Compiler) -> Result<Found> {
        search(&Subject::new(program, entry, roles)?, &self.request(), compiler, self.rng(entry))
    }

    fn survey_alone(&self, text: &str, entry: &str) -> Result<Found> {
        let program = self.load(&ir_text::extracted(text, &[entry]))?;
        let roles = Roles::of(&program.ir("`survey`")?.module);
        let Some(llc) = &self.llc else { return self.search(&program, entry, &roles, &Compiler::Ours) };
        let is_the_tests_own = matches!(self.original(), Original::Fails);
        let any_job = || {
            let subject = Subject::new(&program, entry, &roles).ok()?;
            let group = subject.group_size();
            subject.job(&self.request(), &mut Default::default(), Style::Zero, self.rng(entry), &group).ok()
        };
        let mut result = self.compile(llc, &program.source.text)?;
        // The machine may only have stalled, or been suspended.
        if let LlcResult::Hung(_) = result {
            result = self.compile(llc, &program.source.text)?;
        }
        let report = match result {
            LlcResult::Hung(report) => return Ok(Found::compiler_error(&report, any_job())),
            LlcResult::Object(bytes) => {
                return self.search(
                    &program,
                    entry,
                    &roles,
                    &Compiler::Built(Built::new(llc, &bytes, &[(&program, &[])])?),
                );
            }
            LlcResult::NotSelected { report, .. } if is_the_tests_own => report,
            LlcResult::Unsupported(cause) | LlcResult::NotSelected { cause, .. } => {
                return Err(Error::new(format!("llc refuses it with its harness and stand-ins: {cause}")));
            }
            // Assembly that takes every register leaves none for a stand-in.
            LlcResult::Failed(report) if !is_the_tests_own && report.contains("ran out of registers") => {
                return Err(Error::new("llc has no registers left for its harness and stand-ins"));
            }
            LlcResult::Failed(_) if !self.unit.target.is_named && program.code().is_err() => {
                return Err(Error::new(LLC));
            }
            LlcResult::Failed(report) => report,
        };
        // A launch that is defined lets `verify` show the crash again.
        let found = self.search(&program, entry, &roles, &Compiler::Llc(llc.clone())).ok();
        let found = found.filter(|found| found.evidence.is_some());
        Ok(found.unwrap_or_else(|| Found::compiler_error(&report, any_job())))
    }
}
