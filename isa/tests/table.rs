//! Properties of every row of the table.

mod common;

use common::{instruction, noise, rows, seeded};
use heaviside_isa::*;
use proptest::prelude::*;

/// The first instruction of `text`.
fn assembled(text: &str) -> Instruction {
    let code = assemble(text).unwrap_or_else(|error| panic!("{text}: {error}")).code;
    Instruction::decode(u64::from_le_bytes(code.as_chunks().0[1])).unwrap()
}

/// These have modifiers for which several bit patterns mean the same.
fn has_aliases(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::F2f | Opcode::Bar | Opcode::Vadd)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn decoding_then_encoding_gives_the_same_bits(noise in noise()) {
        for original in rows().filter_map(|(_, row)| instruction(row, noise)) {
            let (guard, operation) = (original.guard(), original.operation().unwrap());
            let again = original.reencode(guard, operation);
            prop_assert_eq!(again.and_then(Instruction::operation), Some(operation));
            prop_assert!(again == Some(original) || has_aliases(original.opcode()), "{original:x?} became {again:x?}");
            let anew = Instruction::encode(guard, operation).unwrap();
            prop_assert_eq!((anew.guard(), anew.operation()), (guard, Some(operation)));
        }
    }

    #[test]
    fn printing_then_parsing_gives_the_same_instruction(noise in noise()) {
        for original in rows().filter_map(|(_, row)| instruction(row, noise)) {
            let text = original.display(8).to_string();
            let parsed = assembled(&text);
            prop_assert_eq!(&parsed.display(8).to_string(), &text);
            // nvdisasm's spelling drops the payload of a NaN.
            if !text.contains("NAN") || text.contains(".NAN") && text.matches("NAN").count() == 1 {
                prop_assert_eq!((parsed.guard(), parsed.operation()), (original.guard(), original.operation()), "{}", text);
            }
        }
    }

    #[test]
    fn an_exact_listing_of_any_words_assembles_to_them(words in prop::collection::vec(noise(), 64), labels: bool) {
        let code: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        let listing = disassemble(&code, DisassemblyOptions { scheduling_words: true, labels, header: None });
        prop_assert_eq!(assemble(&listing).map(|program| program.code), Ok(code), "{}", listing);
    }

    #[test]
    fn writes_hold_every_destination_and_never_rz_or_pt(noise in noise()) {
        for found in rows().filter_map(|(_, row)| instruction(row, noise)) {
            let (writes, text) = (found.writes(), found.display(8).to_string());
            prop_assert!(writes.registers.iter().all(|&(first, count)| first.0.checked_add(count).is_some()));
            prop_assert!(writes.predicates < 1 << Predicate::TRUE.index);
            let sets_flags = text.contains(".CC") || text.contains("R2P CC");
            prop_assert_eq!(writes.condition_codes, sets_flags, "{}", text);
        }
    }
}

#[test]
fn opcodes_never_overlap_and_no_row_hides_a_later_one() {
    let rows: Vec<_> = rows().collect();
    for (index, &(opcode, row)) in rows.iter().enumerate() {
        assert_eq!(row.value & !row.mask, 0, "{opcode:?} {row:x?}");
        for &(later_opcode, later) in &rows[index + 1..] {
            let overlap = (row.value ^ later.value) & row.mask & later.mask == 0;
            let hidden = row.mask & !later.mask == 0;
            assert!(
                !overlap || opcode == later_opcode && !hidden,
                "{opcode:?} {row:x?}, {later_opcode:?} {later:x?}"
            );
        }
    }
}

#[test]
fn an_instruction_is_two_words() {
    assert_eq!(size_of::<Option<Instruction>>(), 16);
}

