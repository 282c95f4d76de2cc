//! What a handler knows of its request, beside its query and its body.

use std::sync::Arc;

use axum::{extract::RawPathParams, http::request::Parts};
use spritecast_engine::spec::Name;

use super::{Problem, tab::Tab};
use crate::{access::Grant, app::App, runtime::WorldHandle};

/// A request that has passed the guards, and has the role that its route needs.
pub(crate) struct Call {
    pub app: Arc<App>,
    pub grant: Grant,
    pub head: Parts,
    pub tab: Tab,
    pub(super) parameters: RawPathParams,
}

impl Call {
    /// The part of the path that the route writes as `{key}`.
    pub fn parameter(&self, key: &str) -> &str {
        self.parameters.iter().find(|(known, _)| *known == key).map_or("", |(_, value)| value)
    }

    /// The same, as a name.
    pub fn name(&self, key: &str) -> Result<Name, Problem> {
        self.parameter(key).parse().map_err(|error| Problem::invalid(format!("{{{key}}} in the path: {error}")))
    }

    /// The world in the path.
    pub fn world(&self) -> Result<WorldHandle, Problem> {
        Ok(self.app.worlds.get(&self.name("world")?)?)
    }
}
