//! A finding in words.

use gcnsim_launch::{Finding, Site};

use crate::text::printable;

/// The message, and two lines for each site.
pub fn details(finding: &Finding) -> String {
    let times = if finding.count > 1 { format!(" ({} times)", finding.count) } else { String::new() };
    let width = finding.sites.iter().map(|site| site.role.len()).max().unwrap_or(0);
    let site =
        |site: &Site| format!("  {:width$}  {}\n  {:width$}  {}\n", site.role, place(site), "", who_and_what(site));
    printable(&format!("{}{times}\n{}", finding.message, finding.sites.iter().map(site).collect::<String>())).into()
}

fn place(site: &Site) -> String {
    let source = site.source.as_ref().map(ToString::to_string);
    let pc = site.pc.map(|pc| format!("{pc:#x}"));
    [source, pc, Some(site.instruction.clone())].into_iter().flatten().collect::<Vec<_>>().join("  ")
}

pub(super) fn who_and_what(site: &Site) -> String {
    let data = site.variable.as_ref().map(|variable| match site.offset {
        Some(offset) => format!("byte {offset} of {variable}"),
        None => variable.clone(),
    });
    let wave = format!("workgroup {}, wavefront {}", site.group, site.wave);
    let lane = site.lane.map(|lane| format!("lane {lane}"));
    [Some(wave), lane, data].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
