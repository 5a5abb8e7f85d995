//! Seeded operands, thick with edge cases, bit for bit against LLVM's APFloat and Rust's own floats.

use std::cmp::Ordering;

use fastrand::Rng;
use heaviside::Profile;
use heaviside_tests::Dispatch;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const ROWS: usize = 1024;
const ROUNDINGS: [(&str, &str, Round); 4] = [
    ("", ".ROUND", Round::NearestTiesToEven),
    (".RM", ".FLOOR", Round::TowardNegative),
    (".RP", ".CEIL", Round::TowardPositive),
    (".RZ", ".TRUNC", Round::TowardZero),
];

/// The operands of one thread, which lie in R0, R2 and R4, a pair of registers each.
type Row = [u64; 3];
type Expectation = Box<dyn Fn(Row) -> u64>;
type Operation<F> = fn([F; 3], Round) -> F;
/// An integer type's name, and the value of a register pair read as that type.
type IntegerType = (&'static str, fn(u64) -> i128);

/// Instructions that write `Rd`, each with what it must give.
#[derive(Default)]
struct Checks(Vec<(String, Expectation)>);

impl Checks {
    fn add(&mut self, text: impl Into<String>, expected: impl Fn(Row) -> u64 + 'static) {
        self.0.push((text.into(), Box::new(expected)));
    }

    fn run(&self, rows: &[Row], profile: &Profile) {
        let texts = self.0.iter().zip((6..).step_by(2));
        let body: String =
            texts.map(|((text, _), n)| text.replace("Rd", &format!("R{n}")) + ";\n").collect();
        let words: Vec<[u32; 6]> = bytemuck::pod_collect_to_vec(rows);
        let results = Dispatch::lanes(&body, &words, 6 + 2 * self.0.len()).run(profile);
        let results: Vec<u64> = bytemuck::pod_collect_to_vec(&results);
        for (&row, results) in rows.iter().zip(results.chunks(3 + self.0.len())) {
            for ((text, expected), &got) in self.0.iter().zip(&results[3..]) {
                let expected = expected(row);
                assert!(got == expected, "{text} of {row:#x?} gave {got:#x}, not {expected:#x}");
            }
        }
    }

    /// With nothing of the host's but integers, and then with all that it can be trusted with.
    fn run_exactly(&self, rows: &[Row]) {
        for profile in [Profile::vulkan_minimal(), Profile::vulkan_full()] {
            self.run(rows, &profile.with_exact_floats(true));
        }
    }
}

fn read<F: Float>(bits: u64) -> F {
    F::from_bits(bits.into())
}

/// A result's bits, with the guest's NaN.
fn written<F: Float>(value: F) -> u64 {
    match F::BITS {
        _ if !value.is_nan() => value.to_bits() as u64,
        64 => 0xfff8 << 48,
        bits => (1 << (bits - 1)) - 1,
    }
}

fn flushed<F: Float>(value: F) -> F {
    if value.is_denormal() { F::ZERO.copy_sign(value) } else { value }
}

/// Bits that are random, or a run of ones or zeros: those make ties and long carries.
fn pattern(random: &mut Rng, width: usize) -> u64 {
    let run = u64::MAX >> random.usize(..64) << random.usize(..width);
    let choices =
        [0, u64::MAX, run, !run, 1 << random.usize(..width), random.u64(..), random.u64(..)];
    choices[random.usize(..choices.len())] & u64::MAX >> (64 - width)
}

fn operand<F: Float>(random: &mut Rng) -> u64 {
    let (fraction, bias) = (F::PRECISION - 1, F::MAX_EXP);
    // Near the ends, near one, and near the ends of the narrower formats and of the integers.
    let centres = [-bias, bias + 1, 0, 0, 0, bias / 2, -bias / 2, 15, -20, 31, 63, 127, -140];
    let reach = [0, 2, F::PRECISION as i32, bias][random.usize(..4)];
    let exponent = centres[random.usize(..centres.len())] + random.i32(-reach..=reach);
    let field = (exponent + bias).clamp(0, 2 * bias + 1) as u64;
    u64::from(random.bool()) << (F::BITS - 1) | field << fraction | pattern(random, fraction)
}

fn rows<F: Float>() -> Vec<Row> {
    let mut random = Rng::with_seed(F::BITS as u64);
    let mut row = |n: usize| {
        let [a, b, c] = [(); 3].map(|()| operand::<F>(&mut random));
        let product = (read::<F>(a) * read(b)).value;
        let mut near_negated = |value: F| (-value).to_bits() as u64 ^ random.u64(..4) >> 1;
        // Terms that cancel.
        match n % 8 {
            0 => [a, near_negated(read(a)), c],
            1 | 2 => [a, b, near_negated(product)],
            _ => [a, b, c],
        }
    };
    (0..ROWS).map(&mut row).collect()
}

/// The sum, the product and the fused both, with `{}` for their names in `mnemonic`.
fn add_arithmetic<F: Float + 'static>(
    checks: &mut Checks,
    mnemonic: &str,
    round: Round,
    prepare: fn(F) -> F,
) {
    let operations: [(_, _, Operation<F>); 3] = [
        ("ADD", "R0, -R2", |[a, b, _], round| a.sub_r(b, round).value),
        ("MUL", "R0, R2", |[a, b, _], round| a.mul_r(b, round).value),
        ("FMA", "R0, R2, R4", |[a, b, c], round| a.mul_add_r(b, c, round).value),
    ];
    for (name, sources, compute) in operations {
        checks.add(format!("{} Rd, {sources}", mnemonic.replace("{}", name)), move |row| {
            written(prepare(compute(row.map(|bits| prepare(read(bits))), round)))
        });
    }
    checks.add(format!("{} Rd, R0, R2", mnemonic.replace("{}", "ADD")), move |[a, b, _]| {
        written(prepare(prepare(read(a)).add_r(prepare(read(b)), round).value))
    });
}

