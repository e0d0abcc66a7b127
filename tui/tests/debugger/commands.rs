//! What each command does and says.

use std::ops::ControlFlow;

use gcnsim_isa::*;
use gcnsim_launch::*;
use gcnsim_object::*;
use gcnsim_tui::Session;
use gcnsim_tui::model::Subject;

use crate::{object, open, patient, run, subject, value};

fn session() -> Session {
    open(subject(3, 2))
}

#[track_caller]
fn says(session: &mut Session, commands: &str, expected: &str) {
    let printed = run(session, commands);
    assert!(printed.contains(expected), "no {expected:?} in:\n{printed}");
}

/// After `commands`, the condition holds.
#[track_caller]
fn leaves(session: &mut Session, commands: &str, condition: &str) {
    let printed = run(session, commands);
    assert_eq!(value(session, condition), 1, "{condition} after:\n{printed}");
}

#[test]
fn print_writes_one_line() {
    let session = &mut session();
    for (command, line) in [
        ("print pc", "pc = 0x0"),
        ("print exec", "exec = 0xffffffffffffffff"),
        ("wave 2.1; print v0[3]", "v0[3] = 0x43"),
        ("p s2 + 1", "s2 + 1 = 0x3"),
        ("step 9; print lds[ 0x104 ]", "lds[ 0x104 ] = 0xc8a"),
        ("print/d words[65]", "words[65] = 3210"),
        ("print/u data[7]", "data[7] = 70"),
        ("print s[8:9]", "s[8:9] = 0x4000000000"),
        ("set v1 = 1.5; print/f v1[63]", "v1[63] = 1.5"),
        ("x/3d arg0[1]", "mem[0x4000000004] (data[1]): 10 20 30"),
    ] {
        assert_eq!(run(session, command), line);
    }
}

#[test]
fn a_step_moves_one_wavefront_and_others_only_to_open_its_barrier() {
    let session = &mut session();
    leaves(session, "step 11", "time == 11 && pc == read");
    says(session, "info waves", "0.0  0x003c at barrier\n 0.1  0x0000 running");
    leaves(session, "step", "time == 23 && steps == 12 && wave == 0");
    leaves(session, "reverse-step", "time == 11");
    leaves(session, "restart; step-all 13; wave 1", "time == 26 && steps == 13");
}

#[test]
fn calls_are_stepped_into_over_and_out_of() {
    let session = &mut session();
    leaves(session, "until call; step", "pc == bump");
    leaves(session, "finish", "pc == store");
    leaves(session, "until call; next", "pc == store && v3[0] == 2");
    says(session, "reverse-step 3; step-line", "(swap.cl:1)");
    says(session, "reverse-step; next-line", "(swap.cl:12)");
    says(session, "restart; continue-to-barrier", "wave 0.0 waits at a barrier");
}

#[test]
fn breakpoints_take_a_pc_a_label_or_a_line_and_a_condition() {
    let session = &mut session();
    leaves(session, "break read; continue", "pc == read && wave == 0");
    leaves(session, "continue", "pc == read && wave == 1");
    leaves(
        session,
        "delete 1; break swap.cl:14 if group == 1 && v0 == 70; continue",
        "group == 1 && wave == 1 && lane == 6",
    );
    leaves(session, "break 0x2c; reverse-continue", "pc == round && group == 1 && s4 == 1");
    says(session, "delete; reverse-continue", "at the start");
    says(session, "break swap.cl:6 if lds[0x1000]; continue", "breakpoint 4, whose condition fails");
    says(session, "continue-to-end", "the run has ended, after 258 instructions");
}

#[test]
fn a_watch_stops_just_after_a_write_in_either_direction() {
    let session = &mut session();
    says(session, "watch lds[0x104]; continue", "wave 0.1 lane 1 wrote 0x28a to lds[0x104] (swap.words[65])");
    says(session, "continue", "wrote 0xb to lds[0x104]");
    leaves(session, "reverse-continue", "lds[0x104] == 650 && steps == 9");
    says(session, "delete; watch data[130]; continue", "wave 1.0 lane 2 wrote 0x795 to");
    leaves(session, "delete; watch v3[2]; reverse-continue", "pc == bump + 4");
    leaves(session, "delete; watch exec; continue", "exec == (1 << 16) - 1");
    // Lane 50 is idle from here on.
    says(session, "delete; watch v4[50]; continue", "the run has ended");
}

#[test]
fn who_names_the_last_writer_and_changes_nothing() {
    let session = &mut session();
    says(session, "who lds[4]", "nothing has written lds[0x4]");
    says(session, "until store; who lds[0x104]", "wave 0.1 lane 1 at 0x2c ds_write_b32 v1, v3 (swap.cl:7); `time 19`");
    says(session, "who v3[5]", "v_add_u32_e32 v3, 1, v3 (swap.cl:1)");
    says(session, "set v3[5] = 7; step; who v3[5]", "changed with `set`");
    says(session, "continue; who data[5]", "wave 0.0 lane 5");
    leaves(session, "who s4", "time == 258");
}

#[test]
fn a_change_in_the_past_makes_a_new_future() {
    let session = &mut session();
    leaves(session, "continue", "data[0] == 2");
    leaves(session, "time 0; set data[0] = 100; continue", "data[0] == 102");
    leaves(session, "goto 0.0 7; set v3[0] = -5; continue", "data[0] == 0xfffffffd");
    leaves(session, "run", "data[0] == 2");
}

