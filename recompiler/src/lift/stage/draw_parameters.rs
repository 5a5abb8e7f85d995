//! The first vertex, the first instance and the number of a draw, which the guest's driver keeps in
//! constant buffers and the host in built-ins.

use heaviside_ir::{Api, BuiltIn, ConstantAddress, Feature, SupportValue, Value};

use crate::lift::Lifter;

impl Lifter<'_> {
    /// The guest's instance id leaves out the first instance.
    pub(super) fn instance_id(&mut self) -> Value {
        if self.profile.api == Api::OpenGl {
            return self.built_in(BuiltIn::InstanceId);
        }
        let index = self.built_in(BuiltIn::InstanceIndex);
        let first = if self.profile.features.draw_parameters {
            self.built_in(BuiltIn::BaseInstance)
        } else {
            self.program.fall_back(Feature::DrawParameters);
            self.support(SupportValue::BaseInstance)
        };
        self.b.isub(index, first)
    }

    /// Whether some words of the bank are draw parameters.
    pub(in crate::lift) fn has_draw_parameters(&self, bank: u8) -> bool {
        let parameters = self.scratch.stage.draw_parameters;
        parameters.is_some_and(|at| {
            [at.base_vertex, at.base_instance, at.draw_index].iter().any(|at| at.bank == bank)
        })
    }

    /// The host's value of a word that is a draw parameter.
    pub(in crate::lift) fn draw_parameter(&mut self, address: ConstantAddress) -> Option<Value> {
        let places = self.scratch.stage.draw_parameters?;
        let parameters = [
            (places.base_vertex, BuiltIn::BaseVertex),
            (places.base_instance, BuiltIn::BaseInstance),
            (places.draw_index, BuiltIn::DrawIndex),
        ];
        let (_, built_in) = parameters.into_iter().find(|&(place, _)| place == address)?;
        if !self.profile.features.draw_parameters {
            self.program.fall_back(Feature::DrawParameters);
            return None;
        }
        Some(self.built_in(built_in))
    }
}