#[test]
fn float_arithmetic() {
    let mut checks = Checks::default();
    for (suffix, _, round) in ROUNDINGS {
        add_arithmetic::<Single>(&mut checks, &format!("F{{}}{suffix}"), round, |value| value);
        add_arithmetic::<Single>(&mut checks, &format!("F{{}}.FTZ{suffix}"), round, flushed);
    }
    checks.run_exactly(&rows::<Single>());
}

#[test]
fn half_arithmetic() {
    let (mut checks, round) = (Checks::default(), Round::NearestTiesToEven);
    add_arithmetic::<Half>(&mut checks, "H{}2.MRG_H0", round, |value| value);
    add_arithmetic::<Half>(&mut checks, "H{}2.MRG_H0.FTZ", round, flushed);
    checks.run_exactly(&rows::<Half>());
}

#[test]
fn double_arithmetic() {
    let mut checks = Checks::default();
    for (suffix, _, round) in ROUNDINGS {
        add_arithmetic::<Double>(&mut checks, &format!("D{{}}{suffix}"), round, |value| value);
    }
    checks.run(&rows::<Double>(), &Profile::vulkan_minimal());
}

#[test]
fn software_doubles_agree_with_rusts() {
    let mut checks = Checks::default();
    type Native = fn([f64; 3]) -> f64;
    let operations: [(_, Native); 4] = [
        ("DADD Rd, |R0|, R2", |[a, b, _]| a.abs() + b),
        ("DMUL Rd, R0, -R2", |[a, b, _]| a * -b),
        ("DFMA Rd, R0, R2, R4", |[a, b, c]| a.mul_add(b, c)),
        ("F2F.F32.F64 R200, R0; F2F.F64.F32 Rd, R200", |[a, ..]| (a as f32).into()),
    ];
    for (text, compute) in operations {
        checks.add(text, move |row| {
            written::<Double>(read(compute(row.map(f64::from_bits)).to_bits()))
        });
    }
    for mut profile in [Profile::opengl(), Profile::opengl_spirv()] {
        profile.features.float64 = false;
        checks.run(&rows::<Double>(), &profile);
    }
}

/// Everything that reads one format and needs no arithmetic. `letter` starts its mnemonics.
fn check_format<F>(letter: Option<char>)
where
    F: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double> + 'static,
{
    fn add_conversion<F: FloatConvert<T> + 'static, T: Float>(checks: &mut Checks) {
        for (suffix, _, round) in ROUNDINGS.into_iter().filter(|_| F::BITS != T::BITS) {
            checks.add(format!("F2F.F{}.F{}{suffix} Rd, R0", T::BITS, F::BITS), move |[a, ..]| {
                written(read::<F>(a).convert_r(round, &mut false).value)
            });
        }
    }
    let (mut checks, width) = (Checks::default(), F::BITS);
    add_conversion::<F, Single>(&mut checks);
    // No instruction converts between halves and doubles.
    if width == 32 {
        add_conversion::<F, Half>(&mut checks);
        add_conversion::<F, Double>(&mut checks);
    }
    for (_, suffix, round) in ROUNDINGS {
        checks.add(format!("F2F.F{width}.F{width}{suffix} Rd, R0"), move |[a, ..]| {
            written(read::<F>(a).round_to_integral(round).value)
        });
    }
    checks.add(format!("F2F.F{width}.F{width}.SAT Rd, R0"), |[a, ..]| {
        let (value, one) = (read::<F>(a), F::from_u128(1).value);
        if value > F::ZERO { written(value.min(one)) } else { 0 }
    });
    if let Some(letter) = letter {
        add_comparisons::<F>(&mut checks, letter);
        checks.add(format!("F2I.S64.F{width}.TRUNC Rd, R0"), |[a, ..]| match read::<F>(a) {
            value if value.is_nan() => 1 << 63,
            value => value.to_i128(64).value as u64,
        });
        checks.add(format!("F2I.U64.F{width}.CEIL Rd, R0"), |[a, ..]| match read::<F>(a) {
            value if value.is_nan() => 1 << 63,
            value => value.to_u128_r(64, Round::TowardPositive, &mut true).value as u64,
        });
    }
    checks.run_exactly(&rows::<F>());
}

