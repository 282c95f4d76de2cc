//! Answers the requests that the cluster brings to this node as the owner of their worlds.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    http::{HeaderValue, Request, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, ready},
};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use spritecast_cluster::{ForwardedRequest, RequestHandler};
use spritecast_runtime::{Caller, ServiceError};

use super::{
    app::App,
    dispatch::{ForwardedCaller, router},
    preconditions,
    problem::Problem,
    route::AnsweredBy,
    routes,
};

pub struct ForwardedHandler(TowerToHyperService<Router>);

impl ForwardedHandler {
    /// `app` must have no forwarder.
    pub fn new(app: App) -> Self {
        Self(TowerToHyperService::new(router(&Arc::new(app))))
    }
}

impl RequestHandler for ForwardedHandler {
    fn handle(&self, forwarded: &ForwardedRequest, body: Body) -> BoxFuture<'static, Response> {
        let ForwardedRequest { method, path, query, headers, role, name, world: _ } = forwarded;
        let target = if query.is_empty() { path.clone() } else { format!("{path}?{}", query.join("&")) };
        let caller = ForwardedCaller(Caller { role: *role, name: name.clone() });
        let Ok(mut request) = Request::builder().method(method.as_str()).uri(target).extension(caller).body(body)
        else {
            let problem = Problem::new(StatusCode::BAD_GATEWAY, "another node passed on a broken request");
            return ready(problem.into_response()).boxed();
        };
        *request.headers_mut() = headers.to_map();
        // With this header, a body that the route does not read is not fetched from the other node.
        request.headers_mut().insert(header::EXPECT, HeaderValue::from_static("100-continue"));
        self.0.call(request).map(|Ok(response)| response).boxed()
    }

    fn creates_world(&self, request: &ForwardedRequest) -> bool {
        let mut creating = routes::table().into_iter().filter(|route| route.answered_by == AnsweredBy::NewOwner);
        // A precondition is about the stored world, so that has to be readable.
        creating.any(|route| route.matches(&request.method, &request.path))
            && preconditions::conditions(&request.headers.to_map()).is_none()
    }

    fn refuse(&self, error: ServiceError) -> Response {
        Problem::from(error).into_response()
    }
}
