//! Findings as a SARIF 2.1.0 log. The types are the standard's objects, with the properties that we fill in.

use std::collections::BTreeSet;
use std::path::Path;

use gcnsim_launch::{Finding, FindingKind, Site};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::words::who_and_what;
use crate::error::Result;
use crate::files;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
pub struct Log {
    version: &'static str,
    runs: [ToolRun; 1],
}

#[derive(Serialize)]
struct ToolRun {
    tool: Tool,
    results: Vec<RuleResult>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
struct Rule {
    id: FindingKind,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuleResult {
    rule_id: FindingKind,
    level: &'static str,
    message: Message,
    occurrence_count: u64,
    locations: Vec<Location>,
    related_locations: Vec<Location>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<Address>,
}

#[derive(Serialize)]
struct ArtifactLocation {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    absolute_address: u64,
}

impl Log {
    /// `program` is where a site with no source line is put.
    pub fn new(findings: &[Finding], program: &Path) -> Log {
        let kinds: BTreeSet<_> = findings.iter().map(|finding| finding.kind).collect();
        let rules = kinds.into_iter().map(|id| Rule { id }).collect();
        let driver = Driver { name: "gcnsim", version: env!("CARGO_PKG_VERSION"), rules };
        let results = findings.iter().map(|finding| result(finding, program)).collect();
        Log { version: "2.1.0", runs: [ToolRun { tool: Tool { driver }, results }] }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_with(path, |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            writeln!(out)
        })
    }
}

fn result(finding: &Finding, program: &Path) -> RuleResult {
    let mut locations = finding.sites.iter().map(|site| location(site, program));
    RuleResult {
        rule_id: finding.kind,
        level: "error",
        message: Message { text: finding.message.clone() },
        occurrence_count: finding.count,
        locations: Vec::from_iter(locations.next()),
        related_locations: locations.collect(),
    }
}

fn location(site: &Site, program: &Path) -> Location {
    let file = site.source.as_ref().map_or(program.to_string_lossy(), |source| source.file.as_str().into());
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&file, ESCAPED_IN_PATHS));
    Location {
        physical_location: PhysicalLocation {
            artifact_location: ArtifactLocation { uri },
            region: site.source.as_ref().map(|source| Region { start_line: source.line.max(1) }),
            address: site.pc.map(|absolute_address| Address { absolute_address }),
        },
        message: Message { text: format!("{}: {}; {}", site.role, site.instruction, who_and_what(site)) },
    }
}
