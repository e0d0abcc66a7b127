//! Saves a mismatch so that it can be filed: the IR, a launch file with its buffers, and a report in Markdown.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gcnsim_api::error::{Result, Source};
use gcnsim_api::files;
use gcnsim_api::launch::{Job, JobRequest, capture};
use gcnsim_api::program::Loaded;
use gcnsim_api::report::details;
use gcnsim_api::text::{printable, shell_line};
use gcnsim_api::toolchain::Llc;
use gcnsim_api::verify::{Compiler, Culprit, Expected, Verdict, Verification, ir_text, text_for_llc, verify};
use gcnsim_launch::FindingKind;

use super::judge::{catch_panic, complaint};
use super::reduce::trim_text;

/// Code of so many instructions is shown whole, as the fault may lie in a callee.
const WHOLE: usize = 150;
/// Otherwise, those that are shown before the wrong one, and from it on.
const BEFORE: usize = 24;
const AFTER: usize = 4;
/// How much of each buffer a report shows.
const SHOWN_BYTES: usize = 64;

#[derive(Clone, Debug)]
pub struct BugReport {
    pub folder: PathBuf,
    pub reduces: bool,
    pub bisects: bool,
}

pub struct SavedBug {
    pub launch: PathBuf,
    pub culprit: Option<Culprit>,
}

/// The kind of a mismatch's first finding, and a compiler's complaint, which must stay while it is reduced.
fn symptom(job: &Job, compiler: &Compiler) -> Option<(FindingKind, Option<String>)> {
    let verification =
        catch_panic(|| verify(job, compiler)).flatten().ok().filter(|it| it.verdict == Verdict::Mismatch)?;
    verification.run.outcome.findings.first().map(|finding| (finding.kind, complaint(finding)))
}

fn with_text(job: &Job, text: &str) -> Result<Job> {
    job.with_program(Loaded::from_ir(Source::new(&job.program.source.name, text), &job.request.load_options())?)
}

/// Without empty lines, and the declarations that nothing uses.
fn without_clutter(text: &str) -> String {
    let is_unused = |line: &str| {
        let name = line.find('@').and_then(|start| line[start..].split('(').next());
        line.starts_with("declare ") && name.is_some_and(|name| text.matches(name).count() == 1)
    };
    text.lines().filter(|line| !line.trim().is_empty() && !is_unused(line)).map(|line| format!("{line}\n")).collect()
}

/// The pass at fault in a job's mismatch against `llc`.
pub fn bisect(job: &Job, compiler: &Compiler, verification: &Verification) -> Result<Option<Culprit>> {
    match (compiler, verification.verdict, verification.run.outcome.findings.first()) {
        (Compiler::Llc(llc), Verdict::Mismatch, Some(finding)) => {
            Expected::of(job, compiler)?.bisect(llc, finding.kind).map(Some)
        }
        _ => Ok(None),
    }
}

impl BugReport {
    /// No file that is there already is replaced. The job names its compiler.
    pub fn save(&self, job: &Job, stem: &str, is_stopped: &dyn Fn() -> bool) -> Result<SavedBug> {
        let compiler = Compiler::of(&mut job.request.clone())?;
        let job = with_text(job, &self.smallest_text(job, &compiler, is_stopped)?)?;
        let launch = self.write_launch(&job, stem)?;
        Ok(SavedBug { culprit: self.describe(&job, &compiler, &launch, is_stopped)?, launch })
    }

    /// As [`Self::save`], without running the compiler again.
    pub fn save_failure(&self, job: &Job, stem: &str, cause: &str) -> Result<SavedBug> {
        let compiler = Compiler::of(&mut job.request.clone())?;
        let job = with_text(job, &without_clutter(&job.program.source.text))?;
        let launch = self.write_launch(&job, stem)?;
        write_markdown(&launch, &markdown(&job, &compiler, &launch, Err(cause), None)?)?;
        Ok(SavedBug { launch, culprit: None })
    }

    fn smallest_text(&self, job: &Job, compiler: &Compiler, is_stopped: &dyn Fn() -> bool) -> Result<String> {
        let whole = text_for_llc(&job.program)?.into_owned();
        let entries: Vec<&str> = job.dispatches.iter().map(|dispatch| dispatch.kernel.as_str()).collect();
        let alone = ir_text::extracted(&whole, &entries);
        let alone = without_clutter(&alone);
        let of_text = |text: &str| symptom(&with_text(job, text).ok()?, compiler);
        // Only a compiler that can be run again can be given another program.
        let can_recompile = matches!(compiler, Compiler::Ours | Compiler::Llc(_));
        let Some(wanted) = can_recompile.then(|| of_text(&alone)).flatten() else { return Ok(whole) };
        let fails = |text: &str| !is_stopped() && of_text(text).as_ref() == Some(&wanted);
        Ok(if self.reduces { trim_text(&alone, fails) } else { alone })
    }

    fn write_launch(&self, job: &Job, stem: &str) -> Result<PathBuf> {
        /// Two threads must not choose one name.
        static CHOOSING: Mutex<()> = Mutex::new(());
        let _chosen = CHOOSING.lock().unwrap_or_else(PoisonError::into_inner);
        fs::create_dir_all(&self.folder).map_err(|error| files::cannot("create", &self.folder, error))?;
        let stem = capture::free_stem(&self.folder, stem);
        let program = format!("{stem}.ll");
        files::write(&self.folder.join(&program), job.program.source.text.as_bytes())?;
        let request = JobRequest { program: program.into(), clang: Default::default(), ..job.request.clone() };
        capture::with_files(job, request, &self.folder, &stem)
    }

