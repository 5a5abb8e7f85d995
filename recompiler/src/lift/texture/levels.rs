//! Converts between levels, biases and gradients, for the forms of sample that a host lacks.

use heaviside_ir::{Builder, Dimension, Op, Relations, Stage, TextureOperands, Type, Value};

use super::declare::View;
use super::sample::{Level, Lookup, Triple};
use crate::lift::Lifter;

impl Lifter<'_> {
    /// The gradients that give the implicit level plus an optional bias.
    pub(super) fn implicit_gradients(&mut self, lookup: &Lookup, bias: Value) -> Level {
        let gradients = [Op::DerivativeX, Op::DerivativeY].map(|op| {
            lookup.coordinates.map(|coordinate| {
                coordinate
                    .present()
                    .map_or(coordinate, |coordinate| self.loose_op(op, [coordinate]))
            })
        });
        Level::Gradients(
            bias.present().map_or(gradients, |bias| self.bias_gradients(gradients, bias)),
        )
    }

    fn bias_gradients(&mut self, gradients: [Triple; 2], bias: Value) -> [Triple; 2] {
        let factor = self.loose_op(Op::Exp2, [bias]);
        gradients.map(|gradient| {
            gradient.map(|slope| {
                slope.present().map_or(slope, |slope| self.loose_op(Op::FMul, [slope, factor]))
            })
        })
    }

    /// The level accessed and the level computed from the derivatives of the coordinates.
    pub(super) fn implicit_levels(&mut self, view: View<'_>, lookup: &Lookup) -> Value {
        let coordinates = self.b.vector(&lookup.coordinates[..lookup.dimension.coordinates()]);
        let operands = TextureOperands { coordinates, ..Default::default() };
        self.texture_op(Op::TextureLod, Type::F32x2, view, operands)
    }

    /// The level as a float, before the sampler's bias and bounds.
    pub(super) fn level_number(&mut self, view: View<'_>, lookup: &Lookup, level: Level) -> Value {
        match level {
            Level::Explicit(level) => level,
            Level::Implicit(bias) => {
                let levels = self.implicit_levels(view, lookup);
                let level = self.b.extract(levels, 1);
                bias.present().map_or(level, |bias| self.loose_op(Op::FAdd, [level, bias]))
            }
            Level::Gradients(gradients) => {
                let density = self.texels_per_unit(view, lookup);
                let [along_x, along_y] = gradients.map(|gradient| {
                    (0..lookup.dimension.coordinates()).fold(Builder::ZERO, |sum, axis| {
                        let texels = self.loose_op(Op::FMul, [gradient[axis], density[axis]]);
                        self.loose_op(Op::Fma, [texels, texels, sum])
                    })
                });
                let square = self.loose_op(Op::FMax, [along_x, along_y]);
                let length = self.loose_op(Op::Sqrt, [square]);
                self.loose_op(Op::Log2, [length])
            }
        }
    }

    /// How many texels of the first level a step of 1 along each coordinate crosses.
    fn texels_per_unit(&mut self, view: View<'_>, lookup: &Lookup) -> Triple {
        let size = self.float_size(view, Builder::ZERO);
        if !lookup.is_cube() {
            return size;
        }
        let major = self.major_axis(lookup.coordinates);
        let width = self.loose_op(Op::FAdd, [major, major]);
        [self.loose_op(Op::FDiv, [size[0], width]); 3]
    }

    fn major_axis(&mut self, direction: Triple) -> Value {
        let [x, y, z] = direction.map(|coordinate| self.b.fabs(coordinate));
        let larger = self.loose_op(Op::FMax, [x, y]);
        self.loose_op(Op::FMax, [larger, z])
    }

    /// The same level, but at least `lowest`. A bias keeps anisotropic filtering, as a level would not.
    pub(super) fn raise_level(
        &mut self,
        view: View<'_>,
        lookup: &Lookup,
        level: Level,
        lowest: Value,
    ) -> Level {
        if let Level::Explicit(level) = level {
            return Level::Explicit(self.loose_op(Op::FMax, [level, lowest]));
        }
        self.approximate(
            "a level clamp is a bias, which cannot raise a sample whose gradients are zero",
        );
        let number = self.level_number(view, lookup, level);
        let shortfall = self.loose_op(Op::FSub, [lowest, number]);
        let shortfall = self.loose_op(Op::FMax, [shortfall, Builder::ZERO]);
        let most = self.b.float(32.0);
        let shortfall = self.loose_op(Op::FMin, [shortfall, most]);
        match level {
            Level::Gradients(gradients) => {
                Level::Gradients(self.bias_gradients(gradients, shortfall))
            }
            Level::Implicit(Value::NONE) => Level::Implicit(shortfall),
            Level::Implicit(bias) | Level::Explicit(bias) => {
                Level::Implicit(self.loose_op(Op::FAdd, [bias, shortfall]))
            }
        }
    }

    /// A form of the level that GLSL 4.50 has for a depth comparison.
    pub(super) fn glsl_shadow_level(
        &mut self,
        view: View<'_>,
        lookup: &Lookup,
        level: Level,
    ) -> Level {
        match (lookup.dimension, level) {
            (_, Level::Implicit(Value::NONE)) => level,
            (Dimension::CubeArray, _) => {
                if level != Level::ZERO || self.stage == Stage::Fragment {
                    self.approximate("GLSL compares a cube array only at the implicit level");
                }
                Level::Implicit(Value::NONE)
            }
            (Dimension::D2Array, Level::Implicit(bias)) => self.implicit_gradients(lookup, bias),
            (Dimension::D2Array | Dimension::Cube, Level::ZERO) => {
                Level::Gradients([[Builder::ZERO; 3]; 2])
            }
            (Dimension::D2Array | Dimension::Cube, Level::Explicit(level)) => {
                Level::Gradients(self.gradients_of_level(view, lookup, level))
            }
            _ => level,
        }
    }

    /// Gradients that span a square of the level's texel size.
    fn gradients_of_level(&mut self, view: View<'_>, lookup: &Lookup, level: Value) -> [Triple; 2] {
        let density = self.texels_per_unit(view, lookup);
        let texels = self.loose_op(Op::Exp2, [level]);
        let [u, v] = [0, 1].map(|axis| self.loose_op(Op::FDiv, [texels, density[axis]]));
        let zero = Builder::ZERO;
        if lookup.dimension != Dimension::Cube {
            return [[u, zero, zero], [zero, v, zero]];
        }
        // Both must lie in the face: along the two axes that are not the major one.
        let major = self.major_axis(lookup.coordinates);
        let [x, _, z] = lookup.coordinates.map(|coordinate| self.b.fabs(coordinate));
        let [is_x, is_z] = [x, z].map(|length| self.b.fcompare(Relations::EQUAL, length, major));
        let either = self.b.or(is_x, is_z);
        let not_z = self.b.not(is_z);
        let is_x = self.b.and(is_x, not_z);
        [
            [self.b.select(is_x, zero, u), zero, self.b.select(is_x, u, zero)],
            [zero, self.b.select(either, u, zero), self.b.select(either, zero, u)],
        ]
    }
}
