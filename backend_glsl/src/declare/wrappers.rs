//! The `wrap_multiply_adds` workaround: functions of our own in place of `fma`.
//!
//! NVIDIA's compiler takes longer to choose among a built-in's overloads than to inline a function.

use heaviside_ir::Type;

use super::Declarer;
use crate::types::{Scalar, Ty};

impl Declarer<'_> {
    pub(super) fn wrappers(&mut self) {
        let usage = &self.program.usage;
        for width in 2..=4 {
            if self.symbols.wrapped_widths >> width & 1 == 1 {
                self.fused_multiply_add(Ty::new(Scalar::Float, width));
            }
        }
        for ty in [Type::F32, Type::F16, Type::F64] {
            if ty == Type::F32 || usage.types.contains(ty) {
                self.fused_multiply_add(Ty::of(ty));
            }
        }
        self.text.push("#define fma fma1\n");
    }

    /// The `precise` of a caller does not reach into a function, so this has its own.
    fn fused_multiply_add(&mut self, ty: Ty) {
        let name = ty.name();
        self.text.word(name).push(" fma").decimal(ty.components()).byte(b'(');
        self.text.word(name).push(" a, ").word(name).push(" b, ").word(name).push(" c) { precise ");
        self.text.word(name).push(" r = fma(a, b, c); return r; }\n");
    }
}
