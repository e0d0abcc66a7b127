//! An error for a terminal: in colour, with the offending line, and with advice in terms of flags.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gcnsim_api::error::Error;
use gcnsim_api::text::printable;
use gcnsim_isa::Hint;

pub(super) fn render(error: &Error) -> String {
    let (diagnostic, source) = error.parts();
    let located = source.filter(|source| !source.text.is_empty()).zip(diagnostic.span);
    let title = match (located, source) {
        (None, Some(source)) => format!("{}: {}", source.name, diagnostic.message),
        _ => diagnostic.message.clone(),
    };
    let snippet = located.map(|(source, span)| {
        Snippet::source(&*source.text)
            .path(printable(&source.name))
            .annotation(AnnotationKind::Primary.span(source.range(span)))
    });
    let advice = diagnostic.help.as_deref().into_iter().chain(diagnostic.hint.map(wording));
    let advice = advice.map(|advice| Level::HELP.message(printable(advice)));
    let group = Level::ERROR.primary_title(printable(&title)).elements(snippet).elements(advice);
    Renderer::styled().render(&[group])
}

fn wording(hint: Hint) -> &'static str {
    match hint {
        Hint::NameProcessor => "give --mcpu",
        Hint::LeaveProcessorOut => "leave out --mcpu",
        Hint::NameKernel => "choose one with --kernel",
        Hint::UseBareTriple => "use --mtriple amdgcn--",
        Hint::GiveAlignment => "give its alignment, as in `u32@4:1,2` or `bytes@4:...`",
        Hint::GiveAttribute => "give its three parameters, as in --attribute 0.x=P0,P10,P20",
        Hint::SetRegisters => "give its registers their values instead, as in --set s[0:1]=f32[64]",
    }
}

#[cfg(test)]
mod tests {
    use gcnsim_api::error::Source;
    use gcnsim_isa::{Diagnostic, Span};

    use super::*;

    #[test]
    fn names_file_line_and_column() {
        let error = Source::new("k.ll", "one\r\nzwölf x\n").blame(Diagnostic::at(12..13, "bad"));
        assert!(render(&error).contains("k.ll:2:7"));
    }

    #[test]
    fn any_span_renders() {
        let source = Source::new("k.ll", "é\u{1b}[31m\n\n");
        for (start, end) in (0..12).flat_map(|start| (0..12).map(move |end| (start, end))) {
            let shown = render(&source.blame(Diagnostic::at(Span { start, end }, "bad")));
            assert!(shown.contains("bad") && !shown.contains("\u{1b}[31m\n"));
        }
    }
}
