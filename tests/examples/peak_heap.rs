//! Prints the most bytes that a new compiler holds at once while it translates a case.

use std::io::{self, Write};

use heaviside::{Bindings, Compiler, Profile};
use heaviside_dumps::Case;

fn main() -> io::Result<()> {
    let [_, profile, case] = &Vec::from_iter(std::env::args())[..] else {
        panic!("usage: peak_heap PROFILE CASE")
    };
    let profile = Profile::named(profile).expect("there is no such profile");
    let case = Case::load(case.as_ref()).unwrap();
    let heap = allocation_counter::measure(|| {
        let mut compiler = Compiler::new().without_verification();
        compiler.translate(&case, &profile, &mut Bindings::default()).unwrap();
    });
    writeln!(io::stdout(), "{}", heap.bytes_max)
}