#[test]
fn writes_are_exact() {
    let cases: [(&str, &[u8], u8); 21] = [
        ("FADD R1, R2, R3", &[1], 0),
        ("FADD RZ.CC, R2, R3", &[], 0),
        ("DADD R2, R4, R6", &[2, 3], 0),
        ("DSET.LT.AND R2, R4, R6, PT", &[2], 0),
        ("F2F.F64.F32 R2, R4", &[2, 3], 0),
        ("F2I.S32.F64 R2, R4", &[2], 0),
        ("ISETP.LT.AND P1, PT, R0, R1, P2", &[], 0b10),
        ("PSETP.AND.AND P1, P4, P0, P2, PT", &[], 0b10010),
        ("LOP.AND.NZ P3, R5, R0, R1", &[5], 0b1000),
        ("R2P PR, R0, 0x85", &[], 0b101),
        ("R2P PR, R0, R1", &[], 0x7f),
        ("LDG.E.128 R4, [R0]", &[4, 5, 6, 7], 0),
        ("LDG.E.128 R252, [R0]", &[252, 253, 254], 0),
        ("STG.E.128 [R0], R4", &[], 0),
        ("ATOM.E.CAS.64 R2, [R0], R4, R6", &[2, 3], 0),
        ("ALD.96 R0, a[0x80]", &[0, 1, 2], 0),
        ("TEX P2, R4, R0, 0x8, 2D, 0xd", &[4, 5, 6], 0b100),
        ("TEXS R8, R4, R0, R1, 0x8, 2D, RGB", &[4, 5, 8], 0),
        ("TEXS.F16 R8, R4, R0, R1, 0x8, 2D, RGBA", &[4, 8], 0),
        ("SULD.P.2D.RB.IGN R4, [R0], 0x8", &[4, 5], 0),
        ("SHFL.BFLY P0, R1, R2, 0x1, 0x1f", &[1], 1),
    ];
    for (text, registers, predicates) in cases {
        let writes = assembled(text).writes();
        let written: Vec<u8> =
            writes.registers.iter().flat_map(|&(first, count)| first.0..first.0 + count).collect();
        assert_eq!((written.as_slice(), writes.predicates), (registers, predicates), "{text}");
    }
}

#[test]
fn forms_decode_to_one_shape_with_expanded_immediates() {
    let operation = |text| assembled(text).operation().unwrap();
    assert_eq!(operation("FFMA32I R1, R2, -0.5, R1"), operation("FFMA R1, R2, -0.5, R1"));
    assert_eq!(operation("MOV32I R1, 0xffffffff"), operation("MOV R1, -0x1"));
    assert_eq!(operation("IADD32I.PO R1, R2, -0x2"), operation("IADD.PO R1, R2, -0x2"));
    assert_eq!(operation("HADD2_32I R1, R2, 1, -2"), operation("HADD2 R1, R2, 1, -2"));
    assert!(matches!(
        operation("HMUL2 R1, R2, 1, -2"),
        Operation::Hmul2(op::Hmul2 { b: Source::Immediate(0x3c00_c000), .. })
    ));
    assert!(matches!(
        operation("DMUL R0, R2, 2"),
        Operation::Dmul(op::Dmul { b: Source::Immediate(0x4000_0000), .. })
    ));
    assert!(matches!(
        operation("TEX.B R0, R2, R6, 0x0, 2D, 0xf"),
        Operation::Tex(op::Tex { handle: Handle::Bindless(Register(6)), .. })
    ));
}

#[test]
fn encoding_refuses_what_no_form_holds() {
    let Some(Operation::Fadd(add)) = assembled("FADD.RZ R0, R1, 1").operation() else { panic!() };
    let encode = |guard, add| Instruction::encode(guard, Operation::Fadd(add));
    assert_eq!(encode(Predicate::TRUE, op::Fadd { b: Source::Immediate(1), ..add }), None);
    assert_eq!(encode(Predicate { index: 8, negated: false }, add), None);
}

#[test]
fn the_closing_branch_is_known_in_both_spellings() {
    assert!(is_closing_branch(0xe240_0fff_ff87_000f, 0x30));
    assert!(is_closing_branch(0xe240_0fff_ff07_000f, 0x28));
    assert!(!is_closing_branch(0xe240_0fff_ff07_000f, 0x30));
    assert!(!is_closing_branch(0xe240_0fff_ff80_000f, 0x30));
}
