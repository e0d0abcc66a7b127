//! The lane-by-bank picture: a column for each bank, a line for each cycle, and in each cell the lane that is served.

use gcnsim_sim::banks::{Phase, lanes_of};

use crate::cli::output::{BAD, BOLD, paint};

const LEGEND: &str =
    "\nEach line is a cycle, and each cell the lane that a bank serves; + marks lanes sharing a dword.\n";

/// `parts` holds the phases of each of the instruction's addresses.
pub(super) fn draw(parts: &[Vec<Phase>]) -> String {
    let banks = parts.iter().flatten().map(|phase| phase.banks.len()).max().unwrap_or(0);
    let header: String = (0..banks).map(|bank| format!("{bank:2} ")).collect();
    let mut picture = paint(BOLD, format!("bank {header}").trim_end()) + "\n";
    for (part, phases) in parts.iter().enumerate() {
        let which = if parts.len() > 1 { format!("address {part}, ") } else { String::new() };
        for phase in phases {
            picture += &format!("{which}lanes {}\n", ranges(phase.lanes));
            picture.extend((0..phase.cycles() as usize).map(|cycle| line(phase, cycle)));
        }
    }
    picture + LEGEND
}

fn line(phase: &Phase, cycle: usize) -> String {
    let cells = phase.banks.iter().map(|bank| match bank.get(cycle).map(|request| request.lanes) {
        Some(lanes) => format!("{:2}{}", lanes.trailing_zeros(), if lanes.is_power_of_two() { ' ' } else { '+' }),
        None => " . ".into(),
    });
    let line = format!("     {}", cells.collect::<String>().trim_end());
    (if cycle == 0 { line } else { paint(BAD, &line) }) + "\n"
}

/// Such as `0-3 and 20-23`.
fn ranges(lanes: u64) -> String {
    let firsts = lanes_of(lanes & !(lanes << 1));
    let lasts = lanes_of(lanes & !(lanes >> 1));
    firsts.zip(lasts).map(|(first, last)| format!("{first}-{last}")).collect::<Vec<_>>().join(" and ")
}
