use std::sync::Arc;

use crate::source::{Position, Source};
use crate::yaml::Node;

/// Where a template's text came from.
#[derive(Clone)]
pub enum Origin {
    Node(Node),
    File(Arc<Source>),
}

/// A byte of a template. Cheaper than a [`Position`], which takes a search to work out.
#[derive(Debug, Clone)]
pub struct Place(Origin, usize);

impl Origin {
    pub fn at(self, offset: usize) -> Place {
        Place(self, offset)
    }

    pub fn position(&self, offset: usize) -> Position {
        match self {
            Self::Node(node) => node.position_of(offset),
            Self::File(source) => source.at(offset),
        }
    }
}

impl Place {
    pub fn position(&self) -> Position {
        self.0.position(self.1)
    }
}

impl std::fmt::Debug for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.position(0).fmt(formatter)
    }
}
