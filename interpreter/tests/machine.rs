//! What the corpus cannot show: the interpreter's rules, its refusals and its limits.

use heaviside_interpreter::{Error, Fault, JUNK, Machine, Memory};
use heaviside_ir::{BufferId, Op, Program};

/// Runs one workgroup, and gives a word for each thread. `%thread` is the thread's number, and
/// `%result` goes to its word.
fn run(machine: Machine, threads: usize, helpers: &str, body: &str) -> Result<Vec<u32>, Error> {
    let text = format!(
        "stage compute
         modes {{workgroup_size: [{threads}, 1, 1]}}
         variable @index {{direction: input, semantic: {{built_in: local_invocation_index}}}}
         buffer @out {{space: storage}}
         buffer @shared {{space: shared, bytes: 8}}
         {helpers}
         main
           %thread = LoadInput u32 @index
           {}
           Store u32 @out %thread, %result
           Return",
        body.replace(';', "\n")
    );
    let program: Program = text.parse().unwrap();
    let mut memory = Memory::default();
    let out = memory.add(vec![0; 4 * threads]);
    memory.bind(BufferId(0), out);
    machine.run(&program, [1; 3], &mut memory)?;
    Ok(memory.bytes(out).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

fn one(machine: Machine, body: &str) -> Result<u32, Error> {
    Ok(run(machine, 1, "", body)?[0])
}

fn fault<T>(fault: Fault) -> Result<T, Error> {
    Err(Error::Fault { fault, address: 0 })
}

#[test]
fn a_ballot_holds_the_active_lanes_of_one_subgroup() {
    let body = "%low = BitAnd u32 %thread, 1; %odd = IEq bool %low, 1
        If %odd
          %votes = SubgroupBallot u32x4 true; %counts = Extract u32 aux=0 %votes
          %top = Extract u32 aux=3 %votes; %both = IAdd u32 %counts, %top
        Else; EndIf; %result = Phi u32 %both, 0";
    for (width, odd) in [(4, 0xa), (8, 0xaa), (64, 0xaaaa_aaaa), (128, 0x5555_5554)] {
        assert_eq!(run(Machine::host(width), 128, "", body).unwrap(), [0, odd].repeat(64));
    }
}

#[test]
fn the_phis_of_a_loop_change_at_once_and_each_lane_keeps_what_it_left_with() {
    let body = "Loop; %a = Phi u32 10, %b; %b = Phi u32 20, %a; %n = Phi u32 0, %next
          %done = IEq bool %n, %thread; If %done; Break; Else; EndIf
          %next = IAdd u32 %n, 1; Continue
        EndLoop; %result = Phi u32 %a";
    assert_eq!(run(Machine::host(4), 4, "", body).unwrap(), [10, 20, 10, 20]);
}

#[test]
fn a_subgroup_that_waits_for_a_later_one_lets_it_run() {
    let body = "%last = IEq bool %thread, 7; If %last; Store u32 @shared 0, 5; Else; EndIf
        Loop; %flag = Load u32 @shared 0; %set = IEq bool %flag, 5
          If %set; Break; Else; EndIf; Continue
        EndLoop; %result = Phi u32 %flag";
    assert_eq!(run(Machine::host(4), 8, "", body).unwrap(), [5; 8]);
}

#[test]
fn what_is_unspecified_is_junk() {
    for body in [
        "%result = Load u32 @shared 1",
        "%result = Shl u32 1, 32",
        "%result = UDiv u32 1, %thread",
        "%result = FloatToUnsigned u32 -1.0",
        "%result = SubgroupShuffle u32 7, 1",
    ] {
        assert_eq!(one(Machine::host(4), body), Ok(JUNK), "{body}");
    }
}

#[test]
fn only_the_guest_keeps_the_guests_promises() {
    let host = Machine::host(32);
    let flushed = "%result = FMul f32 flush 0x1, 1.0";
    assert_eq!([one(Machine::GUEST, flushed), one(host, flushed)], [Ok(0), Ok(1)]);
    let nan = "%result = FSub f32 0x7f800000, 0x7f800000";
    assert_eq!([one(Machine::GUEST, nan), one(host, nan)], [Ok(0x7fff_ffff), Ok(0x7fc0_0000)]);
    for (body, op, result) in [
        ("%result = FAdd f32 round_up 1.0, 0x1", Op::FAdd, 0x3f80_0001),
        ("%result = WarpBallot u32 true", Op::WarpBallot, 1),
    ] {
        assert_eq!(one(Machine::GUEST, body), Ok(result));
        assert_eq!(one(host, body), fault(Fault::NotLowered(op)));
    }
}

#[test]
fn a_multiply_add_rounds_as_the_machine_says() {
    let (body, mut machine) = ("%result = Fma f32 0x3f800001, 0x3f7ffffe, -1.0", Machine::host(4));
    assert_eq!(one(machine, body), Ok((-(0.5f32.powi(46))).to_bits()));
    machine.fuses_multiply_add = false;
    assert_eq!(one(machine, body), Ok(0));
}

#[test]
fn a_host_wants_every_thread_at_the_same_barrier() {
    for (split, other_arm) in [(2, "Barrier"), (32, "Barrier"), (32, "Return")] {
        let body = format!(
            "%first = ULt bool %thread, {split}; If %first; Barrier; Else; {other_arm}; EndIf
             %result = IAdd u32 1, 0"
        );
        assert_eq!(run(Machine::host(32), 64, "", &body), fault(Fault::DivergentBarrier));
        assert_eq!(run(Machine::GUEST, 64, "", &body).unwrap()[0], 1);
    }
}

#[test]
fn bad_programs_end_with_their_cause() {
    let mut machine = Machine::host(4);
    machine.step_limit = 1000;
    let endless = "%never = IEq bool %thread, 9
        Loop; If %never; Break; Else; EndIf; Continue; EndLoop; %result = Phi u32 0";
    assert_eq!(one(machine, endless), Err(Error::StepLimit(1000)));
    assert_eq!(one(machine, "%result = Load u32 @shared 2"), fault(Fault::OutOfBounds));
    let derivative = "%result = DerivativeX f32 1.0";
    assert_eq!(one(machine, derivative), fault(Fault::Unsupported(Op::DerivativeX)));
    assert!(matches!(one(machine, "%result = IAdd u32 true, 1"), Err(Error::Invalid(_))));

    let compute = |size| format!("stage compute\nmodes {{workgroup_size: {size}}}\nmain\nReturn");
    let run = |text: &str| machine.run(&text.parse().unwrap(), [65535; 3], &mut Memory::default());
    assert_eq!(run(&compute("[0, 0, 0]")), Err(Error::StepLimit(1000)));
    assert!(matches!(run(&compute("[65535, 65535, 9]")), Err(Error::TooLarge(_))));
    assert!(matches!(run("stage vertex\nmain\nReturn"), Err(Error::NotCompute(_))));
}

#[test]
fn depth_takes_no_stack() {
    const DEPTH: usize = 3000;
    let helpers =
        (1..DEPTH).fold("helper @f0 u32 -> u32\nReturn u32 $0\n".to_owned(), |text, n| {
            let call = format!("%inner = Call u32 @f{} $0", n - 1);
            text + &format!(
                "helper @f{n} u32 -> u32\n{call}\n%sum = IAdd u32 %inner, 1\nReturn u32 %sum\n"
            )
        });
    let (open, close) = ("If true;".repeat(DEPTH), "Else; EndIf;".repeat(DEPTH));
    let body = format!(
        "{open} %called = Call u32 @f{} 1; Store u32 @shared 0, %called; {close}
         %result = Load u32 @shared 0",
        DEPTH - 1
    );
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let result = thread.spawn(move || run(Machine::host(4), 1, &helpers, &body)).unwrap().join();
    assert_eq!(result.unwrap(), Ok(vec![DEPTH as u32]));
}
