//! The commands that speak of the source's variables and functions.

use gcnsim_isa::expr::{Expr, Node};
use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};
use gcnsim_object::demangle;

use crate::Session;
use crate::model::{Listed, Scope, Value, WaveId, file_name};

/// Unless the expression has only the debugger's own names, and whole numbers.
pub(super) fn typed(scope: &Scope, suffix: &str, text: &str) -> Result<Option<String>> {
    let Ok(expr) = Expr::parse(text) else { return Ok(None) };
    let is_dword = matches!(expr.node(), Node::Name(name, _) if scope.source_variable(name).is_none());
    if (is_dword || !scope.names_the_source(&expr)) && scope.integer(&expr).is_ok() {
        return Ok(None);
    }
    let value = scope.evaluate(&expr)?;
    let suffix = if suffix.is_empty() && matches!(expr.node(), Node::Unary('&', _)) { "x" } else { suffix };
    let bytes =
        if let Value::Object(object) = &value { scope.names.info.types[object.ty].bytes.clamp(1, 8) } else { 8 };
    let unsigned = |whole: i64| whole as u64 & (u64::MAX >> (64 - 8 * bytes));
    Ok(Some(match (suffix, scope.number(value.clone())) {
        (_, _) if !["", "x", "d", "u", "f", "h"].contains(&suffix) => return Ok(None),
        ("x", Ok(Value::Integer(whole))) => format!("{:#x}", unsigned(whole)),
        ("x", Ok(Value::Float(_))) if let Value::Object(object) = &value => {
            format!("{:#x}", scope.load(&object.at, bytes).unwrap_or(0))
        }
        ("u", Ok(Value::Integer(whole))) => unsigned(whole).to_string(),
        ("d", Ok(Value::Integer(whole))) => whole.to_string(),
        _ => scope.text(&value),
    }))
}

impl Session {
    pub(super) fn list_variables(&mut self, listed: Listed) -> Vec<String> {
        match self.debugger.variables(listed) {
            Ok(rows) if rows.is_empty() => {
                vec![if listed == Listed::Arguments { "no arguments" } else { "no locals" }.into()]
            }
            Ok(rows) => rows.into_iter().map(|(name, value)| format!("{name} = {value}")).collect(),
            Err(why) => vec![why],
        }
    }

    /// Neighbouring lanes that agree share a line.
    pub(super) fn across(&mut self, text: &str) -> Result<Vec<String>> {
        let expr = Expr::parse(text)?;
        self.debugger.in_scope(|scope| {
            scope.check_names(&expr, &[scope.wave.pc()])?;
            let in_lane = |lane| {
                let scope = Scope { lane, ..*scope };
                scope
                    .evaluate(&expr)
                    .map_or_else(|error: Diagnostic| format!("<{}>", error.message), |value| scope.text(&value))
            };
            let values: Vec<(usize, String)> = (0..WAVE_LANES).map(|lane| (lane, in_lane(lane))).collect();
            let line = |run: &[(usize, String)]| match run {
                [(first, value), .., (last, _)] => format!("lanes {first}-{last}: {text} = {value}"),
                _ => format!("lane {}: {text} = {}", run[0].0, run[0].1),
            };
            Ok(values.chunk_by(|a, b| a.1 == b.1).map(line).collect())
        })
    }

    pub(super) fn backtrace(&mut self) -> Vec<String> {
        let arguments = self.debugger.variables(Listed::Arguments).unwrap_or_default();
        let mut arguments =
            Some(arguments.into_iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", "));
        self.debugger.in_scope(|scope| {
            let object = scope.machine.program().object();
            let callers = scope.state.calls(WaveId::of(scope.wave)).iter().rev().map(|call| call.pc);
            let mut lines = Vec::new();
            for pc in [scope.wave.pc()].into_iter().chain(callers) {
                let own = object.line_at(pc);
                let frames = scope.names.info.frames(pc);
                let mut named: Vec<_> =
                    frames.iter().map(|frame| (frame.function.to_owned(), frame.line.or(own.as_ref()))).collect();
                if named.is_empty() {
                    named.push((
                        object.symbol_at(pc).map_or("??".into(), |it| demangle(&it.name).to_string()),
                        own.as_ref(),
                    ));
                }
                let outermost = named.len() - 1;
                for (index, (function, line)) in named.into_iter().enumerate() {
                    let place =
                        line.map(|line| format!(" at {}:{}", file_name(&line.file), line.line)).unwrap_or_default();
                    let how = if index < outermost { ", inlined".into() } else { format!(", pc {pc:#x}") };
                    let arguments = arguments.take().unwrap_or_else(|| "...".into());
                    lines.push(format!("#{}  {function} ({arguments}){place}{how}", lines.len()));
                }
            }
            lines
        })
    }
}
