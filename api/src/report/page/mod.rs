//! A report as one page of HTML that needs no network. The data is JSON, which the page's script shows only as text.

use std::collections::BTreeMap;

use gcnsim_sim::banks::Access;
use gcnsim_sim::lanes_of;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// Labels and values.
    pub figures: Vec<(&'static str, String)>,
    /// Headings and plain text.
    pub notes: Vec<(&'static str, String)>,
    /// The lines of each file.
    pub sources: BTreeMap<String, Vec<String>>,
    pub rows: Vec<Row>,
    pub activities: Vec<&'static str>,
    /// A wavefront's slot, the start and the end, the activity, and the row.
    pub spans: Vec<(u8, u64, u64, usize, usize)>,
}

/// An instruction, or an access that `lds` was asked about.
#[derive(Default, Serialize)]
pub struct Row {
    pub pc: Option<u64>,
    pub text: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub variable: Option<String>,
    pub cycles: u64,
    pub conflicts: u64,
    pub phases: Vec<Phase>,
}

/// For each bank, the address and the lanes that it serves in each cycle.
pub type Phase = Vec<Vec<(u32, Vec<usize>)>>;

pub fn phases(access: &Access) -> Vec<Phase> {
    let bank = |requests: Vec<gcnsim_sim::banks::Request>| {
        requests.iter().map(|it| (it.address, lanes_of(it.lanes).collect())).collect()
    };
    access.phases().into_iter().map(|phase| phase.banks.into_iter().map(bank).collect()).collect()
}

impl Page {
    pub fn html(&self) -> String {
        // Without `<`, nothing in the data can end its element.
        let data = serde_json::to_string(self).expect("every key is a string").replace('<', "\\u003c");
        let (head, rest) = include_str!("page.html").split_once("/*DATA*/").expect("the template has a place for data");
        head.replace("/*STYLE*/", include_str!("page.css"))
            + &data
            + &rest.replace("/*SCRIPT*/", include_str!("page.js"))
    }
}
