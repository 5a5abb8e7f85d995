//! Converts between levels, biases and gradients.

use heaviside_ir::{Builder, Op, TextureOperands, Type, Value};

use super::{Accessor, Level, Lookup, Triple, loose_op};

/// The gradients that give the implicit level plus an optional bias.
pub(crate) fn implicit_gradients(b: &mut Builder, lookup: &Lookup, bias: Value) -> Level {
    let gradients = [Op::DerivativeX, Op::DerivativeY].map(|op| {
        lookup.coordinates.map(|coordinate| {
            coordinate.present().map_or(coordinate, |coordinate| loose_op(b, op, [coordinate]))
        })
    });
    Level::Gradients(bias.present().map_or(gradients, |bias| bias_gradients(b, gradients, bias)))
}

fn bias_gradients(b: &mut Builder, gradients: [Triple; 2], bias: Value) -> [Triple; 2] {
    let factor = loose_op(b, Op::Exp2, [bias]);
    gradients.map(|gradient| {
        gradient
            .map(|slope| slope.present().map_or(slope, |it| loose_op(b, Op::FMul, [it, factor])))
    })
}

/// The length of a direction along the axis of the cube's face that it meets.
pub(crate) fn major_axis(b: &mut Builder, direction: Triple) -> Value {
    let [x, y, z] = direction.map(|coordinate| b.fabs(coordinate));
    let larger = loose_op(b, Op::FMax, [x, y]);
    loose_op(b, Op::FMax, [larger, z])
}

impl Accessor<'_> {
    /// The level accessed and the level computed from the derivatives of the coordinates.
    pub(crate) fn implicit_levels(&mut self, lookup: &Lookup) -> Value {
        let coordinates = self.b.vector(&lookup.coordinates[..lookup.dimension.coordinates()]);
        self.op(Op::TextureLod, Type::F32x2, TextureOperands { coordinates, ..Default::default() })
    }

    /// The level as a float, before the sampler's bias and bounds.
    pub(crate) fn level_number(&mut self, lookup: &Lookup, level: Level) -> Value {
        match level {
            Level::Explicit(level) => level,
            Level::Implicit(bias) => {
                let levels = self.implicit_levels(lookup);
                let level = self.b.extract(levels, 1);
                bias.present().map_or(level, |bias| loose_op(self.b, Op::FAdd, [level, bias]))
            }
            Level::Gradients(gradients) => {
                let density = self.texels_per_unit(lookup);
                let [along_x, along_y] = gradients.map(|gradient| {
                    (0..lookup.dimension.coordinates()).fold(Builder::ZERO, |sum, axis| {
                        let texels = loose_op(self.b, Op::FMul, [gradient[axis], density[axis]]);
                        loose_op(self.b, Op::Fma, [texels, texels, sum])
                    })
                });
                let square = loose_op(self.b, Op::FMax, [along_x, along_y]);
                let length = loose_op(self.b, Op::Sqrt, [square]);
                loose_op(self.b, Op::Log2, [length])
            }
        }
    }

    /// How many texels of the first level a step of 1 along each coordinate crosses.
    pub(crate) fn texels_per_unit(&mut self, lookup: &Lookup) -> Triple {
        let size = self.float_size(Builder::ZERO);
        if !lookup.is_cube() {
            return size;
        }
        let major = major_axis(self.b, lookup.coordinates);
        let width = loose_op(self.b, Op::FAdd, [major, major]);
        [loose_op(self.b, Op::FDiv, [size[0], width]); 3]
    }

    /// The same level, but at least `lowest`. A bias keeps anisotropic filtering, as a level would not.
    pub(crate) fn raise_level(&mut self, lookup: &Lookup, level: Level, lowest: Value) -> Level {
        if let Level::Explicit(level) = level {
            return Level::Explicit(loose_op(self.b, Op::FMax, [level, lowest]));
        }
        self.approximate(
            "a level clamp is a bias, which cannot raise a sample whose gradients are zero",
        );
        let number = self.level_number(lookup, level);
        let b = &mut *self.b;
        let shortfall = loose_op(b, Op::FSub, [lowest, number]);
        let shortfall = loose_op(b, Op::FMax, [shortfall, Builder::ZERO]);
        let most = b.float(32.0);
        let shortfall = loose_op(b, Op::FMin, [shortfall, most]);
        match level {
            Level::Gradients(gradients) => {
                Level::Gradients(bias_gradients(b, gradients, shortfall))
            }
            Level::Implicit(Value::NONE) => Level::Implicit(shortfall),
            Level::Implicit(bias) | Level::Explicit(bias) => {
                Level::Implicit(loose_op(b, Op::FAdd, [bias, shortfall]))
            }
        }
    }
}
