//! Columns of text that line up.

use super::style::{BOLD, paint};
use crate::text::printable;

/// The first `numbers` columns are set to the right. A column that is empty in every row is left out, and so is a
/// table with no rows.
pub fn table(title: &str, heads: &[&str], numbers: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    let clean = |cell: &String| printable(cell).replace(['\n', '\t'], " ");
    let rows: Vec<Vec<String>> = rows.map(|row| row.iter().map(clean).collect()).collect();
    if rows.is_empty() {
        return String::new();
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().filter(|&width| width > 0);
    let columns: Vec<(usize, usize)> =
        (0..heads.len()).filter_map(|column| Some((column, width(column)?.max(heads[column].len())))).collect();
    let line = |cell: &dyn Fn(usize) -> String| {
        let set = |&(column, width): &(usize, usize)| {
            let text = cell(column);
            let pad = " ".repeat(width - cell(column).chars().count());
            if column < numbers { format!("  {pad}{text}") } else { format!("  {text}{pad}") }
        };
        columns.iter().map(set).collect::<String>().trim_end().to_owned() + "\n"
    };
    let body: String = rows.iter().map(|row| line(&|column| row[column].clone())).collect();
    format!("\n{}\n{}{body}", paint(BOLD, title), line(&|column| heads[column].into()))
}

pub fn percent(part: f64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part / whole.max(1) as f64)
}
