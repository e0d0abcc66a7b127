//! Reports as JUnit XML.

use std::io::{self, Write};

use gcnsim_api::text::{counted, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::report::{Group, Report};
use super::survey::{Judgement, SurveyReport};

/// One test for the cases that passed, one for each group of failures, and an error if the campaign was cut short or
/// compared nothing.
pub fn write_junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let passed = report.cases.saturating_sub(report.failures).saturating_sub(report.muted);
    let muted = report.groups.iter().filter(|group| group.muted).count();
    let errors = usize::from(report.is_incomplete() || report.is_hollow());
    let totals = [
        ("name", format!("gcnsim fuzz, seed {}", report.campaign.seed)),
        ("tests", (report.groups.len() + usize::from(passed > 0) + errors).to_string()),
        ("failures", (report.groups.len() - muted).to_string()),
        ("errors", errors.to_string()),
        ("skipped", muted.to_string()),
        ("time", format!("{:.3}", report.seconds)),
    ];
    suite(out, &totals, |xml| {
        if passed > 0 {
            test(xml, "fuzz", "generated programs", "system-out", &[], &format!("{} passed", counted(passed, "case")))?;
        }
        if report.is_incomplete() {
            let text = format!("it ended after {}", counted(report.cases, "case"));
            test(xml, "fuzz", "the whole campaign", "error", &[("message", "interrupted")], &text)?;
        } else if report.is_hollow() {
            test(xml, "fuzz", "the whole campaign", "error", &[("message", "nothing was compared")], "")?;
        }
        report.groups.iter().try_for_each(|group| failure(xml, report, group))
    })
}

/// One test for each function. Those that could not be judged, and known mismatches, are skipped.
pub fn write_survey_junit(report: &SurveyReport, out: &mut dyn Write) -> io::Result<()> {
    let failures = report.functions.iter().filter(|row| row.is_new_mismatch()).count();
    let errors = usize::from(report.interrupted);
    let totals = [
        ("name", "gcnsim survey".into()),
        ("tests", (report.functions.len() + errors).to_string()),
        ("failures", failures.to_string()),
        ("errors", errors.to_string()),
        ("skipped", (report.functions.len() - failures - report.count(Judgement::Match)).to_string()),
        ("time", format!("{:.3}", report.seconds)),
    ];
    suite(out, &totals, |xml| {
        if report.interrupted {
            test(xml, "survey", "the whole survey", "error", &[("message", "interrupted")], "")?;
        }
        report.functions.iter().try_for_each(|row| {
            let message = format!("{}: {}", row.verdict, printable(row.cause.as_deref().unwrap_or_default()));
            let message = [("message", &*message)];
            let (element, attributes, text) = match row.verdict {
                Judgement::Match => ("system-out", &[][..], format!("{} checked", counted(row.bytes_checked, "byte"))),
                _ if row.is_new_mismatch() => {
                    ("failure", &message[..], row.saved.iter().map(|it| it.display().to_string()).collect())
                }
                _ => ("skipped", &message[..], String::new()),
            };
            test(xml, &row.file, &row.title(), element, attributes, &text)
        })
    })
}

fn suite<W: Write>(
    out: W,
    totals: &[(&str, String)],
    tests: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        xml.create_element("testsuite").with_attributes(totals()).write_inner_content(tests).map(drop)
    })?;
    xml.get_mut().write_all(b"\n")
}

fn failure(xml: &mut Writer<impl Write>, report: &Report, group: &Group) -> io::Result<()> {
    let text = format!("{} failed. {}", counted(group.count, "case"), report.command(group).unwrap_or_default());
    let attributes = [("message", &*printable(&group.message)), ("type", &*printable(&group.kind))];
    let (element, attributes) = if group.muted { ("skipped", &attributes[..1]) } else { ("failure", &attributes[..]) };
    test(xml, "fuzz", &group.signature, element, attributes, text.trim_end())
}

fn test(
    xml: &mut Writer<impl Write>,
    class: &str,
    name: &str,
    element: &str,
    attributes: &[(&str, &str)],
    text: &str,
) -> io::Result<()> {
    let test = xml
        .create_element("testcase")
        .with_attributes([("classname", &*printable(class)), ("name", &*printable(name))]);
    let detail = |xml: &mut Writer<_>| {
        let detail = xml.create_element(element).with_attributes(attributes.iter().copied());
        detail.write_text_content(BytesText::new(&printable(text))).map(drop)
    };
    test.write_inner_content(detail).map(drop)
}
