//! The modules themselves.

mod cluster_info;
mod drain;
mod exec;
mod info;
mod json_patch;
mod k8s;
mod log;
mod preparation;
mod query;
mod scale;
mod verify;
mod wait;

use crate::Definition;

pub const MODULES: &[Definition] = &[
    Definition::of::<k8s::K8s>(),
    Definition::of::<cluster_info::ClusterInfo>(),
    Definition::of::<drain::Drain>(),
    Definition::of::<exec::Exec>(),
    Definition::of::<info::Info>(),
    Definition::of::<json_patch::JsonPatch>(),
    Definition::of::<log::Log>(),
    Definition::of::<scale::Scale>(),
    Definition::of::<verify::Verify>(),
    Definition::of::<wait::WaitFor>(),
];
