//! The way of every request: the guards, its route, its role, and its handler.

use std::{collections::BTreeMap, panic::AssertUnwindSafe, sync::Arc};

use axum::{
    Router,
    extract::{FromRequestParts, RawPathParams, Request},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::any,
};
use futures_util::FutureExt;
use spritecast_engine::closest;

use super::{Call, Problem, query::Query, route::Route, routes, upload::Upload};
use crate::app::App;

/// The routes of one path.
struct Resource {
    app: Arc<App>,
    routes: Vec<Route>,
}

pub(super) fn router(app: &Arc<App>) -> Router {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for route in routes::table() {
        by_path.entry(route.path).or_default().push(route);
    }
    let handler = |routes| {
        let resource = Arc::new(Resource { app: Arc::clone(app), routes });
        any(move |request| Arc::clone(&resource).serve(request))
    };
    let router = Router::new().fallback_service(handler(Vec::new()));
    by_path.into_iter().fold(router, |router, (path, routes)| router.route(path, handler(routes))).with_state(())
}

impl Resource {
    async fn serve(self: Arc<Self>, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let upload = Upload::new(body, &head.headers, self.app.limits.stall);
        let foreign_origin = match self.app.access.guard(&head.headers) {
            Ok(origin) => origin.cloned(),
            Err(problem) => return problem.into_response(),
        };
        let answer = AssertUnwindSafe(self.answer(head, upload)).catch_unwind().await;
        let mut response = answer.unwrap_or_else(|_| Err(Problem::internal())).into_response();
        finish_headers(response.headers_mut(), foreign_origin);
        response
    }

    async fn answer(&self, mut head: Parts, upload: Upload) -> Result<Response, Problem> {
        let method = if head.method == Method::HEAD { &Method::GET } else { &head.method };
        let Some(route) = self.routes.iter().find(|route| route.method == method) else { return self.unrouted(&head) };
        let uri = head.uri.clone();
        let query = Query::new(uri.query());
        let grant = self.app.access.grant(&head.headers, query.token.as_deref(), route.role)?;
        let parameters = RawPathParams::from_request_parts(&mut head, &()).await;
        let parameters =
            parameters.map_err(|_| Problem::malformed("the path is not UTF-8; percent-encode names as UTF-8"))?;
        (route.handle)(Call { app: Arc::clone(&self.app), grant, head, parameters }, &query, upload)?.await
    }

    fn unrouted(&self, head: &Parts) -> Result<Response, Problem> {
        if self.routes.is_empty() {
            return Err(no_route(head.uri.path()));
        }
        let methods = self.routes.iter().map(|route| route.method.as_str()).collect::<Vec<_>>().join(", ");
        if head.method != Method::OPTIONS {
            let detail = format!("this path does not take {:.20}; use {methods}", head.method.as_str());
            return Ok(
                ([(header::ALLOW, methods)], Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)).into_response()
            );
        }
        let headers = [
            (header::ALLOW, methods.as_str()),
            (header::ACCESS_CONTROL_ALLOW_METHODS, methods.as_str()),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, *"),
            (header::ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        Ok((StatusCode::NO_CONTENT, headers).into_response())
    }
}

fn no_route(path: &str) -> Problem {
    let given: Vec<_> = path.split('/').collect();
    let filled = |route: Route| {
        let parts = route.path.split('/').enumerate();
        let parts = parts.map(|(n, part)| given.get(n).filter(|_| part.starts_with('{')).map_or(part, |name| name));
        parts.collect::<Vec<_>>().join("/")
    };
    let known: Vec<_> = routes::table().into_iter().map(filled).filter(|known| known != path).collect();
    let near = closest(path, known.iter().map(String::as_str));
    let cure = near.map_or("/openapi.json lists the routes".into(), |near| format!("did you mean {near}?"));
    Problem::not_found(format!("there is no route {path:.200}; {cure}"))
}

fn finish_headers(headers: &mut HeaderMap, foreign_origin: Option<HeaderValue>) {
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Some(origin) = foreign_origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
        headers.append(header::VARY, HeaderValue::from_static("origin"));
    }
}
