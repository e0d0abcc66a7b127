//! A report as JUnit XML: one test for the cases that passed, one for each group of failures, and an error
//! if the campaign was cut short or compared nothing.

use std::io::{self, Write};

use gcnsim_api::text::{counted, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::report::{Group, Report};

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
    let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals());
        let tests = |xml: &mut Writer<_>| {
            if passed > 0 {
                test(xml, "generated programs", "system-out", &[], &format!("{} passed", counted(passed, "case")))?;
            }
            if report.is_incomplete() {
                let text = format!("it ended after {}", counted(report.cases, "case"));
                test(xml, "the whole campaign", "error", &[("message", "interrupted")], &text)?;
            } else if report.is_hollow() {
                test(xml, "the whole campaign", "error", &[("message", "nothing was compared")], "")?;
            }
            report.groups.iter().try_for_each(|group| failure(xml, report, group))
        };
        suite.write_inner_content(tests).map(drop)
    })?;
    xml.get_mut().write_all(b"\n")
}

fn failure(xml: &mut Writer<impl Write>, report: &Report, group: &Group) -> io::Result<()> {
    let text = format!("{} failed. {}", counted(group.count, "case"), report.command(group).unwrap_or_default());
    let attributes = [("message", &*printable(&group.message)), ("type", &*printable(&group.kind))];
    let (element, attributes) = if group.muted { ("skipped", &attributes[..1]) } else { ("failure", &attributes[..]) };
    test(xml, &group.signature, element, attributes, text.trim_end())
}

fn test(
    xml: &mut Writer<impl Write>,
    name: &str,
    element: &str,
    attributes: &[(&str, &str)],
    text: &str,
) -> io::Result<()> {
    let test = xml.create_element("testcase").with_attributes([("classname", "fuzz"), ("name", &*printable(name))]);
    let detail = |xml: &mut Writer<_>| {
        let detail = xml.create_element(element).with_attributes(attributes.iter().copied());
        detail.write_text_content(BytesText::new(&printable(text))).map(drop)
    };
    test.write_inner_content(detail).map(drop)
}
