// One triangle over the whole target. Attribute 0x80 runs from (0, 0) to (1, 1) across it.
.stage vertex
.input vertex_id
.output position, generic0.xy
    ALD R4, a[0x2fc];
    SHL R0, R4, 0x1;
    LOP.AND R0, R0, 0x2;
    LOP.AND R1, R4, 0x2;
    I2F.F32.U32 R0, R0;
    I2F.F32.U32 R1, R1;
    AST.64 a[0x80], R0;
    MOV32I R3, 0x3f800000;
    FFMA R0, R0, 2, -R3;
    FFMA R1, R1, 2, -R3;
    MOV32I R2, 0x3f000000;
    AST.128 a[0x70], R0;
    EXIT;
