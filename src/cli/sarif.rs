//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use gcnsim_api::report::who_and_what;
use gcnsim_launch::{Finding, Site};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `program` is where a site with no source line is put.
pub(super) fn log(findings: &[Finding], program: &Path) -> Value {
    let kinds: BTreeSet<_> = findings.iter().map(|finding| finding.kind).collect();
    let rules: Vec<Value> = kinds.into_iter().map(|kind| json!({"id": kind})).collect();
    let result = |finding: &Finding| {
        let mut locations = finding.sites.iter().map(|site| location(site, program));
        json!({
            "ruleId": finding.kind,
            "level": "error",
            "message": {"text": finding.message},
            "occurrenceCount": finding.count,
            "locations": Vec::from_iter(locations.next()),
            "relatedLocations": Vec::from_iter(locations),
        })
    };
    let driver = json!({"name": "gcnsim", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": Vec::from_iter(findings.iter().map(result))}]})
}

fn location(site: &Site, program: &Path) -> Value {
    let file = site.source.as_ref().map_or(program.to_string_lossy(), |source| source.file.as_str().into());
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let mut physical =
        json!({"artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&file, ESCAPED_IN_PATHS))}});
    if let Some(source) = &site.source {
        physical["region"] = json!({"startLine": source.line.max(1)});
    }
    if let Some(pc) = site.pc {
        physical["address"] = json!({"absoluteAddress": pc});
    }
    json!({"physicalLocation": physical, "message": {"text": format!("{}: {}; {}", site.role, site.instruction, who_and_what(site))}})
}
