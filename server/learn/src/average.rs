//! A running average of a network's weights. With a few hundred rows, the weights swing from step
//! to step, and their average classifies better than any one of them.

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;

/// `average` moved `share` of the way towards `latest`. Neither may be tracking gradients.
pub fn towards<M: Module>(average: M, latest: &M, share: f32) -> M {
    let mut flattened = Flattened(Vec::new());
    latest.visit(&mut flattened);
    average.map(&mut Blend { latest: flattened.0.into_iter(), share })
}

struct Flattened(Vec<Tensor<1>>);

impl ModuleVisitor for Flattened {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0.push(param.val().reshape([-1]));
    }
}

struct Blend {
    latest: std::vec::IntoIter<Tensor<1>>,
    share: f32,
}

impl ModuleMapper for Blend {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let latest = self.latest.next().expect("both modules have the same parameters").reshape(param.dims());
        param.map(|average| average * (1.0 - self.share) + latest * self.share)
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::model::values;

    use super::*;

    #[test]
    fn each_parameter_moves_towards_its_own_counterpart() {
        let module =
            |rows: [[f32; 2]; 2]| rows.map(|row| Param::<Tensor<1>>::from_data(row, &Device::flex()));
        let moved = towards(module([[0.0, 4.0], [8.0, 8.0]]), &module([[4.0, 4.0], [0.0, 16.0]]), 0.25);
        assert_eq!(moved.map(|param| values(param.val())), [[1.0, 4.0], [6.0, 10.0]]);
    }
}
