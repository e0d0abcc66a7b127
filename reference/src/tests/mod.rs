mod arithmetic;
mod bounds;
mod checks;
mod flow;
mod memory;
mod promises;
mod races;
mod text;

use std::ops::Range;

use gcnsim_ir::parse;
use gcnsim_isa::Result;
use gcnsim_launch::{Argument, Buffer, BufferId, Dispatch, Finding, FindingKind, Grid};

use super::*;

const OUT: BufferId = BufferId(0);
const BARRIER: &str = r#"fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;

/// A kernel with `%out`, a buffer of 256 words; `%t`, `%g`; and `%own`, which points at word `%t`.
#[derive(Clone)]
struct Case {
    text: String,
    options: Options,
    dispatch: Dispatch,
}

#[derive(Debug)]
struct Ran {
    words: Vec<u32>,
    findings: Vec<Finding>,
    inexact: Vec<(Range<usize>, ByteState)>,
    is_inconclusive: bool,
}

/// `rest` follows the kernel in the module. In both, `|` ends a line.
fn kernel(body: &str, rest: &str) -> Case {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {{
         entry: %t = call i32 @llvm.amdgcn.workitem.id.x()  %g = call i32 @llvm.amdgcn.workgroup.id.x()
         %own = getelementptr i32, ptr addrspace(1) %out, i32 %t
         {body}
         ret void }}
         {rest}"
    );
    let dispatch = Dispatch::new("k", Grid::new(&[1], &[1], &[]).unwrap(), vec![Argument::Buffer(OUT)]);
    let options = Options { mode: Mode::Verify, file: "k.ll".into(), ..Options::default() };
    Case { text: text.replace('|', "\n"), options, dispatch: Dispatch { max_steps: 100_000, ..dispatch } }
}

impl Case {
    fn grid(mut self, groups: u32, items: u32) -> Self {
        self.dispatch.grid = Grid::new(&[groups * items], &[items], &[]).unwrap();
        self
    }

    fn mode(mut self, mode: Mode) -> Self {
        self.options.mode = mode;
        self
    }

    fn try_run(&self) -> Result<Ran> {
        let (module, mut buffers) = (parse(&self.text)?, [Buffer::zeroed("out", 1024)?]);
        let mut interpreter = Interpreter::new(&module, self.options.clone());
        let findings = interpreter.run(&self.dispatch, &mut buffers)?.findings;
        let words = buffers[0].bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        Ok(Ran {
            words,
            findings,
            inexact: interpreter.buffer(OUT, 1024).inexact(),
            is_inconclusive: interpreter.inconclusive().is_some(),
        })
    }

    #[track_caller]
    fn run(&self) -> Ran {
        self.try_run().unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }

    /// The words of a run that leaves nothing open.
    #[track_caller]
    fn words(&self) -> Vec<u32> {
        let ran = self.run();
        assert_eq!(
            (&ran.findings[..], &ran.inexact[..], ran.is_inconclusive),
            (&[][..], &[][..], false),
            "{}",
            self.text
        );
        ran.words
    }

    #[track_caller]
    fn gives(&self, expected: impl Fn(u32) -> u32) {
        let items = self.dispatch.grid.group_items();
        assert_eq!(self.words()[..items as usize], (0..items).map(expected).collect::<Vec<_>>(), "{}", self.text);
    }

    #[track_caller]
    fn finds(&self, kind: FindingKind, cause: &str) -> Finding {
        let finding = self.run().findings.pop().unwrap_or_else(|| panic!("no finding in\n{}", self.text));
        assert!(finding.kind == kind && finding.message.contains(cause), "{finding:?}\n{}", self.text);
        finding
    }

    #[track_caller]
    fn is_undefined(&self, cause: &str) -> Finding {
        self.finds(FindingKind::UndefinedBehavior, cause)
    }
}