fn add_comparisons<F: Float + 'static>(checks: &mut Checks, letter: char) {
    use Ordering::*;
    let tests: [(_, &[_]); 5] = [
        ("LT", &[Some(Less)]),
        ("EQU", &[Some(Equal), None]),
        ("GE", &[Some(Greater), Some(Equal)]),
        ("NE", &[Some(Less), Some(Greater)]),
        ("NAN", &[None]),
    ];
    for (name, outcomes) in tests {
        checks.add(format!("{letter}SET.{name}.AND Rd, R0, -R2, PT"), move |[a, b, _]| {
            u64::from(u32::MAX)
                * u64::from(outcomes.contains(&read::<F>(a).partial_cmp(&-read::<F>(b))))
        });
    }
    for (predicate, pick) in [("PT", F::minimum as fn(F, F) -> F), ("!PT", F::maximum)] {
        checks.add(format!("{letter}MNMX Rd, R0, R2, {predicate}"), move |[a, b, _]| {
            let numbers = [a, b].map(read::<F>).into_iter().filter(|value| !value.is_nan());
            written(numbers.reduce(pick).unwrap_or(F::NAN))
        });
    }
}

#[test]
fn halves_without_arithmetic() {
    check_format::<Half>(None);
}

#[test]
fn floats_without_arithmetic() {
    check_format::<Single>(Some('F'));
}

#[test]
fn doubles_without_arithmetic() {
    check_format::<Double>(Some('D'));
}

#[test]
fn conversions_from_integers_are_always_exact() {
    fn add<F: Float>(checks: &mut Checks, sources: &[IntegerType]) {
        for &(source, extend) in sources {
            for (suffix, _, round) in ROUNDINGS {
                checks.add(format!("I2F.F{}.{source}{suffix} Rd, R0", F::BITS), move |[a, ..]| {
                    written(F::from_i128_r(extend(a), round).value)
                });
            }
        }
    }
    let mut checks = Checks::default();
    add::<Half>(&mut checks, &[("U16", |a| (a as u16).into()), ("S16", |a| (a as i16).into())]);
    add::<Single>(&mut checks, &[("U32", |a| (a as u32).into()), ("S32", |a| (a as i32).into())]);
    add::<Single>(&mut checks, &[("U64", |a| a.into()), ("S64", |a| (a as i64).into())]);
    add::<Double>(&mut checks, &[("U64", |a| a.into()), ("S32", |a| (a as i32).into())]);
    let mut random = Rng::with_seed(1);
    let rows: Vec<_> = (0..ROWS).map(|_| [pattern(&mut random, 64), 0, 0]).collect();
    for profile in [Profile::vulkan_full(), Profile::vulkan_minimal()] {
        checks.run(&rows, &profile);
    }
}

/// Denormal halves and NaN bits are the host's affair, so rows that meet them are left out.
#[test]
fn halves_as_floats_round_as_halves_do() {
    let is_portable = |value: Half| !value.is_nan() && !value.is_denormal() && !value.is_zero();
    let mut checks = Checks::default();
    checks.add("HADD2.MRG_H0 Rd, R0, R2", |[a, b, _]| written((read::<Half>(a) + read(b)).value));
    checks.add("HMUL2.MRG_H0 Rd, R0, R2", |[a, b, _]| written((read::<Half>(a) * read(b)).value));
    checks.add("F2F.F16.F32 Rd, R4", |[.., c]| {
        written::<Half>(read::<Single>(c).convert(&mut false).value)
    });
    let mixed = rows::<Half>().into_iter().zip(rows::<Single>());
    let mut rows: Vec<_> = mixed.map(|([a, b, _], [c, ..])| [a, b, c]).collect();
    rows.retain(|&row| {
        let results = checks.0.iter().map(|(_, expected)| expected(row));
        results.chain([row[0], row[1]]).all(|bits| is_portable(read(bits)))
    });
    assert!(rows.len() > ROWS / 8, "only {} rows are left", rows.len());
    heaviside_tests::for_each_profile(|profile| checks.run(&rows, profile));
}
