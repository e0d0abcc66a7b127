//! Runs the real binary in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(name, contents);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn words(&self, name: &str) -> Vec<u32> {
        self.read(name).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn command(&self) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_gcnsim"));
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.env("GCNSIM_CACHE", self.path("cache"));
        command
    }

    /// `line` holds the arguments, split at white space.
    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.command().args(line.split_whitespace()))
    }

    /// Runs an outside tool, such as `llc-22 k.ll`, which must succeed.
    pub fn tool(&self, line: &str) -> Ran {
        let (tool, arguments) = line.split_once(' ').unwrap();
        Ran::of(assert_cmd::Command::new(tool).current_dir(self.0.path()).args(arguments.split_whitespace())).exits(0)
    }
}

impl Ran {
    pub fn of(command: &mut assert_cmd::Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().unwrap_or_else(|| panic!("{}: {}", output.status, text(&output.stderr)));
        Ran { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn notes(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 2, with `text` on standard error.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        self.notes(text).exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder in which `./llc` is this shell script.
#[cfg(unix)]
pub fn llc(script: &str) -> Sandbox {
    let sandbox = Sandbox::with("script", format!("#!/bin/sh\n{script}\n"));
    // A file that this process has had open for writing may be busy when it is run.
    sandbox.tool("install script llc");
    sandbox
}
