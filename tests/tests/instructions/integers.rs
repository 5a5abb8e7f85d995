//! Integer arithmetic, bit operations and condition codes.

use heaviside_tests::Dispatch;

use crate::{check, ir};

const EDGES: [u32; 8] = [0, 1, 0x7fff, 0x8000, 0x1234_5678, 0x7fff_ffff, 0x8000_0000, u32::MAX];

fn pairs() -> Vec<[u32; 2]> {
    EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b])).collect()
}

fn long(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Pairs of 64-bit values that differ in neither, either or both words.
fn long_pairs() -> Vec<[u32; 4]> {
    let words = [0, 5, 0x8000_0000, u32::MAX];
    (0..256).map(|n| [0, 2, 4, 6].map(|shift| words[n >> shift & 3])).collect()
}

#[test]
fn true_is_all_ones_or_one_as_a_float() {
    let body = "ISET.LT.AND R2, R0, R1, PT; ISET.BF.LT.U32.AND R1, R0, R1, PT; MOV R0, R2";
    check(body, &pairs(), |[a, b]| {
        [u32::from((a as i32) < b as i32).wrapping_neg(), f32::from(a < b).to_bits()]
    });
}

#[test]
fn moves_and_selects_keep_the_bits_of_nans_and_denormals() {
    let body = "ISETP.NE.AND P0, PT, R1, RZ, PT; FADD R3, R1, 1; SEL R0, R3, R0, P0; @P0 BRA on; MOV R2, R0; MOV R0, R2; on: NOP";
    check(body, &[[0x7f80_0001, 0], [0xffc1_2345, 0], [1, 0], [0x8000_0000, 0]], |[bits, _]| {
        [bits]
    });
}

#[test]
fn long_shifts_give_zero_or_the_sign_unless_they_wrap() {
    let rows: Vec<_> =
        [0, 1, 31, 32, 33, 255, u32::MAX].into_iter().map(|count| [0x8765_4321, count]).collect();
    let body = "SHL R2, R0, R1; SHR.U32 R3, R0, R1; SHR R4, R0, R1; SHL.W R5, R0, R1; SHR.W R1, R0, R1; SHL R0, R0, 0x20";
    check(body, &rows, |[a, n]| {
        let signed = a as i32;
        [
            0,
            signed.wrapping_shr(n) as u32,
            a.unbounded_shl(n),
            a.unbounded_shr(n),
            signed.unbounded_shr(n) as u32,
            a.wrapping_shl(n),
        ]
    });
}

#[test]
fn funnel_shifts_take_every_count() {
    let rows: Vec<_> = [0, 1, 31, 32, 33, 63, 64, 99]
        .into_iter()
        .map(|count| [0x8765_4321, 0x9abc_def0, count])
        .collect();
    let body = "SHF.L.U64 R3, R0, R2, R1; SHF.R.S64 R4, R0, R2, R1; SHF.R R5, R0, R2, R1; SHF.L.W R0, R0, R2, R1; MOV R1, R3; MOV R2, R4; MOV R3, R5";
    check(body, &rows, |[low, high, n]| {
        let pair = long(low, high);
        [
            (pair << (n % 32) >> 32) as u32,
            (pair.unbounded_shl(n) >> 32) as u32,
            (pair as i64).unbounded_shr(n) as u32,
            (pair >> n.min(32)) as u32,
        ]
    });
}

#[test]
fn funnel_shifts_give_the_high_word_when_asked() {
    let rows = [0, 1, 31, 32, 33, 64, 99].map(|count| [0x8765_4321, 0x9abc_def0, count]);
    let body = "SHF.R.S64.HI R3, R0, R2, R1; SHF.R.W.U64.HI R0, R0, R2, R1; MOV R1, R3";
    check(body, &rows, |[low, high, n]| {
        let pair = long(low, high);
        [pair >> (n % 64), (pair as i64).unbounded_shr(n) as u64].map(|pair| (pair >> 32) as u32)
    });
}

#[test]
fn a_field_is_clipped_to_its_word() {
    let places = [(0, 0), (4, 8), (0, 32), (28, 8), (31, 1), (32, 4), (200, 200), (8, 255)];
    let rows = places.map(|(offset, count)| [0x9abc_def1, count << 8 | offset]);
    check(
        "BFE R2, R0, R1; BFI R3, R0, R1, RZ; BFE.U32 R0, R0, R1; MOV R1, R3",
        &rows,
        |[word, control]| {
            let (offset, count) = (control & 255, control >> 8);
            let mask = !u32::MAX.unbounded_shl(count);
            let extended = i64::from(word as i32).unbounded_shr(offset);
            let signed =
                extended.unbounded_shl(64 - count.min(64)).unbounded_shr(64 - count.min(64));
            [word.unbounded_shr(offset) & mask, (word & mask).unbounded_shl(offset), signed as u32]
        },
    );
}

#[test]
fn no_leading_one_gives_minus_one() {
    check("FLO.U32.SH R1, R0; FLO R2, R0; FLO.U32 R0, R0", &EDGES.map(|word| [word]), |[word]| {
        let highest = |word: u32| word.checked_ilog2().unwrap_or(u32::MAX);
        let from_top = if word == 0 { u32::MAX } else { word.leading_zeros() };
        [highest(word), from_top, highest(if word >> 31 == 1 { !word } else { word })]
    });
}

#[test]
fn three_xmads_become_one_multiplication() {
    let body =
        "XMAD R2, R0, R1, R0; XMAD.MRG R3, R0, R1.H1, RZ; XMAD.PSL.CBCC R0, R0.H1, R3.H1, R2";
    check(body, &pairs(), |[a, b]| [a.wrapping_mul(b).wrapping_add(a)]);
    let text = ir(&Dispatch::lanes(body, &pairs(), 1));
    assert_eq!((text.matches("IMul").count(), text.contains("0xffff")), (1, false), "{text}");
}

#[test]
fn steps_of_different_products_are_not_joined() {
    let body =
        "XMAD R2, R0, R0, RZ; XMAD.MRG R3, R0, R1.H1, RZ; XMAD.PSL.CBCC R0, R0.H1, R3.H1, R2";
    check(body, &pairs(), |[a, b]| {
        let [low, high] = [a & 0xffff, a >> 16];
        [(low * low).wrapping_add((high * (b & 0xffff)).wrapping_add(low * (b >> 16)) << 16)]
    });
}

#[test]
fn high_products_follow_the_sign_of_each_factor() {
    let body = "IMUL.U32.U32.HI R2, R0, R1; IMUL.HI R3, R0, R1; IMAD.S32.U32.HI R4, R0, R1, R1; IMAD.HI R1, -R0, R1, RZ; MOV R0, R4";
    check(body, &pairs(), |[a, b]| {
        let (signed_a, signed_b, high) =
            (i128::from(a as i32), i128::from(b as i32), |product: i128| (product >> 32) as u32);
        [
            high(signed_a * i128::from(b)).wrapping_add(b),
            high(-signed_a * signed_b),
            high(i128::from(a) * i128::from(b)),
            high(signed_a * signed_b),
        ]
    });
}

#[test]
fn long_sums_and_differences_chain_through_the_carry() {
    let body = "IADD R4.CC, R0, -R2; IADD.X R5, R1, -R3; IADD R0.CC, R0, R2; IADD.X R1, R1, R3; MOV R2, R4; MOV R3, R5";
    check(body, &long_pairs(), |[a0, a1, b0, b1]| {
        let (sum, difference) =
            (long(a0, a1).wrapping_add(long(b0, b1)), long(a0, a1).wrapping_sub(long(b0, b1)));
        [sum, sum >> 32, difference, difference >> 32].map(|word| word as u32)
    });
}

#[test]
fn three_terms_can_carry_twice() {
    check("IADD3 R0.CC, R0, R1, R1; IADD3.X R1, RZ, RZ, RZ", &pairs(), |[a, b]| {
        let sum = u64::from(a) + 2 * u64::from(b);
        [sum as u32, (sum >> 32) as u32]
    });
}

#[test]
fn long_comparisons_use_the_flags_of_the_low_words() {
    let tests = ["LT", "LE.U32", "EQ", "NE", "GT", "GE.U32"].iter().zip(4..);
    let tests = String::from_iter(
        tests.map(|(test, dest)| format!("ISET.{test}.X.AND R{dest}, R1, R3, PT;")),
    );
    let moves = String::from_iter((0..6).map(|n| format!("MOV R{n}, R{};", n + 4)));
    check(&format!("IADD RZ.CC, R0, -R2; {tests} {moves}"), &long_pairs(), |[a0, a1, b0, b1]| {
        let (a, b) = (long(a0, a1), long(b0, b1));
        [(a as i64) < b as i64, a <= b, a == b, a != b, a as i64 > b as i64, a >= b]
            .map(|holds| u32::from(holds).wrapping_neg())
    });
}

#[test]
fn the_zero_flag_accumulates_over_words() {
    let body = "IADD RZ.CC, R0, -R2; IADD.X RZ.CC, R1, -R3; CSET.EQU.AND R0, CC, PT";
    check(body, &long_pairs(), |[a0, a1, b0, b1]| [u32::from((a0, a1) == (b0, b1)).wrapping_neg()]);
}

#[test]
fn condition_codes_after_a_difference_compare_its_operands() {
    let names = ["LT", "EQ", "LE", "GT", "NE", "GE", "LO", "LS", "HI", "HS", "OFT", "SFT"];
    let tests = names.iter().zip(0..).map(|(name, bit)| {
        format!("CSETP.{name}.AND P0, PT, CC, PT; @P0 LOP32I.OR R2, R2, {:#x};", 1 << bit)
    });
    check(
        &format!("MOV R2, RZ; IADD RZ.CC, R0, -R1; {} MOV R0, R2", String::from_iter(tests)),
        &pairs(),
        |[a, b]| {
            let (x, y) = (a as i32, b as i32);
            let (difference, overflows) = x.overflowing_sub(y);
            let holds = [
                x < y,
                x == y,
                x <= y,
                x > y,
                x != y,
                x >= y,
                a < b,
                a <= b,
                a > b,
                a >= b,
                overflows,
                difference < 0,
            ];
            [holds.iter().rev().fold(0, |bits, &holds| bits << 1 | u32::from(holds))]
        },
    );
}

#[test]
fn flags_and_predicates_pass_through_registers() {
    let body = "R2P PR, R0, 0x7f; R2P CC, R0.B1, 0xf; P2R.B2 R1, PR, R0, 0x55; P2R R0, CC, RZ, 0xf";
    check(body, &[[0x0000_0a7f], [0xffff_0513], [0x00ff_0f00]], |[word]| {
        [word >> 8 & 15, word & !0x55_0000 | (word & 0x55) << 16]
    });
}

#[test]
fn every_truth_table_is_right() {
    let tables = (0..=255)
        .map(|table| format!("LOP3.LUT R4, R0, R1, R2, {table:#x}; IMAD R3, R3, 0x21, R4;"));
    let body = format!("MOV R3, RZ; {} MOV R0, R3", String::from_iter(tables));
    check(&body, &[[0xf0, 0xcc, 0xaa]], |_| {
        let result = |table: u32| if table & 1 == 1 { table | !0xff } else { table };
        [(0..=255).fold(0u32, |sum, table| sum.wrapping_mul(0x21).wrapping_add(result(table)))]
    });
}

#[test]
fn dot_products_and_partial_multiplications_extend_each_part() {
    let body = "IDP.4A.S8.U8 R2, R0, R1, R1; IDP.2A.HI.U16.S8 R3, R0, R1, RZ; IMADSP.S24.U16H0.S32 R0, R0, R1, R1; MOV R1, R3";
    check(body, &pairs(), |[a, b]| {
        let (bytes_a, bytes_b) = (a.to_le_bytes(), b.to_le_bytes());
        let bytes: i32 = (0..4).map(|n| i32::from(bytes_a[n] as i8) * i32::from(bytes_b[n])).sum();
        let halves = (a & 0xffff) as i32 * i32::from(bytes_b[2] as i8)
            + (a >> 16) as i32 * i32::from(bytes_b[3] as i8);
        let partial = (((a << 8) as i32 >> 8) as u32).wrapping_mul(b & 0xffff).wrapping_add(b);
        [partial, halves as u32, (bytes as u32).wrapping_add(b)]
    });
}

#[test]
fn video_comparisons_see_33_bits() {
    check(
        "VSETP.LT.S32.U32.AND P0, PT, R0, R1, PT; VSET.EQ.U32.S32 R1, R0, R1, RZ; SEL R0, RZ, 0x1, !P0",
        &pairs(),
        |[a, b]| {
            [i64::from(a as i32) < i64::from(b), i64::from(a) == i64::from(b as i32)].map(u32::from)
        },
    );
}

#[test]
fn three_terms_carry_into_overflow_and_then_into_carry() {
    let rows = Vec::from_iter(pairs().into_iter().flat_map(|[a, b]| EDGES.map(|c| [a, b, c])));
    check("IADD3 RZ.CC, R0, R1, R2; P2R R0, CC, RZ, 0xf; IADD.X R1, RZ, RZ", &rows, |[a, b, c]| {
        let (partial, overflow) = a.overflowing_add(b);
        let (sum, carry) = partial.overflowing_add(c);
        let flags = [overflow, carry, sum >> 31 == 1, sum == 0];
        [flags.iter().fold(0, |bits, &flag| bits << 1 | u32::from(flag)), carry.into()]
    });
}

#[test]
fn three_long_terms_chain_with_any_negation_and_through_saved_flags() {
    let body = "IADD3 R4.CC, -R0, -R2, R2; IADD3.X R5, -R1, -R3, R3;
        IADD3 R0.CC, R0, R2, -R4; P2R R6, CC, RZ, 0xf; IADD RZ.CC, RZ, RZ; R2P CC, R6, 0xf;
        IADD3.X R1, R1, R3, -R5";
    check(body, &long_pairs(), |[a0, a1, b0, b1]| {
        let sum = long(a0, a1).wrapping_mul(2).wrapping_add(long(b0, b1));
        [sum as u32, (sum >> 32) as u32]
    });
}

#[test]
fn extended_comparisons_take_any_flags() {
    let tests = ["LT", "LE.U32", "EQ", "NE", "GT", "GE.U32"].iter().zip(0..);
    let tests = tests.map(|(test, dest)| format!("ISET.{test}.X.AND R{dest}, R8, R9, PT;"));
    let body = format!("MOV R8, R0; MOV R9, R1; R2P CC, R2, 0xf; {}", String::from_iter(tests));
    let words = [-2, 1, 2, 3].map(i32::cast_unsigned);
    let rows = (0..64).map(|n| [words[n & 3], words[n >> 2 & 3], [0, 1, 4, 5][n >> 4]]);
    check(&body, &Vec::from_iter(rows), |[a, b, flags]| {
        let borrow = i64::from(flags & 4 == 0);
        let signed = i64::from(a as i32) - i64::from(b as i32) - borrow;
        let unsigned = i64::from(a) - i64::from(b) - borrow;
        let equal = signed == 0 && flags & 1 == 1;
        [signed < 0, unsigned < 0 || equal, equal, !equal, signed >= 0 && !equal, unsigned >= 0]
            .map(|holds| u32::from(holds).wrapping_neg())
    });
}

#[test]
fn the_second_predicate_negates_only_the_first_operand() {
    let body = "R2P PR, R0, 0x7; PSETP.OR.XOR P3, P4, P0, P1, P2; PSETP.AND.OR P0, P1, !P0, P1, P2;
        P2R R0, PR, RZ, 0x1b";
    check(body, &crate::counting(8), |[bits]| {
        let [a, b, c] = [0, 1, 2].map(|bit| bits >> bit & 1);
        [(!a & b | c) | (a & b | c) << 1 | ((a | b) ^ c) << 3 | ((a ^ 1 | b) ^ c) << 4]
    });
}

#[test]
fn a_narrow_result_has_its_sign_extended_only_when_saturated() {
    let body = "I2I.S16.S32 R1, R0; I2I.S8.S32 R2, -R0; I2I.S16.S32.SAT R0, R0";
    check(body, &EDGES.map(|word| [word]), |[word]| {
        let saturated = (word as i32).clamp(i16::MIN.into(), i16::MAX.into());
        [saturated as u32, word & 0xffff, word.wrapping_neg() & 0xff]
    });
}

#[test]
fn signed_integers_wrap_in_their_width_on_the_way_to_floats() {
    let body = "I2F.F32.S16 R2, -R0; I2F.F32.S8 R3, |R0.B1|; I2F.F32.S32 R4, |R0|;
        I2F.F32.U32 R5, -R0; I2F.F32.S64 R6, -|R0|; I2F.F32.S64 R7, -0x2; I2F.F32.S64 R0, |R0|";
    check(body, &pairs(), |[low, high]| {
        let magnitude = (long(low, high) as i64).wrapping_abs();
        let floats = [
            magnitude as f32,
            f32::from_bits(high),
            (low as i16).wrapping_neg().into(),
            ((low >> 8) as i8).wrapping_abs().into(),
            (low as i32).wrapping_abs() as f32,
            -i64::from(low) as f32,
            magnitude.wrapping_neg() as f32,
            (-2i64 << 32) as f32,
        ];
        floats.map(f32::to_bits)
    });
}

#[test]
fn a_video_instructions_second_operation_sees_one_word() {
    let body = "VADD.U32.U32.MAX R2, R0, R1, RZ; VMNMX.UD.S32.S32.MIN R0, R0, R1, R1; MOV R1, R2";
    check(body, &pairs(), |[a, b]| {
        [((a as i32).min(b as i32) as u32).min(b), (a.wrapping_add(b) as i32).max(0) as u32]
    });
}
