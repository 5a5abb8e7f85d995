//! The three formats of IEEE 754.

use heaviside_ir::{Feature, Features, Type};

/// A width of floats. "Top" constants lie in the highest word of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Half,
    Single,
    Double,
}

impl Format {
    /// The format in which an operation reads a value of the type, if that is a scalar.
    pub(super) fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::F16 => Some(Self::Half),
            Type::F32 | Type::U32 => Some(Self::Single),
            Type::F64 => Some(Self::Double),
            _ => None,
        }
    }

    pub(super) fn ty(self) -> Type {
        [Type::F16, Type::F32, Type::F64][self as usize]
    }

    pub(super) fn words(self) -> usize {
        [1, 1, 2][self as usize]
    }

    pub(super) fn fraction_bits(self) -> u32 {
        [10, 23, 52][self as usize]
    }

    pub(super) fn bias(self) -> u32 {
        [15, 127, 1023][self as usize]
    }

    /// The NaN that the guest's arithmetic gives.
    pub(super) fn nan(self) -> u128 {
        [0x7fff, 0x7fff_ffff, 0xfff8 << 48][self as usize]
    }

    /// The bits of a significand, with the one that is not stored.
    pub(super) fn precision(self) -> u32 {
        self.fraction_bits() + 1
    }

    /// The exponent field of infinities and NaN.
    pub(super) fn special_field(self) -> u32 {
        2 * self.bias() + 1
    }

    /// Where the exponent field starts in the top word.
    pub(super) fn field_offset(self) -> u32 {
        self.fraction_bits() % 32
    }

    /// The bits of the number with this exponent field and no fraction.
    pub(super) fn power(self, field: u32) -> u128 {
        u128::from(field) << self.fraction_bits()
    }

    /// The top word of [`Format::power`].
    pub(super) fn top(self, field: u32) -> u32 {
        field << self.field_offset()
    }

    pub(super) fn top_sign(self) -> u32 {
        self.top(self.special_field() + 1)
    }

    /// The control that keeps denormals: whether the host has it, and its key.
    pub(super) fn denormal_control(self, features: &Features) -> (bool, Feature) {
        match self {
            Self::Half => (features.preserve_float16_denormals, Feature::PreserveFloat16Denormals),
            Self::Single => {
                (features.preserve_float32_denormals, Feature::PreserveFloat32Denormals)
            }
            Self::Double => {
                (features.preserve_float64_denormals, Feature::PreserveFloat64Denormals)
            }
        }
    }
}
