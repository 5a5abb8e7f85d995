// Counts a pixel's fragments in buffer 0, without atomics, as NVN spells an interlock.
.stage fragment; .multiple_render_targets; .color 0; .input position.xy
    IPA.PASS R0, a[0x70], RZ; IPA.PASS R1, a[0x74], RZ; F2I.U32.F32.TRUNC R0, R0; F2I.U32.F32.TRUNC R1, R1;
    // before
    ISCADD R0, R1, R0, 0x2; ISCADD R2.CC, R0, c[0][0x730], 0x2; IADD.X R3, RZ, c[0][0x734];
    CAL ticket; CAL begin;
    LDG.E.CG R4, [R2]; IADD R4, R4, 0x1; STG.E.CG [R2], R4;
    CAL end; EXIT;
ticket:
    S2R R10, SR_ORDERING_TICKET; S2R R11, SR_AFFINITY; SHR.U32.W R12, R10, 0x10;
    LOP32I.AND R13, R10, 0xfe00; IADD32I R13, R13, 0x200; LOP32I.AND R10, R10, 0xff; BFI R10, R11, 0x808, R10;
    ISCADD R10.CC, R10, c[0][0x650], 0x2; IADD.X R11, RZ, c[0][0x654]; RET;
elect:
    S2R R14, SR_THREAD_KILL; S2R R15, SR_LANEID; ISETP.EQ.U32.AND P1, PT, R14, RZ, PT;
    VOTE.ANY R14, PT, P1; FLO.U32 R14, R14; ISETP.EQ.U32.AND P1, PT, R14, R15, PT; RET;
begin:
    CAL elect; @!P1 RET;
poll:
    LDG.E.CG R14, [R10]; SHR.U32.W R14, R14, 0x10; ISETP.EQ.U32.AND P1, PT, R14, R12, PT; @!P1 BRA poll; RET;
end:
    CAL elect; @!P1 RET; MEMBAR.VC; VOTE.ALL R14, PT, PT; POPC R14, R14; XMAD R14, R13, R14, RZ;
    RED.E.ADD [R10], R14; RET;