#[test]
fn findings_and_conflicts_are_stopped_at_and_gone_back_to() {
    let session = &mut session();
    says(session, "continue-to-conflict", "a 4-way bank conflict");
    leaves(session, "", "pc == scatter");
    says(session, "continue-to-finding", "finding 1, lds-race");
    let time = value(session, "time");
    says(session, "continue-to-finding", "the run has ended");
    leaves(session, "finding 1", &format!("time == {time} && pc == scatter"));
    says(session, "time 0; continue-to-finding", "finding 1, lds-race");
    // With one of the two wavefronts idle there is no race in this workgroup.
    says(session, "restart; wave 2.0; until scatter; set exec = 0; time 0; continue-to-finding", "wave 0.");
}

#[test]
fn a_workgroup_starts_when_it_is_selected_and_is_found_again_once_gone() {
    let session = &mut session();
    leaves(session, "wave 1.1; step 3", "time == 3 && group == 1");
    leaves(session, "wave 0.0; continue; wave 1.0", "group == 1 && time < 258");
}

#[test]
fn dispatches_follow_each_other_and_share_their_buffers() {
    let mut twice = subject(1, 2);
    twice.dispatches.push(twice.dispatches[0].clone());
    let session = &mut open(twice);
    leaves(session, "dispatch 1", "time == 86 && pc == 0 && data[0] == 2");
    says(session, "who data[0]", "global_store_dword");
    says(session, "step 7; info in-flight", "global_load_dword");
    leaves(session, "continue", "data[0] == 4");
    says(session, "info findings", "findings so far: 2");
    leaves(session, "dispatch 0", "time == 0 && data[0] == 0");
}

#[test]
fn a_fault_leaves_the_wavefront_before_its_instruction() {
    let session = &mut session();
    says(session, "until store; set v2[9] = 0x10000; continue", "memory-fault");
    leaves(session, "continue", "pc == store && lane == 9 && data[0] == 0");
    leaves(session, "set v2[9] = 36; continue", "data[9] == 92");
}

#[test]
fn a_spin_wait_for_a_later_workgroup_ends() {
    let text = include_str!("swap.s").replace(
        "round:",
        "v_mov_b32 v4, 0\ns_cmp_eq_u32 s2, 2\ns_cbranch_scc0 spin\nglobal_atomic_or v4, v0, s[8:9]\n\
         spin: global_load_dword v3, v4, s[8:9] glc\ns_waitcnt vmcnt(0)\nv_cmp_eq_u32 vcc, 0, v3\ns_cbranch_vccnz spin\n\
         s_endpgm\nround:",
    );
    let mut waiting = Subject { object: object(&text).into(), ..subject(3, 1) };
    waiting.checks.kinds.clear();
    says(&mut open(waiting), "continue", "the run has ended");
}

#[test]
fn fragments_run_too_even_empty_ones() {
    for (words, steps) in [(&[0x7e02_0281_u32][..], 1), (&[], 0)] {
        let object = CodeObject::fragment(
            Processor::GFX900,
            &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
        );
        let dispatch = Dispatch::new(FRAGMENT_NAME, Grid::new(&[192], &[64], &[]).unwrap(), Vec::new());
        let session = &mut open(Subject::new(object.unwrap(), vec![dispatch], AddressSpace::default()));
        leaves(session, "step 5", &format!("steps == {steps} && v1[7] == {steps}"));
        for pane in ["code", "source", "lds", "buffers", "timeline", "sgprs"] {
            assert!(run(session, &format!("info {pane}")).lines().count() > 0);
        }
        says(session, "wave 1.0; continue; wave 2.0; reverse-continue", "at the start");
    }
}

#[test]
fn an_interrupted_run_goes_on_from_where_it_is() {
    let session = &mut open(subject(1, 400));
    let impatient = &mut |time| if time > 3000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert_eq!(session.execute("continue", impatient).unwrap()[0], "interrupted");
    assert_eq!(session.execute("who s9", &mut |_| ControlFlow::Break(())).unwrap(), ["interrupted"]);
    leaves(session, "", "time > 3000 && time < 6000");
    leaves(session, "continue", "data[0] == 400");
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let session = &mut session();
    run(session, "step 9");
    let before = session.debugger.state().clone();
    for (command, message) in [
        ("stpe", "unknown command `stpe`"),
        ("re", "which command? reverse-step, reverse-continue, restart"),
        ("step -1", "`-1` is negative"),
        ("continue 3", "usage: continue"),
        ("print", "usage: print"),
        ("print v1[64]", "there is no lane 64"),
        ("print v9", "the kernel has 8 VGPRs"),
        ("print lds[512]", "outside the 512 bytes of LDS"),
        ("print data[384]", "byte 1536 of data, which has 1536"),
        ("print 1 +", "expected"),
        ("print/q s1", "unknown format"),
        ("break 0x4", "no instruction starts at 0x4"),
        ("break nowhere", "no label is called `nowhere`"),
        ("break swap.cl:99", "no code comes from line 99"),
        ("break read if wrods[0]", "unknown name `wrods`"),
        ("watch s1 + 1", "is not a place"),
        ("wave 3.0", "there is no workgroup 3"),
        ("goto 0.2 1", "there is no wavefront 0.2"),
        ("time 10", "only come as far as time 9"),
        ("set s1 = 1 << 32", "does not fit s1"),
        ("set pc = 2", "no instruction starts at 0x2"),
    ] {
        let error = session.execute(command, &mut patient).unwrap_err();
        assert!(error.message.contains(message), "{command}: {error}");
    }
    assert!(*session.debugger.state() == before && session.debugger.stops().is_empty());
}