    /// Writes the report beside a saved launch of this job.
    pub(crate) fn describe(
        &self,
        job: &Job,
        compiler: &Compiler,
        launch: &Path,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Option<Culprit>> {
        let verification = catch_panic(|| verify(job, compiler)).flatten().map_err(|error| error.to_string());
        let verification = verification.as_ref().map_err(String::as_str);
        let bisected = verification.ok().filter(|_| self.bisects && !is_stopped());
        let culprit = bisected.and_then(|verification| bisect(job, compiler, verification).ok()?);
        write_markdown(launch, &markdown(job, compiler, launch, verification, culprit.as_ref())?)?;
        Ok(culprit)
    }
}

fn write_markdown(launch: &Path, text: &str) -> Result<()> {
    files::write(&launch.with_extension("md"), printable(text).as_bytes())
}

/// The fence is longer than any in the text.
fn block(title: &str, language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("\n## {title}\n\n{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

fn markdown(
    job: &Job,
    compiler: &Compiler,
    launch: &Path,
    verification: std::result::Result<&Verification, &str>,
    culprit: Option<&Culprit>,
) -> Result<String> {
    let target = job.program.ir("a report")?.target;
    let findings = verification.map_or(&[][..], |it| &it.run.outcome.findings);
    let crashes = findings.first().is_none_or(|finding| finding.kind == FindingKind::CompilerError);
    let mut text =
        format!("# AMDGPU: {} on {}\n\n", if crashes { "the compiler fails" } else { "wrong code" }, target.processor);
    let version = env!("CARGO_PKG_VERSION");
    let _ = writeln!(text, "gcnsim {version} interpreted the IR and simulated the compiled code. No GPU has run it.");
    let name = |extension: &str| {
        launch.with_extension(extension).file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    let mut commands = String::new();
    if let Compiler::Llc(llc) = compiler {
        let flags = llc.flags(target.processor.name, target.os.triple());
        let _ = writeln!(commands, "# {}", llc.tool.banner().unwrap_or_else(|| "an llc of unknown version".into()));
        let _ = writeln!(commands, "{}", shell_line(["llc".into()].into_iter().chain(flags).chain([name("ll")])));
    }
    text += &block("To reproduce", "sh", &(commands + &shell_line(["gcnsim", "verify", &name("toml")])));
    let results: String =
        findings.iter().take(3).map(|finding| format!("{}: {}", finding.kind, details(finding))).collect();
    text += &block("What goes wrong", "text", verification.err().unwrap_or(&results));
    text.extend(culprit.map(|culprit| block("The pass at fault", "text", &culprit.to_string())));
    if let (Compiler::Llc(llc), Some(&Culprit::Pass { limit, .. })) = (compiler, culprit) {
        text.extend(changes(job, llc, limit).map(|lines| block("What it changes in the code", "diff", &lines)));
    }
    text += &block("The IR", "llvm", &job.program.source.text);
    text +=
        &block("The input", "toml", &(String::from_utf8_lossy(&files::read(launch)?).into_owned() + &first_bytes(job)));
    text.extend(
        verification
            .ok()
            .and_then(context)
            .map(|code| block("The instruction at fault, or the last that wrote the result", "asm", &code)),
    );
    Ok(text)
}

fn first_bytes(job: &Job) -> String {
    let mut text = String::new();
    for buffer in job.memory.buffers.iter().filter(|buffer| buffer.is_live()) {
        let words = buffer
            .bytes()
            .as_chunks()
            .0
            .iter()
            .take(SHOWN_BYTES / 4)
            .map(|&word| format!(" {:08x}", u32::from_le_bytes(word)));
        let _ = write!(text, "\n# {} starts with{}", buffer.name, words.collect::<String>());
    }
    text
}

fn context(verification: &Verification) -> Option<String> {
    let program = verification.device.as_ref()?.program();
    let wrong = verification.run.outcome.findings.iter().find_map(|finding| finding.pc())?;
    let places: Vec<u64> = program.instructions().map(|decoded| decoded.pc).collect();
    let index = places.iter().position(|&pc| pc == wrong)?;
    let line = |&pc: &u64| {
        format!("{} {pc:#06x}  {}\n", if pc == wrong { "=>" } else { "  " }, program.site("", pc, 0, 0).instruction)
    };
    let shown = if places.len() <= WHOLE { 0..WHOLE } else { index.saturating_sub(BEFORE)..index + AFTER };
    Some(places.iter().take(shown.end).skip(shown.start).map(line).collect())
}

/// The instructions that go and come with one more pass. Those are told apart without their registers, which a small
/// change may renumber throughout.
fn changes(job: &Job, llc: &Llc, limit: usize) -> Option<String> {
    let code = |limit: usize| -> Option<Vec<String>> {
        let device = verify(job, &Compiler::Llc(llc.up_to_pass(limit))).ok()?.device?;
        let program = device.program();
        Some(program.instructions().map(|decoded| program.site("", decoded.pc, 0, 0).instruction).collect())
    };
    let shape = |line: &str| {
        let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
        mnemonic.to_owned() + &operands.replace(|c: char| c.is_ascii_digit(), "")
    };
    let only_in = |own: &[String], other: &[String], sign: char| -> Vec<String> {
        let mut unmatched: Vec<String> = other.iter().map(|line| shape(line)).collect();
        let mut takes = |shape: String| unmatched.iter().position(|it| *it == shape).map(|at| unmatched.remove(at));
        own.iter().filter(|line| takes(shape(line)).is_none()).take(BEFORE).map(|it| format!("{sign} {it}\n")).collect()
    };
    let [before, after] = [code(limit - 1)?, code(limit)?];
    Some([only_in(&before, &after, '-'), only_in(&after, &before, '+')].concat().concat()).filter(|it| !it.is_empty())
}
