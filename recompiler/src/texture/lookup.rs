//! The operands of a sample, a gather or a fetch, axis by axis.

use heaviside_ir::{Builder, Dimension, Inst, Op, Value};

/// Up to three components. Those past the texture's dimension mean nothing.
pub(crate) type Triple = [Value; 3];
pub(crate) const ABSENT: Triple = [Value::NONE; 3];

/// How a sample picks its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// From the derivatives of the coordinates, plus a bias that may be absent.
    Implicit(Value),
    Explicit(Value),
    Gradients([Triple; 2]),
}

impl Level {
    pub(crate) const ZERO: Self = Self::Explicit(Builder::ZERO);
}

/// Where a texture is read. Optional operands may be absent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookup {
    pub(crate) dimension: Dimension,
    pub(crate) coordinates: Triple,
    /// In the type of the coordinates, by the time that it is accessed.
    pub(crate) layer: Value,
    pub(crate) offset: Triple,
    pub(crate) reference: Value,
}

impl Lookup {
    pub(crate) fn new(dimension: Dimension) -> Self {
        let (layer, reference) = (Value::NONE, Value::NONE);
        Self { dimension, coordinates: ABSENT, layer, offset: ABSENT, reference }
    }

    /// Takes a sample or a gather apart.
    pub(crate) fn of(b: &mut Builder, inst: &Inst, dimension: Dimension) -> (Self, Level) {
        let operands = b.function().texture_operands(inst);
        let count = dimension.coordinates();
        let [coordinates, offset, dx, dy] =
            [operands.coordinates, operands.offset, operands.dx_or_comparator, operands.dy].map(
                |vector| {
                    let has = |axis| axis < count && vector != Value::NONE;
                    std::array::from_fn(|axis| match has(axis) {
                        true => b.extract(vector, axis),
                        false => Value::NONE,
                    })
                },
            );
        let layer =
            if dimension.is_array() { b.extract(operands.coordinates, count) } else { Value::NONE };
        let level = match inst.op {
            Op::Sample => Level::Implicit(operands.level),
            Op::SampleLod => Level::Explicit(operands.level),
            Op::SampleGrad => Level::Gradients([dx, dy]),
            _ => Level::ZERO,
        };
        let reference = operands.reference_or_value;
        (Self { dimension, coordinates, layer, offset, reference }, level)
    }

    pub(crate) fn is_cube(&self) -> bool {
        super::question::is_cube(self.dimension)
    }

    /// Whether it has an offset. That of a cube has no effect.
    pub(crate) fn has_offset(&self) -> bool {
        self.offset[0] != Value::NONE && !self.is_cube()
    }

    /// Fits it to a texture that may have other axes. One that it gains is zero.
    #[inline]
    pub(crate) fn reshape(&mut self, dimension: Dimension, level: &mut Level) {
        for axis in self.dimension.coordinates()..dimension.coordinates() {
            (self.coordinates[axis], self.offset[axis]) = (Builder::ZERO, Builder::ZERO);
            if let Level::Gradients([dx, dy]) = level {
                (dx[axis], dy[axis]) = (Builder::ZERO, Builder::ZERO);
            }
        }
        self.dimension = dimension;
    }

    /// The coordinates and then the layer, and their number.
    #[inline]
    pub(crate) fn position(&self) -> ([Value; 4], usize) {
        let ([x, y, z], count) = (self.coordinates, self.dimension.coordinates());
        let mut position = [x, y, z, Value::NONE];
        position[count] = self.layer;
        (position, count + usize::from(self.dimension.is_array()))
    }
}
