//! Floating point, in our own assembly, on real drivers.

#[macro_use(test)]
extern crate heaviside_tests;

mod flushing;
mod halves;
mod instructions;
mod profiles;
mod reference;

use heaviside::Profile;
use heaviside_tests::{Dispatch, for_each_profile, main};

/// Checks R0 after `body`, for rows of inputs and the expected word.
#[track_caller]
fn check_on<const N: usize>(profile: &Profile, body: &str, rows: &[([u32; N], u32)]) {
    let (inputs, expected): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
    let results = Dispatch::lanes(body, &inputs, 1).run(profile);
    assert!(results == expected, "{body}\n     got {results:08x?}\nexpected {expected:08x?}");
}

/// [`check_on`] every reference profile.
#[track_caller]
fn check<const N: usize>(body: &str, rows: &[([u32; N], u32)]) {
    for_each_profile(|profile| check_on(profile, body, rows));
}

/// As [`check`], with exact floats.
#[track_caller]
fn check_exactly<const N: usize>(body: &str, rows: &[([u32; N], u32)]) {
    for_each_profile(|profile| check_on(&profile.with_exact_floats(true), body, rows));
}

const fn f(value: f32) -> u32 {
    value.to_bits()
}

/// The word of two halves.
fn h(low: f32, high: f32) -> u32 {
    let [low, high] = [low, high].map(|value| u32::from(half::f16::from_f32(value).to_bits()));
    low | high << 16
}

const INFINITY: u32 = f(f32::INFINITY);
const NAN: u32 = 0x7fc0_0001;
const GUEST_NAN: u32 = 0x7fff_ffff;
const SIGN: u32 = 1 << 31;
