//! Values that are linear on the screen.

use heaviside_ir::{Builder, FloatMode, Inst, Op, Type, Value};

/// A float that is linear on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    center: Value,
    slopes: [Value; 2],
}

impl Plane {
    /// The plane through the quad's values at the centres of their pixels.
    pub(crate) fn through(b: &mut Builder, center: Value) -> Self {
        let slopes =
            [Op::DerivativeX, Op::DerivativeY].map(|op| b.push(Inst::new(op, Type::F32, [center])));
        Self { center, slopes }
    }

    /// Its value at an offset in pixels.
    pub(crate) fn at(self, b: &mut Builder, offset: [Value; 2]) -> Value {
        self.slopes.into_iter().zip(offset).fold(self.center, |value, (slope, distance)| {
            b.float_op(Op::Fma, FloatMode::empty(), [slope, distance, value])
        })
    }
}
