//! Parameters that hold further parameters, and parameters that are only tolerated.

use std::marker::PhantomData;

use serde_json::Value;

use crate::Fields;
use crate::parameter::{FromArgument, Kind, Parameters};

/// Reads a parameter whose value is a map of further parameters.
pub fn nested<P: Parameters>(value: Value) -> Result<P, String> {
    let mut fields = Fields::from_argument(value)?;
    let parameters = P::take(&mut fields).map_err(|error| error.to_string())?;
    let known = || P::declared().iter().map(|parameter| parameter.name).collect::<Vec<_>>().join(", ");
    fields.keys().next().map_or(Ok(parameters), |key| Err(format!("`{key}` is not one of {}", known())))
}

/// Lets structs of parameters be the values of parameters.
macro_rules! nested_parameters {
    ($($name:ty),+) => {$(
        impl $crate::parameter::FromArgument for $name {
            const KIND: $crate::parameter::Kind = $crate::parameter::Kind::Map;

            fn from_argument(value: serde_json::Value) -> Result<Self, String> {
                $crate::cluster::nested(value)
            }
        }
    )+};
}
pub(crate) use nested_parameters;

/// A parameter that is accepted so that existing tasks run, and has no effect.
pub type Ignored<T> = PhantomData<T>;

impl<T: FromArgument> FromArgument for Ignored<T> {
    const KIND: Kind = T::KIND;
    const OPTIONAL: bool = true;

    fn from_argument(value: Value) -> Result<Self, String> {
        Option::<T>::from_argument(value).map(|_| Self)
    }

    fn absent() -> Option<Self> {
        Some(Self)
    }
}
