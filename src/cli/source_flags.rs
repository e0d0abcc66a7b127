//! The flags that go to clang and to the assembler.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};
use gcnsim_api::program::AssemblerOptions;
use gcnsim_api::toolchain::{BuildOption, ClangOptions, OPTIMIZATION_LEVELS};
use gcnsim_object::Defsym;
use strum::{EnumMessage, VariantArray};

/// This process's words. OpenCL spells its long options with one dash, and clap knows them with two.
pub(super) fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if let Some(option) = word.to_str().filter(|text| text.starts_with("-cl-") || *text == "-Werror") {
            *word = format!("-{option}").into();
        }
    }
    words
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
pub(super) struct PreprocessorFlags {
    /// The clang to use [default: the newest `clang` or `clang-NN` on PATH]
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
    /// Define a macro, for .cl and .S
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look in this folder for what #include, .include and .incbin name
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
pub(super) struct SymbolFlags {
    /// Give a symbol of the assembly an integer value
    #[arg(long = "defsym", value_name = "NAME=VALUE", value_parser = |text: &str| text.parse::<Defsym>().map(|_| text.to_owned()))]
    defsyms: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "OpenCL C (also with one dash, as OpenCL spells them)")]
pub(super) struct ClangFlags {
    /// The optimisation level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = OPTIMIZATION_LEVELS, help_heading = "Source")]
    optimization: Option<String>,
    /// Link only gcnsim's own built-ins, even where ROCm's device libraries or libclc are installed
    #[arg(long, help_heading = "Source")]
    no_device_libs: bool,
    /// Accepted for habit's sake: line tables are always made
    #[arg(short = 'g', hide = true)]
    debug: bool,
    /// The language version [default: CL1.2]
    #[arg(long = "cl-std", value_name = "VERSION")]
    standard: Option<String>,
    #[command(flatten)]
    options: BuildFlags,
    #[command(flatten)]
    preprocessor: PreprocessorFlags,
}

/// A flag for each [`BuildOption`].
struct BuildFlags(Vec<BuildOption>);

impl clap::Args for BuildFlags {
    fn augment_args(command: Command) -> Command {
        command.args(BuildOption::VARIANTS.iter().map(|&option| {
            let spelling: &'static str = option.into();
            let flag = Arg::new(spelling).action(ArgAction::SetTrue).overrides_with(spelling);
            let flag = if option == BuildOption::NoWarnings { flag.short('w') } else { flag.long(&spelling[1..]) };
            flag.help(option.get_documentation().unwrap_or_default())
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        BuildFlags::augment_args(command)
    }
}

impl clap::FromArgMatches for BuildFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(BuildFlags(
            BuildOption::VARIANTS.iter().copied().filter(|&option| matches.get_flag(option.into())).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        BuildFlags::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl From<PreprocessorFlags> for ClangOptions {
    fn from(flags: PreprocessorFlags) -> Self {
        ClangOptions { path: flags.clang, defines: flags.defines, includes: flags.includes, ..ClangOptions::default() }
    }
}

impl From<ClangFlags> for ClangOptions {
    fn from(flags: ClangFlags) -> Self {
        ClangOptions {
            optimization: flags.optimization,
            standard: flags.standard,
            no_device_libs: flags.no_device_libs,
            options: flags.options.0,
            ..flags.preprocessor.into()
        }
    }
}

impl From<SymbolFlags> for AssemblerOptions {
    fn from(flags: SymbolFlags) -> Self {
        AssemblerOptions { defsyms: flags.defsyms }
    }
}
